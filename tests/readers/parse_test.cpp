#include <tokenstop/json.hpp>

#include "../support/catch.hpp"
#include "../support/encodings.hpp"

using namespace tokenstop;

TEST_CASE("parse_json changes nothing inside strings, and no real number") {
  CHECK(parse_json(R"(["NaN \" Infinity [[", "\\", 0E0, 1E2, 0E000000])").value() ==
        nlohmann::json{"NaN \" Infinity [[", "\\", 0, 100, 0});
  CHECK(parse_json(utf16(u"\uFEFF\"a\u00E9\u20AC\U0001F642\"")).value() ==
        "a\xC3\xA9\xE2\x82\xAC\xF0\x9F\x99\x82");
}

TEST_CASE("a zero byte in second place means UTF-16, and not the end of the text") {
  CHECK(parse_json(std::string{'8', '\0', '8', '\0'}).value() == 88);
}

TEST_CASE("parse_json refuses what is broken, with its place") {
  CHECK_THAT(error_of(parse_json("{\"a\": NaN,\n \"b\": ?}")), mentions("line 2, column 7"));
  CHECK_THAT(error_of(parse_json(std::string("{} \0{", 5))), mentions("zero byte at offset 3"));
  for (const std::string& broken :
       std::vector<std::string>{"", "]", "1NaN", "NaN1", "Nan", "E", utf16(u"1") + '1',
                                utf16(u"\"\xD83D\""), utf16(u"\"\xD83D")}) {
    CHECK_FALSE(parse_json(broken));
  }
  CHECK(parse_json(std::string(256, '[') + std::string(256, ']')));
  CHECK_THAT(error_of(parse_json(std::string(257, '[') + std::string(257, ']'))),
             mentions("limit of 256 levels"));
}

TEST_CASE("parse_json reads Python's NaN and Infinity") {
  CHECK(detail::brief(parse_json("[NaN, Infinity, -Infinity]").value()) ==
        "[NaN, Infinity, -Infinity]");
}

TEST_CASE("UTF-16 with half a surrogate pair is refused, and not misread") {
  for (const char16_t* text : {u"\"\xD83D"
                               u"a\"",
                               u"\"\xDE42\"", u"\"\xDE42\xD83D\""})
    CHECK_THAT(error_of(parse_json(utf16(text))), mentions("column 2"));
}

// nlohmann's own quotation shows as <U+000A>, and makes a large body cost 30 times its size.
TEST_CASE("a parse error does not spell out all that came before it") {
  const std::string error = error_of(parse_json('{' + std::string(1000, '\n') + 'x'));
  CHECK_THAT(error, mentions("line 1001, column 1") && mentions(R"('{\n\n)"));
}
