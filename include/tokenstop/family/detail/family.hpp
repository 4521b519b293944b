#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../../stream/markup.hpp"

// All that the library knows of a model family. docs/models.md explains each column.
namespace tokenstop::detail {

using Texts = std::vector<std::string>;

/// How a call writes its name and its arguments. Each has a reader in `message/`.
enum class Syntax : std::uint8_t {
  Object,  ///< {"name": "f", "arguments": {"a": 1}}
  Json,    ///< a name, then {"a": 1}
  Tags,    ///< a name, then a tag for each key round a raw value
  Gemma,   ///< a name, then {a:1}
  Python,  ///< a name, then (a=1)
};

// In a pattern, $name, $id and $key stand for those, $_ for any text, and \n for any blanks.

struct ValueTag {
  std::string open;  ///< a pattern with $key
  std::string close;
  bool is_string = false;     ///< whatever the schema says
  bool is_padded = false;     ///< the format adds a line feed on each side of the value
  bool has_entities = false;  ///< in the key, &amp; and the like stand for characters
  bool nests = false;         ///< a list or an object is written as more of these tags
};

/// Exactly how a model writes a turn's calls, for a constraint to force.
struct Spelling {
  /// The last whose sign the template has is taken, else the first with none, else the first.
  std::string sign;
  std::string open;     ///< before the first call
  std::string call;     ///< with $name and $arguments, and perhaps $id or $index
  std::string between;  ///< two calls; $none if a turn has only one
  std::string close;    ///< after the last
  std::string argument =
      {};  ///< with $key, $value and perhaps $type, unless the arguments are JSON
  std::string string_argument = {};  ///< the same for a raw string, if that differs
};

/// One way to write a call.
struct CallForm {
  Syntax syntax = Syntax::Object;
  Texts begin = {"{"};  ///< patterns
  Texts end = {};       ///< patterns; with none, the closing marker ends a call in tags
  std::vector<ValueTag> values = {};
  std::string quote = {};  ///< stands on each side of a string that has no escapes
  std::vector<Spelling> spellings = {};
};

struct MarkerPair {
  std::string open;
  std::string close;         ///< a call's is empty if the next opener or the row's end closes it
  bool needs_start = false;  ///< the opener is ordinary text, unless a call's start follows it
};

struct Family {
  std::string name;
  std::vector<Texts> signs = {};       ///< it is recognised by all the texts of any one of these
  std::vector<Texts> sure_signs = {};  ///< signs that stand for markers which no template spells
  std::vector<Texts> weak_signs = {};  ///< the same, if no family has a sign
  Texts ruled_out_by = {};             ///< no sign counts beside one of these

  std::vector<MarkerPair> thinking = {};
  std::vector<MarkerPair> calls = {};
  std::vector<MarkerPair> wrappers = {};  ///< round the answer, and dropped
  bool calls_in_thinking = true;
  std::string start = "answer";
  std::vector<Markup::Section> sections = {};  ///< what the pairs cannot say, or all of it
  Texts closing_texts = {};                    ///< to force; by default, the thinking's closers
  std::string thought_spelling = {};           ///< round $text; by default, the pairs' own markers
  std::string answer_spelling = {};            ///< the same for the answer; by default, nothing

  std::vector<CallForm> forms = {};  ///< the first that fits is taken
  Texts call_starts = {};            ///< what follows an opening marker; $name is any offered tool
  std::vector<Markup::Marker> unmarked_calls = {};  ///< how a call begins with no such marker
  Texts punctuation = {};                           ///< patterns that may stand between calls
  Texts special_tokens = {};  ///< those inside a call, which the client must not read
  Texts ends_turn = {};       ///< tokens that hand the turn to a tool
};

}  // namespace tokenstop::detail
