#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../wire/detail/writer.hpp"
#include "detail/feed.hpp"

namespace tokenstop {

/// A token, and how likely the model found it.
struct Candidate {
  std::int32_t id;
  float logprob;
};

/// Where an engine starts its grammar.
enum class GrammarStart : std::uint8_t { Turn, AfterThinking };

/// The response to one Request: takes what the model writes, and gives the bytes to send.
///
///     Reply reply = request.reply(prompt).value();
///     while (!reply.finished()) send(reply.push(sample(reply.forced(), reply.masked())).value());
///
/// The bytes are server-sent events, or one JSON object at the end, and last until the next call.
/// A misuse is an error that changes nothing. `choice` may be left out if there is only one.
/// It needs neither its request nor its model to live.
class Reply {
 public:
  using Choice = std::optional<std::size_t>;

  /// The engine's. Some APIs send the prompt's counts first, so give them before the first push.
  Usage usage;

  Expected<std::string_view> push(std::int32_t id, Choice choice = {}) {
    return push_to(choice, Ids(&id, 1));
  }

  /// Those after the one that ends the choice are dropped.
  Expected<std::string_view> push(Span<const std::int32_t> ids, Choice choice = {}) {
    return push_to(choice, ids);
  }

  /// A control token that the text spells is that token, however the text is cut. The engine
  /// keeps the cap, and gives the counts in `usage`.
  Expected<std::string_view> push(std::string_view text, Choice choice = {}) {
    return push_to(choice, text);
  }
  Expected<std::string_view> push(char, Choice = {}) = delete;  // it would be an id

  /// The form for a request that asks for logprobs. `top` has the likeliest tokens, best first.
  Expected<std::string_view> push(Candidate sampled, Span<const Candidate> top,
                                  Choice choice = {}) {
    std::vector<std::int32_t> ids = {sampled.id};
    for (const Candidate& other : top) ids.push_back(other.id);
    if (const auto error = check_push(choice, Ids(ids))) return *error;
    detail::Feed& row = rows_[choice.value_or(0)];
    Logprob logprob{std::string(row.piece(sampled.id)), sampled.logprob};
    for (const Candidate& other : top)
      logprob.top.push_back({std::string(row.piece(other.id)), other.logprob});
    row.offer(sampled.id, std::move(logprob));
    return release(choice.value_or(0));
  }

  /// Ends a choice, or all that are left, as Stop, Length, ContextFull, Cancelled or Error. One
  /// that has ended keeps its own reason.
  Expected<std::string_view> finish(Reason reason, Choice choice = {}) {
    if (!detail::is_callers_reason(reason))
      return Error("finish: the reason must be stop, length, context_full, cancelled or error");
    if (const auto error = check_choice(choice.value_or(0))) return *error;
    begin_call();
    for (std::size_t index = choice.value_or(0); index < (choice ? *choice + 1 : choices());
         ++index) {
      if (!finished(index)) writer_.write(rows_[index].finish(reason), index);
    }
    return bytes();
  }

  /// Ends the response with an error, which is a stream's last event or else the whole body.
  std::string_view fail(const ApiError& error) {
    begin_call();
    writer_.fail(error);
    return bytes();
  }

  std::size_t choices() const noexcept { return rows_.size(); }

  /// With no choice, whether the whole response has.
  bool finished() const noexcept { return writer_.finished(); }
  bool finished(std::size_t choice) const {
    return writer_.response.choices[checked(choice)].has_ended || finished();
  }

  /// The HTTP status of a response that is not streamed: 200, unless it has failed.
  int status() const noexcept { return writer_.status(); }

  // For the sampler. These and `message` throw Error for a choice that there is not.

  /// The ids to take next, in order, which close thinking that is over its budget. They outrank
  /// `masked` and the constraint, which accepts them.
  Span<const std::int32_t> forced(Choice choice = {}) const { return stream(choice).forced(); }
  /// The ids not to take next.
  Span<const std::int32_t> masked(Choice choice = {}) const { return stream(choice).masked(); }
  /// How many more ids the choice can take: SIZE_MAX with no cap.
  std::size_t remaining(Choice choice = {}) const { return stream(choice).remaining(); }

  /// For an engine that drafts tokens, which also needs `masked(ahead)` and
  /// `reasoning_remaining()`.
  const Stream<std::int32_t, Logprob>& stream(Choice choice = {}) const {
    return rows_[checked(choice)].stream;
  }

  /// An xgrammar structural tag, as JSON, if the request narrows what the model may write.
  std::optional<std::string> constraint(GrammarStart start = GrammarStart::Turn) const {
    return write_constraint_ ? write_constraint_(start) : std::nullopt;
  }

  /// All that is known so far.
  const Message& message(Choice choice = {}) const {
    return writer_.response.choices[checked(choice)].message();
  }

  /// The same as JSON, in the shape of OpenAI's assistant message.
  std::string message_json(Choice choice = {}) const {
    return detail::to_wire(detail::describe(message(choice), writer_.tools()));
  }

 private:
  friend class Request;
  using ConstraintWriter = std::function<std::optional<std::string>(GrammarStart)>;
  using Ids = Span<const std::int32_t>;

  Reply(detail::Writer writer, const detail::Feed& row, ConstraintWriter write_constraint)
      : usage(writer.response.usage),
        writer_(std::move(writer)),
        rows_(writer_.response.choices.size(), row),
        write_constraint_(std::move(write_constraint)) {}

  std::optional<Error> check_choice(Choice choice) const {
    if (choice ? *choice < choices() : choices() == 1) return std::nullopt;
    if (choice) return Error("the reply has no choice " + std::to_string(*choice));
    return Error("the request asks for " + std::to_string(choices()) +
                 " choices (n), so say which is meant");
  }

  std::size_t checked(Choice choice) const {
    if (const auto error = check_choice(choice)) detail::raise(*error);
    return choice.value_or(0);
  }

  template <class Output>
  std::optional<Error> check_push(Choice choice, Output output) const {
    if (auto error = check_choice(choice)) return error;
    if (finished(choice.value_or(0))) return Error("push: the reply has finished");
    return rows_[choice.value_or(0)].check(output);
  }

  template <class Output>
  Expected<std::string_view> push_to(Choice choice, Output output) {
    if (const auto error = check_push(choice, output)) return *error;
    if (writer_.response.options.logprobs)
      return Error("push: the request asks for logprobs, so each id needs its own");
    rows_[choice.value_or(0)].offer(output);
    return release(choice.value_or(0));
  }

  void begin_call() {
    writer_.response.bytes.clear();
    writer_.response.usage = usage;
  }

  std::string_view release(std::size_t index) {
    begin_call();
    auto& row = rows_[index].stream;
    const auto delta = row.release();
    writer_.write(delta, index, row.message());
    return bytes();
  }

  std::string_view bytes() const { return writer_.response.bytes; }

  detail::Writer writer_;
  std::vector<detail::Feed> rows_;
  ConstraintWriter write_constraint_;  // empty if there is none
};

}  // namespace tokenstop
