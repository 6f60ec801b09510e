#include "sparkops/platform/host.hpp"

#include <windows.h>

#include <aclapi.h>
#include <fcntl.h>
#include <io.h>
#include <sddl.h>

namespace sparkops::platform {
namespace {

/// Frees the descriptor.
File create_file(const std::filesystem::path& path, PSECURITY_DESCRIPTOR descriptor) {
  SECURITY_ATTRIBUTES security{.nLength = sizeof security, .lpSecurityDescriptor = descriptor};
  HANDLE file = CreateFileW(path.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  const DWORD error = GetLastError();
  LocalFree(descriptor);
  errno = error == ERROR_PATH_NOT_FOUND ? ENOENT : EACCES;
  if (error == ERROR_FILE_EXISTS) errno = EEXIST;
  if (file == INVALID_HANDLE_VALUE) return nullptr;
  return File(_fdopen(_open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_WRONLY), "wb"));
}

}  // namespace

char list_separator() {
  return ';';
}

/// Finds the home folder by the same rule as client-go.
std::filesystem::path home_folder() {
  const std::string home = variable("HOME");
  const std::string share = variable("HOMEDRIVE").empty() ? "" : variable("HOMEDRIVE") + variable("HOMEPATH");
  const std::string profile = variable("USERPROFILE");
  std::error_code ignored;
  for (const std::filesystem::path folder : {home, share, profile}) {
    if (!folder.empty() && std::filesystem::exists(folder / ".kube" / "config", ignored)) return folder;
  }
  for (const std::filesystem::path folder : {home, profile, share}) {
    if (std::filesystem::is_directory(folder, ignored)) return folder;
  }
  return profile;
}

std::string host_name() {
  const std::string name = variable("COMPUTERNAME");
  return name.empty() ? "unknown" : name;
}

std::string user_name() {
  return variable("USERNAME");
}

std::int64_t process_id() {
  return GetCurrentProcessId();
}

std::vector<std::filesystem::path> authority_bundles() {
  return {};
}

void keep_threads_small() {}

File create_file_like(const std::filesystem::path& path, const std::filesystem::path& original) {
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  GetNamedSecurityInfoW(original.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr, nullptr, nullptr,
                        &descriptor);
  return create_file(path, descriptor);
}

File create_private_file(const std::filesystem::path& path) {
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  // Nothing is inherited, and the owner has every right.
  const bool is_made = ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;;FA;;;OW)", SDDL_REVISION_1,
                                                                            &descriptor, nullptr) != 0;
  return is_made ? create_file(path, descriptor) : nullptr;
}

}  // namespace sparkops::platform
