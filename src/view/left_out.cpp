#include "sparkops/view/left_out.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::view {

std::vector<std::string> describe_left_out(const std::vector<judge::LeftOut>& left_out) {
  std::vector<std::string> lines;
  std::map<std::string, std::vector<std::string>> forbidden;  // By namespace.
  for (const judge::LeftOut& one : left_out) {
    if (one.is_forbidden) {
      forbidden[one.ns].push_back(one.type.resource());
    } else {
      lines.push_back(one.cause + ", so it is left out");
    }
  }
  for (const auto& [ns, types] : forbidden)
    lines.push_back(fmt::format("you cannot list {} {}, so {} left out", text::join(types),
                                ns.empty() ? "across the cluster" : "in namespace " + ns,
                                types.size() == 1 ? "that kind is" : "those kinds are"));
  return lines;
}

Json left_out_data(const std::vector<judge::LeftOut>& left_out) {
  Json list = Json::array();
  for (const judge::LeftOut& one : left_out)
    list.push_back(
        {{"apiVersion", one.type.api_version()}, {"kind", one.type.kind}, {"namespace", one.ns}, {"cause", one.cause}});
  return list;
}

}  // namespace sparkops::view
