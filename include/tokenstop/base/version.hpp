#pragma once

// CMakeLists.txt reads the version from these three lines.
#define TOKENSTOP_VERSION_MAJOR 2
#define TOKENSTOP_VERSION_MINOR 0
#define TOKENSTOP_VERSION_PATCH 0

/// One number for `#if`: 1.2.3 is 10203.
#define TOKENSTOP_VERSION \
  (TOKENSTOP_VERSION_MAJOR * 10000 + TOKENSTOP_VERSION_MINOR * 100 + TOKENSTOP_VERSION_PATCH)
