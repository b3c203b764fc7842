// Reusing the memory of large tensors. Allocators hand such blocks back to the system, and faulting them in again takes
// longer than most kernels do.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "pleat/support/memory.hpp"

namespace pleat::detail {

// Keeps the last block that it lent and that is no longer used: one of those that fit a cache, and one of the larger
// ones. It must be owned by a `shared_ptr`. A block may come back on any thread, or outlive it.
class SpareBlocks : public std::enable_shared_from_this<SpareBlocks> {
 public:
  // From this size on, glibc may map a block on its own, or shrink the heap when it is freed.
  static constexpr std::size_t least_size = std::size_t{1} << 17;

  // While it lives, the large tensors that this thread makes come from `spares`. Kernels are not handed a context.
  class Scope {
   public:
    explicit Scope(SpareBlocks* spares) : outer_(std::exchange(in_scope, spares)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { in_scope = outer_; }

   private:
    SpareBlocks* outer_;
  };

  // The one whose scope this thread is in, or null.
  static SpareBlocks* current() { return in_scope; }

  // At least `size` bytes. A spare block that does not fit is freed first, so that it adds nothing to the peak.
  [[gnu::noinline]] std::shared_ptr<std::byte> lend(std::size_t size) {
    std::unique_ptr<Block> block(slot_for(size).exchange(nullptr));
    if (!block || block->size < size || block->size > size + size / 4) {
      block.reset();
      block = std::make_unique<Block>(size);
    }
    std::byte* const bytes = block->bytes;
    return {bytes, [lent = block.release(), home = weak_from_this()](std::byte*) {
              const auto spares = home.lock();
              delete (spares ? spares->slot_for(lent->size).exchange(lent) : lent);
            }};
  }

 private:
  struct Block {
    std::size_t size;
    std::byte* bytes = static_cast<std::byte*>(::operator new(size));

    explicit Block(std::size_t wanted) : size(wanted) { prefer_huge_pages(bytes, size); }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { ::operator delete(bytes); }
  };

  struct Slot {
    std::atomic<Block*> block = nullptr;

    ~Slot() { delete block.load(); }
  };

  // With two slots, the small steps of a composite operator do not push out the block for its result.
  std::atomic<Block*>& slot_for(std::size_t size) { return slots_[size < std::size_t{1} << 25 ? 0 : 1].block; }

  static inline thread_local constinit SpareBlocks* in_scope = nullptr;
  std::array<Slot, 2> slots_;
};

}  // namespace pleat::detail
