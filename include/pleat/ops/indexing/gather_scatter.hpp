// Reading and writing at places that an index tensor names: GatherElements, GatherND and the Scatter operators.
#pragma once

#include "pleat/kernels/scatter.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {
namespace detail {

// Operand 1 names elements of operand 0 along `axis`.
inline void check_element_indices(Inference& in, std::int64_t axis) {
  require_indices(in, 1);
  if (!in[0].has_rank()) return;
  require_rank_of(in, 1, in[0].rank());
  const auto along = axis_among(in, axis, in[0].rank());
  for (std::size_t i = 0; i < in[1].rank(); ++i) {
    if (i != along && provably_less(in[0][i], in[1][i])) in.invalid("the indices outgrow the data along axis ", i);
  }
}

// The dims of the slices of operand 0 that the tuples of operand 1 name, if their number is known.
inline std::optional<Dims> tuple_slice_dims(Inference& in, std::int64_t batch_dims) {
  require_indices(in, 1);
  if (!in[0].has_rank() || !in[1].has_rank()) return std::nullopt;
  if (batch_dims < 0 || batch_dims >= to_signed(std::min(in[0].rank(), in[1].rank()))) {
    in.invalid("the data and the indices need more axes than the batch has");
    return std::nullopt;
  }
  const auto length = in[1].dims().back().literal();
  if (!length) return std::nullopt;
  if (*length < 0 || *length > to_signed(in[0].rank()) - batch_dims) {
    in.invalid("an index names more axes than the data has");
    return std::nullopt;
  }
  auto dims = to<Dims>(in[1].dims().first(in[1].rank() - 1));
  dims.insert(dims.end(), in[0].dims().begin() + batch_dims + *length, in[0].dims().end());
  return dims;
}

}  // namespace detail

/// For each index, the element that it names along an axis.
struct GatherElements {
  static constexpr Signature signature{.name = "GatherElements", .versions = since(11), .inputs = {2}, .moves = 1};
  std::int64_t axis = 0;
  static constexpr auto fields(auto list) { return list(field("axis", &GatherElements::axis)); }

  Type infer(Inference& in) const {
    detail::check_element_indices(in, axis);
    if (!in[1].has_rank() && in[0].has_rank()) return in.types().ranked(in[0].dtype(), in[0].rank());
    return in.types().like(in[1], in[0].dtype());
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto places = kernels::element_places(in[0].shape(), in[1], *wrap_index(axis, in[0].rank()));
    if (!places) return places.failure();
    return kernels::take(in[0], *places);
  }
};

/// For each tuple of indices, the slice that it names.
struct GatherND {
  static constexpr Signature signature{.name = "GatherND", .versions = since(11), .inputs = {2}, .moves = 1};
  std::int64_t batch_dims = 0;
  static constexpr auto fields(auto list) { return list(field("batch_dims", &GatherND::batch_dims)); }

  Type infer(Inference& in) const {
    const auto dims = detail::tuple_slice_dims(in, batch_dims);
    return dims ? in.types().tensor(in[0].dtype(), *dims) : in.types().tensor(in[0].dtype());
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Ints& shape = in[0].shape();
    if (!std::equal(shape.begin(), shape.begin() + batch_dims, in[1].shape().begin())) {
      return decline("the batch sizes differ");
    }
    const auto places = kernels::tuple_places(shape, in[1], to_index(batch_dims));
    if (!places) return places.failure();
    return kernels::take(in[0], *places);
  }
};

/// What the Scatter operators share. Their operands are the data, the indices and the updates.
struct ScatterBase {
  std::string reduction = "none";

  /// What `reduction` names, if anything.
  std::optional<kernels::Update> update() const {
    return named_case<kernels::Update>(reduction, {"none", "add", "mul", "max", "min"});
  }

 protected:
  Type result_type(Inference& in, const std::optional<Dims>& update_dims) const {
    if (!update()) return in.invalid("there is no reduction ", in_quotes(reduction));
    if (in[0].dtype() != DType::unknown) require_element_type(in, 2, in[0].dtype());
    if (update_dims) {
      require_rank_of(in, 2, update_dims->size());
      for (std::size_t i = 0; i < update_dims->size(); ++i) unify(in, (*update_dims)[i], in[2][i]);
    }
    return in.types().like(in[0]);
  }

  template <class = void>
  Evaluated apply(const Evaluation& in, const Result<kernels::Places>& places) const {
    if (!places) return places.failure();
    return only_result(kernels::scatter(in[0], *places, in[2], *update()));
  }
};

/// Updates the elements that indices name along an axis.
struct ScatterElements : ScatterBase {
  static constexpr Signature signature{.name = "ScatterElements", .versions = since(11), .inputs = {3}};
  std::int64_t axis = 0;
  static constexpr auto fields(auto list) {
    return list(field("axis", &ScatterElements::axis), field("reduction", &ScatterElements::reduction));
  }

  Type infer(Inference& in) const {
    detail::check_element_indices(in, axis);
    return result_type(in, in[1].has_rank() ? std::optional(to<Dims>(in[1].dims())) : std::nullopt);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    return apply(in, kernels::element_places(in[0].shape(), in[1], *wrap_index(axis, in[0].rank())));
  }
};

/// The name of ScatterElements before opset 11.
struct Scatter : ScatterElements {
  static constexpr Signature signature{.name = "Scatter", .versions = {9, 10}, .inputs = {3}};
};

/// Updates the slices that tuples of indices name.
struct ScatterND : ScatterBase {
  static constexpr Signature signature{.name = "ScatterND", .versions = since(11), .inputs = {3}};
  static constexpr auto fields(auto list) { return list(field("reduction", &ScatterND::reduction)); }

  Type infer(Inference& in) const { return result_type(in, detail::tuple_slice_dims(in, 0)); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    return apply(in, kernels::tuple_places(in[0].shape(), in[1]));
  }
};

}  // namespace pleat::onnx
