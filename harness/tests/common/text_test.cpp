#include "common/format.h"
#include "common/json.h"
#include "common/table.h"
#include "common/text_file.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

using namespace std::string_literals;

TEST(Format, MakesAnyBytesValidAndInert) {
  EXPECT_EQ(printable("µs … 試験 🙂"), "µs … 試験 🙂");
  EXPECT_EQ(printable("\x1b[2J\0\x7F|\xC2\x9B|"s), " [2J  | |");
  EXPECT_EQ(printable("caf\xE9 \x9B|\xF0\x9F"), "caf� �|�");
  EXPECT_THAT(printable("\xC0\x9B\xED\xA0\x80"), testing::StartsWith("���"));
  EXPECT_EQ(printable("\xE2\x80\xAE|\xE2\x80\xAC|\xEF\xBF\xBF"), " | | ");
  EXPECT_EQ(dump_json("µ\xC2\x9B\x1b\xC2"), R"("µ\u009b\u001b�")");
}

TEST(Format, KeepsThreeDigitsAcrossUnitBoundaries) {
  EXPECT_EQ(format_us(4.812), "4.81 µs");
  EXPECT_EQ(format_us(9.999), "10.0 µs");
  EXPECT_EQ(format_us(999.7), "1.00 ms");
  EXPECT_EQ(format_number(-1234567), "-1,234,567");
  EXPECT_EQ(format_bytes(24 << 10), "24 KiB");
}

TEST(Format, SuggestsForTyposAndAbbreviations) {
  const std::vector<std::string> names{"d2h-fifo-stall", "idle", "memset-ordering"};
  EXPECT_EQ(suggest_nearest("d2h-fifo-stal", names), " Did you mean 'd2h-fifo-stall'?");
  EXPECT_EQ(suggest_nearest("mems", names), " Did you mean 'memset-ordering'?");
  EXPECT_EQ(suggest_nearest("crowded", {"ptx-jit"}), "");
}

TEST(Format, WrapsUnderThePrefix) { EXPECT_EQ(wrap("aa bb cc", 7, "- "), "- aa bb\n  cc\n"); }

TEST(Table, FitsTheTerminalAndDisarmsEscapes) {
  Table table({"name", "note"});
  table.add_row({"µ\x1b[2J", {"a note that is far too long", Colour::red}});
  EXPECT_EQ(table.render({false, 20}), "name   note\nµ [2J  a note that …\n");
  EXPECT_THAT(table.render({true, 20}), testing::HasSubstr("\x1b[31ma note"));
}

TEST(TextFile, DecodesWhatWindowsToolsSave) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFµ"), "µ");
  EXPECT_EQ(decode_text("\xFF\xFE\xB5\0/\0/\0\x3D\xD8\x00\xDE"s), "µ//😀");
  EXPECT_EQ(decode_text("\xFE\xFF\0\xB5"s), "µ");
}

TEST(TextFile, NamesTheFileAndTheCause) {
  const os::TemporaryFolder folder;
  os::write_atomically(folder.path() / "big", "12345");
  EXPECT_THAT([&] { read_file(folder.path() / "big", 4); }, RefusesInput("big: larger than"));
  EXPECT_THAT([&] { read_file(folder.path() / "none", 4); }, RefusesInput("none: no such file"));
  EXPECT_THAT([&] { read_file(folder.path(), 4); }, RefusesInput("is a folder"));
}

TEST(JsonText, RefusesWithTheCause) {
  EXPECT_THAT([] { parse_json(" "); }, RefusesInput("empty"));
  EXPECT_THAT([] { parse_json(R"({"a": [1,)"); }, RefusesInput("truncated"));
  EXPECT_THAT([] { parse_json("<html>"); }, RefusesInput("not valid JSON"));
  EXPECT_THAT([] { parse_json(std::string(100000, '[')); }, RefusesInput("nested deeper"));
  EXPECT_EQ(parse_json(R"(["\")" + std::string(100, '[') + R"("])").size(), 1);
}

TEST(JsonText, PrettyFormReadsBack) {
  const Json value = parse_json(R"({"a": [1, 2], "b": [{"c": 1}, {"d": {}}], "e": {"f": null}})");
  EXPECT_EQ(parse_json(pretty_json(value)), value);
  EXPECT_THAT(pretty_json(value), testing::HasSubstr(R"("a": [1,2])"));
}

}  // namespace
}  // namespace cuquirks::test
