#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/error.hpp"
#include "../../base/limits.hpp"
#include "../../json/detail/field.hpp"
#include "../../json/detail/parse.hpp"
#include "../../json/detail/value.hpp"
#include "../../stream/finder.hpp"
#include "../../stream/rules.hpp"
#include "request_keys.hpp"

namespace tokenstop::detail {

using RegexCompiler =
    std::function<Expected<Finder>(const std::vector<std::string>& patterns, const Limits&)>;

/// Lays one request over a copy of the defaults. It reads on after an error, and keeps the first.
template <class Token, class Json>
class RequestReader {
 public:
  RequestReader(const Json& body, Rules<Token> defaults, const Limits& limits)
      : body_(body, "the body", &error_), limits_(in_force(limits)), rules_(std::move(defaults)) {}

  Expected<Rules<Token>> read(const RegexCompiler& compile_regex) && {
    if (const Field options = body_.object().at("options")) options.object();
    for (const std::string_view name : request_wrappers) {
      if (Field wrapper = body_.at(name); wrapper.is_object())
        objects_.push_back(std::move(wrapper));
    }
    read_patterns(compile_regex);
    read_stops();
    read_length();
    read_thinking_budget();
    read_flags();
    if (const auto found = fields(Setting::Repetition); !found.empty()) read_repetition(found[0]);
    if (error_.get()) return *error_.get();
    return std::move(rules_);
  }

 private:
  using Field = JsonField<Json>;

  /// The request's own stops of one kind.
  template <class Symbol>
  struct NewStops {
    std::vector<std::vector<Symbol>> stops;
    std::size_t symbols = 0;
    Field source;  // the last
  };

  /// The keys of one setting that are present, in the order of the table.
  std::vector<Field> fields(Setting setting) const {
    std::vector<Field> found;
    for (const RequestKey& key : request_keys) {
      if (key.setting != setting) continue;
      for (const Field& object : objects_) {
        const Field parent = key.parent.empty() ? object : object.at(key.parent);
        if (Field field = parent.at(key.name)) found.push_back(std::move(field));
      }
    }
    return found;
  }

  /// SDKs send `usual` for what was never set, so one of the other value outweighs it.
  std::optional<bool> flag(Setting setting, bool usual) {
    std::optional<bool> value;
    for (const Field& field : fields(setting)) {
      const bool given = field.flag();
      if (!value || given != usual) value = given;
    }
    return value;
  }

  std::size_t count(const Field& field, const char* or_else = "") {
    const auto number = natural_number<std::size_t>(field.json());
    if (!number) field.refuse(std::string("must be a whole number from 0 to 2^63 - 1") + or_else);
    return number.value_or(0);
  }

  /// The first key of a cap that does not say "no cap". All of them are checked.
  Field first_cap(Setting setting) {
    Field first;
    for (const Field& field : fields(setting)) {
      const auto number = whole_number(field.json());
      const bool is_ollamas = is_named(field, "num_predict");
      if (number && (is_ollamas ? *number <= 0 : *number == -1)) continue;
      count(field, ", or -1");
      if (!first) first = field;
    }
    return first;
  }

  static bool is_named(const Field& field, std::string_view name) {
    return std::string_view(field.key()).substr(field.key().rfind('.') + 1) == name;
  }

  Token token_id(const Field& field) {
    const std::optional<Token> id = natural_number<Token>(field.json());
    if (!id) {
      field.refuse("must be a token id: a whole number, not negative, within the id type");
    } else if (limits_.vocabulary_size != 0 &&
               static_cast<std::uint64_t>(*id) >= limits_.vocabulary_size) {
      field.refuse("must be below the vocabulary's size, which is " +
                   std::to_string(limits_.vocabulary_size));
    }
    return id.value_or(0);
  }

  template <class Symbol>
  void add_stop(const Field& field, View<Symbol> stop, NewStops<Symbol>& added) {
    if (error_.get() || stop.empty()) return;
    const auto past = [&](std::size_t limit, const char* unit) {
      field.refuse("that is past the limit of " + std::to_string(limit) + unit);
    };
    added.symbols += stop.size();
    if (added.stops.size() == limits_.max_stops) return past(limits_.max_stops, " stops");
    if (added.symbols > limits_.max_symbols) return past(limits_.max_symbols, " symbols");
    added.stops.emplace_back(stop.begin(), stop.end());
    added.source = field;
  }

  template <class Symbol>
  void merge(const NewStops<Symbol>& added, StopSet<Symbol>& set) {
    if (error_.get() || added.stops.empty()) return;  // and the defaults' tables stay shared
    std::vector<View<Symbol>> stops(set.begin(), set.end());
    for (const auto& stop : added.stops) stops.emplace_back(stop.data(), stop.size());
    Expected<StopSet<Symbol>> all = StopSet<Symbol>::try_build(stops);
    if (!all)
      return added.source.refuse(std::string("with the server's own stops: ") + all.error().what());
    set = std::move(all).value();
  }

  void read_stops() {
    NewStops<char> strings;
    NewStops<Token> sequences;
    for (const Field& field : fields(Setting::Stops)) {
      if (!field.is_list() && !field.is_string())
        field.refuse("must be a string or a list of strings");
      const bool takes_ids = is_named(field, "stop_sequences");
      field.for_each([&](const Field& stop) {
        if (stop.is_string()) return add_stop(stop, stop.text(), strings);
        if (!takes_ids) return stop.refuse("must be a string");
        if (!stop.is_list()) return stop.refuse("must be a string or a list of token ids");
        std::vector<Token> ids;
        stop.for_each([&](const Field& id) { ids.push_back(token_id(id)); });
        add_stop(stop, ids, sequences);
      });
    }
    for (const Field& field : fields(Setting::StopIds)) {
      if (!field.is_list()) field.refuse("must be a list of token ids");
      field.for_each([&](const Field& id) { add_stop(id, std::vector{token_id(id)}, sequences); });
    }
    merge(strings, rules_.stop_strings);
    merge(sequences, rules_.stop_tokens);
  }

  void read_patterns(const RegexCompiler& compile_regex) {
    std::vector<std::string> patterns;
    Field source;
    for (const Field& field : fields(Setting::StopRegex)) {
      field.for_each([&](const Field& pattern) {
        if (pattern.is_string() && pattern.text().empty()) return;
        if (!compile_regex || rules_.raw_bytes)
          field.refuse("regular expressions are not supported as stops");
        if (!pattern.is_string()) pattern.refuse("must be a string");
        if (patterns.size() == limits_.max_patterns)
          field.refuse("that is past the limit of " + std::to_string(patterns.size()) +
                       " patterns");
        patterns.emplace_back(pattern.text());
        source = field;
      });
    }
    if (error_.get() || patterns.empty()) return;
    Expected<Finder> finder = compile_regex(patterns, limits_);
    if (!finder) return source.refuse(std::string("it cannot be used: ") + finder.error().what());
    rules_.finders.push_back(std::move(finder).value());
  }

  void read_length() {
    Field cap = first_cap(Setting::MaxTokens);
    if (cap) rules_.max_tokens = count(cap);
    if (rules_.max_tokens.value_or(SIZE_MAX) > limits_.max_tokens_ceiling) {
      rules_.max_tokens = limits_.max_tokens_ceiling;
      cap = {};  // it is now the server's
    }
    const std::vector<Field> minimums = fields(Setting::MinTokens);
    for (auto field = minimums.rbegin(); field != minimums.rend(); ++field)
      rules_.min_tokens = count(*field);

    if (!rules_.max_tokens || rules_.min_tokens <= *rules_.max_tokens) return;
    if (!minimums.empty()) {
      minimums[0].refuse("must not be above " + (cap ? cap.key() : "the server's max_tokens") +
                         ", which is " + std::to_string(*rules_.max_tokens));
    } else if (cap) {
      cap.refuse("must not be below the server's min_tokens, which is " +
                 std::to_string(rules_.min_tokens));
    }
  }

  void read_thinking_budget() {
    const Field budget = first_cap(Setting::ThinkingBudget);
    if (!budget || !rules_.markup) return;
    const auto& sections = rules_.markup->sections();
    const auto thinks = [](const auto& section) { return section.channel == Channel::Reasoning; };
    if (std::none_of(sections.begin(), sections.end(), thinks)) return;
    if (rules_.closing_tokens.empty())
      budget.refuse("the server cannot keep a thinking budget, as it has no closing_tokens");
    rules_.max_reasoning_tokens = count(budget);
  }

  void read_flags() {
    if (flag(Setting::IgnoreEos, false).value_or(false)) rules_.eos.clear();
    rules_.include_stop = flag(Setting::IncludeStop, false).value_or(rules_.include_stop);
    if (flag(Setting::SkipSpecialTokens, true).value_or(true)) return;
    rules_.hidden = {};
    if (rules_.include_stop) rules_.include_eos = true;  // the EOS is both special and a stop
  }

  void read_repetition(const Field& field) {
    if (!field.is_object()) return field.refuse("must be an object");
    const Field least = field.at("min_pattern_size");
    const Field most = field.at("max_pattern_size");
    const Field copies = field.at("min_count");
    const auto number = [&](const Field& part) { return part ? count(part) : 0; };
    const Repetition rule{(std::max<std::size_t>)(number(least), 1), number(most), number(copies)};
    if (rule.max_period == 0) return rules_.repetition.reset();
    if (rule.max_period > limits_.max_period) {
      most.refuse("that is past the limit of " + std::to_string(limits_.max_period));
    }
    if (rule.min_period > rule.max_period) {
      least.refuse("must not be above max_pattern_size, which is " +
                   std::to_string(rule.max_period));
    }
    if (!copies) field.refuse("min_count is missing");
    if (rule.count < 2) copies.refuse("must be at least 2");
    rules_.repetition = rule;
  }

  FirstError error_{"request"};
  Field body_;
  std::vector<Field> objects_ = {body_};  // in which keys are looked for
  Limits limits_;
  Rules<Token> rules_;
};

template <class Token, class Json, class = typename Json::value_t>
Expected<Rules<Token>> read_request(const Json& body, const Rules<Token>& defaults,
                                    const Limits& limits, const RegexCompiler& compile_regex) {
  return RequestReader<Token, Json>(body, defaults, limits).read(compile_regex);
}

template <class Token>
Expected<Rules<Token>> read_request(std::string_view body, const Rules<Token>& defaults,
                                    const Limits& limits, const RegexCompiler& compile_regex) {
  const Limits bounds = in_force(limits);
  const auto parsed = parse("request", body, bounds, RequestFilter(bounds));
  if (!parsed) return parsed.error();
  return read_request(parsed.value(), defaults, limits, compile_regex);
}

}  // namespace tokenstop::detail
