#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../stream/reason.hpp"

namespace tokenstop {

enum class CallDelivery : std::uint8_t {
  Streamed,   ///< as they are written
  Whole,      ///< each once it is whole, since a client completes and runs half of one
  Requested,  ///< whole, but for a tool whose calls the request asks to have in fragments
};

struct ToolCall {
  std::string name;
  std::string id;         ///< the model's own if it wrote one; else nine letters and digits
  std::string arguments;  ///< the text of one JSON object
};

/// What the assistant said in one row. All of its text is valid UTF-8.
struct Message {
  std::string reasoning;
  std::string answer;
  std::vector<ToolCall> calls;   ///< the whole ones, and no others
  std::optional<Reason> reason;  ///< set once the row has ended
  std::string stop_string;       ///< the stop, with Reason::StopString

  /// As a Result's, but "tool_calls" and "tool_use" only if `calls` has one.
  std::string_view openai_finish_reason() const noexcept {
    return detail::names_of(reason, !calls.empty()).openai;
  }
  std::string_view anthropic_stop_reason() const noexcept {
    return detail::names_of(reason, !calls.empty()).anthropic;
  }
};

/// One thing to tell a streaming client. A call gives CallBegin, then CallArguments, and last one
/// of the three verdicts, with no other event in between.
struct MessageEvent {
  enum class Kind : std::uint8_t {
    Reasoning,
    Answer,
    CallBegin,      ///< `text` is the name
    CallArguments,  ///< `text` is a fragment of JSON, which is never taken back
    CallWhole,
    CallCut,        ///< `text` is all that the model wrote of it. It may have had no CallBegin
    CallMalformed,  ///< its text follows, as reasoning or as the answer
  };

  Kind kind = Kind::Answer;
  std::string text;
  std::size_t index = 0;  ///< the call's, from 0. One that is cut or malformed keeps its own
  std::string id = {};    ///< with CallBegin
};

}  // namespace tokenstop
