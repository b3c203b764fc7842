// Running the bodies of Loop, Scan and SequenceMap.
#pragma once

#include "pleat/ops/control/values.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx::detail {

// The turns of one loop: the values that it carries along, and those that it collects for its other results.
class Turns {
 public:
  Turns(const Execution& in, RegionId body, Span<Value> initial)
      : in_(in),
        body_(body),
        carried_(to<Values>(initial)),
        collected_(in.result_count() - std::min(initial.size(), in.result_count())) {}

  // Runs the body on `before`, the carried values and `after`. It gives `own` results of the loop's own, then the
  // carried values, and then those to collect; the first kind is returned.
  Result<Values> run(Values before, Span<Value> after, std::size_t own = 0) {
    if (!body_ || carried_.size() > in_.result_count()) return misfit();
    for (const Value& value : carried_) {
      // The body's parameters check each element of a sequence.
      const Values* items = items_of(value);
      if (auto failure = in_.charge(items != nullptr ? std::ssize(*items) * item_work : 0)) return *failure;
    }
    before.insert(before.end(), carried_.begin(), carried_.end());
    before.insert(before.end(), after.begin(), after.end());
    Result<Values> results = in_.run(body_, before);
    if (!results) return results;
    if (results->size() != own + in_.result_count()) return misfit();
    auto next = (*results).begin() + to_signed(own);
    for (Value& value : carried_) value = std::move(*next++);
    for (Values& values : collected_) values.push_back(std::move(*next++));
    (*results).resize(own);
    return results;
  }

  std::vector<Values>& collected() { return collected_; }

  // The carried values, and then the collected ones, stacked along `axes` or else along axis 0.
  Result<Values> finish(Span<std::int64_t> axes = {}) const {
    if (carried_.size() > in_.result_count()) return misfit();
    Values results = carried_;
    for (std::size_t i = 0; i < collected_.size(); ++i) {
      const std::int64_t axis = axes.empty() ? 0 : axes[i];
      const Result<Tensor> stacked = collected_[i].empty() ? empty_stack(in_.type(results.size()), axis)
                                                           : join_tensors(in_, collected_[i], axis, true);
      if (!stacked) return stacked.failure();
      results.emplace_back(*stacked);
    }
    return results;
  }

 private:
  static Failure misfit() { return decline("the body does not fit the results"); }

  static Result<Tensor> empty_stack(Type type, std::int64_t axis) {
    auto dims = to<Dims>(type.dims());
    const auto along = wrap_index(axis, dims.size());
    if (along) dims[*along] = 0;
    const auto shape = along && type.dtype() != DType::unknown ? literals(dims) : std::nullopt;
    if (!shape || !element_count(*shape)) return decline("the shape of what no turn has given is not known");
    return Tensor(NewTensor(type.dtype(), *shape));
  }

  const Execution& in_;
  RegionId body_;
  Values carried_;
  std::vector<Values> collected_;
};

inline Result<Value> one_value(Result<Values> results) {
  return results ? Result<Value>(as_one_value(std::move(*results))) : results.failure();
}

inline Result<Value> run_loop(const Execution& in, RegionId body) {
  const auto count = integer_of(in[0], INT64_MAX);
  std::optional<bool> goes_on = in[1] ? truth_of(in[1]) : true;
  if (!body || !count || !goes_on) return decline("the body, the trip count or the condition is not valid");
  // A body may take its counter and its condition as lists of one element.
  const auto argument = [&](std::size_t i, const Tensor& scalar) {
    return in.parameter_type(body, i).rank() == 1 ? scalar.reshaped({1}) : scalar;
  };
  Turns turns(in, body, in.operands().subspan(std::min<std::size_t>(2, in.operands().size())));
  Value condition = argument(1, Tensor::scalar(true));
  for (std::int64_t turn = 0; turn < *count && *goes_on; ++turn) {
    const Result<Values> own = turns.run({argument(0, Tensor::scalar(turn)), condition}, {}, 1);
    if (!own) return own.failure();
    condition = own->front();
    goes_on = truth_of(condition);
    if (!goes_on) return decline("the body's condition is not one boolean");
    // The specification's text goes on, while its reference and onnxruntime stop.
    if (!*goes_on && in[0] && !in[1] && turn + 1 < *count && in.doubts() == Doubts::decline)
      return decline("runtimes disagree on whether a loop without a condition ends early");
  }
  return one_value(turns.finish());
}

// The attributes of a Scan. An empty list stands for zeros.
struct ScanPlan {
  RegionId body;
  std::int64_t scanned = 0;
  Span<std::int64_t> input_axes{};
  Span<std::int64_t> input_directions{};
  Span<std::int64_t> output_axes{};
  Span<std::int64_t> output_directions{};

  bool fits(std::size_t operands, std::size_t results) const {
    if (scanned < 1 || to_index(scanned) > operands || operands - to_index(scanned) > results) return false;
    const std::size_t collected = results - (operands - to_index(scanned));
    const auto has = [](Span<std::int64_t> list, std::size_t size) { return list.empty() || list.size() == size; };
    return has(input_axes, to_index(scanned)) && has(input_directions, to_index(scanned)) &&
           has(output_axes, collected) && has(output_directions, collected) &&
           std::ranges::all_of(input_directions, is_flag) && std::ranges::all_of(output_directions, is_flag);
  }
};

// Scans `operands`, which are the states and then the scanned tensors, and pads what it collects to `least_length`.
inline Result<Values> scan_once(const Execution& in, const ScanPlan& plan, Span<Value> operands,
                                std::size_t least_length = 0) {
  if (!plan.fits(operands.size(), in.result_count())) return decline("the attributes do not fit the operands");
  const std::size_t states = operands.size() - to_index(plan.scanned);
  SmallVector<std::pair<Tensor, std::size_t>> sources;
  std::int64_t length = 0;
  for (std::size_t i = 0; i < to_index(plan.scanned); ++i) {
    const Result<Tensor> source = sliceable(in, operands[states + i]);
    if (!source) return source.failure();
    const auto axis = wrap_index(plan.input_axes.empty() ? 0 : plan.input_axes[i], source->rank());
    if (!axis) return decline("an axis is out of range");
    if (i > 0 && source->shape()[*axis] != length) return decline("the scanned tensors differ in length");
    length = source->shape()[*axis];
    const bool is_reversed = !plan.input_directions.empty() && plan.input_directions[i] == 1;
    sources.emplace_back(is_reversed ? source->sliced(*axis, length - 1, length, -1) : *source, *axis);
  }
  Turns turns(in, plan.body, operands.first(states));
  for (std::int64_t turn = 0; turn < length; ++turn) {
    SmallVector<Value> slabs;
    for (const auto& [source, axis] : sources) slabs.emplace_back(slab_at(source, axis, turn));
    if (Result<Values> done = turns.run({}, slabs); !done) return done;
  }
  for (std::size_t i = 0; length > 0 && i < turns.collected().size(); ++i) {
    Values& values = turns.collected()[i];
    if (!plan.output_directions.empty() && plan.output_directions[i] == 1) std::ranges::reverse(values);
    const Tensor last = values.back().tensor();
    if (!last || values.size() >= least_length) continue;
    if (auto failure = in.charge(saturating_multiply(to_signed(least_length), item_work))) return *failure;
    values.resize(least_length, NewTensor::zeros(last.dtype(), {}).broadcast_to(last.shape()));
  }
  return turns.finish(plan.output_axes);
}

// The Scan of opset 8: axis 0 holds a batch, and the first operand may give each of its entries a length.
inline Result<Value> scan_batch(const Execution& in, const ScanPlan& plan) {
  if (in.operands().empty() || !plan.fits(in.operands().size() - 1, in.result_count()))
    return decline("the attributes do not fit the operands");
  const std::size_t states = in.operands().size() - 1 - to_index(plan.scanned);
  const Tensor last = in.operands().back().tensor();
  if (!last || last.rank() < 2) return decline("a scanned tensor has too few axes");
  const std::int64_t batch = last.shape()[0];
  const std::int64_t longest = last.shape()[1];
  SmallVector<Tensor> sources;
  for (const Value& operand : in.operands().subspan(1)) {
    const Result<Tensor> source = sliceable(in, operand);
    if (!source) return source.failure();
    const std::size_t shared = sources.size() < states ? 1 : 2;
    if (source->rank() < shared ||
        !std::equal(last.shape().begin(), last.shape().begin() + shared, source->shape().begin()))
      return decline("the operands differ in batch size or length");
    sources.push_back(*source);
  }
  const auto lengths = in[0].tensor() ? to_ints(in[0].tensor()) : std::nullopt;
  if (in[0] && (!lengths || std::ssize(*lengths) != batch)) return decline("the lengths do not fit the batch");
  std::vector<Values> entries(in.result_count());
  for (std::int64_t entry = 0; entry < batch; ++entry) {
    const std::int64_t length = lengths ? (*lengths)[to_index(entry)] : longest;
    if (length < 1 || length > longest) return decline("a length is out of range");
    SmallVector<Value> operands;
    for (const Tensor& source : sources) {
      const Tensor slab = slab_at(source, 0, entry);
      operands.emplace_back(operands.size() < states ? slab : slab.sliced(0, 0, length));
    }
    const Result<Values> results = scan_once(in, plan, operands, to_index(longest));
    if (!results) return results.failure();
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i].push_back((*results)[i]);
  }
  Values results;
  for (const Values& parts : entries) {
    const Result<Tensor> stacked = join_tensors(in, parts, 0, true);
    if (!stacked) return stacked.failure();
    results.emplace_back(*stacked);
  }
  return as_one_value(std::move(results));
}

inline Result<Value> map_sequences(const Execution& in, RegionId body) {
  const Values* first = items_of(in.operands().front());
  if (first == nullptr) return not_a_sequence();
  for (const Value& operand : in.operands()) {
    if (items_of(operand) != nullptr && items_of(operand)->size() != first->size())
      return decline("the sequences differ in length");
  }
  Turns turns(in, body, {});
  for (std::size_t turn = 0; turn < first->size(); ++turn) {
    SmallVector<Value> arguments;
    for (const Value& operand : in.operands())
      arguments.push_back(items_of(operand) != nullptr ? (*items_of(operand))[turn] : operand);
    if (const Result<Values> done = turns.run({}, arguments); !done) return done.failure();
  }
  Values results;
  for (Values& items : turns.collected()) {
    Result<Value> sequence = make_sequence(in, std::move(items));
    if (!sequence) return sequence;
    results.push_back(std::move(*sequence));
  }
  return as_one_value(std::move(results));
}

}  // namespace pleat::onnx::detail
