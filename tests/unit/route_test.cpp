#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

std::string route_for(const std::string& controller, const std::string& endpoint, const std::string& more) {
  return routes_of(exposed_spark("{" + endpoint + ": {hosts: [a.test], allowUnauthenticated: true, controller: " +
                                 controller + ", " + more + "}}"));
}

std::string route_in_class(const std::string& name, const std::string& controller) {
  judge::Resource resource =
      exposed_spark("{ui: {allowUnauthenticated: true, hosts: [a.test], className: " + name + "}}");
  if (!controller.empty())
    add_related(resource, api::types::ingress_class,
                "{metadata: {name: " + name + "}, spec: {controller: " + controller + "}}");
  return routes_of(resource);
}

Json ingress_serving(const std::string& class_name, const std::string& host, const std::string& path) {
  return yaml("{metadata: {namespace: n, name: other}, spec: {ingressClassName: '" + class_name +
              "', rules: [{host: " + host + ", http: {paths: [{path: '" + path + "'}]}}]}}");
}

route::Overlap overlap_of(const Json& ours, const Json& theirs) {
  return route::find_overlap({api::types::ingress, ours}, {api::decode_object(api::types::ingress, theirs)});
}

}  // namespace

TEST(Profiles, CarryGrpcOrSayWhyNot) {
  const StringMap marks{{"traefik", R"(serversscheme":"h2c")"},
                        {"ingress-nginx", R"(backend-protocol":"GRPC")"},
                        {"f5-nginx", "grpc-services"},
                        {"haproxy", R"(server-proto":"h2")"},
                        {"haproxy-ingress", R"(backend-protocol":"h2")"},
                        {"contour", "kubernetes.io/h2c"},
                        {"istio", "kubernetes.io/h2c"},
                        {"kong", R"(protocols":"grpcs")"},
                        {"cilium", "refused: the controller cilium does not carry gRPC over TLS"},
                        {"alb", R"(protocol-version":"GRPC")"},
                        {"eks-auto", R"(protocol-version":"GRPC")"},
                        {"aks-routing", R"(backend-protocol":"GRPC")"},
                        {"gke", "refused: the controller gke"},
                        {"azure", "refused: the controller azure"},
                        {"openshift", "default-enable-http2"},
                        {"skipper", "refused: the controller skipper"}};
  for (const std::string& name : route::ingress_controller_names())
    EXPECT_THAT(route_for(name, "connect", "tls: [{secretName: s}]"), HasSubstr(marks.at(name)));
}

TEST(Profiles, StripASubPathOrSayWhyNot) {
  EXPECT_THAT(route_for("traefik", "ui", "path: /a.b/"), HasSubstr(R"("prefixes":["/a.b"])"));
  EXPECT_THAT(route_for("ingress-nginx", "ui", "path: /p"), HasSubstr("Add spark.ui.proxyBase: /p"));
  EXPECT_THAT(route_for("contour", "ui", "path: /p"), HasSubstr("cannot strip the sub-path /p"));
  EXPECT_THAT(error_of([] { route_for("traefik", "connect", "path: /p"); }), HasSubstr("it speaks gRPC"));
  EXPECT_THAT(route_for("haproxy", "ui", "annotations: {haproxy.org/timeout-server: 9s}"),
              HasSubstr(R"(timeout-server":"9s")"));
}

TEST(Profiles, RunTheUsersStepsBeforeOurs) {
  EXPECT_THAT(
      route_for("traefik", "ui", "path: /p, annotations: {traefik.ingress.kubernetes.io/router.middlewares: login}"),
      HasSubstr(R"(middlewares":"login,default-demo-sparkops-ui-landing@)"));
  EXPECT_THAT(route_for("skipper", "ui", "annotations: {zalando.org/skipper-filter: login()}"),
              HasSubstr(R"(skipper-filter":"login() -> readTimeout)"));
}

TEST(Profiles, AreFoundByTheControllerOrByANameThatItGoesBy) {
  const auto profile = [](const std::string& name) { return HasSubstr(R"(kubectl-sparkops/controller":")" + name); };
  EXPECT_THAT(route_in_class("public", "k8s.io/ingress-nginx"), profile("ingress-nginx"));
  EXPECT_THAT(route_in_class("nginx", "nginx.org/ingress-controller"), profile("f5-nginx"));
  EXPECT_THAT(route_in_class("skipper", "example.com/any"), profile("skipper"));
  EXPECT_THAT(route_in_class("nginx", "example.com/any"), HasSubstr("no profile for the controller example.com/any"));
  EXPECT_THAT(route_in_class("nginx", ""), HasSubstr("there is no IngressClass \"nginx\" yet"));
  for (const char* name : {"skipper", "contour", "gce"})
    EXPECT_THAT(route_in_class(name, ""), Not(HasSubstr("no IngressClass")));
}

TEST(RouteConfigs, ThatCannotWorkAreRefused) {
  for (const auto& [fields, cause] :
       StringMap{{"hosts: ['http://a.test']", "is not a DNS name"},
                 {"hosts: [10.0.0.1]", "An IP address will not do"},
                 {"path: /a/../b", "must start with a slash"},
                 {"path: '/a(.*)'", "needs the path type ImplementationSpecific"},
                 {"path: /é, pathType: ImplementationSpecific", "must start with a slash"},
                 {"path: '/a\";b', pathType: ImplementationSpecific", "must start with a slash"},
                 {"hosts: [a.test], tls: [{hosts: ['*.b.test']}]", "covers none of the hosts"},
                 {"gateway: public", "must be NAMESPACE/NAME"},
                 {"port: 70000", "between 1 and 65535"},
                 {"controller: nginxx", "there is no profile"}}) {
    EXPECT_THAT(error_of([&, &given = fields] { routes_of(exposed_spark("{ui: {" + given + "}}")); }),
                HasSubstr(cause));
  }
}

TEST(Overlap, IsAnErrorOnTheSamePathAndAWarningWhereARewriteSharesTheHost) {
  Json ours = ingress_serving("nginx", "a.test", "/a[.]b/(.*)");
  EXPECT_THAT(overlap_of(ours, ingress_serving("", "a.test", "/a.b/")).refusals.at(0).cause,
              HasSubstr("already serves a.test/a.b/"));
  EXPECT_THAT(overlap_of(ours, ingress_serving("internal", "a.test", "/a.b")).refusals, IsEmpty());
  EXPECT_THAT(overlap_of(ours, ingress_serving("nginx", "b.test", "/a.b")).refusals, IsEmpty());

  const Json neighbour = ingress_serving("nginx", "a.test", "/shop");
  EXPECT_THAT(overlap_of(ours, neighbour).notes, IsEmpty());
  ours["metadata"]["annotations"]["nginx.ingress.kubernetes.io/rewrite-target"] = "/$1";
  EXPECT_THAT(overlap_of(ours, neighbour).notes.at(0).text, HasSubstr("every path on a.test"));
}

TEST(MovedRoutes, AreMadeBeforeTheOldOneGoesUnlessAnIngressIsRenamed) {
  judge::Resource routed = exposed_spark("{connect: {hosts: [a.test], allowUnauthenticated: true}}");
  store_routes(routed);
  const auto steps_of = [](const judge::Resource& resource) {
    std::vector<std::string> steps;
    for (const model::Step& step : judge::reconcile(resource).routes.steps) {
      if (step.target.type != api::types::service)
        steps.push_back(std::string(name_of(step.action())) + " " + step.target.brief());
    }
    return steps;
  };

  judge::Resource moved = routed;
  route_config(moved, "{connect: {hosts: [a.test], allowUnauthenticated: true, gateway: infra/public}}");
  EXPECT_THAT(steps_of(moved),
              ElementsAre("create grpcroute/demo-sparkops-connect", "delete ingress/demo-sparkops-connect"));

  patch_spec(routed, yaml("{server: {ingress: {metadata: {name: mine}, spec: {rules: [{host: a.test}]}}}}"));
  EXPECT_THAT(steps_of(routed), ElementsAre("delete ingress/demo-sparkops-connect", "create ingress/mine"));
}

TEST(Login, NoRouteUntilTheServerHasIt) {
  judge::Resource resource = exposed_spark("{connect: {hosts: [a.test], auth: token, tls: [{secretName: s}]}}");
  judge::add_login_edits(resource);
  const judge::Reconciliation before = judge::reconcile(resource);
  EXPECT_GT(before.plan.restarts(), 0);
  EXPECT_EQ(before.routes.steps.back().held_back, "until a rollout turns the login on");

  const judge::Resource restarted = started(resource);
  const route::Routes after = judge::reconcile(restarted).routes;
  EXPECT_EQ(after.steps.back().held_back, std::nullopt);
  EXPECT_EQ(after.objects.at(0).body["spec"]["selector"]["kubectl-sparkops/login-on-15002"], "true");
}

TEST(Fallback, OnlyAGrpcRouteThatTraefikWouldDropHasOne) {
  const std::string service = "demo-sparkops-connect-wait";
  EXPECT_THAT(route_for("traefik", "connect", ""), HasSubstr(service));
  EXPECT_THAT(route_for("traefik", "ui", ""), Not(HasSubstr("-wait")));
  EXPECT_THAT(route_for("contour", "connect", ""), Not(HasSubstr(service)));
  EXPECT_THAT(route_for("traefik", "connect", "annotations: {traefik.ingress.kubernetes.io/router.priority: '9'}"),
              Not(HasSubstr(service)));
}

TEST(Fallback, IsAddedToARouteThatLacksIt) {
  judge::Resource resource =
      exposed_spark("{connect: {hosts: [a.test], allowUnauthenticated: true, controller: traefik}}");
  for (model::Manifest object : std::vector(judge::reconcile(resource).routes.objects)) {
    if (json::text(object.body, "metadata.name").ends_with("-wait")) continue;
    if (object.type == api::types::ingress) object.body["spec"]["rules"][0]["http"]["paths"].erase(1);
    add_related(resource, object.type, object.body.dump());
  }
  EXPECT_EQ(judge::reconcile(resource).routes.steps.size(), 2U);
}

}  // namespace sparkops::testing
