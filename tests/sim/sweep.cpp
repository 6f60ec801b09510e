#include "sim/sweep.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

enum class Purpose {
  Change,      // A write to the workload, its pods, its routes or its history.
  Groundwork,  // Taking or releasing the Lease, and starting or ending a trial.
  Renewal,     // Of the Lease.
  Watch,
  Question,  // To a server in a pod that is not a trial's.
  Survey,    // One of the reads of Services, routes and settings, which go out together.
  Other,     // Any other read, a dry run, an access review or an Event.
};

/// One request of a run with no fault.
struct Request {
  std::string what;  // "get pods/proxy default/server (old) /api/jobs/"
  Purpose purpose = Purpose::Other;
  bool is_read = false;
  bool could_be_stale = false;  // An answer from the cache would have differed.
  int changes_before = 0;
  std::string last_change;
  std::string next_change;
  Purpose precedes = Purpose::Other;  // That of the next request, watches and renewals aside.
};

bool is_change(Purpose purpose) {
  return purpose == Purpose::Change || purpose == Purpose::Groundwork;
}

Purpose purpose_of(const Call& call, const World& world) {
  if (call.verb == "watch") return Purpose::Watch;
  if (call.right() == "patch leases") return Purpose::Renewal;
  const bool is_for_server = text::is_one_of(call.subresource, {"proxy", "portforward"});
  const Object pod = is_for_server ? world.store.now().get("pods", call.name) : nullptr;
  if (call.is_write() && call.plural != "events")
    return text::is_one_of(call.plural, {"leases", "jobs"}) || (pod && is_trial(*pod)) ? Purpose::Groundwork
                                                                                       : Purpose::Change;
  if (is_for_server) return pod && is_trial(*pod) ? Purpose::Other : Purpose::Question;
  const bool is_own =
      text::is_one_of(call.plural, {"pods", "jobs", "leases", "secrets", world.kind.info().type.plural});
  return call.is_read() && !is_own ? Purpose::Survey : Purpose::Other;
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

/// Generated names differ from one scenario to the next, so they are left out, and a pod goes by its role.
std::string describe(const Call& call, const World& world) {
  std::string object = text::is_one_of(call.plural, {"jobs", "rayclusters"}) ? "" : call.name;
  if (const Object pod = call.plural == "pods" ? world.store.now().get("pods", call.name) : nullptr) {
    object = is_trial(*pod) ? "trial" : is_stand_in(*pod) ? "stand-in" : is_server(*pod) ? "server" : "member";
    if (world.was_there_at_first(*pod)) object += " (old)";
  }
  const std::string path = call.pod_path.substr(0, call.pod_path.find("-proof-"));
  return fmt::format("{} {}/{} {}{}", call.right(), call.ns, object, path, call.is_dry_run() ? " (dry)" : "");
}

std::vector<Request> requests_of(std::size_t scenario) {
  std::vector<Request> requests;
  int changes = 0;
  std::string change;
  visit_requests(scenario, [&](const Call& call, const World& world) {
    requests.push_back(
        {describe(call, world), purpose_of(call, world), call.is_read(), could_be_stale(call, world), changes, change});
    if (!is_change(requests.back().purpose)) return;
    ++changes;
    change = requests.back().what;
  });
  if (std::ssize(requests) >= no_request) throw std::logic_error("a seed has no room for so many requests");

  change.clear();
  Purpose next = Purpose::Other;
  for (auto request = requests.rbegin(); request != requests.rend(); ++request) {
    request->next_change = change;
    if (request->purpose == Purpose::Watch || request->purpose == Purpose::Renewal) continue;
    request->precedes = std::exchange(next, request->purpose);
    if (is_change(next)) change = request->what;
  }
  return requests;
}

/// A key that is equal for episodes that cover the same ground, and empty for one that covers nothing new.
/// A stretch is the part of a run between two changes. Scenarios of one setup share the stretches that they have in
/// common.
std::string coverage_of(std::size_t scenario, const Request& request, InjectedFault fault) {
  using enum InjectedFault;
  const Purpose purpose = request.purpose;
  // The client does not repeat a request after a 500, so each caller must deal with one itself.
  const std::string& what = purpose == Purpose::Survey && fault != ServerError ? "a survey" : request.what;
  const std::string in_setup = fmt::format("{} at {} in {}", name_of(fault), what, scenarios()[scenario].setup.str());
  const std::string in_stretch =
      fmt::format("{} between {} and {}", in_setup, request.last_change, request.next_change);
  const std::string in_scenario = fmt::format("{} in {} after {}", in_setup, scenario, request.changes_before);
  const std::string before_change = request.precedes == Purpose::Change ? in_scenario : in_stretch + ", last";
  const bool is_last = is_change(request.precedes);

  // The client logs in again and repeats the request, wherever it is.
  if (fault == Unauthorized) return in_setup;
  if (purpose == Purpose::Change) return in_scenario;
  if (purpose == Purpose::Groundwork) return in_stretch;
  switch (fault) {
    case Kill:  // At a read, it leaves the cluster as a kill at the last write does.
      return "";
    case SecondRun:
      return is_last ? in_stretch : "";
    case Pause:  // What matters is that the run then acts on what it saw before.
      return is_last ? before_change : purpose == Purpose::Renewal ? in_stretch : "";
    case Interrupt:
    case Outage:
      return is_last ? before_change : in_stretch;
    case StaleRead:
      return request.could_be_stale || purpose == Purpose::Watch ? in_scenario + request.what : "";
    case Hang:
      return purpose == Purpose::Watch ? in_scenario : in_stretch;
    case ServerError:
      return in_stretch;
    default:  // The client repeats a read whose reply is lost.
      return request.is_read && purpose != Purpose::Question ? in_setup : in_stretch;
  }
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
