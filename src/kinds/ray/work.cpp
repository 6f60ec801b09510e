#include "kinds/ray/work.hpp"

#include <cmath>

#include "kinds/ray/actors.hpp"
#include "kinds/ray/proof.hpp"
#include "kinds/ray/serve.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::ray {
namespace {

using model::UseType;
using model::Work;

/// `unit` is in milliseconds. Empty for what has not happened.
std::optional<Time> time_at(const Json& record, std::string_view key, double unit = 1) {
  const double milliseconds = json::at(record, key).is_number() ? json::at(record, key).get<double>() * unit : 0;
  return milliseconds > 0 && milliseconds < 1e14 ? std::optional(Time(Duration(std::llround(milliseconds))))
                                                 : std::nullopt;
}

void list_jobs(Dashboard& dashboard, Work& work, inquiry::LatestUse& latest, Time now) {
  for (const Json& job : dashboard.read("/api/jobs/", "", Json::value_t::array, "jobs")) {
    if (is_proof(job)) continue;
    const bool is_submitted = !json::text(job, "submission_id").empty();
    const std::string name = json::text(job, is_submitted ? "submission_id" : "job_id");
    const std::string user = json::text(job, "metadata.user");
    if (has_ended(job)) {
      latest.note(std::max(time_at(job, "start_time"), time_at(job, "end_time")), user.empty() ? "job " + name : user);
      continue;
    }
    work.uses.push_back({.type = is_submitted ? UseType::Job : UseType::Driver,
                         .name = name,
                         .user = user,
                         .state = json::text(job, "status"),
                         .age = inquiry::age_at(now, time_at(job, "start_time")),
                         .detail = redact::content(json::text(job, "entrypoint"))});
    work.items.push_back("Ray job " + work.uses.back().name);
  }
}

/// Returns whether Serve runs.
bool add_actors(Dashboard& dashboard, const model::Waiver& waiver, Work& work) {
  const ActorListing listing = list_actors(dashboard);
  for (const Actor& actor : listing.actors) {
    if (is_rays_own(actor.ns, actor.name, actor.class_name) || is_part_of_application(actor.ns, actor.name)) continue;
    // An actor that is not detached ends with its job or its application, which the rollout waits for.
    if (actor.detached && !waiver.ends_actor(actor.name, actor.class_name))
      work.items.push_back("detached actor " + actor.name);
    work.uses.push_back({.type = UseType::Actor,
                         .name = actor.name,
                         .state = actor.state,
                         .detail = actor.class_name + (actor.detached ? ", detached" : ", of driver " + actor.job)});
  }
  if (!listing.is_whole) throw Error(Fault::Failed, "", "the Ray dashboard lists only some of its actors");
  return listing.has_serve();
}

void list_applications(Dashboard& dashboard, const model::Waiver& waiver, Work& work) {
  const Json serve = read_serve(dashboard);
  for (const auto& [name, application] : json::fields(serve, "applications")) {
    const bool is_configured = json::member(application, "deployed_app_config").is_object();
    if (waiver.applications.contains(name) || (waiver.configured_applications && is_configured)) continue;
    work.items.push_back("Serve application " + name);
    work.uses.push_back({.type = UseType::Application,
                         .name = name,
                         .state = json::text(application, "status"),
                         .detail = json::text(application, "route_prefix")});
  }
}

/// The record of the last driver's end has the head's own clock, and outlasts a job that its owner deletes.
model::LastUse last_use(const Json& drivers, inquiry::LatestUse latest) {
  constexpr std::chrono::seconds same_job(5);  // A job and its driver do not end at the very same time.
  const std::optional<Time> now = time_at(drivers, "timestamp", 1000);
  if (!now || json::text(drivers, "is_active") == "ERROR")
    throw Error(Fault::Failed, "", "the Ray dashboard cannot tell when its last driver ended");
  if (const auto ended = time_at(drivers, "last_activity_at", 1000))
    latest.note(ended, *ended - latest.time < same_job ? latest.by : "");
  return latest.seen_at(*now);
}

}  // namespace

Work running_work(Dashboard dashboard, const model::Waiver& waiver, Time now) {
  Work work;
  bool runs_serve = false;
  const auto list_serve = [&](Work& found) {
    if (runs_serve) list_applications(dashboard, waiver, found);
  };
  inquiry::LatestUse latest{dashboard.started()};
  const inquiry::Listing jobs{{UseType::Job, UseType::Driver},
                              [&](Work& found) { list_jobs(dashboard, found, latest, now); }};
  inquiry::read_all({jobs,
                     {{UseType::Actor}, [&](Work& found) { runs_serve = add_actors(dashboard, waiver, found); }},
                     {{UseType::Application}, list_serve}},
                    work);
  const auto read_last_use = [&] {
    if (runs_serve) throw Error(Fault::Failed, "", "Serve runs, and keeps no record of its last call");
    return last_use(dashboard.read("/api/component_activities", "driver", Json::value_t::object, "drivers")["driver"],
                    latest);
  };
  if (waiver.idle_for) inquiry::add_last_use(read_last_use, work);
  if (work.state == Work::State::None) return inquiry::last_look(jobs, std::move(work));
  if (work.state == Work::State::Running) return work;
  std::string evidence = dashboard.never_served();
  if (evidence.empty()) return work;
  return {.state = Work::State::None, .why = std::move(evidence)};
}

}  // namespace sparkops::ray
