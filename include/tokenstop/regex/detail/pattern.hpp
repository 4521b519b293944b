#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "../../base/limits.hpp"
#include "cost.hpp"

namespace tokenstop::detail::regex {

/// The leftmost place at which a pattern matches, or still may.
struct Candidate {
  enum State { None, Open, Matched, TooCostly, OutOfMemory };

  State state;
  std::size_t start = 0, end = 0;
};

/// Partial: more text may follow. Whole: none will. FirstStart: as Whole, for one start alone.
enum class Search { Partial, Whole, FirstStart };

/// One compiled pattern. It is immutable, so threads share it.
class Pattern {
 public:
  /// PCRE2 interprets what does not fit in `jit_bytes`. A call makes the JIT read it all again.
  Pattern(Owned<pcre2_code_8> code, Metered metered, const Items& items, std::size_t& jit_bytes)
      : code_(std::move(code)), steps_(std::move(metered.steps)), literal_(metered.literal, 0, 3) {
    const std::size_t calls = copies_of(Item::Call, items);
    const auto bytes = pattern_info<std::size_t>(code_.get(), PCRE2_INFO_SIZE);
    if (bytes * (1 + calls) <= jit_bytes) {
      jit_bytes -= bytes * (1 + calls);
      pcre2_jit_compile_8(code_.get(), PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
    }
    if (pattern_info<std::size_t>(code_.get(), PCRE2_INFO_JITSIZE) == 0) slowdown_ = 3;
    const auto captures = pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT);
    per_step_ = 14 + 3 * captures + metered.unseen + (calls != 0 ? bytes / 4 : 0);
    per_step_ += slowdown_ > 1 ? items.size() : items.size() / 8;  // going through the brackets
  }

  /// One PCRE2 search from `from`, paid for out of `budget`. Earlier text is for look-behind.
  Candidate search(std::string_view text, std::size_t from, Search search, Work& budget) const {
    if (const std::string_view rest = text.substr(from); search != Search::Partial) {
      const auto found = std::search(rest.begin(), rest.end(), literal_.begin(), literal_.end());
      budget -= 2 * (found - rest.begin());
      if (found == rest.end() && budget >= 0) return {Candidate::None, text.size(), text.size()};
    }
    thread_local Scratch scratch;
    if (!scratch.prepare()) return {Candidate::OutOfMemory};

    Progress progress{*this, budget, from, search == Search::FirstStart ? from : text.size()};
    pcre2_set_callout_8(scratch.context.get(), take_step, &progress);
    const auto options = PCRE2_NO_UTF_CHECK | (search == Search::Partial ? PCRE2_PARTIAL_HARD : 0);
    const int status = pcre2_match_8(code_.get(), code_units(text), text.size(), from, options,
                                     scratch.data.get(), scratch.context.get());
    progress.pay(100 + progress.per_byte * (text.size() - progress.position));
    budget = progress.budget;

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
    static constexpr std::uint32_t max_groups = Limits::most().max_pattern_bytes / 2 + 1;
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
    std::size_t position, last_start;  // in the text: of the last step, and the last start to try
    std::size_t per_byte = 1;          // of the last step
    std::array<std::pair<std::size_t, std::size_t>, max_repeats + 1> runs{};  // each repeat's last

    void pay(std::size_t cost) { budget -= static_cast<Work>(pattern.slowdown_ * cost); }
  };

  static int take_step(pcre2_callout_block_8* block, void* data) {
    auto& progress = *static_cast<Progress*>(data);
    const Step& step = progress.pattern.steps_[block->callout_number];
    const std::size_t position = block->current_position;
    // What a failed item read is never reported, so the most that it can read is paid first.
    std::size_t ahead = step.least;
    for (std::size_t group = 1; step.reads_capture && group < block->capture_top; ++group) {
      const std::size_t* bounds = block->offset_vector + 2 * group;
      if (bounds[0] < bounds[1]) ahead = (std::max)(ahead, step.least * (bounds[1] - bounds[0]));
    }
    const std::size_t behind = position > progress.position ? position - progress.position : 1;
    progress.pay(progress.pattern.per_step_ + step.per_byte_before * behind +
                 step.per_byte * (std::min)(ahead, block->subject_length - position));
    if (progress.pattern.slowdown_ > 1) progress.pay(4 * step.brackets);
    progress.position = position;
    progress.per_byte = (std::max<std::size_t>)(step.per_byte, 1);
    if (progress.budget < 0) return PCRE2_ERROR_CALLOUT;
    if (block->start_match > progress.last_start) return PCRE2_ERROR_NOMATCH;

    // Once the `.+` of `(.+)END` has led to no match, it leads to none from anywhere in the run
    // that it read. Trying it there again is quadratic.
    std::size_t& reached = progress.runs[step.leaves].second;
    if (step.leaves != 0 && reached < position) reached = position;
    if (step.enters == 0) return 0;
    auto& run = progress.runs[step.enters];
    if (run.first <= position && position < run.second) return 1;  // fail here, and backtrack
    run = {position, position};
    return 0;
  }

  Owned<pcre2_code_8> code_;
  std::vector<Step> steps_;
  std::string literal_;                      // a few bytes that every match has
  std::size_t per_step_ = 0, slowdown_ = 1;  // the interpreter is slower than the JIT
};

}  // namespace tokenstop::detail::regex
