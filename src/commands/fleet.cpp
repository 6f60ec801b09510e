#include "commands/fleet.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/view/activity.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/view/status.hpp"

namespace sparkops::commands {

using rollout::Outcome;

Fleet::Fleet(Context& context, const cluster::Selection& selection, std::vector<judge::Resource> resources,
             rollout::Options options)
    : context_(context),
      session_(context.session()),
      settings_(context.settings()),
      resources_(std::move(resources)),
      options_(std::move(options)),
      is_many_(selection.is_fleet() || resources_.size() > 1),
      results_(resources_.size()) {
  // A morning's `resume` must not wait behind a long rollout. Each resource still has its own Lease.
  if (options_.goal != rollout::Goal::RollOut) return;
  options_.may_restart = [this] { return settings_.max_restarts == 0 || ++restarts_ <= settings_.max_restarts; };
  if (selection.all_namespaces && settings_.fleet_lock && !options_.dry_run) take_turn();
}

void Fleet::roll_canaries(int canaries) {
  // Whether a resource gets new pods shows only once it is rolled, so each batch is as large as the number of
  // canaries still wanted.
  for (auto wanted = static_cast<std::size_t>(canaries); wanted > 0 && next_ < resources_.size() && failures_ == 0;) {
    const std::size_t first = next_;
    roll_next(std::min(wanted, resources_.size() - first), settings_.parallel);
    for (std::size_t index = first; index < next_; ++index) wanted -= results_[index].has_settled ? 1U : 0U;
  }
  has_lost_canary_ = failures_ > 0;
  is_outdated_ = true;
  options_.settle = {};
}

void Fleet::roll_next(std::size_t count, int at_once) {
  const std::size_t first = std::exchange(next_, next_ + count);
  for_each_index(count, static_cast<std::size_t>(at_once), [&](std::size_t offset) {
    const std::size_t index = first + offset;
    results_[index] = roll(resources_[index]);
    context_.metrics().add_rollout(results_[index].resource, name_of(results_[index].outcome),
                                   results_[index].duration);
    if (is_many_)
      session_.console.footer(fmt::format("{} of {} done, {} failed", ++done_, resources_.size(), failures_.load()));
  });
}

std::vector<rollout::Result> Fleet::finish() {
  roll_next(resources_.size() - next_, settings_.parallel);
  session_.console.footer("");
  return std::move(results_);
}

/// A run with nothing to write takes no Lease, and still waits for one that is held.
void Fleet::take_turn() {
  lock_.emplace(session_, api::Ref{api::types::lease, settings_.fleet_lock_ns, "kubectl-sparkops-fleet"},
                settings_.lease);
  const auto has_work = [&](judge::Resource resource) {
    try {
      judge::add_login_edits(resource);
      return !cluster::examine(session_.client, resource, options_.plan).plan.steps.empty();
    } catch (const Error&) {
      return false;  // The error is reported when the resource is rolled.
    }
  };
  try {
    is_outdated_ =
        options_.is_drain() || !options_.image.empty() || options_.undo_to || std::ranges::any_of(resources_, has_work)
            ? lock_->acquire(settings_.timeout)
            : lock_->await_free(settings_.timeout);
  } catch (const Error& error) {
    if (error.fault() != Fault::Forbidden) throw;
    throw Error(error.fault(), error.object(), error.cause(),
                error.hint() + " Or use --fleet-lock-namespace, or --fleet-lock=false.");
  }
}

void Fleet::confirm_turn() {
  if (!lock_ || lock_->tenure() == bookkeeping::Tenure::NotHeld) return;
  session_.runtime().wait(settings_.lease.duration, [&] { return lock_->tenure() != bookkeeping::Tenure::Doubtful; });
  lock_->require_held();
}

rollout::Result Fleet::roll(const judge::Resource& resource) {
  rollout::Result result{.resource = resource.ref(), .message = "the run stopped before this resource"};
  if (has_lost_canary_) result.message = "a canary failed";
  if (has_lost_canary_ || interrupt::requested() || (settings_.max_failures > 0 && failures_ >= settings_.max_failures))
    return result;
  cluster::Session own = session_;
  if (is_many_) own.console = session_.console.prefixed(prefix_for(resource.ref()));
  const Stopwatch stopwatch;
  try {
    confirm_turn();
    result = rollout::roll_out(own, is_outdated_ ? cluster::observe_again(own, resource, options_.mode) : resource,
                               options_, context_.settings_for(resource));
    context_.metrics().add_resource(result.resource, result.state, result.stale_pods);
    const bool is_left = result.outcome == Outcome::Deferred || result.outcome == Outcome::Skipped;
    if (!options_.dry_run && (result.outcome != Outcome::Unchanged || (!is_many_ && result.withheld.empty())))
      (own.console.*(is_left ? &Console::warning : &Console::success))(
          is_many_ ? result.message : resource.ref().brief() + ": " + result.message);
    if (!options_.dry_run) view::print_withheld(own.console, result.withheld);
  } catch (const Error& error) {
    if (error.fault() == Fault::Usage && !is_many_) throw;
    ++failures_;
    result = {.resource = resource.ref(),
              .outcome = Outcome::Failed,
              .message = error.cause(),
              .duration = stopwatch.elapsed()};
    if (const auto* costly = dynamic_cast<const rollout::CostlyError*>(&error)) result.ended = costly->ended;
    own.console.error(is_many_ && error.object() == resource.ref().str() ? error.cause() : error.what(), error.hint());
    if (!settings_.metrics_file.empty()) measure_after_failure(resource);
  }
  return result;
}

/// Reads the resource again for the metrics, since it may still serve after a refused rollout.
void Fleet::measure_after_failure(judge::Resource resource) {
  resource.file.reset();
  try {
    const judge::Resource fresh = cluster::observe_again(session_, resource, options_.mode);
    context_.metrics().add_resource(judge::reconcile(fresh));
  } catch (const Error&) {
    context_.metrics().add_resource(resource.ref(), judge::State::Failed, 0);
  }
}

Json result_data(const rollout::Result& result) {
  Json data = view::ref_data(result.resource);
  data.update({{"outcome", name_of(result.outcome)},
               {"message", redact::text(result.message)},
               {"revision", result.revision},
               {"seconds", std::chrono::duration<double>(result.duration).count()},
               {"steps", view::plan_data(result.plan)["steps"]},
               {"heldBack", view::refusals_data(result.withheld)},
               {"ended", result.ended},
               {"addresses", Json::array()}});
  if (result.outcome == Outcome::Suspended || result.freed != api::Footprint())
    data["freed"] = view::footprint_data(result.freed);
  if (result.next_window) data["nextWindow"] = format_time(*result.next_window);
  if (result.outcome == Outcome::Failed) data["error"] = data["message"];
  for (const route::Address& address : result.addresses) data["addresses"].push_back(view::address_data({address}));
  return data;
}

bool went_wrong(const rollout::Result& result) {
  return result.outcome == Outcome::Failed || result.outcome == Outcome::NotStarted || !result.withheld.empty();
}

void print_outcomes(const Console& console, const std::vector<rollout::Result>& results) {
  view::Table rows{{"NAMESPACE", "NAME", "OUTCOME", "TIME", "MESSAGE"}};
  for (const rollout::Result& result : results) {
    rows.push_back({result.resource.ns,
                    result.resource.brief(),
                    {std::string(name_of(result.outcome)), went_wrong(result) ? Colour::Red : Colour::Green},
                    format_duration(std::chrono::floor<std::chrono::seconds>(result.duration)),
                    text::cut(result.message, '\n').first + (result.withheld.empty() ? "" : "; a route is held back")});
  }
  view::print_table(console, rows);
}

}  // namespace sparkops::commands
