#pragma once

#include "rollout/run.hpp"
#include "sparkops/engine/mirror.hpp"
#include "sparkops/engine/trouble.hpp"

namespace sparkops::rollout {

/// A throwaway pod, run as a Job whose deadline we keep pushing back. If we are killed, Kubernetes removes it.
class TrialPod {
 public:
  enum class End { Passed, Failed, NoRoom };

  struct Result {
    End end = End::Passed;
    std::string detail;  // Its log if it passed, and otherwise the cause.
    std::string hint;
  };

  /// Says whether the pod has shown what was wanted.
  using Passes = std::function<bool(const api::Pod&)>;

  TrialPod(const Run& run, const api::Object& resource);
  TrialPod(const TrialPod&) = delete;
  TrialPod& operator=(const TrialPod&) = delete;
  /// Removes it, and waits until it is gone.
  ~TrialPod();

  Result try_out(Json pod, const Passes& passes);

 private:
  void start(Json pod);
  void extend_deadline();
  std::optional<Result> judge(const api::Pod& pod, const Passes& passes);

  const Run& run_;
  const api::Object& resource_;
  std::string label_;
  std::optional<api::Object> job_;
  engine::Mirror mirror_;
  Stopwatch running_;
  Stopwatch since_extended_;
  std::optional<Stopwatch> in_trouble_;
};

}  // namespace sparkops::rollout
