#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>
#include <vector>

#include "../../base/detail/utf8.hpp"
#include "pcre2.hpp"

namespace tokenstop::detail::regex {

/// A piece of a pattern. pcre2_callout_enumerate would list them, but in 10.45 and 10.46 it hangs
/// or crashes on a class of many characters beyond U+00FF.
struct Item {
  // clang-format off
  enum Kind { Ignored, Quantifier, Unsupported, Callout, Call, BackReference, Flags, LookBehind,
              Atomic, Condition, Open, Or, Close, EndAnchor, Class, Blank, Character, Quoted, End };
  // clang-format on

  Kind kind;
  std::size_t position;
  std::string_view text;                  // without its quantifier
  bool caseless = false, behind = false;  // in the scope of (?i), and in a look-behind
  std::size_t least = 1, most = 1;        // of its quantifier; `most` is 0 if there is no end
  std::size_t copies = 1;                 // that PCRE2 compiles, as it writes counted groups out
  std::size_t groups = 0;                 // copies of groups in the one that it opens
  bool plain = true;                      // no group round it repeats, asserts or is atomic
  bool forks = false;                     // what follows it can be reached in several ways

  bool opens() const { return kind >= LookBehind && kind <= Open; }
  bool reads() const { return kind >= EndAnchor && kind <= Quoted; }
};

using Items = std::vector<Item>;

inline std::size_t copies_of(Item::Kind kind, const Items& items) {
  std::size_t copies = 0;
  for (const Item& item : items) copies += item.kind == kind ? item.copies : 0;
  return copies;
}

/// PCRE2's syntax, with a group for each `Item::Kind` in turn.
inline constexpr std::string_view syntax = R"re((?sx) ( \\[QE] | \(\?\#[^)]*+\) )
| ( [*+?] | \{\d++,?\d*+\} | (?(VERSION>=10.43) \{ (?=[ \t,]*+\d) (?:,?[ \t]*+\d*+[ \t]*+){2} \} | (?!)) )
| ( \(\* | \(\?\[ | \\[CKGX] | \{,(?=\d) | \(\?[a-zA-Z^]*xx | \(\?C[^\d)] ) | ( \(\?C\d*+\) )
| ( \(\? (?:R|&|P>|[-+]?\d) [^)]*+\) | \\g<[^>]*+> | \\g'[^']*+' )
| ( \(\?P=[^)]*+\) | \\[gk]\{[^}]*+\} | \\k<[^>]*+> | \\k'[^']*+' | \\g[-+]?\d++ | \\[1-9]\d*+ )
| ( \(\?[a-zA-Z^-]*+\) ) | ( \(\?<[=!*] ) | ( \(\?[=!*>] ) | ( \(\?(?=\([?*]) | \(\?\([^)]*+\) )
| ( \( (?: \? (?: P?<[^>]*+> | '[^']*+' | [a-zA-Z^-]*+[:|] ) )? ) | ( \| ) | ( \) ) | ( \$ | \\[Zz] )
| ( \[ (?:\\E|\\Q\\E)*+ \^?+ (?:\\E|\\Q\\E)*+ \]?+ (?: \[:\^?[a-z<>]++:\] | \\Q.*?\\E | \\c?+. | [^]] )*+ \] )
| ( [\t-\r\ \#] | \xC2\x85 | \xE2\x80[\x8E\x8F\xA8\xA9] )
| ( \\ (?: [xopP]\{[^}]*+\} | N\{[ \t]*+U[^}]*+\} | x[[:xdigit:]]{0,2} | 0[0-7]{0,2} | [cpP]. )
    | \\? . [\x80-\xBF]*+ ))re";

/// Cuts a pattern into items, the last of which is `End`. Only for a valid one are they right.
class ItemReader {
 public:
  /// Empty if memory runs out.
  Items read(std::string_view source) && {
    const auto code = compile(syntax, PCRE2_ANCHORED).code;
    const Owned<pcre2_match_data_8> data(pcre2_match_data_create_8(Item::End, nullptr));
    for (std::size_t at = 0, end = 0; at < source.size(); at = end) {
      const int pairs =
          pcre2_match_8(code.get(), code_units(source), source.size(), at, 0, data.get(), nullptr);
      if (pairs < 0) return {};
      end = pcre2_get_ovector_pointer_8(data.get())[1];
      const std::string_view text = source.substr(at, end - at);
      add(static_cast<Item::Kind>(pairs - 2), at, text);
      if (text == "#" && open_.back().extended) end = source.find('\n', at);
      for (; text == "\\Q" && end < source.size() && source.substr(end, 2) != "\\E"; ++end) {
        if (!is_continuation(source[end])) add(Item::Quoted, end, source.substr(end, 1));
      }
    }
    add(Item::End, source.size(), {});
    return std::move(items_);
  }

 private:
  struct Group {
    std::size_t first = 0;  // item
    bool caseless = false, extended = false, behind = false, branches = false;
  };

  void add(Item::Kind kind, std::size_t position, std::string_view text) {
    const Group group = open_.back();
    if (kind == Item::Ignored || (kind == Item::Blank && group.extended)) return;
    if (kind == Item::Quantifier) return quantify(text);
    if (kind == Item::Flags) return set_flags(text);
    operand_ = items_.size();
    quantified_ = false;
    Item& item = items_.emplace_back(Item{kind, position, text, group.caseless, group.behind});
    const bool behind = group.behind || kind == Item::LookBehind;
    if (item.opens()) open_.push_back({operand_, group.caseless, group.extended, behind});
    if (kind == Item::Open && text.back() == ':') set_flags(text);
    if (kind == Item::Or) open_.back().branches = true;
    if (kind != Item::Close || open_.size() == 1) return;
    open_.pop_back();
    item.forks = group.branches;
    operand_ = group.first;
    if (items_[operand_].kind != Item::Open) enclose(1);
  }

  void set_flags(std::string_view text) {
    const auto after = [&](char flag, bool before) {
      if (text.rfind(flag) != std::string_view::npos) return text.rfind(flag) < text.find('-');
      return before && !contains(text, "^");
    };
    open_.back().caseless = after('i', open_.back().caseless);
    open_.back().extended = after('x', open_.back().extended);
  }

  void quantify(std::string_view text) {
    if (items_.empty()) return;
    if (std::exchange(quantified_, true)) {  // it makes the one before it lazy or possessive
      if (text == "+" && items_[operand_].kind == Item::Open) items_[operand_].kind = Item::Atomic;
      return;
    }
    const auto number = [text](std::size_t at) {
      std::uint16_t value = 0;
      std::from_chars(&text[text.find_first_not_of("{ \t", at)], text.data() + text.size(), value);
      return value;
    };
    Item& item = items_.back();
    item.least = text == "+" ? 1 : number(0);
    item.most = text == "?" ? 1 : number(text.find(',') + 1);
    item.forks = items_[operand_].forks = true;
    if (!item.reads()) enclose((std::max)({item.least, item.most, std::size_t{1}}));
  }

  void enclose(std::size_t times) {
    for (std::size_t index = operand_; index < items_.size(); ++index) {
      Item& item = items_[index];
      if (item.opens()) items_[operand_].groups += item.copies;
      item.copies = (std::min<std::size_t>)(item.copies * times, UINT16_MAX);
      item.plain = false;
    }
  }

  Items items_;
  std::vector<Group> open_ = {Group()};  // the whole pattern, then the groups that are open
  std::size_t operand_ = 0;              // the first item that a quantifier would repeat
  bool quantified_ = false;
};

}  // namespace tokenstop::detail::regex
