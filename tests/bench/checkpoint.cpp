// Loads a generated tokenizer.json of Gemma's size and shape, and then parses it whole to compare.

#include <fmt/format.h>
#include <fmt/os.h>
#include <sys/resource.h>
#include <nlohmann/json.hpp>

#include <cstddef>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <tokenstop/checkpoint.hpp>

namespace {

constexpr std::size_t tokens = 260000;
constexpr std::size_t added_tokens = 6400;
constexpr std::size_t merges = 535000;

/// Distinct for each id, and in no order. Half begin with a space, and a third are not ASCII.
std::string word(std::size_t id) {
  if (id < added_tokens) return fmt::format("<unused{}>", id);
  if (id < added_tokens + 256) return fmt::format("<0x{:02X}>", id - added_tokens);
  return fmt::format("{}{:x}{}", id % 2 == 0 ? "▁" : "", id * 40503 % 1048576,
                     id % 3 == 0 ? "é" : "");
}

void write_tokenizer(const std::filesystem::path& path) {
  auto file = fmt::output_file(path.string());
  const auto comma = [](std::size_t index) { return index == 0 ? "" : ","; };
  file.print("{{\n  \"added_tokens\": [");
  for (std::size_t id = 0; id < added_tokens; ++id) {
    file.print(R"({}
    {{"id": {}, "content": "{}", "single_word": false, "lstrip": false, "rstrip": false,
     "normalized": false, "special": {}}})",
               comma(id), id, word(id), id < 100);
  }
  file.print("{}", R"(],
  "decoder": {"type": "Sequence", "decoders": [
    {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
    {"type": "ByteFallback"}, {"type": "Fuse"}]},
  "model": {"type": "BPE", "byte_fallback": true, "vocab": {)");
  for (std::size_t id = 0; id < tokens; ++id)
    file.print("{}\n      \"{}\": {}", comma(id), word(id), id);
  file.print("}},\n    \"merges\": [");
  for (std::size_t merge = 0; merge < merges; ++merge) {
    file.print("{}\n      [\n        \"{}\",\n        \"{}\"\n      ]", comma(merge),
               word(added_tokens + 256 + merge % 250000), merge % 97);
  }
  file.print("]}}}}\n");
}

/// Prints the CPU time of `work`, and the process's peak memory so far. Returns the time.
template <class Work>
double measure(const char* name, Work work) {
  const std::clock_t start = std::clock();
  work();
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:<22} {:5.2f} s {:5} MiB at the peak\n", name, seconds, usage.ru_maxrss / 1024);
  return seconds;
}

}  // namespace

int main() {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("tokenstop-{}", std::random_device()());
  const std::filesystem::path path = folder / "tokenizer.json";
  std::filesystem::create_directory(folder);
  write_tokenizer(path);
  fmt::print("tokenizer.json: {} tokens, {:.1f} MB\n", tokens,
             static_cast<double>(std::filesystem::file_size(path)) / 1e6);

  std::size_t loaded = 0;
  std::size_t parsed = 0;
  const double load = measure("Checkpoint::load", [&] {
    loaded = tokenstop::Checkpoint<>::load(folder).value().vocabulary_size();
  });
  const double parse = measure("nlohmann::json::parse", [&] {
    parsed = nlohmann::json::parse(std::ifstream(path))["model"]["vocab"].size();
  });
  fmt::print("loading takes {:.2f} times as long as parsing alone\n", load / parse);
  std::filesystem::remove_all(folder);
  return loaded == tokens && parsed == tokens ? 0 : 1;
}
