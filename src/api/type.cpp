#include "sparkops/api/type.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::api {

std::string Type::name() const {
  return is_namesake ? fmt::format("{}.{}", kind, group) : std::string(kind);
}

std::string Type::word() const {
  return text::lower(name());
}

std::string Type::api_version() const {
  return group.empty() ? std::string(version) : fmt::format("{}/{}", group, version);
}

std::string Type::resource() const {
  return group.empty() ? std::string(plural) : fmt::format("{}.{}", plural, group);
}

std::string Ref::str() const {
  return type.name() + (ns.empty() ? "" : "/" + ns) + (name.empty() ? "" : "/" + name);
}

std::string Ref::brief() const {
  return type.word() + "/" + name;
}

std::string Ref::command(std::string_view words) const {
  return fmt::format("kubectl sparkops {} {} -n {}", words, brief(), ns);
}

std::vector<std::string> unambiguous_names(const std::vector<Ref>& refs) {
  std::vector<std::string> names;
  for (Ref ref : refs) {
    const auto is_namesake = [&](const Ref& other) {
      return other.type.kind == ref.type.kind && other.type.group != ref.type.group;
    };
    ref.type.is_namesake = ref.type.is_namesake || std::ranges::any_of(refs, is_namesake);
    names.push_back(ref.brief());
  }
  return names;
}

}  // namespace sparkops::api
