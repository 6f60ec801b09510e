#include "sparkops/model/sidecars.hpp"
#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

std::string open_on(const std::string& endpoint, const std::string& more = "controller: traefik") {
  return "{" + endpoint + ": {hosts: [a.test], allowUnauthenticated: true, " + more + "}}";
}

model::Login login_beside_ray(const std::string& container) {
  return model::find_login_sidecar(yaml("{containers: [{ports: [{containerPort: 4180}], " + container + "}]}"), "head",
                                   8265);
}

judge::Resource ray_started_by(const std::string& script, const std::string& endpoint) {
  judge::Resource resource = route_case("expose-client-with-ray-tls", open_on(endpoint));
  Json patch = yaml(R"({headGroupSpec: {template: {spec: {containers: [
      {name: head, image: ray, command: [sh, -c], env: [{name: KNOWN, value: "8300"}]}]}}}})");
  patch["headGroupSpec"]["template"]["spec"]["containers"][0]["args"] = {script};
  patch_spec(resource, patch);
  return resource;
}

std::string spark_routes_with(const std::string& endpoint, const std::string& conf) {
  judge::Resource resource = exposed_spark(open_on(endpoint));
  patch_spec(resource, yaml("{sparkConf: {" + conf + "}}"));
  return routes_of(resource);
}

auto is_refused_for(const std::string& setting) {
  return ::testing::AllOf(HasSubstr("refused: "), HasSubstr(setting), HasSubstr("kubectl sparkops forward"));
}

}  // namespace

TEST(Backends, ThatNoRouteCanReachAreRefusedByTheirSetting) {
  EXPECT_THAT(routes_of(route_case("expose-dashboard-on-loopback", open_on("dashboard"))),
              is_refused_for("rayStartParams.dashboard-host"));
  EXPECT_THAT(routes_of(route_case("expose-client-with-ray-tls", open_on("client"))), is_refused_for("RAY_USE_TLS"));
  EXPECT_THAT(routes_of(route_case("expose-client-with-ray-tls", open_on("dashboard"))), Not(HasSubstr("refused")));
  EXPECT_THAT(routes_of(ray_started_by("ray start --head --block", "dashboard")),
              is_refused_for("the default of ray start --dashboard-host"));
  EXPECT_THAT(routes_of(ray_started_by("ray start --head && serve start", "serve")), is_refused_for("--http-host"));
  EXPECT_THAT(spark_routes_with("connect", "spark.connect.grpc.binding.address: localhost"),
              is_refused_for("binding.address"));
  EXPECT_THAT(spark_routes_with("ui", "spark.ui.enabled: 'false'"), is_refused_for("spark.ui.enabled"));
  EXPECT_THAT(spark_routes_with("ui", "spark.ssl.enabled: 'true', spark.ssl.needClientAuth: 'true'"),
              is_refused_for("spark.ssl.needClientAuth"));
}

TEST(Backends, OnAPortOfTheUsersOwnCommandAreFoundOrRefused) {
  const auto client_on = [](const std::string& port) {
    return routes_of(ray_started_by("ray start --head --ray-client-server-port=" + port, "client"));
  };
  EXPECT_THAT(client_on("8301"), HasSubstr(R"("targetPort":8301)"));
  EXPECT_THAT(client_on("${KNOWN}"), HasSubstr(R"("targetPort":8300)"));
  EXPECT_THAT(client_on("$UNKNOWN"), is_refused_for("--ray-client-server-port is $UNKNOWN"));
}

TEST(Backends, ThatTheDefaultsCannotReachStopNoRollout) {
  judge::Resource resource = route_case("expose-dashboard-on-loopback", "{}");
  set_defaults(resource,
               {{"dashboard.enabled", "true"}, {"dashboard.auth", "none"}, {"dashboard.urlFormat", "a.test"}});
  EXPECT_THAT(routes_of(resource), ::testing::AllOf(HasSubstr("dashboard-host"), Not(HasSubstr("refused"))));
  EXPECT_THAT(route_steps(resource), IsEmpty());
}

TEST(Backends, ThatSpeakTlsAreSpokenToSoOrRefused) {
  const auto beech = [](const std::string& more) {
    return routes_of(route_case("expose-ui-with-spark-tls", open_on("ui", more)));
  };
  EXPECT_THAT(beech("controller: traefik"),
              ::testing::AllOf(HasSubstr(R"("targetPort":4440)"), HasSubstr("ServersTransport")));
  EXPECT_THAT(beech("controller: traefik, port: 4040"), is_refused_for("only redirect"));
  EXPECT_THAT(beech("controller: istio"), is_refused_for("spark.ssl.ui.enabled makes port 4440 speak TLS"));
  EXPECT_THAT(spark_routes_with("ui", "spark.ssl.enabled: 'true', spark.ui.port: '5000'"),
              HasSubstr(R"("targetPort":5400)"));
  EXPECT_THAT(spark_routes_with("ui", "spark.ssl.enabled: 'true', spark.ssl.ui.enabled: 'false'"),
              HasSubstr(R"("targetPort":4040)"));

  for (const auto& [controller, mark] : StringMap{{"ingress-nginx", R"(backend-protocol":"HTTPS")"},
                                                  {"f5-nginx", "ssl-services"},
                                                  {"haproxy", "server-ssl"},
                                                  {"haproxy-ingress", "h1-ssl"},
                                                  {"contour", R"("appProtocol":"https")"},
                                                  {"kong", R"(protocol":"https")"},
                                                  {"alb", R"(backend-protocol":"HTTPS")"},
                                                  {"gke", "app-protocols"},
                                                  {"cilium", "refused: --secure-listen-address"}}) {
    EXPECT_THAT(routes_of(route_case("tls-login-sidecar-gets-plain-http",
                                     "{dashboard: {hosts: [a.test], port: 8443, controller: " + controller + "}}")),
                HasSubstr(mark));
  }
}

TEST(Backends, KeepTheTransportThatTheirUserNamed) {
  judge::Resource resource = route_case("expose-ui-with-spark-tls", open_on("ui"));
  Json service = wanted(resource, api::types::service);
  service["metadata"]["annotations"]["traefik.ingress.kubernetes.io/service.serverstransport"] = "strict@file";
  add_related(resource, api::types::service, service.dump());
  EXPECT_THAT(route_steps(resource), ElementsAre("create ingress/beech-sparkops-ui"));
}

TEST(Sidecars, AreLoginsOnlyOnEvidence) {
  for (const char* login :
       {"name: x, image: 'a.test:5000/oauth2-proxy:v7', args: [--config=/etc/proxy.cfg]",
        "name: sso, image: x, command: [sh, -c, 'proxy --upstream http://localhost:8265/']",
        "name: x, image: team/oidc-gate, env: [{name: GATE_UPSTREAM_URL, value: 'http://127.0.0.1:8265'}]"})
    EXPECT_EQ(login_beside_ray(login).method, model::LoginMethod::Sidecar) << login;
  for (const char* other : {"name: log-processor, image: shipper", "name: auth-log-shipper, image: shipper",
                            "name: x, image: authors.test/login/shipper, args: ['--upstream=localhost:8265']",
                            "name: login-metrics, image: x, args: ['--scrape=localhost:8265']",
                            "name: cache, image: nginx, args: ['--upstream=localhost:8265']",
                            "name: x, image: kube-rbac-proxy, args: ['--upstream=http://127.0.0.1:82650/']"})
    EXPECT_EQ(login_beside_ray(other).method, model::LoginMethod::None) << other;
}

TEST(Sidecars, AreEnteredWhereTheySayThatTheyListen) {
  const Json pod = yaml(R"({containers: [{name: proxy, image: kube-rbac-proxy,
      args: ['--metrics-address=127.0.0.1:9100', '--insecure-listen-address=0.0.0.0:8080', '--https-address=localhost:8443'],
      ports: [{containerPort: 9100}, {containerPort: 8080}, {containerPort: 8443}]}]})");
  EXPECT_EQ(model::find_login_sidecar(pod, "head", 8265).port, 8080);
  model::Endpoint endpoint;
  model::add_sidecar_listeners(pod, "head", endpoint);
  EXPECT_EQ(endpoint.listener(8080).tls_setting, "");
  EXPECT_FALSE(endpoint.listener(8080).unreachable);
  EXPECT_THAT(endpoint.listener(8443).tls_setting, HasSubstr("--https-address"));
  EXPECT_THAT(endpoint.listener(8443).unreachable.value().cause, HasSubstr("loopback"));
}

TEST(Sidecars, OfAnyTextAreReadAndNeverALoginByTextAlone) {
  std::mt19937 random(16);
  for (int round = 0; round < 500; ++round) {
    const Json container = {{"name", awkward_text(random)},
                            {"image", awkward_text(random)},
                            {"args", {"--upstream" + awkward_text(random), "--listen=" + awkward_text(random) + ":1"}},
                            {"env", awkward_value(random)},
                            {"ports", {{{"containerPort", 1}}, awkward_value(random)}}};
    const Json pod = {{"containers", Json::array({container})}};
    model::Endpoint endpoint;
    model::add_sidecar_listeners(pod, "head", endpoint);
    EXPECT_EQ(endpoint.listener(1).sidecar, json::text(container, "name"));
    EXPECT_EQ(model::find_login_sidecar(pod, "head", 8265).method, model::LoginMethod::None);
  }
}

TEST(Sidecars, ThatOnlyResembleALoginKeepNoRouteOpen) {
  const std::string on_shipper = "{dashboard: {hosts: [a.test], port: 2020, controller: traefik}}";
  EXPECT_THAT(route_steps(route_case("log-processor-taken-for-login", on_shipper)), IsEmpty());

  judge::Resource routed =
      route_case("log-processor-taken-for-login", open_on("dashboard", "port: 2020, controller: traefik"));
  store_routes(routed);
  route_config(routed, on_shipper);
  EXPECT_THAT(route_steps(routed), ElementsAre(HasSubstr("delete ingress"), HasSubstr("delete service")));
  EXPECT_THAT(routes_of(routed), HasSubstr(R"(that the container "log-processor" on port 2020 is a login)"));
}

TEST(Consent, TakenBackClosesTheRouteEvenWithNoServerToLookAt) {
  judge::Resource resource = exposed_ray(open_on("dashboard"));
  store_routes(resource);
  route_config(resource, "{dashboard: {hosts: [b.test], allowUnauthenticated: false}}");
  resource.snapshot.pods.clear();
  EXPECT_THAT(route_steps(resource),
              ElementsAre("delete ingress/demo-sparkops-dashboard", "delete service/demo-sparkops-dashboard"));
  EXPECT_THAT(judge::reconcile(resource).routes.login_lapses, IsEmpty());
  route_config(resource, "{dashboard: {hosts: [a.test], allowUnauthenticated: false, auth: token}}");
  EXPECT_THAT(route_steps(resource), ::testing::Contains("delete ingress/demo-sparkops-dashboard"));
}

}  // namespace sparkops::testing
