// Passes and rules, and the combinators that compose them.
#pragma once

#include <tuple>

#include "pleat/rewrite/rule_table.hpp"

namespace pleat {

/// The base of every pass. `Derived` has `void run(Rewriter&) const`, and so becomes callable on a module.
template <class Derived>
struct Pass {
  /// Runs the pass on `module`. `listener`, if any, hears of each edit.
  Report operator()(Module& module, Listener* listener = nullptr) const {
    Rewriter rewriter(module, listener);
    static_cast<const Derived&>(*this).run(rewriter);
    return rewriter.conclude();
  }
  /// Runs the pass on one function of `module`.
  Report operator()(Module& module, FunctionId function) const {
    Rewriter rewriter(module);
    rewriter.restrict_to({function}, [&] { static_cast<const Derived&>(*this).run(rewriter); });
    return rewriter.conclude();
  }
};

/// The base of a pass that works node by node. `Derived` has `void install(RuleTable&) const`.
template <class Derived>
struct Rule : Pass<Derived> {
  /// Applies the rule until it no longer fires.
  void run(Rewriter& rewriter) const {
    RuleTable table;
    static_cast<const Derived&>(*this).install(table);
    table.run(rewriter);
  }
};

/// Anything that can stand in a pipeline.
template <class T>
concept IsPass = requires(const T& pass, Rewriter& rewriter) {
  pass.run(rewriter);
};

/// A pass that can share a worklist with others.
template <class T>
concept IsRule = IsPass<T> && requires(const T& rule, RuleTable& table) {
  rule.install(table);
};

/// The result of `first | second`.
template <class First, class Second>
struct Sequence : Pass<Sequence<First, Second>> {
  First first;
  Second second;

  /// Runs one and then the other.
  void run(Rewriter& rewriter) const {
    first.run(rewriter);
    second.run(rewriter);
  }
  /// Under `fixpoint` or `first_match`, rules share one worklist.
  void install(RuleTable& table) const requires IsRule<First> && IsRule<Second> {
    first.install(table);
    second.install(table);
  }
};

/// Runs `first` on the whole module, and then `second`.
template <IsPass First, IsPass Second>
constexpr Sequence<First, Second> operator|(First first, Second second) {
  return {{}, std::move(first), std::move(second)};
}

/// The result of `first_match`.
template <class... Choices>
struct FirstMatch : Pass<FirstMatch<Choices...>> {
  std::tuple<Choices...> choices;

  /// Rules are tried at each node; other passes on the whole module, until one changes it.
  void run(Rewriter& rewriter) const {
    if constexpr ((IsRule<Choices> && ...)) {
      RuleTable table;
      install(table);
      table.run(rewriter);
    } else {
      const std::int64_t edits = rewriter.edits();
      std::apply([&](const auto&... each) { (void)((each.run(rewriter), rewriter.edits() != edits) || ...); }, choices);
    }
  }
  /// Adds the choices in order.
  void install(RuleTable& table) const requires(IsRule<Choices>&&...) {
    std::apply([&](const auto&... each) { (each.install(table), ...); }, choices);
  }
};

/// Applies the first of `choices` that changes something.
template <IsPass... Choices>
constexpr FirstMatch<Choices...> first_match(Choices... choices) {
  return {{}, {std::move(choices)...}};
}

/// The result of `fixpoint`.
template <class Body>
struct Fixpoint : Pass<Fixpoint<Body>> {
  Body body;
  int max_rounds = 0;

  /// Rules reach their fixpoint in one run on a shared worklist; other passes are repeated.
  void run(Rewriter& rewriter) const {
    if constexpr (IsRule<Body>) {
      first_match(body).run(rewriter);
    } else {
      for (int round = 0; round < max_rounds; ++round) {
        const std::int64_t edits = rewriter.edits();
        body.run(rewriter);
        if (rewriter.edits() == edits) return;
      }
      rewriter.report().converged = false;
    }
  }
  /// Adds the body's rules.
  void install(RuleTable& table) const requires IsRule<Body> { body.install(table); }
};

/// Applies `body` until nothing changes. A body that is not all rules runs at most `max_rounds` times.
template <IsPass Body>
constexpr Fixpoint<Body> fixpoint(Body body, int max_rounds = 16) {
  return {{}, std::move(body), max_rounds};
}

/// The result of `rule` without a pattern.
template <class Action>
struct NodeRule : Rule<NodeRule<Action>> {
  std::string_view name;
  Action action;
  /// True if the action has the right signature. `rule` reports a wrong one.
  static constexpr bool fits = std::is_invocable_r_v<bool, Action&, Rewriter&, NodeId>;

  /// Adds the rule.
  void install([[maybe_unused]] RuleTable& table) const {
    if constexpr (fits) table.add(name, action);
  }
};

/// A rule that is offered every node: `bool action(Rewriter&, NodeId)` says whether it changed the module.
template <class Action>
constexpr NodeRule<Action> rule(std::string_view name, Action action) {
  static_assert(NodeRule<Action>::fits, "pleat: the action of a rule without a pattern is `bool(Rewriter&, NodeId)`");
  return {{}, name, std::move(action)};
}

/// The result of `pass`.
template <class Action>
struct ModulePass : Pass<ModulePass<Action>> {
  std::string_view name;
  Action action;

  /// Runs the action and brings types up to date.
  void run(Rewriter& rewriter) const {
    const std::int64_t edits = rewriter.edits();
    if constexpr (std::invocable<const Action&, Rewriter&>) action(rewriter);
    rewriter.drain();
    if (rewriter.edits() != edits) ++rewriter.report().fired[std::string(name)];
  }
};

/// A pass over the whole module: `action(Rewriter&)`. It calls `focus` before it adds nodes.
template <class Action>
constexpr ModulePass<Action> pass(std::string_view name, Action action) {
  static_assert(std::invocable<const Action&, Rewriter&>, "pleat: the action of a pass is `void(Rewriter&) const`");
  return {{}, name, std::move(action)};
}

/// Passes chosen at run time, which run in the order they were added.
class Pipeline : public Pass<Pipeline> {
 public:
  /// Appends a pass.
  template <IsPass Step>
  void add(Step step) {
    steps_.emplace_back([step = std::move(step)](Rewriter& rewriter) { step.run(rewriter); });
  }
  /// Runs the passes.
  void run(Rewriter& rewriter) const {
    for (const auto& step : steps_) step(rewriter);
  }

 private:
  std::vector<std::function<void(Rewriter&)>> steps_;
};

}  // namespace pleat
