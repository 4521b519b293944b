#include <tokenstop/json.hpp>

#include "../support/catch.hpp"
#include "../support/encodings.hpp"

using namespace tokenstop;

TEST_CASE("parse_json changes nothing inside strings, and no real number") {
  CHECK(parse_json(R"(["NaN \" Infinity [[", "\\", 0E0, 1E2, 0E000000])").value() ==
        nlohmann::json{"NaN \" Infinity [[", "\\", 0, 100, 0});
}

TEST_CASE("UTF-16 is refused by name, and not misread") {
  for (const std::string& bytes : {utf16(u"88"), utf16(u"\uFEFF{}"), utf16(u"\uFEFF{}", true)})
    CHECK_THAT(error_of(parse_json(bytes)), mentions("JSON must be UTF-8"));
}

TEST_CASE("parse_json refuses what is broken, with its place") {
  CHECK_THAT(error_of(parse_json("{\"a\": NaN,\n \"b\": ?}")), mentions("line 2, column 7"));
  CHECK_THAT(error_of(parse_json(std::string("{} \0{", 5))), mentions("zero byte at offset 3"));
  for (const std::string& broken : std::vector<std::string>{"", "]", "1NaN", "NaN1", "Nan", "E"}) {
    CHECK_FALSE(parse_json(broken));
  }
  CHECK(parse_json(std::string(256, '[') + std::string(256, ']'), Limits::most()));
  CHECK_THAT(error_of(parse_json(std::string(257, '[') + std::string(257, ']'), Limits::most())),
             mentions("limit of 256 levels"));
}

TEST_CASE("parse_json reads Python's NaN and Infinity") {
  CHECK(detail::brief(parse_json("[NaN, Infinity, -Infinity]").value()) ==
        "[NaN, Infinity, -Infinity]");
}
