#include "sparkops/base/text.hpp"
#include "support/checks.hpp"
#include "support/machine.hpp"

namespace sparkops::testing {

TEST(Windows, FindsTheProfileFolderThatHasAKubeconfig) {
  const ScratchFolder profile;
  const ScratchFolder home;
  const Variable no_share("HOMEDRIVE", "");
  const Variable first("HOME", home.string());
  const Variable second("USERPROFILE", profile.string());
  EXPECT_EQ(platform::home_folder(), home);
  std::filesystem::create_directory(profile / ".kube");
  system::replace_file(profile / ".kube" / "config", "");
  EXPECT_EQ(platform::home_folder(), profile);
}

TEST(Windows, FindsAProgramByPathextAndNeverInTheCurrentFolder) {
  const ScratchFolder folder;
  for (const char* name : {"gcloud", "gcloud.bat", "gcloud.cmd"}) system::replace_file(folder / name, "");
  const Variable extensions("PATHEXT", ".exe;.cmd;.bat");
  const Variable path("PATH", ".;;\"" + folder.string() + "\"");
  EXPECT_EQ(platform::find_program("gcloud"), folder / "gcloud.cmd");
  EXPECT_EQ(platform::find_program("gcloud.bat"), folder / "gcloud.bat");
  EXPECT_TRUE(platform::find_program(".\\README.md"));
  EXPECT_FALSE(platform::find_program("README.md"));
}

TEST(Windows, ABatchFileGetsTextAndRunsNoneOfIt) {
  const ScratchFolder folder;
  const Variable path("PATH", folder.string() + ";" + std::filesystem::absolute(word_printer()).parent_path().string());
  const platform::Script script = platform::script_that_runs("print_words");
  system::replace_file(folder / ("login" + script.extension), script.text);
  const std::vector<std::string> words{"get-token", "a b", "", "a&b", "(x|y)>z", "q\" & exit 9", "C:\\a b\\", "a^b!c!"};
  system::Program program{words};
  program.words.insert(program.words.begin(), "login");
  const system::ProgramResult result = system::run(program).value();
  EXPECT_EQ(result.output, text::join(words, std::string(1, '\0')) + '\0');
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(error_of([] { system::run({{"login", "%PATH%"}}); }), HasSubstr("cannot be given %"));
}

TEST(Windows, AVariableOverridesOneThatDiffersInCase) {
  const Variable ours("Printed", "ours");
  EXPECT_EQ(system::run({{word_printer().string()}, {{"PRINTED", "its"}}}).value().output, std::string("its\0", 4));
}

}  // namespace sparkops::testing
