#include <algorithm>

#include "kube/credentials.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::kube {
namespace {

[[noreturn]] void fail_refresh(const std::string& cause) {
  throw Error(Fault::Unreachable, "", "cannot log in: the oidc login has expired, and " + cause,
              "Log in to your identity provider again.");
}

/// Shortly before the token expires. The distant past for one that cannot be read.
Time refresh_time(const std::string& token) {
  const std::vector<std::string> parts = text::split(token, '.');
  if (parts.size() != 3) return {};
  std::string payload = parts[1];
  std::ranges::replace(payload, '-', '+');
  std::ranges::replace(payload, '_', '/');
  payload.resize((payload.size() + 3) / 4 * 4, '=');
  const auto expiry = json::integer(json::parse_or_null(crypto::base64_decode(payload).value_or("")), "exp");
  return Time(std::chrono::seconds(std::clamp<std::int64_t>(expiry.value_or(0), 0, 100'000'000'000) - 10));
}

Json ask_issuer(Http& http, StringMap& config, const std::string& address, Request request) {
  const auto url = Url::parse(address);
  if (!url) fail_refresh(fmt::format("\"{}\" is not the URL of an issuer", address));
  Dial dial{.origin = address, .proxy = proxy_from_environment(*url)};
  dial.tls.authorities = crypto::base64_decode(config["idp-certificate-authority-data"]).value_or("");
  if (dial.tls.authorities.empty() && !config["idp-certificate-authority"].empty()) {
    dial.tls.authorities = system::read_file(config["idp-certificate-authority"]);
  }
  request.timeout = std::chrono::seconds(30);
  const HttpResult result = http.send(dial, request);
  if (result.failure != HttpFailure::None) fail_refresh("its issuer cannot be reached: " + result.detail);
  Json answer = json::parse_or_null(result.response.body);
  if (result.response.status != 200)
    fail_refresh(fmt::format("its issuer answered {} {}", result.response.status, json::text(answer, "error")));
  return answer;
}

/// A refresh token may be good for one use only, so kubectl must find the new one.
void save_tokens(const UserEntry& user) {
  Json config = manifest::parse_value(system::read_file(user.source), user.source);
  for (Json& entry : config["users"]) {
    if (json::text(entry, "name") != user.name) continue;
    for (const char* key : {"id-token", "refresh-token"})
      entry["user"]["auth-provider"]["config"][key] = user.provider_config.at(key);
  }
  system::replace_file(user.source, manifest::to_yaml(config));
}

void refresh_tokens(UserEntry& user, Http& http) {
  StringMap& config = user.provider_config;
  if (config["refresh-token"].empty()) fail_refresh("the kubeconfig has no refresh-token");
  std::string issuer = config["idp-issuer-url"];
  if (issuer.ends_with('/')) issuer.pop_back();
  const std::string endpoint =
      json::text(ask_issuer(http, config, issuer + "/.well-known/openid-configuration", {}), "token_endpoint");

  const std::string client = text::url_encode(config["client-id"]);
  Request request{.method = "POST",
                  .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                  .body = "grant_type=refresh_token&refresh_token=" + text::url_encode(config["refresh-token"])};
  if (config["client-secret"].empty()) {
    request.body += "&client_id=" + client;
  } else {
    request.headers.emplace_back(
        "Authorization", "Basic " + crypto::base64_encode(client + ":" + text::url_encode(config["client-secret"])));
  }
  const Json answer = ask_issuer(http, config, endpoint, request);
  if (json::text(answer, "id_token").empty()) fail_refresh("its issuer gave no id_token");
  config["id-token"] = json::text(answer, "id_token");
  if (!json::text(answer, "refresh_token").empty()) config["refresh-token"] = json::text(answer, "refresh_token");
  save_tokens(user);
}

}  // namespace

Credential oidc_credential(UserEntry& user, Http& http) {
  const std::string& token = user.provider_config["id-token"];
  if (refresh_time(token) <= now()) refresh_tokens(user, http);
  return {.authorization = "Bearer " + token,
          .expires = std::max(refresh_time(token), now() + std::chrono::seconds(1))};
}

}  // namespace sparkops::kube
