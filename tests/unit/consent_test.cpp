// The one rule for routes, and what a cluster-wide run may do for a resource's author.
#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/defaults.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/kinds/apache.hpp"
#include "sparkops/kinds/ray.hpp"
#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

const std::string auth_url = "nginx.ingress.kubernetes.io/auth-url";

void add_config_map(judge::Subject& subject, const std::string& ns, const std::string& data) {
  auto related = std::make_shared<model::RelatedObjects>(*subject.snapshot.related);
  (ns == "kube-public" ? related->defaults.cluster : related->defaults.local) = {};
  const Json map = {{"metadata", {{"namespace", ns}, {"name", cluster::defaults_name}}}, {"data", yaml(data)}};
  cluster::add_defaults(api::decode_object(api::types::config_map, map), related->defaults);
  subject.snapshot.related = related;
}

/// A dashboard that the cluster's defaults enable, with more of their keys.
judge::Subject enabled_by_cluster(const std::string& more) {
  judge::Subject subject = running_example(ray::kind(), "ray");
  add_config_map(
      subject, "kube-public",
      "{dashboard.enabled: 'true', dashboard.urlFormat: '{{$appName}}.{{$appNamespace}}.test', " + more + "}");
  return subject;
}

judge::Subject under_dash_a(judge::Subject subject) {
  subject.snapshot.cluster_wide.emplace();
  return subject;
}

judge::Subject with_token_in_spec(judge::Subject subject) {
  patch_spec(subject, yaml("{rayVersion: 2.54.0, authOptions: {mode: token}}"));
  return started(std::move(subject));
}

/// An open route that stands, as one that was made with no consent would.
judge::Subject standing_open(judge::Subject subject) {
  subject.snapshot.resource.meta.annotations["kubectl-sparkops/dashboard.auth"] = "none";
  store_routes(subject);
  subject.snapshot.resource.meta.annotations.erase("kubectl-sparkops/dashboard.auth");
  return subject;
}

std::string withheld_in(const judge::Subject& subject) {
  std::string causes;
  for (const model::Refusal& route : judge::reconcile(subject).plan.withheld) causes += route.cause + " " + route.hint;
  return causes;
}

bool is_closed_next(const judge::Subject& subject) {
  const route::Routes routes = route::plan(subject.snapshot, judge::load_workload(subject)->endpoints());
  return std::ranges::any_of(routes.steps, [](const model::Step& step) {
    return step.target.type == api::types::ingress && step.action() == model::Action::Delete;
  });
}

StringMap annotations_wanted(const judge::Subject& subject) {
  StringMap annotations = json::string_map(wanted(subject, api::types::ingress), "metadata.annotations");
  std::erase_if(annotations, [](const auto& entry) { return entry.first.starts_with(api::keys::prefix); });
  return annotations;
}

}  // namespace

TEST(Consent, ToDeclareARouteIsNone) {
  judge::Subject in_spec = running_example(ray::kind(), "ray");
  patch_spec(in_spec, yaml("{headGroupSpec: {enableIngress: true, ingressHost: a.test}}"));
  judge::Subject by_namespace = enabled_by_cluster("");
  add_config_map(by_namespace, "default", "{dashboard.auth: none}");
  for (const judge::Subject& subject :
       {in_spec, enabled_by_cluster(""), by_namespace, exposed_spark("{ui: {hosts: [a.test]}}")}) {
    EXPECT_THAT(route_steps(subject), IsEmpty());
    EXPECT_THAT(withheld_in(subject), HasMatch("has no login.*--auth .*--allow-unauthenticated"));
    EXPECT_THAT(judge::reconcile(subject).plan.route_refusals, IsEmpty());
  }
}

TEST(Consent, IsAFlagAnAnnotationOrTheClustersDefault) {
  judge::Subject annotated = enabled_by_cluster("");
  annotated.snapshot.resource.meta.annotations["kubectl-sparkops/dashboard.auth"] = "none";
  for (const judge::Subject& subject : {annotated, enabled_by_cluster("dashboard.auth: none"),
                                        exposed_ray("{dashboard: {hosts: [a.test], allowUnauthenticated: true}}")}) {
    EXPECT_EQ(route_steps(subject).size(), 2);
    EXPECT_THAT(withheld_in(subject), IsEmpty());
  }
  annotated.snapshot.resource.meta.annotations["kubectl-sparkops/dashboard.auth"] = "tokn";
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
    judge::Subject subject = standing_open(enabled_by_cluster(""));
    add_config_map(subject, "default", data);
    EXPECT_TRUE(is_closed_next(subject)) << data;
  }
  judge::Subject subject = standing_open(enabled_by_cluster(""));
  route_config(subject, "{dashboard: {hosts: [NOT_A_HOST]}}");
  EXPECT_TRUE(is_closed_next(subject));
  subject.snapshot.resource.meta.annotations[api::keys::expose] = "damaged";
  EXPECT_FALSE(is_closed_next(subject));
  set_defaults(subject, {{"dashboard.auth", "token"}});
  EXPECT_TRUE(is_closed_next(subject));
}

TEST(Consent, ThatCannotBeReadClosesNothingAndHidesNothing) {
  judge::Subject subject = standing_open(enabled_by_cluster(""));
  add_config_map(subject, "kube-public", "{formatVersion: '9'}");
  EXPECT_THAT(route_steps(subject), IsEmpty());
  EXPECT_EQ(url_of(subject), "http://demo.default.test");
}

TEST(Consent, AnUnknownKeyKeepsNoRouteThatIsTurnedOff) {
  judge::Subject subject = enabled_by_cluster("dashboard.auth: none");
  store_routes(subject);
  add_config_map(subject, "default", "{foo: bar}");
  EXPECT_THAT(route_steps(subject), IsEmpty());
  set_defaults(subject, {{"dashboard.enabled", "false"}});
  EXPECT_TRUE(is_closed_next(subject));
}

TEST(Consent, KubeRayIsNotToldOfARouteThatItWouldOpen) {
  judge::Subject subject = running_example(ray::kind(), "ray");
  Json spec = subject.snapshot.spec();
  spec["headGroupSpec"]["enableIngress"] = true;
  judge::import_spec(subject, spec, judge::CrdSchema());
  EXPECT_TRUE(json::at(subject.snapshot.operators_spec(), "headGroupSpec.enableIngress").is_null());
  EXPECT_THAT(withheld_in(subject), HasSubstr("--host HOST --allow-unauthenticated"));
}

TEST(Consent, IsNeededForTheRoutesThatApachesSpecLists) {
  judge::Subject subject =
      subject_of(apache::kind(), load_objects("examples/apache.yaml"), model::OperatorMode::Absent);
  patch_spec(subject, yaml("{driverServiceIngressList: [{serviceMetadata: {name: ui}, serviceSpec: {ports: [{port: 80, "
                           "targetPort: 4040}]}}]}"));
  const auto makes_ingress = [&] {
    return std::ranges::count(judge::reconcile(subject).desired.objects, api::types::ingress, &model::Manifest::type) >
           0;
  };
  EXPECT_FALSE(makes_ingress());
  EXPECT_THAT(withheld_in(subject), HasSubstr("kubectl-sparkops/ui.auth=none"));
  subject.snapshot.resource.meta.annotations["kubectl-sparkops/ui.auth"] = "none";
  EXPECT_TRUE(makes_ingress());
  subject = under_dash_a(subject);
  EXPECT_FALSE(makes_ingress());
}

TEST(Login, ATokenNeedsTlsOursOrInFront) {
  EXPECT_THAT(withheld_in(exposed_ray("{dashboard: {hosts: [a.test], auth: token}}")), HasSubstr("in the clear"));
  EXPECT_THAT(withheld_in(with_token_in_spec(enabled_by_cluster("dashboard.auth: none"))), HasSubstr("in the clear"));
  EXPECT_EQ(url_of(with_token_in_spec(enabled_by_cluster("dashboard.tlsInFront: 'true'"))),
            "https://demo.default.test");
}

TEST(Login, ARouteLeadsOnlyToPodsThatWereSeenToHaveIt) {
  judge::Subject subject = with_token_in_spec(enabled_by_cluster("dashboard.tls: tls"));
  EXPECT_THAT(route_steps(subject),
              ElementsAre(HasSubstr("update pod/demo-head"), HasSubstr("create service"), HasSubstr("create ingress")));
  const StringMap selector = json::string_map(wanted(subject, api::types::service), "spec.selector");
  EXPECT_FALSE(subject.snapshot.pods.front().meta.matches(selector));
  subject.snapshot.pods.front().meta.labels["kubectl-sparkops/login-on-8265"] = "true";
  EXPECT_TRUE(subject.snapshot.pods.front().meta.matches(selector));
  store_routes(subject);
  EXPECT_THAT(route_steps(subject), IsEmpty());
}

TEST(Login, ABackendOfTheUsersOwnCannotRelyOnIt) {
  judge::Subject subject = with_token_in_spec(enabled_by_cluster("dashboard.tls: tls"));
  patch_spec(subject, yaml(R"({headGroupSpec: {enableIngress: true, ingressSpec: {rules: [
      {host: a.test, http: {paths: [{backend: {service: {name: demo-head-svc}}}]}}]}}})"));
  EXPECT_THAT(withheld_in(subject), HasSubstr("its backend demo-head-svc may lead to a pod with none"));
}

TEST(ExternalLogin, LeadsNowhereUntilItIsProvenAndAgainWhenItChanges) {
  judge::Subject subject =
      exposed_ray("{dashboard: {hosts: [a.test], auth: external, annotations: {a.test/login: sso}}}");
  const auto gate = [&] { return judge::reconcile(subject).routes.gates.at(model::EndpointName::Dashboard); };
  EXPECT_EQ(wanted(subject, api::types::service)["spec"]["ports"][0]["targetPort"], 1);
  EXPECT_FALSE(gate().open);
  store_routes(subject);
  const Json opened = gate().open.value().desired();
  EXPECT_EQ(opened["spec"]["ports"][0]["targetPort"], 8265);

  auto related = std::make_shared<model::RelatedObjects>();
  related->set_visibility(api::types::service, model::Visibility::Listed);
  related->set_visibility(api::types::ingress, model::Visibility::Listed);
  const Json ingress = wanted(subject, api::types::ingress);
  subject.snapshot.related = related;
  add_related(subject, api::types::ingress, ingress.dump());
  add_related(subject, api::types::service, opened.dump());
  EXPECT_EQ(gate().state, route::Gate::State::Proven);
  EXPECT_THAT(route_steps(subject), IsEmpty());

  route_config(subject, "{dashboard: {hosts: [a.test], auth: external, annotations: {a.test/login: 'off'}}}");
  EXPECT_TRUE(gate().must_seal_first);
  EXPECT_THAT(route_steps(subject), ElementsAre(HasMatch("update ingress.* until a run can call")));
}

TEST(ClustersRules, NoNamespaceOrResourceWeakensTheLogin) {
  judge::Subject subject = enabled_by_cluster("dashboard.auth: token, dashboard.tls: tls");
  add_config_map(subject, "default", "{dashboard.auth: external, dashboard.tls: 'false'}");
  route_config(subject, "{dashboard: {allowUnauthenticated: true}}");
  EXPECT_THAT(route_steps(subject), ::testing::Each(HasSubstr("until a rollout turns the login on")));
  EXPECT_EQ(url_of(subject), "https://demo.default.test");
}

TEST(ClustersRules, NorTheTls) {
  judge::Subject subject =
      enabled_by_cluster("dashboard.auth: none, dashboard.tls: '{hosts: [\"*.default.test\"], secretName: tls}'");
  route_config(subject, "{dashboard: {hosts: [other.test], tlsInFront: true}}");
  EXPECT_THAT(withheld_in(subject), HasSubstr("the cluster's defaults demand TLS"));
}

TEST(ClustersRules, AnnotationsAddToTheClustersAndReplaceNone) {
  judge::Subject subject = enabled_by_cluster("dashboard.auth: none, dashboard.annotations: '{" + auth_url + ": sso}'");
  add_config_map(subject, "default", "{dashboard.annotations: '{a.test/size: 1g}'}");
  subject.snapshot.resource.meta.annotations[auth_url] = "";
  EXPECT_EQ(annotations_wanted(subject), (StringMap{{auth_url, "sso"}, {"a.test/size", "1g"}}));
  EXPECT_EQ(annotations_wanted(under_dash_a(subject)), (StringMap{{auth_url, "sso"}}));
  EXPECT_THAT(routes_of(under_dash_a(subject)), HasSubstr("is written without a.test/size"));
  set_defaults(subject, {{"allow.annotations", "b.test/x, a.test/*"}});
  EXPECT_EQ(annotations_wanted(under_dash_a(subject)).size(), 2);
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
    judge::Subject subject = enabled_by_cluster("dashboard.auth: none");
    Json head = yaml(fields);
    head["enableIngress"] = true;
    patch_spec(subject, {{"headGroupSpec", head}});
    EXPECT_THAT(route_steps(under_dash_a(subject)), IsEmpty()) << fields;
    EXPECT_THAT(withheld_in(under_dash_a(subject)), HasSubstr(key)) << fields;

    judge::Subject allowed = under_dash_a(subject);
    set_defaults(allowed, {{key, "*"}});
    EXPECT_THAT(withheld_in(allowed), IsEmpty()) << fields;
    store_routes(subject);
    EXPECT_THAT(withheld_in(under_dash_a(subject)) + text::join(route_steps(under_dash_a(subject))), IsEmpty())
        << fields;
  }
}

TEST(ClustersRules, ARouteIsNotMadeWithoutAnAnnotationThatMayGuardIt) {
  judge::Subject subject = under_dash_a(enabled_by_cluster("dashboard.auth: none"));
  subject.snapshot.resource.meta.annotations["nginx.ingress.kubernetes.io/whitelist-source-range"] = "10.0.0.0/8";
  EXPECT_THAT(route_steps(subject), IsEmpty());
  EXPECT_THAT(withheld_in(subject), HasSubstr("whitelist-source-range"));
}

TEST(ClustersRules, AUsersOwnRouteStaysUnlessItLacksTheClustersLoginOrTls) {
  for (const auto& [key, value] : StringMap{{"dashboard.auth", "token"}, {"dashboard.tls", "{hosts: [b.test]}"}}) {
    judge::Subject subject = exposed_ray("{dashboard: {hosts: [own.test], allowUnauthenticated: true}}");
    store_routes(subject);
    subject = under_dash_a(subject);
    EXPECT_THAT(route_steps(subject), IsEmpty());
    set_defaults(subject, {{key, value}});
    EXPECT_TRUE(is_closed_next(subject)) << key;
  }
}

TEST(ClustersRules, UnderDashANoPodGoesThatMayNotBeMadeAgain) {
  judge::Subject subject = under_dash_a(running_example(ray::kind(), "ray"));
  subject.snapshot.mode = model::OperatorMode::Absent;
  patch_spec(subject, yaml("{headGroupSpec: {rayStartParams: {num-cpus: '3'}}}"));
  EXPECT_THAT(remarks_of(judge::reconcile(subject).plan), HasSubstr("add default to allow.podsIn"));
  subject.snapshot.cluster_wide = {.may_make_pods = true};
  EXPECT_THAT(judge::reconcile(subject).plan.refusals, IsEmpty());
}

}  // namespace sparkops::testing
