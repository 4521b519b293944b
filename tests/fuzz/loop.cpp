#include "fuzzed_script.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace differential;
  FuzzedDataProvider data(bytes, size);
  LoopOptions options;
  options.layout = data.ConsumeBool() ? Layout::Padded : Layout::Compact;
  if (data.ConsumeBool()) options.capacity = data.ConsumeIntegralInRange<std::size_t>(1, 3);
  std::vector<Script> scripts(data.ConsumeIntegralInRange<std::size_t>(1, 4));
  for (Script& script : scripts) {
    script = fuzzed_script(data);
    script.max_tokens = std::min(script.max_tokens.value_or(SIZE_MAX), script.samples.size());
  }

  BatchDecodeLoop loop(ScriptedModel(scripts), options);
  std::vector<Result<>> streamed(scripts.size());
  const auto on_delta = [&](const RowDelta<>& delta) { streamed[delta.id].append(delta); };
  for (const Script& script : scripts) {
    loop.add(script.rules());
    if (data.ConsumeBool()) loop.step(on_delta);
  }
  for (const auto& result : loop.run(on_delta)) {
    const std::string expected = printed(reference(scripts[result.id]));
    for (const Result<>& actual : {Result<>(result), streamed[result.id]}) {
      if (printed(actual) != expected) require_nothing(printed(actual) + " is not " + expected);
    }
  }
  return 0;
}
