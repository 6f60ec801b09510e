// Whatever is not our own wording goes in a code span or a code block, where no markup, link or mention is live.
#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::view {
namespace {

constexpr std::size_t longest_comment = 60'000;  // GitHub takes 65,536 characters.
constexpr std::size_t longest_value = 500;

std::string flat(std::string_view words) {
  return text::replace_all(text::printable(text::shortened(words, longest_value)), "\n", "\\n");
}

/// A fence with more backticks than any run of them in `content`.
std::string fence_for(std::string_view content, std::size_t least) {
  std::string fence(least, '`');
  while (text::contains(content, fence)) fence += '`';
  return fence;
}

std::string code(std::string_view words) {
  const std::string content = flat(redact::text(words));
  const std::string fence = fence_for(content, 1);
  const std::string padding = fence.size() > 1 || content.empty() ? " " : "";
  return fence + padding + content + padding + fence;
}

std::string bullet_for(const AlikeSteps& alike) {
  const model::Step& step = *alike.step;
  const std::string targets = alike.targets.size() > 3
                                  ? fmt::format("{} of {}", text::count(alike.targets.size(), "pod"), code(step.set))
                                  : code(text::join(alike.targets));
  std::string line =
      step.replaces() ? "- **restart** " + targets : fmt::format("- {} {}", name_of(step.action()), targets);
  if (step.action() != model::Action::Create && !step.reasons.empty())
    line += ", because " + code(text::join(step.reasons, "; "));
  if (step.held_back) line += "; held back " + code(*step.held_back);
  return line + "\n";
}

std::string outline_of(const model::Plan& plan) {
  std::string outline = fmt::format("\n#### {} in {}\n\n", code(plan.resource.brief()), code(plan.resource.ns));
  for (const model::Refusal& refusal : all_refusals(plan))
    outline += "- **A rollout would refuse:** " + code(refusal.cause) + "\n";
  for (const model::Refusal& refusal : plan.withheld)
    outline += "- **A route is held back:** " + code(refusal.cause) + "\n";
  for (const AlikeSteps& alike : alike_steps(plan)) outline += bullet_for(alike);
  for (const model::Doubt& doubt : plan.doubts)
    outline += "- **Unknown:** " + code(doubt.str(/*is_public=*/true)) + "\n";
  for (const model::Note& note : plan.notes) {
    if (note.severity == model::Severity::Warning) outline += "- **Warning:** " + code(note.text) + "\n";
  }
  return outline;
}

std::string folded_fields_of(const model::Plan& plan) {
  std::string lines;
  std::size_t count = 0;
  for (const auto& [step, targets] : alike_steps(plan)) {
    if (!step->changes.empty())
      lines += fmt::format("@@ {} @@\n", flat(targets.size() > 1 ? "pods of " + step->set : targets.front()));
    std::vector<model::Change> changes;
    for (const model::Change& whole : step->changes) std::ranges::move(whole.in_public(), std::back_inserter(changes));
    for (const model::Change& change : changes) {
      if (change.before) lines += fmt::format("- {}: {}\n", flat(change.field), flat(*change.before));
      if (change.after) lines += fmt::format("+ {}: {}\n", flat(change.field), flat(*change.after));
      if (!change.effect.empty()) lines += fmt::format("# {}\n", flat(change.effect));
      ++count;
    }
  }
  if (count == 0) return {};
  return fmt::format("\n<details><summary>{0}</summary>\n\n{1}diff\n{2}{1}\n\n</details>\n",
                     text::count(count, "field"), fence_for(lines, 3), lines);
}

}  // namespace

std::string markdown_of(const std::vector<model::Plan>& plans, const std::vector<std::string>& errors,
                        const std::vector<std::string>& left_out) {
  struct Section {
    std::string outline;
    std::string fields;
  };
  Totals totals{.left_out = left_out};
  std::vector<Section> sections;
  for (const std::string& error : errors) sections.push_back({"\n**Error:** " + code(error) + "\n"});
  for (const std::string& line : left_out) sections.push_back({"\n**Not compared:** " + code(line) + "\n"});
  for (const model::Plan& plan : plans) {
    totals.add(plan);
    if (!plan.in_sync() || !plan.doubts.empty()) sections.push_back({outline_of(plan), folded_fields_of(plan)});
  }
  std::string comment = "### kubectl sparkops diff\n\n";
  if (!errors.empty())
    comment += fmt::format("**{} could not be compared.** Of the others: ", text::count(errors.size(), "resource"));
  comment += summary_of(totals) + "\n";

  // All outlines are fitted in first, and the folded fields get the room that is left.
  std::size_t room = longest_comment;
  bool is_cut = false;
  for (const auto part : {&Section::outline, &Section::fields}) {
    for (Section& section : sections) {
      if ((section.*part).size() > room || section.outline.empty()) {
        is_cut = true;
        (section.*part).clear();
      }
      room -= (section.*part).size();
    }
  }
  for (const Section& section : sections) comment += section.outline + section.fields;
  return comment +
         (is_cut ? "\n**This is too long for a comment, and parts are left out.** The totals count them all.\n" : "");
}

}  // namespace sparkops::view
