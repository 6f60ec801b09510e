#include "sim/scenario.hpp"

#include "sparkops/base/format.hpp"

namespace sparkops::sim {
namespace {

constexpr std::array story_names{"a new image",
                                 "a busy server",
                                 "endless work",
                                 "a bad image",
                                 "a restart",
                                 "a rollback",
                                 "a group's image",
                                 "fewer workers",
                                 "a held operator",
                                 "a handover",
                                 "a handover behind a route",
                                 "a stand-in that is left",
                                 "a live session",
                                 "late work",
                                 "busy workers",
                                 "a surge",
                                 "a Serve application",
                                 "a settling time",
                                 "a closed network",
                                 "a rollback after a settling time",
                                 "a handover with a settling time",
                                 "a rollback in a handover",
                                 "a rollback after a handover and a settling time",
                                 "a rollback whose stand-in fails",
                                 "a broken application",
                                 "no consent to a rerun",
                                 "a failed rerun",
                                 "a route with a token",
                                 "a route whose login is taken out",
                                 "a route that is open",
                                 "a route that is taken down",
                                 "a route with an external login",
                                 "a route whose external login is dropped",
                                 "a drain of the server's node",
                                 "a drain of the workers' node",
                                 "a drain of an executor's node",
                                 "a drain of the server's node, which dies",
                                 "a drain of the workers' node, which dies",
                                 "a suspension",
                                 "a suspension, and work at the last moment",
                                 "a resumption"};

std::vector<Scenario> all_scenarios() {
  std::vector<Scenario> all;
  for (const Workload workload : {Workload::Ray, Workload::Connect, Workload::Apache}) {
    for (const bool has_operator : {true, false}) {
      std::vector stories{Story::NewImage, Story::BusyServer, Story::EndlessWork,
                          Story::BadImage, Story::Restart,    Story::RollBack};
      if (workload == Workload::Ray) stories.push_back(Story::Workers);
      if (workload == Workload::Ray && !has_operator) stories.push_back(Story::FewerWorkers);
      if (workload != Workload::Apache && has_operator) stories.push_back(Story::HeldOperator);
      for (const Story story : stories) all.push_back({{workload, has_operator}, story});
    }
  }
  for (const bool has_operator : {true, false}) {
    for (const Story story : {Story::Handover, Story::RoutedHandover, Story::LeftStandIn, Story::Settle})
      all.push_back({{Workload::Connect, has_operator}, story});
    for (const Story story : {Story::BusyWorkers, Story::Surge, Story::Restore})
      all.push_back({{Workload::Ray, has_operator}, story});
  }
  for (const Setup setup : {Setup{Workload::Connect, true}, Setup{Workload::Ray, false}})
    all.push_back({setup, Story::ClosedNetwork});
  all.push_back({{Workload::Ray, false}, Story::TokenLogin});
  for (const Story story : {Story::TokenLogin, Story::LoginTakenOut, Story::OpenRoute, Story::Unexpose,
                            Story::ExternalLogin, Story::ExternalLoginDropped})
    all.push_back({{Workload::Ray, true}, story});

  const auto add = [&](Setup setup, std::initializer_list<Story> stories) {
    for (const Story story : stories) all.push_back({setup, story});
  };
  for (const bool has_operator : {true, false}) {
    add({Workload::Connect, has_operator}, {Story::SettleRollBack, Story::HandoverSettle, Story::HandoverRollBack,
                                            Story::HandoverSettleRollBack, Story::FailedStandIn});
  }
  for (const Workload workload : {Workload::Deployment, Workload::RayService, Workload::Kubeflow})
    add({workload}, {Story::NewImage, Story::BusyServer, Story::EndlessWork, Story::BadImage, Story::Restart});
  add({Workload::Connect, true}, {Story::LiveSession});
  add({Workload::Deployment}, {Story::RollBack, Story::SettleRollBack});
  add({Workload::RollingDeployment}, {Story::BusyServer, Story::LateWork, Story::RollBack, Story::Settle});
  add({Workload::RayService}, {Story::LateWork, Story::RollBack, Story::BrokenApplication});
  add({Workload::Kubeflow}, {Story::NoRerun, Story::FailedRerun});
  for (const bool has_operator : {true, false}) {
    add({Workload::Ray, has_operator}, {Story::WorkersNodeLeaves});
    add({Workload::Connect, has_operator}, {Story::ServersNodeLeaves, Story::ServersNodeDies});
  }
  add({Workload::Ray, true}, {Story::ServersNodeLeaves, Story::ServersNodeDies, Story::WorkersNodeDies});
  add({Workload::Connect, true}, {Story::ExecutorsNodeLeaves});
  for (const Workload workload : {Workload::RollingDeployment, Workload::RayService, Workload::Kubeflow})
    add({workload}, {Story::ServersNodeLeaves});
  for (const Setup setup : {Setup{Workload::Connect, true}, Setup{Workload::Connect, false}, Setup{Workload::Ray, true},
                            Setup{Workload::Ray, false}, Setup{Workload::Deployment}})
    add(setup, {Story::Suspend, Story::SuspendLateWork, Story::Resume});
  add({Workload::RayService}, {Story::Suspend, Story::Resume});
  return all;
}

}  // namespace

std::string Scenario::str() const {
  return fmt::format("{}, {}", setup.str(), story_names.at(static_cast<std::size_t>(story)));
}

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = all_scenarios();
  return all;
}

}  // namespace sparkops::sim
