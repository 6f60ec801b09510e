#pragma once

#include "rollout/driver/observer.hpp"

namespace sparkops::rollout {

/// Makes the machine's writes. The session's client lets none begin unless the Lease is held.
class Writer {
 public:
  Writer(const cluster::Session& session, Observer& observer, Effect& effect)
      : session_(session), observer_(observer), effect_(effect) {}

  void write(const act::Record& record) const;
  void write(const act::EnsureToken& ensure) const;
  void write(const act::RotateToken& rotate) const;
  void write(const act::StartTrial& start) const;
  void write(const act::ExtendTrial& extend) const;
  void write(const act::EndTrials& end) const;
  void write(const act::Annotate& annotate) const;
  void write(const act::SaveHistory& save) const;
  void write(const act::StoreSpec& store) const;
  void write(const act::WriteStatus& write) const;
  void write(const act::TakeStep& take) const;
  void write(const act::Evict& evict) const;
  void write(const act::CreatePod& create) const;
  void write(const act::SetShortcut& set) const;
  void write(const act::Reassign& reassign) const;
  void write(const act::RemoveStandIn& removal) const;
  void write(const act::CloseIntake& closing) const;
  void write(const act::Move& moving) const;
  void write(const act::RecordLosses& record) const;
  void write(const act::Deploy& deploy) const;

 private:
  [[nodiscard]] const model::Workload& workload() const { return *observer_.view()->reconciliation.workload; }

  const cluster::Session& session_;
  Observer& observer_;
  Effect& effect_;
};

}  // namespace sparkops::rollout
