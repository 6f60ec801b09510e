#include "sparkops/base/protobuf.hpp"

#include "support/checks.hpp"

namespace sparkops::testing {

TEST(Protobuf, ReadsWhatProtocWrites) {
  using namespace std::string_literals;
  // 1: 150, 2: {1: "CPU", 2: 1.5}, 3: a fixed32, 4: -1
  const std::string bytes =
      "\x08\x96\x01\x12\x0e\x0a\x03\x43PU\x11\0\0\0\0\0\0\xf8\x3f\x1d\x01\0\0\0\x20"s + std::string(9, '\xff') + "\x01";
  const protobuf::Message message(bytes);
  EXPECT_EQ(message.integer(1), 150);
  EXPECT_EQ(message.message(2).text(1), "CPU");
  EXPECT_EQ(message.message(2).real(2), 1.5);
  EXPECT_EQ(message.integer(4), -1);
  EXPECT_EQ(message.text(9), "");
  EXPECT_THAT(error_of([&] { std::ignore = message.text(1); }), HasSubstr("cannot be read")) << "it is a number";
}

TEST(Protobuf, AnyFieldsComeBackAndACutFrameNeverDoes) {
  std::mt19937 random(15);
  for (int round = 0; round < 300; ++round) {
    const auto number = static_cast<unsigned>(1 + random() % 5000);
    const auto value = static_cast<std::int64_t>(std::uint64_t{random()} << random() % 64);
    const std::string text = awkward_text(random) + std::string(random() % 400, 'x');
    const std::string frame =
        protobuf::framed(protobuf::integer_field(number, value) + protobuf::bytes_field(number + 1, text));
    const std::string bytes = protobuf::unframed(frame + "the next");
    EXPECT_EQ(protobuf::Message(bytes).integer(number), value);
    EXPECT_EQ(protobuf::Message(bytes).text(number + 1), text);
    EXPECT_THAT(error_of([&] { protobuf::unframed(frame.substr(0, random() % frame.size())); }), HasSubstr("read"));
    EXPECT_THAT(error_of([&] { std::ignore = protobuf::Message(bytes.substr(0, bytes.size() - 1)).integer(number); }),
                HasSubstr("read"));
  }
}

}  // namespace sparkops::testing
