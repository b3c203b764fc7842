// Typed 32-bit ids and the tables that they index.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "pleat/support/memory.hpp"

namespace pleat {

/// An index that fits only tables of its own `Tag`. The default id names nothing and is false.
template <class Tag>
struct Id {
  std::uint32_t index = UINT32_MAX;

  /// True if the id names something.
  explicit constexpr operator bool() const { return index != UINT32_MAX; }
  /// Ids order by creation.
  friend constexpr auto operator<=>(Id, Id) = default;
  /// Lets ids key a `HashMap`.
  friend constexpr std::size_t hash_value(Id id) { return id.index; }
};

/// Owns one `T` for each id that it has handed out. References stay valid as it grows.
template <class Key, class T>
class Pool {
 public:
  /// No items.
  Pool() = default;
  /// Copies of the items, under the same ids.
  Pool(const Pool& other) {
    for (Key key{0}; key.index < other.size_; ++key.index) add(other[key]);
  }
  /// The items themselves.
  Pool(Pool&&) noexcept = default;
  /// Takes the items of `other` instead.
  Pool& operator=(Pool other) noexcept {
    chunks_.swap(other.chunks_);
    blocks_.swap(other.blocks_);
    size_ = other.size_;
    return *this;
  }
  /// Ends the life of all items.
  ~Pool() = default;

  /// Adds an item that is made from `parts`, and returns its id.
  template <class... Parts>
  Key add(Parts&&... parts) {
    if (size_ % block_size == 0) add_block();
    chunks_.back().emplace_back(std::forward<Parts>(parts)...);
    return Key{size_++};
  }
  /// The item that `key` names.
  T& operator[](Key key) { return blocks_[key.index / block_size][key.index % block_size]; }
  /// The item that `key` names.
  const T& operator[](Key key) const { return blocks_[key.index / block_size][key.index % block_size]; }
  /// How many ids have been handed out.
  std::uint32_t size() const { return size_; }

 private:
  static constexpr std::uint32_t block_size = 128;

  // Blocks are cut from ever larger chunks, so that a walk over many items reads memory in order.
  [[gnu::noinline]] void add_block() {
    if (chunks_.empty() || chunks_.back().size() + block_size > chunks_.back().capacity()) {
      detail::reserve_large(chunks_.emplace_back(),
                            std::clamp<std::size_t>(std::size_t{3} * size_, block_size, 1U << 18));
    }
    blocks_.push_back(chunks_.back().data() + chunks_.back().size());
  }

  std::vector<std::vector<T>> chunks_;
  std::vector<T*> blocks_;
  std::uint32_t size_ = 0;
};

/// A fact for each id, kept outside the thing itself. Ids never written to have `T{}`.
template <class Key, class T>
class SideTable {
 public:
  /// The entry to read or write. The reference lasts until another entry is asked for.
  T& operator[](Key key) {
    if (key.index - first_ >= entries_.size()) cover(key.index);
    return entries_[key.index - first_].value;
  }
  /// A copy of the entry.
  T get(Key key) const { return key.index - first_ < entries_.size() ? entries_[key.index - first_].value : T{}; }

 private:
  // Wrapped, so that a table of bool has real references.
  struct Entry {
    T value{};
  };

  // It spans only the ids around those that are used, so that a table for one function of many stays small.
  [[gnu::noinline]] void cover(std::uint32_t index) {
    if (entries_.empty()) first_ = index;
    const std::size_t size = entries_.size();
    if (index >= first_) return entries_.resize(index - first_ + 1 + std::min<std::size_t>(size + 16, 1024));
    const auto added = static_cast<std::uint32_t>(std::min<std::size_t>(first_, first_ - index + size));
    entries_.resize(size + added);
    std::rotate(entries_.begin(), entries_.end() - added, entries_.end());
    first_ -= added;
  }

  std::vector<Entry> entries_;
  std::uint32_t first_ = 0;
};

}  // namespace pleat
