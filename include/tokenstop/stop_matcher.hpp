#pragma once

/// Stops alone, on any symbols.

#include "match/stop_matcher.hpp"
