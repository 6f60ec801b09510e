#include "kinds/ray/actors.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

/// Returns whether the listing has every actor that matches.
bool read_actors(Dashboard& dashboard, const std::string& predicate, const std::string& state,
                 std::vector<Actor>& actors) {
  const Json answer =
      dashboard.read("/api/v0/actors?detail=true&limit=10000&filter_keys=state&filter_predicates=" + predicate +
                         "&filter_values=" + state,
                     "data.result.result", Json::value_t::array, "actors");
  const Json& listing = json::at(answer, "data.result");
  for (const Json& actor : json::list(listing, "result")) {
    actors.push_back({.ns = json::text(actor, "ray_namespace"),
                      .name = json::text(actor, json::text(actor, "name").empty() ? "actor_id" : "name"),
                      .class_name = json::text(actor, "class_name"),
                      .state = json::text(actor, "state"),
                      .job = json::text(actor, "job_id"),
                      .detached = json::boolean(actor, "is_detached").value_or(true)});
  }
  return json::integer(listing, "total") <= json::integer(listing, "num_after_truncation") &&
         json::integer(listing, "num_filtered").value_or(0) <= std::ssize(json::list(listing, "result")) &&
         json::text(listing, "partial_failure_warning").empty();
}

}  // namespace

bool ActorListing::has_serve() const {
  return std::ranges::count(actors, "serve", &Actor::ns) > 0;
}

ActorListing list_actors(Dashboard& dashboard) {
  ActorListing listing;
  listing.is_whole = read_actors(dashboard, "%21%3D", "DEAD", listing.actors);
  if (listing.is_whole) return listing;
  // Ray cuts the list before it applies any filter but an equality, so dead actors can crowd out the living.
  listing.actors.clear();
  listing.is_whole =
      std::ranges::all_of(std::array{"DEPENDENCIES_UNREADY", "PENDING_CREATION", "RESTARTING", "ALIVE"},
                          [&](const char* state) { return read_actors(dashboard, "%3D", state, listing.actors); });
  return listing;
}

bool is_replica(const std::string& ns, const std::string& name) {
  return ns == "serve" && name.starts_with("SERVE_REPLICA::");
}

// An actor that names no namespace has its job's, so "serve" and "_ray_internal_dashboard" hold users' actors too.
bool is_rays_own(const std::string& ns, const std::string& name, const std::string& class_name) {
  return name.starts_with("_ray_internal") ||
         (ns == "serve" && text::starts_with_any(name, {"SERVE_CONTROLLER_ACTOR", "SERVE_PROXY_ACTOR"})) ||
         text::is_one_of(
             ns, {"_dataset_stats_actor", "_dataset_stats_summary_actor", "_train_state_actor", "ActorLocationTracker",
                  "AutoscalingCoordinator", "AutoscalingRequester", "llm_batch_telemetry", "llm_serve_telemetry"}) ||
         name == "_dataset_stats_summary_actor" ||
         text::is_one_of(class_name, {"_StatsActor", "AutoscalingRequester"}) ||
         text::contains(class_name, "UsageCollectionActor");
}

bool is_part_of_application(const std::string& ns, const std::string& name) {
  return is_replica(ns, name) || (ns == "serve" && name.starts_with("SERVE_DEPLOYMENT_ACTOR::")) ||
         (ns.starts_with("serve::") && name == "LlmPrefixTreeActor");
}

}  // namespace sparkops::ray
