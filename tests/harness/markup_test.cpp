#include <tokenstop/testing/catch2.hpp>

#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "chat_loop.hpp"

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

}  // namespace

TEST_CASE("Stream passes the check of its channels, under every preset") {
  Profile profile = differential::everything();
  profile.features = Feature::FullMarkup | ~(Feature::Batch | Feature::Cancellation |
                                             Feature::ZeroBudget | Feature::Reasoning);
  for (const std::string_view name : Markup::preset_names()) {
    const Markup markup = Markup::preset(name);
    profile.markup = {markup.start().name, markup.sections()};
    const Report report = check(profile, right_adapter, {1, 400});
    CHECK_THAT(report, Passes());
    CHECK(contains(report.checked, "streamed channels"));
    CHECK_FALSE(contains(report.skipped, "markers"));
  }
}

TEST_CASE("reasoning that is streamed as the answer is shown by channel") {
  const Report report = check(chat_profile, channel_adapter(Channel::Answer), {1, 300});
  REQUIRE(report.failures.size() == 1);
  CHECK_THAT(report, Finds(Fault::WrongSplit));
  CHECK_THAT(report.failures[0].account, mentions("streamed reasoning") && mentions("<think>"));
}

TEST_CASE("Feature::All has no markup") {
  CHECK(static_cast<std::uint32_t>(Feature::All) == 0xFFFF);
  CHECK((~Feature::Batch & Feature::Markup) == Feature::None);
}

TEST_CASE("markers that the vocabulary cannot spell are listed as skipped") {
  Profile profile = chat_profile;
  profile.vocabulary = Vocabulary{{{5, "a"}}, {{2, ""}}};
  CHECK(contains(check(profile, right_adapter, {1, 100}).skipped, "markers"));
  profile.vocabulary->tokens.push_back({6, "<think>"});
  CHECK_FALSE(contains(check(profile, right_adapter, {1, 100}).skipped, "markers"));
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
