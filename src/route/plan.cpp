#include <algorithm>

#include "route/backend.hpp"
#include "route/lookups.hpp"
#include "route/succession.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::route {
namespace {

using model::Visibility;

class EndpointPlanner {
 public:
  EndpointPlanner(Request request, Routes& routes)
      : request_(std::move(request)), around_(*request_.snapshot.around), routes_(routes) {}

  void plan(const std::optional<ResolvedWish>& resolved) {
    const bool is_closed = resolved && resolved->recorded &&
                           (!resolved->wish.enabled || resolved->wish.consent == model::Consent::Withdrawn);
    const bool is_operators = resolved && !resolved->recorded && request_.endpoint.operator_ingress_suffices;
    describe_operators_ingress(request_, routes_);
    // What the user has closed is deleted whatever else is unread.
    if (!is_closed && has_unread_source()) return;
    if (!resolved || !resolved->wish.enabled || is_operators)
      return remove_all_but({}, is_operators ? "the operator's Ingress serves it" : "it is no longer wished for");

    request_.wish = resolved->wish;
    validate(request_.wish, request_.endpoint.name);
    const Guard guard = guard_of(request_, *resolved);
    add_notes(guard.notes);
    if (guard.lapse) routes_.login_lapses.push_back(*guard.lapse);
    if (guard.skipped || guard.must_close) remove_all_but({}, "the running server has no login");
    if (guard.skipped || !has_host(*resolved) || (is_closed && has_unread_source())) return;
    plan_route(*resolved, guard);
  }

 private:
  void plan_route(const ResolvedWish& resolved, const Guard& guard) {
    Draft draft = request_.wish.gateway.empty() ? draft_ingress(request_) : draft_gateway_route(request_);
    stands_ = !guard.must_close && stands_already(request_, draft);
    succession_ = guard.must_close ? std::nullopt : succession_of(request_, draft);
    add_notes(draft.notes, model::Severity::Warning);
    add_notes(doubts_about_backend(request_, draft));
    if (!tolerates_flaws(draft, resolved)) return;
    complete(draft, resolved, guard);
    routes_.objects.insert(routes_.objects.end(), draft.objects.begin(), draft.objects.end());
    if (!can_see(draft)) return;
    const std::size_t others_steps = routes_.steps.size();
    if (const auto routed = add_steps(draft, guard)) add_addresses(draft, guard, *routed);
    // What is only worth knowing is said while the route changes, and not by every command.
    if (routes_.steps.size() > others_steps) add_notes(draft.notes, model::Severity::Info);
  }

  void add_notes(const std::vector<model::Note>& notes, model::Severity severity = model::Severity::Warning) {
    std::ranges::copy_if(notes, std::back_inserter(routes_.notes),
                         [&](const model::Note& note) { return note.severity == severity; });
  }

  void leave_as_it_is(model::Refusal why) {
    why.cause = fmt::format("the route to {} is left as it is, because {}", name_of(request_.endpoint.name), why.cause);
    routes_.unread.emplace(request_.endpoint.name, std::move(why));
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
        leave_as_it_is({why});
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

  /// An address that is in use is not given up for a flaw, nor does it stop a rollout.
  bool tolerates_flaws(const Draft& draft, const ResolvedWish& resolved) {
    const std::optional<model::Refusal> of_backend = flaw_of_backend(request_);
    std::optional<model::Refusal> flaw = of_backend ? of_backend : draft.flaw;
    if (!flaw) return true;
    flaw->hint += fmt::format("{}`{}` needs no route.", flaw->hint.empty() ? "" : " ", request_.command("forward"));
    const bool is_wished_by_name = resolved.recorded || resolved.declared;
    if (!stands_ && (is_wished_by_name || !of_backend)) {
      routes_.refusals.push_back(*flaw);
      return false;
    }
    routes_.notes.push_back(model::warning(
        fmt::format("{}{}. {}", stands_ ? "" : "the defaults are not acted on, because ", flaw->cause, flaw->hint)));
    routes_.flaws[request_.endpoint.name] = *flaw;
    return stands_;
  }

  void complete(Draft& draft, const ResolvedWish& resolved, const Guard& guard) {
    const model::Endpoint& endpoint = request_.endpoint;
    if (succession_) draft.service_annotations.merge(succession_->kept_annotations);
    if (endpoint.lasting_service.empty())
      draft.objects.insert(draft.objects.begin(), {api::types::service, our_service(request_, draft, guard)});
    draft.objects.insert(draft.objects.begin(), draft.policies.begin(), draft.policies.end());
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

  [[nodiscard]] Visibility visibility(const api::Type& type) const {
    return listing_of(request_.snapshot, type).visibility(type);
  }

  bool is_listed(const api::Type& type) {
    if (visibility(type) != Visibility::Unread) return true;
    leave_as_it_is({fmt::format("you cannot list {}", type.resource()),
                    fmt::format("Ask for the right to list {} in namespace {}.", type.resource(), request_.ns())});
    return false;
  }

  bool can_see(const Draft& draft) {
    for (const model::Manifest& object : draft.objects) {
      if (!is_listed(object.type)) return false;
      if (visibility(object.type) != Visibility::NoSuchType) continue;
      const model::Refusal lack{fmt::format("the route to {} needs {}, which this cluster does not have",
                                            name_of(request_.endpoint.name), object.type.resource()),
                                "Install that CRD, or expose it another way."};
      if (stands_) routes_.unread.emplace(request_.endpoint.name, lack);
      if (!stands_) routes_.refusals.push_back(lack);
      return false;
    }
    return true;
  }

  /// Our Service is not deleted from under a route that we cannot see.
  bool sees_routes_to(const api::Object& service) {
    if (!service.meta.annotation(api::keys::controller).starts_with(gateway_record))
      return is_listed(api::types::ingress);
    return is_listed(api::types::http_route) &&
           (!traits_of(request_.endpoint.name).grpc || is_listed(api::types::grpc_route));
  }

  void remove_all_but(const std::vector<model::Manifest>& wanted, const std::string& reason) {
    const api::Object* service = request_.existing_of(api::types::service);
    if (service != nullptr && wanted.empty() && !sees_routes_to(*service)) return;
    for (const api::Object* object : request_.existing) {
      const bool stays = std::ranges::any_of(wanted, [&](const model::Manifest& manifest) {
        return api::ref_of(manifest.type, manifest.body) == object->ref();
      });
      if (stays) continue;
      model::Step& step = routes_.steps.emplace_back(model::delete_step(*object, model::Part::Route, reason));
      if (succession_ && !succession_->waits_for.empty()) step.held_back = "until " + succession_->waits_for;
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
  /// a host and path. Tells whether all of the route exists, unless it is refused.
  std::optional<bool> add_steps(const Draft& draft, const Guard& guard) {
    const bool old_goes_first = renames_ingress(draft);
    if (!guard.must_close && old_goes_first) remove_all_but(draft.objects, "the route has moved");
    bool routed = !guard.must_close;
    for (const model::Manifest& object : draft.objects) {
      const api::Object* live =
          listing_of(request_.snapshot, object.type).find(object.type, json::text(object.body, "metadata.name"));
      if (live != nullptr && std::ranges::find(request_.existing, live) == request_.existing.end()) {
        routes_.refusals.push_back(
            {live->ref().brief() + " exists, and is not ours", "Rename or delete it; it is never taken over."});
        return std::nullopt;
      }
      routed = routed && live != nullptr;
      auto step = model::sync_step(object, guard.must_close ? nullptr : live, model::Part::Route);
      const bool is_live_service = object.type == api::types::service && live != nullptr &&
                                   live->meta.name == request_.name() && !guard.must_close;
      if (is_live_service && offer_shortcut(draft, object.body, *live, step.has_value())) continue;
      if (!step) continue;
      // With no server to look at, what is there already stays, and is no difference.
      if (!guard.waits_for.empty() && step->action() != model::Action::Create) continue;
      if (!guard.waits_for.empty()) step->held_back = "until " + guard.waits_for;
      routes_.steps.push_back(std::move(*step));
    }
    if (!guard.must_close && !old_goes_first) remove_all_but(draft.objects, "the route has moved");
    if (guard.waits_for.empty() && (draft.awaits_status || (succession_ && succession_->is_soon)))
      routes_.awaits_status = true;
    return routed;
  }

  void add_addresses(Draft& draft, const Guard& guard, bool routed) {
    for (Address& address : draft.addresses) {
      address.endpoint = request_.endpoint.name;
      address.login = guard.login;
      address.service = request_.service();
      address.pod_port = request_.port();
      address.pod_speaks_tls = !request_.listener().tls_setting.empty();
      address.routed = routed;
      address.is_new = !stands_;
      address.has_predecessor = succession_.has_value();
      address.open_on_purpose = request_.wish.consent == model::Consent::Given || guard.trusts_a_guess;
      if (!routed) address.held_back = guard.waits_for;
      if (guard.login.method == model::LoginMethod::Token && !address.tls) {
        routes_.notes.push_back(
            model::warning(address.endpoint == model::EndpointName::Connect
                               ? "PySpark sends a token only over TLS, and this route has none; add --tls-secret"
                               : fmt::format("the route to {} has no TLS, so the token travels in the clear",
                                             name_of(address.endpoint))));
      }
      routes_.addresses.push_back(std::move(address));
    }
  }

  Request request_;
  const model::Surroundings& around_;
  Routes& routes_;
  bool stands_ = false;
  std::optional<Succession> succession_;
};

}  // namespace

std::string endpoint_of(const Json& manifest) {
  return json::text(json::member(json::at(manifest, "metadata.labels"), api::keys::endpoint));
}

bool hands_over(const model::Step& last, const model::Step& next) {
  return last.part == model::Part::Route && next.part == model::Part::Route && last.action() != model::Action::Delete &&
         next.action() == model::Action::Delete && endpoint_of(last.desired()) == endpoint_of(next.live());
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
