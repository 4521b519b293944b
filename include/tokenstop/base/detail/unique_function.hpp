#pragma once

#include <memory>
#include <utility>

namespace tokenstop::detail {

/// Owns any functor of one argument. Unlike std::function, it takes those that cannot be copied.
template <class Argument>
class UniqueFunction {
 public:
  UniqueFunction() = default;

  template <class Functor>
  UniqueFunction(std::in_place_t, Functor functor)
      : functor_(new Functor(std::move(functor)),
                 [](void* erased) { delete static_cast<Functor*>(erased); }),
        call_([](void* erased, Argument argument) { (*static_cast<Functor*>(erased))(argument); }) {
  }

  explicit operator bool() const noexcept { return functor_ != nullptr; }
  void operator()(Argument argument) { call_(functor_.get(), argument); }

 private:
  std::unique_ptr<void, void (*)(void*)> functor_{nullptr, nullptr};
  void (*call_)(void*, Argument) = nullptr;
};

}  // namespace tokenstop::detail
