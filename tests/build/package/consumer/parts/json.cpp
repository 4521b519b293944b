#include <tokenstop/format.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/tokenstop.hpp>

int main() {
  tokenstop::Stream stream(tokenstop::rules_from_request(R"({"stop": "b"})").value());
  return fmt::format("{}", *stream.push(1, "ab").reason) == "stop_string" ? 0 : 1;
}
