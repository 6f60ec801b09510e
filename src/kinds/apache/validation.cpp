#include "kinds/apache/validation.hpp"

#include <set>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::apache {
namespace {

struct Breach {
  std::string resource;
  std::string remedy;
};
using Breaches = std::vector<Breach>;

bool is_submitters_file(std::string_view uri) {
  const std::size_t end = uri.find_first_of(":/");
  const bool has_scheme = end != std::string_view::npos && uri[end] == ':';
  return !uri.empty() && uri != "spark-internal" && (!has_scheme || uri.starts_with("file:"));
}

void check_settings(const spark::Conf& conf, Breaches& found) {
  for (const char* key : {"spark.driver.host", "spark.driver.bindAddress"}) {
    if (conf.contains(key)) found.push_back({key, "Remove it: Spark sets the driver's address itself."});
  }
  for (const auto& [name, reference] : spark::below(conf, "spark.kubernetes.driver.secretKeyRef.")) {
    if (text::split(reference, ':').size() != 2 || reference.ends_with(':'))
      found.push_back({"the form of spark.kubernetes.driver.secretKeyRef." + name, "Write it as SECRET:KEY."});
  }
  const spark::Conf devices = spark::below(conf, "spark.driver.resource.");
  for (const auto& [key, amount] : devices) {
    const auto [device, field] = text::cut(key, '.');
    if (field == "amount" && amount != "0" && !devices.contains(device + ".vendor"))
      found.push_back({"a " + device + " with no vendor", "Set spark.driver.resource." + device + ".vendor."});
  }
}

void check_volumes(const spark::Conf& conf, const std::string& prefix, Breaches& found) {
  static const std::map<std::string, std::vector<std::string>> required{
      {"emptyDir", {"mount.path"}},
      {"hostPath", {"mount.path", "options.path"}},
      {"nfs", {"mount.path", "options.path", "options.server"}},
      {"persistentVolumeClaim", {"mount.path", "options.claimName"}}};
  std::set<std::pair<std::string, std::string>> volumes;
  for (const auto& [key, value] : spark::below(conf, prefix)) {
    const auto [volume_type, rest] = text::cut(key, '.');
    if (!rest.empty()) volumes.emplace(volume_type, text::cut(rest, '.').first);
  }
  for (const auto& [volume_type, name] : volumes) {
    const std::string volume = fmt::format("{}{}.{}", prefix, volume_type, name);
    const auto needs = required.find(volume_type);
    if (needs == required.end()) {
      found.push_back({"the type of " + volume, "Put that volume in the pod template."});
      continue;
    }
    for (const std::string& key : needs->second) {
      if (!conf.contains(fmt::format("{}.{}", volume, key)))
        found.push_back({fmt::format("{} with no {}", volume, key), "Add that setting."});
    }
    if (conf.contains(volume + ".mount.subPath") && conf.contains(volume + ".mount.subPathExpr"))
      found.push_back({volume + " with both subPath and subPathExpr", "Remove one."});
  }
}

void check_routes(const std::vector<ListedRoute>& routes, Breaches& found) {
  for (const ListedRoute& route : routes) {
    if (route.type == api::types::ingress) continue;
    const std::string resource =
        fmt::format("the {} of service/{}", route.type.kind, json::text(route.service_metadata, "name"));
    if (json::text(route.metadata, "name").empty())
      found.push_back({resource + " with no name", "Give the route's metadata a name."});
    if (json::list(route.spec, "parentRefs").empty())
      found.push_back({resource + " with no parentRefs", "Name its Gateway in the route's spec."});
  }
}

}  // namespace

std::vector<std::string> files_to_upload(const Spec& spec) {
  std::vector<std::string> files;
  if (is_submitters_file(spec.script)) files.push_back(spec.script);
  for (const char* key : {"spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles"}) {
    for (const std::string& uri : text::split(spark::setting(spec.conf, key), ',')) {
      if (is_submitters_file(text::trim(uri))) files.push_back(fmt::format("{} in {}", text::trim(uri), key));
    }
  }
  return files;
}

std::optional<model::Refusal> find_broken_rule(const Spec& spec) {
  Breaches found;
  check_settings(spec.conf, found);
  for (const char* prefix : {"spark.kubernetes.driver.volumes.", "spark.kubernetes.executor.volumes."})
    check_volumes(spec.conf, prefix, found);
  check_routes(spec.routes, found);
  if (const auto files = files_to_upload(spec);
      !files.empty() && !spec.conf.contains("spark.kubernetes.file.upload.path"))
    found.push_back({"the local path " + files.front(), "Write a file that is in the image as local:///PATH."});
  if (found.empty()) return std::nullopt;
  return model::Refusal{fmt::format("{} does not accept {}, so the application would end for good", operator_name,
                                    found.front().resource),
                        found.front().remedy};
}

}  // namespace sparkops::apache
