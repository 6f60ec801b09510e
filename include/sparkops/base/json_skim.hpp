#pragma once

#include <functional>
#include <string_view>

/// Cuts JSON text into its parts without parsing them, so that a large list can be decoded an item at a time and
/// most of an item never is. nlohmann/json cannot give the text of a value. Malformed text throws Fault::Input.
namespace sparkops::json {

/// Keys are given as written, without their quotes.
void skim_object(std::string_view text, const std::function<void(std::string_view key, std::string_view value)>& visit);
/// `null` has no items.
void skim_array(std::string_view text, const std::function<void(std::string_view item)>& visit);

}  // namespace sparkops::json
