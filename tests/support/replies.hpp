#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <tokenstop/reply.hpp>
#include <vector>

// A small model, and the bytes of its responses.
namespace replies {

using namespace tokenstop;
using Json = nlohmann::json;

enum : std::int32_t { eos, role, think, end_think, line_feed, hi, there };

inline Checkpoint<> model(std::string_view chat_template = "<think><tool_call>") {
  return Checkpoint<>::from_vocabulary(
             {"<|im_end|>", "<|im_start|>", "<think>", "</think>", "\n", "Hi", " there"},
             {eos, role}, {eos}, chat_template)
      .value();
}

/// `fields`, with a user's greeting unless they have a history.
inline Expected<Request> try_request(Api api, std::string_view fields,
                                     const Checkpoint<>& to = model()) {
  auto body = Request::Json::parse(fields);
  if (api == Api::Chat || api == Api::Messages) {
    body.emplace("messages", Request::Json::parse(R"([{"role": "user", "content": "Hi"}])"));
  } else {
    body.emplace(api == Api::Responses ? "input" : "prompt", "Hi");
  }
  return Request::read(to, body.dump(), api);
}

inline Reply reply_to(Api api, std::string_view fields, std::string_view prompt = "") {
  return try_request(api, fields).value().reply(prompt).value();
}

inline std::string respond(Reply reply, const std::vector<std::string>& texts,
                           Reason ending = Reason::Stop) {
  std::string bytes;
  for (const std::string& text : texts) bytes += reply.push(text).value();
  return bytes += reply.finish(ending).value();
}

/// Of each event, the value at `pointer`, if it has one.
inline Json each(const std::string& events, const std::string& pointer) {
  Json values = Json::array();
  for (auto at = events.find("data: {"); at != std::string::npos;
       at = events.find("data: {", at + 1)) {
    const Json data = Json::parse(events.substr(at + 6, events.find('\n', at) - at - 6));
    if (data.contains(Json::json_pointer(pointer)))
      values.push_back(data[Json::json_pointer(pointer)]);
  }
  return values;
}

}  // namespace replies
