#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sparkops/kube/client.hpp"
#include "sparkops/model/snapshot.hpp"
#include "sparkops/model/window.hpp"
#include "sparkops/model/work.hpp"

namespace sparkops::config {

inline const std::string window_key = "reconciler.window";
inline const std::string session_idle_key = "reconciler.sessionIdle";

struct LeaseTimes {
  Duration duration{15'000};
  Duration renew_every{4'000};
  Duration retry_every{1'000};
};

/// How a Spark Connect server is replaced.
enum class Strategy {
  Auto,  // PreferHandover where a whole server is tried anyway, and the run waits for the new one. Otherwise Restart.
  Restart,
  Handover,
  PreferHandover,
};

/// How a run behaves: built-in values, overridden by the defaults' ConfigMaps, overridden by flags.
struct Settings {
  std::vector<std::string> namespaces;  // What -A covers. Empty is all.
  std::string labels;
  int parallel = 4;
  Duration timeout = std::chrono::minutes(10);  // For each wait. Zero is none.
  Duration drain_timeout = std::chrono::minutes(10);
  Duration session_idle = model::default_session_idle;
  Strategy strategy = Strategy::Auto;
  model::Window window;
  int history_length = 10;
  int max_failures = 0;  // Zero is no limit.
  int max_restarts = 0;  // Resources restarted in one run. Zero is no limit.

  bool follow_references = false;  // A rotated Secret, an edited ConfigMap and a moved tag are drift.

  kube::Pacing pacing;
  std::string metrics_file;

  LeaseTimes lease;
  bool fleet_lock = true;  // One `rollout -A` at a time.
  std::string fleet_lock_ns = "kube-public";

  std::set<std::string> flagged;  // The keys that flags have set.
  /// By key: why a setting that guards people's work is unknown. The built-in value must not stand in for it.
  StringMap unknown;
};

struct SettingKey {
  std::string key;   // In the ConfigMap.
  std::string flag;  // Empty for one that only the defaults have.
  std::string value_name;
  std::string built_in;
  std::string help;
  bool is_only_a_flag = false;  // A ConfigMap's author must not be able to name a file on the user's machine.
};

std::vector<SettingKey> setting_keys();
/// Does nothing for a key that is not a setting's. Throws Fault::Input for a bad value.
void apply_setting(const std::string& key, const std::string& text, Settings& settings);
/// `flags` are under their ConfigMap keys.
Settings settings_from(const model::Defaults& defaults, const StringMap& flags);

}  // namespace sparkops::config
