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

bool keeps_server(const Activity& activity) {
  return !activity.is_rolled || activity.due == Activity::Due::Workers;
}

std::vector<std::string> awaited_items(const Activity& activity) {
  return activity.is_rolled ? activity.workers_work.value_or(activity.work.items) : std::vector<std::string>();
}

bool is_unknown(const Activity& activity) {
  return !activity.workers_work && activity.work.state == Work::State::Unknown;
}

std::string what_is_awaited(const Activity& activity) {
  if (!activity.is_rolled) return "nothing: a rollout replaces none of its pods";
  if (is_unknown(activity)) return "an answer from the server";
  return awaited_items(activity).empty() ? "nothing" : text::join(awaited_items(activity));
}

/// Empty where nothing is.
std::string what_is_ended(const Activity& activity) {
  if (keeps_server(activity)) return {};
  if (std::ranges::count(activity.work.unlisted, model::UseType::Session, &model::Unlisted::type) > 0)
    return "an unknown number of sessions";
  const auto count =
      std::ranges::count_if(activity.work.uses, [](const model::Use& use) { return !use.awaited && !use.is_no_loss; });
  return count == 0 ? "" : text::count(static_cast<std::size_t>(count), "idle session");
}

std::string what_is_due(const Activity& activity) {
  if (activity.due == Activity::Due::Workers)
    return fmt::format("A rollout is due for {}, and leaves the {} running. It",
                       text::count(activity.due_workers, "worker"), activity.server);
  return fmt::format(
      fmt::runtime(activity.due == Activity::Due::Server ? "A rollout is due for the {}. It"
                                                         : "No rollout is due. One that replaced the {}"),
      activity.server);
}

/// What a rollout would do about the activity, in sentences.
std::vector<std::string> effects_of_rollout(const Activity& activity) {
  if (!activity.is_rolled) return {"A rollout would replace no pod of this resource, and so end no work."};
  std::string wait = "would not have to wait for any work.";
  if (is_unknown(activity)) {
    wait = "would stop, because it cannot tell whether work is running. With --force it would go on.";
  } else if (!awaited_items(activity).empty()) {
    wait = fmt::format("would wait for {}. With --force it would end that work.", what_is_awaited(activity));
  }
  std::vector sentences{what_is_due(activity) + " " + wait};
  if (const std::string ended = what_is_ended(activity); !ended.empty())
    sentences.push_back(fmt::format("It would end {}.", ended));
  return sentences;
}

/// For each cause of a failed listing, the types of use that it hides.
std::map<std::string, std::vector<std::string>> unlisted_by_cause(const Work& work) {
  std::map<std::string, std::vector<std::string>> causes;
  for (const model::Unlisted& unlisted : work.unlisted)
    causes[unlisted.why].push_back(fmt::format("{}s", name_of(unlisted.type)));
  return causes;
}

std::vector<Cell> row_of(const model::Use& use) {
  std::string detail = text::shortened(redact::text(use.detail), 80);
  if (use.type == model::UseType::Session) detail = last_use_of(use) + (detail.empty() ? "" : "; " + detail);
  return {std::string(name_of(use.type)),
          or_dash(model::brief_id(use.name)),
          or_dash(use.user),
          or_dash(model::brief_id(use.session)),
          or_dash(use.state),
          use.age ? format_duration(std::chrono::floor<std::chrono::seconds>(*use.age)) : "-",
          detail};
}

}  // namespace

Json activity_data(const Activity& activity) {
  const Work& work = activity.work;
  constexpr std::array due_names{"nothing", "workers", "server"};
  Json data = ref_data(activity.resource);
  data.update({{"state", state_of(work).text},
               {"reason", redact::text(work.why)},
               {"rolloutDue", due_names.at(static_cast<std::size_t>(activity.due))},
               {"rolloutWaitsFor", awaited_items(activity)},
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
                            {"idleSeconds", use.idle ? Json(use.idle->time.count() / 1000) : Json()},
                            {"detail", redact::text(use.detail)},
                            {"rollout", keeps_server(activity) ? "leaves" : fate}});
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
  if (!keeps_server(activity)) {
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
    const std::string ended = what_is_ended(activity);
    rows.push_back({activity.resource.ns, activity.resource.brief(), state_of(activity.work),
                    or_dash(text::join({users.begin(), users.end()}, ",")), ended.empty() ? "nothing" : ended,
                    awaited});
  }
  print_table(console, rows);
}

}  // namespace sparkops::view
