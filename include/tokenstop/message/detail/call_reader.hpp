#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "call_context.hpp"
#include "input.hpp"
#include "message_builder.hpp"
#include "one_call.hpp"
#include "strings_in_doubt.hpp"
#include "tag_index.hpp"
#include "tags_in_doubt.hpp"
#include "tape.hpp"

namespace tokenstop::detail {

/// Says which of a row's bytes are calls. The stream shows where a *block* of them may begin, and
/// this reads on from there by the family's forms, wherever the stream thinks that the block ends.
/// Each byte ends up in a whole call, in a cut one, or as text.
///
///     <tool_call>[{"name": oops}, {"name": "ls"}]</tool_call>
///     '----- given back -------''----- a whole call --------'
class CallReader {
 public:
  enum class Ending : std::uint8_t { NotYet, Normal, Cut };

  CallReader(const CallContext& context, CallDelivery delivery)
      : tape(context.markup.start()),
        out(delivery, context.tools.parallel),
        context_(&context),
        is_opened_by_prompt_(context.markup.start().channel == Channel::ToolCall) {}

  Tape tape;
  MessageBuilder out;

  /// Reads as much of the tape as can be known.
  void run(Ending ending) {
    ending_ = ending;
    for (;;) {
      Input in = input();
      const Step step = read(in);
      if (step == Step::Wait && (phase_ == Phase::Text || !(in.is_final || in.is_cut))) break;
      if (step == Step::Wait) close_block(in);
    }
    indexes_.clear();
  }

 private:
  enum class Phase : std::uint8_t {
    Text,
    Between,        // in a block, where a call may begin
    AfterBrackets,  // those of a malformed call have closed, so its list may go on
    InCall,
    InDoubt,     // the call is read again once the thinking or the row has ended
    AfterCall,   // one with no marker, which must stand apart from the text
    AfterBlock,  // its closer may come twice
  };

  /// From `at_` on. For a block in the thinking, the thinking's closer is a cut.
  Input input() {
    const auto wall =
        is_thinking_ && phase_ != Phase::Text ? tape.thinking_end(block_begin_) : std::nullopt;
    end_ = wall ? (std::max)(*wall, at_) : tape.end();
    return {tape.view(at_, end_), !wall && ending_ == Ending::Normal,
            wall || ending_ == Ending::Cut};
  }

  /// Notes how far a reader has come.
  std::size_t reach(const Input& in) { return at_ = end_ - in.text.size(); }

  Step read(Input& in) {
    switch (phase_) {
      case Phase::Text: return read_text(in);
      case Phase::InCall: return read_call(in);
      case Phase::InDoubt: return in.is_final || in.is_cut ? read_again(in) : Step::Wait;
      case Phase::AfterCall: return read_after_call(in);
      case Phase::AfterBlock: return read_after_block(in);
      default: return read_between(in);
    }
  }

  // Text.

  Step read_text(Input& in) {
    if (tape.empty()) return Step::Wait;
    const Tape::Run run = tape.front();
    is_spoilt_ = is_spoilt_ && (!is_thinking_ || run.is_thinking);
    if (run.kind == Tape::Kind::Opening) {
      tape.skip_opening();
      if (!is_spoilt_) open_block(run.is_thinking);
      return Step::Again;
    }
    in.is_final |= in.is_cut;
    while (run.is_call && !is_spoilt_ && reach(in) < run.end) {
      // Nothing in a malformed call's strings begins another.
      const Match match = quotes_.is_inside() ? Match::No : begins_call(in);
      if (match == Match::Maybe) return pass(at_, Phase::Text), Step::Wait;
      if (match == Match::Yes) return pass(at_, Phase::Between);
      const char byte = in.take(1)[0];
      if (brackets_ != 0 && !quotes_.is_inside()) {
        if (byte == '{' || byte == '[' || byte == '(') ++brackets_;
        if ((byte == '}' || byte == ']' || byte == ')') && --brackets_ == 0)
          return pass(reach(in), Phase::AfterBrackets);
      }
      quotes_.step(byte);
    }
    return pass(run.end, Phase::Text);
  }

  /// Only a tag is plain enough to begin a call in other text, and in a malformed call only one of
  /// its own form.
  Match begins_call(const Input& in) const {
    const Match opener = in.match_any(context_->openers).match;
    if (opener != Match::No || in.text[0] == '{') return opener;
    const auto is_allowed = [&](const CallContext::Header& header) {
      return !header.is_slip && !is_word_byte(header.pattern[0]) &&
             (!call_ || &call_->form() == header.form);
    };
    return find_header(*context_, context_->tagged_headers, in, is_allowed).match;
  }

  /// All before `end` is text. The markers of a block that has made a call are not.
  Step pass(std::size_t end, Phase next) {
    tape.settle(at_ = end, [&](const Tape::Run& run, std::string_view text) {
      if (run.kind == Tape::Kind::CallMarker && has_whole_call_)
        return out.add_syntax(text, is_thinking_);
      out.add_text(run.channel, text);
    });
    phase_ = next;
    return Step::Again;
  }

  /// All before `end` is a whole call's.
  Step drop(std::size_t end, Phase next) {
    tape.settle(
        at_ = end,
        [&](const Tape::Run& /*run*/, std::string_view text) {
          out.add_syntax(text, is_thinking_);
        },
        true);
    phase_ = next;
    return Step::Again;
  }

  // A block.

  void open_block(bool is_thinking) {
    is_thinking_ = is_thinking;
    block_begin_ = at_;
    phase_ = Phase::Between;
    call_.reset();
    has_whole_call_ = false;
    is_marked_ = takes_bare_name_ = std::exchange(is_opened_by_prompt_, false);
  }

  Step read_between(Input& in) {
    in.take_blanks();
    reach(in);
    if (in.text.empty()) return Step::Wait;
    const auto any = [](const CallContext::Header& /*header*/) { return true; };
    FoundHeader found = find_header(*context_, context_->tagged_headers, in, any);
    if (found.match == Match::No && phase_ == Phase::Between) {
      const Matched opener = in.match_any(context_->openers);
      if (opener.match == Match::Maybe) return Step::Wait;
      if (opener.match == Match::Yes) {
        is_marked_ = takes_bare_name_ = true;
        has_whole_call_ = false;
        at_ += opener.length;
        return Step::Again;
      }
    }
    // A bare word is a name only where nothing else could stand, or with a tag after it.
    const auto is_allowed = [&](const CallContext::Header& header) {
      return takes_bare_name_ || (has_whole_call_ && !has_text(header.pattern, "$_") &&
                                  !whole_tags(header.pattern).empty());
    };
    if (found.match == Match::No)
      found = find_header(*context_, context_->bare_headers, in, is_allowed);
    if (found.match != Match::No)
      return found.match == Match::Yes ? begin_call(in, found) : Step::Wait;
    if (in.text[0] == ',' || in.text[0] == ';') return ++at_, Step::Again;
    return phase_ == Phase::AfterBrackets ? leave_for_text() : read_punctuation(in);
  }

  Step read_punctuation(const Input& in) {
    const Matched closer = in.match_any(context_->closers);
    if (closer.match == Match::Yes && has_whole_call_)
      return drop(at_ + closer.length, Phase::AfterBlock);
    Matched found = closer.match == Match::No ? in.match(context_->punctuation) : closer;
    const bool may_be_list = found.match == Match::No && !(call_ && call_->form().tags);
    const char bracket = may_be_list ? in.text[0] : '\0';
    if (bracket == '[' || bracket == ']') found = {Match::Yes, 1};
    if (found.match == Match::Maybe) return Step::Wait;
    if (found.match == Match::No || closer.match == Match::Yes) return leave_for_text();
    at_ += found.length;
    if (bracket == '[') takes_bare_name_ |= !has_whole_call_;
    if (bracket == ']') is_marked_ = takes_bare_name_ = false;  // what follows may be prose
    return has_whole_call_ && bracket != '[' ? drop(at_, Phase::Between) : Step::Again;
  }

  /// What stands here is prose, which has no strings.
  Step leave_for_text() {
    if (phase_ == Phase::Between) is_marked_ = false;
    call_.reset();
    quotes_ = {};
    brackets_ = 0;
    has_whole_call_ = has_whole_call_ && !is_thinking_;  // it was a sketch
    return pass(at_, Phase::Text);
  }

  Step read_after_block(Input& in) {
    while (!in.text.empty() && is_line_break(in.text[0])) in.take(1);
    drop(reach(in), Phase::AfterBlock);
    const Matched closer = in.match_any(context_->closers);
    if (in.text.empty() || closer.match == Match::Maybe) return Step::Wait;
    if (closer.match == Match::Yes) return drop(at_ + closer.length, Phase::AfterBlock);
    is_marked_ = false;
    call_.reset();
    quotes_ = {};
    brackets_ = 0;
    phase_ = Phase::Text;
    return Step::Again;
  }

  /// The thinking or the row has ended, and `in` is what could not be read.
  void close_block(const Input& in) {
    const bool is_between = phase_ == Phase::Between || phase_ == Phase::AfterBlock;
    const bool ends_in_format = in.text.empty() ||
                                in.match_any(context_->closers).match != Match::No ||
                                in.match(context_->punctuation).match != Match::No;
    if (is_between && has_whole_call_ && ends_in_format) {
      tape.empty() || tape.front().is_call ? drop(end_, Phase::Text) : pass(end_, Phase::Text);
      return;
    }
    const bool is_call = phase_ != Phase::AfterBrackets && phase_ != Phase::AfterBlock &&
                         (is_marked_ || (!is_between && !call_->so_far.name.empty()));
    if (is_call && is_cut_short()) return cut();
    out.malformed_call();
    has_whole_call_ = has_whole_call_ && is_between;
    pass(end_, Phase::Text);
  }

  bool is_cut_short() const { return ending_ == Ending::Cut && !is_thinking_ && !out.is_in_code(); }

  void cut() {
    std::string written;
    tape.settle(at_ = end_,
                [&](const Tape::Run& /*run*/, std::string_view text) { written += text; });
    if (!written.empty()) out.cut_call(std::move(written));
    phase_ = Phase::Text;
  }

  // A call.

  Step begin_call(Input& in, const FoundHeader& found) {
    out.open_block(is_thinking_);
    header_begin_ = at_;
    call_.emplace(*context_, found, in.take(found.length));
    call_->so_far.needs_fit |=
        found.header->pattern[0] == '$' && !takes_bare_name_;  // its opener is lost
    body_begin_ = reach(in);
    takes_bare_name_ &= call_->form().syntax == Syntax::Python;
    is_begun_ = false;
    phase_ = Phase::InCall;
    return Step::Again;
  }

  /// After a marker in the answer any name counts, so that the client can tell the model of its
  /// mistake.
  bool is_wanted() const {
    const CallSoFar& call = call_->so_far;
    const bool is_sure =
        is_marked_ && (context_->tools.are_unknown ||
                       (!is_thinking_ && !(call.is_bare_name && call_->form().tags)));
    return allows(context_->tools, call.name) && (call.tool || is_sure);
  }

  void show_call() {
    const CallSoFar& call = call_->so_far;
    if (call.name.empty() || !call.has_arguments) return;
    if (!std::exchange(is_begun_, true)) out.begin_call(call.name, call.id, call.tool, is_wanted());
    out.show_arguments(call.json);
  }

  Step read_call(Input& in) {
    Step step = call_->read(in);
    reach(in);
    show_call();
    if (step == Step::Again || step == Step::Wait) return step;
    if (!call_->form().quote.empty() && (step == Step::Failed || holds_opener()))
      step = Step::Doubt;
    if (step == Step::Failed) return fail(call_->depth(), holds_opener());
    phase_ = step == Step::Doubt ? Phase::InDoubt : Phase::AfterCall;
    return Step::Again;
  }

  bool holds_opener() const {
    const std::string_view body = tape.view(body_begin_, at_);
    const auto is_held = [&](const std::string& opener) { return has_text(body, opener); };
    return !call_->form().tags &&
           std::any_of(context_->openers.begin(), context_->openers.end(), is_held);
  }

  Step read_again(const Input& in) {
    const CallContext::Form& form = call_->form();
    CallSoFar& call = call_->so_far;
    const std::string shown = call.json;
    Reading reading;
    if (form.tags) {
      const auto [entry, is_new] =
          indexes_.try_emplace({&form, end_}, header_begin_, TagIndex(*form.tags, {}));
      if (is_new) entry->second.second = TagIndex(*form.tags, tape.view(header_begin_, end_));
      const auto& [origin, index] = entry->second;
      reading = TagsInDoubt(*context_, form, index, call)
                    .read(header_begin_ - origin, body_begin_ - origin);
      at_ = origin + reading.end;
    } else {
      reading = StringsInDoubt(*context_, form, tape.view(body_begin_, end_), call).read(0);
      if (reading.is_call || reading.holds_call) at_ = body_begin_ + reading.end;
    }
    // In a text that was cut, the closer that seems lost may have been yet to come.
    if (!reading.is_call || (reading.has_slip && in.is_cut)) {
      const bool runs_on = reading.holds_call || (in.is_cut && (reading.has_slip || at_ == end_));
      if (runs_on && is_cut_short()) return cut(), Step::Again;
      return fail(0, reading.holds_call || (!reading.is_call && holds_opener()));
    }
    if (is_begun_ && !begins_with(call.json, shown)) {
      out.malformed_call();  // a fragment is never taken back, so the call begins again
      is_begun_ = false;
    }
    call.has_arguments = true;
    phase_ = Phase::AfterCall;
    return Step::Again;
  }

  Step read_after_call(const Input& in) {
    const bool is_apart = is_marked_ || tape.is_unseen(at_);
    const Match match = is_apart ? Match::Yes : OneCall::is_set_apart(*context_, in);
    if (match == Match::Maybe) return Step::Wait;
    show_call();
    if (match == Match::No || !is_wanted() || !call_->fits_if_it_must()) {
      fail(0, false);
      phase_ = match == Match::No ? Phase::Text : Phase::AfterBrackets;
      quotes_ = {};
      return Step::Again;
    }
    out.end_call(std::move(call_->so_far.json));
    has_whole_call_ = true;
    // Where a name alone begins a call, each has its own opener.
    if (call_->form().syntax != Syntax::Python && call_->form().begin[0][0] == '$')
      is_marked_ = false;
    return drop(at_, Phase::Between);
  }

  /// Gives back what was read of the call. If a string or a value of it holds an opener, the later
  /// calls may be that value's too, so none is read.
  Step fail(std::size_t brackets, bool spoils) {
    out.malformed_call();
    brackets_ = brackets;
    is_spoilt_ = spoils;
    quotes_ = context_->quotes;
    for (const char byte : tape.view(header_begin_, at_)) quotes_.step(byte);
    const bool had_whole_call = std::exchange(has_whole_call_, false);
    pass(at_, Phase::Text);
    has_whole_call_ = had_whole_call && !spoils && !is_thinking_;
    return Step::Again;
  }

  const CallContext* context_;
  bool is_opened_by_prompt_;
  Ending ending_ = Ending::NotYet;
  Phase phase_ = Phase::Text;
  std::size_t at_ = 0;   // the next byte to read,
  std::size_t end_ = 0;  // and the end of the last `input`

  std::size_t block_begin_ = 0;
  bool is_thinking_ = false;
  bool is_marked_ = false;  // an opener vouches for the next call
  bool takes_bare_name_ = false;
  bool has_whole_call_ = false;  // since the opener

  std::optional<OneCall> call_;  // the last, unless prose has come since
  std::size_t header_begin_ = 0;
  std::size_t body_begin_ = 0;
  bool is_begun_ = false;
  // By form and by the end of their text, with its beginning. They last for one `run`.
  std::map<std::pair<const CallForm*, std::size_t>, std::pair<std::size_t, TagIndex>> indexes_;

  // Of a malformed call.
  QuoteTracker quotes_;
  std::size_t brackets_ = 0;
  bool is_spoilt_ = false;
};

}  // namespace tokenstop::detail
