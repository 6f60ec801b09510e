#pragma once

#include <unordered_set>

#include "sparkops/logs/logs.hpp"

namespace sparkops::logs {

/// Cuts a stream into lines, and a line that is past the limit into several.
class LineSplitter {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20U;
  using Take = std::function<void(std::string_view line, bool continues_last)>;

  explicit LineSplitter(Take take) : take_(std::move(take)) {}
  void feed(std::string_view piece);
  /// At a proper end, where the last line may lack its newline. After a break, drop the splitter instead.
  void finish();

 private:
  Take take_;
  std::string pending_;
  bool continues_ = false;
};

/// A position in a container's log. The API resumes only at a whole second, so the lines of that second come again. The
/// cursor drops those repeats, and if they do not come it knows that the log was rotated.
class Cursor {
 public:
  explicit Cursor(std::function<void(const Line&)> show) : show_(std::move(show)) {}

  /// Empty until a line was shown.
  [[nodiscard]] std::optional<Time> resume_at() const;
  /// For the body of a request with timestamps, from `resume_at`.
  LineSplitter begin_stream();
  /// What follows is another run's log, which has none of the lines so far.
  void turn_to_next_run() { last_.reset(); }

 private:
  void take(std::string_view line, bool continues_last);

  std::function<void(const Line&)> show_;
  std::string stamp_;  // Of the line at hand.
  std::optional<Time> first_;
  Time second_;                                   // The latest second that any line was in.
  std::unordered_multiset<std::size_t> shown_;    // Hashes of that second's lines.
  std::unordered_multiset<std::size_t> repeats_;  // Those of them that this stream has yet to repeat.
  std::optional<std::size_t> last_;
  bool is_catching_up_ = false;
};

}  // namespace sparkops::logs
