#include "kinds/ray/start_params.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/drift/meaning.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/judge/crd_schema.hpp"
#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/model/image.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

using model::Verdict;
using std::chrono::seconds;

/// What KubeRay made, with a label on every pod that is in no template.
class LabelOfUnknownOrigin : public ::testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_CAPTURE(captured_path("ray"));
    resource = resource_of(ray::kind(), load_objects(captured_path("ray")), model::OperatorMode::Present);
    for (api::Pod& pod : resource.snapshot.pods) {
      pod.meta.labels["site"] = "north";
      pod.meta.writers.front().labels.emplace_back("site");
    }
  }

  [[nodiscard]] Time at(int second) const { return resource.snapshot.wanted.meta.created + seconds(second); }

  /// A write that only removes a field has no time.
  void write_spec(std::optional<int> second) {
    if (second)
      resource.snapshot.wanted.meta.writers.push_back({.manager = "someone", .time = at(*second), .wrote_spec = true});
    patch_spec(resource, Json::object());
  }

  void report_status(int second) {
    api::Object& wanted = resource.snapshot.wanted;
    wanted.body["status"]["observedGeneration"] = wanted.meta.generation;
    wanted.meta.writers.push_back({.manager = "kuberay", .time = at(second), .wrote_status = true});
  }

  api::Pod& add_worker(int second) {
    std::vector<api::Pod>& pods = resource.snapshot.pods;
    api::Pod pod =
        *std::ranges::find(pods, "worker", [](const api::Pod& other) { return other.meta.label("ray.io/node-type"); });
    pod.meta.name = pod.meta.uid = "new";
    pod.meta.created = at(second);
    return pods.emplace_back(std::move(pod));
  }

  /// The verdict, and whether any pod would be replaced.
  [[nodiscard]] std::pair<Verdict, bool> outcome() const {
    const model::Plan plan = judge::reconcile(resource).plan;
    return {plan.verdict, plan.restarts() > 0};
  }

  judge::Resource resource;
};

constexpr std::pair same{Verdict::Same, false};
constexpr std::pair differs{Verdict::Differs, true};
constexpr std::pair unknown_in_sync{Verdict::Unknown, false};
constexpr std::pair presumed{Verdict::Unknown, true};

}  // namespace

TEST_F(LabelOfUnknownOrigin, IsTheOperatorsWhereTheSpecWasNeverEdited) {
  EXPECT_EQ(outcome(), same);
}

TEST_F(LabelOfUnknownOrigin, IsPresumedRemovedAfterAnEdit) {
  write_spec(std::nullopt);
  EXPECT_EQ(outcome(), presumed);
  report_status(3600);  // A pod was restarted, an hour later.
  EXPECT_EQ(outcome(), presumed);
}

TEST_F(LabelOfUnknownOrigin, IsVouchedForByAWorkerThatCameWithScaling) {
  write_spec(100);
  add_worker(100);
  report_status(120);
  EXPECT_EQ(outcome(), same);
}

TEST_F(LabelOfUnknownOrigin, IsNeverTheSameByTimesAlone) {
  write_spec(100);
  add_worker(100);
  report_status(100);
  write_spec(std::nullopt);
  EXPECT_EQ(outcome(), presumed);
  report_status(120);
  EXPECT_EQ(outcome(), unknown_in_sync);
}

TEST_F(LabelOfUnknownOrigin, IsUnknownAfterScalingDown) {
  write_spec(100);
  report_status(100);
  EXPECT_EQ(outcome(), unknown_in_sync);
  model::Plan plan = judge::reconcile(resource).plan;
  EXPECT_TRUE(plan.in_sync());
  plan.strict = true;
  EXPECT_FALSE(plan.in_sync());
}

TEST_F(LabelOfUnknownOrigin, IsSettledByAStampedWorker) {
  write_spec(std::nullopt);
  const std::string stamp = judge::Stamp::of(judge::reconcile(resource).desired.pods[1]).encode();
  api::Pod& witness = add_worker(100);
  witness.meta.annotations[api::keys::stamp] = stamp;
  EXPECT_EQ(outcome(), same);
  witness.meta.labels.erase("site");
  EXPECT_EQ(outcome(), differs);
  EXPECT_THAT(judge::reconcile(resource).plan.steps.at(0).changes.at(0).evidence, HasSubstr("pod/new lacks it"));
}

TEST(Stamps, FromBeforeTheEffectiveSettingsRestartNothingForAnOverriddenOne) {
  judge::Resource resource = running_example(connect::kind(), "connect");
  patch_spec(resource, yaml("{sparkConf: {spark.kubernetes.executor.podNamePrefix: one}}"));
  judge::Stamp released = judge::Stamp::of(judge::reconcile(resource).desired.pods[0]);
  ASSERT_EQ(released.inputs.erase("effective settings"), 1);
  resource.snapshot.pods[0].meta.annotations[api::keys::stamp] = released.encode();
  EXPECT_EQ(restarts_after(resource, "{}"), 0);
  EXPECT_EQ(restarts_after(resource, "{sparkConf: {spark.kubernetes.executor.podNamePrefix: two}}"), 0);
  EXPECT_EQ(restarts_after(resource, "{sparkConf: {spark.a: b}}"), 2);
}

TEST(Meaning, IgnoresSpellingAndDefaults) {
  EXPECT_EQ(
      drift::meaning_of(yaml(R"({spec: {dnsPolicy: ClusterFirst, securityContext: {}, containers: [
      {name: a, image: 'a:1', imagePullPolicy: IfNotPresent, env: [{name: A, value: ''}, {name: B, value: b}],
       ports: [{containerPort: 1, protocol: TCP}], resources: {limits: {cpu: 1000m}, requests: {cpu: 1}}}]}})")),
      drift::meaning_of(yaml(R"({spec: {containers: [{name: a, image: 'a:1', env: [{name: B, value: b}, {name: A}],
       ports: [{containerPort: 1}], resources: {limits: {cpu: '1'}}}]}})")));
  EXPECT_NE(drift::meaning_of(yaml("{spec: {topologySpreadConstraints: [{maxSkew: 1, labelSelector: {}}]}}")),
            drift::meaning_of(yaml("{spec: {topologySpreadConstraints: [{maxSkew: 1}]}}")));
}

TEST(CrdDefaults, AreAppliedAsTheApiServerDoes) {
  const judge::CrdSchema schema(yaml(R"({properties: {spec: {properties: {
      ports: {items: {properties: {protocol: {default: TCP}}}},
      byName: {additionalProperties: {properties: {weight: {default: 1}}}},
      nested: {default: {}, properties: {deep: {default: true}}},
      absent: {properties: {deep: {default: true}}},
      nullable: {nullable: true, default: 1}, unset: {default: 2}}}}})"));
  EXPECT_EQ(schema.defaulted(yaml("{ports: [{}, {protocol: UDP}], byName: {a: {}}, nullable: null, unset: null}")),
            yaml("{ports: [{protocol: TCP}, {protocol: UDP}], byName: {a: {weight: 1}}, nested: {deep: true}, "
                 "nullable: null, unset: 2}"));
}

TEST(References, AreThoseThatAreReadOnlyAtTheStart) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  api::Pod& head = resource.snapshot.pods[0];
  head.spec = PackedJson::pack(yaml(R"({
      containers: [{name: ray-head, env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: user}}}],
                    volumeMounts: [{name: live}, {name: copied, subPath: a}]}],
      volumes: [{name: live, secret: {secretName: live}}, {name: copied, configMap: {name: copied}}]})"));
  head.containers = {{.name = "ray-head", .started = Time(seconds(100))}};
  const api::Ref secret{api::types::secret, "default", "db"};
  const api::Ref map{api::types::config_map, "default", "copied"};
  EXPECT_EQ(drift::start_time_references(resource.snapshot), (std::set{secret, map}));

  const auto outdated_after = [&](const char* key, int second) {
    resource.snapshot.references[secret] = api::Metadata{.writers = {{.time = Time(seconds(second)), .data = {key}}}};
    return drift::find_outdated(resource.snapshot).size();
  };
  EXPECT_EQ(outdated_after("user", 99), 0);
  EXPECT_EQ(outdated_after("other", 101), 0);
  EXPECT_EQ(outdated_after("user", 101), 1);
  resource.snapshot.references[map].reset();
  EXPECT_EQ(drift::find_outdated(resource.snapshot).at(0).kind, drift::Outdated::Kind::Unread);
}

TEST(References, DigestsAreComparedOnlyInOneForm) {
  EXPECT_TRUE(model::are_other_builds("a@sha256:1", "a@sha256:2"));
  EXPECT_FALSE(model::are_other_builds("a@sha256:1", "docker-pullable://mirror/a@sha256:1"));
  EXPECT_FALSE(model::are_other_builds("a@sha256:1", "sha256:2"));
  EXPECT_FALSE(model::are_other_builds("", "sha256:2"));
}

TEST(RayCommand, FlagsAreReadBackHoweverTheyAreWritten) {
  std::mt19937 random(12);
  const auto pick = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 1000; ++round) {
    const StringMap flags{{"dashboard-port", std::to_string(random() % 65'536)}, {"head", ""}, {"port", "1"}};
    std::string script = pick({"", "pip install a --port 9 && ", "cd /\n"}) + "ray start";
    for (const auto& [name, value] : flags) {
      script += pick({" ", "  ", "\t", " \\\n "}) + "--" + name;
      if (!value.empty()) script += fmt::format("{0}{1}{2}{1}", pick({"=", " "}), pick({"", "'", "\""}), value);
    }
    script += pick({"", "; ", " && ", "\n", " | "});
    if (script.find_last_of(";&\n|") + 2 >= script.size()) script += "serve start --port 2" + awkward_text(random);
    ASSERT_EQ(ray::flags_in_script(script, "ray start"), flags) << script;
  }
  EXPECT_FALSE(ray::flags_in_script("./start.sh", "ray start"));
}

TEST(RayScale, AMillionMissingPodsAreCountedAndNotBuilt) {
  judge::Resource resource = resource_of(ray::kind(), load_objects("examples/ray.yaml"), model::OperatorMode::Absent);
  Json group = json::at(resource.snapshot.spec(), "workerGroupSpecs").front();
  group.update(yaml("{replicas: 500000, maxReplicas: 500000, numOfHosts: 2}"));
  patch_spec(resource, {{"workerGroupSpecs", Json::array({group})}});
  const model::Plan plan = judge::reconcile(resource).plan;
  EXPECT_LT(plan.steps.size(), 5);
  EXPECT_EQ(plan.steps.back().count(), 1'000'000);
  EXPECT_THAT(remarks_of(plan), HasSubstr("refused: cannot build the pods"));
}

TEST(StoredFaults, WarnAndKeepPodsThatWouldNotComeBack) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  Json group = json::at(resource.snapshot.spec(), "workerGroupSpecs").front();
  group["minReplicas"] = 9;
  patch_spec(resource, {{"workerGroupSpecs", Json::array({group})}});
  EXPECT_EQ(remarks_of(judge::reconcile(resource).plan),
            "spec.workerGroupSpecs[0].minReplicas: is above maxReplicas\n");
  EXPECT_THAT(remarks_of(judge::reconcile(resource, {.restart = true}).plan),
              HasSubstr("refused: a deleted pod would not come back"));
}

}  // namespace sparkops::testing
