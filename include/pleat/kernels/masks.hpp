// Kernels that make or read patterns of set and unset elements: triangles, diagonals, one-hot codes and non-zeros.
#pragma once

#include <cmath>

#include "pleat/kernels/cast.hpp"
#include "pleat/kernels/pad.hpp"

namespace pleat::kernels {

/// Each matrix of `tensor` with zeros below diagonal `k` if `upper`, and else above it. Not for strings.
template <class = void>
Tensor triangle(const Tensor& tensor, std::int64_t k, bool upper) {
  NewTensor result = NewTensor::copy_of(tensor);
  const std::int64_t rows = tensor.shape()[tensor.rank() - 2];
  const std::int64_t columns = tensor.shape().back();
  const std::int64_t width = to_signed(element_size(tensor.dtype()));
  const std::int64_t first_cut = std::clamp(k, -rows, columns) + (upper ? 0 : 1);
  for (std::int64_t row = 0; row * columns < result.count(); ++row) {
    const std::int64_t cut = std::clamp<std::int64_t>(first_cut + row % rows, 0, columns);
    std::byte* const line = result.data<std::byte>() + row * columns * width;
    std::fill(line + (upper ? 0 : cut) * width, line + (upper ? cut : columns) * width, std::byte{});
  }
  return result;
}

/// A matrix of real numbers or booleans with ones on diagonal `k` and zeros elsewhere.
template <class = void>
Tensor eye(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t k) {
  NewTensor result = NewTensor::zeros(dtype, {rows, columns});
  if (k <= -rows || k >= columns) return result;
  const std::int64_t row = std::max<std::int64_t>(-k, 0);
  const std::int64_t length = std::min(rows - row, columns - row - k);
  result.assign(result.view({length}, {columns + 1}, row * (columns + 1) + k),
                cast(Tensor::scalar(1.0F), dtype).broadcast_to({length}));
  return result;
}

/// Real numbers as a dense i64 tensor. Declines any that is not a whole number, or is too large.
template <class = void>
Result<Tensor> whole_numbers(const Tensor& tensor) {
  if (is_floating(tensor.dtype()) || tensor.dtype() == DType::u64) {
    const Tensor wide = cast(tensor, DType::f64).dense();
    for (const double value : wide.values<double>()) {
      if (value != std::trunc(value) || std::abs(value) >= 0x1p63) return decline("a value is not a 64-bit integer");
    }
  }
  return cast(tensor, DType::i64).dense();
}

/// A tensor of shape `shape` that holds `values[1]` where the position along `axis` is the one in the dense i64
/// tensor `indices`, which lacks that axis, and `values[0]` elsewhere. Negative indices count from the end.
template <class = void>
Tensor one_hot(const Tensor& indices, const Tensor& values, Span<std::int64_t> shape, std::size_t axis) {
  const Tensor pair = values.dense();
  NewTensor result = filled_with(pair.sliced(0, 0, 1), shape);
  const std::int64_t inner = extent(shape, axis + 1, shape.size());
  with_width(pair.dtype(), [&]<class T>(std::type_identity<T>) {
    const T& on = pair.values<T>()[1];
    std::int64_t place = 0;
    for (const std::int64_t index : indices.values<std::int64_t>()) {
      if (const auto position = wrap_index(index, to_index(shape[axis]))) {
        result.data<T>()[(place / inner * shape[axis] + to_signed(*position)) * inner + place % inner] = on;
      }
      ++place;
    }
  });
  return result;
}

/// For each complex number or string, whether it is other than zero or empty.
template <class = void>
Tensor nonzero_flags(const Tensor& tensor) {
  const Tensor dense = tensor.dense();
  NewTensor flags(DType::boolean, dense.shape());
  const auto test = [&]<class T>(const T& zero) {
    std::ranges::transform(dense.values<T>(), flags.data<bool>(), [&](const T& value) { return value != zero; });
  };
  if (dense.dtype() == DType::string) {
    test(std::string());
  } else {
    dense.dtype() == DType::c64 ? test(std::complex<float>()) : test(std::complex<double>());
  }
  return flags;
}

/// The coordinates of the real numbers or booleans that are not zero, with one row for each axis.
template <class = void>
Tensor nonzero_coordinates(const Tensor& tensor) {
  const Tensor mask = cast(tensor, DType::boolean).dense();
  const auto flags = mask.values<std::uint8_t>();
  const std::int64_t count = mask.count() - std::count(flags.begin(), flags.end(), 0);
  NewTensor result(DType::i64, {to_signed(tensor.rank()), count});
  auto* column = result.data<std::int64_t>();
  for (std::size_t place = 0; place < flags.size() && result.count() > 0; ++place) {
    if (flags[place] == 0) continue;
    std::int64_t rest = to_signed(place);
    for (std::size_t axis = tensor.rank(); axis-- > 0; rest /= tensor.shape()[axis]) {
      column[to_signed(axis) * count] = rest % tensor.shape()[axis];
    }
    ++column;
  }
  return result;
}

}  // namespace pleat::kernels
