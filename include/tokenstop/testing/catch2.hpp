#pragma once

/// Matchers and printing for Catch2 2.13 and 3. It includes whichever it finds, unless you have
/// included Catch2 2 or the amalgamated header of Catch2 3 yourself.

#if defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED) || \
    defined(CATCH_AMALGAMATED_HPP_INCLUDED)
// Catch2 is here already.
#elif __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#elif __has_include(<catch_amalgamated.hpp>)
#include <catch_amalgamated.hpp>
#elif __has_include(<catch2/catch_amalgamated.hpp>)
#include <catch2/catch_amalgamated.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <string>
#include <utility>

#include "../format.hpp"
#include "harness.hpp"

namespace tokenstop::testing {
namespace detail {

#if defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED)
using Catch::MatcherBase;
#else
using Catch::Matchers::MatcherBase;
#endif

template <class T>
struct PrintWithFmt {
  static std::string convert(const T& value) { return fmt::format("{}", value); }
};

}  // namespace detail

/// CHECK_THAT(check(profile, adapter), Passes()); and likewise for check_parser.
class Passes : public detail::MatcherBase<Report> {
 public:
  bool match(const Report& report) const override { return report.passed(); }
  std::string describe() const override { return "passes"; }
};

/// CHECK_THAT(report, Finds(Fault::LostAtCap));
class Finds : public detail::MatcherBase<Report> {
 public:
  explicit Finds(Fault fault) : fault_(fault) {}
  bool match(const Report& report) const override { return report.find(fault_) != nullptr; }
  std::string describe() const override {
    return fmt::format("finds broken: {}", broken_rule(fault_));
  }

 private:
  Fault fault_;
};

}  // namespace tokenstop::testing

namespace Catch {

template <>
struct StringMaker<tokenstop::testing::Report>
    : tokenstop::testing::detail::PrintWithFmt<tokenstop::testing::Report> {};

template <>
struct StringMaker<tokenstop::Reason>
    : tokenstop::testing::detail::PrintWithFmt<tokenstop::Reason> {};

template <class Token, class Payload>
struct StringMaker<tokenstop::Delta<Token, Payload>>
    : tokenstop::testing::detail::PrintWithFmt<tokenstop::Delta<Token, Payload>> {};

template <class Token, class Payload>
struct StringMaker<tokenstop::Result<Token, Payload>>
    : tokenstop::testing::detail::PrintWithFmt<tokenstop::Result<Token, Payload>> {};

template <class Token, class Payload>
struct StringMaker<tokenstop::RowDelta<Token, Payload>>
    : tokenstop::testing::detail::PrintWithFmt<tokenstop::RowDelta<Token, Payload>> {};

template <class Token, class Payload>
struct StringMaker<tokenstop::RowResult<Token, Payload>>
    : tokenstop::testing::detail::PrintWithFmt<tokenstop::RowResult<Token, Payload>> {};

}  // namespace Catch
