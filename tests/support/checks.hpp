#pragma once

#include <gmock/gmock.h>

#include <random>
#include <regex>
#include <string>

#include "sparkops/base/error.hpp"
#include "sparkops/model/plan.hpp"

namespace sparkops::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// GoogleTest's own patterns have no groups or classes on Windows.
MATCHER_P(HasMatch, pattern, "") {  // NOLINT(readability-identifier-naming)
  return std::regex_search(arg, std::regex(pattern));
}

/// What `work` throws, with its hint. Empty when it throws nothing.
template <typename Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what() + (" " + error.hint());
  }
  return {};
}

/// The plan's notes and refusals, as one text.
inline std::string remarks_of(const model::Plan& plan) {
  std::string text;
  for (const model::Note& note : plan.notes) text += note.text + "\n";
  for (const auto* refusals : {&plan.refusals, &plan.route_refusals}) {
    for (const model::Refusal& refusal : *refusals) text += "refused: " + refusal.cause + " " + refusal.hint + "\n";
  }
  for (const model::Refusal& route : plan.withheld) text += "held back: " + route.cause + " " + route.hint + "\n";
  return text;
}

/// Text made of pieces that parsers trip over.
inline std::string awkward_text(std::mt19937& random) {
  static const std::vector<std::string> pieces{"a",  "yes",  "0644", "1.10", " ",  "\n", "\t", ": ", " #",
                                               "'",  "\"",   "\\",   "-",    "=",  "{",  "]",  ",",  "é",
                                               "😀", "\x01", "$x",   "null", "<<", "~",  "&",  "!"};
  std::string text;
  for (auto length = random() % 6; length > 0; --length) text += pieces[random() % pieces.size()];
  return text;
}

inline Json awkward_value(std::mt19937& random, int depth = 0) {
  const auto shape = random() % (depth < 3 ? 6 : 3);
  if (shape == 0) return static_cast<int>(random() % 2000) - 1000;
  if (shape < 3) return awkward_text(random);
  Json value = shape == 3 ? Json::array() : Json::object();
  for (auto size = random() % 4; size > 0; --size)
    (value.is_array() ? value.emplace_back() : value[awkward_text(random)]) = awkward_value(random, depth + 1);
  return value;
}

}  // namespace sparkops::testing
