#include "rollout/plan/intent.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/cluster/published_schema.hpp"
#include "sparkops/expose/token.hpp"
#include "sparkops/judge/moves.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/suspension.hpp"

namespace sparkops::rollout {

namespace {

template <typename Edit>
model::SpecEdit edited(const judge::Resource& resource, const Edit& edit) {
  const auto workload = judge::load_workload(resource);
  if (workload->rolling() == nullptr)
    throw Error(Fault::Refused, resource.ref().str(), "it runs once, and has no rollouts",
                "To run it again, delete it and create it anew.");
  return edit(*workload->rolling());
}

/// The edit by which a controller restarts the pods. Empty where we mark the pods instead, or the plan refuses.
std::optional<model::SpecEdit> restart_by_spec(const judge::Resource& resource, Time time) {
  const auto workload = judge::load_workload(resource);
  return workload->rolling() != nullptr ? workload->rolling()->with_restart(time) : std::nullopt;
}

/// Returns whether the resource's controller must be asked for a restart.
bool prepare_drain(const cluster::Session& session, const Options& options, Intent& intent) {
  const judge::Reconciliation stored = cluster::examine(session.client, intent.resource);
  intent.refusal = judge::refusal_to_move(stored, options.plan);
  return !intent.refusal && judge::needs_restart_to_move(stored, options.plan);
}

}  // namespace

Intent intend(const cluster::Session& session, judge::Resource resource, const Options& options,
              std::optional<history::Revision> undo) {
  Intent intent{.resource = std::move(resource)};
  if (options.goal != Goal::RollOut) return intent;
  judge::Resource& wanted = intent.resource;
  const auto apply_edit = [&](model::SpecEdit edit) {
    judge::edit_spec(wanted, std::move(edit.spec));
    std::ranges::move(edit.notes, std::back_inserter(intent.notes));
  };
  if (undo) {
    const std::string group = options.is_rollback ? options.plan.group : "";
    intent.cause = fmt::format("rollout undo to revision {}", undo->number);
    if (undo->spec.is_null()) {
      StringMap images = undo->images;
      std::erase_if(images, [&](const auto& image) { return !group.empty() && image.first != group; });
      apply_edit(edited(wanted, [&](const model::Rolling& rolling) { return rolling.with_images(images); }));
      intent.notes.push_back(model::warning(fmt::format(
          "revision {} was not rolled out by this plugin, so only its images are known and put back", undo->number)));
    } else if (!group.empty()) {
      apply_edit(
          edited(wanted, [&](const model::Rolling& rolling) { return rolling.with_set_from(undo->spec, group); }));
    } else {
      judge::import_spec(wanted, undo->spec, cluster::published_schema(session.client, wanted.ref().type));
    }
    if (!undo->served)
      intent.notes.push_back(model::warning(fmt::format("revision {} was never seen to serve", undo->number)));
    intent.undo = std::move(undo);
  } else if (!options.image.empty()) {
    intent.cause = "rollout --image " + options.image;
    apply_edit(edited(
        wanted, [&](const model::Rolling& rolling) { return rolling.with_image(options.image, options.plan.group); }));
  }
  if (options.plan.restart) intent.cause = options.rotate_token ? "rollout restart --rotate-token" : "rollout restart";
  if (auto restart = options.plan.restart ? restart_by_spec(wanted, options.started) : std::nullopt)
    apply_edit(std::move(*restart));
  // This comes last, so that neither an undo nor a file takes away a login that a route relies on.
  judge::add_login_edits(wanted);
  if (options.is_drain()) {
    intent.cause = history::drain_cause;
    if (prepare_drain(session, options, intent)) apply_edit(restart_by_spec(wanted, options.started).value());
  }
  if (options.rotate_token)
    expose::require_own_token(wanted.ref(), judge::load_workload(wanted)->endpoints().front().logins.next);

  // No tool takes the time of a restart back.
  const std::string tool = wanted.snapshot.stored && !options.is_drain() && !wanted.snapshot.pending_spec.is_null()
                               ? judge::reverting_tool(wanted.snapshot.stored->meta)
                               : "";
  if (!tool.empty())
    intent.notes.push_back(model::warning(
        tool + " manages this resource, and will put its own spec back; make the same change in its source"));
  return intent;
}

std::string cause_of(const Intent& intent, const model::Plan& plan) {
  if (!intent.cause.empty()) return intent.cause;
  if (const std::string& given = intent.resource.snapshot.wanted.meta.annotation("kubernetes.io/change-cause");
      !given.empty())
    return given;
  const auto replaced = std::ranges::find_if(plan.steps, &model::Step::replaces);
  return (intent.resource.file ? "rollout -f" : "rollout") +
         (replaced == plan.steps.end() ? "" : ": " + text::join(replaced->reasons));
}

history::Revision undo_target(const history::History& history, const judge::Resource& resource, int number) {
  history.require_readable();
  if (number > 0) return history.numbered(number);
  model::Desired current;
  try {
    current = judge::load_workload(resource)->render();
  } catch (const Error&) {
    current.pods.clear();  // A spec that is not valid differs from every revision.
  }
  const history::Revision* previous = history.previous(current);
  if (previous == nullptr)
    throw Error(Fault::Refused, resource.ref().str(), "has no earlier revision that differs from its spec",
                fmt::format("`{}` lists what there is.", resource.ref().command("rollout history")));
  return *previous;
}

}  // namespace sparkops::rollout
