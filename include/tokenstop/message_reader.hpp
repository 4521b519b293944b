#pragma once

/// A row's reasoning, answer and tool calls. Needs nlohmann/json: link tokenstop::message.

#include "message/message_reader.hpp"
#include "tokenstop.hpp"
