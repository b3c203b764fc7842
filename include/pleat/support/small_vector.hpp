// A vector with inline storage. Boost's gives false warnings under g++ 12 and is slower to compile.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace pleat {

/// A vector that holds its first `Inline` items without allocating. Its members mean what `std::vector`'s do.
template <class T, std::size_t Inline = 4>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): value-initialization must not clear the buffer
  explicit SmallVector(std::size_t count, const T& value = T()) { resize(count, value); }
  SmallVector(std::initializer_list<T> items) : SmallVector(items.begin(), items.end()) {}
  template <std::input_iterator It>
  SmallVector(It first, It last) {
    append(first, last);
  }
  SmallVector(const SmallVector& other) : SmallVector(other.begin(), other.end()) {}
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }
  ~SmallVector() {
    if (!std::is_trivially_destructible_v<T> || capacity_ > Inline) release();
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  auto rbegin() { return std::reverse_iterator(end()); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() { return std::reverse_iterator(begin()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(std::size_t count) {
    if (count > capacity_) grow(count);
  }
  void push_back(T item) {
    const std::size_t size = size_;
    if (size == capacity_) grow(size + 1);
    std::construct_at(data_ + size, std::move(item));
    size_ = size + 1;
  }
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    push_back(T(std::forward<Arguments>(arguments)...));
    return back();
  }
  /// Adds `count` items that have no value yet, and returns the first. Filling them in is faster than pushing each,
  /// because a store to an integer item may alias the size.
  T* extend(std::size_t count) requires std::is_trivially_copyable_v<T> {
    const std::size_t size = size_;
    reserve(size + count);
    size_ = size + count;
    return data_ + size;
  }
  void pop_back() { data_[--size_].~T(); }
  void clear() {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      for (T& item : *this) item.~T();
    }
    size_ = 0;
  }
  [[gnu::noinline]] void resize(std::size_t count, const T& value = T()) {
    while (size_ > count) pop_back();
    reserve(count);
    std::uninitialized_fill(end(), data_ + count, value);
    size_ = count;
  }
  template <std::input_iterator It>
  void assign(It first, It last) {
    clear();
    append(first, last);
  }
  template <std::input_iterator It>
  [[gnu::noinline]] void insert(const T* position, It first, It last) {
    const std::ptrdiff_t at = position - data_;
    const std::size_t old_size = size_;
    append(first, last);
    std::rotate(data_ + at, data_ + old_size, end());
  }
  void insert(const T* position, T item) { insert(position, &item, &item + 1); }
  T* erase(T* first, T* last) {
    for (T* kept_end = std::move(last, end(), first); end() != kept_end;) pop_back();
    return first;
  }
  T* erase(T* position) { return erase(position, position + 1); }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    bool equal = a.size_ == b.size_;
    for (std::size_t i = 0; equal && i < a.size_; ++i) equal = a[i] == b[i];
    return equal;
  }

 private:
  template <class It>
  [[gnu::noinline]] void append(It first, It last) {
    if constexpr (requires { last - first; } && std::is_trivially_copyable_v<T>) {
      for (T* next = extend(static_cast<std::size_t>(last - first)); first != last; ++first)
        std::construct_at(next++, static_cast<T>(*first));
    } else {
      if constexpr (requires { last - first; }) reserve(size_ + static_cast<std::size_t>(last - first));
      for (; first != last; ++first) push_back(static_cast<T>(*first));
    }
  }

  [[gnu::noinline]] void grow(std::size_t count) {
    const std::size_t capacity = std::max(count, 2 * capacity_);
    const std::size_t size = size_;
    T* const moved = std::allocator<T>().allocate(capacity);
    for (std::size_t i = 0; i < size; ++i) std::construct_at(moved + i, std::move(data_[i]));
    release();
    data_ = moved;
    size_ = size;
    capacity_ = capacity;
  }

  [[gnu::noinline]] void release() noexcept {
    clear();
    if (capacity_ > Inline) std::allocator<T>().deallocate(data_, capacity_);
    data_ = inline_items();
    capacity_ = Inline;
  }

  [[gnu::noinline]] void take(SmallVector& other) noexcept {
    if (other.capacity_ > Inline) {
      data_ = std::exchange(other.data_, other.inline_items());
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, Inline);
    } else if constexpr (std::is_trivially_copyable_v<T> && sizeof(buffer_) <= 64) {
      buffer_ = other.buffer_;
      size_ = std::exchange(other.size_, 0);
    } else {
      for (T& item : other) std::construct_at(data_ + size_++, std::move(item));
      other.clear();
    }
  }

  T* inline_items() { return reinterpret_cast<T*>(&buffer_); }

  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
  alignas(T) std::array<std::byte, Inline * sizeof(T)> buffer_;
  T* data_ = inline_items();
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
};

}  // namespace pleat
