// What the operators that have `execute` share: reading sequences and positions, and joining tensors.
#pragma once

#include "pleat/ops/shape/joining.hpp"

namespace pleat::onnx::detail {

// What handling one element of a sequence costs, next to one scalar step of a kernel.
inline constexpr std::int64_t item_work = 256;

// The elements of a sequence, which live as long as it does; null for other values.
inline const Values* items_of(const Value& sequence) { return sequence.items(ListValue::Kind::sequence); }

inline Failure not_a_sequence() { return decline("the operand is not a sequence"); }

inline Result<Value> make_sequence(const Execution& in, Values items) {
  if (auto failure = in.charge(std::ssize(items) * item_work)) return *failure;
  for (const Value& item : items) {
    if (item.as<Tensor>() == nullptr) return decline("an element is not a tensor");
    if (item.as<Tensor>()->dtype() != items.front().as<Tensor>()->dtype())
      return decline("the elements differ in type");
  }
  return Value(ListValue::Kind::sequence, std::move(items));
}

// The one element of an integer tensor, or `absent` for an omitted value.
inline std::optional<std::int64_t> integer_of(const Value& value, std::optional<std::int64_t> absent = {}) {
  if (!value) return absent;
  const Tensor tensor = value.tensor();
  const auto values = tensor && tensor.count() == 1 && is_integer(tensor.dtype()) ? to_ints(tensor) : std::nullopt;
  return values ? std::optional(values->front()) : std::nullopt;
}

// A tensor that is about to be sliced many times, so that a deferred one is computed once.
inline Result<Tensor> sliceable(const Execution& in, const Value& value) {
  const Tensor tensor = value.tensor();
  if (!tensor || !tensor.is_readable()) return decline("an operand is not a tensor whose data is available");
  if (auto failure = in.charge(tensor.count() * tensor.deferred_depth())) return *failure;
  return tensor.resident();
}

// The view at one position of `axis`, without that axis.
inline Tensor slab_at(const Tensor& tensor, std::size_t axis, std::int64_t position) {
  Ints shape = tensor.shape();
  shape.erase(shape.begin() + axis);
  return kernels::gather(tensor, axis, {position}, shape);
}

// Joins tensors along `axis`, which is a new one if they are stacked.
inline Result<Tensor> join_tensors(const Execution& in, Span<Value> values, std::int64_t axis, bool stacks) {
  if (values.empty()) return decline("there is nothing to join");
  std::vector<Tensor> parts(values.size());
  std::int64_t steps = 0;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Tensor& part = parts[i] = values[i].tensor();
    if (!part || part.rank() >= limits::rank) return decline("a value to join is no tensor, or has too many axes");
    steps = saturating_add(steps, item_work + part.count() * (1 + part.deferred_depth()));
    bytes = saturating_add(bytes, part.count() * to_signed(element_size(part.dtype())));
  }
  if (auto failure = in.charge(steps, bytes)) return *failure;
  for (std::size_t i = 0; stacks && i < parts.size(); ++i) {
    const auto added = wrap_index(axis, parts[i].rank() + 1);
    if (!added) return decline("the axis is out of range");
    Ints shape = parts[i].shape();
    Ints strides = parts[i].strides();
    shape.insert(shape.begin() + *added, 1);
    strides.insert(strides.begin() + *added, 0);
    parts[i] = parts[i].view(shape, strides);
  }
  const Evaluated joined =
      run_evaluate(definition_of<Concat>, newest_opset, attributes_of(Concat{axis}), parts, 1, in.types());
  return joined ? Result<Tensor>(joined->front()) : joined.failure();
}

}  // namespace pleat::onnx::detail
