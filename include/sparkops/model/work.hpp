#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/time.hpp"

namespace sparkops::model {

enum class UseType { Session, Statement, Job, Stream, Driver, Actor, Application };

/// How long a session has been unused.
struct Idleness {
  Duration time{};
  bool may_be_longer = false;  // The server's records give only a bound.
};

/// One thing that someone has open or running on a server. A field is empty where the server does not say.
struct Use {
  UseType type = UseType::Job;
  std::string name;
  std::string user;
  std::string session;
  std::string state;
  std::optional<Duration> age;
  std::string detail;
  bool awaited = true;           // A rollout waits for this use, and simply ends the others.
  std::optional<Idleness> idle;  // Of a session. Empty where its last use cannot be told.
  bool is_no_loss = false;       // The next server has it too, or its client has exited.
};

/// Uses that could not be listed, or not in full.
struct Unlisted {
  UseType type = UseType::Job;
  std::string why;
};

/// When a server with no work was last used, by its own records. Its start counts as a use.
struct LastUse {
  Idleness idle;
  std::string by;  // A user, or else a job. Empty where the records name neither.
};

/// What a restart of a server would interrupt.
struct Work {
  enum class State { None, Running, Unknown };
  State state = State::Unknown;    // Whether there is work that a rollout waits for.
  std::vector<std::string> items;  // That work in words: "Spark job 0", "detached actor keeper".
  /// Unknown: the cause. None: empty if the server said so itself, and otherwise the evidence.
  std::string why;
  std::vector<Use> uses;
  std::vector<Unlisted> unlisted;
  /// Under Waiver::idle_for, a server that answers and has no work gives one of these two.
  std::optional<LastUse> last_use;
  std::string why_no_last_use;

  [[nodiscard]] bool hosts_application() const;
};

/// Whether anyone uses a server. An application does so even where a rollout need not wait for it.
enum class Occupancy { Busy, Idle, Unknown };

inline constexpr std::chrono::minutes default_session_idle(5);

/// What a rollout knows that it need not wait for.
struct Waiver {
  std::set<std::string> applications;    // The applications that the rollout will deploy again.
  bool configured_applications = false;  // All that came from a config, since another cluster has that config by now.
  /// A route has stopped sending calls to this server, so a result that is not on its way can never be fetched.
  bool unfetched_results = false;
  std::set<std::string> actors;                  // The user lets them end: by name, by class, or all by "*".
  Duration session_idle = default_session_idle;  // A session that has been unused for this long may end.
  /// If set, the server is asked for its last use, and a use within this time counts as work.
  std::optional<Duration> idle_for;

  /// A session whose last use is unknown is live, unless a limit of zero lets every session end.
  [[nodiscard]] bool ends_session(const std::optional<Idleness>& idle) const {
    return idle.value_or(Idleness()).time >= session_idle;
  }
  [[nodiscard]] bool ends_actor(const std::string& name, const std::string& class_name) const {
    return actors.contains("*") || actors.contains(name) || actors.contains(class_name);
  }
};

std::string_view name_of(UseType type);
/// The first part of a UUID, and any other id whole.
std::string brief_id(const std::string& id);
/// "last used 30s ago"
std::string last_use_of(const Use& session);
/// "session 5f3a9c1e of ana (last used 30s ago)". It has none of the text of a statement or a job.
std::string describe(const Use& use);
Occupancy occupancy_of(const Work& work);
/// Adds another server's work to that of the servers before it.
void add_work(Work more, Work& work);
/// Makes a server that is not known to have been idle for that long count as one with work.
void count_recent_use(Duration idle_for, Work& work);
/// What ends with the server, in words.
std::vector<std::string> losses_of(const Work& work);

}  // namespace sparkops::model
