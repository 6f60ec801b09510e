#pragma once

#include <stdexcept>
#include <string>

namespace sparkops {

enum class Fault {
  Usage,        // The command line is wrong.
  Input,        // A file, a kubeconfig or a stored object is wrong.
  NotFound,     // Something that was asked for does not exist.
  Forbidden,    // We lack a right.
  Conflict,     // Someone else wrote first, or holds the name.
  Rejected,     // The API server turned a write down: validation or admission.
  OverQuota,    // It would be taken if the namespace had room.
  Unavailable,  // The API server, or something behind it, is busy or broken for now.
  Unreachable,  // No answer, a failed handshake or a failed login.
  TooLarge,     // A reply is past its limit, so it tells nothing.
  Refused,      // We could go on, but it would do harm.
  Failed,       // We acted, and it did not work.
  Timeout,
  Interrupted,
};

/// The one exception type. It reads "object: cause"; the hint says what to do.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, std::string object, std::string cause, std::string hint = {});

  [[nodiscard]] Fault fault() const { return fault_; }
  /// Asking again may work. A write that failed so may still have taken place.
  [[nodiscard]] bool is_transient() const { return fault_ == Fault::Unavailable || fault_ == Fault::Unreachable; }
  [[nodiscard]] const std::string& object() const { return object_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }

 private:
  Fault fault_;
  std::string object_;
  std::string cause_;
  std::string hint_;
};

}  // namespace sparkops
