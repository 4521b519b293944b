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

inline std::string read_content(const Json& message) {
  if (!message.contains("content") || !message["content"].is_array())
    return field(message, "content", "");
  std::string text;
  for (const Json& part : message["content"]) {
    if (field(part, "type", "") != "text") refuse("each part of content must have the type text");
    text += required_text(part, "text", "each part of content");
  }
  return text;
}

/// Of a tool, or of a call to one.
inline Json read_function(const Json& tool) {
  Json function = field(tool, "function", Json::object());
  required_text(function, "name", "the function of each tool and call");
  return function;
}

/// llama.cpp's built-in templates know no tools, so calls and results are written as Qwen's are.
inline Message read_message(const Json& json) {
  const std::string role = required_text(json, "role", "each of messages");
  std::string text = read_content(json);
  for (const Json& call : field(json, "tool_calls", Json::array())) {
    const Json function = read_function(call);
    const std::string arguments = field(function, "arguments", "{}");
    text += fmt::format("<tool_call>\n{{\"name\": {}, \"arguments\": {}}}\n</tool_call>",
                        function["name"].dump(), arguments);
  }
  // llama.cpp takes C strings, and would drop the rest of the message.
  if (text.find('\0') != std::string::npos) refuse("a message holds a NUL character");

  if (role == "user" || role == "assistant") return {role, text};
  if (role == "system" || role == "developer") return {"system", text};
  if (role == "tool") return {"user", "<tool_response>\n" + text + "\n</tool_response>"};
  refuse("each role must be system, developer, user, assistant or tool");
}

inline void describe_tools(const Json& tools, std::vector<Message>& messages) {
  if (messages.front().role != "system") messages.insert(messages.begin(), {"system", ""});
  std::string& text = messages.front().content;
  text += text.empty() ? "You have these tools:\n" : "\n\nYou have these tools:\n";
  for (const Json& tool : tools) text += read_function(tool).dump() + "\n";
  text += "To call one, write:\n<tool_call>\n{\"name\": NAME, \"arguments\": OBJECT}\n</tool_call>";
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
