#pragma once

#include <nlohmann/json.hpp>

#include <cassert>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "../../message/detail/literal_reader.hpp"
#include "../../request/chat_request.hpp"
#include "blocks.hpp"
#include "chunks.hpp"
#include "items.hpp"
#include "response.hpp"

namespace tokenstop::detail {

/// What every API's writer does: it holds calls, counts, sends signs of life, and decides whether
/// the response has failed. A shape gives the bytes, which gather in `response.bytes`.
class Writer {
 public:
  /// `echo` is for the Responses API.
  template <class Token>
  Writer(const ChatRequest<Token>& request, Api api, CallDelivery delivery,
         nlohmann::json echo = nlohmann::json::object())
      : response{request.response},
        calls_(request.calls_),
        api_(api),
        shape_(shape_of(api, response, std::move(echo))),
        unfinished_(request.response.choices) {
    if (unfinished_ == 0) raise(Error("the response has no choices"));
    response.usage.prompt_tokens = request.response.prompt_tokens;
    const MessageReader reader(request, request.response.stream ? delivery : CallDelivery::Whole);
    response.choices = std::vector<Choice>(unfinished_, Choice(reader));
  }

  Response response;

  bool finished() const noexcept { return status_ != 200 || unfinished_ == 0; }
  int status() const noexcept { return status_; }
  const Tools& tools() const noexcept { return calls_->tools; }

  /// With no `index`, the engine has one row. `why` is its word for a row that failed.
  template <class Token, class Payload>
  void write(const Delta<Token, Payload>& delta, std::optional<std::size_t> index,
             std::string_view why = {}) {
    if (index.value_or(0) >= response.choices.size())
      raise(Error("write: there is no choice " + std::to_string(*index)));
    Choice& choice = response.choices[index.value_or(0)];
    if (finished() || choice.has_ended) return;
    if (!index && response.choices.size() > 1)
      return fail({400, "n is above 1, but this server writes one choice", {}, "n"});
    if (response.options.logprobs) {
      if constexpr (std::is_convertible_v<const Payload&, Logprob>) {
        add_logprobs(delta.payloads, delta.channels, choice);
      } else {
        return fail({400, "logprobs are asked for, but this server gives none", {}, "logprobs"});
      }
    }
    if (delta.reason) response.sampled += delta.sampled;
    if (delta.reason) response.sampled_in_reasoning += delta.reasoning_tokens;
    write_events(choice.reader.read(delta), index.value_or(0), delta.consumed, why);
  }

  void fail(const ApiError& error) {
    if (finished()) return;
    if (api_ == Api::Responses) begin();  // its clients read no event before the first
    status_ = error.status < 400 ? 500 : error.status;
    std::visit([&](auto& shape) { shape.fail(response, error); }, shape_);
  }

 private:
  using Shape = std::variant<Chunks, Blocks, Items>;
  using Kind = MessageEvent::Kind;

  /// So that no client gives up while a call is held.
  static constexpr std::size_t max_silent_tokens = 16;

  static Shape shape_of(Api api, const Response& response, nlohmann::json echo) {
    if (api == Api::Messages) return Blocks(response);
    if (api == Api::Responses) return Items(std::move(echo));
    return Chunks(api, response);
  }

  /// Only a stream has anything to send before its end.
  template <class Send>
  void stream(Send send) {
    if (response.options.stream) std::visit(send, shape_);
  }

  void begin() {
    if (!std::exchange(has_begun_, true)) stream([&](auto& shape) { shape.begin(response); });
  }

  template <class Payload>
  void add_logprobs(Span<Payload> payloads, Span<const Channel> channels, Choice& choice) const {
    assert(channels.empty() || channels.size() == payloads.size());
    for (std::size_t at = 0; at < payloads.size(); ++at) {
      if (!channels.empty() && channels[at] != Channel::Answer) continue;
      std::vector<Logprob>& top = choice.logprobs.emplace_back(std::as_const(payloads[at])).top;
      if (top.size() > response.options.top_logprobs) top.resize(response.options.top_logprobs);
    }
  }

  void write_events(const std::vector<MessageEvent>& events, std::size_t index, std::size_t tokens,
                    std::string_view why) {
    const std::size_t size_before = response.bytes.size();
    begin();
    for (const MessageEvent& event : events) {
      // No API can take a call back, and clients complete and run half of one.
      if (event.kind == Kind::CallMalformed)
        return fail({500, "the model began a tool call that turned out to be none"});
      take(event, index);
    }
    stream([&](auto& shape) { shape.end_step(response, index); });
    silent_tokens_ = response.bytes.size() == size_before ? silent_tokens_ + tokens : 0;
    if (response.choices[index].message().reason) return end(index, why);
    if (silent_tokens_ < max_silent_tokens) return;
    silent_tokens_ = 0;
    stream([&](auto& shape) { shape.pulse(response, index); });
  }

  void take(const MessageEvent& event, std::size_t index) {
    Choice& choice = response.choices[index];
    if (event.kind == Kind::CallBegin)
      return open(index, {Block::Call,
                          {},
                          false,
                          event.index,
                          event.id,
                          event.text,
                          find_tool(calls_->tools, event.text)});
    if (event.kind == Kind::CallWhole || event.kind == Kind::CallCut) {
      choice.has_call = true;
      return close(index, event.kind == Kind::CallCut);
    }
    const auto kind = event.kind == Kind::Reasoning ? Block::Reasoning
                      : event.kind == Kind::Answer  ? Block::Answer
                                                    : Block::Call;
    if (!choice.is_open || choice.blocks.back().kind != kind) {
      assert(kind != Block::Call);
      open(index, {kind});
    }
    choice.blocks.back().text += event.text;
    stream([&](auto& shape) { shape.add(response, index, choice.blocks.back(), event.text); });
  }

  void open(std::size_t index, Block block) {
    close(index, false);
    Choice& choice = response.choices[index];
    choice.blocks.push_back(std::move(block));
    choice.is_open = true;
    stream([&](auto& shape) { shape.open(response, index, choice.blocks.back()); });
  }

  void close(std::size_t index, bool is_cut) {
    Choice& choice = response.choices[index];
    if (!std::exchange(choice.is_open, false)) return;
    choice.blocks.back().is_cut = is_cut;
    stream([&](auto& shape) { shape.close(response, index, choice.blocks.back()); });
  }

  void end(std::size_t index, std::string_view why) {
    const Message& message = response.choices[index].message();
    if (const std::optional<ApiError> error = failure_of(message, why)) return fail(*error);
    close(index, is_cut(*message.reason));
    response.choices[index].has_ended = true;
    stream([&](auto& shape) { shape.end_choice(response, index); });
    if (--unfinished_ != 0) return;
    std::visit(
        [&](auto& shape) {
          response.options.stream ? shape.end(response)
                                  : shape.write_whole(response, calls_->tools);
        },
        shape_);
  }

  std::optional<ApiError> failure_of(const Message& message, std::string_view why) const {
    const Reason reason = *message.reason;
    if (reason == Reason::Cancelled || reason == Reason::Error) {
      const char* const usual =
          reason == Reason::Error ? "the response failed" : "the response was cancelled";
      return ApiError{500, std::string(why.empty() ? usual : why)};
    }
    if (reason == Reason::ContextFull && api_ == Api::Responses)
      return ApiError{400, "the response has filled the model's maximum context length",
                      "context_length_exceeded", "input"};
    if (is_cut(reason) || !message.calls.empty()) return std::nullopt;
    if (calls_->tools.choice == ToolChoice::Required)
      return ApiError{500,
                      "tool_choice requires a call, but the model made none that it allows",
                      {},
                      "tool_choice"};
    const std::string& field = response.options.json_field;
    if (field.empty() || is_json_text(message.answer)) return std::nullopt;
    return ApiError{500, field + " asks for JSON, but the model's answer is none", {}, field};
  }

  /// nlohmann refuses a number that no double holds, and our reader takes a control byte in a
  /// string.
  static bool is_json_text(std::string_view text) {
    if (nlohmann::json::accept(text)) return true;
    Input in{text, true};
    std::string json;
    return LiteralReader(Dialect::Json, {Limits::most().max_json_depth, true}).read(in, json) ==
               Step::Done &&
           json == trim(text);
  }

  std::shared_ptr<const CallRules> calls_;
  Api api_;
  Shape shape_;
  std::size_t unfinished_;
  std::size_t silent_tokens_ = 0;
  bool has_begun_ = false;
  int status_ = 200;
};

}  // namespace tokenstop::detail
