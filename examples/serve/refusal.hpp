#pragma once

#include <memory>
#include <stdexcept>
#include <tokenstop/reply.hpp>

/// Thrown to answer a request with an error.
struct Refusal : std::runtime_error {
  explicit Refusal(const tokenstop::ApiError& given)
      : std::runtime_error(given.message), error(std::make_shared<tokenstop::ApiError>(given)) {}

  std::shared_ptr<const tokenstop::ApiError> error;  // so that a copy cannot throw
};
