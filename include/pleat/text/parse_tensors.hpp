// Reading numbers and tensors.
#pragma once

#include "pleat/text/lexer.hpp"
#include "pleat/text/print_tensors.hpp"

namespace pleat::detail {

// The bytes that a file lists under each number.
using TensorData = HashMap<std::int64_t, std::shared_ptr<const std::string>>;

// The bits of one number of a type that is not complex.
inline std::uint64_t parse_bits(Lexer& in, DType dtype) {
  const Token first = in.peek();
  const int width = info(dtype).bits;
  const auto require = [&](bool fits) {
    if (!fits) in.error_at(first, "the number does not fit ", dtype);
  };
  if ((is_floating(dtype) || dtype == DType::boolean) && in.accept("bits")) {
    in.expect("(");
    const auto bits = in.number<std::uint64_t>();
    in.expect(")");
    require(std::cmp_less_equal(std::bit_width(bits), width));
    return bits;
  }
  if (is_floating(dtype)) {
    const double value = dtype == DType::f64 ? in.number<double>() : in.number<float>();
    const std::uint64_t bits = encode_real(dtype, value);
    const double held = decode_real(dtype, bits);
    require(std::isfinite(held) == std::isfinite(value) && std::isnan(held) == std::isnan(value));
    return bits;
  }
  if (dtype == DType::boolean && (in.at("true") || in.at("false"))) return in.next().text == "true" ? 1 : 0;
  if (info(dtype).kind == DTypeKind::signed_integer) {
    const std::int64_t value = in.integer();
    require(value >> (width - 1) == value >> 63);
    return static_cast<std::uint64_t>(value);
  }
  require(!in.at("-"));
  const auto value = in.number<std::uint64_t>();
  require(std::cmp_less_equal(std::bit_width(value), dtype == DType::boolean ? 1 : width));
  return value;
}

inline void parse_element(Lexer& in, DType dtype, std::string& bytes) {
  if (info(dtype).kind != DTypeKind::complex) {
    const std::uint64_t bits = parse_bits(in, dtype);
    bytes.append(reinterpret_cast<const char*>(&bits), element_size(dtype));
    return;
  }
  for (const char* before : {"(", ","}) {
    in.expect(before);
    parse_element(in, part_of_complex(dtype), bytes);
  }
  in.expect(")");
}

// A list of elements up to the closing brace, as a vector.
inline Tensor parse_elements(Lexer& in, DType dtype) {
  if (dtype == DType::string) {
    std::vector<std::string> texts;
    in.list("}", [&] { texts.push_back(in.string()); });
    return Tensor::vector<std::string>(texts);
  }
  const auto bytes = std::make_shared<std::string>();
  in.list("}", [&] { parse_element(in, dtype, *bytes); });
  return Tensor::borrow(dtype, {to_signed(bytes->size() / element_size(dtype))}, bytes->data(), bytes);
}

// Absent after an error.
inline Tensor parse_tensor(Lexer& in, const TensorData& data) {
  const Token first = in.peek();
  const std::optional<DType> dtype = dtype_named(first.text);
  dtype ? void(in.next()) : in.expected("a tensor");
  Ints shape;
  in.expect("[");
  in.list("]", [&] { shape.push_back(in.integer()); });
  const auto count = element_count(shape);
  if (!count || shape.size() > limits::rank) in.error_at(first, "the shape has a negative size or is too large");
  in.expect("{");
  if (in.failed()) return {};
  if (in.accept("unavailable")) return in.expect("}"), Tensor::unreadable(*dtype, shape);
  if (dtype == DType::unknown) return in.error_at(first, "a tensor needs an element type"), Tensor();
  if (in.accept("&")) {
    const auto found = data.find(in.integer());
    in.expect("}");
    if (found != data.end() && dtype != DType::string && std::ssize(*found->second) == packed_size(*dtype, *count)) {
      return Tensor::borrow(*dtype, shape, found->second->data(), found->second, Tensor::Packing::packed);
    }
    in.error_at(
        first, found == data.end() ? "the file lacks this tensor's data" : "the data does not have this tensor's size");
    return {};
  }
  const bool is_repeated = in.accept("all");
  const Tensor elements = parse_elements(in, *dtype);
  const std::int64_t wanted = is_repeated ? 1 : *count;
  if (elements.count() != wanted) in.error_at(first, "expected ", wanted, " elements, but found ", elements.count());
  if (in.failed()) return {};
  if (!is_repeated) return elements.reshaped(shape);
  const bool fits = dtype == DType::string
                        ? saturating_multiply(*count, to_signed(sizeof(std::string)) + longest_string(elements)) <=
                              limits::string_bytes
                        : packed_size(*dtype, *count) <= limits::repeated_bytes;
  if (!fits) in.error_at(first, "the repeated element stands for too large a tensor");
  return elements.reshaped({}).broadcast_to(shape);
}

}  // namespace pleat::detail
