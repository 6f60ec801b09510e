#include "cluster/targets.hpp"

#include <algorithm>
#include <set>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/settings.hpp"

namespace sparkops::cluster {
namespace {

/// With no kind where the word names none.
Target target_of_type(const model::Kinds& kinds, std::string_view word, const std::string& ns) {
  Target target{.kind = kind_named(kinds, word), .ns = ns};
  if (const model::Kind* other = opt_in_kind_named(kinds, word); other != target.kind) target.namesake = other;
  return target;
}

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
  for (const model::Kind* kind : standard_kinds(kinds)) {
    const api::Type& type = kind->info().type;
    if (name == type.kind || (group == type.group && text::nearest(name, {std::string(type.kind)}))) {
      throw Error(Fault::Input, document.locate("kind"),
                  fmt::format("there is no {} in {}; did you mean {} in {}?", name,
                              json::text(document.value, "apiVersion"), type.kind, type.api_version()));
    }
  }
  return nullptr;
}

bool is_chosen(const FileChoice& choice, const model::Kind& kind, const Json& object) {
  if (choice.named.empty())
    return !kind.info().is_opt_in || (kind.recognises(object) && std::ranges::count(choice.joining(), &kind) > 0);
  return std::ranges::any_of(choice.named, [&](const Target& target) {
    return target.names(&kind) &&
           (target.name.empty() ? kind.recognises(object) : target.name == json::text(object, "metadata.name"));
  });
}

void note_skipped(const Console& console, std::vector<std::string> skipped, const std::set<std::string>& opt_in) {
  constexpr std::size_t most_named = 8;
  const std::size_t more = skipped.size() - std::min(skipped.size(), most_named);
  skipped.resize(skipped.size() - more);
  if (!skipped.empty())
    console.note(fmt::format("skipping {}{}, which `kubectl apply` is for", text::join(skipped),
                             more > 0 ? fmt::format(" and {} more", more) : ""));
  if (!opt_in.empty())
    console.note(fmt::format("to include them, name the type beside -f, or add --kinds={}",
                             text::join({opt_in.begin(), opt_in.end()}, ",")));
}

void require_chosen(const model::Kinds& kinds, const FileChoice& choice, const std::vector<Target>& found,
                    const std::string& files) {
  for (const Target& wanted : choice.named) {
    const auto is_it = [&](const Target& one) {
      return wanted.names(one.kind) && (wanted.name.empty() || wanted.name == one.name);
    };
    if (std::ranges::none_of(found, is_it))
      throw Error(Fault::Input, files,
                  "has no " + wanted.kind->info().type.word() +
                      (wanted.name.empty() ? " that this plugin handles" : "/" + wanted.name));
  }
  if (found.empty())
    throw Error(Fault::Input, files, "has no " + text::join(type_words(standard_kinds(kinds)), " or "));
}

}  // namespace

std::vector<std::string> type_words(const model::Kinds& kinds) {
  std::vector<std::string> words;
  for (const model::Kind* kind : kinds) words.push_back(kind->info().type.word());
  return words;
}

model::Kinds standard_kinds(model::Kinds kinds) {
  std::erase_if(kinds, [](const model::Kind* kind) { return kind->info().is_opt_in; });
  return kinds;
}

const model::Kind* opt_in_kind_named(const model::Kinds& kinds, std::string_view word) {
  const auto found = std::ranges::find_if(
      kinds, [&](const model::Kind* kind) { return kind->info().is_opt_in && kind_named({kind}, word) != nullptr; });
  return found == kinds.end() ? nullptr : *found;
}

model::Kinds joining_kinds(const model::Kinds& kinds, const std::vector<std::string>& words) {
  model::Kinds opt_in = kinds;
  std::erase_if(opt_in, [](const model::Kind* kind) { return !kind->info().is_opt_in; });
  model::Kinds joining;
  for (const std::string& word : words) {
    if (word == "all") return opt_in;
    if (const model::Kind* kind = kind_named(opt_in, word)) {
      joining.push_back(kind);
    } else if (kind_named(kinds, word) == nullptr) {
      throw Error(Fault::Input, "",
                  fmt::format("{} (--kinds) takes all, or some of {}, and has \"{}\"", kinds_setting,
                              text::join(type_words(opt_in)), word));
    }
  }
  return joining;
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
  const Target common = target_of_type(kinds, words.empty() || text::contains(words[0], "/") ? "" : words[0], ns);
  const std::size_t first_name = common.kind != nullptr ? 1 : 0;
  if (words.size() == first_name) return {common};

  std::vector<Target> targets;
  for (std::size_t index = first_name; index < words.size(); ++index) {
    Target target = common;
    target.name = words[index];
    if (text::contains(target.name, "/")) {
      const auto [type, name] = text::cut(words[index], '/');
      target = target_of_type(kinds, type, ns);
      target.name = name;
      if (target.kind == nullptr) throw unknown_type(kinds, type);
    }
    if (!api::is_dns_name(target.name))
      throw Error(Fault::Usage, "", fmt::format("\"{}\" is not the name of a resource", words[index]),
                  "Give NAME or TYPE/NAME, such as sparkconnect/demo.");
    targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<Target> targets_in_files(const Console& console, const model::Kinds& kinds,
                                     const std::vector<std::string>& files, const std::string& ns, bool ns_is_explicit,
                                     const FileChoice& choice) {
  std::vector<Target> targets;
  std::set<std::string> opt_in;
  std::vector<std::string> skipped;
  std::set<api::Ref> seen;
  for (const std::string& file : files) {
    for (manifest::Document& document : manifest::load(file)) {
      const model::Kind* kind = kind_of_document(kinds, document);
      if (kind == nullptr || !is_chosen(choice, *kind, document.value)) {
        skipped.push_back(text::lower(json::text(document.value, "kind")) + "/" +
                          json::text(document.value, "metadata.name"));
        if (kind != nullptr && choice.named.empty() && kind->recognises(document.value))
          opt_in.insert(kind->info().type.word());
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
      targets.push_back({kind, ref.ns, ref.name, std::make_shared<const manifest::Document>(std::move(document))});
    }
  }
  note_skipped(console, std::move(skipped), opt_in);
  require_chosen(kinds, choice, targets, text::join(files));
  return targets;
}

}  // namespace sparkops::cluster
