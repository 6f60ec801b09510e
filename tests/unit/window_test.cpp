#include "sparkops/model/window.hpp"

#include "sparkops/base/format.hpp"
#include "support/rollout_fixture.hpp"

namespace sparkops::sim {
namespace {

using model::Window;

Time moment(const std::string& text) {
  return parse_time(text + ":00Z").value();
}

/// When the window next opens after that time, and for how many minutes.
std::string opening_after(const char* window_text, const std::string& after) {
  const Window window = Window::parse(window_text);
  const Time opens = window.next_opening(moment(after));
  int minutes = 0;
  while (window.is_open(opens + minutes * 1min)) ++minutes;
  return fmt::format("{} {}", format_time(opens).substr(0, 16), minutes);
}

TEST(Windows, GoByTheZonesClocks) {
  EXPECT_EQ(opening_after("Sat 02:00-06:00 Europe/Berlin", "2027-01-05T12:00"), "2027-01-09T01:00 240");
  EXPECT_EQ(opening_after("Sat 02:00-06:00 Europe/Berlin", "2027-07-05T12:00"), "2027-07-10T00:00 240");
  EXPECT_EQ(opening_after("saturday 2:00-6:00 Australia/Sydney", "2027-01-05T12:00"), "2027-01-08T15:00 240");
  EXPECT_EQ(opening_after("Sat 02:00-06:00 Europe/Dublin", "2027-07-05T12:00"), "2027-07-10T01:00 240");
  EXPECT_EQ(opening_after(" 23:30-00:15\tAsia/Kathmandu ", "2027-01-05T12:00"), "2027-01-05T17:45 45");
  EXPECT_EQ(opening_after("Fri-Mon, Wed 00:00-24:00 UTC", "2027-01-07T12:00"), "2027-01-08T00:00 5760");
  EXPECT_EQ(opening_after("Sun 22:00-04:00 UTC; Mon 04:00-05:00 UTC", "2027-01-05T12:00"), "2027-01-10T22:00 420");
  EXPECT_TRUE(Window::parse("always").is_open(moment("2027-01-05T12:00")));
}

TEST(Windows, LoseTheHourThatTheClocksSkipAndGainTheOneThatTheyRepeat) {
  EXPECT_EQ(opening_after("Sun 02:00-06:00 Europe/Berlin", "2027-03-27T12:00"), "2027-03-28T01:00 180");
  EXPECT_EQ(opening_after("Sun 02:00-03:00 Europe/Berlin", "2027-03-27T12:00"), "2027-04-04T00:00 60");
  EXPECT_EQ(opening_after("Sun 02:00-06:00 Europe/Berlin", "2027-10-30T12:00"), "2027-10-31T00:00 300");
  EXPECT_EQ(opening_after("Sun 01:00-01:30 America/New_York", "2027-11-06T12:00"), "2027-11-07T05:00 30");
  EXPECT_EQ(opening_after("Sun 01:00-01:30 America/New_York", "2027-11-07T05:30"), "2027-11-07T06:00 30");
}

TEST(Windows, EveryZoneThatHasARuleCanBeRead) {
  const std::vector<std::pair<std::string, std::string>> names_by_rule{
#include "base/time_zones.inc"
#include "support/checks.hpp"
  };
  for (const auto& [rule, names] : names_by_rule) {
    const WallClock clock = wall_clock_in(names.substr(names.rfind(' ') + 1));
    ASSERT_EQ(static_cast<bool>(clock), !rule.empty()) << rule;
    if (clock) {
      EXPECT_LE(std::chrono::abs(clock(moment("2027-07-01T00:00")) - moment("2027-07-01T00:00")), 14h) << rule;
    }
  }
}

TEST(Windows, NameThePartThatCannotBeRead) {
  for (const auto& [text, cause] : StringMap{{"", "is empty"},
                                             {"Sat 02:00-06:00", "and a time zone"},
                                             {"Sat 02:00-06:00 Berlin", "\"Berlin\" is no name"},
                                             {"Sat 02:00-06:00 ../../etc/passwd", "is no name"},
                                             {"Sat 02:00-06:00 America/Nuuk", "not supported"},
                                             {"Sam 02:00-06:00 UTC", "\"Sam\" is no day"},
                                             {"Sat- 02:00-06:00 UTC", "is no day"},
                                             {"Sat 2-6 UTC", "\"2\" is no time"},
                                             {"Sat 02:00-24:01 UTC", "\"24:01\" is no time"},
                                             {"Sat 02:60-06:00 UTC", "\"02:60\" is no time"},
                                             {"Sat 02:00-02:00 UTC", "has no length"},
                                             {"Sat 02:00-06:00 UTC;", "and a time zone"}})
    EXPECT_THAT(testing::error_of([&, &given = text] { Window::parse(given); }), HasSubstr(cause)) << text;
}

TEST(Windows, ThatCanBeReadOpenWithinTwoWeeks) {
  std::mt19937 random(34);
  int readable = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text =
        fmt::format("Sun {:02}:{:02}-{:02}:00 Europe/Berlin", random() % 25, random() % 2 * 30, random() % 25);
    if (round % 2 == 1) text.insert(random() % text.size(), testing::awkward_text(random));
    std::optional<Window> window;
    if (!testing::error_of([&] { window = Window::parse(text); }).empty() || ++readable % 10 != 0) continue;
    const Time from = moment("2027-03-22T00:00");
    EXPECT_LT(window.value().next_opening(from) - from, 14 * 24h) << text;
  }
  EXPECT_GT(readable, 100);
}

class Timed : public Rollout {
 protected:
  /// The window closes within that long and a minute.
  void close_after(Duration time) {
    const auto clock = [&](Duration later) {
      return format_time(cluster().world.timeline.now() + later).substr(11, 5);
    };
    command.settings.window = Window::parse(clock(-2h) + "-" + clock(time + 1min) + " UTC");
  }
  rollout::Outcome outcome(std::string_view tag = {}) {
    const sim::Run& run = roll(tag);
    EXPECT_TRUE(run.result.has_value()) << run.output();
    return run.result ? run.result->outcome : rollout::Outcome::Failed;
  }
};

TEST_F(Timed, NoKindIsDisruptedOutsideItsWindow) {
  for (const Workload workload : {Workload::Ray, Workload::Connect, Workload::Deployment, Workload::RayService}) {
    on(workload);
    close_after(-1h);
    const auto before = std::pair(cluster().first_pods_left(), spec());
    EXPECT_EQ(outcome("b"), rollout::Outcome::Deferred);
    EXPECT_EQ(std::pair(cluster().first_pods_left(), spec()), before);
    command.options.ignores_window = true;
    EXPECT_EQ(outcome("b"), rollout::Outcome::RolledOut);
  }
}

TEST_F(Timed, AWindowThatClosesWhileWorkIsAwaitedDefersTheRollout) {
  on(Workload::Ray);
  const Json before = spec();
  conditions().work_lasts = 95s;
  close_after(20s);
  EXPECT_EQ(outcome("b"), rollout::Outcome::Deferred);
  EXPECT_EQ(spec(), before);
  EXPECT_THAT(cluster().world.store.now().list("jobs"), IsEmpty());
}

TEST_F(Timed, ARunThatIsHalfDoneIsFinishedAndNoOtherIsBegun) {
  on(Workload::Ray);
  command.options.plan.group = "cpu";
  strike(InjectedFault::Kill, "create pods/eviction");
  roll("b");
  close_after(-1h);
  EXPECT_EQ(outcome("c"), rollout::Outcome::Deferred);
  EXPECT_EQ(outcome(), rollout::Outcome::RolledOut);
  EXPECT_THAT(cluster().tags(), ElementsAre("a", "b", "b"));
}

TEST_F(Timed, OnlyAnOldServerIsRecycledAndOnlyOnce) {
  on(Workload::Connect);
  command.options.plan.restart = true;
  command.options.older_than = 2h;
  EXPECT_EQ(outcome(), rollout::Outcome::Unchanged);
  command.options.older_than = 30min;
  EXPECT_EQ(outcome(), rollout::Outcome::RolledOut);
  EXPECT_EQ(outcome(), rollout::Outcome::Unchanged);
  EXPECT_EQ(cluster().first_pods_left(), 0);
}

}  // namespace
}  // namespace sparkops::sim
