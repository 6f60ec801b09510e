// The one rule for routes, and what a cluster-wide run may do for a resource's author.
#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/config/defaults.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/kinds/apache.hpp"
#include "sparkops/kinds/ray.hpp"
#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

const std::string auth_url = "nginx.ingress.kubernetes.io/auth-url";

void add_config_map(judge::Resource& resource, const std::string& ns, const std::string& data) {
  auto related = std::make_shared<model::RelatedObjects>(*resource.snapshot.related);
  (ns == "kube-public" ? related->defaults.cluster : related->defaults.local) = {};
  const Json map = {{"metadata", {{"namespace", ns}, {"name", config::defaults_name}}}, {"data", yaml(data)}};
  config::add_defaults(api::decode_object(api::types::config_map, map), related->defaults);
  resource.snapshot.related = related;
}

/// A dashboard that the cluster's defaults enable, with more of their keys.
judge::Resource enabled_by_cluster(const std::string& more) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  add_config_map(
      resource, "kube-public",
      "{dashboard.enabled: 'true', dashboard.urlFormat: '{{$appName}}.{{$appNamespace}}.test', " + more + "}");
  return resource;
}

judge::Resource under_dash_a(judge::Resource resource) {
  resource.snapshot.cluster_wide.emplace();
  return resource;
}

judge::Resource with_token_in_spec(judge::Resource resource) {
  patch_spec(resource, yaml("{rayVersion: 2.54.0, authOptions: {mode: token}}"));
  return started(std::move(resource));
}

/// An open route that stands, as one that was made with no consent would.
judge::Resource standing_open(judge::Resource resource) {
  resource.snapshot.wanted.meta.annotations["kubectl-sparkops/dashboard.auth"] = "none";
  store_routes(resource);
  resource.snapshot.wanted.meta.annotations.erase("kubectl-sparkops/dashboard.auth");
  return resource;
}

std::string withheld_in(const judge::Resource& resource) {
  std::string causes;
  for (const model::Refusal& route : judge::reconcile(resource).plan.withheld) causes += route.cause + " " + route.hint;
  return causes;
}

bool is_closed_next(const judge::Resource& resource) {
  const route::Routes routes = route::plan(resource.snapshot, judge::load_workload(resource)->endpoints());
  return std::ranges::any_of(routes.steps, [](const model::Step& step) {
    return step.target.type == api::types::ingress && step.action() == model::Action::Delete;
  });
}

StringMap annotations_wanted(const judge::Resource& resource) {
  StringMap annotations = json::string_map(wanted(resource, api::types::ingress), "metadata.annotations");
  std::erase_if(annotations, [](const auto& entry) { return entry.first.starts_with(api::keys::prefix); });
  return annotations;
}

}  // namespace

TEST(Consent, ToDeclareARouteIsNone) {
  judge::Resource in_spec = running_example(ray::kind(), "ray");
  patch_spec(in_spec, yaml("{headGroupSpec: {enableIngress: true, ingressHost: a.test}}"));
  judge::Resource by_namespace = enabled_by_cluster("");
  add_config_map(by_namespace, "default", "{dashboard.auth: none}");
  for (const judge::Resource& resource :
       {in_spec, enabled_by_cluster(""), by_namespace, exposed_spark("{ui: {hosts: [a.test]}}")}) {
    EXPECT_THAT(route_steps(resource), IsEmpty());
    EXPECT_THAT(withheld_in(resource), HasMatch("has no login.*--auth .*--allow-unauthenticated"));
    EXPECT_THAT(judge::reconcile(resource).plan.route_refusals, IsEmpty());
  }
}

TEST(Consent, IsAFlagAnAnnotationOrTheClustersDefault) {
  judge::Resource annotated = enabled_by_cluster("");
  annotated.snapshot.wanted.meta.annotations["kubectl-sparkops/dashboard.auth"] = "none";
  for (const judge::Resource& resource : {annotated, enabled_by_cluster("dashboard.auth: none"),
                                          exposed_ray("{dashboard: {hosts: [a.test], allowUnauthenticated: true}}")}) {
    EXPECT_EQ(route_steps(resource).size(), 2);
    EXPECT_THAT(withheld_in(resource), IsEmpty());
  }
  annotated.snapshot.wanted.meta.annotations["kubectl-sparkops/dashboard.auth"] = "tokn";
  set_defaults(annotated, {{"dashboard.auth", "none"}});
  EXPECT_THAT(route_steps(annotated), IsEmpty());
}

TEST(Consent, ToOneEndpointOpensNoOther) {
  EXPECT_THAT(withheld_in(exposed_ray("{serve: {hosts: [a.test], port: 8265}}")), HasSubstr("which is dashboard's"));
}

TEST(Consent, MakesNoRouteWithoutAHost) {
  EXPECT_THAT(withheld_in(exposed_ray("{dashboard: {allowUnauthenticated: true}}")), HasSubstr("has no host"));
}

TEST(Consent, ARouteThatLacksItIsClosedWhateverElseIsWrong) {
  for (const char* data :
       {"{}", "{foo: bar}", "{dashboard.tls: '[[['}", "{formatVersion: '9'}", "{dashboard.enabled: maybe}"}) {
    judge::Resource resource = standing_open(enabled_by_cluster(""));
    add_config_map(resource, "default", data);
    EXPECT_TRUE(is_closed_next(resource)) << data;
  }
  judge::Resource resource = standing_open(enabled_by_cluster(""));
  route_config(resource, "{dashboard: {hosts: [NOT_A_HOST]}}");
  EXPECT_TRUE(is_closed_next(resource));
  resource.snapshot.wanted.meta.annotations[api::keys::expose] = "damaged";
  EXPECT_FALSE(is_closed_next(resource));
  set_defaults(resource, {{"dashboard.auth", "token"}});
  EXPECT_TRUE(is_closed_next(resource));
}

TEST(Consent, ThatCannotBeReadClosesNothingAndHidesNothing) {
  judge::Resource resource = standing_open(enabled_by_cluster(""));
  add_config_map(resource, "kube-public", "{formatVersion: '9'}");
  EXPECT_THAT(route_steps(resource), IsEmpty());
  EXPECT_EQ(url_of(resource), "http://demo.default.test");
}

TEST(Consent, AnUnknownKeyKeepsNoRouteThatIsTurnedOff) {
  judge::Resource resource = enabled_by_cluster("dashboard.auth: none");
  store_routes(resource);
  add_config_map(resource, "default", "{foo: bar}");
  EXPECT_THAT(route_steps(resource), IsEmpty());
  set_defaults(resource, {{"dashboard.enabled", "false"}});
  EXPECT_TRUE(is_closed_next(resource));
}

TEST(Consent, KubeRayIsNotToldOfARouteThatItWouldOpen) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  Json spec = resource.snapshot.spec();
  spec["headGroupSpec"]["enableIngress"] = true;
  judge::import_spec(resource, spec, judge::CrdSchema());
  EXPECT_TRUE(json::at(resource.snapshot.operators_spec(), "headGroupSpec.enableIngress").is_null());
  EXPECT_THAT(withheld_in(resource), HasSubstr("--host HOST --allow-unauthenticated"));
}

TEST(Consent, IsNeededForTheRoutesThatApachesSpecLists) {
  judge::Resource resource =
      resource_of(apache::kind(), load_objects("examples/apache.yaml"), model::OperatorMode::Absent);
  patch_spec(resource,
             yaml("{driverServiceIngressList: [{serviceMetadata: {name: ui}, serviceSpec: {ports: [{port: 80, "
                  "targetPort: 4040}]}}]}"));
  const auto makes_ingress = [&] {
    return std::ranges::count(judge::reconcile(resource).desired.objects, api::types::ingress, &model::Manifest::type) >
           0;
  };
  EXPECT_FALSE(makes_ingress());
  EXPECT_THAT(withheld_in(resource), HasSubstr("kubectl-sparkops/ui.auth=none"));
  resource.snapshot.wanted.meta.annotations["kubectl-sparkops/ui.auth"] = "none";
  EXPECT_TRUE(makes_ingress());
  resource = under_dash_a(resource);
  EXPECT_FALSE(makes_ingress());
}

TEST(Login, ATokenNeedsTlsOursOrInFront) {
  EXPECT_THAT(withheld_in(exposed_ray("{dashboard: {hosts: [a.test], auth: token}}")), HasSubstr("in the clear"));
  EXPECT_THAT(withheld_in(with_token_in_spec(enabled_by_cluster("dashboard.auth: none"))), HasSubstr("in the clear"));
  EXPECT_EQ(url_of(with_token_in_spec(enabled_by_cluster("dashboard.tlsInFront: 'true'"))),
            "https://demo.default.test");
}

TEST(Login, ARouteLeadsOnlyToPodsThatWereSeenToHaveIt) {
  judge::Resource resource = with_token_in_spec(enabled_by_cluster("dashboard.tls: tls"));
  EXPECT_THAT(route_steps(resource),
              ElementsAre(HasSubstr("update pod/demo-head"), HasSubstr("create service"), HasSubstr("create ingress")));
  const StringMap selector = json::string_map(wanted(resource, api::types::service), "spec.selector");
  EXPECT_FALSE(resource.snapshot.pods.front().meta.matches(selector));
  resource.snapshot.pods.front().meta.labels["kubectl-sparkops/login-on-8265"] = "true";
  EXPECT_TRUE(resource.snapshot.pods.front().meta.matches(selector));
  store_routes(resource);
  EXPECT_THAT(route_steps(resource), IsEmpty());
}

TEST(Login, ABackendOfTheUsersOwnCannotRelyOnIt) {
  judge::Resource resource = with_token_in_spec(enabled_by_cluster("dashboard.tls: tls"));
  patch_spec(resource, yaml(R"({headGroupSpec: {enableIngress: true, ingressSpec: {rules: [
      {host: a.test, http: {paths: [{backend: {service: {name: demo-head-svc}}}]}}]}}})"));
  EXPECT_THAT(withheld_in(resource), HasSubstr("its backend demo-head-svc may lead to a pod with none"));
}

TEST(ExternalLogin, LeadsNowhereUntilItIsProvenAndAgainWhenItChanges) {
  judge::Resource resource =
      exposed_ray("{dashboard: {hosts: [a.test], auth: external, annotations: {a.test/login: sso}}}");
  const auto gate = [&] { return judge::reconcile(resource).routes.gates.at(model::EndpointName::Dashboard); };
  EXPECT_EQ(wanted(resource, api::types::service)["spec"]["ports"][0]["targetPort"], 1);
  EXPECT_FALSE(gate().open);
  store_routes(resource);
  const Json opened = gate().open.value().desired();
  EXPECT_EQ(opened["spec"]["ports"][0]["targetPort"], 8265);

  auto related = std::make_shared<model::RelatedObjects>();
  related->set_visibility(api::types::service, model::Visibility::Listed);
  related->set_visibility(api::types::ingress, model::Visibility::Listed);
  const Json ingress = wanted(resource, api::types::ingress);
  resource.snapshot.related = related;
  add_related(resource, api::types::ingress, ingress.dump());
  add_related(resource, api::types::service, opened.dump());
  EXPECT_EQ(gate().state, route::Gate::State::Proven);
  EXPECT_THAT(route_steps(resource), IsEmpty());

  route_config(resource, "{dashboard: {hosts: [a.test], auth: external, annotations: {a.test/login: 'off'}}}");
  EXPECT_TRUE(gate().must_seal_first);
  EXPECT_THAT(route_steps(resource), ElementsAre(HasMatch("update ingress.* until a run can reach the route")));
}

TEST(ClustersRules, NoNamespaceOrResourceWeakensTheLogin) {
  judge::Resource resource = enabled_by_cluster("dashboard.auth: token, dashboard.tls: tls");
  add_config_map(resource, "default", "{dashboard.auth: external, dashboard.tls: 'false'}");
  route_config(resource, "{dashboard: {allowUnauthenticated: true}}");
  EXPECT_THAT(route_steps(resource), ::testing::Each(HasSubstr("until a rollout turns the login on")));
  EXPECT_EQ(url_of(resource), "https://demo.default.test");
}

TEST(ClustersRules, NorTheTls) {
  judge::Resource resource =
      enabled_by_cluster("dashboard.auth: none, dashboard.tls: '{hosts: [\"*.default.test\"], secretName: tls}'");
  route_config(resource, "{dashboard: {hosts: [other.test], tlsInFront: true}}");
  EXPECT_THAT(withheld_in(resource), HasSubstr("the cluster's defaults demand TLS"));
}

TEST(ClustersRules, AnnotationsAddToTheClustersAndReplaceNone) {
  judge::Resource resource =
      enabled_by_cluster("dashboard.auth: none, dashboard.annotations: '{" + auth_url + ": sso}'");
  add_config_map(resource, "default", "{dashboard.annotations: '{a.test/size: 1g}'}");
  resource.snapshot.wanted.meta.annotations[auth_url] = "";
  EXPECT_EQ(annotations_wanted(resource), (StringMap{{auth_url, "sso"}, {"a.test/size", "1g"}}));
  EXPECT_EQ(annotations_wanted(under_dash_a(resource)), (StringMap{{auth_url, "sso"}}));
  EXPECT_THAT(routes_of(under_dash_a(resource)), HasSubstr("is written without a.test/size"));
  set_defaults(resource, {{"allow.annotations", "b.test/x, a.test/*"}});
  EXPECT_EQ(annotations_wanted(under_dash_a(resource)).size(), 2);
}

TEST(ClustersRules, UnderDashAOnlyWhatTheyAllowIsWritten) {
  const StringMap asked{
      {"{ingressHost: demo.other.test}", "allow.hosts"},
      {"{ingressPath: /api}", "allow.hosts"},
      {"{ingressTLS: [{hosts: [demo.default.test, bank.test]}]}", "allow.hosts"},
      {"{ingressSpec: {rules: [{host: demo.default.test}, {}]}}", "allow.hosts"},
      {"{ingressSpec: {ingressClassName: public}}", "allow.classes"},
      {"{ingressSpec: {rules: [{host: demo.default.test, http: {paths: [{backend: {service: {name: b}}}]}}]}}",
       "allow.backends"}};
  for (const auto& [fields, key] : asked) {
    judge::Resource resource = enabled_by_cluster("dashboard.auth: none");
    Json head = yaml(fields);
    head["enableIngress"] = true;
    patch_spec(resource, {{"headGroupSpec", head}});
    EXPECT_THAT(route_steps(under_dash_a(resource)), IsEmpty()) << fields;
    EXPECT_THAT(withheld_in(under_dash_a(resource)), HasSubstr(key)) << fields;

    judge::Resource allowed = under_dash_a(resource);
    set_defaults(allowed, {{key, "*"}});
    EXPECT_THAT(withheld_in(allowed), IsEmpty()) << fields;
    store_routes(resource);
    EXPECT_THAT(withheld_in(under_dash_a(resource)) + text::join(route_steps(under_dash_a(resource))), IsEmpty())
        << fields;
  }
}

TEST(ClustersRules, ARouteIsNotMadeWithoutAnAnnotationThatMayGuardIt) {
  judge::Resource resource = under_dash_a(enabled_by_cluster("dashboard.auth: none"));
  resource.snapshot.wanted.meta.annotations["nginx.ingress.kubernetes.io/whitelist-source-range"] = "10.0.0.0/8";
  EXPECT_THAT(route_steps(resource), IsEmpty());
  EXPECT_THAT(withheld_in(resource), HasSubstr("whitelist-source-range"));
}

TEST(ClustersRules, AUsersOwnRouteStaysUnlessItLacksTheClustersLoginOrTls) {
  for (const auto& [key, value] : StringMap{{"dashboard.auth", "token"}, {"dashboard.tls", "{hosts: [b.test]}"}}) {
    judge::Resource resource = exposed_ray("{dashboard: {hosts: [own.test], allowUnauthenticated: true}}");
    store_routes(resource);
    resource = under_dash_a(resource);
    EXPECT_THAT(route_steps(resource), IsEmpty());
    set_defaults(resource, {{key, value}});
    EXPECT_TRUE(is_closed_next(resource)) << key;
  }
}

TEST(ClustersRules, UnderDashANoPodGoesThatMayNotBeMadeAgain) {
  judge::Resource resource = under_dash_a(running_example(ray::kind(), "ray"));
  resource.snapshot.mode = model::OperatorMode::Absent;
  patch_spec(resource, yaml("{headGroupSpec: {rayStartParams: {num-cpus: '3'}}}"));
  EXPECT_THAT(remarks_of(judge::reconcile(resource).plan), HasSubstr("add default to allow.podsIn"));
  resource.snapshot.cluster_wide = {.may_make_pods = true};
  EXPECT_THAT(judge::reconcile(resource).plan.refusals, IsEmpty());
}

}  // namespace sparkops::testing
