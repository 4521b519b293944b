#include <string>
#include <tokenstop/tokenstop.hpp>

int main() {
  tokenstop::Rules rules;  // plain data; Rules<Token>
  rules.eos = {2};
  rules.stop_strings = {"\nUser:"};  // a StopSet<char>: built here, shared by every copy of rules
  rules.stop_tokens = {{7, 8}};  // a StopSet is also built from any range of strings or sequences
  rules.max_tokens = 64;

  tokenstop::Stream stream(rules);
  std::string text;
  text += stream.push(10, "Hi.\n").text;  // "Hi."
  text += stream.push(11, "User").text;   // ""
  auto last = stream.push(12, ": more");
  return text == "Hi." && last.reason == tokenstop::Reason::StopString && stream.finished() ? 0 : 1;
}
