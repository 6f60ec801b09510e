#include "kinds/ray/scale.hpp"

#include <algorithm>
#include <set>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::ray {
namespace {

using Replica = std::vector<model::Member*>;

/// The active replicas, those most worth keeping first.
std::vector<Replica> active_replicas(model::PodSet& set) {
  std::map<std::string, Replica> by_name;
  for (model::Member& member : set.members) {
    if (member.pod->active() && member.surplus.empty() && !member.is_superseded)
      by_name[member.replica.empty() ? member.pod->meta.name : member.replica].push_back(&member);
  }
  std::vector<Replica> replicas;
  replicas.reserve(by_name.size());
  for (auto& [name, replica] : by_name) replicas.push_back(std::move(replica));
  std::ranges::sort(replicas, {}, [](const Replica& replica) {
    const model::Member& first = *replica.front();
    return std::tuple(!first.pod->ready, first.differences.size(), first.pod->meta.created, first.pod->meta.name);
  });
  return replicas;
}

/// A replica that stays, and the hosts that it has.
struct Kept {
  std::string index;
  std::string name;
  std::multiset<std::string> hosts;
};

void add_missing_hosts(const model::PodTemplate& wanted, const Kept& replica, std::size_t most,
                       std::vector<Json>& pods) {
  for (int host = 0, lacking = wanted.hosts - static_cast<int>(replica.hosts.size());
       host < wanted.hosts && lacking > 0 && pods.size() < most; ++host) {
    const std::string number = std::to_string(host);
    if (replica.hosts.contains(number)) continue;
    Json& labels = pods.emplace_back(wanted.pod)["metadata"]["labels"];
    labels[replica_index_label] = replica.index;
    if (wanted.hosts > 1) labels.update({{replica_name_label, replica.name}, {host_index_label, number}});
    --lacking;
  }
}

std::vector<Json> missing_workers(const model::PodTemplate& wanted, const std::vector<Kept>& kept, std::size_t most) {
  std::vector<Json> pods;
  std::set<std::string> used_indexes;
  for (const Kept& replica : kept) {
    used_indexes.insert(replica.index);
    add_missing_hosts(wanted, replica, most, pods);
  }
  for (std::int64_t number = 0, count = std::ssize(kept); count < wanted.replicas && pods.size() < most; ++number) {
    const std::string index = std::to_string(number);
    if (used_indexes.contains(index)) continue;
    add_missing_hosts(wanted, {index, wanted.set + "-" + crypto::sha256_hex(wanted.set + "/" + index).substr(0, 5)},
                      most, pods);
    ++count;
  }
  return pods;
}

void mark_unwanted(const Group& group, model::PodSet& set) {
  for (model::Member& member : set.members) {
    const bool named =
        std::ranges::find(group.workers_to_delete, member.pod->meta.name) != group.workers_to_delete.end();
    if (named) member.surplus = "scaleStrategy.workersToDelete names it";
    if (member.replica.empty() != (group.hosts == 1)) member.surplus = "numOfHosts changed";
    if (member.pod->finished()) member.surplus = "it has ended";
  }
}

}  // namespace

void scale_workers(const Group& group, const model::PodTemplate& wanted, model::OperatorMode mode, model::PodSet& set) {
  // Counts are KubeRay's and its autoscaler's business while it is there.
  if (mode == model::OperatorMode::Present &&
      std::ranges::count_if(set.members, [](const model::Member& member) { return member.pod->active(); }) > 0)
    return;
  if (mode == model::OperatorMode::Absent) mark_unwanted(group, set);

  std::vector<Kept> kept;
  set.missing.count = std::int64_t{wanted.replicas} * wanted.hosts;
  for (const Replica& replica : active_replicas(set)) {
    if (std::ssize(kept) == wanted.replicas || std::ssize(replica) > wanted.hosts) {
      for (model::Member* member : replica)
        member->surplus = fmt::format("group {} wants {} replicas", group.name, wanted.replicas);
      continue;
    }
    kept.push_back({replica.front()->pod->meta.label(replica_index_label), replica.front()->replica});
    for (const model::Member* member : replica) kept.back().hosts.insert(member->pod->meta.label(host_index_label));
    set.missing.count -= std::ssize(replica);
  }
  set.missing.build = [&wanted, kept = std::move(kept)](std::size_t most) {
    return missing_workers(wanted, kept, most);
  };
}

void scale_head(const model::PodTemplate& wanted, model::OperatorMode mode, model::PodSet& set) {
  const bool absent = mode == model::OperatorMode::Absent;
  std::vector<model::Member*> heads;
  for (model::Member& member : set.members) {
    if (absent && wanted.replicas == 0) member.surplus = "the cluster is suspended";
    if (absent && member.pod->finished()) member.must_go = "it has ended";
    if (!member.pod->meta.deleting) heads.push_back(&member);
  }
  if (heads.empty() && wanted.replicas > 0) set.missing = model::MissingPods::one(wanted.pod);

  const auto made_by_us = [](const model::Member* head) {
    return std::ranges::any_of(head->pod->meta.writers, [](const api::Writer& writer) {
      return writer.wrote_spec && writer.manager == product_name;
    });
  };
  std::ranges::sort(heads, {}, [&](const model::Member* head) {
    return std::tuple(made_by_us(head), head->pod->meta.created, head->pod->meta.name);
  });
  for (std::size_t index = 1; index < heads.size(); ++index) {
    if (made_by_us(heads[index])) heads[index]->surplus = "the cluster has another head";
  }
}

}  // namespace sparkops::ray
