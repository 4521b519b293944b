#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../base/error.hpp"

namespace tokenstop::testing {

struct ParsedCall {
  std::string name;
  std::string arguments;  ///< the text of one JSON object
};

/// What a parser made of a turn.
struct ParsedMessage {
  std::string reasoning = {};
  std::string answer = {};
  std::vector<ParsedCall> calls = {};

  /// Appends to the call with this index, as a client of OpenAI's streams does.
  void add_to_call(std::size_t index, std::string_view name, std::string_view arguments) {
    if (index > 1000) tokenstop::detail::raise(Error("a call's index is past 1000"));
    if (index >= calls.size()) calls.resize(index + 1);
    calls[index].name += name;
    calls[index].arguments += arguments;
  }
};

struct OfferedTool {
  std::string name;
  std::string parameters;  ///< the text of its JSON Schema
};

/// One run of a parser on one turn. Set `streamed`, `whole` or both.
struct ParserTrial {
  std::string prompt;  ///< the generation prompt
  bool starts_in_thinking = false;
  std::vector<OfferedTool> tools;
  std::string text;                 ///< the model's, with its special tokens and without its EOS
  std::vector<std::string> pieces;  ///< `text`, cut between characters
  bool is_cut = false;              ///< a cap ended the turn, and not EOS

  std::optional<ParsedMessage> streamed;  ///< from `pieces`
  std::optional<ParsedMessage> whole;     ///< from `text`, by the parser's other entry point
};

}  // namespace tokenstop::testing
