#include "sparkops/kube/url.hpp"

#include <curl/curl.h>

#include <memory>

#include "sparkops/base/text.hpp"

namespace sparkops::kube {

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which, unsigned flags) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, flags);
    std::string copy = value != nullptr ? value : "";
    curl_free(value);
    return copy;
  };
  Url url{.scheme = part(CURLUPART_SCHEME, 0),
          .host = part(CURLUPART_HOST, 0),
          .port = static_cast<int>(text::to_integer(part(CURLUPART_PORT, CURLU_DEFAULT_PORT)).value_or(0)),
          .path = part(CURLUPART_PATH, 0)};
  const std::string port = part(CURLUPART_PORT, 0);
  url.authority = port.empty() ? url.host : url.host + ":" + port;
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

}  // namespace sparkops::kube
