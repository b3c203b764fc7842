// The containers and hashing that the library uses throughout.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "pleat/support/small_vector.hpp"

namespace pleat {

/// A read-only run of items. Unlike `std::span` it binds, as a parameter, to a braced list.
template <class T>
class Span : public std::span<const T> {
 public:
  /// No items.
  constexpr Span() = default;
  /// `size` items from `data` on.
  constexpr Span(const T* data, std::size_t size) : std::span<const T>(data, size) {}
  /// A braced list, which lives until the end of the full expression.
  constexpr Span(std::initializer_list<T> items) : Span(std::data(items), items.size()) {}
  /// Any contiguous container or span.
  template <class Range>
  requires std::is_convertible_v<decltype(std::declval<const Range&>().data()), const T*>
  constexpr Span(const Range& items) : Span(items.data(), items.size()) {}
};

/// A copy of `items` in a container of type `Container`.
template <class Container, class Range>
Container to(const Range& items) {
  return Container(items.begin(), items.end());
}

/// Sizes, strides, axes and other short lists of integers.
using Ints = SmallVector<std::int64_t, 6>;

/// Boost's hash, but with the standard library's faster one for text.
struct Hash {
  /// The hash of `value`.
  template <class T>
  std::size_t operator()(const T& value) const {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      return std::hash<std::string_view>{}(value);
    } else {
      return boost::hash<T>{}(value);
    }
  }
};

/// An open-addressing hash map. References to its entries do not survive an insertion.
template <class Key, class T>
using HashMap = boost::unordered_flat_map<Key, T, Hash>;

/// An open-addressing hash set.
template <class Key>
using HashSet = boost::unordered_flat_set<Key, Hash>;

/// Distinct items, in the order in which they were first added.
template <class T>
class UniqueList {
 public:
  std::vector<T> items;

  /// True if `item` was added.
  bool contains(const T& item) const { return seen_.contains(item); }
  /// Appends `item` unless it is there, and says whether it did.
  bool add(const T& item) {
    const bool is_new = seen_.insert(item).second;
    if (is_new) items.push_back(item);
    return is_new;
  }

 private:
  HashSet<T> seen_;
};

/// One hash of all the values, in order.
template <class... Values>
std::size_t hash_of(const Values&... values) {
  std::size_t seed = 0;
  (boost::hash_combine(seed, Hash{}(values)), ...);
  return seed;
}

}  // namespace pleat
