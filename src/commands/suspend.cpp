#include <algorithm>

#include "commands/activity.hpp"
#include "commands/fleet.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/judge/suspension.hpp"

namespace sparkops::commands {
namespace {

using rollout::Outcome;
using rollout::Result;

/// Asks all servers side by side, and keeps those that may be due. Each is asked again before it is stopped. Returns
/// the results of the others.
std::vector<Result> keep_idle_servers(Context& context, std::vector<judge::Resource>& resources, Duration idle_for) {
  const Answers answers = ask_servers(context, resources);
  std::vector<judge::Resource> due;
  std::vector<Result> others;
  for (std::size_t index = 0; index < resources.size(); ++index) {
    const view::Activity& activity = answers.activities[index];
    Result result{.resource = activity.resource, .outcome = Outcome::Failed, .message = activity.reason()};
    if (!answers.errors[index]) {
      const judge::Reconciliation current = judge::reconcile(resources[index]);
      const auto obstacle = judge::obstacle_to_suspending(current, false);
      if (activity.idle_for() >= idle_for || activity.is_suspended || !current.paused_services().empty()) {
        due.push_back(resources[index]);
        continue;
      }
      if (obstacle || activity.work.state != model::Work::State::Unknown) result.outcome = Outcome::Skipped;
      result.message = obstacle ? obstacle->cause : view::describe_state(activity);
    }
    others.push_back(std::move(result));
  }
  resources = std::move(due);
  return others;
}

/// Of many, only the kinds that can be suspended are listed.
std::vector<judge::Resource> observe_servers(Context& context, const cluster::Selection& selection) {
  std::vector<judge::Resource> resources = context.observe(selection);
  context.require_known_fleet();
  std::erase_if(resources, [](const judge::Resource& one) { return !one.named && !one.kind->info().suspend_field; });
  context.require_one(selection, resources, "server");
  return resources;
}

int report_results(Context& context, const cluster::Selection& selection, std::vector<Result> results,
                   bool is_printed) {
  std::ranges::sort(results, {}, [](const Result& result) { return std::tie(result.resource.ns, result.resource); });
  Json items = Json::array();
  for (const Result& result : results) items.push_back(result_data(result));
  context.print_data(context.report(std::move(items)));
  if (results.empty()) context.console().note("there is nothing to do");
  if (context.prints_text() && !results.empty() && (selection.is_fleet() || results.size() > 1 || !is_printed))
    print_outcomes(context.console(), results);
  return std::ranges::any_of(results, went_wrong) ? 1 : 0;
}

}  // namespace

int run_suspend(Context& context, const cluster::Selection& selection, rollout::Options options) {
  std::vector<judge::Resource> resources = observe_servers(context, selection);
  std::vector<Result> results;
  if (options.idle_for) results = keep_idle_servers(context, resources, *options.idle_for);
  const bool is_printed = results.empty() && !options.dry_run;
  options.goal = rollout::Goal::Suspend;
  std::ranges::move(Fleet(context, selection, std::move(resources), options).finish(), std::back_inserter(results));
  api::Footprint freed;
  for (const Result& result : results) freed += result.freed;
  const int exit_code = report_results(context, selection, std::move(results), is_printed);
  if (selection.is_fleet() && freed != api::Footprint())
    context.console().note(fmt::format("in all, this {} {}", options.dry_run ? "would free" : "freed", freed.str()));
  return exit_code;
}

int run_resume(Context& context, const cluster::Selection& selection, rollout::Options options) {
  std::vector<judge::Resource> resources = observe_servers(context, selection);
  std::erase_if(resources, [](const judge::Resource& one) {
    return !one.named && !judge::is_suspended(one) && !judge::suspension_of(one);
  });
  options.goal = rollout::Goal::Resume;
  return report_results(context, selection, Fleet(context, selection, std::move(resources), options).finish(),
                        !options.dry_run);
}

}  // namespace sparkops::commands
