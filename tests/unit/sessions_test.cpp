// When a Spark session was last used, and whether a rollout waits for it.
#include "kinds/spark/sessions.hpp"

#include <gmock/gmock.h>

namespace sparkops::spark {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

const Time noon = parse_time("2026-01-02T12:00:00Z").value();

Request closed(const std::string& session, Duration ago, const std::string& statement = "") {
  return {.user = "ana", .session = session, .statement = statement, .last_change = noon - ago};
}

/// One session of ana's, which has been open for three hours.
Requests server_with(std::vector<Request> requests, std::int64_t request_count = 2) {
  return {.sessions = {{.id = "s1", .user = "ana", .age = 3h, .request_count = request_count, .started = noon - 3h}},
          .session_count = 1,
          .requests = std::move(requests)};
}

model::Work work_of(const Requests& listed, const model::Waiver& waiver = {}, Time now = noon) {
  model::Work work;
  add_sessions(listed, waiver, now, work);
  return work;
}

TEST(Sessions, AreLiveForFiveMinutesAfterTheirLastRequest) {
  EXPECT_THAT(work_of(server_with({closed("s1", 2h), closed("s1", 31s)})).items,
              ElementsAre("session s1 of ana (last used 30s ago)"));
  EXPECT_THAT(work_of(server_with({closed("s1", 300s)})).items, ElementsAre("session s1 of ana (last used 4m59s ago)"));
  const model::Work idle = work_of(server_with({closed("s1", 301s), closed("another", 1s)}));
  EXPECT_THAT(idle.items, IsEmpty());
  EXPECT_THAT(losses_of(idle), ElementsAre("session s1 of ana (last used 5m ago)"));
}

TEST(Sessions, GoByTheServersClock) {
  EXPECT_EQ(work_of(server_with({closed("s1", 31s)}), {}, noon + 10min).items.size(), 1U);
  // Where the clocks went back, a request of half a minute ago looks an hour older.
  EXPECT_THAT(work_of(server_with({closed("s1", 1h + 31s)}), {}, noon - 2h).items,
              ElementsAre("session s1 of ana (last used 30s ago or earlier)"));
  EXPECT_THAT(work_of(server_with({closed("s1", 1h + 31s)})).items, IsEmpty());
}

TEST(Sessions, WhoseLastUseCannotBeToldAreLiveUnlessTheLimitIsZero) {
  std::vector<Requests> unclear(6, server_with({closed("s1", 2h)}));
  unclear[0].requests.clear();
  unclear[1].lists_all_kept = false;
  unclear[2].requests.front().last_change.reset();
  unclear[3].sessions.front().started.reset();
  unclear[4].sessions.front().age.reset();
  unclear[5].session_count = 2;
  for (const Requests& listed : unclear) {
    EXPECT_EQ(work_of(listed).items.size(), 1U) << &listed - unclear.data();
    EXPECT_THAT(work_of(listed, {.session_idle = 0s}).items, IsEmpty());
  }
}

TEST(Sessions, WhoseRequestsAreForgottenAreNoNewerThanTheOldestOnRecord) {
  EXPECT_THAT(work_of(server_with({closed("another", 61s), closed("another", 1s)})).items,
              ElementsAre("session s1 of ana (last used 1m ago or earlier)"));
  EXPECT_THAT(work_of(server_with({closed("another", 10min), closed("another", 1s)})).items, IsEmpty());
  EXPECT_THAT(work_of(server_with({closed("another", 1s)}, 0)).items, IsEmpty());
}

TEST(Sessions, OfThriftGoByTheirUsersStatements) {
  Requests listed = server_with({closed("", 31s), closed("", 1h)});
  EXPECT_THAT(work_of(listed).items, ElementsAre("session s1 of ana (last used 30s ago)"));
  listed.requests.front().user = "ben";
  EXPECT_THAT(work_of(listed).items, IsEmpty());
}

TEST(Sessions, OfAScriptThatHasExitedAndOurOwnAreNotLive) {
  const Request farewell = closed("s1", 9s, "ml_command { clean_cache { } }");
  EXPECT_THAT(work_of(server_with({farewell, closed("s1", 9s)})).items, IsEmpty());
  EXPECT_EQ(work_of(server_with({farewell, closed("s1", 8s)})).items.size(), 1U);
  Requests ours = server_with({closed("s1", 1s)});
  ours.sessions.front().user = "kubectl-sparkops";
  EXPECT_THAT(work_of(ours).uses, IsEmpty());
}

TEST(Sessions, AreInUseForAsLongAsARequestRuns) {
  Requests listed = server_with({closed("s1", 20min)});
  listed.requests.front().state = Request::State::Running;
  EXPECT_THAT(work_of(listed).items, ElementsAre("session s1 of ana (last used 0s ago)"));
}

TEST(Sessions, HaveTheSameLastUseOnThePageAndInTheApi) {
  const Page page{{"1 session(s) are online, running 0 Request(s)", "Request Statistics (1)"},
                  {{"sessionstat",
                    {{{"User", "ana"},
                      {"Session ID", "s1"},
                      {"Start Time", "2026/01/02 11:00:00"},
                      {"Finish Time", ""},
                      {"Duration", "1 hour"},
                      {"Total Execute", "1"}}}},
                   {"sqlstat",
                    {{{"Session ID", "s1"},
                      {"State", "CLOSED"},
                      {"Start Time", "2026/01/02 11:10:00"},
                      {"Finish Time", "2026/01/02 11:50:00"},
                      {"Close Time", "2026/01/02 11:59:29"}}}}}};
  const auto stamp = [](Duration ago) { return std::chrono::floor<Duration>(noon - ago).time_since_epoch().count(); };
  const Json session = {{"sessionId", "s1"},
                        {"userId", "ana"},
                        {"startTimestamp", stamp(1h)},
                        {"totalTime", 3'600'000},
                        {"totalExecution", 1}};
  const Json operation = {
      {"sessionId", "s1"}, {"state", "CLOSED"}, {"startTimestamp", stamp(50min)}, {"closeTimestamp", stamp(31s)}};
  for (const auto& listed :
       {requests_on_page(page), requests_from_api(Json::array({session}), Json::array({operation}))})
    EXPECT_THAT(work_of(listed.value()).items, ElementsAre("session s1 of ana (last used 30s ago)"));
}

}  // namespace
}  // namespace sparkops::spark
