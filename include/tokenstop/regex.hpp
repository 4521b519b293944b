#pragma once

/// Regular expressions as stops. Needs PCRE2: link tokenstop::regex.

#include "regex/compile_regex.hpp"
#include "tokenstop.hpp"
