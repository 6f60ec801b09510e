#include "sparkops/view/activity.hpp"

#include <ostream>

#include "commands/each.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::commands {
namespace {

view::Activity activity_of(kube::Client& client, const judge::Resource& resource) {
  using State = model::Work::State;
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  view::Activity activity{resource.ref(),
                          {.state = State::None, .why = "there is no " + reconciliation.servers().name + " pod"},
                          reconciliation.assessment.should_serve(),
                          reconciliation.assessment.restart_warnings};
  if (const api::Pod* stand_in = resource.snapshot.stand_in.serving()) {
    activity.work = inspect::work_on(client, reconciliation, *stand_in);
    return activity;
  }
  // Of several servers, the first that is not idle is reported, as the drain would.
  for (const judge::JudgedPod& server : reconciliation.servers().pods) {
    if (server.pod->active() && activity.work.state == State::None)
      activity.work = inspect::work_on(client, reconciliation, *server.pod);
  }
  return activity;
}

}  // namespace

int run_activity(Context& context, const cluster::Selection& selection) {
  constexpr std::size_t asked_at_once = 16;
  std::vector<judge::Resource> resources = context.observe(selection);
  kube::Client& client = *context.connection().client;
  std::vector<view::Activity> activities(resources.size());
  const auto errors = for_each_resource(context, resources, asked_at_once, [&](std::size_t index) {
    activities[index] = activity_of(client, resources[index]);
  });
  Json items = Json::array();

  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (errors[index]) activities[index] = {resources[index].ref(), {.why = errors[index]->cause()}};

    items.push_back(errors[index] ? error_data(resources[index].ref(), *errors[index])
                                  : view::activity_data(activities[index]));
    if (!context.prints_text() || selection.all_namespaces) continue;
    if (index > 0) context.console().out() << '\n';
    view::print_activity(context.console(), activities[index]);
  }
  context.print_data(context.report(std::move(items)));
  if (resources.empty()) context.console().note(nothing_here);
  if (context.prints_text() && selection.all_namespaces && !resources.empty())
    view::print_activity_table(context.console(), activities);
  const auto has_gap = [](const view::Activity& activity) { return !activity.work.unlisted.empty(); };
  return any_failed(errors) || std::ranges::any_of(activities, has_gap) ? 1 : 0;
}

}  // namespace sparkops::commands
