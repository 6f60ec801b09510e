#include <algorithm>
#include <filesystem>

#include "manifest/encoding.hpp"
#include "manifest/readers.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::manifest {
namespace {

Document item_of(Document& list, std::size_t index) {
  Document item{.value = std::move(list.value["items"][index]), .source = list.source};
  const std::string path = fmt::format("items[{}]", index);
  for (auto line = list.lines.lower_bound(path); line != list.lines.end() && line->first.starts_with(path); ++line) {
    item.lines.emplace(line->first.substr(std::min(line->first.size(), path.size() + 1)), line->second);
  }
  // The items of a typed list, as the API serves it, may leave out their type.
  const std::string kind = json::text(list.value, "kind");
  if (item.value.is_object() && !item.value.contains("kind") && kind.size() > 4 && kind.ends_with("List")) {
    item.value["kind"] = kind.substr(0, kind.size() - 4);
    item.value.emplace("apiVersion", json::text(list.value, "apiVersion"));
  }
  return item;
}

void add_objects(Document document, std::vector<Document>& objects) {
  constexpr const char* hint = "Each document must be a Kubernetes object, with apiVersion, kind and metadata.";
  if (!document.value.is_object()) throw Error(Fault::Input, document.locate(), "is not an object", hint);
  if (document.value.contains("items")) {
    const std::size_t size = json::list(document.value, "items").size();
    for (std::size_t index = 0; index < size; ++index) add_objects(item_of(document, index), objects);
    return;
  }
  for (const char* field : {"apiVersion", "kind"}) {
    if (json::text(document.value, field).empty())
      throw Error(Fault::Input, document.locate(), fmt::format("has no {}", field), hint);
  }
  objects.push_back(std::move(document));
}

std::vector<std::string> files_at(const std::string& path) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const bool is_manifest = text::is_one_of(entry.path().extension().string(), {".yaml", ".yml", ".json"});
    if (is_manifest && !entry.is_directory()) files.push_back(entry.path().string());
  }
  if (error) throw Error(Fault::Input, path, "cannot read it: " + error.message());
  if (files.empty()) throw Error(Fault::Input, path, "has no .yaml, .yml or .json file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::string Document::locate(std::string_view path) const {
  for (;;) {
    if (const auto found = lines.find(path); found != lines.end()) return fmt::format("{}:{}", source, found->second);
    if (path.empty()) return source;
    const std::size_t parent = path.find_last_of(".[");
    path = path.substr(0, parent == std::string_view::npos ? 0 : parent);
  }
}

std::vector<Document> parse(std::string_view bytes, const std::string& source) {
  const std::string text = to_plain_text(bytes, source);
  // JSON first, because yaml-cpp rejects its surrogate pairs.
  auto documents = read_json(text, source);
  return documents ? std::move(*documents) : read_yaml(text, source);
}

Json parse_value(std::string_view bytes, const std::string& source) {
  std::vector<Document> documents = parse(bytes, source);
  return documents.empty() ? Json() : std::move(documents.front().value);
}

std::vector<Document> load(const std::string& path) {
  if (text::starts_with_any(path, {"http://", "https://"})) {
    throw Error(Fault::Input, path, "is a URL, and -f reads only files",
                "Pipe it in: curl -fsSL URL | kubectl sparkops ... -f -");
  }
  std::vector<Document> objects;
  for (const std::string& file : files_at(path)) {
    for (Document& document : parse(system::read_file(file), file == "-" ? "stdin" : file))
      add_objects(std::move(document), objects);
  }
  return objects;
}

}  // namespace sparkops::manifest
