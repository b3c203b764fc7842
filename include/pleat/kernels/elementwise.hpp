// The driver of all elementwise kernels. It broadcasts, converts and allocates, so that a kernel is one flat loop.
#pragma once

#include "pleat/kernels/chunk_reader.hpp"

namespace pleat::kernels {

/// The loop of an elementwise kernel, with its types erased.
struct ElementLoop {
  /// Computes `count` results from as many elements of each operand. These are whole blocks and a chunk at most; the
  /// last block is padded with zeros.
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
  Ints shape;
  std::int64_t* const sizes = shape.extend(rank);
  for (std::size_t back = 1; back <= rank; ++back) {
    std::int64_t size = 1;
    for (const Tensor& tensor : tensors) {
      if (size == 1 && back <= tensor.rank()) size = tensor.shape()[tensor.rank() - back];
    }
    sizes[rank - back] = size;
  }
  return shape;
}

inline bool are_dense(Span<Tensor> tensors) {
  bool is_dense = true;
  for (const Tensor& tensor : tensors) is_dense = is_dense && tensor.is_dense();
  return is_dense;
}

// Dense copies of tensors that are not empty, without the elements that only repeat.
[[gnu::noinline]] inline SmallVector<Tensor> distinct_elements(Span<Tensor> tensors) {
  SmallVector<Tensor> distinct;
  for (const Tensor& tensor : tensors) distinct.push_back(without_repeats(tensor).dense());
  return distinct;
}

constexpr std::int64_t whole_blocks(std::int64_t count) { return (count + block_size - 1) & -block_size; }

// Runs a loop over dense operands, a chunk at a time.
template <class Delay>
class ChunkedLoop {
 public:
  // The operands broadcast to `shape`, which has `total` elements, and at least one.
  [[gnu::noinline]] ChunkedLoop(const ElementLoop& loop, Span<Tensor> operands, Span<std::int64_t> shape,
                                std::int64_t total)
      : loop_(loop), size_(operands.size()) {
    for (std::size_t k = 0; k < size_; ++k) readers_[k].open(operands[k], shape, total, loop.reads[k]);
  }

  // Writes the next `count` results, and more up to the end of their block.
  [[gnu::noinline]] void operator()(void* out, std::int64_t count) {
    std::array<const void*, 3> in{};
    for (std::size_t k = 0; k < size_; ++k) in[k] = readers_[k].next(count, whole_blocks(count));
    loop_.run(out, in.data(), whole_blocks(count), loop_.state);
  }

 private:
  const ElementLoop& loop_;
  std::size_t size_;
  std::array<ChunkReader<Delay>, 3> readers_;
};

// Fills `result`, if it is one chunk and nothing needs to be broadcast, converted or padded.
inline bool map_directly(const ElementLoop& loop, Span<Tensor> operands, NewTensor& result) {
  const std::int64_t total = result.count();
  if (total > chunk_size || total % block_size != 0 || loop.writes != result.dtype()) return false;
  std::array<const void*, 3> in{};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].count() != total || operands[k].dtype() != loop.reads[k]) return false;
    in[k] = operands[k].address();
  }
  loop.run(result.data<std::byte>(), in.data(), total, loop.state);
  return true;
}

// Fills `result`, which is not empty, from dense operands.
template <class Delay>
[[gnu::noinline]] void map_chunks(const ElementLoop& loop, Span<Tensor> operands, NewTensor& result,
                                  CastOptions options) {
  const std::int64_t total = result.count();
  ChunkedLoop<Delay> compute(loop, operands, result.shape(), total);
  Converter<Delay> convert;
  if (result.dtype() != loop.writes) convert.plan(loop.writes, result.dtype(), options);
  Chunk computed;
  Chunk staged;
  auto* const first = result.data<std::byte>();
  const std::int64_t width = to_signed(element_size(result.dtype()));
  const bool streams = total * width >= least_streamed_bytes;
  for (std::int64_t done = 0; done < total; done += chunk_size) {
    const std::int64_t count = std::min(chunk_size, total - done);
    std::byte* const target = first + done * width;
    std::byte* const out = count % block_size == 0 && !streams ? target : staged.bytes.data();
    compute(convert.is_identity() ? out : computed.bytes.data(), count);
    if (!convert.is_identity()) convert(out, &computed, whole_blocks(count));
    if (streams && count == chunk_size) {
      stream(target, out, to_index(count * width));
    } else if (out != target) {
      std::memcpy(target, out, to_index(count * width));
    }
  }
  if (streams) finish_streaming();
}

template <class Delay>
Tensor map_strided(const ElementLoop& loop, Span<Tensor> operands, DType dtype, CastOptions options);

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
  if (!detail::are_dense(operands)) return detail::map_strided<Delay>(loop, operands, dtype, options);
  const Ints& shape = operands[0].shape();
  bool is_largest = true;
  for (const Tensor& operand : operands.subspan(1)) is_largest = is_largest && (operand.rank() == 0 || operand.shape() == shape);
  NewTensor result = is_largest ? NewTensor(dtype, shape) : NewTensor(dtype, detail::common_shape(operands));
  if (result.count() > 0 && !detail::map_directly(loop, operands, result)) {
    detail::map_chunks<Delay>(loop, operands, result, options);
  }
  return result;
}

template <class Delay>
[[gnu::noinline]] Tensor detail::map_strided(const ElementLoop& loop, Span<Tensor> operands, DType dtype, CastOptions options) {
  const Ints shape = common_shape(operands);
  if (element_count(shape) == 0) return NewTensor(dtype, shape);
  const Tensor result = map_elements<Delay>(loop, distinct_elements(operands), dtype, options);
  return result.shape() == shape ? result : result.broadcast_to(shape);
}

/// True if `loop`, which writes bool, gives true anywhere over operands as for `map_elements`. It stores no results.
template <class Delay = void>
[[gnu::noinline]] bool any_element(const ElementLoop& loop, Span<Tensor> operands) {
  const Ints shape = detail::common_shape(operands);
  const std::int64_t total = extent(shape, 0, shape.size());
  if (total == 0) return false;
  if (!detail::are_dense(operands)) return any_element<Delay>(loop, detail::distinct_elements(operands));
  detail::ChunkedLoop<Delay> compute(loop, operands, shape, total);
  alignas(Chunk) std::array<std::uint8_t, chunk_size> flags;
  for (std::int64_t done = 0; done < total; done += chunk_size) {
    const std::int64_t count = std::min(chunk_size, total - done);
    compute(flags.data(), count);
    if (std::memchr(flags.data(), 1, to_index(count)) != nullptr) return true;
  }
  return false;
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
