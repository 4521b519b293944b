#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "../../reason.hpp"
#include "../profile.hpp"
#include "../scenario.hpp"
#include "reference_utf8.hpp"

namespace tokenstop::testing::detail {

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

/// One row, by the letter of the rules. It keeps all its input and searches it anew at each token,
/// so that it shares neither code nor method with the core.
class ReferenceRow {
 public:
  ReferenceRow(const PlainRules& rules, TieBreak tie_break) : rules_(rules), tie_break_(tie_break) {
    if (rules.max_tokens == std::size_t{0}) finish(Reason::Length);
  }

  void push(const Sample& sample) {
    const bool is_eos = contains(rules_.eos, sample.id);
    ids_.push_back(sample.id);
    if (!is_eos || rules_.include_eos) bytes_ += sample.piece;
    borders_.push_back(bytes_.size());

    if (ids_.size() > rules_.min_tokens) {
      if (is_eos) return end_at_tokens(Reason::Eos, {sample.id}, rules_.include_eos);
      if (const auto* sequence = completed_sequence()) {
        return end_at_tokens(Reason::StopTokens, *sequence, rules_.include_stop);
      }
      if (const auto match = completed_string()) {
        stop_string = bytes_.substr(match->start, match->end - match->start);
        reason = Reason::StopString;
        return show(ids_.size(), rules_.include_stop ? match->end : match->start);
      }
      if (repeats()) return finish(Reason::Repetition);
    }
    if (rules_.max_tokens == ids_.size()) return finish(Reason::Length);
    if (rules_.include_stop) return show(ids_.size(), bytes_.size());
    show(first_held_token(), first_held_byte());
  }

  void finish(Reason why) {
    reason = why;
    show(ids_.size(), bytes_.size());
  }

  // All that has been released so far.
  std::string text;
  std::vector<Token> tokens;
  std::optional<Reason> reason;
  std::string stop_string;
  std::vector<Token> stop_tokens;

 private:
  struct Range {
    std::size_t start, end;
  };
  static constexpr std::size_t npos = std::string::npos;

  /// Releases what lies before both a token and a byte.
  void show(std::size_t token, std::size_t cut) {
    tokens.clear();
    for (std::size_t k = 0; k < token; ++k) {
      if (borders_[k] < cut || borders_[k + 1] <= cut) tokens.push_back(ids_[k]);
    }
    text = bytes_.substr(0, (std::min)(cut, borders_[token]));
    if (!rules_.raw_bytes) text = decode(text).text;
  }

  void end_at_tokens(Reason why, const std::vector<Token>& stop, bool kept) {
    reason = why;
    stop_tokens = stop;
    show(ids_.size() - (kept ? 0 : stop.size()), bytes_.size());
  }

  bool ends_with(const std::vector<Token>& sequence, std::size_t count) const {
    return count <= ids_.size() && std::equal(ids_.end() - static_cast<std::ptrdiff_t>(count),
                                              ids_.end(), sequence.begin());
  }

  const std::vector<Token>* completed_sequence() const {
    const std::vector<Token>* best = nullptr;
    for (const auto& sequence : rules_.stop_tokens) {
      if (!ends_with(sequence, sequence.size())) continue;
      if (tie_break_ == TieBreak::ListOrder) return &sequence;
      if (!best || sequence.size() > best->size()) best = &sequence;
    }
    return best;
  }

  std::size_t first_held_token() const {
    std::size_t held = 0;
    for (const auto& sequence : rules_.stop_tokens) {
      for (std::size_t count = held + 1; count < sequence.size(); ++count) {
        if (ends_with(sequence, count)) held = count;
      }
    }
    return ids_.size() - held;
  }

  /// The stretches of text outside reasoning blocks. One that is still going on ends at npos.
  std::vector<Range> watched() const {
    if (!rules_.reasoning) return {{0, npos}};
    const auto& [open, close, starts_open] = *rules_.reasoning;
    const auto past = [&](const std::string& marker, std::size_t from) {
      const std::size_t found = bytes_.find(marker, from);
      return found == npos ? npos : found + marker.size();
    };
    const auto past_block = [&](std::size_t from) {
      return bytes_.find_first_not_of(" \t\r\n", past(rules_.reasoning->close, from));
    };
    std::vector<Range> stretches;
    for (std::size_t start = starts_open ? past_block(0) : 0; start != npos;) {
      stretches.push_back({start, past(open, start)});
      start = past_block(stretches.back().end);
    }
    return stretches;
  }

  std::optional<Range> completed_string() const {
    const std::size_t piece_start = borders_[ids_.size() - 1];
    std::vector<Range> matches;
    const std::vector<Range> stretches = watched();
    for (const std::string& stop : rules_.stop_strings) {
      for (const Range stretch : stretches) {
        for (auto at = bytes_.find(stop, stretch.start); at != npos;
             at = bytes_.find(stop, at + 1)) {
          const std::size_t end = at + stop.size();
          if (end > piece_start && end <= stretch.end) matches.push_back({at, end});
        }
      }
    }
    if (matches.empty()) return std::nullopt;
    return *std::min_element(matches.begin(), matches.end(), [&](Range a, Range b) {
      if (tie_break_ == TieBreak::FirstEnd)
        return std::tie(a.end, a.start) < std::tie(b.end, b.start);
      return tie_break_ == TieBreak::FirstStart && a.start < b.start;
    });
  }

  std::size_t first_held_byte() const {
    const std::vector<Range> stretches = watched();
    if (stretches.empty() || stretches.back().end != npos) return bytes_.size();
    for (std::size_t at = stretches.back().start; at < bytes_.size(); ++at) {
      const std::size_t length = bytes_.size() - at;
      for (const std::string& stop : rules_.stop_strings) {
        if (length < stop.size() && bytes_.compare(at, length, stop, 0, length) == 0) return at;
      }
    }
    return bytes_.size();
  }

  bool repeats() const {
    if (!rules_.repetition) return false;
    const auto [min_period, max_period, count] = *rules_.repetition;
    for (auto period = min_period; period <= (std::min)(max_period, ids_.size() / count);
         ++period) {
      const std::size_t first = ids_.size() - period * count;
      bool copies = true;
      for (std::size_t k = 0; k < period * count; ++k) {
        copies &= ids_[first + k] == ids_[first + k % period];
      }
      if (copies) return true;
    }
    return false;
  }

  const PlainRules& rules_;
  TieBreak tie_break_;
  std::vector<Token> ids_;
  std::string bytes_;
  std::vector<std::size_t> borders_ = {0};  // token k's piece is [borders_[k], borders_[k + 1])
};

}  // namespace tokenstop::testing::detail
