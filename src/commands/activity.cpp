#include "commands/activity.hpp"

#include <algorithm>
#include <atomic>
#include <ostream>

#include "commands/each.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::commands {
namespace {

using Due = view::Activity::Due;
using State = model::Work::State;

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

std::string progress_bar(std::size_t asked, std::size_t all) {
  constexpr std::size_t width = 30;
  const std::size_t filled = width * asked / all;
  return fmt::format("[{:<{}}] {} of {} asked", std::string(filled, '#'), width, asked, all);
}

/// Keeps what has been idle for that long, the largest first.
void keep_idle(const Console& console, Duration idle_for, std::vector<view::Activity>& activities) {
  const auto unknown = std::ranges::count(activities, model::Occupancy::Unknown,
                                          [](const view::Activity& one) { return occupancy_of(one.work); });
  if (unknown > 0)
    console.warning(
        fmt::format("left out, since it is unknown whether they are idle: {}; run this without --idle-for to see why",
                    text::count(static_cast<std::size_t>(unknown), "resource")));
  std::erase_if(activities, [&](const view::Activity& one) { return one.idle_for() < idle_for; });
  std::ranges::sort(activities, [](const view::Activity& one, const view::Activity& other) {
    return std::tie(other.holds, one.resource) < std::tie(one.holds, other.resource);
  });
  if (activities.empty()) console.note("nothing is known to have been idle for " + format_duration(idle_for));
}

}  // namespace

view::Activity activity_of(kube::Client& client, const judge::Resource& resource, const config::Settings& settings) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  view::Activity activity{
      .resource = resource.ref(),
      .work = {.state = State::None, .why = "there is no " + reconciliation.servers().name + " pod"},
      .is_rolled = reconciliation.assessment.should_serve(),
      .restart_warnings = reconciliation.assessment.restart_warnings,
      .server = reconciliation.servers().name,
      .holds = api::footprint_of(resource.snapshot.all_pods()),
      .is_suspended = reconciliation.assessment.is_suspended};
  const model::Waiver waiver{.session_idle = settings.session_idle, .idle_for = Duration::zero()};
  for (const api::Pod* server : reconciliation.all_servers())
    add_work(inspect::work_on(client, reconciliation, *server, waiver), activity.work);
  if (activity.work.state != State::Unknown) add_due_rollout(client, reconciliation, activity);
  return activity;
}

Answers ask_servers(Context& context, std::vector<judge::Resource>& resources) {
  constexpr std::size_t asked_at_once = 64;
  // Where servers wait their turn, a silent one must not keep its place for long.
  const bool is_hurried = resources.size() > asked_at_once && context.flags().request_timeout.empty();
  kube::Client client = context.connection().client->with({.longest_call = std::chrono::seconds(is_hurried ? 10 : 0)});
  Answers answers{std::vector<view::Activity>(resources.size())};
  std::atomic<std::size_t> asked = 0;
  answers.errors = for_each_resource(context, resources, asked_at_once, [&](std::size_t index) {
    answers.activities[index] = activity_of(client, resources[index], context.settings_for(resources[index]));
    if (resources.size() > 1) context.console().footer(progress_bar(++asked, resources.size()));
  });
  context.console().footer("");
  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (const std::optional<Error>& error = answers.errors[index])
      answers.activities[index] = {.resource = resources[index].ref(),
                                   .work = {.why = error->cause()},
                                   .holds = api::footprint_of(resources[index].snapshot.all_pods())};
    context.metrics().add_activity(answers.activities[index]);
  }
  return answers;
}

int run_activity(Context& context, const cluster::Selection& selection, std::optional<Duration> idle_for) {
  std::vector<judge::Resource> resources = context.observe(selection);
  auto [activities, errors] = ask_servers(context, resources);
  const auto has_gap = [](const view::Activity& activity) { return !activity.work.unlisted.empty(); };
  const bool is_whole = !any_failed(errors) && std::ranges::none_of(activities, has_gap);
  if (resources.empty()) context.console().note(nothing_here);
  if (idle_for && !resources.empty()) keep_idle(context.console(), *idle_for, activities);

  const bool is_table = selection.all_namespaces || idle_for;
  Json items = Json::array();
  for (std::size_t index = 0; index < activities.size(); ++index) {
    if (!context.prints_text()) {
      items.push_back(!idle_for && errors[index] ? error_data(activities[index].resource, *errors[index])
                                                 : view::activity_data(activities[index]));
    } else if (!is_table) {
      if (index > 0) context.console().out() << '\n';
      view::print_activity(context.console(), activities[index]);
    }
  }
  Json data = context.report(std::move(items));
  data["total"] = view::footprint_data(view::total_of(activities));
  context.print_data(data);
  if (context.prints_text() && is_table && !activities.empty())
    view::print_activity_table(context.console(), activities);
  return is_whole ? 0 : 1;
}

}  // namespace sparkops::commands
