#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "../../json/detail/field.hpp"
#include "../../json/detail/parse.hpp"
#include "../response_options.hpp"
#include "../tools.hpp"
#include "conversation.hpp"

namespace tokenstop::detail {

using BodyField = JsonField<OrderedJson>;

/// Reads the history of any API.
class ConversationReader {
 public:
  ConversationReader(const Tools& tools, const Limits& limits) : limits_(limits) {
    for (const Tool& tool : tools.offered) offered_.insert(tool.name);
  }

  Conversation read(const BodyField& body, Api api) && {
    const BodyField system = body.at(api == Api::Responses ? "instructions" : "system");
    if (system && api != Api::Chat) {
      if (Turn turn = read_content(system, {"system"}); !turn.parts.empty())
        out_.add(std::move(turn));
    }
    const BodyField list = body.at(api == Api::Responses ? "input" : "messages");
    if (api == Api::Responses && list.is_string()) {
      out_.add(read_content(list, {"user"}));
    } else if (!list.is_list() || list.json().empty()) {
      list.refuse("must be a list of at least one message");
    } else {
      list.for_each([&](const BodyField& entry) {
        api == Api::Responses ? read_item(entry.object()) : read_message(entry.object());
      });
    }
    if (out_.turns.empty()) list.refuse("must be a list of at least one message");
    if (!out_.turns.empty() && !out_.turns.back().calls.empty())
      list.refuse("its last tool calls have no results after them");
    return std::move(out_);
  }

 private:
  void read_message(const BodyField& message) {
    Turn turn{message.at("role").one_of<std::string>({{"system", "system"},
                                                      {"developer", "system"},
                                                      {"user", "user"},
                                                      {"assistant", "assistant"},
                                                      {"tool", "tool"}})};
    if (const BodyField old = message.at("function_call"))
      old.refuse("that is not supported; use tool_calls");
    turn.name = message.at("name").text("");
    turn.call_id = message.at("tool_call_id").text("");
    for (const char* key : {"reasoning_content", "reasoning", "thinking"}) {
      if (turn.thinking.empty()) turn.thinking = message.at(key).text_or_empty();
    }
    const std::size_t turns_before = out_.turns.size();
    turn = read_content(message.at("content"), std::move(turn));
    turn.add_text(message.at("refusal").text(""));
    message.at("tool_calls").for_each([&](const BodyField& call) {
      const BodyField inner = call.object().at(call.at("custom") ? "custom" : "function").object();
      turn.calls.push_back({std::string(call.at("id").text("")),
                            std::string(inner.at("name").text()), arguments_of(inner)});
    });
    const bool has_only_results = out_.turns.size() != turns_before && turn.parts.empty();
    if (!has_only_results) out_.add(std::move(turn));
  }

  void read_item(const BodyField& item) {
    const std::string_view type =
        item.at("type").text(item.at("id") && !item.at("role") ? "item_reference" : "message");
    Turn turn{"assistant"};
    if (type == "message") return read_message(item);
    if (type == "reasoning") {
      const BodyField content = item.at("content");
      item.at(content.json().empty() ? "summary" : "content").for_each([&](const BodyField& part) {
        turn.add_thinking(part.at("text").text(""));
      });
      if (turn.thinking.empty()) return;
    } else if (type == "function_call" || type == "custom_tool_call") {
      const std::string name(item.at("name").text());
      const std::string qualified = qualified_name(item.at("namespace").text(""), name);
      turn.calls.push_back({std::string(item.at("call_id").text()),
                            offered_.count(qualified) != 0 ? qualified : name, arguments_of(item)});
    } else if (type == "function_call_output" || type == "custom_tool_call_output") {
      turn = read_content(item.at("output"),
                          {"tool", {}, {}, {}, std::string(item.at("call_id").text())});
    } else if (type == "item_reference") {
      return item.refuse("an item_reference needs stored state, and this server keeps none");
    } else {
      return item.at("type").refuse("only a hosted service knows such an item");
    }
    out_.add(std::move(turn));
  }

  /// A call that was cut has no JSON, and templates want an object.
  OrderedJson arguments_of(const BodyField& call) const {
    if (const BodyField input = call.at("input"); input.is_string())
      return {{"input", input.json()}};
    const BodyField given = call.at(call.at("input") ? "input" : "arguments");
    if (given.is_object()) return given.json();
    OrderedJson parsed;
    return !parse_into(parsed, given.text_or_empty(), limits_) && parsed.is_object()
               ? parsed
               : OrderedJson::object();
  }

  Turn read_content(const BodyField& content, Turn turn) {
    if (content && !content.is_string() && !content.is_list())
      content.refuse("must be a string or a list of parts");
    content.for_each([&](const BodyField& part) {
      part.is_string() ? turn.add_text(part.text()) : read_part(part.object(), turn);
    });
    return turn;
  }

  void read_part(const BodyField& part, Turn& turn) {
    const std::string_view type = part.at("type").text();
    if (type == "text" || type == "input_text" || type == "output_text" || type == "refusal") {
      turn.add_text(part.at(type == "refusal" ? "refusal" : "text").text());
    } else if (type == "thinking" || type == "redacted_thinking") {
      turn.add_thinking(part.at("thinking").text(""));
    } else if (type == "tool_use") {
      turn.calls.push_back({std::string(part.at("id").text()), std::string(part.at("name").text()),
                            arguments_of(part)});
    } else if (type == "tool_result") {
      Turn result{"tool", {}, {}, {}, std::string(part.at("tool_use_id").text())};
      if (part.at("is_error").flag(false))
        result.add_text("Error:");  // no template has a key for it
      out_.add(read_content(part.at("content"), std::move(result)));
    } else {
      turn.parts.push_back(in_chat_shape(part));
    }
  }

  /// An image. Any other part stays as it is.
  static OrderedJson in_chat_shape(const BodyField& part) {
    const std::string_view type = part.at("type").text_or_empty();
    const BodyField source = part.at("source");
    std::string url(type == "input_image" ? part.at("image_url").text("")
                    : type == "image"     ? source.at("url").text("")
                                          : "");
    if (type == "image" && source.at("data"))
      url.append("data:")
          .append(source.at("media_type").text())
          .append(";base64,")
          .append(source.at("data").text());
    if (url.empty()) return part.json();
    return {{"type", "image_url"}, {"image_url", {{"url", std::move(url)}}}};
  }

  Limits limits_;
  std::set<std::string, std::less<>> offered_;
  Conversation out_;
};

/// The variables that switch a template's thinking, and the client's own.
inline OrderedJson read_template_options(const BodyField& body) {
  OrderedJson options = OrderedJson::object();
  std::string_view effort = body.at("reasoning_effort").text("");
  for (const char* parent : {"reasoning", "output_config"})
    effort = body.at(parent).at("effort").text(effort);
  const std::string_view mode = body.at("thinking").at("type").text("");
  if (const BodyField own = body.at("chat_template_kwargs")) options = own.object().json();
  if (body.has_failed()) return {};
  // Templates have two names for the switch.
  for (const char* key : {"enable_thinking", "thinking"}) {
    if (!effort.empty() || !mode.empty())
      options.emplace(key, mode.empty() ? effort != "none" : mode != "disabled");
  }
  if (!effort.empty()) options.emplace("reasoning_effort", effort);
  // These are the engine's to pass, or transformers' own parameters.
  for (const char* key :
       {"messages", "tools", "chat_template", "add_generation_prompt", "continue_final_message",
        "tokenize", "self", "conversation", "padding", "truncation", "max_length", "return_tensors",
        "return_dict", "return_assistant_tokens_mask", "tokenizer_kwargs"}) {
    if (options.contains(key))
      body.at("chat_template_kwargs").at(key).refuse("a request cannot set that");
  }
  return options;
}

}  // namespace tokenstop::detail
