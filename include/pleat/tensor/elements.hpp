// Reading, packing, comparing and hashing the elements of a tensor.
#pragma once

#include <bit>

#include "pleat/tensor/tensor.hpp"

namespace pleat {

static_assert(std::endian::native == std::endian::little, "pleat maps little-endian files and needs such a machine");

/// The elements of an integer or boolean tensor in row-major order; nothing for other types, unreadable tensors and
/// values that do not fit.
inline std::optional<Ints> to_ints(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (!tensor.is_readable() || (!is_integer(dtype) && dtype != DType::boolean)) return std::nullopt;
  const Tensor dense = tensor.dense();
  const auto read = [&]<class T>(T) {
    if (info(dtype).kind == DTypeKind::signed_integer) return to<Ints>(dense.values<T>());
    return to<Ints>(dense.values<std::make_unsigned_t<T>>());
  };
  const std::size_t size = element_size(dtype);
  Ints values = size == 8   ? read(std::int64_t{})
                : size == 4 ? read(std::int32_t{})
                : size == 2 ? read(std::int16_t{})
                            : read(std::int8_t{});
  if (dtype != DType::u64 && dtype != DType::boolean) return values;
  for (std::int64_t& value : values) {
    if (dtype == DType::u64 && value < 0) return std::nullopt;
    if (dtype == DType::boolean) value = value != 0 ? 1 : 0;
  }
  return values;
}

/// A tensor of the integer or boolean type `dtype` with one element for each of `values`, which must fit.
inline Tensor from_ints(DType dtype, Span<std::int64_t> shape, Span<std::int64_t> values) {
  NewTensor tensor(dtype, shape);
  const std::size_t size = element_size(dtype);
  for (std::size_t i = 0; i < values.size(); ++i) std::memcpy(tensor.data<std::byte>() + i * size, &values[i], size);
  return tensor;
}

/// Bytes, and the tensor that keeps them alive.
struct RawBytes {
  Tensor owner;
  std::string_view bytes;
};

/// The elements as a file holds them: row-major, with sub-byte types packed low bits first. Not for strings.
inline RawBytes raw_bytes(const Tensor& tensor) {
  Tensor flat = tensor.resident();
  if (!flat.is_contiguous()) flat = flat.dense();
  const std::int64_t size = packed_size(flat.dtype(), flat.count());
  if (is_sub_byte(flat.dtype())) {
    NewTensor packed = NewTensor::zeros(DType::u8, {size});
    const int bits = info(flat.dtype()).bits;
    const auto mask = static_cast<std::byte>((1 << bits) - 1);
    const std::byte* codes = flat.address();
    auto* bytes = packed.data<std::byte>();
    for (std::int64_t i = 0; i < flat.count(); ++i) bytes[i * bits / 8] |= (codes[i] & mask) << (i * bits % 8);
    flat = packed;
  }
  return {flat, {reinterpret_cast<const char*>(flat.address()), to_index(size)}};
}

/// Bytes that the elements take in a file. Only strings are read for it.
inline std::int64_t stored_size(const Tensor& tensor) {
  if (tensor.dtype() != DType::string || !tensor.is_readable()) return packed_size(tensor.dtype(), tensor.count());
  const Tensor strings = tensor.resident();
  const auto* first = reinterpret_cast<const std::string*>(strings.address());
  std::int64_t size = 0;
  for_each_offset(collapse<1>(strings.shape(), {strings.strides()}),
                  [&](const auto& offsets) { size += 2 + std::ssize(first[offsets[0]]); });
  return size;
}

/// The bytes of the longest element of a tensor of strings.
inline std::int64_t longest_string(const Tensor& tensor) {
  if (!tensor.is_readable() || tensor.count() == 0) return 0;
  const Tensor strings = tensor.resident();
  Ints distinct = strings.shape();
  for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
    if (strings.strides()[axis] == 0) distinct[axis] = 1;
  }
  const auto* first = reinterpret_cast<const std::string*>(strings.address());
  std::int64_t longest = 0;
  for_each_offset(collapse<1>(distinct, {strings.strides()}),
                  [&](const auto& offsets) { longest = std::max(longest, to_signed(first[offsets[0]].size())); });
  return longest;
}

/// True if both have the same type, shape and bits: 0.0 differs from -0.0, and a NaN equals itself.
inline bool identical(const Tensor& a, const Tensor& b) {
  if (!a || !b) return !a && !b;
  if (a.is_same_view(b)) return true;
  if (a.dtype() != b.dtype() || a.shape() != b.shape() || !a.is_readable() || !b.is_readable()) return false;
  if (a.dtype() != DType::string) return raw_bytes(a).bytes == raw_bytes(b).bytes;
  const Tensor left = a.dense();
  const Tensor right = b.dense();
  return std::ranges::equal(left.values<std::string>(), right.values<std::string>());
}

/// A hash that agrees with `identical`. It reads every element.
inline std::size_t content_hash(const Tensor& tensor) {
  if (!tensor) return 0;
  std::size_t hash = hash_of(tensor.dtype(), tensor.shape());
  if (!tensor.is_readable()) return hash;
  if (tensor.dtype() != DType::string) {
    const RawBytes raw = raw_bytes(tensor);
    // libc++'s hash of up to 8 bytes drops three of their bits, among them a float's sign.
    return raw.bytes.size() <= 8 ? hash_of(hash, boost::hash_value(raw.bytes)) : hash_of(hash, raw.bytes);
  }
  const Tensor dense = tensor.dense();
  for (const std::string& text : dense.values<std::string>()) hash = hash_of(hash, text);
  return hash;
}

}  // namespace pleat
