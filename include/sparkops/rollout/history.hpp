#pragma once

#include "sparkops/engine/reconcile.hpp"

namespace sparkops::rollout {

enum class Ending { InProgress, Succeeded, NotAwaited, Failed, Interrupted, Found };

struct Revision {
  int number = 0;
  Time time;
  std::string cause;
  Ending ending = Ending::InProgress;
  std::string message;
  StringMap images;  // By pod set.
  Json spec;         // Null where only the images are known.
  std::string fingerprint;
};

std::string_view name_of(Ending ending);
Json encode_history(const std::vector<Revision>& revisions);
/// Throws Fault::Input for a later format.
std::vector<Revision> decode_history(const Json& stored);

/// A resource's revisions. They are kept in a Secret that it owns, because a spec can hold credentials, and
/// KubeRay copies a resource's annotations to its Ingress.
class History {
 public:
  /// One that may not be read is empty, and is never written.
  History(const engine::Session& session, const api::Object& resource);

  [[nodiscard]] const std::vector<Revision>& revisions() const { return revisions_; }
  [[nodiscard]] int latest() const { return revisions_.empty() ? 0 : revisions_.back().number; }
  /// Throws the reason, where it could not be read.
  void require_readable() const;
  /// A run began the latest revision, and did not see it through.
  [[nodiscard]] bool is_unfinished() const;
  /// Throws Fault::NotFound.
  [[nodiscard]] const Revision& numbered(int number) const;
  /// The latest revision that did not fail, and differs from what `current` would make.
  [[nodiscard]] const Revision* previous(const model::Desired& current) const;

  /// Notes what runs now, unless the history has it already, so that the first rollout can be undone.
  void note_running(const engine::Reconciliation& stored);
  /// Starts a revision, or takes up an unfinished one of the same spec.
  void begin(const engine::Reconciliation& pass, const std::string& cause);
  void end(Ending ending, const std::string& message = {});
  void save(const api::Object& resource, int length);

 private:
  void add(Revision revision);

  const engine::Session& session_;
  api::Ref secret_;
  std::optional<Error> unreadable_;
  std::vector<Revision> revisions_;
};

}  // namespace sparkops::rollout
