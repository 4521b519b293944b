#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../base/error.hpp"
#include "../stream/delta.hpp"
#include "../stream/markup.hpp"
#include "../stream/rules.hpp"

namespace tokenstop::testing {

using Token = std::int32_t;

/// One token as a model gives it.
struct Sample {
  Token id = 0;
  std::string piece = {};
  float logprob = 0;  ///< filled in by ScriptedModel
};

/// A Markup as plain data, for a loop that does not use tokenstop.
struct PlainMarkup {
  using Marker = Markup::Marker;
  using Section = Markup::Section;

  std::string start;
  std::vector<Section> sections;
  std::string prefill = {};  ///< what the assistant has written already; none of it is released

  /// Throws Error if there is none of that name.
  const Section& section(const std::string& name) const {
    for (const Section& candidate : sections) {
      if (candidate.name == name) return candidate;
    }
    tokenstop::detail::raise(Error("PlainMarkup: there is no section named " + name));
  }
};

/// Rules with the stops as plain lists, in their order, for a loop that does not use tokenstop.
struct PlainRules {
  std::vector<Token> eos;
  std::vector<std::vector<Token>> stop_tokens;
  std::vector<std::string> stop_strings;
  std::optional<std::size_t> max_tokens;
  std::size_t min_tokens = 0;
  bool include_eos = false;
  bool include_stop = false;
  bool raw_bytes = false;
  std::optional<Repetition> repetition;
  std::optional<PlainMarkup> markup = {};
  std::vector<Token> hidden = {};
  std::optional<std::size_t> max_reasoning_tokens = {};
  std::vector<Token> closing_tokens = {};
  bool must_answer = false;

  /// The same rules for a Stream or a BatchDecodeLoop.
  template <class Id = Token>
  Rules<Id> rules() const {
    const auto converted = [](const std::vector<Token>& tokens) {
      std::vector<Id> ids;
      ids.reserve(tokens.size());
      for (const Token id : tokens) ids.push_back(static_cast<Id>(id));
      return ids;
    };
    Rules<Id> all;
    all.eos = converted(eos);
    all.stop_tokens = stop_tokens;
    all.stop_strings = stop_strings;
    all.max_tokens = max_tokens;
    all.min_tokens = min_tokens;
    all.include_eos = include_eos;
    all.include_stop = include_stop;
    all.raw_bytes = raw_bytes;
    all.repetition = repetition;
    if (markup) all.markup = Markup(markup->start, markup->sections);
    if (markup && !markup->prefill.empty()) {
      all.markup = all.markup->with_prefill(markup->prefill).value();
    }
    all.must_answer = must_answer;
    all.hidden = converted(hidden);
    all.max_reasoning_tokens = max_reasoning_tokens;
    all.closing_tokens = converted(closing_tokens);
    return all;
  }
};

/// One row: its rules, and what the model says.
struct Script : PlainRules {
  std::vector<Sample> samples;
  std::vector<std::size_t> steps;  ///< how many tokens each step offers; one, past the list's end
  std::optional<std::size_t> hang_up_at;  ///< from this step on (from 1), callbacks return false
  /// What came before the samples. The stops, EOS and markers of earlier turns change nothing.
  std::vector<Sample> prompt = {};
  /// The template's markers for this turn. `prompt` ends in them and then in the markup's
  /// `prefill`, and the markup's `start` is where they leave off.
  std::string generation_prompt = {};

  std::size_t width_of_step(std::size_t index) const {
    return index < steps.size() ? steps[index] : 1;
  }
};

/// The rows of one batch. Within a scenario, an id always has the same piece.
struct Scenario {
  std::string name;
  std::vector<Script> rows;
};

/// What one step releases, and where it leaves the row.
struct Step {
  std::string text;
  std::vector<Token> tokens;
  std::size_t consumed = 0;
  std::vector<Part> parts = {};        ///< with a markup: what each part gained
  std::vector<Channel> channels = {};  ///< with a markup: one per token
  std::size_t reasoning_tokens = 0;    ///< so far
  std::vector<Token> forced = {};      ///< the ids that the engine must take next
};

struct Outcome : Result<Token> {
  /// One per step taken, and one more, which consumed nothing, if no step ended the row.
  std::vector<Step> steps;

  std::size_t steps_taken() const { return steps.size() - (steps.back().consumed == 0 ? 1 : 0); }
};

}  // namespace tokenstop::testing
