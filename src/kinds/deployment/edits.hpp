#pragma once

#include "kinds/deployment/server.hpp"

namespace sparkops::deployment {

inline constexpr model::RestartMark restart_mark{"template.metadata.annotations"};

/// Every container with the server's image moves, and the executors' image where the template has it.
model::SpecEdit with_image(const Server& server, Json spec, const std::string& image);

struct ExecutorsLeftBehind {
  std::string cause;
  std::string hint;
  bool may_be_another_release = true;
};
/// Of a server that `with_image` has moved. Empty where it has no executors, or they have its image.
std::optional<ExecutorsLeftBehind> executors_left_behind(const Server& moved, const std::string& old_image,
                                                         bool has_live_executors);

model::SpecEdit with_token_login(const Server& server, Json spec, const std::string& resource);

/// A file's spec, with what the API server has filled into the stored one, and what others own there.
Json completed_from(Json file_spec, const Json& stored_spec);

}  // namespace sparkops::deployment
