#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "../llama/slots.hpp"
#include "job.hpp"
#include "row.hpp"
#include "slot_pool.hpp"

/// Continuous batching: one thread steps the rows, and jobs join them between steps.
class Engine {
 public:
  /// `max_rows` counts the rows that have a slot, and those that wait for one.
  Engine(Slots& slots, std::size_t max_rows)
      : slots_(slots), pool_(slots), max_rows_(max_rows), thread_([this] { run(); }) {}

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
    if (rows_ + job->rows() > max_rows_) return false;
    rows_ += job->rows();
    job->rows_left = job->rows();
    for (std::size_t choice = 0; choice < job->rows(); ++choice) waiting_.emplace_back(job, choice);
    wake_.notify_one();
    return true;
  }

  std::size_t rows() const {
    const std::scoped_lock lock(mutex_);
    return rows_;
  }

 private:
  void run() {
    while (admit()) {
      for_each_row([&](Row& row) { row.feed(slots_); });
      const int status = slots_.decode();
      for_each_row([&](Row& row) {
        if (status != 0) throw std::runtime_error("llama_decode gave " + std::to_string(status));
        row.advance(slots_);
      });
    }
  }

  /// What a row throws fails its own job alone.
  template <class Visit>
  void for_each_row(Visit visit) {
    for (Row& row : running_) {
      try {
        if (!row.is_over()) visit(row);
      } catch (const std::exception& error) {
        row.job().unsent += row.job().reply.fail({500, error.what()});
      }
    }
  }

  /// Sends the step's bytes, retires the rows that are over, waits for work, and gives out the free
  /// slots. Returns false when told to stop.
  bool admit() {
    std::unique_lock lock(mutex_);
    // Under the lock, so that a client that has seen its end finds its rows gone from the queue.
    for (const Row& row : running_) row.job().outbox.write(std::exchange(row.job().unsent, ""));
    running_.remove_if([&](const Row& row) {
      if (!row.is_over()) return false;
      pool_.give_back(row.slot());
      retire(row.job());
      return true;
    });
    waiting_.remove_if([&](const auto& row) {
      if (!row.first->is_over(row.second)) return false;
      retire(*row.first);
      return true;
    });
    wake_.wait(lock, [&] { return rows_ != 0 || stopping_; });
    for (; !waiting_.empty() && !pool_.empty(); waiting_.pop_front()) {
      const auto& [job, choice] = waiting_.front();
      const std::size_t slot = pool_.take(job->prompt(choice));
      if (choice % job->rows_per_prompt() == 0)  // a prompt is counted once
        job->reply.usage.cached_tokens += slots_.cached(slot).size();
      running_.emplace_back(job, choice, slots_, slot);
    }
    return !stopping_;
  }

  void retire(Job& job) {
    --rows_;
    if (--job.rows_left == 0) job.outbox.close();
  }

  // The engine's thread alone uses these.
  Slots& slots_;
  SlotPool pool_;
  std::list<Row> running_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::list<std::pair<std::shared_ptr<Job>, std::size_t>> waiting_;  // each is a job's choice
  std::size_t max_rows_;
  std::size_t rows_ = 0;
  bool stopping_ = false;

  std::thread thread_;  // last, so that it starts when all else is ready
};
