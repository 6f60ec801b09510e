#pragma once

#include <bitset>
#include <vector>

#include "sparkops/api/object.hpp"
#include "sparkops/base/time_zone.hpp"

namespace sparkops::model {

/// When a rollout may begin to disrupt. It is open whenever its zone's clocks show one of its times, so an hour that
/// they skip does not count, and one that they repeat counts twice.
class Window {
 public:
  /// "Sat 02:00-06:00 Europe/Berlin", several of those with semicolons between, or "always". Throws Fault::Input, with
  /// a cause that follows the setting's name.
  static Window parse(std::string_view text);
  /// By the resource's annotation, if it has one. Throws Fault::Input.
  static std::optional<Window> of(const api::Metadata& resource);

  [[nodiscard]] bool is_open(Time time) const;
  /// The first whole minute after `time` at which it is open.
  [[nodiscard]] Time next_opening(Time time) const;
  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  struct Span {
    std::bitset<7> days;  // Those on which it begins, from Monday.
    std::chrono::minutes start;
    std::chrono::minutes length;
    WallClock clock;
  };

  static Span parse_span(std::string_view text);

  std::string text_ = "always";
  std::vector<Span> spans_;
};

}  // namespace sparkops::model
