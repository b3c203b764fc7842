// Tensors to and from DLPack. The functions are templates over the host's structs, so pleat needs no dlpack.h.
#pragma once

#include "pleat/tensor/elements.hpp"

namespace pleat {
namespace detail::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint32_t minor_version = 1;
inline constexpr std::uint64_t read_only = 1;
inline constexpr std::uint64_t sub_byte_padded = 4;
inline constexpr int cpu = 1;

template <class Managed>
concept Versioned = requires(Managed managed) {
  managed.version.major;
};

// The CPU's own memory, that which CUDA or ROCm pins for it, and CUDA's managed memory.
constexpr bool is_host_memory(int device) { return device == cpu || device == 3 || device == 11 || device == 13; }

// The `DLDataTypeCode`, or -1.
constexpr int code_of(DType dtype) {
  switch (dtype) {
    case DType::bf16: return 4;
    case DType::f8e4m3fn: return 10;
    case DType::f8e4m3fnuz: return 11;
    case DType::f8e5m2: return 12;
    case DType::f8e5m2fnuz: return 13;
    case DType::f8e8m0: return 14;
    case DType::f4e2m1: return 17;
    default: break;
  }
  switch (info(dtype).kind) {
    case DTypeKind::signed_integer: return 0;
    case DTypeKind::unsigned_integer: return 1;
    case DTypeKind::floating: return 2;
    case DTypeKind::complex: return 5;
    case DTypeKind::boolean: return 6;
    default: return -1;
  }
}

constexpr DType dtype_of(int code, int bits) {
  for (std::int64_t number = 1; number < std::ssize(dtype_table); ++number) {
    const DType dtype = dtype_from_number(number);
    if (code_of(dtype) == code && info(dtype).bits == bits) return dtype;
  }
  return DType::unknown;
}

// A view of a valid shape that starts at `first`, with `strides` counted in steps of `step` packed elements.
inline Result<Tensor> strided(DType dtype, const Ints& shape, Ints strides, std::int64_t step, const std::byte* first,
                              std::shared_ptr<const void> owner) {
  std::int64_t reach = 0;
  std::int64_t before = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    strides[axis] = shape[axis] > 1 ? saturating_multiply(strides[axis], step) : 0;
    const std::int64_t distance = saturating_multiply(strides[axis], shape[axis] - 1);
    reach = saturating_add(reach, saturating_multiply(distance, distance < 0 ? -1 : 1));
    if (reach > limits::elements) return decline("the strides reach too far");
    before -= std::min<std::int64_t>(distance, 0);
  }
  // The storage starts at the lowest byte that is read.
  const std::int64_t bytes = packed_size(dtype, before);
  const Tensor storage = Tensor::borrow(dtype, {}, first - bytes, std::move(owner), Tensor::Packing::packed);
  return storage.view(shape, strides, bytes * 8 / info(dtype).bits);
}

template <class Plain>
Result<Tensor> imported(const Plain& source, std::shared_ptr<const void> owner, bool padded) {
  const int device = static_cast<int>(source.device.device_type);
  if (!is_host_memory(device)) return decline("the CPU cannot read the memory of DLPack device type ", device);
  const int code = source.dtype.code;
  const int bits = source.dtype.bits;
  const std::int64_t lanes = source.dtype.lanes;
  const DType dtype = dtype_of(code, bits);
  padded = padded && is_sub_byte(dtype);
  if (dtype == DType::unknown || lanes == 0 || (padded && lanes > 1)) {
    return decline("no element type has DLPack code ", code, ", ", bits, " bits and ", lanes, " lane(s)");
  }
  if (source.ndim < 0 || to_index(source.ndim) > limits::rank || (source.ndim > 0 && source.shape == nullptr)) {
    return decline("the shape is missing or has a wrong number of axes");
  }
  Ints shape(source.shape, source.shape + source.ndim);
  if (lanes > 1) shape.push_back(lanes);
  const auto count = element_count(shape);
  if (!count) return decline("the shape [", joined(shape), "] has a negative size or is too large");
  if (*count == 0) return NewTensor(dtype, shape);
  if (source.data == nullptr) return decline("the data is missing");

  Ints strides = row_major_strides(shape);
  for (std::size_t axis = 0; source.strides != nullptr && axis < to_index(source.ndim); ++axis) {
    strides[axis] = saturating_multiply(source.strides[axis], lanes);
  }
  // Padded elements are read as packed ones with gaps between them, so the padding may hold anything.
  return strided(dtype, shape, strides, padded ? 8 / bits : 1,
                 static_cast<const std::byte*>(source.data) + source.byte_offset, std::move(owner));
}

// True if DLPack can describe the elements where they lie.
inline bool is_exportable(const Tensor& tensor, bool may_pad) {
  if (tensor.count() == 0) return true;
  if (tensor.deferred_depth() > 0) return false;
  if (tensor.is_packed()) return tensor.is_contiguous() && tensor.offset() * info(tensor.dtype()).bits % 8 == 0;
  return tensor.view({}, {}).is_dense() && (may_pad || !is_sub_byte(tensor.dtype()));
}

inline Tensor exportable(const Tensor& tensor, bool may_pad) {
  if (is_exportable(tensor, may_pad)) return tensor;
  if (may_pad || !is_sub_byte(tensor.dtype())) return tensor.dense();
  const auto raw = std::make_shared<const RawBytes>(raw_bytes(tensor));
  return Tensor::borrow(tensor.dtype(), tensor.shape(), raw->bytes.data(), raw, Tensor::Packing::packed);
}

inline std::optional<Failure> refusal(const Tensor& tensor) {
  if (!tensor || !tensor.is_readable()) return decline("the elements are not available");
  if (code_of(tensor.dtype()) < 0) return decline("DLPack has no type for ", tensor.dtype());
  return std::nullopt;
}

template <class Plain>
Plain described(const Tensor& tensor) {
  const std::byte* first = tensor.count() > 0 ? tensor.address() : nullptr;
  if (first != nullptr && tensor.is_packed()) first += packed_size(tensor.dtype(), tensor.offset()) - tensor.offset();
  Plain result{};
  result.data = const_cast<std::byte*>(first);
  result.device.device_type = static_cast<decltype(result.device.device_type)>(cpu);
  result.ndim = static_cast<std::int32_t>(tensor.rank());
  result.dtype = {static_cast<std::uint8_t>(code_of(tensor.dtype())),
                  static_cast<std::uint8_t>(info(tensor.dtype()).bits), 1};
  result.shape = const_cast<std::int64_t*>(tensor.shape().data());
  result.strides = const_cast<std::int64_t*>(tensor.strides().data());
  return result;
}

}  // namespace detail::dlpack

/// A view of the elements of a `DLTensor`, which must not change while the view or anything made from it lives. `owner`
/// keeps them alive, or is null if the caller does. Lanes become a last axis.
template <class Plain>
requires requires(Plain plain) { plain.ndim; }
Result<Tensor> from_dlpack(const Plain& source, std::shared_ptr<const void> owner = {}) {
  return detail::dlpack::imported(source, std::move(owner), false);
}

/// The same for a `DLManagedTensor` or `DLManagedTensorVersioned`, which it takes over. The deleter is called when the
/// last view dies, or at once on a failure.
template <class Managed>
Result<Tensor> from_dlpack(Managed* source) {
  namespace dlpack = detail::dlpack;
  if (source == nullptr) return decline("the DLPack tensor is null");
  std::shared_ptr<const void> owner(source, [](Managed* managed) {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
  bool padded = false;
  if constexpr (dlpack::Versioned<Managed>) {
    const std::uint32_t version = source->version.major;
    if (version != dlpack::major_version) return decline("DLPack version ", version, " is unknown");
    padded = (source->flags & dlpack::sub_byte_padded) != 0;
  }
  return dlpack::imported(source->dl_tensor, std::move(owner), padded);
}

/// A `DLTensor` that points into `tensor`, for reading only and for as long as `tensor` lives. It fails where
/// `to_dlpack` would copy.
template <class Plain>
Result<Plain> dlpack_view(const Tensor& tensor) {
  namespace dlpack = detail::dlpack;
  if (auto failure = dlpack::refusal(tensor)) return *failure;
  if (!dlpack::is_exportable(tensor, false)) return decline("a DLTensor cannot describe the elements where they lie");
  return dlpack::described<Plain>(tensor);
}

/// Refused, because the view would die with the temporary.
template <class Plain>
void dlpack_view(const Tensor&&) = delete;

/// A new `DLManagedTensor` or `DLManagedTensorVersioned` that shares the elements until its deleter is called. They
/// must not be written to; only the versioned struct can say so. It copies only elements that are deferred, misaligned,
/// or of a sub-byte type in a layout that the struct cannot describe.
template <class Managed>
Result<Managed*> to_dlpack(const Tensor& tensor) {
  namespace dlpack = detail::dlpack;
  if (auto failure = dlpack::refusal(tensor)) return *failure;
  struct Export {
    Tensor kept;
    Managed managed{};
  };
  auto* const made = new Export{dlpack::exportable(tensor, dlpack::Versioned<Managed>)};
  Managed& managed = made->managed;
  managed.dl_tensor = dlpack::described<decltype(managed.dl_tensor)>(made->kept);
  managed.manager_ctx = made;
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  if constexpr (dlpack::Versioned<Managed>) {
    const bool padded = is_sub_byte(tensor.dtype()) && !made->kept.is_packed();
    managed.version = {dlpack::major_version, dlpack::minor_version};
    managed.flags = dlpack::read_only | (padded ? dlpack::sub_byte_padded : 0);
  }
  return &managed;
}

}  // namespace pleat
