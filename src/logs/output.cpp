#include "logs/sources.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/cluster/tracker.hpp"

namespace sparkops::logs {
namespace {

bool has_place(const model::Output& output) {
  return !output.set.empty() || !output.job.empty();
}

void await_place(const cluster::Session& session, judge::Subject& subject) {
  session.console.waiting("waiting for the job to start");
  for (cluster::Tracker tracker(session, subject, std::nullopt);; tracker.wait(std::chrono::seconds(5))) {
    subject = tracker.current();
    const judge::Reconciliation pass = judge::reconcile(subject);
    if (has_place(pass.workload->output().value()) || is_over(pass)) return;
  }
}

}  // namespace

void choose_output(const cluster::Session& session, judge::Subject& subject, Options& options) {
  if (options.role || options.picks_many() || !options.container.empty() || !options.job.empty()) return;
  std::optional<model::Output> output = judge::load_workload(subject)->output();
  if (!output) return;
  if (!has_place(*output) && options.follow) {
    await_place(session, subject);
    output = judge::load_workload(subject)->output().value();
  }
  if (!has_place(*output))
    throw Error(Fault::NotFound, subject.ref().str(),
                "has no output: the job has not started, or its log went with its cluster",
                fmt::format("`{}` says which, and --follow waits for it.", subject.ref().command("status")));
  options.group = output->set;
  options.container = output->container;
  options.job = output->job;
}

}  // namespace sparkops::logs
