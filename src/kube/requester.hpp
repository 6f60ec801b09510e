#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "sparkops/kube/client.hpp"

namespace sparkops::kube {

/// Sends requests politely: paced, retried where that is safe, counted, and with the server's warnings passed on.
class Requester {
 public:
  Requester(std::unique_ptr<Transport> transport, std::function<void(const std::string&)> warn)
      : transport_(std::move(transport)), warn_(std::move(warn)) {}

  Response send(const Request& request);
  Response send_once(const Request& request);

  void set_pacing(const Pacing& pacing);
  [[nodiscard]] std::vector<RequestCount> counts() const;
  [[nodiscard]] Time server_time() const { return now() + clock_offset_.load(); }
  /// Grows with `attempt`, which counts from one, and has jitter.
  [[nodiscard]] Duration backoff(int attempt) const;

 private:
  [[nodiscard]] Pacing pacing() const;
  void take_turn();
  void record(const Request& request, const Response& response);

  std::unique_ptr<Transport> transport_;
  std::function<void(const std::string&)> warn_;
  std::atomic<bool> has_answered_ = false;
  std::atomic<Duration> clock_offset_{};

  mutable std::mutex mutex_;
  Pacing pacing_;
  Stopwatch since_start_;
  double booked_until_ = 0;  // In seconds since the start.
  std::map<std::pair<std::string, int>, std::size_t> counts_;
  std::set<std::string> warned_;
};

/// The texts in a Warning header.
std::vector<std::string> parse_warnings(std::string_view header);

}  // namespace sparkops::kube
