#include <nlohmann/json.hpp>
#include <replay/replay.hpp>
#include <tokenstop/testing/catch2.hpp>

#include <set>
#include <sstream>

#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "batch_loop.hpp"
#include "text_loop.hpp"
#include "token_loop.hpp"

using namespace loops;

namespace {

const CheckOptions brief_run{42, 300};

/// A right loop, whose output is then spoilt.
template <class Spoil>
Report check_spoilt(const Profile& profile, Spoil spoil) {
  return check(
      profile,
      [&](Trial& trial) {
        differential::loop_adapter(profile)(trial);
        spoil(trial);
      },
      brief_run);
}

}  // namespace

TEST_CASE("a report names the rule, the seed and the smallest scenario, step by step") {
  const Report report = check(
      text_profile, [](Trial& trial) { text_loop(trial, Bug::HeldLostAtCap); }, brief_run);
  REQUIRE(report.failures.size() == 1);
  CHECK(report.failures[0].where == std::vector<std::string_view>{"streamed text"});
  CHECK(report.failures[0].scenario.rows.at(0).samples.size() == 1);
  CHECK_THAT(to_string(report), mentions("FAILED") && mentions("seed 42") &&
                                    mentions("released at the cap") &&
                                    mentions("expected  actual") && mentions("step 1: ") &&
                                    mentions("<--") && mentions("| examples/run replay -"));
  CHECK(Catch::Detail::stringify(report) == to_string(report));
  CHECK_THAT(Finds(Fault::LostAtCap).describe(), mentions("released at the cap"));
}

TEST_CASE("one bug does not hide the next") {
  const Report report = check(
      text_profile,
      [](Trial& trial) {
        text_loop(trial, trial.script().max_tokens ? Bug::HeldLostAtCap : Bug::HeldLostAtEos);
        trial.returned().reason = Reason::Length;
      },
      brief_run);
  CHECK_THAT(report,
             Finds(Fault::LostAtCap) && Finds(Fault::LostAtEos) && Finds(Fault::WrongReason));
}

TEST_CASE("what was not checked is skipped, and a run that checked nothing fails") {
  const Report partial = check(
      text_profile, [](Trial& trial) { text_loop(trial, Bug::None); }, brief_run);
  CHECK_THAT(to_string(partial),
             mentions("Passed") && mentions("Skipped: streamed tokens") && mentions("min_tokens"));
  const Report nothing = check(
      text_profile, [](Trial&) {}, brief_run);
  CHECK_FALSE(nothing.passed());
  CHECK_THAT(to_string(nothing), mentions("nothing to check"));
  CHECK_THROWS_WITH(check(Feature::Utf8, [](Trial&) {}), mentions("no row can end"));
}

TEST_CASE("a loop that never ends is reported, not waited for") {
  const Report calls = check(
      Feature::Eos,
      [](Trial& trial) {
        for (;;) trial.model().next();
      },
      brief_run);
  CHECK_THAT(to_string(calls), mentions("never ended"));
  const Report streams = check(Feature::Eos,
                               [](Trial& trial) {
                                 for (const auto on_token = trial.token_callback();;) on_token(1);
                               },
                               {1, 0});
  CHECK_THAT(streams, Finds(Fault::NeverEnded) && !Finds(Fault::Threw));
  CHECK_THAT(to_string(streams), mentions("1 scenario, ") && mentions("never ended"));
}

TEST_CASE("a loop that throws is reported, with its text escaped") {
  const Report report = check(
      Feature::Eos, [](Trial&) { throw std::runtime_error("\x1B[2J"); }, brief_run);
  CHECK_THAT(report, Finds(Fault::Threw));
  CHECK_THAT(to_string(report), mentions(R"(Thrown: \x1b[2J)"));
  CHECK_THAT(check(
                 Feature::Eos, [](Trial&) { throw 1; }, brief_run),
             Finds(Fault::Threw));
}

TEST_CASE("each thing that a loop returns is judged") {
  const Profile profile = differential::everything();
  const auto finds = [&](Fault fault, void (*spoil)(Returned&)) {
    CHECK_THAT(check_spoilt(profile, [&](Trial& trial) { spoil(trial.returned()); }), Finds(fault));
  };
  finds(Fault::WrongOutput, [](Returned& row) { row.text = "?" + *row.text; });
  finds(Fault::SplitCharacter, [](Returned& row) { *row.text += "\xEF\xBF\xBD"; });
  finds(Fault::StopLeaked, [](Returned& row) { row.tokens->push_back(0); });
  finds(Fault::LostBeforeStop, [](Returned& row) { row.tokens->clear(); });
  finds(Fault::LogprobsOutOfLine,
        [](Returned& row) { std::reverse(row.logprobs->begin(), row.logprobs->end()); });
  finds(Fault::WrongReason, [](Returned& row) { row.finish_reason = "stop"; });
  finds(Fault::WrongCount, [](Returned& row) { row.sampled = row.emitted; });
  finds(Fault::NotReturned, [](Returned& row) {
    if (row.reason == Reason::Length) row = {};
  });
  finds(Fault::MissedRepetition, [](Returned& row) { *row.text += ScriptedModel::poison_piece; });
}

TEST_CASE("a report shows what each call was fed, and every streamed chunk that is not text") {
  CHECK_THAT(
      to_string(check(
          batch_profile, [](Trial& trial) { batch_loop(trial, Bug::JunkInput); }, brief_run)),
      mentions("fed in call 2") && mentions("Row 1") && mentions(R"("pad": 1)"));
  CHECK_THAT(
      to_string(check(
          text_profile, [](Trial& trial) { text_loop(trial, Bug::CharacterSplit); }, brief_run)),
      mentions("a streamed chunk"));
  const auto report_of = [](Bug bug) {
    return to_string(check(
        token_profile, [&](Trial& trial) { token_loop(trial, bug); }, brief_run));
  };
  CHECK_THAT(report_of(Bug::FalseLosesToken), mentions("Callbacks return false from step 1"));
  CHECK_THAT(report_of(Bug::StepOverrun), mentions("Steps offer [2] tokens"));
}

TEST_CASE("an adapter that reads one token of a speculative step is told so") {
  const Report report = check(
      Feature::MaxTokens | Feature::Speculation,
      [](Trial& trial) {
        for (auto left = *trial.script().max_tokens; left > 0; --left) trial.model().next();
      },
      brief_run);
  CHECK(report.failures.size() == 1);
  CHECK_THAT(to_string(report), mentions("call next_step"));
}

TEST_CASE("a loop that stops short is told from one that loses text") {
  const Report report = check(
      Feature::MaxTokens, [](Trial& trial) { trial.returned().text = trial.model().next().piece; },
      brief_run);
  CHECK_THAT(report, Finds(Fault::EndedEarly) && !Finds(Fault::LastTokenLost));
}

TEST_CASE("under safe holdback, a loss at the cap is put down to holding only if there are stops") {
  const auto report_of = [](Profile profile) {
    profile.holdback = Holdback::Safe;
    return check(
        profile, [](Trial& trial) { token_loop(trial, Bug::LastTokenNotStreamed); }, brief_run);
  };
  CHECK_THAT(report_of(Feature::MaxTokens),
             Finds(Fault::LastTokenLost) && !Finds(Fault::LostAtCap));
  CHECK_THAT(report_of(Feature::MaxTokens | Feature::StopTokens), Finds(Fault::LostAtCap));
}

TEST_CASE("an ending within the minimum is not taken for a loss at the cap") {
  const Report report =
      check(token_profile, [](Trial& trial) { token_loop(trial, Bug::ArmedOneEarly); });
  CHECK_THAT(report, Finds(Fault::EndedBeforeMinimum) && !Finds(Fault::LostAtCap) &&
                         !Finds(Fault::LastTokenLost));
}

TEST_CASE("the report of a loop that ran away shows its calls, and cuts its junk short") {
  const Report report = check(
      text_profile, [](Trial& trial) { text_loop(trial, Bug::MissedAcrossTokens); }, brief_run);
  const Failure* const missed = report.find(Fault::MissedStopString);
  REQUIRE(missed != nullptr);
  for (const std::string_view place : missed->where)
    CHECK_THAT(missed->account, mentions(std::string(place)));
  std::istringstream lines(missed->account);
  for (std::string line; std::getline(lines, line);) CHECK(line.size() < 120);
}

TEST_CASE("each fault has a name and a rule of its own") {
  std::set<std::string_view> texts = {""};
  for (std::size_t fault = 0; fault < testing::detail::names_of<Fault>().size(); ++fault) {
    CHECK(texts.insert(fault_name(static_cast<Fault>(fault))).second);
    CHECK(texts.insert(broken_rule(static_cast<Fault>(fault))).second);
  }
  CHECK(fault_name(Fault::StateCarriedOver) == "state_carried_over");
  CHECK(fault_name(Fault::LostAtCap) == "lost_at_cap");
}

TEST_CASE("state from an earlier request is named, with the scenario that left it") {
  std::string held;
  const auto adapter = [&](Trial& trial) {
    text_loop(trial, Bug::None);
    std::string& text = *trial.returned().text;
    const std::size_t kept = partial_stop(text, trial.script().stop_strings);
    text.insert(0, std::exchange(held, text.substr(text.size() - kept)));
  };
  const Report report = check(text_profile, adapter, brief_run);
  REQUIRE(report.failures.size() == 1);
  const Failure& failure = report.failures[0];
  CHECK(failure.fault == Fault::StateCarriedOver);
  CHECK_THAT(failure.account,
             mentions("state carries over") && mentions("The scenario before") && mentions("<--"));

  Trial first(failure.before.value());
  Trial second(failure.scenario);
  adapter(first);
  adapter(second);
  CHECK(second.returned().text != reference(second.script(), TieBreak::FirstStart).text);
}

TEST_CASE("a waived rule is shown, and fails nothing but hides no other") {
  Profile profile = text_profile;
  profile.waived = {Fault::LostAtCap};
  const Report report = check(
      profile, [](Trial& trial) { text_loop(trial, Bug::HeldLostAtCap); }, brief_run);
  CHECK_THAT(report, Passes());
  REQUIRE(report.waived.size() == 1);
  CHECK(report.waived[0].count > 0);
  CHECK_THAT(to_string(report), mentions("Waived") && mentions("released at the cap"));
  CHECK_THAT(check(
                 profile, [](Trial& trial) { text_loop(trial, Bug::HeldLostAtEos); }, brief_run),
             Finds(Fault::LostAtEos));
}

TEST_CASE("a fault that no other design excuses gets no hint") {
  const Bug bug = GENERATE(Bug::HeldLostAtCap, Bug::PrefixLeaked, Bug::MissedAcrossTokens);
  const Report report = check(
      text_profile, [&](Trial& trial) { text_loop(trial, bug); }, brief_run);
  CHECK_THAT(report, !Passes());
  CHECK(report.hints.empty());
}

TEST_CASE("a loop that is wrong only once gets no hint") {
  bool is_first = true;
  const auto adapter = [&](Trial& trial) {
    text_loop(trial, Bug::None);
    if (std::exchange(is_first, false)) trial.returned().text = "?";
  };
  const Report report = check(text_profile, adapter, brief_run);
  CHECK_THAT(report, Finds(Fault::StateCarriedOver));
  CHECK(report.hints.empty());
}

TEST_CASE("an overlong character that is let through is a fault of UTF-8, at any ending") {
  const Report report =
      check(Feature::Eos | Feature::MaxTokens | Feature::Cancellation | Feature::InvalidUtf8,
            [](Trial& trial) {
              differential::stream_adapter(trial);
              std::string bytes;
              for (std::size_t k = 0; k < trial.returned().emitted; ++k) {
                bytes += trial.script().samples[k].piece;
              }
              // It waits for the rest of an overlong form, and drops it as unfinished.
              const std::size_t overlong = bytes.find_first_of("\xC0\xC1");
              if (overlong == std::string::npos) return;
              trial.returned().text = testing::detail::decode(bytes.substr(0, overlong)).text;
            });
  REQUIRE(report.failures.size() == 1);
  CHECK_THAT(report, Finds(Fault::SplitCharacter));
}

TEST_CASE("a cap of the loop's own is an early ending, within the minimum too") {
  const Report report = check(Feature::MaxTokens | Feature::MinTokens, [](Trial& trial) {
    std::string& text = trial.returned().text.emplace();
    const std::size_t cap = std::min<std::size_t>(*trial.script().max_tokens, 16);
    for (std::size_t count = 0; count < cap; ++count) text += trial.model().next().piece;
  });
  REQUIRE(report.failures.size() == 1);
  CHECK_THAT(report, Finds(Fault::EndedEarly));
  CHECK(report.failures[0].scenario.rows[0].samples.size() == 17);
  CHECK_THAT(report.failures[0].account, mentions("It is large in: tokens 17"));
}

TEST_CASE("shrinking a long failure keeps to its budget") {
  const auto tokens_run = [](std::size_t budget) {
    std::size_t tokens = 0;
    const auto adapter = [&](Trial& trial) {
      tokens += trial.script().samples.size();
      token_loop(trial, Bug::CountIn8Bits);
    };
    REQUIRE(check(Feature::MaxTokens, adapter, {1, 300, budget}).failures.size() == 1);
    return tokens;
  };
  const std::size_t unshrunk = tokens_run(0);
  CHECK(tokens_run(5000) > unshrunk);
  CHECK(tokens_run(5000) < unshrunk + 2 * 5000);
}

TEST_CASE("every scenario's replay line gives what the reference does") {
  const Profile profile = differential::everything(GENERATE(Layout::Padded, Layout::Compact));
  ScenarioGenerator generator(profile, 3);
  for (int count = 0; count < 300; ++count) {
    const std::vector<Script> rows = generator.next().rows;
    std::istringstream line(testing::detail::replay_line(rows, profile));
    std::ostringstream output;
    REQUIRE(replay::run(line, output, output));
    const auto json = nlohmann::json::parse(output.str());
    const nlohmann::json& last = rows.size() == 1 ? json : json["rows"].back();
    REQUIRE(last["text"] == reference(rows.back()).text);
    REQUIRE(last["reason"] == std::string(name(*reference(rows.back()).reason)));
  }
}

TEST_CASE("scenarios keep to the caller's vocabulary, and a report escapes its pieces") {
  Profile profile = differential::everything();
  profile.vocabulary =
      Vocabulary{{{500, "'\x1B"}, {501, "\xC3"}, {502, "\xA9"}, {503, "\"\xC2\x9B"}, {7, "</s>"}},
                 {{7, "</s>"}, {8, ""}}};
  std::map<Token, std::string> used;
  const Report report = check_spoilt(profile, [&](Trial& trial) {
    for (const Sample& sample : trial.script().samples) used[sample.id] = sample.piece;
    if (trial.returned().text->find('\x1B') != std::string::npos) trial.returned().sampled = 0;
  });
  CHECK(
      used ==
      std::map<Token, std::string>{
          {7, "</s>"}, {8, ""}, {500, "'\x1B"}, {501, "\xC3"}, {502, "\xA9"}, {503, "\"\xC2\x9B"}});
  CHECK_THAT(to_string(report), mentions(R"("\u0027\u001b")") && mentions("empty_pieces"));
  CHECK(to_string(report).find_first_of("\x1B\x9B") == std::string::npos);
}

TEST_CASE("the scripted model gives poison past a script's end, and records its calls") {
  Script script;
  script.samples = {{3, "a"}};
  ScriptedModel model({script});
  const std::vector<float> logits = model.next_logits();
  CHECK(std::max_element(logits.begin(), logits.end()) - logits.begin() == 3);
  const Sample past = model.next(3);
  CHECK(past.id == model.poison().id);
  CHECK(past.piece == model.piece(past.id));
  CHECK(past.logprob == ScriptedModel::poison_logprob);
  REQUIRE(model.calls().size() == 2);
  CHECK(model.calls()[1][0].input == 3);
  CHECK_THROWS_WITH(model.next_batch({{1}}), mentions("no script for row 1"));
}

TEST_CASE("Catch2 prints deltas and results") {
  RowResult<> result;
  result.id = 1;
  result.text = "\n";
  CHECK(Catch::Detail::stringify(result) == R"(row 1: "\n" [])");
  CHECK(Catch::Detail::stringify(Delta<>()) == R"("" [])");
  CHECK(Catch::Detail::stringify(Reason::Eos) == "eos");
}
