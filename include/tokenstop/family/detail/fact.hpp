#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "../../base/span.hpp"
#include "family.hpp"

// How the table says what a Family holds.
namespace tokenstop::detail::facts {

/// A key, perhaps with flags, and its texts. Each is a member of Family, but for those explained.
enum Key : unsigned {
  family,    // begins a row
  like,      // all that another row has, but for its signs and its closing text
  variants,  // a later fact with @ in it holds once for each of these
  sign,
  sure_sign,
  weak_sign,
  ruled_out_by,
  thinking,
  call,
  wrapper,
  start,
  section,  // its name, and for a header its `otherwise`; the channel is a flag
  marker,   // the sections that have it, its text, its `to`, and its `followed_by`
  quote,    // the section that has it, its open, and its close
  closing_text,
  thought_spelling,
  answer_spelling,
  object,  // each of these five begins a form, and gives its `begin`
  json,
  tags,
  gemma,
  python,
  end,    // of the last form,
  value,  // and one of its `values`,
  raw_quote,
  spelling,
  call_start,
  unmarked,  // its text, and its `followed_by`
  punctuation,
  special_token,
  ends_turn,
};

inline constexpr unsigned first_flag = 64;
inline constexpr unsigned leading = first_flag, hidden_only = first_flag << 1U;
inline constexpr unsigned is_string = first_flag, is_padded = first_flag << 1U;
inline constexpr unsigned has_entities = first_flag << 2U, nests = first_flag << 3U;
inline constexpr unsigned reasoning = first_flag, tool_call = first_flag * 2,
                          hidden = first_flag * 3;
inline constexpr unsigned needs_start = first_flag, has_escapes = first_flag;
inline constexpr unsigned has_no_calls = first_flag;  // of the thinking

/// So that the headers are ASCII, ^ stands for U+FF5C and ~ for U+2581, as DeepSeek writes them.
struct Fact {
  constexpr Fact(unsigned flagged_key, const char* first = nullptr, const char* second = nullptr,
                 const char* third = nullptr, const char* fourth = nullptr,
                 const char* fifth = nullptr, const char* sixth = nullptr,
                 const char* seventh = nullptr) noexcept
      : key(flagged_key), texts{first, second, third, fourth, fifth, sixth, seventh, nullptr} {}

  unsigned key;
  // NOLINTNEXTLINE(modernize-use-default-member-init): it has no default
  const char* texts[8];  ///< up to the first null
};

/// A template, so that only the files that use a preset compile it.
template <class = void>
class RowReader {
 public:
  static Family read(Span<const Fact> table, std::string_view name) {
    const Fact* fact = table.begin();
    while (fact->key != family || fact->texts[0] != name) ++fact;
    Family row{fact->texts[0]};
    const Fact* variant_list = nullptr;
    for (++fact; fact != table.end() && fact->key != family; ++fact) {
      if (fact->key == like) {
        row = read(table, fact->texts[0]);
        row.name = name;
        row.signs = row.weak_signs = {};
        row.closing_texts = {};
      } else if (fact->key == variants) {
        variant_list = fact;
      } else {
        add_each_variant(*fact, variant_list, row);
      }
    }
    return row;
  }

 private:
  static void add_each_variant(const Fact& fact, const Fact* list, Family& row) {
    bool has_more = true;
    for (std::size_t variant = 0; has_more; ++variant) {
      has_more = false;
      Texts texts;
      for (const char* const* text = fact.texts; *text; ++text) {
        std::string& spelled = texts.emplace_back();
        has_more |= append(*text, list ? list->texts[variant] : "", spelled);
      }
      add(fact.key, texts, variant != 0, row);
      has_more = has_more && list && list->texts[variant + 1];
    }
  }

  /// Returns whether it had an @.
  static bool append(std::string_view text, const char* variant, std::string& spelled) {
    for (const char byte : text) {
      if (byte == '@') {
        append(variant, "", spelled);
      } else {
        spelled += byte == '^'   ? "\xEF\xBD\x9C"
                   : byte == '~' ? "\xE2\x96\x81"
                                 : std::string_view(&byte, 1);
      }
    }
    return has_text(text, "@");
  }

  static void extend(Texts& list, const Texts& texts, std::size_t first = 0) {
    while (first < texts.size()) list.push_back(texts[first++]);
  }

  static void add(unsigned flags, const Texts& texts, bool is_repeat, Family& row) {
    const auto has = [&](unsigned flag) { return (flags & flag) != 0; };
    const auto key = static_cast<Key>(flags % first_flag);
    const auto optional = [&](std::size_t index) {
      return index < texts.size() ? texts[index] : "";
    };
    const std::string second = optional(1);
    Markup::Marker added{{}, {}, has(leading), {}, has(hidden_only)};
    switch (key) {
      case sign: return row.signs.push_back(texts);
      case sure_sign: return row.sure_signs.push_back(texts);
      case weak_sign: return row.weak_signs.push_back(texts);
      case ruled_out_by: return extend(row.ruled_out_by, texts);
      case thinking:
        row.calls_in_thinking &= !has(has_no_calls);
        return row.thinking.push_back({texts[0], second});
      case call: return row.calls.push_back({texts[0], second, has(needs_start)});
      case wrapper: return row.wrappers.push_back({texts[0], second});
      case start: row.start = texts[0]; return;
      case section:
        return row.sections.push_back(
            {texts[0], static_cast<Channel>(flags / first_flag), {}, {}, second});
      case marker:
        added.text = second;
        added.to = texts[2];
        extend(added.followed_by, texts, 3);
        for (Markup::Section& each : row.sections) {
          if (is_listed(each.name, texts[0])) each.markers.push_back(added);
        }
        return;
      case quote:
        return row.sections[find_section(row.sections, texts[0])].quotes.push_back(
            {second, texts[2], has(has_escapes)});
      case closing_text: return extend(row.closing_texts, texts);
      case object: row.forms.emplace_back(); return;
      case end: return extend(row.forms.back().end, texts);
      case value:
        return row.forms.back().values.push_back(
            {texts[0], second, has(is_string), has(is_padded), has(has_entities), has(nests)});
      case raw_quote: row.forms.back().quote = texts[0]; return;
      case spelling:
        return row.forms.back().spellings.push_back(
            {texts[0], second, texts[2], texts[3], texts[4], optional(5), optional(6)});
      case thought_spelling: row.thought_spelling = texts[0]; return;
      case answer_spelling: row.answer_spelling = texts[0]; return;
      case call_start: return extend(row.call_starts, texts);
      case unmarked:
        added.text = texts[0];
        extend(added.followed_by, texts, 1);
        return row.unmarked_calls.push_back(added);
      case punctuation: return extend(row.punctuation, texts);
      case special_token: return extend(row.special_tokens, texts);
      case ends_turn: return extend(row.ends_turn, texts);
      default:
        if (!is_repeat) row.forms.push_back({static_cast<Syntax>(key - object), {}});
        extend(row.forms.back().begin, texts);
    }
  }

  static bool is_listed(std::string_view name, std::string_view list) {
    for (std::size_t space = 0; space != std::string_view::npos; list.remove_prefix(space + 1)) {
      space = list.find(' ');
      if (list.substr(0, space) == name) return true;
    }
    return false;
  }
};

}  // namespace tokenstop::detail::facts
