// One call from Python: it checks the arrays against each other, views them, and makes the results.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <fuse/field/views.hpp>
#include <fuse/grid/storage/footprint.hpp>
#include <fuse/python/arguments.hpp>
#include <fuse/python/borrowing.hpp>
#include <fuse/python/grids.hpp>

namespace fuse::detail::binding {

struct Signature {
  std::string function;
  std::vector<Argument> arguments;
  bool takes_float;
  bool takes_double;
};

inline namespace FUSE_DETAIL_COMPILER {

/// The first array that Python gives, the *leader*, decides the precision, the device, the stream, the number
/// of columns, and the library of the results. A call is made and destroyed under Python's global lock, and
/// keeps all its arrays alive in between.
class Call {
 public:
  /// Raises an exception for any array that does not fit, and writes nothing.
  Call(const Signature& signature, RecentGrids& grids, std::span<const nb::handle> given)
      : signature_(signature) {
    for (std::size_t next = 0; const Argument& argument : signature.arguments) {
      slots_.push_back({argument, Subject(signature.function, argument.name),
                        is_given(argument.role) ? nb::borrow(given[next++]) : nb::object()});
    }
    std::vector<Slot*> arrays;
    for (Slot& slot : slots_) {
      if (is_given_array(slot.argument.role)) arrays.push_back(&slot);
    }
    leader_ = arrays.front();
    choose_device(arrays);
    for (Slot* slot : arrays) borrow(*slot);
    choose_precision(arrays);
    choose_sizes(arrays, grids.levels());
    kept_ = grids.find_or_make(key_, stream_);
    for (Slot* slot : arrays) make_view_of(*slot);
    refuse_overlaps(arrays);
    for (Slot& slot : slots_) {
      if (!is_given(slot.argument.role)) make_result(slot);
    }
    for (const Slot* slot : arrays) {
      if (slot->is_written()) note_change(slot->object);
    }
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] bool is_double() const { return key_.is_double; }
  [[nodiscard]] const GridPointer& grid() const {
    return std::visit([](const auto& grid) -> const GridPointer& { return Access::inside(grid); },
                      kept_->grid);
  }

  /// What the scheme gets for the argument at `index`, which was declared as a `D`.
  template <Precision Real, Declaration D>
  [[nodiscard]] auto argument(std::size_t index) const {
    using T = typename D::Type;
    const Slot& slot = slots_[index];
    if constexpr (D::role == Role::value) {
      T converted{};
      if (!nb::try_cast(slot.object, converted)) {
        slot.subject.wrong_type({"must be ", python_name_of<T>(), ", and this ",
                                 nb::inst_name(slot.object).c_str(), " cannot be converted to that"});
      }
      return converted;
    } else {
      return Access::make<FieldView<Grid<Real>, T>>(slot.view);
    }
  }

  /// Returns `values` and then the results, in the way of a Python function: None, one object, or a tuple.
  /// The device must have finished.
  [[nodiscard]] nb::object returned(nb::list values) const {
    for (const Slot& slot : slots_) {
      if (slot.argument.role != Role::result) continue;
      values.append(is_mutable(library_) ? slot.object : adopted_like(leader_->object, slot.object));
    }
    if (values.size() > 1) return nb::tuple(values);
    return values.empty() ? nb::none() : nb::object(values[0]);
  }

 private:
  struct Slot {
    const Argument& argument;
    Subject subject;
    nb::object object;
    Tensor tensor{};
    FieldPointer view{};

    [[nodiscard]] bool is_written() const { return argument.role != Role::input; }
    [[nodiscard]] bool has_levels() const { return argument.place != Place::surface; }
    /// How many more values than cells a column with levels has.
    [[nodiscard]] int extra_rows() const { return argument.place == Faces::place ? 1 : 0; }
  };

  void choose_device(const std::vector<Slot*>& arrays) {
    key_.ordinal = device_of(leader_->object, leader_->subject);
    for (const Slot* slot : arrays) {
      if (slot != leader_) check_device(*slot);
    }
    library_ = library_of(leader_->object);
    if (key_.ordinal == on_host) return;
    if (key_.ordinal >= gpu_count()) {
      leader_->subject.wrong_value({"is on ", device_in_words(key_.ordinal), ", but this module can use ",
                                    gpu_count(), " GPUs; to use any, it must be compiled with nvcc"});
    }
    stream_ = current_stream(library_, key_.ordinal);
    key_.stream = stream_.handle;
  }

  void check_device(const Slot& slot) const {
    const int ordinal = device_of(slot.object, slot.subject);
    if (ordinal == key_.ordinal) return;
    slot.subject.wrong_value({"is on ", device_in_words(ordinal), ", but '", leader_->argument.name,
                              "' is on ", device_in_words(key_.ordinal)});
  }

  void borrow(Slot& slot) const {
    const nb::object stream = key_.ordinal == on_host ? nb::none() : nb::cast(key_.stream);
    slot.tensor = borrow_tensor(slot.object, stream, slot.is_written(), slot.subject);
  }

  void choose_precision(const std::vector<Slot*>& arrays) {
    const nb::dlpack::dtype type = leader_->tensor.dtype();
    key_.is_double = type == nb::dtype<double>();
    if (key_.is_double ? !signature_.takes_double : type != nb::dtype<float>() || !signature_.takes_float) {
      leader_->subject.wrong_type({"must hold ", signature_.takes_float ? "float32" : "",
                                   signature_.takes_float && signature_.takes_double ? " or " : "",
                                   signature_.takes_double ? "float64" : "", ", not ", type_in_words(type)});
    }
    for (const Slot* slot : arrays) {
      if (slot->tensor.dtype() == type) continue;
      slot->subject.wrong_type({"holds ", type_in_words(slot->tensor.dtype()), ", but '",
                                leader_->argument.name, "' holds ", type_in_words(type)});
    }
  }

  void choose_sizes(const std::vector<Slot*>& arrays, const LevelRule& levels) {
    for (const Slot* slot : arrays) {
      if (slot->tensor.ndim() == (slot->has_levels() ? 2U : 1U)) continue;
      slot->subject.wrong_value({"has the shape ", shape_in_words(slot->tensor), ", but must be indexed by ",
                                 slot->has_levels() ? "(column, level)" : "the column alone"});
    }
    key_.columns = static_cast<std::int64_t>(leader_->tensor.shape(0));
    std::string origin = text({"the columns of '", leader_->argument.name, "' and the scheme's levels"});
    if (levels.fixed_count) {
      key_.cells = *levels.fixed_count;
    } else {
      const Slot& first = **std::ranges::find_if(arrays, &Slot::has_levels);
      constexpr std::int64_t most_cells = 65'535;
      const std::int64_t cells = static_cast<std::int64_t>(first.tensor.shape(1)) - first.extra_rows();
      if (cells < 1 || cells > most_cells) {
        first.subject.wrong_value({"has the shape ", shape_in_words(first.tensor), ", but a column has 1 to ",
                                   most_cells, " cells"});
      }
      key_.cells = static_cast<int>(cells);
      origin =
          text({"'", leader_->argument.name, &first == leader_ ? "" : "' and '" + first.argument.name, "'"});
    }
    for (const Slot* slot : arrays) {
      const std::vector<std::size_t> shape = shape_of(*slot);
      if (shape[0] == slot->tensor.shape(0) && shape.back() == slot->tensor.shape(shape.size() - 1)) continue;
      slot->subject.wrong_value({"has the shape ", shape_in_words(slot->tensor), ", but must have (",
                                 shape[0], slot->has_levels() ? text({", ", shape[1]}) : ",", ") to match ",
                                 origin});
    }
  }

  [[nodiscard]] std::vector<std::size_t> shape_of(const Slot& slot) const {
    std::vector<std::size_t> shape(1, key_.columns);
    if (slot.has_levels()) shape.push_back(key_.cells + slot.extra_rows());
    return shape;
  }

  void make_view_of(Slot& slot) const {
    const auto [data, strides] = memory_of(slot.tensor, slot.is_written(), slot.subject);
    const ArrayShape shape{key_.is_double ? ScalarType::float64 : ScalarType::float32, slot.argument.place};
    try {
      slot.view = view_data(grid(), shape, 1, 1, data, !slot.is_written(), strides, slot.argument.name);
    } catch (const Error& error) {
      slot.subject.wrong_value({"cannot be used where it lies; pass a copy (", error.what(), ")"});
    }
  }

  /// Each of fuse's calls makes this test too, but a scheme may make several, and so would already have
  /// written.
  static void refuse_overlaps(const std::vector<Slot*>& arrays) {
    for (const Slot* written : arrays) {
      if (!written->is_written()) continue;
      for (const Slot* other : arrays) {
        if (other == written || !may_overlap(written->view->front(), other->view->front())) continue;
        written->subject.wrong_value(
            {"is changed in place, but its memory may overlap that of '", other->argument.name, "'"});
      }
    }
  }

  void make_result(Slot& slot) const {
    const std::vector<std::size_t> shape = shape_of(slot);
    if (is_mutable(library_)) {
      slot.object =
          zeros_like(leader_->object, library_,
                     slot.has_levels() ? nb::make_tuple(shape[0], shape[1]) : nb::make_tuple(shape[0]));
      check_device(slot);
      borrow(slot);
    } else {
      allocate_result(slot, shape);
    }
    make_view_of(slot);
  }

  /// A library whose arrays cannot change gets memory of fuse's, once that has been written.
  void allocate_result(Slot& slot, const std::vector<std::size_t>& shape) const {
    std::size_t bytes = leader_->tensor.itemsize();
    for (const std::size_t extent : shape) bytes *= std::max<std::size_t>(extent, 1);
    auto buffer = std::make_unique<Buffer>(grid()->runtime(), bytes);
    const nb::capsule owner(buffer.get(), [](void* owned) noexcept { delete static_cast<Buffer*>(owned); });
    std::byte* data = buffer.release()->data();
    const int device_type = key_.ordinal == on_host ? nb::device::cpu::value : nb::device::cuda::value;
    nb::ndarray<nb::array_api> array(data, shape.size(), shape.data(), owner, nullptr,
                                     leader_->tensor.dtype(), device_type, std::max(key_.ordinal, 0));
    slot.object = array.cast();
    slot.tensor = Tensor(array);
  }

  const Signature& signature_;
  GridKey key_;
  Stream stream_;
  /// This comes before the slots, whose views must not keep the grid for longer than its stream.
  std::shared_ptr<const KeptGrid> kept_;
  std::vector<Slot> slots_;
  const Slot* leader_ = nullptr;
  Library library_ = Library::other;
};

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail::binding
