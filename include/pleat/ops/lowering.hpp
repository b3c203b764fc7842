// Composite operators, which are evaluated by running simpler ones.
#pragma once

#include "pleat/kernels/cast.hpp"
#include "pleat/kernels/reduce.hpp"
#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// Runs the steps of one composite call, all in the carrier type of its first operand. After the first failure every
/// step gives an absent tensor, so a formula needs no checks between its steps. `Delay` only defers instantiation.
template <class Delay = void>
class Lowering {
 public:
  /// The steps of `call`, whose operands hold real numbers.
  explicit Lowering(const Evaluation& call) : call_(call), carrier_(kernels::carrier_of(call[0].dtype())) {}

  /// The type in which the steps compute.
  DType carrier() const { return carrier_; }
  /// Operand `i`, which must be given, widened to the carrier.
  Tensor operator[](std::size_t i) const { return call_[i].dtype() == carrier_ ? call_[i].resident() : widened(call_[i].resident()); }
  /// Operand `i`, which holds a value for each channel, shaped to broadcast along axis 1 of a tensor of rank `rank`.
  Tensor per_channel(std::size_t i, std::size_t rank) const {
    Ints shape(std::max<std::size_t>(rank, 2) - 1, 1);
    shape[0] = call_[i].count();
    return (*this)[i].reshaped(shape);
  }
  /// `tensor` in the carrier type.
  Tensor widened(const Tensor& tensor) const { return tensor ? kernels::cast<Delay>(tensor, carrier_) : tensor; }
  /// A scalar of the carrier type.
  Tensor constant(double value) const { return widened(Tensor::scalar(value)); }

  /// The first result of `op`, as of the newest opset.
  template <class Op, class... Operands>
  Tensor operator()(const Op& op, const Operands&... operands) {
    return run(definition_of<Op>, attributes_of(op), {operands...});
  }
  /// `tensor` reduced along `axes`, which are not negative and keep size 1.
  Tensor reduce(kernels::Reduction reduction, const Tensor& tensor, Span<std::int64_t> axes) {
    return failure_ ? Tensor() : value_of(kernels::reduce<Delay>(reduction, tensor, axes, call_.is_wary()));
  }
  /// The same elements under another shape.
  Tensor reshape(const Tensor& tensor, Span<std::int64_t> shape) const {
    return failure_ ? Tensor() : tensor.reshaped(shape);
  }
  /// A view whose axis `i` is axis `order[i]` of `tensor`.
  Tensor transpose(const Tensor& tensor, Span<std::int64_t> order) const {
    return failure_ ? Tensor() : tensor.transposed(order);
  }

  /// True once a step has failed. Ask before handing a step's result to a kernel.
  bool has_failed() const { return failure_.has_value(); }
  /// Declines the call, unless a step has failed before. Write `return g.decline(...)`.
  Tensor decline(std::string_view reason) {
    if (!failure_) failure_ = Failure{std::string(reason)};
    return {};
  }
  /// Declines the call if it is wary: see `Doubts`.
  void doubt(std::string_view reason) {
    if (call_.is_wary()) decline(reason);
  }
  /// Declines a wary call if `test(double)` holds for an element of `tensor`, which holds floats or doubles.
  template <class Test>
  void decline_if_any(const Tensor& tensor, Test test, std::string_view reason) {
    if (failure_ || !call_.is_wary()) return;
    const Tensor dense = kernels::without_repeats(tensor).dense();
    const bool found = kernels::with_float_carrier(
        dense.dtype(), [&]<class T>(std::type_identity<T>) { return std::ranges::any_of(dense.values<T>(), test); });
    if (found) decline(reason);
  }

  /// The call's results, each rounded once to its inferred type and given its inferred shape; or the first failure.
  Evaluated finish(Tensors results) const {
    if (failure_) return *failure_;
    while (results.size() > call_.result_count()) results.pop_back();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].dtype() != call_.dtype(i)) results[i] = kernels::cast<Delay>(results[i], call_.dtype(i));
      if (const Ints shape = call_.shape(i); results[i].shape() != shape) results[i] = results[i].reshaped(shape);
    }
    return results;
  }

 private:
  Tensor run(const OperatorDefinition& op, const Attributes& attributes, Span<Tensor> operands) {
    if (failure_) return {};
    const Evaluated results =
        run_evaluate(op, newest_opset, attributes, operands, 1, call_.types(), call_.memo(), call_.doubts());
    return results ? results->front() : decline(results.reason());
  }

  Tensor value_of(const Result<Tensor>& result) { return result ? *result : decline(result.reason()); }

  const Evaluation& call_;
  DType carrier_;
  std::optional<Failure> failure_;
};

/// True for infinities and NaN: a test for `Lowering::decline_if_any`.
inline constexpr auto is_not_finite = [](double value) { return !std::isfinite(value); };

/// Gives `evaluate` to an operator `Op` that has `Tensors lower(auto& g, const Evaluation& in) const`, where `g` is a
/// `Lowering`. The results need only have the right elements in row-major order. If all are empty, it is not called.
template <class Op>
struct Composite {
  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    Tensors empty;
    for (std::size_t i = 0; i < in.result_count() && in.type(i).count() == 0 && in.dtype(i) != DType::unknown; ++i) {
      empty.push_back(NewTensor(in.dtype(i), in.shape(i)));
    }
    if (empty.size() == in.result_count()) return empty;
    Lowering<Delay> g(in);
    return g.finish(static_cast<const Op&>(*this).lower(g, in));
  }
};

/// The `work` of a call that takes `steps` for each element of its first result.
inline std::int64_t work_per_element(const Evaluation& in, Dim steps) {
  return (in.type().count() * steps).literal().value_or(INT64_MAX);
}

/// The `work` of `turns` of a loop whose body is some steps of a `Lowering`, apart from their elements.
constexpr std::int64_t work_of_turns(std::int64_t turns) { return saturating_multiply(turns, 10'000); }

}  // namespace pleat::onnx
