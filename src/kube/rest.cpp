#include "kube/rest.hpp"

#include <future>
#include <set>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/json_skim.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kube/protobuf_reply.hpp"
#include "sparkops/kube/refusal.hpp"

namespace sparkops::kube {
namespace {

// The field numbers of every list, and of its metadata.
constexpr unsigned list_metadata = 1;
constexpr unsigned list_items = 2;
constexpr unsigned metadata_version = 2;
constexpr unsigned metadata_continue = 3;

/// False where an item has a field that this release does not know.
bool read_items(const Page& page, std::string_view type, const std::function<void(std::string_view)>& add) {
  bool is_known = true;
  std::string item;
  if (!page.is_protobuf) {
    json::skim_array(page.items, add);
    return true;
  }
  protobuf::for_each_field(page.items, [&](const protobuf::Field& field) {
    if (field.number != list_items || !is_known) return;
    is_known = protobuf_to_json(type, field.bytes, item);
    if (is_known) add(item);
  });
  return is_known;
}

}  // namespace

std::string path_of(const api::Ref& ref, std::string_view subresource) {
  std::string path = (ref.type.group.empty() ? "/api/" : "/apis/") + ref.type.api_version();
  if (ref.type.namespaced && !ref.ns.empty()) path += "/namespaces/" + text::url_encode(ref.ns);
  path += fmt::format("/{}", ref.type.plural);
  if (!ref.name.empty()) path += "/" + text::url_encode(ref.name);
  if (!subresource.empty()) path += fmt::format("/{}", subresource);
  return path;
}

std::string with_query(std::string path, const Headers& parameters) {
  char separator = '?';
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) path += fmt::format("{}{}={}", std::exchange(separator, '&'), name, text::url_encode(value));
  }
  return path;
}

Error refusal_of(const Response& response, std::string_view verb, const api::Ref& ref, std::string_view subresource) {
  constexpr std::size_t longest_page = 200;
  std::string body = response.body;
  if (const auto encoded = protobuf_in(response.body)) protobuf_to_json("Status", *encoded, body);
  const Json status = json::parse_or_null(body);
  std::string message = json::text(status, "message");
  if (message.empty()) message = text::trim(body).substr(0, longest_page);
  std::string reason = json::text(status, "reason");
  if (reason.empty()) reason = fmt::format("HTTP {}", response.status);
  const std::string resource = ref.type.resource() + (subresource.empty() ? "" : fmt::format("/{}", subresource));
  const std::string cause = fmt::format("cannot {} {} ({}): {}", verb, resource, reason, message);
  const std::string object = ref.name.empty() ? "" : ref.str();

  switch (response.status) {
    case 401:
      return {Fault::Unreachable, "", "the API server does not accept your login (Unauthorized)",
              "It may have expired: log in again, or fetch a new kubeconfig."};
    case 403:
      // A 403 to a read always means a missing right; to a write it may be a quota or a policy. A body that is no
      // Status comes from a proxy in front.
      if (status.is_object() && !text::is_one_of(verb, {"get", "list", "watch"}) &&
          fault_of_denial(message) != Fault::Forbidden)
        return {fault_of_denial(message), object, cause};
      if (text::contains(message, "cannot impersonate"))
        return {Fault::Unreachable, "", message, "Check --as, --as-group and the kubeconfig."};
      return {Fault::Forbidden, object, cause,
              fmt::format("Ask for the right to {} {} {}.", verb, resource,
                          ref.ns.empty() ? "in the whole cluster" : "in namespace " + ref.ns)};
    case 404:
      return {Fault::NotFound, object, cause};
    case 409:
      return {Fault::Conflict, object, cause};
    case 400:
    case 413:
    case 422:
      return {Fault::Rejected, object, cause};
    default:
      return {response.status == 429 || response.status >= 500 ? Fault::Unavailable : Fault::Failed, object, cause};
  }
}

Error list_too_long(const Query& query, const std::string& cause) {
  return {Fault::TooLarge, "", fmt::format("cannot list {}: {}", query.type.resource(), cause),
          "Work on fewer namespaces at a time."};
}

Page page_in(const Response& response, const api::Ref& collection) {
  if (!succeeded(response)) throw refusal_of(response, "list", collection);
  if (const auto list = protobuf_in(response.body)) {
    const protobuf::Message about = protobuf::Message(*list).message(list_metadata);
    return {*list, about.text(metadata_continue), about.text(metadata_version), true};
  }
  Json metadata;
  std::string_view items;
  json::skim_object(response.body, [&](std::string_view key, std::string_view value) {
    if (key == "metadata") metadata = json::parse_or_null(value);
    if (key == "items") items = value;
  });
  if (items.empty())
    throw Error(Fault::Failed, "", fmt::format("cannot list {}: the reply is not a list", collection.type.resource()),
                "Check what stands between you and the API server.");
  return {items, json::text(metadata, "continue"), json::text(metadata, "resourceVersion")};
}

std::optional<std::string> list_pages(const Caller& caller, const Query& query, const ListReader& reader) {
  const api::Ref collection{query.type, query.ns, ""};
  Headers headers = reader.headers;
  if (!reader.protobuf_type.empty()) headers = {{"Accept", fmt::format("{}, application/json", protobuf_type)}};
  const auto fetch = [&, is_shielded = interrupt::shielded()](const std::string& token) {
    const interrupt::Shield shield(is_shielded);
    return caller.send(
        {.path = with_query(
             path_of(collection),
             {{"limit", "500"}, {"labelSelector", query.labels}, {"fieldSelector", query.fields}, {"continue", token}}),
         .headers = headers});
  };
  constexpr int most_restarts = 3;
  int restarts = 0;
  std::set<std::string> tokens;
  std::size_t bytes = 0;
  std::size_t items = 0;
  const auto add = [&](std::string_view item) {
    bytes += item.size();
    if (++items > limits::list_items || bytes > reader.largest)
      throw list_too_long(query, fmt::format("it is past the limit of {} objects or {} MiB", limits::list_items,
                                             reader.largest / limits::mebibyte));
    reader.add(item);
  };
  for (Response response = fetch("");;) {
    if (response.status == 404) return std::nullopt;
    if (reader.protobuf_type.empty() && protobuf_in(response.body)) throw refusal_of(response, "list", collection);
    if (response.status == 410 && restarts++ < most_restarts) {
      reader.restart();
      tokens.clear();
      bytes = items = 0;
      response = fetch("");
      continue;
    }
    const Page page = page_in(response, collection);
    if (!page.next.empty() &&
        (!tokens.insert(crypto::sha256_hex(page.next)).second || tokens.size() > limits::list_pages))
      throw list_too_long(query, "its pages do not end");
    std::future<Response> next;
    // Where no thread can be had, the page is fetched when it is needed.
    if (!page.next.empty()) next = std::async(std::launch::async | std::launch::deferred, fetch, page.next);
    if (!read_items(page, reader.protobuf_type, add)) {
      ListReader as_json = reader;
      as_json.protobuf_type = {};
      reader.restart();
      return list_pages(caller, query, as_json);
    }
    if (!next.valid()) return page.version;
    response = next.get();
  }
}

}  // namespace sparkops::kube
