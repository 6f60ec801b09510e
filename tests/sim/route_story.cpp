#include "sim/route_story.hpp"

#include "sim/ingress.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

using model::Consent;
using model::EndpointName;

const std::vector<std::string> dashboard_hosts{"ray.example.com"};

Command exposing(std::optional<EndpointName> endpoint = {}, std::optional<model::RouteConfig> flags = {}) {
  return {.route = expose::Options{.endpoint = endpoint, .flags = std::move(flags), .wait = false}};
}

}  // namespace

RouteStory::RouteStory(Story story, Cluster& cluster, Command& command) : story_(story), cluster_(cluster) {
  cluster_.auditor.may_close_routes = true;
  command = {};
  set_the_scene(command);
  if (!cluster_.second_command) cluster_.second_command = command;
  watch_for_openings();
}

void RouteStory::expose_dashboard(const model::RouteConfig& flags) {
  if (const Run& run = cluster_.run(exposing(EndpointName::Dashboard, flags)); !run.result)
    throw std::logic_error(run.output());
  cluster_.world.timeline.sleep(10s);
}

void RouteStory::record(const Json& dashboard) {
  const Json annotation = json::dump({{"version", 1}, {"endpoints", {{"dashboard", dashboard}}}});
  World& world = cluster_.world;
  world.store.patch(world.resource(), {{"metadata", {{"annotations", {{api::keys::expose, annotation}}}}}},
                    "kubectl-annotate");
  world.timeline.sleep(10s);
}

void RouteStory::set_the_scene(Command& command) {
  World& world = cluster_.world;
  const model::RouteConfig open{.hosts = dashboard_hosts, .consent = Consent::Given};
  const model::RouteConfig external{
      .hosts = dashboard_hosts, .annotations = {{login_annotation, "https://sso.example.com"}}, .external_login = true};
  switch (story_) {
    case Story::TokenLogin:
      expose_dashboard({.hosts = dashboard_hosts, .tls_in_front = true, .token_login = true});
      break;
    case Story::LoginTakenOut:
      cluster_.edit_spec({{"authOptions", {{"mode", "token"}}}});
      world.store.remove(world.servers().at(0));
      world.timeline.sleep(1min);
      record({{"hosts", dashboard_hosts}, {"tlsInFront", true}});
      command = exposing();
      // `expose` has ended by then, unless a fault holds it up.
      world.timeline.after(2s, [this, &world] {
        cluster_.edit_spec({{"authOptions", nullptr}});
        world.store.remove(world.servers().at(0), 0);
      });
      break;
    case Story::OpenRoute:
      expose_dashboard(open);
      record({{"hosts", dashboard_hosts}});
      break;
    case Story::Unexpose:
      expose_dashboard(open);
      command = exposing(EndpointName::Dashboard);
      command.unexposes = true;
      cluster_.second_command = exposing(EndpointName::Serve, model::RouteConfig{.hosts = {"serve.example.com"}});
      break;
    case Story::ExternalLogin:
      command = exposing(EndpointName::Dashboard, external);
      break;
    default:
      expose_dashboard(external);
      command = exposing(EndpointName::Dashboard, model::RouteConfig());
      command.route->removed_annotations = {login_annotation};
  }
}

bool RouteStory::has_consent() const {
  return text::contains(json::dump(json::at(cluster_.world.resource()->body, "metadata")), "allowUnauthenticated");
}

void RouteStory::watch_for_openings() {
  World& world = cluster_.world;
  const auto is_open = [&world] {
    return std::max({fate_of_stranger(world), fate_of_stranger(world, 2s, 0s), fate_of_stranger(world, 0s, 2s)}) ==
           Stranger::GetsIn;
  };
  is_open_ = is_open();
  world.store.subscribe([this, is_open](const Change& change) {
    const auto records_serve = [](const Object& object) {
      return object && text::contains(json::dump(json::at(object->body, "metadata.annotations")), "serve.example.com");
    };
    if (change.after && records_serve(change.before) && !records_serve(change.after))
      breaches_.emplace_back("another run's route config was written over");
    if (!text::is_one_of(change.object()->plural, {"ingresses", "services", "pods"})) return;
    if (const bool was_open = std::exchange(is_open_, is_open()); is_open_ && !was_open && !has_consent())
      breaches_.emplace_back("the dashboard was opened without consent");
    if (!change.after && change.before->plural == "ingresses" && has_consent())
      breaches_.emplace_back("a route was closed before that was recorded");
  });
}

std::vector<std::string> RouteStory::conclude(const Run& first) {
  cluster_.world.timeline.sleep(20s);
  if (const Run& second = cluster_.run(cluster_.second_command.value()); !second.result)
    breaches_.push_back("the next run did not finish: " + second.output());
  if (!cluster_.run(exposing()).result) breaches_.push_back("a bare expose failed: " + cluster_.runs().back().output());
  cluster_.world.timeline.sleep(5s);
  Stranger wanted = Stranger::FindsNoRoute;
  if (story_ == Story::TokenLogin) wanted = Stranger::MeetsToken;
  if (story_ == Story::Unexpose && has_consent()) wanted = Stranger::GetsIn;
  if (story_ == Story::ExternalLogin) wanted = Stranger::IsTurnedAway;
  if (story_ == Story::ExternalLoginDropped) wanted = Stranger::ReachesNoPod;
  if (const Stranger fate = fate_of_stranger(cluster_.world); fate != wanted)
    breaches_.push_back(
        fmt::format("a stranger's fate is {}, and not {}", static_cast<int>(fate), static_cast<int>(wanted)));

  const Object service = cluster_.world.store.now().get("services", "demo-sparkops-dashboard");
  if (story_ == Story::ExternalLogin && (!service || !text::contains(service->text, R"("targetPort":8265)")))
    breaches_.emplace_back("a route with a working login was left closed");
  if (story_ != Story::Unexpose) return breaches_;
  if (first.result && has_consent()) breaches_.emplace_back("the record of unexpose was lost");
  if (!cluster_.world.store.now().get("ingresses", "demo-sparkops-serve"))
    breaches_.emplace_back("the route to serve was lost");
  return breaches_;
}

}  // namespace sparkops::sim
