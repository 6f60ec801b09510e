#include <algorithm>
#include <filesystem>
#include <ostream>

#include "sparkops/base/format.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/judge/suspension.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/rbac/rights.hpp"
#include "sparkops/route/traits.hpp"
#include "sparkops/tunnel/forwarder.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/view/snippet.hpp"

namespace sparkops::commands {
namespace {

using model::EndpointName;

/// PySpark sends a token without TLS only to a host that is called localhost.
std::string host_for(const std::string& address) {
  if (text::is_one_of(address, {"127.0.0.1", "::1", "0.0.0.0", "::"})) return "localhost";
  return text::contains(address, ":") ? "[" + address + "]" : address;
}

std::vector<model::Endpoint> chosen_endpoints(const judge::Reconciliation& reconciliation,
                                              std::optional<EndpointName> name) {
  std::vector<model::Endpoint> endpoints = reconciliation.endpoints;
  std::erase_if(endpoints, [&](const model::Endpoint& endpoint) { return name && endpoint.name != name; });
  if (!endpoints.empty()) return endpoints;
  std::vector<std::string> names;
  for (const model::Endpoint& endpoint : reconciliation.endpoints) names.emplace_back(name_of(endpoint.name));
  throw Error(Fault::Usage, reconciliation.plan.resource.str(), fmt::format("has no {} endpoint", name_of(*name)),
              fmt::format("It has {}.", text::join(names)));
}

/// Listens on the port that was asked for. If none was, it tries the pod's own number, and then any free port.
net::Listener listen(const Console& console, const ForwardOptions& options, std::optional<int> asked, int usual) {
  try {
    return {options.addresses, asked.value_or(usual)};
  } catch (const Error& error) {
    if (asked || error.fault() != Fault::Conflict) throw;
    net::Listener other(options.addresses, 0);
    console.note(fmt::format("{}; using port {}", error.cause(), other.port()));
    return other;
  }
}

void require_right(kube::Client& client, const judge::Reconciliation& reconciliation) {
  const std::string& ns = reconciliation.plan.resource.ns;
  const std::string pod = reconciliation.server() != nullptr ? reconciliation.server()->meta.name : "";
  const auto missing = kube::if_possible([&] { return rbac::lacking(client, client.rights_to_tunnel(ns, pod)); });
  if (missing.value.empty()) return;
  throw Error(Fault::Forbidden, reconciliation.plan.resource.str(), "you may not " + text::join(missing.value),
              fmt::format("Ask for the Role that `kubectl sparkops setup rbac --for forward -n {}` prints.", ns));
}

/// The login's token, from its Secret or else from the user's environment.
std::string token_for(const cluster::Session& session, const std::string& ns, const route::Address& address) {
  const model::Login& login = address.login;
  const auto stored = kube::if_allowed([&] {
    return login.secret.empty() ? std::nullopt : inspect::PodProxy(session.client).secret(ns, login.secret, login.key);
  });
  if (stored.value && !stored.value->empty()) return std::string(text::trim(*stored.value));
  const std::string variable = view::login_variables(address.endpoint, "").back().first;
  if (std::string own = system::variable(variable.c_str()); !own.empty()) return own;
  if (stored.unread)
    throw Error(
        Fault::Forbidden, stored.unread->object(), "you may not read the login's token",
        fmt::format("Set {}, or ask for what `kubectl sparkops setup rbac --for forward --may-read {} -n {}` prints.",
                    variable, login.secret, ns));
  throw Error(Fault::NotFound, "", "the login's token was not found in a Secret",
              fmt::format("Set {} to it.", variable));
}

StringMap variables_for(const cluster::Session& session, const std::string& ns,
                        const std::vector<route::Address>& addresses, const std::filesystem::path& program) {
  StringMap variables;
  for (const route::Address& address : addresses) {
    const std::string token = address.login.method == model::LoginMethod::Token ? token_for(session, ns, address) : "";
    for (const auto& variable : view::login_variables(address.endpoint, token)) {
      if (!token.empty()) variables.insert(variable);
    }
    if (view::wants_login_off(address) && system::variable("RAY_AUTH_MODE").empty() &&
        system::variable("RAY_AUTH_TOKEN").empty())
      variables["RAY_AUTH_MODE"] = "disabled";
    const std::string url = address.url();
    variables["SPARKOPS_" + text::upper(name_of(address.endpoint)) + "_URL"] = url;
    if (address.endpoint == EndpointName::Connect)
      variables["SPARK_REMOTE"] = url + (token.empty() ? "" : "/;token=" + text::url_encode(token));
    if (address.endpoint == EndpointName::Dashboard)
      variables.insert({{"RAY_API_SERVER_ADDRESS", url}, {"RAY_ADDRESS", url}});
    if (address.endpoint == EndpointName::Client) variables["RAY_ADDRESS"] = url;  // For ray.init().
  }
  // Before Ray 2.49, `ray job` reads only RAY_ADDRESS, and from a ray:// address it goes on to the head's pod IP.
  if (program.stem() == "ray" && variables.contains("RAY_API_SERVER_ADDRESS"))
    variables["RAY_ADDRESS"] = variables["RAY_API_SERVER_ADDRESS"];
  return variables;
}

void announce(const Context& context, const api::Ref& resource, const std::vector<route::Address>& addresses) {
  const Console& console = context.console();
  Json item = view::ref_data(resource);
  for (const route::Address& address : addresses) {
    item["addresses"].push_back({{"endpoint", name_of(address.endpoint)},
                                 {"url", address.url()},
                                 {"localPort", address.port},
                                 {"podPort", address.pod_port},
                                 {"login", name_of(address.login.method)}});
    if (!context.prints_text()) continue;
    console.out() << address.url() << '\n' << std::flush;
    view::print_snippet(console, address, resource.ns);
  }
  context.print_data({{"items", Json::array({item})}});
  console.success(fmt::format("forwarding to {} until Ctrl-C", resource.brief()));
}

/// Forwards until the program exits, and returns its exit code. Losing the server does not end the program.
int serve_program(const Console& console, tunnel::Forwarder& forwarder, const watch::BackgroundWatcher& watcher,
                  const system::Program& program) {
  std::optional<system::Child> child;
  try {
    child.emplace(program);
  } catch (const Error& error) {
    if (error.fault() != Fault::Input) throw;
    console.error(error.what());
    return 127;  // As a shell does.
  }
  for (bool is_open = true; !child->exit_code(); forwarder.serve()) {
    try {
      if (is_open) watcher.check();
    } catch (const Error& error) {
      console.error(error.what(), error.hint());
      forwarder.close();
      is_open = false;
    }
  }
  return *child->exit_code();
}

}  // namespace

int run_forward(Context& context, const cluster::Selection& selection, ForwardOptions options) {
  if (options.addresses.empty()) options.addresses = {"localhost"};
  const cluster::Session session = context.session();
  const watch::BackgroundWatcher watcher(session, context.observe_one(selection, options.endpoint));
  const auto first = watcher.latest();
  const api::Ref resource = first->resource.ref();
  if (judge::is_suspended(first->resource) && first->reconciliation.all_servers().empty())
    throw Error(Fault::Refused, resource.str(), "is suspended",
                fmt::format("`{}` starts it.", resource.command("resume")));
  require_right(session.client, first->reconciliation);

  std::vector<tunnel::Entrance> entrances;
  std::vector<route::Address> addresses;
  for (const model::Endpoint& endpoint : chosen_endpoints(first->reconciliation, options.endpoint)) {
    const bool is_asked = entrances.empty() || options.local_port == 0;
    entrances.push_back(
        {endpoint.name, listen(session.console, options, is_asked ? options.local_port : std::nullopt, endpoint.port)});
    model::Login login = endpoint.logins.live.value_or(endpoint.logins.next);
    if (login.method == model::LoginMethod::Sidecar) login = {};  // The tunnel bypasses the sidecar.
    if (route::traits_of(endpoint.name).runs_code && login.method == model::LoginMethod::None &&
        !std::ranges::all_of(options.addresses, net::is_loopback))
      session.console.warning(fmt::format("{} has no login: whoever reaches this machine can run code in the cluster",
                                          name_of(endpoint.name)));
    addresses.push_back({.endpoint = endpoint.name,
                         .host = host_for(options.addresses.front()),
                         .port = entrances.back().listener.port(),
                         .path = endpoint.name == model::EndpointName::Thrift ? endpoint.base_path : "",
                         .login = login,
                         .pod_port = endpoint.port});
  }
  tunnel::Forwarder forwarder(session, watcher, std::move(entrances));
  if (!options.program.empty())
    return serve_program(
        session.console, forwarder, watcher,
        {options.program, variables_for(session, resource.ns, addresses, options.program.front()), true});

  announce(context, resource, addresses);
  for (; !session.runtime().stop_requested(); forwarder.serve()) watcher.check();
  return 0;
}

}  // namespace sparkops::commands
