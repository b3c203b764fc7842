// Operators that find the greatest or least elements: ArgMax, ArgMin and TopK.
#pragma once

#include "pleat/kernels/order.hpp"
#include "pleat/kernels/places.hpp"
#include "pleat/ops/reduction/shapes.hpp"

namespace pleat::onnx {

/// What ArgMax and ArgMin share.
template <bool Largest>
struct ArgExtreme {
  std::int64_t axis = 0;
  std::int64_t keepdims = 1;
  std::int64_t select_last_index = 0;
  static constexpr auto fields(auto list) {
    return list(field("axis", &ArgExtreme::axis), field("keepdims", &ArgExtreme::keepdims),
                field("select_last_index", &ArgExtreme::select_last_index));
  }

  Type infer(Inference& in) const {
    require_real(in, 0);
    if (in[0].rank() == 0 || !is_flag(keepdims) || has_disputed_shape(in[0], {axis})) {
      return in.types().tensor(DType::i64);
    }
    const auto along = axis_among(in, axis, in[0].rank());
    if (!along) return {};
    return in.types().tensor(DType::i64, reduced_dims(in[0].dims(), {to_signed(*along)}, keepdims == 1));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const std::size_t along = *wrap_index(axis, in[0].rank());
    if (in[0].shape()[along] == 0) return decline("there is no element to choose");
    const Result<Tensor> positions = kernels::top_positions(in[0], along, 1, {Largest, select_last_index != 0});
    if (!positions) return positions.failure();
    return positions->reshaped(in.shape());
  }
};

/// The position of the greatest element along an axis.
struct ArgMax : ArgExtreme<true> {
  static constexpr Signature signature{.name = "ArgMax", .versions = since(1)};
};

/// The position of the least element along an axis.
struct ArgMin : ArgExtreme<false> {
  static constexpr Signature signature{.name = "ArgMin", .versions = since(1)};
};

/// The `k` greatest or least elements along an axis, and their positions.
struct TopK {
  static constexpr Signature signature{.name = "TopK", .versions = since(1), .inputs = {1, 2}, .outputs = {2}};
  std::int64_t axis = -1;
  std::optional<std::int64_t> k{};
  std::int64_t largest = 1;
  std::int64_t sorted = 1;
  static constexpr auto fields(auto list) {
    return list(field("axis", &TopK::axis), field("k", &TopK::k), field("largest", &TopK::largest),
                field("sorted", &TopK::sorted));
  }

  Type infer(Inference& in) const {
    require_real(in, 0);
    require_element_type(in, 1, DType::i64);
    require_count(in, 1, 1);
    const bool is_operand = in.version() >= 10;
    if (in.has(1) != is_operand || k.has_value() == is_operand) return in.invalid("k is not given as this opset asks");
    if (!in[0].has_rank()) return in.results({in.types().tensor(in[0].dtype()), in.types().tensor(DType::i64)});
    const auto along = axis_among(in, axis, in[0].rank());
    if (!along) return {};
    auto dims = to<Dims>(in[0].dims());
    dims[*along] = k ? Dim(*k) : in.scalar(1);
    if (provably_less(in[0][*along], dims[*along])) return in.invalid("k is greater than the size of the axis");
    return in.results({in.types().tensor(in[0].dtype(), dims), in.types().tensor(DType::i64, dims)});
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const std::size_t along = *wrap_index(axis, in[0].rank());
    const std::int64_t count = in.shape()[along];
    if (!is_flag(largest) || (sorted != 1 && count > 1)) return decline("the order of the results is not defined");
    const Result<Tensor> positions = kernels::top_positions(in[0], along, count, {largest == 1});
    if (!positions) return positions.failure();
    return Tensors{kernels::take(in[0], *kernels::element_places(in[0].shape(), *positions, along)), *positions};
  }
};

}  // namespace pleat::onnx
