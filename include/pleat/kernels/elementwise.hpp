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
  SmallVector<DType> reads{};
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
  Ints shape;
  for (const Tensor& tensor : tensors) {
    while (shape.size() < tensor.rank()) shape.insert(shape.begin(), 1);
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      if (tensor.shape()[axis] != 1) shape[shape.size() - tensor.rank() + axis] = tensor.shape()[axis];
    }
  }
  return shape;
}

// Hands out the elements of a dense tensor, broadcast to a shape and converted, a chunk at a time.
template <class Delay>
class ChunkReader {
 public:
  ChunkReader(const Tensor& dense, Span<std::int64_t> shape, DType dtype)
      : source_(dense.broadcast_to(shape)),
        walk_(collapse<1>(shape, {source_.strides()})),
        position_(walk_.size(), 0),
        convert_(dense.dtype(), dtype) {}

  const void* next(std::int64_t count, std::int64_t padded) {
    const bool is_uniform = walk_.size() == 1 && walk_[0].strides[0] == 0;
    if (is_uniform && chunk_ != nullptr) return chunk_;
    chunk_ = with_width(source_.dtype(), [&]<class T>(std::type_identity<T>) -> const void* {
      if constexpr (std::is_trivial_v<T>) return gather<T>(count, padded);
      return nullptr;
    });
    if (convert_.is_identity()) return chunk_;
    convert_(&converted_, chunk_, padded);
    return chunk_ = &converted_;
  }

 private:
  template <class T>
  const T* gather(std::int64_t count, std::int64_t padded) {
    const auto* first = reinterpret_cast<const T*>(source_.address());
    const bool repeats = walk_.back().strides[0] == 0;
    if (!repeats && walk_.back().size - position_.back() >= padded) return first + advance(count);
    auto* const buffer = reinterpret_cast<T*>(&gathered_);
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t length = std::min(count - done, walk_.back().size - position_.back());
      const T* from = first + advance(length);
      repeats ? std::fill_n(buffer + done, length, T(*from)) : std::copy_n(from, length, buffer + done);
      done += length;
    }
    std::fill(buffer + count, buffer + padded, T{});
    return buffer;
  }

  // Moves on within the current run, or to its end, and returns the offset from before.
  std::int64_t advance(std::int64_t steps) {
    const std::int64_t before = offset_;
    for (std::size_t axis = walk_.size(); axis-- > 0; steps = 1) {
      offset_ += steps * walk_[axis].strides[0];
      if ((position_[axis] += steps) < walk_[axis].size) break;
      offset_ -= std::exchange(position_[axis], 0) * walk_[axis].strides[0];
    }
    return before;
  }

  Chunk gathered_;
  Chunk converted_;
  Tensor source_;
  Walk<1> walk_;
  Ints position_;
  Converter<Delay> convert_;
  std::int64_t offset_ = 0;
  const void* chunk_ = nullptr;
};

}  // namespace detail

/// Runs `loop` over one to three operands, which broadcast together and are not strings, and casts its results to
/// `dtype`. Along an axis on which every operand repeats, the result is a repeating view too.
template <class Delay = void>
Tensor map_elements(const ElementLoop& loop, Span<Tensor> operands, DType dtype, CastOptions options = {}) {
  const Ints shape = detail::common_shape(operands);
  if (element_count(shape) == 0) return NewTensor(dtype, shape);
  SmallVector<Tensor> distinct;
  for (const Tensor& operand : operands) distinct.push_back(without_repeats(operand).dense());
  NewTensor result(dtype, detail::common_shape(distinct));

  std::array<std::optional<detail::ChunkReader<Delay>>, 3> readers;
  for (std::size_t k = 0; k < distinct.size(); ++k) readers[k].emplace(distinct[k], result.shape(), loop.reads[k]);
  const Converter<Delay> convert(loop.writes, dtype, options);
  Chunk computed;
  Chunk tail;
  for (std::int64_t done = 0; done < result.count(); done += chunk_size) {
    const std::int64_t count = std::min(chunk_size, result.count() - done);
    const std::int64_t padded = (count + block_size - 1) / block_size * block_size;
    std::array<const void*, 3> in{};
    for (std::size_t k = 0; k < distinct.size(); ++k) in[k] = readers[k]->next(count, padded);
    void* const target = result.data<std::byte>() + to_index(done) * element_size(dtype);
    void* const out = count == padded ? target : &tail;
    if (loop.run != nullptr) loop.run(convert.is_identity() ? out : &computed, in.data(), padded, loop.state);
    if (!convert.is_identity()) convert(out, loop.run != nullptr ? &computed : in[0], padded);
    if (out != target) std::memcpy(target, out, to_index(count) * element_size(dtype));
  }
  return result.shape() == shape ? Tensor(result) : result.broadcast_to(shape);
}

/// The loop that calls `function(In...)` for each element. It refers to `function`.
template <class... In, class Function>
ElementLoop loop_of(const Function& function) {
  using Value = decltype(function(In{}...));
  using Out = std::conditional_t<std::is_same_v<Value, bool>, std::uint8_t, Value>;
  const auto run = [](void* out, const void* const* in, std::int64_t count, const void* state) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      transform_blocks(static_cast<Out*>(out), count, *static_cast<const Function*>(state),
                       static_cast<const In*>(in[K])...);
    }
    (std::index_sequence_for<In...>{});
  };
  return {run, &function, {dtype_of<In>...}, dtype_of<Value>};
}

/// `function(In...)` of the operands' elements, each cast to its `In`, with the results cast to `dtype`. The function
/// must also accept zeros.
template <class... In, class Function>
Tensor map(Span<Tensor> operands, DType dtype, Function function) {
  return map_elements(loop_of<In...>(function), operands, dtype);
}

}  // namespace pleat::kernels
