// For writers_test.py. Each line of input is a request and its rows' pieces, and each line of
// output is what the two writers made of them.

#include <cmath>
#include <iostream>
#include <tokenstop/anthropic.hpp>
#include <tokenstop/openai.hpp>
#include <tokenstop/tokenstop.hpp>

namespace {

using namespace tokenstop;
using Json = nlohmann::json;

Json respond(const Json& script) {
  const std::string family = script["family"];
  const auto model = Checkpoint<>::from_vocabulary({"", ""}, {}, {0}, "")
                         .value()
                         .with_family(family.empty() ? ModelFamily() : ModelFamily::preset(family));
  auto request = read_chat_request(script["body"].dump(), model).value();
  request.response.prompt_tokens = 7;
  const auto delivery =
      script["whole_calls"] == true ? CallDelivery::Whole : CallDelivery::Streamed;
  OpenAiWriter openai(request, delivery);
  AnthropicWriter anthropic(request, delivery);

  std::string chunks;
  std::string events;
  std::vector streams(request.response.choices, Stream<std::int32_t, Logprob>(request.rules));
  while (!openai.finished() || !anthropic.finished()) {
    for (std::size_t choice = streams.size();
         choice-- > 0;) {  // so that 0 is not the first to speak
      auto& stream = streams[choice];
      if (stream.finished()) continue;
      const Json& step = script["rows"][choice].at(stream.sampled());
      const auto bytes = step.is_array() ? step.get<std::vector<char>>() : std::vector<char>();
      const std::string piece(bytes.begin(), bytes.end());
      const Logprob logprob{piece, -0.5F, {{piece, -0.5F}, {"\xFF", -INFINITY}, {"", NAN}}};
      const auto delta = step == "cancelled" ? stream.finish(Reason::Cancelled)
                         : step == "error"   ? stream.finish(Reason::Error)
                                             : stream.push(step == "eos" ? 0 : 1, piece, logprob);
      chunks += openai.write(delta, choice);
      if (choice == 0) events += anthropic.write(delta);
    }
  }
  return {{"openai", chunks}, {"anthropic", events}};
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);)
    std::cout << respond(Json::parse(line)) << '\n';
}
