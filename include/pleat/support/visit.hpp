// Visiting a variant with one handler per case, checked at compile time.
#pragma once

#include <boost/hana/functional/overload.hpp>
#include <type_traits>
#include <utility>
#include <variant>

namespace pleat {
namespace detail {

template <class... Cases>
struct Unhandled {
  template <class... More>
  Unhandled<Cases..., More...> operator+(Unhandled<More...>) const;
};

// One error names all the cases that lack a handler.
template <class... Missing>
constexpr void report(Unhandled<Missing...> /*cases*/) {
  static_assert(sizeof...(Missing) == 0,
                "pleat: visit has no handler for the Missing cases; add them, or a last `[](const auto&)`");
}

template <class Visitor, class Case>
using IfUnhandled = std::conditional_t<std::is_invocable_v<Visitor&, const Case&>, Unhandled<>, Unhandled<Case>>;

// Stands for whatever the caller wanted of a visit that did not compile, so that no second error follows.
struct AnyResult {
  template <class T>
  operator T() const;
};

// The compiler makes a jump table of this chain, in much less time than it takes for `std::visit`.
template <std::size_t Index, class Visitor, class... Cases>
constexpr decltype(auto) visit_from(Visitor& visitor, const std::variant<Cases...>& value) {
  if constexpr (Index + 1 < sizeof...(Cases)) {
    if (value.index() != Index) return visit_from<Index + 1>(visitor, value);
  }
  return visitor(std::get<Index>(value));
}

// A function object, so that argument-dependent lookup never prefers std::visit.
struct Visit {
  template <class... Cases, class... Handlers>
  constexpr decltype(auto) operator()(const std::variant<Cases...>& value, Handlers&&... handlers) const {
    auto visitor = boost::hana::overload(std::forward<Handlers>(handlers)...);
    if constexpr ((std::is_invocable_v<decltype(visitor)&, const Cases&> && ...)) {
      return visit_from<0>(visitor, value);
    } else {
      report(decltype((IfUnhandled<decltype(visitor), Cases>{} + ...)){});
      return AnyResult{};
    }
  }

  template <class Holder, class... Handlers>
  requires requires(const Holder& holder) { holder.cases(); }
  constexpr decltype(auto) operator()(const Holder& holder, Handlers&&... handlers) const {
    return (*this)(holder.cases(), std::forward<Handlers>(handlers)...);
  }
};

}  // namespace detail

/// `visit(value, handlers...)` calls the handler that best fits the current case of a variant, a `Node` or a `Type`.
/// A case without a handler is a compile error that names the case.
inline constexpr detail::Visit visit{};

}  // namespace pleat
