#include "cluster/targets.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::cluster {
namespace {

std::vector<std::string> type_words(const model::Kinds& kinds) {
  std::vector<std::string> words;
  for (const model::Kind* kind : kinds) words.push_back(text::lower(kind->info().type.kind));
  return words;
}

const model::Kind& required_kind(const model::Kinds& kinds, const std::string& word) {
  if (const model::Kind* kind = kind_named(kinds, word)) return *kind;
  const auto [name, group] = text::cut(word, '.');
  if (const model::Kind* kind = kind_named(kinds, name);
      kind != nullptr && kind->info().namesake && group.ends_with(kind->info().namesake->group)) {
    throw Error(Fault::Usage, "", namesake_notice(kind->info(), word));
  }
  throw Error(
      Fault::Usage, "",
      fmt::format("\"{}\" is not a type that this plugin handles{}", word, text::suggestion(word, type_words(kinds))),
      "It handles " + text::join(type_words(kinds)) + ".");
}

void check_object(const manifest::Document& document) {
  model::FieldReport report;
  try {
    const model::Fields top(document.value, "", "apiVersion kind metadata spec status", report);
    const model::Fields metadata = top.object(
        "metadata",
        "name generateName namespace labels annotations finalizers ownerReferences uid resourceVersion generation "
        "creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink");
    if (!report.unknown.empty())
      throw Error(Fault::Input, "",
                  report.unknown[0].path + ": is not a field" +
                      (report.unknown[0].nearest ? "; did you mean " + *report.unknown[0].nearest + "?" : ""));
    if (!api::is_dns_name(metadata.text("name")))
      metadata.fail("name", "is required, and must be lower-case letters, digits, dashes and dots");
    if (!metadata.text("namespace").empty() && !api::is_dns_label(metadata.text("namespace")))
      metadata.fail("namespace", "is not the name of a namespace");
    for (const char* map : {"labels", "annotations"}) std::ignore = metadata.string_map(map);
    if (!top.object("spec", "").present()) top.fail("spec", "is required");
  } catch (const Error& error) {
    throw Error(Fault::Input, document.locate(text::cut(error.cause(), ':').first), error.cause(), error.hint());
  }
}

const model::Kind* kind_of_document(const model::Kinds& kinds, const manifest::Document& document,
                                    std::vector<std::string>& skipped, const Console& console) {
  const std::string name = json::text(document.value, "kind");
  const std::string group = text::cut(json::text(document.value, "apiVersion"), '/').first;
  const std::string brief = text::lower(name) + "/" + json::text(document.value, "metadata.name");
  for (const model::Kind* kind : kinds) {
    const model::KindInfo& info = kind->info();
    if (name == info.type.kind && group == info.type.group) return kind;
    if (info.namesake && name == info.namesake->kind && group == info.namesake->group) {
      console.note(namesake_notice(info, brief));
    } else if (name == info.type.kind ||
               (group == info.type.group && text::nearest(name, {std::string(info.type.kind)}))) {
      throw Error(Fault::Input, document.locate("kind"),
                  fmt::format("there is no {} in {}; did you mean {} in {}?", name,
                              json::text(document.value, "apiVersion"), info.type.kind, info.type.api_version()));
    }
  }
  skipped.push_back(brief);
  return nullptr;
}

}  // namespace

std::string namesake_notice(const model::KindInfo& info, const std::string& name) {
  return fmt::format("{} is {}'s {} ({}), which this plugin does not handle; it handles the one in {}", name,
                     info.namesake_project, info.type.kind, info.namesake->group, info.type.group);
}

const model::Kind* kind_named(const model::Kinds& kinds, std::string_view word) {
  const auto [name, qualifier] = text::cut(text::lower(word), '.');
  for (const model::Kind* kind : kinds) {
    const model::KindInfo& info = kind->info();
    const bool named = name == text::lower(info.type.kind) || name == info.type.plural ||
                       std::ranges::find(info.short_names, name) != info.short_names.end();
    if (named &&
        text::is_one_of(qualifier, {"", info.type.group, fmt::format("{}.{}", info.type.version, info.type.group)}))
      return kind;
  }
  return nullptr;
}

std::vector<Target> targets_in_words(const model::Kinds& kinds, const std::vector<std::string>& words,
                                     const std::string& ns) {
  const model::Kind* common = words.empty() || text::contains(words[0], "/") ? nullptr : kind_named(kinds, words[0]);
  if (words.size() == (common != nullptr ? 1 : 0)) return {{.kind = common, .ns = ns}};
  std::vector<Target> targets;
  for (std::size_t index = common != nullptr ? 1 : 0; index < words.size(); ++index) {
    Target target{.kind = common, .ns = ns, .name = words[index]};
    if (text::contains(target.name, "/")) {
      const auto [type, name] = text::cut(words[index], '/');
      target = {.kind = &required_kind(kinds, type), .ns = ns, .name = name};
    }
    if (!api::is_dns_name(target.name))
      throw Error(Fault::Usage, "", fmt::format("\"{}\" is not the name of a resource", words[index]),
                  "Give NAME or TYPE/NAME, such as sparkconnect/demo.");
    targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<Target> targets_in_files(const Console& console, const model::Kinds& kinds,
                                     const std::vector<std::string>& files, const std::string& ns,
                                     bool ns_is_explicit) {
  std::vector<Target> targets;
  std::vector<std::string> skipped;
  std::set<api::Ref> seen;
  for (const std::string& file : files) {
    for (manifest::Document& document : manifest::load(file)) {
      const model::Kind* kind = kind_of_document(kinds, document, skipped, console);
      if (kind == nullptr) continue;
      check_object(document);
      api::Ref ref = api::ref_of(kind->info().type, document.value);
      if (ref.ns.empty()) ref.ns = ns;
      if (ns_is_explicit && ref.ns != ns) {
        throw Error(Fault::Input, document.locate("metadata.namespace"),
                    fmt::format("{} is in namespace {}, and -n says {}", ref.brief(), ref.ns, ns),
                    "Drop -n, or make the two agree.");
      }
      if (!seen.insert(ref).second)
        throw Error(Fault::Input, document.locate(), ref.brief() + " is given twice", "Keep one of them.");
      targets.push_back({kind, ref.ns, ref.name, std::make_shared<const manifest::Document>(std::move(document))});
    }
  }
  constexpr std::size_t most_named = 8;
  const std::size_t more = skipped.size() - std::min(skipped.size(), most_named);
  skipped.resize(skipped.size() - more);
  if (!skipped.empty())
    console.note(fmt::format("skipping {}{}, which `kubectl apply` is for", text::join(skipped),
                             more > 0 ? fmt::format(" and {} more", more) : ""));
  if (targets.empty()) throw Error(Fault::Input, text::join(files), "has no " + text::join(type_words(kinds), " or "));
  return targets;
}

}  // namespace sparkops::cluster
