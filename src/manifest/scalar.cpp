#include "manifest/scalar.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "sparkops/base/text.hpp"

namespace sparkops::manifest {
namespace {

std::optional<Json> as_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int base = text.size() > 1 && text.starts_with('0') ? 8 : 10;
  const std::string prefix = text::lower(text.substr(0, 2));
  if (text::is_one_of(prefix, {"0x", "0o", "0b"})) {
    if (prefix != "0o") base = prefix == "0x" ? 16 : 2;
    text.remove_prefix(2);
  }
  std::uint64_t size = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, size, base);
  if (error != std::errc() || end != last) return std::nullopt;
  constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
  if (!negative) return size <= largest ? Json(static_cast<std::int64_t>(size)) : Json(size);
  if (size > largest + 1) return std::nullopt;
  return Json(static_cast<std::int64_t>(0 - size));
}

std::optional<Json> as_float(const std::string& text) {
  if (text.find_first_not_of("0123456789+-.eE") != std::string::npos) return std::nullopt;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (end == text.c_str() || *end != '\0' || !std::isfinite(number)) return std::nullopt;
  // kubectl passes through JSON, where 3.0 is written 3.
  if (number == std::trunc(number) && std::abs(number) < 9e18) return Json(static_cast<std::int64_t>(number));
  return Json(number);
}

}  // namespace

std::optional<Json> type_scalar(std::string_view text) {
  if (text::is_one_of(text, {"", "~", "null", "Null", "NULL"})) return Json();
  if (text::is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"}))
    return Json(true);
  if (text::is_one_of(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"}))
    return Json(false);
  if (text.find_first_of("+-.0123456789") != 0) return Json(text);

  const std::string_view unsigned_text = text.substr(text.find_first_of("+-") == 0 ? 1 : 0);
  if (text::is_one_of(unsigned_text, {".inf", ".Inf", ".INF"}) || text::is_one_of(text, {".nan", ".NaN", ".NAN"}))
    return std::nullopt;
  std::string digits(text);
  if (!text.starts_with('.')) std::erase(digits, '_');
  if (auto integer = as_integer(digits)) return integer;
  if (auto number = as_float(digits)) return number;
  return Json(text);
}

}  // namespace sparkops::manifest
