#include "sim/cluster.hpp"

#include <algorithm>
#include <ostream>

#include "sim/controllers.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/apache.hpp"
#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::sim {
namespace {

constexpr Time morning = std::chrono::sys_days(std::chrono::January / 5 / 2026) + 9h;

std::string example_of(Workload workload) {
  return std::array{"ray", "connect", "apache"}.at(static_cast<std::size_t>(workload));
}

const model::Kind& kind_of(Workload workload) {
  return *std::array{&ray::kind(), &connect::kind(), &apache::kind()}.at(static_cast<std::size_t>(workload));
}

}  // namespace

std::string Setup::str() const {
  return example_of(workload) + (has_operator ? " with an operator" : " with no operator");
}

std::string Setup::image(std::string_view tag) const {
  return fmt::format("lab.test/{}:{}", workload == Workload::Ray ? "ray" : "spark", tag);
}

Cluster::Cluster(Setup setup, std::ostream* trace) : Cluster(setup, morning + 1h, settled(setup), trace) {}

Cluster::Cluster(Setup setup, Time start, Contents contents, std::ostream* trace)
    : world(kind_of(setup.workload), start, std::move(contents)), auditor(world), trace_(trace) {
  world.conditions.operator_runs = setup.has_operator;
  start_nodes(world);
  start_controllers(world);
  start_operator(world);
  if (trace == nullptr) return;
  world.store.subscribe([this](const Change& change) {
    const Version& object = *change.object();
    if (object.plural == "events" || object.plural == "leases") return;
    *trace_ << fmt::format(
        "{:8.3f}     {} {}/{} {}{}{}\n", std::chrono::duration<double>(world.elapsed()).count(),
        !change.after   ? "-"
        : change.before ? "~"
                        : "+",
        object.plural, object.name,
        json::text(object.body, "status.phase") + json::text(object.body, "status.currentState.currentStateSummary"),
        is_ready(object) ? " Ready" : "", object.is_deleting ? " Terminating" : "");
  });
}

Cluster::~Cluster() {
  for (Run& run : runs_) run.kill();
}

const Contents& Cluster::settled(Setup setup) {
  static std::map<Setup, Contents> known;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (known.contains(setup)) return known.at(setup);

  Cluster cluster(setup, morning, {}, nullptr);
  const api::Type& type = cluster.world.kind.info().type;
  cluster.add("serviceaccounts", {{"metadata", {{"name", "spark"}}}});
  const auto documents = manifest::load("examples/" + example_of(setup.workload) + ".yaml");
  Json resource =
      std::ranges::find_if(documents, [&](const auto& one) { return one.value["kind"] == type.kind; })->value;
  if (setup.workload == Workload::Apache)
    resource["spec"]["applicationTolerations"]["restartConfig"].update(
        {{"restartBackoffMillis", 1000}, {"maxRestartAttempts", 1000}});
  cluster.add(std::string(type.plural), resource);
  cluster.world.timeline.sleep(1min);
  if (!setup.has_operator && !cluster.run({}).result) throw std::logic_error(cluster.runs_.back().output());
  cluster.world.timeline.sleep(1min);
  return known[setup] = cluster.world.store.now();
}

void Cluster::start(Command command) {
  const int number = static_cast<int>(runs_.size()) + 1;
  Command second = second_command.value_or(command);
  second.faults = nullptr;
  Run::Hooks hooks{auditor, [this, second] { start(second); }};
  if (trace_ != nullptr) {
    hooks.trace = [this, number](const std::string& line) {
      *trace_ << fmt::format("{:8.3f} [{}] {}\n", std::chrono::duration<double>(world.elapsed()).count(), number, line);
    };
  }
  runs_.emplace_back(world, number, std::move(command), std::move(hooks));
}

const Run& Cluster::run(Command command) {
  // The wait for the Lease, a trial, the drain, and the wait for the new pods; and a request that hangs.
  const Duration limit = 3 * command.settings.timeout + command.settings.drain_timeout + 90s;
  const std::size_t first = runs_.size();
  start(std::move(command));
  for (std::size_t index = first; index < runs_.size(); ++index) {
    Run& run = runs_[index];
    const auto left = std::chrono::ceil<Duration>(run.began + limit - world.timeline.now());
    if (!world.timeline.wait(left, [&] { return run.ended.has_value(); })) {
      auditor.accuse(run, "did not end in time");
      run.kill();
    }
    auditor.note_end(run);
  }
  return runs_[first];
}

void Cluster::edit_spec(const Json& patch) {
  world.store.patch(world.resource(), {{"spec", patch}}, "kubectl-patch");
}

std::vector<std::string> Cluster::tags() const {
  std::vector<std::string> tags;
  for (const Object& pod : world.pods()) {
    if (is_active(*pod)) tags.push_back(text::cut(image_of(*pod), ':').second);
  }
  std::ranges::sort(tags);
  return tags;
}

int Cluster::first_pods_left() const {
  return static_cast<int>(std::ranges::count_if(
      world.pods(), [&](const Object& pod) { return is_active(*pod) && world.was_there_at_first(*pod); }));
}

}  // namespace sparkops::sim
