#pragma once

/// Rules from a request. Needs nlohmann/json: link tokenstop::json.

#include "request/rules_from_request.hpp"
#include "tokenstop.hpp"
