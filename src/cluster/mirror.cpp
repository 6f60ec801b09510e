#include "sparkops/cluster/mirror.hpp"

namespace sparkops::cluster {

void Mirror::follow(const kube::Query& query) {
  subscriptions_.push_back(
      client_.follow(query, [this, type = query.type](const kube::WatchEvent& event) { take(type, event); }));
}

void Mirror::take(const api::Type& type, const kube::WatchEvent& event) {
  const std::scoped_lock lock(mutex_);
  const auto update = [&](auto& known, const auto& decode) {
    if (event.kind == kube::WatchEvent::Kind::Listed) known.clear();
    for (const std::string& text : event.objects) {
      auto object = decode(text);
      const std::string name = object.meta.name;
      known.erase(name);
      if (event.kind != kube::WatchEvent::Kind::Deleted) known.emplace(name, std::move(object));
    }
  };
  if (type == api::types::pod) {
    update(pods_, [](const std::string& text) { return api::PodDecoder().decode(text); });
  } else {
    update(objects_[type], [&](const std::string& text) { return api::parse_object(type, text); });
  }
  if (event.error) failure_ = event.error;
  changed_ = true;
  client_.runtime().wake();
}

std::vector<api::Object> Mirror::objects(const api::Type& type) const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  std::vector<api::Object> found;
  for (const auto& [name, object] : objects_.at(type)) found.push_back(object);
  return found;
}

std::vector<api::Pod> Mirror::pods() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  std::vector<api::Pod> found;
  found.reserve(pods_.size());
  for (const auto& [name, pod] : pods_) found.push_back(pod);
  return found;
}

bool Mirror::wait(Duration patience) {
  Runtime& runtime = client_.runtime();
  runtime.wait(patience, [&] { return changed_ || runtime.stop_requested(); });
  if (runtime.stop_requested()) throw Error(Fault::Interrupted, "", "interrupted");
  return changed_.exchange(false);
}

}  // namespace sparkops::cluster
