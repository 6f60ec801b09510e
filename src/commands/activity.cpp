#include "sparkops/view/activity.hpp"

#include <ostream>

#include <algorithm>
#include "commands/each.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::commands {
namespace {

using Due = view::Activity::Due;
using State = model::Work::State;

/// With a stand-in or a held server, whose sessions end in their own time.
std::vector<const api::Pod*> all_servers(const judge::Reconciliation& reconciliation) {
  std::vector<const api::Pod*> servers{reconciliation.snapshot().stand_in.server()};
  for (const judge::JudgedPod& server : reconciliation.servers().pods) servers.push_back(server.pod);
  for (const api::Pod* held : reconciliation.held_servers()) {
    if (std::ranges::count(servers, held) == 0) servers.push_back(held);
  }
  std::erase_if(servers, [](const api::Pod* pod) { return pod == nullptr || !pod->active(); });
  return servers;
}

void add_work(model::Work more, model::Work& work) {
  if (work.state != State::Running && (more.state != State::None || work.state == State::None)) {
    work.state = more.state;
    work.why = std::move(more.why);
  }
  std::ranges::move(more.items, std::back_inserter(work.items));
  std::ranges::move(more.uses, std::back_inserter(work.uses));
  std::ranges::move(more.unlisted, std::back_inserter(work.unlisted));
}

void add_due_rollout(kube::Client& client, const judge::Reconciliation& reconciliation, view::Activity& activity) {
  std::vector<api::Pod> workers;
  for (const model::Step& step : reconciliation.plan.steps) {
    if (step.part != model::Part::Pods || !step.replaces() || step.held_back) continue;
    if (reconciliation.set_named(step.set)->role != model::Role::Worker) {
      activity.due = Due::Server;
      return;
    }
    workers.push_back(*reconciliation.snapshot().find_pod(step.uid()));
  }
  if (workers.empty()) return;
  activity.due = Due::Workers;
  activity.due_workers = workers.size();
  const model::WorkerDrain* drain = reconciliation.workload->worker_drain();
  if (drain == nullptr || reconciliation.server() == nullptr) return;
  inspect::PodProxy access(client);
  const auto [load, unread] =
      kube::if_possible([&] { return drain->load_on(access, *reconciliation.server(), workers, {}); });
  if (!unread) activity.workers_work = load.awaited();
}

view::Activity activity_of(kube::Client& client, const judge::Resource& resource, const model::Waiver& waiver) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  view::Activity activity{resource.ref(),
                          {.state = State::None, .why = "there is no " + reconciliation.servers().name + " pod"},
                          reconciliation.assessment.should_serve(),
                          reconciliation.assessment.restart_warnings,
                          reconciliation.servers().name};
  for (const api::Pod* server : all_servers(reconciliation))
    add_work(inspect::work_on(client, reconciliation, *server, waiver), activity.work);
  add_due_rollout(client, reconciliation, activity);
  return activity;
}

}  // namespace

int run_activity(Context& context, const cluster::Selection& selection) {
  constexpr std::size_t asked_at_once = 16;
  std::vector<judge::Resource> resources = context.observe(selection);
  kube::Client& client = *context.connection().client;
  std::vector<view::Activity> activities(resources.size());
  const auto errors = for_each_resource(context, resources, asked_at_once, [&](std::size_t index) {
    activities[index] =
        activity_of(client, resources[index], {.session_idle = context.settings_for(resources[index]).session_idle});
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
