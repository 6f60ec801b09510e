#pragma once

#include "sim/run.hpp"
#include "sparkops/rbac/rights.hpp"

namespace sparkops::sim {

/// Checks the promises that must hold at each moment of a run. It goes by the wire and the store, and by nothing that
/// the product believes.
class Auditor {
 public:
  explicit Auditor(World& world);

  /// Allows a run to replace a new pod that already has the stored spec.
  bool allows_second_replacement = false;
  /// The resource's Service must lead to one server that answers, at every moment.
  bool protects_late_work = false;  // No server that has work is deleted, even by its controller.
  bool forbids_outage = false;
  /// Allows a run to delete a route without the Lease.
  bool may_close_routes = false;
  std::optional<int> most_new_servers;  // In the whole episode. It catches a job that is submitted twice.
  int fewest_workers = 0;               // So many must be Ready at every moment.

  [[nodiscard]] const std::vector<std::string>& breaches() const { return breaches_; }
  void accuse(const Run& run, const std::string& breach);

  void note_request(const Run& run, const Call& call);
  /// Called for a write that has reached the API server, before it takes effect.
  void before_write(const Run& run, const Call& call);
  void note_response(const Run& run, const Call& call, const kube::Response& response, bool is_lost);
  void note_end(const Run& run);

 private:
  struct Look {
    Time time;
    bool showed_no_work = false;
  };
  struct Holder {
    int run = 0;
    Time until;
  };

  void check_drained(const Run& run, const Version& pod);
  void check_last_look(const Run& run, const Version& server, const std::string& deed);
  void check_spec_change(const Run& run);
  void check_replaced_once(const Run& run, const Version& pod);
  void check_history(const Change& change);
  void count_servers();
  void check_service();
  void count_workers();

  World& world_;
  std::vector<rbac::Right> role_;  // What `rbac` prints for a rollout of this kind.
  std::vector<std::string> breaches_;
  std::map<std::tuple<int, std::string, std::string>, Look>
      looks_;  // Each run's last look at each listing of each server.
  Holder holder_;
  Json spec_before_write_;
  int new_servers_ = 0;
  std::string stored_specs_;  // The text of each spec that a later one has replaced.
  std::optional<Time> two_servers_since_;
};

/// The revisions in a history's Secret. Empty for a null Secret.
std::vector<Json> revisions_in(const Object& secret);
Object history_secret(const Contents& contents);
inline Object history_secret(const World& world) {
  return history_secret(world.store.now());
}

}  // namespace sparkops::sim
