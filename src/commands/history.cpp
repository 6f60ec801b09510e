#include "commands/history.hpp"

#include <ostream>

#include "commands/each.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/history/history.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::commands {
namespace {

Json revision_data(const history::Revision& revision, bool with_spec) {
  Json data = {{"revision", revision.number}, {"time", format_time(revision.time)},
               {"cause", revision.cause},     {"outcome", name_of(revision.ending)},
               {"message", revision.message}, {"images", revision.images},
               {"user", revision.user},       {"ended", revision.ended}};
  if (with_spec) data["spec"] = mask::document(revision.spec);
  return data;
}

void print_changes(const Console& console, const std::optional<std::vector<model::Change>>& changes) {
  console.out() << "\nChanged since the revision before:";
  if (!changes) console.out() << " unknown, since that one is not on record";
  if (changes && changes->empty()) console.out() << " nothing in the spec";
  console.out() << '\n';
  for (const model::Change& change : changes.value_or(std::vector<model::Change>()))
    view::print_change(console, change);
}

int report(const Context& context, const std::vector<judge::Resource>& resources,
           const std::vector<std::optional<Error>>& errors, Json items) {
  for (std::size_t index = 0; index < errors.size(); ++index) {
    if (errors[index]) items[index] = error_data(resources[index].ref(), *errors[index]);
  }
  context.print_data(context.report(std::move(items)));
  return any_failed(errors) ? 1 : 0;
}

}  // namespace

void print_revisions(const Console& console, const std::vector<history::Revision>& revisions) {
  if (revisions.empty()) return console.note("no rollout is on record");
  view::Table rows{{"REVISION", "TIME", "OUTCOME", "USER", "IMAGES", "CHANGE-CAUSE"}};
  for (const history::Revision& revision : revisions) {
    std::set<std::string> images;
    for (const auto& [set, image] : revision.images) images.insert(image);
    rows.push_back({std::to_string(revision.number), format_time(revision.time), std::string(name_of(revision.ending)),
                    revision.user.empty() ? "-" : revision.user, text::join({images.begin(), images.end()}, ","),
                    revision.cause});
  }
  view::print_table(console, rows);
  for (const history::Revision& revision : revisions) {
    if (!revision.ended.empty())
      view::print_table(console,
                        {{fmt::format("Revision {} ended {}.", revision.number, text::short_list(revision.ended))}});
  }
}

int run_rollout_history(Context& context, const cluster::Selection& selection, int revision) {
  std::vector<judge::Resource> resources = context.observe(selection);
  context.require_one(selection, resources, "resource");
  const cluster::Session session = context.session();
  Json items = Json::array();
  const auto errors = for_each_resource(context, resources, 1, [&](std::size_t index) {
    const judge::Resource& resource = resources[index];
    const history::History history = history::read_history(session.client, resource.snapshot.wanted);
    history.require_readable();
    Json& listed = (items[index] = view::ref_data(resource.ref()))["revisions"] = Json::array();
    for (const history::Revision& entry : revision > 0 ? std::vector{history.numbered(revision)} : history.revisions())
      listed.push_back(revision_data(entry, revision > 0));
    const auto changes = revision > 0 ? history.changes_in(revision) : std::nullopt;
    if (revision > 0 && !context.prints_text())
      listed.front()["changes"] = changes ? view::changes_data(*changes) : Json();
    if (!context.prints_text()) return;
    session.console.out() << resource.ref().brief() << " in " << resource.ref().ns << '\n';
    if (revision > 0) {
      session.console.out() << manifest::to_yaml(listed.front());
      print_changes(session.console, changes);
    } else {
      print_revisions(session.console, history.revisions());
    }
  });
  return report(context, resources, errors, std::move(items));
}

int run_rollout_status(Context& context, const cluster::Selection& selection, const rollout::FollowOptions& options) {
  std::vector<judge::Resource> resources = context.observe(selection);
  context.require_one(selection, resources, "resource");
  Json items = Json::array();
  const auto errors = for_each_resource(context, resources, 1, [&](std::size_t index) {
    const judge::Standing standing = rollout::follow(context.session(), resources[index], options);
    (items[index] = view::ref_data(resources[index].ref()))
        .update({{"state", name_of(standing.state)}, {"reason", redact::text(standing.reason)}});
    if (context.prints_text())
      view::print_table(
          context.console(),
          {{fmt::format("{} is {}: {}", resources[index].ref().brief(), name_of(standing.state), standing.reason)}});
  });
  return report(context, resources, errors, std::move(items));
}

}  // namespace sparkops::commands
