// Running a leaf's programs on one tile after another.
#pragma once

#include "pleat/loops/plan.hpp"
#include "pleat/loops/tiles.hpp"

namespace pleat::loops::detail {

// One buffer, or scalar argument, of a run.
struct Memory {
  // Dense. Only the run refers to one that it writes.
  Tensor tensor;
  std::string_view name;
  bool is_written = false;
  // It stands for zeros, which are not there yet.
  bool is_blank = false;

  std::byte* at(std::int64_t offset) const {
    return const_cast<std::byte*>(tensor.address()) + offset * to_signed(element_size(tensor.dtype()));
  }
  void clear_if_blank() {
    if (std::exchange(is_blank, false)) std::memset(at(0), 0, to_index(at(tensor.count()) - at(0)));
  }
};

// What the nests of one run share.
struct RunState {
  FunctionRef<bool(std::int64_t)> budget;
  std::vector<Memory> memories{};
  SymbolValues symbols{};
  std::vector<std::int64_t> registers{};
  std::string problem{};

  template <class... Parts>
  bool refuse(const Parts&... parts) {
    problem = str(parts...);
    return false;
  }
  bool spend(std::int64_t steps) { return budget(steps) || refuse("the work budget does not cover it"); }
};

// One entry into a leaf. An access whose indices are linear and provably in range moves whole runs of elements; any
// other is checked at each point.
template <class Delay>
class TileMachine {
 public:
  // Points may write the same element, so they write one by one and in order.
  bool writes_in_order = false;

  TileMachine(RunState& state, const Leaf& leaf) : state_(state), leaf_(leaf) {}

  bool bind(Span<Iterator> axes, const Ints& sizes) {
    forms_.reserve(leaf_.forms.size());
    for (const Dim form : leaf_.forms) {
      auto linear = linear_of(form, axes, sizes, state_.symbols);
      if (!linear) return state_.refuse("an index overflows");
      forms_.push_back(std::move(*linear));
    }
    offsets_.reserve(leaf_.accesses.size());
    for (const Access& access : leaf_.accesses) offsets_.push_back(offset_of(access, axes.size()));
    // The registers of a long program stay within a few megabytes.
    const std::int64_t room = std::max<std::int64_t>((1 << 18) / to_signed(leaf_.register_count + 2), 1);
    width_ = padded(std::min({extent(sizes, 0, sizes.size()), room, 2 * kernels::chunk_size}));
    return true;
  }

  // The most points of a tile.
  std::int64_t width() const { return width_; }
  const Linear& form(Form number) const { return forms_[number]; }
  // The offset of an access that is linear and in range.
  const std::optional<Linear>& offset(std::size_t access) const { return offsets_[access]; }
  Memory& memory(std::size_t access) const { return state_.memories[leaf_.accesses[access].buffer]; }
  const void* values(Register place) const { return places_[place]; }

  // Says along which axes the points of the next tiles lie.
  void set_lanes(const Axes& lanes) {
    lanes_ = lanes;
    shape_.clear();
  }

  bool run(const Program& program, const Box& tile) {
    if (places_.empty()) fill_registers();
    tile_ = &tile;
    if (!(tile.size == shape_) || shape_.empty()) measure_tile();
    for (std::size_t i = 0; i < program.size(); ++i) {
      const bool is_done = visit(
          program[i],
          [&](const Apply& step) {
            return apply(step, i + 1 < program.size() ? direct_target(step, program[i + 1]) : nullptr), true;
          },
          [&](const Convert& step) { return convert(step), true; },
          [&](const Count& step) { return forms_[step.form].count(own(step.out), tile, lanes_), true; },
          [&](const Read& step) { return read(step); }, [&](const Write& step) { return write(step); },
          [&](const Trap& step) {
            return std::memchr(places_[step.flags], 1, to_index(count_)) == nullptr ||
                   state_.refuse("an integer division is by zero, or overflows");
          });
      if (!is_done) return false;
    }
    return true;
  }

 private:
  // An axis along which the tile has several points, and their distance in a register.
  struct Spread {
    std::size_t axis;
    std::int64_t stride;
  };

  // Registers lie this many words further apart than they need, so that they do not share cache sets.
  static constexpr std::int64_t line = 8;

  static std::int64_t padded(std::int64_t count) {
    return (count + kernels::block_size - 1) / kernels::block_size * kernels::block_size;
  }

  std::int64_t* own(Register place) const { return first_register_ + to_signed(place) * (width_ + line); }

  void measure_tile() {
    shape_ = tile_->size;
    count_ = 1;
    spread_.clear();
    for (std::size_t i = lanes_.size(); i-- > 0; count_ *= shape_[lanes_[i]]) {
      if (shape_[lanes_[i]] > 1) spread_.push_back({lanes_[i], count_});
    }
  }

  // True if the tile's elements follow one another in the buffer.
  bool is_run(const Linear& offset) const {
    return std::ranges::all_of(spread_, [&](const Spread& each) { return offset.steps[each.axis] == each.stride; });
  }

  // The place in a buffer where `step` can leave its results, if `next` would only copy them there; else null.
  std::byte* direct_target(const Apply& step, const Instruction& next) const {
    const auto* store = std::get_if<Write>(&next);
    if (store == nullptr || store->in != step.out || writes_in_order) return nullptr;
    const std::optional<Linear>& offset = offsets_[store->access];
    return offset && is_run(*offset) ? memory(store->access).at(offset->at(tile_->start)) : nullptr;
  }

  const void* lane(Register place, DType dtype, std::int64_t position) const {
    return static_cast<const std::byte*>(places_[place]) + to_index(position) * element_size(dtype);
  }

  // A buffer has no room for the padding of the last block, so that block passes through the register.
  void apply(const Apply& step, std::byte* target) {
    const kernels::ElementLoop& loop = step.loop;
    const auto run_from = [&](std::int64_t first, std::int64_t count, const void* out) {
      const std::array in{lane(step.in[0], loop.reads[0], first), lane(step.in[1], loop.reads[1], first),
                          lane(step.in[2], loop.reads[2], first)};
      loop.run(const_cast<void*>(out), in.data(), count, loop.state);
    };
    places_[step.out] = target != nullptr ? static_cast<void*>(target) : own(step.out);
    const std::int64_t end = target != nullptr ? count_ - count_ % kernels::block_size : padded(count_);
    for (std::int64_t done = 0; done < end; done += kernels::chunk_size) {
      run_from(done, std::min(kernels::chunk_size, end - done), lane(step.out, loop.writes, done));
    }
    if (end >= count_) return;
    const std::size_t width = element_size(loop.writes);
    run_from(end, kernels::block_size, own(step.out));
    std::memcpy(target + to_index(end) * width, own(step.out), to_index(count_ - end) * width);
  }

  void convert(const Convert& step) const {
    for (std::int64_t done = 0; done < count_; done += kernels::chunk_size) {
      step.converter(const_cast<void*>(lane(step.out, step.to, done)), lane(step.in, step.from, done),
                     std::min(kernels::chunk_size, padded(count_) - done));
    }
  }

  std::optional<Linear> offset_of(const Access& access, std::size_t rank) const {
    const Tensor& tensor = state_.memories[access.buffer].tensor;
    Linear offset{0, Ints(rank, 0), {0, tensor.count()}};
    for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
      if (!access.indices[axis].form) return std::nullopt;
      const Linear& index = forms_[*access.indices[axis].form];
      if (index.bounds.low < 0 || index.bounds.high >= tensor.shape()[axis]) return std::nullopt;
      offset.base += index.base * tensor.strides()[axis];
      for (std::size_t k = 0; k < rank; ++k) offset.steps[k] += index.steps[k] * tensor.strides()[axis];
    }
    return offset;
  }

  // Two more registers follow those of the programs, for offsets and indices.
  void fill_registers() {
    const std::size_t needed = (leaf_.register_count + 3) * to_index(width_ + line);
    if (state_.registers.size() < needed) state_.registers.resize(needed);
    const std::size_t skipped =
        -reinterpret_cast<std::uintptr_t>(state_.registers.data()) / sizeof(std::int64_t) % line;
    first_register_ = state_.registers.data() + skipped;
    places_.resize(leaf_.register_count + 1);
    for (Register place = 0; place < places_.size(); ++place) places_[place] = own(place);
    for (const Uniform& uniform : leaf_.uniforms) {
      const Tensor& value = uniform.value ? uniform.value : state_.memories[uniform.parameter].tensor;
      pleat::detail::copy_strided(value.dtype(), reinterpret_cast<std::byte*>(own(uniform.out)), value.address(),
                                  {{width_, {1, 0}}});
    }
  }

  // Copies between a register and the tile's elements in a buffer, which is the target if `writes`.
  void move(const Linear& offset, DType dtype, std::byte* target, const std::byte* source, bool writes) const {
    if (is_run(offset)) {
      if (target != source) std::memcpy(target, source, to_index(count_) * element_size(dtype));
      return;
    }
    Walk<2> walk;
    for (std::size_t i = spread_.size(); i-- > 0;) {
      const auto [axis, stride] = spread_[i];
      extend(walk, {shape_[axis], {writes ? offset.steps[axis] : stride, writes ? stride : offset.steps[axis]}});
    }
    pleat::detail::copy_strided(dtype, target, source, std::move(walk));
  }

  bool read(const Read& step) {
    const Memory& from = memory(step.access);
    const std::optional<Linear>& offset = offsets_[step.access];
    auto* const out = reinterpret_cast<std::byte*>(own(step.out));
    places_[step.out] = out;
    if (!offset) return move_checked(step.access, out, false);
    const std::int64_t first = offset->at(tile_->start);
    if (!from.is_written && first + padded(count_) <= from.tensor.count() && is_run(*offset)) {
      places_[step.out] = from.at(first);
    } else {
      move(*offset, from.tensor.dtype(), out, from.at(first), false);
    }
    return true;
  }

  bool write(const Write& step) {
    auto* const in = static_cast<std::byte*>(const_cast<void*>(places_[step.in]));
    const std::optional<Linear>& offset = offsets_[step.access];
    if (!offset || writes_in_order) return move_checked(step.access, in, true);
    const Memory& to = memory(step.access);
    move(*offset, to.tensor.dtype(), to.at(offset->at(tile_->start)), in, true);
    return true;
  }

  bool move_checked(std::size_t number, std::byte* values, bool writes) {
    using Words = simd::Vector<std::uint64_t>;
    constexpr std::uint64_t outside = std::uint64_t{1} << 63;
    const Access& access = leaf_.accesses[number];
    const Memory& buffer = memory(number);
    const std::int64_t count = count_;
    auto* const offsets = reinterpret_cast<std::uint64_t*>(own(leaf_.register_count));
    std::fill_n(offsets, padded(count), 0);
    for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
      const std::uint64_t* const indices = indices_of(access.indices[axis]);
      const std::uint64_t size = to_index(buffer.tensor.shape()[axis]);
      for (std::int64_t i = 0; i < count; i += simd::lanes<std::uint64_t>) {
        const auto [before, index] = std::pair(simd::load<Words>(offsets + i), simd::load<Words>(indices + i));
        // The top bit of an index, or of its distance to the last one, is set if it is out of range.
        simd::store(offsets + i, (before * size + index) | ((before | index | (size - 1 - index)) & outside));
      }
    }
    const auto* const mask = access.mask ? static_cast<const std::uint8_t*>(places_[*access.mask]) : nullptr;
    const std::int64_t done = with_width(buffer.tensor.dtype(), [&]<class T>(std::type_identity<T>) {
      if constexpr (sizeof(T) <= sizeof(std::int64_t)) {
        T* const elements = reinterpret_cast<T*>(buffer.at(0));
        T* const lanes = reinterpret_cast<T*>(values);
        return writes ? scatter(elements, lanes, offsets, count) : gather(lanes, elements, offsets, mask, count);
      }
      return count;
    });
    for (std::size_t axis = 0; done < count; ++axis) {
      const std::int64_t index = to_signed(indices_of(access.indices[axis])[done]);
      if (index >= 0 && index < buffer.tensor.shape()[axis]) continue;
      return state_.refuse("index ", index, " is out of range for axis ", axis, " of ", in_quotes(buffer.name));
    }
    return true;
  }

  const std::uint64_t* indices_of(const Coordinate& index) const {
    if (index.form) forms_[*index.form].count(own(leaf_.register_count + 1), *tile_, lanes_);
    return static_cast<const std::uint64_t*>(index.form ? own(leaf_.register_count + 1) : places_[index.computed]);
  }

  // These stop at the first offset that is out of range and not masked, and give its position.
  template <class T>
  static std::int64_t gather(T* lanes, const T* elements, const std::uint64_t* offsets, const std::uint8_t* mask,
                             std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (to_signed(offsets[i]) >= 0) [[likely]] {
        lanes[i] = elements[offsets[i]];
      } else if (mask == nullptr || mask[i] != 0) {
        return i;
      }
    }
    return count;
  }

  template <class T>
  static std::int64_t scatter(T* elements, const T* lanes, const std::uint64_t* offsets, std::int64_t count) {
    std::int64_t i = 0;
    for (; i < count && to_signed(offsets[i]) >= 0; ++i) elements[offsets[i]] = lanes[i];
    return i;
  }

  RunState& state_;
  const Leaf& leaf_;
  std::vector<Linear> forms_;
  std::vector<std::optional<Linear>> offsets_;
  // Where each register's values are: in its own room, or still in an input.
  std::vector<const void*> places_;
  std::int64_t* first_register_ = nullptr;
  std::int64_t width_ = 0;
  Axes lanes_;
  const Box* tile_ = nullptr;
  // The sizes of the tile, for which the next two hold.
  Ints shape_;
  // Innermost first.
  SmallVector<Spread, 6> spread_;
  std::int64_t count_ = 0;
};

}  // namespace pleat::loops::detail
