#include <tokenstop/testing/catch2.hpp>

TEST_CASE("an empty report has not passed") {
  CHECK_THAT(tokenstop::testing::Report(), !tokenstop::testing::Passes());
}
