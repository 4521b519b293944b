#pragma once

#include <iosfwd>

namespace replay {

/// Runs each line of a replay file: one line of JSON each to `output`, and every error and unmet
/// expectation to `complaints`. Returns whether there were none.
bool run(std::istream& input, std::ostream& output, std::ostream& complaints);

}  // namespace replay
