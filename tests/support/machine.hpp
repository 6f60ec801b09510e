#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/system.hpp"

namespace sparkops::testing {

/// Sets a variable of the environment while it lives. An empty value removes it.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name), before_(system::variable(name)) { set(value); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { set(before_); }

 private:
  void set(const std::string& value) const {
#ifdef _WIN32
    _putenv_s(name_, value.c_str());
#else
    value.empty() ? unsetenv(name_) : setenv(name_, value.c_str(), 1);
#endif
  }

  const char* name_;
  std::string before_;
};

/// Its name has a space and is not ASCII, as many a profile folder's.
class ScratchFolder : public std::filesystem::path {
 public:
  ScratchFolder() : path(std::filesystem::temp_directory_path() / ("Zoë 日本 " + crypto::random_hex(8))) {
    std::filesystem::create_directory(*this);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(*this, ignored);
  }
};

/// tests/print_words.cpp, which is built beside the tests.
inline std::filesystem::path word_printer() {
  return std::filesystem::path(::testing::internal::GetArgvs().at(0)).replace_filename("print_words");
}

}  // namespace sparkops::testing
