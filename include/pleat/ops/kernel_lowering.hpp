// Operators that only say how they become a loop kernel.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/loops/builder.hpp"
#include "pleat/ops/call_kernel.hpp"

namespace pleat {

/// A kernel for one call, and the type that the call then has.
struct LoweredCall {
  loops::KernelPtr kernel;
  /// One for each of the kernel's outputs.
  std::vector<Type> outputs;
};

/// Gives `infer` and `execute` to an operator `Op` that has
///   void lower(loops::KernelBuilder& k, Span<loops::Buffer> inputs) const;
/// The inputs are declared already, with a size for each dim that is no literal. `lower` declares the outputs and adds
/// the statements, or calls `k.reject`. A call of the operator folds like any other, and no kernel enters the module.
template <class Op>
struct LoweredToKernel {
  /// The kernel for operands of these types, which are tensors of known element type and rank.
  Result<LoweredCall> lowered(TypeTable& types, Span<Type> operands) const {
    loops::KernelBuilder k;
    HashMap<Dim, Dim> sizes;
    HashMap<const Atom*, Dim> meanings;
    const auto size_for = [&](Dim dim) {
      if (dim.literal() || sizes.contains(dim)) return dim.literal() ? dim : sizes.at(dim);
      const Dim size =
          k.size(dim.symbol() != nullptr && !dim.symbol()->name.empty() ? dim.symbol()->name : "n").index();
      meanings[size.symbol()] = dim;
      return dim.is_known() ? sizes[dim] = size : size;
    };
    std::vector<loops::Buffer> inputs;
    for (const Type operand : operands) {
      if (!operand.has_rank()) return decline("operand ", inputs.size(), " is not a tensor of known rank");
      std::vector<loops::Expr> shape;
      for (const Dim dim : operand.dims()) shape.emplace_back(size_for(dim));
      inputs.push_back(k.buffer(str("in", inputs.size()), operand.dtype(), shape));
    }
    static_cast<const Op&>(*this).lower(k, inputs);
    const Result<loops::KernelPtr> kernel = k.finish();
    if (!kernel) return kernel.failure();
    LoweredCall call{*kernel, {}};
    for (const loops::Parameter& parameter : std::span(call.kernel->parameters()).subspan(inputs.size())) {
      const auto* output = std::get_if<loops::Buffer>(&parameter);
      if (output == nullptr) return decline("an output is a scalar");
      Dims dims;
      for (const Dim dim : (*output)->shape)
        dims.push_back(substitute(dim, [&](const Atom& size) { return meanings[&size]; }));
      call.outputs.push_back(types.tensor((*output)->dtype, dims));
    }
    return call;
  }

  /// The types of the kernel's outputs.
  Type infer(Inference& in) const {
    std::vector<Type> operands;
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (!in.has(i) || (!in[i].is_any() && in[i].as<TensorType>() == nullptr))
        return in.invalid("operand ", i, " is not a tensor");
      if (!in[i].has_rank() || in[i].dtype() == DType::unknown)
        return in.results(std::vector(in.result_count(), in.types().tensor(DType::unknown)));
      operands.push_back(in[i]);
    }
    const Result<LoweredCall> call = lowered(in.types(), operands);
    if (call && call->outputs.size() < in.result_count()) return in.invalid("the kernel has too few outputs");
    return call ? in.results(call->outputs) : in.invalid(call.reason());
  }

  /// Lowers the call for these very operands, and runs the kernel.
  template <class Delay = void>
  Result<Value> execute(const Execution& in) const {
    std::vector<Type> operands;
    operands.reserve(in.operands().size());
    for (const Value& operand : in.operands()) operands.push_back(type_of(in.types(), operand));
    const Result<LoweredCall> call = lowered(in.types(), operands);
    if (!call) return call.failure();
    return core::detail::run_kernel<Delay>(in, call->kernel, in.operands(), Ints(in.result_count(), -1), {});
  }
};

}  // namespace pleat

PLEAT_END_HEADER
