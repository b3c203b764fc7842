// Patterns, and the rules made from them.
#pragma once

#include "pleat/rewrite/pass.hpp"
#include "pleat/rewrite/site.hpp"

namespace pleat {

/// The nodes that a pattern has captured so far, by slot.
using Captures = std::array<NodeId, 8>;

/// Matches any value and remembers it. Where it occurs twice, both places must hold the same value.
///
/// Like every pattern, it passes the captures on to `rest` by value. So a failed match leaves none set, and a later
/// failure can come back to try another operand order.
template <std::size_t Slot>
struct Capture {
  static_assert(Slot < std::tuple_size_v<Captures>, "pleat: a pattern has at most 8 captures");
  /// The levels of calls that it looks through.
  static constexpr int depth = 0;

  /// True if `id` matches and `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& /*module*/, NodeId id, Captures captures, Rest&& rest) const {
    if (!id || (captures[Slot] && captures[Slot] != id)) return false;
    captures[Slot] = id;
    return rest(captures);
  }
};

/// Ready-made captures.
namespace captures {
inline constexpr Capture<0> x;
inline constexpr Capture<1> y;
inline constexpr Capture<2> z;
inline constexpr Capture<3> w;
}  // namespace captures

/// The result of `both`.
template <class First, class Second>
struct BothPattern {
  /// The levels of calls that it looks through.
  static constexpr int depth = std::max(First::depth, Second::depth);
  First first;
  Second second;

  /// True if `id` matches and `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& module, NodeId id, Captures captures, Rest&& rest) const {
    return first.match(module, id, captures, [&](Captures more) { return second.match(module, id, more, rest); });
  }
};

/// Matches what both patterns match. `both(y, op<Neg>(x))` captures an inner call.
template <class First, class Second>
constexpr BothPattern<First, Second> both(First first, Second second) {
  return {first, second};
}

/// The result of `where`.
template <class Test>
struct TestPattern {
  /// The levels of calls that it looks through.
  static constexpr int depth = 0;
  Test test;

  /// True if `id` matches and `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& module, NodeId id, Captures captures, Rest&& rest) const {
    return id && test(module, id) && rest(captures);
  }
};

/// Matches what `inner` matches, if `test(const Module&, NodeId)` holds for it.
template <class Inner, class Test>
constexpr auto where(Inner inner, Test test) {
  return both(TestPattern<Test>{test}, inner);
}

/// Matches a readable constant that `inner` matches.
template <class Inner>
constexpr auto constant(Inner inner) {
  return where(inner, [](const Module& module, NodeId id) { return static_cast<bool>(constant_value(module, id)); });
}

/// Matches what `inner` matches, if nothing else reads it.
template <class Inner>
constexpr auto single_use(Inner inner) {
  return where(inner, [](const Module& module, NodeId id) { return module.use_count(id) == 1; });
}

/// The result of `op`.
template <class Op, class... Operands>
struct CallPattern {
  /// The levels of calls that it looks through.
  static constexpr int depth = 1 + std::max({0, Operands::depth...});
  std::tuple<Operands...> operands;

  /// True if `id` matches and `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& module, NodeId id, Captures captures, Rest&& rest) const {
    const auto* call = id ? module[id].as<Call>() : nullptr;
    if (call == nullptr || module[id].unchecked || !call->op->is<Op>()) return false;
    NodeIds values = module.operands(id);
    while (!values.empty() && !values.back()) values.pop_back();
    if (values.size() != sizeof...(Operands)) return false;
    if (match_from<0>(module, values, captures, rest)) return true;
    if constexpr (Op::signature.commutative && sizeof...(Operands) == 2) {
      return match_from<0>(module, {values[1], values[0]}, captures, rest);
    } else {
      return false;
    }
  }

 private:
  template <std::size_t I, class Rest>
  bool match_from(const Module& module, Span<NodeId> values, Captures captures, Rest& rest) const {
    if constexpr (I == sizeof...(Operands)) {
      return rest(captures);
    } else {
      return std::get<I>(operands).match(module, values[I], captures,
                                         [&](Captures more) { return match_from<I + 1>(module, values, more, rest); });
    }
  }
};

/// Matches a call of `Op` with exactly these operands; in either order if the operator is commutative.
template <OperatorStruct Op, class... Operands>
constexpr CallPattern<Op, Operands...> op(Operands... operands) {
  return {{operands...}};
}

/// The site of a pattern's root, with what the pattern captured.
class Match : public Site {
 public:
  /// A match at `root`.
  Match(Rewriter& rewriter, NodeId root, const Captures& captures) : Site(rewriter, root), captures_(captures) {}

  /// The captured node.
  template <std::size_t Slot>
  NodeId operator[](Capture<Slot> /*capture*/) const {
    return captures_[Slot];
  }
  /// The attributes of `id`, which the pattern matched as a call of `Op`.
  template <class Op>
  Op attributes(NodeId id) const {
    return *read_attributes<Op>(attributes_in(module()[id].kind));
  }

 private:
  Captures captures_;
};

/// The result of `rule` with a pattern.
template <class Action, class Op, class... Operands>
struct PatternRule : Rule<PatternRule<Action, Op, Operands...>> {
  std::string_view name;
  CallPattern<Op, Operands...> pattern;
  Action action;

  /// Adds the rule under its root operator.
  void install(RuleTable& table) const {
    const auto attempt = [self = *this](Rewriter& rewriter, NodeId id) {
      return self.pattern.match(rewriter.module(), id, {}, [&](const Captures& captures) {
        Match match(rewriter, id, captures);
        return match.commit(self.action(match));
      });
    };
    table.add(name, attempt, &Op::signature);
    table.look_through(decltype(pattern)::depth);
  }
};

/// A rule that replaces each match of `pattern` by `action(Match&)`, unless that is no node.
template <class Action, class Op, class... Operands>
constexpr PatternRule<Action, Op, Operands...> rule(std::string_view name, CallPattern<Op, Operands...> pattern,
                                                    Action action) {
  static_assert(std::is_invocable_r_v<NodeId, const Action&, Match&>, "pleat: a rule's action is NodeId(Match&)");
  return {{}, name, pattern, action};
}

}  // namespace pleat
