#include "sim/call.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

std::string url_decoded(std::string text) {
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1))
    text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
  return text;
}

/// The product sends either "a=1,b" or "a in (1,2)".
std::vector<Requirement> requirements_in(const std::string& selector) {
  if (const auto [key, set] = text::cut(selector, '('); !set.empty())
    return {{text::cut(key, ' ').first, text::split(text::cut(set, ')').first, ',')}};
  std::vector<Requirement> requirements;
  for (const std::string& term : text::split(selector, ',')) {
    const auto [key, value] = text::cut(term, '=');
    requirements.push_back({key, text::split(value, ',')});
  }
  return requirements;
}

}  // namespace

Call::Call(const kube::Request& request) : body(request.body.empty() ? Json() : Json::parse(request.body)) {
  const auto [path, parameters] = text::cut(request.path, '?');
  for (const std::string& parameter : text::split(parameters, '&'))
    query.insert(text::cut(url_decoded(parameter), '='));
  labels = requirements_in(parameter("labelSelector"));
  fields = requirements_in(parameter("fieldSelector"));
  for (const auto& [header, value] : request.headers) {
    if (header == "Content-Type") content_type = value;
  }

  std::vector<std::string> parts = text::split(path, '/');
  parts.resize(parts.size() + 6);
  auto part = parts.begin() + (parts[1] == "api" ? 3 : 4);
  if (*part == "namespaces") {
    ns = part[1];
    part += 2;
  }
  plural = parts[1] == "openapi" ? "" : part[0];
  subresource = part[2];
  const auto [object, port_number] = text::cut(part[1], ':');
  name = object;
  port = static_cast<int>(text::to_integer(port_number).value_or(0));
  if (subresource == "proxy") pod_path = path.substr(path.find("/proxy") + std::string_view("/proxy").size());

  static const StringMap verbs{
      {"GET", "get"}, {"POST", "create"}, {"PUT", "update"}, {"PATCH", "patch"}, {"DELETE", "delete"}};
  verb = verbs.at(request.method);
  if (verb == "get" && name.empty()) verb = query.contains("watch") ? "watch" : "list";
}

Call Call::carrying(const kube::Request& request) const {
  Call inner = *this;
  inner.port = std::stoi(parameter("ports"));
  inner.pod_path = text::cut(request.path, '?').first;
  inner.method = request.method;
  inner.message = request.body;
  if ((request.method != "GET" && !request.is_grpc) || text::contains_any(request.path, {"DrainNode", "KillActor"}))
    inner.verb = "create";
  return inner;
}

const Json& Call::delete_options() const {
  return subresource == "eviction" ? json::member(body, "deleteOptions") : body;
}

bool Call::is_dry_run() const {
  return query.contains("dryRun") || delete_options().contains("dryRun");
}

bool Call::selects(const Version& object) const {
  const auto has_label = [&](const Requirement& term) {
    const auto label = object.labels.find(term.key);
    return label != object.labels.end() && (term.values.empty() || std::ranges::count(term.values, label->second) > 0);
  };
  const auto has_field = [&](const Requirement& term) {
    return json::text(object.body, term.key) == term.values.at(0);
  };
  return object.plural == plural && (ns.empty() || json::text(object.body, "metadata.namespace") == ns) &&
         std::ranges::all_of(labels, has_label) && std::ranges::all_of(fields, has_field);
}

}  // namespace sparkops::sim
