#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tokenstop::detail {

/// A template writes a schema's keys, and a call's, in the client's order.
using OrderedJson = nlohmann::ordered_json;

/// A message of any API.
struct Turn {
  struct Call {
    std::string id;
    std::string name;
    OrderedJson arguments;
  };

  void add_text(std::string_view text, std::string_view separator = "\n") {
    if (text.empty()) return;
    if (parts.empty() || !parts.back().is_string()) return parts.emplace_back(text), void();
    parts.back().get_ref<std::string&>().append(separator).append(text);
  }

  void add_thinking(std::string_view text) {
    if (!text.empty()) thinking.append(thinking.empty() ? "" : "\n\n").append(text);
  }

  void append(Turn next) {
    for (OrderedJson& part : next.parts) {
      part.is_string() ? add_text(part.get_ref<std::string&>(), "\n\n")
                       : parts.push_back(std::move(part));
    }
    add_thinking(next.thinking);
    std::move(next.calls.begin(), next.calls.end(), std::back_inserter(calls));
    if (name != next.name) name.clear();
  }

  std::string role;
  std::vector<OrderedJson> parts = {};  ///< a string for each run of text
  std::string thinking = {};
  std::vector<Call> calls = {};
  std::string call_id = {};  ///< of a tool's result
  std::string name = {};
};

/// What some templates raise an error on.
struct TemplateLimits {
  bool has_one_text = false;    ///< a turn of calls with both words and thinking, as in gpt-oss
  bool must_alternate = false;  ///< a user's turn straight after a tool's, as in Mistral's
};

/// Turns in the one order that every template takes: a system message only at the start, and no
/// two neighbours with one role.
class Conversation {
 public:
  void add(Turn turn) {
    if (turn.role == "developer") turn.role = "system";
    for (const Turn::Call& call : turn.calls) names_[call.id] = call.name;
    // Some templates say which tool a result is from.
    if (const auto call = names_.find(turn.call_id); turn.role == "tool" && call != names_.end())
      turn.name = call->second;

    if (turn.role == "system" && (turns.empty() || turns.front().role != "system")) {
      turns.insert(turns.begin(), std::move(turn));
    } else if (turn.role == "system") {
      turns.front().append(std::move(turn));
    } else if (turn.role != "tool" && !turns.empty() && turns.back().role == turn.role) {
      turns.back().append(std::move(turn));
    } else {
      turns.push_back(std::move(turn));
    }
  }

  /// In OpenAI's chat shapes. Templates ask whether a key is there, so an empty one is left out.
  OrderedJson to_json(TemplateLimits limits) && {
    OrderedJson messages = OrderedJson::array();
    for (Turn& turn : turns) {
      const bool follows_tool = !messages.empty() && messages.back()["role"] == "tool";
      if (limits.must_alternate && follows_tool && turn.role == "user")
        messages.push_back({{"role", "assistant"}, {"content", " "}});
      if (limits.has_one_text && !turn.calls.empty() && !turn.thinking.empty() && is_text(turn))
        turn.add_thinking(content(std::exchange(turn.parts, {})).get<std::string>());
      OrderedJson& message = messages.emplace_back(OrderedJson::object());
      message.get_ref<OrderedJson::object_t&>().reserve(7);  // growing would copy the values
      message["role"] = turn.role;
      message["content"] = content(std::move(turn.parts));
      if (!turn.name.empty()) message["name"] = turn.name;
      if (!turn.call_id.empty()) message["tool_call_id"] = turn.call_id;
      if (!turn.thinking.empty()) message["reasoning_content"] = turn.thinking;
      if (!turn.thinking.empty()) message["thinking"] = turn.thinking;
      for (Turn::Call& call : turn.calls) {
        message["tool_calls"].push_back(
            {{"id", call.id},
             {"type", "function"},
             {"function", {{"name", call.name}, {"arguments", std::move(call.arguments)}}}});
      }
    }
    return messages;
  }

  static bool is_text(const Turn& turn) { return is_text(turn.parts); }

  std::vector<Turn> turns;

 private:
  static bool is_text(const std::vector<OrderedJson>& parts) {
    return parts.empty() || (parts.size() == 1 && parts[0].is_string());
  }

  static OrderedJson content(std::vector<OrderedJson> parts) {
    if (is_text(parts)) return parts.empty() ? "" : std::move(parts[0]);
    for (OrderedJson& part : parts) {
      if (part.is_string()) part = {{"type", "text"}, {"text", std::move(part)}};
    }
    return parts;
  }

  std::map<std::string, std::string> names_;  // by a call's id
};

}  // namespace tokenstop::detail
