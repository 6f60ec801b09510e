#include <atomic>
#include <latch>

#include <sstream>

#include "sparkops/base/console.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/json_skim.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/quantity.hpp"
#include "sparkops/base/runtime.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/time.hpp"
#include "support/checks.hpp"

namespace sparkops::testing {

TEST(Quantity, ComparesByValue) {
  EXPECT_EQ(Quantity::parse("0.5"), Quantity::parse("500m"));
  EXPECT_EQ(Quantity::parse("1.5Gi"), Quantity::parse("1536Mi"));
  EXPECT_EQ(Quantity::parse("1e3"), Quantity::parse("1k"));
  EXPECT_LT(Quantity::parse("1G"), Quantity::parse("1Gi"));
  for (const char* text : {"", "m", "1g", "1..2", "1 Gi", "--1"}) EXPECT_FALSE(Quantity::parse(text)) << text;
}

TEST(Quantity, ReadsBackWhatItPrints) {
  std::mt19937 random(1);
  constexpr std::array suffixes{"", "m", "k", "Ki", "Mi", "G", "Ti", "e2", "n"};
  for (int round = 0; round < 2000; ++round) {
    const auto amount = Quantity::parse(std::to_string(random() % 5000) + "." + std::to_string(random() % 100) +
                                        suffixes.at(random() % suffixes.size()));
    ASSERT_EQ(Quantity::parse(amount.value().str()), amount);
  }
}

TEST(Time, ReadsDurationsAndTimesAsKubectlDoes) {
  EXPECT_EQ(parse_duration("1h30m"), std::chrono::minutes(90));
  EXPECT_EQ(parse_duration("1.5s"), Duration(1500));
  EXPECT_EQ(parse_duration("5"), Duration(5000));
  EXPECT_FALSE(parse_duration("5 minutes"));
  EXPECT_EQ(format_micro_time(parse_time("2026-03-01T01:00:00.25+02:00").value()), "2026-02-28T23:00:00.250000Z");
  EXPECT_FALSE(parse_time("2026-02-30T00:00:00Z"));
}

TEST(Time, ReadsWhatGoWrites) {
  for (const std::string time : {"0001-01-01T00:00:00", "9999-12-31T23:59:59"})
    EXPECT_EQ(format_time(parse_time(time + "Z").value()), time + "Z");
  EXPECT_EQ(parse_time("2026-01-02T03:04:05.999999999Z"), parse_time("2026-01-02T03:04:05.999999Z"));
  EXPECT_EQ(parse_time("2026-01-02T03:04:05.123456789012-00:30"), parse_time("2026-01-02T03:34:05.123456Z"));
  for (const char* bad :
       {"", "Z", "2026-01-02", "2026-01-02T03:04:05", "2026-01-02T03:04:05Z ", "2026-01-02T03:04:05+01:00x"})
    EXPECT_FALSE(parse_time(bad)) << bad;
  std::mt19937_64 random(5);
  for (int round = 0; round < 2000; ++round) {
    const Time time(std::chrono::microseconds(random() % 4'000'000'000'000'000));
    ASSERT_EQ(parse_time(format_micro_time(time)), time) << format_micro_time(time);
  }
}

TEST(Text, CountsAndCutsByCharacters) {
  EXPECT_EQ(text::width("é日😀\xFF"), 4U);
  EXPECT_EQ(text::shortened("a😀b", 4), "a…");
  EXPECT_EQ(text::shortened("a😀b", 5), "a😀…");
  EXPECT_EQ(text::shortened("\xFFghijk", 5), "\uFFFDgh…");
}

TEST(Console, ShowsControlCharactersAndDoesNotObeyThem) {
  std::ostringstream out;
  Console(out, out).warning("\x1b[2Jgone");
  EXPECT_EQ(out.str(), "Warning: \\x1b[2Jgone\n");
  EXPECT_EQ(text::shell_quote("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(JsonSkim, CutsOutExactlyWhatAParserReads) {
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    const Json list = Json::array({awkward_value(random), awkward_value(random)});
    const std::string text = list.dump(round % 2 == 0 ? -1 : 1);
    Json items = Json::array();
    json::skim_array(text, [&](std::string_view item) { items.push_back(Json::parse(item)); });
    ASSERT_EQ(items, list);
    ASSERT_THAT(error_of([&] { json::skim_array(text.substr(0, random() % text.size()), [](std::string_view) {}); }),
                HasSubstr("cut short"));
  }
}

TEST(Threads, PassTheirShieldOnToTheirHelpers) {
  const interrupt::Shield shield;
  std::latch all_started(3);
  std::atomic<int> shielded = 0;
  for_each_index(3, 3, [&](std::size_t) {
    all_started.arrive_and_wait();
    shielded += interrupt::shielded() ? 1 : 0;
  });
  EXPECT_EQ(shielded, 3);
}

TEST(Console, BreaksASilenceOnlyWhileSomethingIsAwaited) {
  std::ostringstream screen;
  const Console console(screen, screen);
  const auto pause = [&](std::string_view or_else) {
    system_runtime().sleep(Duration(3));
    console.break_silence(Duration(1), or_else);
  };
  console.prefixed("a: ").waiting("waiting for a pod");
  console.break_silence(std::chrono::hours(1), "");
  pause("");
  pause("");
  console.success("it runs");
  pause("");
  pause("waiting for the cluster");
  EXPECT_THAT(screen.str(), HasMatch("^◎ a: waiting for a pod\n(◎ a: waiting for a pod \\([0-9]+s so far\\)\n){2}"
                                     "✔ it runs\n◎ waiting for the cluster\n$"));
}

}  // namespace sparkops::testing
