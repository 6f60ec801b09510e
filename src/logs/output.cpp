#include "logs/sources.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::logs {
namespace {

bool has_place(const model::Output& output) {
  return !output.set.empty() || !output.job.empty();
}

void await_place(const cluster::Session& session, judge::Resource& resource) {
  session.console.waiting("waiting for the job to start");
  for (watch::ResourceWatcher watcher(session, resource, std::nullopt);; watcher.wait(std::chrono::seconds(5))) {
    resource = watcher.current();
    const judge::Reconciliation reconciliation = judge::reconcile(resource);
    if (has_place(reconciliation.workload->output().value()) || is_over(reconciliation)) return;
  }
}

}  // namespace

void choose_output(const cluster::Session& session, judge::Resource& resource, Options& options) {
  if (options.role || options.picks_many() || !options.container.empty() || !options.job.empty()) return;
  std::optional<model::Output> output = judge::load_workload(resource)->output();
  if (!output) return;
  if (!has_place(*output) && options.follow) {
    await_place(session, resource);
    output = judge::load_workload(resource)->output().value();
  }
  if (!has_place(*output))
    throw Error(Fault::NotFound, resource.ref().str(),
                "has no output: the job has not started, or its log went with its cluster",
                fmt::format("`{}` says which, and --follow waits for it.", resource.ref().command("status")));
  options.group = output->set;
  options.container = output->container;
  options.job = output->job;
}

}  // namespace sparkops::logs
