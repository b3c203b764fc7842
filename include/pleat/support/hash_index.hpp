// An index into items that are kept elsewhere.
#pragma once

#include <utility>
#include <vector>

#include "pleat/support/memory.hpp"

namespace pleat {

/// Finds ids by the hashes of what they name. It serves the tables that have an entry for each node: an entry takes 8
/// bytes, a third of what a map with the keys in it does, and a search touches one cache line, which `expect` fetches.
template <class Key>
class HashIndex {
 public:
  /// Makes room for `count` entries.
  void reserve(std::size_t count) {
    if (count + count / 2 >= entries_.size()) grow(count);
  }
  /// Says that `hash` will soon be looked up.
  void expect(std::size_t hash) const {
    if (!entries_.empty()) detail::fetch_ahead(&entries_[home(tag_of(hash))]);
  }
  /// An id that was added with this hash and passes `matches(Key)`, or none. Others may be offered too.
  template <class Matches>
  Key find(std::size_t hash, Matches matches) const {
    return entries_.empty() ? Key() : entries_[place(tag_of(hash), matches)].key;
  }
  /// Stores `key`, instead of the id that `find` would give, and returns that.
  template <class Matches>
  Key exchange(std::size_t hash, Key key, Matches matches) {
    reserve(size_ + 1);
    const Key old = std::exchange(entries_[place(tag_of(hash), matches)], {tag_of(hash), key}).key;
    if (!old) ++size_;
    return old;
  }
  /// Removes an entry, if it is there.
  void erase(std::size_t hash, Key key) {
    if (entries_.empty()) return;
    std::size_t gap = place(tag_of(hash), [&](Key other) { return other == key; });
    if (!entries_[gap].key) return;
    for (std::size_t next = wrapped(gap + 1); entries_[next].key; next = wrapped(next + 1)) {
      const bool passed_gap = wrapped(next - home(entries_[next].tag)) >= wrapped(next - gap);
      if (passed_gap) entries_[std::exchange(gap, next)] = Entry(entries_[next]);
    }
    entries_[gap] = {};
    --size_;
  }

 private:
  struct Entry {
    std::uint32_t tag = 0;
    Key key{};
  };

  static std::uint32_t tag_of(std::uint64_t hash) {
    return static_cast<std::uint32_t>(hash * 0x9e3779b97f4a7c15 >> 32);
  }
  // The high bits of the tag, so that growing reads and writes in order.
  std::size_t home(std::uint64_t tag) const { return static_cast<std::size_t>(tag * entries_.size() >> 32); }
  std::size_t wrapped(std::size_t index) const { return index & (entries_.size() - 1); }

  template <class Matches>
  std::size_t place(std::uint32_t tag, Matches matches) const {
    std::size_t at = home(tag);
    while (entries_[at].key && (entries_[at].tag != tag || !matches(entries_[at].key))) at = wrapped(at + 1);
    return at;
  }

  [[gnu::noinline]] void grow(std::size_t count) {
    std::size_t capacity = 16;
    while (capacity <= count + count / 2) capacity *= 2;
    const std::vector<Entry> old = std::exchange(entries_, {});
    detail::reserve_large(entries_, capacity);
    entries_.resize(capacity);
    for (const Entry entry : old) {
      if (entry.key) entries_[place(entry.tag, [](Key) { return false; })] = entry;
    }
  }

  std::vector<Entry> entries_;
  std::size_t size_ = 0;
};

}  // namespace pleat
