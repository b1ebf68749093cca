// Fields, which store values on a grid, and the functions that make them.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/standard_maths.hpp>
#include <fuse/core/type_set.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/field/scalar_types.hpp>
#include <fuse/grid/extra_axis.hpp>
#include <fuse/grid/grid.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse {
namespace detail {

/// The kinds of field. The aliases `Field`, `Profile`, `AxisField`, `FieldView` and `AxisView` below stand
/// for them.
enum class Layout : std::uint8_t { columns, profile, axis, view, axis_list };

constexpr bool has_axis(Layout layout) { return layout == Layout::axis || layout == Layout::axis_list; }

/// The type from which a parameter of the type `V` is set.
template <class V>
using ParameterValue = std::conditional_t<std::is_floating_point_v<V>, double, V>;

/// A field is a shared handle. Copying it copies no values, and a `const` field can still be written.
template <class G, class L, class V, Layout How>
class BasicField {
  static_assert(Storable<V>,
                "fuse: a field holds a float, double, int, bool or vector, or a plain struct of these");
  static_assert(
      !(std::is_floating_point_v<V> && !std::is_same_v<V, typename G::Real>),
      "fuse: a field has the precision of its grid; leave the type out, or use a grid of that precision");

 public:
  using Grid = G;
  using Location = L;
  using Value = V;
  static constexpr Layout layout = How;

  // A FUSE_HD template may take a field by value. nvcc refuses that if the compiler writes these members,
  // since they would then call those of std::shared_ptr in code for the GPU.
  FUSE_DETAIL_IN_FORMULAS BasicField([[maybe_unused]] const BasicField& other) noexcept {
#ifndef __CUDA_ARCH__
    new (&inside_) FieldPointer(other.inside_);
#endif
  }
  FUSE_DETAIL_IN_FORMULAS BasicField([[maybe_unused]] BasicField&& other) noexcept {
#ifndef __CUDA_ARCH__
    new (&inside_) FieldPointer(std::move(other.inside_));
#endif
  }
  FUSE_DETAIL_IN_FORMULAS ~BasicField() {
#ifndef __CUDA_ARCH__
    inside_.~FieldPointer();
#endif
  }
  BasicField& operator=(const BasicField& other) noexcept {  // NOLINT(bugprone-unhandled-self-assignment)
    inside_ = other.inside_;
    return *this;
  }

  // One field can be assigned to another, which copies the handle. Any other assignment is a mistake, and
  // these operators say what to write in its place.
  template <class X>
    requires(!std::is_same_v<X, BasicField> && (std::is_arithmetic_v<X> || requires { typename X::Grid; }))
  void operator=(const X& /*x*/) const {  // NOLINT(misc-unconventional-assign-operator)
    static_assert(never<X>,
                  "fuse: assigning to a field computes nothing; write materialize(into(field) = x)");
  }
  template <class X>
  void operator+=(const X& /*x*/) const {
    static_assert(never<X>, "fuse: a field is a handle; write materialize(into(field) += x)");
  }
  template <class X>
  void operator-=(const X& /*x*/) const {
    static_assert(never<X>, "fuse: a field is a handle; write materialize(into(field) -= x)");
  }

  template <LongDouble N>
  FUSE_DETAIL_IN_FORMULAS operator N() const {  // NOLINT(google-explicit-constructor)
    return refuse_standard_maths<N>();
  }

  [[nodiscard]] G grid() const { return Access::make<G>(inside_->grid); }
  [[nodiscard]] const std::string& name() const { return inside_->front().name; }
  /// How many values `to_host` gives and `from_host` takes.
  [[nodiscard]] std::size_t size() const {
    const ScalarArray& array = inside_->front();
    return static_cast<std::size_t>(array.columns) * inside_->points() * array.rows;
  }

  [[nodiscard]] ExtraAxis axis() const
    requires(has_axis(How))
  {
    return ExtraAxis(inside_->points());
  }

  /// Sets every value to `function(position)`, which is called on the host.
  template <std::invocable<const Position&> Function>
  BasicField fill(Function function) const try {
    Positions positions(*inside_->grid, inside_->front());
    HostField host(*inside_);
    // Finding these heights takes a kernel, so the function is defined in run/current_heights.hpp.
    if constexpr (TraitsOf<G>::layered)
      positions.replace_heights(current_heights(grid(), L{}, How == Layout::profile));
    for (std::int64_t column = 0; column < inside_->front().columns; ++column) {
      const std::vector<Position>& levels = positions.in_column(column);
      for (int point = 0; point < inside_->points(); ++point) {
        for (Position position : levels) {
          position.point = point;
          put(host, column, position.level, point, function(std::as_const(position)));
        }
      }
    }
    host.upload();
    return *this;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// Sets the values from anything that has `size()` and `[]`. They come one column after another, each from
  /// the bottom up. With an extra axis, a column gives all the levels of its first point, then those of the
  /// next.
  template <class Values = std::vector<V>>
    requires requires(const Values& values) { values[values.size()]; }
  BasicField from_host(const Values& values) const try {
    const ScalarArray& array = inside_->front();
    if (values.size() != size()) {
      refuse({"from_host: '", name(), "' has ", size(), " values (", array.columns, " columns of ",
              array.rows, has_axis(How) ? text({" x ", inside_->points(), " points"}) : "", "), but ",
              values.size(), " were given"});
    }
    const HeldExceptions held;
    HostField host(*inside_);
    for_each_point([&](std::int64_t column, int k, int point, std::size_t index) {
      put(host, column, k, point, values[index]);
    });
    host.upload();
    return *this;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// Gives a parameter a new value, which all work that is queued after this sees. A float parameter also
  /// keeps the unrounded double, in the padding of its array, because the steppers need that for the time.
  void set(ParameterValue<V> value) const
    requires(How == Layout::profile && std::is_same_v<L, Surface>)
  {
    const struct {
      Stored<V> rounded[8 / sizeof(Stored<V>)];
      double digits;
    } stored{{rounded_quietly<Stored<V>>(value)}, static_cast<double>(value)};
    static_assert(sizeof stored <= column_alignment);
    inside_->grid->runtime()->upload(inside_->front().buffer.data(), &stored, sizeof stored);
  }

  /// Returns the values in the order that `from_host` takes. It waits for the device, and throws
  /// `KernelError` if anything went wrong in a kernel on this grid.
  [[nodiscard]] std::vector<V> to_host() const try {
    const HeldExceptions held;  // A user's array may hold signalling NaNs.
    HostField host(*inside_);
    host.download();
    std::vector<V> values(size());
    for_each_point([&](std::int64_t column, int k, int point, std::size_t position) {
      V value{};
      for_each_scalar(value, [&](auto& scalar, int index) {
        scalar = static_cast<std::remove_reference_t<decltype(scalar)>>(
            host[array_at(index, point)].get(column, k, place_in_array(point)));
      });
      values[position] = value;
    });
    return values;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

 private:
  friend Access;
  explicit BasicField(FieldPointer data) : inside_(std::move(data)) {}

  template <class Visit>
  void for_each_point(const Visit& visit) const {
    const ScalarArray& array = inside_->front();
    std::size_t index = 0;
    for (std::int64_t column = 0; column < array.columns; ++column) {
      for (int point = 0; point < inside_->points(); ++point) {
        for (int k = 0; k < array.rows; ++k) visit(column, k, point, index++);
      }
    }
  }

  /// The array that holds a scalar at a point of the extra axis, and the number of that point within it.
  static int array_at(int scalar, int point) {
    return How == Layout::axis_list ? point * scalar_count<V> + scalar : scalar;
  }
  static int place_in_array(int point) { return How == Layout::axis_list ? 0 : point; }

  template <class Given>
  static void put(HostField& host, std::int64_t column, int k, int point, const Given& given) {
    static_assert(
        converts_to<Given, V>,
        "fuse: these values are not of the field's type; a vector needs the field's basis and axes");
    static_assert(!(std::is_floating_point_v<Given> && std::is_integral_v<V>),
                  "fuse: an int or bool field cannot hold real values; round them first");
    if constexpr (converts_to<Given, V>) {
      const V value = [&] {
        if constexpr (std::is_floating_point_v<V> && std::is_floating_point_v<Given>) {
          return rounded_quietly<V>(given);
        } else {
          return convert_value<V>(given);
        }
      }();
      for_each_scalar(value, [&](auto scalar, int index) {
        host[array_at(index, point)].set(column, k, scalar, place_in_array(point));
      });
    }
  }

  union {
    FieldPointer inside_;  // NOLINT(readability-identifier-naming): the union is private
  };
};

template <class T>
inline constexpr bool is_field = false;
template <class G, class L, class V, Layout How>
inline constexpr bool is_field<BasicField<G, L, V, How>> = true;

template <class V, Layout How, class L, class G>
BasicField<G, L, V, How> allocate_field(const G& grid, std::string name, ArrayShape shape = {}) {
  shape.place = L::place;
  shape.profile = How == Layout::profile;
  return Access::make<BasicField<G, L, V, How>>(
      make_field_data(Access::inside(grid), scalar_types<V>(), shape, std::move(name)));
}

template <class V, class G>
using RealUnlessGiven = std::conditional_t<std::is_void_v<V>, typename G::Real, V>;

}  // namespace detail

template <AnyGrid G, Location L, class V = typename G::Real>
using Field = detail::BasicField<G, L, V, detail::Layout::columns>;

/// A profile is one column of values that all columns share.
template <AnyGrid G, LevelLocation L, class V = typename G::Real>
using Profile = detail::BasicField<G, L, V, detail::Layout::profile>;

/// A field with a value for each point of an extra axis.
template <AnyGrid G, Location L, class V = typename G::Real>
using AxisField = detail::BasicField<G, L, V, detail::Layout::axis>;

/// A field over memory that it does not own: an array of the user, or parts of other fields.
template <AnyGrid G, Location L, class V = typename G::Real>
using FieldView = detail::BasicField<G, L, V, detail::Layout::view>;

/// A view with an extra axis.
template <AnyGrid G, Location L, class V = typename G::Real>
using AxisView = detail::BasicField<G, L, V, detail::Layout::axis_list>;

/// One number that all columns share, and that can change between the runs of a prepared call or a graph.
template <AnyGrid G, class V = typename G::Real>
using Parameter = detail::BasicField<G, Surface, V, detail::Layout::profile>;

/// Makes a field of zeros. It holds reals in the grid's precision, unless `V` is given. The name appears in
/// messages.
template <class V = void, AnyGrid G, Location L>
[[nodiscard]] Field<G, L, detail::RealUnlessGiven<V, G>> make_field(const G& grid, L /*location*/,
                                                                    std::string name = {}) {
  return detail::allocate_field<detail::RealUnlessGiven<V, G>, detail::Layout::columns, L>(grid,
                                                                                           std::move(name));
}

/// Makes a field of `V<Real>`, as in `make_field<Covariant12>(grid, centers)`.
template <template <class> class V, AnyGrid G, Location L>
[[nodiscard]] Field<G, L, V<typename G::Real>> make_field(const G& grid, L /*location*/,
                                                          std::string name = {}) {
  return detail::allocate_field<V<typename G::Real>, detail::Layout::columns, L>(grid, std::move(name));
}

template <class V = void, AnyGrid G, Location L>
[[nodiscard]] AxisField<G, L, detail::RealUnlessGiven<V, G>> make_field(const G& grid, L /*location*/,
                                                                        ExtraAxis axis,
                                                                        std::string name = {}) {
  return detail::allocate_field<detail::RealUnlessGiven<V, G>, detail::Layout::axis, L>(
      grid, std::move(name), detail::ArrayShape{.points = axis.count()});
}

template <template <class> class V, AnyGrid G, Location L>
[[nodiscard]] AxisField<G, L, V<typename G::Real>> make_field(const G& grid, L location, ExtraAxis axis,
                                                              std::string name = {}) {
  return make_field<V<typename G::Real>>(grid, location, axis, std::move(name));
}

template <class V = void, AnyGrid G, LevelLocation L>
[[nodiscard]] Profile<G, L, detail::RealUnlessGiven<V, G>> make_profile(const G& grid, L /*location*/,
                                                                        std::string name = {}) {
  return detail::allocate_field<detail::RealUnlessGiven<V, G>, detail::Layout::profile, L>(grid,
                                                                                           std::move(name));
}

template <template <class> class V, AnyGrid G, LevelLocation L>
[[nodiscard]] Profile<G, L, V<typename G::Real>> make_profile(const G& grid, L /*location*/,
                                                              std::string name = {}) {
  return detail::allocate_field<V<typename G::Real>, detail::Layout::profile, L>(grid, std::move(name));
}

/// Makes a real parameter, or with `make_parameter<int>` an integer one.
template <class V = void, AnyGrid G>
  requires std::is_void_v<V> || std::same_as<V, int>
[[nodiscard]] Parameter<G, detail::RealUnlessGiven<V, G>> make_parameter(
    const G& grid, detail::ParameterValue<detail::RealUnlessGiven<V, G>> value, std::string name = {}) {
  const auto parameter =
      detail::allocate_field<detail::RealUnlessGiven<V, G>, detail::Layout::profile, Surface>(
          grid, std::move(name));
  parameter.set(value);
  return parameter;
}

/// Makes a local variable. Statements assign and read it as they do a field, but it takes no device memory.
/// Each call must assign it before reading it.
template <class V = void, AnyGrid G, Location L>
[[nodiscard]] Field<G, L, detail::RealUnlessGiven<V, G>> make_local(const G& grid, L /*location*/,
                                                                    std::string name = {}) {
  return detail::allocate_field<detail::RealUnlessGiven<V, G>, detail::Layout::columns, L>(
      grid, std::move(name), detail::ArrayShape{.local = true});
}

template <template <class> class V, AnyGrid G, Location L>
[[nodiscard]] Field<G, L, V<typename G::Real>> make_local(const G& grid, L location, std::string name = {}) {
  return make_local<V<typename G::Real>>(grid, location, std::move(name));
}

}  // namespace fuse
