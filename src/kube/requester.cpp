#include "kube/requester.hpp"

#include <cmath>

#include "sparkops/base/text.hpp"

namespace sparkops::kube {

std::vector<std::string> parse_warnings(std::string_view header) {
  std::vector<std::string> warnings;
  for (std::size_t at = header.find("299 "); at != std::string_view::npos; at = header.find("299 ", at)) {
    at = header.find('"', at);
    if (at == std::string_view::npos) break;
    std::string& warning = warnings.emplace_back();
    for (++at; at < header.size() && header[at] != '"'; ++at) {
      if (header[at] == '\\' && at + 1 < header.size()) ++at;
      warning += header[at];
    }
  }
  return warnings;
}

void Requester::set_pacing(const Pacing& pacing) {
  const std::scoped_lock lock(mutex_);
  pacing_ = pacing;
}

Pacing Requester::pacing() const {
  const std::scoped_lock lock(mutex_);
  return pacing_;
}

std::vector<RequestCount> Requester::counts() const {
  const std::scoped_lock lock(mutex_);
  std::vector<RequestCount> counts;
  counts.reserve(counts_.size());
  for (const auto& [key, count] : counts_) counts.push_back({key.first, key.second, count});
  return counts;
}

Duration Requester::backoff(int attempt) const {
  const std::scoped_lock lock(mutex_);
  const double doubled = std::ldexp(static_cast<double>(pacing_.first_backoff.count()), std::min(attempt - 1, 30));
  const double capped = std::min(doubled, static_cast<double>(pacing_.longest_backoff.count()));
  return Duration(std::llround(capped * std::uniform_real_distribution(0.5, 1.0)(jitter_)));
}

bool Requester::needs_tunnel(int port) const {
  const std::scoped_lock lock(mutex_);
  return tunnelled_ports_.contains(port);
}

void Requester::note_needs_tunnel(int port) {
  const std::scoped_lock lock(mutex_);
  tunnelled_ports_.insert(port);
}

void Requester::take_turn(const Request& request) {
  // The rate is there to spare the API server, which has little to do for a call to a pod.
  const double cost = request.is_for_pod || request.upgrades || request.tunnel ? 0.1 : 1;
  double wait = 0;
  if (const std::scoped_lock lock(mutex_); pacing_.requests_per_second > 0) {
    const double elapsed = std::chrono::duration<double>(runtime_.since(started_)).count();
    booked_until_ = std::max(booked_until_, elapsed) + cost / pacing_.requests_per_second;
    wait = booked_until_ - elapsed - pacing_.burst / pacing_.requests_per_second;
  }
  if (wait > 0) runtime_.sleep(Duration(std::llround(wait * 1000)));
}

void Requester::record(const Request& request, const Response& response) {
  if (const auto date = response.date()) {
    // The Date header is rounded down to the second, so the largest offset seen is the most exact, and time never goes
    // back.
    const auto offset = std::chrono::duration_cast<Duration>(*date - runtime_.now());
    if (offset > clock_offset_.load() || offset < clock_offset_.load() - std::chrono::seconds(3))
      clock_offset_ = offset;
  }
  const std::scoped_lock lock(mutex_);
  ++counts_[{request.method, response.status}];
  for (const auto& [name, value] : response.headers) {
    if (name != "warning" || !warn_) continue;
    for (const std::string& warning : parse_warnings(value)) {
      if (warned_.insert(warning).second) warn_(warning);
    }
  }
}

Response Requester::send_once(const Request& request, const Conduct& conduct) {
  take_turn(request);
  if (conduct.before_write && request.method != "GET") conduct.before_write();
  try {
    Response response = transport_->send(request);
    has_answered_ = true;
    if (response.status != 401) has_logged_in_ = true;
    record(request, response);
    return response;
  } catch (const Error&) {
    record(request, {});
    throw;
  }
}

Response Requester::send(Request request, const Conduct& conduct) {
  constexpr Duration renewal_of_login(1100);  // Credentials::forget keeps the old one for a second.
  const std::shared_ptr<void> waiting = waiting_;
  const bool reads = request.method == "GET";
  const int attempts = reads || conduct.repeats_writes ? pacing().attempts : 1;
  const Time start = runtime_.now();
  const bool is_limited = conduct.longest_call > Duration::zero();
  const auto time_left = [&] { return conduct.longest_call - runtime_.since(start); };
  bool renewed_login = false;
  for (int attempt = 1;; ++attempt) {
    const auto pauses = [&](Duration pause) {
      if (attempt >= attempts || (is_limited && pause >= time_left())) return false;
      runtime_.sleep(pause);
      return true;
    };
    if (is_limited) request.at_most = std::max(time_left(), Duration(1));
    Response response;
    try {
      response = send_once(request, conduct);
    } catch (const Error& error) {
      // A write is not retried, since it may have arrived. Nor is a server that has never answered: its address is
      // probably wrong, and the user should hear at once.
      const bool may_mend = has_answered_ ? error.is_transient() : error.fault() == Fault::Unavailable && attempt < 3;
      if (reads && may_mend && pauses(backoff(attempt))) continue;
      throw;
    }
    if (response.status == 401 && has_logged_in_ && !std::exchange(renewed_login, true) && pauses(renewal_of_login))
      continue;
    const auto asked = text::to_integer(response.header("retry-after"));
    const bool busy = response.status == 429 || response.status >= 500;
    const bool worth_retrying = asked || (reads && response.status != 500 && response.status != 501);
    if (!busy || !worth_retrying ||
        !pauses(asked ? std::chrono::seconds(std::clamp<std::int64_t>(*asked, 0, 120)) : backoff(attempt)))
      return response;
  }
}

}  // namespace sparkops::kube
