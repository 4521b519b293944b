// The one source file of tokenstop::c.

#include "../tokenstop.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../base/detail/attempt.hpp"
#include "../reply/detail/binding.hpp"

// NOLINTBEGIN(readability-identifier-naming): C's
struct tokenstop_model {
  tokenstop::Checkpoint<> own;
};
struct tokenstop_request {
  tokenstop::Request own;
};
struct tokenstop_reply {
  tokenstop::Reply own;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using namespace tokenstop;

thread_local std::string last_error;
thread_local std::string last_text;

/// No exception gets past this: the result is then null or false.
template <class Action>
auto guarded(Action action) noexcept {
  decltype(action()) result{};
  detail::attempt([&] { result = action(); }, last_error);
  return result;
}

template <class Action>
const char* text_from(Action action) noexcept {
  return guarded([&] { return (last_text = action()).c_str(); });
}

template <class T>
T* given(T* pointer, bool is_needed = true) {
  if (!pointer && is_needed) throw Error("an argument is NULL");
  return pointer;
}

std::string_view view(const char* text, std::size_t size) { return {given(text, size != 0), size}; }
Span<const std::int32_t> view(tokenstop_ids ids) {
  return {given(ids.data, ids.size != 0), ids.size};
}

std::optional<std::size_t> unless_most(std::size_t number) {
  return number == SIZE_MAX ? std::nullopt : std::optional(number);
}

tokenstop_model* new_model(const Expected<Checkpoint<>>& model, const char* family) {
  return new tokenstop_model{family ? detail::with_family(model.value(), family) : model.value()};
}

std::string request_json(const Request& request) {
  const auto or_null = [](const auto& value) {
    return value ? Request::Json(*value) : Request::Json();
  };
  const ResponseOptions& response = request.response;
  std::string json =
      Request::Json{{"prefill", or_null(request.prefill())},
                    {"stream", response.stream},
                    {"choices", response.choices},
                    {"max_tokens", or_null(request.rules.max_tokens)},
                    {"top_logprobs",
                     response.logprobs ? Request::Json(response.top_logprobs) : Request::Json()}}
          .dump();
  for (const auto& [key, value] : {std::pair{"tools", &request.tools()},
                                   {"template_options", &request.template_options()},
                                   {"prompts", &request.prompts()},
                                   {"messages", &request.messages()}}) {
    json = detail::with_member(std::move(json), key, value->dump());
  }
  return json;
}

}  // namespace

const char* tokenstop_error() { return last_error.c_str(); }

const char* tokenstop_error_body(const char* api, int status, const char* message,
                                 const char* code) {
  return text_from(
      [&] { return detail::error_body(given(api), status, given(message), code ? code : ""); });
}

tokenstop_model* tokenstop_model_load(const char* folder, const char* family) {
  return guarded([&] { return new_model(Checkpoint<>::load(given(folder)), family); });
}

tokenstop_model* tokenstop_model_from_vocabulary(const char* const* pieces, const size_t* sizes,
                                                 size_t count, tokenstop_ids special,
                                                 tokenstop_ids eos, const char* chat_template,
                                                 const char* family) {
  return guarded([&] {
    std::vector<std::string> all;
    all.reserve(count);
    for (std::size_t id = 0; id < count; ++id)
      all.emplace_back(view(given(pieces)[id], given(sizes)[id]));
    const auto list = [](Span<const std::int32_t> ids) {
      return std::vector<std::int32_t>(ids.begin(), ids.end());
    };
    return new_model(Checkpoint<>::from_vocabulary(all, list(view(special)), list(view(eos)),
                                                   chat_template ? chat_template : ""),
                     family);
  });
}

void tokenstop_model_free(tokenstop_model* model) { delete model; }

const char* tokenstop_parse(const tokenstop_model* model, const char* output, size_t size,
                            const char* prompt, const char* tools) {
  return text_from([&] {
    return detail::parse_to_json(given(model)->own, view(output, size), given(prompt),
                                 tools ? tools : "null");
  });
}

tokenstop_request* tokenstop_request_read(const tokenstop_model* model, const char* api,
                                          const char* body, size_t size) {
  return guarded([&] {
    return new tokenstop_request{
        Request::read(given(model)->own, view(body, size), detail::api_named(given(api))).value()};
  });
}

void tokenstop_request_free(tokenstop_request* request) { delete request; }

const char* tokenstop_request_json(const tokenstop_request* request) {
  return text_from([&] { return request_json(given(request)->own); });
}

tokenstop_reply* tokenstop_reply_new(const tokenstop_request* request, const char* prompt,
                                     size_t size, const char* id) {
  return guarded([&] {
    Request own = given(request)->own;
    if (id) own.response.id = id;
    return new tokenstop_reply{own.reply(view(prompt, size)).value()};
  });
}

void tokenstop_reply_free(tokenstop_reply* reply) { delete reply; }

void tokenstop_reply_set_usage(tokenstop_reply* reply, size_t prompt_tokens, size_t cached_tokens,
                               size_t completion_tokens, size_t reasoning_tokens) {
  if (reply)
    reply->own.usage = {prompt_tokens, cached_tokens, unless_most(completion_tokens),
                        unless_most(reasoning_tokens)};
}

const char* tokenstop_reply_push(tokenstop_reply* reply, size_t choice, const int32_t* ids,
                                 size_t count) {
  return text_from([&] { return given(reply)->own.push(view({ids, count}), choice).value(); });
}

const char* tokenstop_reply_push_text(tokenstop_reply* reply, size_t choice, const char* text,
                                      size_t size) {
  return text_from([&] { return given(reply)->own.push(view(text, size), choice).value(); });
}

const char* tokenstop_reply_push_logprobs(tokenstop_reply* reply, size_t choice,
                                          tokenstop_candidate sampled,
                                          const tokenstop_candidate* top, size_t count) {
  return text_from([&] {
    std::vector<Candidate> others;
    others.reserve(count);
    for (std::size_t at = 0; at < count; ++at)
      others.push_back({given(top)[at].id, top[at].logprob});
    return given(reply)->own.push({sampled.id, sampled.logprob}, others, choice).value();
  });
}

const char* tokenstop_reply_finish(tokenstop_reply* reply, size_t choice, const char* reason) {
  return text_from([&] {
    return given(reply)
        ->own.finish(detail::reason_named(given(reason)), unless_most(choice))
        .value();
  });
}

bool tokenstop_reply_finished(const tokenstop_reply* reply, size_t choice) {
  return !guarded([&] {
    return choice == SIZE_MAX ? !given(reply)->own.finished() : !given(reply)->own.finished(choice);
  });
}

int tokenstop_reply_status(const tokenstop_reply* reply) {
  return reply ? reply->own.status() : 500;
}

bool tokenstop_reply_sampling(const tokenstop_reply* reply, size_t choice, tokenstop_ids* forced,
                              tokenstop_ids* masked) {
  return guarded([&] {
    const auto ids = [](Span<const std::int32_t> span) {
      return tokenstop_ids{span.data(), span.size()};
    };
    *given(forced) = ids(given(reply)->own.forced(choice));
    *given(masked) = ids(reply->own.masked(choice));
    return true;
  });
}

const char* tokenstop_reply_constraint(const tokenstop_reply* reply, bool after_thinking) {
  return text_from([&] {
    return given(reply)
        ->own.constraint(after_thinking ? GrammarStart::AfterThinking : GrammarStart::Turn)
        .value_or("");
  });
}

const char* tokenstop_reply_message(const tokenstop_reply* reply, size_t choice) {
  return text_from([&] { return given(reply)->own.message_json(choice); });
}
