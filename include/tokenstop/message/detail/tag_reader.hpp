#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "call_context.hpp"
#include "input.hpp"
#include "json_text.hpp"
#include "own_tags.hpp"
#include "raw_value.hpp"
#include "schema.hpp"

namespace tokenstop::detail {

/// Whether a call is whole though the row ends where another argument could have come.
inline bool may_end_with_row(const CallContext& context, const CallForm& form,
                             const CallSoFar& call, const Keys& keys) {
  if (!form.end.empty()) return false;
  return call.tool ? !Schema(call.tool).has_more_than(keys)
                   : context.tools.are_unknown && !keys.empty();
}

/// Reads arguments that have a tag for each key, round a raw value, as they come. It gives Doubt at
/// the first tag that is out of place, or that may be text.
class TagReader {
 public:
  TagReader(const CallContext& context, const CallContext::Form& form)
      : context_(&context), form_(&form) {}

  std::size_t depth() const { return 0; }

  Step read(Input& in, CallSoFar& call) {
    Step step = Step::Again;
    while (step == Step::Again) step = value_ ? read_value(in, call) : read_tag(in, call);
    return step;
  }

 private:
  const OwnTags& tags() const { return *form_->tags; }

  Step read_tag(Input& in, CallSoFar& call) {
    in.take_blanks();
    if (in.text.empty()) {
      return in.is_final && may_end_with_row(*context_, *form_, call, keys_) ? complete(call)
                                                                             : in.wait();
    }
    const Tag tag = tags().match(in, true);
    if (tag.match == Match::Maybe) return Step::Wait;
    if (tag.ends_call()) {
      if (tag.kind == Tag::End && !form_->end.empty()) in.take(tag.length);
      return complete(call);
    }
    if (tag.kind == Tag::None && call.is_bare_name && keys_.empty()) return Step::Failed;  // prose
    if (tag.kind != Tag::Key || tag.is_slip || !keys_.insert(key_of(tag)).second)
      return Step::Doubt;

    call.json += std::exchange(call.has_arguments, true) ? ',' : '{';
    append_key(call.json, key_of(tag));
    value_.emplace(*tag.value, Schema(call.tool).at(key_of(tag)), context_->limits.inner(),
                   call.json);
    closer_ = tag.value->close;
    replace_all(closer_, "$key", tag.key);
    is_at_padding_ = tag.value->is_padded;
    padding_ = {};
    in.take(tag.length);
    return Step::Again;
  }

  static Step complete(CallSoFar& call) {
    call.json += std::exchange(call.has_arguments, true) ? "}" : "{}";
    return Step::Done;
  }

  Step read_value(Input& in, CallSoFar& call) {
    if (is_at_padding_) {
      if (in.match_text("\r\n") == Match::Maybe) return Step::Wait;
      padding_ = first_break(in.text);  // MiMo writes Qwen's tags with none, on either side
      in.take(padding_.size());
      is_at_padding_ = false;
    }
    for (std::size_t at = 0; at < in.text.size(); ++at) {
      if (!tags().may_begin(in.text[at])) continue;
      const Step step = judge({in.text.substr(at), in.is_final});
      if (step == Step::Again) continue;
      if (step != Step::Done) return pass_on(in, at, call, step);
      const std::string_view text = in.take(at);
      const std::size_t padding = padding_.empty() ? 0 : last_break(text, padding_).size();
      value_->append(text.substr(0, at - padding), call.json);
      value_->finish(call.json);
      value_.reset();
      in.take(closer_.size());
      return Step::Again;
    }
    return pass_on(in, in.text.size(), call, in.is_final ? Step::Doubt : Step::Wait);
  }

  /// Takes the value's text before `end`, but for a line break, which may be the format's.
  Step pass_on(Input& in, std::size_t end, CallSoFar& call, Step step) {
    const std::string_view text = in.text.substr(0, end);
    value_->append(in.take(end - (ends_with(text, "\r") ? 1 : last_break(text).size())), call.json);
    return step;
  }

  /// Done if the value ends here, and Again if this is plain text.
  Step judge(Input in) const {
    const Tag tag = tags().match(in);
    if (tag.match != Match::Yes) return tag.match == Match::No ? Step::Again : Step::Wait;
    const bool is_closer = in.take(tag.length) == closer_;
    if (tag.ends_call() && !is_closer) {
      const Match goes_on = tags().follows_end(in);
      return goes_on == Match::No ? Step::Again : goes_on == Match::Yes ? Step::Doubt : Step::Wait;
    }
    if (!is_closer || in.take_blanks().size() > max_pattern_match) return Step::Doubt;
    if (in.text.empty()) return in.is_final ? Step::Done : Step::Wait;
    const Tag next = tags().match(in);
    if (next.match == Match::Maybe) return Step::Wait;
    return next.kind == Tag::Key || next.ends_call() ? Step::Done : Step::Doubt;
  }

  const CallContext* context_;
  const CallContext::Form* form_;
  Keys keys_;
  std::optional<RawValue> value_;
  std::string closer_;
  bool is_at_padding_ = false;
  std::string_view padding_;
};

}  // namespace tokenstop::detail
