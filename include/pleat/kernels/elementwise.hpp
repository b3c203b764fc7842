// The driver of all elementwise kernels. It broadcasts, converts and allocates, so that a kernel is one flat loop.
#pragma once

#include "pleat/kernels/converter.hpp"
#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// The loop of an elementwise kernel, with its types erased.
struct ElementLoop {
  /// Computes `count` results from as many elements of each operand. These are whole blocks and a chunk at most; the
  /// last block is padded with zeros. Null passes the only operand on.
  void (*run)(void* out, const void* const* in, std::int64_t count, const void* state) = nullptr;
  /// Handed to `run`.
  const void* state = nullptr;
  /// The type in which it reads each operand.
  std::array<DType, 3> reads{};
  /// The type that it writes.
  DType writes = DType::unknown;
};

/// A view of `tensor` with size 1 along each axis that only repeats elements.
inline Tensor without_repeats(const Tensor& tensor) {
  if (tensor.is_contiguous()) return tensor;
  Ints shape = tensor.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (tensor.strides()[axis] == 0) shape[axis] = 1;
  }
  return tensor.view(shape, tensor.strides());
}

namespace detail {

// The shape that the tensors broadcast to.
inline Ints common_shape(Span<Tensor> tensors) {
  std::size_t rank = 0;
  for (const Tensor& tensor : tensors) rank = std::max(rank, tensor.rank());
  Ints shape(rank, 1);
  for (const Tensor& tensor : tensors) {
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      if (tensor.shape()[axis] != 1) shape[rank - tensor.rank() + axis] = tensor.shape()[axis];
    }
  }
  return shape;
}

// Hands out the elements of a dense tensor, broadcast to the shape of a result and converted, a chunk at a time.
template <class Delay>
class ChunkReader {
 public:
  void open(const Tensor& dense, const Tensor& result, DType dtype) {
    first_ = dense.address();
    width_ = to_signed(element_size(dense.dtype()));
    dtype_ = dense.dtype();
    if (dtype != dtype_) convert_.plan(dtype_, dtype);
    if (dense.count() == result.count()) return axes_.push_back({result.count(), 1});
    for (std::size_t back = 1; back <= result.rank(); ++back) {
      const std::int64_t size = result.shape()[result.rank() - back];
      if (size == 1) continue;
      const bool repeats = back > dense.rank() || dense.shape()[dense.rank() - back] == 1;
      if (!axes_.empty() && repeats == (axes_.back().stride == 0)) {
        axes_.back().size *= size;
      } else {
        axes_.push_back({size, repeats ? 0 : dense.strides()[dense.rank() - back]});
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
    std::int64_t size = 1;
    std::int64_t stride = 0;
    std::int64_t position = 0;
  };

  const void* gather(std::int64_t count, std::int64_t padded) {
    with_width(dtype_, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::is_trivial_v<T>) {
        const Axis& run = axes_.front();
        for (std::int64_t done = 0; done < count;) {
          const std::int64_t length = std::min(count - done, run.size - run.position);
          pleat::detail::copy_run(reinterpret_cast<T*>(&gathered_) + done, reinterpret_cast<const T*>(advance(length)),
                                  {length, {1, run.stride}});
          done += length;
        }
      }
    });
    if (padded > count) std::memset(gathered_.bytes.data() + count * width_, 0, to_index((padded - count) * width_));
    return &gathered_;
  }

  // Moves on within the current run, or to its end, and returns the element from before.
  const void* advance(std::int64_t steps) {
    const std::byte* const before = first_ + offset_ * width_;
    for (Axis& axis : axes_) {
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
  SmallVector<Axis> axes_;
  Converter<Delay> convert_;
  const std::byte* first_ = nullptr;
  std::int64_t width_ = 0;
  DType dtype_ = DType::unknown;
  std::int64_t offset_ = 0;
  // The offset of the element that fills the last chunk, if one does; else -1.
  std::int64_t uniform_ = -1;
  const void* chunk_ = nullptr;
};

// Fills `result`, if nothing needs to be broadcast, converted or padded.
inline bool map_directly(const ElementLoop& loop, Span<Tensor> operands, NewTensor& result) {
  const std::int64_t total = result.count();
  if (loop.run == nullptr || loop.writes != result.dtype() || total % block_size != 0) return false;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].count() != total || operands[k].dtype() != loop.reads[k]) return false;
  }
  for (std::int64_t done = 0; done < total; done += chunk_size) {
    std::array<const void*, 3> in{};
    for (std::size_t k = 0; k < operands.size(); ++k)
      in[k] = operands[k].address() + to_index(done) * element_size(loop.reads[k]);
    loop.run(result.data<std::byte>() + to_index(done) * element_size(loop.writes), in.data(),
             std::min(chunk_size, total - done), loop.state);
  }
  return true;
}

// Fills `result`, which is not empty, from dense operands.
template <class Delay>
[[gnu::noinline]] void map_chunks(const ElementLoop& loop, Span<Tensor> operands, NewTensor& result,
                                  CastOptions options) {
  const std::int64_t total = result.count();
  const DType dtype = result.dtype();
  std::array<ChunkReader<Delay>, 3> readers;
  for (std::size_t k = 0; k < operands.size(); ++k) readers[k].open(operands[k], result, loop.reads[k]);
  Converter<Delay> convert;
  if (dtype != loop.writes) convert.plan(loop.writes, dtype, options);
  Chunk computed;
  Chunk tail;
  auto* const first = result.data<std::byte>();
  const std::size_t width = element_size(dtype);
  for (std::int64_t done = 0; done < total; done += chunk_size) {
    const std::int64_t count = std::min(chunk_size, total - done);
    const std::int64_t padded = (count + block_size - 1) / block_size * block_size;
    std::array<const void*, 3> in{};
    for (std::size_t k = 0; k < operands.size(); ++k) in[k] = readers[k].next(count, padded);
    void* const target = first + to_index(done) * width;
    void* const out = count == padded ? target : &tail;
    if (loop.run != nullptr) loop.run(convert.is_identity() ? out : &computed, in.data(), padded, loop.state);
    if (!convert.is_identity()) convert(out, loop.run != nullptr ? &computed : in[0], padded);
    if (out != target) std::memcpy(target, out, to_index(count) * width);
  }
}

// `map_elements` of dense operands.
template <class Delay>
Tensor map_dense(const ElementLoop& loop, Span<Tensor> operands, DType dtype, CastOptions options) {
  bool broadcasts = false;
  for (const Tensor& operand : operands.subspan(1)) broadcasts = broadcasts || operand.shape() != operands[0].shape();
  NewTensor result = broadcasts ? NewTensor(dtype, common_shape(operands)) : NewTensor(dtype, operands[0].shape());
  if (result.count() > 0 && !map_directly(loop, operands, result)) map_chunks<Delay>(loop, operands, result, options);
  return result;
}

template <class Out, class Function, class... In, std::size_t... K>
constexpr auto blocks_loop(std::index_sequence<K...> /*operands*/) {
  return +[](void* out, const void* const* in, std::int64_t count, const void* state) {
    transform_blocks(static_cast<Out*>(out), count, *static_cast<const Function*>(state),
                     static_cast<const In*>(in[K])...);
  };
}

}  // namespace detail

/// Runs `loop` over one to three operands, which broadcast together and are not strings, and casts its results to
/// `dtype`. Along an axis on which every operand repeats, the result is a repeating view too.
template <class Delay = void>
[[gnu::noinline]] Tensor map_elements(const ElementLoop& loop, Span<Tensor> operands, DType dtype,
                                      CastOptions options = {}) {
  bool is_dense = true;
  for (const Tensor& operand : operands) is_dense = is_dense && operand.is_dense();
  if (is_dense) return detail::map_dense<Delay>(loop, operands, dtype, options);
  const Ints shape = detail::common_shape(operands);
  if (element_count(shape) == 0) return NewTensor(dtype, shape);
  SmallVector<Tensor> distinct;
  for (const Tensor& operand : operands) distinct.push_back(without_repeats(operand).dense());
  const Tensor result = detail::map_dense<Delay>(loop, distinct, dtype, options);
  return result.shape() == shape ? result : result.broadcast_to(shape);
}

/// The loop that calls `function(In...)` for each element. It refers to `function`.
template <class... In, class Function>
ElementLoop loop_of(const Function& function) {
  using Value = decltype(function(In{}...));
  using Out = std::conditional_t<std::is_same_v<Value, bool>, std::uint8_t, Value>;
  constexpr auto run = detail::blocks_loop<Out, Function, In...>(std::index_sequence_for<In...>{});
  return {run, &function, {dtype_of<In>...}, dtype_of<Value>};
}

/// `function(In...)` of the operands' elements, each cast to its `In`, with the results cast to `dtype`. The function
/// must also accept zeros.
template <class... In, class Function>
Tensor map(Span<Tensor> operands, DType dtype, Function function) {
  return map_elements(loop_of<In...>(function), operands, dtype);
}

}  // namespace pleat::kernels
