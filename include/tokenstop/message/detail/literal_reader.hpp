#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/text.hpp"
#include "input.hpp"
#include "json_text.hpp"
#include "scalars.hpp"

namespace tokenstop::detail {

struct LiteralLimits {
  /// For a value within a list or an object.
  LiteralLimits inner() const { return {depth - 1, takes_any_number}; }

  std::size_t depth;
  bool takes_any_number = false;  ///< 1e999 too, which many clients cannot parse
};

/// Reads one literal as it comes, and writes it as JSON. Strings are written piece by piece.
class LiteralReader {
 public:
  /// `raw_quote`, which outlives it, stands on each side of a string that has no escapes.
  LiteralReader(Dialect dialect, LiteralLimits limits, std::string_view raw_quote = {})
      : dialect_(dialect), limits_(limits), raw_quote_(raw_quote) {}

  /// The literal is a Python call's (a=1), which is written as an object.
  void expect_keywords() { has_keywords_ = true; }

  /// The brackets that are open.
  std::size_t depth() const { return brackets_.size(); }

  Step read(Input& in, std::string& json) {
    Step step = Step::Again;
    while (step == Step::Again)
      step = quote_.empty() ? read_token(in, json) : read_string(in, json);
    return step;
  }

 private:
  enum class Expect : std::uint8_t { Value, Key, Colon, Comma };

  struct Bracket {
    char closer;
    bool needs_comma;  // (1) is no tuple
  };

  bool is_json() const { return dialect_ == Dialect::Json; }
  bool is_in_keywords() const { return has_keywords_ && depth() == 1; }

  Step read_token(Input& in, std::string& json) {
    const std::string_view blanks = in.take_blanks();
    if (is_json() && depth() != 0) json += blanks;
    if (in.text.empty()) return in.wait();
    const char next = in.text[0];
    if (depth() != 0 && next == brackets_.back().closer) return close(in, json);
    if (expect_ == Expect::Comma) {
      if (next != ',') return Step::Failed;
      expect_ = next_in_brackets();
      owes_comma_ = !is_json();  // it may turn out to be a trailing one
      may_close_ = owes_comma_;
      in.take(1);
      if (!owes_comma_) json += ',';
      brackets_.back().needs_comma = false;
      return Step::Again;
    }
    if (expect_ == Expect::Colon) {
      if (next != (is_in_keywords() ? '=' : ':')) return Step::Failed;
      in.take(1);
      json += ':';
      expect_ = Expect::Value;
      return Step::Again;
    }
    may_close_ = false;
    if (std::exchange(owes_comma_, false)) json += ',';
    if (const Step step = open_string(in, json); step != Step::Failed) return step;
    if (expect_ == Expect::Key) return read_bare_key(in, json);
    return next == '{' || next == '[' || next == '(' ? open(in, json) : read_word(in, json);
  }

  Expect next_in_brackets() const {
    return brackets_.back().closer == '}' || is_in_keywords() ? Expect::Key : Expect::Value;
  }

  Step open(Input& in, std::string& json) {
    const char opener = in.text[0];
    if (depth() == limits_.depth || (opener == '(' && is_json())) return Step::Failed;
    in.take(1);
    brackets_.push_back({opener == '(' ? ')' : opener == '[' ? ']' : '}', false});
    brackets_.back().needs_comma = opener == '(' && !is_in_keywords();
    expect_ = next_in_brackets();
    json += expect_ == Expect::Key ? '{' : '[';
    may_close_ = true;
    return Step::Again;
  }

  Step close(Input& in, std::string& json) {
    if (expect_ == Expect::Comma ? brackets_.back().needs_comma : !may_close_) return Step::Failed;
    in.take(1);
    json += next_in_brackets() == Expect::Key ? '}' : ']';
    brackets_.pop_back();
    owes_comma_ = may_close_ = false;
    return end_value();
  }

  Step end_value() {
    expect_ = Expect::Comma;
    return depth() == 0 ? Step::Done : Step::Again;
  }

  /// The run of bytes at the front that pass `test`; too long a run is empty.
  template <class Test>
  static std::string_view run_of(const Input& in, Test test) {
    const std::string_view most = in.text.substr(0, max_pattern_match);
    const auto length =
        static_cast<std::size_t>(std::find_if_not(most.begin(), most.end(), test) - most.begin());
    return most.substr(0, length == max_pattern_match ? 0 : length);
  }

  Step read_word(Input& in, std::string& json) {
    const std::string_view word =
        run_of(in, [](char byte) { return is_word_byte(byte) || byte == '+'; });
    if (word.size() == in.text.size() && !in.is_final) {
      const bool is_number = word.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
      return is_number || may_be_constant(word) ? Step::Wait : Step::Failed;
    }
    const std::string value = json_word(word, dialect_, limits_.takes_any_number);
    if (value.empty()) return Step::Failed;
    in.take(word.size());
    json += value;
    return end_value();
  }

  Step read_bare_key(Input& in, std::string& json) {
    if (is_json()) return Step::Failed;
    const bool is_free = dialect_ == Dialect::Gemma;
    const std::string_view key = run_of(in, [&](char byte) {
      if (is_free) return std::string_view(":,{}<").find(byte) == std::string_view::npos;
      const bool is_high = static_cast<unsigned char>(byte) >= 0x80;
      return is_in_keywords() ? is_word_byte(byte) || is_high || byte == '$' : is_digit(byte);
    });
    if (key.empty()) return Step::Failed;
    if (key.size() == in.text.size()) return in.wait();
    json += '"';
    append_escaped(json, trim(in.take(key.size())));
    json += '"';
    expect_ = Expect::Colon;
    return Step::Again;
  }

  Step open_string(Input& in, std::string& json) {
    for (const std::string_view quote : {raw_quote_, {"\"\"\""}, {"'''"}, {"\""}, {"'"}}) {
      if (quote.empty() || (is_json() && quote != "\"")) continue;
      const Match match = in.match_text(quote);
      if (match == Match::No) continue;
      if (match == Match::Maybe) return Step::Wait;
      in.take(quote.size());
      quote_ = quote;
      json += '"';
      return Step::Again;
    }
    return Step::Failed;
  }

  /// A string with a bad escape fails only at its end, so that its text is never read as a call.
  Step read_string(Input& in, std::string& json) {
    const char escape = quote_ == raw_quote_ ? quote_[0] : '\\';
    std::size_t plain = 0;
    while (plain < in.text.size() && in.text[plain] != quote_[0] && in.text[plain] != escape)
      ++plain;
    append_escaped(json, in.take(plain));
    if (in.text.empty()) return in.wait();
    if (in.text[0] == '\\' && quote_ != raw_quote_) return read_escape(in, json);
    if (const Match match = in.match_text(quote_); match != Match::Yes) {
      if (match == Match::Maybe) return Step::Wait;
      append_escaped(json, in.take(1));
      return Step::Again;
    }
    in.take(std::exchange(quote_, {}).size());
    if (has_bad_escape_) return Step::Failed;
    json += '"';
    if (expect_ != Expect::Key) return end_value();
    expect_ = Expect::Colon;
    return Step::Again;
  }

  Step read_escape(Input& in, std::string& json) {
    if (in.text.size() < escape_length(in.text) && !in.is_final) return Step::Wait;
    const std::size_t length =
        is_json()
            ? append_json_escape(json, in.text)
            : append_python_escape(json, in.text, dialect_ != Dialect::Python && quote_ == "\"");
    has_bad_escape_ |= length == 0;
    in.take(length == 0 ? 1 : length);
    return Step::Again;
  }

  Dialect dialect_;
  LiteralLimits limits_;
  std::string_view raw_quote_;
  bool has_keywords_ = false;
  std::vector<Bracket> brackets_;
  Expect expect_ = Expect::Value;
  bool may_close_ = false;
  bool owes_comma_ = false;
  std::string_view quote_;  // that of the string which is open
  bool has_bad_escape_ = false;
};

}  // namespace tokenstop::detail
