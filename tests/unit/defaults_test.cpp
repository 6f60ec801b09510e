#include "sparkops/config/defaults.hpp"

#include "sparkops/config/settings.hpp"
#include "sparkops/kinds/ray.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

model::Defaults defaults_from(const std::string& cluster, const std::string& own = "{}") {
  model::Defaults defaults;
  for (const auto& [ns, data] : {std::pair{"kube-public", cluster}, std::pair{"team", own}}) {
    const Json map = {{"metadata", {{"namespace", ns}, {"name", config::defaults_name}}}, {"data", yaml(data)}};
    config::add_defaults(api::decode_object(api::types::config_map, map), defaults);
  }
  return defaults;
}

std::vector<std::string> urls_of(const judge::Resource& resource) {
  std::vector<std::string> urls;
  for (const route::Address& address : judge::reconcile(resource).routes.addresses) urls.push_back(address.url());
  return urls;
}

}  // namespace

TEST(Defaults, ANamespaceOverridesKeyByKeyAndAFlagOverridesBoth) {
  const model::Defaults defaults = defaults_from(
      "{reconciler.parallel: '2', reconciler.timeout: 1m, retry.attempts: '3'}", "{reconciler.parallel: '8'}");
  const config::Settings settings = config::settings_from(defaults, {{"retry.attempts", "5"}});
  EXPECT_EQ(settings.parallel, 8);
  EXPECT_EQ(settings.timeout, std::chrono::minutes(1));
  EXPECT_EQ(settings.pacing.attempts, 5);
}

TEST(Defaults, AMistakeIsNamedAndNotUsed) {
  for (const auto& [data, problem] : StringMap{{"{ui.classname: a}", "did you mean ui.className?"},
                                               {"{ui.enabled: 'yes'}", "must be true or false"},
                                               {"{ui.urlFormat: '{{$appId}}.test'}", "may use only"},
                                               {"{connect.urlFormat: a.test/p}", "it speaks gRPC"},
                                               {"{ui.annotations: '[a]'}", "must be a map"},
                                               {"{reconciler.parallel: '0'}", "from 1 to 64"},
                                               {"{metrics.file: a.prom}", "is not a key"},
                                               {"{formatVersion: '2', ui.enabled: 'true'}", "a later release"}}) {
    const model::Defaults defaults = defaults_from(data);
    EXPECT_THAT(defaults.problems, ElementsAre(HasSubstr(problem)));
    EXPECT_THAT(defaults.values(), IsEmpty());
  }
  for (const char* data : {"{ui.auth: none}", "{allow.hosts: '*'}"}) {
    EXPECT_THAT(defaults_from(data).problems, IsEmpty());
    EXPECT_THAT(defaults_from("{}", data).problems, ElementsAre(HasSubstr("only in the cluster's defaults")));
  }
}

TEST(Defaults, GiveWayToTheSpecAndTheSpecToTheAnnotation) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  set_defaults(resource, {{"dashboard.enabled", "true"},
                          {"dashboard.auth", "none"},
                          {"dashboard.urlFormat", "ray.test/{{$appNamespace}}/{{ $appName }}"},
                          {"dashboard.tls", "{{$appName}}-tls"}});
  EXPECT_THAT(urls_of(resource), ElementsAre("https://ray.test/default/demo/"));
  patch_spec(resource, yaml("{headGroupSpec: {enableIngress: true, ingressHost: spec.test}}"));
  EXPECT_THAT(urls_of(resource), ElementsAre("https://spec.test"));
  route_config(resource, "{dashboard: {hosts: [flag.test], allowUnauthenticated: true}}");
  EXPECT_THAT(urls_of(resource), ElementsAre("https://flag.test"));
  route_config(resource, "{dashboard: {enabled: false}}");
  EXPECT_THAT(urls_of(resource), IsEmpty());
}

TEST(Defaults, ThatCannotBeReadRemoveNoRoute) {
  const judge::Resource plain = running_example(ray::kind(), "ray");
  judge::Resource wanted = plain;
  set_defaults(wanted, {{"serve.enabled", "true"}, {"serve.urlFormat", "a.test"}});
  judge::Resource resource = plain;
  for (const model::Manifest& object : judge::reconcile(wanted).routes.objects)
    add_related(resource, object.type, object.body.dump());
  EXPECT_EQ(judge::reconcile(resource).routes.steps.size(), 2);

  auto related = std::make_shared<model::RelatedObjects>(*resource.snapshot.related);
  related->defaults.cluster.unread = "it timed out";
  resource.snapshot.related = related;
  EXPECT_THAT(judge::reconcile(resource).routes.steps, IsEmpty());
}

TEST(Settings, TheBuiltInValuesInTheHelpAreTheRealOnes) {
  const auto values = [](const config::Settings& all) {
    return std::tuple(all.namespaces, all.labels, all.parallel, all.timeout, all.drain_timeout, all.history_length,
                      all.max_failures, all.max_restarts, all.pacing.requests_per_second, all.pacing.burst,
                      all.pacing.attempts, all.pacing.first_backoff, all.pacing.longest_backoff, all.metrics_file,
                      all.lease.duration, all.lease.renew_every, all.lease.retry_every, all.fleet_lock,
                      all.fleet_lock_ns);
  };
  StringMap flags;
  for (const config::SettingKey& setting : config::setting_keys()) flags[setting.key] = setting.built_in;
  EXPECT_EQ(values(config::settings_from({}, flags)), values({}));
}

}  // namespace sparkops::testing
