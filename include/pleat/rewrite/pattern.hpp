// Patterns, and the rules made from them.
#pragma once

#include "pleat/rewrite/pass.hpp"
#include "pleat/rewrite/site.hpp"
#include "pleat/support/function_ref.hpp"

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

/// The type of `anything`.
template <>
struct TestPattern<void> {
  /// The levels of calls that it looks through.
  static constexpr int depth = 0;

  /// True if `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& /*module*/, NodeId /*id*/, Captures captures, Rest&& rest) const {
    return rest(captures);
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

/// True if `id` dies with its one reader, and that reader runs as often as it does.
inline bool has_single_use(const Module& module, NodeId id) {
  return module.use_count(id) == 1 && !module[id].pinned &&
         module.region_of(module.users(id).front()) == module.region_of(id);
}

/// Matches what `inner` matches, if it `has_single_use`.
template <class Inner>
constexpr auto single_use(Inner inner) {
  return both(inner, TestPattern<decltype(&has_single_use)>{&has_single_use});
}

/// True if `id` is a call of one of `Ops` that inference accepted. No pattern looks through a pinned one.
template <class... Ops>
bool is_call_of(const Module& module, NodeId id) {
  const auto* call = id ? module[id].as<Call>() : nullptr;
  return call != nullptr && !module[id].unchecked && !module[id].pinned && (call->op->is<Ops>() || ...);
}

/// The result of `op`.
template <class Op, class... Operands>
struct CallPattern {
  /// The levels of calls that it looks through.
  static constexpr int depth = 1 + std::max({0, Operands::depth...});
  /// The operators that it can match.
  static constexpr std::array roots{&Op::signature};
  std::tuple<Operands...> operands;

  /// True if `id` matches and `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& module, NodeId id, Captures captures, Rest&& rest) const {
    if (!is_call_of<Op>(module, id)) return false;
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

/// The result of `op_on`.
template <class First, class... Ops>
struct FamilyPattern {
  /// The levels of calls that it looks through.
  static constexpr int depth = 1 + First::depth;
  /// The operators that it can match.
  static constexpr std::array roots{&Ops::signature...};
  First first;

  /// True if `id` matches and `rest(captures)` is true.
  template <class Rest>
  bool match(const Module& module, NodeId id, Captures captures, Rest&& rest) const {
    return is_call_of<Ops...>(module, id) && first.match(module, module.operand(id, 0), captures, rest);
  }
};

/// Matches anything, an omitted operand too.
inline constexpr TestPattern<void> anything{};

/// Matches a call of any of `Ops` whose first operand matches `first`, whatever its other operands are.
template <OperatorStruct... Ops, class First>
constexpr FamilyPattern<First, Ops...> op_on(First first) {
  return {first};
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

namespace detail {

inline bool act_on(Rewriter& rewriter, NodeId root, const Captures& captures, std::optional<GrowthBudget> growth,
                   FunctionRef<NodeId(Match&)> action) {
  const std::uint32_t nodes = rewriter.module().node_limit();
  const std::int64_t edits = rewriter.edits();
  Match match(rewriter, root, captures);
  const NodeId replacement = action(match);
  if (rewriter.edits() != edits && !replacement) return true;
  if (match.commit(growth ? match.if_affordable(replacement, *growth) : replacement)) return true;
  // What was only tried out must not count as a use when the next rule looks.
  if (rewriter.module().node_limit() != nodes) rewriter.settle();
  return false;
}

}  // namespace detail

/// A pattern that only calls of certain operators can match, so that it can stand at the root of a rule.
template <class Pattern>
concept RootPattern = requires {
  Pattern::roots;
};

/// The result of `rule` with a pattern.
template <class Pattern, class Action>
struct PatternRule : Rule<PatternRule<Pattern, Action>> {
  std::string_view name;
  Pattern pattern;
  Action action;

  /// Adds the rule under its root operators.
  void install(RuleTable& table) const {
    const RuleFunction attempt = [self = *this, growth = table.growth](Rewriter& rewriter, NodeId id) {
      return self.pattern.match(rewriter.module(), id, {}, [&](const Captures& captures) {
        return detail::act_on(rewriter, id, captures, growth, [&](Match& match) { return self.act(match); });
      });
    };
    for (const Signature* root : Pattern::roots) table.add(name, attempt, root);
    table.look_through(Pattern::depth);
  }

 private:
  // `rule` has reported a wrong signature, and once is enough.
  NodeId act([[maybe_unused]] Match& match) const {
    if constexpr (std::is_invocable_r_v<NodeId, const Action&, Match&>) {
      return action(match);
    } else {
      return {};
    }
  }
};

/// A rule that replaces each match of `pattern` by `action(Match&)`, unless that is no node. An action may instead
/// edit the module through the match's rewriter, and return no node.
template <RootPattern Pattern, class Action>
constexpr PatternRule<Pattern, Action> rule(std::string_view name, Pattern pattern, Action action) {
  static_assert(std::is_invocable_r_v<NodeId, const Action&, Match&>, "pleat: a rule's action is `NodeId(Match&)`");
  return {{}, name, pattern, action};
}

/// The result of `skipping`.
template <class Inner>
struct Skipping : Rule<Skipping<Inner>> {
  std::vector<std::string> names;
  Inner inner;

  /// Adds the other rules.
  void install(RuleTable& table) const {
    for (const std::string& name : names) table.skip(name);
    inner.install(table);
  }
};

/// `rules` without those of these names. It also holds for the rules that follow on the same worklist.
template <IsRule Inner>
Skipping<Inner> skipping(std::vector<std::string> names, Inner rules) {
  return {{}, std::move(names), std::move(rules)};
}

}  // namespace pleat
