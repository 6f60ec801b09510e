// Values are compared as they are, and shown as they are masked.
#include <algorithm>
#include <set>

#include "mask/embedded.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/mask/mask.hpp"

namespace sparkops::mask {
namespace {

struct Leaf {
  Json raw;
  Json shown;
};

using Leaves = std::map<std::string, Leaf>;  // By place.

bool has_lines(const Json& value) {
  return value.is_string() && text::contains(text::trim(value.get_ref<const std::string&>()), "\n");
}

bool is_flag(const Json& word) {
  const std::string flag = text::cut(json::text(word), '=').first;
  return (flag.starts_with("--") || (flag.starts_with('-') && flag.size() == 2)) &&
         !text::contains_any(flag, {" ", "\n"});
}

class Flattener {
 public:
  Leaves leaves;

  /// `shown` has the shape of `raw`, but where a mask stands for all below it.
  void add(const std::string& place, const Json& raw, const Json& shown, int level) {
    if (shown.is_object() && !shown.empty()) {
      for (const auto& [key, child] : json::fields(shown))
        add(place + (text::contains_any(key, {".", "/"}) ? "[" + key + "]" : "." + key), json::member(raw, key), child,
            level);
    } else if (shown.is_array() && std::ranges::any_of(shown, is_flag)) {
      add_arguments(place, raw, shown, level);
    } else if (shown.is_array() &&
               std::ranges::any_of(raw, [](const Json& item) { return item.is_structured() || has_lines(item); })) {
      for (std::size_t index = 0; index < shown.size(); ++index) {
        const std::string name = json::text(shown[index], "name");
        add(unique(fmt::format("{}[{}]", place, name.empty() ? std::to_string(index) : name)), raw[index], shown[index],
            level);
      }
    } else if (const Json embedded = embedded_below(raw, shown, level); !embedded.is_null()) {
      add(place, embedded, masked(embedded, level + 1), level + 1);
    } else if (!raw.is_null()) {
      leaves[place] = {raw, shown};
    }
  }

 private:
  static Json embedded_below(const Json& raw, const Json& shown, int level) {
    return raw.is_string() && shown != redact::mask && level < deepest_embedding ? embedded_in(json::text(raw))
                                                                                 : Json();
  }

  std::string unique(const std::string& place) {
    const int earlier = uses_[place]++;
    return earlier == 0 ? place : fmt::format("{}[{}]", place, earlier);
  }

  void add_arguments(const std::string& place, const Json& raw, const Json& shown, int level) {
    std::size_t position = 0;
    for (std::size_t index = 0; index < shown.size(); ++index) {
      if (!is_flag(shown[index])) {
        add(fmt::format("{}[{}]", place, position++), raw[index], shown[index], level);
        continue;
      }
      std::string name = text::cut(json::text(shown[index]), '=').first;
      const bool takes_next =
          name == json::text(shown[index]) && index + 1 < shown.size() && !is_flag(shown[index + 1]);
      if (takes_next) ++index;
      std::string raw_value = json::display(raw[index]);
      std::string value = json::display(shown[index]);
      const auto cut_name = [&] {
        raw_value = text::cut(raw_value, '=').second;
        return std::exchange(value, text::cut(value, '=').second);
      };
      if (!takes_next) cut_name();
      if (name == "--conf" && text::contains(value, "=")) name += " " + text::cut(cut_name(), '=').first;
      add(unique(fmt::format("{}[{}]", place, name)), raw_value, value, level);
    }
  }

  std::map<std::string, int> uses_;
};

/// The lines that `side` has more often than `other`. That takes linear time, where a true diff may not.
std::vector<Part> lines_only_in(const Leaf& side, const Leaf& other, const std::string& place,
                                std::optional<std::string> Part::* slot) {
  std::map<std::string, int> others;
  for (std::string& line : text::split(json::text(other.raw), '\n')) ++others[std::move(line)];
  const std::vector<std::string> raw = text::split(json::text(side.raw), '\n');
  const std::vector<std::string> shown = text::split(redact::content(json::text(side.raw)), '\n');
  std::vector<Part> parts;
  for (std::size_t index = 0; index < raw.size(); ++index) {
    if (others[raw[index]]-- > 0 || text::trim(raw[index]).empty()) continue;
    parts.emplace_back(Part{fmt::format("{}, line {}", place, index + 1)}).*slot = text::trim(shown.at(index));
  }
  return parts;
}

void compare_lines(const std::string& place, const Leaf& before, const Leaf& after, std::vector<Part>& parts) {
  std::vector<Part> gone = lines_only_in(before, after, place, &Part::before);
  std::vector<Part> come = lines_only_in(after, before, place, &Part::after);
  if (gone.empty() && come.empty()) parts.push_back({place, "its lines in one order or spacing", "in another"});
  for (std::size_t index = 0; gone.size() == come.size() && index < come.size(); ++index) {
    come[index].before = std::move(gone[index].before);
    tell_apart(come[index].before, come[index].after);
  }
  if (gone.size() != come.size()) std::ranges::move(gone, std::back_inserter(parts));
  std::ranges::move(come, std::back_inserter(parts));
}

void compare(const std::string& place, const Leaf& before, const Leaf& after, std::vector<Part>& parts) {
  if (before.raw == after.raw) return;
  const auto is_text = [](const Leaf& leaf) {
    return leaf.raw.is_null() || (leaf.raw.is_string() && leaf.shown != redact::mask);
  };
  if ((has_lines(before.raw) || has_lines(after.raw)) && is_text(before) && is_text(after))
    return compare_lines(place, before, after, parts);
  Part& part = parts.emplace_back(Part{place});
  if (!before.raw.is_null()) part.before = json::display(before.shown);
  if (!after.raw.is_null()) part.after = json::display(after.shown);
  tell_apart(part.before, part.after);
}

Leaves leaves_of(std::string_view path, const Json& value) {
  Flattener flattener;
  flattener.add("", value, field(path, value), 0);
  return std::move(flattener.leaves);
}

bool holds_objects(const Json& value) {
  return value.is_object() || std::ranges::any_of(json::list(value), &Json::is_object);
}

bool is_short(const Json& value) {
  constexpr std::size_t longest = 100;
  return !has_lines(value) && json::display(value).size() <= longest && !text::contains(json::display(value), "\\n");
}

}  // namespace

void tell_apart(std::optional<std::string>& before, std::optional<std::string>& after) {
  if (!before || before != after) return;
  *before += " (before)";
  *after += " (after)";
}

std::vector<Part> changed_parts(std::string_view path, const Json& before, const Json& after) {
  const bool is_whole_item = holds_objects(before) || holds_objects(after);
  if (is_whole_item ? !text::contains(json::dump({before, after}), "\\n") : is_short(before) && is_short(after))
    return {};
  Leaves old_leaves = leaves_of(path, before);
  Leaves new_leaves = leaves_of(path, after);
  std::vector<Part> parts;
  // Where only one of them has a structure, both are text.
  if (before.is_string() && after.is_string() && old_leaves.contains("") != new_leaves.contains("")) {
    compare("", {before, field(path, before)}, {after, field(path, after)}, parts);
    return parts;
  }
  for (const auto& [place, leaf] : new_leaves) old_leaves.try_emplace(place);
  for (const auto& [place, leaf] : old_leaves) compare(place, leaf, new_leaves[place], parts);
  if (parts.empty() && before.is_string()) parts.push_back({"", "its fields in one layout", "in another"});
  if (parts.size() == 1 && parts.front().place.empty() && !has_lines(before) && !has_lines(after)) parts.clear();
  return parts;
}

}  // namespace sparkops::mask
