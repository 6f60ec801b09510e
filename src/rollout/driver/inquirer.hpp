#pragma once

#include "rollout/machine/observation.hpp"

namespace sparkops::rollout {

/// Puts the machine's questions to the cluster, and to its servers.
class Inquirer {
 public:
  Inquirer(const cluster::Session& session, const Options& options, const View& view, bookkeeping::Lock* lock)
      : session_(session), options_(options), reconciliation_(view.reconciliation), lock_(lock) {}

  /// Throws an error that is no answer to the question, such as the API server's silence.
  void answer(const Question& question, Answers& answers) const;

 private:
  [[nodiscard]] std::string reply_to(const ask::Rival& question) const;
  [[nodiscard]] bool reply_to(const ask::MayRestart& question) const;
  [[nodiscard]] Finding reply_to(const ask::Verdict& question) const;
  [[nodiscard]] bool reply_to(const ask::Serves& question) const;
  [[nodiscard]] std::string reply_to(const ask::User& question) const;
  [[nodiscard]] model::Work reply_to(const ask::RunningWork& question) const;
  [[nodiscard]] ask::Events::Reply reply_to(const ask::Events& question) const;
  [[nodiscard]] std::string reply_to(const ask::Explanation& question) const;
  [[nodiscard]] ask::Log::Reply reply_to(const ask::Log& question) const;
  [[nodiscard]] ask::Admission::Reply reply_to(const ask::Admission& question) const;
  [[nodiscard]] bool reply_to(const ask::Shareable& question) const;
  [[nodiscard]] ask::WorkerLoad::Reply reply_to(const ask::WorkerLoad& question) const;
  [[nodiscard]] ask::Applications::Reply reply_to(const ask::Applications& question) const;
  [[nodiscard]] model::Proof reply_to(const ask::Proof& question) const;
  [[nodiscard]] std::string reply_to(const ask::PartialPolicy& question) const;
  [[nodiscard]] std::string reply_to(const ask::WhyQueued& question) const;
  [[nodiscard]] bool reply_to(const ask::NeverPreempts& question) const;

  const cluster::Session& session_;
  const Options& options_;
  const judge::Reconciliation& reconciliation_;
  bookkeeping::Lock* lock_;  // Null for an onlooker.
};

}  // namespace sparkops::rollout
