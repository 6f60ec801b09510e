#include "kinds/ray/unfollowed.hpp"

#include <algorithm>

#include "kinds/ray/kuberay_pod.hpp"
#include "kinds/ray/render.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/copies.hpp"

namespace sparkops::ray {
namespace {

/// KubeRay finds it by its labels, whatever its name.
const api::Object* live_head_service(const Spec& spec, const model::Snapshot& snapshot) {
  const auto is_it = [&](const api::Object& service) {
    return service.meta.matches(head_selector(spec)) && service.meta.labels.contains("ray.io/identifier");
  };
  if (const api::Object* named = snapshot.related->find(api::types::service, spec.service_name());
      named != nullptr && is_it(*named))
    return named;
  for (const auto& [name, service] : snapshot.related->all(api::types::service)) {
    if (is_it(service)) return &service;
  }
  return nullptr;
}

void check_autoscaler_rights(const Spec& spec, const model::Snapshot& snapshot, model::Assessment& assessment) {
  const api::Pod* head = active_head(snapshot);
  if (!spec.autoscaling || head == nullptr) return;
  const std::string account = autoscaler_account(spec);
  const Json live = head->spec.unpack();
  const bool changes_account = json::text(live, "serviceAccountName") != account;
  const std::string name = shortened(spec.name);
  const std::string command =
      fmt::format("kubectl set subject rolebinding {0} -n {1} --serviceaccount={1}:{2}", name, spec.ns, account);

  if (snapshot.related->visibility(api::types::role_binding) != model::Visibility::Listed) {
    if (!changes_account || json::named(json::member(live, "containers"), "autoscaler").is_null()) return;
    assessment.objection = {
        fmt::format("the head's service account becomes {}, and rolebinding/{}, which KubeRay never updates, cannot be "
                    "read to see that its autoscaler may still scale the cluster",
                    account, name),
        "Have this run, then add --preflight=none: " + command};
    return;
  }
  const api::Object* binding = snapshot.related->find(api::types::role_binding, name);
  if (binding == nullptr || !json::named(json::member(binding->body, "subjects"), account).is_null()) return;
  std::vector<std::string> subjects;
  for (const Json& subject : json::list(binding->body, "subjects")) subjects.push_back(json::text(subject, "name"));
  const model::Refusal refusal{
      fmt::format("KubeRay never updates {}, so it gives the autoscaler's rights to {}, and not to {}",
                  binding->ref().brief(), text::join(subjects), account),
      "Run: " + command};
  // A head that runs under that account already may have its rights from elsewhere.
  if (!changes_account) return assessment.notes.push_back(model::warning(refusal.cause + ". " + refusal.hint));
  drift::hold_for_user(*binding, {model::change("subjects", text::join(subjects), account)}, refusal, assessment);
}

}  // namespace

void find_unfollowed_edits(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                           model::Assessment& assessment) {
  if (const api::Object* service = live_head_service(spec, snapshot)) {
    const Json& wanted = desired.objects.front().body;
    drift::check_service(snapshot, *service, wanted, "KubeRay", spec.head_port("port", 6379), assessment);
    drift::mend_selector(*service, wanted, desired.pods.front(), assessment);
  }
  check_autoscaler_rights(spec, snapshot, assessment);
}

}  // namespace sparkops::ray
