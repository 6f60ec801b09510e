#include "sparkops/kinds/spark/ui.hpp"

#include <algorithm>
#include <limits>

#include "kinds/spark/last_use.hpp"
#include "kinds/spark/plan_summary.hpp"
#include "kinds/spark/requests.hpp"
#include "kinds/spark/sessions.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::spark {
namespace {

using Outcome = model::PodReply::Outcome;
using model::UseType;
using model::Work;

// These sort what is still open to the top, so that the first page of each table has it.
const std::string thrift_page =
    "/sqlserver/?sqlstat.pageSize=1000&sessionstat.sort=Finish+Time&sessionstat.desc=false&sessionstat.pageSize=1000";
const std::string connect_page =
    "/connect/?sqlstat.sort=Close+Time&sqlstat.desc=false&sqlstat.pageSize=1000"
    "&sessionstat.sort=Finish+Time&sessionstat.desc=false&sessionstat.pageSize=1000";
constexpr std::array first_with_connect_api{4, 3, 0};

/// Returns how many requests a rollout waits for: those that run, and if `awaits_results` those that may still be
/// fetched.
std::int64_t add_statements(const Requests& listed, Front front, const std::function<bool()>& awaits_results,
                            Work& work) {
  std::int64_t unlisted = listed.running_count;
  std::int64_t open = 0;
  for (const Request& request : listed.requests) {
    const bool is_running = request.state == Request::State::Running;
    if (is_running) --unlisted;
    if (request.state == Request::State::Over || request.is_leftover() || (!is_running && !awaits_results())) continue;
    ++open;
    work.uses.push_back(
        {.type = UseType::Statement,
         .name = request.id,
         .user = request.user,
         .session = request.session,
         .state = is_running ? "RUNNING" : "FINISHED",
         .age = request.age,
         .detail = front == Front::Connect ? summarise_plan(request.statement) : redact::statement(request.statement)});
  }
  if (unlisted > 0)
    work.unlisted.push_back({UseType::Statement, "the Spark UI lists only some of the running statements"});
  return open + std::clamp<std::int64_t>(unlisted, 0, std::numeric_limits<int>::max());
}

model::Use job_in(const Json& job, Time now) {
  const std::string description = json::text(job, "description");
  const std::string progress = fmt::format("{} of {} tasks done", json::integer(job, "numCompletedTasks").value_or(0),
                                           json::integer(job, "numTasks").value_or(0));
  // Connect describes a job by the start of its request, which says nothing.
  const bool is_described = !description.empty() && !description.starts_with("Spark Connect - ");
  return {.type = UseType::Job,
          .name = std::to_string(json::integer(job, "jobId").value_or(0)),
          .user = user_of_job(job),
          .session = session_of_job(job),
          .state = "RUNNING",
          .age = inquiry::age_at(now, time_of_job(job, "submissionTime")),
          .detail = progress + (is_described ? ": " + text::cut(redact::statement(description), '\n').first : "")};
}

std::optional<Page> page_in(const model::PodReply& reply) {
  return inquiry::is_ok(reply) ? read_page(reply.body) : std::nullopt;
}

Json json_in(const model::PodReply& reply) {
  return inquiry::is_ok(reply) ? json::parse_or_null(reply.body) : Json();
}

std::string path_of(const Json& application) {
  return "/api/v1/applications/" + text::url_encode(json::text(application, "id"));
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
    const Json listed = array_in(applications());
    if (listed.empty()) fail("jobs", applications());
    for (const Json& application : listed) {
      for (const Json& job : array_in(get(path_of(application) + "/jobs?status=running"))) {
        if (model::Use use = job_in(job, now); use.user != product_name)
          work.items.push_back("Spark job " + work.uses.emplace_back(std::move(use)).name);
      }
    }
  }

  /// The REST API has no streaming queries. Their tab appears before the first starts, and has the heading while any
  /// runs.
  void list_streams(Work& work) {
    constexpr std::string_view heading = "Active Streaming Queries";
    if (text::lower(text::trim(setting(conf_, "spark.sql.streaming.ui.enabled"))) == "false")
      throw Error(Fault::Failed, "", "spark.sql.streaming.ui.enabled is false, so streaming queries are not listed");
    const model::PodReply reply = get("/StreamingQuery/");
    if (is_missing_tab(reply)) return;
    has_had_streams_ = true;
    const std::optional<Page> page = page_in(reply);
    if (!page || !page->mentions("Streaming Quer")) fail("streaming queries", reply);
    const std::vector<Row>& streams = page->table("active-table");
    const auto active = page->mentions(heading) ? page->number_after(std::string(heading) + " (") : 0;
    if (!active || *active < std::ssize(streams)) fail("streaming queries", reply);
    if (*active > 0) work.items.push_back(fmt::format("{} streaming {}", *active, *active == 1 ? "query" : "queries"));
    for (const Row& stream : streams) {
      work.uses.push_back({.type = UseType::Stream,
                           .name = cell(stream, "ID"),
                           .state = cell(stream, "Status"),
                           .age = parse_spoken_duration(cell(stream, "Duration")),
                           .detail = cell(stream, "Name")});
    }
    if (std::ssize(streams) < *active)
      work.unlisted.push_back({UseType::Stream, "the Spark UI lists only some of the streaming queries"});
  }

  /// A request has no Spark job while it is planned, runs on the driver, or sends its result.
  void list_requests(Work& work, const model::Waiver& waiver, Time now) {
    if (front_ == Front::None) return;
    const bool is_connect = front_ == Front::Connect;
    const std::string noun = is_connect ? "Connect operation" : "SQL statement";
    std::optional<Requests> listed = is_connect ? ask_connect_api() : std::nullopt;
    if (!listed) {
      const model::PodReply reply = get(is_connect ? connect_page : thrift_page);
      if (is_missing_tab(reply) && front_refuses()) return;
      if (const std::optional<Page> page = page_in(reply)) listed = requests_on_page(*page);
      if (!listed) fail(noun + "s", reply);
    }
    std::optional<bool> awaits;
    const auto awaits_results = [&] {
      if (!awaits) awaits = is_connect && (!waiver.unfetched_results || may_be_sending());
      return *awaits;
    };
    const std::int64_t open = add_statements(*listed, front_, awaits_results, work);
    if (open > 0) work.items.push_back(text::count(static_cast<std::size_t>(open), noun));
    if (open == 0 && is_connect && may_have_forgotten(*listed) && may_be_sending())
      work.items.emplace_back("a Connect result that may be on its way to a client");
    add_sessions(*listed, waiver, now, work);
    requests_ = std::move(listed);
  }

  /// Goes by the requests that were listed last. A stream, and a driver with no front, also work between requests.
  model::LastUse last_use() {
    const Json application = array_in(applications()).front();
    UseRecords records(application);
    if (requests_) records.add_requests(*requests_, may_have_forgotten(*requests_));
    if (!requests_ || has_had_streams_) {
      const model::PodReply jobs = get(path_of(application) + "/jobs");
      if (!inquiry::is_ok(jobs)) fail("jobs", jobs);
      records.add_jobs(jobs.body);
    }
    return records.last_use();
  }

  /// Whether the server has yet to listen for clients. On loopback it would refuse us even while it serves a sidecar.
  bool front_refuses() {
    if (front_ == Front::None) return false;
    const bool is_connect = front_ == Front::Connect;
    const char* host = is_connect ? "spark.connect.grpc.binding.address" : "spark.hive.server2.thrift.bind.host";
    return !net::is_loopback(setting(conf_, host)) &&
           inquiry::is_yet_to_listen(access_, driver_, container_,
                                     is_connect ? connect_port(conf_) : thrift_port(conf_));
  }

  [[nodiscard]] bool refused() const { return refused_; }

 private:
  /// Empty where the page has to be read instead, which every release has.
  std::optional<Requests> ask_connect_api() {
    const Json listed = json_in(applications());
    if (json::list(listed).size() != 1 || json::list(listed.front(), "attempts").empty()) return std::nullopt;
    const std::string version = json::text(json::list(listed.front(), "attempts").front(), "appSparkVersion");
    if (model::parse_version(version) < first_with_connect_api) return std::nullopt;
    const Json sessions = json_in(get(path_of(listed.front()) + "/connect/sessions"));
    const Json operations = json_in(get(path_of(listed.front()) + "/connect/operations"));
    // The API also answers with an empty list before Connect has begun to record anything. Its tab is missing then.
    return operations.empty() ? std::nullopt : requests_from_api(sessions, operations);
  }

  /// Past its limit the server drops the tenth of its rows that finished first, though a client may still fetch one.
  [[nodiscard]] bool may_have_forgotten(const Requests& listed) const {
    constexpr int page_size = 1000;
    const char* key = front_ == Front::Connect ? "spark.sql.connect.ui.retainedStatements"
                                               : "spark.sql.thriftserver.ui.retainedStatements";
    const int kept = std::min(number(conf_, key, 200), page_size);
    return std::ssize(listed.requests) >= kept - std::max(kept / 10, 1);
  }

  /// Connect has a thread for each result that is on its way to a client.
  bool may_be_sending() {
    const Json listed = json_in(applications());
    if (json::list(listed).empty()) return true;
    const Json threads = json_in(get(path_of(listed.front()) + "/executors/driver/threads"));
    return json::list(threads).empty() || std::ranges::any_of(threads, [](const Json& thread) {
             return json::text(thread, "threadName").starts_with("SparkConnectGRPCSender");
           });
  }

  const model::PodReply& applications() {
    if (!applications_) applications_ = get("/api/v1/applications");
    return *applications_;
  }

  model::PodReply get(const std::string& path) {
    if (silence_) return *silence_;
    model::PodReply reply = access_.list(driver_, pages_port(conf_), path);
    refused_ = reply.outcome == Outcome::Closed;
    if (reply.outcome == Outcome::Blocked) silence_ = reply;
    return reply;
  }

  [[nodiscard]] Json array_in(const model::PodReply& reply) const {
    Json answer = json_in(reply);
    if (!answer.is_array()) fail("jobs", reply);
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
  bool has_had_streams_ = false;
  std::optional<Requests> requests_;
  std::optional<model::PodReply> applications_;
  std::optional<model::PodReply> silence_;  // A UI that could not be reached is not waited for a second time.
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
  // Thrift's own port gives no recognisable answer to a GET, but its tab appears in the UI once it listens.
  const std::optional<Page> tab = page_in(access.check(driver, pages_port(conf), thrift_page));
  return (tab && tab->mentions(sessions_heading)) ||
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
                                       [&](Work& found) { ui.list_requests(found, waiver, now); }};
  inquiry::read_all({front_listing}, work);
  if (ui.refused() && ui.front_refuses())
    return {.state = Work::State::None,
            .why = "it has not been Ready yet, and its own port and its UI both refuse connections"};
  const auto requests = std::ssize(work.items);
  inquiry::read_all({{{UseType::Job}, [&](Work& found) { ui.list_jobs(found, now); }},
                     {{UseType::Stream}, [&](Work& found) { ui.list_streams(found); }}},
                    work);
  std::ranges::rotate(work.items, work.items.begin() + requests);  // Jobs are named first, since they say more.
  if (work.state == Work::State::None) work = inquiry::last_look(front_listing, std::move(work));
  if (waiver.idle_for) inquiry::add_last_use([&] { return ui.last_use(); }, work);
  return work;
}

}  // namespace sparkops::spark
