#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "sparkops/base/json.hpp"

namespace sparkops {

/// A Kubernetes resource quantity. Like the API server, it rounds up to a thousandth.
class Quantity {
 public:
  Quantity() = default;
  static std::optional<Quantity> parse(std::string_view text);
  /// From a JSON string or number.
  static std::optional<Quantity> from_json(const Json& value);

  /// Rounded up to whole units.
  [[nodiscard]] std::int64_t units() const;
  [[nodiscard]] bool positive() const { return milli_ > 0; }
  [[nodiscard]] double to_double() const { return static_cast<double>(milli_) / 1000; }
  /// One spelling for each value: "500m", "2", "1536Mi".
  [[nodiscard]] std::string str() const;

  friend Quantity operator+(Quantity left, Quantity right) { return Quantity(left.milli_ + right.milli_); }
  friend Quantity operator-(Quantity left, Quantity right) { return Quantity(left.milli_ - right.milli_); }
  friend Quantity operator*(Quantity left, int times) { return Quantity(left.milli_ * times); }
  friend auto operator<=>(const Quantity&, const Quantity&) = default;

 private:
  __extension__ using Milli = __int128;
  explicit Quantity(Milli milli) : milli_(milli) {}

  Milli milli_ = 0;
};

}  // namespace sparkops
