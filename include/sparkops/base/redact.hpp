#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Masks credentials in text, in time that is linear in its length. For what has a structure, see `mask`.
namespace sparkops::redact {

inline constexpr std::string_view mask = "***";

/// Whether a setting, flag or variable of this name holds a credential.
bool is_sensitive(std::string_view name);
/// Whether a value is a plain switch, such as "true" or "none". Those are shown whatever the setting's name.
bool is_switch(std::string_view value);

/// While it lives, the settings and variables that a job's spark.redaction.regex names are sensitive on this thread.
/// Only the pattern's literal words are matched, in their order. That masks no less, and no pattern makes it slow.
class AlsoSensitive {
 public:
  explicit AlsoSensitive(std::string_view regex);
  AlsoSensitive(const AlsoSensitive&) = delete;
  AlsoSensitive& operator=(const AlsoSensitive&) = delete;
  ~AlsoSensitive();

 private:
  std::size_t earlier_;
};

/// Masks a message, ours or a server's. "secret/demo-token: not found" is taken for an object and a cause, and is
/// shown.
std::string text(std::string_view message);
/// A script, a settings file or a log. The result has the same lines, and masks each that may continue a credential.
std::string content(std::string_view text);
/// SQL, with a question mark for each literal, and no comments.
std::string statement(std::string_view sql);

}  // namespace sparkops::redact
