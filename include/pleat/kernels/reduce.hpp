// Reductions along any set of axes.
#pragma once

#include <cmath>
#include <limits>

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {

/// What a reduction computes.
enum class Reduction : std::uint8_t { sum, mean, max, min, product, l1, l2, sum_square, log_sum, log_sum_exp };

namespace detail {

// These take numbers and vectors of them.
inline constexpr auto plus = [](auto a, auto b) { return a + b; };
inline constexpr auto times = [](auto a, auto b) { return a * b; };
// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself
inline constexpr auto greater_or_nan = [](auto a, auto b) { return b != b ? b : a < b ? b : a; };
inline constexpr auto lesser_or_nan = [](auto a, auto b) { return b != b ? b : b < a ? b : a; };
// NOLINTEND(misc-redundant-expression)

// Halving makes the error of a sum grow with the logarithm of its length.
template <class T>
[[gnu::noinline]] T sum_of_run(const T* values, std::int64_t count) {
  constexpr std::int64_t piece = 128 * simd::lanes<T>;
  if (count <= piece) return simd::fold(values, count, plus);
  const std::int64_t half = (count / piece + 1) / 2 * piece;
  const T first = sum_of_run(values, half);
  return first + sum_of_run(values + half, count - half);
}

// Dense elements as `outer` blocks of `length` rows of `inner` elements. The rows of a block become one.
template <class T>
class RowBlocks {
 public:
  RowBlocks(Tensor dense, Span<std::int64_t> shape, std::int64_t outer, std::int64_t length, std::int64_t inner)
      : dense_(std::move(dense)), shape_(shape), outer_(outer), length_(length), inner_(inner) {}

  // `reduction` is sum, product, max or min, and there is at least one row.
  [[gnu::noinline]] NewTensor combined(Reduction reduction) const {
    NewTensor result(dtype_of<T>, shape_);
    const T* const from = values().data();
    T* const to = result.data<T>();
    for (std::int64_t block = 0; block < outer_; ++block) {
      combine(reduction, from + block * length_ * inner_, length_, to + block * inner_);
    }
    return result;
  }

  // Each element replaced by `function(element, place)`, where `place` is that of the result it goes into.
  template <class Function>
  RowBlocks mapped(Function function) const {
    NewTensor result(dtype_of<T>, dense_.shape());
    const T* from = dense_.values<T>().data();
    T* to = result.data<T>();
    for (std::int64_t block = 0; block < outer_; ++block) {
      for (std::int64_t row = 0; row < length_; ++row) {
        for (std::int64_t i = 0; i < inner_; ++i) *to++ = function(*from++, block * inner_ + i);
      }
    }
    return {result, shape_, outer_, length_, inner_};
  }

  std::span<const T> values() const { return dense_.values<T>(); }
  std::int64_t length() const { return length_; }

 private:
  void combine(Reduction reduction, const T* first, std::int64_t rows, T* total) const {
    switch (reduction) {
      case Reduction::sum: return sum_rows(first, rows, total);
      case Reduction::product: return combine_rows(times, first, rows, total);
      case Reduction::max: return combine_rows(greater_or_nan, first, rows, total);
      default: return combine_rows(lesser_or_nan, first, rows, total);
    }
  }

  template <class Combine>
  void combine_rows(Combine with, const T* first, std::int64_t rows, T* total) const {
    if (inner_ == 1) {
      *total = simd::fold(first, rows, with);
      return;
    }
    std::copy_n(first, inner_, total);
    for (std::int64_t row = 1; row < rows; ++row) simd::transform(total, inner_, with, total, first + row * inner_);
  }

  [[gnu::noinline]] void sum_rows(const T* first, std::int64_t rows, T* total) const {
    if (inner_ == 1) {
      *total = sum_of_run(first, rows);
    } else if (rows <= 64) {
      combine_rows(plus, first, rows, total);
    } else {
      NewTensor second(dtype_of<T>, {inner_});
      sum_rows(first, rows / 2, total);
      sum_rows(first + rows / 2 * inner_, rows - rows / 2, second.data<T>());
      simd::transform(total, inner_, plus, total, second.data<T>());
    }
  }

  Tensor dense_;
  // That of the result.
  Span<std::int64_t> shape_;
  std::int64_t outer_;
  std::int64_t length_;
  std::int64_t inner_;
};

// The elements of a tensor as `dtype`, in the order that `RowBlocks` needs, and its three sizes.
struct Arranged {
  Tensor dense;
  std::array<std::int64_t, 3> sizes{1, 1, 1};
};

// Neighbouring axes are reduced where they lie; scattered ones are first moved together.
template <class Delay>
Arranged arranged(const Tensor& tensor, Span<std::int64_t> axes, DType dtype) {
  Arranged result;
  const auto is_reduced = [&](std::int64_t axis) { return std::ranges::find(axes, axis) != axes.end(); };
  const std::int64_t rank = to_signed(tensor.rank());
  std::int64_t first = rank;
  std::int64_t last = -1;
  for (const std::int64_t axis : axes) {
    first = std::min(first, axis);
    last = std::max(last, axis);
  }
  const auto part_of = [&](std::int64_t axis) { return axis < first ? 0U : is_reduced(axis) ? 1U : 2U; };
  for (std::int64_t axis = 0; axis < rank; ++axis) result.sizes[part_of(axis)] *= tensor.shape()[to_index(axis)];
  const bool is_scattered = last - first >= std::ssize(axes);
  Ints order;
  for (unsigned part = 0; is_scattered && part < 3; ++part) {
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      if (part_of(axis) == part) order.push_back(axis);
    }
  }
  result.dense = cast<Delay>(is_scattered ? tensor.transposed(order) : tensor, dtype).dense();
  return result;
}

template <class T>
RowBlocks<T> row_blocks(const Tensor& tensor, Span<std::int64_t> axes, Span<std::int64_t> shape) {
  auto [dense, sizes] = arranged<std::void_t<T>>(tensor, axes, dtype_of<T>);
  return {std::move(dense), shape, sizes[0], sizes[1], sizes[2]};
}

template <class T, class Function>
Tensor finished(NewTensor totals, Function function) {
  T* const values = totals.data<T>();
  for (std::int64_t place = 0; place < totals.count(); ++place) values[place] = function(values[place], place);
  return totals;
}

// What a runtime gives for a NaN, or for a tie of 0.0 and -0.0, depends on the order in which it compares.
template <class T>
Result<Tensor> float_extreme(Reduction reduction, const RowBlocks<T>& blocks) {
  Tensor result = blocks.combined(reduction);
  bool has_zero = false;
  for (const T value : result.values<T>()) {
    if (std::isnan(value)) return decline("the extreme of values with a NaN is not defined");
    has_zero |= value == 0;
  }
  if (!has_zero) return result;
  std::array<bool, 2> zero_of_sign{};
  for (const T value : blocks.values()) {
    if (value == 0) zero_of_sign[std::signbit(value) ? 1 : 0] = true;
  }
  if (zero_of_sign[0] && zero_of_sign[1]) return decline("the extreme may be a zero of either sign");
  return result;
}

template <class T>
Result<Tensor> log_sum_exp(const RowBlocks<T>& blocks) {
  const Tensor peaks = blocks.combined(Reduction::max);
  if (!std::ranges::all_of(peaks.values<T>(), [](T value) { return std::isfinite(value); })) {
    return decline("runtimes disagree on a greatest value that is not finite");
  }
  const T* peak = peaks.values<T>().data();
  const auto powers = blocks.mapped([=](T value, std::int64_t place) { return std::exp(value - peak[place]); });
  return finished<T>(powers.combined(Reduction::sum),
                     [=](T total, std::int64_t place) { return std::log(total) + peak[place]; });
}

template <class T>
Result<Tensor> reduce_floats(Reduction reduction, RowBlocks<T> blocks, bool is_wary) {
  if (reduction == Reduction::max || reduction == Reduction::min)
    return is_wary ? float_extreme(reduction, blocks) : blocks.combined(reduction);
  if (reduction == Reduction::log_sum_exp) return log_sum_exp(blocks);
  if (reduction == Reduction::l1) blocks = blocks.mapped([](T value, std::int64_t) { return std::abs(value); });
  if (reduction == Reduction::l2 || reduction == Reduction::sum_square) {
    blocks = blocks.mapped([](T value, std::int64_t) { return value * value; });
  }
  const auto length = static_cast<T>(blocks.length());
  return finished<T>(blocks.combined(reduction == Reduction::product ? reduction : Reduction::sum),
                     [=](T total, std::int64_t) {
                       if (reduction == Reduction::mean) return total / length;
                       if (reduction == Reduction::l2) return std::sqrt(total);
                       return reduction == Reduction::log_sum ? std::log(total) : total;
                     });
}

// Integers are sign-extended to the unsigned `T`, in which they wrap around.
template <class T>
Result<Tensor> reduce_integers(Reduction reduction, RowBlocks<T> blocks, DType dtype) {
  const T sign = info(dtype).kind == DTypeKind::signed_integer ? T{1} << 63 : 0;
  const auto magnitude = [=](T value, std::int64_t) { return (value & sign) != 0 ? 0 - value : value; };
  const auto in_unsigned_order = [=](T value, std::int64_t) { return value ^ sign; };
  switch (reduction) {
    case Reduction::sum:
    case Reduction::product: return blocks.combined(reduction);
    case Reduction::max:
    case Reduction::min: return finished<T>(blocks.mapped(in_unsigned_order).combined(reduction), in_unsigned_order);
    case Reduction::l1: return blocks.mapped(magnitude).combined(Reduction::sum);
    case Reduction::sum_square:
      return blocks.mapped([](T value, std::int64_t) { return value * value; }).combined(Reduction::sum);
    case Reduction::mean: {
      // Some runtimes add in the element type and some in double. Below this bound they agree.
      const T bound = (T{1} << std::min(info(dtype).bits - 1, 52)) / static_cast<T>(blocks.length());
      if (std::ranges::any_of(blocks.values(), [&](T value) { return magnitude(value, 0) >= bound; })) {
        return decline("the sum may overflow");
      }
      return finished<T>(blocks.combined(Reduction::sum), [&](T total, std::int64_t) {
        return static_cast<T>(static_cast<std::int64_t>(total) / blocks.length());
      });
    }
    case Reduction::l2: {
      // Runtimes add the squares as floats, which are exact below this bound.
      constexpr T bound = T{1} << 24;
      const auto root = [](T total, std::int64_t) { return static_cast<T>(std::sqrt(static_cast<double>(total))); };
      const auto square = [&](T value, std::int64_t) {
        return magnitude(value, 0) < bound ? std::min<T>(value * value, bound) : bound;
      };
      const NewTensor totals = blocks.mapped(square).combined(Reduction::sum);
      if (std::ranges::max(totals.template values<T>()) >= bound)
        return decline("the root of so large a sum depends on rounding");
      return finished<T>(totals, root);
    }
    default: return decline("runtimes disagree on the logarithm of integers");
  }
}

// The result for no elements, as a scalar.
template <class = void>
Result<Tensor> reduce_nothing(Reduction reduction, DType dtype) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (dtype == DType::boolean) return Tensor::scalar(reduction == Reduction::min);
  double value = reduction == Reduction::product ? 1 : 0;
  if (reduction == Reduction::min) value = infinity;
  if (reduction == Reduction::max || reduction == Reduction::log_sum || reduction == Reduction::log_sum_exp) {
    value = -infinity;
  }
  if (reduction == Reduction::mean || (std::isinf(value) && !is_floating(dtype))) {
    return decline("runtimes disagree on this reduction of no elements");
  }
  return cast(Tensor::scalar(value), dtype);
}

}  // namespace detail

/// Reduces real numbers, or booleans by max or min, along `axes`, which are distinct and not negative. They keep size
/// 1 in the result. With no axes, each element is reduced alone. If it `is_wary`, it declines an extreme that depends
/// on the order.
template <class = void>
Result<Tensor> reduce(Reduction reduction, const Tensor& tensor, Span<std::int64_t> axes, bool is_wary = true) {
  const DType dtype = tensor.dtype();
  Ints shape = tensor.shape();
  for (const std::int64_t axis : axes) shape[to_index(axis)] = 1;
  if (element_count(shape) == 0) return NewTensor(dtype, shape);
  if (tensor.count() == 0) {
    const Result<Tensor> value = detail::reduce_nothing(reduction, dtype);
    return value ? value->broadcast_to(shape) : value;
  }
  Result<Tensor> totals =
      !is_floating(dtype)
          ? detail::reduce_integers(reduction, detail::row_blocks<std::uint64_t>(tensor, axes, shape), dtype)
          : with_float_carrier(dtype, [&]<class T>(std::type_identity<T>) {
              return detail::reduce_floats(reduction, detail::row_blocks<T>(tensor, axes, shape), is_wary);
            });
  if (totals && totals->dtype() != dtype) *totals = cast(*totals, dtype);
  return totals;
}

}  // namespace pleat::kernels
