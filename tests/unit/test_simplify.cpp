#include "fixture.hpp"
#include "pleat/ops/rewrites.hpp"

namespace {

// Loop(trips, true, x, x) { a = a + -x; b = b * b }, of which only the first result is returned.
void build_loop(Program& p, NodeId x, NodeId trips) {
  pl::TypeTable& types = p.context.types();
  const pl::RegionId body = p.b.nested([&] {
    p.b.parameter("i", types.tensor(DType::i64, {}));
    const NodeId goes_on = p.b.parameter("c", types.tensor(DType::boolean));
    const NodeId a = p.b.parameter("a", types.tensor(DType::f32));
    const NodeId b = p.b.parameter("b", types.tensor(DType::f32));
    return pl::NodeIds{goes_on, p.b.call(ox::Add{}, {a, p.b.call(ox::Neg{}, {x})}), p.b.call(ox::Mul{}, {b, b})};
  });
  const NodeId loop = p.b.call(ox::Loop{body}, {trips, p.b.constant(pl::Tensor::scalar(true)), x, x}, 2);
  p.b.finish({p.b.project(loop, 0)});
}

}  // namespace

TEST_CASE("the rules for loops leave a well-formed module") {
  Program p;
  const NodeId x = p.b.parameter("x", p.f32({p.n}));
  SUBCASE("with an unknown count") {
    build_loop(p, x, p.b.call(ox::Size{}, {x}));
    const pl::Report report = p.run(ox::simplify());
    CHECK(p.counts() == Counts{{"Add", 1}, {"Loop", 1}, {"Neg", 1}, {"Size", 1}});
    CHECK(report.fired == Counts{{"loop-hoist", 1}, {"loop-unused-result", 1}});
    CHECK_FALSE(p.run(ox::simplify()).modified);
  }
  SUBCASE("with a small constant count") {
    build_loop(p, x, p.b.constant(pl::Tensor::scalar(std::int64_t{3})));
    p.run(ox::simplify());
    CHECK(p.counts() == Counts{{"Add", 3}, {"Neg", 1}});
  }
}

TEST_CASE("an assumption unlocks a rule and leaves the signature") {
  Program p;
  const NodeId x = p.b.parameter("x", p.f32({p.n}));
  p.b.finish({p.b.call(ox::Exp{}, {p.b.named("head", p.b.call(ox::Slice{}, {x, p.ints({0}), p.ints({8})}))})});
  const auto assumed = pl::assuming({{.symbol = "n", .bounds = {0, 8}}}, pl::fixpoint(ox::peepholes | pl::dce));
  CHECK_FALSE(p.run(ox::simplify()).modified);
  SUBCASE("alone") {
    p.run(assumed);
    CHECK(p.counts() == Counts{{"Exp", 1}});
    CHECK(p.module[x].type == p.f32({p.n}));
    CHECK(p.module[p.result()].type == p.f32({p.n}));
  }
  SUBCASE("but not for a protected value") {
    p.run(pl::protect({"head"}) | assumed);
    CHECK(p.counts() == Counts{{"Exp", 1}, {"Slice", 1}});
  }
}
