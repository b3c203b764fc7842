// Reusing the memory of large tensors. Allocators hand such blocks back to the system, and faulting them in again takes
// longer than most kernels do.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "pleat/support/memory.hpp"

namespace pleat::detail {

// Keeps the last blocks that it lent and that are no longer used: two below 32 MiB, for a result and a kernel's
// scratch, and one larger. It must be owned by a `shared_ptr`. A block may come back on any thread, or outlive it.
class SpareBlocks : public std::enable_shared_from_this<SpareBlocks> {
 public:
  // From this size on, glibc may map a block on its own, or shrink the heap when it is freed.
  static constexpr std::size_t least_size = std::size_t{1} << 17;

  // At least `size` bytes. If no spare block of that class fits, they are freed first, and add nothing to the peak.
  [[gnu::noinline]] std::shared_ptr<std::byte> lend(std::size_t size) {
    const auto fits = [&](const std::unique_ptr<Block>& spare) {
      return spare && spare->size >= size && spare->size <= size + size / 4;
    };
    std::unique_ptr<Block> block(is_huge(size) ? huge_.swap(nullptr) : newer_.swap(nullptr));
    if (!fits(block) && !is_huge(size)) {
      std::unique_ptr<Block> other(older_.swap(nullptr));
      block.swap(other);
      if (fits(block) && other) keep(other.release());
    }
    if (!fits(block)) {
      block.reset();
      block = std::make_unique<Block>(size);
    }
    std::byte* const bytes = block->bytes;
    return {bytes, [lent = block.release(), home = weak_from_this()](std::byte*) {
              const auto spares = home.lock();
              spares ? spares->keep(lent) : delete lent;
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
    Block* swap(Block* next) { return block.exchange(next); }
  };

  // Apart from the others, a huge block is not pushed out by the small steps of a composite operator.
  static bool is_huge(std::size_t size) { return size >= std::size_t{1} << 25; }

  void keep(Block* block) {
    Block* displaced = is_huge(block->size) ? huge_.swap(block) : newer_.swap(block);
    if (displaced != nullptr && !is_huge(displaced->size)) displaced = older_.swap(displaced);
    delete displaced;
  }

  Slot newer_;
  Slot older_;
  Slot huge_;
};

}  // namespace pleat::detail
