// The one way to fail on bad input, and the way to return an expected failure as a value.
#pragma once

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "pleat/support/strings.hpp"

namespace pleat {

/// The only exception that pleat throws. Its message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Defined by a host that builds without exceptions. It receives the message and must not return.
[[noreturn]] void handle_error(const std::string& message);

/// Reports bad input: throws `Error`, or calls `handle_error` where exceptions are off.
[[noreturn, gnu::cold, gnu::noinline]] inline void raise_error(const std::string& message) {
#ifdef __cpp_exceptions
  throw Error(message);
#else
  handle_error(message);
#endif
}

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_parts(std::initializer_list<Part> parts) {
  raise_error(concatenated(parts));
}

}  // namespace detail

/// Calls `raise_error` with the parts concatenated.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  detail::raise_parts({detail::Part(parts)...});
}

/// Reports that there is no `kind` of thing called `name`, with the first of the `known` names.
[[noreturn]] inline void fail_unknown(std::string_view kind, std::string_view name, std::vector<std::string> known) {
  constexpr std::size_t most = 40;
  const std::string rest = known.size() > most ? str(" and ", known.size() - most, " more") : "";
  if (known.size() > most) known.resize(most);
  fail("there is no ", kind, " ", in_quotes(name), known.empty() ? ", nor any other" : "; there are ",
       joined(known, ", ", in_quotes), rest);
}

/// Why an operation had no result.
struct Failure {
  std::string reason;
};

/// A `Failure` whose reason is the parts concatenated.
template <class... Parts>
[[gnu::cold]] Failure decline(const Parts&... parts) {
  return {detail::concatenated({detail::Part(parts)...})};
}

/// A value, or the reason why there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  /// A success.
  template <class From = T>
  requires std::is_convertible_v<From, T> Result(From&& value) : value_(std::forward<From>(value)) {}
  /// A failure.
  [[gnu::cold, gnu::noinline]] Result(Failure failure) : reason_(std::move(failure.reason)) {}

  /// True for a success.
  explicit operator bool() const { return value_.has_value(); }
  /// The value. Raises the reason if there is none.
  const T& operator*() const {
    if (!value_) raise_error(reason_);
    return *value_;
  }
  /// The value. Raises the reason if there is none.
  T& operator*() { return const_cast<T&>(*std::as_const(*this)); }
  /// Member access to the value.
  const T* operator->() const { return &**this; }
  /// Why there is no value; empty for a success.
  const std::string& reason() const { return reason_; }
  /// The failure, to pass it on as a result of another type.
  [[gnu::cold, gnu::noinline]] Failure failure() const { return {reason_}; }

 private:
  std::optional<T> value_;
  std::string reason_;
};

}  // namespace pleat
