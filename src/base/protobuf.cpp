#include "sparkops/base/protobuf.hpp"

#include <algorithm>
#include <bit>

#include "sparkops/base/error.hpp"

namespace sparkops::protobuf {
namespace {

enum class WireType { Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5 };

constexpr std::size_t frame_header_size = 5;

[[noreturn]] void refuse_message() {
  throw Error(Fault::Failed, "", "its answer cannot be read");
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string tag(unsigned number, WireType type) {
  return varint(std::uint64_t{number} << 3U | static_cast<unsigned>(type));
}

std::string_view take_bytes(std::string_view& rest, std::uint64_t count) {
  if (count > rest.size()) refuse_message();
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

std::uint64_t take_byte(std::string_view& rest) {
  return static_cast<unsigned char>(take_bytes(rest, 1).front());
}

std::uint64_t take_varint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = take_byte(rest);
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return value;
  }
  refuse_message();
}

std::uint64_t take_fixed(std::string_view& rest, unsigned bits) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < bits; shift += 8) value |= take_byte(rest) << shift;
  return value;
}

}  // namespace

std::string bytes_field(unsigned number, std::string_view bytes) {
  return tag(number, WireType::Sized).append(varint(bytes.size())).append(bytes);
}

std::string integer_field(unsigned number, std::int64_t value) {
  return tag(number, WireType::Varint) + varint(static_cast<std::uint64_t>(value));
}

Message::Message(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::uint64_t key = take_varint(bytes);
    Field& field = fields_.emplace_back(Field{.number = key >> 3U});
    const auto is = [&](WireType type) { return (key & 7U) == static_cast<unsigned>(type); };
    if (is(WireType::Varint)) {
      field.value = take_varint(bytes);
    } else if (is(WireType::Sized)) {
      field.bytes = take_bytes(bytes, take_varint(bytes));
    } else if (is(WireType::Fixed64) || is(WireType::Fixed32)) {
      field.value = take_fixed(bytes, is(WireType::Fixed64) ? 64 : 32);
    } else {
      refuse_message();
    }
  }
}

Message::Field Message::last(unsigned number) const {
  const auto found = std::ranges::find(fields_.rbegin(), fields_.rend(), number, &Field::number);
  return found == fields_.rend() ? Field() : *found;
}

std::int64_t Message::integer(unsigned number) const {
  return static_cast<std::int64_t>(last(number).value);
}

double Message::real(unsigned number) const {
  return std::bit_cast<double>(last(number).value);
}

std::string Message::text(unsigned number) const {
  return std::string(last(number).bytes);
}

std::vector<std::string> Message::texts(unsigned number) const {
  std::vector<std::string> all;
  for (const Field& field : fields_) {
    if (field.number == number) all.emplace_back(field.bytes);
  }
  return all;
}

Message Message::message(unsigned number) const {
  return Message(last(number).bytes);
}

std::vector<Message> Message::messages(unsigned number) const {
  std::vector<Message> all;
  for (const Field& field : fields_) {
    if (field.number == number) all.emplace_back(field.bytes);
  }
  return all;
}

std::string framed(std::string_view message) {
  std::string body(frame_header_size, '\0');
  for (std::size_t index = frame_header_size - 1, size = message.size(); index > 0; --index, size >>= 8U)
    body[index] = static_cast<char>(size);
  return body.append(message);
}

std::string unframed(std::string_view body) {
  if (take_byte(body) != 0) refuse_message();  // Compressed, which we never ask for.
  std::uint64_t size = 0;
  for (std::size_t index = 1; index < frame_header_size; ++index) size = size << 8U | take_byte(body);
  return std::string(take_bytes(body, size));
}

}  // namespace sparkops::protobuf
