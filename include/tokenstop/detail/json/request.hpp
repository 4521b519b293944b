#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../error.hpp"
#include "../../limits.hpp"
#include "../../rules.hpp"
#include "value.hpp"

namespace tokenstop::detail {

// Where several keys give one value, the first that is present wins.
inline constexpr std::array stop_keys = {"stop", "stop_sequences"};
inline constexpr std::array stop_id_keys = {"stop_token_ids"};
inline constexpr std::array regex_keys = {"stop_regex"};
inline constexpr std::array cap_keys = {"n_predict",  "num_predict",       "max_completion_tokens",
                                        "max_tokens", "max_output_tokens", "max_new_tokens"};
inline constexpr std::array minimum_keys = {"min_tokens", "min_new_tokens"};
inline constexpr std::array ignore_eos_keys = {"ignore_eos"};
inline constexpr std::array include_stop_keys = {"include_stop_str_in_output", "no_stop_trim"};
inline constexpr std::array repetition_keys = {"repetition_detection"};

inline bool is_about_stopping(std::string_view key) {
  const auto in_any = [&](const auto&... lists) {
    return ((std::find(lists.begin(), lists.end(), key) != lists.end()) || ...);
  };
  return key == "options" || in_any(stop_keys, stop_id_keys, regex_keys, cap_keys, minimum_keys,
                                    ignore_eos_keys, include_stop_keys, repetition_keys);
}

/// Lays one request over a copy of the defaults. It reads on after an error, and keeps the first.
template <class Token, class Json>
class RequestReader {
 public:
  RequestReader(const Json& body, Rules<Token> defaults, const Limits& limits)
      : body_(body), limits_(in_force(limits)), rules_(std::move(defaults)) {}

  Expected<Rules<Token>> read() && {
    if (!body_.is_object()) refuse({"the body", &body_}, "must be an object");
    const Json* const options = member(body_, "options");
    if (options && !options->is_object()) refuse({"options", options}, "must be an object");
    for (const Field& field : fields(regex_keys)) {
      const bool is_blank = *field.value == "" || (field.value->is_array() && field.value->empty());
      if (!is_blank) refuse(field, "regular expressions are not supported as stops");
    }
    read_stop_strings();
    read_stop_ids();
    read_budget();
    if (flag(ignore_eos_keys).value_or(false)) rules_.eos.clear();
    rules_.include_stop = flag(include_stop_keys).value_or(rules_.include_stop);
    if (const auto found = fields(repetition_keys); !found.empty()) read_repetition(found[0]);
    if (error_) return *error_;
    return std::move(rules_);
  }

 private:
  struct Field {
    std::string key;
    const Json* value;
  };

  void refuse(const Field& field, const std::string& why) {
    if (!error_)
      error_ = Error("request: " + field.key + " is " + brief(*field.value) + ", but " + why);
  }

  /// Those of the keys that are present, at the top level or in ollama's `options`.
  template <class Keys>
  std::vector<Field> fields(const Keys& keys) const {
    const Json* const options = member(body_, "options");
    std::vector<Field> found;
    for (const char* key : keys) {
      if (const Json* value = member(body_, key)) found.push_back({key, value});
      if (const Json* value = options ? member(*options, key) : nullptr) {
        found.push_back({std::string("options.") + key, value});
      }
    }
    return found;
  }

  static Field item_of(const Field& list, std::size_t index) {
    return {list.key + '[' + std::to_string(index) + ']', &(*list.value)[index]};
  }

  /// SDKs send false for what was never set, so one true outweighs it.
  template <class Keys>
  std::optional<bool> flag(const Keys& keys) {
    std::optional<bool> any;
    for (const Field& field : fields(keys)) {
      if (field.value->is_boolean()) {
        any = any.value_or(false) || field.value->template get<bool>();
      } else {
        refuse(field, "must be true or false");
      }
    }
    return any;
  }

  std::size_t count(const Field& field, const char* or_else = "") {
    const auto number = natural_number<std::size_t>(*field.value);
    if (!number) refuse(field, std::string("must be a whole number from 0 to 2^63 - 1") + or_else);
    return number.value_or(0);
  }

  /// Whether one more of the request's own stops is within the limits.
  bool has_room(const Field& field, std::size_t stops, std::size_t symbols) {
    if (stops > limits_.max_stops) {
      refuse(field, "that is past the limit of " + std::to_string(limits_.max_stops) + " stops");
    } else if (symbols > limits_.max_symbols) {
      refuse(field,
             "that is past the limit of " + std::to_string(limits_.max_symbols) + " symbols");
    }
    return !error_;
  }

  template <class Symbol>
  void add_stops(const std::vector<Field>& source, std::vector<View<Symbol>> stops,
                 StopSet<Symbol>& set) {
    if (error_ || stops.empty()) return;  // and the defaults' tables stay shared
    stops.insert(stops.begin(), set.begin(), set.end());
    Expected<StopSet<Symbol>> all = StopSet<Symbol>::try_build(stops);
    if (!all)
      return refuse(source.back(),
                    std::string("with the server's own stops: ") + all.error().what());
    set = std::move(all).value();
  }

  void read_stop_strings() {
    const std::vector<Field> found = fields(stop_keys);
    std::vector<std::string_view> stops;
    std::size_t symbols = 0;
    const auto add = [&](const Field& field, const char* wanted) {
      if (!field.value->is_string()) return refuse(field, wanted);
      const std::string_view stop = field.value->template get_ref<const std::string&>();
      if (!stop.empty() && has_room(field, stops.size() + 1, symbols += stop.size()))
        stops.push_back(stop);
    };
    for (const Field& field : found) {
      if (!field.value->is_array()) add(field, "must be a string or a list of strings");
      for (std::size_t index = 0; !error_ && field.value->is_array() && index < field.value->size();
           ++index) {
        add(item_of(field, index), "must be a string");
      }
    }
    add_stops<char>(found, std::move(stops), rules_.stop_strings);
  }

  void read_stop_ids() {
    const std::vector<Field> found = fields(stop_id_keys);
    std::vector<Token> ids;
    for (const Field& field : found) {
      if (!field.value->is_array()) refuse(field, "must be a list of token ids");
      for (std::size_t index = 0; !error_ && index < field.value->size(); ++index) {
        const Field item = item_of(field, index);
        const std::optional<Token> id = natural_number<Token>(*item.value);
        if (!id)
          refuse(item, "must be a token id: a whole number, not negative, within the id type");
        if (id && has_room(item, ids.size() + 1, ids.size() + 1)) ids.push_back(*id);
      }
    }
    std::vector<View<Token>> stops;
    stops.reserve(ids.size());
    for (const Token& id : ids) stops.emplace_back(&id, 1);
    add_stops<Token>(found, std::move(stops), rules_.stop_tokens);
  }

  void read_budget() {
    std::optional<Field> cap;
    for (const Field& field : fields(cap_keys)) {
      if (whole_number(*field.value) == -1) continue;
      const std::size_t tokens = count(field, ", or -1");
      if (cap) continue;
      cap = field;
      rules_.max_tokens = tokens;
    }
    const std::vector<Field> minimums = fields(minimum_keys);
    for (auto field = minimums.rbegin(); field != minimums.rend(); ++field)
      rules_.min_tokens = count(*field);

    if (!rules_.max_tokens || rules_.min_tokens <= *rules_.max_tokens) return;
    if (!minimums.empty()) {
      refuse(minimums[0], "must not be above " + (cap ? cap->key : "the server's max_tokens") +
                              ", which is " + std::to_string(*rules_.max_tokens));
    } else if (cap) {
      refuse(*cap, "must not be below the server's min_tokens, which is " +
                       std::to_string(rules_.min_tokens));
    }
  }

  void read_repetition(const Field& field) {
    if (!field.value->is_object()) return refuse(field, "must be an object");
    const Json zero = 0;
    const auto part = [&](const char* key) {
      const Json* const value = member(*field.value, key);
      return Field{field.key + '.' + key, value ? value : &zero};
    };
    const Field least = part("min_pattern_size");
    const Field most = part("max_pattern_size");
    const Field copies = part("min_count");
    const Repetition rule{(std::max<std::size_t>)(count(least), 1), count(most), count(copies)};
    if (rule.max_period == 0) return rules_.repetition.reset();
    if (rule.max_period > limits_.max_period) {
      refuse(most, "that is past the limit of " + std::to_string(limits_.max_period));
    }
    if (rule.min_period > rule.max_period) {
      refuse(least,
             "must not be above max_pattern_size, which is " + std::to_string(rule.max_period));
    }
    if (copies.value == &zero) refuse(field, "min_count is missing");
    if (rule.count < 2) refuse(copies, "must be at least 2");
    rules_.repetition = rule;
  }

  const Json& body_;
  Limits limits_;
  Rules<Token> rules_;
  std::optional<Error> error_;
};

}  // namespace tokenstop::detail
