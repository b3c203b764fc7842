// The operators that call loop kernels. Their domain is `pleat`.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ir/builder.hpp"
#include "pleat/ir/kernel_function.hpp"
#include "pleat/kernels/cast.hpp"
#include "pleat/loops/evaluate.hpp"
#include "pleat/ops/core.hpp"

namespace pleat::core {
namespace detail {

// For each result, the input that it overwrites, or -1 if it is allocated.
inline bool are_valid_places(Span<std::int64_t> places, std::size_t input_count) {
  HashSet<std::int64_t> seen;
  return std::ranges::all_of(places, [&](std::int64_t place) {
    return place == -1 || (place >= 0 && place < to_signed(input_count) && seen.insert(place).second);
  });
}

// The type less what says nothing about a buffer: its tracked elements, and the symbols that only stand for unknowns.
inline Type as_buffer_type(TypeTable& types, Type type) {
  if (type.as<TensorType>() == nullptr) return type;
  TensorType tensor = *type.as<TensorType>();
  tensor.elements.reset();
  return map_dims(types, types.get(std::move(tensor)), [](Dim dim) {
    return substitute(dim, [](const Atom& symbol) { return symbol.name.empty() ? Dim() : symbol.alone; });
  });
}

// The types that the callee asks of the outputs that are allocated.
inline Result<Type> allocated_types(Inference& in, const FunctionType& callee, Span<Type> inputs, std::size_t count) {
  if (!callee.parameters) return in.types().tuple(std::vector<Type>(count));
  const Span<Type> parameters = *callee.parameters;
  if (parameters.size() != inputs.size() + count) {
    return decline("the kernel has ", parameters.size(), " parameters, but the call has ", inputs.size(),
                   " inputs and ", count, " new outputs");
  }
  const FunctionType split{to<std::vector<Type>>(parameters.first(inputs.size())),
                           in.types().tuple(parameters.subspan(inputs.size()))};
  return result_of_call(in.types(), split, inputs);
}

inline Type infer_kernel_call(Inference& in, Span<std::int64_t> places) {
  const auto* callee = in[0].as<FunctionType>();
  if (callee == nullptr || in.operand(0).global == nullptr || in.operand(0).global->body) {
    return in.invalid("the callee is not the name of a kernel or of an external function");
  }
  if (!in.operand(1).is_tuple_literal) return in.invalid("the inputs are not written as a tuple");
  if (in.type_arguments().size() != 1)
    return in.invalid("it takes one type argument, not ", in.type_arguments().size());
  const Type stated = in.type_arguments().front();
  const Span<Type> inputs = pleat::detail::fields_of(in[1]);
  const Span<Type> outputs = in.result_count() == 1 ? Span<Type>(&stated, 1) : pleat::detail::fields_of(stated);
  const auto is_plain_tensor = [](Type type) {
    return type.as<TensorType>() != nullptr && (type.elements() == nullptr || type.elements()->empty());
  };
  if (outputs.size() != in.result_count() || !std::ranges::all_of(outputs, is_plain_tensor)) {
    return in.invalid("the type argument is not a tensor, or a tuple of tensors with one for each result");
  }
  if (places.size() != outputs.size() || !are_valid_places(places, inputs.size())) {
    return in.invalid("`overwrites` must give, for each result, -1 or an input of its own");
  }
  const Result<Type> allocated = allocated_types(in, *callee, inputs, to_index(std::ranges::count(places, -1)));
  if (!allocated) return in.invalid(allocated.reason());
  auto next = pleat::detail::fields_of(*allocated).begin();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Type derived = as_buffer_type(in.types(), places[i] < 0 ? *next++ : inputs[to_index(places[i])]);
    if (!is_base_of(in.types(), derived, outputs[i]))
      return in.invalid("output ", i, " does not have the type that the kernel gives it");
  }
  return stated;
}

// A scalar as a tensor of rank 0; absent for a value that is neither a scalar nor a tensor.
template <class Delay>
Tensor as_argument(const Value& value) {
  const auto* scalar = value.as<ScalarValue>();
  if (scalar == nullptr || !kernels::is_castable(scalar->dtype)) return value.tensor();
  return kernels::cast<Delay>(visit(scalar->number, [](const auto& number) { return Tensor::scalar(number); }),
                              scalar->dtype);
}

// Runs a kernel within the call's budgets, and gives the buffers that are the call's results.
template <class Delay>
Result<Value> run_kernel(const Execution& in, const loops::KernelPtr& kernel, Span<Value> inputs,
                         Span<std::int64_t> places, std::vector<Ints> output_shapes) {
  std::vector<Tensor> arguments;
  arguments.reserve(inputs.size());
  for (const Value& input : inputs) arguments.push_back(as_argument<Delay>(input));
  const auto spend = [&](std::int64_t steps) { return !in.charge(steps); };
  const auto buffers = loops::evaluate<Delay>(
      kernel, arguments, {std::move(output_shapes), spend, in.max_tensor_bytes(), in.preparations()});
  if (!buffers) return buffers.failure();
  Values results;
  std::size_t next = inputs.size();
  for (const std::int64_t place : places) {
    const std::size_t position = place < 0 ? next++ : to_index(place);
    if (position >= buffers->size()) return decline("the kernel has too few outputs");
    results.emplace_back((*buffers)[position]);
    if (contradicts(in.type(results.size() - 1), in.types().of((*buffers)[position]))) {
      return decline("output ", results.size() - 1, " does not have the stated type");
    }
  }
  return as_one_value(std::move(results));
}

template <class Delay>
Result<Value> execute_kernel_call(const Execution& in, Span<std::int64_t> places) {
  const auto* callee = in.operands()[0].as<FunctionValue>();
  const Values* inputs = in.operands()[1].items(ListValue::Kind::tuple);
  if (callee == nullptr || !callee->kernel) return decline("the callee is not a kernel");
  if (inputs == nullptr || places.size() != in.result_count() || !are_valid_places(places, inputs->size())) {
    return decline("the inputs and outputs do not match");
  }
  std::vector<Ints> shapes;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto shape = in.type(i).static_shape();
    if (!shape || in.type(i).dtype() == DType::unknown)
      return decline("the type of output ", i, " is not known in full");
    if (places[i] < 0) shapes.push_back(*shape);
  }
  return run_kernel<Delay>(in, callee->kernel, *inputs, places, std::move(shapes));
}

}  // namespace detail

/// `call_kernel[T](@kernel, (inputs))`. It allocates the outputs that `T` describes, a tensor for one result and else
/// a tuple of them, and passes them after the inputs.
struct CallKernel {
  static constexpr Signature signature{
      .name = "call_kernel", .domain = domain, .inputs = {2}, .outputs = {1, variadic}};

  static Type infer(Inference& in) { return detail::infer_kernel_call(in, Ints(in.result_count(), -1)); }

  template <class Delay = void>
  Result<Value> execute(const Execution& in) const {
    return detail::execute_kernel_call<Delay>(in, Ints(in.result_count(), -1));
  }
};

/// `CallKernel` for a kernel that leaves some results in its inputs. The operands keep their values for other readers.
struct CallKernelInPlace {
  static constexpr Signature signature{
      .name = "call_kernel_in_place", .domain = domain, .inputs = {2}, .outputs = {1, variadic}};
  /// For each result, the input that holds it, or -1 if it is allocated and passed after the inputs.
  Ints overwrites{};
  static constexpr auto fields(auto list) { return list(field("overwrites", &CallKernelInPlace::overwrites)); }

  Type infer(Inference& in) const {
    if (std::ranges::all_of(overwrites, [](std::int64_t place) { return place == -1; }))
      return in.invalid("it overwrites no input");
    return detail::infer_kernel_call(in, overwrites);
  }

  template <class Delay = void>
  Result<Value> execute(const Execution& in) const {
    return detail::execute_kernel_call<Delay>(in, overwrites);
  }
};

/// The two operators that call kernels. `onnx::operators` includes them.
inline constexpr OperatorSet<CallKernel, CallKernelInPlace> kernel_operators{};

/// Adds a call of `kernel` whose result has the type `outputs`: a tensor, or a tuple of several. With `overwrites` it
/// is a `CallKernelInPlace`.
inline NodeId call_kernel(Builder& builder, FunctionId kernel, Span<NodeId> inputs, Type outputs,
                          Ints overwrites = {}) {
  const std::size_t count = outputs.as<TupleType>() != nullptr ? outputs.as<TupleType>()->fields.size() : 1;
  Call call = overwrites.empty() ? builder.call_of(CallKernel{}, count)
                                 : builder.call_of(CallKernelInPlace{std::move(overwrites)}, count);
  call.type_arguments = builder.types().tuple({outputs});
  return builder.add(std::move(call), {builder.add(Global{kernel}), builder.tuple(inputs)});
}

}  // namespace pleat::core

PLEAT_END_HEADER
