#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tokenstop {
namespace detail {
class FinderStage;
}

/// A finder's answer. Lengths and positions count bytes of the text that it was shown.
struct Finding {
  enum class Kind : std::uint8_t { Hold, Match, Error };

  /// No match yet: keep the last `length` bytes from the client, and show them again.
  static Finding hold(std::size_t length) { return {Kind::Hold, 0, length, {}}; }
  /// These whole characters are a stop.
  static Finding match(std::size_t start, std::size_t length) {
    return {Kind::Match, start, length, {}};
  }
  /// The row ends as Reason::Error.
  static Finding error(std::string message) { return {Kind::Error, 0, 0, std::move(message)}; }

  Kind kind = Kind::Hold;
  std::size_t start = 0;
  std::size_t length = 0;
  std::string message;
};

/// A stop of your own: any copyable functor `Finding(std::string_view text, bool ended)`.
///
///     rules.finders.push_back([](std::string_view text, bool /*ended*/) {
///       const auto at = text.find_first_of("0123456789");
///       return at == text.npos ? Finding::hold(0) : Finding::match(at, 1);
///     });
///
/// `text` is what the functor last held, then what is new. It is valid UTF-8, and dies with the
/// call. `ended` says that no more will follow. If a match ends in an unarmed token, the functor is
/// called again at once, with the text from one character after the match's start.
///
/// Each row, and each of its answer parts, starts from a new copy of the functor.
class Finder {
 public:
  template <
      class Functor, class = std::enable_if_t<!std::is_same_v<Functor, Finder>>,
      class = std::enable_if_t<std::is_invocable_r_v<Finding, Functor&, std::string_view, bool>>>
  Finder(Functor functor) : self_(new Holder<Functor>(std::move(functor))) {}

  Finder(const Finder& other) : self_(other.self_ ? other.self_->clone() : nullptr) {}
  Finder(Finder&&) noexcept = default;
  Finder& operator=(const Finder& other) { return *this = Finder(other); }
  Finder& operator=(Finder&&) noexcept = default;
  ~Finder() = default;

  Finding operator()(std::string_view text, bool ended) {
    return self_ ? self_->find(text, ended) : Finding::error("the finder was moved from");
  }

 private:
  friend class detail::FinderStage;

  // Not std::function, which would have to allocate to start again.
  struct Erased {
    virtual ~Erased() = default;
    virtual Erased* clone() const = 0;
    virtual Finding find(std::string_view text, bool ended) = 0;
    virtual void restart() noexcept = 0;
  };

  template <class Functor>
  struct Holder final : Erased {
    explicit Holder(Functor functor) : original(std::move(functor)) {}
    Erased* clone() const override { return new Holder(*this); }
    Finding find(std::string_view text, bool ended) override {
      if (!current) current.emplace(original);
      return (*current)(text, ended);
    }
    void restart() noexcept override { current.reset(); }

    const Functor original;
    std::optional<Functor> current;
  };

  void restart() noexcept {
    if (self_) self_->restart();
  }

  std::unique_ptr<Erased> self_;
};

}  // namespace tokenstop
