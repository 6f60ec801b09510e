#include "sparkops/kinds/spark/server.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/sidecars.hpp"

namespace sparkops::spark {
namespace {

bool has_token_login(const std::string& spark_version) {
  return model::parse_version(spark_version) >= std::array{4, 0, 0};
}

model::Login token_login(const Conf& conf, const Json& container) {
  const std::string given = setting(conf, "spark.connect.authenticate.token");
  if (given.starts_with("$(") && given.ends_with(')'))
    return model::token_login_from(container, given.substr(2, given.size() - 3));
  return given.empty() ? model::token_login_from(container, token_variable)
                       : model::Login{.method = model::LoginMethod::Token};
}

void describe_tls(const Conf& conf, const std::string& server, model::Endpoint& ui) {
  const model::Port pages = pages_port(conf, server);
  if (!pages.tls) return;
  const std::string enabled = tls_key(conf, server, "enabled");
  ui.tls_port = pages.number;
  ui.listeners[ui.port].unreachable = {fmt::format("{} makes port {} only redirect", enabled, ui.port),
                                       fmt::format("Add --port {}.", *ui.tls_port)};
  ui.listeners[*ui.tls_port] = {.tls_setting = enabled};
  if (const std::string mutual = tls_key(conf, server, "needClientAuth"); is_on(conf, mutual))
    ui.listeners[*ui.tls_port].unreachable = {mutual + " makes it ask for a certificate, which no route has"};
}

const Json& container_of(const Driver& driver) {
  return json::named(json::member(driver.pod_spec, "containers"), driver.container);
}

model::Login connect_login(const Driver& driver, const std::string& resource) {
  model::Login login = token_login(driver.conf, container_of(driver));
  // An older Spark takes the token and ignores it.
  if (login.method == model::LoginMethod::None || !has_token_login(driver.spark_version))
    return model::find_login_sidecar(driver.pod_spec, driver.container, connect_port(driver.conf));
  login.generated = login.secret == token_secret_name(resource);
  return login;
}

model::Endpoint connect_endpoint(const Conf& conf, const std::string& resource, const std::string& spark_version) {
  model::Endpoint endpoint{.name = model::EndpointName::Connect, .port = connect_port(conf)};
  if (const std::string address = "spark.connect.grpc.binding.address"; net::is_loopback(setting(conf, address)))
    endpoint.listeners[endpoint.port].unreachable = model::bound_to_loopback(address);
  if (has_token_login(spark_version)) {
    endpoint.logins.offered = {.method = model::LoginMethod::Token,
                               .secret = token_secret_name(resource),
                               .key = token_key,
                               .generated = true};
  } else {
    endpoint.logins.no_token_because = fmt::format("Spark {} has no token login; it came with 4.0.0", spark_version);
  }
  return endpoint;
}

model::Endpoint ui_endpoint(const Conf& conf, Pages pages, const Json& container) {
  model::Endpoint ui{.name = model::EndpointName::Ui,
                     .port = pages == Pages::History ? history_port(conf) : ui_port(conf),
                     .base_path = setting(conf, "spark.ui.proxyBase"),
                     .logins = {.no_token_because = "the Spark UI has no token login"}};
  describe_tls(conf, pages == Pages::History ? "historyServer" : "ui", ui);
  if (ui.routed_port() == 0)
    ui.listeners[0].unreachable = {"its port is set to 0, so Spark picks a random one", "Give the UI a fixed port."};
  if (pages == Pages::Driver && conf.contains("spark.ui.enabled") && !is_on(conf, "spark.ui.enabled"))
    ui.listeners[ui.routed_port()].unreachable = {"spark.ui.enabled turns it off", "Set spark.ui.enabled to true."};
  if (net::is_loopback(json::text(json::named(json::member(container, "env"), "SPARK_LOCAL_IP"), "value")))
    ui.listeners[ui.routed_port()].unreachable = model::bound_to_loopback("the variable SPARK_LOCAL_IP");
  return ui;
}

model::Endpoint thrift_endpoint(const Conf& conf) {
  return {.name = model::EndpointName::Thrift,
          .port = thrift_port(conf),
          .base_path = thrift_http_path(conf),
          .logins = {.no_token_because = "Thrift has no token login"}};
}

}  // namespace

std::string token_secret_name(const std::string& resource) {
  return api::fitted_name(resource + "-sparkops-token");
}

std::string connect_token(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf) {
  if (const model::Login login = token_login(conf, container); !login.secret.empty())
    return access.secret(server.meta.ns, login.secret, login.key).value_or("");
  return setting(conf, "spark.connect.authenticate.token",
                 json::text(json::named(json::member(container, "env"), token_variable), "value"));
}

Endpoints::Endpoints(std::string resource, const Driver& next, Front front, Pages pages)
    : ui(ui_endpoint(next.conf, pages, container_of(next))), resource_(std::move(resource)) {
  if (front == Front::Thrift) clients = thrift_endpoint(next.conf);
  if (front == Front::Connect) {
    clients = connect_endpoint(next.conf, resource_, next.spark_version);
    clients->logins.next = connect_login(next, resource_);
  }
  ui.logins.next = model::find_login_sidecar(next.pod_spec, next.container, ui.routed_port());
  add_sidecars(next);
}

void Endpoints::add_server(const api::Pod& pod, const Driver& live) {
  if (has_connect()) clients->add_server(pod, connect_login(live, resource_));
  ui.add_server(pod, model::find_login_sidecar(live.pod_spec, live.container, ui.routed_port()));
  add_sidecars(live);
}

std::vector<model::Endpoint> Endpoints::all() const {
  return clients ? std::vector{*clients, ui} : std::vector{ui};
}

void Endpoints::add_sidecars(const Driver& driver) {
  if (clients) model::add_sidecar_listeners(driver.pod_spec, driver.container, *clients);
  model::add_sidecar_listeners(driver.pod_spec, driver.container, ui);
}

}  // namespace sparkops::spark
