#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "call.hpp"
#include "input.hpp"
#include "json_text.hpp"
#include "literal_reader.hpp"
#include "schema.hpp"

namespace tokenstop::detail {

/// Gives a raw value its type. It waits for as long as it may be a literal that the schema allows,
/// and is otherwise a string, which is written as it comes.
class RawValue {
 public:
  RawValue(Types types, std::size_t max_depth, std::string& json)
      : types_(types == any_type ? types : types & ~Types{string_type}),
        reader_(Dialect::Python, max_depth) {
    if (types_ == 0) become_string(json);
  }

  void append(std::string_view text, std::string& json) {
    if (is_string_) return append_escaped(json, text);
    raw_ += text;
    if (!may_be_literal(false)) become_string(json);
  }

  void finish(std::string& json) {
    if (!is_string_ && may_be_literal(true) && (type_of(literal_) & types_) != 0) {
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

  Types types_;
  LiteralReader reader_;
  Step step_ = Step::Wait;
  bool is_string_ = false;
  std::string raw_;
  std::size_t read_ = 0;  // of `raw_`
  std::string literal_;
};

/// Reads arguments that have a tag for each key, round a raw value.
class TagReader {
 public:
  TagReader(const CallContext& context, const CallForm& form, std::string_view name)
      : context_(&context), form_(&form), tool_(context.offered(name)) {}

  std::size_t depth() const { return 0; }

  Step read(Input& in, CallSoFar& call) {
    Step step = Step::Again;
    while (step == Step::Again) step = value_ ? read_value(in, call) : read_tag(in, call);
    return step;
  }

 private:
  Step read_tag(Input& in, CallSoFar& call) {
    in.take_blanks();
    if (in.text.empty()) {
      // With no end of its own, a lone word is a call only if it names a tool.
      const bool has_ended = in.is_final && form_->end.empty() && (call.has_arguments || tool_);
      return has_ended ? complete(call) : in.wait();
    }
    for (const ValueTag& tag : form_->values) {
      const Matched found = in.match(tag.open);
      if (found.match == Match::Maybe) return Step::Wait;
      if (found.match == Match::No) continue;
      call.json += std::exchange(call.has_arguments, true) ? ',' : '{';
      append_key(call.json, found.key);
      const Types types = tag.is_string ? string_type
                          : tool_       ? Schema(tool_->parameters).types_of(found.key)
                                        : any_type;
      value_.emplace(types, context_->max_depth - 1, call.json);
      tag_ = &tag;
      is_padded_ = is_at_padding_ = tag.is_padded;
      in.take(found.length);
      return Step::Again;
    }
    const Matched found = match_closing_tag(in);
    return found.match == Match::Yes ? complete(call) : Input::unmatched(found);
  }

  static Step complete(CallSoFar& call) {
    call.json += std::exchange(call.has_arguments, true) ? "}" : "{}";
    call.is_complete = true;
    return Step::Done;
  }

  Step read_value(Input& in, CallSoFar& call) {
    if (in.text.empty()) return in.wait();
    if (std::exchange(is_at_padding_, false)) {
      is_padded_ = in.text[0] == '\n';  // MiMo writes Qwen's tags with none, on either side
      in.take(is_padded_ ? 1 : 0);
    }
    for (std::size_t length = 0; length < in.text.size(); ++length) {
      const std::size_t padding = is_padded_ && in.text[length] == '\n' ? 1 : 0;
      const Input rest{in.text.substr(length + padding), in.is_final};
      if (!rest.text.empty() && rest.text[0] != '<' && rest.text[0] != tag_->close[0]) continue;
      const Match close = rest.match_text(tag_->close);
      const bool is_closed = close == Match::Yes;
      if (close == Match::No && !has_only_closing_tags(rest)) continue;
      value_->append(in.take(length), call.json);
      if (!is_closed && !in.is_final) return Step::Wait;
      in.take(padding + (is_closed ? tag_->close.size() : 0));
      value_->finish(call.json);
      value_.reset();
      return Step::Again;
    }
    value_->append(in.take(in.text.size()), call.json);
    return in.wait();
  }

  Matched match_closing_tag(const Input& in) const {
    const Matched found = in.match(form_->end);
    return found.match == Match::No ? in.match_any(context_->closers) : found;
  }

  /// Models leave out the last value's own tag, which shows only when nothing more comes.
  bool has_only_closing_tags(Input in) const {
    if (in.text.empty() || in.text.size() > max_pattern_match) return false;
    while (!in.text.empty()) {
      const Matched found = match_closing_tag(in);
      if (found.match != Match::Yes) return found.match == Match::Maybe;
      in.take(found.length);
      in.take_blanks();
    }
    return true;
  }

  const CallContext* context_;
  const CallForm* form_;
  const Tool* tool_;
  const ValueTag* tag_ = nullptr;
  std::optional<RawValue> value_;
  bool is_at_padding_ = false;
  bool is_padded_ = false;
};

}  // namespace tokenstop::detail
