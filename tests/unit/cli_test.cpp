#include <filesystem>
#include <sstream>

#include "cli/definition.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cli/cli.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

cli::Invocation parsed(const std::string& line) {
  const auto [command, rest] = cli::find_command(text::split(text::replace_all(line, "'", ""), ' '));
  cli::Invocation invocation;
  cli::parse(*command, rest, invocation);
  return invocation;
}

/// The exit code, stdout and stderr.
std::tuple<int, std::string, std::string> ran(const std::string& line) {
  std::ostringstream out;
  std::ostringstream err;
  const int code = cli::run(text::split(line, ' '), Console(out, err));
  return {code, out.str(), err.str()};
}

}  // namespace

TEST(CommandLine, ReadsFlagsAsKubectlDoes) {
  for (const char* line :
       {"diff -n x a", "diff -n=x a", "diff a -nx", "-n x diff a", "diff --namespace=y --namespace x a",
        "diff -v -n x a", "diff -v 6 a -n x", "diff --context= a -n x"}) {
    EXPECT_EQ(parsed(line).connection.ns, "x") << line;
    EXPECT_THAT(parsed(line).selection.words, ElementsAre("a")) << line;
  }
  EXPECT_THAT(parsed("expose --host a.test connect --host b.test demo").expose.flags->hosts,
              ElementsAre("a.test", "b.test"));
  EXPECT_EQ(parsed("expose --annotation k=[a,b]").expose.flags->annotations.at("k"), "[a,b]");
  EXPECT_FALSE(parsed("rollout --wait=false").wait);
}

TEST(CommandLine, LeavesAProgramItsOwnFlags) {
  const cli::Invocation given = parsed("forward demo -n a -- ray job list -n b --help --");
  EXPECT_THAT(given.forward.program, ElementsAre("ray", "job", "list", "-n", "b", "--help", "--"));
  EXPECT_EQ(given.connection.ns, "a");
  EXPECT_TRUE(parsed("logs -f demo").logs.reading.follow);
}

TEST(CommandLine, GroupsItsHelpWithTuningLast) {
  EXPECT_THAT(
      std::get<1>(ran("rollout --help-all")),
      HasMatch(
          R"(Flags:[\s\S]*--image[\s\S]*Safety:[\s\S]*--drain-timeout[\s\S]*Many resources:[\s\S]*Tuning:[^:]*--qps)"));
}

TEST(CommandLine, KeepsTuningFlagsOutOfTheUsualHelpOnly) {
  const std::string help = std::get<1>(ran("rollout --help"));
  EXPECT_THAT(help, ::testing::AllOf(HasSubstr("--drain-timeout"), HasSubstr("--help-all")));
  for (const std::string flag : {"--qps", "--retry-backoff", "--lease-duration", "--fleet-lock"}) {
    EXPECT_THAT(help, Not(HasSubstr(flag)));
    EXPECT_THAT(std::get<1>(ran("__complete rollout --")), HasSubstr(flag + "\t"));
    EXPECT_THAT(cli::reference_text(), HasSubstr(flag));
  }
  EXPECT_EQ(parsed("rollout --qps 5").settings.at("rateLimiter.requestsPerSecond"), "5");
}

TEST(Roles, ReachNoSecretAndWriteNothingUnlessThatIsTheirPurpose) {
  for (const char* purpose : {"diff", "read", "forward"}) {
    const std::string role = std::get<1>(ran(std::string("setup rbac -o json --for ") + purpose));
    for (const char* word : {"secrets", "patch", "delete", "ingressclasses"}) EXPECT_THAT(role, Not(HasSubstr(word)));
  }
  EXPECT_THAT(std::get<1>(ran("setup rbac -o json --for diff")), Not(HasSubstr("pods/")));
  Json chart = rbac::chart_rules(cli::all_kinds());
  // The exposer labels a pod that has a login. Through the status, it can change nothing that runs.
  EXPECT_EQ(std::erase(chart["exposer"].get_ref<Json::array_t&>(),
                       yaml("{apiGroups: [''], resources: [pods/status], verbs: [patch]}")),
            1);
  for (const char* role : {"reader", "exposer"})
    EXPECT_THAT(chart.at(role).dump(), ::testing::AllOf(Not(HasSubstr("secrets")), Not(HasSubstr("pods/"))));
  for (const Json& rule : chart.at("exposer")) {
    if (text::contains(rule["verbs"].dump(), "patch")) {
      EXPECT_THAT(rule["resources"].dump(), ::testing::AllOf(Not(HasSubstr("pods")), Not(HasSubstr("configmaps"))));
    }
  }
}

TEST(CommandLine, ExitsWithTwoOnWrongUsage) {
  for (const auto& [line, message] :
       StringMap{{"rollot", "did you mean rollout?"},
                 {"rollout --imgae x", "did you mean --image?"},
                 {"rollout --timeout soon", "must be a duration"},
                 {"expose --host a.test", "name the endpoint"},
                 {"-n ml undo demo --force", "Run: kubectl sparkops rollout undo -n ml demo --force"},
                 {"history", "Run: kubectl sparkops rollout history"},
                 {"restart", "Run: kubectl sparkops rollout restart"},
                 {"logs -f --previous", "--previous cannot go with --follow"},
                 {"logs --job a --since 1m", "its lines have no times"},
                 {"forward --local-port 70000", "65535 or less"},
                 {"forward --", "a command must follow"},
                 {"status -o markdown", "must be one of json, yaml"},
                 {"setup rbac", "say what the Role is for"},
                 {"rollout restart --rotate-token --group cpu", "cannot go with --group"},
                 {"diff --kubeconfig /missing", "cannot read it"}}) {
    EXPECT_THAT(ran(line), ::testing::FieldsAre(2, "", HasSubstr(message)));
  }
}

TEST(Troubleshooting, QuotesOnlyWhatThePluginSays) {
  std::string sources;
  for (const auto& file : std::filesystem::recursive_directory_iterator("src"))
    sources += file.is_regular_file() ? system::read_file(file.path()) : "";
  int found = 0;
  for (const std::string& row : text::split(system::read_file("docs/troubleshooting.md"), '\n')) {
    if (!row.starts_with("| `")) continue;
    const std::vector<std::string> spans = text::split(text::split(row, '|').at(1), '`');
    for (std::size_t at = 1; at < spans.size(); at += 2, ++found) {
      for (const std::string& part : text::split(text::replace_all(spans[at], "…", "|"), '|'))
        EXPECT_TRUE(text::contains(sources, text::trim(part))) << part;
    }
  }
  EXPECT_GT(found, 30);
}

TEST(CommandLine, EveryDocumentedCommandParses) {
  for (const cli::Command& command : cli::all_commands()) EXPECT_THAT(command.examples, Not(IsEmpty()));
  std::string pages = system::read_file("README.md");
  for (const auto& page : std::filesystem::directory_iterator("docs"))
    pages += page.path().extension() == ".md" ? system::read_file(page.path()) : "";
  int found = 0;
  for (std::string line : text::split(pages, '\n')) {
    if (line.starts_with("$ ")) line.erase(0, 2);
    if (!line.starts_with("kubectl sparkops ")) continue;
    EXPECT_EQ(error_of([&] { parsed(std::string(text::trim(line.substr(17, line.find(" #") - 17)))); }), "") << line;
    ++found;
  }
  EXPECT_GT(found, 30);
}

TEST(Generated, FilesAreUpToDate) {
  const StringMap files{{"docs/commands.md", "__reference"},
                        {"deploy/chart/rules.yaml", "__chart-rules"},
                        {"completions/kubectl-sparkops.bash", "completion bash"},
                        {"completions/_kubectl-sparkops", "completion zsh"},
                        {"completions/kubectl-sparkops.fish", "completion fish"},
                        {"tests/golden/connect.yaml", "render -f examples/connect.yaml"},
                        {"tests/golden/ray.yaml", "render -f examples/ray.yaml"},
                        {"tests/golden/apache.yaml", "render -f examples/apache.yaml"}};
  for (const auto& [file, line] : files)
    EXPECT_EQ(std::get<1>(ran(line)), system::read_file(file)) << "hack/generate.sh rewrites " << file;
}

}  // namespace sparkops::testing
