#include "prelude.hpp"
#include <tokenstop/tokenstop.hpp>
#include <iostream>
#include <filesystem>
#include <fstream>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/checkpoint.hpp>
#include <harness/generate.hpp>
#include <tokenstop/testing/harness.hpp>
#include <tokenstop/testing/harness.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/json.hpp>


void block_1() {
  tokenstop::Rules rules;
  rules.markup = tokenstop::Markup::preset("qwen3");
  rules.stop_strings = {"\n\n"};  // it ends the answer, and never the thinking

  tokenstop::Stream stream(rules);
  for (auto piece : {"<think>", "Two and two.</th", "ink>\n\nFour.\n", "\nUser:"}) {
    for (const auto& part : stream.push(10, piece).parts) {  // a token's id, and its bytes
      if (!part.text.empty()) std::cout << channel_name(part.channel) << ": " << part.text << '\n';
    }
  }
}  // prints "reasoning: Two and two." and "answer: Four."

void block_2() {
tokenstop::Rules rules;
rules.eos = {2};
rules.markup = tokenstop::Markup::preset("qwen3");

tokenstop::Stream stream(rules);
tokenstop::Result result;
for (auto piece : {"<think>\n", "Hm.</th", "ink>\n\nOk.", "<tool_call>{}", "</tool_call>"}) {
  result.append(stream.push(10, piece));
}
result.append(stream.push(2));

assert(result.parts.size() == 3 && result.parts[1].text == "Ok.");
assert(result.openai_finish_reason() == "tool_calls");
}

void block_3() {
tokenstop::Rules rules;
rules.markup = tokenstop::Markup::preset("qwen3").after("<|im_start|>assistant\n<think>\n");
assert(tokenstop::Stream(rules).channel() == tokenstop::Channel::Reasoning);
}

void block_4() {
tokenstop::Rules rules;
rules.markup = tokenstop::Markup::preset("qwen3").after("<think>");
rules.max_reasoning_tokens = 1;
rules.closing_tokens = {7, 8};  // a phrase, then the marker

tokenstop::Stream stream(rules);
stream.push(10, "Hm");
assert(stream.forced()[0] == 7);
stream.push(7, " Time is up.");
assert(stream.forced()[0] == 8);
stream.push(8, "</think>");
assert(stream.forced().empty());  // the row goes on to its answer
}

void block_5() {
using tokenstop::Channel;
constexpr bool leading = true;
const tokenstop::Markup markup("answer", {
    {"answer", Channel::Answer, {{"PLAN:", "plan", leading}}},
    {"plan", Channel::Reasoning, {{"ANSWER:", "answer"}}}});

tokenstop::Rules rules;
rules.markup = markup;
tokenstop::Stream stream(rules);
const auto delta = stream.push(10, "PLAN:\nAdd.ANSWER:\nThe PLAN: worked.");
assert(delta.parts[0].text == "Add." && delta.parts[1].text == "The PLAN: worked.");
}

void block_6() {

const auto folder = std::filesystem::temp_directory_path() / "tokenstop-tiny-model";
std::filesystem::create_directory(folder);
std::ofstream(folder / "tokenizer_config.json") << R"({"eos_token": "</s>"})";
std::ofstream(folder / "tokenizer.json") << R"({
  "model": {"vocab": {"▁Hello": 2, "▁world": 3}},
  "decoder": {"type": "Metaspace", "replacement": "▁"},
  "added_tokens": [{"id": 0, "content": "<s>", "special": true},
                   {"id": 1, "content": "</s>", "special": true}]})";

const auto checkpoint = tokenstop::Checkpoint<>::load(folder).value();
tokenstop::Stream stream(checkpoint.rules());
std::string text;
for (int id : {2, 0, 3, 1}) text += stream.push(id, checkpoint.piece(id)).text;

assert(text == " Hello world");  // <s> is special, and so hidden
assert(stream.reason() == tokenstop::Reason::Eos);
assert(checkpoint.first_piece(2) == "Hello");
std::filesystem::remove_all(folder);
}

void block_7() {

const auto config = nlohmann::json::parse(R"({"text_config": {"eos_token_id": 248044}})");
const auto tokenizer_config = nlohmann::json::parse(R"({"eos_token": "<|im_end|>",
  "added_tokens_decoder": {"248046": {"content": "<|im_end|>", "special": true}}})");

const auto qwen = tokenstop::Checkpoint<>::from_configs(nullptr, config, tokenizer_config).value();
assert((qwen.rules().eos == std::vector{248044, 248046}));
}

void block_8() {

const auto tokenizer_config = nlohmann::json::parse(R"({"added_tokens_decoder": {
  "8": {"content": "<think>"}, "9": {"content": "</think>"}}})");
const auto model = tokenstop::Checkpoint<>::from_configs(nullptr, nullptr, tokenizer_config).value();
assert(model.preset_name() == "qwen3");

const auto rules = model.rules(tokenstop::Markup::preset("deepseek"));
assert(rules.closing_tokens == std::vector{9});
assert(!model.rules(std::nullopt).markup);
}

void block_9() {
tokenstop::Rules rules;
rules.stop_strings = {"STOP"};
tokenstop::Stream<std::int32_t, float> stream(rules);

assert(stream.push(7, "ST", -0.5F).empty());  // nothing to send yet
auto fork = stream;                           // for beam search, or n samples

auto delta = stream.finish(tokenstop::Reason::ContextFull);
assert(delta.text == "ST" && delta.payloads[0] == -0.5F);
assert(delta.openai_finish_reason() == "length");
assert(fork.push(8, "OP", -0.1F).stop_string == "STOP");
}

void block_10() {
auto sample = [](const auto& row, std::vector<float> logits) {
  if (!row.forced().empty()) return row.forced()[0];
  for (int id : row.masked()) logits.at(std::size_t(id)) = -1e30F;
  return int(std::max_element(logits.begin(), logits.end()) - logits.begin());
};
tokenstop::Rules rules;
rules.eos = {0};
rules.stop_tokens = {{1}};
rules.min_tokens = 1;
assert(sample(tokenstop::Stream(rules), {9, 8, 7}) == 2);
}

void block_11() {
using tokenstop::Finding;
auto second_newline = [seen = 0](std::string_view text, bool /*ended*/) mutable {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' && ++seen == 2) return Finding::match(at, 1);
  }
  return Finding::hold(0);
};
tokenstop::Rules rules;
rules.finders.push_back(second_newline);

tokenstop::Stream stream(rules);
assert(stream.push(10, "One\nTw").text == "One\nTw");
assert(stream.push(11, "o\nThree").text == "o" && stream.stop_string() == "\n");
}

void block_12() {
tokenstop::Rules rules;
rules.eos = {2};
tokenstop::Stream stream(rules);

for (int id : {5, 2, 6, 7}) stream.offer(id, "x");
assert(stream.release().consumed == 2);  // drop the last two from the cache
}

void block_13() {
tokenstop::Rules rules;
rules.stop_strings = {"ab"};
tokenstop::Stream stream(rules);
stream.push(5, "a");

const auto saved = stream;
assert(stream.push(6, "b").reason);  // a draft, which the model then rejects: send nothing
stream = saved;
assert(stream.push(7, "c").text == "ac");
}

void block_14() {
std::vector<std::size_t> cache(2);  // stands for the KV cache, by slot
auto model = [&](auto& batch) {
  for (auto& row : batch) {
    assert(cache[row.slot()] == row.position());
    ++cache[row.slot()];
    row.emit(5, "a");  // or row.defer(), or row.finish(reason, message)
  }
};
tokenstop::BatchDecodeLoop loop(model, {tokenstop::Layout::Compact, cache.size()});

std::vector<std::string> answers;
auto on_delta = [&](const auto& delta) {
  if (delta.freed_slot) cache[*delta.freed_slot] = 0;  // first: it is reported only once
  if (delta.reason) answers.push_back(loop.take(delta.id)->text);  // else it stays in memory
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

void block_15() {
auto model = [](auto& batch) {
  for (auto& row : batch) {
    // With no input(), prefill the prompt and the position() tokens that you kept for this row.
    row.emit(5, row.position() == 0 ? "a ST" : "OP");
  }
};
tokenstop::Rules rules;
rules.stop_strings = {"STOP"};
tokenstop::BatchDecodeLoop loop(model);
const tokenstop::RowId id = loop.add(rules);
loop.step();

loop.suspend(id);
loop.step([](const auto& delta) { assert(delta.freed_slot && delta.empty()); });
loop.resume(id);
assert(loop.run()[0].text == "a ");
}

void block_16() {
tokenstop::Rules rules;
rules.stop_strings = {"STOP"};
rules.max_tokens = 2;
tokenstop::Stream stream(rules);
stream.push(5, "a ST");  // the client already has "a ", so this delta is not sent

tokenstop::BatchDecodeLoop loop([](auto& batch) { batch[0].emit(6, "AR"); });
loop.adopt(std::move(stream));
assert(loop.run()[0].text == "STAR");
}

void block_17() {
std::optional<int> in_flight;  // one for each slot, cleared when that is freed
auto model = [&](auto& batch) {
  const std::optional<int> ready = std::exchange(in_flight, 5);  // collect one, launch the next
  ready ? batch[0].emit(*ready, "a") : batch[0].defer();
};
tokenstop::Rules rules;
rules.max_tokens = 2;
tokenstop::BatchDecodeLoop loop(model);
loop.add(rules);
assert(loop.run()[0].text == "aa");
}

void block_18() {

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

void block_19() {

tokenstop::testing::Script script;
script.stop_strings = {"b"};
script.samples = {{10, "a"}, {11, "ab"}};

tokenstop::BatchDecodeLoop loop(tokenstop::testing::ScriptedModel({script}));
loop.add(script.rules());
assert(loop.run()[0].text == reference(script).text);
}

void block_20() {
tokenstop::Rules rules;
rules.markup = tokenstop::Markup::preset("deepseek").after("<｜Assistant｜><think>\n");

tokenstop::Stream stream(rules);
const auto delta = stream.push(10, "Two and two.</think>\n\nFour.");
assert(delta.parts[0].section == "thinking" && delta.parts[0].text == "Two and two.");
assert(delta.parts[1].section == "answer" && delta.parts[1].text == "Four.");
}

void block_21() {
tokenstop::Rules rules;
rules.markup = tokenstop::Markup::preset("harmony").after("<|start|>assistant");

tokenstop::Stream stream(rules);
const auto delta =
    stream.push(10, "<|channel|>commentary to=functions.now <|constrain|>json<|message|>{}");
assert(delta.parts[0].section == "recipient" && delta.parts[0].text == "functions.now ");
assert(delta.parts[1].section == "arguments" && delta.parts[1].text == "{}");
}

void block_22() {

tokenstop::Rules rules;
rules.finders.push_back(tokenstop::compile_regex({R"(\d{3}-\d{4})"}).value());

tokenstop::Stream stream(rules);
assert(stream.push(10, "Call 555").text == "Call ");
assert(stream.push(11, "-x or 555").text == "555-x or ");
assert(stream.push(12, "-01").text == "");
assert(stream.push(13, "00 now").stop_string == "555-0100");
}

void block_23() {

tokenstop::Rules defaults;  // built once, usually by Checkpoint::rules()
defaults.eos = {2};
defaults.stop_strings = {"<end>"};

auto openai = tokenstop::rules_from_request(R"({"stop": "\n", "max_tokens": 9})", defaults).value();
assert(openai.stop_strings.size() == 2 && openai.max_tokens == 9U);

const char* body = R"({"generationConfig": {"stopSequences": ["\n"], "maxOutputTokens": 9}})";
auto gemini = tokenstop::rules_from_request(body, defaults).value();
assert(gemini.stop_strings.size() == 2 && gemini.max_tokens == 9U);

auto refused = tokenstop::rules_from_request(R"({"max_tokens": 1.5})", defaults);
std::string http_400 = refused.error().what();
assert(http_400.find("max_tokens is 1.5") != std::string::npos);
}

void block_24() {

tokenstop::Limits limits;
limits.max_tokens_ceiling = 4096;  // it clamps, and applies where there is no cap
limits.vocabulary_size = 151936;   // the sampler will index its logits with the stop ids
limits.max_stops = 64;
limits.max_symbols = 4096;

auto clamped = tokenstop::rules_from_request(R"({"max_tokens": 1000000})", {}, limits);
assert(clamped.value().max_tokens == 4096U);
assert(!tokenstop::rules_from_request(R"({"stop_token_ids": [2000000000]})", {}, limits));
}

void block_25() {

const char* body = R"({"stop_regex": "\\d+:"})";
assert(!tokenstop::rules_from_request(body));

auto rules = tokenstop::rules_from_request(body, {}, {}, tokenstop::compile_regex);
tokenstop::Stream stream(rules.value());
assert(stream.push(7, "Step 2: go").text == "Step ");
}

void block_26() {
static constexpr int eos = 2;
auto model = [](auto& batch) {  // one forward pass
  for (auto& row : batch) {
    if (row.frozen()) continue;  // it has ended, and only keeps its place
    row.emit(row.position() > row.id() ? eos : 7, "la");  // position() is its tokens so far
  }
};
tokenstop::Rules rules;
rules.eos = {eos};

tokenstop::BatchDecodeLoop loop(model);
loop.add(rules);
loop.add(rules);
auto results = loop.run();
assert(results[0].text == "la" && results[1].text == "lala");
}

void block_27() {
tokenstop::StopMatcher<int> matcher({{1, 2}});
assert(matcher.push(1).released.empty());      // held
assert(matcher.push(1).released.size() == 1);  // the first 1 is free, and the second is held
assert(matcher.push(2).matched());
}

void block_28() {

// Once. A real server calls Checkpoint<>::load(folder), which also gives each token's bytes.
const auto tokenizer_config = nlohmann::json::parse(R"({"eos_token": "<|im_end|>",
  "added_tokens_decoder": {"2": {"content": "<|im_end|>"}, "3": {"content": "</think>"}}})");
const auto checkpoint = tokenstop::Checkpoint<>::from_configs({}, {}, tokenizer_config).value();

auto model = [](auto& batch) {
  const int ids[] = {10, 3, 11, 2};
  const char* pieces[] = {"Hm.", "</think>", "Yes.", "<|im_end|>"};
  for (auto& row : batch) row.emit(ids[row.position()], pieces[row.position()], -0.5F);
};
tokenstop::BatchDecodeLoop<std::int32_t, float> loop(model, {tokenstop::Layout::Compact});

// For each request. The float is a logprob, which leaves with its token.
auto rules = tokenstop::rules_from_request(R"({"max_tokens": 50})", checkpoint.rules()).value();
rules.markup = rules.markup.value_or(tokenstop::Markup()).after("assistant\n<think>\n");
loop.add(rules);

std::string reasoning_content, content, finish_reason;
loop.run([&](const auto& delta) {
  for (const auto& part : delta.parts) {
    if (part.channel == tokenstop::Channel::Reasoning) reasoning_content += part.text;
    if (part.channel == tokenstop::Channel::Answer) content += part.text;
  }
  finish_reason = delta.openai_finish_reason();
});
assert(reasoning_content == "Hm." && content == "Yes." && finish_reason == "stop");
}

int main() {
  block_1();
  block_2();
  block_3();
  block_4();
  block_5();
  block_6();
  block_7();
  block_8();
  block_9();
  block_10();
  block_11();
  block_12();
  block_13();
  block_14();
  block_15();
  block_16();
  block_17();
  block_18();
  block_19();
  block_20();
  block_21();
  block_22();
  block_23();
  block_24();
  block_25();
  block_26();
  block_27();
  block_28();
}
