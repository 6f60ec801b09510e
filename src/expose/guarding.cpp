#include "sparkops/expose/guarding.hpp"

#include <algorithm>

#include "expose/stranger.hpp"
#include "expose/writing.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/cluster/observe.hpp"
#include "sparkops/expose/checks.hpp"

namespace sparkops::expose {
namespace {

using State = route::Gate::State;

std::vector<model::Step> closings_of(const judge::Resource& resource) {
  std::vector<model::Step> steps = route::plan(resource.snapshot, judge::load_workload(resource)->endpoints()).steps;
  std::erase_if(steps, [](const model::Step& step) { return !step.closes; });
  return steps;
}

class Gatekeeper {
 public:
  Gatekeeper(const cluster::Session& session, judge::Resource& resource, const GateOptions& options,
             model::EndpointName endpoint, model::Plan& plan)
      : session_(session), resource_(resource), options_(options), endpoint_(endpoint), plan_(plan) {}

  void keep() {
    // Enough rounds to seal the route, change it, open it and seal it again, with some to spare for another run's
    // writes.
    constexpr int most_rounds = 8;
    for (int round = 0; round < most_rounds; ++round) {
      const std::vector<model::Step> steps = next_steps(judge::reconcile(resource_).routes);
      if (steps.empty()) return;
      take(steps);
      await_controller(session_, "apply the change");
      resource_ = cluster::observe_again(session_, resource_, options_.mode);
    }
    withhold("something keeps changing its route", "Run the command again.");
  }

 private:
  std::vector<model::Step> next_steps(const route::Routes& routes) {
    const auto found = routes.gates.find(endpoint_);
    if (found == routes.gates.end()) return {};
    const route::Gate& gate = found->second;
    std::vector<model::Step> due;
    std::ranges::copy_if(routes.steps, std::back_inserter(due), [&](const model::Step& step) {
      return step.endpoint == name_of(endpoint_) && !step.held_back;
    });
    if (!due.empty()) return due;
    if (!gate.once_sealed.empty()) {
      await_controller(session_, "close the route");
      return gate.once_sealed;
    }

    const Reception reception = receive(gate);
    if (reception.kind == Reception::Kind::LetIn && !gate.must_seal_first) breach_ = reception.detail;
    const bool can_call = reception.kind != Reception::Kind::Unreachable;
    if (gate.state != State::Sealed && (gate.must_seal_first ? can_call : reception.kind == Reception::Kind::LetIn))
      return gate.seal;
    if (reception.kind == Reception::Kind::TurnedAway && breach_.empty())
      return gate.open ? std::vector{*gate.open} : std::vector<model::Step>();
    explain(gate, reception);
    return {};
  }

  Reception receive(const route::Gate& gate) {
    const Time start = session_.runtime().now();
    for (;; session_.runtime().sleep(Duration(1000))) {
      Reception reception = call_as_stranger(session_.client, gate.addresses);
      const bool may_pass = gate.state == State::Sealed && reception.kind != Reception::Kind::TurnedAway &&
                            breach_.empty() && (reception.is_early || !plan_.steps.empty());
      if (!may_pass || session_.runtime().since(start) >= options_.patience) return reception;
    }
  }

  void explain(const route::Gate& gate, const Reception& reception) {
    const std::string again =
        fmt::format("`{}`", resource_.ref().command(fmt::format("expose {}", name_of(endpoint_))));
    const std::string hint = reception.kind == Reception::Kind::Unreachable
                                 ? "Run " + again + " where the route can be called, as the chart's CronJob does."
                                 : "Give the route its login, then run " + again + ".";
    if (!breach_.empty()) return withhold("strangers got in: " + breach_, hint);
    if (gate.state == State::Sealed) return withhold("its login is not proven: " + reception.detail, hint);
    const std::string cause =
        fmt::format("the route to {} is neither opened nor closed, because its login cannot be tried: {}",
                    name_of(endpoint_), reception.detail);
    gate.must_seal_first ? plan_.withheld.push_back({cause, hint}) : session_.console.warning(cause);
  }

  void withhold(const std::string& cause, const std::string& hint) {
    plan_.withheld.push_back({fmt::format("{} is closed, because {}", name_of(endpoint_), cause), hint});
  }

  void take(const std::vector<model::Step>& steps) {
    try {
      for (const model::Step& step : steps) {
        take_step(session_, resource_.snapshot.wanted, step);
        record_step(step, plan_);
        if (step.closes && &step == &steps.back()) withhold("strangers got in: " + breach_, "");
      }
    } catch (const Error& error) {
      if (error.fault() != Fault::Conflict) throw;  // Another run wrote first, so our call may be out of date.
    }
  }

  const cluster::Session& session_;
  judge::Resource& resource_;
  const GateOptions& options_;
  model::EndpointName endpoint_;
  model::Plan& plan_;
  std::string breach_;  // Set once a call with no credentials got in. This run then keeps the route closed.
};

}  // namespace

std::vector<model::Step> close_unguarded(const cluster::Session& session, const judge::Resource& stored,
                                         judge::Resource& wanted) {
  std::vector<model::Step> steps = closings_of(wanted);
  try {
    const std::vector<model::Step> recorded = steps.empty() ? steps : closings_of(stored);
    std::erase_if(steps, [&](const model::Step& step) {
      return std::ranges::count(recorded, step.target, &model::Step::target) == 0;
    });
  } catch (const Error&) {
    return {};  // The stored spec is not valid, and the wanted one may be its fix.
  }
  for (const model::Step& step : steps) bookkeeping::apply_step(session, stored.snapshot.wanted, step);
  if (!steps.empty()) cluster::observe_related_objects(session, wanted);
  return steps;
}

judge::Resource keep_gates(const cluster::Session& session, judge::Resource resource, const GateOptions& options,
                           model::Plan& plan) {
  const route::Routes routes = judge::reconcile(resource).routes;
  for (const auto& [endpoint, gate] : routes.gates) {
    if (!options.endpoint || *options.endpoint == endpoint)
      Gatekeeper(session, resource, options, endpoint, plan).keep();
  }
  return resource;
}

}  // namespace sparkops::expose
