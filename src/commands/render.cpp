#include <ostream>

#include "sparkops/base/redact.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/view/left_out.hpp"
#include "sparkops/view/output.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::commands {

int run_render(Context& context, const std::vector<std::string>& files) {
  if (files.empty()) throw Error(Fault::Usage, "", "render needs a file", "Add -f FILE, -f FOLDER or -f -.");
  const std::string& ns = context.flags().ns;
  Json items = Json::array();
  cluster::Selected selected =
      cluster::observe_files(context.console(), context.kinds(), files, ns.empty() ? "default" : ns, !ns.empty());
  for (const std::string& line : view::describe_left_out(selected.left_out)) context.console().warning(line);
  for (judge::Resource& resource : selected.resources) {
    judge::add_login_edits(resource);
    const judge::Reconciliation reconciliation = judge::reconcile(resource);
    const redact::AlsoSensitive jobs_own(mask::redaction_regex(resource.snapshot.spec()));
    const Console about = context.console().prefixed(resource.ref().brief() + ": ");
    view::print_notes(about, reconciliation.desired.notes);
    view::print_notes(about, reconciliation.routes.notes);
    for (const model::Refusal& withheld : reconciliation.plan.withheld)
      about.warning("a route is left out, since without the cluster's defaults " + withheld.cause);
    // A pod built without a field that we do not know would look complete, so that is an error.
    if (!reconciliation.desired.fields.unknown.empty())
      model::throw_first(resource.ref(), {reconciliation.desired.cannot_build.value()});
    model::throw_first(resource.ref(), reconciliation.routes.refusals);
    if (reconciliation.desired.cannot_build)
      about.warning("these pods lack what the operator adds: " + reconciliation.desired.cannot_build->cause);
    for (const model::Manifest& object : reconciliation.desired.objects) items.push_back(mask::document(object.body));
    for (const model::PodTemplate& pods : reconciliation.desired.pods) {
      if (!pods.pod.is_null()) items.push_back(mask::document(pods.pod));
    }
    for (const model::Manifest& object : reconciliation.routes.objects) items.push_back(mask::document(object.body));
  }
  if (context.format() == view::Format::Json) {
    context.print_data({{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(items)}});
    return 0;
  }
  for (const Json& item : items) context.console().out() << "---\n" << manifest::to_yaml(item);
  return 0;
}

}  // namespace sparkops::commands
