#include "kinds/ray/gcs.hpp"

#include "kinds/ray/gcs_fields.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::ray::gcs {
namespace {

using protobuf::bytes_field;
using protobuf::integer_field;
using protobuf::Message;

const std::string autoscaler_service = "/ray.rpc.autoscaler.AutoscalerStateService/";
const std::string actor_service = "/ray.rpc.ActorInfoGcsService/";

Resources resources_in(const std::vector<Message>& entries) {
  Resources resources;
  for (const Message& entry : entries)
    resources[entry.text(field::map_entry::key)] = entry.real(field::map_entry::value);
  return resources;
}

Node node_in(const Message& node) {
  using namespace field::node_state;
  const std::int64_t number = node.integer(status);
  const bool is_known = number >= 0 && number <= static_cast<int>(Node::Status::Draining);
  return {.id = node.text(node_id),
          .instance = node.text(instance_id),
          .ip = node.text(node_ip_address),
          .status = is_known ? static_cast<Node::Status>(number) : Node::Status::Unknown,
          .total = resources_in(node.messages(total_resources)),
          .available = resources_in(node.messages(available_resources)),
          .has_busy_workers = text::contains(text::join(node.texts(node_activity)), "Busy workers")};
}

Actor actor_in(const Message& actor) {
  using namespace field::actor_table_data;
  const Message process = actor.message(address);
  return {
      .id = actor.text(actor_id),
      .ns = actor.text(ray_namespace),
      .name = actor.text(name),
      .class_name = actor.text(class_name),
      .node = process.text(field::address::node_id),
      .owners_node = actor.integer(is_detached) == 0 ? actor.message(owner_address).text(field::address::node_id) : "",
      .worker = process.text(field::address::worker_id),
      .port = static_cast<int>(process.integer(field::address::port)),
      .held = resources_in(actor.messages(required_resources))};
}

/// Ray's actor service reports a failure inside a reply that gRPC calls good.
void require_ok(const Message& status) {
  if (status.integer(field::gcs_status::code) != 0)
    throw Error(Fault::Failed, "", "the GCS says: " + status.text(field::gcs_status::message));
}

}  // namespace

double Node::free(const std::string& resource) const {
  if (available.contains(resource)) return available.at(resource);
  // Serve's max_replicas_per_node uses an implicit resource. Every node has 1 of it, but lists it only while some is
  // taken.
  return resource.starts_with("node:__internal_implicit_resource_") && !total.contains(resource) ? 1 : 0;
}

double Node::used(const std::string& resource) const {
  const auto amount_in = [&](const Resources& some) { return some.contains(resource) ? some.at(resource) : 0; };
  return amount_in(total) - amount_in(available);
}

std::vector<Node> nodes(Dashboard& head) {
  const std::string reply = head.call_gcs({.path = autoscaler_service + "GetClusterStatus"});
  const Message state = Message(reply).message(field::get_cluster_status_reply::cluster_resource_state);
  std::vector<Node> all;
  for (const Message& node : state.messages(field::cluster_resource_state::node_states)) all.push_back(node_in(node));
  return all;
}

std::vector<Actor> live_actors(Dashboard& head) {
  constexpr int alive = 2;
  const std::string request =
      bytes_field(field::get_all_actor_info_request::filters, integer_field(field::filters::state, alive));
  const std::string reply = head.call_gcs({.path = actor_service + "GetAllActorInfo", .body = request});
  require_ok(Message(reply).message(field::get_all_actor_info_reply::status));
  std::vector<Actor> all;
  for (const Message& actor : Message(reply).messages(field::get_all_actor_info_reply::actor_table_data)) {
    // An older Ray ignores the filter.
    if (actor.integer(field::actor_table_data::state) == alive) all.push_back(actor_in(actor));
  }
  return all;
}

bool is_busy(Dashboard& head, const api::Pod& pod, const Actor& actor) {
  using namespace field::get_core_worker_stats_request;
  const std::string request =
      bytes_field(intended_worker_id, actor.worker) + integer_field(include_task_info, 1) + integer_field(limit, 1);
  const std::string reply = head.call_node(pod, {.port = actor.port,
                                                 .path = "/ray.rpc.CoreWorkerService/GetCoreWorkerStats",
                                                 .body = request,
                                                 .timeout = std::chrono::seconds(10)});
  return !Message(reply).texts(field::get_core_worker_stats_reply::running_task_ids).empty();
}

void drain_node(Dashboard& head, const std::string& id) {
  using namespace field::drain_node_request;
  using namespace field::drain_node_reply;
  constexpr int preemption = 2;  // A busy node refuses Ray's other reason, and crashes if it is given none.
  const std::string request = bytes_field(node_id, id) + integer_field(reason, preemption) +
                              bytes_field(reason_message, fmt::format("{} rollout", product_name));
  const std::string reply = head.call_gcs({.path = autoscaler_service + "DrainNode", .body = request, .writes = true});
  if (Message(reply).integer(is_accepted) == 0)
    throw Error(Fault::Failed, "", "Ray will not drain it: " + Message(reply).text(rejection_reason_message));
}

void stop_actor(Dashboard& head, const std::string& id) {
  using namespace field::kill_actor_via_gcs_request;
  const std::string request = bytes_field(actor_id, id) + integer_field(no_restart, 1);
  const std::string reply = head.call_gcs({.path = actor_service + "KillActorViaGcs", .body = request, .writes = true});
  require_ok(Message(reply).message(field::kill_actor_via_gcs_reply::status));
}

}  // namespace sparkops::ray::gcs
