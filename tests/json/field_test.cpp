#include <functional>
#include <tokenstop/json/detail/field.hpp>

#include "../support/catch.hpp"

namespace {

using tokenstop::detail::FirstError;
using Field = tokenstop::detail::JsonField<nlohmann::json>;

}  // namespace

TEST_CASE("a field gives its value, or the default if it is missing or null") {
  const auto json = R"({"a": "x", "b": null, "c": [1, 2.0], "d": true, "e": 0.5})"_json;
  const Field root(json, "the body");
  root.allow_only({"a", "b", "c", "d", "e", "f"});
  CHECK(root.at("a").text("y") == "x");
  CHECK(root.at("b").text("y") == "y");
  CHECK(root.at("a").one_of<int>({{"w", 1}, {"x", 2}}) == 2);
  CHECK(root.at("c").list([](const Field& item) { return item.integer(1, 2); }) ==
        std::vector<std::int64_t>{1, 2});
  CHECK(root.at("d").flag(false));
  CHECK(root.at("f").at("g").flag(true));
  CHECK(root.at("e").number(0, 1) == 0.5);
}

TEST_CASE("a field's error names its place, and is the same whether it is kept or thrown") {
  using Read = std::function<void(const Field&)>;
  const auto json = R"({"a": {"b": [1, "2", []]}, "\u001b": 3})"_json;
  const auto count = [](const Field& item) { return item.count(); };
  const std::vector<std::pair<Read, std::string>> cases = {
      {[](const Field& root) { root.at("c").text(); }, "c is missing, but must be a string"},
      {[](const Field& root) { root.at("a").flag(true); },
       R"(a is {"b": [...]}, but must be true)"},
      {[](const Field& root) { root.at("\x1B").number(0, 1); },
       R"(\x1b is 3, but must be a number)"},
      {[](const Field& root) {
         root.at("c").one_of<int>({{"", 1}});
       },
       "c is missing"},
      {[&](const Field& root) { root.at("a").at("b").list(count); }, R"(a.b[1] is "2", but)"},
      {[&](const Field& root) { root.list(count); }, "the body is {"},
      {[](const Field& root) { root.at("a").at("b").allow_only({"b"}); }, "must be an object"},
      {[](const Field& root) {
         root.at("a").allow_only({"c", "d"});
       },
       R"(unknown key "a.b"; the keys here are c, d)"},
      {[](const Field& root) { root.at("a").require<int>(tokenstop::Error("no")); }, "a: no"},
  };
  for (const auto& each : cases) {
    FirstError error("test");
    const Field root(json, "the body", &error);
    each.first(root);
    root.refuse("this comes second");
    REQUIRE(error.get());
    const std::string kept = error.get()->what();
    CHECK_THAT(kept, mentions("test: ") && mentions(each.second));
    CHECK_THROWS_WITH(each.first(Field(json, "the body")), kept.substr(6));
  }
}
