#include "sparkops/platform/host.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace sparkops::platform {

char list_separator() {
  return ':';
}

std::filesystem::path home_folder() {
  return variable("HOME") + "/";
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::string user_name() {
  return variable("USER");
}

std::int64_t process_id() {
  return getpid();
}

std::vector<std::filesystem::path> authority_bundles() {
  return {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
          "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem"};
}

File create_file_like(const std::filesystem::path& path, const std::filesystem::path& original) {
  struct stat existing{};
  const unsigned mode = stat(original.c_str(), &existing) == 0 ? existing.st_mode & 0777U : 0644U;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  return File(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"));
}

}  // namespace sparkops::platform
