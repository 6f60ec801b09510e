#pragma once

#include "rollout/machine/turn.hpp"

/// Each phase's turn. It may assume a view that is as the lens asks, and a Lease that is not in doubt.
namespace sparkops::rollout {

void take_turn(Turn& turn, phase::Lock& lock);
void take_turn(Turn& turn, phase::Check& check);
void take_turn(Turn& turn, phase::Try& trying);
void take_turn(Turn& turn, phase::StandIn& stand_in);
void take_turn(Turn& turn, phase::Drain& drain);
void take_turn(Turn& turn, phase::Witness& witness);
void take_turn(Turn& turn, phase::Store& store);
void take_turn(Turn& turn, phase::HandOver& hand_over);
void take_turn(Turn& turn, phase::Replace& replace);
void take_turn(Turn& turn, phase::Verify& verify);
void take_turn(Turn& turn, phase::Follow& follow);
void take_turn(Turn& turn, phase::HandBack& hand_back);
void take_turn(Turn& turn, phase::Restore& restore);
void take_turn(Turn& turn, phase::Settle& settle);
void take_turn(Turn& turn, phase::RollBack& rollback);
/// These three may have no view.
void take_turn(Turn& turn, phase::Done& done);
void take_turn(Turn& turn, phase::Refused& refused);
void take_turn(Turn& turn, phase::Failed& failed);

/// Enters the last turn's effects in the journal. Throws the error of an action that is not worth another attempt.
void take_effects(Turn& turn);
/// Waits a second before anything is tried again.
void back_off(Turn& turn, const Error& error);

/// Goes to Try, or past it where no trial is called for.
void try_or_drain(Turn& turn);
/// For when the new pods serve: goes to Settle or Done.
void settle_or_conclude(Turn& turn);
/// Goes to Done.
void finish(Turn& turn, Outcome outcome, std::string message);
/// Goes to Refused, Failed or RollBack, with a hint that says how things stand.
void stop(Turn& turn, const Error& error);
/// `is_broken` is positive evidence that what the run made does not work, which is what it goes back for by default.
[[noreturn]] void fail(Turn& turn, bool is_broken, const Error& error);

/// Whether a run would write anything.
bool has_writes(const judge::Reconciliation& reconciliation);
void refuse_if_planned_so(const Turn& turn);
void require_approved_spec(Turn& turn, std::string_view during);
/// An earlier run left its revision open, or failed and did not get as far as its rollback.
bool has_revision_to_settle(const Turn& turn);
/// Takes the view's plan for the one that is carried out.
void approve(Turn& turn);
/// From here on, the view follows the stored resource.
void watch_approved(Turn& turn);

/// False while it is being asked, or is unknown. Throws when it fails, or is still unknown at the timeout.
bool passes(Turn& turn, Check check, Time not_before);
/// False while the login's Secret is being seen to.
bool has_token(Turn& turn);

bool may_need_witness(Turn& turn);
/// The witness that the plan calls for, if any.
std::optional<phase::Witness> witness_for(Turn& turn);

}  // namespace sparkops::rollout
