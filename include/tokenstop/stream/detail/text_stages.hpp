#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/compiler.hpp"
#include "../rules.hpp"
#include "finder_stage.hpp"
#include "held_output.hpp"
#include "joined_stops.hpp"
#include "marker_stage.hpp"
#include "run.hpp"
#include "stop_stage.hpp"

namespace tokenstop::detail {

/// The middle of a row's pipeline. Each stage reads what the one before has let through:
///
///     markers -> stop strings -> finders
///
/// The text itself stays in the HeldOutput, where the stages mark the parts and make the cut.
template <class Token, class Payload>
class TextStages {
 public:
  using Held = HeldOutput<Token, Payload>;

  /// What one pass over a piece shows, before anything is changed.
  struct Scan {
    /// Idle stages have nothing to say about such a piece, but where the stops' cursor now is.
    bool is_plain() const noexcept { return !may_end_stop && !has_watched_byte; }

    bool is_ascii;
    bool may_end_stop;
    bool has_watched_byte;
    std::uint32_t stop_node;
  };

  void assign(const Rules<Token>& rules) {
    joined_.assign(rules.stop_strings, rules.markup);
    finders_.clear();
    for (const Finder& finder : rules.finders) finders_.emplace_back(finder);
  }

  /// `rules` are those that were assigned.
  void restart(const Rules<Token>& rules) noexcept {
    markers_ = rules.markup ? start_of(*rules.markup) : MarkerStage();
    for (FinderStage& finder : finders_) finder.restart();
    restart_stops(rules, 0);
    joined_.restart();
    policy_ = {0, rules.include_stop};
    passed_ = markers_.origin();
    has_called_ = false;
    stops_end_ = ~Offset{0};
    reason_.reset();
    message_.clear();
  }

  const MarkerStage& markers() const noexcept { return markers_; }
  /// Whether a plain piece may be skipped. The finders and the joined stops must see every byte.
  bool is_idle() const noexcept {
    return finders_.empty() && joined_.empty() && markers_.is_idle() && !stops_.is_spelling();
  }
  /// Whether the newest hidden tokens may yet be a stop's or a marker.
  bool holds_hidden() const noexcept { return stops_.is_spelling() || markers_.is_waiting(); }
  /// The first byte that some stage holds.
  Offset passed() const noexcept {
    return policy_.include_stop ? passed_ : (std::min)(passed_, joined_.first_held());
  }
  /// Whether a marker has led into a tool call.
  bool has_called() const noexcept { return has_called_; }
  /// StopString or Error, once a stage has ended the row.
  std::optional<Reason> reason() const noexcept { return reason_; }
  std::string_view message() const noexcept { return message_; }

  std::string_view stop_string() const noexcept {
    // Each finder saw only the text before an earlier match, so the last match is the first cut.
    for (auto finder = finders_.rbegin(); finder != finders_.rend(); ++finder) {
      if (!finder->match().empty()) return finder->match();
    }
    return stop_string_;
  }

  /// Copies `piece` to `out`. The end of a loop over a piece is mispredicted, at more cost than
  /// its body, so all that most tokens need is done in this one.
  TOKENSTOP_DETAIL_INLINE Scan scan(std::string_view piece, char* out) const noexcept {
    const ByteSet& watched = markers_.watched();
    Cursor<char> stops = stops_.cursor();
    unsigned bits = 0;
    bool has_watched_byte = false;
    const bool has_no_stop = stops.try_skip(piece, [&](char next) {
      *out++ = next;
      bits |= static_cast<unsigned char>(next);
      has_watched_byte |= watched[static_cast<unsigned char>(next)];
    });
    return {bits < 0x80, !has_no_stop, has_watched_byte, stops.node()};
  }

  /// Gets all that reading `length` bytes of the room can need, and then ending the row, so that
  /// neither can fail half-way.
  void reserve(Held& held, std::size_t length, std::string_view hidden_piece) {
    if (!hidden_piece.empty()) held.reserve_hidden(hidden_piece.size());
    if (markers_.section()) held.reserve_markers(most_markers(held.text(), length, hidden_piece));
    for (FinderStage& finder : finders_) finder.reserve(held.text().size() + length);
  }

  /// No match may end in the text so far.
  void disarm_before(Offset end) noexcept { policy_.armed_from = end; }
  /// The text from here on is that of a token that ends the row, which only the markers read.
  void end_stops_at(Offset end) noexcept { stops_end_ = end; }

  /// The fast path, for a piece whose scan `is_plain`.
  void skip(const Held& held, const Scan& scan) noexcept {
    markers_.skip_to(held.text().end());
    stops_.skip_to(scan.stop_node);
    passed_ = held.text().end() - stops_.hold(policy_);
  }

  /// Reads the newest token's text.
  void read(Held& held, const Rules<Token>& rules) noexcept {
    read_to(held.text().end(), held, rules, {});
  }

  /// Comes before `read` if that token is hidden. Its text, if it has any, is from `begin` on.
  void read_hidden(Held& held, const Rules<Token>& rules, std::string_view piece, Offset begin,
                   bool is_armed, bool ends_row) noexcept {
    using Role = HiddenPieces::Role;
    if (markers_.section()) read_to(begin, held, rules, {Sequel::Hidden, piece});
    if (reason_) return;
    const CompiledMarker* const marker = markers_.find_hidden(piece);
    if (marker) markers_.take_hidden(*marker);
    const Role role = held.text().end() > begin ? Role::Punctuation
                      : marker || ends_row      ? Role::Marker
                                                : Role::Empty;
    held.add_hidden(piece, begin, role, is_armed);
  }

  /// The row is ending, which decides every byte. A stop may yet be found among them.
  void flush(Held& held, const Rules<Token>& rules, Reason reason) noexcept {
    read_to(held.text().end(), held, rules, {is_cut(reason) ? Sequel::Cut : Sequel::End});
  }

 private:
  /// For a short piece, as if every byte were a marker, and a hidden token one more. That would be
  /// many times a long piece's size, so a copy of the marker stage reads such a one first, to
  /// count.
  std::size_t most_markers(const HeldText& held, std::size_t length,
                           std::string_view hidden_piece) const noexcept {
    constexpr std::size_t few = 64;
    const TextView text = held.all(length);
    if (const std::size_t most = markers_.most_markers_left(text.end() + 1); most <= few)
      return most;

    MarkerStage ahead = markers_;
    std::size_t count = 0;
    if (!hidden_piece.empty()) {
      count += ahead.skim(held.all(), {Sequel::Hidden, hidden_piece});
      if (const auto* const marker = ahead.find_hidden(hidden_piece)) ahead.take_hidden(*marker);
    }
    count += ahead.skim(text);
    return count + ahead.most_markers_left(text.end());
  }

  void read_to(Offset end, Held& held, const Rules<Token>& rules, Sequel sequel) noexcept {
    if (reason_) return;
    const TextView text{held.text().view(held.text().begin(), end), held.text().begin()};
    while (pass_on(held, rules, markers_.read(text, sequel)) && !reason_) {
    }
  }

  /// Hands on what the markers have decided. Returns whether that ended in a marker.
  bool pass_on(Held& held, const Rules<Token>& rules,
               const MarkerStage::Decided& decided) noexcept {
    held.drop_blanks(decided.dropped_begin, decided.text.begin);
    const Run written = {decided.dropped_begin, (std::min)(decided.text.end, stops_end_)};
    if (const auto end = joined_.read_text(held.text(), written, policy_)) {
      // Another stop may end sooner.
      if (*end > decided.text.begin) find_stops(held, {decided.text.begin, *end - 1});
      if (!reason_) stop_at_joined(held, *end);
      return false;
    }
    find_stops(held, decided.text);
    if (reason_ || !decided.marker) return false;

    const Offset end = decided.marker_end;
    held.close_part(decided.text.end, end, *decided.marker, decided.is_hidden);
    if (end <= stops_end_) find_stop_at_marker(held, rules, decided);
    markers_.enter(*decided.marker->to);
    has_called_ |= markers_.channel() == Channel::ToolCall;
    restart_stops(rules, held.hidden().end());
    passed_ = end;
    return true;
  }

  void find_stop_at_marker(Held& held, const Rules<Token>& rules,
                           const MarkerStage::Decided& decided) noexcept {
    const std::string_view marker = decided.marker->text;
    const Run run = {decided.text.end, decided.marker_end};
    // A header's markers are words such as `assistant`, which clients send with another aim.
    const bool is_word = markers_.section()->is_header() && decided.marker->leading;
    const auto is_armed = [&](Offset end) {
      return decided.is_hidden ? held.hidden()[held.hidden().end() - 1].is_armed
                               : policy_.is_armed(end);
    };
    if (const auto end = joined_.read_marker(marker, run, is_word, is_armed))
      return stop_at_joined(held, *end);
    // A hidden token that equals a stop has no bytes here, and is for the id rules.
    if (is_word || run.begin == run.end || !is_armed(run.end)) return;
    stop_string_ = stop_equal_to(rules.stop_strings, marker);
    if (!stop_string_.empty()) stop(held, policy_.cut(run.begin, run.end), Reason::StopString);
  }

  void stop_at_joined(Held& held, Offset end) noexcept {
    stop_string_ = joined_.match();
    stop(held, policy_.cut(joined_.match_begin(), end), Reason::StopString);
  }

  void find_stops(Held& held, Run run) noexcept {
    if (run.end > stops_end_) run = {run.begin, stops_end_, RunEnd::Row};
    if (markers_.channel() == Channel::Answer) {
      run = stops_.read(held.text(), held.hidden(), run, policy_);
      if (run.reason) stop_string_ = stops_.match();
      for (FinderStage& finder : finders_) run = finder.read(held.text(), run, policy_, message_);
    }
    passed_ = run.end;
    if (run.reason) stop(held, (std::min)(run.end, held.text().end()), *run.reason);
  }

  void stop(Held& held, Offset cut, Reason reason) noexcept {
    held.drop_text(cut);
    reason_ = reason;
  }

  void restart_stops(const Rules<Token>& rules, std::size_t first_hidden) noexcept {
    const bool is_answer = markers_.channel() == Channel::Answer;
    stops_ = is_answer ? StopStage(rules.stop_strings, first_hidden) : StopStage();
  }

  MarkerStage markers_;
  StopStage stops_;
  JoinedStops joined_;
  MatchPolicy policy_;
  bool has_called_ = false;
  std::optional<Reason> reason_;
  Offset passed_ = 0;
  Offset stops_end_ = 0;
  std::string_view stop_string_;  // into the shared tables, so it stays good in a copy
  std::vector<FinderStage> finders_;
  std::string message_;
};

}  // namespace tokenstop::detail
