// Building, printing and analysing loop kernels.
#include <doctest/doctest.h>

#include <set>

#include "loop_generator.hpp"
#include "loop_reference.hpp"
#include "pleat/loops.hpp"

namespace loop_analyses {
namespace {

namespace pl = pleat;
namespace lp = pleat::loops;
using loop_generator::cat;
using loop_generator::Dice;
using loop_generator::Index;
using pl::DType;
using pl::str;
using Sizes = std::vector<std::int64_t>;

lp::KernelPtr kernel_of(std::string_view text) { return *pl::parse_kernel(text); }

bool is_refused(std::string_view text, std::string_view reason) {
  return pl::parse_kernel(text).reason().find(reason) != std::string::npos;
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

int kind_of(std::string_view body) {
  return static_cast<int>(lp::pattern_kind(*kernel_of(
      str("(A: f32[n,n], B: f32[n,n], U: f32[1,n], V: f32[n], I: i32[n], C: f32[n,n], S: f32[n]) { scratch T: f32[n] ",
          body, " }"))));
}

bool reshapes(std::string_view parameters, std::string_view body) {
  return lp::is_reshape(*kernel_of(str("(", parameters, ") { ", body, " }")));
}

// The suggestions, as `block map; buffer map; ...` for each block.
std::string layouts(std::string_view text, std::initializer_list<std::string_view> map_texts) {
  std::vector<lp::IndexMap> maps;
  for (const std::string_view map : map_texts) maps.push_back(*pl::parse_index_map(map));
  const lp::KernelPtr kernel = kernel_of(text);
  return pl::joined(lp::suggest_layouts(*kernel, maps), " | ", [](const lp::BlockLayout& layout) {
    return str(layout.iterators,
               pl::joined(layout.buffers, "", [](const auto& each) { return str("; ", each.buffer->name, each.map); }));
  });
}

std::int64_t product_of(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies<>{});
}

Sizes random_factors(Dice& dice, std::int64_t count) {
  Sizes sizes(pl::to_index(1 + dice.below(4)), 1);
  for (std::int64_t factor = 2; count > 1;) {
    if (count % factor == 0) sizes[pl::to_index(dice.below(std::ssize(sizes)))] *= factor;
    count % factor == 0 ? count /= factor : ++factor;
  }
  return sizes;
}

// The indices into `shape` of the row-major offset `flat`.
std::vector<std::string> unraveled(Dice& dice, const std::string& flat, const Sizes& shape) {
  std::vector<std::string> indices;
  std::int64_t inner = product_of(shape);
  for (const std::int64_t size : shape) {
    inner /= size;
    indices.push_back(dice.one_in(4) ? str("(", flat, ")%", inner * size, "/", inner)
                                     : str("(", flat, ")/", inner, "%", size));
  }
  return indices;
}

// Now and then swaps, shifts, scales or cuts an index, and says whether it did.
bool spoil(Dice& dice, std::vector<std::string>& indices) {
  if (!dice.one_in(3)) return false;
  std::string& index = indices[pl::to_index(dice.below(std::ssize(indices)))];
  index = cat({"(", index, ")", dice.pick<std::string>({"", "", "+1", "*2", "/2", "%2", "%3", "*0", "*-1+1"})});
  if (dice.one_in(2)) dice.shuffle(indices);
  return true;
}

// The shape that the map covers once, by trying each point.
std::optional<pl::Ints> enumerated_shape(const lp::IndexMap& map, const Sizes& shape) {
  std::set<Sizes> image;
  Sizes sizes(map.results().size(), 0);
  for (std::int64_t point = 0; point < product_of(shape); ++point) {
    std::map<const void*, loop_reference::Number> values;
    std::int64_t rest = point;
    for (std::size_t axis = 0; axis < shape.size(); rest /= shape[axis++])
      values[map.inputs()[axis].symbol()] = static_cast<double>(rest % shape[axis]);
    Sizes place;
    for (const pl::Dim result : map.results()) {
      place.push_back(loop_reference::value_of(result, values));
      if (place.back() < 0) return std::nullopt;
      sizes[place.size() - 1] = std::max(sizes[place.size() - 1], place.back() + 1);
    }
    image.insert(place);
  }
  const bool covers = std::ssize(image) == product_of(shape) && product_of(sizes) == product_of(shape);
  return covers ? std::optional(pl::to<pl::Ints>(sizes)) : std::nullopt;
}

TEST_CASE("K1: a kernel with every kind of statement and expression prints as it is written") {
  const std::string text = R"((A: f32[n,k+1], k: i64, alpha: f16, "in": u8[2*n], B: f32[n]) {
  scratch T: f16[n/2]
  for t: n on "blockIdx.x" {
    call @other(A, t)
    call "log"()
  }
  block sum(i: n, reduce r: k, ordered s: i+1) {
    init {
      B[i] = -inf
    }
    B[i] = let x = A[i%4, 2*(i/4%3)+r] * 0.1 in select(x > 0.0 && !(i == 0) || true, exp(-x), f32("in"[n-i-1] / 3))
    T[i64("in"[i])] = max(alpha, 1.5) - (alpha - call f16 "rand"(1.0, i32(2)))
  }
})";
  CHECK(to_string(*kernel_of(text)) == text);
  CHECK(kernel_of(text)->callees() == std::vector<std::string>{"other"});
}

TEST_CASE("K1: random kernels come back from their text with the same structure") {
  std::set<std::string> structures;
  for (unsigned seed = 0; seed < 200; ++seed) {
    const lp::KernelPtr kernel = kernel_of(loop_generator::Generator(seed).kernel());
    const std::string text = to_string(*kernel);
    CAPTURE(text);
    const lp::KernelPtr again = kernel_of(text);
    REQUIRE(again->structure() == kernel->structure());
    REQUIRE(to_string(*again) == text);
    structures.insert(kernel->structure());
  }
  CHECK(structures.size() == 200);
}

TEST_CASE("K1: random indices and awkward numbers come back from their text") {
  Dice dice(1);
  const std::function<std::string(int)> index = [&](int depth) {
    if (depth == 0) return dice.pick<std::string>({"i", "j", "n", "s", "2", "3", "-4", "12"});
    if (dice.one_in(8))
      return cat({dice.pick<std::string>({"min(", "max("}), index(depth - 1), ",", index(depth - 1), ")"});
    return cat({"(", index(depth - 1), dice.pick<std::string>({"+", "-", "*", "/", "%"}),
                index(static_cast<int>(dice.below(depth))), ")"});
  };
  std::vector<std::string> values{"i64(f32(7.038531e-26))", "i64(-0.0)",
                                  "i64(f16(nan))",          "i + -9223372036854775808",
                                  "i64(u64(-1))",           "i64(f64(f32(0.1)) * 1e300)",
                                  "i64(-(f32(2)))",         "i64(select(i < 1, f32(1), 2))"};
  for (int count = 0; count < 1500; ++count) values.push_back(index(1 + count % 4));
  for (const std::string& value : values) {
    const lp::KernelPtr kernel = kernel_of(str("(s: i64, B: i64[n]) { block (i: n, j: n) { B[i] = ", value, " } }"));
    INFO(value, " ", to_string(*kernel));
    REQUIRE(kernel_of(to_string(*kernel))->structure() == kernel->structure());
  }
}

TEST_CASE("K1: structure ignores names and the order in which symbols were made, and nothing else") {
  lp::KernelBuilder k;
  const lp::Expr m = k.size("x");
  const lp::Expr n = k.size("x");
  const lp::Buffer a = k.buffer("for", DType::f32, {n, m});
  k.loop("x", m + n, [&](const lp::Expr& i) { k.store(a(i / m, i % m), 1); });
  const lp::KernelPtr built = *k.finish();
  CHECK(kernel_of(to_string(*built))->structure() == built->structure());
  CHECK(kernel_of("(A: f32[n,m]) { for i: n+m { A[i/m,i%m] = 1 } }")->structure() == built->structure());
  for (const char* other :
       {"(A: f32[m,n]) { for i: n+m { A[i/m,i%m] = 1 } }", "(A: f64[n,m]) { for i: n+m { A[i/m,i%m] = 1 } }",
        "(A: f32[n,m]) { for i: n+m { A[i/m,i%m] = 2 } }", "(A: f32[n,m]) { block (i: n+m) { A[i/m,i%m] = 1 } }",
        R"((A: f32[n,m]) { for i: n+m on "x" { A[i/m,i%m] = 1 } })"}) {
    CHECK(kernel_of(other)->structure() != built->structure());
  }
}

TEST_CASE("K1: a wrong text gives the place and the cause") {
  CHECK(is_refused("(A: f32[2]) {\n  A[0] = A[j]\n}", "kernel:2:12: j is not defined here"));
  CHECK(is_refused("(A: f32[2], B: f64[2]) {\n  A[0] = A[0] + B[0]\n}",
                   "kernel:2:15: operands of type f32 and f64 are mixed"));
  CHECK(is_refused("(A: f32[2]) { A[0,1] = 0 }", "1:15: \"A\" takes 1 indices, not 2"));
  CHECK(is_refused("(A: f32[2]) { A[0.5] = 0 }", "not an integer"));
  CHECK(is_refused("(A: i8[2]) { A[0] = 300 }", "cannot store i64 as i8"));
  CHECK(is_refused("(A: i8[2]) { A[0] = exp(A[0]) }", "exp does not take i8"));
  CHECK(is_refused("(A: i8[2]) { A[0] = nothing(A[0]) }", "there is no function"));
  CHECK(is_refused("(A: i8[2]) { A[0] = A + 1 }", "mixed"));
  CHECK(is_refused("(A: i8[2]) { A = 1 }", "not an element"));
  CHECK(is_refused("(A: i8[2], A: i8[2]) {}", "defined twice"));
  CHECK(is_refused("(A: string[2]) {}", "cannot hold string"));
  CHECK(is_refused("(A: i8[-1]) {}", "negative"));
  CHECK(is_refused("(A: i8[2*n]) {}", "\"n\" is not defined"));
  CHECK(is_refused("(A: i64[2]) { for i: A[0] {} }", "not a symbolic integer"));
  CHECK(is_refused("(A: i8[2]) { for i: 2 {} A[i] = 0 }", "i is not defined here"));
  CHECK(is_refused("(A: i8[2]) { block (i: 2) { A[i] = 0 init {} } }", "init must come first"));
  CHECK(is_refused("(A: i8[2]) { block (i: 2) { for j: 2 { init {} } } }", "init must come first"));
  CHECK(is_refused("() {" + repeated("block () {", 100000), "nested more than"));
  for (const char* piece : {"(", "-", "A[", "A[0]+"})
    CHECK(is_refused("(A: i64[2]) { A[0] = " + repeated(piece, 100000), "nested more than"));

  const std::string whole = loop_generator::Generator(3).kernel();
  for (std::size_t size = 0; size < whole.size(); size += 3) REQUIRE_FALSE(pl::parse_kernel(whole.substr(0, size)));
}

TEST_CASE("K1: the builder returns its first mistake") {
  const auto mistake = [](auto build) {
    lp::KernelBuilder k;
    build(k, k.buffer("A", DType::i64, {4}));
    return k.finish().reason();
  };
  lp::KernelBuilder other;
  CHECK(mistake([](auto& k, const lp::Buffer& a) {
          lp::Expr escaped;
          k.loop("i", 4, [&](const lp::Expr& i) { escaped = i; });
          k.store(a(escaped), 0);
        }) == "\"i\" is not defined where it is used");
  CHECK(mistake([&](auto& k, const lp::Buffer&) { k.store(other.buffer("B", DType::i64, {})(), 0); }) ==
        "\"B\" is not defined where it is used");
  CHECK(mistake([&](auto& k, const lp::Buffer&) { k.buffer("B", DType::i64, {other.size("n")}); }) ==
        "\"n\" is not of this kernel");
  CHECK(mistake([](auto& k, const lp::Buffer&) {
          k.block("b", {lp::spatial("i", 2)}, [](const lp::Expr&, const lp::Expr&) {});
        }) == "a block's body does not take its iterators");
  const auto doubling = [](auto& k, const lp::Buffer& a) {
    lp::Expr doubled = a(0);
    for (int i = 0; i < 60; ++i) doubled = doubled + doubled;
    k.store(a(0), doubled);
  };
  CHECK(mistake(doubling) == "an expression has more than 65536 parts");
}

TEST_CASE("K3: each load takes the first class that fits, and a kernel the highest of its blocks") {
  const auto stored = [](const char* value) { return kind_of(str("block (i: n, j: n) { C[i,j] = ", value, " }")); };
  CHECK(stored("exp(A[i,j])") == 0);
  CHECK(stored("V[j]") == 1);
  CHECK(stored("U[0,j]") == 1);
  CHECK(stored("A[0,j]") == 2);
  CHECK(stored("A[j,i]") == 2);
  CHECK(stored("A[n-1-i,j/2]") == 2);
  CHECK(stored("A[I[i],j]") == 2);
  CHECK(kind_of("block (i: n, j: n) { C[i,j] = A[j,i] } block (i: n) { S[i] = V[i] }") == 2);
  CHECK(kind_of("block (i: n, j: n) { init { C[j,j] = A[j,i] } C[i,j] = A[i,j] }") == 0);
  CHECK(kind_of("block (i: n) { S[i] = V[i]  T[i] = V[i] }") == 0);
  CHECK(kind_of("block (i: n) { S[i] = V[i]  T[0] = V[i] }") == 8);
  CHECK(kind_of("block (i: n) {}") == 8);
  CHECK(kind_of("for i: n { S[i] = V[i] }") == 8);
  CHECK(kind_of("block (i: n) { S[i] = call f32 \"f\"(A) }") == 8);
  CHECK(kind_of("block (i: n) { S[i/2] = V[i] }") == 8);
}

TEST_CASE("K4: broadcast beside elementwise is elementwise, and softmax is fusable at its output") {
  CHECK(kind_of("block (i: n, j: n) { C[i,j] = 1 }") == 0);
  CHECK(kind_of("block (i: n, j: n) { C[i,j] = A[i,j] + V[j] }") == 0);
  CHECK(kind_of("block (i: n, j: n) { C[i,j] = A[i,j] + B[j,i] }") == 2);
  const std::string sum = "block (i: n, reduce k: n) { init { T[i] = 0 } T[i] = T[i] + exp(A[i,k]) } ";
  CHECK(kind_of(sum + "block (i: n, j: n) { C[i,j] = exp(A[i,j]) / T[i] }") == 4);
  CHECK(kind_of(sum + "block (i: n) { T[i] = T[i] * 2 }") == 3);
}

TEST_CASE("K5: reductions are plain, or fusable at their output") {
  CHECK(kind_of("block (i: n, k: n) { S[i] = S[i] + A[i,k] }") == 8);
  CHECK(kind_of("block (i: n, reduce k: n) { S[i] = S[i] + A[i,k] }") == 3);
  CHECK(kind_of("block (i: n, j: n, reduce k: n) { C[i,j] = C[i,j] + A[i,k] * B[k,j] }") == 4);
  CHECK(kind_of("block (i: n, j: n, reduce k: n) { C[i,j] = C[i,j] + f32(f64(A[i,k]) * f64(B[k,j])) }") == 4);
  CHECK(kind_of("block (i: n, reduce k: n) { S[i] = S[i] + A[i,k] * V[k] }") == 3);
  CHECK(kind_of("block (i: n/2, reduce k: 2) { S[i] = max(S[i], V[2*i+k]) }") == 4);
}

TEST_CASE("K6: reshapes are recognized, with literal and symbolic sizes") {
  CHECK(reshapes("A: f32[2,3], B: f32[6]", "block (i: 6) { B[i] = A[i/3,i%3] }"));
  CHECK(reshapes("A: f32[n], s: i64, B: f32[1,n]", "block (i: n) { B[0,i] = A[i] }"));
  CHECK(reshapes("A: f32[n,m], B: f32[n*m]", "block (i: n*m) { B[i] = A[i/m,i%m] }"));
  CHECK(reshapes("A: f32[n,m], B: f32[m*n]", "for j: m { block (i: n) { B[i*m+j] = A[i,j] } }"));
  CHECK(reshapes("A: f32[n,m], B: f32[m,n]", "block (i: m, j: n) { B[i,j] = A[(i*n+j)/m%n,(i*n+j)%m] }"));
  CHECK(reshapes("A: f32[a,b,c], B: f32[a*b*c]", "block (i: a*b*c) { B[i] = A[i/c/b,i/c%b,i%c] }"));
  CHECK(reshapes("A: f32[n,8,64], B: f32[n,512]",
                 "block (i: n, j: 512) { B[i,j] = A[(i*512+j)/512%n,(i*512+j)/64%8,j%64] }"));
  CHECK(reshapes("A: f32[0,3], B: f32[0,3]", "block (i: 0, j: 3) { B[i,j] = A[i,j] }"));

  CHECK_FALSE(reshapes("A: f32[6]", "block (i: 6) { A[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[n,m], B: f32[m,n]", "block (i: m, j: n) { B[i,j] = A[j,i] }"));
  CHECK_FALSE(reshapes("A: f32[0,3], B: f32[3,0]", "block (i: 3, j: 0) { B[i,j] = A[j,i] }"));
  CHECK_FALSE(reshapes("A: f32[2,3,0], B: f32[3,2,0]", "block (i: 3, j: 2, k: 0) { B[i,j,k] = A[j,i,k] }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[6]", "block (i: 6) { B[i] = A[i] + 1 }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[6]", "block (reduce i: 6) { B[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[6]", "block (i: 6) { B[i] = A[i] } block (i: 6) { B[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[4]", "block (i: 4) { B[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[max(n,1)], B: f32[n]", "block (i: n) { B[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[n], B: f32[m]", "block (i: m) { B[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[6]", "block (i: 4) { B[i] = A[i] }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[6]", "block (i: 2, j: 3) { B[i+j] = A[i+j] }"));
  CHECK_FALSE(reshapes("A: f32[2,3], B: f32[6]", "block (i: 6) { B[i] = A[0,i] }"));
  CHECK_FALSE(reshapes("A: f32[6], B: f32[6]", "block (i: 6) { A[i] = B[i] }"));
  CHECK_FALSE(reshapes("n: i64, A: f32[n*n], B: f32[n*n]", "block (i: n, j: n) { B[i*n+j] = A[i*n+j] }"));
}

TEST_CASE("K6: running each kernel that is taken for a reshape confirms it, and no plain reshape is missed") {
  Dice dice(2);
  std::array<int, 2> verdicts{};
  for (int round = 0; round < 1500; ++round) {
    const auto count = dice.pick<std::int64_t>({1, 6, 8, 12, 24, 36, 60});
    const std::array<Sizes, 2> shapes{random_factors(dice, count), random_factors(dice, count)};
    Sizes extents = dice.one_in(3) ? random_factors(dice, count) : shapes[pl::to_index(dice.below(2))];
    bool is_spoiled = dice.one_in(10);
    extents.back() += is_spoiled ? dice.pick<std::int64_t>({-1, 1}) : 0;
    std::string flat = "0";
    std::vector<std::string> heads;
    for (const std::int64_t extent : extents) {
      flat = str("(", flat, ")*", extent, "+i", heads.size());
      heads.push_back(str("i", heads.size(), ": ", extent));
    }
    dice.shuffle(heads);
    std::array<std::vector<std::string>, 2> indices{unraveled(dice, flat, shapes[0]), unraveled(dice, flat, shapes[1])};
    for (auto& list : indices) is_spoiled |= spoil(dice, list);
    // With a symbolic outer axis, it must hold for each size.
    const bool is_symbolic = dice.one_in(2);
    const std::string text =
        str("(A: i64[", is_symbolic ? "n," : "1,", pl::joined(shapes[0]), "], B: i64[", is_symbolic ? "n*" : "",
            pl::joined(shapes[1]), "]) { block (b: ", is_symbolic ? "n, " : "1, ", pl::joined(heads), ") { B[b*",
            shapes[1][0], "+", pl::joined(indices[1]), "] = A[b,", pl::joined(indices[0]), "] } }");
    CAPTURE(text);
    const lp::KernelPtr kernel = kernel_of(text);
    const bool verdict = lp::is_reshape(*kernel);
    ++verdicts[verdict ? 1 : 0];
    CHECK((verdict || is_spoiled));
    for (std::int64_t n = 1; verdict && n <= (is_symbolic ? 3 : 1); ++n) {
      loop_reference::Array source{pl::to<pl::Ints>(shapes[0]),
                                   std::vector<loop_reference::Number>(pl::to_index(n * count))};
      loop_reference::Array target{pl::to<pl::Ints>(shapes[1]), source.elements};
      source.shape.insert(source.shape.begin(), n);
      target.shape[0] *= n;
      std::iota(source.elements.begin(), source.elements.end(), 1);
      const auto after = loop_reference::Walker().run(*kernel, {source, target});
      REQUIRE((after && after->back().elements == source.elements));
    }
  }
  CHECK(std::min(verdicts[0], verdicts[1]) > 400);
}

constexpr std::string_view biased =
    "(A: f32[n,6], V: f32[6], C: f32[n,6]) { block (i: n, j: 6) { C[i,j] = A[i,j] + V[j] } }";

TEST_CASE("K7: maps are given for the last parameters, and must fit them") {
  CHECK(layouts(biased, {}).empty());
  CHECK_THROWS_WITH_AS(layouts(biased, {"(i)->(i)"}), "the map for \"C\" takes 1 indices, not 2", pl::Error);
  CHECK_THROWS_WITH_AS(layouts(biased, {"()->()", "()->()", "()->()", "()->()"}), "there are 4 maps for 3 parameters",
                       pl::Error);
  CHECK_THROWS_WITH_AS(layouts(biased, {"(i,j)->(j*m+i)"}), "the kernel has no size \"m\"", pl::Error);
  CHECK(layouts(biased, {"(j)->(5-j)", "(i,j)->(j,i)"}) == "(i,j)->(j,i); C(i,j)->(j,i); A(i,j)->(j,i)");
  const auto reading = [](const char* value) {
    return layouts(str("(A: f32[n,n], C: f32[n,n]) { block (i: n, j: n) { C[i,j] = ", value, " } }"), {"(i,j)->(j,i)"});
  };
  const std::string without_input = "(i,j)->(j,i); C(i,j)->(j,i)";
  CHECK(reading("A[2*i+1,j/2]") == without_input + "; A(i,j)->(j,i)");
  CHECK(reading("A[0,j]") == without_input + "; A(d,j)->(d,j)");
  for (const char* value : {"A[i*i,j]", "A[i+j,j]", "A[i,j] + A[j,i]", "A[j,i]", "A[i64(C[i,j]),j]"})
    CHECK(reading(value) == without_input);
}

TEST_CASE("K8: the write map is carried over to reads and iterators") {
  CHECK(layouts(biased, {"(i,j)->(j/2,i,j%2)"}) ==
        "(i,j)->(j/2,i,j%2); C(i,j)->(j/2,i,j%2); A(i,j)->(j/2,i,j%2); V(j)->(j/2,j%2)");
  CHECK(layouts("(A: f32[8,m], S: f32[8]) { block (i: 8, reduce k: m) { init { S[i] = 0 } S[i] = S[i] + A[i,k] } }",
                {"(i)->(i/4,i%4)"}) == "(i,k)->(i/4,k,i%4); S(i)->(i/4,i%4); A(i,d)->(i/4,d,i%4)");
  // A result that mixes a kept and a removed input leaves V without a map.
  CHECK(layouts(biased, {"(i,j)->(j*n+i)"}) == "(i,j)->(i+j*n); C(i,j)->(i+j*n); A(i,j)->(i+j*n)");
}

TEST_CASE("K9: which blocks and buffers get nothing") {
  const auto with = [](std::string_view body, std::string_view map = "(i)->(i/4,i%4)") {
    return layouts(str("(A: f32[n], S: f32[n]) { scratch T: f32[n] ", body, " }"), {map});
  };
  const std::string all = "(i)->(i/4,i%4); S(i)->(i/4,i%4); A(i)->(i/4,i%4)";
  CHECK(with("block (i: 8) { S[i] = A[i] }") == all);
  CHECK(with("block (i: 4*n) { S[i] = A[i] }") == all);
  CHECK(with("block (i: 8) { S[i] = A[i] } block (i: 8) { S[i] = A[i] }") ==
        all + " | (i)->(i/4,i%4); S(i)->(i/4,i%4)");
  for (const char* body :
       {"block (i: 6) { S[i] = A[i] }", "block (i: n) { S[i] = A[i] }", "block (i: 8) { S[i] = A[i] block () {} }",
        "block (i: 8, ordered j: 2) { S[i] = A[i] }", "block (i: 8) { S[i] = A[i]  T[i] = 0 }", "block (i: 8) {}",
        "block (i: 8) { T[i] = A[i] }", "block (i: 8) { S[0] = A[i] }", "block (i: 8, j: 8) { S[i+j] = A[i] }"}) {
    CHECK(with(body) == "");
  }
  for (const char* map : {"(i)->(i/2)", "(i)->(2*i)", "(i)->(i*i)", "(i)->(i,i)"})
    CHECK(with("block (i: 8) { S[i] = A[i] }", map) == "");
  CHECK(layouts("(C: f32[2,2]) { block (i: 2, j: 2) { C[j,i] = 0 } }", {"(i,j)->(j,i)"}) == "");
}

TEST_CASE("K9: enumeration confirms each map that is taken for a bijection") {
  Dice dice(3);
  int proved = 0;
  int missed = 0;
  int refuted = 0;
  for (int round = 0; round < 1500; ++round) {
    const Sizes shape = random_factors(dice, dice.pick<std::int64_t>({6, 8, 12, 24, 36, 64}));
    std::vector<Index> parts;
    for (const std::int64_t size : shape) parts.push_back({str("i", parts.size()), size});
    const std::string inputs = pl::joined(parts, ",", [](const Index& part) { return part.text; });
    for (std::int64_t steps = dice.below(4); steps > 0; --steps) {
      dice.shuffle(parts);
      const auto [text, size] = parts.back();
      const std::int64_t factor = 2 + dice.below(3);
      parts.pop_back();
      if (!parts.empty() && dice.one_in(3)) {
        parts.back() = {str("(", parts.back().text, ")*", size, "+", text), parts.back().size * size};
      } else if (dice.one_in(6)) {
        parts.push_back({str(size - 1, "-(", text, ")"), size});
      } else {
        parts.insert(parts.end(), {{str("(", text, ")/", factor), (size + factor - 1) / factor},
                                   {str("(", text, ")%", factor), std::min(size, factor)}});
      }
    }
    std::vector<std::string> results(parts.size());
    std::ranges::transform(parts, results.begin(), &Index::text);
    spoil(dice, results);
    const lp::IndexMap map = *pl::parse_index_map(str("(", inputs, ")->(", pl::joined(results), ")"));
    INFO(to_string(map), " on ", pl::joined(shape));
    const auto claimed = lp::mapped_shape(map, shape);
    const auto actual = enumerated_shape(map, shape);
    if (claimed) REQUIRE((claimed == actual));
    ++(claimed ? proved : actual ? missed : refuted);

    std::vector<std::string> heads;
    heads.reserve(shape.size());
    for (const std::int64_t size : shape) heads.push_back(str("i", heads.size(), ": ", size));
    const lp::KernelPtr kernel = kernel_of(str("(C: f32[", pl::joined(shape), "]) { block (", pl::joined(heads),
                                               ", reduce r: 2) { C[", inputs, "] = 0 } }"));
    Sizes extents = shape;
    extents.push_back(2);
    for (const lp::BlockLayout& layout : lp::suggest_layouts(*kernel, {map}))
      REQUIRE(enumerated_shape(layout.iterators, extents).has_value());
  }
  CHECK(refuted > 300);
  CHECK(missed * 20 < proved);
}

}  // namespace
}  // namespace loop_analyses
