#include "rollout/run/cache.hpp"

#include "sparkops/cluster/evidence.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::rollout {
namespace {

std::string uid_of_server(const View& view) {
  const api::Pod* server = view.reconciliation.server();
  return server != nullptr ? server->meta.uid : "";
}

/// A read can lag behind our own write, and would then have us take the old spec for the stored one.
void require_no_older(const judge::Resource& read, const judge::Resource& known) {
  const auto& stored = read.snapshot.stored;
  if (stored && known.snapshot.stored && stored->meta.generation < known.snapshot.stored->meta.generation)
    throw Error(Fault::Unavailable, read.ref().str(), "the API server has answered with an outdated version");
}

}  // namespace

Cache::Cache(cluster::Session session, judge::Resource resource, const Options& options)
    : session_(std::move(session)), resource_(std::move(resource)), options_(options), mode_(options.mode) {
  if (options.is_rollback) resource_.file.reset();
}

void Cache::request(Source source, judge::PlanOptions plan) {
  source_ = source;
  plan_ = std::move(plan);
  is_outdated_ = true;
}

void Cache::note_stored(const api::Object& object) {
  judge::set_stored(resource_.snapshot, object);
  resource_.snapshot.rejection.clear();
}

void Cache::refresh() {
  try {
    if (source_ == Source::Watches) follow_watches();
    if (source_ != Source::Watches && is_outdated_) read();
    is_outdated_ = false;
  } catch (const Error&) {
    watcher_.reset();
    throw;
  }
}

void Cache::read() {
  watcher_.reset();
  auto view = std::make_unique<View>();
  view->listed = session_.runtime().now();
  judge::Resource fresh = view_ || options_.is_rollback ? cluster::observe_again(session_, resource_, mode_)
                                                        : watch::await_operator(session_, resource_, mode_);
  require_no_older(fresh, resource_);
  resource_ = std::move(fresh);
  if (source_ == Source::Stored) {
    view->intent.resource = judge::as_stored(resource_);
  } else {
    view->history = history::read_history(session_.client, resource_.snapshot.wanted);
    std::optional<history::Revision> undo = undo_;
    if (options_.undo_to && !undo) undo = undo_target(view->history, resource_, *options_.undo_to);
    view->intent = intend(session_, resource_, options_, std::move(undo));
  }
  judge::Resource& wanted = view->intent.resource;
  // Whether an operator serves a new resource shows only once the resource exists.
  if (!wanted.snapshot.stored && !mode_ && judge::load_workload(wanted)->render().cannot_build)
    wanted.snapshot.mode = model::OperatorMode::Present;
  view->reconciliation = cluster::examine(session_.client, wanted, plan_);
  view->fingerprint = judge::fingerprint_of(view->reconciliation.desired);
  resource_.snapshot.dry_runs = wanted.snapshot.dry_runs;
  are_related_objects_outdated_ = false;
  view_ = std::move(view);
}

void Cache::follow_watches() {
  Runtime& runtime = session_.runtime();
  const bool lists = !watcher_ || is_outdated_ || runtime.since(last_event_) >= longest_watch_silence;
  if (lists) {
    judge::Resource stored = resource_;
    stored.file.reset();
    // An operator has yet to notice a resource that we have just created.
    if (view_ && !view_->reconciliation.snapshot().stored)
      stored = watch::await_operator(session_, std::move(stored), mode_);
    listed_ = last_event_ = runtime.now();
    watcher_.emplace(session_, stored, mode_);
  }
  const bool has_events = watcher_->take_news();
  if (has_events) last_event_ = runtime.now();
  // A lifecycle has timers of its own, and a controller has children that are not watched.
  const bool has_aged = view_ &&
                        (view_->reconciliation.assessment.lifecycle || view_->reconciliation.controller() != nullptr) &&
                        runtime.since(reconciled_) >= std::chrono::seconds(1);
  if (!lists && !has_events && !has_aged && !are_related_objects_outdated_) return;

  const std::string last_server = view_ ? uid_of_server(*view_) : "";
  reconcile_watched();
  // A new server comes with objects of its own, and may be what a route was waiting for.
  if (const std::string server = uid_of_server(*view_); !server.empty() && server != last_server) {
    reread_related_objects();
    reconcile_watched();
  }
}

void Cache::reconcile_watched() {
  if (are_related_objects_outdated_) {
    watcher_->refresh_related_objects();
    resource_.snapshot.related = watcher_->last().snapshot.related;
    resource_.snapshot.lookups = watcher_->last().snapshot.lookups;
    are_related_objects_outdated_ = false;
  }
  watcher_->set_mode(mode_);
  auto view = std::make_unique<View>();
  view->listed = listed_;
  judge::Resource& current = view->intent.resource = watcher_->current();
  require_no_older(current, resource_);
  current.snapshot.dry_runs = resource_.snapshot.dry_runs;
  view->reconciliation =
      sends_dry_runs_ ? cluster::examine(session_.client, current, plan_) : judge::reconcile(current, plan_);
  resource_.snapshot.dry_runs = current.snapshot.dry_runs;
  view->fingerprint = judge::fingerprint_of(view->reconciliation.desired);
  reconciled_ = session_.runtime().now();
  view_ = std::move(view);
}

}  // namespace sparkops::rollout
