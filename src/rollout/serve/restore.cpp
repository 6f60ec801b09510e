#include "rollout/serve/restore.hpp"

#include "rollout/serve/kept_applications.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/history/owned_secret.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::rollout {
namespace {

using Health = model::Application::Health;

/// Names of applications, by whether a config could deploy them again.
struct Names {
  std::vector<std::string> with_config;
  std::vector<std::string> from_code;

  void add(const std::string& name, bool has_config) { (has_config ? with_config : from_code).push_back(name); }
};

class ServeRestore : public Feature {
 public:
  explicit ServeRestore(Rollout& rollout) : run_(rollout.run), work_(rollout.work) {
    rollout.stages[Phase::Check].emplace_back([this] { announce_losses(); });
    rollout.stages[Phase::Store].emplace_front([this] { record_losses(); });
    rollout.stages[Phase::Verify].emplace_back([this] { restore(); });
  }

  [[nodiscard]] bool is_unfinished() const override { return has_losses() && restores(); }

  [[nodiscard]] std::vector<kube::Access> rights() const override {
    if (!run_.options.restore_serve || host() == nullptr) return {};
    const api::Ref resource = run_.ref();
    std::vector<kube::Access> rights = run_.client().rights_to_tunnel(resource.ns);
    rights.push_back({"patch", resource.type, resource.ns, "", resource.name});
    for (const char* verb : {"get", "create", "patch"}) rights.push_back({verb, api::types::secret, resource.ns});
    return rights;
  }

 private:
  [[nodiscard]] const model::ApplicationHost* host() const { return run_.current().workload->application_host(); }
  [[nodiscard]] const api::Pod* losing_server() const {
    return host() != nullptr ? replaced_server(run_.current()) : nullptr;
  }
  [[nodiscard]] judge::Losses record() const {
    return recorded_ ? *recorded_ : judge::Losses::on(run_.snapshot().wanted);
  }
  /// Whether this run was asked to deploy them again, or finishes a run that was.
  [[nodiscard]] bool restores() const { return run_.options.restore_serve || record().are_restored; }
  [[nodiscard]] bool has_losses() const {
    const api::Pod* server = run_.current().server();
    return server != nullptr && host() != nullptr && !record().lost_to(*server).empty();
  }

  /// Leaves the server's answer in `present_`. Only a run that is to restore the applications insists on one.
  Pending list_applications(const api::Pod& server) {
    constexpr std::chrono::seconds longest_answer(10);
    const Time asked = run_.now();
    inspect::PodProxy access(run_.client());
    auto [applications, unread] = kube::if_possible([&] {
      return inspect::is_up(run_.current(), server) ? host()->applications(access, server) : model::Applications();
    });
    is_server_slow_ = run_.since(asked) >= longest_answer;
    present_ = unread ? std::nullopt : std::optional(std::move(applications));
    if (!unread) return done;
    if (restores())
      return Wait{"the list of Serve applications: " + unread->cause(), std::chrono::seconds(2), true,
                  "Without --restore-serve, the rollout needs no such list."};
    run_.reporter.note("which Serve applications there are is unknown: " + unread->cause());
    return done;
  }

  /// The drain need not wait for those that will be deployed again.
  Names waive_restorable() {
    Names names;
    for (const auto& [name, application] : present_->by_name) names.add(name, !application.config.is_null());
    if (restores()) work_.waive_applications({names.with_config.begin(), names.with_config.end()});
    return names;
  }

  void warn(std::string_view what_happens, const Names& names) {
    if (!names.with_config.empty())
      run_.reporter.warning(fmt::format("{} {}; `{} --restore-serve` deploys {} again", what_happens,
                                        judge::name_applications(names.with_config), run_.ref().command("rollout"),
                                        names.with_config.size() == 1 ? "it" : "them"));
    if (!names.from_code.empty())
      run_.reporter.warning(fmt::format("{} {}, which came from code and not from a config; run that code again",
                                        what_happens, judge::name_applications(names.from_code)));
  }

  void announce_losses() {
    const api::Pod* server = losing_server();
    if (server == nullptr) return;
    run_.wait_until([&] { return list_applications(*server); });
    if (!present_) return;
    Names names = waive_restorable();
    if (restores() && !names.with_config.empty())
      run_.reporter.note(judge::name_applications(std::exchange(names.with_config, {})) +
                         " will be deployed again, without any global logging_config, tracing_config or "
                         "controller_options: Serve does not show those");
    warn("a new head loses", names);
  }

  void record_losses() {
    const api::Pod* server = losing_server();
    if (server == nullptr) return;
    // A head that hangs is not waited for twice.
    if (!is_server_slow_) run_.wait_until([&] { return list_applications(*server); });
    if (!present_) return;
    waive_restorable();
    judge::Losses losses = record();
    if (losses.by_name.empty() && present_->by_name.empty()) return;
    std::erase_if(losses.by_name, [&](const auto& entry) { return entry.second.server == server->meta.uid; });
    for (const auto& [name, application] : present_->by_name)
      losses.by_name[name] = {server->meta.uid, !application.config.is_null()};
    losses.are_restored = restores();
    save(losses, *present_);
    run_.reread();  // The spec is stored over one version of the resource, and this write has made another.
  }

  /// Keeps the configs of `present`, and those that are kept already for the other entries.
  void save(const judge::Losses& losses, const model::Applications& present) {
    const auto annotate = [&] {
      bookkeeping::patch_metadata(run_.client(), run_.ref(), run_.owner().meta.uid,
                                  {{"annotations", {{api::keys::lost_applications, losses.encode()}}}});
    };
    try {
      run_.retry([&] {
        // The annotation never names a config that the Secret lacks.
        if (present.by_name.empty()) annotate();
        keep_applications(run_.client(), run_.owner(), losses, present);
        if (!present.by_name.empty()) annotate();
      });
    } catch (const Error& error) {
      if (losses.are_restored || !history::is_denial(error)) throw;
      run_.reporter.warning("the lost Serve applications are not recorded: " + error.cause());
    }
    recorded_ = losses;
  }

  void deploy(const api::Pod& server, const std::vector<std::string>& names) {
    const model::Applications kept = read_kept_applications(run_.client(), run_.owner());
    model::Applications wanted = *present_;
    if (wanted.settings.is_null()) wanted.settings = kept.settings;
    for (const std::string& name : names) {
      // One read that lacks a Secret of seconds ago may be stale, so the error is a transient one.
      if (!kept.by_name.contains(name))
        throw Error(Fault::Unavailable, "",
                    "the Secret with the config of " + judge::name_applications({name}) + " is gone",
                    "Deploy it with `serve deploy`.");
      wanted.by_name[name] = kept.by_name.at(name);
    }
    inspect::PodProxy access(run_.client());
    host()->deploy(access, server, wanted);
    has_deployed_ = true;
    run_.report("Restored", "deployed " + judge::name_applications(names) + " again");
  }

  Pending deploy_and_await(const api::Pod& server) {
    const judge::Losses losses = record();
    std::vector<std::string> missing;
    std::vector<std::string> awaited;
    for (const std::string& name : losses.lost_to(server)) {
      if (!losses.by_name.at(name).has_config) continue;
      const auto found = present_->by_name.find(name);
      const bool is_missing = found == present_->by_name.end();
      if (is_missing) missing.push_back(name);
      if (is_missing || found->second.health == Health::Starting) awaited.push_back(name);
      if (!is_missing && found->second.health == Health::Failed)
        throw Broken(run_.error(
            Fault::Failed, fmt::format("{} did not start: {}", judge::name_applications({name}), found->second.message),
            "Mend it, and deploy it with `serve deploy`."));
    }
    if (!missing.empty() && !has_deployed_) deploy(server, missing);
    if (awaited.empty()) return done;
    return Wait{judge::name_applications(awaited) + " to run", std::chrono::seconds(1), true};
  }

  void restore() {
    if (!run_.waits_for_pods || !has_losses()) return;
    run_.wait_until([&]() -> Pending {
      const api::Pod* server = run_.current().server();
      if (server == nullptr) return Wait{"a new " + run_.current().servers().name + " pod"};
      if (Pending wait = list_applications(*server)) return wait;
      return restores() ? deploy_and_await(*server) : done;
    });
    const model::Applications present = present_.value_or(model::Applications());
    const judge::Losses before = record();
    judge::Losses losses{.by_name = before.by_name};
    Names lost;
    for (const std::string& name : before.lost_to(*run_.current().server())) {
      const auto found = present.by_name.find(name);
      if (found == present.by_name.end()) lost.add(name, before.by_name.at(name).has_config);
      if (found != present.by_name.end() && found->second.health == Health::Running) losses.by_name.erase(name);
    }
    warn("the cluster has lost", lost);
    if (losses != before) save(losses, {});
  }

  Run& run_;
  WorkCheck& work_;
  std::optional<model::Applications> present_;  // Empty where the server could not be asked.
  std::optional<judge::Losses> recorded_;       // By this run.
  bool is_server_slow_ = false;
  bool has_deployed_ = false;
};

}  // namespace

std::unique_ptr<Feature> serve_restore(Rollout& rollout) {
  return std::make_unique<ServeRestore>(rollout);
}

}  // namespace sparkops::rollout
