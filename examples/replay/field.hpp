#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tokenstop/json.hpp>
#include <utility>
#include <vector>

namespace replay {

/// A JSON value that knows its place, such as rows[1].rules.eos, and names it in every error.
class Field {
 public:
  explicit Field(const nlohmann::json& value, std::string place = {})
      : value_(&value), place_(std::move(place)) {}

  const nlohmann::json& json() const { return *value_; }

  [[noreturn]] void refuse(std::string_view why) const {
    throw tokenstop::Error(fmt::format("{} is {}, but {}", place_.empty() ? "the line" : place_,
                                       tokenstop::detail::brief(*value_), why));
  }

  /// The value of a result from the library, or its error with this place in front.
  template <class T>
  T require(tokenstop::Expected<T> result) const {
    if (!result) blame(result.error());
    return std::move(result).value();
  }
  [[noreturn]] void blame(const tokenstop::Error& error) const {
    throw tokenstop::Error(place_ + (place_.empty() ? "" : ": ") + error.what());
  }

  void allow_only(const std::vector<std::string_view>& keys) const {
    if (!value_->is_object()) refuse("must be an object");
    for (const auto& item : value_->items()) {
      if (std::find(keys.begin(), keys.end(), item.key()) != keys.end()) continue;
      throw tokenstop::Error(fmt::format(
          "unknown key {}; the keys here are {}",
          tokenstop::detail::brief(nlohmann::json(place_of(item.key()))), fmt::join(keys, ", ")));
    }
  }

  /// Null is absent.
  std::optional<Field> find(const char* key) const {
    const nlohmann::json* const value = tokenstop::detail::member(*value_, key);
    return value ? std::optional(Field(*value, place_of(key))) : std::nullopt;
  }
  Field at(const char* key) const {
    if (auto field = find(key)) return std::move(*field);
    throw tokenstop::Error(place_of(key) + " is missing");
  }

  template <class Read>
  auto list(Read read) const {
    if (!value_->is_array()) refuse("must be a list");
    std::vector<decltype(read(*this))> items;
    items.reserve(value_->size());
    for (const auto& item : *value_)
      items.push_back(read(Field(item, fmt::format("{}[{}]", place_, items.size()))));
    return items;
  }

  template <class Visit>
  void for_each_member(Visit visit) const {
    if (!value_->is_object()) refuse("must be an object");
    for (const auto& item : value_->items())
      visit(item.key(), Field(item.value(), place_of(tokenstop::detail::escape(item.key()))));
  }

  template <class T>
  T one_of(std::initializer_list<T> choices, std::string_view (*name_of)(T)) const {
    std::vector<std::string_view> names;
    for (const T choice : choices) {
      if (names.emplace_back(name_of(choice)) == text()) return choice;
    }
    refuse(fmt::format("must be one of {}", fmt::join(names, ", ")));
  }

  std::int64_t integer(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX) const {
    const auto number =
        value_->is_number() ? tokenstop::detail::whole_number(*value_) : std::nullopt;
    if (!number || *number < least || *number > most) {
      refuse(fmt::format("must be a whole number from {} to {}", least, most));
    }
    return *number;
  }
  std::size_t count(std::int64_t least = 0) const {
    return static_cast<std::size_t>(integer(least, std::numeric_limits<std::ptrdiff_t>::max()));
  }
  bool flag() const {
    if (!value_->is_boolean()) refuse("must be true or false");
    return value_->get<bool>();
  }
  const std::string& text() const {
    if (!value_->is_string()) refuse("must be a string");
    return value_->get_ref<const std::string&>();
  }

 private:
  std::string place_of(const std::string& key) const {
    return place_.empty() ? key : place_ + '.' + key;
  }

  const nlohmann::json* value_;
  std::string place_;
};

}  // namespace replay
