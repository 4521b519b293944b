#pragma once

/// From a request's body to its response's bytes. Needs nlohmann/json: link tokenstop::message.

#include "reply/parse.hpp"
#include "reply/request.hpp"
#include "tokenstop.hpp"
