#include "expose/call.hpp"

#include "support/checks.hpp"

namespace sparkops::testing {
namespace {

using Is = expose::Answer::Kind;

TEST(ConnectProbe, NamesNoSessionTwiceAndNoneAtAllToSpark35) {
  const route::Address address{.endpoint = model::EndpointName::Connect};
  const kube::Request first = expose::request_for(address);
  EXPECT_THAT(first.path, ::testing::EndsWith("/ReleaseSession"));
  EXPECT_NE(first.body, expose::request_for(address).body);

  const auto answer = [](const char* status) {
    return kube::Response{.status = 200, .headers = {{"grpc-status", status}}};
  };
  EXPECT_FALSE(expose::fallback_for(address, answer("14")));
  const kube::Request second = expose::fallback_for(address, answer("12")).value_or(first);
  EXPECT_THAT(second.path, ::testing::EndsWith("/AddArtifacts"));
  EXPECT_EQ(second.body, "");
  EXPECT_EQ(expose::judge_answer(address, answer("0")).kind, Is::Server);
  EXPECT_EQ(expose::judge_answer(address, answer("12")).kind, Is::Wrong);
}

Is judged(model::EndpointName endpoint, const kube::Response& response, model::LoginMethod login = {}) {
  return expose::judge_answer({.endpoint = endpoint, .host = "a.test", .login = {.method = login}}, response).kind;
}

kube::Response redirect_to(const std::string& location) {
  return {.status = 308, .headers = {{"location", location}}};
}

TEST(Answers, AreTheServersOnlyInItsOwnWords) {
  using enum model::EndpointName;
  constexpr auto token = model::LoginMethod::Token;
  const auto denied = [](const char* message) {
    return kube::Response{.status = 200, .headers = {{"grpc-status", "16"}, {"grpc-message", message}}};
  };
  EXPECT_EQ(judged(Connect, denied("No authentication token provided"), token), Is::Server);
  EXPECT_EQ(judged(Connect, denied("No authentication token provided")), Is::Gate);
  EXPECT_EQ(judged(Client, denied("Jwt is missing"), token), Is::Gate);
  EXPECT_EQ(judged(Dashboard, {.status = 401, .body = "Unauthorized: Missing authentication token"}, token),
            Is::Server);
  for (const model::EndpointName endpoint : model::routable_endpoints) {
    EXPECT_EQ(judged(endpoint, {.status = 403, .body = "Forbidden"}, token), Is::Gate);
    EXPECT_EQ(judged(endpoint, {.status = 200, .body = R"(<link href="/static/shop.css">)"}), Is::Wrong);
    EXPECT_EQ(judged(endpoint, redirect_to("https://a.test/any")), Is::ToHttps);
    EXPECT_EQ(judged(endpoint, redirect_to("https://idp.test/start?to=a.test")), Is::Gate);
    EXPECT_EQ(judged(endpoint, redirect_to("/shop?from=login")), Is::Wrong);
  }
}

TEST(Answers, OfAGateAreOursOnlyIfThePodGivesTheSame) {
  constexpr auto answered = model::PodReply::Outcome::Answered;
  const kube::Response page{.status = 403, .body = "<html><title>Sign In</title>nonce 1"};
  EXPECT_TRUE(expose::is_same_gate(page, {answered, 403, "<html><title>Sign In</title>nonce 2"}));
  EXPECT_FALSE(expose::is_same_gate(page, {answered, 403, "<html><title>Blocked</title>"}));
  EXPECT_FALSE(expose::is_same_gate(page, {answered, 200, page.body}));
  EXPECT_FALSE(expose::is_same_gate(page, {.body = page.body}));
  EXPECT_TRUE(expose::is_same_gate(redirect_to("/oauth2/start?a"), {answered, 308, "", "/proxy/oauth2/start?b"}));
  EXPECT_FALSE(
      expose::is_same_gate(redirect_to("https://cdn.test/access"), {answered, 308, "", "https://idp.test/auth"}));
}

}  // namespace
}  // namespace sparkops::testing
