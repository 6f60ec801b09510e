#include "sparkops/api/type.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::api {

std::string Type::api_version() const {
  return group.empty() ? std::string(version) : fmt::format("{}/{}", group, version);
}

std::string Type::resource() const {
  return group.empty() ? std::string(plural) : fmt::format("{}.{}", plural, group);
}

std::string Ref::str() const {
  return std::string(type.kind) + (ns.empty() ? "" : "/" + ns) + (name.empty() ? "" : "/" + name);
}

std::string Ref::brief() const {
  return text::lower(type.kind) + "/" + name;
}

std::string Ref::command(std::string_view words) const {
  return fmt::format("kubectl sparkops {} {} -n {}", words, brief(), ns);
}

}  // namespace sparkops::api
