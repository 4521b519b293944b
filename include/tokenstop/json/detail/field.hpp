#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/escape.hpp"
#include "../../base/error.hpp"
#include "value.hpp"

namespace tokenstop::detail {

/// Keeps the first error of a reader, which can then read on and look only at its end.
class FirstError {
 public:
  explicit FirstError(std::string_view operation) : operation_(operation) {}

  void set(const std::string& message) {
    if (!error_) error_ = Error(std::string(operation_) + ": " + message);
  }
  const std::optional<Error>& get() const { return error_; }

 private:
  std::string_view operation_;
  std::optional<Error> error_;
};

/// A JSON value, which may be absent, and its place, such as rows[1].rules.eos. Errors name both.
///
///     FirstError error("tool");
///     const JsonField tool(json, "the tool", &error);
///     tool.allow_only({"name", "strict"});
///     const std::string_view name = tool.at("name").text();  // required
///     const bool is_strict = tool.at("strict").flag(false);  // with a default
///     if (error.get()) return *error.get();  // tool: name is 1, but must be a string
///
/// A getter that refuses its value returns a harmless one. With no FirstError, it throws instead.
template <class Json>
class JsonField {
 public:
  JsonField() = default;

  /// `name` is what errors call the root itself. Fields point to all three arguments.
  JsonField(const Json& root, std::string_view name, FirstError* error = nullptr)
      : value_(&root), root_name_(name), error_(error) {}

  /// The same, but every error names the file, which is null if it is missing.
  static JsonField file(const Json& root, std::string_view name, FirstError* error) {
    JsonField field(root, name, error);
    if (root.is_null()) field.value_ = nullptr;
    field.is_in_file_ = true;
    return field;
  }

  // What is there. These refuse nothing.

  explicit operator bool() const { return value_ != nullptr; }
  bool is_string() const { return json().is_string(); }
  bool is_list() const { return json().is_array(); }
  bool is_object() const { return json().is_object(); }
  bool is(bool flag) const { return json().is_boolean() && json() == flag; }
  std::string_view text_or_empty() const { return is_string() ? text_of(json()) : ""; }

  /// Null if it is absent.
  const Json& json() const {
    static const Json null;
    return value_ ? *value_ : null;
  }

  /// Absent if the member is missing or null, or if this is no object.
  JsonField at(std::string_view name) const { return child(member(json(), name), key_of(name)); }

  /// Empty for the root.
  const std::string& key() const { return key_; }
  std::string place() const {
    if (key_.empty()) return std::string(root_name_);
    return is_in_file_ ? key_ + " in " + std::string(root_name_) : key_;
  }

  // Single values. One that is absent is refused, unless the getter is given a default.

  std::string_view text() const {
    if (!is_string()) refuse("must be a string");
    return text_or_empty();
  }
  std::string_view text(std::string_view absent) const { return value_ ? text() : absent; }

  bool flag() const {
    if (!json().is_boolean()) refuse("must be true or false");
    return is(true);
  }
  bool flag(bool absent) const { return value_ ? flag() : absent; }

  std::int64_t integer(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX) const {
    const auto number = json().is_number() ? whole_number(json()) : std::nullopt;
    if (number && *number >= least && *number <= most) return *number;
    refuse("must be a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    return least;
  }
  std::size_t count(std::int64_t least = 0) const {
    return static_cast<std::size_t>(integer(least, PTRDIFF_MAX));
  }

  double number(double least, double most) const {
    if (json().is_number()) {
      const auto given = json().template get<double>();
      if (given >= least && given <= most) return given;
    }
    refuse("must be a number from " + brief(Json(least)) + " to " + brief(Json(most)));
    return least;
  }

  /// The choice that a string names. There must be at least one.
  template <class T>
  T one_of(const std::vector<std::pair<std::string_view, T>>& choices) const {
    std::vector<std::string_view> names;
    for (const auto& [name, choice] : choices) {
      if (is_string() && text() == name) return choice;
      names.push_back(name);
    }
    refuse("must be one of " + join(names));
    return choices.front().second;
  }
  template <class T>
  T one_of(std::initializer_list<T> choices, std::string_view (*name_of)(T)) const {
    std::vector<std::pair<std::string_view, T>> named;
    for (const T choice : choices) named.emplace_back(name_of(choice), choice);
    return one_of(named);
  }

  // Lists and objects. Each walk stops at the first error.

  /// What `read(item)` makes of each item.
  template <class Read>
  auto list(Read read) const {
    if (!is_list()) refuse("must be a list");
    std::vector<decltype(read(*this))> items;
    while (!has_failed() && items.size() < json().size()) items.push_back(read(item(items.size())));
    return items;
  }

  /// Visits a list's items, but for nulls. Any other value that is there is a list of one.
  template <class Visit>
  void for_each(Visit visit) const {
    if (value_ && !is_list()) return visit(*this);
    for (std::size_t index = 0; !has_failed() && index < json().size(); ++index) {
      if (!json()[index].is_null()) visit(item(index));
    }
  }

  JsonField object() const {
    if (!is_object()) refuse("must be an object");
    return *this;
  }

  /// Visits `(name, member)`.
  template <class Visit>
  void for_each_member(Visit visit) const {
    if (!is_object()) return refuse("must be an object");
    for (auto entry = json().begin(); !has_failed() && entry != json().end(); ++entry)
      visit(view_of(entry.key()), child(&*entry, key_of(view_of(entry.key()))));
  }

  /// Refuses all but an object whose keys are among `names`.
  void allow_only(const std::vector<std::string_view>& names) const {
    for_each_member([&](std::string_view name, const JsonField& field) {
      if (std::find(names.begin(), names.end(), name) == names.end())
        fail("unknown key \"" + field.place() + "\"; the keys here are " + join(names));
    });
  }

  // Errors of the caller's own.

  std::string complaint(const std::string& why) const {
    return place() + " is " + (value_ ? brief(*value_) : "missing") + ", but " + why;
  }
  void refuse(const std::string& why) const {
    if (!has_failed()) fail(complaint(why));
  }

  /// Passes on the error of what was built from this value, with this place in front.
  void blame(const Error& error) const {
    fail((key_.empty() && !is_in_file_ ? "" : place() + ": ") + error.what());
  }
  template <class T>
  std::optional<T> require(Expected<T> built) const {
    if (built) return std::move(built).value();
    blame(built.error());
    return std::nullopt;
  }

  /// Whether any field of this reader has been refused.
  bool has_failed() const { return error_ && error_->get(); }

 private:
  static std::string join(const std::vector<std::string_view>& names) {
    std::string joined;
    for (const std::string_view name : names) joined.append(joined.empty() ? "" : ", ") += name;
    return joined;
  }

  std::string key_of(std::string_view name) const {
    return (key_.empty() ? key_ : key_ + '.') + escape(cut_short(name, 40));
  }

  JsonField item(std::size_t index) const {
    return child(&json()[index], key_ + '[' + std::to_string(index) + ']');
  }

  JsonField child(const Json* value, std::string key) const {
    JsonField field;
    field.value_ = value;
    field.key_ = std::move(key);
    field.root_name_ = root_name_;
    field.is_in_file_ = is_in_file_;
    field.error_ = error_;
    return field;
  }

  void fail(const std::string& message) const {
    if (!error_) raise(Error(message));
    error_->set(message);
  }

  const Json* value_ = nullptr;
  std::string key_;
  std::string_view root_name_;
  bool is_in_file_ = false;
  FirstError* error_ = nullptr;
};

}  // namespace tokenstop::detail
