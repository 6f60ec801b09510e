#pragma once

#include "sim/cluster.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::sim {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using testing::yaml;

/// Rollouts on the simulated cluster. The auditor holds each to the promises as well.
class Rollout : public ::testing::Test {
 protected:
  void on(Workload workload, bool has_operator = true) {
    TearDown();
    setup_ = {workload, has_operator};
    cluster_.emplace(setup_);
    command = {};
  }
  void TearDown() override {
    if (cluster_) {
      EXPECT_THAT(cluster_->auditor.breaches(), IsEmpty());
    }
  }

  Cluster& cluster() { return *cluster_; }
  Conditions& conditions() { return cluster_->world.conditions; }
  Duration elapsed() { return cluster_->world.elapsed(); }
  Json spec() { return cluster_->world.resource()->body["spec"]; }

  /// Lays YAML over the pod spec of Ray's head.
  void edit_head(std::string_view pod_spec) {
    cluster().edit_spec({{"headGroupSpec", {{"template", {{"spec", yaml(pod_spec)}}}}}});
  }
  void edit_head_container(std::string_view fields) {
    Json containers = json::at(spec(), "headGroupSpec.template.spec.containers");
    containers[0].merge_patch(yaml(fields));
    edit_head(json::dump({{"containers", containers}}));
  }
  void add_budget(int allowed) {
    Json budget = yaml("{metadata: {name: keep}, spec: {selector: {matchLabels: {ray.io/node-type: worker}}}}");
    budget["status"]["disruptionsAllowed"] = allowed;
    cluster().add("poddisruptionbudgets", budget);
  }
  /// Once, at the first request for which that right is needed, dry runs aside.
  void strike(InjectedFault fault, const std::string& right) {
    command.faults = [fault, right, has_struck = false](int, const Call& call) mutable {
      const bool is_due = call.right() == right && !call.is_dry_run() && !std::exchange(has_struck, true);
      return is_due ? std::optional(fault) : std::nullopt;
    };
  }

  const sim::Run& roll(std::string_view tag = {}) {
    Command whole = command;
    if (!tag.empty()) whole.options.image = setup_.image(tag);
    command.faults = nullptr;
    return cluster().run(whole);
  }
  /// These three return what was printed.
  std::string succeeds(std::string_view tag = {}) {
    const sim::Run& run = roll(tag);
    EXPECT_TRUE(run.result.has_value()) << run.output();
    return run.output();
  }
  std::string fails(std::string_view tag = {}) {
    const sim::Run& run = roll(tag);
    EXPECT_TRUE(run.error.has_value()) << run.output();
    return run.output();
  }
  std::string refuses(std::string_view tag = {}) {
    const auto before = std::pair(cluster().first_pods_left(), spec());
    std::string output = fails(tag);
    EXPECT_EQ(std::pair(cluster().first_pods_left(), spec()), before) << output;
    return output;
  }

  Command command;

 private:
  sim::Setup setup_;
  std::optional<Cluster> cluster_;
};

}  // namespace sparkops::sim
