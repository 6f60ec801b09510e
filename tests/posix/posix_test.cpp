#include <csignal>

#include "sparkops/base/runtime.hpp"
#include "sparkops/base/system.hpp"
#include "support/checks.hpp"
#include "support/machine.hpp"

namespace sparkops::testing {
namespace {

/// Signals belong to the whole process, so this is for a death test.
[[noreturn]] void exit_as_a_child_signalled_early(bool is_diverted) {
  interrupt::install_handlers();
  std::optional<interrupt::Diversion> diversion;
  if (is_diverted) diversion.emplace();
  EXPECT_EQ(std::raise(SIGTERM), 0);
  try {
    system::Child child({{"sleep", "10"}});
    while (!child.exit_code()) system_runtime().sleep(Duration(1));
    std::_Exit(child.exit_code().value_or(0));
  } catch (const Error& error) {
    std::_Exit(error.fault() == Fault::Interrupted ? 1 : 2);
  }
}

}  // namespace

TEST(ChildDeathTest, GetsASignalThatCameBeforeItsIdWasKnown) {
  EXPECT_EXIT(exit_as_a_child_signalled_early(true), ::testing::ExitedWithCode(128 + SIGTERM), "");
}

TEST(ChildDeathTest, IsNotStartedOnceAStopWasRequested) {
  EXPECT_EXIT(exit_as_a_child_signalled_early(false), ::testing::ExitedWithCode(1), "");
}

TEST(Files, AReplacedFileKeepsItsPermissions) {
  const ScratchFolder folder;
  system::replace_file(folder / "config", "old");
  std::filesystem::permissions(folder / "config", std::filesystem::perms(0600));
  system::replace_file(folder / "config", "new");
  EXPECT_EQ(std::filesystem::status(folder / "config").permissions(), std::filesystem::perms(0600));
}

}  // namespace sparkops::testing
