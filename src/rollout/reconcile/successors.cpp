#include "rollout/reconcile/successors.hpp"

#include <algorithm>

#include "rollout/run/pods.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::rollout {
namespace {

std::string image_of(const api::Pod& pod, const model::PodTemplate& wanted) {
  return json::text(pod.container(wanted.container), "image");
}

}  // namespace

/// Admission may rewrite an image, so one that differs is compared with what it makes of the wanted one.
bool Successors::runs_wanted_image(const model::PodTemplate& wanted, const api::Pod& pod) {
  if (model::match_image(wanted.image(), image_of(pod, wanted)) <= model::ImageMatch::Mirrored) return true;
  return image_of(pod, wanted) == admitted_images_[wanted.set].get(run_.runtime(), Duration::max(), [&] {
    const auto [admitted, denial] = dry_run(run_, wanted.pod);
    return denial ? wanted.image() : image_of(admitted, wanted);
  });
}

/// The next run would take a pod that is younger than the spec for current, so the pod is marked first. The mark names
/// the field that is wrong, so that the next run checks that field of its own successor.
void Successors::reject(const api::Pod& pod, const std::string& field, const std::string& cause) {
  annotate(run_, pod, {{api::keys::restart, format_time(run_.now()) + " " + field}});
  throw run_.error(Fault::Failed, fmt::format("the new {} {}", pod.ref().brief(), cause),
                   "Its creator may have acted on the old spec. Run the command again.");
}

void Successors::verify(const judge::JudgedSet& set, const judge::JudgedPod& successor) {
  const api::Pod& pod = *successor.pod;
  if (!runs_wanted_image(*set.wanted, pod))
    reject(pod, "image",
           fmt::format("runs {}, and the spec asks for {}", image_of(pod, *set.wanted), set.wanted->image()));
  if (set.role == model::Role::Executor) {
    verified_.insert(pod.meta.uid);  // Its server's stamp covers it.
    return;
  }
  const model::Differences& differences = successor.member->differences;
  const auto difference_for = [&](const std::string& identity) {
    return std::ranges::find(differences, identity, &model::Difference::identity);
  };
  const std::set<std::string>& edits = run_.approval.fresh_edits[set.name];
  const bool lacks_every_edit = !edits.empty() && std::ranges::all_of(edits, [&](const std::string& identity) {
    return difference_for(identity) != differences.end();
  });
  if (lacks_every_edit) {
    const std::string& field = difference_for(*edits.begin())->change.field;
    reject(pod, field, fmt::format("has {} as the old one had it", field));
  }
  if (const auto odd = std::ranges::find(differences, model::Cause::Edit, &model::Difference::cause);
      odd != differences.end()) {
    const model::Change change = odd->change.as_shown().front();
    run_.reporter.warning(
        fmt::format("{} was built with {} as {}, and not as the spec has it; that is taken to be the operator's way",
                    pod.ref().brief(), change.field, change.before.value_or("unset")));
  }
  stamp(set, successor);
}

void Successors::require_tried_digests(const api::Pod& pod) {
  if (run_.tried_digests.empty() || has_tried_digests_.contains(pod.meta.uid)) return;
  for (const auto& [image, digest] : drift::digests_of(pod)) {
    const auto tried = run_.tried_digests.find(image);
    if (tried == run_.tried_digests.end() || !model::are_other_builds(digest, tried->second)) continue;
    throw run_.error(Fault::Failed,
                     fmt::format("the new {} runs {} at the digest {}, and the trial ran {}", pod.ref().brief(), image,
                                 model::short_image_id(digest), model::short_image_id(tried->second)),
                     "The tag has moved, or a node has an older copy. Name the image by its digest.");
  }
  if (pod.ready) has_tried_digests_.insert(pod.meta.uid);
}

void Successors::stamp(const judge::JudgedSet& set, const judge::JudgedPod& judged) {
  const api::Pod& pod = *judged.pod;
  if (verified_.contains(pod.meta.uid)) return;
  const std::string encoded = judge::Stamp::of(*set.wanted, *judged.member).encode();
  // A run that needed no right to patch pods goes on without the stamp.
  const auto is_written = kube::if_allowed([&] { return annotate(run_, pod, {{api::keys::stamp, encoded}}); });
  verified_.insert(pod.meta.uid);
  if (is_written.value && pod.meta.annotation(api::keys::stamp) != encoded)
    expectations_.expect(pod.meta.uid, pod.meta.resource_version);
}

Pending Successors::verify_all() {
  const Approval& approval = run_.approval;
  const api::Pod* server = run_.current().server();
  const std::size_t verified_before = verified_.size();
  for (const judge::JudgedSet& set : run_.current().sets) {
    const bool is_executor = set.role == model::Role::Executor;
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (set.wanted == nullptr || !judged.counts() || run_.scope.is_old(pod)) continue;
      // An old server may start an executor just before it goes.
      if (is_executor && (server == nullptr || !approval.is_new(*server) || !pod.meta.owned_by(server->meta.uid)))
        continue;
      if (!approval.is_new(pod)) {
        const bool is_known_current =
            judged.verdict == model::Verdict::Same && !approval.cleared.contains(pod.meta.uid);
        if (run_.revision && !is_executor && !judged.stamp && is_known_current) stamp(set, judged);
      } else if ((!judged.stamp || judged.stale()) && !verified_.contains(pod.meta.uid)) {
        verify(set, judged);
      } else {
        require_tried_digests(pod);
      }
    }
  }
  return verified_.size() > verified_before ? Pending(look_again()) : done;
}

}  // namespace sparkops::rollout
