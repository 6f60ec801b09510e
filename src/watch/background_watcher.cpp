#include "sparkops/watch/background_watcher.hpp"

namespace sparkops::watch {

const api::Pod* Reconciled::pod(std::string_view uid) const {
  return resource.snapshot.find_pod(uid);
}

BackgroundWatcher::BackgroundWatcher(const cluster::Session& session, const judge::Resource& resource)
    : client_(session.client.with({.longest_call = std::chrono::seconds(15)})),
      session_(session.through(client_)),
      watcher_(std::in_place, session_, resource, std::nullopt) {
  look();
  task_ = session_.runtime().start([this] { run(); });
}

BackgroundWatcher::~BackgroundWatcher() {
  stopping_ = true;
  session_.runtime().wake();
}

std::shared_ptr<const Reconciled> BackgroundWatcher::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

void BackgroundWatcher::check() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
}

void BackgroundWatcher::look() {
  if (!watcher_) watcher_.emplace(session_, latest()->resource, std::nullopt);
  watcher_->take_news();
  auto reconciled = std::make_shared<const Reconciled>(watcher_->current());
  const std::scoped_lock lock(mutex_);
  latest_ = std::move(reconciled);
}

void BackgroundWatcher::run() {
  Runtime& runtime = session_.runtime();
  const auto is_stopping = [this] { return stopping_.load(); };
  // The pause batches events, so that a thousand busy pods do not cost one reconciliation each.
  for (bool is_blind = false; !runtime.wait(Duration(is_blind ? 2000 : 100), is_stopping);) {
    if (watcher_ && !watcher_->has_news()) continue;
    try {
      look();
      if (std::exchange(is_blind, false))
        session_.console.success("watching " + latest()->resource.ref().brief() + " again");
    } catch (const Error& error) {
      if (error.is_transient()) watcher_.reset();
      if (!error.is_transient() && error.fault() != Fault::Input) {
        const std::scoped_lock lock(mutex_);
        failure_ = error;
        return;
      }
      if (!std::exchange(is_blind, true))
        session_.console.waiting("cannot watch " + latest()->resource.ref().brief() + "; retrying: " + error.what());
    }
  }
}

}  // namespace sparkops::watch
