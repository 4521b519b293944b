#include <tokenstop/tokenstop.hpp>

static_assert(TOKENSTOP_VERSION >= 10000);

int main() {
  tokenstop::Rules rules;
  rules.stop_strings = {"b"};
  return tokenstop::Stream(rules).push(1, "abc").text == "a" ? 0 : 1;
}
