// Operators that run a body several times: Loop, Scan and SequenceMap. `If` is a node kind of the IR.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/ops/control/iteration.hpp"

namespace pleat::onnx {

/// Runs its body while a count and a condition allow, carrying values along and stacking others.
struct Loop {
  static constexpr Signature signature{
      .name = "Loop", .versions = since(1), .inputs = {0, variadic}, .outputs = {1, variadic}};
  RegionId body{};
  static constexpr auto fields(auto list) { return list(field("body", &Loop::body)); }

  Type infer(Inference& in) const {
    const Span<Type> yielded = in.results_of(body);
    if (yielded.size() != in.result_count() + 1) return in.invalid("the body does not fit the results");
    std::vector<Type> results;
    for (std::size_t i = 0; i < in.result_count(); ++i) {
      // The body may never run. The initial value cannot mention its symbols, so the join also erases them.
      const bool carried = i + 2 < in.size();
      results.push_back(carried ? join(in.types(), in[i + 2], yielded[i + 1])
                                : in.types().tensor(yielded[i + 1].dtype()));
    }
    return in.results(results);
  }

  Result<Value> execute(const Execution& in) const { return detail::run_loop(in, body); }
};

/// Runs its body on each slice of some tensors, carrying a state along.
struct Scan {
  static constexpr Signature signature{
      .name = "Scan", .versions = since(8), .inputs = {0, variadic}, .outputs = {1, variadic}};
  RegionId body{};
  std::optional<std::int64_t> num_scan_inputs{};
  Ints directions{};
  Ints scan_input_axes{};
  Ints scan_input_directions{};
  Ints scan_output_axes{};
  Ints scan_output_directions{};
  static constexpr auto fields(auto list) {
    return list(field("body", &Scan::body), field("num_scan_inputs", &Scan::num_scan_inputs),
                field("directions", &Scan::directions), field("scan_input_axes", &Scan::scan_input_axes),
                field("scan_input_directions", &Scan::scan_input_directions),
                field("scan_output_axes", &Scan::scan_output_axes),
                field("scan_output_directions", &Scan::scan_output_directions));
  }

  Type infer(Inference& in) const {
    if (in.results_of(body).size() != in.result_count()) return in.invalid("the body does not fit the results");
    std::vector<Type> results;
    for (const Type yielded : in.results_of(body)) results.push_back(in.types().tensor(yielded.dtype()));
    return in.results(results);
  }

  Result<Value> execute(const Execution& in) const {
    const std::int64_t scanned = num_scan_inputs.value_or(0);
    if (in.version() < 9) return detail::scan_batch(in, {body, scanned, {}, directions});
    const detail::ScanPlan plan{
        body, scanned, scan_input_axes, scan_input_directions, scan_output_axes, scan_output_directions};
    return detail::one_value(detail::scan_once(in, plan, in.operands()));
  }
};

/// Runs its body on each element of a sequence.
struct SequenceMap {
  static constexpr Signature signature{
      .name = "SequenceMap", .versions = since(17), .inputs = {1, variadic}, .outputs = {1, variadic}};
  RegionId body{};
  static constexpr auto fields(auto list) { return list(field("body", &SequenceMap::body)); }

  Type infer(Inference& in) const {
    if (in.results_of(body).size() != in.result_count()) return in.invalid("the body does not fit the results");
    std::vector<Type> results;
    for (const Type yielded : in.results_of(body)) {
      results.push_back(in.types().get(SequenceType{in.types().tensor(yielded.dtype())}));
    }
    return in.results(results);
  }

  Result<Value> execute(const Execution& in) const { return detail::map_sequences(in, body); }
};

}  // namespace pleat::onnx
