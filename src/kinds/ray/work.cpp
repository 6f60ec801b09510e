#include "kinds/ray/work.hpp"

#include "kinds/ray/actors.hpp"
#include "kinds/ray/proof.hpp"
#include "kinds/ray/serve.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::ray {
namespace {

using model::UseType;
using model::Work;

void list_jobs(Dashboard& dashboard, Work& work, Time now) {
  for (const Json& job : dashboard.read("/api/jobs/", "", Json::value_t::array, "jobs")) {
    if (has_ended(job) || is_proof(job)) continue;
    const bool is_submitted = !json::text(job, "submission_id").empty();
    const auto started = json::integer(job, "start_time");
    work.uses.push_back({.type = is_submitted ? UseType::Job : UseType::Driver,
                         .name = json::text(job, is_submitted ? "submission_id" : "job_id"),
                         .user = json::text(job, "metadata.user"),
                         .state = json::text(job, "status"),
                         .age = started ? inquiry::age_at(now, Time(Duration(*started))) : std::nullopt,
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

}  // namespace

Work running_work(Dashboard dashboard, const model::Waiver& waiver, Time now) {
  Work work;
  bool runs_serve = false;
  const auto list_serve = [&](Work& found) {
    if (runs_serve) list_applications(dashboard, waiver, found);
  };
  const inquiry::Listing jobs{{UseType::Job, UseType::Driver}, [&](Work& found) { list_jobs(dashboard, found, now); }};
  inquiry::read_all({jobs,
                     {{UseType::Actor}, [&](Work& found) { runs_serve = add_actors(dashboard, waiver, found); }},
                     {{UseType::Application}, list_serve}},
                    work);
  if (work.state == Work::State::None) return inquiry::last_look(jobs, std::move(work));
  if (work.state == Work::State::Running) return work;
  std::string evidence = dashboard.never_served();
  if (evidence.empty()) return work;
  return {.state = Work::State::None, .why = std::move(evidence)};
}

}  // namespace sparkops::ray
