#include "sparkops/base/system.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::system {
namespace {

Error file_error(const std::string& name, std::string_view verb, std::string_view cause) {
  return {Fault::Input, name, fmt::format("cannot {} it: {}", verb, cause)};
}

std::string read_all(std::FILE* file, const std::string& name) {
  std::string content;
  std::array<char, 65'536> buffer;
  while (std::feof(file) == 0) {
    content.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
    if (std::ferror(file) != 0) throw file_error(name, "read", std::strerror(errno));
    if (content.size() > largest_file) {
      throw Error(Fault::Input, name, fmt::format("is larger than the limit of {} MiB", largest_file >> 20U),
                  "Split it into smaller files.");
    }
  }
  return content;
}

std::error_code write_and_close(platform::File file, std::string_view content) {
  const bool is_written =
      std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() && std::fclose(file.release()) == 0;
  return is_written ? std::error_code() : std::error_code(errno, std::generic_category());
}

[[noreturn]] void give_up_writing(const std::filesystem::path& path, const std::filesystem::path& partial,
                                  std::error_code error) {
  const std::string cause = error.message();
  std::filesystem::remove(partial, error);
  throw file_error(path.string(), "write", cause);
}

platform::Process start(const Program& program, platform::Process::Output output) {
  try {
    return {program, output};
  } catch (const std::system_error& error) {
    throw file_error(program.words.front(), "run", error.what());
  }
}

}  // namespace

std::string local_user() {
  const std::string user = platform::user_name();
  return (user.empty() ? "" : user + "@") + platform::host_name();
}

std::string read_file(const std::filesystem::path& path) {
  if (path == "-") return read_all(stdin, "stdin");
  const platform::File file(std::fopen(path.string().c_str(), "rb"));
  if (!file) throw file_error(path.string(), "read", std::strerror(errno));
  return read_all(file.get(), path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  std::error_code error;
  const std::filesystem::path linked = std::filesystem::canonical(path, error);
  const std::filesystem::path target = error ? path : linked;
  const std::filesystem::path draft = target.string() + "." + crypto::random_hex(8) + ".tmp";
  platform::File file = platform::create_file_like(draft, target);
  if (!file) throw file_error(path.string(), "write", std::strerror(errno));
  error = write_and_close(std::move(file), content);
  if (!error) std::filesystem::rename(draft, target, error);
  if (error) give_up_writing(path, draft, error);
}

void write_private_file(const std::filesystem::path& path, std::string_view content) {
  platform::File file = platform::create_private_file(path);
  if (!file) throw file_error(path.string(), "write", std::strerror(errno));
  if (const std::error_code error = write_and_close(std::move(file), content)) give_up_writing(path, path, error);
}

std::optional<ProgramResult> run(const Program& program) {
  if (!platform::find_program(program.words.at(0))) return std::nullopt;
  platform::Process process = start(program, platform::Process::Output::Captured);
  std::string output = read_all(process.captured(), program.words.front());
  return ProgramResult{process.wait(), std::move(output)};
}

Child::Child(const Program& program) {
  interrupt::check();  // A signal that came before the Diversion began would otherwise be lost.
  process_ = start(program, platform::Process::Output::Shared);
}

std::optional<int> Child::exit_code() {
  if (exit_code_) return exit_code_;
  if (const int signal = interrupt::Diversion::take_signal(); signal != 0) process_->send(signal);
  return exit_code_ = process_->poll();
}

}  // namespace sparkops::system
