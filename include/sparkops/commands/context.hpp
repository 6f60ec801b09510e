#pragma once

#include <optional>

#include "sparkops/base/heartbeat.hpp"
#include "sparkops/cluster/observe.hpp"
#include "sparkops/config/settings.hpp"
#include "sparkops/kube/connect.hpp"
#include "sparkops/view/metrics.hpp"
#include "sparkops/view/output.hpp"

namespace sparkops::commands {

/// What every command is given. It connects when first asked to.
class Context {
 public:
  /// `setting_flags` holds the settings given as flags, under their ConfigMap keys.
  Context(Console console, model::Kinds kinds, kube::ConnectionFlags flags, StringMap setting_flags,
          view::Format format);

  [[nodiscard]] const Console& console() const { return console_; }
  [[nodiscard]] const model::Kinds& kinds() const { return kinds_; }
  /// The kinds that the words name, or every kind if there are no words.
  [[nodiscard]] model::Kinds kinds_named(const std::vector<std::string>& words) const;
  [[nodiscard]] const kube::ConnectionFlags& flags() const { return flags_; }
  [[nodiscard]] bool prints_text() const { return format_ == view::Format::Text; }
  [[nodiscard]] view::Format format() const { return format_; }
  /// Prints the data if JSON or YAML was asked for, and otherwise nothing.
  void print_data(const Json& data) const;
  view::Metrics& metrics() { return metrics_; }

  const kube::Connection& connection();
  cluster::Session session();
  /// The settings of the whole run. They come from the flags alone until `observe` has read the defaults. A namespace's
  /// defaults count only if every resource is in that namespace.
  [[nodiscard]] const config::Settings& settings() const { return settings_; }
  /// The settings for a resource that the last `observe` returned, which include its own namespace's defaults.
  [[nodiscard]] const config::Settings& settings_for(const judge::Resource& resource) const;

  /// cluster::observe, with -A narrowed by the settings.
  std::vector<judge::Resource> observe_with_children(cluster::Selection selection);
  /// Like `observe_with_children`, without the unnamed resources that lack the endpoint or whose parent is selected
  /// too.
  std::vector<judge::Resource> observe(const cluster::Selection& selection,
                                       std::optional<model::EndpointName> endpoint = {});
  /// For a command that takes exactly one resource.
  judge::Resource observe_one(const cluster::Selection& selection, std::optional<model::EndpointName> endpoint = {});
  /// What the last `observe` could not read.
  [[nodiscard]] const std::vector<judge::LeftOut>& left_out() const { return left_out_; }
  /// A command's data: an item for each resource, and what was left out.
  [[nodiscard]] Json report(Json items) const;
  /// For a command that writes: throws where the defaults may narrow -A, and could not be read.
  void require_known_fleet() const;
  /// Throws, listing the candidates, unless the selection names its resources, asks for many, or finds exactly one.
  void require_one(const cluster::Selection& selection, std::vector<judge::Resource>& resources,
                   const std::string& wanted, bool takes_many = true);

  void write_metrics(int exit_code);

 private:
  void take_defaults(const model::Defaults& defaults);
  void warn_once(const std::string& warning);

  Console console_;
  model::Kinds kinds_;
  kube::ConnectionFlags flags_;
  StringMap setting_flags_;
  view::Format format_;
  config::Settings settings_;
  std::map<std::string, config::Settings> settings_by_namespace_;
  std::optional<kube::Connection> connection_;
  std::optional<Heartbeat> heartbeat_;
  std::optional<std::string> fleet_doubt_;
  std::vector<judge::LeftOut> left_out_;
  std::set<std::string> warned_;
  view::Metrics metrics_;
};

/// "resource with a ui endpoint"
std::string wanted_resource(std::optional<model::EndpointName> endpoint);
/// "ml/raycluster/demo: ", before each line about one of many resources.
std::string prefix_for(const api::Ref& resource);
Json error_data(const api::Ref& resource, const Error& error);

}  // namespace sparkops::commands
