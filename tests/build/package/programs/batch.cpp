#include <tokenstop/tokenstop.hpp>

int main() {
  const int script[2][3] = {{5, 2, 9}, {6, 7, 2}};
  int step = 0;
  auto model = [&](auto& batch) {  // one forward pass
    for (auto& row : batch)
      row.emit(script[row.id()][step], "piece");  // also row.input(), row.frozen()
    ++step;
  };
  tokenstop::Rules rules;
  rules.eos = {2};

  tokenstop::BatchDecodeLoop loop(model);
  loop.add(rules);  // ids count from 0
  loop.add(rules);
  auto results = loop.run();  // or run(on_delta), or step(on_delta) inside a server's own loop
  return results[0].tokens.size() == 1 && results[1].text == "piecepiece" && step == 3 ? 0 : 1;
}
