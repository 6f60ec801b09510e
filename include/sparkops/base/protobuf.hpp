#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Protobuf messages, by protozero, and gRPC's framing. A few calls to Spark and Ray need no generated code.
namespace sparkops::protobuf {

/// A message is its fields, one after the other.
std::string bytes_field(unsigned number, std::string_view bytes);
std::string integer_field(unsigned number, std::int64_t value);

/// Points into the bytes that it was read from. A field that is missing has its default, as in protobuf.
/// Each reader throws Fault::Failed where the bytes are no message, or the field has another type.
class Message {
 public:
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::int64_t integer(unsigned number) const;
  [[nodiscard]] double real(unsigned number) const;
  [[nodiscard]] std::string text(unsigned number) const;
  [[nodiscard]] std::vector<std::string> texts(unsigned number) const;
  [[nodiscard]] Message message(unsigned number) const;
  [[nodiscard]] std::vector<Message> messages(unsigned number) const;

 private:
  std::string_view bytes_;
};

struct Field {
  unsigned number = 0;
  std::int64_t integer = 0;
  std::string_view bytes;
};
/// Visits each field in its order, for a reader that wants most of them. Throws Fault::Failed.
void for_each_field(std::string_view message, const std::function<void(const Field&)>& visit);

/// The body of a gRPC request.
std::string framed(std::string_view message);
/// The first message in the body of a gRPC response. Throws Fault::Failed where that is cut short or compressed.
std::string unframed(std::string_view body);

}  // namespace sparkops::protobuf
