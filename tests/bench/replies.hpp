#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <tokenstop/reply.hpp>
#include <vector>

#include "corpus.hpp"

// A streamed answer, from its ids to an event, and to an API's bytes.
namespace bench {

inline constexpr std::int32_t reply_length = 4096;

/// Its ids count through the start of the corpus, and the next one is its EOS.
inline tokenstop::Checkpoint<> model_of(const Corpus& corpus) {
  std::vector<std::string> pieces(corpus.pieces.begin(), corpus.pieces.begin() + reply_length);
  pieces.emplace_back("<|im_end|>");
  return tokenstop::Checkpoint<>::from_vocabulary(pieces, {reply_length}, {reply_length},
                                                  "<think><tool_call>")
      .value();
}

inline tokenstop::Request streamed(const tokenstop::Checkpoint<>& model, tokenstop::Api api,
                                   nlohmann::json body = {}) {
  body["stream"] = true;
  body[api == tokenstop::Api::Responses ? "input" : "messages"] = {
      {{"role", "user"}, {"content", "Hi"}}};
  return tokenstop::Request::read(model, body.dump(), api).value();
}

inline void to_events(const tokenstop::Checkpoint<>& model,
                      const tokenstop::ChatRequest<>& request) {
  tokenstop::Stream stream(request.rules);
  tokenstop::MessageReader reader(request);
  for (std::int32_t id = 0; id <= reply_length; ++id)
    benchmark::DoNotOptimize(reader.read(stream.push(id, model.piece(id))));
}

inline void to_bytes(const tokenstop::Request& request) {
  tokenstop::Reply reply = request.reply("").value();
  for (std::int32_t id = 0; !reply.finished(); ++id)
    benchmark::DoNotOptimize(reply.push(id).value());
}

inline nlohmann::json requiring_one_of(std::size_t count) {
  nlohmann::json body = {{"tool_choice", "required"}};
  const auto schema =
      R"({"type": "object", "required": ["path"], "properties": {"path": {"type": "string"},
    "limit": {"type": "integer"}, "mode": {"enum": ["r", "w"]}, "tags": {"type": "array", "items": {"type": "string"}}}})"_json;
  for (std::size_t at = 0; at < count; ++at)
    body["tools"].push_back({{"name", "tool_" + std::to_string(at)}, {"parameters", schema}});
  return body;
}

}  // namespace bench
