#include <cstdint>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <replay/replay.hpp>
#include <sstream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  std::istringstream input(std::string(bytes, bytes + size));
  std::stringstream output;
  std::ostringstream complaints;
  if (replay::run(input, output, complaints) != complaints.str().empty()) std::abort();
  if ((output.str() + complaints.str()).find_first_of("\x1B\x7F\r") != std::string::npos)
    std::abort();
  for (std::string line; std::getline(output, line);) {
    if (!nlohmann::json::accept(line)) std::abort();
  }
  return 0;
}
