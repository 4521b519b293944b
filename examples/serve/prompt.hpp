#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <string>
#include <tokenstop/detail/json/field.hpp>
#include <vector>

#include "../llama/vocabulary.hpp"

using Json = nlohmann::json;
/// What it refuses is thrown as a tokenstop::Error, for which the client gets a 400.
using Field = tokenstop::detail::JsonField<Json>;

struct Prompt {
  std::string text;
  std::string assistant_turn;  ///< the end of the text: the generation prompt, and any prefill
};

inline std::string read_content(const Field& content) {
  if (!content.is_list()) return std::string(content.text(""));
  std::string text;
  content.for_each([&](const Field& part) {
    if (part.at("type").text() != "text") part.at("type").refuse(R"(must be "text")");
    text += part.at("text").text();
  });
  return text;
}

/// Those of a list of tools, or of calls to them. Each has a name.
inline std::vector<Field> read_functions(const Field& tools) {
  if (!tools) return {};
  return tools.list([](const Field& tool) {
    Field function = tool.object().at("function").object();
    function.at("name").text();
    return function;
  });
}

/// llama.cpp's built-in templates know no tools, so calls and results are written as Qwen's are.
inline Message read_message(const Field& message) {
  const std::string role(message.object().at("role").text());
  std::string text = read_content(message.at("content"));
  for (const Field& function : read_functions(message.at("tool_calls"))) {
    text += fmt::format("<tool_call>\n{{\"name\": {}, \"arguments\": {}}}\n</tool_call>",
                        function.at("name").json().dump(), function.at("arguments").text("{}"));
  }
  // llama.cpp takes C strings, and would drop the rest of the message.
  if (text.find('\0') != std::string::npos) message.refuse("must hold no NUL character");

  if (role == "user" || role == "assistant") return {role, text};
  if (role == "system" || role == "developer") return {"system", text};
  if (role != "tool")
    message.at("role").refuse("must be system, developer, user, assistant or tool");
  return {"user", "<tool_response>\n" + text + "\n</tool_response>"};
}

inline void describe_tools(const std::vector<Field>& tools, std::vector<Message>& messages) {
  if (messages.front().role != "system") messages.insert(messages.begin(), {"system", ""});
  std::string& text = messages.front().content;
  text += text.empty() ? "You have these tools:\n" : "\n\nYou have these tools:\n";
  for (const Field& tool : tools) text += tool.json().dump() + "\n";
  text += "To call one, write:\n<tool_call>\n{\"name\": NAME, \"arguments\": OBJECT}\n</tool_call>";
}

/// If the last message is the assistant's, it is a prefill: the model goes on from its end.
inline Prompt read_prompt(const Field& body, const Vocabulary& vocabulary) {
  std::vector<Message> messages = body.at("messages").list(read_message);
  if (messages.empty()) body.at("messages").refuse("must hold at least one message");

  if (body.at("tool_choice").json() != "none") {
    const std::vector<Field> tools = read_functions(body.at("tools"));
    if (!tools.empty()) describe_tools(tools, messages);
  }

  std::string prefill;
  if (messages.back().role == "assistant") {
    prefill = messages.back().content;
    messages.pop_back();
  }
  const std::string text = vocabulary.as_chat(messages) + prefill;
  const std::size_t history = vocabulary.as_chat(messages, false).size();
  return {text, text.substr(std::min(history, text.size()))};
}
