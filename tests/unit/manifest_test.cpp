#include "sparkops/base/text.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

TEST(Manifest, TypesScalarsAsKubectlDoes) {
  EXPECT_EQ(yaml("[y, Off, 0644, 0o17, 089, 0x1F, 0b11, 1_000, 1.10, 3.0, 1e3, 2026-01-02, '1', !!str 2, ~]").dump(),
            R"([true,false,420,15,89,31,3,1000,1.1,3,1000,"2026-01-02","1","2",null])");
  EXPECT_EQ(yaml("{a: 1, a: 2, on: x}"), yaml("{a: 2, 'true': x}"));
  EXPECT_EQ(yaml("{k: 0, <<: [{k: 1, j: 1}, {k: 2}], j: 3}"), yaml("{k: 1, j: 3}"));
  EXPECT_EQ(yaml(R"({"a": "\ud83d\ude00"})")["a"], "😀");
}

TEST(Manifest, ReadsAFileAsEditorsSaveIt) {
  const std::string clean = "a: |\n  x\nb: [1]\n";
  std::string utf16 = "\xFF\xFE";
  for (const char character : clean) utf16 += {character, '\0'};
  for (const std::string& saved : {text::replace_all(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean, utf16,
                                   "---\n# Source: chart\n---\n" + clean + "---\n"}) {
    EXPECT_EQ(yaml(saved), yaml(clean));
  }
}

TEST(Manifest, ReadsUtf16InBothOrders) {
  using namespace std::string_literals;
  EXPECT_EQ(yaml("\xFF\xFEk\0:\0 \0\x3D\xD8\x00\xDE\r\0\n\0"s)["k"], "😀");
  EXPECT_EQ(yaml("\xFE\xFF\0k\0:\0 \xD8\x3D\xDE\x00\0\xE9"s)["k"], "😀é");
  EXPECT_THAT(error_of([] { yaml("\xFF\xFEk\0\n\0\x3D\xD8"s); }), HasSubstr("test:2: is not UTF-16"));
  EXPECT_THAT(error_of([] { yaml("\xFF\xFEk\0:"s); }), HasSubstr("test:1: ends in half a UTF-16 character"));
  EXPECT_THAT(error_of([] { yaml("a: 1\rb: \x01"); }), HasSubstr("test:2: has a control character"));
  EXPECT_EQ(manifest::parse("\uFEFFa: 1\n\uFEFF---\nb: 2\n", "joined").size(), 2U);
}

TEST(Manifest, NamesTheLineOfWhatIsWrong) {
  EXPECT_THAT(error_of([] { yaml("a: 1\nb: \"open\nc: 2\n"); }), HasSubstr("test:2: a quote is never closed"));
  EXPECT_THAT(error_of([] { yaml("a:\n\tb: 1\n\tc: 2\n"); }), HasSubstr("Line 2 is indented with a tab"));
  EXPECT_THAT(error_of([] { yaml("a:\u00a01\nb: 2\n"); }), HasSubstr("Line 1 has a no-break space"));
  EXPECT_THAT(error_of([] { yaml("```yaml\na: 1\n```\n"); }), HasSubstr("Markdown fence"));
  EXPECT_THAT(error_of([] { yaml("a: 1\nb: .inf\n"); }), HasSubstr("test:2"));
  EXPECT_THAT(error_of([] { yaml("a: 1\nb: caf\xE9\n"); }), HasSubstr("test:2: is not UTF-8"));
  EXPECT_EQ(manifest::parse("a:\n  list:\n  - x: 1\n  - x.y: 2\n", "f").at(0).locate("a.list[1][x.y]"), "f:4");
}

TEST(Manifest, RefusesInputPastTheLimits) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 9; ++level) {
    bomb += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [" +
            text::join(std::vector(9, "*a" + std::to_string(level - 1))) + "]\n";
  }
  EXPECT_THAT(error_of([&] { yaml(bomb); }), HasSubstr("aliases expand past the limit"));
  EXPECT_THAT(error_of([] { yaml("a: &a [*a]"); }), HasSubstr("contains it"));
  EXPECT_THAT(error_of([] { yaml(std::string(200, '[') + std::string(200, ']')); }), HasSubstr("nested deeper"));
  EXPECT_THAT(error_of([] { yaml("{\"a\":1},"); }), HasSubstr("unexpected character"));
}

TEST(Manifest, ReadsBackWhatItPrints) {
  std::mt19937 random(3);
  for (int round = 0; round < 1500; ++round) {
    const Json value = {{"top", awkward_value(random)}};
    ASSERT_EQ(yaml(manifest::to_yaml(value)), value) << manifest::to_yaml(value);
  }
}

}  // namespace sparkops::testing
