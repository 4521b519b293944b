#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <tokenstop/anthropic.hpp>
#include <tokenstop/openai.hpp>
#include <utility>

#include "request.hpp"

/// A request under way. The engine's thread writes its deltas, and the client's thread reads bytes.
class Job {
 public:
  explicit Job(Request given) : request(std::move(given)) {
    if (request.api == Api::OpenAi) openai_.emplace(request.chat);
    if (request.api == Api::Anthropic) anthropic_.emplace(request.chat);
  }

  void write(std::size_t choice,
             const tokenstop::RowDelta<llama_token, tokenstop::Logprob>& delta) {
    const std::scoped_lock lock(mutex_);
    unread_ += openai_ ? openai_->write(delta, choice) : anthropic_->write(delta);
    if (!unread_.empty()) written_.notify_one();
  }

  /// The bytes to send, which are none if nothing came in time; or nothing, once all are read.
  std::optional<std::string> read(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    if (unread_.empty() && (openai_ ? openai_->finished() : anthropic_->finished())) return {};
    written_.wait_for(lock, timeout, [&] { return !unread_.empty(); });
    return std::exchange(unread_, "");
  }

  const Request request;
  std::atomic<bool> abandoned = false;  ///< nobody will read any more

 private:
  std::mutex mutex_;
  std::condition_variable written_;
  std::optional<tokenstop::OpenAiWriter> openai_;
  std::optional<tokenstop::AnthropicWriter> anthropic_;
  std::string unread_;
};
