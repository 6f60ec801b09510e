#include "sparkops/watch/informer.hpp"

#include <algorithm>
#include <set>

namespace sparkops::watch {

void Informer::follow(const kube::Query& query) {
  if (std::ranges::count(feeds_, query, &Feed::query) > 0) return;
  std::list<Feed> added;
  Feed& feed = added.emplace_back(Feed{query});
  feed.subscription = client_.follow(query, [this, &feed](const kube::WatchEvent& event) { take(feed, event); });
  feeds_.splice(feeds_.end(), added);
}

void Informer::follow_pods(const std::string& ns, const std::vector<std::string>& selectors) {
  for (const std::string& labels : selectors) follow({api::types::pod, ns, labels});
  feeds_.remove_if([&](const Feed& feed) {
    const std::scoped_lock lock(mutex_);
    return feed.query.type == api::types::pod && feed.pods.empty() &&
           std::ranges::count(selectors, feed.query.labels) == 0;
  });
}

void Informer::take(Feed& feed, const kube::WatchEvent& event) {
  const std::scoped_lock lock(mutex_);
  const api::Type& type = feed.query.type;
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
    update(feed.pods, [](const std::string& text) { return api::PodDecoder().decode(text); });
  } else {
    update(feed.objects, [&](const std::string& text) { return api::parse_object(type, text); });
  }
  if (event.error) failure_ = event.error;
  changed_ = true;
  client_.runtime().wake();
}

std::vector<api::Object> Informer::objects(const api::Type& type) const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  std::vector<api::Object> found;
  for (const Feed& feed : feeds_) {
    if (feed.query.type != type) continue;
    for (const auto& [name, object] : feed.objects) found.push_back(object);
  }
  return found;
}

std::vector<api::Pod> Informer::pods() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  std::vector<api::Pod> found;
  std::set<std::string_view> names;  // Two queries may pick one pod.
  for (const Feed& feed : feeds_) {
    for (const auto& [name, pod] : feed.pods) {
      if (names.insert(name).second) found.push_back(pod);
    }
  }
  return found;
}

bool Informer::wait(Duration patience) {
  Runtime& runtime = client_.runtime();
  runtime.wait(patience, [&] { return changed_ || runtime.stop_requested(); });
  if (runtime.stop_requested()) throw Error(Fault::Interrupted, "", "interrupted");
  return changed_.exchange(false);
}

}  // namespace sparkops::watch
