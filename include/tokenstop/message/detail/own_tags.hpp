#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../family/detail/family.hpp"
#include "input.hpp"
#include "slips.hpp"

namespace tokenstop::detail {

/// One of a form's own tags, at the front of a text.
struct Tag {
  enum Kind : std::uint8_t {
    None,
    Key,       ///< <parameter=path>
    Opener,    ///< <parameter>: it has no key, but it pairs up with a closer
    Closer,    ///< </parameter>
    Header,    ///< <function=ls>
    End,       ///< </function>, or the closing marker of a form that has no end of its own
    BlockEnd,  ///< </tool_call>
    Piece,     ///< a part of a longer tag
  };

  bool ends_call() const { return kind == End || kind == BlockEnd; }

  Kind kind = None;
  Match match = Match::No;
  bool is_slip = false;
  std::size_t length = 0;
  std::string_view key = {};
  const ValueTag* value = nullptr;
};

/// The tags of a form whose values are raw. Any of them may also be a value's text.
class OwnTags {
 public:
  OwnTags(const CallForm& form, const Texts& openers, const Texts& closers, Texts punctuation)
      : openers_(openers), punctuation_(std::move(punctuation)) {
    for (const std::string& end : form.end) add(end, {Tag::End});
    for (const std::string& closer : closers)
      add_text(closer, {form.end.empty() ? Tag::End : Tag::BlockEnd});
    for (const std::string& begin : form.begin) {
      const std::string header = begin + (ends_with(begin, "$name") ? "$<" : "");
      if (begin[0] != '$') add(header, {Tag::Header});
      for (const std::string& opener : begin[0] == '$' ? openers : Texts())
        add(opener + header, {Tag::Header});
    }
    for (const ValueTag& value : form.values) {
      entries_.push_back({value.close, has_text(value.close, "$key"), of(Tag::Closer, value)});
    }
    add_keys(form);
    for (const ValueTag& value : form.values) add_pieces(value);
    for (const Entry& entry : entries_)
      first_bytes_[static_cast<unsigned char>(entry.text[0])] = entry.text[0] != '$';
  }

  bool may_begin(char byte) const { return first_bytes_[static_cast<unsigned char>(byte)]; }

  /// With `expects_key`, also a key whose first tag is lost.
  Tag match(const Input& in, bool expects_key = false) const {
    for (const auto& [text, is_pattern, kind] : entries_) {
      if (!in.text.empty() && text[0] != in.text[0] && !(expects_key && text[0] == '$')) continue;
      const Matched found = is_pattern ? in.match(text) : Matched{in.match_text(text), text.size()};
      if (found.match == Match::No || has_text(found.skipped, "<")) continue;
      if (kind.kind == Tag::Opener && ends_with(in.text.substr(0, found.length), "]]>"))
        continue;  // it ran into CDATA's end
      Tag tag = kind;
      tag.match = found.match;
      tag.length = found.length;
      tag.key = found.key;
      return tag;
    }
    return {};
  }

  /// Whether the format goes on from a call's end, with `in` after it.
  Match follows_end(Input in) const {
    if (in.take_blanks().size() > max_pattern_match) return Match::Yes;
    if (in.text.empty()) return in.is_final ? Match::Yes : Match::Maybe;
    const Tag next = match(in);
    if (next.match == Match::Maybe || next.ends_call() || next.kind == Tag::Header)
      return next.match;
    return (std::max)(in.match_any(openers_).match, in.match(punctuation_).match);
  }

 private:
  struct Entry {
    std::string text;
    bool is_pattern;
    Tag tag;
  };

  static Tag of(Tag::Kind kind, const ValueTag& value, bool is_slip = false) {
    return {kind, Match::No, is_slip, 0, {}, &value};
  }

  void add(std::string pattern, Tag tag) { entries_.push_back({std::move(pattern), true, tag}); }
  void add_text(std::string_view text, Tag tag) {
    entries_.push_back({std::string(text), false, tag});
  }

  void add_keys(const CallForm& form) {
    for (const ValueTag& value : form.values) add(value.open, of(Tag::Key, value));
    for (const std::size_t count : {2U, 0U}) {
      for (const ValueTag& value : form.values) {
        for (std::string& slip : with_each_tag(value.open, count)) {
          if (!ends_with(slip, "$key")) add(std::move(slip), of(Tag::Key, value, true));
        }
      }
    }
    for (const ValueTag& value : form.values) {
      if (!ends_with(value.open, "$key>") || !value.is_padded) continue;
      add(value.open.substr(0, value.open.size() - 1),
          of(Tag::Key, value, true));  // to its line's end
    }
  }

  void add_pieces(const ValueTag& value) {
    const std::string& close = value.close;
    if (begins_with(close, "</") && whole_tags(close).size() == 1 && close.back() == '>') {
      const std::string name = close.substr(2, close.size() - 3);
      add_text('<' + name + '>', of(Tag::Opener, value));
      add('<' + name + " $_>", of(Tag::Opener, value));
      add_text("</" + name, of(Tag::Piece, value));
    }
    for (const std::string* pattern : {&value.open, &close}) {
      for (const std::string_view tag : whole_tags(*pattern)) add_text(tag, of(Tag::Piece, value));
    }
  }

  std::vector<Entry> entries_;  // the first that matches is taken
  Texts openers_;
  Texts punctuation_;
  ByteSet first_bytes_ = {};
};

}  // namespace tokenstop::detail
