#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "call_context.hpp"
#include "raw_value.hpp"
#include "slips.hpp"
#include "tag_index.hpp"
#include "tag_reader.hpp"

namespace tokenstop::detail {

/// What a second reading makes of a call in doubt.
struct Reading {
  bool is_call = false;
  std::size_t end = 0;  ///< of the call, or of the text that must go back with it
  bool has_slip = false;
  bool holds_call = false;  ///< a value quotes one
};

/// Reads a call in tags again, once all the text is there. A tag in a value is text if it pairs up,
/// or stands in mid-line with no format after it. One that is lost, doubled or misspelt is a slip.
/// Whenever two readings are left, there is no call.
class TagsInDoubt {
 public:
  TagsInDoubt(const CallContext& context, const CallContext::Form& form, const TagIndex& index,
              CallSoFar& call)
      : context_(context),
        form_(form),
        index_(index),
        text_(index.text()),
        call_(call),
        schema_(call.tool) {}

  /// The call's header lies in [header, body).
  Reading read(std::size_t header, std::size_t body) && {
    header_ = trim(text_.substr(header, body - header));
    at_ = body;
    call_.json = "{";
    Step step = Step::Again;
    while (step == Step::Again) step = read_tag();
    call_.json += '}';
    call_.needs_fit |= reading_.has_slip;

    const auto is_missing = [&](const std::string& key) { return keys_.count(key) == 0; };
    reading_.is_call = step == Step::Done &&
                       std::none_of(doubted_.begin(), doubted_.end(), is_missing) &&
                       !(may_lack_key_ && schema_.has_more_than(keys_));
    reading_.end = step == Step::Done ? at_ : index_.past_closers(at_);
    return reading_;
  }

 private:
  using Placed = TagIndex::Placed;

  /// The value that is being read.
  struct Value {
    Tag tag;
    std::string closer;
    std::size_t begin;
    bool is_lined;  // the call gives each key a line of its own
    std::string_view padding;
    bool has_closer;  // once those in it have paired up
    bool was_doubled = false;
    std::size_t depth = 0;  // of the values in it,
    std::size_t calls = 0;  // and of the calls
    bool holds_call = false;
    bool holds_quoted_key = false;
    bool holds_piece = false;
    bool is_past_end = false;  // it has gone on past what would have ended the call
  };

  Step slip(std::size_t length = 0) {
    reading_.has_slip = true;
    at_ += length;
    return Step::Again;
  }

  Step read_tag() {
    Input in = index_.input(at_);
    at_ += in.take_blanks().size();
    if (in.text.empty())
      return may_end_with_row(context_, form_, call_, keys_) ? Step::Done : Step::Failed;
    const Tag tag = index_.own().match(in, true);
    if (tag.kind == Tag::Key) return read_value(tag);
    if (tag.ends_call()) {
      if (tag.kind == Tag::End && !form_.end.empty()) at_ += tag.length;
      return Step::Done;
    }
    if (const std::size_t length = misspelt_end(in.text); length != 0 || tag.kind == Tag::Header) {
      const bool is_doubled =
          length == 0 && keys_.empty() && ends_with(trim(in.text.substr(0, tag.length)), header_);
      slip(is_doubled ? tag.length : length);
      return is_doubled ? Step::Again : Step::Done;
    }
    if (tag.kind == Tag::None || tag.kind == Tag::Opener) return Step::Failed;
    may_lack_key_ |=
        tag.kind == Tag::Closer && keys_.empty() && !form_.end.empty();  // with an empty value
    return slip(tag.length);
  }

  std::size_t misspelt_end(std::string_view text) const {
    const std::string_view tag = text.substr(0, text.substr(0, max_marker_bytes).find('>') + 1);
    const auto is_its = [&](const std::string& end) { return is_misspelt(tag, end); };
    return begins_with(tag, "</") && std::any_of(form_.end.begin(), form_.end.end(), is_its)
               ? tag.size()
               : 0;
  }

  bool begins_line(std::size_t offset) const {
    const std::size_t last = text_.substr(0, offset).find_last_not_of(" \t");
    return last != std::string_view::npos && is_line_break(text_[last]);
  }
  bool ends_line(std::size_t offset) const {
    const std::size_t next = text_.find_first_not_of(" \t", offset);
    return next == std::string_view::npos || is_line_break(text_[next]);
  }

  Value open_value(Tag tag) {
    const bool is_lined = begins_line(at_);
    if (tag.is_slip) slip();
    const std::string_view opener = text_.substr(at_, tag.length);
    at_ += tag.length;

    Input in = index_.input(at_);
    const std::size_t blanks = in.take_blanks().size();
    const Tag next = index_.own().match(in);
    const bool is_same_key = next.kind == Tag::Key && next.key == tag.key;
    const bool is_same_piece = blanks == 0 && next.kind != Tag::None && next.kind != Tag::Key &&
                               ends_with(opener, in.text.substr(0, next.length));
    const bool is_doubled =
        is_same_key ? !index_.has_closer(at_)
                    : is_same_piece && (next.kind == Tag::Piece || !index_.has_closer(at_));
    if (is_doubled) slip(blanks + next.length);
    if (is_doubled && is_same_key) tag = next;

    // After a lost opener, the line feed that stood before it is the format's.
    const bool skips_break =
        tag.value->is_padded || (tag.is_slip && is_lined &&
                                 !ends_with(tag.value->open, opener.substr(opener.rfind('<') + 1)));
    const std::string_view padding = skips_break ? first_break(text_.substr(at_)) : "";
    at_ += padding.size();
    std::string closer = tag.value->close;
    replace_all(closer, "$key", tag.key);
    return {tag,
            closer,
            at_,
            is_lined,
            tag.value->is_padded ? padding : "",
            index_.has_closer(at_),
            is_doubled};
  }

  Step read_value(const Tag& opener) {
    Value value = open_value(opener);
    if (!keys_.insert(key_of(opener)).second) return Step::Failed;
    for (auto tag = index_.from(at_); tag != index_.end(); ++tag) {
      at_ = tag->begin;
      const Step step = tag->kind == Tag::Key      ? meet_key(value, tag)
                        : tag->kind == Tag::Closer ? meet_closer(value, *tag)
                                                   : meet_other(value, *tag);
      reading_.holds_call |= value.holds_call;
      if (step != Step::Again) return step == Step::Done ? Step::Again : step;
    }
    at_ = text_.size();
    return Step::Failed;
  }

  // Each `meet` gives Again if the tag is text, and Done if the value has ended.

  Step meet_other(Value& value, const Placed& tag) {
    if (tag.kind == Tag::Header) ++value.calls;
    value.holds_call |= tag.kind == Tag::Header;
    value.holds_piece |= tag.kind == Tag::Piece;
    if (tag.kind == Tag::Opener && value.has_closer) ++value.depth;
    if (tag.kind == Tag::End && value.calls != 0) {
      --value.calls;
    } else if (tag.ends_call() && index_.own().follows_end(index_.input(tag.end())) == Match::Yes) {
      if (!value.has_closer && !value.holds_call) return end_unclosed(value);
      value.is_past_end |= tag.kind == Tag::End;
    }
    return Step::Again;
  }

  Step meet_key(Value& value, TagIndex::Iterator tag) {
    value.holds_quoted_key |= value.calls != 0;
    if (value.is_past_end || (value.holds_call && !value.has_closer)) return Step::Failed;
    const std::string key = key_of(*tag);
    const bool is_own = schema_.has_key(key) && keys_.count(key) == 0;
    const bool is_on_edge =
        begins_line(tag->begin) || (!value.padding.empty() && ends_line(tag->end()));
    const bool may_be_key = is_on_edge || (!value.is_lined && !is_blank(text_[tag->begin - 1]));

    if (value.has_closer) {
      // It pairs up, but so it would if a lost closer and a closer as text had cancelled out.
      const bool is_outermost = value.depth++ == 0 && value.calls == 0 && !value.tag.value->nests;
      if (is_own && is_outermost && (may_be_key || follows_closer(tag)) &&
          !is_closed_as_a_value(tag))
        doubted_.insert(key);
      return Step::Again;
    }
    if (is_own && may_be_key) return end_unclosed(value);
    if (is_own && value.padding.empty()) doubted_.insert(key);
    // A key that the tool has had, or may have, would have been a reading too.
    const bool is_foreign = call_.tool && !schema_.has_key(key) && keys_.count(key) == 0;
    return may_be_key && !is_foreign ? Step::Failed : Step::Again;
  }

  bool follows_closer(TagIndex::Iterator tag) const {
    const Placed& last = tag[-1];  // the value's own opener, if no other
    return last.kind == Tag::Closer &&
           trim(text_.substr(last.end(), tag->begin - last.end())).empty();
  }

  /// Whether the next closer stands as a real one would, and no closer comes straight before.
  bool is_closed_as_a_value(TagIndex::Iterator key) const {
    const auto next = key + 1;
    return !follows_closer(key) && next != index_.end() && next->kind == Tag::Closer &&
           (ends_line(next->end()) || goes_on(*next));
  }

  bool goes_on(const Placed& closer) const {
    Input in = index_.input(closer.end());
    in.take_blanks();
    const Tag next = index_.own().match(in, true);
    return in.text.empty() || misspelt_end(in.text) != 0 ||
           (next.kind != Tag::None && next.kind != Tag::Opener);
  }

  Step meet_closer(Value& value, const Placed& tag) {
    const bool is_own = text_.substr(tag.begin, tag.length) == value.closer;
    if (value.depth != 0 || !is_own) {
      value.depth -= value.depth != 0 ? 1 : 0;
      call_.needs_fit |= is_own && !value.tag.value->nests;
      return Step::Again;
    }
    if (goes_on(tag)) return end_closed(value, tag);
    if (ends_line(tag.end())) return Step::Failed;
    // It is text, unless a lost opener explains it as well.
    call_.needs_fit = true;
    may_lack_key_ |= !value.is_lined || is_word_byte(text_[tag.end()]);
    return Step::Again;
  }

  Step end_closed(const Value& value, const Placed& closer) {
    if (value.calls != 0 && value.holds_quoted_key) return Step::Failed;  // it is the quoted call's
    std::string_view raw = text_.substr(value.begin, closer.begin - value.begin);
    at_ = closer.end();
    const std::vector<std::string_view> pieces = whole_tags(value.closer);
    const bool is_piece_doubled = pieces.size() > 1 && ends_with(raw, pieces[0]);
    if (is_piece_doubled) raw.remove_suffix(pieces[0].size());
    if (!value.padding.empty()) raw.remove_suffix(last_break(raw, value.padding).size());
    const bool is_doubled =
        is_piece_doubled || begins_with(skip_blanks(text_.substr(at_)), value.closer);
    if (is_doubled) slip();
    if ((is_doubled || value.was_doubled) && (raw.empty() || value.holds_call)) return Step::Failed;
    return add_value(value, raw);
  }

  /// The value has no closer, and ends before the tag at `at_`.
  Step end_unclosed(const Value& value) {
    std::string_view raw = text_.substr(value.begin, at_ - value.begin);
    const auto drop_break = [&] {
      raw.remove_suffix(last_break(raw, value.padding.empty() ? "\n" : value.padding).size());
    };
    if (value.is_lined || !value.padding.empty()) drop_break();
    const std::string_view last = raw.substr((std::min)(raw.rfind('<'), raw.size()));
    const bool is_closing = begins_with(last, "</") && last.back() == '>';
    const bool is_paired =
        is_closing && has_text(raw, '<' + std::string(last.substr(2, last.size() - 3)));
    const std::size_t remnant = is_paired ? 0 : remnant_length(raw, value.closer);
    raw.remove_suffix(remnant);
    if (remnant != 0 && !value.padding.empty()) drop_break();
    // It may end in some other closer that the model meant for this one.
    if (raw.empty() || (remnant == 0 && (value.holds_piece || (is_closing && !is_paired))))
      return Step::Failed;
    if (remnant == 0 && !begins_with(value.closer, "<"))
      return Step::Failed;  // all of a longer one
    slip();
    return add_value(value, raw);
  }

  Step add_value(const Value& value, std::string_view raw) {
    if (keys_.size() > 1) call_.json += ',';
    const std::string key = key_of(value.tag);
    append_key(call_.json, key);
    Input in{raw, true};
    const bool is_whole =
        write(in, *value.tag.value, schema_.at(key), context_.limits.depth - 1) && in.text.empty();
    return is_whole ? Step::Done : Step::Failed;
  }

  /// Writes all of `in` as a value, or if it begins with nested tags, as many as there are.
  bool write(Input& in, const ValueTag& form, const Schema& schema, std::size_t depth,
             std::string_view closer = {}) {
    Tag tag = form.nests ? index_.own().match(in) : Tag();
    if (tag.kind != Tag::Key) {
      RawValue raw(form, schema, {depth, context_.limits.takes_any_number}, call_.json);
      raw.append(in.take(closer.empty() ? in.text.size()
                                        : (std::min)(in.text.find(closer), in.text.size())),
                 call_.json);
      raw.finish(call_.json);
      return true;
    }
    const bool is_list = tag.key == "item" && (schema.types() & array_type) != 0;
    call_.json += is_list ? '[' : '{';
    for (Keys keys; tag.kind == Tag::Key; tag = index_.own().match(in)) {
      if (depth == 0 || tag.is_slip ||
          (is_list ? tag.key != "item" : !keys.emplace(tag.key).second))
        return false;
      if (!is_list) append_key(call_.json, tag.key);
      std::string inner = form.close;
      replace_all(inner, "$key", tag.key);
      in.take(tag.length);
      if (!write(in, form, is_list ? schema.item() : schema.at(tag.key), depth - 1, inner) ||
          !begins_with(in.text, inner))
        return false;
      in.take(inner.size());
      call_.json += ',';
    }
    call_.json.back() = is_list ? ']' : '}';
    return true;
  }

  const CallContext& context_;
  const CallContext::Form& form_;
  const TagIndex& index_;
  const std::string_view text_;
  CallSoFar& call_;
  const Schema schema_;

  std::string_view header_;
  std::size_t at_ = 0;
  Keys keys_;
  Keys doubted_;               // read as text, which holds only if the call has them elsewhere
  bool may_lack_key_ = false;  // so the reading holds only if the call has all the tool's keys
  Reading reading_;
};

}  // namespace tokenstop::detail
