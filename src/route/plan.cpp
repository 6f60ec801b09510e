#include <algorithm>

#include "route/guard.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::route {
namespace {

using model::Visibility;

/// Routes come before the Service that they lead to, which is the order in which they are deleted.
std::vector<const api::Object*> our_objects(const model::Snapshot& snapshot) {
  std::vector<const api::Object*> objects;
  for (const api::Type& type : {api::types::ingress, api::types::http_route, api::types::grpc_route,
                                api::types::middleware, api::types::service}) {
    for (const auto& [name, object] : snapshot.around->all(type)) {
      if (object.meta.owned_by(snapshot.exposer().meta.uid) && object.meta.labels.contains(api::keys::endpoint))
        objects.push_back(&object);
    }
  }
  return objects;
}

std::vector<std::string> sources_of(const api::Object& object) {
  return text::split(object.meta.annotation(api::keys::sources), ',');
}

Json our_service(const Request& request, const Draft& draft, const Guard& guard) {
  const model::Endpoint& endpoint = request.endpoint;
  Json port = {{"name", name_of(endpoint.name)},
               {"port", request.port()},
               {"targetPort", request.port()},
               {"appProtocol", traits_of(endpoint.name).grpc ? "kubernetes.io/h2c" : "http"}};
  if (!draft.app_protocol.empty()) port["appProtocol"] = draft.app_protocol;
  StringMap selector = endpoint.detour;
  selector.insert(endpoint.selector.begin(), endpoint.selector.end());
  if (guard.relies) selector.insert(guard.login.labels.begin(), guard.login.labels.end());
  if (guard.relies && !guard.login.port_name.empty()) port["targetPort"] = guard.login.port_name;

  Json service = api::new_manifest({api::types::service, request.snapshot.resource.meta.ns, request.name()});
  service["metadata"]["annotations"] = draft.service_annotations;
  service["spec"] = {{"selector", selector}, {"ports", Json::array({port})}};
  // The operators' own probes report a new server up to 10 s late.
  if (!endpoint.needs_ready) service["spec"]["publishNotReadyAddresses"] = true;
  return service;
}

class EndpointPlanner {
 public:
  EndpointPlanner(Request request, Routes& routes)
      : request_(std::move(request)), around_(*request_.snapshot.around), routes_(routes) {}

  void plan(const std::optional<ResolvedWish>& resolved) {
    const bool opted_out = resolved && resolved->recorded && !resolved->wish.enabled;
    const bool is_operators = resolved && !resolved->recorded && request_.endpoint.operator_ingress_suffices;
    describe_operators_ingress();
    if (!opted_out && has_unread_source()) return;
    if (!resolved || !resolved->wish.enabled || is_operators)
      return remove_all_but({}, is_operators ? "the operator's Ingress serves it" : "it is no longer wished for");

    request_.wish = resolved->wish;
    validate(request_.wish, request_.endpoint.name);
    const Guard guard = guard_of(request_, *resolved);
    add_notes(guard.notes);
    if (guard.lapse) routes_.login_lapses.push_back(*guard.lapse);
    if (guard.skipped || guard.must_close) remove_all_but({}, "the running server has no login");
    if (guard.skipped || !has_host(*resolved)) return;

    Draft draft = request_.wish.gateway.empty() ? draft_ingress(request_) : draft_gateway_route(request_);
    add_notes(draft.notes);
    complete(draft, *resolved, guard);
    if (draft.refusal) return routes_.refusals.push_back(*draft.refusal);
    routes_.objects.insert(routes_.objects.end(), draft.objects.begin(), draft.objects.end());
    if (can_see(draft)) add_steps(draft, guard);
  }

 private:
  void add_notes(const std::vector<model::Note>& notes) {
    routes_.notes.insert(routes_.notes.end(), notes.begin(), notes.end());
  }

  /// What we could not read is not absent: a route stays as it is while a source of its wish is unread.
  bool has_unread_source() {
    const std::vector<std::string>& unread = request_.snapshot.unread_fields;
    for (const api::Object* object : request_.existing) {
      for (const std::string& source : sources_of(*object)) {
        if (source == "defaults" ? around_.defaults.complete : std::ranges::find(unread, source) == unread.end())
          continue;
        const std::string why = source == "defaults"
                                    ? "the defaults cannot be read"
                                    : "the CRD no longer has " + source + " (`kubectl sparkops setup crds` adds it)";
        routes_.unread.push_back(
            {fmt::format("the route to {} is left as it is, because {}", name_of(request_.endpoint.name), why)});
        return true;
      }
    }
    return false;
  }

  bool has_host(const ResolvedWish& resolved) {
    if (!request_.wish.hosts.empty()) return true;
    const std::string_view name = name_of(request_.endpoint.name);
    if (!resolved.declared && !resolved.recorded) {
      routes_.notes.push_back(
          model::warning(fmt::format("the defaults enable {0} and have no {0}.urlFormat, so there is no route", name)));
      return false;
    }
    routes_.notes.push_back(
        model::warning(fmt::format("the route to {} has no host, so it answers on every host", name)));
    return true;
  }

  void describe_operators_ingress() {
    const model::Endpoint& endpoint = request_.endpoint;
    const api::Object* ingress = around_.find(api::types::ingress, endpoint.operator_ingress);
    if (ingress == nullptr) return;
    for (Address address : addresses_of_ingress(ingress->body, "")) {
      const std::string subject = "the operator's " + ingress->ref().brief();
      if (address.host.empty())
        routes_.notes.push_back(model::warning(subject + " has no host, so it answers on every host"));
      if (!address.path.empty() &&
          !text::contains_any(json::dump(ingress->meta.annotations), {"rewrite", "middlewares", "strip"})) {
        routes_.notes.push_back(
            model::warning(fmt::format("{} does not strip {}, so it answers 404", subject, address.path)));
      }
      address.endpoint = endpoint.name;
      address.login = endpoint.live_login.value_or(endpoint.next_login);
      if (address.login.method == model::LoginMethod::Sidecar) address.login = {};
      address.pod_port = endpoint.port;
      address.routed = address.by_operator = true;
      routes_.addresses.push_back(std::move(address));
    }
  }

  void complete(Draft& draft, const ResolvedWish& resolved, const Guard& guard) {
    const model::Endpoint& endpoint = request_.endpoint;
    if (endpoint.lasting_service.empty()) {
      draft.objects.insert(draft.objects.begin(), {api::types::service, our_service(request_, draft, guard)});
    } else if (traits_of(endpoint.name).grpc || !request_.wish.gateway.empty()) {
      routes_.notes.push_back(
          model::warning(fmt::format("the route leads to the operator's service/{}, whose protocol we do not set; the "
                                     "controller may not accept it",
                                     endpoint.lasting_service)));
    }
    std::vector<std::string> sources;
    if (resolved.recorded) sources.emplace_back("annotation");
    const bool is_stored =
        request_.snapshot.stored && !json::at(request_.snapshot.stored->body, endpoint.declared_at).is_null();
    if (resolved.declared) sources.push_back(is_stored ? endpoint.declared_at : "file");
    if (resolved.uses_defaults) sources.emplace_back("defaults");

    const api::Object& owner = request_.snapshot.exposer();
    for (model::Manifest& object : draft.objects) {
      Json& metadata = object.body["metadata"];
      metadata["labels"][api::keys::managed_by] = product_name;
      metadata["labels"][api::keys::endpoint] = name_of(endpoint.name);
      metadata["annotations"][api::keys::sources] = text::join(sources, ",");
      if (!draft.profile.empty()) metadata["annotations"][api::keys::controller] = draft.profile;
      api::set_owner(object.body, owner.type, owner.meta);
    }
  }

  bool is_listed(const api::Type& type) {
    if (around_.visibility(type) != Visibility::Unread) return true;
    routes_.unread.push_back({fmt::format("cannot list {}, so the route to {} is left as it is", type.resource(),
                                          name_of(request_.endpoint.name)),
                              fmt::format("Ask for the right to list {} in namespace {}.", type.resource(),
                                          request_.snapshot.resource.meta.ns)});
    return false;
  }

  bool can_see(const Draft& draft) {
    for (const model::Manifest& object : draft.objects) {
      if (!is_listed(object.type)) return false;
      if (around_.visibility(object.type) != Visibility::NoSuchType) continue;
      routes_.refusals.push_back({fmt::format("the route to {} needs {}, which this cluster does not have",
                                              name_of(request_.endpoint.name), object.type.resource()),
                                  "Install that CRD, or expose it another way."});
      return false;
    }
    return true;
  }

  void remove_all_but(const std::vector<model::Manifest>& wanted, const std::string& reason) {
    if (const api::Object* service = request_.existing_of(api::types::service); service != nullptr && wanted.empty()) {
      const bool by_gateway = service->meta.annotation(api::keys::controller) == "gateway";
      const api::Type& route = traits_of(request_.endpoint.name).grpc ? api::types::grpc_route : api::types::http_route;
      if (!is_listed(by_gateway ? route : api::types::ingress)) return;
    }
    for (const api::Object* object : request_.existing) {
      const bool stays = std::ranges::any_of(wanted, [&](const model::Manifest& manifest) {
        return api::ref_of(manifest.type, manifest.body) == object->ref();
      });
      if (!stays) routes_.steps.push_back(model::delete_step(*object, model::Part::Route, reason));
    }
  }

  /// False for a Service that has none, or differs in more than that.
  bool offer_shortcut(const Draft& draft, const Json& service, const api::Object& live, bool differs) {
    if (draft.shortcut_annotations.empty() || request_.endpoint.needs_ready) return false;
    if (differs) {
      Json opened = service;
      opened["metadata"]["annotations"].update(draft.shortcut_annotations);
      if (model::sync_step({api::types::service, opened}, &live, model::Part::Route)) return false;
    }
    routes_.shortcuts.push_back({service, draft.shortcut_annotations, differs});
    routes_.shortcuts.back().service["metadata"]["uid"] = live.meta.uid;
    return true;
  }

  [[nodiscard]] bool renames_ingress(const Draft& draft) const {
    const api::Object* live = request_.existing_of(api::types::ingress);
    const auto wanted = std::ranges::find(draft.objects, api::types::ingress, &model::Manifest::type);
    return live != nullptr && wanted != draft.objects.end() && api::ref_of(wanted->type, wanted->body) != live->ref();
  }

  /// The old route goes last, so that the address has one throughout. But ingress-nginx admits no second Ingress for
  /// a host and path.
  void add_steps(Draft& draft, const Guard& guard) {
    const bool old_goes_first = renames_ingress(draft);
    if (!guard.must_close && old_goes_first) remove_all_but(draft.objects, "the route has moved");
    bool routed = !guard.must_close;
    for (const model::Manifest& object : draft.objects) {
      const api::Object* live = around_.find(object.type, json::text(object.body, "metadata.name"));
      if (live != nullptr && std::ranges::find(request_.existing, live) == request_.existing.end()) {
        return routes_.refusals.push_back(
            {live->ref().brief() + " exists, and is not ours", "Rename or delete it; it is never taken over."});
      }
      routed = routed && live != nullptr;
      auto step = model::sync_step(object, guard.must_close ? nullptr : live, model::Part::Route);
      const bool is_live_service = object.type == api::types::service && live != nullptr &&
                                   live->meta.name == request_.name() && !guard.must_close;
      if (is_live_service && offer_shortcut(draft, object.body, *live, step.has_value())) continue;
      if (!step) continue;
      if (!guard.waits_for.empty()) step->held_back = "until " + guard.waits_for;
      // With no server to look at, what is there already stays, and is no difference.
      if (guard.waits_for.empty() || step->action() == model::Action::Create) routes_.steps.push_back(std::move(*step));
    }
    if (!guard.must_close && !old_goes_first) remove_all_but(draft.objects, "the route has moved");
    for (Address& address : draft.addresses) {
      address.endpoint = request_.endpoint.name;
      address.login = guard.login;
      address.service = request_.service();
      address.pod_port = request_.port();
      if (!request_.endpoint.port_is_a_guess.empty() && !request_.wish.port) {
        routes_.notes.push_back(model::warning(
            fmt::format("{} is routed to port {}, which is a guess: {}. Give it with --port",
                        name_of(request_.endpoint.name), request_.port(), request_.endpoint.port_is_a_guess)));
      }
      address.routed = routed;
      address.open_on_purpose = request_.wish.allow_unauthenticated;
      if (!routed) address.held_back = guard.waits_for;
      if (guard.login.method == model::LoginMethod::Token && !address.tls) {
        routes_.notes.push_back(
            model::warning(address.endpoint == model::EndpointName::Connect
                               ? "PySpark sends a token only over TLS, and this route has none; add --tls-secret"
                               : "this route has no TLS, so the token travels in the clear"));
      }
      routes_.addresses.push_back(std::move(address));
    }
  }

  Request request_;
  const model::Surroundings& around_;
  Routes& routes_;
};

}  // namespace

std::string Request::name() const {
  constexpr std::size_t room_for_suffixes = 52;
  return api::fitted_name(fmt::format("{}-sparkops-{}", snapshot.exposer().meta.name, name_of(endpoint.name)),
                          room_for_suffixes);
}

std::string Request::prefix() const {
  return is_plain_path(wish.path) ? wish.path.substr(0, wish.path.find_last_not_of('/') + 1) : "";
}

const api::Object* Request::existing_of(const api::Type& type) const {
  const auto found = std::ranges::find(existing, type, &api::Object::type);
  return found == existing.end() ? nullptr : *found;
}

std::string Address::url() const {
  const std::string name = host.empty() ? "*" : host;
  if (endpoint == model::EndpointName::Connect)
    return fmt::format("sc://{}:{}{}", name, port, tls ? "/;use_ssl=true" : "");
  if (endpoint == model::EndpointName::Client) return fmt::format("ray://{}:{}", name, port);
  const std::string authority = port == (tls ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
  return fmt::format("{}://{}{}{}", tls ? "https" : "http", authority, path,
                     path.empty() ? "" : "/" + traits_of(endpoint).landing.value_or(""));
}

std::string endpoint_of(const Json& manifest) {
  return json::text(json::member(json::at(manifest, "metadata.labels"), api::keys::endpoint));
}

bool hands_over(const model::Step& last, const model::Step& next) {
  return last.part == model::Part::Route && next.part == model::Part::Route && last.action() != model::Action::Delete &&
         next.action() == model::Action::Delete && endpoint_of(last.desired()) == endpoint_of(next.live());
}

const std::vector<api::Type>& observed_types() {
  static const std::vector types{api::types::ingress, api::types::ingress_class, api::types::http_route,
                                 api::types::grpc_route, api::types::middleware};
  return types;
}

Routes plan(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints, Outlook outlook) {
  Routes routes;
  const Wishes recorded = recorded_wishes(snapshot.exposer().meta);
  const std::vector<const api::Object*> ours = our_objects(snapshot);
  for (const model::Endpoint& endpoint : endpoints) {
    Request request{.snapshot = snapshot, .endpoint = endpoint, .outlook = outlook};
    std::ranges::copy_if(ours, std::back_inserter(request.existing), [&](const api::Object* object) {
      return object->meta.label(api::keys::endpoint) == name_of(endpoint.name);
    });
    try {
      EndpointPlanner(std::move(request), routes).plan(resolve_wish(snapshot, endpoint, recorded));
    } catch (const Error& error) {
      const bool from_spec = endpoint.declared && !recorded.contains(endpoint.name);
      throw Error(error.fault(), "",
                  (from_spec ? endpoint.declared_at : std::string(name_of(endpoint.name))) + ": " + error.cause(),
                  error.hint());
    }
  }
  return routes;
}

bool wants_token_login(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints) {
  const Wishes recorded = recorded_wishes(snapshot.exposer().meta);
  return std::ranges::any_of(endpoints, [&](const model::Endpoint& endpoint) {
    if (endpoint.next_login.method == model::LoginMethod::Token || !endpoint.no_token_because.empty()) return false;
    const auto resolved = resolve_wish(snapshot, endpoint, recorded);
    return resolved && resolved->wish.enabled && resolved->wish.token_login;
  });
}

bool may_want_token_login(const model::Snapshot& snapshot) {
  return text::contains(snapshot.exposer().meta.annotation(api::keys::expose), "token") ||
         std::ranges::any_of(snapshot.around->defaults.values,
                             [](const auto& entry) { return entry.first.ends_with(".auth"); });
}

std::vector<api::Ref> named_gateways(const model::Snapshot& snapshot) {
  std::vector<api::Ref> gateways;
  try {
    for (const auto& [endpoint, wish] : recorded_wishes(snapshot.exposer().meta)) {
      if (!wish.gateway.empty()) gateways.push_back(parse_gateway(wish.gateway).ref);
    }
    for (const auto& [key, value] : snapshot.around->defaults.values) {
      if (key.ends_with(".gateway") && !value.text.empty()) gateways.push_back(parse_gateway(value.text).ref);
    }
  } catch (const Error&) {
    return {};  // `plan` reports it, for this resource alone.
  }
  return gateways;
}

std::vector<std::string> source_fields(const model::Snapshot& snapshot) {
  std::vector<std::string> fields;
  for (const api::Object* object : our_objects(snapshot)) {
    for (std::string& source : sources_of(*object)) {
      if (source.starts_with("spec.")) fields.push_back(std::move(source));
    }
  }
  return fields;
}

}  // namespace sparkops::route
