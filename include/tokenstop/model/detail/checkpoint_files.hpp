#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "../../base/error.hpp"
#include "../../base/limits.hpp"
#include "../../json/detail/field.hpp"
#include "../../json/detail/parse.hpp"
#include "checkpoint_filter.hpp"

namespace tokenstop::detail {

using FileField = JsonField<nlohmann::json>;

/// A checkpoint's JSON files, each read when it is first asked for. One that is missing or cannot
/// be read is absent, so its readers go on after an error; the first is kept here.
class CheckpointFiles {
 public:
  explicit CheckpointFiles(const std::filesystem::path& folder) : folder_(folder) {
    std::error_code code;
    if (!std::filesystem::is_directory(folder, code)) fail(shown(folder) + " is not a folder");
  }
  CheckpointFiles(const nlohmann::json& generation_config, const nlohmann::json& config,
                  const nlohmann::json& tokenizer_config) {
    files_["generation_config.json"] = generation_config;
    files_["config.json"] = config;
    files_["tokenizer_config.json"] = tokenizer_config;
  }

  FileField generation_config() { return file("generation_config.json"); }
  FileField config() { return file("config.json"); }
  FileField tokenizer_config() { return file("tokenizer_config.json"); }
  FileField tokenizer() { return file("tokenizer.json"); }
  FileField chat_template() { return file("chat_template.json"); }

  /// A file that is no JSON, as UTF-8. Empty if it is missing.
  std::string text(const char* name) {
    std::string bytes;
    if (!folder_ || error()) return bytes;
    if (const auto cause = read_bytes(*folder_ / name, bytes)) refuse(*folder_ / name, *cause);
    if (bytes.find('\0') != std::string::npos)  // no marker would be found in it
      refuse(*folder_ / name, "it has a zero byte, but must be UTF-8");
    return bytes;
  }

  /// " in FOLDER", if there is a folder.
  std::string in_folder() const { return folder_ ? " in " + shown(*folder_) : ""; }

  void fail(const std::string& message) { error_.set(message); }
  const std::optional<Error>& error() const { return error_.get(); }

 private:
  static std::string shown(const std::filesystem::path& path) {
    const auto text = path.u8string();  // of char, or from C++20 of char8_t
    return escape(std::string(text.begin(), text.end()));
  }

  FileField file(const char* name) {
    const auto [entry, is_new] = files_.try_emplace(name);
    nlohmann::json& root = entry->second;
    if (is_new && folder_ && !error()) {
      const std::filesystem::path path = *folder_ / name;
      if (const auto cause = read(path, root, CheckpointFilter(name))) refuse(path, *cause);
    }
    if (!root.is_null()) FileField::file(root, name, &error_).object();
    return FileField::file(error() ? missing_ : root, name, &error_);
  }

  void refuse(const std::filesystem::path& path, const std::string& cause) {
    fail(shown(path) + " is unreadable: " + cause);
  }

  /// Returns what went wrong. A link that leads nowhere is there, and unreadable.
  static std::optional<std::string> read_bytes(const std::filesystem::path& path,
                                               std::string& bytes) {
    std::error_code code;
    if (std::filesystem::symlink_status(path, code).type() == std::filesystem::file_type::not_found)
      return std::nullopt;
    const auto size = std::filesystem::file_size(path, code);
    if (code) return code.message();
    if (size == 0 && path.extension() == ".json") return "it is empty";
    if (size > Limits::most().max_json_bytes) return too_many_bytes(Limits::most());
    bytes.resize(static_cast<std::size_t>(size));
    if (!std::ifstream(path, std::ios::binary)
             .read(bytes.data(), static_cast<std::streamsize>(size)))
      return "it could not be opened and read";
    if (bytes.rfind("version https://git-lfs.", 8) != std::string::npos)
      return "it is a Git LFS pointer, and not the file; run git lfs pull";
    return std::nullopt;
  }

  static std::optional<std::string> read(const std::filesystem::path& path, nlohmann::json& root,
                                         JsonFilter filter) {
    std::string bytes;
    if (auto cause = read_bytes(path, bytes); cause || bytes.empty()) return cause;
    const auto error = parse_into(root, bytes, Limits::most(), std::move(filter));
    if (!error) return std::nullopt;
    if (!error->is_cut_short) return error->message;
    return "it is cut short, at " + std::to_string(bytes.size()) + " bytes: " + error->message;
  }

  std::optional<std::filesystem::path> folder_;
  std::map<std::string_view, nlohmann::json> files_;  // null if missing
  nlohmann::json missing_;
  FirstError error_{"checkpoint"};
};

}  // namespace tokenstop::detail
