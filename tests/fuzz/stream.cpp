#include "fuzzed_script.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  FuzzedDataProvider data(bytes, size);
  require_nothing(differential::stream_differs(fuzzed_script(data)));
  return 0;
}
