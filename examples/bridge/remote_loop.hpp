#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokenstop/testing/harness.hpp>
#include <vector>

#include "connection.hpp"
#include "incoming.hpp"
#include "outgoing.hpp"

namespace bridge {

/// Stands in for the engine's loop on one trial: it does to the Trial what the messages say.
class RemoteLoop {
 public:
  RemoteLoop(Connection& connection, testing::Trial& trial)
      : connection_(connection), trial_(trial), max_streamed_(64 + 8 * trial.rows()) {
    for (std::size_t row = 0; row < trial.rows(); ++row) allow_streaming(trial.script(row).prompt);
  }

  /// Throws what the engine's loop threw, or why it was aborted.
  void run() {
    std::optional<Json> reply = trial_message(trial_);
    while (reply) {
      connection_.send(*reply);
      reply = connection_.receive([&](const Field& message) { return answer(message); });
    }
    if (thrown_) throw std::runtime_error(*thrown_);
  }

 private:
  /// Between two calls of the model, a loop may stream all that it has been given, a byte at a time
  /// and on several streams. Trial has a limit too, but it takes seconds to reach through a pipe.
  void allow_streaming(const std::vector<testing::Sample>& given) {
    for (const auto& sample : given) max_streamed_ += 4 * (sample.piece.size() + 2);
  }

  /// Nothing, once the trial is over.
  std::optional<Json> answer(const Field& message) {
    const Field type = message.at("type");
    if (type.text() == "done") return done(message);
    if (type.text() == "threw") return threw(message);
    if (thrown_) type.refuse(R"(must be "done" or "threw" after an abort)");
    if (type.text() == "next") return next(message);
    if (type.text() == "stream") return stream(message);
    throw tokenstop::Error(type.complaint("must be one of next, stream, done, threw"));
  }

  Json next(const Field& message) {
    message.allow_only({"type", "feeds"});
    const auto feeds =
        message.at("feeds").list([&](const Field& feed) { return read_feed(feed, trial_); });
    streamed_ = 0;
    return unless_aborted([&] {
      const auto steps = trial_.model().next_steps(feeds);
      for (const auto& step : steps) allow_streaming(step);
      return samples_message(steps);
    });
  }

  Json stream(const Field& message) {
    using tokenstop::Channel;
    message.allow_only({"type", "row", "name", "value", "index"});
    const std::size_t row = read_row(message, trial_);
    const std::string_view name = message.at("name").text();
    if (const auto field = message.at("index")) {
      if (name != "tool_call") field.refuse(R"(goes only with the name "tool_call")");
      const auto send = [index = read_count(field), callback = trial_.tool_call_callback(row)](
                            std::string_view text) { return callback(index, text); };
      return deliver(message, read_bytes, send);
    }
    if (name == "text") return deliver(message, read_bytes, trial_.text_callback(row));
    if (name == "token") return deliver(message, read_token, trial_.token_callback(row));
    if (name == "logprob") return deliver(message, read_logprob, trial_.logprob_callback(row));
    for (const Channel channel : {Channel::Answer, Channel::Reasoning, Channel::ToolCall}) {
      if (name == channel_name(channel))
        return deliver(message, read_bytes, trial_.channel_callback(channel, row));
    }
    throw tokenstop::Error(message.at("name").complaint(
        "must be one of text, token, logprob, answer, reasoning, tool_call"));
  }

  std::nullopt_t done(const Field& message) {
    message.allow_only({"type", "returned"});
    if (const auto field = message.at("returned")) {
      const auto returned = field.list(read_returned);
      if (returned.size() != trial_.rows())
        field.refuse(fmt::format("must have one entry for each of {} rows", trial_.rows()));
      for (std::size_t row = 0; row < trial_.rows(); ++row) trial_.returned(row) = returned[row];
    }
    return std::nullopt;
  }

  std::nullopt_t threw(const Field& message) {
    message.allow_only({"type", "message"});
    const std::string what = read_bytes(message.at("message"));
    if (!thrown_) thrown_ = what;
    return std::nullopt;
  }

  /// A message with no value only says that the loop has this stream.
  template <class Read, class Callback>
  Json deliver(const Field& message, Read read, const Callback& callback) {
    const auto field = message.at("value");
    const auto value = field ? std::optional(read(field)) : std::nullopt;
    return unless_aborted([&]() -> Json {
      if (++streamed_ > max_streamed_)
        throw tokenstop::Error("bridge: the loop never ended, and streamed without end");
      return {{"type", "client"}, {"connected", !value || callback(*value)}};
    });
  }

  /// The harness stops a runaway loop by throwing through it. Here the engine has to unwind itself.
  template <class Reply>
  Json unless_aborted(Reply reply) {
    try {
      return reply();
    } catch (const tokenstop::Error& error) {
      thrown_ = error.what();
      return {{"type", "abort"}, {"message", *thrown_}};
    }
  }

  Connection& connection_;
  testing::Trial& trial_;
  std::size_t max_streamed_;
  std::size_t streamed_ = 0;  // messages since the last call of the model
  std::optional<std::string> thrown_;
};

}  // namespace bridge
