#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "../../limits.hpp"
#include "cost.hpp"
#include "items.hpp"
#include "pcre2.hpp"

namespace tokenstop::detail::regex {

/// The leftmost place at which a pattern matches, or still may.
struct Candidate {
  enum State { None, Open, Matched, TooCostly, OutOfMemory };

  State state;
  std::size_t start = 0;
  std::size_t end = 0;
};

/// One compiled pattern. It is immutable, so threads share it.
class Pattern {
 public:
  Pattern(std::string_view source, Owned<pcre2_code_8> code, const std::vector<Item>& items)
      : code_(with_jit(std::move(code))),
        costs_(source, code_.get(), items),
        leading_repeat_(leading_repeat(items)) {}

  /// One PCRE2 search from `from`, paid for out of `budget`. Earlier text is for look-behind.
  Candidate search(std::string_view text, std::size_t from, bool ended, Work& budget) const {
    thread_local Scratch scratch;
    if (!scratch.prepare()) return {Candidate::OutOfMemory};

    Progress progress{*this, budget - Costs::per_search, from};
    pcre2_set_callout_8(scratch.context.get(), before_item, &progress);
    const int status = pcre2_match_8(code_.get(), code_units(text), text.size(), from,
                                     PCRE2_NO_UTF_CHECK | (ended ? 0 : PCRE2_PARTIAL_HARD),
                                     scratch.data.get(), scratch.context.get());
    budget = progress.budget;
    if (status < 0) budget -= costs_.of_bytes(text.size() - progress.position);

    const std::size_t* found = pcre2_get_ovector_pointer_8(scratch.data.get());
    if (status == PCRE2_ERROR_NOMEMORY) return {Candidate::OutOfMemory};
    if (budget < 0) return {Candidate::TooCostly};
    if (status >= 0) return {Candidate::Matched, found[0], found[1]};
    if (status == PCRE2_ERROR_PARTIAL) return {Candidate::Open, found[0], text.size()};
    if (status == PCRE2_ERROR_NOMATCH) return {Candidate::None, text.size(), text.size()};
    return {Candidate::TooCostly};  // the stack or the heap reached its limit
  }

 private:
  /// What PCRE2 writes to in a search. A thread has one, so a row owns no memory of PCRE2's.
  struct Scratch {
    static constexpr std::uint32_t max_groups = Limits().max_pattern_bytes / 2 + 1;
    static constexpr std::uint32_t max_kib = 1024;

    Owned<pcre2_match_data_8> data;
    Owned<pcre2_jit_stack_8> stack;  // null where PCRE2 has no JIT
    Owned<pcre2_match_context_8> context;

    bool prepare() {
      if (context) return true;
      data.reset(pcre2_match_data_create_8(max_groups, nullptr));
      stack.reset(pcre2_jit_stack_create_8(32768, std::size_t{max_kib} * 1024, nullptr));
      if (data) context.reset(pcre2_match_context_create_8(nullptr));
      if (!context) return false;
      pcre2_jit_stack_assign_8(context.get(), nullptr, stack.get());
      pcre2_set_heap_limit_8(context.get(), max_kib);
      return true;
    }
  };

  struct Progress {
    const Pattern& pattern;
    Work budget;
    std::size_t position;        // in the text, at the last item
    std::size_t repeat_end = 0;  // the furthest that the leading repeat has read
  };

  /// Positions in the pattern.
  struct LeadingRepeat {
    std::size_t item;
    std::size_t next_item;
  };

  static int before_item(pcre2_callout_block_8* step, void* data) {
    constexpr int go_on = 0;
    constexpr int fail_here = 1;
    auto& progress = *static_cast<Progress*>(data);
    const Costs& costs = progress.pattern.costs_;
    const std::size_t position = step->current_position;
    if (position > progress.position)
      progress.budget -= costs.of_bytes(position - progress.position);
    progress.position = position;
    progress.budget -= costs.of_step(*step);
    if (progress.budget < 0) return PCRE2_ERROR_CALLOUT;

    // Once `.+END` has failed on a line, it fails from every later start in that line. Trying them
    // all is quadratic, and would put an ordinary pattern over budget on an ordinary paragraph.
    if (const auto& repeat = progress.pattern.leading_repeat_) {
      if (step->pattern_position == repeat->item && position < progress.repeat_end)
        return fail_here;
      if (step->pattern_position == repeat->next_item) {
        progress.repeat_end = (std::max)(progress.repeat_end, position);
      }
    }
    return go_on;
  }

  /// A first item such as `.+`, `\w*?` or `[^\n]*`, unless a call may enter it again.
  static std::optional<LeadingRepeat> leading_repeat(const std::vector<Item>& items) {
    const auto is = [](Item::Kind kind) { return [=](const Item& it) { return it.kind == kind; }; };
    const auto first = std::find_if_not(items.begin(), items.end(), is(Item::Flags));
    if (items.end() - first < 2 || first->kind != Item::Other) return std::nullopt;
    if (std::any_of(first, items.end(), is(Item::Call))) return std::nullopt;

    const std::string_view text = first->text;
    const std::size_t quantifier =
        begins_with(text, ".")                                              ? 1
        : begins_with(text, "[")                                            ? text.rfind(']') + 1
        : begins_with_any(text, {"\\w", "\\W", "\\s", "\\S", "\\d", "\\D"}) ? 2
                                                                            : 0;
    if (!begins_with_any(text.substr(quantifier), {"*", "+"})) return std::nullopt;
    return LeadingRepeat{first->position, first[1].position};
  }

  /// Where that fails, PCRE2 interprets the pattern.
  static Owned<pcre2_code_8> with_jit(Owned<pcre2_code_8> code) {
    pcre2_jit_compile_8(code.get(), PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
    return code;
  }

  Owned<pcre2_code_8> code_;
  Costs costs_;
  std::optional<LeadingRepeat> leading_repeat_;
};

}  // namespace tokenstop::detail::regex
