#pragma once

#include <deque>
#include <set>

#include "sparkops/judge/reconcile.hpp"

/// Which throwaway pods try a new spec, and what they look like.
namespace sparkops::rollout {

struct Trial {
  enum class Kind {
    Server,  // Passes when it answers, and its probes pass.
    Image,   // Passes when it exits with 0.
    Pull,    // For an image that may have no shell.
    Room,    // Passes when it is given a node.
  };
  Kind kind = Kind::Image;
  std::string set;
  std::string image;
  Json pod;
  /// The real pod's resources, for a policy that turns a small pod down. Null once they are in use.
  Json full_resources;
  Duration time_for_probes{};
  std::vector<std::string> left_out;  // "the readinessProbe of app, which calls another pod"

  /// "the new head", "the image ray:2.9"
  [[nodiscard]] std::string subject() const;
  /// Whether it has a placement that it could do without: its own nodes may be full, or scaled to zero.
  [[nodiscard]] bool can_go_elsewhere() const;
  void go_elsewhere();
  void take_full_resources();
};

Trial server_trial(const judge::Reconciliation& pass, const Json& server);
/// The trials of images and of room that remain. `served` is the server's trial, if it passed.
std::deque<Trial> further_trials(const judge::Reconciliation& pass, const model::Trials& trials, const Trial* served,
                                 bool tries_room);
/// Whether a ready pod of the resource has that image.
bool runs_already(const judge::Reconciliation& pass, const std::string& image);

/// A Job whose deadline we keep pushing back. If we are killed, Kubernetes removes it.
inline constexpr std::chrono::seconds trial_life_without_us(20);
Json trial_job(const api::Object& resource, const std::string& name, const Json& pod);

}  // namespace sparkops::rollout
