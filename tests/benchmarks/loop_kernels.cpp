// Times loop kernels.
//
//   loop-benchmark        kernels of a million elements, against the same loops in C++
//   loop-benchmark FILE   parsing and folding a .pleat file, for loop_folding.py. It prints the seconds of each, and
//                         then the elements of each result on a line.
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "pleat/ops/call_kernel.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/fold.hpp"
#include "pleat/text/parse.hpp"

namespace pl = pleat;

namespace {

// The C++ loops know their sizes and that nothing overlaps, and are given their output. A kernel's time includes
// preparing it and allocating its output.
using Index = std::ptrdiff_t;
constexpr Index n = 1000;
using In = const float* __restrict;
using Out = float* __restrict;

struct Case {
  const char* name;
  const char* output;
  const char* body;
  void (*loops)(In a, In b, Out c);
};

template <class Step>
void for_each_pair(Step step) {
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) step(i, j);
  }
}

template <class Term>
void sum_for_each(Out totals, Index count, Term term) {
  for (Index i = 0; i < count; ++i) {
    totals[i] = 0;
    for (Index k = 0; k < n; ++k) totals[i] += term(i, k);
  }
}

constexpr auto cases = std::to_array<Case>({
    {"add", "n,n", "(i: n, j: n) { C[i,j] = A[i,j] + B[i,j] }",
     [](In a, In b, Out c) { for_each_pair([=](Index i, Index j) { c[i * n + j] = a[i * n + j] + b[i * n + j]; }); }},
    {"scale, bias, relu", "n,n", "(i: n, j: n) { C[i,j] = max(A[i,j] * 0.5 + B[0,j], 0) }",
     [](In a, In b, Out c) {
       for_each_pair([=](Index i, Index j) { c[i * n + j] = std::max(a[i * n + j] * 0.5F + b[j], 0.0F); });
     }},
    {"sigmoid", "n,n", "(i: n, j: n) { C[i,j] = 1 / (1 + exp(-A[i,j])) }",
     [](In a, In, Out c) {
       for_each_pair([=](Index i, Index j) { c[i * n + j] = 1 / (1 + std::exp(-a[i * n + j])); });
     }},
    {"transpose", "n,n", "(i: n, j: n) { C[i,j] = A[j,i] }",
     [](In a, In, Out c) { for_each_pair([=](Index i, Index j) { c[i * n + j] = a[j * n + i]; }); }},
    {"transpose and add", "n,n", "(i: n, j: n) { C[i,j] = A[j,i] + B[i,j] }",
     [](In a, In b, Out c) { for_each_pair([=](Index i, Index j) { c[i * n + j] = a[j * n + i] + b[i * n + j]; }); }},
    {"reshape", "n*n", "(i: n*n) { C[i] = A[i/n,i%n] }",
     [](In a, In, Out c) {
       for (Index i = 0; i < n * n; ++i) c[i] = a[i / n * n + i % n];
     }},
    {"pack by 4", "n/4,n,4", "(o: n/4, i: n, k: 4) { C[o,i,k] = A[i,4*o+k] }",
     [](In a, In, Out c) {
       for (Index o = 0; o < n / 4; ++o) {
         for (Index i = 0; i < n; ++i) std::copy_n(a + i * n + 4 * o, 4, c + (o * n + i) * 4);
       }
     }},
    {"pack by 4, with / and %", "n/4,n,4", "(i: n, j: 1000) { C[j/4,i,j%4] = A[i,j] }",
     [](In a, In, Out c) { for_each_pair([=](Index i, Index j) { c[(j / 4 * n + i) * 4 + j % 4] = a[i * n + j]; }); }},
    {"pad", "n,n", "(i: n, j: n) { C[i,j] = select(j > 0, A[i,j-1], 0) }",
     [](In a, In, Out c) { for_each_pair([=](Index i, Index j) { c[i * n + j] = j > 0 ? a[i * n + j - 1] : 0; }); }},
    {"sum of rows", "n", "(i: n, reduce k: n) { init { C[i] = 0 } C[i] = C[i] + A[i,k] }",
     [](In a, In, Out c) { sum_for_each(c, n, [=](Index i, Index k) { return a[i * n + k]; }); }},
    {"sum of columns", "n", "(reduce k: n, j: n) { init { C[j] = 0 } C[j] = C[j] + A[k,j] }",
     [](In a, In, Out c) {
       std::fill_n(c, n, 0.0F);
       for_each_pair([=](Index k, Index j) { c[j] += a[k * n + j]; });
     }},
    {"dot products", "n", "(i: n, reduce k: n) { init { C[i] = 0 } C[i] = C[i] + A[i,k] * B[i,k] }",
     [](In a, In b, Out c) { sum_for_each(c, n, [=](Index i, Index k) { return a[i * n + k] * b[i * n + k]; }); }},
    {"matrix product", "n,n", "(i: n, reduce k: n, j: n) { init { C[i,j] = 0 } C[i,j] = C[i,j] + A[i,k] * B[k,j] }",
     [](In a, In b, Out c) {
       std::fill_n(c, n * n, 0.0F);
       for_each_pair([=](Index i, Index k) {
         for (Index j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
       });
     }},
});

template <class Action>
double seconds_of(Action action) {
  const std::clock_t start = std::clock();
  action();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

pl::Tensor sample(std::int64_t period) {
  pl::NewTensor tensor(pl::DType::f32, {n, n});
  for (std::int64_t i = 0; i < tensor.count(); ++i) tensor.data<float>()[i] = static_cast<float>(i % period - 3);
  return tensor;
}

void compare_with_loops() {
  const pl::Tensor a = sample(7);
  const pl::Tensor b = sample(11);
  std::vector<float> expected(n * n);
  std::cout << std::fixed << std::setprecision(2) << "| kernel | pleat, ms | C++, ms | ratio |\n|---|---|---|---|\n";
  for (const Case& each : cases) {
    const auto kernel =
        *pl::parse_kernel(pl::str("(A: f32[n,n], B: f32[n,n], C: f32[", each.output, "]) { block ", each.body, " }"));
    const auto run = [&] { return pl::loops::evaluate(kernel, {a, b})->back(); };
    double ours = INFINITY;
    double theirs = INFINITY;
    for (int round = 0; round < 20; ++round) {
      ours = std::min(ours, seconds_of(run));
      theirs = std::min(
          theirs, seconds_of([&] { each.loops(a.values<float>().data(), b.values<float>().data(), expected.data()); }));
    }
    const pl::Tensor actual = run();
    const auto agree = [](float x, float y) { return std::abs(x - y) <= 1e-6F * std::abs(y); };
    if (!std::ranges::equal(actual.values<float>(), std::span(expected).first(pl::to_index(actual.count())), agree))
      pl::fail(each.name, ": the results differ");
    std::cout << "| " << each.name << " | " << ours * 1e3 << " | " << theirs * 1e3 << " | " << ours / theirs << " |\n";
  }
}

// One cold run, as a compiler would make.
void fold_file(const char* path) {
  std::ifstream file(path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  pl::Context context{pl::core::kernel_operators};
  pl::Module module(context);
  std::cout << seconds_of([&] { module = *pl::parse_text(context, text, path); }) << ' ';
  std::cout << seconds_of([&] { (pl::fold | pl::dce)(module); }) << '\n';
  for (const pl::NodeId result : module.results(module[pl::function_named(module, "main")].body)) {
    if (!pl::constant_value(module, result)) pl::fail("a call did not fold");
    const pl::Tensor value = pl::constant_value(module, result).dense();
    std::cout << pl::joined(value.values<float>(), " ") << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  argc > 1 ? fold_file(argv[1]) : compare_with_loops();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
