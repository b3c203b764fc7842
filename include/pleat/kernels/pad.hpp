// Padding, and other ways to surround parts of a tensor with one value.
#pragma once

#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// What the border of a padded tensor holds.
enum class Border : std::uint8_t { constant, edge, reflect, wrap };

/// A tensor of shape `shape` that holds the one element of `value` everywhere.
inline NewTensor filled_with(const Tensor& value, Span<std::int64_t> shape) {
  return NewTensor::copy_of(value.reshaped({}).broadcast_to(shape));
}

namespace detail {

// `whole` holds `length` positions from `start` on along `axis`; this fills in the others.
inline void extend_border(NewTensor& result, const Tensor& whole, std::size_t axis, std::int64_t start,
                          std::int64_t length, Border border) {
  const std::int64_t end = start + length;
  const std::int64_t after = whole.shape()[axis] - end;
  const auto copy = [&](std::int64_t to, std::int64_t count, std::int64_t from, std::int64_t step) {
    result.assign(whole.sliced(axis, to, count), whole.sliced(axis, from, count, step));
  };
  if (border == Border::edge) {
    copy(0, start, start, 0);
    copy(end, after, end - 1, 0);
  } else if (border == Border::reflect) {
    copy(0, start, 2 * start, -1);
    copy(end, after, end - 2, -1);
  } else {
    copy(0, start, length, 1);
    copy(end, after, start, 1);
  }
}

}  // namespace detail

/// `tensor` with `before[i]` and `after[i]` positions added along each axis `i`, or first removed where negative.
/// `value` is the one element of a constant border. The result must have a valid shape.
template <class = void>
Result<Tensor> pad(Tensor tensor, Span<std::int64_t> before, Span<std::int64_t> after, Border border,
                   const Tensor& value) {
  Ints shape;
  Ints starts;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    const std::int64_t size = tensor.shape()[axis];
    const std::int64_t first = -std::clamp<std::int64_t>(before[axis], -size - 1, 0);
    const std::int64_t length = size - first + std::clamp<std::int64_t>(after[axis], -size - 1, 0);
    if (length < 0) return decline("more is removed than there is");
    const std::int64_t widest = std::max(before[axis], after[axis]);
    const bool has_source =
        border == Border::edge ? length > 0 : widest <= length - (border == Border::reflect ? 1 : 0);
    if (border != Border::constant && widest > 0 && !has_source) return decline("a border is wider than its source");
    tensor = tensor.sliced(axis, first, length);
    starts.push_back(std::max<std::int64_t>(before[axis], 0));
    shape.push_back(starts.back() + length + std::max<std::int64_t>(after[axis], 0));
  }
  if (shape == tensor.shape()) return tensor;

  NewTensor result = border == Border::constant ? filled_with(value, shape) : NewTensor(tensor.dtype(), shape);
  // The part that is whole along the first `axes` axes, and has no border yet along the others.
  const auto part = [&](std::size_t axes) {
    Tensor view = result;
    for (std::size_t axis = axes; axis < shape.size(); ++axis) {
      view = view.sliced(axis, starts[axis], tensor.shape()[axis]);
    }
    return view;
  };
  result.assign(part(0), tensor);
  for (std::size_t axis = 0; axis < shape.size() && border != Border::constant; ++axis) {
    detail::extend_border(result, part(axis + 1), axis, starts[axis], tensor.shape()[axis], border);
  }
  return result;
}

}  // namespace pleat::kernels
