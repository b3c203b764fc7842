// Running loop kernels: alone, in the interpreter, and in `fold`.
#include "fixture.hpp"
#include "loop_generator.hpp"
#include "loop_reference.hpp"
#include "pleat/ops/kernel_lowering.hpp"

namespace loop_evaluation {
namespace {

namespace lp = pleat::loops;
using loop_reference::Array;
using Floats = std::vector<float>;

Array array_of(const pl::Tensor& tensor) {
  Array array{tensor.shape(), {}};
  const auto read = [&]<class T>(T) {
    const pl::Tensor wide = pl::kernels::cast(tensor, pl::dtype_of<T>).dense();
    for (const T value : wide.values<T>()) array.elements.push_back(static_cast<loop_reference::Number>(value));
  };
  is_floating(tensor.dtype()) ? read(0.0) : tensor.dtype() == DType::u64 ? read(std::uint64_t{}) : read(std::int64_t{});
  return array;
}

Floats floats_of(const pl::Tensor& tensor) {
  const pl::Tensor dense = tensor.dense();
  return pl::to<Floats>(dense.values<float>());
}

pl::Tensor vector_of(const Floats& values) { return pl::Tensor::vector<float>(values); }

// Runs a kernel of literal shapes on whole numbers from -3 to 3, and says whether it has a result. Both evaluators
// must agree on that, and on every element.
bool check_against_walker(const lp::KernelPtr& kernel, std::size_t input_count, double tolerance = 0) {
  loop_generator::Dice dice(7);
  std::vector<pl::Tensor> inputs;
  std::vector<Array> arrays;
  for (const lp::Parameter& parameter : kernel->parameters()) {
    const auto& buffer = std::get<lp::Buffer>(parameter);
    pl::NewTensor numbers = pl::NewTensor::zeros(DType::i64, *pl::literals(buffer->shape));
    const bool is_input = arrays.size() < input_count;
    for (std::int64_t i = 0; is_input && i < numbers.count(); ++i) numbers.data<std::int64_t>()[i] = dice.below(7) - 3;
    const pl::Tensor tensor = pl::kernels::cast(numbers, buffer->dtype);
    if (is_input) inputs.push_back(tensor);
    arrays.push_back(array_of(tensor));
  }
  const auto expected = loop_reference::Walker().run(*kernel, arrays);
  const auto actual = lp::evaluate(kernel, inputs);
  INFO(to_string(*kernel), "\n", actual.reason());
  REQUIRE(static_cast<bool>(actual) == expected.has_value());
  const auto agree = [&](auto a, auto b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           (std::isfinite(b) && std::abs(a - b) <= tolerance * std::abs(b));
  };
  for (std::size_t i = input_count; expected && i < arrays.size(); ++i) {
    CAPTURE(i);
    REQUIRE(std::ranges::equal(array_of((*actual)[i]).elements, (*expected)[i].elements, agree));
  }
  return expected.has_value();
}

// Why a kernel does not run; empty if it does.
std::string refusal(std::string_view text, pl::Span<pl::Tensor> inputs, const lp::RunOptions& options = {}) {
  return lp::evaluate(*pl::parse_kernel(text), inputs, options).reason();
}

Floats last_output(std::string_view text, pl::Span<pl::Tensor> inputs) {
  return floats_of(lp::evaluate(*pl::parse_kernel(text), inputs)->back());
}

// y[i,j] = x[j,i] * scale, and the sums of its rows.
struct ScaledTranspose : pl::LoweredToKernel<ScaledTranspose> {
  static constexpr pl::Signature signature{.name = "ScaledTranspose", .domain = "my", .outputs = {1, 2}};
  float scale = 1;
  static constexpr auto fields(auto list) { return list(pl::field("scale", &ScaledTranspose::scale)); }

  void lower(lp::KernelBuilder& k, pl::Span<lp::Buffer> in) const {
    const lp::Buffer y = k.buffer("y", in[0]->dtype, {in[0].dim(1), in[0].dim(0)});
    const lp::Buffer sums = k.buffer("sums", in[0]->dtype, {y.dim(0)});
    k.block("y", {lp::spatial("i", y.dim(0)), lp::spatial("j", y.dim(1))}, [&](const lp::Expr& i, const lp::Expr& j) {
      k.store(y(i, j), in[0](j, i) * scale);
      k.store(sums(i), sums(i) + y(i, j));
    });
  }
};

constexpr std::string_view library = R"(pleat 1
  kernel @square(A: f32[n], B: f32[n]) { block (i: n) { B[i] = A[i] * A[i] } }
  kernel @both(A: f32[n], B: f32[n], C: f32[n]) { block (i: n) { B[i] = A[i] + 1  C[i] = A[i] - 1 } }
  kernel @add_to(A: f32[n], B: f32[n]) { block (i: n) { A[i] = A[i] + B[i] } }
  kernel @add(A: f32[n], B: f32[n], C: f32[n]) { block (i: n) { C[i] = A[i] + B[i] } }
  kernel @ramp(n: i64, step: f32, B: f32[n]) { block (i: n) { B[i] = f32(i) * step } }
)";

// A module of the kernels above and some more text.
struct Source {
  pl::Context context{pl::core::operators + pl::core::kernel_operators + pl::operators<ScaledTranspose>};
  pl::Result<pl::Module> parsed;

  explicit Source(std::string_view text) : parsed(pl::parse_text(context, pl::str(library, text))) {}

  template <class Pass>
  pl::Report run(const Pass& pass) {
    pl::Report report = pass(*parsed);
    pl::verify(*parsed);
    CHECK(pl::structurally_equal(*parsed, *pl::parse_text(context, pl::to_text(*parsed))));
    return report;
  }
  NodeId result(std::size_t i = 0) const { return parsed->results((*parsed)[parsed->find("main")].body)[i]; }
  Floats folded(std::size_t i = 0) const {
    const pl::Tensor value = pl::constant_value(*parsed, result(i));
    return value ? floats_of(value) : Floats();
  }
  Floats interpreted(pl::Span<pl::Value> arguments = {}, std::size_t i = 0) const {
    return floats_of((*pl::interpret(*parsed, "main", arguments))[i].tensor());
  }
};

TEST_CASE("K1: the builder makes a matrix product for all sizes") {
  lp::KernelBuilder k;
  const lp::Expr n = k.size("n");
  const lp::Expr d = k.size("d");
  const lp::Expr m = k.size("m");
  const lp::Buffer a = k.buffer("A", DType::f32, {n, d});
  const lp::Buffer b = k.buffer("B", DType::f32, {d, m});
  const lp::Buffer c = k.buffer("C", DType::f32, {n, m});
  k.block("product", {lp::spatial("i", n), lp::spatial("j", m), lp::reducing("r", d)},
          [&](const lp::Expr& i, const lp::Expr& j, const lp::Expr& r) {
            k.init([&] { k.store(c(i, j), 0); });
            k.store(c(i, j), c(i, j) + a(i, r) * b(r, j));
          });
  const lp::KernelPtr kernel = *k.finish();
  const pl::Tensor x = pl::Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(floats_of(lp::evaluate(kernel, {x, x.transposed({1, 0})})->back()) == Floats{14, 32, 32, 77});
  CHECK(floats_of(lp::evaluate(kernel, {x.sliced(1, 0, 0), x.sliced(0, 0, 0)})->back()) == Floats(6, 0));
  CHECK(mentions(lp::evaluate(kernel, {x, x}).reason(), R"("B" has the shape [2,3], not [3,3])"));
}

TEST_CASE("K1: random kernels agree with the naive evaluator") {
  int with_results = 0;
  constexpr unsigned count = 500;
  for (unsigned seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    loop_generator::Generator generator(seed);
    const std::string text = generator.kernel();
    CAPTURE(text);
    const lp::KernelPtr kernel = *pl::parse_kernel(text);
    with_results += check_against_walker(kernel, generator.input_count) ? 1 : 0;
  }
  CHECK(with_results > count * 3 / 4);
  CHECK(with_results < count);
}

TEST_CASE("K1: each primitive agrees with the naive evaluator in each type") {
  for (const lp::PrimitiveInfo& facts : lp::primitives) {
    for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16, DType::i8, DType::u16, DType::i32,
                              DType::u32, DType::i64, DType::u64, DType::boolean}) {
      if (!facts.takes(dtype)) continue;
      const std::string a = is_floating(dtype) ? "(A[i] * 0.75)" : "A[i]";
      const std::string b = is_boolean(dtype) ? "B[i]" : "select(B[i] == 0, 5, B[i])";
      const std::string value = facts.arity == 1       ? pl::str(facts.spelling, "(", a, ")")
                                : facts.precedence > 0 ? pl::str(a, facts.spelling, b)
                                                       : pl::str(facts.spelling, "(", a, ",", b, ")");
      const auto kernel = pl::parse_kernel(pl::str("(A: ", dtype, "[70], B: ", dtype,
                                                   "[70], C: ", facts.compares ? DType::boolean : dtype,
                                                   "[70]) { block (i: 70) { C[i] = ", value, " } }"));
      CHECK(check_against_walker(*kernel, 2, dtype == DType::f32 ? 1e-6 : dtype == DType::f64 ? 1e-14 : 0));
    }
  }
}

TEST_CASE("K1: the nests that tensor kernels take over agree with the naive evaluator") {
  for (const char* text : {
           "(A: f32[37,41], B: f32[1], C: f32[41,37]) { block (i: 41, j: 37) { C[i,j] = A[36-j,i] } }",
           "(A: f32[3,9,20], B: f32[3,11,20], C: f32[9,3,11]) { block (b: 3, reduce k: 20, i: 9, j: 11) { init { "
           "C[i,b,j] = 1 } C[i,b,j] = C[i,b,j] + A[b,i,k] * B[b,j,19-k] } }",
           "(A: i8[9,20], B: i8[20,11], C: i32[9,11]) { block (i: 9, j: 11, reduce k: 20) { C[i,j] = C[i,j] + "
           "i32(A[i,k]) * i32(B[k,j]) } }",
           "(A: f64[2,9,9], B: f64[4,2,3,3], C: f64[4,4,7]) { block (o: 4, y: 4, x: 7, reduce c: 2, reduce r: 3, "
           "reduce s: 3) { init { C[o,y,x] = 0 } C[o,y,x] = C[o,y,x] + A[c,2*y+r,x+s] * B[o,c,r,s] } }",
           "(A: f32[40000], B: f32[1], C: f32[]) { block (reduce k: 40000) { init { C[] = B[0] } C[] = C[] + A[k] * "
           "A[k] } }",
           "(A: i32[70,500], B: f32[1], C: i32[70]) { block (i: 70, reduce k: 500) { init { C[i] = 9 } C[i] = "
           "min(C[i], A[i,k] + i32(k + i)) } }",
           "(A: f32[3,5,4,20], B: f32[1], C: f32[20,5]) { block (j: 20, i: 5, reduce k: 4, reduce b: 3) { "
           "C[j,i] = C[j,i] + A[b,i,k,j] } }",
           "(A: f32[4,8], B: f32[1], C: f32[32]) { block (i: 32) { C[i] = A[i/8,i%8] } }",
           "(A: f32[1], B: f32[1], C: i64[32], D: i64[32]) { block (i: 32) { C[i] = i/3  C[i] = 0  D[i] = i/3 } }",
           "(A: f32[5,12], B: f32[1], C: f32[3,5,4]) { block (i: 5, j: 12) { C[j/4,i,j%4] = A[i,j] } }",
           "(A: i8[3,5,2], B: f32[1], C: i8[6,5]) { block (c: 6, x: 5) { C[c,x] = A[c/2,x,c%2] + i8(c/3 + c*(c/2)) } }",
           "(A: i8[3,5,2], B: f32[1], C: i8[5,6]) { block (x: 5, c: 6) { C[x,c] = A[c/2,x,c%2] } }",
           "(A: f16[5,300], B: f32[1], C: f16[5]) { block (i: 5, reduce k: 300) { C[i] = C[i] + A[i,k] * 10.1 } }",
           "(A: f32[20,20], B: f32[1], C: f32[20]) { for i: 20 { C[i] = 2  for k: i + 17 { C[i] = C[i] + A[i,k%20] } } "
           "}",
           "(A: f32[9,1100], B: f32[1], C: f32[9,1100]) { block (ordered i: 9, j: 1100) { C[i,j] = A[i,j] + select(i > "
           "0, "
           "C[i-1,j], 0) } }",
           "(A: f32[4,40], B: f32[1], C: f32[4]) { scratch T: f32[4] block (i: 4, reduce k: 40) { init { T[i] = -inf } "
           "T[i] = max(T[i], A[i,k]) } block (i: 4) { C[i] = T[3-i] } }",
       }) {
    CHECK(check_against_walker(*pl::parse_kernel(text), 2));
  }
}

TEST_CASE("K1: a maximum keeps NaN and the sign of zero as the loop does") {
  constexpr std::string_view text =
      "(A: f32[n], C: f32[]) { block (reduce k: n) { init { C[] = -inf } C[] = max(C[], A[k]) } }";
  Floats values(100, 0.0F);
  values.back() = -0.0F;
  CHECK(std::signbit(last_output(text, {vector_of(values)})[0]));
  std::swap(values.front(), values.back());
  CHECK_FALSE(std::signbit(last_output(text, {vector_of(values)})[0]));
  values[50] = NAN;
  CHECK(std::isnan(last_output(text, {vector_of(values)})[0]));
}

TEST_CASE("K2: the two examples give their results, and inputs never change") {
  CHECK(last_output("(A: f32[n], B: f32[n]) { block (i: n) { B[i] = A[i] * A[i] } }", {vector_of({2, 3})}) ==
        Floats{4, 9});
  CHECK(last_output("(A: f32[n,m], S: f32[n]) { block (i: n, reduce k: m) { init { S[i] = 0 } S[i] = S[i] + A[i,k] } }",
                    {pl::Tensor::of<float>({2, 2}, {1, 2, 3, 4})}) == Floats{3, 7});
  const pl::Tensor input = vector_of({2, 3});
  CHECK(last_output("(A: f32[2], B: f32[3]) { A[0] = 7  B[1] = A[0] + A[1] }", {input}) == Floats{0, 10, 0});
  CHECK(floats_of(input) == Floats{2, 3});
}

TEST_CASE("K2: a kernel that cannot run is declined with the reason") {
  const pl::Tensor x = vector_of({1, 2, 3});
  const auto body = [&](std::string_view text) {
    return refusal(pl::str("(A: f32[n], B: f32[n]) { ", text, " }"), {x});
  };
  CHECK(mentions(body("block (i: n) { B[i] = A[i+1] }"), R"(index 3 is out of range for axis 0 of "A")"));
  CHECK(mentions(body("block (i: n) { B[i-1] = A[i] }"), "index -1 is out of range"));
  CHECK(mentions(body("block (i: n) { B[i] = A[i64(A[i])] }"), "index 3 is out of range"));
  CHECK(mentions(body("block (i: n) { B[i] = A[i * 4611686018427387904] }"), "overflows"));
  CHECK(mentions(body("block (i: n) { B[i] = f32(6 / (i - 1)) }"), "division is by zero"));
  CHECK(mentions(body("block (i: n) { B[i] = f32((n - 3) / (n - 3)) }"), "division is by zero"));
  CHECK(mentions(body("B[0] = f32(i8(-128) / i8(-A[0]))"), "overflows"));
  CHECK(mentions(body("for i: 1 / (n - 3) { B[i] = 0 }"), "divides by zero"));
  CHECK(mentions(body("for i: 4000000000 { for j: 4000000000 { B[0] = 0 } }"), "too many steps"));
  CHECK(mentions(body("scratch T: f32[n * 100000000000]"), "too large"));
  CHECK(mentions(body("scratch T: f32[n - 4]"), "no valid shape"));
  CHECK(mentions(body(R"(B[0] = call f32 "rand"())"), "opaque call"));
  CHECK(mentions(body(R"(for i: n on "threadIdx.x" { B[i] = 0 })"), "threadIdx.x"));
  CHECK(body("block (i: n) { B[i] = select(i + 1 < n && A[i+1] > 0, A[i+1], f32(select(n > 3, i / (n - 3), 0))) }")
            .empty());
  CHECK(body("for i: n - 3 { B[9] = A[-1] }").empty());

  CHECK(mentions(refusal("(A: f64[3]) {}", {x}), "holds f32, not f64"));
  CHECK(mentions(refusal("(A: f32[n,m]) {}", {x}), "ranks"));
  CHECK(mentions(refusal("(A: f32[]) {}", {x}), "has the shape [3], not []"));
  CHECK(mentions(refusal("(A: f32[3]) {}", {x, x}), "takes 1 arguments"));
  CHECK(mentions(refusal("(A: f32[3]) {}", {pl::Tensor::unreadable(DType::f32, {3})}), "not available"));
  CHECK(mentions(refusal("(a: f32) {}", {x}), "not a scalar"));
  CHECK(mentions(refusal("(a: f32) {}", {}), "no output"));
  CHECK(mentions(refusal("(A: f32[n], B: f32[m]) {}", {x}), "do not settle"));
  CHECK(mentions(refusal("(A: f32[n], B: f32[2*n]) {}", {x}, {.output_shapes = {{5}}}), "[5], not [6]"));
  CHECK(mentions(refusal("(n: i64, A: f32[n]) {}", {pl::Tensor::scalar<std::int64_t>(2), x}), "[3], not [2]"));
}

TEST_CASE("F2: calls on constants fold in any block, with one output or several") {
  Source source(R"(public fn @main(%x: f32[2]) {
    %a = pleat::call_kernel[f32[2]](@square, (f32[2]{2,3}))
    %b, %c = pleat::call_kernel[(f32[2], f32[2])](@both, (%a))
    dataflow { %d = pleat::call_kernel[f32[2]](@add, (%b, %c)) }
    %e = pleat::call_kernel[f32[3]](@ramp, (scalar(3), scalar<f32>(0.5)))
    %f = pleat::call_kernel[f32[2]](@add, (%x, %c))
    return %b, %d, %e, %f })");
  CHECK(source.interpreted({vector_of({1, 1})}, 3) == Floats{4, 9});
  const pl::Report report = source.run(pl::Fold::with({.dataflow_only = true}) | pl::dce);
  CHECK(source.folded(0) == Floats{5, 10});
  CHECK(source.folded(1) == Floats{8, 18});
  // F6: scalar arguments are constants too.
  CHECK(source.folded(2) == Floats{0, 0.5, 1});
  CHECK(source.interpreted({vector_of({1, 1})}, 3) == Floats{4, 9});
  CHECK(report.work > 0);
  CHECK(source.parsed->functions().size() == 2);
}

TEST_CASE("F2: a call that cannot run stays, and the report says why") {
  const auto reason = [](std::string_view kernel) {
    Source source(pl::str(kernel, " public fn @main() { return pleat::call_kernel[f32[2]](@k, (f32[2]{1,2})) }"));
    const pl::Report report = source.run(pl::fold);
    CHECK(source.folded().empty());
    return report.refusals.empty() ? "not tried" : report.refusals.front().reason;
  };
  CHECK(mentions(reason("kernel @k(A: f32[2], B: f32[2]) { block (i: 3) { B[i] = 1 } }"), "out of range"));
  CHECK(mentions(reason("kernel @k(A: f32[2], B: f32[2]) { call @square(A, B) }"), "opaque call"));
  CHECK(mentions(reason("kernel @k(A: f32[2], B: f32[2]) { for i: 100000000000 { B[0] = B[0] * A[0] } }"),
                 "work budget"));
  CHECK(mentions(reason("kernel @k(A: f32[2], B: f32[2]) { for i: 100000000000 { for j: i { B[0] = 1 } } }"),
                 "work budget"));
  CHECK(mentions(reason("kernel @k(A: f32[2], B: f32[2]) { scratch T: f32[1000000000] }"), "too large"));
  CHECK(reason("extern @k: (f32[2], f32[2]) -> ()") == "not tried");
}

TEST_CASE("F2: preparation, failed or not, is shared by kernels that differ only in names") {
  Source source(R"(
    kernel @twin(X: f32[size], Y: f32[size]) { block other(j: size) { Y[j] = X[j] * X[j] } }
    kernel @bad(A: f32[1], B: f32[1]) { call "f"(A) }
    kernel @worse(X: f32[1], Y: f32[1]) { call "f"(X) }
    public fn @main() {
      return pleat::call_kernel[f32[2]](@square, (f32[2]{2,3})), pleat::call_kernel[f32[1]](@twin, (f32[1]{5})),
             pleat::call_kernel[f32[1]](@bad, (f32[1]{5})), pleat::call_kernel[f32[1]](@worse, (f32[1]{5})) })");
  CHECK(source.run(pl::fold).refusals.size() == 2);
  CHECK(source.folded(1) == Floats{25});
  CHECK(source.context.preparations().size() == 2);
}

TEST_CASE("F2: calls survive bind, inline and cse, and then fold") {
  Source source(R"(
    fn @helper(%v: f32[m]) { return pleat::call_kernel[f32[m]](@square, (%v)) }
    public fn @main(%x: f32[n]) {
      %r = pleat::call_kernel[f32[n]](@ramp, (scalar(n), scalar<f32>(2)))
      return pleat::call_kernel[f32[n]](@add, (@helper(%x), @helper(%x))), @helper(%r) })");
  const pl::Tensor x = vector_of({1, 2, 3});
  CHECK(source.interpreted({x}) == Floats{2, 8, 18});
  source.run(pl::inline_private | pl::fixpoint(pl::fold | pl::cse | pl::dce));
  CHECK(pl::count_operators(*source.parsed) == Counts{{"pleat::call_kernel", 4}});
  CHECK(source.interpreted({x}, 1) == Floats{0, 4, 16});
  source.run(pl::bind_dims({{"n", 3}}) | pl::fold);
  CHECK(source.folded(1) == Floats{0, 4, 16});
  source.run(pl::bind_params({{"x", x}}) | pl::fold | pl::dce);
  CHECK(source.folded(0) == Floats{2, 8, 18});
  CHECK(source.parsed->functions().size() == 1);
}

TEST_CASE("F3: an operator that only lowers to a kernel infers, runs and folds, and leaves nothing behind") {
  Source source(R"(public fn @main(%x: f32[n,2]) {
    dataflow { %y, %sums = my::ScaledTranspose<scale=2.0>(f32[2,3]{1,2,3,4,5,6}) }
    return %y, %sums, my::ScaledTranspose(%x), my::ScaledTranspose(f32[1,1]{3}) })");
  CHECK(to_string((*source.parsed)[source.result(2)].type) == "f32[2,n]");
  const std::size_t functions = source.parsed->functions().size();
  source.run(pl::Fold::with({.dataflow_only = true}));
  CHECK(source.folded(0) == Floats{2, 8, 4, 10, 6, 12});
  CHECK(source.folded(1) == Floats{10, 14, 18});
  CHECK(source.folded(3).empty());
  source.run(pl::fold);
  CHECK(source.folded(3) == Floats{3});
  CHECK(source.parsed->functions().size() == functions);
  CHECK(pl::count_operators(*source.parsed) == Counts{{"my::ScaledTranspose", 1}});
  CHECK(source.interpreted({pl::Tensor::of<float>({2, 2}, {1, 2, 3, 4})}, 2) == Floats{1, 3, 2, 4});
  CHECK(mentions(Source("public fn @main(%x: f32[3]) { return my::ScaledTranspose(%x) }").parsed.reason(),
                 "has no axis 1"));
}

TEST_CASE("W16: a call of a kernel is checked against its parameters") {
  const auto problem = [](std::string_view call) {
    return Source(pl::str("fn @graph(%a: f32[2]) { return %a } public fn @main(%x: f32[2], %y: f32[n], %u: f32[?], "
                          "%any: f32[*], "
                          "%i: i32[2], %t: (f32[2]), %f: (f32[2], f32[2]) -> ()) { %r = pleat::call_kernel",
                          call, " return %r }"))
        .parsed.reason();
  };
  CHECK(problem("[f32[2]](@square, (%x))").empty());
  CHECK(problem("[f32[n]](@square, (%y))").empty());
  CHECK(problem("[f32[7]](@square, (%u))").empty());
  CHECK(problem("[f32[2]](@add, (%x, %y))").empty());
  CHECK(mentions(problem("[f32[2]](%f, (%x))"), "the callee is not"));
  CHECK(mentions(problem("[f32[2]](@graph, (%x))"), "the callee is not"));
  CHECK(mentions(problem("[f32[2]](@square, %t)"), "not written as a tuple"));
  CHECK(mentions(problem("(@square, (%x))"), "one type argument"));
  CHECK(mentions(problem("[f32[2], f32[2]](@both, (%x))"), "one type argument"));
  CHECK(mentions(problem("[Shape[2]](@square, (%x))"), "not a tensor"));
  CHECK(mentions(problem("[(f32[2], f32[2])](@both, (%x))"), "one for each result"));
  CHECK(mentions(problem("[f32[2]](@both, (%x))"), "has 3 parameters"));
  CHECK(mentions(problem("[f32[2]](@square, (%i))"), "argument 0 has the wrong type"));
  CHECK(mentions(problem("[f32[2]](@square, (%any))"), "too little is known"));
  CHECK(mentions(problem("[f32[3]](@square, (%x))"), "output 0"));
  CHECK(mentions(problem("[f32[2]](@square, (%y))"), "output 0"));
  CHECK(mentions(problem("[f64[2]](@square, (%x))"), "output 0"));

  CHECK(problem("_in_place<overwrites=[0]>[f32[2]](@add_to, (%x, %y))").empty());
  CHECK(mentions(problem("_in_place<overwrites=[1]>[f32[2]](@add_to, (%x, %y))"), "output 0"));
  CHECK(mentions(problem("_in_place<overwrites=[-1]>[f32[2]](@square, (%x))"), "overwrites no input"));
  CHECK(mentions(problem("_in_place<overwrites=[2]>[f32[2]](@add_to, (%x, %x))"), "an input of its own"));
  CHECK(mentions(problem("_in_place<overwrites=[0,0]>[(f32[2], f32[2])](@add_to, (%x, %x))#2"), "an input of its own"));
}

TEST_CASE("W16: the in-place call gives the overwritten input, and other readers keep its value") {
  Source source(R"(public fn @main() {
    %x = f32[2]{1,2}
    %new, %old = pleat::call_kernel_in_place<overwrites=[-1,1]>[(f32[2], f32[2])](@both, (f32[2]{5,7}, %x))
    return pleat::call_kernel_in_place<overwrites=[0]>[f32[2]](@add_to, (%x, %x)), %new, %old, %x })");
  source.run(pl::fold);
  CHECK(source.folded(0) == Floats{2, 4});
  CHECK(source.folded(1) == Floats{4, 6});
  CHECK(source.folded(2) == Floats{6, 8});
  CHECK(source.folded(3) == Floats{1, 2});
}

TEST_CASE("W16: inputs that are all the fields of one tuple stay written as a tuple") {
  Source source("public fn @main(%t: (f32[2], f32[2])) { return pleat::call_kernel[f32[2]](@add, (%t[0], %t[1])) }");
  source.run(pl::canonicalize | pl::fold);
  CHECK_FALSE((*source.parsed)[source.result()].unchecked);
}

TEST_CASE("D6: kernels stay as long as a chain of calls reaches them") {
  const auto survivors = [](std::string_view callee) {
    Source source(
        pl::str("kernel @outer(A: f32[2], B: f32[2]) { call @inner(A, B) } kernel @inner(A: f32[2], B: f32[2]) { B[0] "
                "= call f32 @",
                callee,
                "(A) } public kernel @kept() {} public fn @main(%x: f32[2]) { %dead = pleat::call_kernel[f32[2]](@add, "
                "(%x, %x)) "
                "return pleat::call_kernel[f32[2]](@outer, (%x)) }"));
    source.run(pl::dce);
    return pl::joined(source.parsed->functions(), " ", [&](pl::FunctionId id) { return (*source.parsed)[id].name; });
  };
  CHECK(survivors("square") == "square outer inner kept main");
  CHECK(survivors("missing") == "square both add_to add ramp outer inner kept main");
}

}  // namespace
}  // namespace loop_evaluation
