#include <tokenstop/regex.hpp>

#include "../support/catch.hpp"
#include "../support/chat.hpp"
#include "counting_allocator.hpp"

// Each allocation, and each move of a payload, is made to fail in turn.
using namespace tokenstop;

namespace {

/// Long enough that every buffer grows while it holds something.
std::vector<Said> long_turn() {
  std::vector<Said> turn = {"<think>", "ab", "STO", "\xE2\x82", "\xAC", "</th", "ink>\n"};
  for (std::size_t length = 1; length < 2000; length *= 3) {
    turn.emplace_back(10, std::string(length, 'x') + "\xFF 555-");
    turn.emplace_back(10, "<tool_call>{}</tool_call>a<tool_call>{}</tool_call>ST");
    turn.insert(turn.end(), length / 2, {1, ""});
    turn.emplace_back(3, "<|pad|>");
  }
  turn.insert(turn.end(), {"STO", {2, "<|end|>"}});
  return turn;
}

std::vector<Rules<>> rules_of_each_kind() {
  Rules plain;
  plain.eos = {2};
  plain.stop_strings = {"STOP"};
  std::vector all(5, plain);
  all[1].stop_tokens = {{1, 1, 9}};
  all[1].hidden = {3};
  all[1].repetition = Repetition{1, 300, 1000};
  for (std::size_t chat = 2; chat < all.size(); ++chat) {
    all[chat].markup = Markup::preset("qwen3");
    all[chat].hidden = {2, 3};
  }
  all[3].max_reasoning_tokens = 2;
  all[3].closing_tokens = {7};
  all[3].min_tokens = 4;
  all[4].finders = {compile_regex({R"(\d{3}-\d{4})"}).value()};
  return all;
}

template <class Payload>
void check_right_or_error(const Result<std::int32_t, Payload>& result, const Result<>& right) {
  REQUIRE(result.reason);
  REQUIRE(result.payloads.size() == result.tokens.size());
  if (result.reason == Reason::Error) {
    REQUIRE(right.text.substr(0, result.text.size()) == result.text);
  } else {
    REQUIRE(fmt::format("{}", result) == fmt::format("{}", right));
    REQUIRE(result.channels == right.channels);
  }
}

/// Throws at one move of all that are made.
struct Fragile {
  Fragile() = default;
  Fragile(const Fragile&) = default;
  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
  Fragile(Fragile&& /*other*/) {
    if (--moves_left == 0) throw std::bad_alloc();
  }
  inline static std::int64_t moves_left = 0;
};

template <class Payload>
BatchDecodeLoop<std::int32_t, Payload> loop_over(const std::vector<Said>& turn, Layout layout) {
  return BatchDecodeLoop<std::int32_t, Payload>(
      [&turn](auto& batch) {
        for (auto& row : batch) {
          const std::size_t end = std::min(row.position() + 7, turn.size());
          for (std::size_t k = row.position(); k < end; ++k) row.emit(turn[k].id, turn[k].piece);
        }
      },
      {layout, 3});
}

}  // namespace

TEST_CASE("if memory fails in a push, the stream is as it was") {
  const std::vector<Said> turn = long_turn();
  for (const Rules<>& rules : rules_of_each_kind()) {
    const Result<> right = result_of(rules, turn);
    REQUIRE(right.reason == Reason::Eos);
    std::size_t successes = 0;
    for (bool has_failed = true; has_failed; ++successes) {
      FailingHeap heap(successes, 1);
      Stream<std::int32_t, float> stream(rules);
      Result<std::int32_t, float> result;
      for (const Said& token : turn) {
        Delta<std::int32_t, float> delta;
        while (!heap.during([&] { delta = stream.push(token.id, token.piece); })) {
          REQUIRE(stream.release().empty());
        }
        result.append(delta);
      }
      check_right_or_error(result, right);
      // An allocation of the finder's own is a finder that throws.
      REQUIRE((result.reason != Reason::Error || !rules.finders.empty()));
      has_failed = heap.has_failed();
    }
    CHECK(successes > 10);
  }
}

TEST_CASE("if memory fails in a loop, each row gives its right result or ends as Error") {
  const Layout layout = GENERATE(Layout::Padded, Layout::Compact);
  const std::size_t failures = GENERATE(1U, 20U);
  const std::vector<Said> turn = long_turn();
  const std::vector<Rules<>> all_rules = rules_of_each_kind();
  std::vector<Result<>> right;
  right.reserve(all_rules.size());
  for (const Rules<>& rules : all_rules) right.push_back(result_of(rules, turn));

  std::size_t successes = 0;
  for (bool has_failed = true; has_failed; ++successes) {
    FailingHeap heap(successes, failures);
    const auto retry = [&](auto work) {
      while (!heap.during(work)) {
      }
    };
    auto loop = loop_over<float>(turn, layout);
    for (const Rules<>& rules : all_rules) retry([&] { loop.add(rules); });
    std::vector<std::size_t> streamed(right.size());
    const auto on_delta = [&](const auto& delta) { streamed[delta.id] += delta.text.size(); };
    retry([&] { loop.step(on_delta); });
    retry([&] { loop.suspend(1); });
    retry([&] { loop.step(on_delta); });
    retry([&] { loop.resume(1); });
    std::vector<RowResult<std::int32_t, float>> results;
    retry([&] { results = loop.run(on_delta); });

    REQUIRE(results.size() == right.size());
    std::size_t errors = 0;
    for (const auto& result : results) {
      check_right_or_error(result, right[result.id]);
      REQUIRE(streamed[result.id] == result.text.size());
      errors += result.reason == Reason::Error ? 1U : 0U;
    }
    REQUIRE(errors <= failures);
    has_failed = heap.has_failed();
  }
  CHECK(successes > 100);
}

TEST_CASE("if memory fails in copying or resetting a stream, no row goes on wrongly") {
  const Rules rules = rules_of_each_kind().back();
  for (std::size_t successes = 0; successes < 30; ++successes) {
    Stream original(rules);
    original.push(10, "STO");
    Stream copy{Rules{}};
    if (FailingHeap(successes, 1).during([&] { copy = original; })) {
      CHECK(copy.push(10, "P").reason == Reason::StopString);
    } else {
      CHECK(copy.push(10, "P").text == "P");
    }
    Stream reused{Rules{}};
    const bool was_reset = FailingHeap(successes, 1).during([&] { reused.reset(rules); });
    reused.push(10, "STOP");
    CHECK(reused.reason() == (was_reset ? Reason::StopString : Reason::Error));
  }
}

TEST_CASE("if a payload throws, its row is as it was or has ended as Error") {
  std::vector<Said> turn = {"<think>a</think>", "ST"};
  turn.insert(turn.end(), 300, {1, ""});
  turn.insert(turn.end(), {"O", "x", {2, ""}});
  const Rules rules = rules_of_each_kind()[GENERATE(0U, 2U)];
  const Result<> right = result_of(rules, turn);
  const bool in_a_loop = GENERATE(false, true);
  std::size_t errors = 0;
  for (std::int64_t move = 1; Fragile::moves_left <= 0 || move == 1; ++move) {
    Fragile::moves_left = move;
    FailingHeap retried(SIZE_MAX / 2, 1);
    Result<std::int32_t, Fragile> result;
    const auto append = [&](const Delta<std::int32_t, Fragile>& delta) {
      const std::int64_t left = std::exchange(Fragile::moves_left, 0);
      result.append(delta);
      Fragile::moves_left = left;
    };
    if (in_a_loop) {
      auto loop = loop_over<Fragile>(turn, Layout::Compact);
      loop.add(rules);
      while (loop.unfinished() != 0) retried.during([&] { loop.step(append); });
    } else {
      Stream<std::int32_t, Fragile> stream(rules);
      for (const Said& token : turn) {
        while (!retried.during([&] { append(stream.push(token.id, token.piece)); })) {
        }
      }
    }
    check_right_or_error(result, right);
    errors += result.reason == Reason::Error ? 1U : 0U;
  }
  CHECK(errors > 0);
}
