#include "route/steps.hpp"

#include <algorithm>

#include "route/lookups.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {

using model::Visibility;

void Steps::leave_as_it_is(model::Refusal why) {
  why.cause = fmt::format("the route to {} is left as it is, because {}", name_of(request_.endpoint.name), why.cause);
  routes_.unread.emplace(request_.endpoint.name, std::move(why));
}

Visibility Steps::visibility(const api::Type& type) const {
  return listing_of(request_.snapshot, type).visibility(type);
}

bool Steps::is_listed(const api::Type& type) {
  if (visibility(type) != Visibility::Unread) return true;
  leave_as_it_is({fmt::format("you cannot list {}", type.resource()),
                  fmt::format("Ask for the right to list {} in namespace {}.", type.resource(), request_.ns())});
  return false;
}

bool Steps::can_see(const Draft& draft, bool stands) {
  for (const model::Manifest& object : draft.objects) {
    if (!is_listed(object.type)) return false;
    if (visibility(object.type) != Visibility::NoSuchType) continue;
    const model::Refusal lack{fmt::format("the route to {} needs {}, which this cluster does not have",
                                          name_of(request_.endpoint.name), object.type.resource()),
                              "Install that CRD, or expose it another way."};
    if (stands) routes_.unread.emplace(request_.endpoint.name, lack);
    if (!stands) routes_.refusals.push_back(lack);
    return false;
  }
  return true;
}

bool Steps::sees_routes_to(const api::Object& service) {
  if (!service.meta.annotation(api::keys::controller).starts_with(gateway_record))
    return is_listed(api::types::ingress);
  return is_listed(api::types::http_route) &&
         (!traits_of(request_.endpoint.name).grpc || is_listed(api::types::grpc_route));
}

void Steps::remove_all_but(const std::vector<model::Manifest>& wanted, const std::string& reason) {
  const api::Object* service = request_.existing_of(api::types::service);
  if (service != nullptr && wanted.empty() && !sees_routes_to(*service)) return;
  for (const api::Object* object : request_.existing) {
    const bool stays = std::ranges::any_of(wanted, [&](const model::Manifest& manifest) {
      return api::ref_of(manifest.type, manifest.body) == object->ref();
    });
    if (stays) continue;
    model::Step& step = taken.emplace_back(model::delete_step(*object, model::Part::Route, reason));
    if (succession_ && !succession_->waits_for.empty()) step.held_back = "until " + succession_->waits_for;
  }
}

// With its Service gone, even a route that we cannot see leads nowhere.
std::vector<model::Step> Steps::closing(const std::string& reason) {
  std::vector<model::Step> steps;
  for (const api::Object* object : request_.existing) {
    model::Step& step = steps.emplace_back(model::delete_step(*object, model::Part::Route, reason));
    step.endpoint = name_of(request_.endpoint.name);
    step.closes = true;
  }
  return steps;
}

void Steps::keep_to_login() {
  std::ranges::move(vouch_for_servers(request_), std::back_inserter(taken));
  const api::Object* service = request_.live_service();
  if (service == nullptr || selects_by_login(request_)) return;
  const std::string label = login_label(request_.port());
  taken.push_back(model::patch_step(service->ref(), service->meta.uid, {{"spec", {{"selector", {{label, "true"}}}}}},
                                    model::change(json::child_path("spec.selector", label), nullptr, "true"),
                                    "it must select only pods that have the login"));
}

bool Steps::offer_shortcut(const Draft& draft, const Json& service, const api::Object& live, bool differs) {
  // A shortcut writes the Service as it was planned, which could undo a seal.
  if (draft.shortcut_annotations.empty() || request_.endpoint.backend.needs_ready ||
      request_.route_config.external_login)
    return false;
  if (differs) {
    Json opened = service;
    opened["metadata"]["annotations"].update(draft.shortcut_annotations);
    if (model::sync_step({api::types::service, opened}, &live, model::Part::Route)) return false;
  }
  routes_.shortcuts.push_back({service, draft.shortcut_annotations, differs});
  routes_.shortcuts.back().service["metadata"]["uid"] = live.meta.uid;
  return true;
}

bool Steps::renames_ingress(const Draft& draft) const {
  const api::Object* live = request_.existing_of(api::types::ingress);
  const auto wanted = std::ranges::find(draft.objects, api::types::ingress, &model::Manifest::type);
  return live != nullptr && wanted != draft.objects.end() && api::ref_of(wanted->type, wanted->body) != live->ref();
}

std::optional<bool> Steps::add(const Draft& draft, const Guard& guard) {
  const bool old_goes_first = renames_ingress(draft);
  if (!guard.must_close && old_goes_first) remove_all_but(draft.objects, "the route has moved");
  if (guard.relies && !guard.must_close && guard.waits_for.empty())
    std::ranges::move(vouch_for_servers(request_), std::back_inserter(taken));
  if (guard.relies && !guard.must_close && !guard.waits_for.empty()) keep_to_login();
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
    // While the login cannot be checked on a server, existing objects stay as they are and do not count as drift.
    const bool is_safe_as_it_is = request_.live_service() != nullptr && step->action() != model::Action::Create;
    if (!guard.waits_for.empty() && is_safe_as_it_is) continue;
    if (!guard.waits_for.empty()) step->held_back = "until " + guard.waits_for;
    taken.push_back(std::move(*step));
  }
  if (!guard.must_close && !old_goes_first) remove_all_but(draft.objects, "the route has moved");
  if (guard.waits_for.empty() && (draft.awaits_status || (succession_ && succession_->is_soon)))
    routes_.awaits_status = true;
  return routed;
}

std::string endpoint_of(const Json& manifest) {
  return json::text(json::member(json::at(manifest, "metadata.labels"), api::keys::endpoint));
}

bool hands_over(const model::Step& last, const model::Step& next) {
  return last.part == model::Part::Route && next.part == model::Part::Route && last.action() != model::Action::Delete &&
         next.action() == model::Action::Delete && !next.closes && last.endpoint == next.endpoint;
}

}  // namespace sparkops::route
