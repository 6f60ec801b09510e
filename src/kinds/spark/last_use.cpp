#include "kinds/spark/last_use.hpp"

#include "sparkops/base/json_skim.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::spark {
namespace {

[[noreturn]] void cannot_tell(const char* what) {
  throw Error(Fault::Failed, "", fmt::format("the Spark UI does not say {}", what));
}

/// The text of the job's tags between `start` and `end`. Empty where `start` is missing.
std::string in_tags(const Json& job, std::string_view start, std::string_view end) {
  const std::string tags = text::join(json::strings(job, "jobTags"), "\n");
  const std::size_t at = tags.find(start);
  if (at == std::string::npos) return {};
  const std::size_t first = at + start.size();
  return tags.substr(first, tags.find(end, first) - first);
}

}  // namespace

std::string user_of_job(const Json& job) {
  return in_tags(job, "SparkConnect_OperationTag_User_", "_Session_");
}

std::string session_of_job(const Json& job) {
  return in_tags(job, "_Session_", "_Operation_");
}

std::optional<Time> time_of_job(const Json& job, std::string_view key) {
  return parse_time(text::replace_all(json::text(job, key), "GMT", "Z"));
}

UseRecords::UseRecords(const Json& application) {
  const Json::array_t& attempts = json::list(application, "attempts");
  const auto started = attempts.empty() ? std::nullopt : time_of_job(attempts.front(), "startTime");
  const auto uptime = attempts.empty() ? std::nullopt : milliseconds_at(attempts.front(), "duration");
  if (!started || uptime <= Duration::zero()) cannot_tell("how long it has run");
  latest_.time = started_ = *started;
  now_ = started_ + *uptime;
}

void UseRecords::add_requests(const Requests& listed, bool may_have_forgotten) {
  using namespace std::chrono_literals;
  using QuarterHours = std::chrono::duration<std::int64_t, std::ratio<900>>;
  if (!listed.lists_all_kept) cannot_tell("which request was its last");
  if (listed.is_from_page && !listed.server_started) cannot_tell("which time zone its pages are in");
  const auto zone = std::chrono::round<QuarterHours>(listed.server_started.value_or(started_) - started_);
  // A page cuts its times to the second.
  const auto in_utc = [&](std::optional<Time> time) {
    if (!time) cannot_tell("when each request ended");
    return *time - zone + (listed.is_from_page ? 1s : 0s);
  };
  bool has_clients_request = false;
  for (const Request& request : listed.requests) {
    if (request.user == product_name) continue;
    has_clients_request = true;
    latest_.note(in_utc(request.last_change), request.user);
  }
  for (const OpenSession& session : listed.sessions) {
    if (session.user != product_name) latest_.note(in_utc(session.started), session.user);
  }
  if (may_have_forgotten && !has_clients_request) cannot_tell("which request was its last");
  // Outside UTC, the clocks may have been put back by an hour since the server started.
  if (zone != 0s && latest_.time > started_ && now_ - latest_.time >= 1h) latest_possible_ = latest_.time + 1h;
}

void UseRecords::add_jobs(std::string_view jobs) {
  // A driver keeps a thousand jobs, so they are parsed one at a time.
  json::skim_array(jobs, [&](std::string_view text) {
    const Json job = json::parse_or_null(text);
    if (const std::string user = user_of_job(job); user != product_name)
      latest_.note(time_of_job(job, "completionTime").value_or(now_), user);
  });
}

model::LastUse UseRecords::last_use() const {
  model::LastUse use = inquiry::LatestUse{std::max(latest_.time, latest_possible_), latest_.by}.seen_at(now_);
  use.idle.may_be_longer = latest_possible_ > latest_.time;
  return use;
}

}  // namespace sparkops::spark
