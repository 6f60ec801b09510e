#include "route/listed.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::route {

void judge_listed_routes(const Request& request, const ResolvedConfig& resolved, const Doubt& doubt, Routes& routes,
                         std::vector<model::Step>& steps) {
  const bool has_consent = resolved.route_config.consent == model::Consent::Given && resolved.clusters.tls.empty();
  if (has_consent && !request.snapshot.cluster_wide) return;
  const api::Ref resource = request.snapshot.wanted.ref();
  const std::string_view name = name_of(request.endpoint.name);
  for (const api::Ref& listed : request.endpoint.route.listed_routes) {
    routes.withheld_listed.insert(listed);
    const api::Object* live = request.snapshot.related->find(listed.type, listed.name);
    if (live != nullptr && (has_consent || doubt.may_consent || live->meta.writer(product_name) == nullptr)) continue;
    const model::Refusal why{
        fmt::format("the spec's {} may lead to {}, with no login", listed.brief(), name),
        fmt::format("Take it out and run `{} --host HOST --auth METHOD`, or let anyone in with `kubectl annotate {}/{} "
                    "-n {} {}{}.auth=none` and a run without -A.",
                    request.command("expose"), resource.type.resource(), resource.name, resource.ns, api::keys::prefix,
                    name)};
    routes.withheld.try_emplace(request.endpoint.name, Withheld{why});
    if (live != nullptr) steps.emplace_back(model::delete_step(*live, model::Part::Route, why.cause)).closes = true;
  }
}

}  // namespace sparkops::route
