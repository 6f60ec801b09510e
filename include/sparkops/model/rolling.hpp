#pragma once

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "sparkops/model/plan.hpp"

namespace sparkops::model {

struct Desired;

struct SpecEdit {
  Json spec;  // The whole new `.spec`.
  std::vector<Note> notes;
};

struct ImageTrial {
  std::string set;
  std::string image;
  Json pod_spec;  // Exits 0 if the image can do its job, having printed what `judge_images` needs.
};

/// A trial's worker finds its server by these variables, which whoever runs it sets.
inline const std::string trial_server_host = "SPARKOPS_TRIAL_SERVER";
inline const std::string trial_server_uid = "SPARKOPS_TRIAL_SERVER_UID";

struct TrialWorker {
  std::string set;
  Json pod;
};

/// Throwaway pods that try a new spec. Whoever runs them drops the labels under KindInfo::own_label_prefixes.
struct Trials {
  /// The pod that its creator would make, but with no share in what the live server uses. Where only workers change,
  /// it has the live server's image. Null if that cannot be made safe.
  Json server;
  std::string no_server_because;
  bool starts_executor = false;  // The server starts one, which it owns and which has the trial's label.
  std::vector<TrialWorker> workers;
  std::string no_workers_because;
  std::vector<ImageTrial> images;
};

struct ImageReport {
  std::string set;
  std::string image;
  std::string output;
};

/// A workload whose spec can be changed, and whose new spec can be tried first.
class Rolling {
 public:
  virtual ~Rolling() = default;

  /// These throw Fault::Refused or Fault::Usage where the edit cannot be made. An empty group is all of them.
  [[nodiscard]] virtual SpecEdit with_image(const std::string& image, const std::string& group) const = 0;
  /// Sets the main image of each named set, and leaves the rest of the spec alone.
  [[nodiscard]] virtual SpecEdit with_images(const StringMap& image_by_set) const = 0;
  /// The spec with one set put back as it is in `earlier_spec`, at its present scale. Where the sets only roll
  /// together, that is all of the earlier spec.
  [[nodiscard]] virtual SpecEdit with_set_from(const Json& earlier_spec, const std::string& /*set*/) const {
    return {.spec = earlier_spec};
  }
  /// Turns on Logins::offered. It is not called where no endpoint offers one.
  [[nodiscard]] virtual SpecEdit with_token_login() const { throw std::logic_error("it offers no login"); }
  /// A spec for which a controller makes new pods. Empty where we replace them ourselves.
  [[nodiscard]] virtual std::optional<SpecEdit> with_restart(Time /*time*/) const { return std::nullopt; }

  /// `changing` names the sets whose pods would be replaced, or made from a new spec.
  [[nodiscard]] virtual Trials trials(const Desired& desired, const std::set<std::string>& changing) const = 0;
  /// Whether images that each work alone also work together.
  [[nodiscard]] virtual std::optional<Refusal> judge_images(const std::vector<ImageReport>& /*reports*/) const {
    return std::nullopt;
  }
};

}  // namespace sparkops::model
