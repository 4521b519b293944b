#pragma once

/// Version 1 of the protocol, as changes to its messages on their way in and out.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace bridge {

class Version1 {
 public:
  using Json = nlohmann::json;

  /// Upgrades the first message. What is not understood stays, for the reader to refuse.
  explicit Version1(Json& first) : is_loop_(first["type"] == "check") {
    Json& profile = first["profile"];
    for (const auto& [old, now] : renamed()) replace(profile, "waived", old, Json::array({now}));
    if (!is_loop_) {
      Json& budget = first["shrink_budget"];  // it counted runs
      if (budget.is_number_unsigned() && budget <= INT32_MAX)
        budget = 50 * budget.get<std::int64_t>();
      return;
    }
    replace(profile, "features", "reasoning", Json::array());  // a rule that no script has now
    replace(
        profile, "features", "all",
        {"several_eos", "stop_tokens", "stop_strings", "zero_budget", "min_tokens", "rules_per_row",
         "speculation", "cancellation", "empty_pieces", "invalid_utf8", "repetition"});
    replace(profile, "waived", "wrong_split", split_faults);
  }

  void downgrade(Json& message) const {
    if (message["type"] == "trial") add_reasoning(message["scripts"]);
    if (message["type"] != "report") return;
    Json& waived = message["waived"];
    for (const auto& [old, now] : renamed()) {
      for (Json& failure : message["failures"]) {
        if (failure["fault"] == now) failure["fault"] = old;
      }
      if (waived.contains(now)) waived[old] = Json(waived[now]);
      waived.erase(now);
    }
    if (!is_loop_) return;
    message["skipped"].push_back("reasoning");
    message["reached"].erase("closing_tokens");
    message["failures"] = with_kinds(message["failures"]);
    std::size_t most = 0;
    for (const char* fault : split_faults) {
      if (!waived.contains(fault)) return;
      most = (std::max)(most, waived[fault].get<std::size_t>());
    }
    waived["wrong_split"] = most;
  }

 private:
  /// A loop had these as the kinds of one fault, `wrong_split`.
  static constexpr std::array split_faults = {"wrong_channel", "marker_leaked", "text_lost",
                                              "text_added", "wrong_blanks"};

  std::vector<std::pair<const char*, const char*>> renamed() const {
    if (is_loop_) return {{"extra_call", "extra_model_call"}};
    return {{"leaked_marker", "marker_leaked"},
            {"lost_text", "text_lost"},
            {"wrong_text", "text_added"}};
  }

  static void replace(Json& object, const char* key, const char* name, const Json& names) {
    if (!object.contains(key) || !object[key].is_array()) return;
    Json& list = object[key];
    const auto kept = std::remove(list.begin(), list.end(), name);
    if (kept == list.end()) return;
    list.erase(kept, list.end());
    list.insert(list.end(), names.begin(), names.end());
  }

  static void add_reasoning(Json& scripts) {
    for (Json& script : scripts) script["reasoning"] = nullptr;
  }

  static Json with_kinds(Json failures) {
    Json grouped = Json::array();
    for (Json& failure : failures) {
      add_reasoning(failure["scripts"]);
      add_reasoning(failure["before"]);
      failure["kinds"] = Json::array();
      const bool is_kind =
          std::count(split_faults.begin(), split_faults.end(), failure["fault"]) != 0;
      if (!is_kind || grouped.empty() || grouped.back()["kinds"].empty())
        grouped.push_back(failure);
      if (!is_kind) continue;
      grouped.back()["fault"] = "wrong_split";
      grouped.back()["kinds"].push_back(failure);
    }
    return grouped;
  }

  bool is_loop_;
};

}  // namespace bridge
