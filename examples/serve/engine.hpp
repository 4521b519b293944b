#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <tokenstop/tokenstop.hpp>
#include <utility>
#include <vector>

#include "../llama/model.hpp"
#include "job.hpp"

/// Continuous batching: one thread steps the loop, and jobs join it between steps.
class Engine {
 public:
  /// `max_rows` counts the rows that have a slot, and those that wait for one.
  Engine(LlamaModel& model, std::size_t slots, std::size_t max_rows)
      : model_(model),
        loop_(std::ref(model), {tokenstop::Layout::Compact, slots}),
        max_rows_(max_rows),
        thread_([this] { run(); }) {}

  ~Engine() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    wake_.notify_one();
    lock.unlock();
    thread_.join();
  }

  /// Returns false if the queue has no room for the job's rows.
  bool submit(const std::shared_ptr<Job>& job) {
    const std::scoped_lock lock(mutex_);
    if (rows_ + job->request.choices.size() > max_rows_) return false;
    rows_ += job->request.choices.size();
    arrivals_.push_back(job);
    wake_.notify_one();
    return true;
  }

  std::size_t rows() const {
    const std::scoped_lock lock(mutex_);
    return rows_;
  }

 private:
  struct Owner {
    std::shared_ptr<Job> job;
    std::size_t choice;
  };

  void run() {
    while (admit()) {
      for (const auto& [id, owner] : owners_) {
        if (owner.job->abandoned) loop_.cancel(id);
      }
      loop_.step([&](const auto& delta) { deliver(delta); });
    }
  }

  /// Waits for work, and adds the new jobs' rows to the loop. Returns false when told to stop.
  bool admit() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return rows_ != 0 || stopping_; });
    for (const std::shared_ptr<Job>& job : std::exchange(arrivals_, {})) {
      const Request& request = job->request;
      for (std::size_t choice = 0; choice < request.choices.size(); ++choice) {
        const tokenstop::RowId id = loop_.add(request.chat.rules);
        model_.add(id, request.prompt, request.choices[choice]);
        owners_[id] = {job, choice};
      }
    }
    return !stopping_;
  }

  void deliver(const tokenstop::RowDelta<llama_token, tokenstop::Logprob>& delta) {
    // Locked first, so that a client that has seen its ending finds the room that it left.
    const std::scoped_lock lock(mutex_);
    const Owner& owner = owners_.at(delta.id);
    owner.job->write(owner.choice, delta);
    if (delta.freed_slot) model_.free_slot(*delta.freed_slot);
    if (!delta.reason) return;
    --rows_;
    owners_.erase(delta.id);
    model_.remove(delta.id);
    loop_.take(delta.id);  // the loop keeps a row until its result is taken
  }

  // The engine's thread alone uses these.
  LlamaModel& model_;
  LlamaLoop loop_;
  std::map<tokenstop::RowId, Owner> owners_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::shared_ptr<Job>> arrivals_;
  std::size_t max_rows_;
  std::size_t rows_ = 0;
  bool stopping_ = false;

  std::thread thread_;  // last, so that it starts when all else is ready
};
