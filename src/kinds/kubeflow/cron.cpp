#include "kinds/kubeflow/cron.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/time.hpp"

namespace sparkops::kubeflow {
namespace {

struct Field {
  const char* name;
  int least;
  int most;
  const char* words = "";  // The names of its values, starting with the lowest.

  [[nodiscard]] std::optional<std::int64_t> value_of(const std::string& word) const {
    const std::vector<std::string> names = text::split(words, ' ');
    const auto named = std::ranges::find(names, text::lower(word));
    return named != names.end() ? least + (named - names.begin()) : text::to_integer(word);
  }

  /// One item of its list: "*", "5", "1-5", or any of them with "/STEP".
  [[nodiscard]] bool takes(const std::string& item) const {
    const auto [range, step] = text::cut(item, '/');
    if (range != item && text::to_integer(step).value_or(0) <= 0) return false;
    const auto [low, high] = text::cut(range, '-');
    if (text::is_one_of(low, {"*", "?"})) return true;
    const auto first = value_of(low);
    const auto last = low == range ? first : value_of(high);
    return first >= least && last >= first && last <= most;
  }
};

constexpr std::array<Field, 5> fields{{{"minute", 0, 59},
                                       {"hour", 0, 23},
                                       {"day of the month", 1, 31},
                                       {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                       {"day of the week", 0, 6, "sun mon tue wed thu fri sat"}}};

bool names_zone(std::string_view schedule) {
  return text::starts_with_any(schedule, {"TZ=", "CRON_TZ="});
}

std::string fault_in_descriptor(std::string_view descriptor) {
  constexpr std::string_view every = "@every ";
  if (descriptor.starts_with(every)) {
    const std::string_view period = descriptor.substr(every.size());
    // Go's durations have no unit for days, and allow no bare number.
    const bool is_valid = parse_duration(period) && !text::contains_any(period, {"d", " "}) && period.back() > '9';
    return is_valid ? "" : "needs a duration after @every, in hours, minutes or seconds, such as 1h30m";
  }
  return text::is_one_of(descriptor, {"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"})
             ? ""
             : "must be one of @yearly, @monthly, @weekly, @daily, @hourly and @every DURATION, where it starts with @";
}

}  // namespace

std::string fault_in_schedule(std::string_view schedule) {
  const std::string rest(text::trim(names_zone(schedule) ? text::cut(schedule, ' ').second : std::string(schedule)));
  if (rest.empty()) return "is required";
  if (rest.starts_with('@')) return fault_in_descriptor(rest);
  std::istringstream stream(rest);
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  if (words.size() != fields.size())
    return fmt::format("has {}, and needs 5: minute, hour, day of the month, month and day of the week",
                       text::count(words.size(), "field"));
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const Field& field = fields.at(index);
    for (const std::string& item : text::split(words[index], ',')) {
      if (!item.empty() && !field.takes(item))
        return fmt::format("has \"{}\" for the {}, which takes values from {} to {}, ranges, steps or *", item,
                           field.name, field.least, field.most);
    }
  }
  return {};
}

std::string time_zone_in(std::string_view schedule) {
  return names_zone(schedule) ? text::cut(text::cut(schedule, ' ').first, '=').second : "";
}

}  // namespace sparkops::kubeflow
