// Choosing how to run a leaf, once its sizes are known: by a tensor kernel, or tile by tile.
#pragma once

#include "pleat/kernels/matmul.hpp"
#include "pleat/kernels/reduce.hpp"
#include "pleat/loops/tile_machine.hpp"

namespace pleat::loops::detail {

template <class Delay>
class LeafRunner {
 public:
  LeafRunner(RunState& state, const Nest& nest, const Box& box)
      : state_(state), nest_(nest), leaf_(*nest.leaf), box_(box), machine_(state, leaf_) {}

  bool run() {
    const std::size_t entries = leaf_.forms.size() + leaf_.accesses.size() + leaf_.uniforms.size();
    if (!state_.spend(to_signed(entries) * instruction_work) || !machine_.bind(nest_.axes, box_.size)) return false;
    split_axes();
    const bool writes_only = leaf_.target && leaf_.init.empty() && leaf_.outputs.front().access_count == 1;
    if (writes_only && serial_.empty() && box_.count(parallel_) == target().tensor.count() &&
        machine_.offset(*leaf_.target)) {
      target().is_blank = false;
    }
    for (const Access& access : leaf_.accesses) state_.memories[access.buffer].clear_if_blank();
    if (writes_only && !serial_.empty()) {
      parallel_ = parallel_ + std::exchange(serial_, {});
      std::ranges::sort(parallel_);
      machine_.writes_in_order = true;
    } else if (writes_only && leaf_.source && machine_.offset(*leaf_.source) && machine_.offset(*leaf_.target)) {
      return copy();
    } else if (accumulates()) {
      if (const auto axes = product_axes()) return run_init() && multiply(*axes);
      if (const auto axes = dense_order()) return run_init() && state_.spend(box_.count(*axes)) && reduce(box_, *axes);
      if (prefers_rows()) return run_init() && reduce_in_slabs();
    }
    return run_tiles(box_, true, true);
  }

 private:
  // What starting an instruction costs, next to one scalar step.
  static constexpr std::int64_t instruction_work = 64;
  // The most terms that are held for one reduction. They stay in the second-level cache.
  static constexpr std::int64_t slab_size = std::int64_t{1} << 15;
  // The most elements that an operand of a product may grow to, where windows overlap.
  static constexpr std::int64_t unfolded_size = std::int64_t{1} << 24;

  struct ProductAxes {
    Axes batch;
    Axes rows;
    Axes columns;
  };

  Memory& target() const { return machine_.memory(*leaf_.target); }
  const Ints& steps_of(std::size_t access) const { return machine_.offset(access)->steps; }

  bool resets(std::size_t axis) const {
    return std::ranges::any_of(nest_.reducing, [&](Dim variable) { return variable == nest_.axes[axis].variable; });
  }

  // Points that differ along a parallel axis touch different elements of all that is written.
  void split_axes() {
    SmallVector<std::size_t, 6> separated(box_.size.size(), 0);
    for (std::size_t done = 0; done < leaf_.outputs.size(); ++done) {
      for (const std::optional<Form>& form : leaf_.outputs[done].shared) {
        if (!form || !machine_.form(*form).is_injective(box_.size)) continue;
        for (std::size_t axis = 0; axis < separated.size(); ++axis) {
          if (machine_.form(*form).steps[axis] != 0 && separated[axis] == done) ++separated[axis];
        }
      }
    }
    for (std::size_t axis = 0; axis < separated.size(); ++axis) {
      if (box_.size[axis] > 1)
        (separated[axis] == leaf_.outputs.size() && !resets(axis) ? parallel_ : serial_).push_back(axis);
    }
    if (!leaf_.target || !machine_.offset(*leaf_.target)) return;
    const Ints& steps = steps_of(*leaf_.target);
    const auto order = [&](std::size_t axis) { return std::pair(-std::abs(steps[axis]), axis); };
    std::ranges::sort(parallel_, {}, order);
  }

  bool is_first_step(const Box& tile) const {
    return std::ranges::all_of(nest_.reducing, [&](Dim variable) {
      const auto axis = position_of(*variable.symbol(), nest_.axes);
      return (axis ? tile.start[*axis] : state_.symbols.at(variable.symbol())) == 0;
    });
  }

  bool spend_on(const Box& box, const Axes& lanes, const Axes& serial, std::size_t instructions) {
    const std::int64_t each = box.count(lanes) + (box.count(lanes) / machine_.width() + 1) * instruction_work;
    return state_.spend(saturating_multiply(saturating_multiply(each, box.count(serial)), to_signed(instructions) + 1));
  }

  bool run_tiles(const Box& box, bool with_init, bool with_body) {
    with_init = with_init && !leaf_.init.empty();
    machine_.set_lanes(parallel_);
    return spend_on(box, parallel_, serial_,
                    (with_init ? leaf_.init.size() : 0) + (with_body ? leaf_.body.size() : 0)) &&
           for_each_tile(box, parallel_, serial_, machine_.width(), [&](const Box& tile) {
             return (!with_init || !is_first_step(tile) || machine_.run(leaf_.init, tile)) &&
                    (!with_body || machine_.run(leaf_.body, tile));
           });
  }

  bool run_init() {
    Box first = box_;
    for (const std::size_t axis : serial_) first.size[axis] = 1;
    return leaf_.init.empty() || run_tiles(first, true, false);
  }

  Tensor view_of(std::size_t access, const Box& box, const Axes& axes) const {
    const Linear& offset = *machine_.offset(access);
    return machine_.memory(access).tensor.view(picked(box.size, axes), picked(offset.steps, axes),
                                               offset.at(box.start));
  }

  // `values` has the sizes of `box` along `axes`.
  void assign(const Box& box, const Axes& axes, const Tensor& values) const {
    const Linear& offset = *machine_.offset(*leaf_.target);
    Walk<2> walk = collapse<2>(values.shape(), {picked(offset.steps, axes), values.strides()});
    const DType unit = widen_elements(walk, values.dtype());
    pleat::detail::copy_strided(unit, target().at(offset.at(box.start)), values.address(), std::move(walk));
  }

  // Takes short innermost runs off `walk` if each can move as one element, and gives a type of that size.
  static DType widen_elements(Walk<2>& walk, DType dtype) {
    const WalkAxis<2> run = walk.back();
    const bool are_aligned = std::all_of(walk.begin(), walk.end() - 1, [&](const WalkAxis<2>& axis) {
      return axis.strides[0] % run.size == 0 && axis.strides[1] % run.size == 0;
    });
    if (walk.size() == 1 || run.strides[0] != 1 || run.strides[1] != 1 || !are_aligned) return dtype;
    for (const DType wide : {DType::u16, DType::u32, DType::u64, DType::c128}) {
      if (element_size(wide) != element_size(dtype) * to_index(run.size)) continue;
      walk.pop_back();
      for (WalkAxis<2>& axis : walk) axis.strides = {axis.strides[0] / run.size, axis.strides[1] / run.size};
      return wide;
    }
    return dtype;
  }

  bool copy() {
    if (!state_.spend(box_.count(parallel_))) return false;
    assign(box_, parallel_, view_of(*leaf_.source, box_, parallel_));
    return true;
  }

  // The serial axes only add terms to one element, after one init at most.
  bool accumulates() const {
    return leaf_.accumulation && machine_.offset(*leaf_.target) && !serial_.empty() &&
           std::ranges::all_of(serial_, [&](std::size_t axis) {
             return steps_of(*leaf_.target)[axis] == 0 && (leaf_.init.empty() || resets(axis));
           });
  }

  bool has_factors(std::size_t count) const {
    const auto& factors = leaf_.accumulation->factors;
    return factors.size() == count && std::ranges::all_of(factors, [&](const Factor& factor) {
             return machine_.offset(factor.access).has_value();
           });
  }

  Tensor factor(std::size_t i, const Box& box, const Axes& axes) const {
    const Factor& each = leaf_.accumulation->factors[i];
    return kernels::cast<Delay>(view_of(each.access, box, axes), each.dtype);
  }

  // `totals` has one element for each point of `box` along `axes`.
  void accumulate(const Box& box, const Axes& axes, const Tensor& totals) const {
    const Accumulation& sum = *leaf_.accumulation;
    std::array<Tensor, 2> operands{view_of(*leaf_.target, box, axes), totals.reshaped(picked(box.size, axes))};
    if (!sum.is_total_first) std::swap(operands[0], operands[1]);
    assign(box, axes, kernels::map_elements<Delay>(sum.combine, operands, totals.dtype()));
  }

  std::optional<ProductAxes> product_axes() const {
    if (!has_factors(2)) return std::nullopt;
    const auto& factors = leaf_.accumulation->factors;
    ProductAxes axes;
    for (const std::size_t axis : parallel_) {
      const bool in_left = steps_of(factors[0].access)[axis] != 0;
      const bool in_right = steps_of(factors[1].access)[axis] != 0;
      (!in_right ? axes.rows : in_left ? axes.batch : axes.columns).push_back(axis);
    }
    const auto fits = [&](const Factor& each, const Axes& own) {
      return !own.empty() && box_.count(axes.batch + own + serial_) <=
                                 std::max(unfolded_size, machine_.memory(each.access).tensor.count());
    };
    return fits(factors[0], axes.rows) && fits(factors[1], axes.columns) ? std::optional(axes) : std::nullopt;
  }

  bool multiply(const ProductAxes& axes) {
    if (!state_.spend(box_.count(parallel_ + serial_))) return false;
    const DType dtype = target().tensor.dtype();
    const std::int64_t batch = box_.count(axes.batch);
    const auto matrices = [&](std::size_t i, const Axes& rows, const Axes& columns) {
      const Tensor wide =
          kernels::cast<Delay>(factor(i, box_, axes.batch + rows + columns), kernels::carrier_of(dtype));
      return wide.dense().reshaped({batch, box_.count(rows), box_.count(columns)});
    };
    const Tensor product =
        kernels::matmul<Delay>(matrices(0, axes.rows, serial_), matrices(1, serial_, axes.columns), {batch});
    accumulate(box_, axes.batch + axes.rows + axes.columns, kernels::cast<Delay>(product, dtype));
    return true;
  }

  // True if there are few totals, or if the terms of one total lie closer together than those of neighbouring ones.
  bool prefers_rows() const {
    if (box_.count(serial_) < kernels::block_size) return false;
    if (box_.count(parallel_) < kernels::block_size) return true;
    std::int64_t advantage = 0;
    for (const Instruction& instruction : leaf_.accumulation->program) {
      const auto* read = std::get_if<Read>(&instruction);
      if (read == nullptr || !machine_.offset(read->access)) continue;
      const auto is_scattered = [&](std::size_t axis) { return std::abs(steps_of(read->access)[axis]) > 1 ? 1 : 0; };
      advantage += is_scattered(parallel_.back()) - is_scattered(serial_.back());
    }
    return advantage > 0 && box_.size[serial_.back()] >= kernels::block_size;
  }

  // Absent if a term has no value.
  Tensor terms_of(const Box& slab, const Axes& axes) {
    if (has_factors(1)) return factor(0, slab, axes);
    const Accumulation& sum = *leaf_.accumulation;
    NewTensor terms(target().tensor.dtype(), picked(slab.size, axes));
    auto* next = terms.data<std::byte>();
    machine_.set_lanes(axes);
    const auto add_tile = [&](const Box& tile) {
      if (!machine_.run(sum.program, tile)) return false;
      next = std::copy_n(static_cast<const std::byte*>(machine_.values(sum.term)),
                         to_index(tile.count(axes)) * element_size(terms.dtype()), next);
      return true;
    };
    const bool is_done =
        spend_on(slab, axes, {}, sum.program.size()) && for_each_tile(slab, axes, {}, machine_.width(), add_tile);
    return is_done ? Tensor(terms) : Tensor();
  }

  // The order of the axes in which the terms lie in a buffer as they are, in long runs and without gaps.
  std::optional<Axes> dense_order() const {
    if (!has_factors(1)) return std::nullopt;
    const Ints& steps = steps_of(leaf_.accumulation->factors[0].access);
    Axes axes = parallel_ + serial_;
    std::ranges::sort(axes, {}, [&](std::size_t axis) { return -steps[axis]; });
    const bool is_dense = picked(steps, axes) == row_major_strides(picked(box_.size, axes));
    return is_dense && box_.size[axes.back()] >= kernels::block_size ? std::optional(axes) : std::nullopt;
  }

  bool reduce(const Box& slab, const Axes& axes) {
    using kernels::Reduction;
    const Primitive primitive = leaf_.accumulation->primitive;
    const Reduction reduction = primitive == Primitive::add   ? Reduction::sum
                                : primitive == Primitive::min ? Reduction::min
                                                              : Reduction::max;
    const Tensor terms = terms_of(slab, axes);
    if (!terms) return false;
    Ints reduced;
    Axes kept;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      steps_of(*leaf_.target)[axes[i]] == 0 ? reduced.push_back(to_signed(i)) : kept.push_back(axes[i]);
    }
    const Result<Tensor> totals = kernels::reduce<Delay>(reduction, terms, reduced);
    // It declines where the order matters: at a NaN, or at zeros of both signs.
    if (!totals) return run_tiles(slab, false, true);
    accumulate(slab, kept, *totals);
    return true;
  }

  bool reduce_in_slabs() {
    const Axes axes = parallel_ + serial_;
    // Charged ahead, so that a run that is far too long never starts.
    return state_.spend(box_.count(axes)) &&
           for_each_tile(box_, axes, {}, slab_size, [&](const Box& slab) { return reduce(slab, axes); });
  }

  RunState& state_;
  const Nest& nest_;
  const Leaf& leaf_;
  const Box& box_;
  TileMachine<Delay> machine_;
  // Neither has an axis of size 1.
  Axes parallel_;
  Axes serial_;
};

}  // namespace pleat::loops::detail
