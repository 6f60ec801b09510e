#pragma once

#include "kube/requester.hpp"

/// The API's conventions for paths, errors and lists.
namespace sparkops::kube {

std::string path_of(const api::Ref& ref, std::string_view subresource = {});
/// Empty values are left out.
std::string with_query(std::string path, const Headers& parameters);

inline bool succeeded(const Response& response) {
  return response.status >= 200 && response.status < 300;
}
/// The error for a response that did not succeed.
Error refusal_of(const Response& response, std::string_view verb, const api::Ref& ref,
                 std::string_view subresource = {});

struct ListReader {
  std::function<void()> restart;  // The list expired half way: forget the items so far.
  std::function<void(std::string_view item)> add;
  Headers headers;
  std::size_t largest = limits::list;
  std::string_view protobuf_type;  // If set, the items are asked for as protobuf. They still come to `add` as JSON.
};

Error list_too_long(const Query& query, const std::string& cause);

struct Page {
  std::string_view items;  // Within the response.
  std::string next;        // Empty on the last.
  std::string version;
  bool is_protobuf = false;  // `items` is then the whole message.
};

/// Throws for a response that is no list, whatever its status code.
Page page_in(const Response& response, const api::Ref& collection);

/// Reads each page while the next arrives. Returns the list's version, or nothing when the type does not exist.
std::optional<std::string> list_pages(const Caller& caller, const Query& query, const ListReader& reader);

}  // namespace sparkops::kube
