#include <random>

#include "kube/kubeconfig.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/platform/windows_quoting.hpp"
#include "support/checks.hpp"
#include "support/machine.hpp"

namespace sparkops::testing {

TEST(Programs, GetEachWordAsItWas) {
  const std::vector<std::string> pieces{" ", "\"", "\\", "%PATH%", "$HOME", "&", "^", "*", "'", "é", "\t", "\n", "a"};
  std::mt19937 random(17);
  std::vector<std::string> words(300);
  for (std::string& word : words) {
    for (auto left = random() % 6; left > 0; --left) word += pieces[random() % pieces.size()];
  }
  system::Program program{.words = words, .variables = {{"PRINTED", "{\"日本\": 1}"}}};
  program.words.insert(program.words.begin(), word_printer().string());
  const Variable overridden("PRINTED", "ours");
  const system::ProgramResult result = system::run(program).value();
  words.insert(words.begin(), "{\"日本\": 1}");
  words.emplace_back();
  EXPECT_EQ(text::split(result.output, '\0'), words);
  EXPECT_EQ(result.status, 3);
}

TEST(Programs, AreFoundOnPath) {
  const Variable path("PATH", std::string("/nowhere") + platform::list_separator() +
                                  std::filesystem::absolute(word_printer()).parent_path().string());
  EXPECT_EQ(system::run({{"print_words", "a"}}).value().output, std::string("a\0", 2));
  EXPECT_FALSE(system::run({{"no_such_program"}}));
}

TEST(WindowsQuoting, KeepsCmdInsideItsQuotes) {
  const std::vector<std::string> words{R"(C:\Program Files\az.cmd)", "get-token", "", R"(a" & b\)", R"(\")", "x=1"};
  EXPECT_EQ(platform::command_line(words), R"("C:\Program Files\az.cmd" get-token "" "a\" & b\\" "\\\"" "x=1")");
  EXPECT_EQ(platform::batch_line(words), R"("C:\Program Files\az.cmd" get-token "" "a"" & b\\" "\\""" "x=1")");
  for (const char* word : {"a\nb", "%PATH%"}) {
    EXPECT_THAT([&] { return platform::batch_line({"az.cmd", word}); },
                ::testing::ThrowsMessage<std::system_error>(HasSubstr("cannot be given % or a line break")));
  }
}

TEST(Files, KeepEveryByte) {
  const ScratchFolder folder;
  const std::string bytes("a\r\nb\n\x1A\0c", 8);
  system::replace_file(folder / "é", "old");
  system::replace_file(folder / "é", bytes);
  EXPECT_EQ(system::read_file(folder / "é"), bytes);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
  EXPECT_THAT(error_of([&] { system::read_file(folder); }), HasSubstr("cannot read it"));
  EXPECT_THAT(error_of([&] { system::replace_file(folder / "none" / "a", ""); }), HasSubstr("cannot write it"));
}

TEST(Kubeconfig, MergesTheFilesOfTheVariableOrElseReadsTheHomeFolders) {
  const ScratchFolder home;
  std::filesystem::create_directory(home / ".kube");
  system::replace_file(home / ".kube" / "config", "current-context: home");
  system::replace_file(home / "second", "{current-context: second, contexts: [{name: more}]}");
  const Variable folder("HOME", home.string());
  const Variable unset("KUBECONFIG", "");
  EXPECT_EQ(kube::load_kubeconfig("").current_context, "home");
  const Variable both("KUBECONFIG",
                      (home / ".kube" / "config").string() + platform::list_separator() + (home / "second").string());
  EXPECT_EQ(kube::load_kubeconfig("").current_context, "home");
  EXPECT_TRUE(kube::load_kubeconfig("").contexts.contains("more"));
}

TEST(Sockets, APortHasOneListener) {
  net::Listener listener({"localhost"}, 0);
  EXPECT_THAT(error_of([&] { net::Listener({"127.0.0.1"}, listener.port()); }), HasSubstr("cannot listen on port"));
  EXPECT_EQ(listener.accept(), nullptr);
}

TEST(Sockets, WaitingForNoneIsNoBusyLoop) {
  const Stopwatch waited;
  net::await({}, Duration(40));
  EXPECT_GE(waited.elapsed(), Duration(20));
}

}  // namespace sparkops::testing
