#include <filesystem>
#include <fstream>
#include <iostream>

#include "../common/command_line.hpp"
#include "replay.hpp"

int main(int argc, char** argv) {
  CLI::App app("Puts recorded token streams through tokenstop. The format is in docs/reference.md.",
               "replay");
  std::string path;
  app.add_option("FILE", path, "One JSON object a line, or - for standard input")->required();
  return run_main(app, argc, argv, [&] {
    std::ios::sync_with_stdio(false);
    std::ifstream file;
    if (path != "-") {
      file.open(path, std::ios::binary);
      if (!file || std::filesystem::is_directory(path))
        throw CLI::ValidationError(path, "cannot be read");
    }
    return replay::run(path == "-" ? std::cin : file, std::cout, std::cerr) ? 0 : 1;
  });
}
