// Views of arrays that describe their own layout: mdspans and DLPack tensors. They are recognised by their
// members, so fuse includes neither library's header.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <fuse/core/macros.hpp>
#include <fuse/field/views.hpp>

namespace fuse {

/// What the two indices of an array mean.
struct ArrayOrder {
  /// The index is (level, column), and not (column, level).
  bool level_first = false;
  /// Level 0 is the highest.
  bool top_down = false;
};

namespace detail {
/// A std::mdspan, or one from Kokkos or libcu++, with a strided layout and a plain pointer.
template <class T>
concept Mdspan = requires(const T& array) {
  requires T::is_always_strided() && std::is_pointer_v<typename T::data_handle_type>;
  array.extent(T::rank() - 1);
};

/// DLPack's `DLTensor`.
template <class T>
concept DlpackTensor = requires(const T& tensor) {
  tensor.dtype.lanes;
  tensor.device.device_type;
  tensor.byte_offset;
};

/// DLPack's `DLManagedTensor` or `DLManagedTensorVersioned`.
template <class T>
concept ManagedDlpackTensor = requires(T* managed) {
  requires detail::DlpackTensor<decltype(managed->dl_tensor)>;
  managed->deleter(managed);
};

/// Checks an array's rank and extents against the grid, and returns its strides in the form that `make_view`
/// takes.
Strides strides_of_array(const GridData& grid, Place place, int rank, const std::int64_t* extents,
                         const std::int64_t* strides, ArrayOrder order);

/// Hands a tensor back to its producer once the device is done with it.
template <detail::ManagedDlpackTensor Managed>
class TensorOwner {
 public:
  TensorOwner(Managed* managed, std::shared_ptr<Runtime> runtime)
      : managed_(managed), runtime_(std::move(runtime)) {}
  TensorOwner(const TensorOwner&) = delete;
  TensorOwner& operator=(const TensorOwner&) = delete;
  ~TensorOwner() {
    if (managed_->deleter != nullptr) runtime_->dispose({hand_back, managed_});
  }

 private:
  static void hand_back(Runtime& runtime, void* tensor) {
    try {
      runtime.wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that has failed runs nothing any more
    }
    auto* managed = static_cast<Managed*>(tensor);
    managed->deleter(managed);
  }

  Managed* managed_;
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace detail

/// Views an mdspan of rank 2, or of rank 1 for surface values.
template <AnyGrid G, Location L, detail::Mdspan Array>
[[nodiscard]] auto make_view(const G& grid, L location, const Array& array, ArrayOrder order = {},
                             const std::string& name = {}) {
  std::int64_t extents[Array::rank()], strides[Array::rank()];
  for (std::size_t index = 0; index < Array::rank(); ++index) {
    extents[index] = static_cast<std::int64_t>(array.extent(index));
    strides[index] = static_cast<std::int64_t>(array.stride(index));
  }
  return make_view(grid, location, array.data_handle(),
                   detail::strides_of_array(*detail::Access::inside(grid), L::place, Array::rank(), extents,
                                            strides, order),
                   name);
}

/// Views a DLPack tensor, which stays with its owner. `Element` is the grid's real type unless it is given,
/// and a const `Element` makes the view read-only.
template <class Element = void, AnyGrid G, Location L, detail::DlpackTensor Tensor>
[[nodiscard]] auto make_view(const G& grid, L location, const Tensor& tensor, ArrayOrder order = {},
                             const std::string& name = {}) {
  using Value = detail::RealUnlessGiven<Element, G>;
  // These are DLPack's codes for types and devices.
  constexpr int int_code = 0, float_code = 2, host = 1, cuda = 2, pinned_host = 3, unified = 13;
  if (tensor.dtype.code != (std::is_integral_v<Value> ? int_code : float_code) ||
      tensor.dtype.bits != 8 * sizeof(Value) || tensor.dtype.lanes != 1) {
    detail::refuse({"make_view: the tensor holds values of ", int{tensor.dtype.bits},
                    " bits with the type code ", int{tensor.dtype.code}, ", and this view takes ",
                    8 * sizeof(Value), std::is_integral_v<Value> ? "-bit integers" : "-bit reals"});
  }
  const auto device = static_cast<int>(tensor.device.device_type);
  if (device != unified &&
      !(grid.device().is_gpu() ? device == cuda : device == host || device == pinned_host))
    detail::refuse({"make_view: the tensor is on a device of type ", device, ", but the grid is on ",
                    grid.device().name()});
  const std::int64_t packed[] = {tensor.ndim == 2 ? tensor.shape[1] : 1, 1};
  const Strides strides =
      detail::strides_of_array(*detail::Access::inside(grid), L::place, tensor.ndim, tensor.shape,
                               tensor.strides == nullptr ? packed : tensor.strides, order);
  return make_view(grid, location,
                   reinterpret_cast<Value*>(static_cast<std::byte*>(tensor.data) + tensor.byte_offset),
                   strides, name);
}

/// Views a DLPack tensor and takes it over, unless this throws. When the last user of the view is destroyed,
/// it waits for the grid's device and calls the tensor's deleter. A tensor that is flagged as read-only gives
/// a read-only view.
template <class Element = void, AnyGrid G, Location L, detail::ManagedDlpackTensor Managed>
[[nodiscard]] auto make_view(const G& grid, L location, Managed* managed, ArrayOrder order = {},
                             const std::string& name = {}) {
  using Value = detail::RealUnlessGiven<Element, G>;
  if (managed == nullptr) detail::refuse({"make_view: the pointer to the tensor is null"});
  bool read_only = false;
  if constexpr (requires { managed->version.major; }) {
    // Another major version may lay out the other members differently.
    if (managed->version.major != 1) {
      detail::refuse({"make_view: the tensor is of version ", std::int64_t{managed->version.major},
                      " of DLPack, and fuse reads version 1"});
    }
    constexpr std::uint64_t read_only_flag = 1;
    read_only = (managed->flags & read_only_flag) != 0;
  }
  auto view = read_only ? make_view<const Value>(grid, location, managed->dl_tensor, order, name)
                        : make_view<Value>(grid, location, managed->dl_tensor, order, name);
  // The owner is made last, since an exception after that would delete the tensor. The arrays can be changed
  // because nobody else has seen them yet.
  const auto owner =
      std::make_shared<detail::TensorOwner<Managed>>(managed, detail::Access::inside(grid)->runtime());
  for (const auto& array : detail::Access::inside(view)->arrays)
    const_cast<detail::ScalarArray&>(*array).owner = owner;
  return view;
}

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/field/foreign_arrays.ipp>
#endif
