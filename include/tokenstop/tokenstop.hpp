#pragma once

/// The core, which needs only the standard library: the matcher, the stream and the batch loop.

#include "base/version.hpp"
#include "batch/batch_decode_loop.hpp"
#include "family/presets.hpp"
#include "match/stop_matcher.hpp"
#include "stream/stream.hpp"
