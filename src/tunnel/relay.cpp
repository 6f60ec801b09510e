#include "tunnel/relay.hpp"

#include <algorithm>
#include <array>

#include "sparkops/base/error.hpp"

namespace sparkops::tunnel {
namespace {

constexpr Duration tick(200);
constexpr Duration lull(50);
constexpr std::size_t piece_size = 16'384;  // What one TLS record holds.
/// A refusal takes one round trip. After this long without one, the pod is taken to be reached.
constexpr Duration time_to_refuse = std::chrono::seconds(2);
/// If a write of ours fails first, the proxies on the way drop the kubelet's refusal. This many bytes pass each of them
/// in a single write.
constexpr std::size_t careful_opening = 1024;
/// The protocol has no half-close, and a client that has sent all may still be reading.
constexpr Duration time_for_last_words = std::chrono::seconds(2);

}  // namespace

bool Relay::read_client() {
  if (!has_room()) return false;
  std::array<char, piece_size> piece;
  try {
    const auto size = client_.read(std::span(piece).first(std::min(piece.size(), buffer_size - backlog_.size())));
    if (size == 0U) client_state_ = Client::HasSentAll;
    backlog_.append(piece.data(), size.value_or(0));
    return size.has_value();
  } catch (const Error&) {
    client_state_ = Client::Gone;
    return true;
  }
}

bool Relay::write_client(std::string_view& reply) {
  try {
    const std::size_t size = reply.empty() ? 0 : client_.write(reply);
    reply.remove_prefix(size);
    return size > 0;
  } catch (const Error&) {
    client_state_ = Client::Gone;
    return true;
  }
}

std::string_view Relay::due_to_pod() const {
  if (!pod_reads_) return {};
  return std::string_view(backlog_).substr(0, expects_refusal_ ? careful_opening : buffer_size).substr(sent_);
}

bool Relay::write_pod(net::Stream& pod) {
  if (due_to_pod().empty()) return false;
  try {
    const std::size_t size = pod.write(due_to_pod());
    sent_ += size;
    return size > 0;
  } catch (const Error&) {
    pod_reads_ = false;  // Its last answer, or the reason, is still there to be read.
    return true;
  }
}

bool Relay::hold(Duration duration) {
  expect_refusal();
  for (const Stopwatch held; !stopping_ && client_state_ == Client::Open;) {
    if (read_client()) continue;
    if (held.elapsed() >= duration) return true;
    net::await({{client_.descriptor(), has_room()}}, std::min(tick, duration));
  }
  return false;
}

Relay::Outcome Relay::carry(net::Stream& pod, const Escort& escort) {
  sent_ = 0;
  pod_reads_ = true;
  try {
    pump(pod, escort);
    return Outcome::Over;
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound || !can_replay_) throw;
    return Outcome::NothingListens;
  }
}

void Relay::pump(net::Stream& pod, const Escort& escort) {
  std::array<char, piece_size> piece;
  std::string_view reply;
  bool is_reached = false;
  const Stopwatch open;
  for (Stopwatch quiet; !stopping_ && client_state_ != Client::Gone;) {
    const auto size = reply.empty() ? pod.read(piece) : std::nullopt;
    if (size == 0U) return;
    if (size) reply = {piece.data(), *size};
    // Check this before reading from the client again, so that its next call goes to another pod.
    if (reply.empty() && quiet.exceeded(lull) && escort.is_gone()) throw Error(Fault::Failed, "", "its pod is gone");
    if (!is_reached && (size || open.exceeded(time_to_refuse))) {
      is_reached = true;
      expects_refusal_ = false;
      escort.on_reached();
    }
    if (size || (is_reached && backlog_.size() == buffer_size)) can_replay_ = false;
    if (!can_replay_) backlog_.erase(0, std::exchange(sent_, 0));

    const std::array moved{write_client(reply), read_client(), write_pod(pod)};
    if (moved != std::array{false, false, false}) {
      quiet = {};
      continue;
    }
    const bool has_more = !due_to_pod().empty();
    if (reply.empty() && !has_more && is_reached && client_state_ == Client::HasSentAll &&
        quiet.exceeded(time_for_last_words))
      return;
    net::await({{client_.descriptor(), has_room(), !reply.empty()}, {pod.descriptor(), reply.empty(), has_more}}, tick);
  }
}

}  // namespace sparkops::tunnel
