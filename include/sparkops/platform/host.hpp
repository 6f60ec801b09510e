#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

/// The machine and its user. Each header here has one source for POSIX and one for Windows.
namespace sparkops::platform {

/// An environment variable. Empty when it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Between the folders of PATH, and the files of KUBECONFIG.
char list_separator();
/// The folder in which kubectl looks for .kube.
std::filesystem::path home_folder();
std::string host_name();
/// Empty when it is not known.
std::string user_name();
std::int64_t process_id();
/// Where the system's certificate authorities may be. None where they are in a store, and not in a file.
std::vector<std::filesystem::path> authority_bundles();

/// Call it before any thread starts. Under a limit on address space, glibc's 72 MiB for each thread would soon use it
/// up.
void keep_threads_small();

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// A new file that is never more open to others than `original`, if that exists. Null on failure, with `errno`.
File create_file_like(const std::filesystem::path& path, const std::filesystem::path& original);
/// A new file that only its owner can open. Null on failure, with `errno`.
File create_private_file(const std::filesystem::path& path);

}  // namespace sparkops::platform
