#include "logs/lines.hpp"
#include "sparkops/base/text.hpp"
#include "support/checks.hpp"

namespace sparkops::testing {
namespace {

class LogCursor : public ::testing::Test {
 protected:
  struct Entry {
    Time time;
    std::string text;
  };

  void log_at(int milliseconds, std::string text) {
    file.push_back({parse_time("2026-01-02T03:00:00Z").value() + Duration(milliseconds), std::move(text)});
  }
  /// What the kubelet would send now.
  [[nodiscard]] std::string body() const {
    std::string all;
    for (const Entry& entry : file) {
      if (entry.time >= cursor.resume_at()) all += format_micro_time(entry.time) + " " + entry.text + "\n";
    }
    return all;
  }
  void read_all() { cursor.begin_stream().feed(body()); }

  std::vector<Entry> file;
  std::vector<std::string> shown;
  logs::Cursor cursor{[this](const logs::Line& line) { shown.push_back(line.is_gap ? "GAP" : line.text); }};
};

}  // namespace

TEST_F(LogCursor, ShowsEachLineOnceWhereverTheStreamBreaks) {
  std::mt19937 random(14);
  std::vector<std::string> written;
  for (int clock = 0; written.size() < 1500;) {
    for (auto count = random() % 6; count > 0; --count) {
      clock += static_cast<int>(random() % 3 * 150);  // Twins of the same time and text are among them.
      log_at(clock,
             written.emplace_back(random() % 2 == 0 ? "same" : text::replace_all(awkward_text(random), "\n", " ")));
    }
    const std::string whole = body();
    const std::string_view received = std::string_view(whole).substr(0, random() % (whole.size() + 1));
    const std::size_t cut = random() % (received.size() + 1);
    logs::LineSplitter lines = cursor.begin_stream();
    lines.feed(received.substr(0, cut));
    lines.feed(received.substr(cut));
  }
  read_all();
  EXPECT_EQ(shown, written);
}

TEST_F(LogCursor, MarksAGapWhereTheLogWasRotatedAndNoneAtARestart) {
  log_at(100, "a");
  read_all();
  file.clear();
  log_at(5000, "b");
  read_all();
  file.clear();
  cursor.turn_to_next_run();
  log_at(9000, "c");
  read_all();
  EXPECT_THAT(shown, ElementsAre("a", "GAP", "b", "c"));
}

TEST_F(LogCursor, LeavesOutWhatTheTailDidAndKeepsALineThatIsOutOfOrder) {
  log_at(200, "tail");
  read_all();
  log_at(100, "before the tail");
  std::swap(file[0], file[1]);
  log_at(400, "output");
  log_at(399, "error");
  read_all();
  read_all();
  EXPECT_THAT(shown, ElementsAre("tail", "output", "error"));
}

TEST_F(LogCursor, CutsALineThatIsPastTheLimitAndLosesNoneOfIt) {
  log_at(0, std::string(logs::LineSplitter::longest_line, 'x'));
  read_all();
  read_all();
  EXPECT_EQ(shown.size(), 2U);
  EXPECT_TRUE(text::join(shown, "") == file[0].text);
}

TEST(LogText, LosesItsColoursAndKeepsOtherSequencesToBeEscaped) {
  EXPECT_EQ(text::printable(text::without_colours("\033[1;32mok\033[0m \033[2J \033[")), "ok \\x1b[2J \\x1b[");
}

}  // namespace sparkops::testing
