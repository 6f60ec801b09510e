// The field numbers are those of Ray's autoscaler.proto, gcs.proto, gcs_service.proto and core_worker.proto.
#include "kinds/ray/gcs.hpp"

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
  for (const Message& entry : entries) resources[entry.text(1)] = entry.real(2);
  return resources;
}

/// The actors' service reports a failure inside a reply that gRPC calls good.
void require_ok(const Message& reply) {
  if (reply.message(1).integer(1) != 0) throw Error(Fault::Failed, "", "the GCS says: " + reply.message(1).text(2));
}

}  // namespace

double Node::free(const std::string& resource) const {
  if (available.contains(resource)) return available.at(resource);
  // Serve's max_replicas_per_node is such a one. Every node has 1 of it, and lists it only while some is taken.
  return resource.starts_with("node:__internal_implicit_resource_") && !total.contains(resource) ? 1 : 0;
}

double Node::used(const std::string& resource) const {
  const auto amount_in = [&](const Resources& some) { return some.contains(resource) ? some.at(resource) : 0; };
  return amount_in(total) - amount_in(available);
}

std::vector<Node> nodes(Dashboard& head) {
  const std::string reply = head.call_gcs({.path = autoscaler_service + "GetClusterStatus"});
  std::vector<Node> all;
  for (const Message& node : Message(reply).message(2).messages(3)) {
    const std::int64_t status = node.integer(8);
    const bool is_known = status >= 0 && status <= static_cast<int>(Node::Status::Draining);
    all.push_back({.id = node.text(1),
                   .instance = node.text(2),
                   .ip = node.text(10),
                   .status = is_known ? static_cast<Node::Status>(status) : Node::Status::Unknown,
                   .total = resources_in(node.messages(5)),
                   .available = resources_in(node.messages(4)),
                   .has_busy_workers = text::contains(text::join(node.texts(12)), "Busy workers")});
  }
  return all;
}

std::vector<Actor> live_actors(Dashboard& head) {
  constexpr int alive = 2;
  const std::string bytes =
      head.call_gcs({.path = actor_service + "GetAllActorInfo", .body = bytes_field(3, integer_field(3, alive))});
  const Message reply(bytes);
  require_ok(reply);
  std::vector<Actor> all;
  for (const Message& actor : reply.messages(2)) {
    if (actor.integer(6) != alive) continue;  // An older Ray ignores the filter.
    all.push_back({.id = actor.text(1),
                   .ns = actor.text(19),
                   .name = actor.text(12),
                   .class_name = actor.text(23),
                   .node = actor.message(9).text(1),
                   .owners_node = actor.integer(11) == 0 ? actor.message(10).text(1) : "",
                   .worker = actor.message(9).text(4),
                   .port = static_cast<int>(actor.message(9).integer(3)),
                   .held = resources_in(actor.messages(28))});
  }
  return all;
}

bool is_busy(Dashboard& head, const api::Pod& pod, const Actor& actor) {
  const std::string bytes =
      head.call_node(pod, {.port = actor.port,
                           .path = "/ray.rpc.CoreWorkerService/GetCoreWorkerStats",
                           .body = bytes_field(1, actor.worker) + integer_field(3, 1) + integer_field(4, 1),
                           .timeout = std::chrono::seconds(10)});
  return !Message(bytes).texts(3).empty();
}

void drain_node(Dashboard& head, const std::string& id) {
  constexpr int preemption = 2;  // The other reason is refused by a busy node, and none at all crashes it.
  const std::string bytes = head.call_gcs({.path = autoscaler_service + "DrainNode",
                                           .body = bytes_field(1, id) + integer_field(2, preemption) +
                                                   bytes_field(3, fmt::format("{} rollout", product_name)),
                                           .writes = true});
  if (const Message reply(bytes); reply.integer(1) == 0)
    throw Error(Fault::Failed, "", "Ray will not drain it: " + reply.text(2));
}

void stop_actor(Dashboard& head, const std::string& id) {
  require_ok(Message(head.call_gcs(
      {.path = actor_service + "KillActorViaGcs", .body = bytes_field(1, id) + integer_field(3, 1), .writes = true})));
}

}  // namespace sparkops::ray::gcs
