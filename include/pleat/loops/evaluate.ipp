// Running the plan of a kernel.
#pragma once

#include "pleat/loops/leaf_runner.hpp"
#include "pleat/loops/planner.hpp"
#include "pleat/loops/preparations.hpp"
#include "pleat/support/float_environment.hpp"

namespace pleat::loops {
namespace detail {

template <class Delay>
class Runner {
 public:
  Runner(const Plan& plan, const RunOptions& options, FunctionRef<bool(std::int64_t)> budget)
      : plan_(plan), options_(options), state_{budget} {}

  // `names` has the structure of the plan's kernel, and the names that messages use.
  Result<std::vector<Tensor>> run(const Kernel& names, Span<Tensor> inputs) {
    if (!bind(names, inputs) || !(plan_.is_reshape ? reshape() : run(plan_.root))) return Failure{state_.problem};
    std::vector<Tensor> results(names.parameters().size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      state_.memories[i].clear_if_blank();
      results[i] = state_.memories[i].tensor;
    }
    return results;
  }

 private:
  // What entering a nest costs, next to one scalar step.
  static constexpr std::int64_t nest_work = 256;

  static const Buffer* buffer_of(const Kernel& kernel, std::size_t i) {
    const std::size_t count = kernel.parameters().size();
    return i < count ? std::get_if<Buffer>(&kernel.parameters()[i]) : &kernel.scratch()[i - count];
  }

  bool bind(const Kernel& names, Span<Tensor> inputs) {
    const Kernel& kernel = *plan_.kernel;
    const std::size_t count = kernel.parameters().size();
    const std::vector<Ints>& stated = options_.output_shapes;
    if (inputs.size() > count || (!stated.empty() && inputs.size() + stated.size() != count)) {
      return state_.refuse("the kernel takes ", count, " arguments, not ", inputs.size() + stated.size());
    }
    const auto given_shape = [&](std::size_t i) {
      return i < inputs.size()                   ? &inputs[i].shape()
             : i < inputs.size() + stated.size() ? &stated[i - inputs.size()]
                                                 : nullptr;
    };
    state_.memories.resize(plan_.is_written.size());
    for (std::size_t i = 0; i < count; ++i) {
      if (!define(i, i < inputs.size() ? &inputs[i] : nullptr)) return false;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Ints* shape = buffer_of(kernel, i) != nullptr ? given_shape(i) : nullptr;
      for (std::size_t axis = 0; shape != nullptr && axis < shape->size(); ++axis) {
        const Dims& declared = (*buffer_of(kernel, i))->shape;
        if (axis < declared.size() && declared[axis].symbol())
          state_.symbols.emplace(declared[axis].symbol(), (*shape)[axis]);
      }
    }
    for (std::size_t i = 0; i < state_.memories.size(); ++i) {
      if (buffer_of(kernel, i) == nullptr) continue;
      state_.memories[i] = {{}, (*buffer_of(names, i))->name, plan_.is_written[i], i >= inputs.size()};
      if (!allocate(*buffer_of(kernel, i), given_shape(i), i < inputs.size() ? inputs[i] : Tensor(),
                    state_.memories[i]))
        return false;
    }
    return true;
  }

  // Checks the element type of an input, and takes the value of a scalar.
  bool define(std::size_t i, const Tensor* input) {
    const auto* scalar = std::get_if<ScalarParameter>(&plan_.kernel->parameters()[i]);
    if (input == nullptr) return scalar == nullptr || state_.refuse("argument ", i, " is a scalar, and so no output");
    if (!*input || !input->is_readable()) return state_.refuse("the data of argument ", i, " is not available");
    const DType dtype = scalar != nullptr ? scalar->value.dtype() : (*buffer_of(*plan_.kernel, i))->dtype;
    if (input->dtype() != dtype) return state_.refuse("argument ", i, " holds ", input->dtype(), ", not ", dtype);
    if (scalar == nullptr) return true;
    if (input->rank() != 0) return state_.refuse("argument ", i, " is not a scalar");
    const Tensor& value = state_.memories[i].tensor = input->dense();
    if (dtype == DType::i64) state_.symbols[scalar->value.index().symbol()] = value.values<std::int64_t>()[0];
    return true;
  }

  bool allocate(const Buffer& buffer, const Ints* given, const Tensor& input, Memory& memory) {
    const std::string name = in_quotes(memory.name);
    Ints shape;
    for (const Dim dim : buffer->shape) {
      bool is_settled = true;
      for_each_symbol(dim, [&](const Atom& symbol) { is_settled = is_settled && state_.symbols.contains(&symbol); });
      if (!is_settled && given != nullptr)
        return state_.refuse("the arguments do not have the ranks of the parameters");
      if (!is_settled) return state_.refuse("the inputs do not settle the shape of ", name);
      shape.push_back(value_of(dim, state_.symbols).value_or(-1));
    }
    if (given != nullptr && *given != shape) {
      return state_.refuse(name, " has the shape [", joined(*given), "], not [", joined(shape), "]");
    }
    const auto count = element_count(shape);
    if (!count) return state_.refuse(name, " has no valid shape");
    if (input && input.is_dense() && !memory.is_written) return memory.tensor = input, true;
    const std::int64_t bytes = *count * to_signed(element_size(buffer->dtype));
    allocated_ += bytes;
    if ((!input && bytes > options_.max_buffer_bytes) || allocated_ > limits::kernel_bytes)
      return state_.refuse(name, " is too large");
    if (!state_.spend(*count)) return false;
    memory.tensor = !input              ? NewTensor(buffer->dtype, shape)
                    : memory.is_written ? NewTensor::copy_of(input)
                                        : input.dense();
    return true;
  }

  bool reshape() {
    std::vector<Memory*> buffers;
    for (std::size_t i = 0; i < plan_.kernel->parameters().size(); ++i) {
      if (buffer_of(*plan_.kernel, i) != nullptr) buffers.push_back(&state_.memories[i]);
    }
    buffers.front()->clear_if_blank();
    buffers.back()->tensor = buffers.front()->tensor.reshaped(buffers.back()->tensor.shape());
    buffers.back()->is_blank = false;
    return true;
  }

  bool run(const std::vector<Nest>& nests) {
    return std::ranges::all_of(nests, [&](const Nest& nest) { return run(nest); });
  }

  bool run(const Nest& nest) {
    Box box{Ints(nest.axes.size(), 0), {}};
    Axes all;
    std::int64_t points = 1;
    for (const Iterator& axis : nest.axes) {
      const auto size = value_of(axis.extent, state_.symbols);
      if (!size) return state_.refuse("an extent divides by zero, or overflows");
      if (*size <= 0) return true;
      all.push_back(box.size.size());
      box.size.push_back(*size);
      points = saturating_multiply(points, *size);
    }
    if (points > limits::elements) return state_.refuse("a nest of loops has too many steps");
    if (nest.leaf) return LeafRunner<Delay>(state_, nest, box).run();
    const std::int64_t entries = to_signed(nest.init.size() + nest.body.size());
    return state_.spend(saturating_multiply(points, entries * nest_work)) &&
           for_each_tile(box, {}, all, 1, [&](const Box& point) {
             for (const std::size_t axis : all) state_.symbols[nest.axes[axis].variable.symbol()] = point.start[axis];
             const bool is_first =
                 std::ranges::all_of(nest.reducing, [&](Dim each) { return state_.symbols.at(each.symbol()) == 0; });
             return (!is_first || run(nest.init)) && run(nest.body);
           });
  }

  const Plan& plan_;
  const RunOptions& options_;
  RunState state_;
  std::int64_t allocated_ = 0;
};

}  // namespace detail

template <class Delay>
Result<std::vector<Tensor>> evaluate(const KernelPtr& kernel, Span<Tensor> inputs, const RunOptions& options) {
  const pleat::detail::DefaultFloatEnvironment environment;
  Preparations own;
  Preparations& cache = options.cache != nullptr ? *options.cache : own;
  auto found = cache.find(kernel->structure());
  if (found == cache.end()) found = cache.emplace(kernel->structure(), detail::Planner<Delay>().prepare(kernel)).first;
  if (!found->second) return found->second.failure();
  const std::shared_ptr<const detail::Plan> plan = *found->second;
  const auto budget = [&](std::int64_t steps) { return !options.spend || options.spend(steps); };
  return detail::Runner<Delay>(*plan, options, budget).run(*kernel, inputs);
}

#ifdef PLEAT_IMPLEMENTATION
template Result<std::vector<Tensor>> evaluate<>(const KernelPtr&, Span<Tensor>, const RunOptions&);
#endif

}  // namespace pleat::loops
