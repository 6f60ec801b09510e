// The only places where a message decides anything.
#include "sparkops/judge/trouble.hpp"
#include "sparkops/kube/refusal.hpp"
#include "support/checks.hpp"

namespace sparkops::testing {

TEST(PullFailures, AreToldApartByTheRuntimesWords) {
  using judge::PullFailure;
  const std::string lead = R"(failed to pull and unpack image "example.com/spark:4": failed to resolve reference: )";
  for (const auto& [words, failure] : std::vector<std::pair<std::string, PullFailure>>{
           {"example.com/spark:4: not found", PullFailure::Lasting},
           {"manifest unknown", PullFailure::Lasting},
           {"pull access denied, repository does not exist or may require authorization", PullFailure::Lasting},
           {"unexpected status from HEAD request: 401 Unauthorized", PullFailure::Lasting},
           {"no match for platform in manifest", PullFailure::Lasting},
           {"dial tcp: lookup example.com on 10.0.0.2:53: no such host", PullFailure::UnknownHost},
           {"429 Too Many Requests - toomanyrequests: access denied for now", PullFailure::Passing},
           {"unexpected status from HEAD request: 503 Service Unavailable", PullFailure::Passing},
           {"net/http: TLS handshake timeout", PullFailure::Passing},
           {"", PullFailure::Passing}})
    EXPECT_EQ(judge::classify_pull(lead + words), failure) << words;
}

TEST(PullFailures, AreNotToldByAnImagesName) {
  std::mt19937 random(13);
  for (int round = 0; round < 200; ++round) {
    std::string name = awkward_text(random) + "denied/not found" + awkward_text(random);
    std::erase(name, '"');
    EXPECT_EQ(judge::classify_pull("failed to pull \"" + name + "\": i/o timeout"), judge::PullFailure::Passing);
  }
}

TEST(Denials, AreToldApartByTheApiServersOwnWords) {
  for (const auto& [message, fault] : std::vector<std::pair<std::string, Fault>>{
           {R"(pods is forbidden: User "dev" cannot create resource "pods")", Fault::Forbidden},
           {R"(pods "a" is forbidden: exceeded quota: q, requested: pods=1)", Fault::OverQuota},
           {R"(pods "a" is forbidden: status unknown for quota: q)", Fault::Unavailable},
           {R"(pods "a" is forbidden: violates PodSecurity "baseline:latest")", Fault::Rejected},
           {R"(Internal error occurred: failed calling webhook "w": timeout)", Fault::Unavailable}})
    EXPECT_EQ(kube::fault_of_denial(message), fault) << message;
}

TEST(Denials, AreRefusalsWhateverAPolicySays) {
  std::mt19937 random(13);
  for (const std::string lead : {R"(admission webhook "w" denied the request: )",
                                 R"(pods "a" is forbidden: ValidatingAdmissionPolicy 'p' denied request: )"}) {
    for (const char* words : {"you cannot ", R"(is forbidden: User "dev" cannot)", "forbidden: exceeded quota: q"}) {
      for (int round = 0; round < 50; ++round)
        EXPECT_EQ(kube::fault_of_denial(lead + awkward_text(random) + words + awkward_text(random)), Fault::Rejected);
    }
  }
}

}  // namespace sparkops::testing
