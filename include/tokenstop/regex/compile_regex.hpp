#pragma once

// Regular expressions as stops. Needs PCRE2: link tokenstop::regex, or -lpcre2-8.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "../base/detail/escape.hpp"
#include "../base/error.hpp"
#include "../base/limits.hpp"
#include "../stream/finder.hpp"
#include "detail/regex_finder.hpp"

namespace tokenstop {

/// A finder for the match that Perl or Python would find in the whole answer: the leftmost of all
/// the patterns, then the longest. Its copies share the compiled patterns, on any thread.
///
///     rules.finders.push_back(compile_regex({R"(\d{3}-\d{4})"}).value());
///
/// Patterns may come from a client. docs/parts.md lists what is refused, and the bound on work.
inline Expected<Finder> compile_regex(const std::vector<std::string>& patterns,
                                      const Limits& limits = {}) {
  namespace regex = detail::regex;
  using std::to_string;
  const Limits most = detail::in_force(limits);
  if (patterns.size() > most.max_patterns) {
    return Error("compile_regex: stop_regex has " + to_string(patterns.size()) +
                 " patterns; the limit is " + to_string(most.max_patterns));
  }

  auto shared = std::make_shared<regex::Patterns>();
  std::size_t caseless = 0;
  std::size_t calls = 0;
  std::size_t jit_bytes_left = regex::max_jit_bytes;
  for (const std::string& source : patterns) {
    const auto refuse = [&](const std::string& why) {
      return Error("compile_regex: stop_regex[" + to_string(shared->list.size()) + "], " +
                   detail::quote(detail::cut_short(source, 40)) + ", " + why);
    };
    if (source.size() > most.max_pattern_bytes) {
      return refuse("has " + to_string(source.size()) + " bytes; the limit is " +
                    to_string(most.max_pattern_bytes));
    }
    const regex::Items items = regex::ItemReader().read(source);
    if (items.empty()) return refuse("needs more memory than there is");
    calls += regex::copies_of(regex::Item::Call, items);
    if (calls > regex::max_calls) {
      return refuse("passes the limit of " + to_string(regex::max_calls) + " group calls");
    }
    for (const regex::Item& item : items) caseless += regex::caseless_characters(item);
    if (caseless > regex::max_caseless_characters) {
      return refuse("passes the limit of " + to_string(regex::max_caseless_characters) +
                    " characters in case-insensitive ranges");
    }
    const auto [code, error, error_offset] = regex::compile(source, regex::options_for(source));
    if (!code) {
      return refuse("is invalid at byte " + to_string(error_offset) + ": " +
                    regex::error_message(error));
    }
    if (const auto why = regex::refusal(code.get(), items)) return refuse(*why);

    const std::size_t look_behind = regex::pattern_info(code.get(), PCRE2_INFO_MAXLOOKBEHIND);
    regex::Metered metered(source, items, look_behind);
    regex::Compiled compiled = regex::compile(metered.source, regex::options_for(source));
    if (!compiled.code) return refuse("cannot be used: " + regex::error_message(compiled.error));
    shared->look_behind = (std::max)(shared->look_behind, look_behind);
    shared->list.emplace_back(std::move(compiled.code), std::move(metered), items, jit_bytes_left);
  }
  return Finder(regex::RegexFinder(std::move(shared)));
}

}  // namespace tokenstop
