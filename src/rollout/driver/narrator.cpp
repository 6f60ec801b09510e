#include "rollout/driver/narrator.hpp"

#include <array>

namespace sparkops::rollout {

Narrator::Narrator(const cluster::Session& session)
    : console_(session.console),
      runtime_(session.runtime()),
      spoke_(runtime_.now()),
      task_(runtime_.start([this] { break_silences(); })) {}

Narrator::~Narrator() {
  ending_ = true;
  runtime_.wake();
}

void Narrator::say(const act::Say& line) {
  constexpr std::array by_tone{&Console::action,  &Console::waiting, &Console::success,
                               &Console::failure, &Console::warning, &Console::note};
  (console_.*by_tone.at(static_cast<std::size_t>(line.tone)))(line.text);
  spoke_ = runtime_.now();
}

void Narrator::break_silences() {
  constexpr Duration longest_silence = std::chrono::seconds(28);
  while (!runtime_.wait(longest_silence - runtime_.since(spoke_), [this] { return ending_.load(); })) {
    if (runtime_.since(spoke_) >= longest_silence) say({act::Say::Tone::Waiting, "waiting for the cluster to answer"});
  }
}

}  // namespace sparkops::rollout
