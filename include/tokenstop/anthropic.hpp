#pragma once

/// Anthropic's responses. Needs nlohmann/json: link tokenstop::message.

#include "tokenstop.hpp"
#include "wire/writers.hpp"
