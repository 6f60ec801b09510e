#include "rollout/suspend/resume.hpp"

#include "rollout/plan/store_resource.hpp"
#include "rollout/suspend/field.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

class Resuming : public Feature {
 public:
  explicit Resuming(Rollout& rollout) : run_(rollout.run), rollout_(rollout) {
    rollout.stages[Phase::Check].emplace_back([this] {
      run_.retry([this] {
        store_suspension(run_.client(), run_.snapshot().stored.value(), resumed().snapshot.stored.value(), true);
      });
    });
    rollout.stages[Phase::Store].emplace_back([this] { lift(); });
    // Until then the record shows that the next `resume` has something to finish.
    rollout.stages[Phase::Settle].emplace_back([this] { run_.retry([this] { forget_suspension(run_); }); });
  }

  void require_due() override {
    const bool has_record = run_.owner().meta.annotations.contains(api::keys::suspended);
    // Only its name clears the record of a suspension that someone has undone.
    if (!is_suspended() && !judge::suspension_of(resource()) && !(has_record && resource().named))
      throw Declined(Outcome::Unchanged, "it is not suspended");
    if (const auto obstacle = judge::obstacle_to_resuming(resource())) decline(run_, *obstacle);
  }

  [[nodiscard]] bool is_unfinished() const override { return true; }
  [[nodiscard]] std::vector<kube::Access> rights() const override { return rights_to_become(run_, resumed()); }

  void describe(Result& result) const override {
    if (run_.options.dry_run) {
      result.message = "it would be resumed";
      return;
    }
    result.outcome = run_.waits_for_pods ? Outcome::Resumed : Outcome::Applied;
    result.message = run_.waits_for_pods ? "resumed, and it serves" : "resumed; not waiting for it";
  }

  [[nodiscard]] std::string aftermath() const override {
    return fmt::format("`{}` finishes the job.", run_.ref().command("resume"));
  }

 private:
  [[nodiscard]] const judge::Resource& resource() const { return *run_.current().resource; }
  [[nodiscard]] bool is_suspended() const { return judge::is_suspended(resource()); }
  [[nodiscard]] judge::Resource resumed() const { return is_suspended() ? judge::as_resumed(resource()) : resource(); }

  void lift() {
    const bool was_suspended = is_suspended();
    run_.approve();
    run_.wait_until([this]() -> Pending {
      if (!is_suspended()) return done;
      store_field(run_, resumed());
      return look_again();
    });
    if (was_suspended) run_.report("Resumed", "resumed " + run_.ref().brief());
    run_.approve();
    rollout_.watch();
  }

  Run& run_;
  Rollout& rollout_;
};

}  // namespace

std::unique_ptr<Feature> resuming(Rollout& rollout) {
  return std::make_unique<Resuming>(rollout);
}

}  // namespace sparkops::rollout
