#include "../support/message.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include "../support/spelled.hpp"

// Turn throws if an event breaks a promise, or if the cutting changes anything.
namespace {

using namespace spoken;

/// Chance alone would seldom spell a call, so the text is mostly made of these.
std::vector<std::string> words_of(const ModelFamily& family) {
  std::vector<std::string> words = {R"({"name": "f", "arguments": )",
                                    R"({"s": ")",
                                    "(s='",
                                    "ls",
                                    "f",
                                    "{",
                                    "}",
                                    "[",
                                    "]",
                                    "(",
                                    ")",
                                    "\"",
                                    "'",
                                    "\\",
                                    ",",
                                    ":",
                                    "\n",
                                    " ",
                                    "1",
                                    "null",
                                    "`",
                                    "\n```\n",
                                    "s:",
                                    "n:",
                                    "\xC3",
                                    "\xA9"};
  const auto add_pattern = [&](std::string text) {
    for (const auto& [hole, value] :
         {std::pair{"$name", "f"}, {"$id", "f:0"}, {"$key", "maybe"}, {"$_", ""}}) {
      if (const auto at = text.find(hole); at != std::string::npos)
        text.replace(at, std::strlen(hole), value);
    }
    words.push_back(text);
  };
  const auto& record = detail::row_of(family);
  for (const auto& section : family.markup()->sections()) {
    for (const auto& marker : section.markers) words.push_back(marker.text);
    for (const auto& quote : section.quotes) words.push_back(quote.close);
  }
  for (const auto& form : record.forms) {
    for (const auto* patterns : {&form.begin, &form.end, &record.punctuation}) {
      for (const std::string& pattern : *patterns) add_pattern(pattern);
    }
    for (const auto& tag : form.values) {
      for (const char* key : {"s", "n"}) add_pattern(spelled::filled(tag.open, {{"$key", key}}));
      add_pattern(spelled::filled(tag.close, {{"$key", "s"}}));
      for (const auto piece : detail::whole_tags(tag.open)) words.emplace_back(piece);
    }
    for (const auto& spelling : form.spellings) {
      words.push_back(
          spelled::Format{family, form, spelling}.block({{"f", {{"s", "a"}, {"n", 1}}}}));
    }
  }
  return words;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  FuzzedDataProvider data(bytes, size);
  const auto names = Markup::preset_names();
  const auto family =
      ModelFamily::preset(names[data.ConsumeIntegralInRange<std::size_t>(0, names.size() - 1)]);
  Tools tools = data.ConsumeBool() ? usual_tools() : Tools::any();
  tools.parallel = data.ConsumeBool();
  tools.choice = data.PickValueInArray({ToolChoice::Auto, ToolChoice::Auto, ToolChoice::None});
  Rules rules;
  if (data.ConsumeBool()) rules.stop_tokens = {{1, 7}};  // it never comes, but holds the last token
  rules.hidden = {special_id};
  Turn turn{ChatRequest<>::try_build(rules, family, tools, "").value(), ""};
  turn.ending = data.ConsumeBool() ? Reason::Stop : Reason::Length;
  turn.delivery = data.ConsumeBool() ? CallDelivery::Streamed : CallDelivery::Whole;

  const std::vector<std::string> words = words_of(family);
  if (data.ConsumeBool()) turn.special = detail::row_of(family).special_tokens;
  while (data.remaining_bytes() != 0) {
    const auto index = data.ConsumeIntegralInRange<std::size_t>(0, words.size() + 3);
    turn.text +=
        index < words.size() ? words[index] : data.ConsumeBytesAsString(index - words.size() + 1);
  }
  turn.in_any_pieces();
  return 0;
}
