#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::rollout {
namespace {

std::string image_of(const api::Pod& pod, const model::PodTemplate& wanted) {
  return json::text(pod.container(wanted.container), "image");
}

/// Whether the pod has the wanted image, or what the API server makes of that. Nothing while it is asked.
std::optional<bool> runs_wanted_image(Turn& turn, const model::PodTemplate& wanted, const api::Pod& pod) {
  if (model::match_image(wanted.image(), image_of(pod, wanted)) <= model::ImageMatch::Mirrored) return true;
  const auto* admitted =
      turn.learn(ask::Admission{wanted.set + " " + wanted.image(), with_some_owner(wanted.pod, turn.resource())});
  if (admitted == nullptr) return std::nullopt;
  return !admitted->unread && image_of(admitted->value, wanted) == image_of(pod, wanted);
}

/// Whether it has all that made its predecessor stale.
bool repeats_predecessor(Turn& turn, const judge::JudgedSet& set, const judge::JudgedPod& successor) {
  const std::set<std::string>& edits = turn.journal().approval.fresh_edits[set.name];
  return !edits.empty() && std::ranges::all_of(edits, [&](const std::string& identity) {
    return std::ranges::count(successor.member->differences, identity, &model::Difference::identity) > 0;
  });
}

/// It is younger than the spec, which would vouch for it, so it is marked before the run ends.
/// The mark names the field that is wrong, so that the next run holds its own successor to it.
void disown(Turn& turn, const api::Pod& pod, const std::string& field, const std::string& cause) {
  if (turn.ledger().marked.contains(pod.meta.uid))
    throw Error(Fault::Failed, turn.resource().ref().str(), fmt::format("the new {} {}", pod.ref().brief(), cause),
                "Its creator may have acted on the old spec. Run the command again.");
  turn.act(act::Annotate{pod.ref(),
                         pod.meta.uid,
                         {{api::keys::restart, format_time(turn.now) + " " + field}},
                         act::Annotate::Purpose::Mark});
}

void verify(Turn& turn, const judge::JudgedSet& set, const judge::JudgedPod& successor) {
  const api::Pod& pod = *successor.pod;
  const std::optional<bool> has_image = runs_wanted_image(turn, *set.wanted, pod);
  if (!has_image) return;
  if (!*has_image)
    return disown(turn, pod, "image",
                  fmt::format("runs {}, and the spec asks for {}", image_of(pod, *set.wanted), set.wanted->image()));
  if (set.role == model::Role::Executor) {
    turn.ledger().stamped.insert(pod.meta.uid);  // Its server's stamp speaks for it.
    return;
  }
  const model::Differences& differences = successor.member->differences;
  if (repeats_predecessor(turn, set, successor)) {
    const std::string& identity = *turn.journal().approval.fresh_edits[set.name].begin();
    const std::string& field = std::ranges::find(differences, identity, &model::Difference::identity)->change.field;
    return disown(turn, pod, field, fmt::format("has {} as the old one had it", field));
  }
  if (const auto odd = std::ranges::find(differences, model::Cause::Edit, &model::Difference::cause);
      odd != differences.end()) {
    turn.say_once(Tone::Warning,
                  fmt::format("{} was built with {} as {}, and not as the spec has it; that is taken to be "
                              "the operator's way",
                              pod.ref().brief(), odd->change.as_shown().front().field,
                              odd->change.as_shown().front().before.value_or("unset")));
  }
  stamp(turn, set, successor);
}

void check_digests(Turn& turn, const api::Pod& pod) {
  const StringMap& tried_digests = turn.journal().tried_digests;
  if (tried_digests.empty() || turn.vigil().has_tried_digests.contains(pod.meta.uid)) return;
  for (const auto& [image, digest] : drift::digests_of(pod)) {
    const auto tried = tried_digests.find(image);
    if (tried == tried_digests.end() || !model::are_other_builds(digest, tried->second)) continue;
    throw Error(Fault::Failed, turn.resource().ref().str(),
                fmt::format("the new {} runs {} at the digest {}, and the trial ran {}", pod.ref().brief(), image,
                            model::short_image_id(digest), model::short_image_id(tried->second)),
                "The tag has moved, or a node has an older copy. Name the image by its digest.");
  }
  if (pod.ready) turn.vigil().has_tried_digests.insert(pod.meta.uid);
}

}  // namespace

bool stamp(Turn& turn, const judge::JudgedSet& set, const judge::JudgedPod& judged) {
  const api::Pod& pod = *judged.pod;
  if (turn.ledger().stamped.contains(pod.meta.uid)) return false;
  const std::string encoded = judge::Stamp::of(*set.wanted, *judged.member).encode();
  turn.act(act::Annotate{pod.ref(),
                         pod.meta.uid,
                         {{api::keys::stamp, encoded}},
                         act::Annotate::Purpose::Stamp,
                         pod.meta.annotation(api::keys::stamp) == encoded ? "" : pod.meta.resource_version});
  return true;
}

void verify_successors(Turn& turn) {
  const Approval& approval = turn.journal().approval;
  const api::Pod* server = turn.reconciliation().server();
  for (const judge::JudgedSet& set : turn.reconciliation().sets) {
    for (const judge::JudgedPod& judged : set.pods) {
      const std::string& uid = judged.pod->meta.uid;
      if (set.wanted == nullptr || !judged.counts() || turn.scope().is_old(*judged.pod)) continue;
      const bool is_new = !approval.old_pods.contains(uid);
      const bool is_executor = set.role == model::Role::Executor;
      // An old server may start an executor with its last breath.
      if (is_executor && (server == nullptr || approval.old_pods.contains(server->meta.uid) ||
                          !judged.pod->meta.owned_by(server->meta.uid)))
        continue;
      const bool is_proven = turn.journal().revision && !is_executor && !judged.stamp &&
                             judged.verdict == model::Verdict::Same && !approval.cleared.contains(uid);
      const bool is_unverified = is_new ? !judged.stamp || judged.stale() : is_proven;
      if (is_unverified && !turn.ledger().stamped.contains(uid)) {
        is_new ? verify(turn, set, judged) : static_cast<void>(stamp(turn, set, judged));
      } else if (is_new) {
        check_digests(turn, *judged.pod);
      }
    }
  }
}

}  // namespace sparkops::rollout
