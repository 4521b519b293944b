#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "../../base/detail/text.hpp"

namespace tokenstop::detail {

/// xgrammar's time to compile a pattern is quadratic in a count: 16 seconds for {1,5000}.
inline constexpr std::size_t max_pattern_count = 256;

/// xgrammar excludes nothing from a string that has a pattern. So this rewrites a schema's pattern
/// as one for the whole string, none of whose classes has a `banned` byte.
class NarrowPattern {
 public:
  explicit NarrowPattern(std::string_view banned) {
    for (const char byte : banned) banned_.set(index(byte));
    for (std::size_t code = 0; code < ' '; ++code)
      banned_[code] = banned_[code] || (code != '\n' && code != '\t');
  }

  /// A class of every character that is not banned.
  std::string any() const { return spelled({Bytes().set(), true}); }

  /// Nothing, for what xgrammar lacks, such as a lookahead. `count`, as {1,5}, stands in for the
  /// + or * of a pattern that is one class repeated.
  std::optional<std::string> operator()(std::string_view pattern,
                                        std::string_view count = {}) const {
    if (pattern.size() > max_bytes) return std::nullopt;
    std::string out;
    std::size_t depth = 0;
    std::size_t parts = 0;
    bool has_start = false;
    bool has_end = false;
    bool can_repeat = false;
    for (std::string_view rest = pattern; !rest.empty();) {
      const char next = rest[0];
      if (next == '^' || next == '$') {
        (next == '^' ? has_start : has_end) = true;
        rest.remove_prefix(1);
        can_repeat = false;
        continue;
      }
      const bool is_count = has_text("*+?{", {&next, 1});
      if ((is_count && !can_repeat) || (next == ')' && depth-- == 0)) return std::nullopt;
      depth += next == '(' ? 1 : 0;
      const std::string part = is_count ? take_count(rest) : take_atom(rest);
      if (part.empty()) return std::nullopt;
      const bool is_only_count =
          ++parts == 2 && rest == "$" && has_start && (part == "+" || part == "*");
      out += is_only_count && !count.empty() ? count : part;
      can_repeat = !is_count && next != '(' && next != '|';
    }
    if (depth != 0 || parts == 0) return std::nullopt;
    return (has_start ? "(" : any() + "*(") + out + (has_end ? ")" : ')' + any() + '*');
  }

 private:
  static constexpr std::size_t max_bytes = 1024;

  using Bytes = std::bitset<128>;

  struct Class {
    Bytes ascii;
    bool has_others = false;  // every character beyond ASCII
    std::string listed = {};  // or these, as the pattern spells them
  };

  static std::size_t index(char byte) { return static_cast<unsigned char>(byte) % 128U; }
  static bool is_high(char byte) { return static_cast<unsigned char>(byte) >= 128; }

  static Bytes range(char first, char last) {
    Bytes bytes;
    for (std::size_t code = index(first); code <= index(last); ++code) bytes.set(code);
    return bytes;
  }

  static std::string take(std::string_view& rest, std::size_t length) {
    const std::string_view taken = rest.substr(0, length);
    rest.remove_prefix(taken.size());
    return std::string(taken);
  }

  static std::string take_count(std::string_view& rest) {
    const std::size_t last = rest[0] == '{' ? rest.find_first_not_of("0123456789,", 1) : 0;
    if (rest[0] == '{' && (last > 12 || rest[last] != '}' || !is_digit(rest[1]))) return {};
    std::string count = take(rest, last + 1);
    for (const std::size_t start : {std::size_t{1}, count.find(',') + 1}) {
      if (std::strtoull(count.c_str() + start, nullptr, 10) > max_pattern_count) return {};
    }
    if (begins_with(rest, "?")) rest.remove_prefix(1);  // a lazy one allows the same
    return count;
  }

  /// One character, or a class such as \d. Nothing, for any other escape.
  static std::optional<Class> take_member(std::string_view& rest) {
    std::size_t length = begins_with(rest, "\\u") ? 6 : 1;
    while (is_high(rest[0]) && length < rest.size() && (rest[length] & 0xC0) == 0x80) ++length;
    const std::string first = take(rest, length);
    if (length > 1) return Class{{}, false, first};
    if (first != "\\") return Class{range(first[0], first[0])};
    const char letter = take(rest, 1)[0];
    const Bytes digits = range('0', '9');
    const Bytes word = digits | range('a', 'z') | range('A', 'Z') | range('_', '_');
    const Bytes blanks = range('\t', '\r') | range(' ', ' ');
    switch (letter) {
      case 'd': return Class{digits};
      case 'D': return Class{~digits};
      case 'w': return Class{word};
      case 'W': return Class{~word};
      case 's': return Class{blanks};
      case 'S': return Class{~blanks, true};
      case 'n': return Class{range('\n', '\n')};
      case 'r': return Class{range('\r', '\r')};
      case 't': return Class{range('\t', '\t')};
      default: break;
    }
    return letter < ' ' || is_high(letter) || (word[index(letter)] && letter != '_')
               ? std::nullopt
               : std::optional(Class{range(letter, letter)});
  }

  static char lowest(const Bytes& bytes) {
    char code = 0;
    while (code < 127 && !bytes[index(code)]) ++code;
    return code;
  }

  static std::optional<Class> take_class(std::string_view& rest) {
    const bool is_negated = take(rest, begins_with(rest, "[^") ? 2 : 1).size() == 2;
    Class all;
    bool has_shorthand = false;
    while (!rest.empty() && rest[0] != ']') {
      std::optional<Class> member = take_member(rest);
      if (!member) return std::nullopt;
      has_shorthand |= member->ascii.count() > 6;  // elsewhere \w and \d reach beyond ASCII
      if (rest.size() > 1 && rest[0] == '-' && rest[1] != ']' && member->ascii.count() <= 1) {
        rest.remove_prefix(1);
        const std::optional<Class> last = take_member(rest);
        if (!last || last->listed.empty() != member->listed.empty()) return std::nullopt;
        member = last->listed.empty() ? Class{range(lowest(member->ascii), lowest(last->ascii))}
                                      : Class{{}, false, member->listed + '-' + last->listed};
      }
      all.ascii |= member->ascii;
      all.has_others |= member->has_others;
      all.listed += member->listed;
    }
    if (take(rest, 1).empty()) return std::nullopt;
    return is_negated ? Class{~all.ascii, !all.has_others && all.listed.empty() && !has_shorthand}
                      : all;
  }

  std::string take_atom(std::string_view& rest) const {
    if (begins_with(rest, "(?")) return take(rest, 3) == "(?:" ? "(" : "";
    if (rest[0] == '(' || rest[0] == ')' || rest[0] == '|') return take(rest, 1);
    if (rest[0] == '.') return take(rest, 1), spelled({~range('\n', '\n'), true});
    const std::optional<Class> found = rest[0] == '[' ? take_class(rest) : take_member(rest);
    return found ? spelled(*found) : "";
  }

  /// A class that has nothing else keeps its banned bytes.
  std::string spelled(const Class& given) const {
    const Bytes kept = given.ascii & ~banned_;
    const Bytes bytes =
        kept.any() || given.has_others || !given.listed.empty() ? kept : given.ascii;
    // All but the surrogates, and the full-width bar with which DeepSeek's tokens begin.
    std::string members =
        given.has_others
            ? "\xC2\xA1-\xED\x9F\xBF\xEE\x80\x80-\xEF\xBD\x9B\xEF\xBD\x9D-\xF4\x8F\xBF\xBF"
            : given.listed;
    const auto add = [&](std::size_t code) {
      const auto byte = static_cast<char>(code);
      const bool is_plain = is_word_byte(byte) && byte != '-';
      members += is_plain
                     ? std::string(1, byte)
                     : std::string("\\x") + "01234567"[code / 16] + "0123456789abcdef"[code % 16];
    };
    for (std::size_t first = 0; first < bytes.size(); ++first) {
      if (!bytes[first]) continue;
      add(first);
      const std::size_t begin = first;
      while (first + 1 < bytes.size() && bytes[first + 1]) ++first;
      if (first != begin) members += '-', add(first);
    }
    return members.empty() ? "" : '[' + members + ']';
  }

  Bytes banned_;
};

}  // namespace tokenstop::detail
