#pragma once

#include "rollout/run.hpp"

namespace sparkops::rollout {

/// Opens the routes' shortcuts while a new server answers and its probe has yet to notice. They only save time, so a
/// write that fails stops nothing. One that is left open is drift, which the next run closes.
class Shortcuts {
 public:
  explicit Shortcuts(const engine::Session& session) : session_(session) {}
  ~Shortcuts();
  Shortcuts(const Shortcuts&) = delete;
  Shortcuts& operator=(const Shortcuts&) = delete;

  /// Only the first call writes.
  void open(const engine::Reconciliation& pass);
  void close();

 private:
  bool try_apply(const Json& service);

  const engine::Session& session_;
  bool tried_ = false;
  std::vector<Json> to_restore_;
};

}  // namespace sparkops::rollout
