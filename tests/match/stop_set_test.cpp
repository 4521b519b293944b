#include <array>
#include <deque>
#include <list>
#include <set>
#include <tokenstop/match/stop_set.hpp>

#include "../support/catch.hpp"

using namespace tokenstop;
using Strings = std::vector<std::string>;

namespace {

Strings stops_of(const StopSet<char>& set) { return {set.begin(), set.end()}; }

template <class Symbol, class Input>
auto state_after(const StopSet<Symbol>& set, const Input& input) {
  typename StopSet<Symbol>::State state{};
  for (const Symbol symbol : input) state = set.step(state, symbol);
  return state;
}

template <class Set, class = void>
constexpr bool takes_a_pair_of_literals = false;
template <class Set>
constexpr bool takes_a_pair_of_literals<Set, std::void_t<decltype(Set{{"ab", "cd"}})>> = true;

template <class Set>
bool a_pair_of_literals_is_two_stops_or_no_program() {
  if constexpr (takes_a_pair_of_literals<Set>)
    return stops_of(Set{{"ab", "cd"}}) == Strings{"ab", "cd"};
  return true;
}

}  // namespace

TEST_CASE("a StopSet is built from braces or from any range") {
  const Strings both = {"ab", "cd"};
  const char* const literals[] = {"cd", "ab"};
  CHECK(stops_of({"cd", std::string("ab"), std::string_view("cd")}) == both);
  CHECK(stops_of(both) == both);
  CHECK(stops_of(literals) == both);
  CHECK(stops_of(std::set<std::string_view>{"ab", "cd"}) == both);
  CHECK(a_pair_of_literals_is_two_stops_or_no_program<StopSet<char>>());
  STATIC_REQUIRE(!std::is_constructible_v<StopSet<char>, std::string>);

  const StopSet<std::int64_t> wide = std::list<std::deque<int>>{{0, 2}, {0}};
  REQUIRE(wide.size() == 2);
  CHECK(list_of(wide.begin()[1]) == std::vector<std::int64_t>{0, 2});
  CHECK(StopSet<int>{{0, 2}}.size() == 1);
  CHECK(StopSet<int>{{0}, {2}}.size() == 2);
  CHECK(StopSet<int>{Ids{1, 2}, std::array{3, 4}}.size() == 2);
}

TEST_CASE("braces neither narrow ids nor take strings for them") {
  const std::vector<Ids> sequences = {{1, 2}, {3}};
  const StopSet<int> set{sequences};
  CHECK(StopSet<int>{set}.size() == 2);
  STATIC_REQUIRE(!std::is_constructible_v<StopSet<int>, Strings>);
  STATIC_REQUIRE(
      !std::is_constructible_v<tokenstop::detail::BracedStop<int>, std::vector<std::int64_t>>);
  STATIC_REQUIRE(!std::is_constructible_v<tokenstop::detail::BracedStop<int>, std::string>);
  const char* const unset = nullptr;
  CHECK_THROWS_WITH(StopSet<char>{unset}, mentions("is empty"));
}

TEST_CASE("an empty StopSet matches and holds nothing") {
  const StopSet<char> none = Strings();
  const auto state = state_after(none, std::string("abc"));
  CHECK(none.empty());
  CHECK(none.begin() == none.end());
  CHECK(none.hold_length(state) == 0);
  CHECK(none.match_length(state) == 0);
}

TEST_CASE("the bare step gives hold and match lengths") {
  const StopSet<char> set = {"abab", "ba", std::string("\0\xFF", 2)};
  const auto lengths = [&](const std::string& input) {
    const auto state = state_after(set, input);
    return std::pair(static_cast<int>(set.hold_length(state)),
                     static_cast<int>(set.match_length(state)));
  };
  CHECK(lengths("xab") == std::pair(2, 0));
  CHECK(lengths("aba") == std::pair(3, 2));
  CHECK(lengths("abab") == std::pair(2, 4));
  CHECK(lengths(std::string("a\0\xFF", 3)) == std::pair(0, 2));
}

TEST_CASE("copies of a StopSet share its tables") {
  StopSet<char> original = {"stop"};
  const StopSet<char> copy = original;
  CHECK(copy.begin() == original.begin());
  original = {};
  CHECK(*copy.begin() == "stop");
}

TEST_CASE("a bad stop is named, by exception or as a value") {
  CHECK_THROWS_AS((StopSet<char>{"a", ""}), Error);
  CHECK_THROWS_WITH((StopSet<int>{{1}, {2}, {}}), "StopSet: the stop at index 2 is empty");
  CHECK(error_of(StopSet<char>::try_build(Strings{"a", ""})) ==
        "StopSet: the stop at index 1 is empty");
  CHECK_THAT(error_of(StopSet<char>::try_build(std::vector<const char*>{nullptr})),
             mentions("null"));
  CHECK_THAT(error_of(StopSet<std::uint8_t>::try_build(std::vector<Ids>{{256}})),
             mentions("holds 256"));
  CHECK_THAT(error_of(StopSet<std::uint32_t>::try_build(std::vector<Ids>{{-1}})),
             mentions("holds -1"));
  CHECK_THROWS_WITH(StopSet<char>::try_build(Strings{"a"}).error(), mentions("no error"));
  const auto refused = StopSet<char>::try_build(Strings{""});
  CHECK_THROWS_WITH(refused.value(), mentions("is empty"));
}

TEST_CASE("a StopSet's limits are exact, and can be lowered but not raised") {
  Limits raised;
  raised.max_stops = raised.max_symbols = SIZE_MAX;
  CHECK(StopSet<char>::try_build(Strings(65536, "a")));
  CHECK_THAT(error_of(StopSet<char>::try_build(Strings(65537, "a"), raised)),
             mentions("limit of 65536 stops"));
  CHECK(StopSet<char>::try_build(Strings{"a", std::string(1048575, 'b')}));
  CHECK_THAT(error_of(StopSet<char>::try_build(Strings{"a", std::string(1048576, 'b')}, raised)),
             mentions("limit of 1048576 symbols"));

  Limits lowered;
  lowered.max_stops = 2;
  lowered.max_symbols = 3;
  CHECK(StopSet<int>::try_build(std::vector<Ids>{{1}, {2, 3}}, lowered));
  CHECK_THAT(error_of(StopSet<int>::try_build(std::vector<Ids>{{1}, {2}, {3}}, lowered)),
             mentions("limit of 2 stops"));
  CHECK_THAT(error_of(StopSet<int>::try_build(std::vector<Ids>{{1, 2}, {3, 4}}, lowered)),
             mentions("limit of 3 symbols"));
}

TEST_CASE("the transition table stays within 32 MiB") {
  std::vector<char> bytes;
  std::vector<std::int32_t> ids;
  for (int count = 0; count < 200000; ++count) {
    bytes.push_back(static_cast<char>(count));
    ids.push_back(count);
  }
  CHECK(tokenstop::detail::Automaton<char>(bytes, {bytes.size()}).table.bytes() <= 32U << 20U);
  CHECK(tokenstop::detail::Automaton<std::int32_t>(ids, {ids.size()}).table.bytes() <= 32U << 20U);
}
