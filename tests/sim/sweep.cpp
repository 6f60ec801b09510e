#include "sim/sweep.hpp"

#include <algorithm>

#include "sparkops/base/crypto.hpp"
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
  std::string run_so_far;             // A digest of the requests up to this one.
  std::string run_to_next_change;     // The same, up to the next change.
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

/// Tells each request what follows it.
void link_backwards(std::vector<Request>& requests) {
  const Request* next_change = nullptr;
  Purpose next = Purpose::Other;
  for (std::size_t index = requests.size(); index-- > 0;) {
    Request& request = requests[index];
    if (next_change != nullptr) request.next_change = next_change->what;
    request.run_to_next_change = (next_change != nullptr ? *next_change : requests.back()).run_so_far;
    if (request.purpose == Purpose::Watch || request.purpose == Purpose::Renewal) continue;
    request.precedes = std::exchange(next, request.purpose);
    if (is_change(next)) next_change = &request;
  }
}

std::vector<Request> requests_of(std::size_t scenario) {
  std::vector<Request> requests;
  Request request;
  visit_requests(scenario, [&](const Call& call, const World& world) {
    if (is_change(request.purpose)) {
      ++request.changes_before;
      request.last_change = request.what;
    }
    request.what = describe(call, world);
    request.purpose = purpose_of(call, world);
    request.is_read = call.is_read();
    request.could_be_stale = could_be_stale(call, world);
    request.run_so_far = crypto::sha256_hex(request.run_so_far + request.what);
    requests.push_back(request);
  });
  if (std::ssize(requests) >= no_request) throw std::logic_error("a seed has no room for so many requests");
  link_backwards(requests);
  return requests;
}

/// How widely one episode stands for others. A stretch is the part of a run between two changes.
enum class Scope {
  Scenario,  // The same place in the same scenario.
  Prefix,    // The same place in any scenario whose run is the same up to the next change.
  Stretch,   // Any stretch of the setup that lies between the same two changes.
  Setup,     // Anywhere in a run of the setup.
};

/// Empty where the fault covers nothing new.
std::optional<Scope> scope_of(const Request& request, InjectedFault fault) {
  using enum InjectedFault;
  const Purpose purpose = request.purpose;
  // The client logs in again and repeats the request, wherever it is.
  if (fault == Unauthorized) return Scope::Setup;
  if (purpose == Purpose::Groundwork) return Scope::Stretch;
  // Once a run has got past a transient fault, it goes on as if there had been none.
  const Scope closest = is_transient(fault) ? Scope::Prefix : Scope::Scenario;
  if (purpose == Purpose::Change) return closest;
  switch (fault) {
    case Kill:  // At a read, it leaves the cluster as a kill at the last write does.
      return std::nullopt;
    case SecondRun:
      return is_change(request.precedes) ? std::optional(Scope::Stretch) : std::nullopt;
    case Pause:  // What matters is that the run then acts on what it saw before.
      if (!is_change(request.precedes) && purpose != Purpose::Renewal) return std::nullopt;
      [[fallthrough]];
    case Interrupt:
    case Outage:
      return request.precedes == Purpose::Change ? closest : Scope::Stretch;
    case StaleRead:
      return request.could_be_stale || purpose == Purpose::Watch ? std::optional(closest) : std::nullopt;
    case Hang:
      return purpose == Purpose::Watch ? closest : Scope::Stretch;
    case LostReply:  // The client repeats a read from the API server by itself.
      return request.is_read && purpose != Purpose::Question ? Scope::Setup : Scope::Stretch;
    default:
      return Scope::Stretch;
  }
}

/// A key that is equal for episodes that cover the same ground.
std::string coverage_of(std::size_t scenario, const Request& request, InjectedFault fault, Scope scope) {
  // After a 500 or a stale answer, what the caller does depends on which read it was.
  const bool is_any_of_survey =
      request.purpose == Purpose::Survey && fault != InjectedFault::ServerError && fault != InjectedFault::StaleRead;
  const std::array places{fmt::format("in {} after {}", scenario, request.changes_before),
                          fmt::format("on the way to {} after {}", request.run_to_next_change, request.changes_before),
                          fmt::format("between {} and {}", request.last_change, request.next_change), std::string()};
  return fmt::format("{} at {} in {} {}", name_of(fault), is_any_of_survey ? "a survey" : request.what,
                     scenarios()[scenario].setup.str(), places.at(static_cast<std::size_t>(scope)));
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
        const Seed seed = sweep_seed(scenario, number, fault);
        if (pruning == Pruning::Off) {
          seeds.push_back(seed);
        } else if (const std::optional<Scope> scope = scope_of(request, fault)) {
          groups[coverage_of(scenario, request, fault, *scope)].push_back(seed);
        }
      }
      ++number;
    }
  }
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
