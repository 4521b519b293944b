#include "prelude.hpp"
#include <tokenstop/json.hpp>

void block_1() {
tokenstop::Rules rules;
rules.stop_strings = {"STOP"};
tokenstop::Stream<std::int32_t, float> stream(rules);

assert(stream.push(7, "ST", -0.5F).empty());  // nothing to send yet
auto fork = stream;                           // for beam search, or n samples

auto delta = stream.finish(tokenstop::Reason::Length);  // the context is full
assert(delta.text == "ST" && delta.payloads[0] == -0.5F);
assert(openai_finish_reason(*delta.reason) == "length");
assert(fork.push(8, "OP", -0.1F).stop_string == "STOP");
}

void block_2() {

tokenstop::Rules defaults;  // built once; tokenstop::eos_from_checkpoint(folder) reads the files
defaults.eos = tokenstop::eos_from_configs(nullptr, {{"eos_token_id", 2}}).value();
tokenstop::Limits limits;
limits.max_stops = 64;
limits.max_symbols = 4096;

auto rules = tokenstop::rules_from_request(R"({"stop": "\n", "max_tokens": 9})", defaults, limits);
assert(rules && rules.value().max_tokens == 9U);

auto refused = tokenstop::rules_from_request(R"({"max_tokens": 1.5})", defaults, limits);
std::string http_400 = refused.error().what();
assert(http_400.find("max_tokens is 1.5") != std::string::npos);
}

void block_3() {
tokenstop::Rules rules;
rules.eos = {2};
tokenstop::Stream stream(rules);

for (int id : {5, 2, 6, 7}) stream.offer(id, "x");
assert(stream.release().consumed == 2);  // drop the last two from the cache
}

void block_4() {
auto model = [](auto& batch) {
  for (auto& row : batch) {
    const std::size_t draft = std::min<std::size_t>(4, row.remaining());
    for (std::size_t k = 0; k < draft; ++k) row.emit(row.armed(k) ? 2 : 5);  // mask EOS if unarmed
  }
};
tokenstop::Rules rules;
rules.eos = {2};
rules.min_tokens = 5;

tokenstop::BatchDecodeLoop loop(model);
loop.add(rules);
loop.run([](const auto& delta) { assert(delta.consumed == (delta.reason ? 2 : 4)); });
}

void block_5() {
std::vector<std::size_t> cache(2);  // stands for the KV cache, by slot
auto model = [&](auto& batch) {
  for (auto& row : batch) {
    assert(cache[row.slot()] == row.position());
    ++cache[row.slot()];
    row.emit(5, "a");  // or row.defer() in a chunked prefill, or row.finish(reason, message)
  }
};
tokenstop::BatchDecodeLoop loop(model, {tokenstop::Layout::Compact, cache.size()});

std::vector<std::string> answers;
auto on_delta = [&](const auto& delta) {
  if (delta.freed_slot) cache[*delta.freed_slot] = 0;  // first: it is said once, even if you throw
  if (delta.reason) answers.push_back(loop.take(delta.id)->text);  // or the loop keeps the row
  return true;                                                     // false: the client has gone
};

tokenstop::Rules rules;
rules.max_tokens = 3;
const tokenstop::RowId first = loop.add(rules);
loop.add(rules);
loop.add(rules);  // waits for a slot
loop.step(on_delta);
loop.cancel(first);
while (loop.step(on_delta)) {
}
assert((answers == std::vector<std::string>{"a", "aaa", "aaa"}));
}

void block_6() {
tokenstop::Rules rules;
rules.stop_strings = {"\n\n"};
rules.reasoning = tokenstop::Reasoning{"<think>", "</think>"};
rules.repetition = tokenstop::Repetition{1, 8, 3};  // three copies of 1 to 8 tokens

tokenstop::Stream stream(rules);
assert(!stream.push(1, "<think>Hm.\n\nYes.</think>\n\n").reason);
assert(stream.push(2, "42\n\nAlso").text == "42");

stream.reset();
for (int id : {3, 4, 3, 4, 3, 4}) stream.push(id);
assert(stream.reason() == tokenstop::Reason::Repetition);
}

int main() {
  block_1();
  block_2();
  block_3();
  block_4();
  block_5();
  block_6();
}
