// The data of expressions: an immutable graph on the host, with no templates in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/grid/extra_axis.hpp>
#include <fuse/grid/grid_data.hpp>

namespace fuse::detail {

struct StageNode;

/// What one slot of a stage reads: a plane, or else one of another stage's scalars.
struct Input {
  const Plane* plane = nullptr;
  const StageNode* stage = nullptr;
  int scalar = 0;
};

struct Piece;
using PiecePointer = std::shared_ptr<const Piece>;

/// The leaves of a tree, in order: its own, then those of its parts. Building on a piece never copies it.
struct Piece {
  GridPointer grid;
  List<Input> inputs;
  List<std::byte> constants;
  List<PiecePointer> parts;
  /// Keeps `inputs` alive.
  std::shared_ptr<const void> owner;
  /// The cost of the tree, by which `explain` tells what is worth a mention.
  int cost = 0;
  /// The length of its extra axis, or 0.
  int points = 0;

  FUSE_DETAIL_SETUP void gather(List<Input>& all_inputs, List<std::byte>& all_constants) const {
    if (!inputs.empty()) all_inputs.append(inputs.begin(), inputs.size());
    if (!constants.empty()) all_constants.append(constants.begin(), constants.size());
    for (const PiecePointer& part : parts) part->gather(all_inputs, all_constants);
  }

  [[nodiscard]] List<Input> all_inputs() const {
    List<Input> found;
    List<std::byte> unused;
    gather(found, unused);
    return found;
  }
};

/// Owns a piece. Its members stay out of line, since every operator in a program makes and drops one.
class Capture {
 public:
  explicit Capture(PiecePointer piece) : piece_(std::move(piece)) {}
  __attribute__((noinline)) Capture(const Capture& other)
      : piece_(other.piece_) {}  // NOLINT(*-equals-default)
  __attribute__((noinline)) Capture& operator=(const Capture& other) = default;
  __attribute__((noinline)) ~Capture() {}  // NOLINT(*-equals-default): a defaulted one would be inlined

  const Piece* operator->() const { return piece_.get(); }
  [[nodiscard]] const PiecePointer& piece() const { return piece_; }

 private:
  PiecePointer piece_;
};

FUSE_DETAIL_SETUP Capture capture_nothing(const GridPointer& grid, int points = 0) {
  auto piece = std::make_shared<Piece>();
  piece->points = points;
  piece->grid = grid;
  return Capture(std::move(piece));
}

FUSE_DETAIL_SETUP Capture capture_constant(const void* value, std::size_t size, int padded_size) {
  static const PiecePointer empty = std::make_shared<Piece>();
  if (padded_size == 0) return Capture(empty);
  auto piece = std::make_shared<Piece>();
  piece->constants.resize(padded_size);
  std::memcpy(piece->constants.begin(), value, size);
  return Capture(std::move(piece));
}

FUSE_DETAIL_SETUP Capture capture_field(const FieldPointer& field) {
  auto piece = std::make_shared<Piece>();
  piece->grid = field->grid;
  piece->owner = field;
  piece->points = field->front().shape.points;
  for (const auto& plane : field->planes) piece->inputs.add({.plane = plane.get()});
  return Capture(std::move(piece));
}

FUSE_DETAIL_SETUP Capture capture_term(const GridPointer& grid, Place place, Term term) {
  auto piece = std::make_shared<Piece>();
  piece->grid = grid;
  piece->inputs.add({.plane = grid->term(place, term).get()});
  return Capture(std::move(piece));
}

/// Throws if the parts lie on different grids.
FUSE_DETAIL_SETUP Capture capture_parts(std::initializer_list<const Capture*> parts, int cost) {
  // Most nodes with one child only change how it is seen, and need no piece of their own.
  if (parts.size() == 1 && cost <= (**parts.begin())->cost + 2) return **parts.begin();
  auto piece = std::make_shared<Piece>();
  piece->cost = cost;
  for (const Capture* part : parts) {
    if (piece->grid != (*part)->grid) piece->grid = common_grid(piece->grid, (*part)->grid);
    piece->points = common_points(piece->points, (*part)->points);
    piece->parts.add(part->piece());
  }
  return Capture(std::move(piece));
}

/// `count` of the inputs of `whole`.
FUSE_DETAIL_SETUP Capture capture_some(const Capture& whole, int first, int count) {
  auto piece = std::make_shared<Piece>();
  piece->grid = whole->grid;
  piece->owner = whole.piece();
  piece->points = whole->points;
  const List<Input> inputs = whole->all_inputs();
  piece->inputs.append(inputs.begin() + first, count);
  return Capture(std::move(piece));
}

/// The leaves of `whole`, as they are seen from another grid.
FUSE_DETAIL_SETUP Capture capture_on(const GridPointer& grid, const PiecePointer& whole) {
  auto piece = std::make_shared<Piece>(*whole);
  piece->grid = grid;
  return Capture(std::move(piece));
}

/// Why a stage exists.
enum class Role : std::uint8_t {
  lazy,       // the user named it
  statement,  // the right side of an assignment
  increment,  // the same for += and -=, whose first inputs are the target
  helper,     // cut off by the library: a stencil's operand, a scan, a condition
};

/// What a stage's type says of it.
struct StageKind {
  const std::type_info* type;
  /// `points` is not 0 for those that have the stage's extra axis.
  const List<PlaneShape>* outputs;
  int cost;
  bool serial;
  int serial_lanes;
  int undefined_bottom;
  int undefined_top;
  /// What to report where its last output is false, or null if that is no condition.
  const char* failure;
};

/// One tree, cut off at its fields and at other stages. Its address is its identity.
struct StageNode {
  StageNode() = default;
  StageNode(const StageNode&) = delete;
  StageNode& operator=(const StageNode&) = delete;

  // A long chain of stages is let go in a loop, where recursion would overflow the stack.
  FUSE_DETAIL_SETUP ~StageNode() {
    static thread_local List<PiecePointer>* pending = nullptr;
    if (pending != nullptr) {
      pending->add(std::move(tree));
      return;
    }
    List<PiecePointer> queue;
    queue.add(std::move(tree));
    pending = &queue;
    while (!queue.empty()) queue.take_last();
    pending = nullptr;
  }

  StageKind kind{};
  Role role = Role::helper;
  std::string name;
  List<Input> inputs;
  List<std::byte> constants;
  PiecePointer tree;

  /// On a grid with active levels, its last two inputs are their range.
  [[nodiscard]] bool ranged() const { return tree->grid && tree->grid->overlay.range; }
};

/// Makes a stage of `tree`, and gives the capture that reads its result.
FUSE_DETAIL_SETUP Capture capture_stage(const Capture& tree, const StageKind& kind, Role role,
                                        const char* name) {
  auto stage = std::make_shared<StageNode>();
  stage->kind = kind;
  stage->role = role;
  stage->name = name;
  stage->tree = tree.piece();
  tree->gather(stage->inputs, stage->constants);
  if (stage->ranged()) tree->grid->overlay.range->gather(stage->inputs, stage->constants);
  auto piece = std::make_shared<Piece>();
  piece->grid = tree->grid;
  piece->points = (*kind.outputs)[0].points == 0 ? 0 : tree->points;
  for (int scalar = 0; scalar < kind.outputs->size(); ++scalar) {
    piece->inputs.add({.stage = stage.get(), .scalar = scalar});
  }
  piece->owner = std::move(stage);
  return Capture(std::move(piece));
}

}  // namespace fuse::detail
