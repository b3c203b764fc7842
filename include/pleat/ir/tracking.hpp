// Following tracked elements through operators that only move data.
#pragma once

#include "pleat/ir/operator.hpp"

namespace pleat::detail {

// Runs the operator's own kernel on the positions of the elements, so no operator states its indexing twice.
inline Type track_moved_elements(const OperatorDefinition& op, const Attributes& attributes, Inference& in, Type type) {
  const std::size_t moved = std::min(op.signature.moves, in.size());
  SmallVector<Type> results = result_types(type, in.result_count());
  const auto is_small = [](Type tensor) {
    return tensor.static_shape() && is_trackable(tensor.dtype(), tensor.count());
  };
  if (moved == 0 || !std::ranges::all_of(results, is_small)) return type;

  std::vector<Dim> pool;
  SmallVector<Tensor> operands(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in.has(i)) continue;
    if (i >= moved) {
      operands[i] = constant_of(in[i]);
    } else if (is_small(in[i]) && element_count(*in[i].static_shape())) {
      NewTensor positions(DType::i64, *in[i].static_shape());
      std::iota(positions.data<std::int64_t>(), positions.data<std::int64_t>() + positions.count(), std::ssize(pool));
      const Dims elements = *in.elements(i);
      pool.insert(pool.end(), elements.begin(), elements.end());
      operands[i] = positions;
    }
    if (!operands[i]) return type;
  }
  if (std::ranges::none_of(pool, std::mem_fn(&Dim::is_known))) return type;

  const Evaluated picked = run_evaluate(op, in.version(), attributes, operands, in.result_count(), in.types());
  if (!picked) return type;
  for (std::size_t k = 0; k < results.size(); ++k) {
    const Ints positions = *to_ints((*picked)[k]);
    Dims elements;
    for (const std::int64_t position : positions) elements.push_back(pool[to_index(position)]);
    results[k] = in.types().tensor(results[k].dtype(), results[k].dims(), elements);
  }
  return in.types().results(results);
}

}  // namespace pleat::detail
