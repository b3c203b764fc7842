// Field reflection on Boost.Hana: a struct lists its fields once, and generic code walks them.
#pragma once

#include <boost/hana/for_each.hpp>
#include <boost/hana/tuple.hpp>
#include <string_view>

namespace pleat {

/// A member's name and its pointer.
template <class Member>
struct Field {
  std::string_view name;
  Member member;
};

/// Describes one member: `field("axis", &Concat::axis)`.
template <class Member>
constexpr Field<Member> field(std::string_view name, Member member) {
  return {name, member};
}

namespace detail {

// Asking with this list, not with Hana's, instantiates no tuple.
struct AnyFields {
  template <class... Fields>
  constexpr void operator()(Fields... /*fields*/) const {}
};

}  // namespace detail

/// A struct that lists its fields as `static constexpr auto fields(auto list) { return list(field(...), ...); }`.
/// That is a template, so the description costs no compile time until it is used.
template <class T>
concept Reflected = requires {
  T::fields(detail::AnyFields{});
};

/// Calls `action(name, member)` for each field of `object`. A struct without a description has none.
template <class T, class Action>
constexpr void for_each_field([[maybe_unused]] T& object, [[maybe_unused]] Action action) {
  if constexpr (Reflected<std::remove_const_t<T>>) {
    boost::hana::for_each(T::fields(boost::hana::make_tuple),
                          [&](const auto& entry) { action(entry.name, object.*entry.member); });
  }
}

}  // namespace pleat
