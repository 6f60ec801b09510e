#include <algorithm>
#include <list>

#include "logs/lines.hpp"
#include "logs/sources.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/state.hpp"
#include "sparkops/watch/background_watcher.hpp"

namespace sparkops::logs {
namespace {

/// What the followers of one command share.
struct Party {
  const cluster::Session& session;
  const watch::BackgroundWatcher& watcher;
  const Reader& reader;
  std::atomic<bool> stopping = false;
  std::mutex mutex;
  std::optional<Error> failure;
};

/// Follows one container, through its restarts and through broken streams, until its pod has ended.
class Follower {
 public:
  Follower(Party& party, Source source, std::optional<int> tail, std::optional<Time> since)
      : party_(party), source_(std::move(source)), tail_(tail), since_(since) {
    task_ = party.session.runtime().start([this] { run(); });
  }

  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  void show(const Line& line) {
    const std::scoped_lock lock(party_.mutex);
    if (!party_.reader(source_, line)) party_.stopping = true;
  }
  void mark_gap(const std::string& why) { show({.text = "lines may be missing here: " + why, .is_gap = true}); }

  void run() {
    try {
      const auto is_stopping = [this] { return party_.stopping.load(); };
      for (bool goes_on = take_turn(); goes_on; goes_on = take_turn()) {
        if (party_.session.runtime().wait(Duration(has_run_ && !is_whole_ ? 1000 : 100), is_stopping)) break;
      }
    } catch (const Error& error) {
      const std::scoped_lock lock(party_.mutex);
      if (!party_.stopping.exchange(true)) party_.failure = error;
    }
    has_ended_ = true;
  }

  /// False when there is no more to come.
  bool take_turn() {
    const auto reconciled = party_.watcher.latest();
    const api::Pod* pod = reconciled->pod(source_.uid);
    if (pod == nullptr) {
      if (has_run_ && !is_whole_) mark_gap(source_.pod.brief() + " was deleted while its log could not be read");
      return false;
    }
    const auto status = std::ranges::find(pod->containers, source_.container, &api::ContainerStatus::name);
    if (status == pod->containers.end() && !pod->containers.empty())
      throw Error(Fault::NotFound, source_.pod.str(), fmt::format("has no container \"{}\"", source_.container));
    if (status == pod->containers.end() || !status->has_run()) return !pod->finished();

    if (has_run_ && status->restarts != restarts_) catch_up_with_restart(status->restarts);
    has_run_ = true;
    restarts_ = status->restarts;
    // A quiet stream may end although its container runs on. The status needs a moment to tell that from an exit.
    const bool runs_on = status->phase == api::ContainerPhase::Running && !pod->meta.deleting &&
                         since_end_.exceeded(std::chrono::seconds(5));
    if (!is_whole_ || runs_on) read(false);
    // A job's container may end in a pod that lives on.
    const bool is_done =
        pod->finished() || (status->phase == api::ContainerPhase::Terminated && is_over(reconciled->reconciliation));
    return !is_whole_ || !is_done;
  }

  void catch_up_with_restart(int restarts) {
    const bool is_next = restarts == restarts_ + 1;
    if (is_next && !is_whole_) read(true);
    if (!is_next || !is_whole_) mark_gap("the container restarted while its log could not be read");
    party_.session.console.note(fmt::format("{}: container {} was restarted", source_.pod.brief(), source_.container));
    cursor_.turn_to_next_run();
    is_whole_ = false;
  }

  /// Logs are asked for by the pod's name, so a stream must not be resumed in a new pod of the same name.
  [[nodiscard]] bool is_still_there() const {
    const auto pod = party_.session.client.get_metadata(source_.pod);
    return pod && pod->uid == source_.uid;
  }

  /// A stream from a lost node never ends by itself. A healthy node gets a moment to deliver the last lines.
  bool is_long_gone() {
    if (party_.watcher.latest()->pod(source_.uid) != nullptr) last_seen_ = {};
    return last_seen_.exceeded(std::chrono::seconds(3));
  }

  void read(bool previous) {
    // A stream can go silent for good when its file is rotated.
    constexpr Duration lifetime = std::chrono::minutes(2);
    kube::Client& client = party_.session.client;
    const std::optional<Time> resumed = cursor_.resume_at();
    const Time asked = client.server_time();
    const Stopwatch open;
    LineSplitter lines = cursor_.begin_stream();
    try {
      if (std::exchange(has_asked_, true) && !is_still_there()) return;
      is_whole_ = false;
      client.stream_logs(source_.pod,
                         {.container = source_.container,
                          .tail_lines = resumed ? std::nullopt : tail_,
                          .previous = previous,
                          .timestamps = true,
                          .follow = !previous,
                          .since = resumed ? resumed : since_},
                         {.take = [&](std::string_view piece) { lines.feed(piece); },
                          .cancelled = [this] { return party_.stopping || is_long_gone(); },
                          .timeout = lifetime});
      lines.finish();
      is_whole_ = true;
      since_end_ = {};
    } catch (const Error& error) {
      if (error.fault() == Fault::Forbidden) throw;
      if (error.fault() != Fault::Interrupted && !open.exceeded(lifetime) &&
          std::exchange(trouble_, error.cause()) != error.cause())
        party_.session.console.warning(
            fmt::format("{}: its log broke off, and will be resumed: {}", source_.pod.brief(), error.cause()));
    }
    if (tail_ != 0) return;
    tail_.reset();
    since_ = asked;
  }

  Party& party_;
  Source source_;
  std::optional<int> tail_;
  std::optional<Time> since_;
  Cursor cursor_{[this](const Line& line) { show(line); }};
  int restarts_ = 0;
  bool has_run_ = false;
  bool has_asked_ = false;
  bool is_whole_ = false;  // The last stream came to a proper end.
  std::string trouble_;
  Stopwatch since_end_;
  Stopwatch last_seen_;
  std::atomic<bool> has_ended_ = false;
  std::unique_ptr<Task> task_;  // Declared last, so that the task stops before the members that it uses are destroyed.
};

/// Keeps a follower on each chosen pod.
class Following {
 public:
  Following(const cluster::Session& session, const watch::BackgroundWatcher& watcher, const Options& options,
            const Reader& reader)
      : party_{session, watcher, reader}, options_(options) {}
  Following(const Following&) = delete;
  Following& operator=(const Following&) = delete;
  ~Following() { party_.stopping = true; }

  void run() {
    for (std::shared_ptr<const watch::Reconciled> seen; !party_.stopping;
         party_.session.runtime().sleep(Duration(100))) {
      followers_.remove_if([](const Follower& follower) { return follower.has_ended(); });
      party_.watcher.check();
      const auto latest = party_.watcher.latest();
      if (latest != seen) take_up(latest->reconciliation, seen == nullptr);
      seen = latest;
      if (followers_.empty() && is_over(latest->reconciliation)) return;
      if (std::exchange(is_waiting_, followers_.empty()) != followers_.empty() && is_waiting_)
        party_.session.console.waiting("waiting for a pod: " + judge::standing_of(latest->reconciliation).reason);
    }
    const std::scoped_lock lock(party_.mutex);
    if (party_.failure) throw Error(*party_.failure);
  }

 private:
  /// --tail and --since are about the past, so a later pod is shown from its start.
  void take_up(const judge::Reconciliation& reconciliation, bool is_first_look) {
    for (Source& source : sources_in(reconciliation, options_)) {
      if (!source.has_log || !known_.insert(source.uid).second) continue;
      if (std::ssize(followers_) >= options_.most_followed)
        throw Error(Fault::Refused, reconciliation.plan.resource.str(),
                    fmt::format("has more than {} pods to follow", options_.most_followed),
                    "Choose fewer with --group, or raise --max-log-requests.");
      if (!is_first_look) party_.session.console.action("following " + source.pod.brief());
      followers_.emplace_back(party_, std::move(source), is_first_look ? options_.tail : std::nullopt,
                              is_first_look ? options_.since : std::nullopt);
    }
  }

  Party party_;
  const Options& options_;
  std::set<std::string> known_;
  bool is_waiting_ = false;
  std::list<Follower> followers_;
};

}  // namespace

void follow_pods(const cluster::Session& session, const judge::Resource& resource, const Options& options,
                 const Reader& reader) {
  const watch::BackgroundWatcher watcher(session, resource);
  check_choice(watcher.latest()->reconciliation, options);
  Following(session, watcher, options, reader).run();
}

}  // namespace sparkops::logs
