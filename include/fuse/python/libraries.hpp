// What DLPack leaves to each array library: its current stream, its new arrays, and whether those can change.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace fuse::detail::binding {

namespace nb = nanobind;

enum class Library : std::uint8_t { numpy, torch, cupy, jax, other };

/// This imports nothing, since a library that is not yet imported cannot have made the array.
inline Library library_of(nb::handle array) {
  const auto is_a = [&](const char* module, const char* type) {
    const nb::object found =
        nb::getattr(nb::borrow<nb::dict>(PyImport_GetModuleDict()).get(module, nb::none()), type, nb::none());
    return !found.is_none() && nb::isinstance(array, found);
  };
  if (is_a("numpy", "ndarray")) return Library::numpy;
  if (is_a("torch", "Tensor")) return Library::torch;
  if (is_a("cupy", "ndarray")) return Library::cupy;
  return is_a("jax", "Array") ? Library::jax : Library::other;
}

/// Whether the library's arrays can be changed in place.
inline bool is_mutable(Library library) { return library != Library::jax && library != Library::other; }

struct Stream {
  /// CUDA and DLPack both give this number to the legacy default stream. DLPack forbids 0.
  static constexpr std::uintptr_t legacy = 1;

  std::uintptr_t handle = legacy;
  /// CuPy destroys a stream together with its Python object.
  nb::object owner{};
};

/// The stream on which the library would now queue its own work. JAX has none that a caller could choose.
inline Stream current_stream(Library library, int ordinal) {
  if (library != Library::torch && library != Library::cupy) return {};
  const bool torch = library == Library::torch;
  const nb::object stream = torch ? nb::module_::import_("torch.cuda").attr("current_stream")(ordinal)
                                  : nb::module_::import_("cupy.cuda").attr("get_current_stream")(ordinal);
  const auto handle = nb::cast<std::uintptr_t>(stream.attr(torch ? "cuda_stream" : "ptr"));
  return {handle == 0 ? Stream::legacy : handle, stream};
}

/// Makes zeros with the type and the device of `like`, whose library must be mutable. The memory comes from
/// the library's own pool, which knows the streams that will use it later.
inline nb::object zeros_like(nb::handle like, Library library, const nb::tuple& shape) {
  if (library == Library::torch) return like.attr("new_zeros")(shape);
  return nb::module_::import_(library == Library::cupy ? "cupy" : "numpy")
      .attr("zeros")(shape, like.attr("dtype"));
}

/// Hands an object with the DLPack protocol to the library of `like`, if that follows the array API standard.
inline nb::object adopted_like(nb::handle like, const nb::object& exporter) {
  if (!nb::hasattr(like, "__array_namespace__")) return exporter;
  return like.attr("__array_namespace__")().attr("from_dlpack")(exporter);
}

/// PyTorch counts the changes of a tensor, so that it can refuse a backward pass through an overwritten one.
inline void note_change(nb::handle array) {
  if (library_of(array) == Library::torch)
    nb::module_::import_("torch.autograd.graph").attr("increment_version")(array);
}

}  // namespace fuse::detail::binding
