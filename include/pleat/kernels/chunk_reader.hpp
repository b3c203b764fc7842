// Reading an operand of an elementwise kernel.
#pragma once

#include "pleat/kernels/converter.hpp"
#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels::detail {

// Hands out the elements of a dense tensor, broadcast to the shape of a result and converted, a chunk at a time.
template <class Delay>
class ChunkReader {
 public:
  // `shape` has `total` elements, and at least one.
  void open(const Tensor& dense, Span<std::int64_t> shape, std::int64_t total, DType dtype) {
    first_ = dense.address();
    width_ = to_signed(element_size(dense.dtype()));
    dtype_ = dense.dtype();
    if (dtype != dtype_) convert_.plan(dtype_, dtype);
    if (dense.count() == total || dense.count() == 1) {
      axes_[rank_++] = {total, dense.count() == total ? 1 : 0, 0};
      return;
    }
    for (std::size_t back = 1; back <= shape.size(); ++back) {
      const std::int64_t size = shape[shape.size() - back];
      if (size == 1) continue;
      const bool repeats = back > dense.rank() || dense.shape()[dense.rank() - back] == 1;
      if (rank_ > 0 && repeats == (axes_[rank_ - 1].stride == 0)) {
        axes_[rank_ - 1].size *= size;
      } else {
        axes_[rank_++] = {size, repeats ? 0 : dense.strides()[dense.rank() - back], 0};
      }
    }
  }

  const void* next(std::int64_t count, std::int64_t padded) {
    const Axis& run = axes_.front();
    const bool is_in_run = run.size - run.position >= padded;
    const std::int64_t uniform = is_in_run && run.stride == 0 ? offset_ : -1;
    if (std::exchange(uniform_, uniform) == uniform && uniform >= 0) {
      advance(count);
      return chunk_;
    }
    chunk_ = is_in_run && run.stride != 0 ? advance(count) : gather(count, padded);
    if (convert_.is_identity()) return chunk_;
    convert_(&converted_, chunk_, padded);
    return chunk_ = &converted_;
  }

 private:
  struct Axis {
    std::int64_t size;
    std::int64_t stride;
    std::int64_t position;
  };

  [[gnu::noinline]] const void* gather(std::int64_t count, std::int64_t padded) {
    const pleat::detail::PlaneCopy copy = pleat::detail::row_copy_for(dtype_);
    const Axis& run = axes_.front();
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t length = std::min(count - done, run.size - run.position);
      // Whole runs are copied together, as far as the next axis goes.
      const Axis& outer = axes_[rank_ > 1 ? 1 : 0];
      const bool is_whole = rank_ > 1 && length == run.size;
      const std::int64_t rows = is_whole ? std::min((count - done) / length, outer.size - outer.position) : 1;
      copy(gathered_.bytes.data() + done * width_, is_whole ? advance(rows, 1) : advance(length),
           {rows, {length, outer.stride}}, {length, {1, run.stride}});
      done += rows * length;
    }
    if (padded > count) std::memset(gathered_.bytes.data() + count * width_, 0, to_index((padded - count) * width_));
    return &gathered_;
  }

  // Moves on along axis `first`, at most to its end, and returns the element from before.
  const std::byte* advance(std::int64_t steps, std::size_t first = 0) {
    const std::byte* const before = first_ + offset_ * width_;
    for (std::size_t i = first; i < rank_; ++i) {
      Axis& axis = axes_[i];
      offset_ += steps * axis.stride;
      axis.position += std::exchange(steps, 1);
      if (axis.position < axis.size) break;
      offset_ -= std::exchange(axis.position, 0) * axis.stride;
    }
    return before;
  }

  Chunk gathered_;
  Chunk converted_;
  // Innermost first.
  std::array<Axis, limits::rank> axes_;
  std::size_t rank_ = 0;
  Converter<Delay> convert_;
  const std::byte* first_ = nullptr;
  std::int64_t width_ = 0;
  DType dtype_ = DType::unknown;
  std::int64_t offset_ = 0;
  // The offset of the element that fills the last chunk, if one does; else -1.
  std::int64_t uniform_ = -1;
  const void* chunk_ = nullptr;
};

}  // namespace pleat::kernels::detail
