#pragma once

#include "rollout/plan/view.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::rollout {

/// The revision that a run makes, and whether the history's Secret knows how it stands.
class OpenRevision {
 public:
  /// `history` has the revision as its last.
  OpenRevision(history::History history, const View& view);

  [[nodiscard]] const history::History& history() const { return history_; }
  [[nodiscard]] int number() const { return history_.latest(); }
  /// Whether an earlier run left its revision unfinished, and so may have replaced any pod.
  [[nodiscard]] bool resumes() const { return resumes_; }
  [[nodiscard]] bool is_saved() const { return is_saved_; }

  void note_ended(const std::vector<std::string>& names) { history_.note_ended(names); }
  void end(history::Ending ending, const std::string& message);
  /// Returns why the history cannot be kept, if a rollout may go on without it. Throws any other error.
  std::optional<Error> save(kube::Client& client, const api::Object& resource);

 private:
  history::History history_;
  bool resumes_;
  bool is_saved_;
};

/// Whether an earlier run left its revision open, or failed and did not get as far as its rollback.
bool has_revision_to_settle(const View& view, const Options& options);

}  // namespace sparkops::rollout
