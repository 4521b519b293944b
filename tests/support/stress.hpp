#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <tokenstop/tokenstop.hpp>

// Inputs on which a careless implementation is quadratic. Each returns what it released, which is
// `size`. tests/memory measures their memory, and tests/bench their time.
namespace stress {

inline std::size_t long_near_miss(std::size_t size) {
  tokenstop::Rules rules;
  rules.stop_strings = {std::string(size / 2, 'a') + 'b'};
  tokenstop::Stream stream(rules);
  std::size_t released = 0;
  for (std::size_t count = 0; count < size; ++count) released += stream.push(1, "a").text.size();
  return released + stream.finish(tokenstop::Reason::Length).text.size();
}

inline std::size_t empty_pieces_behind_a_held_byte(std::size_t size) {
  tokenstop::Rules rules;
  rules.stop_strings = {"ab"};
  tokenstop::Stream stream(rules);
  stream.push(1, "a");
  for (std::size_t count = 2; count < size; ++count) stream.push(2, "");
  return stream.push(3, "x").tokens.size();
}

inline std::size_t huge_piece(std::size_t size) {
  tokenstop::Rules rules;
  rules.stop_strings = {"aa"};
  rules.min_tokens = 1;  // so that every byte is a match to pass over
  return tokenstop::Stream(rules).push(1, std::string(size - 1, 'a') + 'x').text.size();
}

inline std::size_t many_rows(std::size_t size) {
  tokenstop::Rules rules;
  rules.max_tokens = 10;
  tokenstop::BatchDecodeLoop loop(
      [](auto& batch) {
        for (auto& row : batch) row.emit(1, "a");
      },
      {tokenstop::Layout::Compact, 64});
  for (std::size_t count = 0; count < size / 10; ++count) loop.add(rules);
  std::size_t released = 0;
  for (const auto& result : loop.run()) released += result.text.size();
  return released;
}

struct Case {
  const char* name;
  std::size_t (*run)(std::size_t size);
};

inline constexpr std::array<Case, 4> cases = {{{"near_miss", long_near_miss},
                                               {"empty_pieces", empty_pieces_behind_a_held_byte},
                                               {"huge_piece", huge_piece},
                                               {"many_rows", many_rows}}};
inline constexpr std::size_t usual_size = 100000;

}  // namespace stress
