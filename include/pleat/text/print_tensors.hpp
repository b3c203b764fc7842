// Numbers and tensors as text that reads back to the same bits.
#pragma once

#include <cmath>

#include "pleat/ir/spelling.hpp"
#include "pleat/kernels/narrow_float.hpp"

namespace pleat {
namespace detail {

// The bits of the element of a real type that is nearest to `value`.
inline std::uint64_t encode_real(DType dtype, double value) {
  if (dtype == DType::f64) return std::bit_cast<std::uint64_t>(value);
  const auto narrow = static_cast<float>(value);
  if (dtype == DType::f32) return std::bit_cast<std::uint32_t>(narrow);
  return static_cast<std::uint32_t>(dtype == DType::f8e8m0 ? kernels::encode_power(narrow, {})
                                                           : kernels::NarrowFloat(dtype).encode(narrow));
}

inline double decode_real(DType dtype, std::uint64_t bits) {
  if (dtype == DType::f64) return std::bit_cast<double>(bits);
  const auto code = static_cast<std::int32_t>(bits);
  if (dtype == DType::f32) return std::bit_cast<float>(code);
  return dtype == DType::f8e8m0 ? kernels::decode_power(code) : kernels::NarrowFloat(dtype).decode(code);
}

// The shortest decimal, or the bits of an unusual NaN.
inline std::string show_real(DType dtype, std::uint64_t bits) {
  const double value = decode_real(dtype, bits);
  if (std::isnan(value)) return bits == encode_real(dtype, NAN) ? "nan" : str("bits(", bits, ")");
  const std::string text = dtype == DType::f64 ? str(value) : str(static_cast<float>(value));
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

inline std::string show_real(float value) { return show_real(DType::f32, std::bit_cast<std::uint32_t>(value)); }

inline DType part_of_complex(DType dtype) { return dtype == DType::c64 ? DType::f32 : DType::f64; }

inline std::string show_element(DType dtype, const std::byte* element) {
  if (dtype == DType::string) return in_quotes(*reinterpret_cast<const std::string*>(element));
  const std::size_t size = element_size(dtype);
  if (info(dtype).kind == DTypeKind::complex) {
    const DType part = part_of_complex(dtype);
    return str("(", show_element(part, element), ",", show_element(part, element + size / 2), ")");
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, size);
  if (is_floating(dtype)) return show_real(dtype, bits);
  if (dtype == DType::boolean && bits <= 1) return bits != 0 ? "true" : "false";
  if (dtype == DType::boolean) return str("bits(", bits, ")");
  if (info(dtype).kind != DTypeKind::signed_integer) return str(bits);
  const std::size_t spare = 64 - 8 * size;
  return str(static_cast<std::int64_t>(bits << spare) >> spare);
}

// `instead()` gives the text for more elements than a line should hold.
template <class Instead>
std::string show_tensor(const Tensor& tensor, Instead instead) {
  const auto elements = [&]() -> std::string {
    if (!tensor.is_readable()) return "unavailable";
    const bool is_repeated =
        tensor.count() > 1 && std::ranges::equal(tensor.shape(), tensor.strides(),
                                                 [](auto size, auto step) { return size == 1 || step == 0; });
    if (is_repeated) return "all " + show_element(tensor.dtype(), tensor.view({}, {}).dense().address());
    if (tensor.count() > limits::tracked_elements) {
      if (std::string text = instead(); !text.empty()) return text;
    }
    const Tensor dense = tensor.dense();
    std::string text;
    for (std::size_t i = 0; i < to_index(dense.count()); ++i) {
      text += (i > 0 ? "," : "") + show_element(dense.dtype(), dense.address() + i * element_size(dense.dtype()));
    }
    return text;
  };
  return str(tensor.dtype(), "[", joined(tensor.shape()), "]{", elements(), "}");
}

}  // namespace detail

/// A tensor as text, such as `f32[2]{1.0,2.5}`. The elements of a large one are left out.
inline std::string to_string(const Tensor& tensor) {
  return detail::show_tensor(tensor, [] { return "..."; });
}

}  // namespace pleat
