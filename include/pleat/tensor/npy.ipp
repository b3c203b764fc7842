// The header and the elements of a `.npy` file.
#pragma once

#include <charconv>

namespace pleat {
namespace detail {

// The value of one key in the header, a Python dict, from its first character to the end of the header.
inline std::string_view npy_field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return header.substr(std::min(header.find_first_not_of(": ", colon), header.size()));
}

inline std::optional<Ints> npy_shape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  Ints shape;
  // Python 2 wrote an L after each size.
  while (!(text = text.substr(std::min(text.find_first_not_of("(, L"), text.size()))).starts_with(')')) {
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (problem != std::errc() || shape.size() > limits::rank) return std::nullopt;
    text.remove_prefix(to_index(end - text.data()));
  }
  return shape;
}

inline DType npy_dtype(char kind, std::int64_t size) {
  if (kind == 'S' || kind == 'U') return DType::string;
  constexpr std::string_view kinds = "?biufc";
  for (const DType dtype : {DType::boolean, DType::i8, DType::i16, DType::i32, DType::i64, DType::u8, DType::u16,
                            DType::u32, DType::u64, DType::f16, DType::f32, DType::f64, DType::c64, DType::c128}) {
    if (kinds[static_cast<std::size_t>(info(dtype).kind)] == kind && to_signed(element_size(dtype)) == size)
      return dtype;
  }
  return DType::unknown;
}

// Strings are padded with zeros, and wide ones are UTF-32.
inline Result<Tensor> npy_strings(std::string_view data, const Ints& shape, std::size_t size, bool is_wide) {
  NewTensor strings(DType::string, shape);
  for (std::size_t i = 0; i < to_index(strings.count()); ++i) {
    std::string& text = strings.data<std::string>()[i];
    if (!is_wide) text = data.substr(i * size, size);
    for (std::size_t at = 0; is_wide && at < size; at += sizeof(char32_t)) {
      char32_t point = 0;
      std::memcpy(&point, data.data() + i * size + at, sizeof point);
      if (point > last_code_point) return decline("a string is not valid Unicode");
      append_utf8(text, point);
    }
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return strings;
}

}  // namespace detail

PLEAT_DECL Result<Tensor> read_npy(std::string_view bytes, std::shared_ptr<const void> owner) {
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) return decline("it is not a .npy file");
  if (bytes[6] < 1 || bytes[6] > 3) return decline("it has an unknown version of the .npy format");
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  std::size_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], start - 8);
  if (bytes.size() < start + header_size) return decline("it is truncated");
  const std::string_view header = bytes.substr(start, header_size);
  std::string_view data = bytes.substr(start + header_size);

  const std::string_view description = detail::npy_field(header, "descr");
  std::int32_t width = 0;
  if (description.size() > 3) std::from_chars(&description[3], description.data() + description.size(), width);
  const char kind = width > 0 ? description[2] : '?';
  const DType dtype = detail::npy_dtype(kind, width);
  if (dtype == DType::unknown) return decline("its elements are not booleans, numbers of up to 64 bits or strings");
  std::optional<Ints> shape = detail::npy_shape(detail::npy_field(header, "shape"));
  const auto count = shape ? element_count(*shape) : std::nullopt;
  if (!count) return decline("its shape is damaged or too large");
  const std::int64_t size = std::int64_t{width} * (kind == 'U' ? 4 : 1);
  if (std::ssize(data) != saturating_multiply(*count, size))
    return decline("its data does not have the size of its shape");

  if (description[1] == '>' && kind != 'S') {
    const auto swapped = std::make_shared<std::string>(data);
    const std::int64_t unit = kind == 'U' ? 4 : kind == 'c' ? size / 2 : size;
    for (auto next = swapped->begin(); next != swapped->end(); next += unit) std::reverse(next, next + unit);
    data = *swapped;
    owner = swapped;
  }
  const bool is_column_major = detail::npy_field(header, "fortran_order").starts_with("True");
  if (is_column_major) std::reverse(shape->begin(), shape->end());
  Result<Tensor> array = dtype == DType::string ? detail::npy_strings(data, *shape, to_index(size), kind == 'U')
                                                : Tensor::borrow(dtype, *shape, data.data(), std::move(owner));
  if (!array || !is_column_major) return array;
  Ints order;
  for (std::size_t axis = shape->size(); axis > 0; --axis) order.push_back(to_signed(axis) - 1);
  return array->transposed(order);
}

}  // namespace pleat
