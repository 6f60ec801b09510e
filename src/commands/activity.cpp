#include "sparkops/view/activity.hpp"

#include <ostream>

#include "commands/each.hpp"
#include "sparkops/cluster/pod_proxy.hpp"
#include "sparkops/commands/commands.hpp"

namespace sparkops::commands {
namespace {

view::Activity activity_of(kube::Client& client, const judge::Subject& subject) {
  using State = model::Work::State;
  const judge::Reconciliation pass = judge::reconcile(subject);
  view::Activity activity{subject.ref(),
                          {.state = State::None, .why = "there is no " + pass.servers().name + " pod"},
                          pass.assessment.activity == model::Activity::Runs,
                          pass.assessment.restart_warnings};
  if (const api::Pod* stand_in = subject.snapshot.stand_in.serving()) {
    activity.work = cluster::work_on(client, pass, *stand_in);
    return activity;
  }
  // As the drain does, where there are several: the first that is not idle.
  for (const judge::JudgedPod& server : pass.servers().pods) {
    if (server.pod->active() && activity.work.state == State::None)
      activity.work = cluster::work_on(client, pass, *server.pod);
  }
  return activity;
}

}  // namespace

int run_activity(Context& context, const cluster::Selection& selection) {
  constexpr std::size_t asked_at_once = 16;
  std::vector<judge::Subject> subjects = context.observe(selection);
  kube::Client& client = *context.connection().client;
  std::vector<view::Activity> activities(subjects.size());
  const auto errors = for_each_subject(context, subjects, asked_at_once, [&](std::size_t index) {
    activities[index] = activity_of(client, subjects[index]);
  });
  Json items = Json::array();

  for (std::size_t index = 0; index < subjects.size(); ++index) {
    if (errors[index]) activities[index] = {subjects[index].ref(), {.why = errors[index]->cause()}};

    items.push_back(errors[index] ? error_data(subjects[index].ref(), *errors[index])
                                  : view::activity_data(activities[index]));
    if (!context.prints_text() || selection.all_namespaces) continue;
    if (index > 0) context.console().out() << '\n';
    view::print_activity(context.console(), activities[index]);
  }
  context.print_data(context.report(std::move(items)));
  if (subjects.empty()) context.console().note(nothing_here);
  if (context.prints_text() && selection.all_namespaces && !subjects.empty())
    view::print_activity_table(context.console(), activities);
  const auto has_gap = [](const view::Activity& activity) { return !activity.work.unlisted.empty(); };
  return any_failed(errors) || std::ranges::any_of(activities, has_gap) ? 1 : 0;
}

}  // namespace sparkops::commands
