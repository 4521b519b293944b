#pragma once

#include <cstdint>
#include <string>
#include <vector>

// All that the library knows of a model family. docs/families.md explains each column.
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
  bool is_string = false;  ///< whatever the schema says
  bool is_padded = false;  ///< the format adds a line feed on each side of the value
};

/// One way to write a call.
struct CallForm {
  Syntax syntax = Syntax::Object;
  Texts begin = {"{"};  ///< patterns
  Texts end = {};       ///< patterns; with none, the section's closing marker ends the call
  std::vector<ValueTag> values = {};
};

/// `Section` is Markup::Section. As a parameter, it keeps the tables from being compiled by files
/// that never use them.
template <class Section>
struct FamilyRecord {
  using Markers = decltype(Section::markers);

  std::string name;
  std::vector<Texts> signs = {};       ///< it is recognised by all the texts of any one of these
  std::vector<Texts> weak_signs = {};  ///< the same, if no family has a sign
  Texts ruled_out_by = {};             ///< no sign counts beside one of these
  std::vector<Section> sections = {};  ///< a row starts in the first
  Texts closing_texts = {};            ///< to force; by default, the thinking's own closers

  std::vector<CallForm> forms = {};  ///< the first that fits is taken
  Texts call_starts = {};            ///< what follows an opening marker; $name is any offered tool
  Markers unmarked_calls = {};       ///< how a call to an offered tool begins with no such marker
  Texts punctuation = {};            ///< patterns that may stand between calls
  Texts special_tokens = {};         ///< those inside a call, which the client must not read
};

}  // namespace tokenstop::detail
