#include "sparkops/base/protobuf.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "sparkops/base/error.hpp"

namespace sparkops::protobuf {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// One byte that says whether the message is compressed, then its size in four, big-endian.
constexpr std::size_t frame_header_size = 5;

[[noreturn]] void refuse_message() {
  throw Error(Fault::Failed, "", "its answer cannot be read");
}

/// Every value of a field. The whole message is walked, so one that is cut short is refused whichever field is asked
/// for.
template <typename Value>
std::vector<Value> values_of(std::string_view message, unsigned number, pbf_wire_type type,
                             Value (*get)(pbf_reader& field)) {
  std::vector<Value> values;
  try {
    for (pbf_reader field(message.data(), message.size()); field.next(number);) {
      if (field.wire_type() != type) refuse_message();
      values.push_back(get(field));
    }
  } catch (const protozero::exception&) {
    refuse_message();
  }
  return values;
}

std::vector<std::string_view> bytes_of(std::string_view message, unsigned number) {
  return values_of<std::string_view>(message, number, pbf_wire_type::length_delimited, [](pbf_reader& field) {
    const protozero::data_view view = field.get_view();
    return std::string_view(view.data(), view.size());
  });
}

/// Of a field that is not repeated, the last value counts.
template <typename Value>
Value last_of(const std::vector<Value>& values) {
  return values.empty() ? Value() : values.back();
}

}  // namespace

std::string bytes_field(unsigned number, std::string_view bytes) {
  std::string field;
  protozero::pbf_writer(field).add_bytes(number, bytes.data(), bytes.size());
  return field;
}

std::string integer_field(unsigned number, std::int64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_int64(number, value);
  return field;
}

std::int64_t Message::integer(unsigned number) const {
  return last_of(values_of<std::int64_t>(bytes_, number, pbf_wire_type::varint,
                                         [](pbf_reader& field) { return field.get_int64(); }));
}

double Message::real(unsigned number) const {
  return last_of(
      values_of<double>(bytes_, number, pbf_wire_type::fixed64, [](pbf_reader& field) { return field.get_double(); }));
}

std::string Message::text(unsigned number) const {
  return std::string(last_of(bytes_of(bytes_, number)));
}

std::vector<std::string> Message::texts(unsigned number) const {
  const std::vector<std::string_view> all = bytes_of(bytes_, number);
  return {all.begin(), all.end()};
}

Message Message::message(unsigned number) const {
  return Message(last_of(bytes_of(bytes_, number)));
}

std::vector<Message> Message::messages(unsigned number) const {
  const std::vector<std::string_view> all = bytes_of(bytes_, number);
  return {all.begin(), all.end()};
}

void for_each_field(std::string_view message, const std::function<void(const Field&)>& visit) {
  try {
    for (pbf_reader reader(message.data(), message.size()); reader.next();) {
      Field field{reader.tag()};
      if (reader.wire_type() == pbf_wire_type::varint) {
        field.integer = reader.get_int64();
      } else if (reader.wire_type() == pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
      } else {
        reader.skip();
      }
      visit(field);
    }
  } catch (const protozero::exception&) {
    refuse_message();
  }
}

std::string framed(std::string_view message) {
  std::string body(frame_header_size, '\0');
  for (std::size_t index = frame_header_size - 1, size = message.size(); index > 0; --index, size >>= 8U)
    body[index] = static_cast<char>(size);
  return body.append(message);
}

std::string unframed(std::string_view body) {
  if (body.size() < frame_header_size || body.front() != 0) refuse_message();
  std::size_t size = 0;
  for (const char byte : body.substr(1, frame_header_size - 1)) size = size << 8U | static_cast<unsigned char>(byte);
  if (size > body.size() - frame_header_size) refuse_message();
  return std::string(body.substr(frame_header_size, size));
}

}  // namespace sparkops::protobuf
