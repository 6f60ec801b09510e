#include "rollout/driver/inquirer.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/events.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/cluster/network_policy.hpp"
#include "sparkops/cluster/pod_proxy.hpp"
#include "sparkops/cluster/queue.hpp"

namespace sparkops::rollout {
namespace {

/// It leaves out a label that a known server lacks, unless that is a controller's next, which no client reaches yet.
std::string selector_of_servers(const judge::Reconciliation& reconciliation) {
  StringMap labels = reconciliation.endpoints.front().selector;
  std::erase_if(labels, [&](const auto& label) {
    return reconciliation.controller() == nullptr &&
           std::ranges::any_of(reconciliation.servers().pods,
                               [&](const judge::JudgedPod& server) { return !server.pod->meta.matches({label}); });
  });
  return api::label_selector(labels);
}

std::vector<api::Pod> list_servers(kube::Client& client, const judge::Reconciliation& reconciliation) {
  std::vector<api::Pod> pods = client.list_pods(reconciliation.plan.resource.ns, selector_of_servers(reconciliation));
  reconciliation.resource->kind->drop_strangers(reconciliation.snapshot().wanted, pods);
  // An executor may have been given its server's labels.
  std::erase_if(pods, [](const api::Pod& pod) {
    return std::ranges::count(pod.meta.owners, api::types::pod.kind, &api::Owner::kind) > 0;
  });
  return pods;
}

}  // namespace

void Inquirer::answer(const Question& question, Answers& answers) const {
  std::visit(
      [&](const auto& asked) {
        Answer answer{.asked = session_.runtime().now()};
        answer.reply = reply_to(asked);
        answer.given = session_.runtime().now();
        answers.insert_or_assign(asked.key(), std::move(answer));
      },
      question);
}

std::string Inquirer::reply_to(const ask::Rival& /*question*/) const {
  return lock_ != nullptr ? lock_->rival() : "";
}

std::string Inquirer::reply_to(const ask::User& /*question*/) const {
  return session_.client.user_name().value_or(system::local_user());
}

bool Inquirer::reply_to(const ask::MayRestart& /*question*/) const {
  return !options_.may_restart || options_.may_restart();
}

Finding Inquirer::reply_to(const ask::Verdict& question) const {
  return run_check(question.check, {session_, options_, reconciliation_});
}

bool Inquirer::reply_to(const ask::Serves& question) const {
  cluster::PodProxy access(session_.client);
  return reconciliation_.workload->serves(access, question.pod) &&
         (!question.with_stored_spec || reconciliation_.workload->has_taken_spec(access, question.pod));
}

model::Work Inquirer::reply_to(const ask::RunningWork& question) const {
  kube::Client client = question.patience > Duration::zero() ? session_.client.with({.longest_call = question.patience})
                                                             : session_.client;
  model::Work idle{model::Work::State::None};
  for (const api::Pod& server :
       question.stand_in ? std::vector{*question.stand_in} : list_servers(session_.client, reconciliation_)) {
    if (!server.active() || (!question.server.empty() && question.server != server.meta.uid)) continue;
    model::Work work = cluster::work_on(client, reconciliation_, server, question.waiver);
    const bool is_idle = work.state == model::Work::State::None;
    if (!work.why.empty()) work.why = server.ref().brief() + (is_idle ? " has no work to wait for: " : ": ") + work.why;
    if (!is_idle) return work;
    idle = std::move(work);
  }
  return idle;
}

ask::Events::Reply Inquirer::reply_to(const ask::Events& question) const {
  return cluster::recent_events(session_.client, question.object, question.uid);
}

std::string Inquirer::reply_to(const ask::Explanation& question) const {
  return cluster::explain(session_.client, question.pod, question.trouble);
}

ask::Log::Reply Inquirer::reply_to(const ask::Log& question) const {
  return kube::if_possible([&] { return session_.client.logs(question.pod, {.container = question.container}); });
}

ask::Admission::Reply Inquirer::reply_to(const ask::Admission& question) const {
  auto admitted = kube::if_possible([&] { return cluster::admit(session_.client, question.pod); });
  if (admitted.unread && admitted.unread->is_transient()) throw Error(*admitted.unread);
  return admitted;
}

bool Inquirer::reply_to(const ask::Shareable& question) const {
  return is_shareable(session_.client, question.claim);
}

ask::WorkerLoad::Reply Inquirer::reply_to(const ask::WorkerLoad& question) const {
  cluster::PodProxy access(session_.client);
  return kube::if_possible([&] {
    return reconciliation_.workload->worker_drain()->load_on(access, question.server, question.workers,
                                                             {.actors = options_.end_actors});
  });
}

ask::Applications::Reply Inquirer::reply_to(const ask::Applications& question) const {
  if (!cluster::is_up(reconciliation_, question.server)) return {};
  cluster::PodProxy access(session_.client);
  return kube::if_possible(
      [&] { return reconciliation_.workload->application_host()->applications(access, question.server); });
}

model::Proof Inquirer::reply_to(const ask::Proof& question) const {
  using Verdict = model::Proof::Verdict;
  cluster::PodProxy access(session_.client);
  const auto [proof, unread] =
      kube::if_possible([&] { return reconciliation_.workload->prove(access, question.server, question.request); });
  if (!unread) return proof;
  if (unread->fault() == Fault::Forbidden)
    return {Verdict::Untried, "you " + std::string(text::trim(text::cut(unread->cause(), '(').first))};
  return {unread->is_transient() ? Verdict::Unanswered : Verdict::Untried, unread->cause()};
}

std::string Inquirer::reply_to(const ask::PartialPolicy& question) const {
  return cluster::policy_that_tells_apart(session_.client, reconciliation_.plan.resource.ns, question.real_labels,
                                          question.trial_labels);
}

std::string Inquirer::reply_to(const ask::WhyQueued& /*question*/) const {
  return cluster::why_queued(session_.client, reconciliation_).value_or("the cluster has no Kueue");
}

bool Inquirer::reply_to(const ask::NeverPreempts& question) const {
  return cluster::never_preempts(session_.client, question.queue);
}

}  // namespace sparkops::rollout
