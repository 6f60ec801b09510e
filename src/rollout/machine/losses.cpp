#include "rollout/machine/losses.hpp"

#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/phases.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

using Health = model::Application::Health;

judge::Losses record_of(Turn& turn) {
  return turn.ledger().losses ? *turn.ledger().losses : judge::Losses::on(turn.resource());
}

const api::Pod* losing_server(const Turn& turn) {
  return turn.reconciliation().workload->application_host() != nullptr ? replaced_server(turn.reconciliation())
                                                                       : nullptr;
}

/// Null while it is asked. Only a run that is to restore them insists on an answer.
const ask::Applications::Reply* applications_on(Turn& turn, const api::Pod& server, Time not_before) {
  const ask::Applications question{server};
  const auto* reply = turn.learn(question, Turn::once, not_before);
  if (reply == nullptr || !reply->unread) return reply;
  if (!restores(turn)) {
    turn.say_once(Tone::Note, "which Serve applications there are is unknown: " + reply->unread->cause());
    return reply;
  }
  turn.wait_for("the list of Serve applications: " + reply->unread->cause());
  if (turn.is_overdue()) throw turn.timeout("Without --restore-serve, the rollout needs no such list.");
  turn.learn(question, std::chrono::seconds(2));
  return nullptr;
}

void note_restorable(Turn& turn, const model::Applications& applications) {
  turn.journal().restorable.clear();
  for (const auto& [name, application] : applications.by_name) {
    if (!application.config.is_null()) turn.journal().restorable.insert(name);
  }
}

/// `with_config` and `without` are names.
void warn_of(Turn& turn, std::string_view what_happens, const std::vector<std::string>& with_config,
             const std::vector<std::string>& without) {
  if (!with_config.empty())
    turn.say_once(
        Tone::Warning,
        fmt::format("{} {}; `{} --restore-serve` deploys {} again", what_happens, judge::name_applications(with_config),
                    turn.resource().ref().command("rollout"), with_config.size() == 1 ? "it" : "them"));
  if (!without.empty())
    turn.say_once(Tone::Warning, fmt::format("{} {}, which came from code and not from a config; run that code again",
                                             what_happens, judge::name_applications(without)));
}

/// False while any that this run deploys is not running yet.
bool are_restored(Turn& turn, phase::Restore& restore, const judge::Losses& losses,
                  const model::Applications& present) {
  const api::Pod& server = *turn.reconciliation().server();
  std::vector<std::string> missing;
  std::vector<std::string> awaited;
  for (const std::string& name : losses.lost_to(server)) {
    if (!losses.by_name.at(name).has_config) continue;
    const auto found = present.by_name.find(name);
    if (found == present.by_name.end()) missing.push_back(name);
    if (found == present.by_name.end() || found->second.health == Health::Starting) awaited.push_back(name);
    if (found != present.by_name.end() && found->second.health == Health::Failed)
      fail(turn, /*is_broken=*/true,
           {Fault::Failed, turn.resource().ref().str(),
            fmt::format("{} did not start: {}", judge::name_applications({name}), found->second.message),
            "Mend it, and deploy it with `serve deploy`."});
  }
  if (!missing.empty() && !restore.deployed) {
    turn.act(act::Deploy{server, missing, present});
    turn.report("Restored", "deployed " + judge::name_applications(missing) + " again");
  } else if (!awaited.empty()) {
    turn.wait_for(judge::name_applications(awaited) + " to run");
    turn.learn(ask::Applications{server}, std::chrono::seconds(1));
  }
  return awaited.empty();
}

}  // namespace

bool restores(Turn& turn) {
  return turn.options().restore_serve || record_of(turn).are_restored;
}

bool has_losses(Turn& turn) {
  const api::Pod* server = turn.reconciliation().server();
  return server != nullptr && turn.reconciliation().workload->application_host() != nullptr &&
         !record_of(turn).lost_to(*server).empty();
}

bool has_named_losses(Turn& turn) {
  const api::Pod* server = losing_server(turn);
  if (server == nullptr) return true;
  const auto* reply = applications_on(turn, *server, turn.state.entered);
  if (reply == nullptr) return false;
  note_restorable(turn, reply->value);
  std::vector<std::string> with_config;
  std::vector<std::string> without;
  for (const auto& [name, application] : reply->value.by_name)
    (application.config.is_null() ? without : with_config).push_back(name);
  if (restores(turn) && !with_config.empty())
    turn.say_once(Tone::Note, judge::name_applications(std::exchange(with_config, {})) +
                                  " will be deployed again, without any global logging_config, tracing_config or "
                                  "controller_options: Serve does not show those");
  warn_of(turn, "a new head loses", with_config, without);
  return true;
}

bool has_recorded_losses(Turn& turn) {
  const api::Pod* server = losing_server(turn);
  if (server == nullptr || turn.ledger().losses) return true;
  // A head that hangs is not waited for twice.
  constexpr std::chrono::seconds longest_answer(10);
  const Answer* last = turn.answer_to(ask::Applications{*server}.key());
  const bool hangs = last != nullptr && last->given - last->asked >= longest_answer;
  const auto* reply = applications_on(turn, *server, hangs ? Time() : turn.state.entered);
  if (reply == nullptr || reply->unread) return reply != nullptr;
  note_restorable(turn, reply->value);
  const judge::Losses before = record_of(turn);
  judge::Losses losses = before;
  std::erase_if(losses.by_name, [&](const auto& entry) { return entry.second.server == server->meta.uid; });
  for (const auto& [name, application] : reply->value.by_name)
    losses.by_name[name] = {server->meta.uid, !application.config.is_null()};
  if (losses.by_name.empty() && before.by_name.empty()) return true;
  losses.are_restored = restores(turn);
  turn.act(act::RecordLosses{std::move(losses), reply->value});
  return false;
}

void take_turn(Turn& turn, phase::Restore& restore) {
  const api::Pod* server = turn.reconciliation().server();
  if (restore.is_over) return settle_or_conclude(turn);
  if (server == nullptr) return turn.wait_for("a head");
  const auto* reply = applications_on(turn, *server, restore.deployed.value_or(turn.state.entered));
  judge::Losses losses = record_of(turn);
  if (reply == nullptr || (restores(turn) && !are_restored(turn, restore, losses, reply->value))) return;

  const judge::Losses before = losses;
  losses.are_restored = false;
  std::vector<std::string> with_config;
  std::vector<std::string> without;
  for (const std::string& name : before.lost_to(*server)) {
    const auto found = reply->value.by_name.find(name);
    if (found == reply->value.by_name.end())
      (before.by_name.at(name).has_config ? with_config : without).push_back(name);
    if (found != reply->value.by_name.end() && found->second.health == Health::Running) losses.by_name.erase(name);
  }
  warn_of(turn, "the cluster has lost", with_config, without);
  if (losses == before) return settle_or_conclude(turn);
  turn.act(act::RecordLosses{std::move(losses)});
}

}  // namespace sparkops::rollout
