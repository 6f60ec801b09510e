#include "sparkops/rollout/history.hpp"

#include <sstream>

#include "sparkops/base/crypto.hpp"
#include "sparkops/kinds/connect.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"
#include "support/scripted_server.hpp"

namespace sparkops::testing {
namespace {

using rollout::Ending;

class Revisions : public ::testing::Test {
 protected:
  /// The first answer is to the read of the Secret.
  rollout::History open(std::deque<kube::Response> answers) {
    client_.emplace(std::make_unique<ScriptedServer>(std::move(answers), requests), nullptr);
    return {session_.emplace(engine::Session{*client_, Console(said_, said_)}), subject.snapshot.resource};
  }

  void begin(rollout::History& history, const std::string& image) {
    patch_spec(subject, {{"image", image}});
    history.begin(engine::reconcile(subject), "to " + image);
  }

  void roll(rollout::History& history, const std::string& image, Ending ending) {
    begin(history, image);
    history.end(ending);
  }

  /// Zero where there is none.
  int undo_target(const rollout::History& history) const {
    const rollout::Revision* previous = history.previous(engine::reconcile(subject).desired);
    return previous == nullptr ? 0 : previous->number;
  }

  [[nodiscard]] std::vector<rollout::Revision> saved() const {
    const std::string encoded = json::text(Json::parse(requests.back().body), "data.history");
    return rollout::decode_history(Json::parse(crypto::base64_decode(encoded).value()));
  }

  engine::Subject subject = running_example(connect::kind(), "connect");
  std::vector<kube::Request> requests;

 private:
  std::ostringstream said_;
  std::optional<kube::Client> client_;
  std::optional<engine::Session> session_;
};

}  // namespace

TEST_F(Revisions, UndoSkipsWhatFailedAndWhatRunsNow) {
  rollout::History history = open({{404}});
  roll(history, "a:1", Ending::Succeeded);
  EXPECT_EQ(undo_target(history), 0);
  roll(history, "a:2", Ending::Failed);
  roll(history, "a:3", Ending::Succeeded);
  roll(history, "a:3", Ending::Succeeded);
  EXPECT_EQ(undo_target(history), 1);
}

TEST_F(Revisions, AnUnfinishedOneIsTakenUpOrEnded) {
  rollout::History history = open({{404}});
  begin(history, "a:1");
  begin(history, "a:1");
  EXPECT_EQ(history.latest(), 1);
  begin(history, "a:2");
  EXPECT_EQ(history.numbered(1).ending, Ending::Interrupted);
  EXPECT_EQ(history.numbered(2).ending, Ending::InProgress);
}

TEST_F(Revisions, OfASpecThatWasEditedAwayOnlyTheImagesAreKnown) {
  rollout::History history = open({{404}});
  patch_spec(subject, {{"image", "a:2"}});
  history.note_running(engine::reconcile(subject));
  EXPECT_EQ(history.numbered(1).images, (StringMap{{"server", "lab.test/spark:a"}, {"executors", "lab.test/spark:a"}}));
  EXPECT_TRUE(history.numbered(1).spec.is_null());
}

TEST_F(Revisions, TheOldestGoWhenThereAreTooManyOrTheyOutgrowASecret) {
  rollout::History history = open({{404}, {200, {}, "{}"}, {200, {}, "{}"}});
  for (int tag = 1; tag <= 12; ++tag) roll(history, "a:" + std::to_string(tag), Ending::Succeeded);
  history.save(subject.snapshot.resource, 10);
  EXPECT_EQ(saved().size(), 10);
  EXPECT_EQ(saved().front().number, 3);

  patch_spec(subject, {{"sparkConf", {{"spark.large", std::string(500'000, 'x')}}}});
  for (const char* image : {"b:1", "b:2"}) roll(history, image, Ending::Succeeded);
  history.save(subject.snapshot.resource, 10);
  EXPECT_EQ(saved().size(), 1);
  EXPECT_EQ(saved().front().number, 14);
}

TEST_F(Revisions, ASecretThatIsUnreadOrNotOursIsNeverWritten) {
  rollout::History history = open({{403, {}, R"({"message":"a user cannot get secrets"})"}});
  roll(history, "a:1", Ending::Succeeded);
  history.save(subject.snapshot.resource, 10);
  EXPECT_EQ(requests.size(), 1);
  EXPECT_THAT(error_of([&] { open({{200, {}, R"({"type":"Opaque"})"}}); }), HasSubstr("never taken over"));
}

}  // namespace sparkops::testing
