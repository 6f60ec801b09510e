#include "rollout/driver/observer.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::rollout {
namespace {

/// A watch can stay open and say nothing, so after this long it is not believed.
constexpr std::chrono::seconds longest_silence(30);

}  // namespace

void Observer::update(const Lens& lens, const Options& options) {
  if (lens.sight == Lens::Sight::Watched) {
    try {
      watch(lens);
    } catch (const Error&) {
      watcher_.reset();
      throw;
    }
  } else if (!lens_ || lens_->looks != lens.looks) {
    read(lens, options);
  } else {
    return;
  }
  lens_ = lens;
}

void Observer::read(const Lens& lens, const Options& options) {
  watcher_.reset();
  auto view = std::make_unique<View>();
  view->looked = first_look_.value_or(session_.runtime().now());
  if (options.is_rollback) resource_.file.reset();
  resource_ = first_look_ ? cluster::await_operator(session_, resource_, lens.mode)
                          : cluster::observe_again(session_, resource_, lens.mode);
  first_look_.reset();
  if (lens.sight == Lens::Sight::Stored) {
    view->intent.resource = judge::as_stored(resource_);
  } else {
    view->history = read_history(session_.client, resource_.snapshot.wanted);
    std::optional<Revision> undo = lens.undo;
    if (options.undo_to && !undo) undo = undo_target(view->history, resource_, *options.undo_to);
    view->intent = intend(session_, resource_, options, std::move(undo));
  }
  judge::Resource& wanted = view->intent.resource;
  // Whether an operator serves a new resource shows only once it exists.
  if (!wanted.snapshot.stored && !lens.mode && judge::load_workload(wanted)->render().cannot_build)
    wanted.snapshot.mode = model::OperatorMode::Present;
  view->reconciliation = cluster::examine(session_.client, wanted, lens.plan);
  view->fingerprint = judge::fingerprint_of(view->reconciliation.desired);
  resource_.snapshot.dry_runs = wanted.snapshot.dry_runs;
  related_objects_ = lens.related_objects;
  view_ = std::move(view);
}

void Observer::watch(const Lens& lens) {
  Runtime& runtime = session_.runtime();
  bool has_changed = !watcher_ || lens_->looks != lens.looks || runtime.since(heard_) >= longest_silence;
  if (has_changed) {
    judge::Resource stored = resource_;
    stored.file.reset();
    // Only a resource that we have just created has yet to be noticed.
    if (view_ && !view_->reconciliation.snapshot().stored)
      stored = cluster::await_operator(session_, std::move(stored), lens.mode);
    listed_ = heard_ = runtime.now();
    watcher_.emplace(session_, stored, lens.mode);
  }
  if (related_objects_ != lens.related_objects) {
    watcher_->refresh_related_objects();
    resource_.snapshot.related = watcher_->last().snapshot.related;
    resource_.snapshot.lookups = watcher_->last().snapshot.lookups;
    related_objects_ = lens.related_objects;
    has_changed = true;
  }
  if (watcher_->take_news()) {
    heard_ = runtime.now();
    has_changed = true;
  }
  // A lifecycle has timers of its own, and a controller children that are not watched.
  const bool has_aged = view_ &&
                        (view_->reconciliation.assessment.lifecycle || view_->reconciliation.controller() != nullptr) &&
                        runtime.since(reconciled_) >= std::chrono::seconds(1);
  if (!has_changed && !has_aged) return;

  watcher_->set_mode(lens.mode);
  auto view = std::make_unique<View>();
  view->looked = listed_;
  view->intent.resource = watcher_->current();
  judge::Resource& current = view->intent.resource;
  current.snapshot.dry_runs = resource_.snapshot.dry_runs;
  view->reconciliation = lens.sends_dry_runs ? cluster::examine(session_.client, current, lens.plan)
                                             : judge::reconcile(current, lens.plan);
  resource_.snapshot.dry_runs = current.snapshot.dry_runs;
  view->fingerprint = judge::fingerprint_of(view->reconciliation.desired);
  reconciled_ = runtime.now();
  view_ = std::move(view);
}

void Observer::note_stored(const api::Object& resource) {
  judge::set_stored(resource_.snapshot, resource);
  resource_.snapshot.rejection.clear();
}

std::vector<api::Pod> Observer::trial_pods(Lens::Trials which) {
  if (trials_ && trials_->take_news()) trials_heard_ = session_.runtime().now();
  if (std::exchange(watched_, which) != which || session_.runtime().since(trials_heard_) >= longest_silence)
    trials_.reset();
  if (which == Lens::Trials::Unwatched) return {};
  try {
    if (!trials_) {
      trials_heard_ = session_.runtime().now();
      trials_.emplace(session_.client)
          .follow({api::types::pod, resource().meta.ns,
                   which == Lens::Trials::Jobs
                       ? fmt::format("{}={}", api::keys::trial, bookkeeping::bookkeeping_name(resource().ref()))
                       : fmt::format("{},{}={}", api::keys::stand_in, resource_.kind->info().name_label,
                                     resource().meta.name)});
    }
    return trials_->pods();
  } catch (const Error&) {
    trials_.reset();
    throw;
  }
}

bool Observer::has_news() const {
  return (watcher_ && watcher_->has_news()) || (trials_ && trials_->has_news());
}

}  // namespace sparkops::rollout
