#pragma once

/// A model family: its markup, and how it writes a tool call. Needs nlohmann/json.

#include <nlohmann/json.hpp>

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "detail/family/records.hpp"
#include "detail/json/read_family.hpp"
#include "error.hpp"
#include "markup.hpp"

namespace tokenstop {

class ModelFamily;

namespace detail {
inline const FamilyRecord<Markup::Section>& record_of(const ModelFamily& family) noexcept;
}

/// One record of data: docs/families.md lists the built-in ones, and shows how to write another.
/// It is immutable. Copies share it, and any thread may read it.
class ModelFamily {
 public:
  /// That of a model with no thinking and no calls. It has no name and no markup.
  ModelFamily() = default;

  /// One that has only these sections. Its calls are not read, and are given back as text.
  explicit ModelFamily(const Markup& markup) : markup_(markup) {
    Record record;
    record.sections = detail::sections_from_start(markup);
    record_ = std::make_shared<const Record>(std::move(record));
  }

  /// By one of Markup::preset_names(). Throws Error for any other.
  static ModelFamily preset(std::string_view name) { return try_preset(name).value(); }

  /// The form that returns the error.
  static Expected<ModelFamily> try_preset(std::string_view name) {
    const Expected<Markup> markup = Markup::try_preset(name);
    if (!markup) return markup.error();
    const Record* record = detail::family_records<Markup::Section>().data();
    while (record->name != name) ++record;
    return ModelFamily({std::shared_ptr<void>(), record}, markup.value());  // the table is static
  }

  /// The error names the key at fault.
  static Expected<ModelFamily> from_json(const nlohmann::json& json) {
    detail::FirstError error("family");
    auto [record, markup] = detail::read_family({json, "the family", &error});
    if (error.get()) return *error.get();
    return ModelFamily(std::make_shared<const Record>(std::move(record)), std::move(markup));
  }

  std::string_view name() const noexcept { return detail::record_of(*this).name; }

  /// As for a request that offers no tools.
  const std::optional<Markup>& markup() const noexcept { return markup_; }

  // A move copies, so that a family never has a markup and no record.
  ModelFamily(const ModelFamily&) = default;
  ModelFamily& operator=(const ModelFamily&) = default;
  ~ModelFamily() = default;

 private:
  using Record = detail::FamilyRecord<Markup::Section>;
  friend const Record& detail::record_of(const ModelFamily&) noexcept;

  ModelFamily(std::shared_ptr<const Record> record, std::optional<Markup> markup)
      : record_(std::move(record)), markup_(std::move(markup)) {}

  std::shared_ptr<const Record> record_;
  std::optional<Markup> markup_;
};

inline const detail::FamilyRecord<Markup::Section>& detail::record_of(
    const ModelFamily& family) noexcept {
  static const FamilyRecord<Markup::Section> none{};
  return family.record_ ? *family.record_ : none;
}

}  // namespace tokenstop
