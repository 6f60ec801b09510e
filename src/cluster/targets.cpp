#include "cluster/targets.hpp"

#include <algorithm>
#include <set>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::cluster {
namespace {

Error unknown_type(const model::Kinds& kinds, const std::string& word) {
  return {
      Fault::Usage, "",
      fmt::format("\"{}\" is not a type that this plugin handles{}", word, text::suggestion(word, type_words(kinds))),
      "It handles " + text::join(type_words(kinds)) + "."};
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

const model::Kind* kind_of_document(const model::Kinds& kinds, const manifest::Document& document) {
  const std::string name = json::text(document.value, "kind");
  const std::string group = text::cut(json::text(document.value, "apiVersion"), '/').first;
  for (const model::Kind* kind : kinds) {
    if (name == kind->info().type.kind && group == kind->info().type.group) return kind;
  }
  for (const model::Kind* kind : kinds) {
    const api::Type& type = kind->info().type;
    if (kind->info().needs_mark) continue;  // Other projects have types of these names.
    if (name == type.kind || (group == type.group && text::nearest(name, {std::string(type.kind)}))) {
      throw Error(Fault::Input, document.locate("kind"),
                  fmt::format("there is no {} in {}; did you mean {} in {}?", name,
                              json::text(document.value, "apiVersion"), type.kind, type.api_version()));
    }
  }
  return nullptr;
}

void note_skipped(const Console& console, std::vector<std::string> skipped) {
  constexpr std::size_t most_named = 8;
  const std::size_t more = skipped.size() - std::min(skipped.size(), most_named);
  skipped.resize(skipped.size() - more);
  if (!skipped.empty())
    console.note(fmt::format("skipping {}{}, which `kubectl apply` is for", text::join(skipped),
                             more > 0 ? fmt::format(" and {} more", more) : ""));
}

void require_matches(const model::Kinds& kinds, const Target& wanted, const FileTargets& found,
                     const std::string& files) {
  std::vector<api::Ref> matches;
  for (const Target& one : found.targets) {
    // One name in several namespaces is no ambiguity, since the files say where each goes.
    const api::Ref match{one.kinds.front()->info().type, "", one.name};
    if (wanted.matches(*one.kinds.front(), one.file->value) && std::ranges::count(matches, match) == 0)
      matches.push_back(match);
  }
  refuse_ambiguity(wanted, matches);
  if (!matches.empty() || (wanted.name.empty() && !found.left_out.empty())) return;
  if (!wanted.name.empty()) throw Error(Fault::Input, files, "has no " + wanted.str());
  throw Error(Fault::Input, files, "has no resource that this plugin handles",
              "It looked for: " + text::join(type_words(wanted.kinds.empty() ? kinds : wanted.kinds)) + ".");
}

}  // namespace

std::vector<std::string> type_words(const model::Kinds& kinds) {
  std::vector<std::string> words;
  for (const model::Kind* kind : kinds) words.push_back(kind->info().type.word());
  return words;
}

model::Kinds kinds_named(const model::Kinds& kinds, std::string_view word) {
  const auto [name, qualifier] = text::cut(text::lower(word), '.');
  model::Kinds named;
  for (const model::Kind* kind : kinds) {
    const model::KindInfo& info = kind->info();
    const bool has_name = name == text::lower(info.type.kind) || name == info.type.plural ||
                          std::ranges::find(info.short_names, name) != info.short_names.end();
    if (has_name &&
        text::is_one_of(qualifier, {"", info.type.group, fmt::format("{}.{}", info.type.version, info.type.group)}))
      named.push_back(kind);
  }
  return named;
}

bool Target::matches(const model::Kind& kind, const Json& object) const {
  if (!covers(&kind) || (!name.empty() && name != json::text(object, "metadata.name"))) return false;
  return (!kinds.empty() && !name.empty()) || kind.recognises(object);
}

std::string Target::str() const {
  return kinds.empty() ? "\"" + name + "\"" : api::Ref{kinds.front()->info().type, "", name}.brief();
}

void refuse_ambiguity(const Target& target, const std::vector<api::Ref>& matches) {
  if (target.name.empty() || matches.size() < 2) return;
  throw Error(
      Fault::Usage, "",
      fmt::format("more than one kind has a \"{}\": {}", target.name, text::join(api::unambiguous_names(matches))),
      "Name one of them as it is written here.");
}

std::vector<Target> targets_in_words(const model::Kinds& kinds, const std::vector<std::string>& words,
                                     const std::string& ns) {
  const Target common{kinds_named(kinds, words.empty() ? "" : words[0]), ns};
  const std::size_t first_name = common.kinds.empty() ? 0 : 1;
  if (words.size() == first_name) return {common};

  std::vector<Target> targets;
  for (std::size_t index = first_name; index < words.size(); ++index) {
    Target target = common;
    target.name = words[index];
    if (text::contains(target.name, "/")) {
      const auto [type, name] = text::cut(words[index], '/');
      target = {kinds_named(kinds, type), ns, name};
      if (target.kinds.empty()) throw unknown_type(kinds, type);
    }
    if (!api::is_dns_name(target.name))
      throw Error(Fault::Usage, "", fmt::format("\"{}\" is not the name of a resource", words[index]),
                  "Give NAME or TYPE/NAME, such as sparkconnect/demo.");
    targets.push_back(std::move(target));
  }
  return targets;
}

FileTargets targets_in_files(const Console& console, const model::Kinds& kinds, const std::vector<std::string>& files,
                             const std::string& ns, bool ns_is_explicit, const std::vector<Target>& wanted) {
  FileTargets found;
  std::vector<std::string> skipped;
  std::set<api::Ref> seen;
  for (const std::string& file : files) {
    for (manifest::Document& document : manifest::load(file)) {
      const model::Kind* kind = kind_of_document(kinds, document);
      const std::string name = json::text(document.value, "metadata.name");
      const auto is_match = [&](const Target& target) { return target.matches(*kind, document.value); };
      if (kind == nullptr || std::ranges::none_of(wanted, is_match)) {
        const bool is_ours = kind != nullptr && kind->recognises(document.value);
        if (!is_ours) skipped.push_back(text::lower(json::text(document.value, "kind")) + "/" + name);
        continue;
      }
      if (name.empty() && !json::text(document.value, "metadata.generateName").empty()) {
        const std::string own_ns = json::text(document.value, "metadata.namespace");
        found.left_out.push_back({kind->info().type, own_ns.empty() ? ns : own_ns,
                                  fmt::format("the {} at {} has only a generateName, which `kubectl create` is for",
                                              kind->info().type.kind, document.locate())});
        continue;
      }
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
      found.targets.push_back(
          {{kind}, ref.ns, ref.name, std::make_shared<const manifest::Document>(std::move(document))});
    }
  }
  note_skipped(console, std::move(skipped));
  for (const Target& target : wanted) require_matches(kinds, target, found, text::join(files));
  return found;
}

}  // namespace sparkops::cluster
