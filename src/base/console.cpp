#include "sparkops/base/console.hpp"

#include <mutex>
#include <ostream>

#include "sparkops/base/redact.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/platform/terminal.hpp"

namespace sparkops {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

std::string coloured(bool enabled, Colour colour, std::string text) {
  const auto wrap = [&](const char* code) {
    return enabled ? "\033[" + std::string(code) + "m" + text + "\033[0m" : text;
  };
  switch (colour) {
    case Colour::Red:
      return wrap("31");
    case Colour::Green:
      return wrap("32");
    case Colour::Yellow:
      return wrap("33");
    case Colour::Cyan:
      return wrap("36");
    case Colour::Bold:
      return wrap("1");
    case Colour::Dim:
      return wrap("2");
    case Colour::Plain:
      break;
  }
  return text;
}

}  // namespace

Terminal Terminal::detect() {
  const bool capable = system::variable("TERM") != "dumb";
  const bool colour = system::variable("NO_COLOR").empty();
  const bool out = capable && platform::takes_escapes(stdout);
  const bool err = capable && platform::takes_escapes(stderr);
  return {.colour_out = out && colour, .colour_err = err && colour, .live_out = out, .live_err = err};
}

struct Console::Shared {
  std::recursive_mutex mutex;
  std::string footer;
  Stopwatch silence;
  std::string awaited;  // The last line, if it told of a wait.
  Stopwatch wait;
};

Console::Console(std::ostream& out, std::ostream& err, Terminal terminal)
    : out_(&out), err_(&err), terminal_(terminal), shared_(std::make_shared<Shared>()) {}

Console Console::prefixed(std::string prefix) const {
  Console copy = *this;
  copy.prefix_ = std::move(prefix);
  return copy;
}

std::string Console::paint(Colour colour, std::string_view text) const {
  return coloured(terminal_.colour_out, colour, text::printable(text));
}

void Console::action(std::string_view text) const {
  line(Colour::Cyan, "►", text);
}
void Console::waiting(std::string_view text) const {
  line(Colour::Yellow, "◎", text);
  const std::scoped_lock lock(shared_->mutex);
  shared_->awaited = prefix_ + std::string(text);
  shared_->wait = {};
}
void Console::success(std::string_view text) const {
  line(Colour::Green, "✔", text);
}
void Console::failure(std::string_view text) const {
  line(Colour::Red, "✗", text);
}
void Console::warning(std::string_view text) const {
  line(Colour::Yellow, "Warning:", text);
}
void Console::note(std::string_view text) const {
  line(Colour::Dim, "Note:", text);
}

void Console::error(std::string_view text, std::string_view hint) const {
  line(Colour::Red, "error:", hint.empty() ? std::string(text) : std::string(text) + "\n" + std::string(hint));
}

void Console::break_silence(Duration longest, std::string_view or_else) const {
  const std::scoped_lock lock(shared_->mutex);
  if (!shared_->silence.exceeded(longest)) return;
  const std::string awaited = shared_->awaited;
  const std::string lasted = format_duration(std::chrono::floor<std::chrono::seconds>(shared_->wait.elapsed()));
  if (!awaited.empty() || !or_else.empty())
    line(Colour::Yellow, "◎", awaited.empty() ? std::string(or_else) : awaited + " (" + lasted + " so far)");
  shared_->awaited = awaited;
}

void Console::example(std::string_view text) const {
  const std::scoped_lock lock(shared_->mutex);
  *err_ << text::printable(text) + "\n" << std::flush;
}

void Console::footer(std::string_view text) const {
  if (!terminal_.live_err) return;
  const std::scoped_lock lock(shared_->mutex);
  shared_->footer = text::printable(text);
  *err_ << erase_line << shared_->footer << std::flush;
}

void Console::line(Colour colour, std::string_view mark, std::string_view text) const {
  const std::string body = text::replace_all(text::printable(prefix_ + redact::text(text)), "\n", "\n  ");
  const std::scoped_lock lock(shared_->mutex);
  shared_->silence = {};
  shared_->awaited.clear();
  if (!shared_->footer.empty()) *err_ << erase_line;
  *err_ << coloured(terminal_.colour_err, colour, std::string(mark)) + " " + body + "\n" + shared_->footer
        << std::flush;
}

}  // namespace sparkops
