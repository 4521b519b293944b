#pragma once

/// The whole core. format.hpp, json.hpp and testing/ need other libraries, and are not included.

#include "batch_decode_loop.hpp"
#include "stop_matcher.hpp"
#include "stream.hpp"
#include "version.hpp"
