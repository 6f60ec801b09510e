#include "rollout/run/open_revision.hpp"

#include <utility>

#include "sparkops/history/owned_secret.hpp"

namespace sparkops::rollout {

OpenRevision::OpenRevision(history::History history, const View& view)
    : history_(std::move(history)),
      resumes_(view.history.is_unfinished()),
      // A resource that does not exist yet cannot own a Secret, so its history is first saved at the end.
      is_saved_(!history_.is_readable() || !view.reconciliation.snapshot().stored) {
  if (is_saved_) history_.read_at.reset();
}

bool has_revision_to_settle(const View& view, const Options& options) {
  const std::vector<history::Revision>& revisions = view.history.revisions();
  const bool has_failed = !revisions.empty() && revisions.back().ending == history::Ending::Failed;
  return view.history.is_unfinished() || (has_failed && options.rollback_on_failure == true);
}

void OpenRevision::end(history::Ending ending, const std::string& message) {
  history_.end(ending, message);
  is_saved_ = !history_.is_readable();
}

std::optional<Error> OpenRevision::save(kube::Client& client, const api::Object& resource) {
  if (std::exchange(is_saved_, true)) return std::nullopt;
  try {
    history::write_history(client, resource, history_);
    history_.read_at.reset();  // Under the Lease, nobody else writes the Secret from here on.
    return std::nullopt;
  } catch (const Error& error) {
    if (history::is_denial(error)) return error;
    is_saved_ = false;
    throw;
  }
}

}  // namespace sparkops::rollout
