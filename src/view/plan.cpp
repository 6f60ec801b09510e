#include "sparkops/view/plan.hpp"

#include <algorithm>
#include <ostream>

#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::view {
namespace {

using model::Action;

std::string one_line(const std::string& value) {
  return value.empty() ? "\"\"" : text::replace_all(value, "\n", "\\n");
}

void print_part(const Console& console, const model::Change& change, Evidence evidence) {
  console.out() << "      " << console.paint(Colour::Plain, one_line(change.field)) << ": "
                << (change.before ? console.paint(Colour::Red, one_line(*change.before))
                                  : console.paint(Colour::Dim, "(none)"))
                << " → "
                << (change.after ? console.paint(Colour::Green, one_line(*change.after))
                                 : console.paint(Colour::Dim, "(none)"))
                << '\n';
  if (!change.effect.empty()) console.out() << "        " << console.paint(Colour::Yellow, change.effect) << '\n';
  if (evidence == Evidence::Shown && !change.evidence.empty())
    console.out() << "        " << console.paint(Colour::Dim, "evidence: " + change.evidence) << '\n';
}

void print_doubt(const Console& console, const model::Doubt& doubt, bool has_heading) {
  const std::string pods =
      doubt.pods.size() == 1 ? "pod/" + doubt.pods.front() : text::count(doubt.pods.size(), "pod") + " of " + doubt.set;
  if (has_heading) console.out() << "  " << console.paint(Colour::Yellow, "? unknown " + pods) << '\n';
  print_change(console, doubt.change, Evidence::Hidden);
  for (const std::string& line : {"cannot tell: " + doubt.change.evidence, "settled by " + doubt.settled_by})
    console.out() << "        " << console.paint(Colour::Dim, line) << '\n';
  if (doubt.presumed)
    console.out() << "        " << console.paint(Colour::Yellow, "counts as drift until then") << '\n';
}

Json change_data(const model::Change& change) {
  Json data = {{"field", change.field},
               {"before", change.before ? Json(*change.before) : Json()},
               {"after", change.after ? Json(*change.after) : Json()}};
  if (!change.evidence.empty()) data["evidence"] = change.evidence;
  if (!change.effect.empty()) data["effect"] = change.effect;
  return data;
}

bool reads_the_same(const model::Step& one, const model::Step& other) {
  return one.part == model::Part::Pods && one.action() == other.action() &&
         std::tie(one.set, one.changes, one.reasons, one.held_back) ==
             std::tie(other.set, other.changes, other.reasons, other.held_back);
}

void print_step(const Console& console, const model::Plan& plan, const model::Step& step,
                const std::vector<std::string>& targets, Evidence evidence) {
  constexpr std::array marks{"+", "~", "-", "!"};
  constexpr std::array colours{Colour::Green, Colour::Yellow, Colour::Red, Colour::Red};
  const auto action = static_cast<std::size_t>(step.action());
  console.out() << "  "
                << console.paint(colours.at(action),
                                 fmt::format("{} {} {}", marks.at(action), name_of(step.action()), text::join(targets)))
                << '\n';
  for (const model::Change& change : step.changes) {
    // A change that is in doubt is printed later, with the reason for the doubt.
    if (std::ranges::count(plan.doubts, change, &model::Doubt::change) == 0) print_change(console, change, evidence);
  }
  for (const std::string& reason : step.action() == Action::Create ? std::vector<std::string>() : step.reasons) {
    console.out() << "      "
                  << console.paint(Colour::Dim,
                                   (step.action() == Action::Replace ? "restarts because " : "because ") + reason)
                  << '\n';
  }
  if (step.held_back)
    console.out() << "      " << console.paint(Colour::Yellow, "held back " + *step.held_back) << '\n';
}

Json step_data(const model::Step& step) {
  Json data = ref_data(step.target);
  data.update({{"action", name_of(step.action())},
               {"disrupts", step.disrupts},
               {"reasons", step.reasons},
               {"changes", changes_data(step.changes)}});
  if (step.count() != 1) data["count"] = step.count();
  if (!step.set.empty()) data.update({{"group", step.set}, {"wave", step.wave}});
  if (const auto* replacement = std::get_if<model::Replacement>(&step.operation))
    data["waitsFor"] = replacement->waits_for;
  if (step.held_back) data["heldBack"] = *step.held_back;
  return data;
}

}  // namespace

void print_change(const Console& console, const model::Change& change, Evidence evidence) {
  for (const model::Change& part : change.as_shown()) print_part(console, part, evidence);
}

std::vector<model::Refusal> all_refusals(const model::Plan& plan) {
  std::vector<model::Refusal> refusals = plan.refusals;
  refusals.insert(refusals.end(), plan.route_refusals.begin(), plan.route_refusals.end());
  return refusals;
}

std::vector<AlikeSteps> alike_steps(const model::Plan& plan) {
  std::vector<AlikeSteps> groups;
  for (const model::Step& step : plan.steps) {
    if (groups.empty() || !reads_the_same(*groups.back().step, step)) groups.push_back({&step});
    groups.back().targets.push_back(step.target.brief() +
                                    (step.count() == 1 ? "" : fmt::format(" ({} pods)", step.count())));
  }
  return groups;
}

Json changes_data(const std::vector<model::Change>& changes) {
  Json list = Json::array();
  for (const model::Change& change : changes) {
    for (const model::Change& part : change.as_shown()) list.push_back(change_data(part));
  }
  return list;
}

void Totals::add(const model::Plan& plan) {
  ++resources;
  if (!plan.in_sync()) ++different;
  for (const model::Step& step : plan.steps) steps[step.action()] += static_cast<std::size_t>(step.count());
  if (!plan.doubts.empty()) ++unknown;
  restarts += plan.restarts();
}

Json ref_data(const api::Ref& ref) {
  return {{"apiVersion", ref.type.api_version()}, {"kind", ref.type.kind}, {"namespace", ref.ns}, {"name", ref.name}};
}

Json doubts_data(const std::vector<model::Doubt>& doubts) {
  Json list = Json::array();
  for (const model::Doubt& doubt : doubts) {
    Json& data = list.emplace_back(change_data(doubt.change.as_shown().front()));
    data.erase("evidence");
    data.update({{"group", doubt.set},
                 {"pods", doubt.pods},
                 {"why", doubt.change.evidence},
                 {"settledBy", doubt.settled_by},
                 {"countsAsDrift", doubt.presumed}});
  }
  return list;
}

Json refusals_data(const std::vector<model::Refusal>& refusals) {
  Json list = Json::array();
  for (const model::Refusal& refusal : refusals)
    list.push_back({{"cause", redact::text(refusal.cause)}, {"hint", refusal.hint}});
  return list;
}

void print_notes(const Console& console, const std::vector<model::Note>& notes) {
  for (const model::Note& note : notes) {
    if (note.severity == model::Severity::Warning) {
      console.warning(note.text);
    } else {
      console.note(note.text);
    }
  }
}

void print_doubts(const Console& console, const model::Plan& plan) {
  for (const model::Doubt& doubt : plan.doubts) console.note("unknown: " + doubt.str());
}

void print_withheld(const Console& console, const std::vector<model::Refusal>& withheld) {
  for (const model::Refusal& refusal : withheld) console.error("a route is held back: " + refusal.cause, refusal.hint);
}

Json plan_data(const model::Plan& plan) {
  Json data = ref_data(plan.resource);
  data.update({{"inSync", plan.in_sync()}, {"steps", Json::array()}, {"notes", Json::array()}});
  for (const model::Step& step : plan.steps) data["steps"].push_back(step_data(step));
  for (const model::Note& note : plan.notes)
    data["notes"].push_back({{"severity", note.severity == model::Severity::Warning ? "warning" : "info"},
                             {"text", redact::text(note.text)}});
  data.update({{"refusals", refusals_data(all_refusals(plan))}, {"heldBack", refusals_data(plan.withheld)}});
  return data;
}

Json totals_data(const Totals& totals) {
  Json data = {{"resources", totals.resources},
               {"different", totals.different},
               {"restarts", totals.restarts},
               {"unknown", totals.unknown}};
  for (const Action action : {Action::Create, Action::Update, Action::Delete, Action::Replace})
    data[std::string(name_of(action))] = totals.steps.contains(action) ? totals.steps.at(action) : 0;
  return data;
}

void print_plan(const Console& console, const model::Plan& plan, Evidence evidence) {
  if (!plan.in_sync() || !plan.doubts.empty())
    console.out() << console.paint(Colour::Bold, plan.resource.brief()) << " in " << plan.resource.ns << '\n';
  for (const auto& [step, targets] : alike_steps(plan)) print_step(console, plan, *step, targets, evidence);
  for (std::size_t index = 0; index < plan.doubts.size(); ++index)
    print_doubt(console, plan.doubts[index], index == 0 || plan.doubts[index].pods != plan.doubts[index - 1].pods);
  console.out().flush();
  const Console about = console.prefixed(plan.resource.brief() + ": ");
  print_notes(about, plan.notes);
  for (const model::Refusal& refusal : all_refusals(plan))
    about.warning("a rollout would refuse: " + refusal.cause + "\n" + refusal.hint);
  for (const model::Refusal& refusal : plan.withheld)
    about.warning("a route is held back: " + refusal.cause + "\n" + refusal.hint);
}

std::string summary_of(const Totals& totals) {
  if (totals.different == 0) {
    return text::count(totals.resources, "resource") +
           (totals.left_out.empty() ? " in sync; nothing to do." : " in sync, and not everything was compared.") +
           (totals.unknown > 0 ? fmt::format(" Drift is unknown for {}; --strict counts that as a difference.",
                                             text::count(totals.unknown, "resource"))
                               : "");
  }
  std::vector<std::string> parts;
  for (const auto& [action, count] : totals.steps) parts.push_back(fmt::format("{} to {}", count, name_of(action)));
  return fmt::format("Total: {} of {} different{}{}. {} would restart.", totals.different,
                     text::count(totals.resources, "resource"), parts.empty() ? "" : "; ", text::join(parts),
                     text::count(totals.restarts, "pod"));
}

void print_totals(const Console& console, const Totals& totals) {
  for (const std::string& line : totals.left_out) console.out() << "Not compared: " << text::printable(line) << ".\n";
  console.out() << summary_of(totals) << '\n';
}

}  // namespace sparkops::view
