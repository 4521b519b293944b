#pragma once

#include <cstdint>
#include <tokenstop/tokenstop.hpp>

/// Uses each layer of the core, and says whether it gave the right answer.
template <class Token>
bool core_works() {
  tokenstop::Rules<Token> rules;
  rules.eos = {2};
  rules.stop_strings = {"\xC3\xA9", "ab"};
  rules.stop_tokens = {{7, 8}};
  rules.repetition = tokenstop::Repetition{1, 2, 9};

  tokenstop::BatchDecodeLoop<Token, float> loop(
      [](auto& batch) {
        for (auto& row : batch) row.emit(7, row.position() == 0 ? "<a>x\xC3" : "\xA9", 0.5F);
      },
      {tokenstop::Layout::Padded, 2});
  loop.add(rules);
  loop.cancel(loop.add(rules));
  tokenstop::StopMatcher<Token> matcher(rules.stop_tokens);
  matcher.push_unarmed(7);
  return loop.run()[0].text == "<a>x" && matcher.push(8).matched();
}

template <class Token>
bool chat_works() {
  tokenstop::Rules<Token> rules;
  rules.markup = tokenstop::Markup::preset("qwen3");
  rules.hidden = {9};
  rules.finders.push_back([](std::string_view text, bool /*ended*/) {
    const std::size_t at = text.find('!');
    return at == text.npos ? tokenstop::Finding::hold(0) : tokenstop::Finding::match(at, 1);
  });

  tokenstop::Stream<Token> stream(rules);
  tokenstop::Result<Token> result;
  result.append(stream.push(1, "<think>Hm!</th"));
  result.append(stream.push(9, "<|pad|>"));
  result.append(stream.push(1, "ink>\nYes! No"));
  return result.parts.size() == 2 && result.parts[0].text == "Hm!" && result.parts[1].text == "Yes";
}
