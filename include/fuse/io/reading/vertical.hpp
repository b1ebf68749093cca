// Finds the heights or the pressures of a variable's levels.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fuse/io/reading/layout.hpp>
#include <fuse/io/reading/options.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail::reading {

/// The variable that `formula_terms` gives for `term`, or null.
inline const Variable* formula_term(const InputFile& file, const Variable& coordinate,
                                    std::string_view term) {
  const std::string terms = coordinate.text_attribute("formula_terms");
  std::string_view rest = terms;
  for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
    if (word == term) return file.find(std::string(take_word(rest)));
  }
  return nullptr;
}

/// The same layout with the levels along another dimension.
inline FileLayout with_levels_along(FileLayout layout, const Dimension& dimension) {
  for (Axis& axis : layout.axes) {
    if (axis.role == Role::level) static_cast<Dimension&>(axis) = dimension;
  }
  return layout;
}

/// In metres up or in pascals. Numbers without units are taken to be so already.
inline ColumnValues read_measure(const InputFile& file, const FileLayout& layout, const Variable& variable,
                                 Quantity quantity) {
  const std::string units = variable.text_attribute("units");
  double size = units.empty() || units == "1" ? 1 : unit_size(variable, quantity);
  if (size == 0) {
    refuse({variable.describe(), " has the units '", units, "', which are not known as those of a ",
            quantity == Quantity::height ? "height" : "pressure"});
  }
  ColumnValues result = read_columns(file, layout, variable);
  if (quantity == Quantity::height) {
    const std::string positive = clue(variable, "positive");
    const bool depth =
        is_among(lower_case(variable.name), "*depth*") || clue(variable, "standard_name") == "depth";
    const auto is_positive = [](double value) { return value > 0; };
    if (positive == "down" ||
        (positive.empty() && depth && std::any_of(result.values.begin(), result.values.end(), is_positive)))
      size = -size;
  }
  for (double& value : result.values) value *= size;
  return result;
}

/// CF's hybrid height, hybrid pressure and sigma. Nothing if the form is another or a term is lacking.
inline std::optional<ColumnValues> evaluate_formula(const InputFile& file, const FileLayout& layout,
                                                    const Variable& coordinate, Quantity quantity) {
  const auto term = [&](std::string_view name) { return formula_term(file, coordinate, name); };
  const Variable* ground = term(quantity == Quantity::height ? "orog:" : "ps:");
  const Variable* sigma = term("sigma:");
  const Variable* b = sigma != nullptr ? sigma : term("b:");
  const Variable* a = sigma != nullptr ? term("ptop:") : term("ap:") != nullptr ? term("ap:") : term("a:");
  if (ground == nullptr || b == nullptr || (a == nullptr && sigma == nullptr)) return std::nullopt;
  if (!layout.spans(*ground)) return std::nullopt;  // as for a zonal mean
  const bool relative =
      quantity == Quantity::pressure && a != nullptr && a == term("a:") && unit_size(*a, quantity) == 0;
  if (relative && term("p0:") == nullptr) return std::nullopt;

  // Some tools give the coefficients a dimension of their own.
  const auto layout_of = [&](const Variable& factor) {
    const bool line = factor.dimensions.size() == 1 && factor.dimensions[0].length == layout.levels();
    return line ? with_levels_along(layout, factor.dimensions[0]) : layout;
  };
  ColumnValues offset{1, 1, {0.0}};
  if (relative) {
    offset = read_columns(file, layout_of(*a), *a);
    const double reference = read_measure(file, layout, *term("p0:"), quantity).values[0];
    for (double& value : offset.values) value *= reference;
  } else if (a != nullptr) {
    offset = read_measure(file, layout_of(*a), *a, quantity);
  }
  const ColumnValues slope = read_columns(file, layout_of(*b), *b);
  const ColumnValues below = read_measure(file, layout, *ground, quantity);

  ColumnValues result{below.columns, layout.levels()};
  result.values.reserve(result.columns * result.levels);
  for (std::size_t column = 0; column < result.columns; ++column) {
    for (std::size_t k = 0; k < result.levels; ++k) {
      const double start = offset.at(column, k);
      result.values.push_back(start +
                              times_weight(slope.at(column, k), below.at(column, k) - (sigma ? start : 0)));
    }
  }
  return result;
}

class VerticalCoordinate {
 public:
  /// The layout must have a level axis.
  VerticalCoordinate(const InputFile& file, const FileLayout& layout, const ReadOptions& options,
                     Quantity quantity)
      : file_(file),
        layout_(layout),
        levels_(*layout.with_role(Role::level)),
        quantity_(quantity),
        chosen_(quantity == Quantity::height ? options.height : options.pressure) {}

  /// Nothing if the file does not give it. Where `any_will_do`, rival variables are no error.
  [[nodiscard]] std::optional<ColumnValues> read(bool any_will_do = false) const {
    if (!chosen_.empty()) return read_from(file_.named(chosen_));
    const Variable* own = file_.coordinate_of(levels_);
    if (own != nullptr && unit_size(*own, quantity_) != 0 && !has_formula(*own)) return read_from(*own);

    std::vector<const Variable*> listed, along, between;
    for (const Variable* other : file_.in_scope()) {
      if (has_formula(*other)) {
        if (other->dimensions.size() != 1 || !other->has(levels_.id)) continue;
        if (auto values = evaluate_formula(file_, layout_, *other, quantity_)) return values;
      } else if (measures(file_, *other, quantity_)) {
        if (lies_on_levels(*other)) (is_listed_coordinate(file_, *other) ? listed : along).push_back(other);
        if (half_levels_of(*other) != nullptr) between.push_back(other);
      }
    }
    const auto& best = !listed.empty() ? listed : !along.empty() ? along : between;
    if (best.empty()) return std::nullopt;
    if (best.size() > 1 && !any_will_do) {
      std::string names;
      for (const Variable* rival : best) append_to_list(names, text({"'", rival->name, "'"}));
      refuse({"the levels of ", file_.subject().describe(), " are ambiguous: choose among ", names, " with ",
              quantity_ == Quantity::height ? ".height" : ".pressure"});
    }
    return read_from(*best[0]);
  }

 private:
  static bool has_formula(const Variable& variable) { return !clue(variable, "formula_terms").empty(); }

  [[nodiscard]] bool lies_on_levels(const Variable& variable) const {
    return variable.has(levels_.id) && layout_.spans(variable);
  }

  /// The variable's dimension that has one more point than there are levels, or null.
  [[nodiscard]] const Dimension* half_levels_of(const Variable& variable) const {
    for (const Dimension& dimension : variable.dimensions) {
      if (dimension.length == levels_.length + 1 && layout_.with_id(dimension.id) == nullptr &&
          with_levels_along(layout_, dimension).spans(variable))
        return &dimension;
    }
    return nullptr;
  }

  [[nodiscard]] ColumnValues read_from(const Variable& variable) const {
    if (auto values = evaluate_formula(file_, layout_, variable, quantity_)) return std::move(*values);
    if (lies_on_levels(variable)) return read_measure(file_, layout_, variable, quantity_);
    const Dimension* half_levels = half_levels_of(variable);
    if (half_levels == nullptr) {
      refuse({variable.describe(), " does not lie on the levels of ", file_.subject().describe()});
    }
    const ColumnValues ends =
        read_measure(file_, with_levels_along(layout_, *half_levels), variable, quantity_);
    ColumnValues middles{ends.columns, levels_.length};
    middles.values.reserve(middles.columns * middles.levels);
    for (std::size_t column = 0; column < middles.columns; ++column) {
      for (std::size_t k = 0; k < middles.levels; ++k)
        middles.values.push_back((ends.at(column, k) + ends.at(column, k + 1)) / 2);
    }
    return middles;
  }

  const InputFile& file_;
  const FileLayout& layout_;
  const Axis& levels_;
  Quantity quantity_;
  const std::string& chosen_;
};

}  // namespace fuse::detail::reading
