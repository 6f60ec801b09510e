#pragma once

#include <deque>
#include <set>

#include "sparkops/judge/reconcile.hpp"

/// Which throwaway pods try a new spec, and what they look like.
namespace sparkops::rollout {

struct Trial {
  enum class Kind {
    Server,  // Passes when it answers, its probes pass, and an executor or its workers do a piece of work.
    Image,   // Passes when it exits with 0.
    Pull,    // Passes when the image is pulled. It is for an image that may have no shell.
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
  bool starts_executor = false;
  bool stands_in = false;               // It has all of its executors, and stays to serve once it has passed.
  std::vector<Trial> workers;           // They join it once it serves.
  bool is_only_for_workers = false;     // The real server stays.
  bool is_only_for_comparison = false;  // Its set keeps the image, whose release must fit the new one.

  /// "the new head", "the image ray:2.9"
  [[nodiscard]] std::string what() const;
  /// Whether the pod has passed. ServerTrial judges a trial of the kind Server.
  [[nodiscard]] bool is_passed_by(const api::Pod& live) const;
  /// Whether it has a placement that it could do without: its own nodes may be full, or scaled to zero.
  [[nodiscard]] bool can_go_elsewhere() const;
  void go_elsewhere();
  void take_full_resources();
};

/// How far the server's trial got.
struct Tried {
  std::set<std::string> sets;    // A pod of each has run.
  std::set<std::string> images;  // Of all their containers.

  void add(const std::string& set, const Json& pod);
};

Trial server_trial(const judge::Reconciliation& reconciliation, const model::Trials& trials);
/// A trial of each image, which prints its release for the kind to compare.
std::deque<Trial> image_trials(const judge::Reconciliation& reconciliation, const model::Trials& trials);
/// The trials of images and of room that remain.
std::deque<Trial> further_trials(const judge::Reconciliation& reconciliation, const model::Trials& trials,
                                 const Tried& tried, bool tries_room);
/// Whether a ready pod of the resource has that image.
bool runs_already(const judge::Reconciliation& reconciliation, const std::string& image);

/// A Job whose deadline we keep pushing back. If we are killed, Kubernetes removes it.
inline constexpr std::chrono::seconds trial_life_without_us(20);
Json trial_job(const judge::Reconciliation& reconciliation, const std::string& name, const Json& pod);
inline constexpr int endless_pods = 1'000'000;  // More than a stand-in's Job will ever make.
Json stand_in_job(const judge::Reconciliation& reconciliation, const std::string& name, const Json& pod);
/// A worker's Job lives as long as the trial's server does, and its pod is given that server's address.
Json worker_job(const judge::Reconciliation& reconciliation, const std::string& name, Json pod, const api::Pod& server);

}  // namespace sparkops::rollout
