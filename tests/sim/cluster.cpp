#include "sim/cluster.hpp"

#include <algorithm>
#include <ostream>

#include "sim/controllers.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::sim {
namespace {

constexpr Time morning = std::chrono::sys_days(std::chrono::January / 5 / 2026) + 9h;

struct Example {
  std::string_view title;
  std::string_view file;
  std::string_view spec_patch = "{}";  // YAML.
};

const Example& example_of(Workload workload) {
  static constexpr std::array<Example, 7> examples{{
      {"ray", "ray"},
      {"connect", "connect"},
      {"apache", "apache",
       "applicationTolerations: {restartConfig: {restartBackoffMillis: 1000, maxRestartAttempts: 1000}}"},
      {"deployment", "deployment"},
      {"rolling deployment", "deployment", "strategy: {type: RollingUpdate}"},
      {"rayservice", "rayservice",
       "{rayClusterDeletionDelaySeconds: 3, serveConfigV2: 'applications: [{name: greeter, import_path: hello:app}]'}"},
      {"kubeflow", "kubeflow"},
  }};
  return examples.at(static_cast<std::size_t>(workload));
}

void install_example(Cluster& cluster) {
  const Workload workload = cluster.world.workload;
  const api::Type& type = cluster.world.kind.info().type;
  cluster.add("serviceaccounts", {{"metadata", {{"name", "spark"}}}});
  for (const auto& document : manifest::load(fmt::format("examples/{}.yaml", example_of(workload).file))) {
    Json object = document.value;
    if (object["kind"] == "ConfigMap") cluster.add("configmaps", object);
    if (object["kind"] != type.kind) continue;
    object["spec"].merge_patch(manifest::parse_value(std::string(example_of(workload).spec_patch), "a patch"));
    if (workload == Workload::RollingDeployment)
      object["spec"]["template"]["spec"]["containers"][0]["readinessProbe"]["tcpSocket"]["port"] = 15002;
    return cluster.add(std::string(type.plural), object);
  }
}

}  // namespace

std::string Setup::str() const {
  const char* mode = has_operator ? " with an operator" : " with no operator";
  return fmt::format("{}{}", example_of(workload).title, workload >= Workload::Deployment ? "" : mode);
}

std::string Setup::image(std::string_view tag) const {
  const bool is_ray = workload == Workload::Ray || workload == Workload::RayService;
  return fmt::format("lab.test/{}:{}", is_ray ? "ray" : "spark", tag);
}

Cluster::Cluster(Setup setup, std::ostream* trace) : Cluster(setup, morning + 1h, settled(setup), trace) {}

Cluster::Cluster(Setup setup, Time start, Contents contents, std::ostream* trace)
    : world(setup.workload, start, std::move(contents)), auditor(world), trace_(trace) {
  world.conditions.operator_runs = setup.has_operator;
  world.conditions.has_application = setup.workload == Workload::RayService;
  start_nodes(world);
  start_controllers(world);
  start_operator(world);
  if (trace == nullptr) return;
  world.store.subscribe([this](const Change& change) {
    const Version& object = *change.object();
    if (object.plural == "events" || object.plural == "leases") return;
    *trace_ << fmt::format("{:8.3f}     {} {}/{} {}{}{}\n", std::chrono::duration<double>(world.elapsed()).count(),
                           !change.after   ? "-"
                           : change.before ? "~"
                                           : "+",
                           object.plural, object.name,
                           json::text(object.body, "status.phase") +
                               json::text(object.body, "status.currentState.currentStateSummary") +
                               json::text(object.body, "status.applicationState.state"),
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
  install_example(cluster);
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
  // The Lease, the trial and the new pods may each take a whole timeout, and one request may hang for 90 s.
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
