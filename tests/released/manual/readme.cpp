#include "prelude.hpp"
#include <tokenstop/tokenstop.hpp>
#include <iostream>


void block_1() {
  tokenstop::Rules rules;
  rules.eos = {2};
  rules.stop_strings = {"\nUser:"};
  rules.max_tokens = 64;

  tokenstop::Stream stream(rules);
  std::cout << stream.push(10, "Hi.\n").text;  // "Hi.": the newline may begin the stop
  std::cout << stream.push(11, "User").text;   // ""
  auto last = stream.push(12, ": more");       // the row ends, and nothing has leaked
  std::cout << " (" << name(*last.reason) << ")\n";
}

int main() {
  block_1();
}
