#include <cfenv>
#include <thread>

#include "fixture.hpp"
#include "pleat/ops/conversion.hpp"
#include "pleat/ops/reduction.hpp"

namespace {

// A user's operator, which counts how often its kernel runs.
struct Scale {
  static constexpr pl::Signature signature{.name = "Scale", .domain = "acme", .versions = {1, 3}, .elementwise = true};
  float factor = 1;
  static constexpr auto fields(auto list) { return list(pl::field("factor", &Scale::factor)); }
  static inline std::int64_t elements_computed = 0;

  static pl::Type infer(pl::Inference& in) { return in.types().like(in[0]); }
  pl::Evaluated evaluate(const pl::Evaluation& in) const {
    if (in.dtype() != DType::f32) return pl::decline("it scales only floats");
    pl::NewTensor result = pl::NewTensor::copy_of(in[0]);
    std::for_each_n(result.data<float>(), result.count(), [&](float& value) { value *= factor; });
    elements_computed += result.count();
    return result;
  }
};

pl::OperatorTable with_scale() { return all_operators() + pl::OperatorTable(pl::operators<Scale>); }

std::string only_refusal(const pl::Report& report) {
  REQUIRE(report.refusals.size() == 1);
  return report.refusals[0].op + ": " + report.refusals[0].reason;
}

}  // namespace

TEST_CASE("F1, F10, F14, F16: a chain folds at once, keeps its name, and is reported") {
  Program p(with_scale());
  const NodeId sum =
      p.b.named("sum", p.b.call(ox::Add{}, {p.b.named("a", p.floats({1, 2})), p.b.named("b", p.floats({3}))}));
  p.b.finish({p.b.named("y", p.b.call(Scale{10}, {sum}))});
  const pl::Report report = p.run(pl::fold);
  CHECK(p.folded() == std::vector<float>{40, 50});
  CHECK(p.module[p.result()].name == "y");
  CHECK(folded_from(p.module, p.result()) == std::vector<std::string_view>{"sum", "a", "b"});
  CHECK(p.module.nodes(p.b.region()).size() == 2);
  CHECK(report.replaced == Counts{{"Add", 1}, {"acme::Scale", 1}});
  CHECK(report.new_elements == Counts{{"Add", 2}, {"acme::Scale", 2}});
  CHECK(report.modified);
  CHECK_FALSE(p.run(pl::fold));
}

TEST_CASE("F1: a folded operand sharpens the types behind it") {
  Program p;
  const NodeId x = p.b.parameter("x", p.f32({6}));
  const NodeId target = p.b.call(ox::Cast{7}, {p.floats({2, 3})});
  p.b.finish({p.b.call(ox::Exp{}, {p.b.call(ox::Reshape{}, {x, target})})});
  CHECK_FALSE(p.module[p.result()].type.static_shape());
  p.run(pl::fold);
  CHECK(p.module[p.result()].type == p.f32({2, 3}));
  CHECK(p.module[p.b.function()].type.as<pl::FunctionType>()->result == p.f32({2, 3}));
}

TEST_CASE("F10: a call with several results folds") {
  Program p;
  const NodeId pieces = p.b.call(ox::Split{}, {p.ramp({5}), p.ints({2, 3})}, 2);
  p.b.finish({p.b.project(pieces, 1), p.b.project(pieces, 0)});
  p.run(pl::fold);
  CHECK(p.folded(0) == std::vector<float>{2, 3, 4});
  CHECK(p.folded(1) == std::vector<float>{0, 1});
}

TEST_CASE("F10, F11: what cannot be evaluated stays, with the reason") {
  Program p(with_scale());
  const NodeId with_default = p.b.parameter("w", p.f32({1}), pl::Tensor::vector<float>({1}));
  const NodeId missing = p.b.constant(pl::Tensor::unreadable(DType::f32, {1}));
  const pl::Call referring{&p.context.find<Scale>(), {{"factor", pl::AttributeReference{"k"}}}};
  p.b.finish({p.b.call(ox::Neg{}, {with_default}), p.b.call(ox::Neg{}, {missing}), p.b.add(referring, {p.floats({1})}),
              p.b.call(Scale{}, {p.ints({1})})});
  const pl::Report report = p.run(pl::fold);
  CHECK_FALSE(report);
  CHECK(only_refusal(report) == "acme::Scale: it scales only floats");
}

TEST_CASE("the module grows by at most 5% plus 1 KiB, with dying constants credited") {
  Program p;
  const NodeId weight = p.ramp({100, 100});
  pl::NodeIds results = {weight, p.b.call(ox::Transpose{}, {p.ramp({200, 100})})};
  for (int i = 0; i < 10; ++i)
    results.push_back(p.b.call(ox::Expand{}, {p.floats({static_cast<float>(i)}), p.ints({500})}));
  results.push_back(p.b.call(ox::Transpose{}, {weight}));
  p.b.finish(results);
  const pl::Report report = p.run(pl::fold);
  // 5% of 120,000 bytes, plus 1,024, pays for three results of 2,000 bytes.
  CHECK(p.counts() == Counts{{"Expand", 7}, {"Transpose", 1}});
  CHECK(report.bytes_after <= report.bytes_before * 105 / 100 + 1024);
  CHECK(mentions(report.refusals.back().reason, "growth budget"));
  p.run(pl::Fold::with(pl::FoldOptions::everything()));
  CHECK(p.counts().empty());
}

TEST_CASE("a fold that was refused is tried again when later folds have made room") {
  Program p;
  const NodeId wide = p.b.call(ox::Expand{}, {p.floats({1}), p.ints({2000})});
  p.b.finish({wide, p.b.call(ox::Gather{}, {p.ramp({3000}), p.ints({7})})});
  CHECK(p.run(pl::fold).refusals.empty());
  CHECK(p.counts().empty());
}

TEST_CASE("F13: a value too large to store is still known to what reads it, and is not computed otherwise") {
  Program p(with_scale());
  const NodeId x = p.b.parameter("x", p.f32({1}));
  const auto large = [&] { return p.b.call(Scale{3}, {p.b.call(ox::Expand{}, {p.floats({2}), p.ints({100, 100})})}); };
  p.b.finish({p.b.call(ox::ReduceSum{}, {large()}), p.b.call(ox::Add{}, {large(), x})});
  Scale::elements_computed = 0;
  p.run(pl::fold);
  CHECK(p.folded() == std::vector{60000.0F});
  CHECK(p.counts() == Counts{{"Add", 1}, {"Expand", 1}, {"acme::Scale", 1}});
  CHECK(Scale::elements_computed == 10000);
}

TEST_CASE("a large elementwise result is deferred until it is read") {
  Program p(with_scale());
  NodeId value = p.ramp({100000});
  for (int i = 0; i < 3; ++i) value = p.b.call(Scale{2}, {value});
  p.b.finish({value});
  Scale::elements_computed = 0;
  p.run(pl::fixpoint(pl::fold | pl::cse));
  CHECK(Scale::elements_computed < 100);
  CHECK(p.folded().back() == 799992.0F);
}

TEST_CASE("a deferred chain has a bounded depth") {
  Program p(with_scale());
  NodeId value = p.ramp({20000});
  for (int i = 0; i < 101; ++i) value = p.b.call(Scale{-1}, {value});
  p.b.finish({value});
  p.run(pl::fold);
  CHECK(pl::constant_value(p.module, p.result()).deferred_depth() <= pl::limits::deferred_depth);
  CHECK(p.folded().back() == -19999.0F);
}

TEST_CASE("the options of the fold policy") {
  Program p;
  const NodeId weight = p.ramp({30, 20});
  pl::FoldOptions options;
  SUBCASE("the work budget") {
    p.b.finish({p.b.call(ox::Exp{}, {weight})});
    CHECK(only_refusal(p.run(pl::Fold::with({.work_per_byte = 0, .work_steps = 1199}))) ==
          "Exp: the work budget does not cover it");
    options = {.work_per_byte = 0, .work_steps = 1200};
  }
  SUBCASE("F12: the input limit, and the operators exempt from it") {
    p.b.finish({p.b.call(ox::Neg{}, {p.b.call(ox::Transpose{}, {weight})})});
    CHECK(only_refusal(p.run(pl::Fold::with({.max_input_elements = 512}))) == "Neg: an input is over the limit");
    options = {.max_input_elements = 512, .always_fold = {"Neg"}};
  }
  SUBCASE("F12: an exempt operator must be the only reader") {
    p.b.finish({p.b.call(ox::Transpose{}, {weight}), weight});
    CHECK(only_refusal(p.run(pl::Fold::with({.growth_bytes = 9999, .max_input_elements = 512}))) ==
          "Transpose: an input is over the limit");
    options = {
        .growth_bytes = 9999, .max_input_elements = 512, .should_fold = [](auto&&...) { return pl::Verdict::yes; }};
  }
  SUBCASE("F13: the output limit, unless as much dies") {
    p.b.finish({p.b.call(ox::Tile{}, {p.b.call(ox::Neg{}, {weight}), p.ints({1, 2})})});
    CHECK(only_refusal(p.run(pl::Fold::with({.growth_bytes = 9999, .max_output_elements = 100}))) ==
          "Tile: the result is over the limit");
    options = {.growth_bytes = 9999, .max_output_elements = 1200};
  }
  SUBCASE("F14: quantized weights") {
    p.b.finish({p.b.call(ox::DequantizeLinear{}, {p.b.constant(pl::Tensor::vector<std::int8_t>({4})),
                                                  p.b.constant(pl::Tensor::scalar(0.5F))})});
    CHECK(only_refusal(p.run(pl::fold)) == "DequantizeLinear: quantized values stay quantized");
    options = {.fold_quantized = true};
  }
  SUBCASE("F14: a no from should_fold holds even where types tell the values") {
    p.b.finish({p.b.call(ox::Neg{}, {p.b.call(ox::Add{}, {p.ints({1}), p.ints({2})})})});
    const auto not_add = [](const pl::Module& module, NodeId id) {
      return pl::as_call<ox::Add>(module, id) ? pl::Verdict::no : pl::Verdict::by_default;
    };
    CHECK(only_refusal(p.run(pl::Fold::with({.should_fold = not_add}))) == "Add: should_fold said no");
  }
  SUBCASE("F3: only in dataflow blocks") {
    p.b.set_dataflow(true);
    const NodeId inside = p.b.call(ox::Neg{}, {weight});
    p.b.set_dataflow(false);
    p.b.finish({p.b.call(ox::Exp{}, {inside})});
    CHECK(only_refusal(p.run(pl::Fold::with({.dataflow_only = true}))) == "Exp: it is outside a dataflow block");
  }
  p.run(pl::Fold::with(options));
  CHECK(p.counts().empty());
}

TEST_CASE("P2: partial evaluators run by domain, operator and version, in order, until one replaces") {
  const auto run_at = [](int version) {
    Program p;
    std::string ran;
    const auto add = [&](std::string_view domain, pl::Versions versions, char mark, bool replaces) {
      p.context.add_partial_evaluator(domain, "Pass", versions, [&ran, mark, replaces](pl::Site& site) {
        ran += mark;
        return replaces ? site.operand(0) : NodeId();
      });
    };
    add("acme", {}, 'a', false);
    const pl::Operator& unknown = p.context.find("acme", "Pass", version);
    add("other", {}, 'x', true);
    add("acme", {2, 2}, 'b', false);
    add("acme", {.last = 1}, 'c', true);
    add("acme", {.first = 3}, 'd', true);
    add("acme", {1, 3}, 'e', false);
    p.module.edit(p.b.function()).pure = false;
    p.b.finish({p.b.add(pl::Call{&unknown}, {p.b.parameter("x", p.f32({1}))})});
    p.run(pl::fold);
    return ran + (p.counts().empty() ? " gone" : " kept");
  };
  CHECK(run_at(1) == "ac gone");
  CHECK(run_at(2) == "abe kept");
  CHECK(run_at(9) == "ad gone");
}

TEST_CASE("P1, P2: a partial evaluator may only record facts, which later folds use") {
  Program p;
  p.module.edit(p.b.function()).pure = false;
  p.context.add_partial_evaluator("acme", "Pool", {}, [](pl::Site& site) {
    site.record(site.types().tensor(DType::f32, {site.type(site.operand(0))[0], 7}));
    return NodeId();
  });
  const NodeId pooled = p.b.add(pl::Call{&p.context.find("acme", "Pool", 1)}, {p.b.parameter("x", p.f32({p.n, 9}))});
  const NodeId shape = p.b.call(ox::Shape{}, {pooled});
  p.b.finish({p.b.call(ox::Gather{}, {shape, p.ints({-1})}), shape});
  p.run(pl::fold);
  CHECK(to_string(pl::constant_value(p.module, p.result(0))) == "i64[1]{7}");
  CHECK(to_string(p.module[p.result(1)].type) == "i64[2]<n,7>");
}

TEST_CASE("the host's rounding mode changes no folded value, and is put back") {
  Program p;
  p.b.finish({p.b.call(ox::Add{}, {p.floats({1}), p.floats({1e-10F})})});
  std::fesetround(FE_UPWARD);
  p.run(pl::fold);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);
  CHECK(p.folded() == std::vector{1.0F});
}

TEST_CASE("contexts on two threads share a tensor") {
  const pl::Tensor shared = pl::Tensor::vector<float>({1, 2});
  std::array<Program, 2> programs;
  const auto work = [&](Program& p) {
    NodeId value = p.b.constant(shared);
    for (int i = 0; i < 1000; ++i) value = p.b.call(ox::Add{}, {value, p.b.constant(shared)});
    p.b.finish({value});
    pl::fold(p.module);
  };
  std::thread other(work, std::ref(programs[1]));
  work(programs[0]);
  other.join();
  for (const Program& p : programs) CHECK(p.folded() == std::vector<float>{1001, 2002});
}
