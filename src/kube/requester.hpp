#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include <random>
#include "sparkops/kube/client.hpp"

namespace sparkops::kube {

/// Sends requests politely: paced, retried where that is safe, counted, and with the server's warnings passed on.
class Requester {
 public:
  Requester(std::unique_ptr<Transport> transport, std::function<void(const std::string&)> warn, Runtime& runtime)
      : transport_(std::move(transport)), warn_(std::move(warn)), runtime_(runtime), started_(runtime.now()) {}

  Response send(Request request, const Conduct& conduct);
  Response send_once(const Request& request, const Conduct& conduct = {});

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] Transport& transport() const { return *transport_; }
  void set_pacing(const Pacing& pacing);
  [[nodiscard]] std::vector<RequestCount> counts() const;
  [[nodiscard]] bool is_waiting() const { return waiting_.use_count() > 1; }
  [[nodiscard]] Time server_time() const { return runtime_.now() + clock_offset_.load(); }
  /// Grows with `attempt`, which counts from one, and has jitter.
  [[nodiscard]] Duration backoff(int attempt) const;
  [[nodiscard]] bool needs_tunnel(int port) const;
  void note_needs_tunnel(int port);

 private:
  [[nodiscard]] Pacing pacing() const;
  void take_turn(const Request& request);
  void record(const Request& request, const Response& response);

  std::unique_ptr<Transport> transport_;
  std::function<void(const std::string&)> warn_;
  Runtime& runtime_;
  Time started_;
  std::atomic<bool> has_answered_ = false;
  std::atomic<bool> has_logged_in_ = false;
  std::atomic<Duration> clock_offset_{};
  std::shared_ptr<void> waiting_ = std::make_shared<char>();  // Each call holds a copy until it has its answer.

  mutable std::mutex mutex_;
  Pacing pacing_;
  mutable std::minstd_rand jitter_{static_cast<std::uint32_t>(started_.time_since_epoch().count())};
  double booked_until_ = 0;  // In seconds since the start.
  std::map<std::pair<std::string, int>, std::size_t> counts_;
  std::set<std::string> warned_;
  std::set<int> tunnelled_ports_;
};

/// A Requester as one Client uses it.
struct Caller {
  Requester& requester;
  Conduct conduct;

  [[nodiscard]] Response send(Request request) const { return requester.send(std::move(request), conduct); }
  /// For a request that changes nothing, whatever its method.
  [[nodiscard]] Caller unfenced() const { return {requester, {.longest_call = conduct.longest_call}}; }
};

/// The texts in a Warning header.
std::vector<std::string> parse_warnings(std::string_view header);

}  // namespace sparkops::kube
