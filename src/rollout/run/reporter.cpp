#include "rollout/run/reporter.hpp"

#include <utility>

namespace sparkops::rollout {

Reporter::Reporter(const cluster::Session& session)
    : console_(session.console),
      is_verbose_(session.is_verbose),
      runtime_(session.runtime()),
      last_line_(runtime_.now()),
      task_(runtime_.start([this] { break_silences(); })) {}

Reporter::~Reporter() {
  ending_ = true;
  runtime_.wake();
}

void Reporter::notes(const std::vector<model::Note>& notes) {
  for (const model::Note& one : notes) one.severity == model::Severity::Warning ? warning(one.text) : note(one.text);
}

void Reporter::waiting_for(const std::string& what) {
  constexpr std::chrono::seconds between_reminders(20);
  const bool is_new = std::exchange(awaited_, what) != what;
  if (!is_new && runtime_.since(reminded_) < between_reminders) return;
  reminded_ = runtime_.now();
  print(&Console::waiting, (is_new ? "waiting for " : "still waiting for ") + what);
}

void Reporter::print(Style style, std::string_view text) {
  (console_.*style)(text);
  last_line_ = runtime_.now();
}

void Reporter::print_once(Style style, const std::string& text) {
  if (printed_.insert(text).second) print(style, text);
}

void Reporter::break_silences() {
  constexpr Duration longest_silence = std::chrono::seconds(28);
  while (!runtime_.wait(longest_silence - runtime_.since(last_line_), [this] { return ending_.load(); })) {
    if (runtime_.since(last_line_) >= longest_silence) print(&Console::waiting, "waiting for the cluster to answer");
  }
}

}  // namespace sparkops::rollout
