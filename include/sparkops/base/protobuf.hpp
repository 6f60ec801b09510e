#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// As much of protobuf's wire format, and of gRPC's framing, as a few calls to Spark and Ray need.
namespace sparkops::protobuf {

/// A message is its fields, one after the other.
std::string bytes_field(unsigned number, std::string_view bytes);
std::string integer_field(unsigned number, std::int64_t value);

/// Points into the bytes that it was read from. A field that is missing has its default, as in protobuf.
class Message {
 public:
  /// Throws Fault::Failed for bytes that are no message.
  explicit Message(std::string_view bytes);

  [[nodiscard]] std::int64_t integer(unsigned number) const;
  [[nodiscard]] double real(unsigned number) const;
  [[nodiscard]] std::string text(unsigned number) const;
  [[nodiscard]] std::vector<std::string> texts(unsigned number) const;
  [[nodiscard]] Message message(unsigned number) const;
  [[nodiscard]] std::vector<Message> messages(unsigned number) const;

 private:
  struct Field {
    std::uint64_t number = 0;
    std::uint64_t value = 0;
    std::string_view bytes;
  };
  [[nodiscard]] Field last(unsigned number) const;

  std::vector<Field> fields_;
};

/// The body of a gRPC request.
std::string framed(std::string_view message);
/// The first message in the body of a gRPC response. Throws Fault::Failed where it has none that is whole and plain.
std::string unframed(std::string_view body);

}  // namespace sparkops::protobuf
