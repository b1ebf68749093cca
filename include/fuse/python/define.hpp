// Adds a scheme to a Python module.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/python/call.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse {
namespace detail::binding {

/// Lists the arrays and the results, for `help`.
inline std::string docstring_of(const Signature& signature, const std::string& summary) {
  std::string words = summary + "\n";
  for (const auto& [name, role, place] : signature.arguments) {
    if (role == Role::value || role == Role::scratch) continue;
    const char* shape = place == Place::surface ? "" : place == Faces::place ? " cells + 1" : " cells";
    const char* use = role == Role::input ? "read" : role == Role::updated ? "changed in place" : "returned";
    words += text({"\n", name, ": (columns,", shape, "), ", use});
  }
  return words;
}

/// Runs `work` without Python's global lock, and waits for the device. So the arrays outlive the kernels that
/// use them, and a failure is raised by the call that caused it.
template <class Work>
void run_to_the_end(const GridData& grid, const Work& work) {
  const nb::gil_scoped_release unlocked;
  try {
    work();
  } catch (...) {
    try {
      grid.failures.wait_and_throw();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only one exception can be raised
    }
    throw;
  }
  grid.failures.wait_and_throw();
}

/// The precisions for which a scheme is compiled. An empty list stands for both.
template <Precision... Reals>
struct Precisions {
  template <class Real>
  static constexpr bool has = sizeof...(Reals) == 0 || (std::same_as<Real, Reals> || ...);
};

template <std::size_t>
using Given = nb::handle;

inline namespace FUSE_DETAIL_COMPILER {

template <class Taken, class Scheme, Declaration... D>
class Function {
 public:
  static constexpr std::size_t given_count = (std::size_t{is_given(D::role)} + ... + 0);

  Function(const nb::module_& extension, const std::string& name, std::shared_ptr<RecentGrids> grids,
           Scheme scheme, const D&... declared)
      : signature_{name,
                   {Argument{declared.name, D::role, place_of<D>()}...},
                   Taken::template has<float>,
                   Taken::template has<double>},
        grids_(std::move(grids)),
        exceptions_(extension),
        scheme_(std::move(scheme)) {}

  [[nodiscard]] const Signature& signature() const { return signature_; }

  nb::object operator()(std::span<const nb::handle> given) const {
    try {
      const Call call(signature_, *grids_, given);
      // A function with one precision has refused the other by now.
      using Wide = std::conditional_t<Taken::template has<double>, double, float>;
      using Narrow = std::conditional_t<Taken::template has<float>, float, double>;
      const std::index_sequence_for<D...> indices;
      return call.returned(call.is_double() ? run<Wide>(call, indices) : run<Narrow>(call, indices));
    } catch (const KernelError& error) {
      exceptions_.raise(error);
    } catch (const Error& error) {
      exceptions_.raise(error);
    }
  }

 private:
  /// Returns a list that holds the scheme's own value, if it has one.
  template <Precision Real, std::size_t... Index>
  [[nodiscard]] nb::list run(const Call& call, std::index_sequence<Index...> /*indices*/) const {
    using Arguments = std::tuple<decltype(call.template argument<Real, D>(0))...>;
    const Arguments arguments{call.template argument<Real, D>(Index)...};
    using Returned = std::remove_cvref_t<decltype(std::apply(scheme_, arguments))>;
    nb::list values;
    if constexpr (std::is_void_v<Returned>) {
      run_to_the_end(*call.grid(), [&] { std::apply(scheme_, arguments); });
    } else if constexpr (Statement<Returned>) {
      run_to_the_end(*call.grid(), [&] { materialize(std::apply(scheme_, arguments)); });
    } else {
      static_assert(
          !Expression<Returned>,
          "fuse::python: a scheme cannot return a field or an expression; declare a result, and return "
          "into(result) = expression");
      std::optional<Returned> returned;
      run_to_the_end(*call.grid(), [&] { returned.emplace(std::apply(scheme_, arguments)); });
      values.append(nb::cast(std::move(*returned)));
    }
    return values;
  }

  Signature signature_;
  std::shared_ptr<RecentGrids> grids_;
  ExceptionClasses exceptions_;
  Scheme scheme_;
};

/// nanobind matches positions and keywords, and takes any object. The checks are left to `Call`, since
/// nanobind's own would not say which argument is wrong.
template <class F, std::size_t... Index>
void add_to_module(nb::module_& extension, const F& function, const std::string& summary,
                   std::index_sequence<Index...> /*indices*/) {
  const Signature& signature = function.signature();
  std::vector<const char*> names;
  for (const Argument& argument : signature.arguments) {
    if (is_given(argument.role)) names.push_back(argument.name.c_str());
  }
  extension.def(
      signature.function.c_str(),
      [function](Given<Index>... each) {
        const std::array<nb::handle, sizeof...(Index)> given{each...};
        return function(given);
      },
      nb::arg(names[Index]).none()..., docstring_of(signature, summary).c_str());
}

template <class Taken, class Scheme, Declaration... D>
void add_function(nb::module_& extension, const std::string& name, const std::string& summary,
                  const std::shared_ptr<RecentGrids>& grids, const Scheme& scheme, const D&... declared) {
  using F = Function<Taken, Scheme, D...>;
  add_to_module(extension, F(extension, name, grids, scheme, declared...), summary,
                std::make_index_sequence<F::given_count>{});
}

template <Declaration... D, LevelsOrMaker Heights>
std::shared_ptr<RecentGrids> grids_for(const Heights& levels) {
  static_assert(
      (is_given_array(D::role) || ...),
      "fuse::python: a scheme needs an input or an updated array, which gives the columns and the device");
  static_assert(
      std::same_as<Heights, Levels> || ((is_given_array(D::role) && place_of<D>() != Place::surface) || ...),
      "fuse::python: no array of this scheme tells the number of levels; pass Levels, not a function");
  return std::make_shared<RecentGrids>(LevelRule(levels));
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail::binding

namespace python {
inline namespace FUSE_DETAIL_COMPILER {

/// Adds the function `name` to a module. `scheme` gets a `FieldView` or a value for each of the `arguments`,
/// in their order, and runs without Python's global lock. If it returns a statement, that is materialised.
/// Any other value goes to Python, ahead of the results.
///
/// `levels` are `Levels`, or a function that makes them from the number of cells that the arrays have. The
/// scheme is compiled for float and for double, unless `Reals` names one of them.
template <Precision... Reals, detail::binding::LevelsOrMaker Heights, std::copy_constructible Scheme,
          detail::binding::Declaration... Arguments>
void define(nanobind::module_& extension, const std::string& name, const std::string& summary,
            const Heights& levels, Scheme scheme, const Arguments&... arguments) {
  namespace binding = detail::binding;
  binding::add_function<binding::Precisions<Reals...>>(
      extension, name, summary, binding::grids_for<Arguments...>(levels), scheme, arguments...);
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace python
}  // namespace fuse
