#pragma once

// What the manual's fragments take for granted.
#undef NDEBUG
#include <cassert>
#include <string>
#include <tokenstop/tokenstop.hpp>
#include <vector>
