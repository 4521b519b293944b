#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../base/detail/compiler.hpp"
#include "../../base/detail/scope_exit.hpp"
#include "../../match/detail/cursor.hpp"
#include "../delta.hpp"
#include "../reason.hpp"
#include "../rules.hpp"
#include "held_output.hpp"
#include "repetition_detector.hpp"
#include "text_stages.hpp"
#include "thinking_budget.hpp"

namespace tokenstop::detail {

/// All that a Stream does:
///
///     token -> id rules -> markers -> stop strings -> finders -> held output -> Delta
///
/// `offer` first gets all the memory that a token can need, and only then changes anything.
/// So a failed allocation leaves the row as it was, and releasing and ending cannot fail.
template <class Token, class Payload>
class Pipeline {
 public:
  /// `rules` have been checked. If this throws, the row is left ended and with no rules.
  void assign(const Rules<Token>& rules) {
    held_.reset(false, nullptr, 0);
    has_rules_ = false;
    fast_until_ = 0;
    reason_ = Reason::Error;
    rules_ = rules;
    text_.assign(rules_);
    list_masked();
    if (const MarkerStage start = rules_.markup ? start_of(*rules_.markup) : MarkerStage();
        start.origin() != 0) {
      held_.reserve_markers(start.most_markers_left(start.origin()));
    }
    has_rules_ = true;
    restart();
  }

  void restart() noexcept {
    if (!has_rules_) return;
    text_.restart(rules_);
    held_.reset(rules_.raw_bytes, text_.markers().section(), text_.markers().origin());
    sequences_ = cursor_on(rules_.stop_tokens);
    repetition_.reset();
    budget_ = {};
    sampled_ = sampled_at_release_ = reasoning_tokens_ = 0;
    reason_.reset();
    is_ending_released_ = false;
    fast_until_ = fast_path_limit();
    if (rules_.max_tokens == std::size_t{0}) end(Reason::Length);
  }

  TOKENSTOP_DETAIL_INLINE void offer(Token id, std::string_view piece, Payload&& payload) {
    if (!try_fast_path(id, piece, payload)) apply_rules(id, piece, payload);
  }

  /// Ends the row, unless a stop that was waiting in undecided bytes does so first.
  ///
  /// Take the sequence [7, 8] and the tokens 6 "a", 7 "<t", 8 "x". The 8 is dropped when it comes,
  /// before any stage reads it. The markers have read "<t" and hold it, so the 7 stays until they
  /// have been flushed, and only then is dropped too.
  void end(Reason reason) noexcept {
    text_.flush(held_, rules_, reason);
    reason_ = text_.reason().value_or(reason);
    if (reason_ == Reason::StopTokens && !rules_.include_stop) {
      held_.drop_tokens(sequences_.match().size() - 1);
    }
    fast_until_ = 0;
  }

  TOKENSTOP_DETAIL_INLINE Delta<Token, Payload> release() noexcept {
    const Offset cut = reason_ ? held_.text().end() : text_.passed();
    auto [text, tokens] = held_.release(cut, reason_ || rules_.include_stop ? 0 : sequences_.hold(),
                                        !reason_ && text_.holds_hidden());
    const PartSplitter& parts = held_.parts();
    const bool is_last = reason_ && !std::exchange(is_ending_released_, true);
    // Every member is given here: GCC takes longer to zero a Delta than a push takes.
    return {text,
            tokens.ids,
            tokens.payloads,
            sampled_ - std::exchange(sampled_at_release_, sampled_),
            sampled_,
            is_last ? reason_ : std::nullopt,
            is_last ? stop_string() : std::string_view(),
            is_last ? stop_tokens() : Span<const Token>(),
            parts.entries(),
            parts.exist() ? tokens.channels : Span<const Channel>(),
            reasoning_tokens_,
            parts.has_tool_call(),
            parts.markers(),
            parts.segments()};
  }

  /// For a row that has ended, and of which only the counts and the rules are still read.
  void free_buffers() noexcept { held_.free_buffers(); }

  const Rules<Token>& rules() const noexcept { return rules_; }
  std::optional<Reason> reason() const noexcept { return reason_; }
  std::size_t sampled() const noexcept { return sampled_; }
  std::size_t emitted() const noexcept { return held_.emitted(); }
  std::size_t reasoning_tokens() const noexcept { return reasoning_tokens_; }
  Channel channel() const noexcept { return text_.markers().channel(); }
  bool is_budget_spent() const noexcept { return budget_.is_spent(); }

  Span<const Token> masked(bool is_armed) const noexcept {
    if (!is_armed) return masked_;
    const bool owes_answer = channel() == Channel::Reasoning && !text_.has_called();
    return rules_.must_answer && owes_answer ? rules_.eos : Span<const Token>();
  }
  Span<const Token> to_force() const noexcept {
    return budget_.to_force(rules_.closing_tokens,
                            held_.text().end() - text_.markers().span_begin());
  }

  std::string_view stop_string() const noexcept {
    if (reason_ != Reason::StopString) return {};
    return text_.reason() ? text_.stop_string() : hidden_stop_;
  }

  Span<const Token> stop_tokens() const noexcept {
    if (reason_ == Reason::Eos) return {&eos_id_, 1};
    return reason_ == Reason::StopTokens ? sequences_.match() : Span<const Token>();
  }

  std::string_view message() const noexcept {
    if (!has_rules_) return "the stream has no rules: it was moved from, or its reset failed";
    return reason_ == Reason::Error ? text_.message() : std::string_view();
  }

 private:
  using Scan = typename TextStages<Token, Payload>::Scan;

  /// A token, and what its id makes of its piece.
  struct Sample {
    Token id;
    bool is_armed;
    bool is_eos;
    std::string_view hidden_piece;  // empty unless it is hidden, and may be a marker or a stop
    std::string_view text;          // what it adds to the row's text
    Channel channel;                // unless it turns out to be a marker or dropped blanks
  };

  /// Most tokens are text about which no rule has anything to say. They are only added.
  TOKENSTOP_DETAIL_INLINE bool try_fast_path(Token id, std::string_view piece, Payload& payload) {
    if (sampled_ >= fast_until_ || is_eos(id) || rules_.hidden.contains(id)) return false;
    if (!rules_.closing_tokens.empty() && id == rules_.closing_tokens[0]) return false;
    Cursor<Token> sequences = sequences_;
    sequences.step(id);
    if (sequences.matched()) return false;
    const Scan scan = text_.scan(piece, held_.room(piece.size()));
    if (!scan.is_plain()) return false;
    add(id, payload, channel(), piece.size(), scan.is_ascii);
    sequences_ = sequences;
    text_.skip(held_, scan);
    return true;
  }

  /// The count of tokens up to which only the ids and the text themselves can matter.
  std::size_t fast_path_limit() const noexcept {
    const bool may_force = channel() == Channel::Reasoning || budget_.has_begun_closing();
    const bool reads_every_id = rules_.repetition || (may_close_thinking() && may_force);
    if (reads_every_id || sampled_ < rules_.min_tokens || !text_.is_idle()) return 0;
    return rules_.max_tokens.value_or(SIZE_MAX) - 1;
  }

  /// Takes any token. This is the order of the rules.
  TOKENSTOP_DETAIL_NOINLINE void apply_rules(Token id, std::string_view piece, Payload& payload) {
    if (reason_) return;
    const Sample sample = classify(id, piece);
    const Scan scan = text_.scan(sample.text, held_.room(sample.text.size()));
    text_.reserve(held_, sample.text.size(), sample.hidden_piece);
    if (rules_.repetition) repetition_.reserve();
    const Offset begin = held_.text().end();
    const bool was_reasoning = channel() == Channel::Reasoning;
    add(id, payload, sample.channel, sample.text.size(), scan.is_ascii);

    // Nothing fails from here on.
    if (!sample.is_armed) text_.disarm_before(held_.text().end());
    if (may_close_thinking()) budget_.push(id, sample.text, rules_.closing_tokens);
    sequences_.step(id);
    std::optional<Reason> reason = sample.is_armed ? apply_id_rules(sample) : std::nullopt;

    if (!sample.hidden_piece.empty() && (reason != Reason::StopTokens || rules_.include_stop)) {
      text_.read_hidden(held_, rules_, sample.hidden_piece, begin, sample.is_armed,
                        reason.has_value());
    }
    text_.read(held_, rules_);
    if (text_.reason()) reason = text_.reason();

    if (!reason && ends_by_repeating(sample, was_reasoning)) reason = Reason::Repetition;
    if (!reason && rules_.max_tokens == sampled_) reason = Reason::Length;
    fast_until_ = fast_path_limit();
    if (reason) end(*reason);
  }

  bool is_eos(Token id) const noexcept {
    for (const Token eos : rules_.eos) {
      if (eos == id) return true;
    }
    return false;
  }

  Sample classify(Token id, std::string_view piece) const noexcept {
    const bool is_armed = sampled_ >= rules_.min_tokens;
    const bool is_eos = this->is_eos(id);
    if (is_eos && !rules_.include_eos) piece = {};
    if (!rules_.hidden.contains(id)) return {id, is_armed, is_eos, {}, piece, channel()};
    if (is_eos && !is_armed) piece = {};

    // What it is depends on the section, which it may itself change by ending a wait.
    MarkerStage ahead = text_.markers();
    if (ahead.section() && !piece.empty()) ahead.skim(held_.text().all(), {Sequel::Hidden, piece});
    const bool is_marker = ahead.find_hidden(piece) != nullptr;
    // Call formats use special tokens as punctuation.
    if (ahead.channel() == Channel::ToolCall && !is_marker && !is_eos) {
      return {id, is_armed, is_eos, piece, piece, Channel::ToolCall};
    }
    return {id, is_armed, is_eos, piece, {}, Channel::Hidden};
  }

  /// The last step that can fail.
  TOKENSTOP_DETAIL_INLINE void add(Token id, Payload& payload, Channel channel, std::size_t length,
                                   bool is_ascii) {
    // A payload that throws while the held ones are moved takes them with it.
    const ScopeExit end_if_damaged([this] {
      if (std::is_nothrow_move_constructible_v<Payload> || !held_.lost_payloads()) return;
      held_.drop_tokens(held_.tokens());
      reason_ = Reason::Error;
      fast_until_ = 0;
    });
    held_.add(id, std::move(payload), channel, length, is_ascii);
    ++sampled_;
    reasoning_tokens_ += this->channel() == Channel::Reasoning ? 1U : 0U;
  }

  /// If the token itself ends the row, gives the reason, and drops it unless the result keeps it.
  std::optional<Reason> apply_id_rules(const Sample& sample) noexcept {
    if (sample.is_eos) {
      eos_id_ = sample.id;
      end_text_before(sample, rules_.include_eos);
      return Reason::Eos;
    }
    if (sequences_.matched()) {
      end_text_before(sample, rules_.include_stop);
      return Reason::StopTokens;
    }
    hidden_stop_ = stop_equal_to(rules_.stop_strings, sample.hidden_piece);
    if (hidden_stop_.empty()) return std::nullopt;
    end_text_before(sample, rules_.include_stop);
    return Reason::StopString;
  }

  void end_text_before(const Sample& last, bool is_kept) noexcept {
    text_.end_stops_at(held_.text().end() - last.text.size());
    if (!is_kept) held_.drop_tokens(1);
  }

  bool may_close_thinking() const noexcept {
    return rules_.max_reasoning_tokens || (rules_.must_answer && !rules_.closing_tokens.empty());
  }

  /// In a row that must answer, a loop in the thinking spends the budget instead.
  bool ends_by_repeating(const Sample& sample, bool was_reasoning) noexcept {
    if (!rules_.repetition) return false;
    const bool repeats = repetition_.push(sample.id, *rules_.repetition) && sample.is_armed;
    if (!rules_.must_answer || rules_.closing_tokens.empty()) return repeats;
    if (channel() == Channel::Reasoning) {
      if (repeats) budget_.spend();
      return false;
    }
    if (was_reasoning) repetition_.reset();
    return repeats && !was_reasoning;
  }

  void list_masked() {
    masked_.clear();
    if (rules_.min_tokens == 0) return;
    masked_ = rules_.eos;
    for (const Span<const Token> stop : rules_.stop_tokens) {
      if (stop.size() == 1) masked_.push_back(stop[0]);
    }
    std::sort(masked_.begin(), masked_.end());
    masked_.erase(std::unique(masked_.begin(), masked_.end()), masked_.end());
  }

  Rules<Token> rules_;  // it keeps alive the tables that the cursors and the views point into
  bool has_rules_ = false;
  std::vector<Token> masked_;

  std::size_t sampled_ = 0;
  std::size_t fast_until_ = 0;  // see `fast_path_limit`
  std::size_t sampled_at_release_ = 0;
  std::size_t reasoning_tokens_ = 0;
  Cursor<Token> sequences_;
  TextStages<Token, Payload> text_;
  RepetitionDetector<Token> repetition_;
  ThinkingBudget<Token> budget_;
  HeldOutput<Token, Payload> held_;

  std::optional<Reason> reason_ = Reason::Error;
  bool is_ending_released_ = false;
  Token eos_id_{};
  std::string_view hidden_stop_;
};

}  // namespace tokenstop::detail
