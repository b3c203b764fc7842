// Typed 32-bit ids and the tables that they index.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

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
  /// Adds a default item and returns its id.
  Key add() {
    if (size_ % block_size == 0) blocks_.emplace_back(block_size);
    return Key{size_++};
  }
  /// Adds `item` and returns its id.
  Key add(T item) {
    const Key key = add();
    (*this)[key] = std::move(item);
    return key;
  }
  /// The item that `key` names.
  T& operator[](Key key) { return blocks_[key.index / block_size][key.index % block_size]; }
  /// The item that `key` names.
  const T& operator[](Key key) const { return blocks_[key.index / block_size][key.index % block_size]; }
  /// How many ids have been handed out.
  std::uint32_t size() const { return size_; }

 private:
  static constexpr std::uint32_t block_size = 128;
  std::vector<std::vector<T>> blocks_;
  std::uint32_t size_ = 0;
};

/// A fact for each id, kept outside the thing itself. Ids never written to have `T{}`.
template <class Key, class T>
class SideTable {
 public:
  /// The entry to read or write. The reference lasts until another entry is asked for.
  T& operator[](Key key) {
    if (key.index >= entries_.size()) entries_.resize(std::size_t{key.index} * 3 / 2 + 16);
    return entries_[key.index].value;
  }
  /// Makes room for the ids below `count`.
  void reserve(std::size_t count) { entries_.resize(std::max(count, entries_.size())); }

  /// A copy of the entry.
  T get(Key key) const { return key.index < entries_.size() ? entries_[key.index].value : T{}; }

 private:
  // Wrapped, so that a table of bool has real references.
  struct Entry {
    T value{};
  };
  std::vector<Entry> entries_;
};

}  // namespace pleat
