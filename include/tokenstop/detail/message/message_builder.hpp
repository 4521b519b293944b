#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../channel.hpp"
#include "../../message.hpp"

namespace tokenstop::detail {

/// Nine letters and digits, which is all that Mistral's templates take back.
inline std::string random_call_id() {
  constexpr std::string_view symbols =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  std::random_device device;
  std::uint64_t bits = std::uniform_int_distribution<std::uint64_t>()(device);
  std::string id;
  for (; id.size() < 9; bits /= symbols.size())
    id += symbols[static_cast<std::size_t>(bits % symbols.size())];
  return id;
}

/// Keeps the message, and decides which events a call gives, and when.
class MessageBuilder {
 public:
  MessageBuilder(bool holds_calls, bool is_parallel)
      : holds_calls_(holds_calls), is_parallel_(is_parallel) {}

  Message message;
  std::vector<MessageEvent> events;

  void add_text(Channel channel, std::string_view text) {
    if (text.empty()) return;
    const bool is_answer = channel != Channel::Reasoning;
    (is_answer ? message.answer : message.reasoning) += text;
    add_fragment(is_answer ? Kind::Answer : Kind::Reasoning, text);
  }

  /// Calls now stand on `channel`. Tentative ones wait for `confirm_calls`.
  void begin_block(Channel channel, bool is_tentative) {
    channel_ = channel;
    is_tentative_ = is_tentative;
    has_given_back_ = false;
  }

  void begin_call(const std::string& name, const std::string& id) {
    call_ = {name, id.empty() ? random_call_id() : id, {}};
    arguments_.clear();
    is_sent_ = !holds_calls_ && !is_tentative_ && has_room();
    if (is_sent_) events.push_back({Kind::CallBegin, name, index_, call_.id});
  }

  void add_arguments(std::string_view json) {
    arguments_.insert(arguments_.end(), json.begin(), json.end());
    if (is_sent_ && !json.empty()) add_fragment(Kind::CallArguments, json);
  }

  void end_call() {
    call_.arguments = std::string(arguments_.begin(), arguments_.end());
    arguments_.clear();
    has_given_back_ = false;
    if (is_tentative_) return tentative_.push_back(std::move(call_));
    add_whole(std::move(call_));
  }

  void malformed_call() {
    if (std::exchange(is_sent_, false)) events.push_back({Kind::CallMalformed, {}, index_++});
  }

  void cut_call(std::string text) { events.push_back({Kind::CallCut, std::move(text), index_}); }

  /// Text after a tentative call shows that it was a sketch. Its own text is part of `text`.
  void give_back(std::string_view text) {
    malformed_call();
    tentative_.clear();
    has_given_back_ = true;
    add_text(channel_, text);
  }

  /// Whether the last block ended in text, and not in a call.
  bool has_given_back() const { return has_given_back_; }

  bool has_tentative_calls() const { return !tentative_.empty(); }
  void confirm_calls() {
    for (ToolCall& call : std::exchange(tentative_, {})) add_whole(std::move(call));
  }

 private:
  using Kind = MessageEvent::Kind;

  bool has_room() const { return is_parallel_ || message.calls.empty(); }

  void add_whole(ToolCall call) {
    if (!has_room()) return;
    if (!std::exchange(is_sent_, false)) {
      events.push_back({Kind::CallBegin, call.name, index_, call.id});
      events.push_back({Kind::CallArguments, call.arguments, index_});
    }
    events.push_back({Kind::CallWhole, {}, index_++});
    message.calls.push_back(std::move(call));
  }

  void add_fragment(Kind kind, std::string_view text) {
    if (events.empty() || events.back().kind != kind) {
      events.push_back({kind, {}, kind == Kind::CallArguments ? index_ : 0});
    }
    events.back().text += text;
  }

  bool holds_calls_;
  bool is_parallel_;
  Channel channel_ = Channel::Answer;
  bool is_tentative_ = false;
  bool has_given_back_ = false;
  std::vector<ToolCall> tentative_;
  ToolCall call_;
  std::deque<char> arguments_;  // its own so far; a string would have room for twice as many
  bool is_sent_ = false;        // `call_` has had its first event, and not its last
  std::size_t index_ = 0;       // of the next call to be sent, or of that one
};

}  // namespace tokenstop::detail
