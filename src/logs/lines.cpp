#include "logs/lines.hpp"

namespace sparkops::logs {

void LineSplitter::feed(std::string_view piece) {
  while (!piece.empty()) {
    const std::size_t size = std::min({piece.find('\n'), piece.size(), longest_line - pending_.size()});
    pending_ += piece.substr(0, size);
    piece.remove_prefix(size);
    if (piece.empty()) return;
    const bool ends = piece.front() == '\n';
    if (ends) piece.remove_prefix(1);
    take_(pending_, std::exchange(continues_, !ends));
    pending_.clear();
  }
}

void LineSplitter::finish() {
  if (!pending_.empty()) feed("\n");
}

std::optional<Time> Cursor::resume_at() const {
  return first_ ? std::optional(second_) : std::nullopt;
}

LineSplitter Cursor::begin_stream() {
  repeats_ = shown_;
  is_catching_up_ = first_.has_value();
  return LineSplitter([this](std::string_view line, bool continues_last) { take(line, continues_last); });
}

void Cursor::take(std::string_view line, bool continues_last) {
  const std::size_t space = continues_last ? 0 : std::min(line.find(' '), line.size());
  if (!continues_last) stamp_ = line.substr(0, space);
  const std::optional<Time> time = parse_time(stamp_);
  // The kubelet reports its own trouble in the body, with no timestamp.
  if (!time) return show_({.text = std::string(line), .is_gap = true});

  const std::size_t hash = std::hash<std::string_view>()(line);
  if (const auto repeat = repeats_.find(hash); repeat != repeats_.end()) {
    repeats_.erase(repeat);
    return;
  }
  if (is_catching_up_ && *time < first_) return;  // --tail had left it out.
  if (std::exchange(is_catching_up_, false) && last_ && repeats_.contains(*last_))
    show_({.text = "lines may be missing here: the log was rotated while it could not be read", .is_gap = true});

  const Time second = std::chrono::floor<std::chrono::seconds>(*time);
  if (second > second_) shown_.clear();
  second_ = std::max(second_, second);
  // Output and errors are stamped apart, so a line can be a little older than the one before it.
  if (second == second_) {
    shown_.insert(hash);
    last_ = hash;
  }
  if (!first_) first_ = time;
  show_({stamp_, std::string(line.substr(continues_last ? 0 : std::min(space + 1, line.size())))});
}

}  // namespace sparkops::logs
