#include <cstdlib>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/tokenstop.hpp>

namespace {

/// An error must be fit to send: dump() throws at text that is not UTF-8.
template <class T>
bool succeeded(const tokenstop::Expected<T>& result) {
  if (!result && nlohmann::json(result.error().what()).dump().size() > 2000) std::abort();
  return static_cast<bool>(result);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string text(bytes, bytes + size);
  const auto parsed = tokenstop::parse_json(text);
  const auto rules = tokenstop::rules_from_request(text);
  if (succeeded(rules)) tokenstop::Stream(rules.value()).push(1, text);
  if (!succeeded(parsed)) return 0;

  // What the library itself reads must come out the same here. It would stop at a zero byte.
  const auto strict = nlohmann::json::parse(text, nullptr, false);
  if (!strict.is_discarded() && text.find('\0') == std::string::npos && strict != parsed.value())
    std::abort();
  if (succeeded(tokenstop::rules_from_request(parsed.value())) != succeeded(rules)) std::abort();
  succeeded(tokenstop::Checkpoint<>::from_configs(nullptr, parsed.value(), nullptr));
  return 0;
}
