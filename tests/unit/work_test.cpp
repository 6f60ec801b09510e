#include <bit>

#include "kinds/spark/plan_summary.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/kinds/apache.hpp"
#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/kinds/spark/page.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"
#include "support/scripted_server.hpp"

namespace sparkops::testing {
namespace {

using model::PodReply;
using Met = PodReply::Outcome;
using WorkState = model::Work::State;

PodReply answer(std::string body, int status = 200) {
  return {Met::Answered, status, std::move(body)};
}

/// A server pod with set answers, by "PORT/PATH". The longest prefix answers, and any other port refuses.
class AskedServer final : public model::PodAccess {
 public:
  explicit AskedServer(judge::Resource running) : resource(std::move(running)), pod(resource.snapshot.pods.front()) {
    pod.ip = "10.0.0.9";
  }

  PodReply get(const api::Pod& /*pod*/, model::Port port, const std::string& path, const StringMap& headers,
               Duration timeout) override {
    if (timeout < answers_after) return {.outcome = Met::Blocked, .body = "no answer in time"};
    const std::string asked = (port.tls ? "tls:" : "") + std::to_string(port.number) + path;
    PodReply found{.outcome = Met::Closed, .body = "connection refused"};
    for (const auto& [prefix, reply] : replies) {
      if (asked.starts_with(prefix)) found = reply;
    }
    const bool is_let_in = token.empty() || headers == StringMap{{"X-Ray-Authorization", "Bearer " + token}};
    return is_let_in ? found : answer("", headers.empty() ? 401 : 403);
  }
  std::string logs(const api::Pod& /*pod*/, const std::string& /*container*/) override { return log; }
  std::optional<std::string> secret(const std::string& /*ns*/, const std::string& name,
                                    const std::string& key) override {
    if (name == "locked") throw Error(Fault::Forbidden, "secret/locked", "cannot get it");
    if (name == "rotated") return key == "auth_token.retired" ? token : "new";
    return name == "login" && (key == "RAY_AUTH_TOKEN" || key == "auth_token") ? std::optional(token + "\n")
                                                                               : std::nullopt;
  }
  std::string account_token(const api::Pod& /*pod*/) override { return token; }

  model::CallReply call(const api::Pod& /*pod*/, const model::PodCall& call) override {
    if (!token.empty() && !call.headers.contains("Authorization")) return {200, {{"grpc-status", "16"}}};
    return {200, {{"grpc-status", "0"}}, protobuf::framed(gcs.at(call.path.substr(call.path.rfind('/') + 1)))};
  }

  void is_starting() {
    pod.ready = false;
    pod.ready_changed = Time(std::chrono::seconds(1));
    pod.containers = {{.name = json::text(pod.container(""), "name"), .started = Time(std::chrono::seconds(2))}};
  }

  model::Work work() { return judge::load_workload(resource)->running_work(*this, pod, waiver); }
  bool serves() { return judge::load_workload(resource)->serves(*this, pod); }

  judge::Resource resource;
  api::Pod pod;
  std::map<std::string, PodReply> replies;
  std::string log;
  std::string token;
  Duration answers_after{};
  model::Waiver waiver;
  StringMap gcs;  // Its replies, by method.
};

/// In the shape of Spark's, with the first column sorted by.
std::string table_of(const std::string& id, const std::vector<std::string>& headings,
                     const std::vector<std::vector<std::string>>& rows) {
  std::string html = "<table class=\"table\" id=\"" + id + "\">\n<thead><tr>";
  for (const std::string& heading : headings)
    html += "<th>\n<a href=\"?a=1&amp;b\"><span title=\"x\">\n " + heading +
            (&heading == headings.data() ? "&nbsp;&#x25B4;" : "") + "\n</span></a></th>";
  html += "</tr></thead><tbody>";
  for (const auto& row : rows)
    html += "<tr>\n<td>\n " + text::join(row, "\n </td><!-- a comment --><td class=\"c\">\n ") + "</td></tr>";
  return html + "</tbody></table>";
}

std::string requests_page(int running, const std::string& state = "CLOSED", const std::string& statement = "range { }",
                          const std::string& link = "<a href=\"/SQL/execution/?id=1\">[1]</a>") {
  return "<html><h4>\n 2\n session(s) are online,\n running\n " + std::to_string(running) + "\n Request(s)</h4>" +
         table_of(
             "sessionstat", {"Finish Time", "User", "Session ID", "Start Time", "Duration", "Total Execute"},
             {{"", "ana &lt;b&gt;", "<a href=\"x\">s0</a>", "2026/01/02 03:00:00", "10 minutes 2 seconds 30 ms", "0"},
              {"", "kubectl-sparkops", "s2", "2026/01/02 03:10:01", "1 second", "0"},
              {"2026/01/02 03:04:05", "ben", "s3", "2026/01/02 03:04:04", "1 second", "1"}}) +
         table_of("sqlstat", {"User", "SQL Query ID", "Session ID", "Statement", "State"},
                  {{"ana", link, "s1", "<span class=\"description-input\">\n " + statement + "\n </span>", state}}) +
         "</html>";
}

const std::string spark_jobs = "4040/api/v1/applications/app/jobs";
const std::string all_actors = "8265/api/v0/actors";

AskedServer idle_spark(const model::Kind& kind = connect::kind(), const std::string& file = "connect") {
  AskedServer server(
      started(resource_of(kind, load_objects("examples/" + file + ".yaml"), model::OperatorMode::Absent)));
  server.replies = {{"15002/", {.outcome = Met::Http2}},
                    {"4040/api/v1/applications", answer(R"([{"id": "app"}])")},
                    {spark_jobs, answer("[]")},
                    {"4040/StreamingQuery/", answer("<html><title>Streaming Query</title></html>")},
                    {"4040/connect/", answer(requests_page(0))}};
  return server;
}

PodReply actor_list(const std::string& actors, int left_out = 0) {
  const Json list = yaml(actors);
  const auto count = std::ssize(list);
  const Json listing = {
      {"total", count + left_out}, {"num_after_truncation", count}, {"num_filtered", count}, {"result", list}};
  return answer(Json{{"data", {{"result", listing}}}}.dump());
}

AskedServer idle_ray() {
  AskedServer head(running_example(ray::kind(), "ray"));
  head.replies = {{"6379/", {.outcome = Met::Http2}},
                  {"8265/api/gcs_healthz", answer("success")},
                  {"8265/api/jobs/", answer(R"([{"job_id": "01", "status": "SUCCEEDED"}])")},
                  {all_actors, actor_list("[]")}};
  return head;
}

void expect_unknown_when_any_fails(const AskedServer& idle, const std::vector<std::string>& listings) {
  ASSERT_EQ(AskedServer(idle).work().state, WorkState::None);
  EXPECT_EQ(AskedServer(idle).work().why, "");
  for (const std::string& listing : listings) {
    const std::string whole = idle.replies.at(listing).body;
    for (const PodReply& fault : {answer(whole, 503), answer("", 401), answer("{}"), answer("<html>Log in</html>"),
                                  answer(whole.substr(0, whole.size() - 1)), PodReply{Met::Blocked, 0, "timed out"},
                                  PodReply{Met::Dropped, 0, "EOF"}, PodReply{Met::Closed, 0, "connection refused"}}) {
      AskedServer server = idle;
      server.replies[listing] = fault;
      EXPECT_EQ(server.work().state, WorkState::Unknown) << listing << ": " << fault.body;
      EXPECT_THAT(server.work().why, Not(IsEmpty()));
      EXPECT_FALSE(server.work().unlisted.empty());
    }
  }
}

}  // namespace

TEST(PodProxy, TellsWhatTheApiServerMet) {
  const std::map<std::string, Met> outcomes{
      {R"(malformed HTTP status code "\x00\x00\x00\x04\b\x00\x00\x00\x00\x00\x00\x0f\x00\x01")", Met::Http2},
      {R"(malformed HTTP response "\x00\x00\x18\x04\x00\x00\x00\x00\x00\x00\x04")", Met::Http2},
      {R"(malformed HTTP response "SSH-2.0")", Met::Dropped},
      {"EOF", Met::Dropped},
      {"read: connection reset by peer", Met::Dropped},
      {"dial tcp 10.0.0.9:15002: connect: connection refused", Met::Closed},
      {"dial tcp 127.0.0.1:8131: connect: connection refused", Met::Blocked},
      {"dial tcp 10.0.0.9:15002: i/o timeout", Met::Blocked}};
  for (const auto& [message, outcome] : outcomes) {
    std::vector<kube::Request> requests;
    const Json status = {{"kind", "Status"}, {"message", "error trying to reach service: " + message}};
    kube::Client client(
        std::make_unique<ScriptedServer>(std::deque<kube::Response>{{503, {}, status.dump()}, {403}}, requests),
        [](const std::string& /*warning*/) {});
    const PodReply reply = inspect::PodProxy(client).knock({.ip = "10.0.0.9"}, 15002);
    EXPECT_EQ(reply.outcome, outcome) << message;
    EXPECT_EQ(text::contains(reply.body, "pods/portforward"), outcome == Met::Blocked) << message;
  }
}

TEST(Work, IsWaitedForWhenTheServerIsSlow) {
  for (AskedServer server : {idle_spark(), idle_ray()}) {
    server.answers_after = std::chrono::seconds(25);
    EXPECT_EQ(server.work().state, WorkState::None);
    server.answers_after = std::chrono::seconds(35);
    EXPECT_EQ(server.work().state, WorkState::Unknown);
  }
}

TEST(SparkWork, IsUnknownWhenAnyListingFails) {
  for (const AskedServer& idle : {idle_spark(), idle_spark(apache::kind(), "apache")})
    expect_unknown_when_any_fails(idle,
                                  {"4040/api/v1/applications", spark_jobs, "4040/StreamingQuery/", "4040/connect/"});
  AskedServer server = idle_spark();
  server.replies["4040/StreamingQuery/"] = answer("", 302);
  EXPECT_EQ(server.work().state, WorkState::None);
  server.replies["4040/connect/"] = answer("", 302);
  EXPECT_EQ(server.work().state, WorkState::Unknown);
  server.replies.erase("15002/");
  EXPECT_EQ(server.work().state, WorkState::Unknown);
  server.is_starting();
  EXPECT_EQ(server.work().state, WorkState::None);
  server.replies["4040/api/v1/applications"] = answer("[]");
  EXPECT_EQ(server.work().state, WorkState::Unknown);
}

TEST(SparkWork, CountsJobsStreamsAndOperations) {
  AskedServer server = idle_spark();
  server.replies["4040/connect/"] = answer(requests_page(0, "FINISHED"));
  EXPECT_THAT(server.work().items, ElementsAre("1 Connect operation"));
  server.replies["4040/connect/"] = answer(requests_page(2, "RUNNING"));
  server.replies[spark_jobs] = answer(R"([{"jobId": 0}])");
  server.replies["4040/StreamingQuery/"] = answer("<html><a>Active Streaming Queries (1)</a></html>");
  EXPECT_THAT(server.work().items, ElementsAre("Spark job 0", "1 streaming query", "2 Connect operations"));
  server.replies[spark_jobs] = answer("", 500);
  EXPECT_EQ(server.work().state, WorkState::Running);
}

TEST(SparkWork, NamesOpenSessionsAndTheirStatements) {
  using ::testing::FieldsAre;
  AskedServer server = idle_spark();
  const std::string page = requests_page(1, "RUNNING", "common { } sql {\n query: &quot;select \\'a\\'&quot;\n }");
  server.replies["4040/connect/"] = answer(page);
  EXPECT_THAT(server.work().uses,
              ElementsAre(FieldsAre(model::UseType::Statement, "", "ana", "s1", "RUNNING", std::nullopt, "select ?",
                                    true, ::testing::_, false),
                          FieldsAre(model::UseType::Session, "s0", "ana <b>", "s0", "OPEN", Duration(602'030),
                                    "statements so far: 0", false,
                                    ::testing::Optional(FieldsAre(Duration(601'030), false)), false)));
  EXPECT_TRUE(server.work().unlisted.empty());

  server.replies["4040/connect/"] = answer(text::replace_all(page, "Finish Time", "End"));
  server.replies[spark_jobs] = answer("", 500);
  std::vector<std::string_view> unlisted;
  for (const model::Unlisted& one : server.work().unlisted) unlisted.push_back(name_of(one.type));
  EXPECT_THAT(unlisted, ElementsAre("session", "job", "stream"));
}

TEST(SparkPage, GivesBackAnyTextAndSurvivesAnyCut) {
  std::mt19937 random(14);
  for (int round = 0; round < 200; ++round) {
    std::string cell = awkward_text(random) + "</td>&lt;" + awkward_text(random);
    // White space is collapsed, and Spark writes no control character.
    std::erase_if(cell, [](unsigned char character) { return character <= ' '; });
    std::string escaped = cell;
    for (const auto& [plain, entity] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
      escaped = text::replace_all(escaped, plain, entity);
    // The filler moves the cell across the ends of the parser's buffers.
    const std::string page = "<html>" + table_of("other", {"A"}, {{std::string(3400 + random() % 600, 'x')}}) +
                             table_of("t", {"A", "B"}, {{escaped, "b"}}) + "</html>";
    ASSERT_THAT(spark::read_page(page).value().table("t"), ElementsAre(spark::Row{{"A", cell}, {"B", "b"}}));
    ASSERT_FALSE(spark::read_page(page.substr(0, random() % page.size())));
  }
  EXPECT_EQ(spark::parse_spoken_duration("2 weeks 1 day"), std::chrono::hours(15 * 24));
  EXPECT_EQ(spark::parse_spoken_duration("2 fortnights"), std::nullopt);
}

TEST(SparkWork, IsUnknownOnAPageThatIsNotUnderstoodOrIsHostile) {
  const std::string idle = requests_page(0);
  const auto with = [&](const std::string& more) { return text::replace_all(idle, "</html>", more + "</html>"); };
  const auto repeated = [](int times, const std::string& piece) {
    std::string pieces;
    for (int number = 0; number < times; ++number) pieces += text::replace_all(piece, "#", std::to_string(number));
    return pieces;
  };
  const StringMap pages{
      {"a new state", requests_page(0, "QUEUED")},
      {"a renamed column", text::replace_all(idle, "State", "Phase")},
      {"a renamed table", text::replace_all(with("<h4>Request Statistics (1)</h4>"), "sqlstat", "requests")},
      {"a table that failed", with("<p>Error while rendering job table:</p>")},
      {"no count", text::replace_all(idle, "running\n 0", "running\n some")},
      {"the count only in a cell",
       "<html>" + table_of("t", {"A"}, {{"0 session(s) are online, running 0"}}) + "</html>"},
      {"the count only in a script", "<html><script>0 session(s) are online, running 0</script></html>"},
      {"an open script", text::replace_all(idle, "</h4>", "</h4><script>")},
      {"an open table", with("<table><tr><td>")},
      {"a bad encoding", with("\xff")},
      {"nested elements", with(repeated(100'000, "<div>"))},
      {"nested tables", with("<table><tr><td><table></table></td></tr></table>")},
      {"attributes", with("<a " + repeated(100'000, "a# ") + "></a>")},
      {"names", with(repeated(3000, "<x#></x#>"))},
      {"rows", with("<table>" + repeated(6000, "<tr><td></td></tr>") + "</table>")},
      {"columns", with("<table><tr>" + repeated(100, "<td></td>") + "</tr></table>")},
      {"phrases", with(repeated(6000, "a<br>"))}};
  AskedServer server = idle_spark();
  for (const auto& [flaw, page] : pages) {
    server.replies["4040/connect/"] = answer(page);
    EXPECT_EQ(server.work().state, WorkState::Unknown) << flaw;
    EXPECT_THAT(server.work().why, HasSubstr("does not list its Connect operations")) << flaw;
  }
  server.replies["4040/connect/"] =
      answer(requests_page(0, "CLOSED", repeated(30'000, "select # "), repeated(20'000, "<a>[#]</a>")));
  EXPECT_EQ(server.work().state, WorkState::None) << "a long statement, or a stream's many jobs, is not hostile";
  server.replies["4040/StreamingQuery/"] =
      answer("<html>Streaming Query" + table_of("active-table", {"Name"}, {{"tick"}}) + "</html>");
  EXPECT_EQ(server.work().state, WorkState::Unknown) << "a stream is listed, and none is counted";
}

TEST(SparkWork, ComesFromConnectsRestApiWhereTheReleaseHasOne) {
  using ::testing::FieldsAre;
  const std::string operations = "4040/api/v1/applications/app/connect/operations";
  const auto operation = [](const std::string& state, const std::string& statement,
                            const Json& queries = Json::array()) {
    return answer(Json::array({{{"operationId", "o1"},
                                {"sessionId", "s1"},
                                {"userId", "ana"},
                                {"state", state},
                                {"duration", 7},
                                {"statement", statement},
                                {"sqlExecIds", queries}}})
                      .dump());
  };
  AskedServer server = idle_spark();
  server.replies["4040/api/v1/applications"] = answer(R"([{"id": "app", "attempts": [{"appSparkVersion": "4.3.0"}]}])");
  server.replies["4040/api/v1/applications/app/connect/sessions"] = answer(
      R"([{"sessionId": "s1", "userId": "ana", "finishTimestamp": 0, "totalExecution": 4, "totalTime": 9},
          {"sessionId": "s2", "userId": "ben", "finishTimestamp": 5}])");
  server.waiver.session_idle = {};  // Sessions have tests of their own.
  server.replies["4040/connect/"] = answer("", 302);
  server.replies[operations] = operation("READY", "common {\n}\nsql {\n  query: \"select 1\"\n}\n");
  EXPECT_THAT(server.work().items, ElementsAre("1 Connect operation"));
  EXPECT_THAT(server.work().uses, ElementsAre(FieldsAre(model::UseType::Statement, "o1", "ana", "s1", "RUNNING",
                                                        Duration(7), "select ?", true, ::testing::_, false),
                                              FieldsAre(model::UseType::Session, "s1", "ana", "s1", "OPEN", Duration(9),
                                                        "statements so far: 4", false, ::testing::_, false)));
  const std::vector<std::pair<PodReply, WorkState>> states{
      {operation("FINISHED", ""), WorkState::Running},
      {operation("CLOSED", ""), WorkState::None},
      {operation("STARTED", "write_stream_operation_start {\n}"), WorkState::Running},
      {operation("STARTED", "write_stream_operation_start {\n}", Json::array({"3"})), WorkState::None},
      {operation("QUEUED", ""), WorkState::Unknown},
      {answer("[]"), WorkState::Unknown},
      {answer("[{"), WorkState::Unknown},
      {answer("", 404), WorkState::Unknown}};
  for (const auto& [reply, state] : states) {
    server.replies[operations] = reply;
    EXPECT_EQ(server.work().state, state) << reply.body;
  }
  server.replies["4040/connect/"] = answer(requests_page(1, "RUNNING"));
  EXPECT_EQ(server.work().state, WorkState::Running) << "the page is read where the API fails";
}

TEST(SparkPlan, IsShownAsItsSqlOrInWords) {
  const StringMap summaries{
      {R"(sql_command { sql: "select \'a \"b\" }\', caf\303\251\nfrom t" })", "select ?, café\nfrom t"},
      {R"(sql_command { input { common { plan_id: 0 } sql { query: "select 1" } } })", "select ?"},
      {R"(common { plan_id: 3 } project { input { range { end: 3 } } })", "a DataFrame query"},
      {R"(common { } filter { input { read { named_table { unparsed_identifier: "sales" } } } condition { common {
          origin { python_origin { fragment: "col" call_site: "/home/ana/report.py:12" } } } } })",
       "a DataFrame query on sales, at report.py:12"},
      {R"(common { } project { literal { string: "sql { query: \"hidden\" }" } })", "a DataFrame query"},
      {R"(write_operation { options { key: "url" value: "hidden" } })", "a DataFrame write"},
      {R"(register_function { })", "a request: register function"},
      {"", "a request"}};
  std::mt19937 random(31);
  for (const auto& [plan, summary] : summaries) {
    EXPECT_EQ(spark::summarise_plan(plan), summary);
    for (int round = 0; round < 100; ++round) {
      const std::string cut = plan.substr(0, random() % (plan.size() + 1));
      EXPECT_THAT(spark::summarise_plan(cut), AllOf(Not(HasSubstr("{")), Not(HasSubstr("hidden")))) << cut;
    }
  }
}

TEST(SparkWork, LeavesOutRequestsThatOnlyLookOpen) {
  AskedServer server = idle_spark();
  const auto state_with = [&](const std::string& page) {
    server.replies["4040/connect/"] = answer(page);
    return server.work().state;
  };
  const std::string stream = "write_stream_operation_start {\n input { } }";
  EXPECT_EQ(state_with(requests_page(0, "FINISHED", "ml_command {\n  clean_cache {\n  }\n}", "")), WorkState::None);
  EXPECT_EQ(state_with(requests_page(1, "RUNNING", "ml_command {\n  fit {\n  }\n}", "")), WorkState::Running);
  EXPECT_EQ(state_with(requests_page(1, "RUNNING", stream)), WorkState::None);
  EXPECT_EQ(state_with(requests_page(1, "RUNNING", stream, "")), WorkState::Running);
  EXPECT_EQ(state_with(requests_page(2, "RUNNING", stream)), WorkState::Running);
  EXPECT_EQ(state_with(text::replace_all(requests_page(1, "RUNNING"), " ana\n", " kubectl-sparkops\n")),
            WorkState::None);
}

TEST(SparkWork, IsNoneUnaskedOnlyWhenBothPortsRefuseBeforeItWasReady) {
  AskedServer server = idle_spark();
  server.is_starting();
  for (const Met front : {Met::Http2, Met::Dropped, Met::Blocked}) {
    server.replies = {{"15002/", {.outcome = front}}};
    EXPECT_EQ(server.work().state, WorkState::Unknown);
  }
  server.replies.clear();
  EXPECT_EQ(server.work().state, WorkState::None);
  for (AskedServer ready : {idle_spark(), idle_spark(apache::kind(), "apache")}) {
    ready.replies.clear();
    EXPECT_EQ(ready.work().state, WorkState::Unknown);
    ready.is_starting();
    ready.pod.ready_changed += std::chrono::minutes(1);
    EXPECT_EQ(ready.work().state, WorkState::Unknown) << "it has been Ready";
  }
  EXPECT_THAT(server.work().why, HasSubstr("refuse"));
  change_pod(server.pod, [](Json& pod) {
    for (const char* word : {"--conf", "spark.connect.grpc.binding.address=127.0.0.1"})
      pod["spec"]["containers"][0]["args"].push_back(word);
  });
  EXPECT_EQ(server.work().state, WorkState::Unknown);
}

TEST(SparkServes, OnlyOnAnAnswerInGrpc) {
  AskedServer server = idle_spark();
  EXPECT_TRUE(server.serves());
  server.log = "Spark Connect server started";
  for (const PodReply& reply :
       {PodReply{Met::Dropped}, PodReply{Met::Closed}, answer("ok"), answer("no upstream", 503)}) {
    server.replies["15002/"] = reply;
    EXPECT_FALSE(server.serves()) << reply.body;
  }
  server.replies["15002/"] = answer("", 415);
  EXPECT_TRUE(server.serves());

  server.replies["15002/"] = {Met::Blocked};
  server.pod.meta.labels[api::keys::trial] = "true";
  EXPECT_TRUE(server.serves());
  server.log.clear();
  EXPECT_FALSE(server.serves());
}

TEST(SparkServes, AsThriftOrHistoryServerOnlyByItsOwnWord) {
  AskedServer server = idle_spark(apache::kind(), "apache");
  server.replies["10000/"] = server.replies["18080/"] = {Met::Dropped};
  patch_spec(server.resource, {{"mainClass", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"}});
  EXPECT_FALSE(server.serves());
  server.replies["4040/sqlserver/"] = answer(requests_page(1));
  EXPECT_TRUE(server.serves());
  EXPECT_THAT(server.work().items, ElementsAre("1 SQL statement"));
  patch_spec(server.resource, {{"mainClass", "org.apache.spark.deploy.history.HistoryServer"}});
  EXPECT_FALSE(server.serves());
  server.replies["18080/api/v1/version"] = answer(R"({"spark": "4.1.2"})");
  EXPECT_TRUE(server.serves());
}

TEST(RayWork, IsUnknownWhenAnyListingFails) {
  AskedServer head = idle_ray();
  head.replies[all_actors] = actor_list("[{ray_namespace: serve, name: SERVE_CONTROLLER_ACTOR, is_detached: true}]");
  head.replies["8265/api/serve/applications/"] = answer(R"({"applications": {}})");
  expect_unknown_when_any_fails(head, {"8265/api/jobs/", all_actors, "8265/api/serve/applications/"});
}

TEST(RayWork, DoesNotGoByTheHealthCheck) {
  AskedServer head = idle_ray();
  EXPECT_TRUE(head.serves());
  head.replies["8265/api/jobs/"] = answer(R"([{"submission_id": "train", "status": "RUNNING"}])");
  for (const PodReply& reply : {answer("", 503), answer("ok"), PodReply{Met::Dropped}}) {
    head.replies["8265/api/gcs_healthz"] = reply;
    EXPECT_FALSE(head.serves());
    EXPECT_THAT(head.work().items, ElementsAre("Ray job train"));
  }
}

TEST(RayWork, IsNoneUnaskedOnlyBeforeTheHeadWasReady) {
  using std::chrono::seconds;
  AskedServer head = idle_ray();
  head.replies = {{"6379/", {.outcome = Met::Http2}}};
  head.pod.containers = {{.name = "ray-head", .phase = api::ContainerPhase::Running, .started = Time(seconds(100))}};
  EXPECT_EQ(head.work().state, WorkState::Unknown);
  head.pod.ready = false;
  for (const auto& [changed, state] :
       {std::pair{0, WorkState::Unknown}, {150, WorkState::Unknown}, {95, WorkState::None}}) {
    head.pod.ready_changed = Time(seconds(changed));
    EXPECT_EQ(head.work().state, state) << changed;
  }
  change_pod(head.pod, [](Json& pod) { pod["spec"]["containers"][0].erase("readinessProbe"); });
  EXPECT_EQ(head.work().state, WorkState::Unknown);
  head.replies.clear();
  EXPECT_EQ(head.work().state, WorkState::None);
}

TEST(RayWork, LeavesOutRaysOwnActors) {
  AskedServer head = idle_ray();
  head.replies[all_actors] = actor_list(R"(
    - {ray_namespace: _dataset_stats_actor, name: datasets_stats_actor, is_detached: true}
    - {ray_namespace: AutoscalingCoordinator, name: AutoscalingCoordinator, is_detached: true}
    - {ray_namespace: AutoscalingRequester, name: AutoscalingRequester, is_detached: true}
    - {ray_namespace: ActorLocationTracker, name: ActorLocationTracker, is_detached: true}
    - {ray_namespace: any, name: usage, class_name: DataUsageCollectionActor, is_detached: true}
    - {ray_namespace: "serve::chat::llm", name: LlmPrefixTreeActor, is_detached: true}
    - {ray_namespace: app, name: helper, is_detached: false}
    - {ray_namespace: _ray_internal_dashboard, name: cart, class_name: Cart, is_detached: true}
    - {ray_namespace: _mine, name: keeper, is_detached: true})");
  EXPECT_THAT(head.work().items, ElementsAre("detached actor cart", "detached actor keeper"));
  head.waiver.actors = {"Cart"};
  EXPECT_THAT(head.work().items, ElementsAre("detached actor keeper"));
}

TEST(RayWork, AsksByStateWhenTheDeadFillTheList) {
  AskedServer head = idle_ray();
  head.replies[all_actors] = actor_list("[]", 5);
  EXPECT_EQ(head.work().state, WorkState::Unknown);
  const std::string by_state = all_actors + "?detail=true&limit=10000&filter_keys=state&filter_predicates=%3D";
  head.replies[by_state] = actor_list("[]");
  EXPECT_EQ(head.work().state, WorkState::None);
  head.replies[by_state + "&filter_values=ALIVE"] = actor_list("[{name: keeper, is_detached: true}]");
  EXPECT_THAT(head.work().items, ElementsAre("detached actor keeper"));
}

TEST(RayWork, LogsInWithATokenFromAnySecret) {
  const auto work_with = [](const std::string& container, const std::string& volume = "{}") {
    AskedServer head = idle_ray();
    head.token = "t0ken";
    change_pod(head.pod, [&](Json& pod) {
      pod["spec"]["containers"][0].update(yaml(container));
      pod["spec"]["volumes"] = Json::array({yaml(volume)});
    });
    return head.work();
  };
  const std::string by_path = "{env: [{name: RAY_AUTH_TOKEN_PATH, value: /auth/token}], volumeMounts: ";
  const std::string items = "items: [{key: auth_token, path: token}]";
  for (const model::Work& work :
       {work_with("{env: [{name: RAY_AUTH_TOKEN, value: t0ken}]}"),
        work_with("{env: [{name: RAY_ENABLE_K8S_TOKEN_AUTH, value: 'true'}]}"),
        work_with("{env: [{name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: login, key: auth_token}}}]}"),
        work_with("{env: [{name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: rotated, key: auth_token}}}]}"),
        work_with("{envFrom: [{secretRef: {name: login}}, {secretRef: {name: other}}]}"),
        work_with("{volumeMounts: [{name: v, mountPath: /home/ray/.ray}]}", "{name: v, secret: {secretName: login}}"),
        work_with(by_path + "[{name: v, mountPath: /auth/token, subPath: auth_token}]}",
                  "{name: v, secret: {secretName: login}}"),
        work_with(by_path + "[{name: v, mountPath: /auth/}]}",
                  "{name: v, projected: {sources: [{secret: {name: login, " + items + "}}]}}")})
    EXPECT_EQ(work.state, WorkState::None) << work.why;
  EXPECT_THAT(work_with(by_path + "[]}").why, HasSubstr("in no Secret"));
  EXPECT_THAT(work_with("{envFrom: [{secretRef: {name: locked}}]}").why, HasSubstr("secret/locked"));
}

TEST(SparkWork, AResultThatNobodyCanFetchIsWaitedForOnlyWhileItIsSent) {
  const std::string threads = "4040/api/v1/applications/app/executors/driver/threads";
  AskedServer server = idle_spark();
  server.replies["4040/connect/"] = answer(requests_page(0, "FINISHED"));
  server.replies[threads] = answer(R"([{"threadName": "main"}])");
  EXPECT_EQ(server.work().state, WorkState::Running);
  server.waiver.unfetched_results = true;
  EXPECT_EQ(server.work().state, WorkState::None);
  for (const PodReply& reply : {answer(R"([{"threadName": "SparkConnectGRPCSender_opId=1"}])"), answer("", 404)}) {
    server.replies[threads] = reply;
    EXPECT_EQ(server.work().state, WorkState::Running);
  }
}

TEST(SparkWork, AsksForSendersWhereTheTableMayHaveDroppedAResult) {
  AskedServer server = idle_spark();
  server.replies["4040/api/v1/applications/app/executors/driver/threads"] =
      answer(R"([{"threadName": "SparkConnectGRPCSender_opId=1"}])");
  for (const auto& [rows, state] : {std::pair{179U, WorkState::None}, {180U, WorkState::Running}}) {
    server.replies["4040/connect/"] = answer("<html>0 session(s) are online, running 0" +
                                             table_of("sqlstat", {"State"}, {rows, {"CLOSED"}}) + "</html>");
    EXPECT_EQ(server.work().state, state) << rows;
  }
}

TEST(SparkWork, IsAskedOfTheTlsPortWhereThePlainOneRedirects) {
  AskedServer server = idle_spark();
  change_pod(server.pod, [](Json& pod) {
    for (const char* word : {"--conf", "spark.ssl.enabled=true"}) pod["spec"]["containers"][0]["args"].push_back(word);
  });
  EXPECT_EQ(server.work().state, WorkState::Unknown);
  for (const auto& [asked, reply] : idle_spark().replies)
    server.replies[text::replace_all(asked, "4040", "tls:4440")] = reply;
  EXPECT_EQ(server.work().state, WorkState::None);
}

TEST(RayLogs, AreNeverReadWithMarksInThem) {
  AskedServer head = idle_ray();
  head.replies["8265/api/jobs/fit"] = answer(R"({"submission_id": "fit", "driver_node_id": "n"})");
  head.replies["8265/api/jobs/fit/logs"] = answer(R"({"logs": "one"})");
  const auto log_on = [&](const std::string& release) {
    head.replies["8265/api/version"] = answer(Json{{"ray_version", release}}.dump());
    return judge::load_workload(head.resource)->job_log(head, head.pod, "fit").value();
  };
  EXPECT_THAT(log_on("2.40.0").whole.value().path, HasSubstr("format=text"));
  EXPECT_EQ(log_on("2.30.0").text, "one");
}

/// A head with the workers "next" and "other", of which the first is to go.
class WorkerLoad : public ::testing::Test {
 protected:
  static std::string amount(unsigned field, const std::string& name, double value) {
    const auto bits = std::bit_cast<std::array<char, 8>>(value);
    return protobuf::bytes_field(field,
                                 protobuf::bytes_field(1, name) + "\x11" + std::string(bits.begin(), bits.end()));
  }
  static std::string node(const std::string& name, int status, const std::string& more = {}) {
    return protobuf::bytes_field(
        3, protobuf::bytes_field(1, name) + protobuf::bytes_field(2, name) + protobuf::integer_field(8, status) + more);
  }
  void add_actor(const std::string& name, const std::string& on, const std::string& more = {}) {
    actors += protobuf::bytes_field(2, protobuf::integer_field(6, 2) + protobuf::bytes_field(12, name) +
                                           protobuf::bytes_field(9, protobuf::bytes_field(1, on)) + more);
  }
  /// Serve calls them all running, and the GCS knows those that are on a node.
  void serve_on(const std::vector<std::string>& places, double cpus = 0, const std::string& state = "RUNNING") {
    actors.clear();
    Json deployment = {{"target_num_replicas", places.size()}};
    for (const std::string& place : places) {
      const std::string name = "SERVE_REPLICA::" + std::to_string(deployment["replicas"].size());
      deployment["replicas"].push_back({{"actor_name", name}, {"state", place == "next" ? state : "RUNNING"}});
      if (!place.empty()) add_actor(name, place, protobuf::bytes_field(19, "serve") + amount(28, "CPU", cpus));
    }
    head.replies["8265/api/serve/"] =
        answer(Json{{"applications", {{"shop", {{"deployments", {{"cart", deployment}}}}}}}}.dump());
  }
  model::WorkerLoad load() {
    head.gcs = {{"GetCoreWorkerStats", calls_in_hand},
                {"GetClusterStatus", protobuf::bytes_field(2, nodes)},
                {"GetAllActorInfo", actors}};
    head.replies.try_emplace("8265/api/v0/tasks", actor_list("[]"));
    return judge::load_workload(head.resource)->worker_drain()->load_on(head, head.pod, {worker}, head.waiver);
  }

  AskedServer head = idle_ray();
  api::Pod worker{.meta = {.name = "next"}, .ready = true, .ip = "10.0.0.7"};
  std::string nodes = node("next", 1) + node("other", 3);
  std::string actors;
  std::string calls_in_hand;
};

TEST_F(WorkerLoad, AUsersActorBlocksWhateverItsRestartsAndItsNamespace) {
  add_actor("elsewhere", "other");
  add_actor("SERVE_PROXY_ACTOR-1", "next", protobuf::bytes_field(19, "serve"));
  EXPECT_THAT(load().lost, IsEmpty());
  add_actor("for ever", "next", protobuf::integer_field(7, -1));
  add_actor("shard", "next", protobuf::bytes_field(19, "serve"));
  add_actor("child", "other", protobuf::bytes_field(10, protobuf::bytes_field(1, "next")));
  EXPECT_THAT(load().lost,
              ElementsAre(HasSubstr("actor for ever"), HasSubstr("actor shard"), "actor child, whose owner is there"));
  head.waiver.actors = {"shard", "child"};
  EXPECT_THAT(load().lost, ElementsAre(HasSubstr("actor for ever")));
  head.waiver.actors = {"*"};
  EXPECT_THAT(load().lost, IsEmpty());
}

TEST_F(WorkerLoad, AReplicaNeedsASiblingThatLivesAndStays) {
  serve_on({"next", "other"});
  EXPECT_THAT(load().lost, IsEmpty());
  serve_on({"next", "next"});
  EXPECT_EQ(load().moves.size(), 1U);
  for (const auto& places : std::vector<std::vector<std::string>>{{"next"}, {"next", ""}, {"next", "next", ""}}) {
    serve_on(places);
    EXPECT_THAT(load().lost, ElementsAre(HasSubstr("deployment cart of Serve application shop")));
  }
  nodes = node("next", 1) + node("other", 4);
  for (const char* sibling : {"other", "next"}) {
    serve_on({"next", sibling});
    EXPECT_EQ(load().lost.size() + load().crowded.size(), 1U);
    EXPECT_THAT(load().moves, IsEmpty());
  }
}

TEST_F(WorkerLoad, AReplicaGoesOnlyWithNoRequestInHand) {
  calls_in_hand = protobuf::bytes_field(3, "task");
  for (const char* sibling : {"other", "next"}) {
    serve_on({"next", sibling});
    EXPECT_THAT(load().ending, ElementsAre(HasSubstr("requests to deployment cart")));
    EXPECT_THAT(load().moves, IsEmpty());
  }
  serve_on({"next", "other"}, 0, "STOPPING");
  EXPECT_EQ(load().ending.size(), 1U);
  head.waiver.actors = {"cart"};
  EXPECT_THAT(load().ending, IsEmpty());
}

TEST_F(WorkerLoad, ARecentServeIsLeftToMoveItsReplicasAndIsWaitedFor) {
  head.replies["8265/api/version"] = answer(R"({"ray_version": "2.61.0"})");
  for (const char* state : {"RUNNING", "PENDING_MIGRATION", "STOPPING"}) {
    serve_on({"next"}, 0, state);
    EXPECT_THAT(load().ending, ElementsAre(HasSubstr("which Serve moves"))) << state;
    EXPECT_EQ(load().lost.size() + load().moves.size(), 0U);
  }
}

TEST_F(WorkerLoad, ATaskThatIsNotListedIsNotAbsent) {
  const auto with_bundle = [](double free) {
    return node("next", 4,
                amount(5, "CPU", 1) + amount(5, "CPU_group_ab", 1) + amount(4, "CPU_group_ab", free) +
                    amount(5, "CPU_group_0_ab", 1));
  };
  nodes = with_bundle(1);
  EXPECT_THAT(load().ending, IsEmpty());
  for (const std::string& busy :
       {with_bundle(0), node("next", 4, protobuf::bytes_field(12, "Busy workers on node."))}) {
    nodes = busy;
    EXPECT_THAT(load().ending, ElementsAre("tasks that Ray does not list"));
  }
  nodes = node("next", 4);
  for (const char* gap : {R"("warnings": ["the query failed"])", R"("num_after_truncation": 10000)"}) {
    head.replies["8265/api/v0/tasks"] = answer(R"({"data": {"result": {"result": [], )" + std::string(gap) + "}}}");
    EXPECT_THAT(load().ending, ElementsAre("tasks that Ray does not list"));
  }
}

TEST_F(WorkerLoad, NoReplicaIsStoppedToStarveBehindTasks) {
  const auto with_free = [](const char* name, double cpus) {
    return node(name, 1, amount(5, "CPU", 2) + amount(4, "CPU", cpus));
  };
  serve_on({"next", "next"}, 0.25);
  nodes = with_free("next", 0.5) + with_free("other", 1);
  EXPECT_THAT(load().crowded, ElementsAre(HasSubstr("no other node has room")));
  nodes = with_free("next", 0.5) + with_free("other", 1.25);
  EXPECT_EQ(load().moves.size(), 1U);
}

TEST_F(WorkerLoad, TasksObjectsAndDriversCount) {
  nodes = node("next", 4, amount(5, "CPU", 2) + amount(4, "CPU", 1) + amount(5, "object_store_memory", 9));
  EXPECT_THAT(load().ending, ElementsAre(HasSubstr("tasks"), HasSubstr("objects")));
  add_actor("_ray_internal_holder", "next", amount(28, "CPU", 1));
  EXPECT_THAT(load().ending, ElementsAre(HasSubstr("objects")));
  head.replies["8265/api/jobs/"] = answer(R"([{"submission_id": "fit", "driver_node_id": "6e657874"}])");
  EXPECT_THAT(load().lost, ElementsAre("the driver of Ray job fit"));
}

TEST_F(WorkerLoad, APodIsNeverTakenForAnotherNodeOrForNone) {
  const auto at_its_address = [](const std::string& more) {
    return node("", 1, protobuf::bytes_field(10, "10.0.0.7") + more);
  };
  for (const std::string& listed : {node("other", 1), node("next", 9), at_its_address("") + at_its_address(""),
                                    at_its_address(amount(5, "node:__internal_head__", 1))}) {
    nodes = listed;
    EXPECT_THAT(error_of([&] { load(); }), HasSubstr("which node pod/next is"));
  }
  nodes = node("next", 2);
  EXPECT_EQ(load().nodes.at(0).intake, model::WorkerLoad::Intake::Gone);
}

TEST(LastUse, OfSparkGoesByTheServersOwnClockAndZoneAndLeavesOurQueriesOut) {
  using namespace std::chrono_literals;
  // The server has run for five hours.
  const auto last_use = [](const std::string& started, const std::vector<std::vector<std::string>>& requests,
                           const std::string& jobs = "[]") {
    AskedServer server = idle_spark();
    server.waiver.idle_for = 0s;
    server.replies["4040/api/v1/applications"] =
        answer(R"([{"id": "app", "attempts": [{"startTime": "2026-01-02T00:00:00.400GMT", "duration": 17999600}]}])");
    server.replies[spark_jobs] = answer(jobs);
    server.replies[spark_jobs + "?"] = answer("[]");
    server.replies["4040/connect/"] = answer(
        "<html><li><b>Started at: </b>" + started + "</li><h4>0 session(s) are online, running 0 Request(s)</h4>" +
        table_of("sqlstat", {"User", "State", "Close Time"}, requests) + "</html>");
    const model::Work work = server.work();
    EXPECT_EQ(work.state, WorkState::None);
    if (!work.last_use) return work.why_no_last_use;
    return format_duration(work.last_use->idle.time) + (work.last_use->idle.may_be_longer ? "+ " : " ") +
           work.last_use->by;
  };
  const std::string utc = "2026/01/02 00:00:00";
  const std::vector<std::string> ours{"kubectl-sparkops", "CLOSED", "2026/01/02 04:59:00"};
  EXPECT_EQ(last_use(utc, {ours}), "4h59m ");
  EXPECT_EQ(last_use(utc, {{"ana", "CLOSED", "2026/01/02 01:59:59"}, ours}), "3h ana");
  EXPECT_EQ(last_use(utc, {}, R"([{"completionTime": "2026-01-02T04:50:00.000GMT"}])"), "10m ");
  EXPECT_EQ(last_use("2026/01/02 05:30:00", {{"ana", "CLOSED", "2026/01/02 09:59:59"}}), "30m ana");
  EXPECT_EQ(last_use("2026/01/01 16:00:00", {{"ana", "CLOSED", "2026/01/01 17:59:59"}}), "2h+ ana");
  EXPECT_THAT(last_use("soon", {ours}), HasSubstr("which time zone"));
  EXPECT_THAT(last_use(utc, {{"ana", "CLOSED", "noon"}}), HasSubstr("when each request ended"));
  EXPECT_THAT(last_use(utc, std::vector(190, ours)), HasSubstr("which request was its last"));
}

TEST(LastUse, OfRayIsItsLastJobOrDriverAndWhatIsUnknownCountsAsWork) {
  using namespace std::chrono_literals;
  AskedServer head = idle_ray();
  head.pod.meta.created = Time(1000s);
  head.pod.containers.clear();
  head.waiver.idle_for = 0s;
  head.replies["8265/api/jobs/"] = answer(R"([{"submission_id": "train", "status": "FAILED", "end_time": 2000000}])");
  const auto items_within = [&](Duration idle_for) {
    model::Work work = head.work();
    model::count_recent_use(idle_for, work);
    return work.items;
  };
  EXPECT_EQ(occupancy_of(head.work()), model::Occupancy::Unknown);
  EXPECT_THAT(items_within(1s), ElementsAre("a use whose time is unknown"));
  head.replies["8265/api/component_activities"] =
      answer(R"({"driver": {"timestamp": 9200.0, "last_activity_at": 1999}})");
  EXPECT_EQ(head.work().last_use.value().by, "job train");
  EXPECT_THAT(items_within(2h), IsEmpty());
  head.replies["8265/api/component_activities"] =
      answer(R"({"driver": {"timestamp": 9200.0, "last_activity_at": 9140}})");
  EXPECT_EQ(head.work().last_use.value().by, "");
  EXPECT_THAT(items_within(2h), ElementsAre("a use 1m ago"));
}

}  // namespace sparkops::testing
