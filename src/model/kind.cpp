#include "sparkops/model/kind.hpp"

namespace sparkops::model {

Json SuspendField::set_in(Json spec) const {
  json::place(spec, path) = value;
  return spec;
}

Json SuspendField::lifted_from(Json spec, const Json& before) const {
  if (!before.is_null()) {
    json::place(spec, path) = before;
    return spec;
  }
  json::erase(spec, path);
  // A map at the top of the spec stays, since the CRD may require it.
  for (std::string parent = path.substr(0, path.rfind('.'));
       parent.find('.') != std::string::npos && json::is_blank(json::at(spec, parent));
       parent.resize(parent.rfind('.')))
    json::erase(spec, parent);
  return spec;
}

}  // namespace sparkops::model
