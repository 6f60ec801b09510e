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

Cell state_of(const Activity& activity) {
  constexpr std::array colours{Colour::Yellow, Colour::Green, Colour::Red};
  return {std::string(activity.state()), colours.at(static_cast<std::size_t>(occupancy_of(activity.work)))};
}

std::string in_seconds(Duration duration) {
  return format_duration(std::chrono::floor<std::chrono::seconds>(duration));
}

/// How long it has been idle, or busy with the oldest thing that it has in hand. Empty where that is unknown.
std::string time_in_state(const Activity& activity) {
  const Work& work = activity.work;
  if (const auto idle = activity.idle_for()) return in_seconds(*idle) + (work.last_use->idle.may_be_longer ? "+" : "");
  std::optional<Duration> oldest;
  for (const model::Use& use : work.uses) oldest = std::max(oldest, use.awaited ? use.age : std::nullopt);
  return oldest ? in_seconds(*oldest) : "";
}

/// Those who use it now, or else who used it last.
std::string last_users(const Activity& activity) {
  if (activity.idle_for()) return activity.work.last_use->by;
  std::set<std::string> users;
  for (const model::Use& use : activity.work.uses) {
    if (use.awaited && !use.user.empty()) users.insert(use.user);
  }
  return text::join({users.begin(), users.end()}, ",");
}

/// What keeps it busy, or its reason.
std::string gist_of(const Activity& activity) {
  std::vector<std::string> items = activity.work.items;
  for (const model::Use& use : activity.work.uses) {
    if (use.type == model::UseType::Application && !use.awaited) items.push_back("Serve application " + use.name);
  }
  return items.empty() ? activity.reason() : text::short_list(std::move(items));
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
          use.age ? in_seconds(*use.age) : "-",
          detail};
}

}  // namespace

std::string_view Activity::state() const {
  constexpr std::array names{"Busy", "Idle", "Unknown"};
  const model::Occupancy occupancy = occupancy_of(work);
  const bool has_stopped = is_suspended && occupancy == model::Occupancy::Idle && !work.last_use;
  return has_stopped ? "Suspended" : names.at(static_cast<std::size_t>(occupancy));
}

std::optional<Duration> Activity::idle_for() const {
  return occupancy_of(work) == model::Occupancy::Idle && work.last_use ? std::optional(work.last_use->idle.time)
                                                                       : std::nullopt;
}

std::string Activity::reason() const {
  if (occupancy_of(work) != model::Occupancy::Unknown || work.state == Work::State::Unknown) return work.why;
  return work.unlisted.empty() ? "no work runs, and its last use is unknown: " + work.why_no_last_use
                               : work.unlisted.front().why;
}

Json footprint_data(const api::Footprint& footprint) {
  return {
      {"cpu", footprint.cpu.to_double()}, {"memoryBytes", footprint.memory.units()}, {"gpus", footprint.gpus.units()}};
}

api::Footprint total_of(const std::vector<Activity>& activities) {
  api::Footprint total;
  for (const Activity& activity : activities) total += activity.holds;
  return total;
}

std::string describe_state(const Activity& activity) {
  const std::string state(activity.state());
  const std::string by = last_users(activity);
  if (activity.idle_for())
    return state + " for " + time_in_state(activity) + (by.empty() ? "" : ", last used by " + by);
  const std::string gist = redact::text(gist_of(activity));
  return gist.empty() ? state : fmt::format("{} ({})", state, gist);
}

Json activity_data(const Activity& activity) {
  const Work& work = activity.work;
  constexpr std::array due_names{"nothing", "workers", "server"};
  Json data = ref_data(activity.resource);
  const std::optional<Duration> idle = activity.idle_for();
  data.update({{"state", activity.state()},
               {"reason", redact::text(activity.reason())},
               {"idleSeconds", idle ? Json(idle->count() / 1000) : Json()},
               {"lastUsedBy", last_users(activity)},
               {"holds", footprint_data(activity.holds)},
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
  Cell state = state_of(activity);
  // What keeps it busy, and what is unknown, have their own lines.
  if (work.state == Work::State::None && !work.hosts_application()) state.text = describe_state(activity);
  console.out() << console.paint(Colour::Bold, activity.resource.brief()) << " in " << activity.resource.ns << ": "
                << console.paint(state.colour, state.text) << '\n';
  Table rows{{"TYPE", "NAME", "USER", "SESSION", "STATE", "AGE", "DETAIL"}};
  for (const model::Use& use : work.uses) rows.push_back(row_of(use));
  if (!work.uses.empty()) print_table(console, rows, "  ");
  for (const auto& [why, types] : unlisted_by_cause(work))
    print_table(console, {{{fmt::format("Unknown {}: {}", text::join(types), why), Colour::Red}}}, "  ");
  Table rollout;
  if (activity.holds != api::Footprint()) rollout.push_back({"It holds " + activity.holds.str() + "."});
  for (const std::string& sentence : effects_of_rollout(activity)) rollout.push_back({sentence});
  if (!keeps_server(activity)) {
    for (const std::string& warning : activity.restart_warnings) rollout.push_back({{"Note: " + warning, Colour::Dim}});
  }
  print_table(console, rollout, "  ");
}

void print_activity_table(const Console& console, const std::vector<Activity>& activities) {
  constexpr std::size_t longest_users = 30;
  constexpr std::size_t longest_detail = 120;
  Table rows{{"NAMESPACE", "NAME", "STATE", "FOR", "USED BY", "CPU", "MEMORY", "GPUS", "DETAIL"}};
  std::map<std::string_view, std::vector<Activity>> by_state;
  for (const Activity& activity : activities) {
    const api::Footprint& holds = activity.holds;
    rows.push_back({activity.resource.ns, activity.resource.brief(), state_of(activity),
                    or_dash(time_in_state(activity)), or_dash(text::shortened(last_users(activity), longest_users)),
                    holds.cpu_text(), holds.memory_text(), holds.gpus.str(),
                    text::shortened(redact::text(gist_of(activity)), longest_detail)});
    by_state[activity.state()].push_back({.holds = holds});
  }
  for (const auto& [state, some] : by_state) {
    const api::Footprint total = total_of(some);
    rows.push_back({{"TOTAL", Colour::Bold},
                    text::count(some.size(), "resource"),
                    std::string(state),
                    "",
                    "",
                    total.cpu_text(),
                    total.memory_text(),
                    total.gpus.str()});
  }
  print_table(console, rows);
}

}  // namespace sparkops::view
