#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/subject.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::cluster {

/// What becomes of the opt-in kinds that nobody asked for. Where they are read, they come as Subject::is_unasked.
enum class Unasked {
  Ignored,
  Fallback,  // For when no other kind has a candidate.
  Shown,
};

/// Which resources a command is about, as the command line says it.
struct Selection {
  std::vector<std::string> words;  // "TYPE/NAME"..., "TYPE NAME"..., "TYPE" or "NAME"...
  std::string labels;
  bool all = false;
  bool all_namespaces = false;
  std::vector<std::string> files;
  std::optional<model::OperatorMode> mode;  // Empty for --operator=auto.
  /// What -A covers, from the settings. Empty is everything.
  std::vector<std::string> fleet_namespaces;
  std::string fleet_labels;
  /// The opt-in kinds that join without being named. Empty leaves that to the namespace's defaults.
  std::optional<std::vector<std::string>> joining;
  Unasked unasked = Unasked::Ignored;

  [[nodiscard]] bool is_fleet() const { return all || all_namespaces || !labels.empty(); }
};

/// Reads the selected resources and all that belongs to them, with `get` and `list` alone. Sorted by namespace,
/// kind and name, with the opt-in kinds last. A selection that names nothing gives the whole namespace.
std::vector<judge::Subject> observe(const Session& session, const Selection& selection);

/// Reads a subject afresh, with its file if it has one.
judge::Subject observe_again(const Session& session, const judge::Subject& subject,
                             std::optional<model::OperatorMode> mode);

/// Reads a subject's Services, routes and ConfigMaps afresh.
void observe_related_objects(const Session& session, judge::Subject& subject);
/// The same for only the Gateways that its route configs name, and what goes with them.
void observe_lookups(kube::Client& client, judge::Subject& subject);

/// The resources in files, with no cluster.
std::vector<judge::Subject> observe_files(const Console& console, const model::Kinds& kinds,
                                          const std::vector<std::string>& files, const std::string& ns,
                                          bool ns_is_explicit);

/// Whether someone other than us is the last to have written the resource's status or made its pods. Empty when
/// nobody has done either.
std::optional<model::OperatorMode> operator_evidence(const model::Snapshot& snapshot);

/// Gives an operator a few seconds to notice a new resource, and returns the subject as it is then.
judge::Subject await_operator(const Session& session, judge::Subject subject, std::optional<model::OperatorMode> mode);

/// The kind that a word such as "sparkconn" or "RayClusters" names, or null. Of two, it is the one that is no namesake.
const model::Kind* kind_named(const model::Kinds& kinds, std::string_view word);
/// The opt-in kind that such a word names, or null.
const model::Kind* opt_in_kind_named(const model::Kinds& kinds, std::string_view word);
/// Those that the setting general.kinds adds. Throws Fault::Input for a word that names none.
model::Kinds joining_kinds(const model::Kinds& kinds, const std::vector<std::string>& words);
/// As a user would type them.
std::vector<std::string> type_words(const model::Kinds& kinds);
/// Those that are not opt-in.
model::Kinds standard_kinds(model::Kinds kinds);

}  // namespace sparkops::cluster
