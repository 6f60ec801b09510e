#include "sparkops/kinds/spark/ui.hpp"

#include <algorithm>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/kinds/spark/page.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::spark {
namespace {

using Outcome = model::PodReply::Outcome;
using model::UseType;
using model::Work;

// What is not closed yet sorts first, so the first page has it.
const std::string thrift_page =
    "/sqlserver/?sessionstat.sort=Finish+Time&sessionstat.desc=false&sessionstat.pageSize=1000";
const std::string connect_page =
    "/connect/?sqlstat.sort=Close+Time&sqlstat.desc=false&sqlstat.pageSize=1000"
    "&sessionstat.sort=Finish+Time&sessionstat.desc=false&sessionstat.pageSize=1000";
constexpr std::string_view sessions_heading = "session(s) are online,";

/// What comes between the two, or nothing.
std::string between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return std::string(text.substr(0, text.find(end)));
}

/// These stay open with nothing to lose. PySpark sends the first as it exits, and never releases it. Each batch of a
/// stream marks the request that started it as running again, for good; the streams' own page tells the truth.
/// Our own proof is nobody's work, and one that was cancelled may look as if it ran for ever.
bool is_leftover(Row& request) {
  const std::string& statement = request["Statement"];
  return request["User"] == product_name || statement.starts_with("ml_command { clean_cache {") ||
         (statement.starts_with("write_stream_operation_start {") && !request["SQL Query ID"].empty());
}

/// From protobuf's text format.
std::string unescaped(std::string_view quoted) {
  std::string plain;
  for (std::size_t at = 0; at < quoted.size(); ++at) {
    const bool is_escape = quoted[at] == '\\' && at + 1 < quoted.size();
    if (is_escape) ++at;
    plain += is_escape && quoted[at] == 'n' ? '\n' : quoted[at];
  }
  return plain;
}

/// A Connect request is shown as its whole plan, of which people know the SQL.
model::Use statement_in(Row& request) {
  const std::string sql = between(request["Statement"], "sql { query: \"", "\" ");
  return {.type = UseType::Statement,
          .name = request["Operation ID"],
          .user = request["User"],
          .session = request["Session ID"],
          .state = request["State"],
          .age = parse_spoken_duration(request["Duration"]),
          .detail = redact::statement(sql.empty() ? request["Statement"] : unescaped(sql))};
}

/// Returns how many are open. The heading's count has leftovers, and lacks those whose result is still being fetched.
std::int64_t add_statements(std::string_view page, const std::function<bool()>& awaits_results, std::int64_t by_heading,
                            Work& work) {
  std::int64_t fetching = 0;
  for (Row& request : read_table(page, "sqlstat")) {
    const bool is_running = text::is_one_of(request["State"], {"RUNNING", "STARTED", "COMPILED", "READY"});
    const bool is_fetching = request["State"] == "FINISHED" && awaits_results();
    if (is_leftover(request)) {
      if (is_running) --by_heading;
    } else if (is_running || is_fetching) {
      work.uses.push_back(statement_in(request));
      if (is_fetching) ++fetching;
    }
  }
  return std::max<std::int64_t>(by_heading, 0) + fetching;
}

/// A script that exits without stop() leaves its session open for an hour, so no rollout waits for one.
void add_sessions(std::string_view page, Work& work) {
  const std::string_view heading = page.substr(page.rfind('>', page.find(sessions_heading)) + 1);
  std::int64_t missing = number_after(heading, "").value_or(0);
  for (Row& session : read_table(page, "sessionstat")) {
    if (!session.contains("Finish Time") || !session["Finish Time"].empty()) continue;
    --missing;
    if (session["User"] == product_name) continue;  // Our own proof's.
    work.uses.push_back({.type = UseType::Session,
                         .name = session["Session ID"],
                         .user = session["User"],
                         .session = session["Session ID"],
                         .state = "OPEN",
                         .age = parse_spoken_duration(session["Duration"]),
                         .detail = "statements so far: " + session["Total Execute"],
                         .awaited = false});
  }
  if (missing > 0)
    work.unlisted.push_back({UseType::Session, fmt::format("the Spark UI counts {} more than it lists", missing)});
}

model::Use job_in(const Json& job, Time now) {
  const std::string tags = text::join(json::strings(job, "jobTags"), "\n");
  const std::string description = json::text(job, "description");
  const std::string submitted = text::replace_all(json::text(job, "submissionTime"), "GMT", "Z");
  const std::string progress = fmt::format("{} of {} tasks done", json::integer(job, "numCompletedTasks").value_or(0),
                                           json::integer(job, "numTasks").value_or(0));
  // Connect describes a job by the start of its request, which says nothing.
  const bool is_described = !description.empty() && !description.starts_with("Spark Connect - ");
  return {.type = UseType::Job,
          .name = std::to_string(json::integer(job, "jobId").value_or(0)),
          .user = between(tags, "SparkConnect_OperationTag_User_", "_Session_"),
          .session = between(tags, "_Session_", "_Operation_"),
          .state = "RUNNING",
          .age = inquiry::age_at(now, parse_time(submitted)),
          .detail = progress + (is_described ? ": " + text::cut(redact::statement(description), '\n').first : "")};
}

bool is_whole_page(const model::PodReply& reply) {
  return inquiry::is_ok(reply) && text::contains(reply.body, "</html>");
}

/// The UI sends a path that no tab has claimed on to its list of jobs.
bool is_missing_tab(const model::PodReply& reply) {
  return reply.outcome == Outcome::Answered && (reply.status == 302 || reply.status == 404);
}

class Ui {
 public:
  Ui(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf, Front front)
      : access_(access), driver_(driver), container_(container), conf_(conf), front_(front) {}

  void list_jobs(Work& work, Time now) {
    const model::PodReply reply = get("/api/v1/applications");
    const Json applications = array_in(reply);
    if (applications.empty()) fail("jobs", reply);
    for (const Json& application : applications) {
      const std::string id = text::url_encode(json::text(application, "id"));
      for (const Json& job : array_in(get("/api/v1/applications/" + id + "/jobs?status=running"))) {
        if (model::Use use = job_in(job, now); use.user != product_name)
          work.items.push_back("Spark job " + work.uses.emplace_back(std::move(use)).name);
      }
    }
  }

  /// The REST API has nothing on them. Their tab is there before the first starts, and its heading while any runs.
  void list_streams(Work& work) {
    constexpr std::string_view heading = "Active Streaming Queries (";
    if (text::lower(text::trim(setting(conf_, "spark.sql.streaming.ui.enabled"))) == "false")
      throw Error(Fault::Failed, "", "spark.sql.streaming.ui.enabled is false, so streaming queries are not listed");
    const model::PodReply reply = get("/StreamingQuery/");
    if (is_missing_tab(reply)) return;
    const auto active = text::contains(reply.body, heading) ? number_after(reply.body, heading) : 0;
    if (!is_whole_page(reply) || !text::contains(reply.body, "Streaming Quer") || !active)
      fail("streaming queries", reply);
    if (*active > 0) work.items.push_back(fmt::format("{} streaming {}", *active, *active == 1 ? "query" : "queries"));
    std::vector<Row> streams = read_table(reply.body, "active-table");
    for (Row& stream : streams) {
      work.uses.push_back({.type = UseType::Stream,
                           .name = stream["ID"],
                           .state = stream["Status"],
                           .age = parse_spoken_duration(stream["Duration"]),
                           .detail = stream["Name"]});
    }
    if (std::ssize(streams) < *active) work.unlisted.push_back({UseType::Stream, "the Spark UI lists only some"});
  }

  /// A request has no Spark job while it is planned, runs on the driver, or sends its result.
  void list_requests(Work& work, const model::Waiver& waiver) {
    if (front_ == Front::None) return;
    const bool is_connect = front_ == Front::Connect;
    const std::string noun = is_connect ? "Connect operation" : "SQL statement";
    const model::PodReply reply = get(is_connect ? connect_page : thrift_page);
    if (is_missing_tab(reply) && front_refuses()) return;
    const auto count = number_after(reply.body, sessions_heading);
    if (!is_whole_page(reply) || !count || text::contains(reply.body, "<p>Error while rendering"))
      fail(noun + "s", reply);
    add_sessions(reply.body, work);
    std::optional<bool> awaits;
    const auto awaits_results = [&] {
      if (!awaits) awaits = is_connect && (!waiver.unfetched_results || may_be_sending());
      return *awaits;
    };
    const std::int64_t open = add_statements(reply.body, awaits_results, *count, work);
    if (open > 0) work.items.push_back(text::count(static_cast<std::size_t>(open), noun));
    if (open == 0 && is_connect && may_have_forgotten(reply.body) && may_be_sending())
      work.items.emplace_back("a Connect result that may be on its way to a client");
    if (std::ranges::count(work.uses, UseType::Statement, &model::Use::type) < open)
      work.unlisted.push_back({UseType::Statement, "the Spark UI lists only some"});
  }

  /// A port that is bound to loopback refuses us while it serves a sidecar.
  bool front_refuses() {
    if (front_ == Front::None) return false;
    const bool is_connect = front_ == Front::Connect;
    const char* host = is_connect ? "spark.connect.grpc.binding.address" : "spark.hive.server2.thrift.bind.host";
    return !model::is_loopback(setting(conf_, host)) &&
           inquiry::is_yet_to_listen(access_, driver_, container_,
                                     is_connect ? connect_port(conf_) : thrift_port(conf_));
  }

  [[nodiscard]] bool refused() const { return refused_; }

 private:
  /// Past its limit Connect drops the tenth of its rows that finished first, though a client may still fetch one.
  [[nodiscard]] bool may_have_forgotten(std::string_view page) const {
    constexpr int page_size = 1000;
    const int kept = std::min(number(conf_, "spark.sql.connect.ui.retainedStatements", 200), page_size);
    return std::ssize(read_table(page, "sqlstat")) >= kept - std::max(kept / 10, 1);
  }

  /// Connect has a thread for each result that is on its way to a client.
  bool may_be_sending() {
    const Json applications = json::parse_or_null(get("/api/v1/applications").body);
    if (json::list(applications).empty()) return true;
    const std::string id = text::url_encode(json::text(applications.front(), "id"));
    const Json threads = json::parse_or_null(get("/api/v1/applications/" + id + "/executors/driver/threads").body);
    return json::list(threads).empty() || std::ranges::any_of(threads, [](const Json& thread) {
             return json::text(thread, "threadName").starts_with("SparkConnectGRPCSender");
           });
  }

  model::PodReply get(const std::string& path) {
    if (silence_) return *silence_;
    model::PodReply reply = access_.list(driver_, pages_port(conf_), path);
    refused_ = reply.outcome == Outcome::Closed;
    if (reply.outcome == Outcome::Blocked) silence_ = reply;
    return reply;
  }

  [[nodiscard]] Json array_in(const model::PodReply& reply) const {
    Json answer = json::parse_or_null(reply.body);
    if (!inquiry::is_ok(reply) || !answer.is_array()) fail("jobs", reply);
    return answer;
  }

  [[noreturn]] void fail(std::string_view listing, const model::PodReply& reply) const {
    inquiry::unreadable(fmt::format("the Spark UI on port {}", pages_port(conf_).number), listing, reply);
  }

  model::PodAccess& access_;
  const api::Pod& driver_;
  const Json& container_;
  const Conf& conf_;
  Front front_;
  bool refused_ = false;
  std::optional<model::PodReply> silence_;  // It is not waited for twice in one look.
};

}  // namespace

bool connect_serves(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf) {
  const Outcome outcome = inquiry::greet_grpc(access, driver, connect_port(conf));
  if (outcome != Outcome::Blocked) return outcome == Outcome::Http2;
  return inquiry::vouched_for(access, driver, container, "Spark Connect server started");
}

bool thrift_serves(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf) {
  constexpr std::string_view started = "HiveThriftServer2 started";
  const Outcome outcome = access.knock(driver, thrift_port(conf)).outcome;
  if (outcome == Outcome::Closed) return false;
  if (outcome == Outcome::Blocked) return inquiry::vouched_for(access, driver, container, started);
  // Thrift has no answer to a GET that we could know it by. Its tab is added once it listens.
  const model::PodReply tab = access.check(driver, pages_port(conf), thrift_page);
  return (inquiry::is_ok(tab) && text::contains(tab.body, sessions_heading)) ||
         text::contains(access.logs(driver, json::text(container, "name")), started);
}

bool ui_serves(model::PodAccess& access, const api::Pod& driver, const Conf& conf) {
  if (conf.contains("spark.ui.enabled") && !is_on(conf, "spark.ui.enabled")) return driver.ready;
  const model::PodReply reply = access.check(driver, pages_port(conf), "/api/v1/version");
  return reply.outcome == Outcome::Blocked ? driver.ready : reply.outcome == Outcome::Answered && reply.status < 500;
}

bool history_serves(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf) {
  constexpr std::string_view started = "Bound HistoryServer";
  const model::PodReply reply = access.check(server, pages_port(conf, "historyServer"), "/api/v1/version");
  if (reply.outcome == Outcome::Blocked) return inquiry::vouched_for(access, server, container, started);
  if (inquiry::is_ok(reply) && json::parse_or_null(reply.body).contains("spark")) return true;
  // A login filter may have answered in its place.
  return reply.outcome == Outcome::Answered && reply.status < 500 &&
         text::contains(access.logs(server, json::text(container, "name")), started);
}

Work running_work(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf,
                  Front front, const model::Waiver& waiver, Time now) {
  Ui ui(access, driver, container, conf, front);
  Work work;
  // Requests come first: one that starts a job or a stream and ends meanwhile is then seen either way.
  const inquiry::Listing front_listing{{UseType::Session, UseType::Statement},
                                       [&](Work& found) { ui.list_requests(found, waiver); }};
  inquiry::read_all({front_listing}, work);
  if (ui.refused() && ui.front_refuses())
    return {.state = Work::State::None,
            .why = "it has not been Ready yet, and its own port and its UI both refuse connections"};
  const auto requests = std::ssize(work.items);
  inquiry::read_all({{{UseType::Job}, [&](Work& found) { ui.list_jobs(found, now); }},
                     {{UseType::Stream}, [&](Work& found) { ui.list_streams(found); }}},
                    work);
  std::ranges::rotate(work.items, work.items.begin() + requests);  // A job is the more telling.
  return work.state == Work::State::None ? inquiry::last_look(front_listing, std::move(work)) : work;
}

}  // namespace sparkops::spark
