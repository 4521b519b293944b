#include "../support/catch.hpp"
#include "../support/chat.hpp"

using namespace tokenstop;

namespace {

Rules<> holds_a() {
  Rules rules = capped_at(3);
  rules.stop_strings = {"ax"};
  return rules;
}

auto log_freed_slots(Lines& lines) {
  return [&lines](const auto& delta) {
    if (!delta.freed_slot) return;
    lines.push_back(fmt::format("slot {} by {}", *delta.freed_slot, delta));
  };
}

}  // namespace

TEST_CASE("a suspended row frees its slot, keeps what it holds, and comes back first in line") {
  CountingModel model;
  Loop loop(std::ref(model), {GENERATE(Layout::Padded, Layout::Compact), 1});
  const RowId id = loop.add(holds_a());
  loop.add(capped_at(1));
  loop.add(capped_at(1));
  loop.step();
  CHECK(loop.suspend(id));
  CHECK_FALSE(loop.suspend(id));
  Lines freed;
  loop.step(log_freed_slots(freed));
  CHECK(freed.at(0) == R"(slot 0 by row 0: "" [])");
  CHECK(loop.resume(id));
  CHECK_FALSE(loop.resume(id));
  CHECK(loop.run().at(0).text == "acd");
  CHECK(model.calls == Calls{Lines{"row=0 slot=0 input=none"}, Lines{"row=1 slot=0 input=none"},
                             Lines{"row=0 slot=0 input=none"}, Lines{"row=0 slot=0 input=12"},
                             Lines{"row=2 slot=0 input=none"}});
}

TEST_CASE("a suspended row keeps no run going, and can be cancelled") {
  Loop loop{CountingModel()};
  const RowId id = loop.add(holds_a());
  loop.step();
  loop.suspend(id);
  CHECK(loop.run().empty());
  CHECK(loop.unfinished() == 1);
  CHECK_FALSE(loop.take(id));

  CHECK(loop.cancel(id));
  CHECK_FALSE(loop.resume(id));
  Lines freed;
  CHECK(loop.run(log_freed_slots(freed)).at(0).text == "a");
  CHECK(freed.empty());
  CHECK_FALSE(loop.suspend(id));
}

TEST_CASE("a row that is suspended while it waits frees no slot") {
  CountingModel model;
  Loop loop(std::ref(model));
  loop.suspend(loop.add({}));
  Lines deltas;
  CHECK_FALSE(loop.step(log_to(deltas)));
  CHECK(deltas.empty());
  CHECK(model.calls.empty());
}

TEST_CASE("a padded batch keeps its width while a row is away") {
  CountingModel model;
  Loop loop(std::ref(model));
  loop.add({});
  loop.add({});
  loop.step();
  loop.suspend(0);
  loop.step();
  CHECK(model.calls.back() == Lines{"row=none slot=0 input=0 frozen", "row=1 slot=1 input=10"});
}

TEST_CASE("a row that the model suspends does not take that call's answer") {
  std::optional<Loop> loop;
  Lines positions;
  loop.emplace([&](auto& batch) {
    positions.push_back(std::to_string(batch[0].position()));
    batch[0].emit(10, "a");
    if (positions.size() == 2) loop->suspend(0);
  });
  loop->add(capped_at(2));
  CHECK(loop->run().empty());
  loop->resume(0);
  CHECK(loop->run().at(0).text == "aa");
  CHECK(positions == Lines{"0", "1", "1"});
}

TEST_CASE("a row that is resumed before its suspension was delivered still starts again") {
  CountingModel model;
  Loop loop(std::ref(model));
  const RowId id = loop.add(holds_a());
  loop.step();
  loop.suspend(id);
  loop.resume(id);
  Lines freed;
  loop.step(log_freed_slots(freed));
  CHECK(freed == Lines{R"(slot 0 by row 0: "" [])"});
  CHECK(model.calls.back() == Lines{"row=0 slot=0 input=none"});
}

TEST_CASE("an adopted row keeps its position, and its result has only what is new") {
  Rules rules = qwen3_rules();
  rules.max_tokens = 3;
  Stream<std::int32_t, float> stream(rules);
  stream.push(5, "<think>x</think>y");
  stream.push(6, "<", 0.5F);

  Loop loop([](auto& batch) {
    CHECK(batch[0].position() == 2);
    CHECK_FALSE(batch[0].input());
    batch[0].emit(7, "z", 1.5F);
  });
  loop.adopt(stream);
  const auto result = loop.run().at(0);
  CHECK(fmt::format("{}", result) ==
        R"(row 0: "<z" [6, 7] (answer 1 "<z"), ended by length at token 3)");
  CHECK(result.payloads == std::vector{0.5F, 1.5F});
}

TEST_CASE("an adopted row may begin by closing a part that has no new text") {
  Rules rules = qwen3_rules();
  rules.hidden = {3};
  Stream<std::int32_t, float> stream(rules);
  stream.push(5, "<think>\xC3\xA9");
  Loop loop([](auto& batch) {
    batch[0].emit(3, "</think>");
    batch[0].emit(6, "\xC3\xA9");
    batch[0].finish(Reason::Stop);
  });
  loop.adopt(stream);
  CHECK(parts_of(loop.run().at(0)) == Lines{R"(reasoning 0 "" closed)", "answer 1 \"\xC3\xA9\""});
}

TEST_CASE("an adopted row that has ended gives its reason, with no call of the model") {
  Stream<std::int32_t, float> stream(capped_at(1));
  stream.push(5, "gone");
  CountingModel model;
  Loop loop(std::ref(model));
  loop.adopt(stream);
  CHECK(fmt::format("{}", loop.run().at(0)) == R"(row 0: "" [], ended by length at token 1)");
  CHECK(model.calls.empty());
}

TEST_CASE("the model may fork a row") {
  CountingModel model;
  std::optional<Loop> loop;
  loop.emplace([&](auto& batch) {
    if (model.calls.size() == 1) loop->adopt(batch[0].stream());
    model(batch);
  });
  loop->add(holds_a());
  const auto results = loop->run();
  CHECK(results.at(0).text == "abc");
  CHECK(results.at(1).text == "acd");
}

TEST_CASE("a crowd of rows that ended before they began does not widen the batch") {
  CountingModel model;
  Loop loop(std::ref(model));
  for (int count = 0; count < 1000; ++count) loop.cancel(loop.add({}));
  CHECK(loop.run().size() == 1000);
  loop.add(capped_at(1));
  loop.run();
  CHECK(model.calls.at(0).size() == 1);
}
