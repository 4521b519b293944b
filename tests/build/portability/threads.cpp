#include <atomic>
#include <string>
#include <thread>
#include <tokenstop/regex.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

namespace {

template <class Work>
void on_threads(std::size_t count, Work work) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t index = 0; index < count; ++index) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

int main() {
  tokenstop::Rules rules;
  rules.stop_strings = {"\nUser:", "END"};
  rules.stop_tokens = {{1, 1, 2}};
  rules.markup = tokenstop::Markup::preset("qwen3");
  rules.hidden = {9};
  rules.finders.push_back(tokenstop::compile_regex({"\\w+!"}).value());

  std::atomic<int> right = 0;
  on_threads(4, [&](std::size_t /*index*/) {
    for (int row = 0; row < 1000; ++row) {
      tokenstop::Stream stream(rules);
      std::string text;
      for (const char* piece : {"Hi\nUs", "e E", "ND"}) text += stream.push(1, piece).text;
      if (text == "Hi\nUse ") ++right;
    }
  });

  // A model may answer its rows from several threads.
  tokenstop::BatchDecodeLoop loop([](auto& batch) {
    on_threads(batch.size(), [&](std::size_t index) { batch[index].emit(5, "aEND"); });
  });
  for (int row = 0; row < 4; ++row) loop.add(rules);
  for (const auto& result : loop.run()) right += result.text == "a" ? 1 : 0;
  return right == 4004 ? 0 : 1;
}
