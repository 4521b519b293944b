#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "../../base/detail/attempt.hpp"
#include "../../base/detail/emit_buffer.hpp"
#include "../../base/detail/utf8.hpp"
#include "../finder.hpp"
#include "held_text.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Shows one Finder the text in whole characters, checks its answer, and lets through the rest.
class FinderStage {
 public:
  explicit FinderStage(Finder finder) noexcept : finder_(std::move(finder)) { restart(); }

  void restart() noexcept {
    finder_.restart();
    shown_.clear();
    held_ = seen_ = 0;
    is_started_ = false;
  }

  /// Makes room to show `bytes` of held text.
  void reserve(std::size_t bytes) {
    shown_.clear();
    shown_.reserve(utf8_growth * bytes);
  }

  /// A failure leaves its cause in `message`, and cuts off all that the finder has not cleared.
  Run read(const HeldText& text, Run run, MatchPolicy policy, std::string& message) noexcept {
    const Offset begin = run.begin - held_;
    const bool ended = run.ends_at != RunEnd::Token;
    shown_.clear();
    decode_utf8(text.view(begin, run.end), run.ends_at == RunEnd::Marker, shown_);

    Offset passed = begin;
    // Where a place in `shown()` lies in the row's text, which has no U+FFFD put in.
    const auto offset_of = [&](std::size_t place) {
      return passed + undecoded_length(text.view(passed, run.end), place);
    };
    const auto let_through = [&](std::size_t length) {
      passed = offset_of(length);
      shown_.release(length);
    };

    for (bool ask = shown_.size() > seen_ || (ended && is_started_); ask;) {
      is_started_ = true;
      const Finding finding = ask_finder(ended, message);
      if (finding.kind == Finding::Kind::Error) return {begin, passed, RunEnd::Row, Reason::Error};
      if (finding.kind == Finding::Kind::Hold) {
        let_through(character_start(shown_.size() - finding.length));
        break;
      }
      let_through(finding.start);
      if (const Offset end = offset_of(finding.length); policy.is_armed(end)) {
        shown_.drop_last(shown_.size() - finding.length);
        return {begin, policy.cut(passed, end), RunEnd::Row, Reason::StopString};
      }
      let_through(first_sequence(shown()).length);
    }

    seen_ = shown_.size();
    shown_.clear();
    if (!ended) {
      held_ = run.end - passed;
      return {begin, passed};
    }
    restart();
    return {begin, run.end, run.ends_at, run.reason};
  }

  /// The matched text if `read` has ended the row as StopString; else empty.
  std::string_view match() const noexcept { return shown(); }

 private:
  std::string_view shown() const noexcept { return {shown_.held().data(), shown_.size()}; }

  std::size_t character_start(std::size_t place) const noexcept {
    while (place < shown_.size() && is_continuation(shown()[place])) --place;
    return place;
  }

  bool is_possible(const Finding& finding) const noexcept {
    const std::size_t size = shown_.size();
    if (finding.length > size) return false;
    if (finding.kind == Finding::Kind::Hold) return true;
    const std::size_t end = finding.start + finding.length;
    return finding.length != 0 && finding.start <= size - finding.length &&
           character_start(finding.start) == finding.start && character_start(end) == end;
  }

  Finding ask_finder(bool ended, std::string& message) noexcept {
    Finding finding;
    const auto ask = [&] {
      finding = finder_(shown(), ended);
      if (finding.kind != Finding::Kind::Error && !is_possible(finding)) {
        finding = Finding::error(describe_impossible(finding));
      }
      if (finding.kind == Finding::Kind::Error) message = std::move(finding.message);
    };
    if (!attempt(ask, message)) finding.kind = Finding::Kind::Error;
    return finding;
  }

  std::string describe_impossible(const Finding& finding) const {
    const std::string bytes = std::to_string(finding.length) + " bytes";
    const std::string shown = " of the " + std::to_string(shown_.size()) + " that it was shown";
    if (finding.kind == Finding::Kind::Hold) return "a finder held " + bytes + shown;
    return "a finder matched " + bytes + " from byte " + std::to_string(finding.start) + shown +
           ", and a match must be one or more whole characters of those";
  }

  Finder finder_;
  EmitBuffer<char> shown_;
  Offset held_ = 0;       // bytes of the row's text that it has not let through
  std::size_t seen_ = 0;  // how much of their decoded form the finder has been shown
  bool is_started_ = false;
};

}  // namespace tokenstop::detail
