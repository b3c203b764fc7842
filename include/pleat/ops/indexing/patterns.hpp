// Operators that make regular patterns: Trilu, EyeLike and OneHot.
#pragma once

#include "pleat/kernels/masks.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// Keeps the upper or lower triangle of each matrix, and zeroes the rest.
struct Trilu {
  static constexpr Signature signature{.name = "Trilu", .versions = since(14), .inputs = {1, 2}};
  std::int64_t upper = 1;
  static constexpr auto fields(auto list) { return list(field("upper", &Trilu::upper)); }

  Type infer(Inference& in) const {
    require_element_type(in, 1, DType::i64);
    require_count(in, 1, 1);
    if (in[0].has_rank() && in[0].rank() < 2) return in.invalid("the operand holds no matrices");
    return in.types().like(in[0]);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in.dtype() == DType::string || in.dtype() == DType::f8e8m0) return decline(in.dtype(), " has no zero");
    return kernels::triangle(in[0], in.has(1) ? in.ints(1)->front() : 0, upper != 0);
  }
};

/// A matrix of the operand's shape with ones on one diagonal.
struct EyeLike {
  static constexpr Signature signature{.name = "EyeLike", .versions = since(9)};
  std::optional<std::int64_t> dtype{};
  std::int64_t k = 0;
  static constexpr auto fields(auto list) { return list(field("dtype", &EyeLike::dtype), field("k", &EyeLike::k)); }

  Type infer(Inference& in) const {
    require_rank_of(in, 0, 2);
    return in.types().tensor(dtype ? dtype_from_number(*dtype) : in[0].dtype(), {in[0][0], in[0][1]});
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (!is_number(in.dtype()) && in.dtype() != DType::boolean) return decline("it cannot make ", in.dtype());
    return kernels::eye(in.dtype(), in[0].shape()[0], in[0].shape()[1], k);
  }
};

/// Adds an axis along which the position that each index names holds one value, and all others another.
struct OneHot {
  static constexpr Signature signature{.name = "OneHot", .versions = since(9), .inputs = {3}};
  std::int64_t axis = -1;
  static constexpr auto fields(auto list) { return list(field("axis", &OneHot::axis)); }

  Type infer(Inference& in) const {
    require_real(in, 0);
    require_real(in, 1);
    require_count(in, 1, 1);
    require_rank_of(in, 2, 1);
    require_count(in, 2, 2);
    if (!in[0].has_rank() || !in.problem().empty()) return in.types().tensor(in[2].dtype());
    const auto along = axis_among(in, axis, in[0].rank() + 1);
    if (!along) return {};
    auto dims = to<Dims>(in[0].dims());
    dims.insert(dims.begin() + *along, depth(in));
    return in.types().tensor(in[2].dtype(), dims);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Result<Tensor> indices = kernels::whole_numbers(in[0]);
    if (!indices) return indices.failure();
    const auto is_negative = [](std::int64_t index) { return index < 0; };
    if (in.version() < 11 && std::ranges::any_of(indices->values<std::int64_t>(), is_negative)) {
      return decline("runtimes disagree on negative indices before opset 11");
    }
    return kernels::one_hot(*indices, in[2], in.shape(), *wrap_index(axis, in[0].rank() + 1));
  }

 private:
  static Dim depth(Inference& in) {
    if (!is_floating(in[1].dtype())) return in.scalar(1);
    const auto values = short_reals(in.constant(1));
    return values && std::abs(values->front()) < 0x1p63 ? Dim(static_cast<std::int64_t>(values->front())) : Dim();
  }
};

}  // namespace pleat::onnx
