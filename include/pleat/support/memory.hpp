// Large blocks of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pleat::detail {

inline constexpr std::size_t huge_page = std::size_t{1} << 21;

// Faulting in fresh memory 4 KiB at a time takes several times longer than filling it.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  if (size < 2 * huge_page) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  ::madvise(static_cast<std::byte*>(memory) + skipped, (size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

// Makes room for `count` items in an empty vector.
template <class Vector>
void reserve_large(Vector& items, std::size_t count) {
  items.reserve(count);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an item may be a pointer
  prefer_huge_pages(items.data(), count * sizeof(*items.data()));
}

// Asks for memory that is about to be read. It need not exist.
inline void fetch_ahead([[maybe_unused]] const void* address, [[maybe_unused]] std::ptrdiff_t offset = 0) {
#ifdef __GNUC__
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its object
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(address) + offset));
  // g++ would drop a loop that does nothing else.
  __asm__ volatile("");
#endif
}

}  // namespace pleat::detail
