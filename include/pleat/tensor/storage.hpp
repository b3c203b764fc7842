// The record behind a tensor, and the memory that it shares an allocation with.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <new>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include "pleat/support/error.hpp"
#include "pleat/tensor/dtype.hpp"
#include "pleat/tensor/spare_block.hpp"
#include "pleat/tensor/strides.hpp"

namespace pleat {

class Tensor;

namespace detail {

struct Computation;

// Where elements are, or how to get them.
struct TensorStorage {
  const std::byte* bytes = nullptr;
  const Computation* compute = nullptr;
  int depth = 0;
  bool packed = false;
  bool readable = false;
};

struct TensorRecord;

// A counted reference. `std::shared_ptr` would take a second allocation, and far more code wherever a tensor dies.
class RecordHandle {
 public:
  RecordHandle() = default;
  explicit RecordHandle(TensorRecord* fresh) : record_(fresh) {}
  RecordHandle(const RecordHandle& other) noexcept : record_(retain(other.record_)) {}
  RecordHandle(RecordHandle&& other) noexcept : record_(other.record_) { other.record_ = nullptr; }
  RecordHandle& operator=(RecordHandle other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  ~RecordHandle() {
    if (record_ != nullptr) release(record_);
  }

  TensorRecord* get() const { return record_; }
  TensorRecord* operator->() const { return record_; }

 private:
  static TensorRecord* retain(TensorRecord* record) noexcept;
  static void release(TensorRecord* record) noexcept;

  TensorRecord* record_ = nullptr;
};

struct alignas(16) TensorRecord {
  std::atomic<std::int64_t> references{1};
  TensorStorage storage;
  // The storage is kept alive by `base` for a view, or by `owner`, or else follows this record in its allocation.
  RecordHandle base;
  std::shared_ptr<const void> owner;
  // For a large view that a kernel made: where the memory for a dense copy comes from.
  std::weak_ptr<SpareBlocks> spares;
  std::int64_t offset = 0;
  std::int64_t count = 0;
  DType dtype = DType::unknown;
  bool contiguous = true;
  bool dense = false;
  Ints shape;
  Ints strides;
};

// Returns the count from before. Like `std::shared_ptr`, it spares a program with one thread the locked instruction.
inline std::int64_t add_references(TensorRecord& record, std::int64_t change) noexcept {
#if __has_include(<sys/single_threaded.h>)
  if (__libc_single_threaded != 0) {
    const std::int64_t before = record.references.load(std::memory_order_relaxed);
    record.references.store(before + change, std::memory_order_relaxed);
    return before;
  }
#endif
  return record.references.fetch_add(change, std::memory_order_acq_rel);
}

[[gnu::noinline]] inline TensorRecord* RecordHandle::retain(TensorRecord* record) noexcept {
  if (record != nullptr) add_references(*record, 1);
  return record;
}

[[gnu::noinline]] inline void RecordHandle::release(TensorRecord* record) noexcept {
  if (add_references(*record, -1) > 1) return;
  record->~TensorRecord();
  ::operator delete(record);
}

// A record with room for `size` bytes that start a cache line. Vectors that straddle lines slow down long loops.
[[gnu::noinline]] inline TensorRecord* record_with_long_room(std::size_t size) {
  constexpr std::size_t line = 64;
  SpareBlocks* const spares = size >= SpareBlocks::least_size ? SpareBlocks::current() : nullptr;
  std::shared_ptr<std::byte> lent = spares != nullptr ? spares->lend(line + size) : nullptr;
  auto* const memory = static_cast<std::byte*>(::operator new(sizeof(TensorRecord) + (lent ? 0 : line + size)));
  if (!lent) prefer_huge_pages(memory, size);
  const std::byte* const room = lent ? lent.get() : memory + sizeof(TensorRecord);
  auto* const record = new (memory) TensorRecord;
  record->storage.bytes = room + -reinterpret_cast<std::uintptr_t>(room) % line;
  record->owner = std::move(lent);
  return record;
}

inline TensorRecord* record_with_room(std::size_t size) {
  if (size >= 1024) return record_with_long_room(size);
  auto* const memory = static_cast<std::byte*>(::operator new(sizeof(TensorRecord) + size));
  auto* const record = new (memory) TensorRecord;
  record->storage.bytes = memory + sizeof(TensorRecord);
  return record;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_shape(Span<std::int64_t> shape) {
  fail("the shape [", joined(shape), "] has a negative size or is too large");
}

// The record of a row-major tensor. If it `has_elements`, they are uninitialized. If not, the caller sets the storage.
[[gnu::noinline]] inline RecordHandle make_record(DType dtype, Span<std::int64_t> shape, bool has_elements = false) {
  const std::int64_t count = element_count(shape).value_or(-1);
  if (count < 0) refuse_shape(shape);
  RecordHandle record(record_with_room(has_elements ? to_index(count) * element_size(dtype) : 0));
  record->storage.readable = record->dense = has_elements;
  record->count = count;
  record->dtype = dtype;
  std::int64_t* const lengths = record->shape.extend(shape.size());
  std::int64_t* const strides = record->strides.extend(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= lengths[axis] = shape[axis];
  }
  return record;
}

}  // namespace detail
}  // namespace pleat
