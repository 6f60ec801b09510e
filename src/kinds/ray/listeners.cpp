#include "kinds/ray/listeners.hpp"

#include "kinds/ray/start_params.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

using model::EndpointName;

std::string variable_in(const Json& container, const std::string& name) {
  return json::text(json::named(json::member(container, "env"), name), "value");
}

/// The flags of `ray start` or `serve start`.
struct Program {
  std::optional<StringMap> flags;  // Empty where the head's command hides them.
  std::string place;               // Goes before a flag's name.
  const Json& container;

  /// With a variable's value in its place, where the container spells that out.
  [[nodiscard]] std::string value_of(const std::string& flag) const {
    if (!flags || !flags->contains(flag)) return {};
    std::string name = flags->at(flag);
    if (!name.starts_with('$')) return name;
    std::erase_if(name, [](char character) { return text::contains("${}()", {&character, 1}); });
    const std::string value = variable_in(container, name);
    return value.empty() ? flags->at(flag) : value;
  }

  /// `port_name` is KubeRay's, among the container's ports.
  [[nodiscard]] model::Endpoint endpoint(EndpointName name, const std::string& flag, const char* port_name,
                                         int usual) const {
    const std::string given = value_of(flag);
    if (const int port = port_param({{flag, given}}, flag, 0); port != 0) return {.name = name, .port = port};
    if (flags && given.empty()) return {.name = name, .port = usual};
    const auto declared = json::integer(json::named(json::member(container, "ports"), port_name), "containerPort");
    if (declared) return {.name = name, .port = static_cast<int>(*declared)};
    return {.name = name,
            .port = usual,
            .port_guess = {given.empty() ? "the head's command does not show on which port Ray listens"
                                         : fmt::format("{}{} is {}", place, flag, given),
                           !given.empty()}};
  }

  /// `by_default` is what it binds to without the flag.
  void check_host(const std::string& flag, const std::string& by_default, model::Endpoint& endpoint) const {
    const std::string given = value_of(flag);
    if (flags && net::is_loopback(given.empty() ? by_default : given)) {
      endpoint.listeners[endpoint.port].unreachable =
          model::bound_to_loopback((given.empty() ? "the default of " : "") + place + flag);
    }
  }
};

}  // namespace

bool uses_tls(const Json& container) {
  return text::is_one_of(text::lower(variable_in(container, "RAY_USE_TLS")), {"1", "true"});
}

std::vector<model::Endpoint> listening_endpoints(const Spec& spec, const Json& container) {
  const std::string command = users_command(spec.head);
  // A container that starts Ray itself takes no notice of rayStartParams, nor gets KubeRay's defaults.
  const bool has_own_flags =
      starts_ray_itself(spec, spec.head) && !text::contains(command, "KUBERAY_GEN_RAY_START_CMD");
  const Program ray = has_own_flags ? Program{flags_in_script(command, "ray start"), "ray start --", container}
                                    : Program{spec.head.params, "rayStartParams.", container};
  // A script that hides its flags most likely passes rayStartParams on.
  const auto of_ray = [&](EndpointName name, const char* flag, const char* port_name, int usual) {
    return ray.endpoint(name, flag, port_name, ray.flags ? usual : port_param(spec.head.params, flag, usual));
  };

  model::Endpoint dashboard = of_ray(EndpointName::Dashboard, "dashboard-port", "dashboard", 8265);
  ray.check_host("dashboard-host", has_own_flags ? "localhost" : "0.0.0.0", dashboard);
  if (text::lower(ray.value_of("include-dashboard")) == "false")
    dashboard.listeners[dashboard.port].unreachable = {ray.place + "include-dashboard turns the dashboard off",
                                                       "Set include-dashboard to true."};

  model::Endpoint client = of_ray(EndpointName::Client, "ray-client-server-port", "client", 10'001);
  if (uses_tls(container)) {
    client.listeners[client.port].unreachable = {
        "RAY_USE_TLS makes it speak TLS and ask each caller for a certificate, which no route has"};
  }

  // Serve may also be started later, by a job or a config, with options that we cannot see.
  const Program serve_start{flags_in_script(command, "serve start"), "serve start --", container};
  model::Endpoint serve = serve_start.endpoint(EndpointName::Serve, "http-port", "serve", 8000);
  if (!serve_start.flags) serve.port_guess.why.clear();
  const std::string default_host = variable_in(container, "RAY_SERVE_DEFAULT_HTTP_HOST");
  serve_start.check_host("http-host", default_host.empty() ? "127.0.0.1" : default_host, serve);
  return {std::move(dashboard), std::move(client), std::move(serve)};
}

}  // namespace sparkops::ray
