#include <array>
#include <tokenstop/regex.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"
#include "../support/chat.hpp"
#include "../support/stress.hpp"
#include "counting_allocator.hpp"

using namespace tokenstop;

namespace {

constexpr std::array<std::string_view, 7> busy_pieces = {
    "Hi", "\nUs", "", "e", "\xE2\x82", "\xAC", "\xFF is not UTF-8 at all"};

Rules<> busy_rules(bool with_all) {
  Rules rules;
  rules.eos = {99};
  rules.stop_strings = {"\nUser:"};
  rules.stop_tokens = {{1, 2, 9}};
  if (with_all) {
    rules.hidden = {5};
    rules.repetition = Repetition{1, 6, 3};
  }
  return rules;
}

}  // namespace

TEST_CASE("a warm Stream allocates nothing, for a token or for a reset") {
  const Rules rules = busy_rules(GENERATE(false, true));
  Stream<std::int32_t, float> stream(rules);
  const auto decode = [&](std::size_t tokens) {
    for (std::size_t k = 0; k < tokens; ++k)
      stream.push(static_cast<int>(k % 7), busy_pieces[k % 7], 0.5F);
  };
  CHECK(allocations_in([&] { decode(100); }) > 0);
  CHECK(allocations_in([&] {
          stream.reset(rules);
          decode(100000);
        }) == 0);
  CHECK(stream.sampled() == 100000);
}

TEST_CASE("a warm chat row allocates nothing, with a finder or a pattern too") {
  Rules rules = qwen3_rules();
  rules.stop_strings = {"\nUser:"};
  rules.hidden = {3};
  rules.max_reasoning_tokens = 5;
  rules.closing_tokens = {3};
  if (GENERATE(false, true)) {
    rules.finders.emplace_back([](std::string_view, bool) { return Finding::hold(0); });
    rules.finders.push_back(compile_regex({R"(\d{3}-\d{4})"}).value());
  }
  const std::vector<Said> turn = {"<think>",       "Hm",       "</th", "ink>\n",
                                  "555-",          "\xE2\x82", "\xAC", {3, "<tool_call>"},
                                  "{}</tool_call>"};
  Stream<std::int32_t, float> stream(rules);
  const auto decode = [&](std::size_t turns) {
    for (std::size_t count = 0; count < turns; ++count) {
      for (const auto& [id, piece] : turn) stream.push(id, piece, 0.5F);
    }
  };
  decode(100);
  CHECK(allocations_in([&] { decode(10000); }) == 0);
  CHECK_FALSE(stream.finished());
}

TEST_CASE("starting a row builds no table for its markup or its hidden ids") {
  Rules rules = busy_rules(false);
  const auto bytes_of_a_row = [&] { return peak_bytes_in([&] { Stream{rules}; }); };
  const std::size_t plain = bytes_of_a_row();
  rules.markup = Markup::preset("qwen3");
  rules.hidden = Ids(1000, 3);
  CHECK(bytes_of_a_row() == plain);
}

TEST_CASE("taking a result frees the row's text, tokens and payloads") {
  const Layout layout = GENERATE(Layout::Padded, Layout::Compact);
  const bool takes_in_callback = GENERATE(false, true);
  const std::size_t before = heap().bytes;
  BatchDecodeLoop<std::int32_t, float> loop(
      [](auto& batch) {
        for (auto& row : batch) row.emit(5, "text", 0.5F);
      },
      {layout});
  constexpr std::size_t rows = 8;
  for (std::size_t row = 0; row < rows; ++row) loop.add(capped_at(20000));
  loop.run([&](const auto& delta) {
    if (takes_in_callback) loop.take(delta.id);
  });
  CHECK(heap().bytes - before <= rows * 4096);  // the rows themselves; a text alone is 80,000
}

TEST_CASE("a warm loop allocates only when a result doubles in size") {
  BatchDecodeLoop<std::int32_t, float> loop(
      [](auto& batch) {
        for (auto& row : batch)
          row.emit(static_cast<int>(row.position() % 7), busy_pieces[row.position() % 7], 0.5F);
      },
      {GENERATE(Layout::Padded, Layout::Compact)});
  constexpr std::size_t rows = 8;
  for (std::size_t row = 0; row < rows; ++row) loop.add(busy_rules(row % 2 == 0));
  const auto allocations_in_steps = [&](int steps) {
    return allocations_in([&] {
      for (int step = 0; step < steps; ++step) loop.step([](const auto&) { return true; });
    });
  };
  allocations_in_steps(10000);
  // Each row's text, tokens and logprobs grow to twice their length, and nothing else allocates.
  CHECK(allocations_in_steps(10000) <= 3 * rows);
  CHECK(loop.unfinished() == rows);
}

TEST_CASE("memory is flat over a million requests") {
  const bool reach_the_model = GENERATE(true, false);
  BatchDecodeLoop loop(
      [](auto& batch) {
        for (auto& row : batch) row.emit(5, "text");
      },
      {GENERATE(Layout::Padded, Layout::Compact), 8});
  Rules rules = busy_rules(false);
  std::size_t added = 0;
  const auto serve = [&](std::size_t requests) {
    for (const std::size_t last = added + requests; added < last || loop.unfinished() != 0;) {
      for (; added < last && loop.unfinished() < 12; ++added) {
        rules.max_tokens = reach_the_model ? added % 3 : 0;
        loop.add(rules);
      }
      loop.step([&](const auto& delta) { loop.take(delta.id); });
    }
  };
  const std::size_t before = heap().bytes;
  const std::size_t early_peak = peak_bytes_in([&] { serve(1000); });
  serve(1000000);
  CHECK(heap().peak - before <= early_peak + early_peak / 4);
  CHECK(added == 1001000);
}

TEST_CASE("ten times the input takes about ten times the memory") {
  for (const stress::Case& each : stress::cases) {
    INFO(each.name);
    const auto peak = [&](std::size_t size) {
      return peak_bytes_in([&] { CHECK(each.run(size) == size); });
    };
    // Buffers double, so the peak may be up to twice the proportion.
    CHECK(peak(10 * stress::usual_size) <= 20 * peak(stress::usual_size));
  }
}
