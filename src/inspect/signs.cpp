#include "sparkops/inspect/signs.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/judge/losses.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::inspect {

void ask_server(kube::Client& client, const judge::Reconciliation& reconciliation, judge::Signs& signs) {
  const api::Pod* server = reconciliation.server();
  if (server == nullptr || !server->ready) return;
  PodProxy access(client);
  const bool answers = reconciliation.workload->serves(access, *server);
  signs.is_server_out_of_reach = access.was_blocked();
  if (!access.was_blocked()) signs.server_answers = answers;
}

void ask_about_losses(kube::Client& client, const judge::Reconciliation& reconciliation, judge::Signs& signs) {
  const model::ApplicationHost* host = reconciliation.workload->application_host();
  if (reconciliation.server() == nullptr || host == nullptr) return;
  signs.lost_applications = judge::Losses::on(reconciliation.snapshot().wanted).lost_to(*reconciliation.server());
  if (signs.lost_applications.empty() || !reconciliation.server()->ready) return;
  PodProxy access(client);
  const auto present =
      kube::if_possible([&] { return host->applications(access, *reconciliation.server()).by_name; }).value;
  std::erase_if(signs.lost_applications, [&](const std::string& name) {
    return present.contains(name) && present.at(name).health == model::Application::Health::Running;
  });
}

}  // namespace sparkops::inspect
