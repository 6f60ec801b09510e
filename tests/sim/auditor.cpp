#include "sim/auditor.hpp"

#include <algorithm>

#include "sim/blueprint.hpp"
#include "sim/servers.hpp"
#include "sim/tunnels.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

/// The key under which a revision records this pod's image.
std::string set_of(const Version& pod, const Json& images) {
  if (pod.label("ray.io/node-type") == "worker") return pod.label("ray.io/group");
  if (!is_server(pod)) return "executors";
  return images.contains("head") ? "head" : images.contains("driver") ? "driver" : "server";
}

/// Orders pods by age. A timestamp is cut to the second, but a uid holds the store's version at the pod's creation.
int creation_of(const Version& pod) {
  return std::stoi(text::cut(pod.uid, '-').second);
}

std::int64_t number_of(const Json& revision) {
  return json::integer(revision, "revision").value();
}

bool is_in_role(const Call& call, const std::vector<rbac::Right>& rights) {
  // Every user may review itself, and read the version and a group's schema.
  if (call.plural.starts_with("selfsubject") || call.plural.empty()) return true;
  return std::ranges::any_of(rights, [&](const rbac::Right& right) {
    return right.verb == call.verb && right.type.plural == call.plural && right.subresource == call.subresource;
  });
}

/// A Deployment's pause is lifted with no look, since its old server is held by then.
Json spec_without_pause(const Version& resource) {
  Json spec = json::member(resource.body, "spec");
  spec.erase("paused");
  return spec;
}

bool is_final(const Json& revision) {
  return text::is_one_of(json::text(revision, "outcome"), {"Succeeded", "Failed", "Found", "NotAwaited"});
}

}  // namespace

std::vector<Json> revisions_in(const Object& secret) {
  if (!secret) return {};
  const std::string text = crypto::base64_decode(json::text(secret->body, "data.history")).value_or("");
  return json::list(json::parse_or_null(text), "revisions");
}

Object history_secret(const Contents& contents) {
  const std::vector<Object> secrets = contents.list("secrets");
  return secrets.empty() || !secrets.back()->name.ends_with("-history") ? nullptr : secrets.back();
}

Auditor::Auditor(World& world)
    : world_(world), role_(rbac::rights_for(rbac::duties_of(rbac::Purpose::Rollout), {&world.kind})) {
  world.store.subscribe([this](const Change& change) {
    const Version& object = *change.object();
    const bool is_server_pod = object.plural == "pods" && is_server(object);
    // A RayService's status says which of its clusters count.
    if (is_server_pod || object.plural == "rayservices") count_servers();
    if (is_server_pod && !change.before && most_new_servers && ++new_servers_ > *most_new_servers)
      breaches_.push_back(fmt::format("{} is one new server too many", object.name));
    if (change.before && change.before->plural == world_.kind.info().type.plural && change.after &&
        change.before->body["spec"] != change.after->body["spec"])
      stored_specs_ += json::dump(change.before->body["spec"]);
    if (forbids_outage) check_service();
    if (protects_late_work && is_server_pod && change.after && object.is_deleting && !change.before->is_deleting &&
        has_work(world_, object))
      breaches_.push_back(object.name + " was deleted while it had work");
    if (fewest_workers > 0) count_workers();
    if (change.after && change.after->plural == "secrets" && holder_.run != 0) check_history(change);
  });
}

void Auditor::accuse(const Run& run, const std::string& breach) {
  breaches_.push_back(fmt::format("run {} {}", run.number, breach));
}

void Auditor::note_request(const Run& run, const Call& call) {
  // A look that gets no answer shows nothing, and it is the last look that counts.
  if (const Object pod = call.gets_page() ? world_.store.now().get("pods", call.name) : nullptr)
    looks_[{run.number, pod->uid, call.pod_path}] = {world_.timeline.now()};
  if (!is_in_role(call, role_)) accuse(run, "needs a right that its Role lacks: " + call.right());
  const bool asks_for_lease = call.plural == "leases" && call.verb != "delete";
  // `expose` takes no Lease, and a rollout closes an open route before it waits for the Lease.
  const bool closes_route =
      may_close_routes &&
      (call.plural == "events" || (call.verb == "delete" && call.name.starts_with("demo-") && call.plural != "pods"));
  if (run.command.route || closes_route) return;
  if (call.is_write() && !asks_for_lease && (holder_.run != run.number || world_.timeline.now() >= holder_.until))
    accuse(run, "began a write with no Lease: " + call.right());
}

void Auditor::note_response(const Run& run, const Call& call, const kube::Response& response, bool is_lost) {
  if (response.status >= 400) return;
  if (call.plural == "leases" && call.is_write()) {
    const Duration lasts = call.verb == "delete" ? 0s : run.command.settings.lease.duration;
    holder_ = {run.number, world_.timeline.now() + lasts};
  }
  const bool ends_pods =
      world_.has_controller() || (run.command.options.goal == rollout::Goal::Suspend &&
                                  world_.workload == Workload::Ray && world_.conditions.operator_runs);
  if (call.is_write() && ends_pods && spec_without_pause(*world_.resource()) != spec_before_write_)
    check_spec_change(run);
  if (!call.gets_page() || is_lost) return;
  const Object pod = world_.store.now().get("pods", call.name);
  const bool is_waived = call.pod_path == "/connect/" && run.command.settings.session_idle == 0s;
  looks_[{run.number, pod->uid, call.pod_path}].showed_no_work = is_waived || !shows_work(world_, *pod, call.pod_path);
}

void Auditor::before_write(const Run& run, const Call& call) {
  spec_before_write_ = spec_without_pause(*world_.resource());
  const Object doomed = call.removes_pod() ? world_.store.now().get("pods", call.name) : nullptr;
  if (doomed && doomed->labels.contains(api::keys::trial)) return;
  // A run may shorten the grace period of a pod that the controller has deleted.
  const bool only_hurries = doomed ? doomed->is_deleting : call.delete_options().contains("gracePeriodSeconds");
  if (world_.has_controller() && call.plural == "pods" &&
      ((call.removes_pod() && !only_hurries) || call.right() == "create pods"))
    return accuse(run, "did the controller's work: " + call.right());
  // Earlier specs count, because a rollback drains after it has replaced the spec that the command asked for.
  if (call.pod_path.ends_with("/DrainNode") &&
      !text::contains(stored_specs_ + world_.resource()->text, run.command.options.image))
    accuse(run, "drained a node before the spec was stored");
  if (const Object stand_in = call.right() == "delete jobs.batch" ? world_.stand_in() : nullptr;
      stand_in && stand_in->label("job-name") == call.name && !run.command.options.force)
    check_drained(run, *stand_in);
  const Object& pod = doomed;
  if (!pod || !is_active(*pod) || json::text(call.delete_options(), "preconditions.uid") != pod->uid) return;
  if (!run.command.options.force) check_drained(run, *pod);
  if (!allows_second_replacement && !is_stand_in(*pod) && run.command.options.goal == rollout::Goal::RollOut)
    check_replaced_once(run, *pod);
}

void Auditor::check_drained(const Run& run, const Version& pod) {
  const Time now = world_.timeline.now();
  const bool takes_tasks = has_booted(pod, now - 3s) && !world_.drained.contains(pod.uid);
  if (is_worker(pod) && !takes_tasks && !(world_.drained.contains(pod.uid) && holds_work(world_, pod))) return;
  if ((is_stand_in(pod) && !has_served(pod)) || (is_worker(pod) && world_.is_on_dead_node(pod))) return;
  for (const Object& server :
       is_stand_in(pod) ? std::vector{world_.store.now().get("pods", pod.name)} : world_.servers()) {
    if (!is_server(pod) || server->uid == pod.uid) check_last_look(run, *server, "removed " + pod.name);
  }
}

void Auditor::check_last_look(const Run& run, const Version& server, const std::string& deed) {
  constexpr Duration oldest_look = 30s;
  const Time now = world_.timeline.now();
  // A server that opened its ports a moment ago may rightly have been seen not to serve.
  if (!has_booted(server, now - 3s)) return;
  for (const std::string& listing : listings_of(server)) {
    const Look look = looks_[{run.number, server.uid, listing}];
    if (!look.showed_no_work || now - look.time > oldest_look)
      accuse(run, fmt::format("{}, though its last look at {} did not show that there is no work", deed, listing));
  }
}

/// Where a controller replaces the pods, the write of the spec is what ends their work.
void Auditor::check_spec_change(const Run& run) {
  const rollout::Options& options = run.command.options;
  if (world_.is_job() && !options.plan.may_rerun) accuse(run, "ran the job again without consent");
  if (options.force) return;
  const std::string pending = json::text(world_.resource()->body, "status.pendingServiceStatus.rayClusterName");
  for (const Object& server : world_.servers()) {
    if (world_.is_job()) {
      accuse(run, "stored the spec while the job was running");
    } else if (is_ready(*server) && (pending.empty() || server->label("ray.io/cluster") != pending)) {
      check_last_look(run, *server, "stored the spec");
    }
  }
}

void Auditor::check_replaced_once(const Run& run, const Version& pod) {
  const bool is_second_server = is_server(pod) && world_.servers().size() > 1;
  // A worker may go with a head that is younger than it. A worker younger than that head was replaced too early.
  const bool follows_server = std::ranges::any_of(world_.pods(), [&](const Object& server) {
    return is_server(*server) && server->is_deleting && creation_of(*server) > creation_of(pod);
  });
  if (world_.was_there_at_first(pod) || is_second_server || follows_server) return;
  for (const model::PodTemplate& wanted : blueprint_of(world_, *world_.resource()).pods) {
    if (wanted.image() == image_of(pod) && is_server(pod) == (wanted.role == model::Role::Server))
      accuse(run, "removed " + pod.name + ", which was new and of the right spec");
  }
}

void Auditor::check_history(const Change& change) {
  const std::vector<Json> before = revisions_in(change.before);
  const std::vector<Json> after = revisions_in(change.after);
  const bool is_full = std::ssize(after) == config::Settings().history_length;
  for (const Json& old : before) {
    if (is_full && number_of(old) < number_of(after.front())) continue;
    const auto now = std::ranges::find(after, number_of(old), number_of);
    const bool is_kept = now != after.end() && old["images"] == (*now)["images"] &&
                         (!is_final(old) || old["outcome"] == (*now)["outcome"]);
    if (!is_kept) breaches_.push_back(fmt::format("the history lost or rewrote revision {}", number_of(old)));
  }
  if (after.empty() || after.back()["outcome"] != "Succeeded" || (!before.empty() && before.back() == after.back()))
    return;
  const Json& images = after.back()["images"];
  bool is_true = world_.servers().size() == 1;
  for (const Object& pod : world_.pods()) {
    // A job has started once its driver runs, and an executor only goes some time after its server.
    if (world_.has_controller() && !is_server(*pod)) continue;
    const bool was_not_restarted = after.back()["cause"] == "rollout restart" && world_.was_there_at_first(*pod);
    if (is_active(*pod) && (!is_ready(*pod) || images[set_of(*pod, images)] != image_of(*pod) || was_not_restarted))
      is_true = false;
  }
  if (!is_true)
    breaches_.push_back(fmt::format("the history says that revision {} is rolled out", number_of(after.back())));
}

void Auditor::count_servers() {
  // A second server may outlive a request that hangs, or wait for the run after a killed one.
  constexpr Duration longest = 150s;
  if (world_.servers().size() < 2) return two_servers_since_.reset();
  if (two_servers_since_) return;
  two_servers_since_ = world_.timeline.now();
  world_.timeline.after(longest, [this, since = two_servers_since_] {
    const bool is_held = json::at(world_.resource()->body, "metadata.annotations").contains(api::keys::held);
    if (two_servers_since_ == since && !is_held) breaches_.emplace_back("a second server lasted");
  });
}

void Auditor::check_service() {
  const StringMap selector = json::string_map(world_.store.now().get("services", "demo-server")->body, "spec.selector");
  const auto reached = std::ranges::count_if(world_.pods(), [&](const Object& pod) {
    return is_active(*pod) && is_ready(*pod) && std::ranges::includes(pod->labels, selector);
  });
  if (reached == 1) return;
  breaches_.push_back(fmt::format("the Service led to {} servers", reached));
  forbids_outage = false;
}

void Auditor::count_workers() {
  const auto ready = std::ranges::count_if(
      world_.pods(), [](const Object& pod) { return is_worker(*pod) && is_active(*pod) && is_ready(*pod); });
  if (ready >= fewest_workers) return;
  breaches_.push_back(fmt::format("only {} workers were Ready", ready));
  fewest_workers = 0;
}

void Auditor::note_end(const Run& run) {
  constexpr Duration longest_silence = 30s;
  if (run.command.route) return;  // `expose` prints its heartbeat by the real clock, so it is silent here.
  Time spoke = run.began;
  std::vector<Run::Line> lines = run.lines;
  lines.push_back({run.ended.value()});
  for (const Run::Line& line : lines) {
    const bool is_first_look = &line == &lines.front();
    if (line.time - spoke > longest_silence + run.pauses * Run::pause_length && !is_first_look)
      accuse(run, "said nothing for over 30 s");
    spoke = line.time;
  }
}

}  // namespace sparkops::sim
