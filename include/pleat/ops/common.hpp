// What the ONNX operator families share: versions, and checks of axes, element types and shapes.
#pragma once

#include "pleat/ir/operator_set.hpp"

namespace pleat::onnx {

/// The oldest opset of the default domain whose operators pleat knows.
inline constexpr int oldest_opset = 7;
/// The newest one. Operators of other opsets pass through untouched.
inline constexpr int newest_opset = 27;

/// The versions of an operator that exists from opset `first` on.
constexpr Versions since(int first) { return {std::max(first, oldest_opset), newest_opset}; }

/// The positions that `axes` name in a tensor of rank `rank`; nothing if one is out of range or named twice.
inline std::optional<Ints> wrap_axes(Span<std::int64_t> axes, std::size_t rank) {
  Ints wrapped;
  for (const std::int64_t axis : axes) {
    const auto position = wrap_index(axis, rank);
    if (!position || std::ranges::find(wrapped, to_signed(*position)) != wrapped.end()) {
      return std::nullopt;
    }
    wrapped.push_back(to_signed(*position));
  }
  return wrapped;
}

/// The axes `[first, last)`.
inline Ints axes_between(std::size_t first, std::size_t last) {
  Ints axes;
  for (std::size_t axis = first; axis < last; ++axis) axes.push_back(to_signed(axis));
  return axes;
}

/// The element type of operands `[first, last)`, as far as known. The call is invalid if they differ.
inline DType common_dtype(Inference& in, std::size_t first = 0, std::size_t last = variadic) {
  DType common = DType::unknown;
  for (std::size_t i = first; i < std::min(last, in.size()); ++i) {
    const DType dtype = in[i].dtype();
    if (common == DType::unknown) common = dtype;
    if (dtype != DType::unknown && dtype != common)
      in.invalid("operands of type ", common, " and ", dtype, " are mixed");
  }
  return common;
}

/// Makes the call invalid if operand `i` is known not to hold 32-bit or 64-bit signed integers.
inline void require_indices(Inference& in, std::size_t i) {
  const DType dtype = in[i].dtype();
  if (dtype != DType::unknown && dtype != DType::i64 && dtype != DType::i32) {
    in.invalid("operand ", i, " holds ", dtype, ", not indices");
  }
}

/// The better known of two dims that must be equal. The call is invalid if they differ.
inline Dim unify(Inference& in, Dim a, Dim b) {
  if (provably_different(a, b)) in.invalid("sizes that must be equal differ");
  return !a.is_known() || b.literal() ? b : a;
}

/// The shape that two shapes broadcast to. The call is invalid if they cannot.
inline Dims broadcast_shapes(Inference& in, Span<Dim> a, Span<Dim> b) {
  if (a.size() < b.size()) std::swap(a, b);
  auto result = to<Dims>(a);
  for (std::size_t i = 0; i < b.size(); ++i) {
    Dim& dim = result[a.size() - b.size() + i];
    if (dim.literal() && b[i].literal() && !(dim == b[i] || dim == 1 || b[i] == 1)) {
      in.invalid("sizes ", dim.offset(), " and ", b[i].offset(), " do not broadcast");
    }
    dim = broadcast(dim, b[i]);
  }
  return result;
}

/// A list of integers that older opsets give as `attribute` and newer ones, from `moved_in` on, as operand `i`.
struct IntsArgument {
  /// False if the call leaves the list out.
  bool given = false;
  /// The values, if their number is known. Single ones may be unknown.
  std::optional<Dims> values;

  /// Reads the list from wherever the call's version has it. The other place makes the call invalid.
  IntsArgument(Inference& in, std::size_t i, int moved_in, const std::optional<Ints>& attribute)
      : given(in.has(i) || attribute) {
    if (in.version() < moved_in ? in.has(i) : attribute.has_value()) in.invalid("an argument is not of this opset");
    require_indices(in, i);
    if (in[i].rank() > 1) in.invalid("operand ", i, " is not a list");
    values = attribute ? to<Dims>(*attribute) : in.elements(i);
  }
  /// The values, if all are literals.
  std::optional<Ints> ints() const { return values ? literals(*values) : std::nullopt; }
};

}  // namespace pleat::onnx
