#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../model/checkpoint.hpp"
#include "../../stream/stream.hpp"
#include "../../wire/logprob.hpp"

namespace tokenstop::detail {

/// One row, which is given either ids with no pieces, or text with no ids.
class Feed {
 public:
  using Id = std::int32_t;

  /// `continues` says that the row goes on from a text, so that its first token is like any other.
  Feed(const Checkpoint<Id>& model, const Rules<Id>& rules, bool continues)
      : stream(rules), model_(model), is_first_(!continues) {}

  Stream<Id, Logprob> stream;

  /// What stands in the way of offering these.
  std::optional<Error> check(Span<const Id> ids) const {
    if (mode_ == Mode::Text) return Error("a row that was given text takes no ids");
    if (!model_.has_pieces())
      return Error("the model has no tokenizer.json, so it takes text and no ids");
    for (const Id id : ids) {
      if (!model_.has_id(id))
        return Error("the id " + std::to_string(id) + " is not in the model's vocabulary");
    }
    return std::nullopt;
  }
  std::optional<Error> check(std::string_view /*text*/) const {
    return mode_ == Mode::Ids ? std::optional(Error("a row that was given ids takes no text"))
                              : std::nullopt;
  }

  std::string_view piece(Id id) const {
    return is_first_ ? model_.first_piece(id) : model_.piece(id);
  }

  void offer(Id id, Logprob logprob = {}) {
    mode_ = Mode::Ids;
    stream.offer(id, piece(id), std::move(logprob));
    is_first_ = is_first_ && stream.rules().hidden.contains(id);
  }
  void offer(Span<const Id> ids) {
    for (const Id id : ids) offer(id);
  }

  void offer(std::string_view text) {
    if (std::exchange(mode_, Mode::Text) != Mode::Text) begin_text();
    const Span<const Id> forced = stream.forced();
    if (held_.empty() && !forced.empty() && model_.has_pieces() && text == model_.piece(forced[0]))
      return stream.offer(forced[0], text);
    held_ += text;
    offer_held(false);
  }

  Delta<Id, Logprob> finish(Reason reason) {
    offer_held(true);
    return stream.finish(reason);
  }

 private:
  enum class Mode : std::uint8_t { Unknown, Ids, Text };

  static constexpr Id no_id = -1;

  /// A push of text is any number of tokens, so the rules that count them are the engine's.
  void begin_text() {
    Rules<Id> rules = stream.rules();
    rules.max_tokens.reset();
    rules.min_tokens = 0;
    rules.repetition.reset();
    stream.reset(rules);
    for (const auto& token : ModelDetails::control_tokens(model_))
      first_bytes_.set(static_cast<unsigned char>(token.first[0]));
  }

  struct Spelled {
    Match match = Match::No;
    std::size_t length = 0;
    Id id = no_id;
  };

  /// The longest control token with which the text begins.
  Spelled control_token(std::string_view text, bool is_final) const {
    const auto& tokens = ModelDetails::control_tokens(model_);
    Spelled found;
    for (std::size_t length = 1; length <= text.size(); ++length) {
      auto next = tokens.lower_bound(text.substr(0, length));
      if (next != tokens.end() && next->first == text.substr(0, length))
        found = {Match::Yes, length, (next++)->second};
      if (next == tokens.end() || !begins_with(next->first, text.substr(0, length))) return found;
    }
    return is_final ? found : Spelled{Match::Maybe};
  }

  /// All but what may be the start of a control token.
  void offer_held(bool is_final) {
    const std::string_view text = held_;
    std::size_t offered = 0;
    std::size_t at = 0;
    const auto offer_plain = [&] {
      if (at != offered) stream.offer(no_id, text.substr(offered, at - offered));
    };
    while (at < text.size()) {
      const bool may_begin = first_bytes_[static_cast<unsigned char>(text[at])];
      const Spelled token = may_begin ? control_token(text.substr(at), is_final) : Spelled();
      if (token.match == Match::Maybe) break;
      if (token.match == Match::No) {
        ++at;
        continue;
      }
      offer_plain();
      stream.offer(token.id, text.substr(at, token.length));
      offered = at += token.length;
    }
    offer_plain();
    held_.erase(0, at);
  }

  Checkpoint<Id> model_;
  bool is_first_;
  Mode mode_ = Mode::Unknown;
  std::bitset<256> first_bytes_;  // of the control tokens
  std::string held_;
};

}  // namespace tokenstop::detail
