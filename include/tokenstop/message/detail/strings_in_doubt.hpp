#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "call_context.hpp"
#include "json_text.hpp"
#include "literal_reader.hpp"
#include "schema.hpp"
#include "tags_in_doubt.hpp"

namespace tokenstop::detail {

/// Reads Gemma's arguments again, once all the text is there. Its strings have no escapes, and one
/// token on each side, which the model may lose or double, or write in a call that it quotes.
class StringsInDoubt {
 public:
  StringsInDoubt(const CallContext& context, const CallForm& form, std::string_view text,
                 CallSoFar& call)
      : context_(context),
        form_(form),
        quote_(form.quote),
        text_(text),
        call_(call),
        schema_(call.tool) {}

  Reading read(std::size_t body) && {
    Input in{text_.substr(body), true};
    call_.json = "{";
    in.take_blanks();
    bool is_good = form_.syntax == Syntax::Gemma && begins_with(in.text, "{");
    while (is_good && in.take(1) != "}") {
      is_good = read_argument(in);
      in.take_blanks();
      is_good = is_good && ends_value(in.text);
    }
    call_.json += '}';
    call_.needs_fit |= reading_.has_slip;
    reading_.is_call = is_good;
    reading_.end = text_.size() - in.text.size();
    return reading_;
  }

 private:
  static bool ends_value(std::string_view rest) {
    rest = skip_blanks(rest);
    return begins_with(rest, ",") || begins_with(rest, "}");
  }

  /// That of `,key:` at the front of `rest`, if it is there.
  static std::string_view key_at(std::string_view rest) {
    rest = rest.substr(0, max_marker_bytes);
    const std::size_t end = rest.find_first_of(":,{}<", 1);
    return end != std::string_view::npos && rest[end] == ':' ? trim(rest.substr(1, end - 1)) : "";
  }

  /// Whether the tool's next key, or the call's end, is at the front of `rest`.
  bool goes_on(std::string_view rest) const {
    if (rest[0] == '}')
      return Input{skip_blanks(rest.substr(1)), true}.match_any(context_.closers).match ==
             Match::Yes;
    const std::string_view key = rest[0] == ',' ? key_at(rest) : "";
    return !key.empty() && keys_.count(key) == 0 && schema_.has_key(key);
  }

  bool read_argument(Input& in) {
    const std::string_view key = key_at({in.text.data() - 1, in.text.size() + 1});
    if (key.empty() || !keys_.emplace(key).second) return false;
    if (keys_.size() > 1) call_.json += ',';
    append_key(call_.json, key);
    in.take(in.text.find(':') + 1);
    const std::string_view bare = in.text;
    in.take_blanks();
    if (begins_with(in.text, quote_)) return read_string(in);

    for (std::size_t at = 0;
         at < bare.size() && !goes_on(bare.substr(at)) && !has_text("{[", in.text.substr(0, 1));
         ++at) {
      if (!begins_with(bare.substr(at), quote_)) continue;
      // Its opener is lost, unless this opens the string of a key that the tool does not have.
      if (bare[at - 1] == ':' || !ends_value(bare.substr(at + quote_.size()))) break;
      in.text = bare;
      return add_string(in, at, 1, true);
    }
    return LiteralReader(Dialect::Gemma, context_.limits.inner(), quote_).read(in, call_.json) ==
           Step::Done;
  }

  /// In a string so far.
  struct Seen {
    std::optional<std::size_t> next_key;  // where it ends if it has no closer
    std::size_t calls = 0;
    bool holds_call = false;
    bool is_in_inner = false;  // a quoted call's string
  };

  bool read_string(Input& in) {
    in.take(quote_.size());
    const bool is_doubled =
        begins_with(in.text, quote_) && !ends_value(in.text.substr(quote_.size()));
    if (is_doubled) in.take(quote_.size());
    Seen seen;
    for (std::size_t at = 0; at < in.text.size(); ++at) {
      const std::string_view rest = in.text.substr(at);
      if (!begins_with(rest, quote_)) {
        if (!pass_byte(in.text, at, seen)) break;
        continue;
      }
      const char before = at == 0 ? '\0' : in.text[at - 1];
      if (seen.calls != 0 &&
          (seen.is_in_inner || before == ':' || before == ',' || before == '[')) {
        seen.is_in_inner = !seen.is_in_inner;
        call_.needs_fit = true;
        at += quote_.size() - 1;
        continue;
      }
      const std::size_t closers = begins_with(rest.substr(quote_.size()), quote_) ? 2 : 1;
      const bool may_open = before == ':' && seen.next_key;
      if (may_open || !ends_value(rest.substr(closers * quote_.size()))) break;
      const bool has_slip = is_doubled || closers == 2;
      return !(has_slip && seen.holds_call) && add_string(in, at, closers, has_slip);
    }
    if (seen.holds_call) in.take(in.text.size());
    return !seen.holds_call && seen.next_key && add_string(in, *seen.next_key, 0, true);
  }

  /// One that begins no quote. False if the string has surely ended before it.
  bool pass_byte(std::string_view text, std::size_t at, Seen& seen) {
    const Input rest{text.substr(at), true};
    if (begins_call(rest)) {
      if (seen.next_key && text[*seen.next_key] == '}') return false;
      ++seen.calls;
      reading_.holds_call = seen.holds_call = true;
    }
    if (seen.calls != 0 && !seen.is_in_inner &&
        rest.match_any(context_.closers).match == Match::Yes)
      --seen.calls;
    if (!seen.next_key && !seen.holds_call && goes_on(rest.text)) seen.next_key = at;
    return true;
  }

  bool begins_call(Input in) const {
    const Matched opener = in.match_any(context_.openers);
    if (opener.match != Match::Yes) return false;
    in.take(opener.length);
    return in.match(form_.begin).match == Match::Yes;
  }

  bool add_string(Input& in, std::size_t length, std::size_t closers, bool has_slip) {
    reading_.has_slip |= has_slip;
    call_.json += '"';
    append_escaped(call_.json, in.take(length));
    call_.json += '"';
    in.take(closers * quote_.size());
    return length != 0 || !has_slip;
  }

  const CallContext& context_;
  const CallForm& form_;
  const std::string_view quote_;
  const std::string_view text_;
  CallSoFar& call_;
  const Schema schema_;
  Keys keys_;
  Reading reading_;
};

}  // namespace tokenstop::detail
