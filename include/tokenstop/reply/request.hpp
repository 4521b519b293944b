#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../constraint/detail/turn.hpp"
#include "../request/chat_request.hpp"
#include "detail/read_body.hpp"
#include "reply.hpp"

namespace tokenstop {

/// A client's request to a model, in any API. Copies share what was read.
///
///     const auto request = Request::read(model, body, Api::Responses);
///     if (!request) return send(400, ApiError::bad_request(request.error()).body(Api::Responses));
///     const std::string prompt = render(request->messages(), request->tools());
///     Reply reply = request->reply(prompt).value();
class Request {
 public:
  using Json = nlohmann::ordered_json;

  /// To accept `stop_regex`, pass regex.hpp's `compile_regex`. The error is the client's fault.
  static Expected<Request> read(const Checkpoint<>& model, std::string_view body,
                                Api api = Api::Chat, Limits limits = {},
                                const detail::RegexCompiler& compile_regex = nullptr) {
    limits = detail::in_force(limits);
    if (limits.vocabulary_size == 0) limits.vocabulary_size = model.vocabulary_size();
    auto json = detail::parse_body(body, limits);
    if (!json) return json.error();
    const auto data = std::make_shared<Data>(Data{model, api, limits, std::move(json).value()});

    Rules<> defaults = model.rules();
    if (api == Api::Completions) {
      defaults.markup.reset();
      defaults.max_tokens = 16;  // the API's own
    }
    auto rules = detail::read_request(data->body, defaults, limits, compile_regex);
    if (!rules) return rules.error();
    auto response = detail::read_response_options(data->body, limits, api);
    if (!response) return response.error();
    Request request(data, std::move(rules).value(), std::move(response).value());
    if (const auto error = request.read_rest(*data)) return *error;
    // So that no template is run for a request that could have no reply.
    if (const auto turn = request.start({"", ""}); !turn) return turn.error();
    return request;
  }

  // With no move, so that no Request is ever empty.
  Request(const Request&) = default;
  Request& operator=(const Request&) = default;
  ~Request() = default;

  // These may be changed before `reply`, which sets the markup and `must_answer`.
  Rules<> rules;
  ResponseOptions response;

  Api api() const noexcept { return data_->api; }

  /// All of it, for the fields of sampling, which are the engine's.
  const Json& body() const noexcept { return data_->body; }

  // For the chat template, in OpenAI's chat shapes whatever the API.

  const Json& messages() const noexcept { return data_->messages; }
  /// Null if the model may call none.
  const Json& tools() const noexcept { return data_->described_tools; }
  /// Its other variables, such as `enable_thinking`.
  const Json& template_options() const noexcept { return data_->template_options; }
  /// The text of the last message, if it is the assistant's. The prompt must then end in it.
  const std::optional<std::string>& prefill() const noexcept { return data_->prefill; }

  /// In place of those, for the completions API: each a string or a list of ids. The choices of the
  /// first come first.
  const Json& prompts() const noexcept { return data_->prompts; }

  /// `prompt` is all that the model was given, or at least its last turn.
  Expected<Reply> reply(std::string_view prompt) const {
    const std::string_view given = data_->prefill ? *data_->prefill : std::string_view();
    // Templates trim a message.
    const std::string_view written = detail::ends_with(prompt, given) ? given : detail::trim(given);
    if (written != given) prompt = detail::trim_end(prompt);
    if (!detail::ends_with(prompt, written))
      return Error(
          "reply: the request has a prefill, so the prompt must end in it, as with "
          "continue_final_message");
    prompt.remove_suffix(written.size());

    const auto turn = start({prompt, written});
    if (!turn) return turn.error();
    ChatRequest<> chat = turn.value();
    chat.response = response;
    const detail::Feed row(data_->model, chat.rules, !written.empty() || api() == Api::Completions);
    return Reply(detail::Writer(chat, api(), CallDelivery::Requested, data_->echo), row,
                 constraint_writer(chat.rules, prompt));
  }

 private:
  struct Data {
    Checkpoint<> model;
    Api api;
    Limits limits;
    Json body;
    Tools tools = {};
    Json messages = Json::array();
    Json described_tools = {};
    Json template_options = Json::object();
    Json prompts = Json::array();
    std::optional<std::string> prefill = {};
    nlohmann::json echo = nlohmann::json::object();
    std::optional<Json> answer_schema = {};
  };

  Request(std::shared_ptr<const Data> data, Rules<> given, ResponseOptions options)
      : rules(std::move(given)), response(std::move(options)), data_(std::move(data)) {}

  std::optional<Error> read_rest(Data& data) {
    detail::FirstError error("request");
    const detail::BodyField body(data.body, "the body", &error);
    detail::refuse_unsupported(body, data.api);
    std::vector<const Json*> sources;
    auto tools = detail::read_tools(data.body, data.limits, &sources);
    if (!tools) return tools.error();
    data.tools = std::move(tools).value();
    data.described_tools = detail::describe_tools(data.tools, sources);
    if (data.api == Api::Responses) data.echo = detail::read_echo(body);
    data.api == Api::Completions ? read_prompts(body, data) : read_messages(body, data);

    const auto is_strict = [](const Json* tool) {
      return detail::BodyField(*tool, "a tool").at("strict").is(true);
    };
    const bool narrows_calls =
        !data.described_tools.is_null() &&
        (!data.tools.allowed.empty() || std::any_of(sources.begin(), sources.end(), is_strict));
    read_constraint(body, data, narrows_calls);
    return error.get();
  }

  void read_prompts(const detail::BodyField& body, Data& data) {
    data.prompts = detail::read_prompts(body.at("prompt"), data.model);
    response.choices *= data.prompts.size();
    if (response.choices > data.limits.max_choices)
      body.at("prompt").refuse("with n, that is past the limit of " +
                               std::to_string(data.limits.max_choices) + " choices");
  }

  static void read_messages(const detail::BodyField& body, Data& data) {
    detail::Conversation conversation =
        detail::ConversationReader(data.tools, data.limits).read(body, data.api);
    data.template_options = detail::read_template_options(body);
    if (body.has_failed()) return;
    const detail::Evidence& shown = detail::ModelDetails::evidence(data.model);
    data.messages = std::move(conversation)
                        .to_json({shown.in_template("message.content and message.thinking"),
                                  shown.in_template("roles must alternate")});
    const Json& last = data.messages.back();
    if (last["role"] != "assistant") return;
    if (!last["content"].is_string())
      return body.refuse("its last message is the assistant's, and has more than text");
    data.prefill = last["content"].get<std::string>();
  }

  /// A grammar starts with the turn, and ends it with EOS. What rules that out is refused, unless
  /// the grammar is only for what clients send by default.
  void read_constraint(const detail::BodyField& body, Data& data, bool narrows_calls) const {
    if (const detail::BodyField format = detail::format_field(body); !response.json_field.empty())
      data.answer_schema = detail::answer_schema(format);
    const bool is_needed = data.answer_schema || data.tools.choice == ToolChoice::Required;
    const char* const obstacle = !data.prefill.value_or("").empty() ? "a prefill"
                                 : rules.min_tokens != 0            ? "min_tokens"
                                 : rules.eos.empty() && !data.model.rules().eos.empty()
                                     ? "ignore_eos"
                                     : nullptr;
    data.tools.are_constrained = (is_needed || narrows_calls) && !obstacle;
    if (is_needed && obstacle)
      (data.answer_schema ? detail::format_field(body) : body.at("tool_choice"))
          .refuse(std::string("that cannot be kept together with ") + obstacle);
  }

  Expected<ChatRequest<>> start(TurnStart turn) const {
    if (rules.raw_bytes || response.choices == 0)
      return Error("reply: it needs a choice, and rules without raw_bytes");
    if (api() == Api::Completions)
      return ChatRequest<>::try_build(rules, ModelFamily(), data_->tools, "", data_->limits);
    return ChatRequest<>::try_build(rules, data_->model, data_->tools, turn, data_->limits);
  }

  Reply::ConstraintWriter constraint_writer(const Rules<>& own, std::string_view prompt) const {
    if (!data_->tools.are_constrained) return nullptr;
    const std::string_view end = detail::trim_end(prompt);
    const auto is_last = [&](const std::string& closer) { return detail::ends_with(end, closer); };
    const detail::Texts closers = detail::thinking_closers(data_->model.family());
    const bool has_thought = std::any_of(closers.begin(), closers.end(), is_last);
    return [data = data_, markup = own.markup, has_thought](GrammarStart start) {
      const detail::Demand demand{data->tools, data->described_tools,
                                  data->answer_schema ? &*data->answer_schema : nullptr};
      return detail::TurnFormat(data->model, markup, demand)
          .write(start == GrammarStart::Turn, !has_thought);
    };
  }

  std::shared_ptr<const Data> data_;
};

}  // namespace tokenstop
