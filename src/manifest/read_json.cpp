#include <algorithm>
#include <sstream>

#include "manifest/builder.hpp"
#include "manifest/readers.hpp"
#include "manifest/scalar.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::manifest {
namespace {

class JsonEvents final : public nlohmann::json_sax<Json> {
 public:
  JsonEvents(Builder& builder, std::string_view text, std::istringstream& input)
      : builder_(builder), text_(text), input_(input) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& text) override {
    return add(type_scalar(text).value_or(Json(value)));
  }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool key(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  Builder& located() {
    const auto read = static_cast<std::size_t>(input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    line_ += static_cast<int>(std::ranges::count(text_.substr(counted_, read - counted_), '\n'));
    counted_ = read;
    builder_.set_line(line_);
    return builder_;
  }
  bool add(Json value) {
    located().add(std::move(value));
    return true;
  }
  bool open(Json container) {
    located().open(std::move(container));
    return true;
  }
  bool close() {
    builder_.close();
    return true;
  }

  Builder& builder_;
  std::string_view text_;
  std::istringstream& input_;
  std::size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

std::optional<std::vector<Document>> read_json(const std::string& text, const std::string& source) {
  if (!text::trim(text).starts_with('{')) return std::nullopt;
  Builder builder(source);
  std::istringstream input(text);
  JsonEvents events(builder, text, input);
  while ((input >> std::ws).peek() != std::char_traits<char>::eof()) {
    if (input.peek() != '{' || !Json::sax_parse(input, &events, Json::input_format_t::json, false)) return std::nullopt;
    builder.end_document();
  }
  return builder.take();
}

}  // namespace sparkops::manifest
