#include <algorithm>

#include "commands/each.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/route/traits.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/view/status.hpp"

namespace sparkops::commands {
namespace {

std::vector<judge::Resource> exposable(Context& context, const cluster::Selection& selection,
                                       const expose::Options& options) {
  std::vector<judge::Resource> resources = context.observe(selection, options.endpoint);
  context.require_one(selection, resources, wanted_resource(options.endpoint));
  if (resources.size() > 1 && options.flags && !options.flags->hosts.empty()) {
    throw Error(Fault::Usage, "", "one --host cannot serve several resources",
                "Set ENDPOINT.urlFormat with `kubectl sparkops setup defaults`, or expose them one at a time.");
  }
  return resources;
}

std::string command_to_run(const judge::Resource& resource, std::optional<model::EndpointName> asked) {
  const std::vector<model::Endpoint> endpoints = judge::load_workload(resource)->endpoints();
  const model::Endpoint& endpoint = *std::ranges::find_if(endpoints, [&](const model::Endpoint& one) {
    return asked ? one.name == *asked : !route::traits_of(one.name).plain_tcp;
  });
  std::string login;
  if (!route::traits_of(endpoint.name).danger.empty())
    login = endpoint.logins.no_token_because.empty() ? " --auth token --tls-secret SECRET" : " --auth external";
  if (endpoint.logins.next.method == model::LoginMethod::Sidecar)
    login = fmt::format(" --port {}", endpoint.logins.next.port);
  return resource.ref().command(fmt::format("expose {}", name_of(endpoint.name))) + " --host HOST" + login;
}

/// False when an address is broken, or something was refused.
bool report_result(const Context& context, const Console& console, const expose::Result& result,
                   const expose::Options& options, Json& items) {
  Json& item = items.emplace_back(view::plan_data(result.plan));
  item["addresses"] = Json::array();
  if (options.dry_run && context.prints_text())
    view::print_plan(context.console(), {.resource = result.plan.resource, .steps = result.plan.steps});
  for (const route::ProvenAddress& proven : result.addresses) {
    item["addresses"].push_back(view::address_data(proven));
    if (context.prints_text()) view::print_address(console, proven);
  }
  for (const model::Refusal& refusal : result.plan.refusals) console.error(refusal.cause, refusal.hint);
  view::print_withheld(console, result.plan.withheld);
  return result.plan.refusals.empty() && result.plan.withheld.empty() &&
         std::ranges::none_of(result.addresses, &route::ProvenAddress::broken);
}

/// Reports routes that have the same address, as a run leaves them if it is killed before its check for a clash.
void name_shared_addresses(Context& context, const std::vector<judge::Resource>& resources,
                           std::vector<expose::Result>& results) {
  if (std::ranges::all_of(results, [](const expose::Result& result) { return result.addresses.empty(); })) return;
  const auto shared = expose::shared_addresses(*context.connection().client, context.connection().ns);
  for (std::size_t index = 0; index < resources.size(); ++index) {
    const auto clash = shared.find(resources[index].snapshot.exposer().meta.uid);
    if (clash != shared.end()) results[index].plan.refusals.push_back(clash->second);
  }
}

template <typename Act>
int run_on_each(Context& context, std::vector<judge::Resource>& resources, const expose::Options& options,
                std::vector<expose::Result>& results, const Act& act) {
  const cluster::Session session = context.session();
  const auto console_for = [&](std::size_t index) {
    return resources.size() > 1 ? session.console.prefixed(prefix_for(resources[index].ref())) : session.console;
  };
  results.resize(resources.size());
  const auto errors = for_each_resource(context, resources, static_cast<std::size_t>(context.settings().parallel),
                                        [&](std::size_t index) {
                                          cluster::Session own = session;
                                          own.console = console_for(index);
                                          results[index] = act(own, resources[index]);
                                        });
  if (resources.size() > 1) name_shared_addresses(context, resources, results);
  bool well = !any_failed(errors);
  Json items = Json::array();
  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (errors[index]) items.push_back(error_data(resources[index].ref(), *errors[index]));
    if (!errors[index] && !report_result(context, console_for(index), results[index], options, items)) well = false;
  }
  context.print_data(context.report(std::move(items)));
  if (options.dry_run) session.console.note("this was a dry run; nothing was changed");
  if (well && std::ranges::all_of(results, [](const expose::Result& result) { return result.plan.steps.empty(); }))
    session.console.success("nothing to do");
  return well ? 0 : 1;
}

}  // namespace

int run_expose(Context& context, const cluster::Selection& selection, const expose::Options& options) {
  std::vector<judge::Resource> resources = exposable(context, selection, options);
  std::vector<expose::Result> results;
  const int code = run_on_each(context, resources, options, results,
                               [&](const cluster::Session& session, const judge::Resource& resource) {
                                 return expose::expose(session, resource, options, context.settings_for(resource));
                               });
  if (resources.size() == 1 && code == 0 && !results[0].declared && results[0].plan.steps.empty()) {
    context.console().note("no address is declared for " + resources[0].ref().brief() + ". To give it one, run:");
    context.console().example(command_to_run(resources[0], options.endpoint));
  }
  return code;
}

int run_unexpose(Context& context, const cluster::Selection& selection, const expose::Options& options) {
  std::vector<judge::Resource> resources = exposable(context, selection, options);
  std::vector<expose::Result> results;
  return run_on_each(context, resources, options, results,
                     [&](const cluster::Session& session, const judge::Resource& resource) {
                       return expose::unexpose(session, resource, options);
                     });
}

}  // namespace sparkops::commands
