#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../batch/row_delta.hpp"
#include "../request/chat_request.hpp"
#include "../stream/delta.hpp"
#include "api_error.hpp"
#include "detail/writer.hpp"

namespace tokenstop {

/// For an engine that runs its own rows, as a BatchDecodeLoop does; any other wants a Reply.
/// Turns the deltas of a request's rows into the bytes of its response: server-sent events if it
/// asked for a stream, and otherwise nothing until the last delta, which gives one JSON object.
///
///     Stream stream(request.rules);
///     OpenAiWriter writer(request);
///     while (!stream.finished()) {
///       const auto id = sample(stream);
///       send(writer.write(stream.push(id, model.piece(id))));
///     }
template <Api api>
class ResponseWriter {
 public:
  /// Throws Error if the request has `raw_bytes`, or no choices. It need not outlive the writer.
  template <class Token>
  explicit ResponseWriter(const ChatRequest<Token>& request,
                          CallDelivery delivery = CallDelivery::Requested)
      : writer_(request, api, delivery) {}

  /// Give it every delta of each choice's row. The response fails if a row ends as Cancelled or
  /// Error, if there are several choices and none is named, or if logprobs are asked for and the
  /// payload does not convert to a Logprob.
  template <class Token, class Payload>
  std::string write(const Delta<Token, Payload>& delta, std::optional<std::size_t> choice = {}) {
    writer_.write(delta, has_choices ? choice : std::nullopt);
    return take();
  }
  template <class Token, class Payload>
  std::string write(const RowDelta<Token, Payload>& delta, std::optional<std::size_t> choice = {}) {
    writer_.write(delta, has_choices ? choice : std::nullopt, delta.message);
    return take();
  }

  /// Ends the response with an error, which is a stream's last event or else the whole body.
  std::string fail(std::string_view message) {
    writer_.fail({500, std::string(message)});
    return take();
  }

  /// Once it has, `write` and `fail` give nothing.
  bool finished() const noexcept { return writer_.finished(); }
  bool failed() const noexcept { return status() != 200; }

  /// The HTTP status of a response that is not streamed.
  int status() const noexcept { return writer_.status(); }

  /// The body to send with an HTTP status of 400 or more.
  static std::string error_body(int status, std::string_view message) {
    return ApiError{status, std::string(message)}.body(api);
  }

 private:
  static constexpr bool has_choices = api == Api::Chat || api == Api::Completions;

  std::string take() {
    std::string bytes = writer_.response.bytes;
    writer_.response.bytes.clear();
    return bytes;
  }

  detail::Writer writer_;
};

using OpenAiWriter = ResponseWriter<Api::Chat>;
using AnthropicWriter = ResponseWriter<Api::Messages>;

}  // namespace tokenstop
