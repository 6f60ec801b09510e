#include "kinds/ray/work.hpp"

#include <algorithm>

#include "kinds/inquiry.hpp"

namespace sparkops::ray {
namespace {

using model::UseType;
using model::Work;

struct Actor {
  std::string ns;
  std::string name;  // Or its id.
  std::string class_name;
  std::string state;
  std::string job;
  bool detached = false;

  /// Ray's libraries leave these behind for good, and start them again when they need them.
  [[nodiscard]] bool is_rays_own() const {
    return ns.starts_with("_ray_internal") || name.starts_with("_ray_internal") ||
           text::is_one_of(
               ns, {"serve", "_dataset_stats_actor", "_train_state_actor", "ActorLocationTracker",
                    "AutoscalingCoordinator", "AutoscalingRequester", "llm_batch_telemetry", "llm_serve_telemetry"}) ||
           text::is_one_of(class_name, {"_StatsActor", "AutoscalingRequester"});
  }
};

void list_jobs(Dashboard& dashboard, Work& work, Time now) {
  for (const Json& job : dashboard.read("/api/jobs/", "", Json::value_t::array, "jobs")) {
    if (has_ended(job)) continue;
    const bool is_submitted = !json::text(job, "submission_id").empty();
    const auto started = json::integer(job, "start_time");
    work.uses.push_back({.type = is_submitted ? UseType::Job : UseType::Driver,
                         .name = json::text(job, is_submitted ? "submission_id" : "job_id"),
                         .state = json::text(job, "status"),
                         .age = started ? inquiry::age_at(now, Time(Duration(*started))) : std::nullopt,
                         .detail = json::text(job, "entrypoint")});
    work.items.push_back("Ray job " + work.uses.back().name);
  }
}

/// Whether it got all that match.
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

/// Returns whether Serve runs.
bool list_actors(Dashboard& dashboard, Work& work) {
  std::vector<Actor> actors;
  bool whole = read_actors(dashboard, "%21%3D", "DEAD", actors);
  if (!whole) {
    // Only a test for equality is applied before the list is cut, and the dead can fill it.
    actors.clear();
    whole = std::ranges::all_of(std::array{"DEPENDENCIES_UNREADY", "PENDING_CREATION", "RESTARTING", "ALIVE"},
                                [&](const char* state) { return read_actors(dashboard, "%3D", state, actors); });
  }
  for (const Actor& actor : actors) {
    if (actor.is_rays_own()) continue;
    // Any other ends with its job, which is waited for.
    if (actor.detached) work.items.push_back("detached actor " + actor.name);
    work.uses.push_back({.type = UseType::Actor,
                         .name = actor.name,
                         .state = actor.state,
                         .detail = actor.class_name + (actor.detached ? ", detached" : ", of driver " + actor.job)});
  }
  if (!whole) throw Error(Fault::Failed, "", "the Ray dashboard lists only some of its actors");
  return std::ranges::count(actors, "serve", &Actor::ns) > 0;
}

void list_applications(Dashboard& dashboard, Work& work) {
  const Json serve =
      dashboard.read("/api/serve/applications/", "applications", Json::value_t::object, "Serve applications");
  for (const auto& [name, application] : json::fields(serve, "applications")) {
    work.items.push_back("Serve application " + name);
    work.uses.push_back({.type = UseType::Application,
                         .name = name,
                         .state = json::text(application, "status"),
                         .detail = json::text(application, "route_prefix")});
  }
}

}  // namespace

Work running_work(Dashboard dashboard, Time now) {
  Work work;
  bool runs_serve = false;
  const auto list_serve = [&](Work& found) {
    // Asking starts a driver of its own, and fails where Serve is not installed.
    if (runs_serve) list_applications(dashboard, found);
  };
  inquiry::read_all({{{UseType::Job, UseType::Driver}, [&](Work& found) { list_jobs(dashboard, found, now); }},
                     {{UseType::Actor}, [&](Work& found) { runs_serve = list_actors(dashboard, found); }},
                     {{UseType::Application}, list_serve}},
                    work);
  if (work.state != Work::State::Unknown) return work;
  std::string evidence = dashboard.never_served();
  if (evidence.empty()) return work;
  return {.state = Work::State::None, .why = std::move(evidence)};
}

}  // namespace sparkops::ray
