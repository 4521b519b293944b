#include <tokenstop/testing/catch2.hpp>

#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "chat_loop.hpp"
#include "turn_loop.hpp"

using namespace loops;

namespace {

/// A Stream that sends each channel to its callback, but its reasoning to this one's.
auto channel_adapter(Channel for_reasoning) {
  return [for_reasoning](Trial& trial) {
    std::map<Channel, std::function<bool(std::string_view)>> send;
    for (const Channel channel : {Channel::Answer, Channel::Reasoning, Channel::ToolCall}) {
      send[channel] = trial.channel_callback(channel);
    }
    send[Channel::Reasoning] = send[for_reasoning];
    Stream stream(trial.script().rules());
    Result<> result;
    while (!result.reason) {
      for (const Sample& token : trial.model().next_step()) stream.offer(token.id, token.piece);
      const Delta<> delta = stream.release();
      for (const auto& part : delta.parts) send[part.channel](part.text);
      result.append(delta);
    }
    trial.returned().finish_reason = result.openai_finish_reason();
  };
}

const auto right_adapter = channel_adapter(Channel::Reasoning);

/// The right split of Qwen 3's text, with each channel's parts then edited.
auto edited_parts(void (*edit)(std::string&)) {
  return [edit](Trial& trial) {
    chat_loop(trial, Bug::None);
    Returned& returned = trial.returned();
    returned.answer = returned.reasoning = "";
    for (Part part : reference(trial.script()).parts) {
      edit(part.text);
      if (part.channel == Channel::Answer) *returned.answer += part.text;
      if (part.channel == Channel::Reasoning) *returned.reasoning += part.text;
    }
  };
}

void trim(std::string& text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1).erase(0, text.find_first_not_of(" \t\r\n"));
}

void erase_all(std::string& text, std::string_view word) {
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos;)
    text.erase(at, word.size());
}

void right_turn_loop(Trial& trial) { turn_loop(trial, Bug::None); }

const CheckOptions short_run{1, 300, 5000};

}  // namespace

TEST_CASE("Stream passes the check of its channels, under every preset") {
  Profile profile = differential::everything();
  profile.features =
      Feature::FullMarkup | ~(Feature::Batch | Feature::Cancellation | Feature::ZeroBudget |
                              Feature::MatchedStop | Feature::Markup);
  for (const std::string_view name : Markup::preset_names()) {
    const Markup markup = Markup::preset(name);
    profile.markup = {markup.start().name, markup.sections()};
    const Report report = check(profile, right_adapter, {1, SCENARIOS / 20 + 50});
    CHECK_THAT(report, Passes());
    CHECK(contains(report.checked, "streamed channels"));
    CHECK(contains(report.skipped, "markup") == (name == "plain"));
  }
}

TEST_CASE("reasoning that is streamed as the answer is shown by channel") {
  const Report report = check(chat_profile, channel_adapter(Channel::Answer), {1, 300});
  REQUIRE_THAT(report, Finds(Fault::WrongChannel));
  CHECK_THAT(report.failures[0].account, mentions("streamed reasoning") && mentions("<think>"));
}

TEST_CASE("taking a feature away takes those that need it") {
  CHECK((~Feature::Batch & Feature::ChannelOrder) == Feature::ChannelOrder);
  CHECK((~Feature::Markup & (Feature::Prefill | Feature::HiddenTokens)) == Feature::HiddenTokens);
}

TEST_CASE("markers that the vocabulary cannot spell are listed as skipped") {
  Profile profile = chat_profile;
  profile.vocabulary = Vocabulary{{{5, "a"}}, {{2, ""}}};
  CHECK(contains(check(profile, right_adapter, {1, 100}).skipped, "markup"));
  profile.vocabulary->tokens.push_back({6, "<think>"});
  CHECK_FALSE(contains(check(profile, right_adapter, {1, 100}).skipped, "markup"));
}

TEST_CASE("a profile's invalid markup is refused") {
  Profile profile = chat_profile;
  profile.markup.sections[0].markers[0].text = "";
  CHECK_THROWS_WITH(check(profile, right_adapter), mentions("Markup"));
}

TEST_CASE("the reference gives an empty hidden token in a call the call's channel") {
  Script script;
  script.markup = chat_profile.markup;
  script.hidden = {7};
  script.samples = {{7, ""}, {10, "<tool_call>"}, {7, ""}};
  CHECK(reference(script).channels ==
        std::vector{Channel::Hidden, Channel::Hidden, Channel::ToolCall});
  CHECK(differential::stream_differs(script) == "");
}

TEST_CASE("BatchDecodeLoop passes with every feature of a chat") {
  const std::string name = GENERATE("qwen3", "harmony", "gemma4", "kimi-k3", "deepseek");
  CAPTURE(name);
  const Markup markup = Markup::preset(name);
  Profile profile = differential::short_rows();
  profile.max_sizes.tokens = 60;
  profile.features = Feature::All;
  profile.markup = {markup.start().name, markup.sections()};
  const Report report =
      check(profile, differential::loop_adapter(profile), {1, SCENARIOS / 8 + 300});
  CHECK_THAT(report, Passes());
  CHECK(report.skipped ==
        std::vector<std::string_view>{"streamed channels", "call index", "channel order",
                                      "stops with a marker or a hidden token and more"});
}

TEST_CASE("a loop that keeps blanks and sees markers as tokens passes, if it says so") {
  const Report report = check(turn_profile, right_turn_loop, {1, SCENARIOS});
  CHECK_THAT(report, Passes());
  CHECK_THAT(to_string(report),
             mentions("reasoning tokens, answer logprobs, call index, channel order.\nSkipped") &&
                 mentions("repetition, full_markup, split or joined markers.\nReached"));

  Profile profile(Feature::Eos | Feature::Markup);
  profile.markers_are_tokens = true;
  CHECK(contains(check(profile, right_turn_loop, short_run).hints,
                 "With `blanks = Blanks::Kept` in its profile, the loop passes."));
  profile.markers_are_tokens = false;
  profile.blanks = Blanks::Kept;
  CHECK_THAT(
      to_string(check(profile, right_turn_loop, short_run)),
      mentions("With `markers_are_tokens = true` in its profile, the loop passes. That only") &&
          mentions("the failures are real"));
}

TEST_CASE("a vocabulary names its hidden tokens") {
  Profile profile = turn_profile;
  profile.vocabulary =
      Vocabulary{{{5, "a"}, {6, "\n"}, {7, "<think>"}, {8, "</think>"}, {9, "<|x|>"}}, {{2, ""}}};
  profile.vocabulary->hidden = {7, 8, 9};
  const Report report = check(profile, right_turn_loop, short_run);
  CHECK_THAT(report, Passes());
  CHECK_THAT(to_string(report),
             mentions("repetition, full_markup, split or joined markers, named scenarios.\n"));
  CHECK_THAT(check(
                 profile, [](Trial& trial) { turn_loop(trial, Bug::HiddenSent); }, short_run),
             Finds(Fault::HiddenLeaked));
}

TEST_CASE("a leak that puts the budget out of step is not taken for a missed EOS") {
  Script script;
  script.markup = turn_profile.markup;
  script.eos = {2};
  script.hidden = {10};
  script.max_reasoning_tokens = 1;
  script.closing_tokens = {14, 10};
  // The leak keeps <think> from leading, so the loop counts its budget from a later token.
  script.samples = {{10, "</think>"}, {11, "<think>"}, {12, "<tool_call>"}, {13, "</tool_call>"},
                    {11, "<think>"},  {14, "Time."},   {10, "</think>"},    {2, "<eos>"}};
  const testing::detail::Adapter adapter = [](Trial& trial) { turn_loop(trial, Bug::HiddenSent); };
  const auto faults = testing::detail::Diagnoser(turn_profile, adapter).diagnose({"", {script}});
  CHECK_FALSE(faults.empty());
  CHECK(faults.count(Fault::MissedEos) == 0);
}

TEST_CASE("a loop may trim blanks or swallow stray markers if it says so, but lose nothing else") {
  Profile profile = chat_profile;
  const auto swallows = edited_parts([](std::string& text) { erase_all(text, "</think>"); });
  const auto trims = edited_parts(trim);
  CHECK_THAT(check(profile, trims, short_run),
             Finds(Fault::WrongBlanks) && !Finds(Fault::TextLost));
  CHECK_THAT(check(profile, swallows, short_run), Finds(Fault::TextLost));
  profile.blanks = Blanks::Trimmed;
  CHECK_THAT(check(profile, trims, {1, SCENARIOS}), Passes());
  CHECK_THAT(
      check(profile, edited_parts([](std::string& text) { erase_all(text, "\n"); }), short_run),
      Finds(Fault::TextLost));
  profile = chat_profile;
  profile.swallows_stray_markers = true;
  CHECK_THAT(check(profile, swallows, {1, SCENARIOS}), Passes());
  CHECK_THAT(check(profile, edited_parts([](std::string& text) {
                     text = text.substr(0, text.find("</think>"));
                   }),
                   short_run),
             Finds(Fault::TextLost));
}

TEST_CASE("blanks hide no other kind of wrong split") {
  const auto adapter = edited_parts([](std::string& text) {
    trim(text);
    if (text == "a") text += "</think>";
    if (text.size() == 2) text += "ZZ";
  });
  Profile profile = chat_profile;
  CHECK_THAT(check(profile, adapter, short_run),
             Finds(Fault::MarkerLeaked) && Finds(Fault::TextAdded) && Finds(Fault::WrongBlanks));

  profile.waived = {Fault::WrongBlanks};
  const Report lenient = check(profile, adapter, short_run);
  CHECK_THAT(lenient, Finds(Fault::MarkerLeaked) && !Finds(Fault::WrongBlanks));
  CHECK(contains(lenient.checked, "returned channels"));

  profile.waived = {Fault::MarkerLeaked, Fault::TextAdded, Fault::WrongBlanks};
  const Report waived = check(profile, adapter, short_run);
  CHECK_THAT(waived, Passes());
  CHECK(waived.checked == std::vector<std::string_view>{"model calls"});
  CHECK(waived.turned_off == std::vector<std::string_view>{"returned channels"});
}

TEST_CASE("the order of channels is judged only if it is declared") {
  const auto by_channel = [](Trial& trial) {
    chat_loop(trial, Bug::None);
    trial.channel_callback(Channel::Answer)(*trial.returned().answer);
    trial.channel_callback(Channel::Reasoning)(*trial.returned().reasoning);
  };
  Profile profile = chat_profile;
  profile.holdback = Holdback::Safe;
  CHECK_THAT(check(profile, by_channel, short_run), Passes());
  profile.features = profile.features | Feature::ChannelOrder;
  const Report report = check(profile, by_channel, short_run);
  CHECK_THAT(report, Finds(Fault::ChannelsOutOfOrder) && !Finds(Fault::WrongChannel));
  CHECK_THAT(to_string(report), mentions(R"(["reasoning", "answer"]  ["answer", "reasoning"])"));
}

TEST_CASE("a loop that names its first stop, whichever matched, is found") {
  const bool is_string = GENERATE(true, false);
  const Feature features =
      Feature::MatchedStop | (is_string ? Feature::StopStrings : Feature::StopTokens);
  const auto adapter = [&](Trial& trial) {
    differential::stream_adapter(trial);
    if (is_string)
      trial.returned().stop_string = trial.script().stop_strings[0];
    else
      trial.returned().stop_tokens = trial.script().stop_tokens[0];
  };
  CHECK_THAT(check(features, differential::stream_adapter, short_run), Passes());
  CHECK_THAT(check(features, adapter, short_run), Finds(Fault::WrongStop));
}

TEST_CASE("a loop that declares the matched stop, and never gives one, is found") {
  const Feature kind = GENERATE(Feature::StopStrings, Feature::StopTokens);
  const auto adapter = [](Trial& trial) {
    differential::stream_adapter(trial);
    trial.returned().stop_string.reset();
    trial.returned().stop_tokens.reset();
  };
  CHECK(contains(check(kind, adapter, short_run).skipped, "matched stop"));
  CHECK_THAT(check(kind, adapter, short_run), Passes());
  CHECK_THAT(check(kind | Feature::MatchedStop, adapter, short_run), Finds(Fault::NotReturned));
}

TEST_CASE("a loop that can force only one token passes, if it says so") {
  const auto adapter = [](Trial& trial) {
    if (trial.script().closing_tokens.size() > 1) throw std::length_error("one token");
    right_turn_loop(trial);
  };
  Profile profile = turn_profile;
  CHECK_THAT(check(profile, adapter, short_run), Finds(Fault::Threw));
  profile.max_sizes.closing_tokens = 1;
  const Report report = check(profile, adapter, short_run);
  CHECK_THAT(report, Passes());
  CHECK(report.reached.closing_tokens == 1U);
  CHECK_FALSE(contains(report.skipped, "thinking_budget"));
}

TEST_CASE("a report marks only what was judged") {
  const Profile profile(Feature::Eos | Feature::ThinkingBudget);
  const auto adapter = [&](Trial& trial) {
    differential::loop_adapter(profile)(trial);
    if (!contains(testing::detail::forced_in(trial.script()), true)) return;
    trial.returned().sampled = 0;
    trial.returned().reasoning_tokens = 99;
  };
  const Report report = check(profile, adapter, short_run);
  REQUIRE_THAT(report, Finds(Fault::WrongBudget));
  const std::string& account = report.find(Fault::WrongBudget)->account;
  CHECK_THAT(account, mentions("returned logprobs"));
  CHECK(testing::detail::count_of("<--", account) == 1);
}

TEST_CASE("an EOS that brings a stop to light is withheld from all but EOS") {
  Profile profile = chat_profile;
  profile.tokens = TokenList::AllButEos;
  Script script;
  script.markup = profile.markup;
  script.eos = {2};
  script.stop_strings = {"\n"};
  script.samples = {{10, "\n"}, {2, "<eos>"}};
  const Outcome expected = testing::detail::expected_of(script, profile);
  CHECK(expected.reason == Reason::StopString);
  CHECK(expected.tokens == std::vector<Token>{10});
}

TEST_CASE("a profile that can end no row is refused") {
  CHECK_FALSE(testing::detail::can_end_a_row(Feature::Markup));
  CHECK_THROWS_WITH(check(Feature::Markup, right_adapter), mentions("no row can end"));
}

TEST_CASE("a loop that never says tool_calls is found") {
  const auto adapter = [](Trial& trial) {
    right_adapter(trial);
    if (trial.returned().finish_reason == "tool_calls") trial.returned().finish_reason = "stop";
  };
  Profile profile(Feature::Eos | Feature::Utf8 | Feature::FullMarkup);
  for (const std::string_view name : Markup::preset_names()) {
    if (name == "plain" || name == "minimax-m3") continue;  // the harness writes no call of theirs
    CAPTURE(name);
    const Markup markup = Markup::preset(name);
    profile.markup = {markup.start().name, markup.sections()};
    CHECK_THAT(check(profile, adapter, {1, 300, 0}), Finds(Fault::WrongReason));
  }
}
