#include "sparkops/base/system.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/descriptor.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/text.hpp"

extern char** environ;

namespace sparkops::system {
namespace {

Error file_error(const std::string& name, std::string_view verb) {
  return {Fault::Input, name, fmt::format("cannot {} it: {}", verb, std::strerror(errno))};
}

std::string read_all(int descriptor, const std::string& name) {
  std::string content;
  std::array<char, 65'536> buffer;
  for (;;) {
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size == 0) return content;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw file_error(name, "read");
    content.append(buffer.data(), static_cast<std::size_t>(size));
    if (content.size() > largest_file) {
      throw Error(Fault::Input, name, fmt::format("is larger than the limit of {} MiB", largest_file >> 20U),
                  "Split it into smaller files.");
    }
  }
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t size = write(descriptor, content.data(), content.size());
    if (size < 0) return false;
    content.remove_prefix(static_cast<std::size_t>(size));
  }
  return true;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const StringMap& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(text::cut(*entry, '=').first)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

std::optional<pid_t> spawn(const Program& program, int output) {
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
  errno = posix_spawnp(&child, words.at(0).c_str(), &actions, &attributes, pointers_to(words).data(),
                       pointers_to(entries).data());
  const std::optional<pid_t> started = errno == 0 ? std::optional(child) : std::nullopt;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return started;
}

int exit_code_of(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::string local_user() {
  const std::string user = variable("USER");
  return (user.empty() ? "" : user + "@") + host_name();
}

std::string read_file(const std::filesystem::path& path) {
  if (path == "-") return read_all(STDIN_FILENO, "stdin");
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number() < 0) throw file_error(path.string(), "read");
  return read_all(file.number(), path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  std::error_code unresolved;
  const std::filesystem::path linked = std::filesystem::canonical(path, unresolved);
  const std::string target = (unresolved ? path : linked).string();
  struct stat existing{};
  const mode_t mode = stat(target.c_str(), &existing) == 0 ? existing.st_mode & 0777U : 0644U;

  const std::string draft = target + "." + crypto::random_hex(8) + ".tmp";
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file.number() < 0) throw file_error(path.string(), "write");
  if (!write_all(file.number(), content) || rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    throw file_error(path.string(), "write");
  }
}

std::optional<ProgramResult> run(const Program& program) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return std::nullopt;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  const Descriptor reading(ends[0]);
  const std::optional<pid_t> child = spawn(program, Descriptor(ends[1]).number());
  if (!child) return std::nullopt;

  ProgramResult result{.output = read_all(reading.number(), program.words[0])};
  int status = 0;
  while (waitpid(*child, &status, 0) < 0 && errno == EINTR) {
  }
  result.status = exit_code_of(status);
  return result;
}

Child::Child(const Program& program) {
  interrupt::check();  // A signal from before the diversion would reach nobody.
  const std::optional<pid_t> child = spawn(program, STDOUT_FILENO);
  if (!child) throw file_error(program.words.front(), "run");
  id_ = *child;
}

std::optional<int> Child::exit_code() {
  if (exit_code_) return exit_code_;
  interrupt::Diversion::pass_on_to(id_);
  if (int status = 0; waitpid(id_, &status, WNOHANG) == id_) exit_code_ = exit_code_of(status);
  return exit_code_;
}

}  // namespace sparkops::system
