#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "call.hpp"
#include "input.hpp"
#include "json_readers.hpp"
#include "message_builder.hpp"
#include "tag_reader.hpp"

namespace tokenstop::detail {

/// Reads a *block*: what a row writes from a call's opening marker to its closing one. Each byte
/// ends up in a whole call, in a cut one, or given back as text.
///
///     <tool_call>[{"name": oops}, {"name": "ls"}]</tool_call>
///     '----- given back -------''----- a whole call --------'
class CallReader {
 public:
  /// How the block began.
  enum class Opening : std::uint8_t {
    Marked,
    Unmarked,    ///< only an offered tool makes a call
    InThinking,  ///< the same, and whole calls keep their text, as they may prove to be sketches
  };

  explicit CallReader(const CallContext& context) : context_(&context) {}

  void open(Opening opening) {
    opening_ = opening;
    quote_ = nullptr;
    begin_afresh();
    needs_offered_ = opening != Opening::Marked;
  }

  void read(std::string_view text, MessageBuilder& out) {
    window_ += text;
    run(false, out);
  }

  void close(bool is_cut, MessageBuilder& out) {
    if (!is_cut) run(true, out);
    const Input rest{window_};
    const bool has_only_closers = window_.empty() ||
                                  rest.match_any(context_->closers).match != Match::No ||
                                  rest.match(context_->punctuation).match != Match::No;
    const bool is_whole = phase_ == Phase::InCall
                              ? sent_ == Sent::All
                              : phase_ == Phase::Between && has_whole_call_ && has_only_closers;
    keep(std::exchange(window_, {}));
    if (is_whole) return drop();
    const bool may_be_call = (phase_ == Phase::Between || phase_ == Phase::InCall) &&
                             (!needs_offered_ || has_whole_call_ || !call_.name.empty());
    if (is_cut && may_be_call && opening_ != Opening::InThinking) return out.cut_call(take_text());
    give_back(out);
  }

  // The text as the model wrote it, since the last whole call.

  void keep(std::string_view text) { written_.insert(written_.end(), text.begin(), text.end()); }
  void give_back(MessageBuilder& out) { out.give_back(take_text()); }
  void forget() { written_.clear(); }

  /// `piece` is a hidden token's, so it is in no text.
  void leave_out(std::string_view piece) {
    if (std::count(hidden_.begin(), hidden_.end(), piece) == 0) hidden_.emplace_back(piece);
  }

 private:
  enum class Phase : std::uint8_t {
    Between,
    InCall,
    GivingBack,
    AfterBrackets,  // those of a malformed call have closed, so its list may go on
  };

  /// Of the call that is being read.
  enum class Sent : std::uint8_t { Nothing, Name, All };

  void run(bool is_final, MessageBuilder& out) {
    Input in{window_, is_final};
    for (Step step = Step::Again; step == Step::Again;) {
      step = phase_ == Phase::InCall       ? read_call(in, out)
             : phase_ == Phase::GivingBack ? skip_text(in, out)
                                           : read_between(in, out);
    }
    keep_read(in);
    window_.erase(0, std::exchange(kept_, 0));
    if (phase_ == Phase::GivingBack && window_.empty()) give_back(out);
  }

  Step read_between(Input& in, MessageBuilder& out) {
    in.take_blanks();
    if (in.text.empty()) return Step::Wait;
    for (const CallForm& form : context_->forms) {
      for (const std::string& pattern : form.begin) {
        // A bare word is a name only where nothing else could stand.
        const Matched found = pattern[0] != '$' || takes_bare_name_ ? in.match(pattern) : Matched();
        if (found.match == Match::Maybe) return Step::Wait;
        if (found.match == Match::Yes) return begin_call(in, form, found, out);
      }
    }
    if (in.text[0] == ',' || in.text[0] == ';') return take(in, 1);
    form_ = nullptr;
    if (phase_ == Phase::AfterBrackets) return fail(0, out);
    if (const Matched opener = in.match_any(context_->openers); opener.match != Match::No) {
      if (opener.match == Match::Yes) begin_afresh();
      return opener.match == Match::Yes ? take(in, opener.length) : Step::Wait;
    }
    if (const Step step = read_punctuation(in); step != Step::Failed) return step;
    needs_offered_ = true;
    return fail(0, out);
  }

  Step read_punctuation(Input& in) {
    const Matched closer = in.match_any(context_->closers);
    const Matched found = closer.match == Match::No ? in.match(context_->punctuation) : closer;
    if (found.match != Match::Yes) return Input::unmatched(found);
    const std::string_view text = in.take(found.length);
    const bool is_last = closer.match == Match::Yes || text == "]";  // what follows may be prose
    needs_offered_ |= is_last;
    takes_bare_name_ &= !is_last;
    if (has_whole_call_ && text != "[") drop_read(in);
    return Step::Again;
  }

  Step begin_call(Input& in, const CallForm& form, const Matched& found, MessageBuilder& out) {
    // Kimi's id is `functions.NAME:0`.
    std::string_view name =
        found.name.empty() ? found.id.substr(0, found.id.rfind(':')) : found.name;
    constexpr std::string_view prefix = "functions.";
    if (begins_with(name, prefix) && !context_->offered(name)) name.remove_prefix(prefix.size());
    const std::string_view header = in.take(found.length);
    form_ = &form;
    if (name.empty() && form.syntax != Syntax::Object) return fail(0, out);

    call_ = {std::string(name), std::string(found.id)};
    call_.is_bare_name = trim(header) == found.name;
    if (form.syntax == Syntax::Object) {
      reader_.emplace<ObjectReader>(*context_, form);
    } else if (form.syntax == Syntax::Tags) {
      reader_.emplace<TagReader>(*context_, form, name);
    } else {
      reader_.emplace<ArgumentsReader>(*context_, form);
    }
    takes_bare_name_ &= form.syntax == Syntax::Python;
    sent_ = Sent::Nothing;
    phase_ = Phase::InCall;
    return Step::Again;
  }

  Step read_call(Input& in, MessageBuilder& out) {
    const auto is_refused = [&] {
      return needs_offered_ && sent_ == Sent::Nothing && !call_.name.empty() &&
             !context_->offered(call_.name);
    };
    const Step step = is_refused()
                          ? Step::Failed
                          : visit_reader([&](auto& reader) { return reader.read(in, call_); });
    if (!call_.name.empty() && call_.has_arguments && sent_ != Sent::All && !is_refused()) {
      if (sent_ == Sent::Nothing) out.begin_call(call_.name, call_.id);
      out.add_arguments(call_.json);
      call_.json.clear();
      if (call_.is_complete) out.end_call();
      sent_ = call_.is_complete ? Sent::All : Sent::Name;
      has_whole_call_ |= call_.is_complete;
    }
    if (sent_ == Sent::All && step != Step::Failed) drop_read(in);
    if (step == Step::Failed || is_refused()) {
      return fail(
          step == Step::Done ? 0 : visit_reader([](auto& reader) { return reader.depth(); }), out);
    }
    if (step != Step::Done) return step;
    needs_offered_ |= form_->syntax != Syntax::Python && form_->begin[0][0] == '$';
    phase_ = Phase::Between;
    return Step::Again;
  }

  Step fail(std::size_t depth, MessageBuilder& out) {
    out.malformed_call();
    depth_ = depth;
    phase_ = Phase::GivingBack;
    return Step::Again;
  }

  /// Goes through what is no call, to where another may begin. Nothing in a quote begins one.
  Step skip_text(Input& in, MessageBuilder& out) {
    if (in.text.empty()) return Step::Wait;
    if (quote_) return skip_quoted(in);
    const Matched opener = in.match_any(context_->openers);
    const Matched header = opener.match == Match::No ? match_tagged_header(in) : opener;
    const Matched closer = has_whole_call_ ? in.match_any(context_->closers) : Matched();
    if (header.match == Match::Maybe || closer.match == Match::Maybe) return Step::Wait;
    if (header.match == Match::Yes || closer.match == Match::Yes) {
      give_back_read(in, out);
      phase_ = Phase::Between;
      return Step::Again;
    }
    for (const Markup::Quote& quote : context_->quotes) {
      const Match match = form_ ? in.match_text(quote.open) : Match::No;  // prose has none
      if (match == Match::Yes) quote_ = &quote;
      if (match != Match::No) return quote_ ? take(in, quote.open.size()) : Step::Wait;
    }
    const char byte = in.take(1)[0];
    if (depth_ == 0) return Step::Again;
    if (byte == '{' || byte == '[' || byte == '(') ++depth_;
    if (byte == '}' || byte == ']' || byte == ')') --depth_;
    if (depth_ == 0) {
      give_back_read(in, out);
      phase_ = Phase::AfterBrackets;
    }
    return Step::Again;
  }

  Step skip_quoted(Input& in) {
    if (quote_->has_escapes && in.text[0] == '\\') {
      return in.text.size() == 1 ? Step::Wait : take(in, 2);
    }
    const Match match = in.match_text(quote_->close);
    if (match == Match::Maybe) return Step::Wait;
    return take(in, match == Match::Yes ? std::exchange(quote_, nullptr)->close.size() : 1);
  }

  /// Only a tag is plain enough to begin a call in other text, and in a malformed call only one of
  /// its own form.
  Matched match_tagged_header(const Input& in) const {
    if (in.text[0] != '<') return {};
    if (form_) return in.match(form_->begin);
    for (const CallForm& form : context_->forms) {
      if (const Matched found = in.match(form.begin); found.match != Match::No) return found;
    }
    return {};
  }

  void begin_afresh() {
    phase_ = Phase::Between;
    call_ = {};
    has_whole_call_ = false;
    takes_bare_name_ = true;
    needs_offered_ = opening_ == Opening::InThinking;
  }

  template <class Visit>
  auto visit_reader(Visit visit) -> decltype(visit(std::declval<TagReader&>())) {
    if (auto* const tags = std::get_if<TagReader>(&reader_)) return visit(*tags);
    if (auto* const object = std::get_if<ObjectReader>(&reader_)) return visit(*object);
    return visit(std::get<ArgumentsReader>(reader_));
  }

  static Step take(Input& in, std::size_t length) {
    in.take(length);
    return Step::Again;
  }

  void keep_read(const Input& in) {
    const std::size_t read = window_.size() - in.text.size();
    keep(std::string_view(window_).substr(kept_, read - kept_));
    kept_ = read;
  }
  void give_back_read(const Input& in, MessageBuilder& out) {
    keep_read(in);
    give_back(out);
  }
  void drop_read(const Input& in) {
    keep_read(in);
    drop();
  }
  void drop() {
    if (opening_ != Opening::InThinking) forget();
  }

  std::string take_text() {
    const std::string written(written_.begin(), written_.end());
    forget();
    std::string text;
    for (std::string_view rest = written; !rest.empty();) {
      const auto hidden = std::find_if(hidden_.begin(), hidden_.end(), [&](std::string_view piece) {
        return begins_with(rest, piece);
      });
      if (hidden == hidden_.end()) text += rest[0];
      rest.remove_prefix(hidden == hidden_.end() ? 1 : hidden->size());
    }
    return text;
  }

  const CallContext* context_;
  std::string window_;    // what has come and is not yet read,
  std::size_t kept_ = 0;  // but for this much during a `run`
  std::deque<char> written_;
  Texts hidden_;

  Opening opening_ = Opening::Marked;
  Phase phase_ = Phase::Between;
  bool has_whole_call_ = false;  // since the opening marker
  bool takes_bare_name_ = false;
  bool needs_offered_ = false;

  const CallForm* form_ = nullptr;  // of the last call, unless prose has come since
  CallSoFar call_;
  std::variant<std::monostate, ObjectReader, ArgumentsReader, TagReader> reader_;
  Sent sent_ = Sent::Nothing;

  std::size_t depth_ = 0;  // of a malformed call's brackets
  const Markup::Quote* quote_ = nullptr;
};

}  // namespace tokenstop::detail
