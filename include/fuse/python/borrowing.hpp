// Borrows the memory of a Python array, through the DLPack protocol.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include <fuse/field/views.hpp>
#include <fuse/python/exceptions.hpp>
#include <fuse/python/libraries.hpp>

namespace fuse::detail::binding {

/// The array's library keeps its memory alive for as long as this exists.
using Tensor = nb::ndarray<nb::ro>;

/// The ordinal that stands for the CPU.
inline constexpr int on_host = -1;

inline std::string device_in_words(int ordinal) {
  return ordinal == on_host ? "the CPU" : text({"GPU ", ordinal});
}

/// Returns the ordinal of the array's GPU, or `on_host`.
inline int device_of(nb::handle array, const Subject& subject) {
  if (!nb::hasattr(array, "__dlpack__") || !nb::hasattr(array, "__dlpack_device__"))
    subject.wrong_type({"must be an array that supports DLPack, not ", nb::inst_name(array).c_str()});
  const nb::object device = subject.ask_library([&] { return array.attr("__dlpack_device__")(); });
  const auto type = nb::cast<int>(nb::int_(nb::object(device[0])));
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return on_host;
  if (type != nb::device::cuda::value && type != nb::device::cuda_managed::value)
    subject.wrong_value(
        {"is on a device of DLPack's type ", type, ", which is neither a CPU nor a CUDA GPU"});
  return nb::cast<int>(device[1]);
}

/// On a GPU, the array's library makes `stream` wait for the work that it has queued on the array.
inline nb::object capsule_of(nb::handle array, nb::handle stream) {
  const nb::object lend = array.attr("__dlpack__");
  try {
    return lend(nb::arg("stream") = stream, nb::arg("max_version") = nb::make_tuple(1, 0),
                nb::arg("copy") = false);
  } catch (const nb::python_error& error) {
    // The protocol prescribes this second try, for libraries from before its version 1.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return lend(nb::arg("stream") = stream);
}

/// NumPy and PyTorch lend the memory of these arrays, although it does not hold their values.
inline void refuse_disguised(nb::handle array, Library library, const Subject& subject) {
  if (library == Library::torch && nb::cast<bool>(array.attr("is_neg")()))
    subject.wrong_value({"is a negated view, which DLPack cannot describe; pass its resolve_neg()"});
  if (library == Library::numpy && nb::hasattr(array, "mask") &&
      nb::cast<bool>(nb::module_::import_("numpy.ma").attr("is_masked")(array)))
    subject.wrong_value({"has masked values, which DLPack cannot describe; pass its filled(value)"});
}

inline Tensor borrow_tensor(nb::handle array, nb::handle stream, bool to_write, const Subject& subject) {
  const Library library = library_of(array);
  refuse_disguised(array, library, subject);
  const nb::object capsule = subject.ask_library([&] { return capsule_of(array, stream); });
  if (to_write) {
    // Before version 1, a capsule could not say that it is read-only. JAX never says so.
    const bool would_say =
        library == Library::other && PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned");
    nb::ndarray<> writable;
    if (!(is_mutable(library) || would_say) || !nb::try_cast(capsule, writable, false))
      subject.wrong_value({"is changed in place, but this array is read-only"});
    return Tensor(writable);
  }
  Tensor tensor;
  if (!nb::try_cast(capsule, tensor, false))
    subject.wrong_type({"gave no DLPack capsule that fuse can read"});
  return tensor;
}

inline std::string type_in_words(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const int bits = type.bits * type.lanes;
  switch (static_cast<Code>(type.code)) {
    case Code::Int:
      return text({"int", bits});
    case Code::UInt:
      return text({"uint", bits});
    case Code::Float:
      return text({"float", bits});
    case Code::Bfloat:
      return text({"bfloat", bits});
    case Code::Complex:
      return text({"complex", bits});
    case Code::Bool:
      return "bool";
    default:
      return text({"values of DLPack's type ", int{type.code}});
  }
}

inline std::string shape_in_words(const Tensor& tensor) {
  std::string words = "(";
  for (std::size_t index = 0; index < tensor.ndim(); ++index)
    words += text({index == 0 ? "" : ", ", tensor.shape(index)});
  return words + (tensor.ndim() == 1 ? ",)" : ")");
}

/// Describes a tensor that is indexed by column, or by column and level, in the terms that `make_view` takes.
inline ArrayOf<std::byte> memory_of(const Tensor& tensor, bool to_write, const Subject& subject) {
  auto* data = static_cast<std::byte*>(const_cast<void*>(tensor.data()));
  if (tensor.size() == 0) return {data, {.column = 1, .broadcast = true}};
  // Libraries give any stride to an index that has only one value.
  const auto stride = [&](std::size_t index) -> std::int64_t {
    return index < tensor.ndim() && tensor.shape(index) > 1 ? tensor.stride(index) : 1;
  };
  const std::int64_t column = stride(0), level = stride(1);
  if (column < 0) subject.wrong_value({"has its columns in reverse order in memory; pass a copy"});
  if (to_write && (column == 0 || level == 0))
    subject.wrong_value({"is changed in place, but this array is a broadcast, whose values share memory"});
  if (level < 0) data += level * static_cast<std::int64_t>((tensor.shape(1) - 1) * tensor.itemsize());
  return {data,
          {.column = column, .level = level < 0 ? -level : level, .top_down = level < 0, .broadcast = true}};
}

}  // namespace fuse::detail::binding
