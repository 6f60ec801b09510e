#include "sparkops/cluster/lookout.hpp"

namespace sparkops::cluster {

const api::Pod* Sighting::pod(std::string_view uid) const {
  return subject.snapshot.find_pod(uid);
}

Lookout::Lookout(const Session& session, const judge::Subject& subject)
    : client_(session.client.with({.longest_call = std::chrono::seconds(15)})),
      session_(session.through(client_)),
      tracker_(std::in_place, session_, subject, std::nullopt) {
  look();
  task_ = session_.runtime().start([this] { run(); });
}

Lookout::~Lookout() {
  stopping_ = true;
  session_.runtime().wake();
}

std::shared_ptr<const Sighting> Lookout::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

void Lookout::check() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
}

void Lookout::look() {
  if (!tracker_) tracker_.emplace(session_, latest()->subject, std::nullopt);
  tracker_->take_news();
  auto sighting = std::make_shared<const Sighting>(tracker_->current());
  const std::scoped_lock lock(mutex_);
  latest_ = std::move(sighting);
}

void Lookout::run() {
  Runtime& runtime = session_.runtime();
  const auto is_stopping = [this] { return stopping_.load(); };
  // The pause keeps a thousand busy pods from costing a pass each.
  for (bool is_blind = false; !runtime.wait(Duration(is_blind ? 2000 : 100), is_stopping);) {
    if (tracker_ && !tracker_->has_news()) continue;
    try {
      look();
      if (std::exchange(is_blind, false))
        session_.console.success(latest()->subject.ref().brief() + " is in sight again");
    } catch (const Error& error) {
      if (error.is_passing()) tracker_.reset();
      if (!error.is_passing() && error.fault() != Fault::Input) {
        const std::scoped_lock lock(mutex_);
        failure_ = error;
        return;
      }
      if (!std::exchange(is_blind, true))
        session_.console.waiting("waiting for this to pass: " + std::string(error.what()));
    }
  }
}

}  // namespace sparkops::cluster
