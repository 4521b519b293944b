// The input serves as tokenizer.json in a folder, and then as each of the three config files.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/tokenstop.hpp>

namespace {

namespace fs = std::filesystem;

struct Folder {
  fs::path path = fs::temp_directory_path() / ("tokenstop-fuzz-" + std::to_string(getpid()));

  Folder() {
    fs::create_directory(path);
    std::ofstream(path / "config.json") << R"({"eos_token_id": 0})";
  }
  ~Folder() { fs::remove_all(path); }
};

/// What loads must run as a row. An error must be fit to send: dump() throws at bad UTF-8.
void use(const tokenstop::Expected<tokenstop::Checkpoint<>>& loaded) {
  if (!loaded) {
    if (nlohmann::json(loaded.error().what()).dump().size() > 2000) std::abort();
    return;
  }
  const auto& checkpoint = loaded.value();
  tokenstop::Stream stream(checkpoint.rules());
  if (!checkpoint.has_pieces()) return;
  const auto size = static_cast<std::int32_t>(checkpoint.vocabulary_size());
  if (!checkpoint.piece(-1).empty() || !checkpoint.piece(size).empty()) std::abort();
  stream.push(1, checkpoint.first_piece(1));
  for (std::int32_t id = std::min(size, 64); id >= 0; --id) stream.push(id, checkpoint.piece(id));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const Folder folder;
  const std::string text(bytes, bytes + size);
  std::ofstream(folder.path / "tokenizer.json", std::ios::binary) << text;
  use(tokenstop::Checkpoint<>::load(folder.path));

  if (const auto json = tokenstop::parse_json(text)) {
    use(tokenstop::Checkpoint<>::from_configs(json.value(), json.value(), json.value()));
    use(tokenstop::Checkpoint<>::from_configs(nullptr, nullptr, json.value()));
  }
  return 0;
}
