#include "sparkops/kube/client.hpp"

#include <algorithm>

#include "kube/rest.hpp"
#include "kube/watch.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::kube {
namespace {

struct WriteVerb {
  const char* name;
  const char* method;
  const char* content_type = "application/json";
};

Request write_request(const WriteVerb& verb, std::string path, const Json& body) {
  return {.method = verb.method,
          .path = std::move(path),
          .headers = {{"Content-Type", verb.content_type}},
          .body = json::dump(body)};
}

std::string send_write(const Caller& caller, const WriteVerb& verb, const api::Ref& ref, const Json& body,
                       const WriteOptions& options) {
  const bool to_collection = std::string_view(verb.method) == "POST";
  const std::string path =
      with_query(path_of(to_collection ? api::Ref{ref.type, ref.ns, ""} : ref, options.subresource),
                 {{"fieldManager", options.manager.empty() ? std::string(product_name) : options.manager},
                  {"dryRun", options.dry_run ? "All" : ""},
                  {"force", options.force ? "true" : ""},
                  {"fieldValidation", options.strict ? "Strict" : ""}});
  Response response = (options.dry_run ? caller.unfenced() : caller).send(write_request(verb, path, body));
  if (!succeeded(response)) throw refusal_of(response, verb.name, ref, options.subresource);
  return std::move(response.body);
}

api::Object write(const Caller& caller, const WriteVerb& verb, const api::Ref& ref, const Json& body,
                  const WriteOptions& options) {
  return api::parse_object(ref.type, send_write(caller, verb, ref, body, options));
}

std::optional<api::Object> read(const Caller& caller, const api::Ref& ref, Headers headers) {
  const Response response = caller.send({.path = path_of(ref), .headers = std::move(headers)});
  if (response.status == 404) return std::nullopt;
  if (!succeeded(response)) throw refusal_of(response, "get", ref);
  return api::parse_object(ref.type, response.body);
}

std::size_t count_values(const Json& value) {
  std::size_t count = 1;
  for (const Json& item : json::list(value)) count += count_values(item);
  for (const auto& [key, field] : json::fields(value)) count += count_values(field);
  return count;
}

Headers accepting(std::string_view kind) {
  return {{"Accept", fmt::format("application/json;as={};g=meta.k8s.io;v=v1", kind)}};
}

/// With a body, the API server ignores the query's options, so a dry run must be asked for here.
Json delete_options(const DeleteOptions& options) {
  if (options.uid.empty()) throw std::logic_error("a delete must name a uid");
  Json body = {{"apiVersion", "v1"},
               {"kind", "DeleteOptions"},
               {"propagationPolicy", "Background"},
               {"preconditions", {{"uid", options.uid}}}};
  if (options.grace) body["gracePeriodSeconds"] = options.grace->count();
  if (options.dry_run) body["dryRun"] = {"All"};
  return body;
}

bool passes_review(const Caller& caller, const api::Ref& review, const Access& access, Json spec) {
  spec["resourceAttributes"] = {{"verb", access.verb},
                                {"group", access.type.group},
                                {"resource", access.type.plural},
                                {"subresource", access.subresource},
                                {"namespace", access.ns},
                                {"name", access.name}};
  Json manifest = api::new_manifest(review);
  manifest["spec"] = std::move(spec);
  return json::boolean(write(caller.unfenced(), {"create", "POST"}, review, manifest, {}).body, "status.allowed")
      .value_or(false);
}

void read_pods(const Caller& caller, const Query& query, std::function<void()> restart,
               const std::function<void(api::Pod)>& take) {
  api::PodDecoder decoder;
  const ListReader reader{.restart = std::move(restart),
                          .add = [&](std::string_view item) { take(decoder.decode(item)); },
                          .largest = limits::compact_list,
                          .protobuf_type = "Pod"};
  if (!list_pages(caller, query, reader)) {
    throw Error(Fault::Unreachable, "", "the server has no pods API, so it is not a Kubernetes API server",
                "Check the server in the kubeconfig.");
  }
}

bool is_gone(const Response& response) {
  return response.status == 404 || (response.status == 409 && text::contains(response.body, "UID"));
}

}  // namespace

Client::Client(std::unique_ptr<Transport> transport, std::function<void(const std::string&)> warn, Runtime& runtime)
    : requester_(std::make_shared<Requester>(std::move(transport), std::move(warn), runtime)) {}

Client Client::with(Conduct conduct) const {
  Client client = *this;
  client.conduct_ = std::move(conduct);
  return client;
}
Runtime& Client::runtime() const {
  return requester_->runtime();
}
Caller Client::caller() const {
  return {*requester_, conduct_};
}

void Client::set_pacing(const Pacing& pacing) {
  requester_->set_pacing(pacing);
}
std::vector<RequestCount> Client::request_counts() const {
  return requester_->counts();
}
bool Client::is_waiting() const {
  return requester_->is_waiting();
}
Time Client::server_time() const {
  return requester_->server_time();
}

std::optional<api::Object> Client::get(const api::Ref& ref) {
  return read(caller(), ref, {});
}

std::optional<api::Metadata> Client::get_metadata(const api::Ref& ref) {
  auto object = read(caller(), ref, accepting("PartialObjectMetadata"));
  return object ? std::optional(std::move(object->meta)) : std::nullopt;
}

void Client::list_metadata(const api::Type& type, const std::function<void(api::Metadata)>& visit) {
  list_pages(caller(), {type},
             {.restart = [] {},
              .add = [&](std::string_view item) { visit(api::parse_object(type, item).meta); },
              .headers = accepting("PartialObjectMetadataList"),
              .largest = limits::compact_list});
}

std::optional<std::vector<api::Object>> Client::list(const Query& query,
                                                     const std::function<bool(const api::Object&)>& keeps) {
  std::vector<api::Object> objects;
  std::size_t values = 0;
  const auto add = [&](std::string_view item) {
    api::Object object = api::parse_object(query.type, item);
    if (keeps && !keeps(object)) return;
    values += count_values(objects.emplace_back(std::move(object)).body);
    if (values > limits::list_values)
      throw list_too_long(query, fmt::format("it is past the limit of {} values", limits::list_values));
  };
  const auto restart = [&] {
    objects.clear();
    values = 0;
  };
  if (!list_pages(caller(), query, {restart, add})) return std::nullopt;
  return objects;
}

bool Client::has_any(const api::Type& type) {
  const api::Ref collection{type, "", ""};
  const Response response = caller().send({.path = with_query(path_of(collection), {{"limit", "1"}})});
  if (response.status == 404) return false;
  const Page page = page_in(response, collection);
  return !json::is_blank(json::parse_or_null(page.items)) || !page.next.empty();
}

std::vector<api::Pod> Client::list_pods(const std::string& ns, const std::string& labels) {
  std::vector<api::Pod> pods;
  read_pods(
      caller(), {api::types::pod, ns, labels}, [&] { pods.clear(); },
      [&](api::Pod pod) { pods.push_back(std::move(pod)); });
  return pods;
}

std::optional<std::vector<std::vector<api::Pod>>> Client::list_pods_by_label(const std::vector<std::string>& labels) {
  struct MostlyOthers : std::exception {};
  std::vector<std::vector<api::Pod>> lists(labels.size());
  int allowance = 400;  // Less than a page, and one more for each pod that is kept.
  const auto take = [&](const api::Pod& pod) {
    --allowance;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      if (!pod.meta.labels.contains(labels[index])) continue;
      lists[index].push_back(pod);
      allowance += 2;
    }
    if (allowance < 0) throw MostlyOthers();
  };
  try {
    read_pods(caller(), {api::types::pod}, [&] { lists.assign(labels.size(), {}); }, take);
    return lists;
  } catch (const MostlyOthers&) {
    return std::nullopt;
  }
}

std::unique_ptr<Subscription> Client::follow(const Query& query, std::function<void(WatchEvent)> on_event) {
  return std::make_unique<Watch>(caller(), query, std::move(on_event));
}

api::Object Client::create(const api::Type& type, const Json& manifest, const WriteOptions& options) {
  return write(caller(), {"create", "POST"}, api::ref_of(type, manifest), manifest, options);
}

api::Pod Client::dry_run_pod(const Json& manifest) {
  return api::PodDecoder().decode(
      send_write(caller(), {"create", "POST"}, api::ref_of(api::types::pod, manifest), manifest, {.dry_run = true}));
}

api::Object Client::apply(const api::Type& type, const Json& manifest, const WriteOptions& options) {
  return write(caller(), {"patch", "PATCH", "application/apply-patch+yaml"}, api::ref_of(type, manifest), manifest,
               options);
}

api::Object Client::update(const api::Type& type, const Json& manifest, const WriteOptions& options) {
  return write(caller(), {"update", "PUT"}, api::ref_of(type, manifest), manifest, options);
}

api::Object Client::patch(const api::Ref& ref, PatchFormat format, const Json& patch, const WriteOptions& options) {
  const char* content_type =
      format == PatchFormat::Merge ? "application/merge-patch+json" : "application/json-patch+json";
  return write(caller(), {"patch", "PATCH", content_type}, ref, patch, options);
}

bool Client::remove(const api::Ref& ref, const DeleteOptions& options) {
  const Response response = (options.dry_run ? caller().unfenced() : caller())
                                .send(write_request({"delete", "DELETE"}, path_of(ref), delete_options(options)));
  if (is_gone(response)) return false;
  if (!succeeded(response)) throw refusal_of(response, "delete", ref);
  return true;
}

Eviction Client::evict(const api::Ref& pod, const DeleteOptions& options) {
  const Json body = {{"apiVersion", "policy/v1"},
                     {"kind", "Eviction"},
                     {"metadata", {{"name", pod.name}, {"namespace", pod.ns}}},
                     {"deleteOptions", delete_options(options)}};
  const Response response = (options.dry_run ? caller().unfenced() : caller())
                                .send(write_request({"create", "POST"}, path_of(pod, "eviction"), body));
  if (succeeded(response) || is_gone(response)) return {.accepted = true};
  for (const Json& cause : Json::array_t(json::list(json::parse_or_null(response.body), "details.causes"))) {
    if (json::text(cause, "reason") == "DisruptionBudget") return {.blocked_by = json::text(cause, "message")};
  }
  throw refusal_of(response, "create", pod, "eviction");
}

bool Client::may(const Access& access) {
  constexpr api::Type review{"authorization.k8s.io", "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews",
                             false};
  return passes_review(caller(), {review, "", ""}, access, {});
}

bool Client::account_may(const api::Ref& account, const Access& access) {
  return passes_review(
      caller(), {api::types::local_access_review, account.ns, ""}, access,
      {{"user", fmt::format("system:serviceaccount:{}:{}", account.ns, account.name)},
       {"groups", {"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.ns}}});
}

std::string Client::account_token(const api::Ref& account, const api::Metadata& pod) {
  constexpr int shortest_life = 600;
  const Json bound = {{"apiVersion", "v1"}, {"kind", "Pod"}, {"name", pod.name}, {"uid", pod.uid}};
  const Json body = {{"apiVersion", "authentication.k8s.io/v1"},
                     {"kind", "TokenRequest"},
                     {"spec", {{"expirationSeconds", shortest_life}, {"boundObjectRef", bound}}}};
  const Response response =
      caller().unfenced().send(write_request({"create", "POST"}, path_of(account, "token"), body));
  if (!succeeded(response)) throw refusal_of(response, "create", account, "token");
  return json::text(json::parse_or_null(response.body), "status.token");
}

std::optional<std::string> Client::user_name() {
  constexpr api::Type type{"authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews", false};
  const api::Ref review{type, "", ""};
  const Response response =
      requester_->send_once(write_request({"create", "POST"}, path_of(review), api::new_manifest(review)));
  const std::string name = json::text(json::parse_or_null(response.body), "status.userInfo.username");
  return name.empty() ? std::nullopt : std::optional(name);
}

std::optional<Json> Client::get_path(const std::string& path) {
  const Response response = caller().send({.path = path, .headers = {{"Accept", "application/json"}}});
  if (response.status == 404) return std::nullopt;
  if (!succeeded(response)) throw refusal_of(response, "get", {{.plural = path}, "", ""});
  return json::parse_or_null(response.body);
}

}  // namespace sparkops::kube
