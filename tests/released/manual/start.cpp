#include "prelude.hpp"

void block_1() {
auto model = [](auto& batch) {  // one forward pass
  for (auto& row : batch) row.emit(row.position() == row.id() + 1 ? 2 : 7, "la");
};
tokenstop::Rules rules;
rules.eos = {2};

tokenstop::BatchDecodeLoop loop(model);
loop.add(rules);
loop.add(rules);
auto results = loop.run();
assert(results[0].text == "la" && results[1].text == "lala");
}

void block_2() {
tokenstop::StopMatcher<int> matcher({{1, 2}});
assert(matcher.push(1).released.empty());      // held
assert(matcher.push(1).released.size() == 1);  // the first 1 is free, and the second is held
assert(matcher.push(2).matched());
}

int main() {
  block_1();
  block_2();
}
