#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <system_error>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/json.hpp>

/// A checkpoint's folder that lasts for one test.
struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path / name, std::ios::binary) << bytes;
  }
  auto load() const { return tokenstop::Checkpoint<>::load(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() /
                               ("tokenstop-" + std::to_string(std::random_device()()));
};
