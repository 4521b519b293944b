// Catch2 3 brings its own main, and this file is not built for it.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
