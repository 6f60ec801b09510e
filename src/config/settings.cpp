#include "sparkops/config/settings.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::config {
namespace {

/// Parses a setting's text. Its errors are worded to follow the setting's name.
class Value {
 public:
  explicit Value(std::string_view text) : text_(text::trim(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  [[nodiscard]] int number(int least, int most) const {
    const auto number = text::to_integer(text_);
    if (!number || *number < least || *number > most)
      refuse(fmt::format("must be a whole number from {} to {}", least, most));
    return static_cast<int>(*number);
  }

  [[nodiscard]] Duration duration(Duration least = {}) const {
    const auto duration = parse_duration(text_);
    if (!duration) refuse("must be a duration, such as 30s or 5m");
    if (*duration < least) refuse("must be at least " + format_duration(least));
    return *duration;
  }

  [[nodiscard]] bool flag() const {
    if (!text::is_one_of(text_, {"true", "false"})) refuse("must be true or false");
    return text_ == "true";
  }

  [[nodiscard]] Strategy strategy() const {
    if (text_ == "auto") return Strategy::Auto;
    if (text_ == "handover") return Strategy::Handover;
    if (text_ == "prefer-handover") return Strategy::PreferHandover;
    if (text_ != "restart") refuse("must be auto, restart, handover or prefer-handover");
    return Strategy::Restart;
  }

  [[nodiscard]] const std::string& selector() const {
    if (!api::is_label_selector(text_)) refuse("must be a label selector, such as team=ml or tier in (a,b)");
    return text_;
  }

  [[nodiscard]] std::vector<std::string> list() const {
    std::vector<std::string> items;
    for (const std::string& item : text::split(text_, ',')) items.emplace_back(text::trim(item));
    return items;
  }

  [[nodiscard]] std::vector<std::string> namespaces() const {
    std::vector<std::string> names = list();
    if (!std::ranges::all_of(names, api::is_dns_label)) refuse("must be names of namespaces, separated by commas");
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(Fault::Input, "", fmt::format("{}, and is \"{}\"", cause, text_));
  }

  std::string text_;
};

struct Row {
  SettingKey setting;
  void (*apply)(const Value&, Settings&);
};

const std::vector<Row>& setting_rows() {
  constexpr int many = 1'000'000;
  static const std::vector<Row> rows{
      {{"general.namespaces", "--namespaces", "LIST", "",
        "The namespaces that -A covers, separated by commas; all by default"},
       [](const Value& value, Settings& to) { to.namespaces = value.namespaces(); }},
      {{"general.labelSelector", "--fleet-selector", "SELECTOR", "", "The labels of the resources that -A covers"},
       [](const Value& value, Settings& to) { to.labels = value.selector(); }},
      {{"drift.followReferences", "--follow-references", "BOOL", "false",
        "Count a rotated Secret, an edited ConfigMap and a moved tag as drift"},
       [](const Value& value, Settings& to) { to.follow_references = value.flag(); }},
      {{"reconciler.parallel", "--parallel", "N", "4", "Resources worked on at once"},
       [](const Value& value, Settings& to) { to.parallel = value.number(1, 64); }},
      {{"reconciler.timeout", "--timeout", "DURATION", "10m", "How long each wait may take; 0 is for ever"},
       [](const Value& value, Settings& to) { to.timeout = value.duration(); }},
      {{"reconciler.drainTimeout", "--drain-timeout", "DURATION", "10m",
        "How long to wait for running work; 0 does not wait"},
       [](const Value& value, Settings& to) { to.drain_timeout = value.duration(); }},
      {{session_idle_key, "--session-idle", "DURATION", "5m",
        "A Spark session that was used within this time is running work; 0 ignores sessions"},
       [](const Value& value, Settings& to) { to.session_idle = value.duration(); }},
      {{"reconciler.strategy", "--strategy", "NAME", "auto",
        "For Spark Connect: auto lets the trial's server stand in where it can; or restart, handover or "
        "prefer-handover"},
       [](const Value& value, Settings& to) { to.strategy = value.strategy(); }},
      {{window_key, "--window", "WINDOW", "always",
        "Begin to disrupt only at these times, as in 'Sat 02:00-06:00 Europe/Berlin'"},
       [](const Value& value, Settings& to) { to.window = model::Window::parse(value.text()); }},
      {{"reconciler.historyLength", "--history-length", "N", "10", "Revisions kept for undo"},
       [](const Value& value, Settings& to) { to.history_length = value.number(2, 100); }},
      {{"reconciler.maxFailures", "--max-failures", "N", "0",
        "Start no more resources after this many have failed; 0 is no limit"},
       [](const Value& value, Settings& to) { to.max_failures = value.number(0, many); }},
      {{model::budgets_key, "", "BOOL", "false",
        "Give each resource a PodDisruptionBudget, which holds evictions until `drain` has moved its pods"},
       [](const Value& value, Settings&) { static_cast<void>(value.flag()); }},  // The plan reads it.
      {{"rateLimiter.requestsPerSecond", "--qps", "N", "50", "Requests a second to the API server; 0 is no limit"},
       [](const Value& value, Settings& to) { to.pacing.requests_per_second = value.number(0, many); }},
      {{"rateLimiter.burst", "--burst", "N", "100", "Requests that may go at once, above the rate of --qps"},
       [](const Value& value, Settings& to) { to.pacing.burst = value.number(1, many); }},
      {{"rateLimiter.restartsPerRun", "--max-restarts", "N", "0", "Resources restarted in one run; 0 is no limit"},
       [](const Value& value, Settings& to) { to.max_restarts = value.number(0, many); }},
      {{"retry.attempts", "--retry-attempts", "N", "10", "Attempts at a request that is safe to repeat"},
       [](const Value& value, Settings& to) { to.pacing.attempts = value.number(1, 100); }},
      {{"retry.initialBackoff", "--retry-backoff", "DURATION", "250ms",
        "The first pause between attempts, which doubles and has jitter"},
       [](const Value& value, Settings& to) { to.pacing.first_backoff = value.duration(Duration(10)); }},
      {{"retry.maxBackoff", "--retry-max-backoff", "DURATION", "2s",
        "The longest pause, unless the server's Retry-After asks for more"},
       [](const Value& value, Settings& to) { to.pacing.longest_backoff = value.duration(Duration(10)); }},
      {{"metrics.file", "--metrics-file", "FILE", "", "Write Prometheus metrics to this file", true},
       [](const Value& value, Settings& to) { to.metrics_file = value.text(); }},
      {{"leaderElection.enabled", "--fleet-lock", "BOOL", "true", "Let only one `rollout -A` run at a time"},
       [](const Value& value, Settings& to) { to.fleet_lock = value.flag(); }},
      {{"leaderElection.namespace", "--fleet-lock-namespace", "NAME", "kube-public",
        "The namespace of the Lease that --fleet-lock takes"},
       [](const Value& value, Settings& to) { to.fleet_lock_ns = value.namespaces().at(0); }},
      {{"leaderElection.leaseDuration", "--lease-duration", "DURATION", "15s", "When the Lease of a killed run lapses"},
       [](const Value& value, Settings& to) { to.lease.duration = value.duration(Duration(2000)); }},
      {{"leaderElection.renewPeriod", "--lease-renew-period", "DURATION", "4s",
        "How often a run renews its Lease; at most a third of --lease-duration"},
       [](const Value& value, Settings& to) { to.lease.renew_every = value.duration(Duration(100)); }},
      {{"leaderElection.retryPeriod", "--lease-retry-period", "DURATION", "1s",
        "How often a waiting run looks at the Lease"},
       [](const Value& value, Settings& to) { to.lease.retry_every = value.duration(Duration(100)); }}};
  return rows;
}

/// Defaults that the user may not read are taken to be none, since `setup defaults` and the chart let everyone read
/// them.
std::string why_unknown(const model::Defaults& defaults, const std::string& key) {
  for (const model::Defaults::Layer* layer : {&defaults.local, &defaults.cluster}) {
    if (layer->values.contains(key)) break;
    if (layer->faults.contains(key)) return layer->faults.at(key);
    if (!layer->unread.empty() && !layer->is_forbidden) return layer->unread;
  }
  return {};
}

}  // namespace

std::vector<SettingKey> setting_keys() {
  std::vector<SettingKey> keys;
  for (const Row& row : setting_rows()) keys.push_back(row.setting);
  return keys;
}

void apply_setting(const std::string& key, const std::string& text, Settings& settings) {
  for (const Row& row : setting_rows()) {
    if (row.setting.key != key) continue;
    try {
      row.apply(Value(text::trim(text).empty() ? row.setting.built_in : text), settings);
    } catch (const Error& error) {
      throw Error(Fault::Input, "",
                  fmt::format("{} {}", row.setting.flag.empty() ? key : fmt::format("{} ({})", key, row.setting.flag),
                              error.cause()));
    }
  }
}

Settings settings_from(const model::Defaults& defaults, const StringMap& flags) {
  Settings settings;
  for (const auto& [key, value] : defaults.values()) apply_setting(key, value, settings);
  for (const auto& [key, value] : flags) {
    apply_setting(key, value, settings);
    settings.flagged.insert(key);
  }
  for (const std::string& key : {window_key, session_idle_key}) {
    if (std::string why = why_unknown(defaults, key); !why.empty() && !flags.contains(key))
      settings.unknown[key] = std::move(why);
  }
  settings.lease.renew_every = std::min(settings.lease.renew_every, settings.lease.duration / 3);
  return settings;
}

}  // namespace sparkops::config
