#include <ostream>

#include "commands/each.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/view/left_out.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::commands {
namespace {

void print_markdown(const Console& console, const std::vector<model::Plan>& plans,
                    const std::vector<std::optional<Error>>& errors, const std::vector<std::string>& left_out) {
  std::vector<model::Plan> made;
  std::vector<std::string> causes;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (errors[index]) causes.emplace_back(errors[index]->what());
    if (!errors[index]) made.push_back(plans[index]);
  }
  console.out() << view::markdown_of(made, causes, left_out);
}

}  // namespace

int run_diff(Context& context, const cluster::Selection& selection, const DiffOptions& options) {
  std::vector<judge::Resource> resources = context.observe(selection);
  kube::Client& client = *context.connection().client;
  std::vector<model::Plan> plans(resources.size());
  const auto errors = for_each_resource(context, resources, processors(), [&](std::size_t index) {
    judge::add_login_edits(resources[index]);
    judge::Reconciliation reconciliation = cluster::examine(client, resources[index]);
    context.metrics().add_resource(reconciliation);
    plans[index] = std::move(reconciliation.plan);
    plans[index].strict = options.strict;
  });

  const std::string external(text::trim(system::variable("KUBECTL_EXTERNAL_DIFF")));
  view::Totals totals{.left_out = view::describe_left_out(context.left_out())};
  Json items = Json::array();
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (!errors[index]) totals.add(plans[index]);
    if (!context.prints_text()) {
      items.push_back(errors[index] ? error_data(resources[index].ref(), *errors[index])
                                    : view::plan_data(plans[index]));
      items.back()["operator"] = name_of(resources[index].snapshot.mode);
      if (!errors[index])
        items.back().update(
            {{"verdict", name_of(plans[index].verdict)}, {"unknown", view::doubts_data(plans[index].doubts)}});
    } else if (external.empty()) {
      view::print_plan(context.console(), plans[index],
                       options.explain ? view::Evidence::Shown : view::Evidence::Hidden);
    } else {
      const Console about = context.console().prefixed(resources[index].ref().brief() + ": ");
      view::print_doubts(about, plans[index]);
      view::print_notes(about, plans[index].notes);
    }
  }
  if (context.format() == view::Format::Markdown) print_markdown(context.console(), plans, errors, totals.left_out);
  Json data = context.report(std::move(items));
  data["summary"] = view::totals_data(totals);
  context.print_data(data);
  if (context.prints_text() && external.empty()) view::print_totals(context.console(), totals);
  if (context.prints_text() && !external.empty()) view::run_external_diff(context.console(), external, plans);
  if (any_failed(errors)) return 2;
  const bool is_by_name = selection.files.empty() && !resources.empty() && resources.front().named;
  const bool has_gap = !totals.left_out.empty() && !is_by_name;
  return totals.different > 0 || (options.strict && has_gap) ? 1 : 0;
}

}  // namespace sparkops::commands
