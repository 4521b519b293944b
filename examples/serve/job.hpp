#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <tokenstop/tokenstop.hpp>
#include <utility>
#include <vector>

#include "request.hpp"

/// What a row released since it was last asked: some deltas, joined.
using Output = tokenstop::RowResult<llama_token, Logprobs>;

/// A request under way. The engine's thread writes to it, and the client's thread reads.
class Job {
 public:
  explicit Job(ChatRequest chat) : request(std::move(chat)), outputs_(request.choices.size()) {}

  void write(std::size_t choice, const tokenstop::RowDelta<llama_token, Logprobs>& delta) {
    const std::scoped_lock lock(mutex_);
    outputs_[choice].append(delta);
    outputs_[choice].message = delta.message;
    unread_ = true;
    written_.notify_one();
  }

  /// One output for each choice. They are all empty if nothing came in time.
  std::vector<Output> read(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    written_.wait_for(lock, timeout, [&] { return unread_; });
    unread_ = false;
    return std::exchange(outputs_, std::vector<Output>(request.choices.size()));
  }

  const ChatRequest request;
  std::atomic<bool> abandoned = false;  ///< nobody will read any more

 private:
  std::mutex mutex_;
  std::condition_variable written_;
  std::vector<Output> outputs_;
  bool unread_ = false;
};
