#include "rollout/checks/checks.hpp"

#include "rollout/plan/store_resource.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::rollout {
namespace {

void check_spec(Run& run) {
  if (stores_resource(run.current().plan)) store_resource(run.client(), *run.current().resource, true);
}

/// A dry run waits for no work. It still shows whether the real run could find out about any.
void check_running_work(Run& run) {
  const api::Pod* server = run.current().serving_pod();
  if (!run.options.dry_run || run.options.force || server == nullptr || departures(run.current()).empty()) return;
  const model::Work work = inspect::work_on(run.client(), run.current(), *server, {.actors = run.options.end_actors});
  if (work.state == model::Work::State::Unknown)
    throw run.error(Fault::Refused, "it cannot be asked for its running work: " + work.why,
                    "A rollout would stop at that. --force restarts it anyway.");
  if (!work.items.empty())
    run.reporter.note("it has running work, which a rollout may have to wait for: " + text::join(work.items));
}

}  // namespace

void require(Run& run, const Check& check) {
  run.wait_until([&]() -> Pending {
    try {
      check.run(run);
      return done;
    } catch (const Error& error) {
      if (!error.is_transient()) throw;
      return Wait{.what = fmt::format("an answer on {}: {}", check.topic, error.what()),
                  .interval = std::chrono::seconds(2),
                  .hint = check.override_flag.empty()
                              ? "Try again later."
                              : fmt::format("{} goes on without this check.", check.override_flag)};
    }
  });
}

void run_checks(Run& run) {
  const std::array checks{
      Check{"the new spec", "", check_spec},
      Check{"the routes", "", [](Run& checked) { expose::check_routes(checked.session(), checked.current()); }},
      objection_check,
      operator_verdict_check,
      references_check,
      admission_check,
      budgets_check,
      service_account_check,
      Check{"the running work", "--force", check_running_work},
  };
  run.require_no_refusal();
  if (is_disruptive(run.current()) && !run.options.force) run.require_setting(config::session_idle_key);
  for (const Check& check : checks) require(run, check);
}

std::vector<api::Object> list_for_check(Run& run, const kube::Query& query) {
  auto objects = kube::if_allowed([&] { return run.client().list(query); });
  if (objects.unread) run.reporter.note("cannot list " + query.type.resource() + ", so they are not checked ahead");
  return std::move(objects.value).value_or(std::vector<api::Object>());
}

}  // namespace sparkops::rollout
