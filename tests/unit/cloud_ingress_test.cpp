#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

using ::testing::AllOf;

const std::string on_alb = "alb.ingress.kubernetes.io/";

judge::Resource dashboard_under(const std::string& controller, const std::string& annotations = "") {
  return exposed_ray("{dashboard: {hosts: [a.test], allowUnauthenticated: true, path: " +
                     std::string(controller == "gke" ? "/" : "/p") + ", controller: " + controller +
                     ", annotations: {" + annotations + "}}}");
}

/// The class "main", with IngressClassParams of that type.
judge::Resource with_class_params(const api::Type& type, const std::string& spec, bool is_forbidden = false) {
  judge::Resource resource = exposed_spark("{ui: {allowUnauthenticated: true, hosts: [a.test], className: main}}");
  const bool is_eks = type == api::types::eks_class_params;
  add_related(
      resource, api::types::ingress_class,
      "{metadata: {name: main}, spec: {controller: " + std::string(is_eks ? "eks.amazonaws.com" : "ingress.k8s.aws") +
          "/alb, parameters: {kind: IngressClassParams, name: p, apiGroup: " + std::string(type.group) + "}}}");
  Infrastructure cluster;
  if (is_forbidden) cluster.forbidden = {type};
  return cluster.add(type, "{metadata: {name: p}, spec: " + spec + "}").seen_by(resource);
}

/// Against another Ingress on a.test, with another path.
std::vector<model::Refusal> clashes_on_host(const judge::Resource& resource, const std::string& annotations) {
  const Json other = yaml("{metadata: {namespace: n, name: other, annotations: {" + annotations +
                          "}}, spec: {rules: [{host: a.test, http: {paths: [{path: /shop}]}}]}}");
  return route::find_overlap({api::types::ingress, wanted(resource, api::types::ingress)},
                             {api::decode_object(api::types::ingress, other)},
                             judge::reconcile(resource).routes.addresses.at(0).balancer.host_rule)
      .refusals;
}

}  // namespace

TEST(CloudIngress, IsHttpsWhereItsCertificateComesFromElsewhere) {
  const auto nettle = [](const std::string& annotations) {
    return url_of(route_case("alb-certificate-arn-prints-http",
                             "{dashboard: {hosts: [n.test], className: balancer, allowUnauthenticated: true, "
                             "annotations: {" +
                                 annotations + "}}}"));
  };
  EXPECT_EQ(nettle(""), "http://n.test");
  EXPECT_EQ(nettle(on_alb + "certificate-arn: ARN"), "https://n.test");
  EXPECT_EQ(nettle(on_alb + R"(listen-ports: '[{"HTTP":80},{"HTTPS":8443}]')"), "https://n.test:8443");
  EXPECT_EQ(nettle(on_alb + "certificate-arn: ARN, " + on_alb + R"(listen-ports: '[{"HTTP":81}]')"),
            "http://n.test:81");
  EXPECT_EQ(url_of(with_class_params(api::types::alb_class_params, "{certificateArn: [ARN]}")), "https://a.test");
  EXPECT_EQ(url_of(with_class_params(api::types::eks_class_params, "{certificateARNs: [ARN]}")), "https://a.test");
  EXPECT_EQ(url_of(dashboard_under("gke", "networking.gke.io/managed-certificates: c")), "https://a.test");
  EXPECT_EQ(url_of(dashboard_under("azure", "appgw.ingress.kubernetes.io/appgw-ssl-certificate: c")),
            "https://a.test/p/");
  EXPECT_EQ(url_of(dashboard_under("traefik", "traefik.ingress.kubernetes.io/router.tls: 'false'")),
            "http://a.test/p/");

  const judge::Resource by_secret =
      exposed_spark("{ui: {allowUnauthenticated: true, hosts: [a.test], controller: alb, tls: [{secretName: s}]}}");
  EXPECT_EQ(judge::reconcile(by_secret).routes.addresses.at(0).certificate.name, "");
}

TEST(CloudIngress, PutsNoGrpcRuleOnAnAlbsPlainListener) {
  const auto connect_with = [](const std::string& more) {
    return routes_of(
        exposed_spark("{connect: {hosts: [a.test], allowUnauthenticated: true, controller: alb, annotations: {" +
                      on_alb + R"(listen-ports: '[{"HTTP":80},{"HTTPS":443}]', )" + more + "}}}"));
  };
  EXPECT_THAT(connect_with(""), HasSubstr("refused: the controller alb carries gRPC only over TLS"));
  EXPECT_THAT(connect_with(on_alb + "ssl-redirect: '443'"), Not(HasSubstr("refused")));
}

TEST(CloudIngress, SetsNoAttributeOfAnAlbThatMayBeShared) {
  const auto sets_idle_timeout = HasSubstr("idle_timeout.timeout_seconds=4000");
  EXPECT_THAT(routes_of(dashboard_under("alb")), AllOf(sets_idle_timeout, HasSubstr("an internal balancer")));
  EXPECT_THAT(routes_of(dashboard_under("eks-auto", on_alb + "group.name: g")),
              AllOf(sets_idle_timeout, HasSubstr("ignores the annotation group.name")));
  for (const judge::Resource& shared : {dashboard_under("alb", on_alb + "group.name: g"),
                                        with_class_params(api::types::eks_class_params, "{group: {name: g}}"),
                                        with_class_params(api::types::alb_class_params, "{}", true)})
    EXPECT_THAT(routes_of(shared), AllOf(Not(sets_idle_timeout), HasSubstr("quiet for 60 s")));
  EXPECT_THAT(routes_of(with_class_params(api::types::alb_class_params, "{scheme: internet-facing}")),
              Not(HasSubstr("internal")));
}

TEST(CloudIngress, SharesAHostOnlyWhereItsControllerCan) {
  const std::string mergeable = "nginx.org/mergeable-ingress-type: ";
  EXPECT_THAT(clashes_on_host(dashboard_under("traefik"), ""), IsEmpty());
  EXPECT_THAT(clashes_on_host(dashboard_under("gke"), "").at(0).cause, HasSubstr("a balancer of its own"));
  EXPECT_THAT(clashes_on_host(dashboard_under("alb"), "").at(0).hint, HasSubstr("group.name"));
  EXPECT_THAT(clashes_on_host(dashboard_under("alb", on_alb + "group.name: g"), on_alb + "group.name: g"), IsEmpty());
  EXPECT_EQ(clashes_on_host(dashboard_under("alb", on_alb + "group.name: g"), on_alb + "group.name: h").size(), 1U);
  EXPECT_THAT(clashes_on_host(dashboard_under("f5-nginx"), "").at(0).cause, HasSubstr("its oldest Ingress"));
  EXPECT_THAT(clashes_on_host(dashboard_under("f5-nginx", mergeable + "minion"), mergeable + "minion"), IsEmpty());
}

TEST(CloudIngress, JoinsAnF5MasterAsAMinionWithNoTlsOfItsOwn) {
  judge::Resource resource = exposed_spark(
      "{ui: {allowUnauthenticated: true, hosts: [a.test], controller: f5-nginx, tls: [{secretName: s}]}}");
  add_related(resource, api::types::ingress, R"(
    metadata: {name: front, annotations: {nginx.org/mergeable-ingress-type: master}}
    spec: {rules: [{host: a.test}], tls: [{secretName: theirs}]})");
  const Json ingress = wanted(resource, api::types::ingress);
  EXPECT_EQ(ingress["metadata"]["annotations"]["nginx.org/mergeable-ingress-type"], "minion");
  EXPECT_FALSE(ingress["spec"].contains("tls"));
  EXPECT_EQ(url_of(resource), "https://a.test");
}

TEST(CloudIngress, GivesGkeAHealthCheckAndNegsButKeepsAUsersBackendConfig) {
  judge::Resource resource =
      exposed_spark("{ui: {allowUnauthenticated: true, hosts: [a.test], className: gce-regional-external}}");
  EXPECT_EQ(wanted(resource, api::types::backend_config)["spec"],
            yaml("{timeoutSec: 3600, healthCheck: {type: HTTP, requestPath: /api/v1/version}}"));
  Json service = wanted(resource, api::types::service);
  EXPECT_EQ(service["metadata"]["annotations"]["cloud.google.com/neg"], R"({"ingress":true})");
  store_routes(resource);
  service["metadata"]["annotations"]["cloud.google.com/neg-status"] = "{}";
  add_related(resource, api::types::service, service.dump());
  EXPECT_THAT(route_steps(resource), IsEmpty());

  service["metadata"]["annotations"]["cloud.google.com/backend-config"] = R"({"default":"with-iap"})";
  add_related(resource, api::types::service, service.dump());
  EXPECT_THAT(route_steps(resource), ElementsAre("delete backendconfig/demo-sparkops-ui"));
}

TEST(CloudIngress, OnGkeMakesNoRouteWithoutItsBackendConfig) {
  judge::Resource resource = exposed_spark("{ui: {allowUnauthenticated: true, hosts: [a.test], className: gce}}");
  auto related = std::make_shared<model::RelatedObjects>(*resource.snapshot.related);
  related->set_visibility(api::types::backend_config, model::Visibility::Unread);
  resource.snapshot.related = related;
  EXPECT_THAT(route_steps(resource), IsEmpty());
  EXPECT_THAT(routes_of(resource), HasSubstr("you cannot list backendconfigs"));
}

TEST(CloudIngress, KnowsTheManagedClasses) {
  const auto maple = [](const std::string& name) {
    return routes_of(route_case("managed-ingress-classes-unknown",
                                "{connect: {hosts: [m.test], allowUnauthenticated: true, className: " + name + "}}"));
  };
  EXPECT_THAT(maple("eks-auto"), HasSubstr(R"(backend-protocol-version":"GRPC")"));
  EXPECT_THAT(maple("aks-routing"), HasSubstr(R"(backend-protocol":"GRPC")"));
  EXPECT_THAT(routes_of(exposed_ray("{client: {hosts: [a.test], allowUnauthenticated: true, controller: "
                                    "approuting.kubernetes.azure.com/second}}")),
              AllOf(HasSubstr("refused: the controller aks-routing drops"), HasSubstr("forward client")));
}

}  // namespace sparkops::testing
