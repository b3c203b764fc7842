// Loop kernels as members of a module.
#pragma once

#include "pleat/ir/queries.hpp"

namespace pleat {

/// The type of a kernel, with new symbols of `context`. It is impure, because a kernel writes to its arguments.
inline Type kernel_type(Context& context, const loops::Kernel& kernel) {
  HashMap<const Atom*, Dim> symbols;
  const auto copied = [&](Dim dim) {
    return substitute(dim, [&](const Atom& symbol) {
      const auto [entry, is_new] = symbols.try_emplace(&symbol);
      if (is_new) entry->second = context.dims().symbol(symbol.name, symbol.bounds);
      return entry->second;
    });
  };
  const auto of_buffer = [&](const loops::Buffer& buffer) {
    Dims dims;
    for (const Dim dim : buffer->shape) dims.push_back(copied(dim));
    return context.types().tensor(buffer->dtype, dims);
  };
  const auto of_scalar = [&](const loops::ScalarParameter& scalar) {
    return context.types().get(PrimType{scalar.value.dtype(), copied(scalar.value.index())});
  };
  std::vector<Type> parameters;
  parameters.reserve(kernel.parameters().size());
  for (const loops::Parameter& parameter : kernel.parameters())
    parameters.push_back(visit(parameter, of_buffer, of_scalar));
  return context.types().get(FunctionType{std::move(parameters), context.types().tuple({}), false});
}

/// Adds `kernel` to the module as a private function.
inline FunctionId add_kernel(Module& module, std::string name, loops::KernelPtr kernel) {
  if (!kernel) fail("the kernel ", in_quotes(name), " is null");
  const Type type = kernel_type(module.context(), *kernel);
  return module.add_function({.name = std::move(name), .type = type, .kernel = std::move(kernel)});
}

/// True for a call of an operator whose first operand names a kernel or an external function.
inline bool is_kernel_call(const Module& module, NodeId id) {
  const NodeId callee = module[id].as<Call>() != nullptr ? module.operand(id, 0) : NodeId();
  const auto* global = callee ? module[callee].as<Global>() : nullptr;
  return global != nullptr && !module[global->function].body;
}

}  // namespace pleat
