#include "sparkops/inspect/events.hpp"
#include <map>
#include "sparkops/base/text.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::inspect {

std::string telling_log(kube::Client& client, const api::Pod& pod, const std::string& container) {
  const auto read = [&](bool previous) {
    const std::string log = client.logs(pod.ref(), {.container = container, .tail_lines = 500, .previous = previous});
    return text::contains(log, "unable to retrieve container logs") ? "" : log;
  };
  const std::string crashed = kube::if_possible([&] { return read(true); }).value;
  return text::trim(crashed).empty() ? read(false) : crashed;
}

std::string explain(kube::Client& client, const api::Pod& pod, const judge::Trouble& trouble) {
  if (trouble.crashed_container.empty()) return trouble.cause;
  const std::vector<std::string> lines = judge::last_words(
      kube::if_possible([&] { return telling_log(client, pod, trouble.crashed_container); }).value, 12);
  return trouble.cause + (lines.empty() ? "" : ". Its last log lines:\n| " + text::join(lines, "\n| "));
}

std::vector<judge::Event> list_events(kube::Client& client, const api::Ref& object, const std::string& uid) {
  const std::string about = uid.empty() ? "involvedObject.name=" + object.name : "involvedObject.uid=" + uid;
  std::multimap<Time, judge::Event> by_time;
  for (const api::Object& event : client.list({.type = api::types::event, .ns = object.ns, .fields = about})
                                      .value_or(std::vector<api::Object>())) {
    Time last_seen = event.meta.created;
    for (const char* field : {"lastTimestamp", "series.lastObservedTime"})
      last_seen = std::max(last_seen, parse_time(json::text(event.body, field)).value_or(Time()));
    by_time.emplace(last_seen, judge::Event{json::text(event.body, "reason"), json::text(event.body, "message"),
                                            json::text(event.body, "type") == "Warning",
                                            json::text(event.body, "involvedObject.kind"), last_seen});
  }
  std::vector<judge::Event> events;
  for (const auto& [time, event] : by_time) events.push_back(event);
  return events;
}

std::vector<judge::Event> recent_events(kube::Client& client, const api::Ref& object, const std::string& uid) {
  return kube::if_allowed([&] { return list_events(client, object, uid); }).value;
}

}  // namespace sparkops::inspect
