// Immutable tensors: strided views of shared storage that is owned, borrowed or computed on demand.
#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "pleat/tensor/box.hpp"
#include "pleat/tensor/storage.hpp"
#include "pleat/tensor/strided_copy.hpp"

namespace pleat {

class NewTensor;

/// A handle to immutable elements. Copies and views share the storage. The default tensor is absent and false.
class Tensor {
 public:
  /// How sub-byte elements lie in borrowed memory: one to a byte, or low bits first as in ONNX files.
  enum class Packing : std::uint8_t { none, packed };

  /// The absent tensor.
  Tensor() = default;

  /// A view of row-major elements at `data`, which need not be aligned. `owner` keeps them alive: a file mapping, a
  /// host's buffer, or null if the caller guarantees their life.
  static Tensor borrow(DType dtype, Span<std::int64_t> shape, const void* data, std::shared_ptr<const void> owner = {},
                       Packing packing = Packing::none) {
    const bool packed = packing == Packing::packed && is_sub_byte(dtype);
    return {dtype, shape, Storage{static_cast<const std::byte*>(data), nullptr, 0, packed, true}, std::move(owner)};
  }
  /// A tensor that `compute` makes anew each time it is read. `depth` is the length of the deferred chain it ends.
  static Tensor defer(DType dtype, Span<std::int64_t> shape, std::function<Tensor()> compute, int depth = 1);
  /// The same for an elementwise `function` of `operands`, which broadcast to `shape`. Reading a part of it computes
  /// only that part. Its depth counts the steps behind all the operands.
  static Tensor defer_elementwise(DType dtype, Span<std::int64_t> shape, Span<Tensor> operands,
                                  std::function<Tensor(Span<Tensor>)> function);
  /// A tensor of known type whose elements are not available, such as one whose data file is missing.
  static Tensor unreadable(DType dtype, Span<std::int64_t> shape) { return {dtype, shape, Storage{}, nullptr}; }
  /// A copy of `values` with the given shape.
  template <class T>
  static Tensor of(Span<std::int64_t> shape, Span<T> values);
  /// A rank-1 copy of `values`.
  template <class T>
  static Tensor vector(Span<T> values) {
    return of<T>({to_signed(values.size())}, values);
  }
  /// A rank-0 tensor.
  template <class T>
  static Tensor scalar(const T& value) {
    return of<T>({}, Span<T>(&value, 1));
  }

  /// False for the absent tensor, on which nothing else may be called.
  explicit operator bool() const { return view_.get() != nullptr; }
  /// The element type.
  DType dtype() const { return view_->dtype; }
  /// The size of each axis.
  const Ints& shape() const { return view_->shape; }
  /// The distance, in elements, between neighbours along each axis. It may be zero or negative.
  const Ints& strides() const { return view_->strides; }
  /// The distance, in elements, from the start of the storage to the first element.
  std::int64_t offset() const { return view_->offset; }
  /// The number of axes.
  std::size_t rank() const { return shape().size(); }
  /// The number of elements.
  std::int64_t count() const { return view_->count; }
  /// False if the elements are not available.
  bool is_readable() const { return view_->storage.readable; }
  /// The length of the chain of computations behind the elements; 0 if they are in memory.
  int deferred_depth() const { return view_->storage.depth; }
  /// True if a slice of it can be read without computing the rest.
  bool is_divisible() const;
  /// True if sub-byte elements share bytes in the storage.
  bool is_packed() const { return view_->storage.packed; }
  /// True if the elements are in row-major order with no gaps.
  bool is_contiguous() const { return view_->contiguous; }
  /// True if `values` may be called: contiguous, in memory, aligned and not packed.
  bool is_dense() const { return view_->dense; }
  /// True if both are the same view of the same storage, which needs no reading.
  bool is_same_view(const Tensor& other) const {
    const detail::TensorRecord& a = *view_.get();
    const detail::TensorRecord& b = *other.view_.get();
    return &a == &b || (a.storage.readable && a.storage.bytes == b.storage.bytes &&
                        a.storage.compute == b.storage.compute && a.storage.packed == b.storage.packed &&
                        a.dtype == b.dtype && a.offset == b.offset && a.shape == b.shape && a.strides == b.strides);
  }

  /// The same view with its storage in memory and not packed. It may be strided and unaligned.
  Tensor resident() const;
  /// The same elements as a dense tensor; a copy only where needed. Keep the result while you use its `values`.
  Tensor dense() const;
  /// The first element of a resident tensor, or the first byte of a packed one that is no view.
  const std::byte* address() const { return view_->storage.bytes + view_->offset * to_signed(element_size(dtype())); }
  /// The elements of a dense tensor, as any `T` of their size.
  template <class T>
  std::span<const T> values() const& {
    if (sizeof(T) != element_size(dtype()) || !is_dense()) fail("values() needs a dense tensor of the given width");
    return {reinterpret_cast<const T*>(address()), to_index(count())};
  }
  /// Refused, because the elements could die with the temporary.
  template <class T>
  void values() const&& = delete;

  /// Any strided view, starting `offset` elements from this one's first. The caller keeps it inside the storage.
  Tensor view(Span<std::int64_t> shape, Span<std::int64_t> strides, std::int64_t offset = 0) const;
  /// The same elements in row-major order under a shape with the same count. Copies only a strided tensor.
  Tensor reshaped(Span<std::int64_t> shape) const;
  /// A view whose axis `i` is this one's axis `order[i]`. `order` must be a permutation.
  Tensor transposed(Span<std::int64_t> order) const {
    Ints sizes;
    Ints steps;
    std::ranges::transform(order, sizes.extend(order.size()),
                           [&](std::int64_t axis) { return shape()[to_index(axis)]; });
    std::ranges::transform(order, steps.extend(order.size()),
                           [&](std::int64_t axis) { return strides()[to_index(axis)]; });
    return view(sizes, steps);
  }
  /// A view of `length` positions along `axis`, from `start` on and `step` apart. They must be in range.
  Tensor sliced(std::size_t axis, std::int64_t start, std::int64_t length, std::int64_t step = 1) const {
    Ints sizes = shape();
    Ints steps = strides();
    sizes[axis] = length;
    if (length > 1) steps[axis] *= step;
    return view(sizes, steps, length > 0 && count() > 0 ? start * strides()[axis] : 0);
  }
  /// A view that repeats the elements to fill `target`, to which the shape must broadcast.
  Tensor broadcast_to(Span<std::int64_t> target) const {
    Ints steps(target.size(), 0);
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (shape()[axis] != 1) steps[target.size() - rank() + axis] = strides()[axis];
    }
    return view(target, steps);
  }

 private:
  friend class NewTensor;

  using Storage = detail::TensorStorage;

  explicit Tensor(detail::RecordHandle record) : view_(std::move(record)) {}
  [[gnu::noinline]] Tensor(DType dtype, Span<std::int64_t> shape, Storage storage, std::shared_ptr<const void> owner)
      : view_(detail::make_record(dtype, shape)) {
    view_->storage = storage;
    view_->owner = std::move(owner);
    note_density();
  }

  void note_density() {
    const std::size_t alignment = std::clamp<std::size_t>(element_size(dtype()), 1, 8);
    view_->dense =
        is_contiguous() && is_resident() && (reinterpret_cast<std::uintptr_t>(address()) & (alignment - 1)) == 0;
  }

  bool is_resident() const { return is_readable() && !is_packed() && view_->storage.compute == nullptr; }
  Tensor unpacked() const;
  Tensor computed() const;
  std::optional<detail::Box> box() const;

  detail::RecordHandle view_;
};

namespace detail {

// How the storage of a deferred tensor is made. Without operands, it is made as a whole.
struct Computation {
  Ints shape;
  std::vector<Tensor> operands;
  std::function<Tensor(Span<Tensor>)> function;
};

}  // namespace detail

/// A dense tensor that is being filled in. Returning it as a `Tensor` ends the writing.
class NewTensor : public Tensor {
 public:
  /// Allocates the elements. Strings start empty; all others are uninitialized.
  [[gnu::noinline]] NewTensor(DType dtype, Span<std::int64_t> shape) : Tensor(allocate(dtype, shape)) {}

  /// A tensor with every byte zero.
  static NewTensor zeros(DType dtype, Span<std::int64_t> shape) {
    NewTensor tensor(dtype, shape);
    if (dtype != DType::string)
      std::memset(tensor.data<std::byte>(), 0, to_index(tensor.count()) * element_size(dtype));
    return tensor;
  }
  /// A writable copy of `source`.
  static NewTensor copy_of(const Tensor& source) {
    NewTensor tensor(source.dtype(), source.shape());
    tensor.assign(tensor, source);
    return tensor;
  }

  /// The first element, to write to.
  template <class T>
  T* data() {
    return reinterpret_cast<T*>(const_cast<std::byte*>(address()));
  }
  /// Overwrites `part`, a view of this tensor, with `source`, which has the same shape and element type.
  [[gnu::noinline]] void assign(const Tensor& part, const Tensor& source) {
    if (part.count() == 0) return;
    if (!source.is_resident()) return assign(part, source.resident());
    detail::copy_strided(dtype(), data<std::byte>() + (part.address() - address()), source.address(), part.shape(),
                         {part.strides(), source.strides()});
  }

 private:
  static Tensor allocate(DType dtype, Span<std::int64_t> shape) {
    return dtype == DType::string ? strings(shape) : Tensor(detail::make_record(dtype, shape, true));
  }

  [[gnu::noinline]] static Tensor strings(Span<std::int64_t> shape) {
    const auto items = std::make_shared<std::vector<std::string>>(to_index(element_count(shape).value_or(0)));
    return borrow(DType::string, shape, items->data(), items);
  }
};

template <class T>
Tensor Tensor::of(Span<std::int64_t> shape, Span<T> values) {
  NewTensor tensor(dtype_of<T>, shape);
  if (to_signed(values.size()) != tensor.count())
    fail(values.size(), " values do not fill the shape [", joined(shape), "]");
  std::copy(values.begin(), values.end(), tensor.data<T>());
  return tensor;
}

[[gnu::noinline]] inline Tensor Tensor::view(Span<std::int64_t> shape, Span<std::int64_t> strides,
                                             std::int64_t offset) const {
  detail::RecordHandle made = detail::make_record(dtype(), shape);
  made->storage = view_->storage;
  made->base = view_->base.get() != nullptr ? view_->base : view_;
  made->offset = made->count > 0 ? view_->offset + offset : 0;
  for (std::size_t axis = 0; axis < strides.size() && made->count > 0; ++axis) {
    if (shape[axis] == 1 || made->strides[axis] == strides[axis]) continue;
    made->strides[axis] = strides[axis];
    made->contiguous = false;
  }
  detail::SpareBlocks* const spares = detail::SpareBlocks::current();
  if (spares != nullptr && to_index(made->count) * element_size(dtype()) >= detail::SpareBlocks::least_size) {
    made->spares = spares->weak_from_this();
  }
  Tensor result(std::move(made));
  result.note_density();
  return result;
}

inline Tensor Tensor::defer(DType dtype, Span<std::int64_t> shape, std::function<Tensor()> compute, int depth) {
  Tensor made = defer_elementwise(dtype, shape, {}, [whole = std::move(compute)](Span<Tensor>) { return whole(); });
  made.view_->storage.depth = depth;
  return made;
}

inline Tensor Tensor::defer_elementwise(DType dtype, Span<std::int64_t> shape, Span<Tensor> operands,
                                        std::function<Tensor(Span<Tensor>)> function) {
  int depth = 1;
  for (const Tensor& operand : operands) depth += operand ? operand.deferred_depth() : 0;
  const auto shared = std::make_shared<const detail::Computation>(
      detail::Computation{to<Ints>(shape), to<std::vector<Tensor>>(operands), std::move(function)});
  return {dtype, shape, Storage{nullptr, shared.get(), depth, false, true}, shared};
}

inline std::optional<detail::Box> Tensor::box() const {
  const detail::Computation& compute = *view_->storage.compute;
  return compute.operands.empty() ? std::nullopt : detail::box_around(compute.shape, shape(), strides(), offset());
}

inline bool Tensor::is_divisible() const {
  if (view_->storage.compute == nullptr) return true;
  bool divisible = box().has_value();
  for (const Tensor& operand : view_->storage.compute->operands)
    divisible = divisible && (!operand || operand.is_divisible());
  return divisible;
}

inline Tensor Tensor::computed() const {
  const detail::Computation& compute = *view_->storage.compute;
  const std::optional<detail::Box> part = box();
  if (!part) return compute.function(compute.operands).dense().view(shape(), strides(), offset());
  std::vector<Tensor> operands = compute.operands;
  for (Tensor& operand : operands) {
    for (std::size_t axis = 0; operand && axis < operand.rank(); ++axis) {
      const std::size_t outer = compute.shape.size() - operand.rank() + axis;
      if (operand.shape()[axis] > part->sizes[outer])
        operand = operand.sliced(axis, part->starts[outer], part->sizes[outer]);
    }
  }
  return compute.function(operands).dense().view(shape(), part->view_strides, part->view_offset);
}

inline Tensor Tensor::unpacked() const {
  NewTensor result(dtype(), shape());
  const int bits = info(dtype()).bits;
  const int sign = info(dtype()).kind == DTypeKind::signed_integer ? 1 << (bits - 1) : 0;
  auto* next = result.data<std::int8_t>();
  for_each_offset(collapse<1>(shape(), {strides()}), [&](const std::array<std::int64_t, 1>& offsets) {
    const std::int64_t bit = (view_->offset + offsets[0]) * bits;
    const int code = std::to_integer<int>(view_->storage.bytes[bit / 8] >> (bit % 8)) & ((1 << bits) - 1);
    *next++ = static_cast<std::int8_t>((code ^ sign) - sign);
  });
  return result;
}

[[gnu::noinline]] inline Tensor Tensor::resident() const {
  if (is_resident()) return *this;
  if (!is_readable()) fail("the elements of this tensor are not available");
  return is_packed() ? unpacked() : computed();
}

[[gnu::noinline]] inline Tensor Tensor::dense() const {
  if (is_dense()) return *this;
  const auto spares = view_->spares.lock();
  const detail::SpareBlocks::Scope scope(spares ? spares.get() : detail::SpareBlocks::current());
  if (is_resident()) return NewTensor::copy_of(*this);
  const Tensor source = resident();
  return source.is_dense() ? source : Tensor(NewTensor::copy_of(source));
}

[[gnu::noinline]] inline Tensor Tensor::reshaped(Span<std::int64_t> shape) const {
  if (element_count(shape) != count()) fail("cannot reshape [", joined(this->shape()), "] to [", joined(shape), "]");
  if (is_contiguous()) return std::ranges::equal(shape, this->shape()) ? *this : view(shape, {});
  if (packed_size(dtype(), count()) < limits::deferred_bytes || deferred_depth() >= limits::deferred_depth) {
    return dense().view(shape, {});
  }
  return defer(
      dtype(), shape, [source = *this] { return source; }, deferred_depth() + 1);
}

}  // namespace pleat
