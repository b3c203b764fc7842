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
  // The axes along which the points of a tile lie.
  Axes lanes;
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
    width_ = padded(std::min({extent(sizes, 0, sizes.size()), room, kernels::chunk_size}));
    return true;
  }

  // The most points of a tile.
  std::int64_t width() const { return width_; }
  const Linear& form(Form number) const { return forms_[number]; }
  // The offset of an access that is linear and in range.
  const std::optional<Linear>& offset(std::size_t access) const { return offsets_[access]; }
  Memory& memory(std::size_t access) const { return state_.memories[leaf_.accesses[access].buffer]; }
  const void* values(Register place) const { return places_[place]; }

  bool run(const Program& program, const Box& tile) {
    if (places_.empty()) fill_registers();
    tile_ = &tile;
    count_ = tile.count(lanes);
    const std::int64_t whole = padded(count_);
    return std::ranges::all_of(program, [&](const Instruction& instruction) {
      return visit(
          instruction,
          [&](const Apply& step) {
            const std::array<const void*, 3> in{places_[step.in[0]], places_[step.in[1]], places_[step.in[2]]};
            step.loop.run(own(step.out), in.data(), whole, step.loop.state);
            return true;
          },
          [&](const Convert& step) { return step.converter(own(step.out), places_[step.in], whole), true; },
          [&](const Count& step) { return forms_[step.form].count(own(step.out), tile, lanes), true; },
          [&](const Read& step) { return read(step); }, [&](const Write& step) { return write(step); },
          [&](const Trap& step) {
            return std::memchr(places_[step.flags], 1, to_index(count_)) == nullptr ||
                   state_.refuse("an integer division is by zero, or overflows");
          });
    });
  }

 private:
  static std::int64_t padded(std::int64_t count) {
    return (count + kernels::block_size - 1) / kernels::block_size * kernels::block_size;
  }

  std::int64_t* own(Register place) const { return first_register_ + to_signed(place) * width_; }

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
    constexpr std::size_t line = 64;
    const std::size_t needed = (leaf_.register_count + 2) * to_index(width_) + line / sizeof(std::int64_t);
    if (state_.registers.size() < needed) state_.registers.resize(needed);
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(state_.registers.data()) % line;
    first_register_ = state_.registers.data() + skipped / sizeof(std::int64_t);
    places_.resize(leaf_.register_count + 1);
    for (Register place = 0; place < places_.size(); ++place) places_[place] = own(place);
    for (const Uniform& uniform : leaf_.uniforms) {
      const Tensor& value = uniform.value ? uniform.value : state_.memories[uniform.parameter].tensor;
      pleat::detail::copy_strided(value.dtype(), reinterpret_cast<std::byte*>(own(uniform.out)), value.address(), {{width_, {1, 0}}});
    }
  }

  // Over a register and, at position `side` of the two, a buffer.
  Walk<2> walk_of(const Linear& offset, std::size_t side) const {
    Walk<2> walk;
    std::int64_t inner = count_;
    for (const std::size_t axis : lanes) {
      if (tile_->size[axis] == 1) continue;
      WalkAxis<2> next{tile_->size[axis], {}};
      next.strides[side] = offset.steps[axis];
      next.strides[1 - side] = inner /= next.size;
      extend(walk, next);
    }
    if (walk.empty()) walk.push_back({1, {1, 1}});
    return walk;
  }

  bool read(const Read& step) {
    const Memory& from = memory(step.access);
    places_[step.out] = own(step.out);
    auto* const out = reinterpret_cast<std::byte*>(own(step.out));
    if (!offsets_[step.access]) return move_checked(step.access, out, false);
    const std::int64_t first = offsets_[step.access]->at(tile_->start);
    Walk<2> walk = walk_of(*offsets_[step.access], 1);
    if (walk.size() == 1 && walk[0].strides[1] == 1 && !from.is_written && first + padded(count_) <= from.tensor.count()) {
      places_[step.out] = from.at(first);
    } else {
      pleat::detail::copy_strided(from.tensor.dtype(), out, from.at(first), std::move(walk));
    }
    return true;
  }

  bool write(const Write& step) {
    auto* const in = static_cast<std::byte*>(const_cast<void*>(places_[step.in]));
    const std::optional<Linear>& offset = offsets_[step.access];
    if (!offset || writes_in_order) return move_checked(step.access, in, true);
    const Memory& to = memory(step.access);
    pleat::detail::copy_strided(to.tensor.dtype(), to.at(offset->at(tile_->start)), in, walk_of(*offset, 0));
    return true;
  }

  bool move_checked(std::size_t number, std::byte* values, bool writes) {
    const Access& access = leaf_.accesses[number];
    const Memory& buffer = memory(number);
    const std::int64_t count = count_;
    const auto* const mask = access.mask ? static_cast<const std::uint8_t*>(places_[*access.mask]) : nullptr;
    auto* const offsets = reinterpret_cast<std::uint64_t*>(own(leaf_.register_count));
    std::fill_n(offsets, count, 0);
    for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
      const Coordinate& index = access.indices[axis];
      if (index.form) forms_[*index.form].count(own(leaf_.register_count + 1), *tile_, lanes);
      const auto* const indices = static_cast<const std::uint64_t*>(index.form ? own(leaf_.register_count + 1) : places_[index.computed]);
      const std::uint64_t size = to_index(buffer.tensor.shape()[axis]);
      for (std::int64_t i = 0; i < count; ++i) {
        if (indices[i] >= size && (mask == nullptr || mask[i] != 0)) {
          return state_.refuse("index ", to_signed(indices[i]), " is out of range for axis ", axis, " of ", in_quotes(buffer.name));
        }
        offsets[i] = offsets[i] * size + indices[i];
      }
    }
    with_width(buffer.tensor.dtype(), [&]<class T>(std::type_identity<T>) {
      if constexpr (sizeof(T) <= sizeof(std::int64_t)) {
        T* const elements = reinterpret_cast<T*>(buffer.at(0));
        T* const lane = reinterpret_cast<T*>(values);
        for (std::int64_t i = 0; writes && i < count; ++i) elements[offsets[i]] = lane[i];
        for (std::int64_t i = 0; !writes && i < count; ++i) lane[i] = mask == nullptr || mask[i] != 0 ? elements[offsets[i]] : T{};
      }
    });
    return true;
  }

  RunState& state_;
  const Leaf& leaf_;
  std::vector<Linear> forms_;
  std::vector<std::optional<Linear>> offsets_;
  // Where each register's values are: in its own room, or still in an input.
  std::vector<const void*> places_;
  std::int64_t* first_register_ = nullptr;
  std::int64_t width_ = 0;
  const Box* tile_ = nullptr;
  std::int64_t count_ = 0;
};

}  // namespace pleat::loops::detail
