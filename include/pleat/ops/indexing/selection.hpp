// Operators whose results have a size that depends on values: NonZero, Compress and Unique.
#pragma once

#include "pleat/kernels/complex.hpp"
#include "pleat/kernels/masks.hpp"
#include "pleat/kernels/order.hpp"
#include "pleat/kernels/places.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {
namespace detail {

// How many elements of `type` are not zero, if that is known and it has at most `limit` elements.
inline Dim nonzero_count(Type type, Dim limit) {
  if (type.count() == 0) return 0;
  if (type.elements() == nullptr || !provably_at_most(type.count(), limit)) return {};
  std::int64_t count = 0;
  for (const Dim element : *type.elements()) {
    if (element == 0) continue;
    if (!provably_different(element, 0)) return {};
    ++count;
  }
  return count;
}

// How many slices or elements there are to select from.
inline Dim selection_length(Type type, std::optional<std::int64_t> axis) {
  if (!axis) return type.count();
  const auto along = wrap_index(*axis, type.rank());
  return along ? type[*along] : Dim();
}

// The type of some of the slices of operand 0 along `axis`, or of some of its elements if there is no axis.
inline Type selection_type(Inference& in, std::optional<std::int64_t> axis, Dim count) {
  if (!axis) return in.types().tensor(in[0].dtype(), {count});
  if (!in[0].has_rank()) return in.types().tensor(in[0].dtype());
  const auto along = axis_among(in, *axis, in[0].rank());
  if (!along) return {};
  auto dims = to<Dims>(in[0].dims());
  dims[*along] = count;
  return in.types().tensor(in[0].dtype(), dims);
}

// The tensor to select from, and its axis.
inline std::pair<Tensor, std::size_t> selection_source(const Tensor& tensor, std::optional<std::int64_t> axis) {
  if (axis) return {tensor, *wrap_index(*axis, tensor.rank())};
  return {tensor.reshaped({tensor.count()}), 0};
}

}  // namespace detail

/// The coordinates of the elements that are not zero. As in NumPy, the zero of strings is the empty one.
struct NonZero {
  static constexpr Signature signature{.name = "NonZero", .versions = since(9), .data_dependent = true};

  // For a scalar the specification has no rows, and onnxruntime has one.
  Type infer(Inference& in) const {
    const Dim rows = in[0].rank() > 0 ? Dim(to_signed(in[0].rank())) : Dim();
    return in.types().tensor(DType::i64, {rows, detail::nonzero_count(in[0], in[0].count())});
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in[0].rank() == 0) return decline("runtimes disagree on the coordinates of a scalar");
    return kernels::nonzero_coordinates(kernels::is_castable(in[0].dtype()) ? in[0] : kernels::nonzero_flags(in[0]));
  }
};

/// The slices along an axis, or else the elements, for which a condition holds.
struct Compress {
  static constexpr Signature signature{
      .name = "Compress", .versions = since(9), .inputs = {2}, .data_dependent = true, .moves = 1};
  std::optional<std::int64_t> axis{};
  static constexpr auto fields(auto list) { return list(field("axis", &Compress::axis)); }

  Type infer(Inference& in) const {
    require_element_type(in, 1, DType::boolean);
    const Dim length = detail::selection_length(in[0], axis);
    return detail::selection_type(in, axis, detail::nonzero_count(in[1], length));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in[1].rank() != 1) return decline("the condition is not a list");
    const auto [source, along] = detail::selection_source(in[0], axis);
    const Tensor chosen = kernels::nonzero_coordinates(in[1]);
    const Span<std::int64_t> positions = chosen.values<std::int64_t>();
    if (!positions.empty() && positions.back() >= source.shape()[along]) return decline("the condition is too long");
    return kernels::take_along(source, positions, along);
  }
};

/// The distinct slices along an axis, or else elements; where each first occurs; which each slice is; and how often
/// each occurs.
struct Unique {
  static constexpr Signature signature{
      .name = "Unique", .versions = since(11), .outputs = {1, 4}, .data_dependent = true};
  std::optional<std::int64_t> axis{};
  std::int64_t sorted = 1;
  static constexpr auto fields(auto list) {
    return list(field("axis", &Unique::axis), field("sorted", &Unique::sorted));
  }

  Type infer(Inference& in) const {
    const Dim length = detail::selection_length(in[0], axis);
    const Type list = in.types().ranked(DType::i64, 1);
    return in.results({detail::selection_type(in, axis, {}), list, in.types().tensor(DType::i64, {length}), list});
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (!is_flag(sorted)) return decline("sorted is neither 0 nor 1");
    if (axis && in[0].count() == 0) return decline("empty slices cannot be told apart");
    const auto [source, along] = detail::selection_source(in[0], axis);
    // Complex numbers have no order, but are equal if their parts are.
    const Ints& shape = source.shape();
    const bool by_parts = is_complex(source.dtype()) && sorted == 0;
    const Tensor compared = by_parts ? kernels::complex_parts(source, {extent(shape, 0, along), shape[along],
                                                                       2 * extent(shape, along + 1, shape.size())})
                                     : source;
    const Result<kernels::SliceGroups> found = kernels::group_slices(compared, by_parts ? 1 : along, sorted == 1);
    if (!found) return found.failure();
    return Tensors{kernels::take_along(source, found->firsts, along), Tensor::vector<std::int64_t>(found->firsts),
                   Tensor::vector<std::int64_t>(found->groups), Tensor::vector<std::int64_t>(found->counts)};
  }
};

}  // namespace pleat::onnx
