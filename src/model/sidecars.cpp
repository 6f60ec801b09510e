#include "sparkops/model/sidecars.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::model {
namespace {

/// A flag or a variable.
struct Setting {
  std::string name;
  std::string value;

  /// "--http-address" and "PROXY_HTTP_ADDRESS" both have "address".
  [[nodiscard]] bool has_word(std::initializer_list<std::string_view> wanted) const;
  /// Whether the value is an address or a URL with that port.
  [[nodiscard]] bool names_port(int port) const;
  [[nodiscard]] bool is_upstream() const { return has_word({"upstream", "upstreams", "backend", "target"}); }
  [[nodiscard]] bool is_listener() const { return has_word({"listen", "address"}) && !has_word({"metrics"}); }
};

bool has_word_among(std::string_view name, std::initializer_list<std::string_view> wanted) {
  std::string words = text::lower(name);
  std::ranges::replace_if(words, [](unsigned char character) { return std::isalnum(character) == 0; }, ' ');
  return std::ranges::any_of(text::split(words, ' '),
                             [&](const std::string& word) { return text::is_one_of(word, wanted); });
}

bool Setting::has_word(std::initializer_list<std::string_view> wanted) const {
  return has_word_among(name, wanted);
}

bool Setting::names_port(int port) const {
  return std::ranges::any_of(text::split(value.substr(std::min(value.find(':'), value.size())), ':'),
                             [&](const std::string& piece) {
                               return text::to_integer(piece.substr(0, piece.find_first_not_of("0123456789"))) == port;
                             });
}

std::vector<Setting> settings_in(const Json& container) {
  std::vector<Setting> settings;
  const std::string line =
      text::join(json::strings(container, "command"), " ") + " " + text::join(json::strings(container, "args"), " ");
  for (const std::string& word : text::split(text::replace_all(line, "\n", " "), ' ')) {
    if (word.starts_with('-')) {
      const auto [name, value] = text::cut(word, '=');
      settings.push_back({name, value});
    } else if (!settings.empty() && settings.back().value.empty()) {
      settings.back().value = word;
    }
  }
  for (const Json& variable : json::list(container, "env"))
    settings.push_back({json::text(variable, "name"), json::text(variable, "value")});
  return settings;
}

int number_of(const Json& port) {
  return static_cast<int>(json::integer(port, "containerPort").value_or(0));
}

class Sidecar {
 public:
  explicit Sidecar(const Json& container) : container_(&container), settings_(settings_in(container)) {}

  [[nodiscard]] std::string name() const { return json::text(*container_, "name"); }
  [[nodiscard]] const Json::array_t& ports() const { return json::list(*container_, "ports"); }

  [[nodiscard]] bool is_login_for(int guarded) const {
    const auto is_upstream = [](const Setting& setting) {
      return setting.is_upstream() && text::contains(setting.value, ":");
    };
    const bool leads_there = std::ranges::any_of(
        settings_, [&](const Setting& setting) { return is_upstream(setting) && setting.names_port(guarded); });
    if (is_known_login()) return leads_there || std::ranges::none_of(settings_, is_upstream);
    return leads_there && has_word_among(name() + " " + program(), {"auth", "authn", "authproxy", "oauth", "oauth2",
                                                                    "oidc", "login", "sso", "gatekeeper"});
  }

  /// The port to which the sidecar's clients connect.
  [[nodiscard]] int entrance() const {
    auto port = std::ranges::find_if(ports(), [&](const Json& one) { return listening_at(one) != nullptr; });
    if (port == ports().end()) {
      port = std::ranges::find_if(
          ports(), [](const Json& one) { return !has_word_among(json::text(one, "name"), {"metrics"}); });
    }
    return number_of(port == ports().end() ? ports().front() : *port);
  }

  [[nodiscard]] Listener listener_at(const Json& port) const {
    Listener listener{.sidecar = name(),
                      .is_named_for_tls = has_word_among(json::text(port, "name"), {"https", "tls", "grpcs"})};
    const auto described = [&](const std::string& what) { return fmt::format("{} of the container {}", what, name()); };
    const Setting* address = listening_at(port);
    if (address != nullptr && net::is_loopback(host_in(address->value)))
      listener.unreachable = bound_to_loopback(described(address->name));
    const auto certificate = std::ranges::find_if(settings_, [](const Setting& setting) {
      return setting.has_word({"tls", "ssl"}) && setting.has_word({"cert", "certificate"}) && !setting.is_upstream();
    });
    if (address != nullptr && address->has_word({"secure", "https", "tls"})) {
      listener.tls_setting = described(address->name);
    } else if (is_probed_over_tls(port)) {
      listener.tls_setting = described("the probe's scheme");
    } else if (listener.is_named_for_tls && certificate != settings_.end()) {
      listener.tls_setting = described(certificate->name);
    }
    return listener;
  }

 private:
  static std::string host_in(const std::string& address) {
    const std::string host = address.substr(0, address.rfind(':'));
    return host.substr(host.rfind('/') + 1);
  }

  /// The image's name, without its registry, folders and tag.
  [[nodiscard]] std::string program() const {
    const std::string image = text::cut(json::text(*container_, "image"), '@').first;
    return text::cut(image.substr(image.rfind('/') + 1), ':').first;
  }

  [[nodiscard]] bool is_known_login() const {
    const std::string known = text::replace_all(program(), "_", "-");
    return text::contains_any(known, {"oauth2-proxy", "oauth-proxy", "kube-rbac-proxy"}) ||
           text::is_one_of(known, {"keycloak-gatekeeper", "louketo-proxy", "pomerium", "oathkeeper"});
  }

  [[nodiscard]] const Setting* listening_at(const Json& port) const {
    const auto found = std::ranges::find_if(settings_, [&](const Setting& setting) {
      return setting.is_listener() && !setting.is_upstream() && setting.names_port(number_of(port));
    });
    return found == settings_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_probed_over_tls(const Json& port) const {
    return std::ranges::any_of(std::array{"readinessProbe", "livenessProbe", "startupProbe"}, [&](const char* probe) {
      const Json& call = json::at(json::member(*container_, probe), "httpGet");
      const Json& probed = json::at(call, "port");
      return json::text(call, "scheme") == "HTTPS" && (probed == number_of(port) || probed == json::at(port, "name"));
    });
  }

  const Json* container_;
  std::vector<Setting> settings_;
};

/// The sidecars that declare a port.
std::vector<Sidecar> sidecars_in(const Json& pod_spec, std::string_view main) {
  std::vector<Sidecar> sidecars;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : json::list(pod_spec, list)) {
      if (json::text(container, "name") != main && !json::list(container, "ports").empty())
        sidecars.emplace_back(container);
    }
  }
  return sidecars;
}

}  // namespace

Login find_login_sidecar(const Json& pod_spec, std::string_view main, int port) {
  for (const Sidecar& sidecar : sidecars_in(pod_spec, main)) {
    if (sidecar.is_login_for(port))
      return {.method = LoginMethod::Sidecar, .sidecar = sidecar.name(), .port = sidecar.entrance()};
  }
  return {};
}

void add_sidecar_listeners(const Json& pod_spec, std::string_view main, Endpoint& endpoint) {
  for (const Sidecar& sidecar : sidecars_in(pod_spec, main)) {
    for (const Json& port : sidecar.ports()) endpoint.listeners.try_emplace(number_of(port), sidecar.listener_at(port));
  }
}

}  // namespace sparkops::model
