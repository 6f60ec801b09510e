#pragma once

#include <array>

#include "rollout/machine/state.hpp"

namespace sparkops::rollout {

struct Transition {
  std::string_view from;
  std::string_view to;
  std::string_view when;
};

template <typename From, typename To>
constexpr Transition transition(std::string_view when) {
  return {From::name, To::name, when};
}

/// The machine takes no other, and the manual's diagram is drawn from these.
inline constexpr std::array transitions{
    transition<phase::Lock, phase::Check>("something to write, or a dry run"),
    transition<phase::Lock, phase::Verify>("nothing to write, and not yet serving"),
    transition<phase::Lock, phase::Follow>("nothing to write, and a controller is at work"),
    transition<phase::Lock, phase::Done>("nothing to do"),
    transition<phase::Lock, phase::Refused>(""),
    transition<phase::Check, phase::Try>("a running pod is replaced, or a controller makes new ones"),
    transition<phase::Check, phase::StandIn>("--strategy=handover"),
    transition<phase::Check, phase::Drain>("pods go, with no trial"),
    transition<phase::Check, phase::Store>("no pod goes"),
    transition<phase::Check, phase::Done>("a dry run"),
    transition<phase::Check, phase::Refused>(""),
    transition<phase::Try, phase::Drain>("passed"),
    transition<phase::Try, phase::Refused>(""),
    transition<phase::StandIn, phase::Drain>("it serves"),
    transition<phase::StandIn, phase::Try>("it is no trial of this spec"),
    transition<phase::StandIn, phase::Refused>(""),
    transition<phase::StandIn, phase::Failed>("in a rollback"),
    transition<phase::Drain, phase::Witness>("a difference may be the operator's own"),
    transition<phase::Drain, phase::Store>("no work"),
    transition<phase::Drain, phase::Refused>(""),
    transition<phase::Drain, phase::Failed>("after a witness"),
    transition<phase::Witness, phase::Drain>("its successor is stamped"),
    transition<phase::Witness, phase::Failed>(""),
    transition<phase::Store, phase::Replace>("stored"),
    transition<phase::Store, phase::HandOver>("stored, with a stand-in"),
    transition<phase::Store, phase::Follow>("stored, for a controller"),
    transition<phase::Store, phase::Failed>(""),
    transition<phase::Follow, phase::Done>("the controller is done"),
    transition<phase::Follow, phase::Settle>("--settle"),
    transition<phase::Follow, phase::RollBack>("broken"),
    transition<phase::Follow, phase::Failed>(""),
    transition<phase::HandOver, phase::Replace>("clients go to the stand-in"),
    transition<phase::HandOver, phase::Failed>(""),
    transition<phase::Replace, phase::Verify>("the last wave has gone"),
    transition<phase::Replace, phase::RollBack>("broken"),
    transition<phase::Replace, phase::Failed>(""),
    transition<phase::Verify, phase::Lock>("a write falls due without the Lease"),
    transition<phase::Verify, phase::Replace>("more pods must go"),
    transition<phase::Verify, phase::Done>("the new pods do work"),
    transition<phase::Verify, phase::HandBack>("there is a stand-in"),
    transition<phase::Verify, phase::Restore>("Serve applications were lost"),
    transition<phase::Verify, phase::Settle>("--settle"),
    transition<phase::Verify, phase::RollBack>("broken"),
    transition<phase::Verify, phase::Failed>(""),
    transition<phase::HandBack, phase::Settle>("--settle"),
    transition<phase::HandBack, phase::Done>("the stand-in is gone"),
    transition<phase::HandBack, phase::Failed>(""),
    transition<phase::Restore, phase::Settle>("--settle"),
    transition<phase::Restore, phase::Done>("they run, or are named"),
    transition<phase::Restore, phase::RollBack>("broken"),
    transition<phase::Restore, phase::Failed>(""),
    transition<phase::Settle, phase::Done>("it stayed up"),
    transition<phase::Settle, phase::RollBack>("broken"),
    transition<phase::Settle, phase::Failed>(""),
    transition<phase::RollBack, phase::Check>("towards the last revision that served"),
    transition<phase::RollBack, phase::Failed>(""),
    transition<phase::Check, phase::Failed>("in a rollback"),
    transition<phase::Done, phase::Failed>("the history cannot be saved"),
};

std::string_view name_of(const Phase& phase);
bool is_transition(std::string_view from, std::string_view to);
/// In Mermaid's notation.
std::string diagram();

}  // namespace sparkops::rollout
