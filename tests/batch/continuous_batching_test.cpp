#include "../support/catch.hpp"
#include "../support/loops.hpp"

using namespace tokenstop;

TEST_CASE("rows wait their turn for a slot, and each slot is freed once") {
  CountingModel model;
  Loop loop(std::ref(model), {Layout::Padded, 2, 99});
  for (const std::size_t cap : {1U, 3U, 5U, 1U, 0U}) loop.add(capped_at(cap));
  loop.cancel(2);
  CHECK(loop.unfinished() == 5);
  Lines endings;
  loop.run([&](const auto& delta) {
    if (delta.reason)
      endings.push_back(fmt::format("{} frees {}", delta.id,
                                    delta.freed_slot ? std::to_string(*delta.freed_slot) : "none"));
  });
  CHECK(model.calls == Calls{{"row=0 slot=0 input=none", "row=1 slot=1 input=none"},
                             {"row=3 slot=0 input=none", "row=1 slot=1 input=10"},
                             {"row=3 slot=0 input=99 frozen", "row=1 slot=1 input=11"}});
  CHECK(endings == Lines{"4 frees none", "2 frees none", "0 frees 0", "3 frees 0", "1 frees 1"});
}

TEST_CASE("a padded batch is as wide as its capacity, else as its peak") {
  CountingModel model;
  SECTION("with a capacity") {
    const auto pad = GENERATE(std::optional<int>(), std::optional(7));
    Loop loop(std::ref(model), {Layout::Padded, 2, pad});
    loop.add(capped_at(1));
    loop.run();
    CHECK(model.calls.at(0) ==
          Lines{"row=0 slot=0 input=none",
                fmt::format("row=none slot=1 input={} frozen", pad.value_or(0))});
  }
  SECTION("without") {
    Loop loop(std::ref(model));
    for (const std::size_t cap : {2U, 1U, 1U}) loop.add(capped_at(cap));
    loop.run();
    loop.add(capped_at(1));
    CHECK(loop.run().at(0).id == 3);
    CHECK(model.calls.back() == Lines{"row=3 slot=0 input=none", "row=1 slot=1 input=0 frozen",
                                      "row=2 slot=2 input=0 frozen"});
  }
}

TEST_CASE("a row that the model never saw frees no slot") {
  Loop loop{CountingModel()};
  loop.cancel(loop.add({}));
  int endings = 0;
  loop.run([&](const auto& delta) {
    ++endings;
    CHECK_FALSE(delta.freed_slot);
  });
  CHECK(endings == 1);
}

TEST_CASE("the callback may add, cancel and take") {
  CountingModel model;
  Loop loop(std::ref(model), {Layout::Compact, 1});
  Rules rules;
  rules.stop_strings = {"ax"};
  loop.add(capped_at(1));
  Lines taken;
  const auto left = loop.run([&](const auto& delta) {
    if (!delta.reason) loop.cancel(delta.id);
    if (delta.reason) taken.push_back(loop.take(delta.id).value().text);
    if (delta.id == 0) loop.add(rules);
    CHECK(delta.text.size() == delta.tokens.size());
  });
  CHECK(taken == Lines{"a", "b"});
  CHECK(model.calls == Calls{Lines{"row=0 slot=0 input=none"}, Lines{"row=1 slot=0 input=none"}});
  CHECK(left.empty());
  CHECK_FALSE(loop.take(0));
  CHECK_FALSE(loop.cancel(0));
}

TEST_CASE("the model may add and cancel rows, and its batch stays as it was") {
  CountingModel model;
  std::optional<Loop> loop;
  loop.emplace([&](auto& batch) {
    if (model.calls.empty()) {
      loop->cancel(0);
      loop->add(capped_at(1));
    }
    model(batch);
  });
  loop->add({});
  const auto results = loop->run();
  CHECK(model.calls == Calls{Lines{"row=0 slot=0 input=none"}, Lines{"row=1 slot=0 input=none"}});
  CHECK(fmt::format("{}", results[0]) == R"(row 0: "" [], ended by cancelled at token 0)");
}

TEST_CASE("a loop can be moved in the middle of a run") {
  auto first = std::make_unique<Loop>(CountingModel());
  first->add(capped_at(2));
  first->step();
  Loop second = std::move(*first);
  first.reset();
  CHECK(second.run().at(0).text == "ab");
}

TEST_CASE("pieces of every length go through the loop whole") {
  std::string all;
  BatchDecodeLoop loop([&](auto& batch) {
    std::string piece;
    while (piece.size() < batch[0].position())
      piece += static_cast<char>('0' + (all.size() + piece.size()) % 71);
    all += piece;
    batch[0].emit(1, piece);
  });
  loop.add(capped_at(70));
  CHECK(loop.run().at(0).text == all);
  CHECK(all.size() == 69 * 70 / 2);
}
