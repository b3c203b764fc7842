// Element types.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace pleat {

/// An element type. The numbers are those of ONNX's `TensorProto.DataType`.
enum class DType : std::uint8_t {
  unknown = 0,
  f32,
  u8,
  i8,
  u16,
  i16,
  i32,
  i64,
  string,
  boolean,
  f16,
  f64,
  u32,
  u64,
  c64,
  c128,
  bf16,
  f8e4m3fn,
  f8e4m3fnuz,
  f8e5m2,
  f8e5m2fnuz,
  u4,
  i4,
  f4e2m1,
  f8e8m0,
  u2,
  i2,
};

/// The family that an element type belongs to.
enum class DTypeKind : std::uint8_t { unknown, boolean, signed_integer, unsigned_integer, floating, complex, string };

/// What there is to know about an element type.
struct DTypeInfo {
  std::string_view name;
  DTypeKind kind;
  /// Width in a file; 0 for strings.
  int bits;
};

namespace detail {

inline constexpr auto dtype_table = [] {
  using K = DTypeKind;
  return std::to_array<DTypeInfo>({
      {"?", K::unknown, 0},
      {"f32", K::floating, 32},
      {"u8", K::unsigned_integer, 8},
      {"i8", K::signed_integer, 8},
      {"u16", K::unsigned_integer, 16},
      {"i16", K::signed_integer, 16},
      {"i32", K::signed_integer, 32},
      {"i64", K::signed_integer, 64},
      {"string", K::string, 0},
      {"bool", K::boolean, 8},
      {"f16", K::floating, 16},
      {"f64", K::floating, 64},
      {"u32", K::unsigned_integer, 32},
      {"u64", K::unsigned_integer, 64},
      {"c64", K::complex, 64},
      {"c128", K::complex, 128},
      {"bf16", K::floating, 16},
      {"f8e4m3fn", K::floating, 8},
      {"f8e4m3fnuz", K::floating, 8},
      {"f8e5m2", K::floating, 8},
      {"f8e5m2fnuz", K::floating, 8},
      {"u4", K::unsigned_integer, 4},
      {"i4", K::signed_integer, 4},
      {"f4e2m1", K::floating, 4},
      {"f8e8m0", K::floating, 8},
      {"u2", K::unsigned_integer, 2},
      {"i2", K::signed_integer, 2},
  });
}();

inline constexpr auto element_sizes = [] {
  std::array<std::uint8_t, dtype_table.size()> sizes{};
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = static_cast<std::uint8_t>((dtype_table[i].bits + 7) / 8);
  sizes[static_cast<std::size_t>(DType::string)] = sizeof(std::string);
  return sizes;
}();

}  // namespace detail

/// The facts about `dtype`.
constexpr const DTypeInfo& info(DType dtype) { return detail::dtype_table[static_cast<std::size_t>(dtype)]; }

/// The element type with this ONNX number, or `unknown`.
constexpr DType dtype_from_number(std::int64_t number) {
  return number > 0 && number < std::ssize(detail::dtype_table) ? static_cast<DType>(number) : DType::unknown;
}

/// The short name, such as `f32`.
inline std::string to_string(DType dtype) { return std::string(info(dtype).name); }

/// True for real floating-point types of any width.
constexpr bool is_floating(DType dtype) { return info(dtype).kind == DTypeKind::floating; }

/// True for signed and unsigned integers of any width, but not for bool.
constexpr bool is_integer(DType dtype) {
  return info(dtype).kind == DTypeKind::signed_integer || info(dtype).kind == DTypeKind::unsigned_integer;
}

/// True for the types that files pack several to a byte.
constexpr bool is_sub_byte(DType dtype) { return info(dtype).bits == 2 || info(dtype).bits == 4; }

/// True for the floating-point types that operators compute in: those of 16 bits or more.
constexpr bool is_wide_float(DType dtype) { return is_floating(dtype) && info(dtype).bits >= 16; }

/// True for the integer types that operators compute in: those of whole bytes.
constexpr bool is_wide_integer(DType dtype) { return is_integer(dtype) && !is_sub_byte(dtype); }

/// True for all types that operators compute in.
constexpr bool is_number(DType dtype) { return is_wide_float(dtype) || is_wide_integer(dtype); }

/// True for bool.
constexpr bool is_boolean(DType dtype) { return dtype == DType::boolean; }

/// True for the complex types.
constexpr bool is_complex(DType dtype) { return info(dtype).kind == DTypeKind::complex; }

/// Bytes that an element takes in a dense tensor. Sub-byte types take one (signed ones sign-extended).
constexpr std::size_t element_size(DType dtype) { return detail::element_sizes[static_cast<std::size_t>(dtype)]; }

/// Bytes that `count` elements take in a file. The text of strings is not counted.
constexpr std::int64_t packed_size(DType dtype, std::int64_t count) { return (count * info(dtype).bits + 7) / 8; }

/// The element type that the C++ type `T` holds.
template <class T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {  // NOLINT(bugprone-branch-clone): discarded branches look alike
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr std::size_t width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return std::is_signed_v<T> ? std::array{DType::i8, DType::i16, DType::i32, DType::i64}[width]
                               : std::array{DType::u8, DType::u16, DType::u32, DType::u64}[width];
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? DType::f32 : DType::f64;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return DType::string;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "pleat: T is not an element type");
    return sizeof(T) == 8 ? DType::c64 : DType::c128;
  }
}();

/// Calls `action(std::type_identity<T>{})` with a `T` that can carry elements of `dtype` from place to place: a
/// `std::string`, or plain bytes of the right width that may stand at any address.
template <class Action>
decltype(auto) with_width(DType dtype, Action action) {
  if (dtype == DType::string) return action(std::type_identity<std::string>{});
  switch (element_size(dtype)) {
    case 2: return action(std::type_identity<std::array<std::byte, 2>>{});
    case 4: return action(std::type_identity<std::array<std::byte, 4>>{});
    case 8: return action(std::type_identity<std::array<std::byte, 8>>{});
    case 16: return action(std::type_identity<std::array<std::byte, 16>>{});
    default: return action(std::type_identity<std::array<std::byte, 1>>{});
  }
}

}  // namespace pleat
