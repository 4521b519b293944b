#include "../support/message.hpp"

#include "../support/catch.hpp"
#include "counting_allocator.hpp"

namespace message_test {

using namespace spoken;

ChatRequest<> qwen3_request() {
  return ChatRequest<>::try_build({}, ModelFamily::preset("qwen3"), usual_tools(), "").value();
}

TEST_CASE("a long call takes less than six times its size") {
  std::string file;
  const std::size_t size = GENERATE(65536U, 655360U);
  while (file.size() < size) file += "if (a < b) return 1; ";
  const std::string text =
      GENERATE(false, true)
          ? R"(<tool_call>{"name": "f", "arguments": {"s": ")" + file + "\"}}"
          : "<tool_call><function=f><parameter=s>" + file + "</parameter></function>";
  const ChatRequest request = qwen3_request();
  const std::size_t peak = peak_bytes_in([&] {
    Stream stream(request.rules);
    MessageReader reader(request);
    for (std::size_t at = 0; at < text.size(); at += 4) {
      reader.read(stream.push(1, std::string_view(text).substr(at, 4)));
    }
    CHECK(reader.message().calls.at(0).arguments.size() > file.size());
  });
  CHECK(peak < 6 * text.size());
}

TEST_CASE("if memory fails, the message says that it failed") {
  const ChatRequest request = qwen3_request();
  const std::string text =
      "<think>A thought that is long enough to need "
      "memory.</think><tool_call>{\"oops\"}</tool_call>"
      "<tool_call><function=f><parameter=other>[1, {'a': 'and a long "
      "string'}]</parameter></function>";
  const std::string right = Turn{request, text}.in_pieces_of(7);
  for (std::size_t successes = 0;; ++successes) {
    Stream stream(request.rules);
    MessageReader reader(request);
    FailingHeap heap(successes, 1);
    const auto read = [&](const Delta<>& delta) { heap.during([&] { reader.read(delta); }); };
    for (std::size_t at = 0; at < text.size(); at += 7) read(stream.push(1, text.substr(at, 7)));
    read(stream.finish(Reason::Stop));
    if (heap.has_failed()) {
      REQUIRE(reader.message().reason == Reason::Error);
      continue;
    }
    CHECK(summary(reader.message()) == right);
    CHECK(successes > 10);
    break;
  }
}

}  // namespace message_test
