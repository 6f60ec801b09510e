#include "sparkops/platform/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "platform/lists.hpp"

extern char** environ;

namespace sparkops::platform {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

pid_t spawn(const Program& program, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!program.reads_input) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // We ignore SIGPIPE, and a child would inherit that.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  std::vector<std::string> words = program.words;
  std::vector<std::string> entries = environment_with(program.variables);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.at(0).c_str(), &actions, &attributes, pointers_to(words).data(),
                                 pointers_to(entries).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return child;
}

int exit_code_of(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const bool is_bare = name.find('/') == std::string::npos;
  for (const std::string& folder : is_bare ? entries_of(variable("PATH"), ':') : std::vector<std::string>{""}) {
    const std::filesystem::path candidate = std::filesystem::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0) return candidate.lexically_normal();
  }
  return std::nullopt;
}

Script script_that_runs(const std::string& command) {
  return {"", "#!/bin/sh\nexec " + command + " \"$@\"\n"};
}

Process::Process(const Program& program, Output output) {
  File writing;
  if (output == Output::Captured) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category());
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    captured_.reset(fdopen(ends[0], "rb"));
    writing.reset(fdopen(ends[1], "wb"));
  }
  id_ = spawn(program, writing ? fileno(writing.get()) : STDOUT_FILENO);
}

std::optional<int> Process::poll() {
  int status = 0;
  return waitpid(static_cast<pid_t>(id_), &status, WNOHANG) == id_ ? std::optional(exit_code_of(status)) : std::nullopt;
}

int Process::wait() {
  int status = 0;
  while (waitpid(static_cast<pid_t>(id_), &status, 0) < 0 && errno == EINTR) continue;
  return exit_code_of(status);
}

void Process::send(int signal) {
  kill(static_cast<pid_t>(id_), signal);
}

}  // namespace sparkops::platform
