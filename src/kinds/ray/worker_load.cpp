#include "kinds/ray/worker_load.hpp"

#include <algorithm>

#include "kinds/ray/actors.hpp"
#include "kinds/ray/gcs.hpp"
#include "kinds/ray/serve.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

using Intake = model::WorkerLoad::Intake;
using Status = gcs::Node::Status;

constexpr double smallest_share = 0.0001;  // Of a resource.

bool is_head_node(const gcs::Node& node) {
  return node.total.contains("node:__internal_head__");
}

bool is_replica(const gcs::Actor& actor) {
  return actor.ns == "serve" && actor.name.starts_with("SERVE_REPLICA::");
}

/// Null for a pod that is no node. An address recurs, and is shared on the host's network, so a name comes first.
const gcs::Node* node_of(const api::Pod& pod, const std::vector<gcs::Node>& nodes) {
  std::vector<const gcs::Node*> alive;
  bool has_died = false;
  for (const gcs::Node& node : nodes) {
    if (node.instance.empty() ? node.ip != pod.ip || pod.ip.empty() : node.instance != pod.meta.name) continue;
    has_died = has_died || node.status == Status::Dead;
    if (node.status != Status::Dead) alive.push_back(&node);
  }
  if (alive.size() == 1 && alive.front()->status != Status::Unknown && !is_head_node(*alive.front()))
    return alive.front();
  const bool is_there_by_address = std::ranges::any_of(
      nodes, [&](const gcs::Node& node) { return node.ip == pod.ip && node.status != Status::Dead; });
  if (alive.empty() && !is_there_by_address && (has_died || !pod.ready)) return nullptr;
  throw Error(Fault::Failed, "", fmt::format("it does not show which node {} is", pod.ref().brief()));
}

class Weigher {
 public:
  Weigher(Dashboard& head, const std::vector<api::Pod>& workers) : head_(head), nodes_(gcs::nodes(head)) {
    for (const api::Pod& pod : workers) {
      const gcs::Node* node = node_of(pod, nodes_);
      if (node == nullptr) {
        load_.nodes.push_back({pod.meta.name, "", Intake::Gone});
        continue;
      }
      load_.nodes.push_back(
          {pod.meta.name, node->id, node->status == Status::Draining ? Intake::Closed : Intake::Open});
      leaving_[node->id] = node;
    }
  }

  model::WorkerLoad weigh() && {
    if (leaving_.empty()) return std::move(load_);
    actors_ = gcs::live_actors(head_);
    add_drivers();
    add_actors();
    add_replicas();
    add_tasks();
    for (const auto& [id, node] : leaving_) add_objects(*node);
    return std::move(load_);
  }

 private:
  [[nodiscard]] bool is_leaving(const std::string& hex_id) const {
    return std::ranges::any_of(leaving_, [&](const auto& entry) { return crypto::hex(entry.first) == hex_id; });
  }

  void add_drivers() {
    for (const Json& job : head_.read("/api/jobs/", "", Json::value_t::array, "jobs")) {
      const std::string ip = json::text(job, "driver_info.node_ip_address");
      const bool is_here =
          is_leaving(json::text(job, "driver_node_id")) ||
          std::ranges::any_of(leaving_, [&](const auto& entry) { return !ip.empty() && entry.second->ip == ip; });
      if (!is_here || has_ended(job)) continue;
      const std::string id = json::text(job, "submission_id");
      load_.lost.push_back("the driver of Ray job " + (id.empty() ? json::text(job, "job_id") : id));
    }
  }

  void add_actors() {
    for (const gcs::Actor& actor : actors_) {
      if (is_rays_own(actor.ns, actor.name, actor.class_name)) continue;
      const std::string name = actor.name.empty() ? actor.class_name + " " + crypto::hex(actor.id) : actor.name;
      if (leaving_.contains(actor.node) && !actor.restarts) {
        load_.lost.push_back(
            fmt::format("{}actor {}, which has no restarts left", actor.owners_node.empty() ? "detached " : "", name));
      } else if (leaving_.contains(actor.owners_node)) {
        load_.lost.push_back(fmt::format("actor {}, whose owner is there", name));
      }
    }
  }

  [[nodiscard]] const gcs::Node* open_node(const std::string& id) const {
    const auto node = std::ranges::find(nodes_, id, &gcs::Node::id);
    const bool is_open = node != nodes_.end() && (node->status == Status::Running || node->status == Status::Idle);
    return is_open && !leaving_.contains(id) ? &*node : nullptr;
  }

  /// Beside all else that the drain sends there. Ray lets a stream of tasks starve an actor for as long as it lasts.
  [[nodiscard]] bool fits_elsewhere(const gcs::Actor& actor) const {
    const auto is_open = [&](const gcs::Node& node) { return open_node(node.id) != nullptr; };
    return std::ranges::any_of(nodes_, is_open) && std::ranges::all_of(actor.held, [&](const auto& needed) {
             double room = smallest_share / 2;
             for (const gcs::Node& node : nodes_) {
               if (is_open(node) && node.available.contains(needed.first)) room += node.available.at(needed.first);
               if (leaving_.contains(node.id)) room -= held_by_tasks(node, needed.first);
             }
             return room >= needed.second || needed.second == 0;
           });
  }

  /// Serve takes 10 s to notice a death, so a replica is healthy only if the GCS agrees.
  void add_deployment(const std::string& name, const Json& deployment) {
    std::vector<const gcs::Actor*> here;
    for (const Json& replica : json::list(deployment, "replicas")) {
      const auto actor = std::ranges::find(actors_, json::text(replica, "actor_name"), &gcs::Actor::name);
      if (actor == actors_.end() || json::text(replica, "state") != "RUNNING") continue;
      if (open_node(actor->node) != nullptr) return;
      if (leaving_.contains(actor->node)) here.push_back(&*actor);
    }
    if (here.empty()) return;
    // Serve puts the replica of a worker that has gone wherever there is room, which may be the next to go.
    if (here.size() == 1 || std::ssize(here) < json::integer(deployment, "target_num_replicas")) {
      load_.lost.push_back(name + ", which has no healthy replica elsewhere");
    } else if (fits_elsewhere(*here.front())) {
      load_.moves.push_back({here.front()->id, "a replica of " + name});
    } else {
      load_.crowded.push_back(name + ", for which no other node has room (--max-surge adds one)");
    }
  }

  void add_replicas() {
    if (std::ranges::none_of(actors_, [&](const auto& one) { return is_replica(one) && leaving_.contains(one.node); }))
      return;
    const Json serve = read_serve(head_);
    for (const auto& [application, details] : json::fields(serve, "applications")) {
      for (const auto& [name, deployment] : json::fields(details, "deployments"))
        add_deployment(fmt::format("deployment {} of Serve application {}", name, application), deployment);
    }
  }

  [[nodiscard]] double held_by_tasks(const gcs::Node& node, const std::string& resource) const {
    double held = node.used(resource);
    for (const gcs::Actor& actor : actors_) {
      if (actor.node == node.id && actor.held.contains(resource)) held -= actor.held.at(resource);
    }
    return std::max(held, 0.0);
  }

  /// Tasks are reported late, or not at all. What they hold is not.
  [[nodiscard]] bool holds_more_than_its_actors(const gcs::Node& node) const {
    // A placement group holds its bundle with or without work.
    if (std::ranges::any_of(node.total, [](const auto& entry) { return entry.first.starts_with("bundle_group_"); }))
      return false;
    return held_by_tasks(node, "CPU") + held_by_tasks(node, "GPU") > smallest_share / 2;
  }

  void add_tasks() {
    const Json answer =
        head_.read("/api/v0/tasks?limit=10000&filter_keys=state&filter_predicates=%3D&filter_values=RUNNING",
                   "data.result.result", Json::value_t::array, "tasks");
    std::set<std::string> names;
    for (const Json& task : json::list(answer, "data.result.result")) {
      if (json::text(task, "type") == "NORMAL_TASK" && is_leaving(json::text(task, "node_id")))
        names.insert(fmt::format("task {} of job {}", json::text(task, "name"), json::text(task, "job_id")));
    }
    if (names.empty() &&
        std::ranges::any_of(leaving_, [&](const auto& entry) { return holds_more_than_its_actors(*entry.second); }))
      names.insert("tasks that Ray does not list");
    load_.ending.insert(load_.ending.end(), names.begin(), names.end());
  }

  /// Only primary copies count here. Ray moves none, and cannot rebuild those of ray.put or of a task with no retries.
  void add_objects(const gcs::Node& node) {
    if (node.used("object_store_memory") >= 1) load_.ending.emplace_back("objects that only its store has");
  }

  Dashboard& head_;
  std::vector<gcs::Node> nodes_;
  std::map<std::string, const gcs::Node*> leaving_;  // By id.
  std::vector<gcs::Actor> actors_;
  model::WorkerLoad load_;
};

}  // namespace

model::WorkerLoad load_on(Dashboard head, const std::vector<api::Pod>& workers) {
  return Weigher(head, workers).weigh();
}

}  // namespace sparkops::ray
