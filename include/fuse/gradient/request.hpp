// Turns statements into those of their derivatives.
#pragma once

#include <memory>
#include <vector>

#include <fuse/expr/statement_node.hpp>
#include <fuse/field/table.hpp>
#include <fuse/gradient/stage_rule.hpp>

namespace fuse::detail {

/// A field, and the one that holds its change or its sensitivity.
struct Companioned {
  FieldPointer field;
  /// For an output in reverse mode, null stands for a sensitivity of 1.
  FieldPointer companion;
  /// The fields of one state have the same number.
  int state = 0;
};

/// The companion of a table holds the changes of its entries, or a `Tally` for each.
struct CompanionedTable {
  std::shared_ptr<const TableData> table;
  std::shared_ptr<const TableData> companion;
  int entries;
};

struct DerivativeRequest {
  StatementPointer work{};
  std::vector<Companioned> inputs{};
  std::vector<CompanionedTable> tables{};
  std::vector<Companioned> outputs{};

  // The rest is for reverse mode.

  /// The only field that keeps what the work writes, or null.
  FieldPointer kept{};
  /// Whether the sensitivities of the inputs replace what their companions hold.
  bool overwrites = false;
  /// Whether the work is only part of a run, and so need not use every input.
  bool is_part = false;
};

StatementPointer derive_forward(const DerivativeRequest& request, const RuleTable& rules);
StatementPointer derive_reverse(const DerivativeRequest& request, const RuleTable& rules);

/// An array that some work writes to memory.
struct StateArray {
  FieldPointer field;
  /// Whether it depends on the inputs, and the outputs on it.
  bool active;
};

/// Checks a request, and lists all that `part` of its work writes to memory.
std::vector<StateArray> state_of_work(const DerivativeRequest& request, const StatementNode& part,
                                      const RuleTable& rules);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/gradient/request.ipp>
#endif
