#pragma once

#include <xgrammar/xgrammar.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tokenstop/reply.hpp>
#include <utility>
#include <vector>

#include "../llama/sampler.hpp"

/// Carries a response's bytes from the engine's thread to the client's.
class Outbox {
 public:
  void write(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    unread_ += bytes;
    if (!unread_.empty()) changed_.notify_one();
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_one();
  }

  /// The bytes to send, which are none if nothing came in time; or nothing, once all are read.
  std::optional<std::string> read(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, timeout, [&] { return !unread_.empty() || is_closed_; });
    if (unread_.empty() && is_closed_) return std::nullopt;
    return std::exchange(unread_, "");
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string unread_;
  bool is_closed_ = false;
};

/// A request under way. Its reply is the engine's from `submit` until the outbox is closed.
struct Job {
  explicit Job(tokenstop::Reply given) : reply(std::move(given)) {}

  std::size_t rows() const { return response.choices; }
  std::size_t rows_per_prompt() const { return rows() / prompts.size(); }
  const std::vector<llama_token>& prompt(std::size_t choice) const {
    return prompts[choice / rows_per_prompt()];
  }
  bool is_over(std::size_t choice) const { return is_abandoned || reply.finished(choice); }

  tokenstop::Reply reply;
  tokenstop::ResponseOptions response;
  std::vector<std::vector<llama_token>> prompts;
  Sampling sampling;
  std::optional<xgrammar::CompiledGrammar> grammar;

  std::size_t rows_left = 0;
  std::string unsent;  ///< what this step has given
  Outbox outbox;
  std::atomic<bool> is_abandoned = false;  ///< nobody will read any more
};
