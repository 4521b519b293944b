#include <windows.h>

// MinGW's C++ library turns off the two macros that do the most harm with MSVC.
#undef min
#undef max
#include <fmt/format.h>

#include <bitset>
#include <deque>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#define min(a, b) windows_min_macro
#define max(a, b) windows_max_macro

#include <tokenstop/checkpoint.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/reply.hpp>
#include <tokenstop/testing/harness.hpp>

#include "core.hpp"

int main() {
  const bool readers_work = tokenstop::rules_from_request("{}") &&
                            tokenstop::Checkpoint<>::load(L".") && tokenstop::compile_regex({"a"});
  return readers_work && core_works<long>() ? 0 : 1;
}
