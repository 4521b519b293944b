#pragma once

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <tokenstop/format.hpp>
#include <vector>

/// Throws if anything printed so far, through std::cout or stdout, could not be written.
inline void flush_output() {
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw std::runtime_error("cannot write to standard output");
}

/// Parses the arguments and runs `program`. A wrong call exits with 2, and a failure with 1; output
/// that cannot be written is a failure.
template <class Program>
int run_main(CLI::App& app, int argc, char** argv, Program program) {
  try {
    int status = 0;
    try {
      app.parse(argc, argv);
      status = program();
    } catch (const CLI::ParseError& error) {
      status = app.exit(error) == 0 ? 0 : 2;  // 0 after --help
    }
    flush_output();
    return status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", app.get_name(), tokenstop::Error(error.what()));
    return 1;
  }
}

/// CLI11 would read -1 into an unsigned count as a huge number.
inline CLI::Validator at_least(int least) { return CLI::Range(least, INT32_MAX); }

/// --stop takes one value each time, exactly as typed.
inline void add_stop_option(CLI::App& app, std::vector<std::string>& stops,
                            const std::string& help) {
  const auto add = [&](const std::string& stop) {
    if (stop.empty()) throw CLI::ValidationError("a stop must not be empty");
    stops.push_back(stop);
  };
  app.add_option("--stop")
      ->description(help + "; may be repeated")
      ->type_name("TEXT")
      ->take_all()
      ->each(add);
}
