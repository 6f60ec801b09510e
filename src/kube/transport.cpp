#include "sparkops/kube/transport.hpp"

#include <curl/curl.h>

namespace sparkops::kube {

std::string Response::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

std::optional<Time> Response::date() const {
  const auto seconds = curl_getdate(header("date").c_str(), nullptr);
  return seconds < 0 ? std::nullopt : std::optional(Time(std::chrono::seconds(seconds)));
}

}  // namespace sparkops::kube
