#include "sim/sweep.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

enum class Purpose {
  Change,   // A write, but for an Event or the renewal of the Lease.
  Renewal,  // Of the Lease.
  Watch,
  Question,  // To a server in a pod.
  Other,     // A read, a dry run, an access review or an Event.
};

/// One request of a run with no fault.
struct Request {
  std::string what;  // "get pods/proxy head /api/jobs/"
  Purpose purpose = Purpose::Other;
  bool is_read = false;
  bool could_be_stale = false;  // An answer from the cache would have differed.
  int changes_before = 0;
  std::string last_change;
  std::string next_change;
  bool precedes_change = false;  // It is the last request that the run waits for before a change.
};

Purpose purpose_of(const Call& call) {
  if (call.verb == "watch") return Purpose::Watch;
  if (call.right() == "patch leases") return Purpose::Renewal;
  if (call.is_write() && call.plural != "events") return Purpose::Change;
  return call.subresource == "proxy" || call.subresource == "portforward" ? Purpose::Question : Purpose::Other;
}

bool could_be_stale(const Call& call, const World& world) {
  if (!call.is_read() || !call.subresource.empty()) return false;
  const auto answer_from = [&](const Contents& contents) {
    std::vector<Object> objects = contents.list(call.plural);
    std::erase_if(objects, [&](const Object& object) {
      return !call.selects(*object) || (!call.name.empty() && call.name != object->name);
    });
    return objects;
  };
  return answer_from(world.store.now()) != answer_from(world.store.as_of(world.timeline.now() - staleness));
}

/// Generated names differ from one scenario to the next, so a pod goes by its role, and a Job by nothing.
std::string describe(const Call& call, const World& world) {
  std::string object = call.plural == "jobs" ? "" : call.name;
  if (const Object pod = call.plural == "pods" ? world.store.now().get("pods", call.name) : nullptr) {
    object = is_trial(*pod) ? "trial" : is_stand_in(*pod) ? "stand-in" : is_server(*pod) ? "server" : "member";
    if (world.was_there_at_first(*pod)) object += " (old)";
  }
  return fmt::format("{} {}/{} {}{}", call.right(), call.ns, object, call.pod_path, call.is_dry_run() ? " (dry)" : "");
}

std::vector<Request> requests_of(std::size_t scenario) {
  std::vector<Request> requests;
  int changes = 0;
  std::string change;
  visit_requests(scenario, [&](const Call& call, const World& world) {
    requests.push_back(
        {describe(call, world), purpose_of(call), call.is_read(), could_be_stale(call, world), changes, change});
    if (requests.back().purpose != Purpose::Change) return;
    ++changes;
    change = requests.back().what;
  });
  if (std::ssize(requests) >= no_request) throw std::logic_error("a seed has no room for so many requests");

  change.clear();
  bool is_change_next = false;
  for (auto request = requests.rbegin(); request != requests.rend(); ++request) {
    request->next_change = change;
    if (request->purpose == Purpose::Watch || request->purpose == Purpose::Renewal) continue;
    request->precedes_change = std::exchange(is_change_next, request->purpose == Purpose::Change);
    if (is_change_next) change = request->what;
  }
  return requests;
}

/// Episodes with the same answer cover the same ground. Empty for one that covers nothing new.
std::string coverage_of(std::size_t scenario, const Request& request, InjectedFault fault) {
  using enum InjectedFault;
  const std::string in_stretch = fmt::format("{} in {} after {}", name_of(fault), scenario, request.changes_before);
  const std::string in_scenario = fmt::format("{} at {}", in_stretch, request.what);
  const std::string in_setup =
      fmt::format("{} in {} at {} between {} and {}", name_of(fault), scenarios()[scenario].setup.str(), request.what,
                  request.last_change, request.next_change);
  if (request.purpose == Purpose::Change) return in_scenario;
  switch (fault) {
    case Kill:  // It leaves the cluster as a kill at the last change does, only later.
    case SecondRun:
      return request.precedes_change ? in_stretch : "";
    case Pause:  // What matters is that the run then acts on what it saw before.
      return request.precedes_change || request.purpose == Purpose::Renewal ? in_scenario : "";
    case Interrupt:
    case Outage:
      return request.precedes_change ? in_scenario : in_setup;
    case StaleRead:
      return request.could_be_stale || request.purpose == Purpose::Watch ? in_scenario : "";
    case Hang:
      return request.purpose == Purpose::Watch || request.purpose == Purpose::Question ? in_scenario : in_setup;
    case ServerError:
      return request.purpose == Purpose::Question ? in_scenario : in_setup;
    case Unauthorized:
    case LostReply:
      break;
  }
  return in_setup;
}

}  // namespace

std::vector<Seed> sweep(const std::string& words, Pruning pruning) {
  std::vector<Seed> seeds;
  std::map<std::string, std::vector<Seed>> groups;
  for (std::size_t scenario = 0; scenario < scenarios().size(); ++scenario) {
    if (!text::contains(scenarios()[scenario].str(), words)) continue;
    seeds.push_back(sweep_seed(scenario, no_request, {}));
    int number = 0;
    for (const Request& request : requests_of(scenario)) {
      for (std::size_t index = 0; index < fault_names.size(); ++index) {
        const auto fault = static_cast<InjectedFault>(index);
        if (fault == InjectedFault::StaleRead && !request.is_read) continue;
        (pruning == Pruning::Off ? seeds : groups[coverage_of(scenario, request, fault)])
            .push_back(sweep_seed(scenario, number, fault));
      }
      ++number;
    }
  }
  groups.erase("");
  // The choice rotates, so that neither the first scenario nor the first of several polls gets every fault.
  for (const auto& [coverage, group] : groups) seeds.push_back(group[seeds.size() % group.size()]);
  std::ranges::sort(seeds);
  return seeds;
}

std::vector<Seed> evenly_spread(const std::vector<Seed>& seeds, std::size_t count) {
  if (count >= seeds.size()) return seeds;
  std::vector<Seed> chosen;
  for (std::size_t index = 0; index < count; ++index) chosen.push_back(seeds[index * seeds.size() / count]);
  return chosen;
}

}  // namespace sparkops::sim
