#include <algorithm>
#include <ostream>

#include "commands/holders.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/cluster/nodes.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/config/defaults.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/expose/objection.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/inspect/queue.hpp"
#include "sparkops/inspect/signs.hpp"
#include "sparkops/judge/advice.hpp"
#include "sparkops/judge/budget.hpp"
#include "sparkops/judge/evictability.hpp"
#include "sparkops/judge/moves.hpp"
#include "sparkops/judge/suspension.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/model/window.hpp"
#include "sparkops/route/traits.hpp"
#include "sparkops/view/left_out.hpp"

namespace sparkops::commands {
namespace {

enum class Level { Ok, Warning, Error };

struct CheckResult {
  std::string check;
  Level level = Level::Ok;
  std::string message;
  std::string fix;
};

class Doctor {
 public:
  Doctor(Context& context, const cluster::Selection& selection) : context_(context), selection_(selection) {}

  std::vector<CheckResult> examine() {
    if (!run("connection", &Doctor::check_connection)) return findings_;
    run("crds", &Doctor::check_crds);
    run("rights", &Doctor::check_rights);
    run("ingress", &Doctor::check_classes);
    run("defaults", &Doctor::check_defaults);
    run("resources", &Doctor::check_resources);
    return findings_;
  }

 private:
  kube::Client& client() { return *context_.connection().client; }
  void add(Level level, const std::string& message, std::string fix = {}) {
    findings_.push_back({check_, level, redact::text(message), std::move(fix)});
  }

  bool run(const char* name, void (Doctor::*check)()) {
    check_ = name;
    try {
      (this->*check)();
      return true;
    } catch (const Error& error) {
      if (error.fault() == Fault::Usage || error.fault() == Fault::Interrupted) throw;
      add(error.fault() == Fault::Forbidden && check_ == "ingress" ? Level::Warning : Level::Error, error.what(),
          error.hint());
      return false;
    }
  }

  void check_connection() {
    client().get_path("/api");  // Unlike /version, it needs a login.
    add(Level::Ok, fmt::format("{} runs Kubernetes {}", context_.connection().server,
                               json::text(client().get_path("/version").value_or(Json()), "gitVersion")));
  }

  void check_crds() {
    const auto serves = [&](const api::Type& type) {
      return !json::named(json::at(client().get_path("/apis/" + type.api_version()).value_or(Json()), "resources"),
                          type.plural)
                  .is_null();
    };
    for (const model::Kind* kind : context_.kinds()) {
      const model::KindInfo& info = kind->info();
      if (serves(info.type)) {
        installed_.push_back(kind);
        add(Level::Ok, info.type.resource() + " is installed");
      } else {
        add(Level::Warning, info.type.resource() + " is not installed",
            fmt::format("If you need the kind, install its operator{}.",
                        kind->own_crd().is_null() ? "" : ", or run `kubectl sparkops setup crds`"));
      }
    }
  }

  void check_rights() {
    const std::string ns = selection_.all_namespaces ? "" : context_.connection().ns;
    std::set<std::string> asked;
    std::set<std::string> missing;
    std::vector<std::string> allowed;
    for (const rbac::Purpose purpose : rbac::all_purposes) {
      if (purpose == rbac::Purpose::Drain && !ns.empty()) continue;  // It takes rights in the whole cluster.
      std::vector<kube::Access> unasked;
      std::vector<std::string> needed;
      for (const rbac::Right& right : rbac::rights_for(rbac::duties_of(purpose), installed_)) {
        if (right.is_optional) continue;
        needed.push_back(right.in(ns).str());
        if (asked.insert(needed.back()).second) unasked.push_back(right.in(ns));
      }
      const std::vector<std::string> news = rbac::lacking(client(), unasked);
      missing.insert(news.begin(), news.end());
      if (std::ranges::none_of(needed, [&](const std::string& right) { return missing.contains(right); })) {
        allowed.emplace_back(name_of(purpose));
        continue;
      }
      add(Level::Warning,
          fmt::format("for {}, you may not {}", name_of(purpose),
                      news.empty() ? "do what is named above" : text::join(news)),
          fmt::format("Ask for what `kubectl sparkops setup rbac --for {} {}` prints.", name_of(purpose),
                      ns.empty() ? "-A" : "-n " + ns));
    }
    if (!allowed.empty()) add(Level::Ok, "you have the rights for " + text::join(allowed));
  }

  void check_classes() {
    const std::vector<api::Object> classes =
        client().list({api::types::ingress_class}).value_or(std::vector<api::Object>());
    for (const api::Object& found : classes) {
      const std::string the_class =
          fmt::format("the IngressClass {} ({})", found.meta.name, json::text(found.body, "spec.controller"));
      if (route::has_profile(found))
        add(Level::Ok,
            the_class + " has a supported controller" + (route::is_default_class(found) ? ", and is the default" : ""));
      if (!route::has_profile(found))
        add(Level::Warning, the_class + " has a controller that this plugin does not know",
            "Pass --controller, or --annotation for what gRPC needs.");
    }
    if (std::ranges::none_of(classes, route::is_default_class))
      add(Level::Warning, "there is no default IngressClass",
          "Pass --class or --gateway, or set ENDPOINT.className in the defaults.");
  }

  void check_defaults() {
    const model::Defaults defaults = config::read_defaults(client(), context_.connection().ns);
    for (const std::string& problem : defaults.problems)
      add(Level::Error, problem, "Correct it with `kubectl sparkops setup defaults --set` or --unset.");
    if (!defaults.problems.empty()) return;
    if (defaults.are_read()) add(Level::Ok, text::count(defaults.values().size(), "default") + " set");
    if (!defaults.are_read())
      add(Level::Warning, "the defaults cannot be read",
          "An administrator's `kubectl sparkops setup defaults --set KEY=VALUE` lets every user read them.");
  }

  void check_resources() {
    constexpr std::size_t asked_at_once = 16;
    std::vector<judge::Resource> resources = context_.observe(selection_);
    const Holders holders(client(), selection_, resources);
    for (const std::string& line : view::describe_left_out(context_.left_out()))
      add(Level::Warning, line,
          "If you have such resources, ask for the Role that `kubectl sparkops setup rbac` prints.");
    const kube::Reading<StringMap> leaving_nodes = cluster::leaving_nodes(client(), resources);
    const auto shared = resources.empty() ? std::multimap<std::string, model::Refusal>()
                                          : expose::shared_addresses(client(), context_.connection().ns);
    std::vector<Doctor> colleagues(resources.size(), Doctor(context_, selection_));
    for_each_index(resources.size(), asked_at_once, [&](std::size_t index) {
      Doctor& colleague = colleagues[index];
      colleague.check_ = check_;
      try {
        const judge::Reconciliation reconciliation = cluster::examine(client(), resources[index]);
        colleague.check_evictions(reconciliation, leaving_nodes);
        colleague.check_standing(reconciliation, {holders.of(reconciliation.plan.resource)});
        colleague.check_drain(reconciliation);
        colleague.check_resource(reconciliation);
        colleague.check_schedule(reconciliation);
        colleague.check_openings(reconciliation);
        colleague.check_controllers(reconciliation);
        if (const auto clash = shared.find(reconciliation.snapshot().exposer().meta.uid); clash != shared.end())
          colleague.add(Level::Error, reconciliation.plan.resource.str() + ": " + clash->second.cause,
                        clash->second.hint);
      } catch (const Error& error) {
        if (error.fault() == Fault::Interrupted) throw;
        colleague.add(Level::Error, error.what(),
                      error.hint().empty() && error.fault() == Fault::Input ? "Correct the spec." : error.hint());
      }
    });
    for (const Doctor& colleague : colleagues) std::ranges::copy(colleague.findings_, std::back_inserter(findings_));
  }

  void check_standing(const judge::Reconciliation& reconciliation, judge::Signs signs) {
    using judge::State;
    const api::Ref& ref = reconciliation.plan.resource;
    inspect::ask_server(client(), reconciliation, signs);
    signs.queue = inspect::queue_status(client(), reconciliation);
    inspect::ask_about_losses(client(), reconciliation, signs);
    const judge::Standing standing = judge::standing_of(reconciliation, signs);
    const std::string summary =
        fmt::format("{} is {} ({}), with {}", ref.str(), name_of(standing.state), standing.reason,
                    reconciliation.snapshot().mode == model::OperatorMode::Present
                        ? reconciliation.resource->kind->info().operator_name
                        : "no operator");
    if (!standing.is_well()) {
      const bool is_broken =
          standing.state == State::Failed || standing.state == State::Degraded || standing.is_overdue;
      const judge::Advice advice = judge::advise(reconciliation, standing);
      add(is_broken ? Level::Error : Level::Warning, summary,
          fmt::format("{}{}Run `{}`.", advice.hint, advice.hint.empty() ? "" : " ", advice.next));
    } else if (signs.is_server_out_of_reach) {
      add(Level::Warning, summary + ", but the server's port could not be reached",
          "That takes get on pods/proxy and a network that lets the API server reach pods, or the right to "
          "port-forward.");
    } else {
      add(reconciliation.plan.in_sync() ? Level::Ok : Level::Warning, summary,
          reconciliation.plan.in_sync() ? "" : "Run `" + ref.command("diff") + "`.");
    }
  }

  void check_drain(const judge::Reconciliation& reconciliation) {
    const api::Pod* server = reconciliation.server();
    if (server == nullptr || !server->ready || !reconciliation.assessment.should_serve()) return;
    const model::Work work = inspect::work_on(client(), reconciliation, *server);
    if (work.state == model::Work::State::Unknown)
      add(Level::Warning,
          fmt::format("{}: you cannot check the server for running work: {}", reconciliation.plan.resource.str(),
                      work.why),
          "Until that is fixed, a rollout stops before it replaces the server. With --force it goes on, and ends any "
          "work.");
  }

  /// What keeps a scheduled `suspend` or `rollout` from the resource.
  void check_schedule(const judge::Reconciliation& reconciliation) {
    const api::Ref& ref = reconciliation.plan.resource;
    if (const auto undone = judge::undone_suspension(*reconciliation.resource))
      add(Level::Warning, ref.str() + ": " + undone->cause, undone->hint);
    try {
      model::Window::of(reconciliation.snapshot().wanted.meta);
    } catch (const Error& error) {
      add(Level::Error, ref.str() + ": " + error.cause(), error.hint());
    }
  }

  void check_evictions(const judge::Reconciliation& reconciliation, const kube::Reading<StringMap>& leaving_nodes) {
    const std::string about = reconciliation.plan.resource.str() + ": ";
    for (const model::Refusal& risk : judge::unwarned_evictions(reconciliation))
      add(Level::Warning, about + risk.cause, risk.hint);
    const api::Object* budget = judge::own_budget(reconciliation.snapshot());
    const std::string turn_off =
        fmt::format("`kubectl sparkops setup defaults --set {}=false` removes it.", model::budgets_key);
    const std::vector<model::Refusal> leaving = judge::pods_on_leaving_nodes(reconciliation, leaving_nodes.value);
    for (const model::Refusal& pods : leaving) {
      if (budget == nullptr) add(Level::Warning, about + pods.cause, pods.hint);
      if (budget != nullptr)
        add(Level::Error, fmt::format("{}{}, and {} blocks its drain", about, pods.cause, budget->ref().brief()),
            fmt::format("{} Check that `drain --cordoned` still runs. {}", pods.hint, turn_off));
    }
    if (budget == nullptr || !leaving.empty()) return;
    const std::string holds = fmt::format(
        "{}{} holds every eviction until `drain` has moved the pods, and keeps an autoscaler from removing their nodes",
        about, budget->ref().brief());
    if (!leaving_nodes.unread) return add(Level::Ok, holds);
    add(Level::Warning, holds + "; whether it blocks a drain now is unknown, since the nodes cannot be read", turn_off);
  }

  /// Reports what controllers say of the routes. Once a route has an address, an Event may be out of date, and is only
  /// a warning.
  void check_controllers(const judge::Reconciliation& reconciliation) {
    using Kind = expose::Objection::Kind;
    std::set<api::Ref> asked;
    for (const route::Address& address : reconciliation.routes.addresses) {
      if (!address.routed || !asked.insert(address.route).second) continue;
      if (!address.dead_now.empty())
        add(Level::Error,
            fmt::format("{}: {} is broken: {}", reconciliation.plan.resource.str(), name_of(address.endpoint),
                        address.dead_now),
            address.dead_as_planned.empty() ? fmt::format("Run `{}`.", reconciliation.plan.resource.command("expose"))
                                            : fmt::format("Correct the backend or the port, or run `{}`.",
                                                          reconciliation.plan.resource.command("unexpose")));
      const expose::ControllerReport report = expose::read_report(client(), address);
      if (!report.objection) continue;
      const Kind kind = report.objection->kind;
      add(kind == Kind::Rejection || (kind >= Kind::Retry && report.address.empty()) ? Level::Error : Level::Warning,
          reconciliation.plan.resource.str() + ": " + report.objection->detail,
          fmt::format("Fix that, then run `{} --probe`.", reconciliation.plan.resource.command("status")));
    }
  }

  static std::string remedy_for_open(const judge::Reconciliation& reconciliation, model::EndpointName name) {
    const api::Ref& ref = reconciliation.plan.resource;
    const model::Endpoint& endpoint = *std::ranges::find(reconciliation.endpoints, name, &model::Endpoint::name);
    if (!endpoint.route.operator_ingress.name.empty()) return endpoint.route.operator_ingress.remedy;
    if (!endpoint.logins.no_token_because.empty())
      return fmt::format("{}. Put a login in front of it with `--auth external`, or run `{}` and use `forward`.",
                         endpoint.logins.no_token_because, ref.command(fmt::format("unexpose {}", name_of(name))));
    return fmt::format("Run `{} --auth token`, then `{}`.", ref.command(fmt::format("expose {}", name_of(name))),
                       ref.command("rollout"));
  }

  void check_openings(const judge::Reconciliation& reconciliation) {
    const api::Ref& ref = reconciliation.plan.resource;
    for (const model::Step& step : reconciliation.routes.steps) {
      if (!step.closes || route::rivals_of(step.target.type).empty()) continue;
      add(Level::Error,
          fmt::format("{}: the next run that writes deletes {}, because {}", ref.str(), step.target.brief(),
                      step.reasons.front()),
          fmt::format("Run `{}` to close it now.", ref.command("expose")));
    }
    for (const route::Address& address : reconciliation.routes.addresses) {
      const std::string& danger = route::traits_of(address.endpoint).danger;
      if (!address.routed || danger.empty() || address.login_name() != "none") continue;
      add(address.has_consent ? Level::Warning : Level::Error,
          fmt::format("{} is open: whoever reaches {} can {}", ref.str(), address.url(), danger),
          remedy_for_open(reconciliation, address.endpoint));
    }
  }

  void check_resource(const judge::Reconciliation& reconciliation) {
    const api::Ref& ref = reconciliation.plan.resource;
    for (const model::Note& note : reconciliation.plan.notes) {
      const bool is_objection =
          reconciliation.assessment.objection && note.text == reconciliation.assessment.objection->cause;
      if (note.severity == model::Severity::Warning && !is_objection)
        add(Level::Warning, ref.str() + ": " + note.text, "See `" + ref.command("diff") + "`.");
    }
    for (const model::Refusal& edit : reconciliation.assessment.unfollowed_edits)
      add(Level::Warning, ref.str() + ": " + edit.cause, edit.hint);
    if (const auto& objection = reconciliation.assessment.objection)
      add(Level::Error, ref.str() + ": " + objection->cause, objection->hint);
    for (const auto* refusals :
         {&reconciliation.routes.login_lapses, &reconciliation.routes.refusals, &reconciliation.plan.withheld}) {
      for (const model::Refusal& refusal : *refusals) {
        add(Level::Error, ref.str() + ": " + refusal.cause,
            refusal.hint.empty()
                ? fmt::format("Change the route with `expose`, or remove all with `{}`.", ref.command("unexpose"))
                : refusal.hint);
      }
    }
    for (const auto& [name, service] : reconciliation.snapshot().related->all(api::types::service)) {
      const StringMap selector = json::string_map(service.body, "spec.selector");
      const auto owner = selector.find(reconciliation.resource->kind->info().name_label);
      if (reconciliation.server() == nullptr || owner == selector.end() || owner->second != ref.name) continue;
      // A route's Service selects nothing on purpose while no pod has the login.
      if (service.meta.labels.contains(api::keys::endpoint)) continue;
      if (reconciliation.serving_pod()->meta.matches(selector) ||
          std::ranges::any_of(reconciliation.snapshot().pods,
                              [&](const api::Pod& pod) { return pod.active() && pod.meta.matches(selector); }))
        continue;
      add(Level::Error, service.ref().str() + " selects no pod, so it has no endpoints",
          service.meta.owned_by(reconciliation.snapshot().wanted.meta.uid)
              ? "Run `" + ref.command("rollout") + "`."
              : "Take the stale labels out of its selector.");
    }
  }

  Context& context_;
  const cluster::Selection& selection_;
  std::string check_;
  model::Kinds installed_;
  std::vector<CheckResult> findings_;
};

}  // namespace

int run_doctor(Context& context, const cluster::Selection& selection) {
  constexpr std::array levels{"ok", "warning", "error"};
  constexpr std::array marks{"✔", "!", "✗"};
  constexpr std::array colours{Colour::Green, Colour::Yellow, Colour::Red};
  const std::vector<CheckResult> findings = Doctor(context, selection).examine();
  Json items = Json::array();
  view::Table rows;
  for (const CheckResult& finding : findings) {
    const auto level = static_cast<std::size_t>(finding.level);
    items.push_back(
        {{"check", finding.check}, {"level", levels.at(level)}, {"message", finding.message}, {"fix", finding.fix}});
    rows.push_back({{marks.at(level), colours.at(level)}, finding.check, finding.message});
    if (!finding.fix.empty()) rows.push_back({"", "", {"fix: " + finding.fix, Colour::Dim}});
  }
  const bool healthy = std::ranges::count(findings, Level::Error, &CheckResult::level) == 0;
  context.print_data({{"healthy", healthy}, {"findings", std::move(items)}});
  if (context.prints_text()) view::print_table(context.console(), rows);
  return healthy ? 0 : 1;
}

}  // namespace sparkops::commands
