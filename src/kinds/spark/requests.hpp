#pragma once

#include "sparkops/base/json.hpp"
#include "sparkops/kinds/spark/page.hpp"

/// The sessions and requests of a Connect or Thrift server, from its page or from its REST API.
namespace sparkops::spark {

/// The heading of both servers' pages: "1 session(s) are online, running 2 Request(s)".
inline constexpr std::string_view sessions_heading = " session(s) are online,";

struct OpenSession {
  std::string id;
  std::string user;
  std::optional<Duration> age;
  std::optional<std::int64_t> request_count;
  std::optional<Time> started;  // Like every time here, it is on the server's clock, in a zone that may not be UTC.
};

/// A Connect operation, or a Thrift server's SQL statement.
struct Request {
  enum class State {
    Running,
    Finished,  // A Connect client may still be fetching its result.
    Over,
  };
  State state = State::Over;
  std::string id;
  std::string user;
  std::string session;
  std::optional<Duration> age;
  std::string statement;  // Thrift's SQL, or Connect's plan in protobuf's text format.
  bool has_run_query = false;
  std::optional<Time> last_change;  // The latest of its start, its finish and its close.

  /// PySpark sends this as it exits, and never releases it.
  [[nodiscard]] bool is_farewell() const { return statement.starts_with("ml_command { clean_cache {"); }
  /// Whether it looks open although nobody would lose anything with it.
  [[nodiscard]] bool is_leftover() const;
};

/// The counts are the server's own. A page lists only so many rows, so they can exceed the lists.
struct Requests {
  std::vector<OpenSession> sessions;
  std::int64_t session_count = 0;
  std::vector<Request> requests;
  std::int64_t running_count = 0;
  bool lists_all_kept = true;          // Every request that the server still has on record is in the list.
  bool is_from_page = false;           // Its times are then in the server's zone,
  std::optional<Time> server_started;  // as this one is.
};

/// Empty unless the field is a plausible number of milliseconds.
std::optional<Duration> milliseconds_at(const Json& object, std::string_view key);

/// Both are empty unless the state of every request is understood.
std::optional<Requests> requests_on_page(const Page& page);
std::optional<Requests> requests_from_api(const Json& sessions, const Json& operations);

}  // namespace sparkops::spark
