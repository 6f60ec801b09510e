#include "sparkops/view/activity.hpp"

#include <ostream>
#include <set>

#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::view {
namespace {

using model::Work;

Cell state_of(const Work& work) {
  // An application is in use whether or not a rollout has to wait for it.
  const bool hosts = work.state == Work::State::None && std::ranges::any_of(work.uses, [](const model::Use& use) {
                       return use.type == model::UseType::Application;
                     });
  if (work.state == Work::State::Running || hosts) return {"Busy", Colour::Yellow};
  return work.state == Work::State::None ? Cell("Idle", Colour::Green) : Cell("Unknown", Colour::Red);
}

std::string or_dash(const std::string& words) {
  return words.empty() ? "-" : words;
}

std::string what_is_awaited(const Activity& activity) {
  if (!activity.is_rolled) return "nothing: a rollout replaces none of its pods";
  if (activity.work.state == Work::State::Unknown) return "an answer from the server";
  return activity.work.items.empty() ? "nothing" : text::join(activity.work.items);
}

std::string what_is_ended(const Activity& activity) {
  if (!activity.is_rolled) return "nothing";
  const auto count = std::ranges::count(activity.work.uses, model::UseType::Session, &model::Use::type);
  if (std::ranges::count(activity.work.unlisted, model::UseType::Session, &model::Unlisted::type) > 0)
    return "an unknown number of sessions";
  return count == 0 ? "no session" : text::count(static_cast<std::size_t>(count), "session");
}

/// What a rollout would do about the activity, in sentences.
std::vector<std::string> effects_of_rollout(const Activity& activity) {
  if (!activity.is_rolled) return {"A rollout would replace no pod of this resource, and so end no work."};
  std::string wait = "A rollout would not have to wait for any work.";
  if (activity.work.state == Work::State::Unknown) {
    wait = "A rollout would stop, because it cannot tell whether work is running. With --force it would go on.";
  } else if (!activity.work.items.empty()) {
    wait = fmt::format("A rollout would wait for {}. With --force it would end that work.", what_is_awaited(activity));
  }
  return {wait, fmt::format("Replacing the server would end {}.", what_is_ended(activity))};
}

/// For each cause of a failed listing, the types of use that it hides.
std::map<std::string, std::vector<std::string>> unlisted_by_cause(const Work& work) {
  std::map<std::string, std::vector<std::string>> causes;
  for (const model::Unlisted& unlisted : work.unlisted)
    causes[unlisted.why].push_back(fmt::format("{}s", name_of(unlisted.type)));
  return causes;
}

std::vector<Cell> row_of(const model::Use& use) {
  constexpr std::size_t uuid_size = 36;
  const auto brief = [](const std::string& id) {
    return id.size() == uuid_size && id[8] == '-' ? id.substr(0, 8) : id;
  };
  return {std::string(name_of(use.type)),
          or_dash(brief(use.name)),
          or_dash(use.user),
          or_dash(brief(use.session)),
          or_dash(use.state),
          use.age ? format_duration(std::chrono::floor<std::chrono::seconds>(*use.age)) : "-",
          text::shortened(redact::text(use.detail), 80)};
}

}  // namespace

Json activity_data(const Activity& activity) {
  const Work& work = activity.work;
  Json data = ref_data(activity.resource);
  data.update({{"state", state_of(work).text},
               {"reason", redact::text(work.why)},
               {"rolloutWaitsFor", activity.is_rolled ? work.items : std::vector<std::string>()},
               {"restartWarnings", activity.restart_warnings},
               {"uses", Json::array()},
               {"unknown", Json::array()}});
  for (const model::Use& use : work.uses) {
    const char* fate = use.awaited ? "waits" : "ends";
    data["uses"].push_back({{"type", name_of(use.type)},
                            {"name", use.name},
                            {"user", use.user},
                            {"session", use.session},
                            {"state", use.state},
                            {"ageSeconds", use.age ? Json(use.age->count() / 1000) : Json()},
                            {"detail", redact::text(use.detail)},
                            {"rollout", activity.is_rolled ? fate : "leaves"}});
  }
  for (const model::Unlisted& unlisted : work.unlisted)
    data["unknown"].push_back({{"type", name_of(unlisted.type)}, {"why", redact::text(unlisted.why)}});
  return data;
}

void print_activity(const Console& console, const Activity& activity) {
  const Work& work = activity.work;
  const Cell state = state_of(work);
  const bool has_evidence = work.state == Work::State::None && !work.why.empty();
  console.out() << console.paint(Colour::Bold, activity.resource.brief()) << " in " << activity.resource.ns << ": "
                << console.paint(state.colour, state.text + (has_evidence ? " (" + work.why + ")" : "")) << '\n';
  Table rows{{"TYPE", "NAME", "USER", "SESSION", "STATE", "AGE", "DETAIL"}};
  for (const model::Use& use : work.uses) rows.push_back(row_of(use));
  if (!work.uses.empty()) print_table(console, rows, "  ");
  for (const auto& [why, types] : unlisted_by_cause(work))
    print_table(console, {{{fmt::format("Unknown {}: {}", text::join(types), why), Colour::Red}}}, "  ");
  Table rollout;
  for (const std::string& sentence : effects_of_rollout(activity)) rollout.push_back({sentence});
  if (activity.is_rolled) {
    for (const std::string& warning : activity.restart_warnings) rollout.push_back({{"Note: " + warning, Colour::Dim}});
  }
  print_table(console, rollout, "  ");
}

void print_activity_table(const Console& console, const std::vector<Activity>& activities) {
  Table rows{{"NAMESPACE", "NAME", "STATE", "USERS", "ROLLOUT ENDS", "ROLLOUT WAITS FOR"}};
  for (const Activity& activity : activities) {
    std::set<std::string> users;
    for (const model::Use& use : activity.work.uses) users.insert(use.user);
    users.erase("");
    std::string awaited = text::shortened(what_is_awaited(activity), 120);
    for (const auto& [why, types] : unlisted_by_cause(activity.work))
      awaited += fmt::format("; unknown {}: {}", text::join(types), why);
    rows.push_back({activity.resource.ns, activity.resource.brief(), state_of(activity.work),
                    or_dash(text::join({users.begin(), users.end()}, ",")), what_is_ended(activity), awaited});
  }
  print_table(console, rows);
}

}  // namespace sparkops::view
