#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/error.hpp"
#include "../stream/channel.hpp"
#include "../stream/reason.hpp"
#include "profile.hpp"
#include "scenario.hpp"
#include "scripted_model.hpp"

namespace tokenstop::testing {

/// What a loop returned for one row. Set what it has; the rest is listed as skipped.
struct Returned {
  std::optional<std::string> text;
  std::optional<std::vector<Token>> tokens;
  std::optional<std::vector<float>> logprobs;
  std::optional<Reason> reason;
  std::optional<std::string> finish_reason;  ///< OpenAI's: "stop", "length" or "tool_calls"
  std::optional<std::size_t> sampled;
  std::optional<std::size_t> emitted;
  // With a markup: the parts of each channel, joined, and the text of each call.
  std::optional<std::string> answer = {};
  std::optional<std::string> reasoning = {};
  std::optional<std::vector<std::string>> tool_calls = {};
  // Each of these is judged if the profile has its feature.
  std::optional<std::size_t> reasoning_tokens = {};
  std::optional<std::string> stop_string = {};         ///< empty or unset if none ended the row
  std::optional<std::vector<Token>> stop_tokens = {};  ///< likewise; at EOS it is not judged
  std::optional<std::vector<float>> answer_logprobs = {};
};

namespace detail {

/// What a callback was given, and how many steps the model had given the row by then.
template <class T>
struct Stamped {
  std::size_t step;
  T value;
};

template <class T>
using CallbackLog = std::optional<std::vector<Stamped<T>>>;  // nothing, if it was not asked for

inline constexpr std::array client_channels = {Channel::Answer, Channel::Reasoning,
                                               Channel::ToolCall};

struct Streamed {
  CallbackLog<std::string> text;
  CallbackLog<Token> tokens;
  CallbackLog<float> logprobs;
  std::array<CallbackLog<std::string>, client_channels.size()> channels;
  std::vector<std::pair<Channel, std::string>> in_order;    // what all channels were given
  std::optional<std::map<std::size_t, std::string>> calls;  // by index

  const CallbackLog<std::string>& on(Channel channel) const {
    return channels[static_cast<std::size_t>(channel)];
  }
};

}  // namespace detail

/// One run of a loop on one scenario. An adapter reads the scripts, gives the loop the model and
/// the callbacks, and fills in what it returned. Everything is about row 0 unless told otherwise.
class Trial {
 public:
  explicit Trial(const Scenario& scenario)
      : scripts_(scenario.rows), model_(scripts_), returned_(rows()), streamed_(rows()) {}
  Trial(const Scenario& scenario, const Profile& profile)
      : scripts_(scenario.rows), model_(scripts_, profile), returned_(rows()), streamed_(rows()) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  std::size_t rows() const { return scripts_.size(); }
  const Script& script(std::size_t row = 0) const { return scripts_.at(row); }
  ScriptedModel& model() { return model_; }
  Returned& returned(std::size_t row = 0) { return returned_.at(row); }

  /// Callbacks for what the loop streams. They return false once the client has hung up.
  /// Asking for one says that the loop streams this, so ask before the loop runs.
  std::function<bool(std::string_view)> text_callback(std::size_t row = 0) {
    return callback<std::string_view>(row, streamed_.at(row).text);
  }
  std::function<bool(Token)> token_callback(std::size_t row = 0) {
    return callback<Token>(row, streamed_.at(row).tokens);
  }
  std::function<bool(float)> logprob_callback(std::size_t row = 0) {
    return callback<float>(row, streamed_.at(row).logprobs);
  }

  /// With a markup: the text of one channel. Throws Error for Channel::Hidden, which no client
  /// gets.
  std::function<bool(std::string_view)> channel_callback(Channel channel, std::size_t row = 0) {
    if (channel == Channel::Hidden) {
      tokenstop::detail::raise(Error("Trial: the hidden channel has no callback"));
    }
    detail::Streamed& streamed = streamed_.at(row);
    auto send =
        callback<std::string_view>(row, streamed.channels[static_cast<std::size_t>(channel)]);
    return [&streamed, channel, send](std::string_view text) {
      streamed.in_order.emplace_back(channel, text);
      return send(text);
    };
  }

  /// In place of Channel::ToolCall's, for a loop that gives each call's text with the call's index.
  std::function<bool(std::size_t, std::string_view)> tool_call_callback(std::size_t row = 0) {
    auto& calls = streamed_.at(row).calls;
    if (!calls) calls.emplace();
    return [&calls, send = channel_callback(Channel::ToolCall, row)](std::size_t index,
                                                                     std::string_view text) {
      if (!text.empty()) (*calls)[index] += text;
      return send(text);
    };
  }

 private:
  friend struct detail::Run;

  template <class Argument, class T>
  std::function<bool(Argument)> callback(std::size_t row, detail::CallbackLog<T>& log) {
    if (!log) log.emplace();
    return [this, row, &log](Argument value) {
      constexpr std::size_t max_calls = 100000;
      if (log->size() == max_calls) {
        streamed_without_end_ = true;
        tokenstop::detail::raise(Error("Trial: the loop never ended, and streamed without end"));
      }
      const std::size_t step = model_.steps_given(row);
      log->push_back({step, T(value)});
      const bool hung_up = script(row).hang_up_at && step >= *script(row).hang_up_at;
      if (hung_up) model_.cut(row);
      return !hung_up;
    };
  }

  std::vector<Script> scripts_;
  ScriptedModel model_;
  std::vector<Returned> returned_;
  std::vector<detail::Streamed> streamed_;
  bool streamed_without_end_ = false;
};

}  // namespace tokenstop::testing
