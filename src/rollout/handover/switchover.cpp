#include "rollout/handover/switchover.hpp"

#include <algorithm>

#include "rollout/drain/route_pause.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/expose/proof.hpp"

namespace sparkops::rollout {
namespace {

bool changes_selector(const model::Step& step) {
  return !step.held_back && step.action() == model::Action::Update &&
         std::ranges::any_of(step.changes,
                             [](const model::Change& one) { return one.field.starts_with("spec.selector"); });
}

}  // namespace

Pending Switchover::await(Run& run) {
  const std::vector<model::Step>& steps = run.current().plan.steps;
  if (const auto behind = std::ranges::find_if(steps, changes_selector); behind != steps.end()) {
    switched_.reset();
    if (run.since(reread_) >= std::chrono::seconds(2)) reread(run);
    return Wait{behind->target.brief() + " to keep its new selector"};
  }
  if (!switched_) switched_ = run.now();
  const Time followed = *switched_ + time_to_follow(run.current());
  if (reread_ >= followed) return await_balancers(run, followed);
  if (run.now() < followed) return Wait{"the traffic to follow"};
  reread(run);
  return look_again();
}

/// By now the balancer has only the new pod, so an answer is from there.
Pending Switchover::await_balancers(Run& run, Time followed) {
  constexpr Duration patience = std::chrono::minutes(3);
  if (has_answered_) return done;
  for (const route::Address& address : run.current().routes.addresses) {
    if (!is_balanced(run.current(), address)) continue;
    const std::optional<route::Proof> proof = expose::prove(run.session(), run.current(), address).proof;
    if (!proof || proof->verdict == route::Verdict::Verified) continue;
    if (run.since(followed) < patience)
      return Wait{address.url() + " to answer from the new pod: " + proof->detail, std::chrono::seconds(2), true};
    // The old pod gets no call any more, so keeping it would help nobody.
    run.reporter.warning(fmt::format("{} has not been seen to answer: {}", address.url(), proof->detail));
  }
  has_answered_ = true;
  return done;
}

void Switchover::reread(Run& run) {
  reread_ = run.now();
  run.cache.reread_related_objects();
}

}  // namespace sparkops::rollout
