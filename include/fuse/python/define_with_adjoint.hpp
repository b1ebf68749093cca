// Adds a scheme to a Python module, together with the adjoint that fuse derives from it.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <tuple>
#include <utility>

#include <fuse/gradient/statements.hpp>
#include <fuse/python/define.hpp>

namespace fuse {
namespace detail::binding {

/// The adjoint repeats what it needs of the scheme, and Python has no use for those results.
template <Role R, class T>
auto in_adjoint(const Declared<R, T>& declared) {
  return Declared<R == Role::result ? Role::scratch : R, T>{declared.name};
}

/// Declares the sensitivity of an array, which goes the opposite way. A value has none.
template <Role R, class T>
auto sensitivity_of([[maybe_unused]] const Declared<R, T>& declared) {
  if constexpr (R == Role::value) {
    return std::tuple<>();
  } else {
    using Opposite = Declared<R == Role::input ? Role::result : Role::input, T>;
    return std::make_tuple(Opposite{declared.name + "_sensitivity"});
  }
}

/// The scheme that takes the arguments `D` of another, and then the sensitivity of each array among them.
template <class Scheme, Declaration... D>
class AdjointScheme {
 public:
  explicit AdjointScheme(Scheme scheme) : scheme_(std::move(scheme)) {}

  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    return derive(std::tie(arguments...), std::index_sequence_for<D...>{});
  }

 private:
  static constexpr Role roles[] = {D::role...};

  static constexpr std::size_t position_of_sensitivity(std::size_t index) {
    std::size_t position = sizeof...(D);
    for (std::size_t earlier = 0; earlier < index; ++earlier)
      position += roles[earlier] == Role::value ? 0 : 1;
    return position;
  }

  template <std::size_t Index, class All>
  static auto named([[maybe_unused]] const All& all) {
    if constexpr (roles[Index] == Role::value) {
      return std::tuple<>();
    } else if constexpr (roles[Index] == Role::input) {
      return std::make_tuple(by_input(std::get<Index>(all), std::get<position_of_sensitivity(Index)>(all)));
    } else {
      return std::make_tuple(of_output(std::get<Index>(all), std::get<position_of_sensitivity(Index)>(all)));
    }
  }

  template <class All, std::size_t... Index>
  [[nodiscard]] auto derive(const All& all, std::index_sequence<Index...> /*indices*/) const {
    static_assert(Statement<decltype(scheme_(std::get<Index>(all)...))>,
                  "fuse::python::define_with_adjoint: the scheme must return its statement, and not run it");
    const auto work = scheme_(std::get<Index>(all)...);
    return std::apply([&](const auto&... each) { return adjoint(work, each...); },
                      std::tuple_cat(named<Index>(all)...));
  }

  Scheme scheme_;
};

}  // namespace detail::binding

namespace python {
inline namespace FUSE_DETAIL_COMPILER {

/// Does what `define` does, and also adds `<name>_adjoint`. That function takes the same arguments and then
/// the sensitivity of each result, and returns the sensitivity of each input. The scheme must return a
/// statement.
template <Precision... Reals, detail::binding::LevelsOrMaker Heights, std::copy_constructible Scheme,
          detail::binding::Declaration... Arguments>
void define_with_adjoint(nanobind::module_& extension, const std::string& name, const std::string& summary,
                         const Heights& levels, Scheme scheme, const Arguments&... arguments) {
  namespace binding = detail::binding;
  static_assert(
      ((Arguments::role != binding::Role::updated) && ...) &&
          ((Arguments::role == binding::Role::result) || ...),
      "fuse::python::define_with_adjoint: the adjoint needs the inputs as they were, so the scheme must "
      "write results, and update nothing in place");
  using Taken = binding::Precisions<Reals...>;
  const auto grids = binding::grids_for<Arguments...>(levels);
  binding::add_function<Taken>(extension, name, summary, grids, scheme, arguments...);
  const binding::AdjointScheme<Scheme, Arguments...> backward(scheme);
  std::apply(
      [&](const auto&... declared) {
        binding::add_function<Taken>(extension, name + "_adjoint", "The adjoint of " + name + ".", grids,
                                     backward, declared...);
      },
      std::tuple_cat(std::make_tuple(binding::in_adjoint(arguments)...),
                     binding::sensitivity_of(arguments)...));
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace python
}  // namespace fuse
