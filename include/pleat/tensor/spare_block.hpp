// Reusing the memory of large tensors. Allocators hand such blocks back to the system, and faulting them in again takes
// as long as most kernels do.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pleat::detail {

// Faulting in fresh memory 4 KiB at a time takes several times longer than most kernels take to fill it.
inline void prefer_huge_pages([[maybe_unused]] std::byte* memory, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (size < 2 * huge_page) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  ::madvise(memory + skipped, (size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

// Keeps the last large block that it lent and that is no longer used. A block may come back on any thread, or outlive
// it.
class SpareBlock {
 public:
  // glibc keeps smaller blocks itself.
  static constexpr std::size_t least_size = std::size_t{1} << 25;

  // While it lives, the large tensors that this thread makes come from `spare`. Kernels are not handed a context.
  class Scope {
   public:
    explicit Scope(SpareBlock& spare) : outer_(std::exchange(in_scope, &spare)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { in_scope = outer_; }

   private:
    SpareBlock* outer_;
  };

  // The one whose scope this thread is in, or null.
  static SpareBlock* current() { return in_scope; }

  // At least `size` bytes. A spare block that does not fit is freed first, so that it adds nothing to the peak.
  [[gnu::noinline]] std::shared_ptr<std::byte> lend(std::size_t size) {
    std::unique_ptr<Block> block(slot_->block.exchange(nullptr));
    if (!block || block->size < size || block->size / 2 > size) {
      block.reset();
      block = std::make_unique<Block>(size);
    }
    std::byte* const bytes = block->bytes;
    return {bytes, [lent = block.release(), home = std::weak_ptr(slot_)](std::byte*) {
              const auto slot = home.lock();
              delete (slot ? slot->block.exchange(lent) : lent);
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

  static inline thread_local constinit SpareBlock* in_scope = nullptr;
  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

}  // namespace pleat::detail
