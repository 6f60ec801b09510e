#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/pod_access.hpp"
#include "sparkops/model/work.hpp"

/// What every kind does alike when it puts a question to a server.
namespace sparkops::inquiry {

using Outcome = model::PodReply::Outcome;

struct Listing {
  std::vector<model::UseType> covers;
  /// Adds the listed work. Throws Error where the listing cannot be read in full.
  std::function<void(model::Work&)> read;
};

inline bool is_ok(const model::PodReply& reply) {
  return reply.outcome == Outcome::Answered && reply.status == 200;
}

/// Adds to `work`. It is then Running if any listing shows something to wait for, None if all were read, and otherwise
/// Unknown. After one has failed the rest are not asked, since each could take its whole timeout.
inline void read_all(const std::vector<Listing>& listings, model::Work& work) {
  std::string why;
  for (const Listing& listing : listings) {
    try {
      if (why.empty()) listing.read(work);
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) throw;
      work.why = why = error.what();
    }
    for (const model::UseType type : listing.covers) {
      if (!why.empty()) work.unlisted.push_back({type, why});
    }
  }
  using State = model::Work::State;
  if (!work.items.empty()) work.why.clear();
  work.state = work.why.empty() ? State::None : State::Unknown;
  if (!work.items.empty()) work.state = State::Running;
}

/// Reads a listing once more for a server that seemed idle, since work that began meanwhile shows there first.
inline model::Work last_look(const Listing& listing, model::Work idle) {
  model::Work work;
  read_all({listing}, work);
  return work.state == model::Work::State::None ? std::move(idle) : std::move(work);
}

/// Gives a server with no work its last use, or why `read` could not tell.
inline void add_last_use(const std::function<model::LastUse()>& read, model::Work& work) {
  if (work.state != model::Work::State::None) return;
  try {
    work.last_use = read();
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    work.why_no_last_use = error.what();
  }
}

/// The latest of a server's records so far.
struct LatestUse {
  Time time;
  std::string by;

  void note(std::optional<Time> when, const std::string& who) {
    if (when && *when >= time) *this = {*when, who};
  }
  [[nodiscard]] model::LastUse seen_at(Time servers_now) const {
    return {{std::max(std::chrono::floor<Duration>(servers_now - time), Duration())}, by};
  }
};

inline std::optional<Duration> age_at(Time now, std::optional<Time> started) {
  if (!started) return std::nullopt;
  return std::max(std::chrono::duration_cast<Duration>(now - *started), Duration());
}

/// Throws the Error by which a listing says that `reply` is not the one that it needs.
[[noreturn]] inline void unreadable(std::string_view server, std::string_view listing, const model::PodReply& reply) {
  std::string cause = reply.body;
  if (reply.outcome == Outcome::Http2) cause = "it does not speak HTTP/1";
  if (reply.outcome == Outcome::Answered)
    cause = is_ok(reply) ? "its answer cannot be read" : fmt::format("it answered {}", reply.status);
  throw Error(Fault::Failed, "", fmt::format("{} does not list its {}: {}", server, listing, cause));
}

/// Whether clients may have been sent to a container since it started. Then a refusal proves nothing: a firewall may
/// reject us, the server may listen elsewhere, and its work can outlive its ports.
inline bool may_have_been_ready(const api::Pod& pod, const Json& container) {
  const auto status = std::ranges::find(pod.containers, json::text(container, "name"), &api::ContainerStatus::name);
  return status == pod.containers.end() || status->ready || pod.ready || pod.ready_changed == Time() ||
         pod.ready_changed > status->started;
}

/// Whether a pod that was never Ready refuses a connection. One that cannot be asked does not.
inline bool is_yet_to_listen(model::PodAccess& access, const api::Pod& pod, const Json& container, int port) {
  try {
    return !may_have_been_ready(pod, container) && !pod.ip.empty() && port != 0 &&
           access.knock(pod, port).outcome == Outcome::Closed;
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    return false;
  }
}

/// What a port that should speak gRPC makes of a GET: Http2 if it does.
inline Outcome greet_grpc(model::PodAccess& access, const api::Pod& pod, int port) {
  // The server speaks first, and the API server drops a greeting that comes before its own request is out.
  constexpr int tries = 3;
  model::PodReply reply{.outcome = Outcome::Dropped};
  for (int tried = 0; tried < tries && reply.outcome == Outcome::Dropped; ++tried) reply = access.knock(pod, port);
  // A mesh proxy may carry the request over HTTP/2, and gRPC then objects to its content type.
  return reply.outcome == Outcome::Answered && reply.status == 415 ? Outcome::Http2 : reply.outcome;
}

/// Whether a server that we cannot reach is up: it has logged `started`, or its readiness probe passes.
inline bool vouched_for(model::PodAccess& access, const api::Pod& pod, const Json& container,
                        std::string_view started) {
  // A mesh proxy passes any TCP probe, and a trial's verdict is what lets the old server go.
  const bool probed = container.contains("readinessProbe") && !pod.meta.labels.contains(api::keys::trial);
  return (probed && pod.ready) || text::contains(access.logs(pod, json::text(container, "name")), started);
}

}  // namespace sparkops::inquiry
