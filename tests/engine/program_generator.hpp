// Makes seeded random programs, each beside an interpreter of plain loops that says what it means.
#pragma once

#include <algorithm>
#include <functional>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/expression_menu.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing::generated {

struct Outcome {
  Column fields;
  /// A bit for each field that was assigned, and not only incremented.
  unsigned assigned = 0;
};

struct Program {
  AnyStatement statement;
  /// A plain list that the library accepts must mean the same whether or not `lists_in_order`.
  std::function<Outcome(const Column&, bool lists_in_order)> model;
};

inline Outcome interpret(const std::vector<Program>& group, bool ordered, const Column& before,
                         bool lists_in_order) {
  Outcome all{before};
  for (const Program& program : group) {
    const Outcome one = program.model(ordered ? all.fields : before, lists_in_order);
    for (std::size_t field = 0; field < before.size(); ++field) {
      if (ordered || (one.assigned >> field & 1U) != 0) {
        all.fields[field] = one.fields[field];
      } else {
        all.fields[field] += one.fields[field] - before[field];
      }
    }
    all.assigned |= one.assigned;
  }
  return all;
}

struct Mask {
  detail::Expr<G, detail::Read<bool, detail::Place::surface>> wire;
  std::function<bool(const Column&)> model;
};

template <class L>
struct Pool {
  std::vector<std::pair<Field<G, L>, int>> fields;
  std::vector<Value<L>> values;
};

class Generator {
 public:
  Generator(unsigned seed, const Device& device)
      : random_(seed),
        grid_(random_grid(device)),
        profile_(make_profile(grid_, centers)),
        pair_(make_field<Pair>(grid_, centers)),
        mask_(make_field<bool>(grid_, surface)),
        tall_(grid_.columns(), uniform_levels(2 * grid_.count(centers), 0, 1), device),
        spectrum_(make_field(grid_, surface, ExtraAxis(any_of<int>({1, 3, 8, 9, 19})))),
        start_(grid_.columns().count()) {
    spectrum_.fill([](const Position& at) { return 1.0 / (1 + at.point); });
    add_field(member(pair_, &Pair::first));
    add_field(member(pair_, &Pair::second));
    mask_start_.resize(start_.size());
    for (std::size_t column = 0; column < start_.size(); ++column) {
      mask_start_[column] = below(2) == 0;
      start_[column].push_back({mask_start_[column] ? 1.0 : 0.0});
    }
    for (int copy = 0; copy < 2; ++copy) {
      add_field(make_field(grid_, centers));
      add_field(make_field(grid_, faces));
      add_field(make_field(grid_, surface));
    }
    profile_values_ = profile_.fill([&](const Position&) { return number(); }).to_host();
    for (int count = below(12); count > 0; --count) at_any_location([&]<class L>(L) { add_lazy<L>(); });
    add_masks();
  }

  /// Groups whose statements read the old values or form a plain list, and that the library accepted.
  int unordered_groups = 0;

  Program group(int depth) {
    std::vector<Program> parts;
    for (int count = 1 + below(4); count > 0; --count) {
      // One statement may appear several times, under different masks.
      if (!made_.empty() && below(6) == 0) {
        parts.push_back(any_of(made_));
      } else {
        parts.push_back(depth > 0 && below(2) == 0 ? group(depth - 1) : made_.emplace_back(assignment()));
      }
    }
    std::vector<AnyStatement> statements;
    statements.reserve(parts.size());
    for (const Program& part : parts) statements.push_back(part.statement);
    Program result{in_order(statements), [parts](const Column& before, bool lists) {
                     return interpret(parts, true, before, lists);
                   }};
    const int kind = below(3);
    const Program unordered{kind == 0 ? together(statements) : detail::as_statements(statements),
                            [parts, kind](const Column& before, bool lists) {
                              return interpret(parts, kind != 0 && lists, before, lists);
                            }};
    if (kind < 2 && accepted(unordered.statement)) {
      result = unordered;
      unordered_groups += parts.size() > 1 ? 1 : 0;
    }
    return below(3) == 0 ? masked(result) : result;
  }

  template <class L>
  [[nodiscard]] Field<G, L> field(int number) const {
    return std::get<Pool<L>>(pools_).fields[number].first;
  }

  [[nodiscard]] auto other_fields() const { return std::tuple{pair_, mask_, profile_, spectrum_}; }

  void reset() const {
    mask_.from_host(mask_start_);
    for_each_field([&](const auto& field, int index) { field.from_host(gather(start_, index)); });
  }

  [[nodiscard]] std::vector<Column> interpreted(const Program& program, bool lists_in_order) const {
    std::vector<Column> columns = start_;
    for (Column& column : columns) column = program.model(column, lists_in_order).fields;
    return columns;
  }

  [[nodiscard]] double error_against(const std::vector<Column>& want) const {
    const std::vector<bool> mask = mask_.to_host();
    double error = scaled_error(std::vector<double>(mask.begin(), mask.end()), gather(want, mask_index), 1);
    for_each_field([&](const auto& field, int index) {
      const std::vector<double> values = gather(want, index);
      error = std::max(error, scaled_error(field.to_host(), values, 1 + max_magnitude(values)));
    });
    return error;
  }

 private:
  /// In a `Column`, after the two members of the pair.
  static constexpr int mask_index = 2;

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  double number() { return std::uniform_real_distribution<double>(-1, 1)(random_); }

  template <class Item>
  Item any_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  template <class L>
  Pool<L>& pool() {
    return std::get<Pool<L>>(pools_);
  }

  G random_grid(const Device& device) {
    const int columns = any_of<int>({1, 2, 3, 5, 9, 35});
    return {Columns(columns), uniform_levels(any_of<int>({1, 2, 3, 7, 10, 31, 32, 33, 70, 140}), 0, 1),
            device};
  }

  static std::vector<double> gather(const std::vector<Column>& columns, int index) {
    std::vector<double> values;
    for (const Column& column : columns)
      values.insert(values.end(), std::begin(column[index]), std::end(column[index]));
    return values;
  }

  static bool accepted(const AnyStatement& statement) {
    try {
      return !explain_graphviz(statement).empty();
    } catch (const Error&) {
      return false;
    }
  }

  template <class Visit>
  void for_each_field(const Visit& visit) const {
    const auto visit_pool = [&](const auto& each) {
      for (const auto& [field, index] : each.fields) visit(field, index);
    };
    std::apply([&](const auto&... pools) { (visit_pool(pools), ...); }, pools_);
  }

  template <class Action>
  auto at_any_location(const Action& action) -> decltype(action(centers)) {
    const int choice = below(4);
    return choice == 0 ? action(surface) : (choice == 1 ? action(faces) : action(centers));
  }

  template <class L>
  void add_field(const Field<G, L>& field) {
    const int index = static_cast<int>(start_[0].size());
    for (Column& column : start_) {
      for (double& value : column.emplace_back(grid_.count(L{}))) value = number();
    }
    pool<L>().fields.emplace_back(field, index);
    pool<L>().values.push_back({lazy(field), [index](const Column& column) { return column[index]; }});
  }

  /// Calls `use(expression, model)` for a random form of random operands.
  template <class L, class Use>
  void with_random_form(const Use& use) {
    const auto x = any_of(pool<L>().values);
    const auto y = any_of(pool<L>().values);
    const auto c = any_of(pool<Centers>().values);
    const auto f = any_of(pool<Faces>().values);
    const auto s = any_of(pool<Surface>().values);
    const double t = number();
    const Array profile(profile_values_.data(), profile_values_.size());
    const int offset = below(grid_.count(centers) + 1), points = spectrum_.axis().count();
    const auto menu =
        forms(Operands<L>{x.wire, y.wire, c.wire, f.wire, s.wire, profile_, t, tall_, offset, spectrum_});
    int skip = below(std::tuple_size_v<decltype(menu)>);
    const auto offer = [&](const auto& chosen) {
      if (skip-- != 0) return;
      use(chosen.expression, [=, model = chosen.model](const Column& column) {
        return model({x.model(column), y.model(column), c.model(column), f.model(column), s.model(column)[0],
                      profile, t, offset, points});
      });
    };
    std::apply([&](const auto&... each) { (offer(each), ...); }, menu);
  }

  template <class L>
  void add_lazy() {
    with_random_form<L>([&](const auto& expression, const std::function<Array(const Column&)>& model) {
      pool<L>().values.push_back({Wire<L>(lazy(expression).capture), model});
    });
  }

  void add_masks() {
    masks_.push_back({lazy(mask_), [](const Column& column) { return column[mask_index][0] != 0; }});
    masks_.push_back({decltype(Mask::wire)(lazy(!mask_).capture),
                      [](const Column& column) { return column[mask_index][0] == 0; }});
    for (int count = 0; count < 2; ++count) {
      const auto s = any_of(pool<Surface>().values);
      const double t = number() / 2;
      masks_.push_back({decltype(Mask::wire)(lazy(s.wire > t).capture),
                        [=](const Column& column) { return s.model(column)[0] > t; }});
    }
  }

  Program assignment() {
    const int kind = below(12);
    if (kind == 0) return assignment_to_mask();
    if (kind == 1) return assignment_to_pair();
    return at_any_location([&]<class L>(L) { return kind < 7 ? assignment_at<L>() : increment_at<L>(); });
  }

  template <class S>
  static Program setting(const S& statement, int index, const std::function<Array(const Column&)>& model) {
    return {AnyStatement(statement.node), [=](const Column& before, bool) {
              Outcome outcome{before, 1U << index};
              outcome.fields[index] = model(before);
              return outcome;
            }};
  }

  template <class L>
  Program assignment_at() {
    const auto target = any_of(pool<L>().fields);
    std::vector<Program> made;
    with_random_form<L>([&](const auto& expression, const std::function<Array(const Column&)>& model) {
      made.push_back(setting(into(target.first) = expression, target.second, model));
    });
    return made.front();
  }

  template <class L>
  Program increment_at() {
    const auto [field, index] = any_of(pool<L>().fields);
    const auto x = any_of(pool<L>().values);
    const double factor = below(2) == 0 ? 1 : -1;
    return {AnyStatement(factor > 0 ? (into(field) += x.wire).node : (into(field) -= x.wire).node),
            [x, factor, index = index](const Column& before, bool) {
              Outcome outcome{before};
              outcome.fields[index] += factor * x.model(before);
              return outcome;
            }};
  }

  Program assignment_to_mask() {
    const Mask mask = any_of(masks_);
    return setting(into(mask_) = mask.wire, mask_index,
                   [=](const Column& column) { return Array{mask.model(column) ? 1.0 : 0.0}; });
  }

  /// Writes two fields of the pool through another handle.
  Program assignment_to_pair() {
    const auto x = any_of(pool<Centers>().values);
    const auto y = any_of(pool<Centers>().values);
    return {AnyStatement((into(pair_) = pointwise(Rotate{})(x.wire, y.wire)).node),
            [=](const Column& before, bool) {
              Outcome outcome{before, 0b11U};
              outcome.fields[0] = 0.6 * x.model(before) + 0.8 * y.model(before);
              outcome.fields[1] = 0.6 * y.model(before) - 0.8 * x.model(before);
              return outcome;
            }};
  }

  Program masked(const Program& body) {
    const Mask mask = any_of(masks_);
    return {when(mask.wire, body.statement), [=](const Column& before, bool lists) {
              return mask.model(before) ? body.model(before, lists) : Outcome{before};
            }};
  }

  std::mt19937 random_;
  G grid_;
  Profile<G, Centers> profile_;
  Field<G, Centers, Pair> pair_;
  Field<G, Surface, bool> mask_;
  G tall_;
  AxisField<G, Surface> spectrum_;
  std::vector<Column> start_;
  std::vector<bool> mask_start_;
  std::vector<double> profile_values_;
  std::tuple<Pool<Centers>, Pool<Faces>, Pool<Surface>> pools_;
  std::vector<Mask> masks_;
  std::vector<Program> made_;
};

}  // namespace fuse::testing::generated
