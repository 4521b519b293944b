// Stands for Catch2 3's catch_amalgamated.hpp, which no package installs: its guard, and the two
// templates that catch2.hpp uses. They clash with any other Catch2 that catch2.hpp may bring in.
#define CATCH_AMALGAMATED_HPP_INCLUDED

#include <string>

namespace Catch {
template <class T>
struct StringMaker;

namespace Matchers {
template <class T>
struct MatcherBase {
  virtual ~MatcherBase() = default;
  virtual bool match(const T& value) const = 0;
  virtual std::string describe() const = 0;
};
}  // namespace Matchers
}  // namespace Catch

#include <tokenstop/testing/catch2.hpp>

static_assert(std::is_base_of_v<Catch::Matchers::MatcherBase<tokenstop::testing::Report>,
                                tokenstop::testing::Passes>);
