#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "../llama/vocabulary.hpp"
#include "field.hpp"

struct Prompt {
  std::string text;
  std::string assistant_turn;  ///< the end of the text: the generation prompt, and any prefill
};

/// llama.cpp's built-in templates know no tools, so calls are written here, as Qwen writes them.
inline Message read_message(const Json& json) {
  Message message{field(json, "role", ""), ""};
  if (message.role.empty()) refuse("each of messages must be an object with a role");
  if (message.role == "developer") message.role = "system";

  if (json.contains("content") && json["content"].is_array()) {
    for (const Json& part : json["content"]) {
      if (field(part, "type", "") != "text") refuse("each part of content must have the type text");
      message.content += field(part, "text", "").get<std::string>();
    }
  } else {
    message.content = field(json, "content", "");
  }
  for (const Json& call : field(json, "tool_calls", Json::array())) {
    const Json function = field(call, "function", Json::object());
    message.content += fmt::format("<tool_call>\n{{\"name\": {}, \"arguments\": {}}}\n</tool_call>",
                                   field(function, "name", "").dump(),
                                   field(function, "arguments", "{}").get<std::string>());
  }
  // llama.cpp takes C strings, and would drop the rest of the message.
  if (message.content.find('\0') != std::string::npos) refuse("a message holds a NUL character");
  return message;
}

inline void describe_tools(const Json& tools, std::vector<Message>& messages) {
  if (messages.front().role != "system") messages.insert(messages.begin(), {"system", ""});
  messages.front().content += fmt::format(
      "\n\nYou have these tools: {}\nTo call one, write:\n"
      "<tool_call>\n{{\"name\": NAME, \"arguments\": OBJECT}}\n</tool_call>",
      tools.dump());
}

/// If the last message is the assistant's, it is a prefill: the model goes on from its end.
inline Prompt read_prompt(const Json& body, const Vocabulary& vocabulary) {
  std::vector<Message> messages;
  for (const Json& json : field(body, "messages", Json::array()))
    messages.push_back(read_message(json));
  if (messages.empty()) refuse("messages must be a list of at least one message");

  const Json tools = field(body, "tools", Json::array());
  if (!tools.empty() && body.value("tool_choice", Json()) != "none")
    describe_tools(tools, messages);

  std::string prefill;
  if (messages.back().role == "assistant") {
    prefill = messages.back().content;
    messages.pop_back();
  }
  const std::string text = vocabulary.as_chat(messages) + prefill;
  const std::size_t history = vocabulary.as_chat(messages, false).size();
  return {text, text.substr(std::min(history, text.size()))};
}
