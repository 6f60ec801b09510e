#pragma once

#include "cluster/survey.hpp"
#include "cluster/targets.hpp"

namespace sparkops::cluster {

/// Which kinds are read for some targets, and which of the resources found are meant.
class Choice {
 public:
  Choice(const Session& session, const Selection& selection, std::vector<Target> targets, model::Kinds joining);

  /// True if that calls for kinds which the scopes did not have.
  bool let_join(model::Kinds joining);
  [[nodiscard]] const std::vector<Survey::KindScope>& scopes() const { return scopes_; }

  /// Of a survey of those scopes, each with the pods that have its name label. Throws where a target has no match.
  std::vector<judge::Subject> subjects_in(Survey& survey);

 private:
  [[nodiscard]] bool asks_for(const Target& target, const model::Kind* kind) const;
  [[nodiscard]] bool covers(const Target& target, const model::Kind* kind) const;
  [[nodiscard]] bool is_asked_for(const model::Kind* kind) const;
  void find_scopes();
  Survey::Found& found_of(Survey& survey, const model::Kind* kind) const;
  void settle_namesake(Survey& survey, Target& target) const;
  void check_kinds(Survey& survey) const;
  void add_stored(const model::Kind& kind, Survey::Found& found);
  void check_named(const Target& target);

  const Session& session_;
  const Selection& selection_;
  std::vector<Target> targets_;
  model::Kinds joining_;
  std::vector<Survey::KindScope> scopes_;
  std::vector<judge::Subject> subjects_;
};

/// A resource that is only in a file.
judge::Subject file_subject(const Target& target);

}  // namespace sparkops::cluster
