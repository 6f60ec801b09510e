#include "sparkops/base/quantity.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops {
namespace {

struct Scale {
  int tens = 0;
  int twos = 0;
};

constexpr std::array<std::string_view, 6> binary_suffixes{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

std::optional<Scale> scale_of(std::string_view suffix) {
  constexpr std::array<std::string_view, 10> decimal_suffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  if (const auto found = std::ranges::find(decimal_suffixes, suffix); found != decimal_suffixes.end()) {
    return Scale{.tens = 3 * static_cast<int>(found - decimal_suffixes.begin()) - 9};
  }
  if (const auto found = std::ranges::find(binary_suffixes, suffix); found != binary_suffixes.end()) {
    return Scale{.twos = 10 * static_cast<int>(found - binary_suffixes.begin()) + 10};
  }
  if (!suffix.starts_with('e') && !suffix.starts_with('E')) return std::nullopt;
  const auto exponent = text::to_integer(suffix.substr(suffix.substr(1).starts_with('+') ? 2 : 1));
  if (!exponent) return std::nullopt;
  return Scale{.tens = static_cast<int>(std::clamp<std::int64_t>(*exponent, -100, 100))};
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  constexpr std::size_t most_digits = 19;
  constexpr Milli largest = Milli{std::numeric_limits<std::int64_t>::max()} * 1000;

  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto [whole, fraction] = text::cut(number, '.');
  const std::string digits = whole + fraction;
  const auto scale = scale_of(text.substr(number.size()));
  if (!scale || digits.empty() || digits.size() > most_digits || text::contains(fraction, ".")) return std::nullopt;

  Milli milli = 0;
  for (const char digit : digits) milli = milli * 10 + (digit - '0');
  milli *= Milli{1} << scale->twos;
  int tens = scale->tens + 3 - static_cast<int>(fraction.size());
  for (; tens > 0 && milli <= largest; --tens) milli *= 10;
  for (; tens < 0; ++tens) milli = (milli + 9) / 10;
  milli = std::min(milli, largest);
  return Quantity(negative ? -milli : milli);
}

std::optional<Quantity> Quantity::from_json(const Json& value) {
  return value.is_string() || value.is_number() ? parse(json::display(value)) : std::nullopt;
}

std::int64_t Quantity::units() const {
  return static_cast<std::int64_t>((milli_ > 0 ? milli_ + 999 : milli_) / 1000);
}

std::string Quantity::str() const {
  if (milli_ % 1000 != 0) return fmt::format("{}m", milli_);
  Milli amount = milli_ / 1000;
  std::string_view suffix;
  for (const std::string_view larger : binary_suffixes) {
    if (amount == 0 || amount % 1024 != 0) break;
    amount /= 1024;
    suffix = larger;
  }
  return fmt::format("{}{}", amount, suffix);
}

}  // namespace sparkops
