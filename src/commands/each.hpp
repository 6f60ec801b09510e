#pragma once

#include <thread>

#include "sparkops/base/parallel.hpp"
#include "sparkops/commands/context.hpp"

namespace sparkops::commands {

inline constexpr const char* nothing_here = "there is no Spark or Ray resource here";

inline std::size_t processors() {
  return std::max(1U, std::thread::hardware_concurrency());
}

/// Works on each resource. A failure does not block the others: its error is printed, and returned at its index. If the
/// only resource was named, its error is thrown instead, unless the output is JSON or YAML.
template <typename Work>
std::vector<std::optional<Error>> for_each_resource(const Context& context, std::vector<judge::Resource>& resources,
                                                    std::size_t threads, const Work& work) {
  std::vector<std::optional<Error>> errors(resources.size());
  for_each_index(resources.size(), threads, [&](std::size_t index) {
    try {
      work(index);
    } catch (const Error& error) {
      const bool is_item = error.fault() != Fault::Usage && !context.prints_text();
      if ((resources.size() == 1 && resources[0].named && !is_item) || error.fault() == Fault::Interrupted) throw;
      errors[index] = error;
      context.console().error(error.what(), error.hint());
    }
  });
  return errors;
}

inline bool any_failed(const std::vector<std::optional<Error>>& errors) {
  return std::ranges::any_of(errors, [](const std::optional<Error>& error) { return error.has_value(); });
}

}  // namespace sparkops::commands
