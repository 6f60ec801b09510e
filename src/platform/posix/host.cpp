#include "sparkops/platform/host.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <pthread.h>
#endif

#include <array>

namespace sparkops::platform {
namespace {

File create_file(const std::filesystem::path& path, unsigned mode) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  return File(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"));
}

}  // namespace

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

void keep_threads_small() {
#ifdef __GLIBC__
  constexpr int arenas = 4;  // With fewer, the threads that compare pods wait for each other.
  constexpr std::size_t stack_size = std::size_t{2} << 20U;
  mallopt(M_ARENA_MAX, arenas);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
#endif
}

File create_file_like(const std::filesystem::path& path, const std::filesystem::path& original) {
  struct stat existing{};
  return create_file(path, stat(original.c_str(), &existing) == 0 ? existing.st_mode & 0777U : 0644U);
}

File create_private_file(const std::filesystem::path& path) {
  return create_file(path, 0600U);
}

}  // namespace sparkops::platform
