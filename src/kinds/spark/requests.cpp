#include "kinds/spark/requests.hpp"

#include "sparkops/base/text.hpp"

namespace sparkops::spark {
namespace {

std::optional<Request::State> parse_request_state(std::string_view state) {
  if (text::is_one_of(state, {"RUNNING", "STARTED", "COMPILED", "READY"})) return Request::State::Running;
  if (state == "FINISHED") return Request::State::Finished;
  if (text::is_one_of(state, {"CLOSED", "CANCELED", "FAILED", "TIMEDOUT"})) return Request::State::Over;
  return std::nullopt;
}

std::optional<Duration> milliseconds_at(const Json& object, std::string_view key) {
  const auto count = json::integer(object, key);
  return count >= 0 ? std::optional(Duration(*count)) : std::nullopt;
}

}  // namespace

std::optional<Requests> requests_on_page(const Page& page) {
  const auto sessions = page.number_before(sessions_heading);
  const auto running = page.number_after(std::string(sessions_heading) + " running ");
  const bool has_history = page.number_after("Request Statistics (") > 0 || page.number_after("SQL Statistics (") > 0;
  const std::vector<Row>& rows = page.table("sqlstat");
  if (!sessions || !running || (has_history && rows.empty()) || page.mentions("Error while rendering"))
    return std::nullopt;

  Requests listed{.session_count = *sessions, .running_count = *running};
  for (const Row& row : page.table("sessionstat")) {
    if (!row.contains("Finish Time") || !cell(row, "Finish Time").empty()) continue;
    listed.sessions.push_back({.id = cell(row, "Session ID"),
                               .user = cell(row, "User"),
                               .age = parse_spoken_duration(cell(row, "Duration")),
                               .requests_so_far = cell(row, "Total Execute")});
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
                               .has_run_query = !cell(row, "SQL Query ID").empty()});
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
                               .requests_so_far = json::display(json::member(session, "totalExecution"))});
  }
  for (const Json& operation : operations) {
    const auto state = parse_request_state(json::text(operation, "state"));
    if (!state) return std::nullopt;
    if (state == Request::State::Running) ++listed.running_count;
    listed.requests.push_back({.state = *state,
                               .id = json::text(operation, "operationId"),
                               .user = json::text(operation, "userId"),
                               .session = json::text(operation, "sessionId"),
                               .age = milliseconds_at(operation, "duration"),
                               .statement = text::collapse_spaces(json::text(operation, "statement")),
                               .has_run_query = !json::list(operation, "sqlExecIds").empty()});
  }
  return listed;
}

}  // namespace sparkops::spark
