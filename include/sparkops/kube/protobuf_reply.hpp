#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The API server encodes pods as protobuf in a fraction of the time that JSON takes it. They are turned into JSON
/// here, so that there is one way to read a pod. Each function throws Fault::Failed for bytes that are no message.
namespace sparkops::kube {

inline constexpr std::string_view protobuf_type = "application/vnd.kubernetes.protobuf";

/// The message within a reply's envelope. Empty for a body that has none, as JSON does not.
std::optional<std::string_view> protobuf_in(std::string_view body);

/// Writes a "Pod" or a "Status" over `json`. False where it has a field that this release does not know.
bool protobuf_to_json(std::string_view type, std::string_view message, std::string& json);

}  // namespace sparkops::kube
