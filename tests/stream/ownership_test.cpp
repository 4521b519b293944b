#include <memory>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"

using namespace tokenstop;

namespace {

Rules<> holds_ones_and_ab() {
  Rules rules;
  rules.stop_tokens = {{1, 1, 2}};
  rules.stop_strings = {"abc"};
  return rules;
}

/// Neither default-constructible, copyable nor assignable, and over-aligned.
struct alignas(64) Awkward {
  explicit Awkward(int number) : value(std::make_unique<int>(number)), twin(number) {}
  std::unique_ptr<int> value;
  const int twin;
};

struct MoveCounter {
  explicit MoveCounter(std::size_t& count) : moves(&count) {}
  MoveCounter(MoveCounter&& other) noexcept : moves(other.moves) { ++*moves; }
  std::size_t* moves;
};

}  // namespace

TEST_CASE("any payload stays with its token") {
  Stream<std::int32_t, Awkward> stream(holds_ones_and_ab());
  Result<std::int32_t, Awkward> result;
  for (int count = 0; count < 100; ++count) result.append(stream.push(1, "", Awkward(count)));
  result.append(stream.push(2, "", Awkward(100)));
  REQUIRE(result.payloads.size() == 98);
  for (std::size_t index = 0; index < 98; ++index)
    CHECK(*result.payloads[index].value == static_cast<int>(index));
}

TEST_CASE("move-only and bool payloads go through the loop") {
  Rules rules = holds_ones_and_ab();
  rules.max_tokens = 3;
  BatchDecodeLoop<std::int32_t, Awkward> awkward([owned = std::make_unique<int>(7)](auto& batch) {
    for (auto& row : batch) row.emit(1, "", Awkward((*owned)++));
  });
  awkward.add(rules);
  CHECK(*awkward.run().at(0).payloads.at(2).value == 9);

  BatchDecodeLoop<std::int32_t, bool> flags(
      [](auto& batch) { batch[0].emit(5, "", batch[0].position() == 1); });
  flags.add(rules);
  CHECK(flags.run().at(0).payloads == std::vector{false, true, false});
}

TEST_CASE("appending a named delta leaves its payloads for the loop's own result") {
  BatchDecodeLoop<std::int32_t, std::string> loop([](auto& batch) {
    batch[0].emit(5, "", "payload");
    batch[0].finish(Reason::Length);
  });
  loop.add({});
  Result<std::int32_t, std::string> mine;
  const auto results = loop.run([&](const auto& delta) { mine.append(delta); });
  CHECK(mine.payloads.at(0) == "payload");
  CHECK(results.at(0).payloads.at(0) == "payload");
}

TEST_CASE("payloads are destroyed once they are released or dropped") {
  const auto shared = std::make_shared<int>();
  {
    Stream<std::int32_t, std::shared_ptr<int>> stream(holds_ones_and_ab());
    for (int count = 0; count < 100; ++count) {
      stream.push(count < 50 ? 5 : 1, "", shared);
      REQUIRE(shared.use_count() <= 4);  // ours, two held, and one in the last delta
    }
    stream.push(2, "", shared);
    CHECK(shared.use_count() == 1);
    stream.reset();
    stream.push(1, "", shared);
  }
  CHECK(shared.use_count() == 1);
}

TEST_CASE("a token is moved a few times, however many are held") {
  constexpr std::size_t tokens = 2000;
  for (std::size_t held = 1; held < 140; ++held) {
    Ids stop(held, 1);
    stop.push_back(2);
    Rules rules;
    rules.stop_tokens = {stop};
    Stream<std::int32_t, MoveCounter> stream(rules);
    std::size_t moves = 0;
    for (std::size_t count = 0; count < tokens; ++count) stream.push(1, "", MoveCounter(moves));
    REQUIRE(moves <= 4 * tokens);
  }
}

TEST_CASE("a copied or moved stream does not point into the old one") {
  auto original = std::make_unique<Stream<std::int32_t, std::string>>(holds_ones_and_ab());
  original->push(5, "ab", "a payload that is too long to be stored in place");
  auto fork = *original;
  CHECK(fork.rules().stop_strings.begin() == original->rules().stop_strings.begin());
  auto moved = std::move(*original);
  original.reset();

  const auto ending = fork.push(6, "c");
  CHECK(ending.stop_string == "abc");
  const auto released = moved.push(6, "x");
  CHECK(released.text == "abx");
  CHECK(released.payloads[0].size() == 48);

  moved = fork;
  fork.reset(Rules{});
  CHECK(moved.stop_string() == "abc");
}

TEST_CASE("a failed reset leaves the row as it was") {
  Stream stream(holds_ones_and_ab());
  stream.push(5, "ab");
  Rules bad;
  bad.repetition = Repetition{};
  CHECK_THROWS_AS(stream.reset(bad), Error);
  CHECK(stream.push(6, "c").reason == Reason::StopString);
}

TEST_CASE("a row cannot be copied away from its answer") {
  STATIC_REQUIRE(!std::is_copy_constructible_v<Row<>>);
  STATIC_REQUIRE(std::is_nothrow_move_constructible_v<Stream<std::int32_t, Awkward>>);
}

// Each piece fills its allocation, so that AddressSanitizer sees a read on either side of it.
TEST_CASE("nothing is read outside a piece") {
  const Rules rules = GENERATE(Rules<>(), holds_ones_and_ab());
  for (std::size_t size = 1; size < 20; ++size) {
    const std::vector<char> bytes(size, 'x');
    const std::string_view piece(bytes.data(), size);
    CHECK(Stream(rules).push(5, piece).text == piece);
    BatchDecodeLoop loop([&](auto& batch) {
      batch[0].emit(5, piece);
      batch[0].finish(Reason::Length);
    });
    loop.add(rules);
    CHECK(loop.run().at(0).text == piece);
  }
}

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
TEST_CASE("a stream that was moved from has ended as Error, until it is given rules") {
  Stream stream(holds_ones_and_ab());
  stream.push(5, "ab");
  const Stream taker = std::move(stream);
  stream.reset();
  CHECK(stream.push(5, "abc").text.empty());
  CHECK(stream.reason() == Reason::Error);
  CHECK_THAT(std::string(stream.message()), mentions("moved from"));
  stream.reset(holds_ones_and_ab());
  CHECK(stream.push(5, "abc").reason == Reason::StopString);
}

TEST_CASE("a stream or a loop that is moved to itself is unchanged") {
  const auto move_to_itself = [](auto& object) {
    auto& same = object;
    object = std::move(same);
  };
  Rules rules = holds_ones_and_ab();
  rules.eos = {9};
  Stream stream(rules);
  stream.push(5, "ab");
  move_to_itself(stream);
  const auto last = stream.push(9);
  CHECK(last.text == "ab");
  CHECK(last.reason == Reason::Eos);

  BatchDecodeLoop loop([](auto& batch) { batch[0].emit(9); });
  loop.add(rules);
  move_to_itself(loop);
  CHECK(loop.run().at(0).reason == Reason::Eos);
}

TEST_CASE("a loop that was moved from has no rows, and takes none") {
  BatchDecodeLoop loop([](auto& batch) { batch[0].finish(Reason::Stop); });
  loop.add({});
  auto taker = std::move(loop);
  CHECK(loop.unfinished() == 0);
  CHECK(loop.run().empty());
  CHECK_THROWS_WITH(loop.add({}), mentions("moved from"));
  CHECK(taker.run().size() == 1);
}
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

TEST_CASE("a stream may be reset to its own rules") {
  Stream stream(holds_ones_and_ab());
  stream.reset(stream.rules());
  CHECK(stream.push(5, "abc").reason == Reason::StopString);
}
