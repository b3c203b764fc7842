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
  // `offset` elements into the storage, if that is in memory.
  const std::byte* first = nullptr;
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

// The small tensors that were made last, by a hash of their types. One that nothing else holds can be filled anew.
using SpareRecords = std::array<RecordHandle, 16>;

// The memory that a context reuses for results.
struct Spares {
  std::shared_ptr<SpareBlocks> blocks = std::make_shared<SpareBlocks>();
  SpareRecords records;
};

// While it lives, the tensors that this thread makes come from spare memory. Kernels are not handed a context.
class SpareScope {
 public:
  // Only the thread that uses a context may use its `records`.
  SpareScope(SpareBlocks* blocks, SpareRecords* records)
      : blocks_(blocks), records_(records), outer_(std::exchange(innermost, this)) {}
  explicit SpareScope(Spares& spares) : SpareScope(spares.blocks.get(), &spares.records) {}
  SpareScope(const SpareScope&) = delete;
  SpareScope& operator=(const SpareScope&) = delete;
  ~SpareScope() { innermost = outer_; }

  // Those of the scope that this thread is in, or null.
  static SpareBlocks* blocks() { return innermost != nullptr ? innermost->blocks_ : nullptr; }
  static SpareRecords* records() { return innermost != nullptr ? innermost->records_ : nullptr; }

 private:
  static inline thread_local constinit const SpareScope* innermost = nullptr;
  SpareBlocks* blocks_;
  SpareRecords* records_;
  const SpareScope* outer_;
};

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t many_bytes = 16 * cache_line;

// Moves the elements of a new record to the start of a cache line. Vectors that straddle lines slow down long loops.
// If there are `spares`, the elements lie in one of their blocks, and else behind the record.
[[gnu::noinline]] inline void place_many_elements(TensorRecord& record, std::size_t size, SpareBlocks* spares) {
  auto* room = reinterpret_cast<std::byte*>(&record + 1);
  if (spares != nullptr) {
    std::shared_ptr<std::byte> lent = spares->lend(cache_line + size);
    room = lent.get();
    record.owner = std::move(lent);
  } else {
    prefer_huge_pages(room, size);
  }
  record.first = record.storage.bytes = room + -reinterpret_cast<std::uintptr_t>(room) % cache_line;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_shape(Span<std::int64_t> shape) {
  fail("the shape [", joined(shape), "] has a negative size or is too large");
}

// The record of a row-major tensor. If it `has_elements`, they are uninitialized. If not, the caller sets the storage.
[[gnu::noinline]] inline RecordHandle make_record(DType dtype, Span<std::int64_t> shape, bool has_elements = false) {
  const std::int64_t count = element_count(shape).value_or(-1);
  if (count < 0) refuse_shape(shape);
  const std::size_t size = has_elements ? to_index(count) * element_size(dtype) : 0;
  const bool has_many = size >= many_bytes;
  SpareBlocks* const spares = size >= SpareBlocks::least_size ? SpareScope::blocks() : nullptr;
  const std::size_t room = spares != nullptr ? 0 : size + (has_many ? cache_line : 0);
  auto* const record = new (::operator new(sizeof(TensorRecord) + room)) TensorRecord;
  record->first = record->storage.bytes = reinterpret_cast<std::byte*>(record + 1);
  record->storage.readable = record->dense = has_elements;
  record->count = count;
  record->dtype = dtype;
  RecordHandle handle(record);
  std::int64_t* const lengths = record->shape.extend(shape.size());
  std::int64_t* const strides = record->strides.extend(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= lengths[axis] = shape[axis];
  }
  if (has_many) place_many_elements(*record, size, spares);
  return handle;
}

// A record with uninitialized elements: a spare one of this very type, or else a new one.
inline RecordHandle record_to_fill(DType dtype, Span<std::int64_t> shape) {
  SpareRecords* const spares = SpareScope::records();
  if (spares == nullptr) return make_record(dtype, shape, true);
  auto hash = static_cast<std::size_t>(dtype);
  for (const std::int64_t length : shape) hash = hash * 5 + to_index(length);
  RecordHandle& slot = (*spares)[hash % spares->size()];
  if (TensorRecord* const last = slot.get();
      last != nullptr && last->dtype == dtype && last->shape.size() == shape.size()) {
    bool fits = last->references.load(std::memory_order_acquire) == 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) fits = fits && last->shape[axis] == shape[axis];
    if (fits) {
      last->references.store(2, std::memory_order_relaxed);
      return RecordHandle(last);
    }
  }
  RecordHandle made = make_record(dtype, shape, true);
  if (to_index(made->count) * element_size(dtype) < many_bytes) slot = made;
  return made;
}

}  // namespace detail
}  // namespace pleat
