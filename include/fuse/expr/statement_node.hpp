// The data of statements. It lives on the host, never changes, and has no templates.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/expr/graph.hpp>

namespace fuse::detail {

struct StatementNode;
using StatementPointer = std::shared_ptr<const StatementNode>;

/// A gradient does not pass through the statements of an iteration that has this.
struct Shortcut {
  /// Why there is no derivative, or null if there is one. The other members then describe a root of
  /// equations, whose change is minus that of the `steps` which Newton's method would take from it.
  const char* obstacle = nullptr;
  /// These statements find the `residuals` from the `unknowns`, and the `steps` from the `residuals`.
  StatementPointer find_residuals{};
  StatementPointer find_steps{};
  std::vector<FieldPointer> unknowns{};
  std::vector<FieldPointer> residuals{};
  std::vector<FieldPointer> steps{};
};

struct StatementNode {
  enum class Kind : std::uint8_t { assign, scatter, require, plain_list, together, in_order, when, loop };

  Kind kind = Kind::plain_list;
  /// The grid that stores the fields, without any active levels or thicknesses laid over it. It is null for
  /// an empty group.
  GridPointer grid;
  /// The value that is assigned, the condition of `require` or `when`, or the count of a loop. This capture
  /// only reads fields and stages.
  Capture value;
  /// What must hold for a loop to make another pass, or null.
  Capture proceed;
  /// For a scatter, the point of the target's extra axis that it writes.
  Capture point;
  /// The active levels to which an assignment or a requirement is confined, or null.
  Capture range;
  FieldPointer target;
  /// The message of a `require`, and how many points at each end have no value to test.
  std::string message;
  int undefined_bottom = 0;
  int undefined_top = 0;
  std::vector<StatementPointer> children;
  /// How deeply groups are nested in this statement.
  int depth = 0;
  std::shared_ptr<const Shortcut> shortcut;
};

/// The planner walks groups by recursion, so their depth has a limit.
inline constexpr int max_group_depth = 1000;

StatementPointer make_assignment(const FieldPointer& target, const Capture& value);

/// Writes `value` to one point of the target's extra axis. `point` must lie within that axis.
StatementPointer make_scatter(const FieldPointer& target, const Capture& point, const Capture& value);

StatementPointer make_requirement(const Capture& condition, std::string message, int undefined_bottom,
                                  int undefined_top);

StatementPointer with_shortcut(const StatementNode& group, Shortcut shortcut);

StatementPointer make_group(StatementNode::Kind kind, std::vector<StatementPointer> children,
                            const Capture* condition = nullptr, const Capture* proceed = nullptr);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/expr/statement_node.ipp>
#endif
