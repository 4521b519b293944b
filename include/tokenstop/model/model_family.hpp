#pragma once

#include <nlohmann/json.hpp>

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "../base/error.hpp"
#include "../family/presets.hpp"
#include "../stream/markup.hpp"
#include "detail/read_family.hpp"
#include "detail/write_family.hpp"

namespace tokenstop {

class ModelFamily;

namespace detail {
inline const Family& row_of(const ModelFamily& family) noexcept;
}

/// One row of data: docs/models.md lists the built-in ones, and shows how to write another.
/// It is immutable. Copies share it, and any thread may read it.
class ModelFamily {
 public:
  /// That of a model which shows no family. It has no name and no markup.
  ModelFamily() = default;

  /// One that has only these sections. Its calls are not read, and are given back as text.
  explicit ModelFamily(const Markup& markup) : markup_(markup) {
    detail::Family row;
    row.start = markup.start().name;
    row.sections = markup.sections();
    row_ = std::make_shared<const detail::Family>(std::move(row));
  }

  /// By one of Markup::preset_names(). Throws Error for any other.
  static ModelFamily preset(std::string_view name) { return try_preset(name).value(); }

  /// The form that returns the error.
  static Expected<ModelFamily> try_preset(std::string_view name) {
    const Expected<const detail::Preset*> found = detail::find_preset(name);
    if (!found) return found.error();
    const auto& [row, markup] = *found.value();
    return ModelFamily({std::shared_ptr<void>(), &row}, markup);  // the table is static
  }

  /// The error names the key at fault.
  static Expected<ModelFamily> from_json(const nlohmann::json& json) {
    detail::FirstError error("family");
    const detail::FamilyField field(json, "the family", &error);
    const auto row = std::make_shared<const detail::Family>(detail::read_family(field));
    if (error.get()) return *error.get();
    const std::optional<Markup> markup = field.require(detail::Expansion<>(*row).build());
    if (markup) field.require(detail::expand(*row, {detail::Callable::Any}));
    if (error.get()) return *error.get();
    return ModelFamily(row, *markup);
  }

  /// As `from_json` reads it: a start for a family of your own.
  nlohmann::json to_json() const { return detail::write_family(detail::row_of(*this)); }

  std::string_view name() const noexcept { return detail::row_of(*this).name; }

  /// The bare markup, in which any opener begins a call.
  const std::optional<Markup>& markup() const noexcept { return markup_; }

  // A move copies, so that a family never has a markup and no row.
  ModelFamily(const ModelFamily&) = default;
  ModelFamily& operator=(const ModelFamily&) = default;
  ~ModelFamily() = default;

 private:
  friend const detail::Family& detail::row_of(const ModelFamily&) noexcept;

  ModelFamily(std::shared_ptr<const detail::Family> row, const Markup& markup)
      : row_(std::move(row)), markup_(markup) {}

  std::shared_ptr<const detail::Family> row_;
  std::optional<Markup> markup_;
};

inline const detail::Family& detail::row_of(const ModelFamily& family) noexcept {
  static const Family none{};
  return family.row_ ? *family.row_ : none;
}

}  // namespace tokenstop
