#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "call_context.hpp"
#include "input.hpp"
#include "literal_reader.hpp"
#include "schema.hpp"

namespace tokenstop::detail {

/// The text of a string that a LiteralReader has written.
inline std::string unquoted(const std::string& json) {
  const auto value = nlohmann::json::parse(json, nullptr, false);
  return value.is_string() ? value.get<std::string>() : "";
}

/// Reads arguments that are one literal: JSON, Gemma's or Python's.
class ArgumentsReader {
 public:
  ArgumentsReader(const CallContext& context, const CallForm& form)
      : context_(&context),
        form_(&form),
        literal_(dialect_of(form.syntax), context.limits, form.quote) {
    if (form.syntax == Syntax::Python) literal_.expect_keywords();
  }

  std::size_t depth() const { return literal_.depth(); }

  Step read(Input& in, CallSoFar& call) {
    if (!call.has_arguments && !wrapped_) {
      if (const Step step = begin(in, call); step != Step::Again) return step;
    }
    const Step step = literal_.read(in, wrapped_ ? *wrapped_ : call.json);
    if (step != Step::Done) return step;
    return wrapped_ ? unwrap(call) : complete(call, "");
  }

 private:
  static Dialect dialect_of(Syntax syntax) {
    if (syntax == Syntax::Python) return Dialect::Python;
    return syntax == Syntax::Gemma ? Dialect::Gemma : Dialect::Json;
  }

  Step begin(Input& in, CallSoFar& call) {
    in.take_blanks();
    const bool is_json = dialect_of(form_->syntax) == Dialect::Json;
    if (in.text.empty()) {
      const bool has_none = in.is_final && form_->syntax == Syntax::Json && form_->end.empty();
      const bool needs_none = call.tool && !Schema(call.tool).has_more_than({});
      return has_none && !call.is_bare_name && needs_none ? complete(call, "{}") : in.wait();
    }
    if (in.text[0] == (form_->syntax == Syntax::Python ? '(' : '{')) {
      call.has_arguments = true;
      return Step::Again;
    }
    if (is_json && (in.text[0] == '"' || in.text[0] == 'n')) {
      wrapped_.emplace();
      return Step::Again;
    }
    if (form_->syntax == Syntax::Object || form_->syntax == Syntax::Python) return Step::Failed;
    Matched end = in.match(form_->end);
    if (end.match == Match::No) end = in.match_any(context_->closers);
    return end.match == Match::Yes ? complete(call, "{}") : Input::unmatched(end);
  }

  /// Arguments that came as a string, or as null.
  Step unwrap(CallSoFar& call) const {
    const std::string text = unquoted(*wrapped_);
    Input in{trim(text), true};
    // After a name, "" may as well be the start of code.
    if (in.text.empty())
      return form_->syntax == Syntax::Object || *wrapped_ == "null" ? complete(call, "{}")
                                                                    : Step::Failed;
    std::string json;
    const bool is_object =
        in.text[0] == '{' &&
        LiteralReader(Dialect::Json, context_->limits).read(in, json) == Step::Done;
    return is_object && in.text.empty() ? complete(call, json) : Step::Failed;
  }

  static Step complete(CallSoFar& call, std::string_view json) {
    call.json += json;
    call.has_arguments = true;
    return Step::Done;
  }

  const CallContext* context_;
  const CallForm* form_;
  LiteralReader literal_;
  std::optional<std::string> wrapped_;
};

/// Reads a JSON object that has the name and the arguments, from after its brace.
class ObjectReader {
 public:
  ObjectReader(const CallContext& context, const CallForm& form)
      : context_(&context), form_(&form) {}

  std::size_t depth() const {
    return 1 + (arguments_ ? arguments_->depth() : other_ ? other_->depth() : 0);
  }

  Step read(Input& in, CallSoFar& call) {
    if (!arguments_ && !other_) return read_key(in, call);
    const Step step = arguments_ ? arguments_->read(in, call) : other_->read(in, value_);
    if (step != Step::Done) return step;
    has_arguments_ |= arguments_.has_value();
    arguments_.reset();
    other_.reset();
    if (is_name_) call.name = unquoted(value_);
    if (is_name_) call.tool = context_->offered(call.name);
    value_.clear();
    return is_name_ && call.name.empty() ? Step::Failed : Step::Again;
  }

 private:
  Step read_key(Input& in, CallSoFar& call) {
    in.take_blanks();
    // Small models leave out the last brace, which a closing marker then stands for.
    const Match closer = has_arguments_ ? in.match_any(context_->closers).match : Match::No;
    if (begins_with(in.text, "}") || closer == Match::Yes) {
      if (call.name.empty()) return Step::Failed;
      in.take(closer == Match::Yes ? 0 : 1);
      if (!std::exchange(call.has_arguments, true)) call.json = "{}";
      return Step::Done;
    }
    const Matched found = in.match(std::string_view(has_key_ ? ",\n\"$key\"\n:" : "\"$key\"\n:"));
    if (found.match != Match::Yes) return Input::unmatched({(std::max)(found.match, closer)});
    const std::string_view key = found.key;
    const bool is_arguments = key == "arguments" || key == "parameters";
    is_name_ = key == "name" || key == "tool_name";
    // Any other key may be an argument, which would be lost.
    const bool is_label = key == "type" || key == "id" || key == "tool_call_id";
    if (is_name_ ? !call.name.empty() : is_arguments ? has_arguments_ : !is_label)
      return Step::Failed;
    has_key_ = true;
    in.take(found.length);
    if (is_arguments) {
      arguments_.emplace(*context_, *form_);
    } else {
      other_.emplace(Dialect::Json, context_->limits);
    }
    return Step::Again;
  }

  const CallContext* context_;
  const CallForm* form_;
  std::optional<ArgumentsReader> arguments_;
  std::optional<LiteralReader> other_;  // any other key's value,
  std::string value_;                   // and its JSON
  bool is_name_ = false;
  bool has_key_ = false;
  bool has_arguments_ = false;  // they have ended
};

}  // namespace tokenstop::detail
