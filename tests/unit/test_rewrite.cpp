#include "fixture.hpp"

// The captures are not global, because g++ would warn of each `x` in a template.
namespace rewrite_tests {

using pl::op;
using pl::captures::x;
using pl::captures::y;
using pl::captures::z;

namespace {

constexpr auto double_negation = pl::rule("double-negation", op<ox::Neg>(op<ox::Neg>(x)), [](auto& m) { return m[x]; });
constexpr auto add_negation = pl::rule("add-negation", op<ox::Add>(x, op<ox::Neg>(y)), [](auto& m) {
  return m.emit(ox::Sub{}, {m[x], m[y]});
});

// exp(x + -(-(-x)))
void build_negations(Program& p) {
  const NodeId input = p.b.parameter("x", p.f32({p.n}));
  NodeId value = input;
  for (int i = 0; i < 3; ++i) value = p.b.call(ox::Neg{}, {value});
  p.b.finish({p.b.call(ox::Exp{}, {p.b.named("sum", p.b.call(ox::Add{}, {value, input}))})});
}

}  // namespace

TEST_CASE("a user's rules compose with the built-in ones") {
  Program p;
  const NodeId input = p.b.parameter("x", p.f32({p.n}));
  const NodeId hidden = p.b.call(ox::Identity{}, {p.b.call(ox::Neg{}, {input})});
  p.b.call(ox::Sin{}, {input});
  p.b.finish(
      {p.b.call(ox::Add{}, {p.b.call(ox::Exp{}, {p.b.call(ox::Neg{}, {hidden})}), p.b.call(ox::Exp{}, {input})})});
  SUBCASE("fixpoint lets each enable the next") {
    const pl::Report report = p.run(pl::fixpoint(pl::cse | double_negation | pl::fold | pl::dce));
    CHECK(p.counts() == Counts{{"Add", 1}, {"Exp", 1}});
    CHECK(report.fired == Counts{{"cse", 1}, {"dce", 1}, {"double-negation", 1}, {"fold", 1}});
    CHECK(report.converged);
    CHECK(report.bytes_after < report.bytes_before);
  }
  SUBCASE("a sequence runs each once, in order") {
    p.run(pl::cse | double_negation | pl::fold);
    CHECK(p.counts() == Counts{{"Add", 1}, {"Exp", 2}, {"Neg", 2}, {"Sin", 1}});
  }
  SUBCASE("fixpoint repeats a sequence that has a whole-module pass") {
    int rounds = 0;
    p.run(pl::fixpoint(pl::cse | double_negation | pl::fold | pl::pass("count", [&](pl::Rewriter&) { ++rounds; })));
    CHECK(p.counts() == Counts{{"Add", 1}, {"Exp", 1}, {"Sin", 1}});
    CHECK(rounds == 4);
  }
}

TEST_CASE("a rule is tried again when something two levels below its root changes") {
  Program p;
  const NodeId input = p.b.parameter("x", p.f32({p.n}));
  const NodeId inner = p.b.call(ox::Abs{}, {p.b.call(ox::Sin{}, {input})});
  p.b.finish({p.b.call(ox::Exp{}, {p.b.call(ox::Neg{}, {inner})}), inner});
  // The first rule fires only once the second result has been looked at, which is after the Exp.
  const auto late = pl::rule("late", [&](pl::Rewriter& rewriter, NodeId id) {
    const NodeId sine = rewriter.module().operand(inner, 0);
    if (rewriter.module()[id].as<pl::Return>() == nullptr || !pl::as_call<ox::Sin>(rewriter.module(), sine))
      return false;
    rewriter.focus(sine);
    rewriter.replace(sine, rewriter.call(ox::Cos{}, {input}));
    return true;
  });
  const auto deep =
      pl::rule("deep", op<ox::Exp>(op<ox::Neg>(op<ox::Abs>(op<ox::Cos>(x)))), [](auto& m) { return m[x]; });
  CHECK(p.run(pl::fixpoint(late | deep)).fired == Counts{{"deep", 1}, {"late", 1}});
}

TEST_CASE("first_match takes the first rule that fires at each node") {
  const auto to = [](auto replacement, std::string_view name) {
    return pl::rule(name, op<ox::Exp>(x), [=](auto& m) { return m.emit(replacement, {m[x]}); });
  };
  const auto never = pl::rule("never", op<ox::Exp>(x), [](auto& m) {
    m.emit(ox::Tan{}, {m[x]});
    return NodeId();
  });
  Program p;
  build_negations(p);
  CHECK_FALSE(p.run(never));
  CHECK(p.run(pl::first_match(never, to(ox::Sin{}, "sin"), to(ox::Cos{}, "cos"))).fired == Counts{{"sin", 1}});
  CHECK(p.counts() == Counts{{"Add", 1}, {"Neg", 3}, {"Sin", 1}});
}

TEST_CASE("first_match of whole-module passes stops at the first that changes something") {
  Program p;
  build_negations(p);
  std::string ran;
  const auto note = [&](const char* name) { return pl::pass(name, [&ran, name](pl::Rewriter&) { ran += name; }); };
  p.run(pl::first_match(note("a"), double_negation, note("b")));
  CHECK(ran == "a");
}

TEST_CASE("the matcher tries both orders of a commutative operator, and a replacement inherits name and origin") {
  Program p;
  const pl::OriginId origin = p.module.add_origin(pl::SourcePosition{"model.py", 3, 1});
  p.b.set_origin(origin);
  build_negations(p);
  const pl::Report report = p.run(double_negation | add_negation);
  CHECK(p.counts() == Counts{{"Exp", 1}, {"Sub", 1}});
  CHECK(report.replaced == Counts{{"Add", 1}, {"Neg", 1}});
  const pl::Node& difference = p.module[p.module.operand(p.result(), 0)];
  CHECK(difference.name == "sum");
  CHECK(difference.origin == origin);
}

TEST_CASE("patterns: repeated captures, constants, single uses and backtracking") {
  Program p;
  const NodeId a = p.b.parameter("a", p.f32({2}));
  const NodeId other = p.b.parameter("b", p.f32({2}));
  const NodeId product = p.b.call(ox::Mul{}, {a, other});
  const NodeId scaled = p.b.call(ox::Mul{}, {p.floats({2}), a});
  p.b.finish({p.b.call(ox::Sub{}, {product, other}), p.b.call(ox::Sub{}, {scaled, other}), scaled});
  const auto matches = [&](auto pattern) {
    std::vector<NodeId> captured;
    p.run(pl::rule("probe", pattern, [&](auto& m) {
      captured.push_back(m[y]);
      return NodeId();
    }));
    return captured;
  };
  // The inner Mul first matches in the order that the outer operand then contradicts.
  CHECK(matches(op<ox::Sub>(op<ox::Mul>(x, y), x)) == std::vector{a});
  CHECK(matches(op<ox::Sub>(pl::both(y, op<ox::Mul>(x, pl::constant(z))), pl::captures::w)) == std::vector{scaled});
  CHECK(matches(op<ox::Sub>(pl::single_use(y), x)) == std::vector{product});
  CHECK(matches(op<ox::Sub>(y, y)).empty());
}

TEST_CASE("a replacement that is not valid in the opset is dropped") {
  Program p;
  p.module.edit(p.b.function()).opsets = {{"", 13}};
  build_negations(p);
  CHECK_FALSE(p.run(
      pl::rule("too-new", op<ox::Exp>(x), [](auto& m) { return m.emit(ox::Neg{}, {m.emit(ox::Gelu{}, {m[x]})}); })));
  CHECK(p.counts() == Counts{{"Add", 1}, {"Exp", 1}, {"Neg", 3}});
}

TEST_CASE("a rule that never settles is stopped, and the report says so") {
  Program p;
  build_negations(p);
  const pl::Report report = p.run(pl::rule("swap", op<ox::Add>(x, y), [](auto& m) {
    return m.emit(ox::Add{}, {m[y], m[x]});
  }));
  CHECK_FALSE(report.converged);
  CHECK(p.counts().at("Add") == 1);
}

TEST_CASE("a listener hears every edit") {
  struct Mirror : pl::Listener {
    std::set<NodeId> alive;
    int replacements = 0;
    void added(const pl::Module& /*module*/, NodeId id) override { alive.insert(id); }
    void replacing(const pl::Module& /*module*/, NodeId /*from*/, NodeId /*to*/) override { ++replacements; }
    void erasing(const pl::Module& /*module*/, NodeId id) override { alive.erase(id); }
  };
  Program p;
  build_negations(p);
  const auto all_nodes = [&] { return pl::to<std::set<NodeId>>(p.module.nodes(p.b.region())); };
  Mirror mirror;
  mirror.alive = all_nodes();
  p.run(double_negation | add_negation, &mirror);
  CHECK(mirror.alive == all_nodes());
  CHECK(mirror.replacements == 2);
}

TEST_CASE("D5: dce keeps impure calls, match-casts and pinned nodes, and removes the rest at any depth") {
  Program p;
  p.module.edit(p.b.function()).pure = false;
  const NodeId input = p.b.parameter("x", p.f32({p.n}));
  const NodeId flag = p.b.parameter("flag", p.context.types().tensor(DType::boolean, {}));
  const auto effect = [&](NodeId value) { return p.b.add(pl::Call{&p.context.find("host", "Print", 1)}, {value}); };
  p.b.call(ox::Exp{}, {p.b.call(ox::Exp{}, {input})});
  p.b.add(pl::MatchCast{p.f32({3})}, {p.b.call(ox::Abs{}, {input})});
  p.module.edit(p.b.call(ox::Tan{}, {input})).pinned = true;
  p.b.branch(
      flag, [&] { return p.b.call(ox::Sin{}, {input}); }, [&] { return input; });
  p.b.branch(
      flag, [&] { return effect(input); },
      [&] {
        p.b.call(ox::Cos{}, {input});
        return input;
      });
  p.b.lambda([&](NodeId self) { return p.b.apply(self, {}); });
  p.b.finish({input});
  p.run(pl::dce);
  CHECK(p.counts() == Counts{{"Abs", 1}, {"If", 1}, {"Tan", 1}, {"host::Print", 1}});
}

TEST_CASE("cse merges into enclosing regions, and never between branches") {
  Program p;
  const NodeId input = p.b.parameter("x", p.f32({p.n}));
  const NodeId flag = p.b.parameter("flag", p.context.types().tensor(DType::boolean, {}));
  const auto body = [&] { return p.b.call(ox::Sin{}, {p.b.call(ox::Exp{}, {input})}); };
  const NodeId outer = p.b.call(ox::Exp{}, {input});
  p.b.finish({outer, p.b.branch(flag, body, body)});
  p.run(pl::cse);
  CHECK(p.counts() == Counts{{"Exp", 1}, {"If", 1}, {"Sin", 2}});
}

TEST_CASE("cse merges large constants only if all their bits agree") {
  Program p;
  const NodeId input = p.b.parameter("x", p.f32({1}));
  pl::NodeIds sums;
  for (const float last : {1.0F, 2.0F, 1.0F, 2.0F, 3.0F}) {
    pl::NewTensor weight = pl::NewTensor::zeros(DType::f32, {50000});
    weight.data<float>()[49999] = last;
    sums.push_back(p.b.call(ox::Add{}, {input, p.b.constant(weight)}));
  }
  p.b.finish({p.b.call(ox::Concat{0}, sums)});
  p.run(pl::cse);
  CHECK(p.module.operands(p.result()) == pl::NodeIds{sums[0], sums[1], sums[0], sums[1], sums[4]});
}

TEST_CASE("a long chain is built, rewritten and destroyed without recursion") {
  Program p;
  NodeId value = p.floats({1});
  for (int i = 0; i < 30001; ++i) value = p.b.call(ox::Neg{}, {value});
  p.b.finish({value});
  SUBCASE("folded") {
    p.run(pl::fold);
    CHECK(p.folded() == std::vector{-1.0F});
  }
  SUBCASE("cancelled") {
    p.run(double_negation);
    CHECK(p.counts() == Counts{{"Neg", 1}});
  }
}

}  // namespace rewrite_tests
