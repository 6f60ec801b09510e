#include "kinds/ray/worker_load.hpp"

#include <algorithm>

#include "kinds/ray/actors.hpp"
#include "kinds/ray/gcs.hpp"
#include "kinds/ray/proof.hpp"
#include "kinds/ray/serve.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

using Intake = model::WorkerLoad::Intake;
using Status = gcs::Node::Status;

constexpr double smallest_share = 0.0001;  // The smallest amount of a resource that Ray counts.

bool is_head_node(const gcs::Node& node) {
  return node.total.contains("node:__internal_head__");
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
  Weigher(Dashboard& head, const std::vector<api::Pod>& workers, const model::Waiver& waiver)
      : head_(head), waiver_(waiver), nodes_(gcs::nodes(head)) {
    for (const api::Pod& pod : workers) {
      const gcs::Node* node = node_of(pod, nodes_);
      if (node == nullptr) {
        load_.nodes.push_back({pod.meta.name, "", Intake::Gone});
        continue;
      }
      load_.nodes.push_back(
          {pod.meta.name, node->id, node->status == Status::Draining ? Intake::Closed : Intake::Open});
      leaving_[node->id] = node;
      pods_[node->id] = &pod;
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
      if (!is_here || has_ended(job) || is_proof(job)) continue;
      const std::string id = json::text(job, "submission_id");
      load_.lost.push_back("the driver of Ray job " + (id.empty() ? json::text(job, "job_id") : id));
    }
  }

  /// max_restarts is no consent: an actor that starts again has lost its state, and the calls that it had in hand.
  void add_actors() {
    for (const gcs::Actor& actor : actors_) {
      if (is_rays_own(actor.ns, actor.name, actor.class_name) || is_replica(actor.ns, actor.name)) continue;
      const std::string name = actor.name.empty() ? actor.class_name + " " + crypto::hex(actor.id) : actor.name;
      auto& names = waiver_.ends_actor(actor.name, actor.class_name) ? load_.waived : load_.lost;
      if (leaving_.contains(actor.node)) {
        names.push_back(fmt::format("{}actor {}", actor.owners_node.empty() ? "detached " : "", name));
      } else if (leaving_.contains(actor.owners_node)) {
        names.push_back(fmt::format("actor {}, whose owner is there", name));
      }
    }
  }

  [[nodiscard]] const gcs::Node* open_node(const std::string& id) const {
    const auto node = std::ranges::find(nodes_, id, &gcs::Node::id);
    const bool is_open = node != nodes_.end() && (node->status == Status::Running || node->status == Status::Idle);
    return is_open && !leaving_.contains(id) ? &*node : nullptr;
  }

  /// Whether the remaining nodes have room for the actor, beside everything else that the drain moves there. Ray lets a
  /// steady stream of tasks starve a waiting actor.
  [[nodiscard]] bool fits_elsewhere(const gcs::Actor& actor) const {
    const auto is_open = [&](const gcs::Node& node) { return open_node(node.id) != nullptr; };
    return std::ranges::any_of(nodes_, is_open) && std::ranges::all_of(actor.held, [&](const auto& needed) {
             double room = smallest_share / 2;
             for (const gcs::Node& node : nodes_) {
               if (is_open(node)) room += node.free(needed.first);
               if (leaving_.contains(node.id)) room -= held_by_tasks(node, needed.first);
             }
             return room >= needed.second || needed.second == 0;
           });
  }

  /// Where a deployment's replicas are.
  struct Placement {
    std::vector<const gcs::Actor*> leaving;  // In any state: one that Serve is moving or stopping still has requests.
    std::vector<const gcs::Actor*> running;  // Those of `leaving` that are running.
    bool has_sibling = false;                // One serves on a node that stays.
  };

  /// Serve takes 10 s to notice a death, so a replica is healthy only if the GCS agrees.
  [[nodiscard]] Placement placement_of(const Json& deployment) const {
    Placement placement;
    for (const Json& replica : json::list(deployment, "replicas")) {
      const auto actor = std::ranges::find(actors_, json::text(replica, "actor_name"), &gcs::Actor::name);
      const std::string state = json::text(replica, "state");
      if (actor == actors_.end() || state == "STARTING") continue;
      if (state == "RUNNING" && open_node(actor->node) != nullptr) placement.has_sibling = true;
      if (leaving_.contains(actor->node)) placement.leaving.push_back(&*actor);
      if (leaving_.contains(actor->node) && state == "RUNNING") placement.running.push_back(&*actor);
    }
    return placement;
  }

  void add_deployment(const std::string& name, const Json& deployment, bool serve_migrates) {
    const auto [leaving, running, has_sibling] = placement_of(deployment);
    if (leaving.empty()) return;
    const auto is_idle = [&](const gcs::Actor* one) { return !gcs::is_busy(head_, *pods_.at(one->node), *one); };
    const bool fits = fits_elsewhere(*leaving.front());
    if (serve_migrates && (fits || (running.empty() && !has_sibling))) {
      load_.ending.push_back(name + ", which Serve moves to another node");
    } else if (has_sibling) {
      if (!std::ranges::all_of(leaving, is_idle)) load_.ending.push_back("requests to " + name);
    } else if (!serve_migrates &&
               (running.size() <= 1 || std::ssize(running) < json::integer(deployment, "target_num_replicas"))) {
      // Serve puts the replica of a worker that has gone wherever there is room, which may be the next to go.
      load_.lost.push_back(name + ", which has no healthy replica elsewhere");
    } else if (!fits) {
      load_.crowded.push_back(name + ", for which no other node has room (--max-surge adds one)");
    } else if (is_idle(running.front())) {
      load_.moves.push_back({running.front()->id, "a replica of " + name});
    } else {
      load_.ending.push_back("requests to " + name);
    }
  }

  void add_replicas() {
    const auto is_leaving_replica = [&](const gcs::Actor& one) {
      return is_replica(one.ns, one.name) && leaving_.contains(one.node);
    };
    if (std::ranges::none_of(actors_, is_leaving_replica)) return;
    const Json serve = read_serve(head_);
    // From that release on, Serve notices a draining node, and starts a new replica before it stops the one there.
    const bool serve_migrates = head_.release() >= std::array{2, 60, 1};
    for (const auto& [application, details] : json::fields(serve, "applications")) {
      for (const auto& [name, deployment] : json::fields(details, "deployments")) {
        const std::string words = fmt::format("deployment {} of Serve application {}", name, application);
        if (!waiver_.ends_actor(name, name)) {
          add_deployment(words, deployment, serve_migrates);
        } else if (!placement_of(deployment).leaving.empty()) {
          load_.waived.push_back("a replica of " + words);
        }
      }
    }
  }

  [[nodiscard]] double held_by_tasks(const gcs::Node& node, const std::string& resource) const {
    double held = node.used(resource);
    for (const gcs::Actor& actor : actors_) {
      if (actor.node == node.id && actor.held.contains(resource)) held -= actor.held.at(resource);
    }
    return std::max(held, 0.0);
  }

  /// Ray reports tasks late, or not at all, but the resources that they hold show at once.
  [[nodiscard]] bool has_unlisted_tasks(const gcs::Node& node) const {
    if (node.has_busy_workers && std::ranges::count(actors_, node.id, &gcs::Actor::node) == 0) return true;
    double held = held_by_tasks(node, "CPU") + held_by_tasks(node, "GPU");
    // A placement group holds its bundles with or without work, and lends them out as "CPU_group_ID".
    for (const auto& [resource, amount] : node.total) {
      if (text::starts_with_any(resource, {"CPU_group_", "GPU_group_"}) && std::ranges::count(resource, '_') == 2)
        held += held_by_tasks(node, resource) - amount;
    }
    return held > smallest_share / 2;
  }

  void add_tasks() {
    constexpr int longest_list = 10'000;
    const Json answer =
        head_.read(fmt::format("/api/v0/tasks?limit={}&filter_keys=state&filter_predicates=%3D&filter_values=RUNNING",
                               longest_list),
                   "data.result.result", Json::value_t::array, "tasks");
    const Json& listing = json::at(answer, "data.result");
    std::set<std::string> names;
    for (const Json& task : json::list(listing, "result")) {
      const bool is_of_node = text::is_one_of(json::text(task, "type"), {"NORMAL_TASK", "ACTOR_CREATION_TASK"});
      if (is_of_node && is_leaving(json::text(task, "node_id")))
        names.insert(fmt::format("task {} of job {}", json::text(task, "name"), json::text(task, "job_id")));
    }
    // A query that fails gives an empty list and a warning.
    const bool is_whole =
        json::integer(listing, "num_after_truncation") < longest_list && json::list(listing, "warnings").empty();
    const auto may_have_more = [&](const auto& entry) {
      return has_unlisted_tasks(*entry.second) || (!is_whole && entry.second->status != Status::Idle);
    };
    if (names.empty() && std::ranges::any_of(leaving_, may_have_more)) names.insert("tasks that Ray does not list");
    load_.ending.insert(load_.ending.end(), names.begin(), names.end());
  }

  /// Only primary copies count here. Ray moves none, and cannot rebuild those of ray.put or of a task with no retries.
  void add_objects(const gcs::Node& node) {
    if (node.used("object_store_memory") >= 1) load_.ending.emplace_back("objects that only its store has");
  }

  Dashboard& head_;
  const model::Waiver& waiver_;
  std::vector<gcs::Node> nodes_;
  std::map<std::string, const gcs::Node*> leaving_;  // By id.
  std::map<std::string, const api::Pod*> pods_;      // The pods of the leaving nodes, by node id.
  std::vector<gcs::Actor> actors_;
  model::WorkerLoad load_;
};

}  // namespace

model::WorkerLoad load_on(Dashboard head, const std::vector<api::Pod>& workers, const model::Waiver& waiver) {
  return Weigher(head, workers, waiver).weigh();
}

}  // namespace sparkops::ray
