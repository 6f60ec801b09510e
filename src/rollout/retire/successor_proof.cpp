#include "rollout/retire/successor_proof.hpp"

#include "rollout/run/pods.hpp"

namespace sparkops::rollout {

Pending SuccessorProof::await(const api::Pod& successor) {
  const std::string& uid = successor.meta.uid;
  if (successor.ready && proven_.contains(uid)) return done;
  const std::string name = successor.ref().brief();
  if (!successor.ready || !answers(run_, successor)) return monitor_.diagnose(name + " to answer on its port");
  std::vector<const api::Pod*> executors;
  for (const api::Pod& pod : run_.snapshot().pods) {
    if (pod.meta.owned_by(uid)) executors.push_back(&pod);
  }
  const model::Proof proof = provers_.try_emplace(uid, run_).first->second.prove(successor, executors);
  if (proof.verdict == model::Proof::Verdict::Pending) return monitor_.diagnose(proof.words + " on " + name);
  if (proof.verdict == model::Proof::Verdict::Failed) throw Broken({Fault::Failed, successor.ref().str(), proof.words});
  proven_.insert(uid);
  return done;
}

}  // namespace sparkops::rollout
