#include "prelude.hpp"
#include <harness/generate.hpp>
#include <tokenstop/testing/harness.hpp>
#include <tokenstop/testing/harness.hpp>

void block_1() {

using namespace tokenstop::testing;
Profile profile(Feature::Eos | Feature::StopStrings | Feature::MaxTokens);
profile.tie_break = TieBreak::FirstStart;

bool fixed = false;
auto adapter = [&](Trial& trial) {
  const Script& script = trial.script();
  auto next_token = [&] { return trial.model().next(); };
  trial.returned().text = generate(next_token, script.eos[0], script.stop_strings,
                                   script.max_tokens.value_or(1000), trial.text_callback(), fixed);
};
fmt::print("{}", check(profile, adapter));

fixed = true;
assert(check(profile, adapter).passed());
}

void block_2() {

tokenstop::testing::Script script;
script.stop_strings = {"b"};
script.samples = {{10, "a"}, {11, "ab"}};

tokenstop::BatchDecodeLoop loop(tokenstop::testing::ScriptedModel({script}));
loop.add(script.rules());
assert(loop.run()[0].text == reference(script).text);
}

int main() {
  block_1();
  block_2();
}
