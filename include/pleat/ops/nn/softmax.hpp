// Softmax, LogSoftmax and Hardmax.
#pragma once

#include "pleat/kernels/softmax.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/math/comparison.hpp"
#include "pleat/ops/math/functions.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/reduction/ranking.hpp"

namespace pleat::onnx {

/// What the softmaxes share. They work along `axis`, by default the last. Before opset 13 they work along all axes from
/// `axis` on, taken as one, and the default is 1.
struct AlongAxis {
  std::optional<std::int64_t> axis{};
  static constexpr auto fields(auto list) { return list(field("axis", &AlongAxis::axis)); }

  Type infer(Inference& in) const {
    if (in[0].has_rank()) axis_among(in, first_axis(in.version()), in[0].rank());
    return in.types().like(in[0], float_dtype(in));
  }

 protected:
  // The operand's shape as three axes, of which the middle one is worked along.
  Ints lanes(const Evaluation& in) const {
    const Ints& shape = in[0].shape();
    const std::size_t first = *wrap_index(first_axis(in.version()), shape.size());
    const std::size_t last = in.version() < 13 ? shape.size() : first + 1;
    return {extent(shape, 0, first), extent(shape, first, last), extent(shape, last, shape.size())};
  }

  // The lanes less their maxima, so that no exponential overflows.
  Tensor shifted(auto& g, const Evaluation& in) const {
    const Tensor x = g.reshape(g[0], lanes(in)).resident();
    return g(Sub{}, x, g.reduce(kernels::Reduction::max, x, {1}));
  }

 private:
  std::int64_t first_axis(int version) const { return axis.value_or(version < 13 ? 1 : -1); }
};

/// Exponentials divided by their sum.
struct Softmax : AlongAxis, Composite<Softmax> {
  static constexpr Signature signature{.name = "Softmax", .versions = since(1)};

  Tensors lower(auto& g, const Evaluation& in) const {
    if (const Ints shape = lanes(in); shape[2] == 1 && g.carrier() == DType::f32) {
      if (const Tensor rows = kernels::softmax_of_rows(g[0], shape[1])) return rows;
    }
    const Tensor powers = g(Exp{}, shifted(g, in));
    return g(Div{}, powers, g.reduce(kernels::Reduction::sum, powers, {1}));
  }
};

/// The logarithm of Softmax.
struct LogSoftmax : AlongAxis, Composite<LogSoftmax> {
  static constexpr Signature signature{.name = "LogSoftmax", .versions = since(1)};

  Tensors lower(auto& g, const Evaluation& in) const {
    const Tensor x = shifted(g, in);
    return g(Sub{}, x, g.reduce(kernels::Reduction::log_sum, g(Exp{}, x), {1}));
  }
};

/// 1 at the first greatest element, and 0 elsewhere.
struct Hardmax : AlongAxis, Composite<Hardmax> {
  static constexpr Signature signature{.name = "Hardmax", .versions = since(1)};

  Tensors lower(auto& g, const Evaluation& in) const {
    const Ints shape = lanes(in);
    NewTensor positions(DType::i64, {shape[1], 1});
    std::iota(positions.data<std::int64_t>(), positions.data<std::int64_t>() + shape[1], std::int64_t{0});
    ArgMax greatest;
    greatest.axis = 1;
    return g(Equal{}, g(greatest, g.reshape(g[0], shape)), positions);
  }
};

}  // namespace pleat::onnx
