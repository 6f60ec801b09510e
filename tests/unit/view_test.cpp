// Scripts read the JSON here, so a field may be added and never changed.
#include <sstream>

#include "sparkops/kinds/ray.hpp"
#include "sparkops/view/activity.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/view/snippet.hpp"
#include "sparkops/view/status.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

/// A running cluster whose workers were given a new image and a password.
class Views : public ::testing::Test {
 protected:
  Views() {
    resource.snapshot.now = parse_time("2026-01-02T03:10:00Z").value();
    const std::array names{"demo-head", "demo-cpu-1", "demo-cpu-2"};
    for (std::size_t index = 0; index < names.size(); ++index) {
      api::Metadata& meta = resource.snapshot.pods.at(index).meta;
      meta.name = names.at(index);
      meta.created = resource.snapshot.now - std::chrono::minutes(10);
    }
    Json groups = json::at(resource.snapshot.spec(), "workerGroupSpecs");
    groups[0]["template"]["spec"]["containers"][0].update(
        yaml("{image: 'lab.test/ray:b', env: [{name: DB_PASSWORD, value: hunter2}]}"));
    patch_spec(resource, {{"workerGroupSpecs", groups}});
    reconciliation = judge::reconcile(resource);
  }

  std::ostringstream screen;
  Console console{screen, screen};
  judge::Reconciliation reconciliation;
  judge::Resource resource = running_example(ray::kind(), "ray");
};

}  // namespace

TEST_F(Views, ADiffShowsEachChangeOnceWithItsReasons) {
  view::Totals totals;
  totals.add(reconciliation.plan);
  view::print_plan(console, reconciliation.plan);
  view::print_totals(console, totals);
  EXPECT_EQ(screen.str(), R"(raycluster/demo in default
  ! replace pod/demo-cpu-1, pod/demo-cpu-2
      containers[ray-worker].env[DB_PASSWORD]: (none) → {"name":"DB_PASSWORD","value":"***"}
      containers[ray-worker].image: lab.test/ray:a → lab.test/ray:b
      restarts because the environment changed
      restarts because the image changed
Total: 1 of 1 resource different; 2 to replace. 2 pods would restart.
)");
  EXPECT_EQ(view::totals_data(totals),
            yaml("{resources: 1, different: 1, restarts: 2, create: 0, update: 0, delete: 0, replace: 2, unknown: 0}"));
}

TEST_F(Views, ADiffAsData) {
  reconciliation.plan.steps.pop_back();
  EXPECT_EQ(view::plan_data(reconciliation.plan), yaml(R"(
    apiVersion: ray.io/v1
    kind: RayCluster
    namespace: default
    name: demo
    inSync: false
    notes: []
    refusals: []
    heldBack: []
    steps:
    - {apiVersion: v1, kind: Pod, namespace: default, name: demo-cpu-1, action: replace, disrupts: true, group: cpu,
       wave: 1, waitsFor: its successor is ready, reasons: [the environment changed, the image changed],
       changes: [{field: 'containers[ray-worker].env[DB_PASSWORD]', before: null,
                  after: '{"name":"DB_PASSWORD","value":"***"}', evidence: the pod was created without it},
                 {field: 'containers[ray-worker].image', before: 'lab.test/ray:a', after: 'lab.test/ray:b',
                  evidence: the pod has another tag of that repository}]})"));
}

TEST_F(Views, AStatusIsATreeOfPods) {
  view::print_status_tree(console, view::status_of(reconciliation, {}, view::Detail::Pods));
  EXPECT_EQ(screen.str(), R"(raycluster/demo in default: Stale (pod/demo-cpu-1: the environment changed)
  next      kubectl sparkops diff raycluster/demo -n default
  operator  present
  drift     yes; see `kubectl sparkops diff raycluster/demo -n default`
  head  1 wanted, 1 ready, 1 current
  └─ demo-head  ✔ Running  current  lab.test/ray:a  10m
  cpu  2 wanted, 2 ready, 0 current
  ├─ demo-cpu-1  ✔ Running  stale  lab.test/ray:a  10m
  └─ demo-cpu-2  ✔ Running  stale  lab.test/ray:a  10m
)");
}

TEST_F(Views, ATerminatingPodHasNoTickAndAnEventHasItsAge) {
  resource.snapshot.pods.at(1).meta.deleting = true;
  view::Status status = view::status_of(judge::reconcile(resource), {}, view::Detail::Pods);
  status.diagnosis.event = {.reason = "BackOff", .message = "why", .last_seen = status.now - std::chrono::minutes(95)};
  view::print_status_tree(console, status);
  EXPECT_THAT(screen.str(), HasSubstr("demo-cpu-1  ◌ Terminating"));
  EXPECT_THAT(screen.str(), HasSubstr("event     (1h35m ago) BackOff: why\n"));
}

TEST_F(Views, ActivitySaysWhatARolloutWouldDoInSentences) {
  using State = model::Work::State;
  using Due = view::Activity::Due;
  const auto printed = [&](view::Activity activity) {
    screen.str("");
    activity.resource = reconciliation.plan.resource;
    activity.server = "head";
    view::print_activity(console, activity);
    return screen.str();
  };
  EXPECT_EQ(printed({.work = {.state = State::None}}), R"(raycluster/demo in default: Idle
  No rollout is due. One that replaced the head would not have to wait for any work.
)");
  const model::Work busy{
      .state = State::Running, .items = {"job 0"}, .uses = {{.type = model::UseType::Session, .awaited = false}}};
  EXPECT_THAT(printed({.work = busy, .due = Due::Server}),
              ::testing::EndsWith("  A rollout is due for the head. It would wait for job 0. With --force it would end "
                                  "that work.\n  It would end 1 idle session.\n"));
  EXPECT_THAT(printed({.work = busy, .due = Due::Workers, .due_workers = 2, .workers_work = {{"actor keeper"}}}),
              ::testing::EndsWith("  A rollout is due for 2 workers, and leaves the head running. It would wait for "
                                  "actor keeper. With --force it would end that work.\n"));
  EXPECT_THAT(printed({.work = {.state = State::Unknown}}),
              HasSubstr("would stop, because it cannot tell whether work is running."));
  EXPECT_THAT(printed({.work = busy, .is_rolled = false}),
              HasSubstr("A rollout would replace no pod of this resource"));
}

TEST_F(Views, AStatusAsData) {
  view::Status status = view::status_of(reconciliation, {}, view::Detail::Pods);
  status.groups.pop_back();
  status.addresses.push_back({{.host = "a.test", .route = {api::types::ingress, "default", "r"}, .routed = true},
                              route::Proof{route::Verdict::Broken, route::Hop::Dns, "why"}});
  EXPECT_EQ(view::status_data(status), yaml(R"(
    apiVersion: ray.io/v1
    kind: RayCluster
    namespace: default
    name: demo
    state: Stale
    reason: 'pod/demo-cpu-1: the environment changed'
    operator: present
    inSync: false
    stalePods: 2
    verdict: differs
    unknown: []
    outdated: []
    why: {pod: '', event: null, log: [], unread: [], hint: '', next: kubectl sparkops diff raycluster/demo -n default}
    addresses:
    - {endpoint: connect, url: 'sc://a.test:80', login: none, routed: true, route: ingress/r,
       proof: {verdict: broken, brokenHop: DNS, detail: why}}
    groups:
    - {name: head, wanted: 1, ready: 1, current: 1, finished: 0,
       pods: [{name: demo-head, status: Running, image: 'lab.test/ray:a', ready: true, current: true,
               created: '2026-01-02T03:00:00Z', node: ''}]})"));
}

TEST_F(Views, ACommentFoldsTheFieldsAway) {
  const std::string comment = view::markdown_of({reconciliation.plan}, {});
  EXPECT_THAT(comment, HasSubstr("2 pods would restart."));
  EXPECT_THAT(comment, HasSubstr("- **restart** `pod/demo-cpu-1, pod/demo-cpu-2`, because `"));
  EXPECT_THAT(comment, HasSubstr("<details><summary>2 fields</summary>\n\n```diff\n@@ pods of cpu @@\n"));
  EXPECT_THAT(comment, HasSubstr("+ containers[ray-worker].image: lab.test/ray:b\n"));
  EXPECT_THAT(comment, Not(HasSubstr("hunter2")));
  EXPECT_THAT(view::markdown_of({}, {"it is broken"}), HasSubstr("**1 resource could not be compared.**"));
}

TEST_F(Views, ACommentKeepsUsersTextAsText) {
  const std::string hostile = "`\n```\n</details>\n# @all <img src=x> \x1b[2J";
  reconciliation.plan.steps.resize(1);
  reconciliation.plan.steps[0].reasons = {hostile};
  reconciliation.plan.steps[0].changes = {{"a\n```", hostile, "b"}};
  const std::string comment = view::markdown_of({reconciliation.plan}, {});
  const std::string flat = R"(`\n```\n</details>\n# @all <img src=x> \x1b[2J)";
  EXPECT_THAT(comment, HasSubstr("because ```` " + flat + " ````\n"));
  EXPECT_THAT(comment, ::testing::EndsWith("````diff\n@@ pod/demo-cpu-1 @@\n- a\\n```: " + flat +
                                           "\n+ a\\n```: b\n````\n\n</details>\n"));
}

TEST_F(Views, ACommentFitsGitHubAndSaysWhatItLeftOut) {
  const std::string comment = view::markdown_of(std::vector(2000, reconciliation.plan), {});
  EXPECT_LT(comment.size(), 65'536U);
  EXPECT_THAT(comment, ::testing::AllOf(HasSubstr("4000 pods would restart"), HasSubstr("parts are left out")));
}

TEST_F(Views, TheActivityTableHasWhatEachHoldsAndTheTotals) {
  using namespace std::chrono_literals;
  using State = model::Work::State;
  api::Pod pod = api::decode_pod(yaml(R"(spec:
    nodeName: one
    containers:
    - resources: {requests: {cpu: 1500m}, limits: {cpu: 4, memory: 6Gi, nvidia.com/gpu: 1}}
    - resources: {requests: {memory: 512Mi}})"));
  api::Pod waiting = pod;
  waiting.node.clear();
  const api::Footprint holds = api::footprint_of({&pod, &waiting, &pod});
  const api::Ref ref = reconciliation.plan.resource;
  const model::Use shop{.type = model::UseType::Application, .name = "shop", .awaited = false};
  view::print_activity_table(
      console, {{.resource = ref, .work = {.state = State::None, .last_use = {{{26h}, "ana"}}}, .holds = holds},
                {.resource = ref, .work = {.state = State::None, .last_use = {{{5s}}}}, .holds = holds},
                {.resource = ref, .work = {.state = State::None, .uses = {shop}, .last_use = {{{26h}}}}},
                {.resource = ref, .work = {.state = State::None, .why_no_last_use = "no record"}},
                {.resource = ref, .work = {.state = State::None}, .is_suspended = true}});
  EXPECT_EQ(screen.str(), R"(NAMESPACE  NAME             STATE      FOR   USED BY  CPU  MEMORY  GPUS  DETAIL
default    raycluster/demo  Idle       1d2h  ana      3    13Gi    2
default    raycluster/demo  Idle       5s    -        3    13Gi    2
default    raycluster/demo  Busy       -     -        0    0       0     Serve application shop
default    raycluster/demo  Unknown    -     -        0    0       0     no work runs, and its last use is unknown: no record
default    raycluster/demo  Suspended  -     -        0    0       0
TOTAL      1 resource       Busy                      0    0       0
TOTAL      2 resources      Idle                      6    26Gi    4
TOTAL      1 resource       Suspended                 0    0       0
TOTAL      1 resource       Unknown                   0    0       0
)");
}

TEST_F(Views, ActivityThatWasNotListedIsNeverNone) {
  view::Activity activity{reconciliation.plan.resource,
                          {.why = "timed out", .unlisted = {{model::UseType::Session, "timed out"}}}};
  view::print_activity(console, activity);
  view::print_activity_table(console, {activity});
  EXPECT_THAT(screen.str(),
              ::testing::AllOf(HasSubstr("Unknown sessions: timed out"), HasSubstr("an unknown number of sessions"),
                               Not(HasSubstr("nothing")), Not(HasSubstr("no session"))));
  activity.work.uses = {{.type = model::UseType::Job,
                         .name = "7",
                         .user = "ana",
                         .age = Duration(2500),
                         .detail = "etl --password=hunter2"}};
  EXPECT_EQ(view::activity_data(activity), yaml(R"(
    apiVersion: ray.io/v1
    kind: RayCluster
    namespace: default
    name: demo
    state: Unknown
    reason: timed out
    idleSeconds: null
    lastUsedBy: ana
    holds: {cpu: 0, memoryBytes: 0, gpus: 0}
    rolloutDue: nothing
    rolloutWaitsFor: []
    restartWarnings: []
    uses:
    - {type: job, name: '7', user: ana, session: '', state: '', ageSeconds: 2, idleSeconds: null,
       detail: 'etl --password=***', rollout: waits}
    unknown: [{type: session, why: timed out}])"));
}

TEST(Snippets, AreInOneLanguageWithTheirImports) {
  const model::Login login{.method = model::LoginMethod::Token, .secret = "s", .key = "a.b"};
  EXPECT_EQ(
      view::snippet_for(
          {.endpoint = model::EndpointName::Client, .host = "a.test", .port = 443, .tls = true, .login = login}, "ml")
          .code,
      R"(import os, subprocess
os.environ["RAY_AUTH_MODE"] = "token"
os.environ["RAY_AUTH_TOKEN"] = subprocess.check_output("kubectl get secret s -n ml -o 'jsonpath={.data.a\\.b}' | base64 -d", shell=True, text=True).strip()
import grpc, ray; ray.init("ray://a.test:443", _credentials=grpc.ssl_channel_credentials()))");
}

}  // namespace sparkops::testing
