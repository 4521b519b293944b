#pragma once

/// A model's rules and pieces. Needs nlohmann/json: link tokenstop::checkpoint.

#include "model/checkpoint.hpp"
#include "tokenstop.hpp"
