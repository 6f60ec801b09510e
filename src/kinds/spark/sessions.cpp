#include "kinds/spark/sessions.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::spark {
namespace {

using namespace std::chrono_literals;
using Picked = std::vector<const Request*>;

/// Thrift's page does not say which session a statement is of, so any statement of the same user may be.
Picked requests_of(const OpenSession& session, const Requests& listed) {
  Picked picked;
  for (const Request& request : listed.requests) {
    if (request.session.empty() ? request.user == session.user : request.session == session.id)
      picked.push_back(&request);
  }
  return picked;
}

struct LastUse {
  Time time;
  bool may_be_earlier = false;
};

std::optional<LastUse> last_use_of(const OpenSession& session, const Picked& own, const Requests& listed) {
  if (session.request_count == 0) return session.started ? std::optional(LastUse{*session.started}) : std::nullopt;
  if (!listed.lists_all_kept || listed.requests.empty() ||
      !std::ranges::all_of(listed.requests, [](const Request& request) { return request.last_change.has_value(); }))
    return std::nullopt;
  // The server forgets those requests first that finished first.
  if (own.empty()) return LastUse{*std::ranges::min(listed.requests, {}, &Request::last_change).last_change, true};
  const Request& last = *std::ranges::max(own, {}, &Request::last_change);
  return LastUse{*last.last_change, last.session.empty() && std::ssize(own) != session.request_count};
}

/// Only the server's own clock is read, since ours may differ from it.
std::optional<model::Idleness> idleness_of(const OpenSession& session, const Picked& own, const Requests& listed,
                                           Time now) {
  const auto last = last_use_of(session, own, listed);
  if (!last || !session.started || !session.age) return std::nullopt;
  const Time servers_now = *session.started + *session.age;
  // A page cuts its times to the second.
  const Duration time = std::chrono::floor<Duration>(servers_now - std::max(last->time, *session.started)) - 1s;
  // Outside UTC, the clocks may have been put back by an hour since the session began.
  if (time >= 1h && std::chrono::abs(servers_now - now) > 15min) return {{time - 1h, true}};
  return {{std::max(time, Duration()), last->may_be_earlier}};
}

bool has_client_exited(const Picked& own) {
  const auto order = [](const Request* request) { return std::pair(request->last_change, request->is_farewell()); };
  return !own.empty() && std::ranges::max(own, {}, order)->is_farewell();
}

}  // namespace

void add_sessions(const Requests& listed, const model::Waiver& waiver, Time now, model::Work& work) {
  for (const OpenSession& session : listed.sessions) {
    if (session.user == product_name) continue;  // Our own test query opened it.
    const Picked own = requests_of(session, listed);
    const bool is_abandoned = listed.lists_all_kept && has_client_exited(own);
    const bool runs = std::ranges::any_of(own, [](const Request* request) {
      return request->state == Request::State::Running && !request->is_leftover();
    });
    const auto idle = runs ? std::optional(model::Idleness()) : idleness_of(session, own, listed, now);
    const model::Use& use = work.uses.emplace_back(
        model::Use{.type = model::UseType::Session,
                   .name = session.id,
                   .user = session.user,
                   .session = session.id,
                   .state = is_abandoned ? "EXITED" : "OPEN",
                   .age = session.age,
                   .detail = session.request_count ? fmt::format("statements so far: {}", *session.request_count) : "",
                   .awaited = !is_abandoned && !waiver.ends_session(idle),
                   .idle = idle,
                   .is_no_loss = is_abandoned});
    if (use.awaited) work.items.push_back(describe(use));
  }
  const std::int64_t missing = listed.session_count - std::ssize(listed.sessions);
  if (missing <= 0) return;
  work.unlisted.push_back({model::UseType::Session, fmt::format("the Spark UI counts {} more than it lists", missing)});
  if (!waiver.ends_session(std::nullopt)) work.items.emplace_back("sessions that the Spark UI does not list");
}

}  // namespace sparkops::spark
