#include <stdexcept>

#include "../support/catch.hpp"
#include "../support/loops.hpp"

using namespace tokenstop;

TEST_CASE("a frozen row is fed padding and gains no token, text, logprob or count") {
  CountingModel model;
  Loop loop(std::ref(model));
  Rules with_eos;
  with_eos.eos = {77, 11};
  loop.add(capped_at(1));
  loop.add(with_eos);
  loop.add(capped_at(3));
  loop.add(capped_at(0));
  const auto results = loop.run();
  CHECK(model.calls == Calls{{"row=0 slot=0 input=none", "row=1 slot=1 input=none",
                              "row=2 slot=2 input=none", "row=3 slot=3 input=0 frozen"},
                             {"row=0 slot=0 input=0 frozen", "row=1 slot=1 input=10",
                              "row=2 slot=2 input=10", "row=3 slot=3 input=0 frozen"},
                             {"row=0 slot=0 input=0 frozen", "row=1 slot=1 input=77 frozen",
                              "row=2 slot=2 input=11", "row=3 slot=3 input=0 frozen"}});
  CHECK(fmt::format("{}", results[0]) == R"(row 0: "a" [10], ended by length at token 1)");
  CHECK(results[0].payloads == std::vector{0.F});
  CHECK(results[1].payloads == std::vector{0.F});
  CHECK(results[2].payloads == std::vector{0.F, 1.F, 2.F});
  CHECK(results[3].sampled == 0);
}

TEST_CASE("a compact batch keeps its rows' order, ids and slots, and says where they were") {
  CountingModel model;
  std::vector<Ids> moves;
  Loop loop(
      [&](auto& batch) {
        moves.emplace_back();
        for (auto& row : batch) {
          CHECK(&batch[row.index()] == &row);
          moves.back().push_back(row.previous_index() ? static_cast<int>(*row.previous_index())
                                                      : -1);
        }
        model(batch);
      },
      {Layout::Compact, 3});
  for (const std::size_t cap : {1U, 3U, 2U, 2U}) loop.add(capped_at(cap));
  loop.run();
  CHECK(model.calls ==
        Calls{{"row=0 slot=0 input=none", "row=1 slot=1 input=none", "row=2 slot=2 input=none"},
              {"row=1 slot=1 input=10", "row=2 slot=2 input=10", "row=3 slot=0 input=none"},
              {"row=1 slot=1 input=11", "row=3 slot=0 input=11"}});
  CHECK(moves == std::vector<Ids>{{-1, -1, -1}, {1, 2, -1}, {0, 2}});
}

TEST_CASE("the callback sees the token that spends the budget, and no empty delta") {
  Loop loop{CountingModel()};
  Rules rules = capped_at(3);
  rules.stop_strings = {"bx"};
  loop.add(rules);
  Lines deltas;
  loop.run(log_to(deltas));
  CHECK(deltas ==
        Lines{R"(row 0: "a" [10])", R"(row 0: "bc" [11, 12], ended by length at token 3)"});
}

TEST_CASE("a false callback keeps its token, and the ending follows in the same step") {
  Loop loop{CountingModel()};
  loop.add(capped_at(9));
  loop.add(capped_at(1));
  Lines deltas;
  CHECK_FALSE(loop.step([&](const auto& delta) {
    log_to(deltas)(delta);
    return false;
  }));
  CHECK(deltas == Lines{R"(row 0: "a" [10])", R"(row 1: "a" [10], ended by length at token 1)",
                        R"(row 0: "" [], ended by cancelled at token 1)"});
  const auto results = loop.run();
  CHECK(results[0].tokens == Ids{10});
  CHECK(results[1].reason == Reason::Length);
}

TEST_CASE("an ending between steps is delivered by a step that calls no model") {
  CountingModel model;
  Loop loop(std::ref(model));
  CHECK_FALSE(loop.step());
  Rules rules;
  rules.stop_strings = {"ax"};
  const RowId id = loop.add(rules);
  CHECK(loop.step());
  CHECK(loop.cancel(id));
  CHECK_FALSE(loop.cancel(id));
  CHECK_FALSE(loop.take(id));
  Lines deltas;
  CHECK_FALSE(loop.step(log_to(deltas)));
  CHECK(deltas == Lines{R"(row 0: "a" [10], ended by cancelled at token 1)"});
  CHECK(model.calls.size() == 1);
}

TEST_CASE("the model may defer a row, end it or fail it, and touches no other") {
  int call = 0;
  BatchDecodeLoop loop([&](auto& batch) {
    if (call++ == 0) {
      batch[0].defer();
      batch[1].emit(5, "kept");
      batch[1].finish(Reason::Length);
      batch[1].emit(6, "late");
      batch[1].finish(Reason::Error, "late");
      batch[2].finish(Reason::Error, "out of memory");
      batch[4].emit(7);
      batch[4].finish(Reason::Error, "after its cap");
      CHECK_THROWS_WITH(batch[3].finish(Reason::StopString), mentions("Row::finish"));
      return;
    }
    CHECK_FALSE(batch[0].input());
    for (auto& row : batch) row.emit(9, "z");
  });
  for (const std::size_t cap : {1U, 9U, 9U, 9U, 1U}) loop.add(capped_at(cap));
  Lines results;
  for (const auto& result : loop.run()) log_to(results)(result);
  CHECK(results ==
        Lines{R"(row 0: "z" [9], ended by length at token 1)",
              R"(row 1: "kept" [5], ended by length at token 1)",
              R"(row 2: "" [], ended by error at token 0: out of memory)",
              R"(row 3: "" [], ended by error at token 0: the model left row 3 unanswered)",
              R"(row 4: "" [7], ended by length at token 1)"});
}

TEST_CASE("a row that was deferred once must still be answered the next time") {
  bool first = true;
  BatchDecodeLoop loop([&](auto& batch) {
    if (std::exchange(first, false)) batch[0].defer();
  });
  loop.add({});
  CHECK(loop.step());
  CHECK_FALSE(loop.step());
}

TEST_CASE("if the model throws, no row has advanced") {
  CountingModel model;
  Loop loop([&](auto& batch) {
    model(batch);
    if (model.calls.size() != 2) return;
    batch[1].finish(Reason::Error);
    throw std::runtime_error("device lost");
  });
  loop.add(capped_at(2));
  loop.add(capped_at(3));
  CHECK_THROWS_WITH(loop.run(), "device lost");
  const auto results = loop.run();
  CHECK(model.calls[2] == model.calls[1]);
  CHECK(results[0].text == "ac");
  CHECK(results[1].text == "acd");
}

TEST_CASE("if the callback throws, its delta is delivered and the rest come with the next step") {
  Loop loop{CountingModel()};
  loop.add(capped_at(2));
  loop.add(capped_at(2));
  Lines texts;
  const auto throw_always = [&](const auto& delta) {
    texts.push_back(fmt::format("{}{}", delta.id, delta.text));
    throw std::runtime_error("socket closed");
  };
  for (int count = 0; count < 4; ++count) CHECK_THROWS(loop.step(throw_always));
  CHECK(texts == Lines{"0a", "1a", "0b", "1b"});
  CHECK(loop.run(throw_always).at(1).text == "ab");
}

TEST_CASE("a speculative step ends where the stop does, and the engine learns where") {
  Lines seen;
  BatchDecodeLoop loop([&](auto& batch) {
    auto& row = batch[0];
    seen.push_back(fmt::format("position={} remaining={} armed={} armed(2)={} input={}",
                               row.position(), row.remaining(), row.armed(), row.armed(2),
                               row.input().value_or(0)));
    for (const int id : row.position() == 0 ? Ids{1, 1} : Ids{3, 2, 4, 5}) row.emit(id);
  });
  Rules rules = capped_at(10);
  rules.min_tokens = 2;
  rules.stop_tokens = {{1, 1, 1}, {2}};
  loop.add(rules);
  loop.run([&](const auto& delta) {
    seen.push_back(fmt::format("took {} of {}", delta.consumed, delta.sampled));
  });
  CHECK(seen == Lines{"position=0 remaining=10 armed=false armed(2)=true input=0",
                      "position=2 remaining=8 armed=true armed(2)=true input=1", "took 2 of 4"});
}

TEST_CASE("a step that calls no model has consumed nothing") {
  Loop loop{CountingModel()};
  Rules rules;
  rules.stop_tokens = {{10, 99}};
  loop.add(rules);
  loop.step();
  loop.cancel(0);
  Lines counts;
  loop.step([&](const auto& delta) {
    counts.push_back(fmt::format("{} of {}", delta.consumed, delta.sampled));
  });
  CHECK(counts == Lines{"0 of 1"});
}

TEST_CASE("misusing the loop is an error that says how") {
  CHECK_THROWS_WITH(Loop(CountingModel(), {Layout::Padded, 0}), mentions("capacity is 0"));
  Loop loop{CountingModel()};
  Rules bad;
  bad.repetition = Repetition{};
  CHECK_THROWS_WITH(loop.add(bad), mentions("repetition.count"));
  CHECK(loop.add(capped_at(1)) == 0);
  CHECK_THROWS_WITH(loop.cancel(1), "BatchDecodeLoop::cancel: no row was given the id 1");
  CHECK_THROWS_WITH(loop.take(7), mentions("::take"));
  CHECK_THROWS_WITH(loop.step([&](const auto&) { loop.step(); }), mentions("inside a step"));
  CHECK(loop.run().size() == 1);
}
