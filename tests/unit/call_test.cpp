#include "expose/call.hpp"

#include "support/checks.hpp"

namespace sparkops::testing {
namespace {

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
  EXPECT_TRUE(expose::judge_answer(address, answer("0")).works);
  EXPECT_FALSE(expose::judge_answer(address, answer("12")).works);
}

}  // namespace
}  // namespace sparkops::testing
