#pragma once

/// Families, built in or from JSON. Needs nlohmann/json: link tokenstop::json.

#include "model/model_family.hpp"
#include "tokenstop.hpp"
