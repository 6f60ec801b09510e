#include "kube/kubeconfig.hpp"
#include "kube/watch.hpp"
#include "sparkops/kube/http.hpp"
#include "support/checks.hpp"
#include "support/machine.hpp"
#include "support/scripted_server.hpp"

namespace sparkops::testing {
namespace {

class Requests : public ::testing::Test {
 protected:
  kube::Client& answering(std::deque<kube::Response> answers) {
    client_.emplace(std::make_unique<ScriptedServer>(std::move(answers), requests),
                    [this](const std::string& text) { warnings.push_back(text); });
    client_->set_pacing({.first_backoff = Duration(1)});
    return *client_;
  }

  std::vector<kube::Request> requests;
  std::vector<std::string> warnings;

 private:
  std::optional<kube::Client> client_;
};

}  // namespace

TEST_F(Requests, RepeatsAReadAndNeverAWriteThatWasCutOff) {
  EXPECT_TRUE(answering({{0}, {503}, {200, {}, "{}"}}).get({api::types::pod, "n", "p"}));
  requests.clear();
  EXPECT_THAT(error_of([&] { answering({{0}}).create(api::types::pod, {}); }), HasSubstr("broke"));
  EXPECT_EQ(requests.size(), 1);
}

TEST_F(Requests, RepeatsAWriteOnlyWhenToldToAndWarnsOnce) {
  const kube::Headers headers{{"retry-after", "0"}, {"warning", R"(299 - "old \"field\"")"}};
  answering({{429, headers}, {201, headers, "{}"}}).create(api::types::pod, {});
  EXPECT_EQ(requests.size(), 2);
  EXPECT_THAT(warnings, ElementsAre("old \"field\""));
}

TEST_F(Requests, TakesNoOtherReplyForAnEmptyListAndFollowsNoCircleOfPages) {
  const auto listing = [&](std::deque<kube::Response> answers) {
    return error_of([&] { answering(std::move(answers)).list({api::types::service}); });
  };
  for (const char* body : {"{}", R"({"kind":"Status","status":"Failure","metadata":{}})"})
    EXPECT_THAT(listing({{200, {}, body}}), HasSubstr("is not a list"));
  const kube::Response page{200, {}, R"({"metadata":{"continue":"x"},"items":[]})"};
  EXPECT_THAT(listing({page, page}), HasSubstr("its pages do not end"));
}

TEST_F(Requests, StartsAListAgainWhenItExpires) {
  const std::string page = R"({"metadata":{"continue":"x"},"items":[{"metadata":{"name":"old"}}]})";
  const auto pods =
      answering({{200, {}, page}, {410}, {200, {}, R"({"items":[{"metadata":{"name":"new"}}]})"}}).list_pods("n", "");
  ASSERT_EQ(pods.size(), 1);
  EXPECT_EQ(pods[0].meta.name, "new");
}

TEST(WatchStream, GivesTheSameEventsHoweverItIsCut) {
  const std::string body = R"({"type":"ADDED","object":{"metadata":{"resourceVersion":"1"}}}
{"type":"DELETED","object":{"metadata":{"resourceVersion":"2"}}}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"3"}}}
{"type":"ERROR","object":{"code":410}}
)";
  std::mt19937 random(4);
  for (int round = 0; round < 200; ++round) {
    std::string version;
    std::vector<kube::WatchEvent::Kind> kinds;
    kube::WatchStream stream(version, [&](const kube::WatchEvent& event) { kinds.push_back(event.kind); });
    for (std::size_t at = 0, size = 0; at < body.size(); at += size)
      stream.feed(std::string_view(body).substr(at, size = 1 + random() % 90));
    ASSERT_THAT(kinds, ElementsAre(kube::WatchEvent::Kind::Changed, kube::WatchEvent::Kind::Deleted));
    ASSERT_EQ(version, "3");
    ASSERT_EQ(stream.state(), kube::WatchStream::State::Expired);
  }
}

TEST(Kubeconfig, NamesTheLineOfAMistake) {
  EXPECT_THAT(error_of([] { kube::parse_kubeconfig("users:\n- name: a\n- name: a\n", "config"); }),
              HasSubstr("config:3: users[1].name is the name of an earlier user"));
  EXPECT_EQ(kube::parse_kubeconfig("users: [{name: a, user: {tokenFile: t}}]", "/home/config").users.at("a").token_file,
            (std::filesystem::absolute("/home") / "t").string());
}

TEST(Response, TellsTheServersTime) {
  const auto date = [](const char* text) { return kube::Response{.headers = {{"date", text}}}.date(); };
  EXPECT_EQ(date("Thu, 31 Dec 2026 06:09:18 GMT"), parse_time("2026-12-31T06:09:18Z"));
  EXPECT_EQ(date("Thursday, 31-Dec-26 06:09:18 GMT"), parse_time("2026-12-31T06:09:18Z"));
  EXPECT_FALSE(date("soon"));
  EXPECT_FALSE(kube::Response().date());
}

TEST(Proxy, FollowsGosRules) {
  const Variable named("HTTPS_PROXY", "proxy:3128");
  const Variable exempt("NO_PROXY", "10.0.0.0/8, .corp.test,only.test:8443");
  const auto proxy = [](const std::string& host) {
    return kube::proxy_from_environment(kube::Url::parse("https://" + host).value());
  };
  for (const char* host : {"localhost", "127.0.0.2", "10.1.2.3", "api.corp.test", "only.test:8443"})
    EXPECT_EQ(proxy(host), "") << host;
  for (const char* host : {"11.1.2.3", "corp.test", "only.test"}) EXPECT_EQ(proxy(host), "http://proxy:3128") << host;
}

}  // namespace sparkops::testing
