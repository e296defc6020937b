#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "framewire/graph/graph_file.hpp"

namespace framewire::test {
namespace {

TEST(GraphSyntax, EachSlipHasOneMessageAtItsPlace) {
  const std::vector<std::pair<std::string, std::string>> slips{
      {R"({"a": 1)", "8 unexpected end of the file; expected '}' or a comma"},
      {R"([1 2])", "4 unexpected '2'; expected ']' or a comma"},
      {R"({"a" true})", "6 unexpected 'true'; expected ':'"},
      {R"({"a": })", "7 unexpected '}'; expected a value"},
      {R"({"a": 1,,})", "9 unexpected ','; expected a key in double quotes"},
      {R"({} })", "4 unexpected '}'; expected the end of the file"},
      {R"({a: 1})", "2 this is not JSON; text and keys go between double quotes"},
      {R"({"é": /* */ True})", "13 this is not JSON; text and keys go between double quotes"},
      {R"({'a': 1})", R"(2 text goes between straight double quotes ("))"},
      {R"({"a": “b”})", R"(7 text goes between straight double quotes ("))"},
      {R"({ # a)", "3 a comment starts with //"},
      {"{\"a\": \"b\r\n}", "7 this text has no closing quote"},
      {R"({"a": "b)", "7 this text has no closing quote"},
      {R"(["C:\clips"])", R"(2 a backslash in text is written \\)"},
      {R"(["C:\users"])",
       R"(2 \u needs four hexadecimal digits; a backslash in text is written \\)"},
      {R"(["\ud83c"])", R"(2 a \u escape in this text is only half of a surrogate pair)"},
      {"[\"a\tb\"]", R"(2 a control character in text is written as an escape, such as \t)"},
      {R"(["\udc00"])", "2 this text is not UTF-8; save the file as UTF-8 or UTF-16"},
      {"{\"\xe9\": 1}", "2 this text is not UTF-8; save the file as UTF-8 or UTF-16"},
      {"[1e999]", "2 this number is out of range"},
      {"[9e308]", "2 this number is out of range"},
      {"[1.]", "2 this number lacks a digit"},
      {"[-]", "2 this number lacks a digit"},
  };
  for (const auto& [text, wanted] : slips) {
    const auto file = graph::GraphFile::parse(text, "");
    ASSERT_EQ(file.problems().size(), 1U) << text;
    EXPECT_EQ(std::to_string(file.problems()[0].column) + ' ' + file.problems()[0].text, wanted);
  }
}

}  // namespace
}  // namespace framewire::test
