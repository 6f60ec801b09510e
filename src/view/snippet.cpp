#include "sparkops/view/snippet.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::view {
namespace {

using model::EndpointName;

/// A command that prints the token. Empty for a token that is written in the spec.
std::string token_command(const std::string& ns, const model::Login& login) {
  if (login.secret.empty()) return {};
  const std::string path = fmt::format("jsonpath={{.data.{}}}", text::replace_all(login.key, ".", "\\."));
  return fmt::format("kubectl get secret {} -n {} -o {} | base64 -d", text::shell_quote(login.secret), ns,
                     text::shell_quote(path));
}

/// A JSON string is also a valid Python string literal.
std::string python_string(const std::string& words) {
  return json::dump(words);
}

std::string python_login(const route::Address& address, const std::string& fetch_token) {
  const EndpointName endpoint = address.endpoint;
  if (wants_login_off(address)) return "import os; os.environ[\"RAY_AUTH_MODE\"] = \"disabled\"\n";
  if (fetch_token.empty()) return {};
  std::string code = "import os, subprocess\n";
  for (const auto& [name, value] : login_variables(endpoint, "")) {
    code += fmt::format("os.environ[\"{}\"] = {}\n", name,
                        value.empty() ? fmt::format("subprocess.check_output({}, shell=True, text=True).strip()",
                                                    python_string(fetch_token))
                                      : python_string(value));
  }
  return code;
}

std::string shell_login(const route::Address& address, const std::string& fetch_token) {
  const EndpointName endpoint = address.endpoint;
  if (wants_login_off(address)) return "RAY_AUTH_MODE=disabled ";
  if (fetch_token.empty()) return {};
  std::string code;
  for (const auto& [name, value] : login_variables(endpoint, "$(" + fetch_token + ")"))
    code += name + "=" + value + " ";
  return code;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> login_variables(EndpointName endpoint, const std::string& token) {
  if (endpoint == EndpointName::Connect) return {{"SPARK_CONNECT_AUTHENTICATE_TOKEN", token}};
  return {{"RAY_AUTH_MODE", "token"}, {"RAY_AUTH_TOKEN", token}};
}

bool wants_login_off(const route::Address& address) {
  return address.login.method != model::LoginMethod::Token &&
         (address.endpoint == EndpointName::Dashboard || address.endpoint == EndpointName::Client);
}

Snippet snippet_for(const route::Address& address, const std::string& ns) {
  using Language = Snippet::Language;
  const std::string token = address.login.method == model::LoginMethod::Token ? token_command(ns, address.login) : "";
  const std::string url = address.url();
  switch (address.endpoint) {
    case EndpointName::Connect:
      return {
          Language::Python,
          python_login(address, token) +
              fmt::format("from pyspark.sql import SparkSession; spark = SparkSession.builder.remote({}).getOrCreate()",
                          python_string(url))};
    case EndpointName::Client:
      return {Language::Python,
              python_login(address, token) +
                  fmt::format(
                      fmt::runtime(address.tls
                                       ? "import grpc, ray; ray.init({}, _credentials=grpc.ssl_channel_credentials())"
                                       : "import ray; ray.init({})"),
                      python_string(url))};
    case EndpointName::Dashboard:
      return {Language::Shell, shell_login(address, token) +
                                   fmt::format("ray job submit --address {} -- python -c 'import ray; ray.init()'",
                                               text::shell_quote(url))};
    case EndpointName::Thrift:
      return {Language::Shell, "beeline -u " + text::shell_quote(url)};
    default:
      return {Language::Shell, "curl -L " + text::shell_quote(url)};
  }
}

void print_snippet(const Console& console, const route::Address& address, const std::string& ns) {
  const Snippet snippet = snippet_for(address, ns);
  std::string setting;
  if (address.login.method == model::LoginMethod::Token && address.login.secret.empty()) {
    for (const auto& [name, value] : login_variables(address.endpoint, ""))
      setting += " " + name + (value.empty() ? "" : "=" + value);
  }
  console.note(fmt::format("for {}, {}{}:", name_of(address.endpoint),
                           snippet.language == Snippet::Language::Python ? "in Python" : "in a shell",
                           setting.empty() ? "" : ", once you have exported" + setting));
  console.example(snippet.code);
}

}  // namespace sparkops::view
