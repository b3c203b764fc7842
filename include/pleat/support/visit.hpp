// Visiting a variant with one handler per case, checked at compile time.
#pragma once

#include <boost/hana/functional/overload.hpp>
#include <type_traits>
#include <utility>
#include <variant>

namespace pleat {
namespace detail {

template <class Visitor, class Case>
constexpr bool require_handler() {
  static_assert(std::is_invocable_v<Visitor&, const Case&>,
                "pleat::visit: no handler takes this Case; add one, or a final [](const auto&) handler");
  return true;
}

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
      static_assert((require_handler<decltype(visitor), Cases>() && ...));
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
