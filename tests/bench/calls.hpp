#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokenstop/message_reader.hpp>
#include <tokenstop/tokenstop.hpp>

// A call that writes a file, in tokens of four bytes.
namespace bench {

inline constexpr std::size_t call_piece = 4;

inline std::string call_in_json(const std::string& file) {
  const nlohmann::ordered_json call = {{"name", "write"}, {"arguments", {{"text", file}}}};
  return "<tool_call>" + call.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
         "</tool_call>";
}

inline std::string call_in_tags(const std::string& file) {
  return "<tool_call><function=write><parameter=text>" + file +
         "</parameter></function></tool_call>";
}

inline tokenstop::ChatRequest<> request_to_write(const tokenstop::Rules<>& rules) {
  const tokenstop::Tools tools = {
      {{"write", R"({"properties": {"text": {"type": "string"}}})"_json}}};
  return tokenstop::ChatRequest<>::try_build(rules, tokenstop::ModelFamily::preset("qwen3"), tools,
                                             "")
      .value();
}

template <class OnDelta>
void stream_call(const tokenstop::ChatRequest<>& request, std::string_view text, OnDelta on_delta) {
  tokenstop::Stream<std::int32_t, float> stream(request.rules);
  for (std::size_t at = 0; at < text.size(); at += call_piece) {
    on_delta(stream.push(10, text.substr(at, call_piece), 0.5F));
  }
  on_delta(stream.finish(tokenstop::Reason::Stop));
}

inline void read_call(const tokenstop::ChatRequest<>& request, std::string_view text) {
  tokenstop::MessageReader reader(request);
  stream_call(request, text, [&](const auto& delta) { reader.read(delta); });
  if (reader.message().calls.size() != 1) throw std::runtime_error("the call was not read");
}

/// A method, not a product: all the call's text is parsed again at each token. It builds nothing.
inline void parse_call_again(const tokenstop::ChatRequest<>& request, std::string_view text) {
  std::string so_far;
  bool is_whole = false;
  stream_call(request, text, [&](const auto& delta) {
    for (const auto& part : delta.parts) so_far += part.text;
    is_whole = nlohmann::json::accept(so_far);
  });
  if (!is_whole) throw std::runtime_error("the call was not parsed");
}

}  // namespace bench
