#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokenstop/message_reader.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

// A row through a Stream and a MessageReader, with all that its events promise checked.
namespace spoken {

using namespace tokenstop;
using Kind = MessageEvent::Kind;

inline constexpr int special_id = 9;

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

inline Tools usual_tools() {
  return {{{"ls", R"({"properties": {"dir": {"type": "string"}}})"_json},
           {"f", R"({"properties": {"s": {"type": "string"}, "n": {"type": "integer"},
                                    "maybe": {"type": ["string", "null"]}}})"_json}}};
}

/// What a client gathers from the events.
class Client {
 public:
  void take(const MessageEvent& event) {
    require(detail::is_utf8(event.text) && detail::is_utf8(event.id), "an event is UTF-8");
    const bool is_text = event.kind == Kind::Reasoning || event.kind == Kind::Answer;
    const bool may_be_first = is_text || event.kind == Kind::CallBegin;
    require(may_be_first != is_open_ || event.kind == Kind::CallCut,
            "a call's events are in order");
    require(is_text || event.index == index_, "indexes count the calls that were begun");
    switch (event.kind) {
      case Kind::Reasoning: gathered.reasoning += event.text; break;
      case Kind::Answer: gathered.answer += event.text; break;
      case Kind::CallBegin: call_ = {event.text, event.id, ""}; break;
      case Kind::CallArguments: call_.arguments += event.text; break;
      case Kind::CallWhole:
        require(nlohmann::json::parse(call_.arguments).is_object(), "arguments are an object");
        gathered.calls.push_back(call_);
        break;
      case Kind::CallCut: verdicts += " cut(" + event.text + ')'; break;
      case Kind::CallMalformed: verdicts += " malformed"; break;
    }
    is_open_ = event.kind == Kind::CallBegin || event.kind == Kind::CallArguments;
    if (!is_text && !is_open_) ++index_;
  }

  bool is_open() const { return is_open_; }

  Message gathered;
  std::string verdicts;

 private:
  ToolCall call_;
  std::size_t index_ = 0;
  bool is_open_ = false;
};

/// "reasoning|answer|name{arguments}..."
inline std::string summary(const Message& message) {
  std::string text = message.reasoning + '|' + message.answer + '|';
  for (const ToolCall& call : message.calls) text += call.name + call.arguments;
  return text;
}

struct Turn {
  ChatRequest<> request;
  std::string text;
  Reason ending = Reason::Stop;
  std::vector<std::string> special = {};  ///< each is one token, with `special_id`
  CallDelivery delivery = CallDelivery::Streamed;

  /// The summary, and then the verdicts on calls that were not whole.
  std::string in_pieces_of(std::size_t width, Message* message = nullptr) const {
    Stream stream(request.rules);
    MessageReader reader(request, delivery);
    Client client;
    const auto read = [&](const Delta<>& delta) {
      for (const MessageEvent& event : reader.read(delta)) client.take(event);
    };
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view piece = rest.substr(0, width);
      int id = 1;
      for (const std::string& token : special) {
        const std::size_t at = rest.find(token);
        if (at == 0) id = special_id;
        if (at == 0 || id != special_id) piece = at == 0 ? token : piece.substr(0, at);
      }
      read(stream.push(id, piece));
      rest.remove_prefix(piece.size());
    }
    read(stream.finish(ending));
    require(!client.is_open(), "every call has a verdict");
    require(summary(client.gathered) == summary(reader.message()), "the events are the message");
    if (message != nullptr) *message = reader.message();
    return summary(reader.message()) + client.verdicts;
  }

  /// The same, which must not depend on the width.
  std::string in_any_pieces() const {
    std::string whole = in_pieces_of(text.size());
    for (std::size_t width = 1; width < text.size(); width += 1 + width / 2) {
      const std::string cut = in_pieces_of(width);
      if (cut != whole)
        throw std::logic_error(fmt::format("{} is {} in pieces of {}", whole, cut, width));
    }
    return whole;
  }
};

}  // namespace spoken
