// Any function that a header defines without `inline` now has two definitions, and fails to link.
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/testing/harness.hpp>
#include <tokenstop/tokenstop.hpp>

bool works_in_a_second_unit() { return fmt::format("{}", tokenstop::Reason::Eos) == "eos"; }
