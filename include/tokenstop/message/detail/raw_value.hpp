#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "input.hpp"
#include "json_text.hpp"
#include "literal_reader.hpp"
#include "own_tags.hpp"
#include "schema.hpp"

namespace tokenstop::detail {

inline std::string key_of(const Tag& tag) {
  std::string key(tag.key);
  if (!tag.value->has_entities) return key;
  for (const auto& [entity, text] :
       {std::pair{"&quot;", "\""}, {"&#39;", "'"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}}) {
    replace_all(key, entity, text);
  }
  return key;
}

/// The line break with which a text begins, and that in which it ends.
inline std::string_view first_break(std::string_view text) {
  return begins_with(text, "\r\n") ? "\r\n" : begins_with(text, "\n") ? "\n" : "";
}
inline std::string_view last_break(std::string_view text, std::string_view usual = "\r\n") {
  return ends_with(text, usual) ? usual : ends_with(text, "\n") ? "\n" : "";
}

/// Gives a raw value its type. It waits for as long as it may be a literal that the schema allows,
/// and is otherwise a string, which is written as it comes.
class RawValue {
 public:
  RawValue(const ValueTag& tag, Schema schema, LiteralLimits limits, std::string& json)
      : schema_(std::move(schema)), nests_(tag.nests), reader_(Dialect::Raw, limits) {
    const Types types = tag.is_string ? string_type : schema_.types();
    allows_string_ = (types & string_type) != 0;
    types_ = types == any_type ? types : types & ~Types{string_type};
    if (types_ == 0) become_string(json);
  }

  void append(std::string_view text, std::string& json) {
    if (is_string_) return append_escaped(json, text);
    raw_ += text;
    if (!may_be_literal(false)) become_string(json);
  }

  void finish(std::string& json) {
    // Where tags nest, an empty list or object has none.
    if (nests_ && !is_string_ && raw_.empty() && !allows_string_) {
      raw_ = (types_ & array_type) != 0 ? "[]" : (types_ & object_type) != 0 ? "{}" : "";
    }
    if (!is_string_ && may_be_literal(true) && (type_of(literal_) & types_) != 0 &&
        !schema_.lists(raw_)) {
      json += literal_;
      return;
    }
    if (!is_string_) become_string(json);
    json += '"';
  }

 private:
  bool may_be_literal(bool is_final) {
    Input in{std::string_view(raw_).substr(read_), is_final};
    if (literal_.empty()) in.take_blanks();
    if (literal_.empty() && !in.text.empty() && (types_beginning(in.text[0]) & types_) == 0)
      return false;
    if (step_ != Step::Done) step_ = reader_.read(in, literal_);
    if (step_ == Step::Done) in.take_blanks();
    read_ = raw_.size() - in.text.size();
    return step_ == Step::Wait || (step_ == Step::Done && in.text.empty());
  }

  void become_string(std::string& json) {
    is_string_ = true;
    json += '"';
    append_escaped(json, raw_);
  }

  Schema schema_;
  bool nests_;
  bool allows_string_;
  Types types_;  // of the literals that it may be
  LiteralReader reader_;
  Step step_ = Step::Wait;
  bool is_string_ = false;
  std::string raw_;
  std::size_t read_ = 0;  // of `raw_`
  std::string literal_;
};

}  // namespace tokenstop::detail
