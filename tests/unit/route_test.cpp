#include "sparkops/kinds/connect.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

engine::Subject served_demo(const std::string& wishes) {
  engine::Subject subject =
      started(subject_of(connect::kind(), load_objects("examples/connect.yaml"), model::OperatorMode::Present));
  wish(subject, wishes);
  return subject;
}

std::string route_for(const std::string& controller, const std::string& endpoint, const std::string& more) {
  const engine::Subject subject =
      served_demo("{" + endpoint + ": {hosts: [a.test], allowUnauthenticated: true, controller: " + controller + ", " +
                  more + "}}");
  const engine::Reconciliation pass = engine::reconcile(subject);
  std::string text = remarks_of(pass.plan);
  for (const model::Manifest& object : pass.routes.objects) text += object.body.dump();
  return text;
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
                        {"gke", "refused: the controller gke"},
                        {"azure", "refused: the controller azure"},
                        {"openshift", "default-enable-http2"}};
  for (const std::string& name : route::controller_names())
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

TEST(Login, NoRouteUntilTheServerHasIt) {
  engine::Subject subject = served_demo("{connect: {hosts: [a.test], auth: token}}");
  engine::add_wished_edits(subject);
  const engine::Reconciliation before = engine::reconcile(subject);
  EXPECT_GT(before.plan.restarts(), 0);
  EXPECT_EQ(before.routes.steps.back().held_back, "until a rollout turns the login on");

  const engine::Subject restarted = started(subject);
  const route::Routes after = engine::reconcile(restarted).routes;
  EXPECT_EQ(after.steps.back().held_back, "");
  EXPECT_EQ(after.objects.at(0).body["spec"]["ports"][0]["targetPort"], "sparkops-login");
}

}  // namespace sparkops::testing
