#include "sparkops/model/replacer.hpp"

#include <algorithm>

#include "sparkops/model/workload.hpp"

namespace sparkops::model {
namespace {

constexpr const char* restarted_at = "kubectl.kubernetes.io/restartedAt";

}  // namespace

void mark_old(std::vector<PodSet>& sets, const std::string& why, const std::function<bool(const api::Pod&)>& is_old) {
  for (PodSet& set : sets) {
    for (Member& member : set.members) {
      if (is_old(*member.pod)) member.must_go = why;
    }
    std::ranges::sort(set.members, std::greater(), [](const Member& member) {
      return std::tuple(member.pod->ready, member.pod->ready && !member.must_go.empty(), member.pod->meta.created,
                        member.pod->meta.name);
    });
  }
}

std::vector<Doubt> doubts_about(const std::vector<PodSet>& sets, const Change& change, const std::string& settled_by,
                                const std::function<bool(const api::Pod&)>& concerns) {
  std::vector<Doubt> doubts;
  for (const PodSet& set : sets) {
    Doubt doubt{.set = set.name, .change = change, .settled_by = settled_by};
    for (const Member& member : set.members) {
      if (member.must_go.empty() && !member.pod->meta.deleting && (!concerns || concerns(*member.pod)))
        doubt.pods.push_back(member.pod->meta.name);
    }
    if (!doubt.pods.empty()) doubts.push_back(std::move(doubt));
  }
  return doubts;
}

Change whole_spec(std::string why_unknown) {
  return {"spec", "as it was when the pod was made", "as it is now", std::move(why_unknown)};
}

bool is_unedited_since(const api::Metadata& resource, const api::Metadata& pod) {
  const auto is_later_write = [&](const api::Writer& writer) {
    return writer.wrote_spec && writer.time > resource.created;
  };
  const auto timed = std::max(std::ranges::count_if(resource.writers, &api::Writer::wrote_spec),
                              1 + std::ranges::count_if(resource.writers, is_later_write));
  return resource.generation <= 1 || (timed >= resource.generation && resource.spec_written() <= pod.created);
}

Json RestartMark::set_in(Json spec, Time time) const {
  json::place(spec, annotations)[restarted_at] = format_micro_time(time);
  return spec;
}

Json RestartMark::removed_from(Json spec) const {
  if (json::at(spec, annotations).contains(restarted_at)) json::place(spec, annotations).erase(restarted_at);
  return spec;
}

Json RestartMark::kept_in(Json spec, const Json& stored_spec) const {
  const Json& stored = json::member(json::at(stored_spec, annotations), restarted_at);
  const Json& given = json::at(spec, annotations);
  if (!stored.is_null() && (given.is_null() || given.is_object()))
    json::place(spec, annotations).emplace(restarted_at, stored);
  return spec;
}

}  // namespace sparkops::model
