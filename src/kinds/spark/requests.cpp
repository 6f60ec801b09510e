#include "kinds/spark/requests.hpp"

#include <algorithm>
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::spark {
namespace {

std::optional<Request::State> parse_request_state(std::string_view state) {
  if (text::is_one_of(state, {"RUNNING", "STARTED", "COMPILED", "READY"})) return Request::State::Running;
  if (state == "FINISHED") return Request::State::Finished;
  if (text::is_one_of(state, {"CLOSED", "CANCELED", "FAILED", "TIMEDOUT"})) return Request::State::Over;
  return std::nullopt;
}

/// "2026/01/02 03:04:05"
std::optional<Time> parse_page_time(const std::string& words) {
  return parse_time(text::replace_all(text::replace_all(words, "/", "-"), " ", "T") + "Z");
}

/// The latest of the columns' times. A page writes nothing for what is yet to happen.
std::optional<Time> latest_in(const Row& row, std::initializer_list<const char*> headings) {
  std::optional<Time> latest;
  for (const char* heading : headings) {
    const std::string words = cell(row, heading);
    if (words.empty()) continue;
    const auto time = parse_page_time(words);
    if (!time) return std::nullopt;
    latest = std::max(latest, time);
  }
  return latest;
}

std::optional<Time> latest_at(const Json& object, std::initializer_list<const char*> keys) {
  constexpr std::int64_t year_3000 = 32'503'680'000'000;
  std::int64_t latest = 0;
  for (const char* key : keys) latest = std::max(latest, json::integer(object, key).value_or(0));
  return latest > 0 && latest < year_3000 ? std::optional(Time(Duration(latest))) : std::nullopt;
}

}  // namespace

std::optional<Duration> milliseconds_at(const Json& object, std::string_view key) {
  const auto count = json::integer(object, key);
  return count >= 0 && count < Duration(std::chrono::years(1000)).count() ? std::optional(Duration(*count))
                                                                          : std::nullopt;
}

bool Request::is_leftover() const {
  // Our own test query is nobody's work, and one that was cancelled can look as if it ran for ever.
  if (user == product_name || is_farewell()) return true;
  // Each batch of a stream marks the request that started it as running again. Streams are listed from their own page.
  return statement.starts_with("write_stream_operation_start {") && has_run_query;
}

std::optional<Requests> requests_on_page(const Page& page) {
  const auto sessions = page.number_before(sessions_heading);
  const auto running = page.number_after(std::string(sessions_heading) + " running ");
  const auto kept = std::max(page.number_after("Request Statistics ("), page.number_after("SQL Statistics ("));
  const std::vector<Row>& rows = page.table("sqlstat");
  if (!sessions || !running || (kept > 0 && rows.empty()) || page.mentions("Error while rendering"))
    return std::nullopt;

  Requests listed{.session_count = *sessions,
                  .running_count = *running,
                  .lists_all_kept = kept <= std::ssize(rows),
                  .is_from_page = true,
                  .server_started = parse_page_time(page.value_of("Started at:"))};
  for (const Row& row : page.table("sessionstat")) {
    if (!row.contains("Finish Time") || !cell(row, "Finish Time").empty()) continue;
    listed.sessions.push_back({.id = cell(row, "Session ID"),
                               .user = cell(row, "User"),
                               .age = parse_spoken_duration(cell(row, "Duration")),
                               .request_count = text::to_integer(cell(row, "Total Execute")),
                               .started = latest_in(row, {"Start Time"})});
  }
  for (const Row& row : rows) {
    const auto state = parse_request_state(cell(row, "State"));
    if (!state) return std::nullopt;
    listed.requests.push_back({.state = *state,
                               .id = cell(row, "Operation ID"),
                               .user = cell(row, "User"),
                               .session = cell(row, "Session ID"),
                               .age = parse_spoken_duration(cell(row, "Duration")),
                               .statement = cell(row, "Statement"),
                               .has_run_query = !cell(row, "SQL Query ID").empty(),
                               .last_change = latest_in(row, {"Start Time", "Finish Time", "Close Time"})});
    // The server closes a farewell only when its session expires.
    if (Request& added = listed.requests.back(); added.is_farewell())
      added.last_change = latest_in(row, {"Start Time", "Finish Time"});
  }
  return listed;
}

std::optional<Requests> requests_from_api(const Json& sessions, const Json& operations) {
  if (!sessions.is_array() || !operations.is_array()) return std::nullopt;
  Requests listed;
  for (const Json& session : sessions) {
    if (json::integer(session, "finishTimestamp") > 0) continue;
    ++listed.session_count;
    listed.sessions.push_back({.id = json::text(session, "sessionId"),
                               .user = json::text(session, "userId"),
                               .age = milliseconds_at(session, "totalTime"),
                               .request_count = json::integer(session, "totalExecution"),
                               .started = latest_at(session, {"startTimestamp"})});
  }
  for (const Json& operation : operations) {
    const auto state = parse_request_state(json::text(operation, "state"));
    if (!state) return std::nullopt;
    if (state == Request::State::Running) ++listed.running_count;
    listed.requests.push_back(
        {.state = *state,
         .id = json::text(operation, "operationId"),
         .user = json::text(operation, "userId"),
         .session = json::text(operation, "sessionId"),
         .age = milliseconds_at(operation, "duration"),
         .statement = text::collapse_spaces(json::text(operation, "statement")),
         .has_run_query = !json::list(operation, "sqlExecIds").empty(),
         .last_change = latest_at(operation, {"startTimestamp", "finishTimestamp", "closeTimestamp"})});
    if (Request& added = listed.requests.back(); added.is_farewell())
      added.last_change = latest_at(operation, {"startTimestamp", "finishTimestamp"});
  }
  return listed;
}

}  // namespace sparkops::spark
