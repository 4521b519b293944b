#include <tokenstop/message_reader.hpp>

int main() {
  const auto request = tokenstop::ChatRequest<>::try_build({}, {}).value();
  return tokenstop::MessageReader(request).message().reason ? 1 : 0;
}
