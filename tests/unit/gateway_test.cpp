#include "sparkops/route/standing.hpp"
#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

using namespace api::types;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;

const std::string gke_gateways = "networking.gke.io/gateway";
const std::string alb_gateways = "gateway.k8s.aws/alb";
const std::string lattice_gateways = "application-networking.k8s.aws/gateway-api-controller";
const std::string envoy_gateways = "gateway.envoyproxy.io/gatewayclass-controller";
const std::string traefik_gateways = "traefik.io/gateway-controller";

judge::Resource on_gateway(const Infrastructure& cluster, const std::string& endpoint, const std::string& more = "",
                           const std::string& listener = "") {
  const std::string route_configs = "{" + endpoint +
                                    ": {hosts: [a.test], allowUnauthenticated: true, gateway: infra/public" + listener +
                                    ", " + more + "}}";
  return cluster.seen_by(endpoint == "connect" || endpoint == "ui" ? exposed_spark(route_configs)
                                                                   : exposed_ray(route_configs));
}

judge::Resource under(const std::string& controller, const std::string& endpoint, const std::string& more = "",
                      const std::string& listener = "") {
  return on_gateway(Infrastructure::with_gateway(controller), endpoint, more, listener);
}

Json route_status(const std::string& controller, const std::string& status, const std::string& reason) {
  return yaml("{parents: [{parentRef: {namespace: infra, name: public}, controllerName: " + controller +
              ", conditions: [{type: Accepted, status: '" + status + "', reason: " + reason + "}]}]}");
}

/// Stores the route configed route of that type, with a status.
void answer_route(judge::Resource& resource, const api::Type& type, const Json& status) {
  Json route = wanted(resource, type);
  route["status"] = status;
  route["metadata"]["creationTimestamp"] = format_time(resource.snapshot.now);
  add_related(resource, type, route.dump());
}

}  // namespace

TEST(GatewayRoutes, TakeTheAddressOfTheListenerThatServesTheHost) {
  Infrastructure cluster;
  cluster.missing = {target_group, target_group_beta};
  cluster.add(gateway, R"(
      metadata: {namespace: infra, name: public}
      spec:
        listeners:
        - {name: plain, protocol: HTTP, port: 8080}
        - {name: secure, protocol: HTTPS, port: 8443, hostname: '*.secure.test'})");
  const auto url_for = [&](const std::string& host, const std::string& name) {
    return url_of(cluster.seen_by(
        exposed_spark("{ui: {allowUnauthenticated: true, hosts: [" + host + "], gateway: " + name + "}}")));
  };
  EXPECT_EQ(url_for("a.secure.test", "infra/public"), "https://a.secure.test:8443");
  EXPECT_EQ(url_for("a.secure.test", "infra/public/plain"), "http://a.secure.test:8080");
  EXPECT_EQ(url_for("a.test", "infra/public"), "http://a.test:8080");
  EXPECT_EQ(url_for("a.test", "infra/unreadable/https"), "https://a.test");
}

TEST(GatewayProfiles, CarryGrpcWithNoLimitOfFifteenSeconds) {
  for (const std::string& controller : {envoy_gateways, std::string("projectcontour.io/gateway-controller")}) {
    EXPECT_EQ(wanted(under(controller, "connect"), http_route)["spec"]["rules"][0]["timeouts"]["request"], "0s");
    EXPECT_TRUE(wanted(under(controller, "connect"), grpc_route).is_null());
  }
  for (const std::string& controller : {traefik_gateways, alb_gateways, std::string("istio.io/gateway-controller")})
    EXPECT_FALSE(wanted(under(controller, "connect"), grpc_route).is_null());
  EXPECT_THAT(routes_of(under("konghq.com/kic-gateway-controller", "connect")),
              AllOf(HasSubstr(R"(konghq.com/protocol":"grpc")"), HasSubstr(R"(read-timeout":"3600000")")));
}

TEST(GatewayProfiles, GiveGkePoliciesAndNoTimeouts) {
  for (const char* endpoint : {"connect", "ui", "dashboard", "client", "serve"}) {
    const judge::Resource resource = under(gke_gateways, endpoint);
    EXPECT_THAT(wanted(resource, http_route).dump(), AllOf(HasSubstr("backendRefs"), Not(HasSubstr("timeouts"))));
    EXPECT_EQ(wanted(resource, gcp_backend_policy)["spec"]["default"]["timeoutSec"], 3600);
  }
  EXPECT_EQ(wanted(under(gke_gateways, "connect"), health_check_policy)["spec"]["default"]["config"]["type"], "TCP");
  EXPECT_THAT(wanted(under(gke_gateways, "ui"), health_check_policy).dump(), HasSubstr("/api/v1/version"));
}

TEST(GatewayProfiles, LeaveAServiceToThePolicyThatItsUserWrote) {
  Infrastructure cluster = Infrastructure::with_gateway(gke_gateways);
  cluster.add(gcp_backend_policy,
              "{metadata: {name: iap}, spec: {targetRef: {kind: Service, name: demo-sparkops-ui}}}");
  EXPECT_TRUE(wanted(on_gateway(cluster, "ui"), gcp_backend_policy).is_null());
  EXPECT_THAT(routes_of(on_gateway(cluster, "ui")), HasSubstr("so yours, iap, must have these settings"));
  EXPECT_FALSE(wanted(on_gateway(cluster, "connect"), gcp_backend_policy).is_null());
}

TEST(GatewayProfiles, WriteNothingThatStopsASharedAlb) {
  EXPECT_THAT(route_steps(under(alb_gateways, "ui")),
              ElementsAre("create targetgroupconfiguration/demo-sparkops-ui", "create service/demo-sparkops-ui",
                          "create httproute/demo-sparkops-ui"));
  EXPECT_THAT(routes_of(under(alb_gateways, "ui", "path: /p")), HasSubstr("refused: the controller alb cannot tell"));
  judge::Resource with_base = under(alb_gateways, "ui", "path: /p");
  patch_spec(with_base, yaml("{sparkConf: {spark.ui.proxyBase: /p}}"));
  EXPECT_THAT(wanted(with_base, http_route).dump(), AllOf(HasSubstr("URLRewrite"), Not(HasSubstr("Header"))));

  Infrastructure cluster = Infrastructure::with_gateway(alb_gateways);
  cluster.missing = {target_group};
  EXPECT_EQ(wanted(on_gateway(cluster, "ui"), target_group_beta)["spec"]["defaultConfiguration"]["targetType"], "ip");
  cluster.missing.push_back(target_group_beta);
  EXPECT_THAT(route_steps(on_gateway(cluster, "ui")), IsEmpty());
  cluster.missing.clear();
  cluster.forbidden = {target_group};
  EXPECT_THAT(route_steps(on_gateway(cluster, "ui")), IsEmpty());
  cluster.forbidden.clear();
  cluster.add(target_group, "{metadata: {name: mine}, spec: {targetReference: {name: demo-sparkops-ui}}}");
  EXPECT_THAT(routes_of(on_gateway(cluster, "ui")), HasSubstr("refused: the controller alb could stop the whole"));
}

TEST(GatewayProfiles, RefuseWhatTheyCannotCarryAndNameForward) {
  for (const judge::Resource& resource :
       {under(alb_gateways, "connect", "", "/http"), under(lattice_gateways, "connect"),
        under(lattice_gateways, "dashboard", "path: /p"), under(envoy_gateways, "client")}) {
    EXPECT_THAT(routes_of(resource),
                AllOf(HasSubstr("refused: the controller"), HasSubstr("kubectl sparkops forward")));
    EXPECT_THAT(route_steps(resource), IsEmpty());
  }
  EXPECT_EQ(url_of(under(lattice_gateways, "connect", "", "/https")), "sc://a.test:443/;use_ssl=true");

  Infrastructure cluster = Infrastructure::with_gateway(envoy_gateways);
  cluster.add(client_traffic_policy,
              "{metadata: {name: p}, spec: {targetRefs: [{name: public}], headers: {withUnderscoresAction: Allow}}}");
  EXPECT_THAT(routes_of(on_gateway(cluster, "client")), Not(HasSubstr("client_id")));
  cluster.forbidden = {client_traffic_policy};
  EXPECT_THAT(routes_of(on_gateway(cluster, "client")), AllOf(HasSubstr("client_id"), Not(HasSubstr("refused"))));
}

TEST(GatewayProfiles, AreNotGuessedWhereAWrongOneCouldStopOthers) {
  Infrastructure cluster = Infrastructure::with_gateway(alb_gateways);
  cluster.forbidden = {gateway, gateway_class};
  EXPECT_THAT(routes_of(on_gateway(cluster, "ui")), HasSubstr("refused: cannot tell which controller"));
  EXPECT_FALSE(wanted(on_gateway(cluster, "ui", "controller: alb"), target_group).is_null());

  judge::Resource beside_another = on_gateway(cluster, "ui");
  add_related(
      beside_another, http_route,
      Json{{"metadata", {{"name", "shop"}}}, {"status", route_status(alb_gateways, "True", "Accepted")}}.dump());
  EXPECT_FALSE(wanted(cluster.seen_by(beside_another), target_group).is_null());

  cluster.missing = {target_group, target_group_beta};
  const judge::Resource far_from_aws = on_gateway(cluster, "ui");
  EXPECT_TRUE(judge::reconcile(far_from_aws).routes.awaits_status);
}

TEST(GatewayProfiles, OfAnUnknownControllerFollowTheFeaturesOfItsClass) {
  Infrastructure cluster = Infrastructure::with_gateway("example.com/any");
  EXPECT_THAT(routes_of(on_gateway(cluster, "ui")), AllOf(HasSubstr("no profile"), HasSubstr("timeouts")));
  cluster.objects.front().body["status"] = yaml("{supportedFeatures: [{name: HTTPRoute}]}");
  EXPECT_THAT(wanted(on_gateway(cluster, "connect"), http_route).dump(),
              AllOf(HasSubstr("backendRefs"), Not(HasSubstr("timeouts"))));
  EXPECT_THAT(routes_of(on_gateway(cluster, "ui", "path: /p")), HasSubstr("cannot strip"));
}

TEST(GatewayProfiles, AreRecordedAndARouteThatMovesToAnAlbIsMadeHarmless) {
  judge::Resource routed = under(traefik_gateways, "ui", "path: /p");
  EXPECT_EQ(wanted(routed, http_route)["metadata"]["annotations"]["kubectl-sparkops/controller"], "gateway/traefik");
  store_routes(routed);
  EXPECT_THAT(route_steps(routed), IsEmpty());

  routed = Infrastructure::with_gateway(alb_gateways).seen_by(routed);
  EXPECT_THAT(route_steps(routed), Contains("update httproute/demo-sparkops-ui"));
  EXPECT_THAT(routes_of(routed),
              AllOf(HasSubstr("spark.ui.proxyBase"), Not(HasSubstr("refused")), Not(HasSubstr("RequestHeader"))));
}

TEST(FormatOneRoutes, OfAnotherKindGoOnlyOnceTheNewOneIsAccepted) {
  judge::Resource routed = under(traefik_gateways, "connect");
  store_routes(routed);
  routed = Infrastructure::with_gateway(envoy_gateways).seen_by(routed);
  const std::string deletion = "delete grpcroute/demo-sparkops-connect";
  const std::string held = deletion + " until its controller has taken up httproute/demo-sparkops-connect-h2c";
  EXPECT_THAT(route_steps(routed),
              ElementsAre("update service/demo-sparkops-connect", "create httproute/demo-sparkops-connect-h2c", held));

  answer_route(routed, http_route, route_status(envoy_gateways, "False", "UnsupportedValue"));
  EXPECT_THAT(route_steps(routed), Contains(held));
  answer_route(routed, http_route, route_status(envoy_gateways, "False", "HostnameConflict"));
  EXPECT_THAT(route_steps(routed), Contains(deletion));
  answer_route(routed, http_route, route_status(envoy_gateways, "True", "Accepted"));
  EXPECT_THAT(route_steps(routed), Contains(deletion));
}

TEST(MovedRoutes, OutliveTheStartOfACloudsBalancerUnlessTheirHostIsGivenUp) {
  judge::Resource routed = exposed_spark("{ui: {allowUnauthenticated: true, hosts: [a.test], controller: traefik}}");
  store_routes(routed);
  const auto moved_to = [&](const std::string& host) {
    route_config(routed, "{ui: {allowUnauthenticated: true, hosts: [" + host + "], gateway: infra/public}}");
    return Infrastructure::with_gateway(gke_gateways).seen_by(routed);
  };
  const std::string deletion = "delete ingress/demo-sparkops-ui";
  EXPECT_THAT(route_steps(moved_to("b.test")), Contains(deletion));
  judge::Resource moved = moved_to("a.test");
  answer_route(moved, http_route, route_status(gke_gateways, "True", "Accepted"));
  EXPECT_THAT(route_steps(moved), Contains(AllOf(HasSubstr(deletion), HasSubstr("DNS can follow"))));
  moved.snapshot.now += route::cloud_lag;
  EXPECT_THAT(route_steps(moved), Contains(deletion));
}

TEST(Overlap, OfGatewayRoutesIsAnErrorOnOneListenerHostAndPath) {
  const model::Manifest ours{http_route, wanted(under(traefik_gateways, "ui", "path: /p", "/https"), http_route)};
  const auto against = [&](const api::Type& type, const std::string& parent, const std::string& rule) {
    const Json theirs = yaml("{metadata: {namespace: infra, name: other}, spec: {hostnames: [a.test], parentRefs: [" +
                             parent + "], rules: [" + rule + "]}}");
    return route::find_overlap(ours, {api::decode_object(type, theirs)});
  };
  const std::string same_path = "{backendRefs: [{name: s}], matches: [{path: {value: /p/}}]}";
  EXPECT_THAT(against(http_route, "{name: public}", same_path).refusals.at(0).cause,
              HasSubstr("already serves a.test/p/"));
  const std::vector harmless{
      against(http_route, "{name: private}", same_path),
      against(http_route, "{name: public, sectionName: http}", same_path),
      against(http_route, "{name: public}", "{backendRefs: [{name: s}]}"),
      against(http_route, "{name: public}", "{matches: [{path: {value: /p}}]}"),
      against(http_route, "{name: public}", "{backendRefs: [{name: s}], matches: [{path: {value: /p}, method: PUT}]}")};
  EXPECT_THAT(harmless, Each(::testing::Field(&route::Overlap::refusals, IsEmpty())));
  EXPECT_THAT(against(grpc_route, "{name: public}", "{backendRefs: [{name: s}]}").notes.at(0).text,
              HasSubstr("an HTTPRoute and a GRPCRoute on one host"));
}

TEST(Standing, GoesByTheNamedGatewayAndTheCurrentGeneration) {
  const api::Ref named{gateway, "infra", "public"};
  Json route = {{"metadata", {{"generation", 2}}}, {"status", route_status(gke_gateways, "False", "UnsupportedValue")}};
  const auto judged = [&](const api::Ref& by) {
    return route::acceptance_of(api::decode_object(http_route, route), by);
  };
  EXPECT_EQ(judged(named).denial.value().reason, "UnsupportedValue");
  EXPECT_FALSE(judged({gateway, "infra", "private"}).is_known);
  route["status"]["parents"][0]["conditions"][0]["observedGeneration"] = 1;
  EXPECT_FALSE(judged(named).is_known);
  route["status"] = route_status(gke_gateways, "Unknown", "Pending");
  EXPECT_FALSE(judged(named).is_known);
}

}  // namespace sparkops::testing
