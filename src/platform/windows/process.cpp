#include "sparkops/platform/process.hpp"

#include <windows.h>

#include <fcntl.h>
#include <io.h>

#include <array>
#include <cwchar>

#include "platform/lists.hpp"
#include "sparkops/platform/windows_quoting.hpp"

namespace sparkops::platform {
namespace {

namespace fs = std::filesystem;

struct CloseOwned {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, CloseOwned>;

struct IgnoringCase {
  bool operator()(const std::wstring& left, const std::wstring& right) const {
    return CompareStringOrdinal(left.c_str(), -1, right.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  }
};

[[noreturn]] void throw_last_error() {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

std::wstring wide(const std::string& text) {
  return fs::path(text).wstring();
}

std::wstring environment_with(const std::map<std::string, std::string>& variables) {
  std::map<std::wstring, std::wstring, IgnoringCase> entries;
  for (const auto& [name, value] : variables) entries[wide(name)] = wide(name + "=" + value);
  wchar_t* ours = GetEnvironmentStringsW();
  // A name may start with "=".
  for (const wchar_t* entry = ours; *entry != 0; entry += std::wcslen(entry) + 1)
    entries.try_emplace({entry, 1 + std::wcscspn(entry + 1, L"=")}, entry);
  FreeEnvironmentStringsW(ours);
  std::wstring block;
  for (const auto& [name, entry] : entries) block += entry + L'\0';
  return block;
}

/// A file with no extension is another system's script, such as the `gcloud` beside gcloud.cmd.
std::optional<fs::path> with_extension(const fs::path& path) {
  const std::string named = variable("PATHEXT");
  std::vector<std::string> extensions = entries_of(named.empty() ? ".COM;.EXE;.BAT;.CMD" : named, ';');
  std::erase(extensions, "");
  if (path.has_extension()) extensions.insert(extensions.begin(), "");
  for (const std::string& extension : extensions) {
    const fs::path candidate = fs::path(path) += extension;
    // Not `is_regular_file`, which cannot open the alias that the Microsoft Store gives a program.
    const DWORD attributes = GetFileAttributesW(candidate.c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0)
      return fs::absolute(candidate).lexically_normal();
  }
  return std::nullopt;
}

struct Launch {
  fs::path file;
  std::string line;
};

Launch launch_of(std::vector<std::string> words) {
  const std::optional<fs::path> file = find_program(words.at(0));
  if (!file) throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory));
  words.front() = file->string();
  const fs::path extension = file->extension();
  if (_wcsicmp(extension.c_str(), L".cmd") != 0 && _wcsicmp(extension.c_str(), L".bat") != 0)
    return {*file, command_line(words)};
  std::array<wchar_t, MAX_PATH> system_folder{};
  GetSystemDirectoryW(system_folder.data(), MAX_PATH);
  return {fs::path(system_folder.data()) / "cmd.exe", "cmd.exe /d /v:off /s /c \"" + batch_line(words) + "\""};
}

/// A copy of the handle that a child can inherit. Null if this process has no such stream.
OwnedHandle inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return OwnedHandle(copy);
}

HANDLE process_handle(std::intptr_t id) {
  return reinterpret_cast<HANDLE>(id);  // NOLINT(performance-no-int-to-ptr)
}

std::optional<int> exit_code_within(HANDLE process, DWORD milliseconds) {
  if (WaitForSingleObject(process, milliseconds) == WAIT_TIMEOUT) return std::nullopt;
  DWORD code = 1;
  GetExitCodeProcess(process, &code);
  CloseHandle(process);
  return static_cast<int>(code);
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  if (fs::path(name).has_parent_path()) return with_extension(name);
  for (std::string folder : entries_of(variable("PATH"), ';')) {
    std::erase(folder, '"');
    // As in kubectl, never the current folder, which may be a stranger's checkout.
    if (!fs::path(folder).is_absolute()) continue;
    if (auto found = with_extension(fs::path(folder) / name)) return found;
  }
  return std::nullopt;
}

Script script_that_runs(const std::string& command) {
  return {".cmd", "@" + command + " %*\r\n"};
}

Process::Process(const Program& program, Output output) {
  const Launch launch = launch_of(program.words);
  OwnedHandle writing;
  if (output == Output::Captured) {
    std::array<HANDLE, 2> ends{};
    if (CreatePipe(ends.data(), &ends[1], nullptr, 0) == 0) throw_last_error();
    captured_.reset(_fdopen(_open_osfhandle(reinterpret_cast<std::intptr_t>(ends[0]), _O_RDONLY), "rb"));
    writing.reset(ends[1]);
  }
  const OwnedHandle nothing(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
  const OwnedHandle in = inheritable(program.reads_input ? GetStdHandle(STD_INPUT_HANDLE) : nothing.get());
  const OwnedHandle out = inheritable(writing ? writing.get() : GetStdHandle(STD_OUTPUT_HANDLE));
  const OwnedHandle err = inheritable(GetStdHandle(STD_ERROR_HANDLE));
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = in.get(),
                       .hStdOutput = out.get(),
                       .hStdError = err.get()};
  PROCESS_INFORMATION started{};
  if (CreateProcessW(launch.file.c_str(), wide(launch.line).data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                     environment_with(program.variables).data(), nullptr, &startup, &started) == 0)
    throw_last_error();
  CloseHandle(started.hThread);
  id_ = reinterpret_cast<std::intptr_t>(started.hProcess);
}

std::optional<int> Process::poll() {
  return exit_code_within(process_handle(id_), 0);
}

int Process::wait() {
  return exit_code_within(process_handle(id_), INFINITE).value();
}

/// Terminates the process, since Windows has no signal to ask it to stop.
void Process::send(int signal) {
  TerminateProcess(process_handle(id_), static_cast<UINT>(128 + signal));
}

}  // namespace sparkops::platform
