#include <doctest/doctest.h>

#include <random>

#include "pleat/ir/type_text.hpp"

namespace pl = pleat;
using pl::Dim;

namespace {

constexpr std::array<std::int64_t, 7> sample_sizes{0, 1, 2, 3, 7, 12, 33};

// A dim beside its value at each pair of sizes for the two symbols; nothing where it has none.
struct Sampled {
  Dim dim;
  std::vector<std::optional<std::int64_t>> values;
};

std::int64_t naive_floor_div(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
}

std::optional<std::int64_t> naive(std::size_t operation, std::int64_t a, std::int64_t b) {
  if ((operation == 3 || operation == 4) && b == 0) return std::nullopt;
  switch (operation) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return a * b;
    case 3: return naive_floor_div(a, b);
    case 4: return a - b * naive_floor_div(a, b);
    case 5: return std::min(a, b);
    case 6: return std::max(a, b);
    default: return a >= 0 && b >= 0 && (a == b || a == 1 || b == 1) ? std::optional(a == 1 ? b : a) : std::nullopt;
  }
}

struct Generator {
  pl::DimTable table;
  Dim n = table.symbol("n");
  Dim m = table.symbol("m");
  std::mt19937 random{3};

  Sampled leaf() {
    const auto choice = random() % 4;
    const auto literal = static_cast<std::int64_t>(random() % 12) - 3;
    Sampled made{choice == 0 ? n : choice == 1 ? m : Dim(literal), {}};
    for (const std::int64_t x : sample_sizes) {
      for (const std::int64_t y : sample_sizes) made.values.emplace_back(choice == 0 ? x : choice == 1 ? y : literal);
    }
    return made;
  }

  Sampled expression(int depth) {
    if (depth == 0 || random() % 5 == 0) return leaf();
    const Sampled a = expression(depth - 1);
    const Sampled b = expression(depth - 1);
    const std::size_t operation = random() % 8;
    const std::array results{a.dim + b.dim,           a.dim - b.dim,           a.dim * b.dim,
                             floor_div(a.dim, b.dim), floor_mod(a.dim, b.dim), minimum(a.dim, b.dim),
                             maximum(a.dim, b.dim),   broadcast(a.dim, b.dim)};
    Sampled made{results[operation], {}};
    for (std::size_t i = 0; i < a.values.size(); ++i) {
      made.values.push_back(a.values[i] && b.values[i] ? naive(operation, *a.values[i], *b.values[i]) : std::nullopt);
    }
    return made;
  }

  Dim at(Dim dim, std::size_t sample) const {
    return substitute(dim, [&](const pl::Atom& symbol) {
      return Dim(sample_sizes[symbol.alone == n ? sample / sample_sizes.size() : sample % sample_sizes.size()]);
    });
  }
};

}  // namespace

TEST_CASE("normal forms, bounds and proofs agree with plain integer arithmetic") {
  Generator generator;
  int proofs = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    const Sampled a = generator.expression(3);
    const Sampled b = generator.expression(2);
    const bool at_most = provably_at_most(a.dim, b.dim);
    const bool less = provably_less(a.dim, b.dim);
    const bool vanishes = zero_implies_zero(b.dim, a.dim);
    proofs += at_most && !a.dim.literal() ? 1 : 0;
    for (std::size_t i = 0; i < a.values.size(); ++i) {
      if (!a.values[i] || !b.values[i]) continue;
      const std::int64_t x = *a.values[i];
      const std::int64_t y = *b.values[i];
      const Dim value = generator.at(a.dim, i);
      const bool holds = (!value.is_known() || value == x) && a.dim.bounds().low <= x && x <= a.dim.bounds().high &&
                         (!at_most || x <= y) && (!less || x < y) && (!vanishes || y != 0 || x == 0);
      if (!holds) FAIL(to_string(a.dim), " and ", to_string(b.dim), " at sample ", i);
    }
  }
  CHECK(proofs > 300);
}

TEST_CASE("the identities that shapes need are proved") {
  pl::DimTable table;
  const Dim n = table.symbol("n");
  const Dim m = table.symbol("m");
  CHECK(2 * (n + 1) == 2 * n + 2);
  CHECK(floor_div(n * (m + 3) * 64, n * (m + 3)) == 64);
  CHECK(floor_div(floor_div(n + 1, 2), 2) == floor_div(n + 1, 4));
  CHECK(floor_mod(n + floor_mod(7 - floor_mod(n, 7), 7), 7) == 0);
  CHECK(provably_nonnegative(n - minimum(n, 2)));
  CHECK(broadcast(minimum(n, 512), n) == n);
  CHECK(broadcast(broadcast(n, m), m) == broadcast(m, n));
  CHECK(to_string(n * n - 2 * m + 1) == "n*n-2*m+1");
}

TEST_CASE("what is not certain is not proved") {
  pl::DimTable table;
  const Dim n = table.symbol("n");
  CHECK_FALSE(n == table.symbol("n"));
  CHECK_FALSE(Dim() == Dim());
  CHECK_FALSE(broadcast(n, table.symbol()) == n);
  CHECK_FALSE(provably_nonnegative(n - 1));
  CHECK_FALSE(provably_different(n, 1));
  CHECK_FALSE((Dim(INT64_MAX) + 1).is_known());
  CHECK_FALSE((n * INT64_MAX * 2).is_known());
}

TEST_CASE("an expression that keeps growing becomes unknown") {
  pl::DimTable table;
  Dim dim = table.symbol() + table.symbol();
  for (int step = 0; step < 20; ++step) dim = dim * dim + table.symbol();
  CHECK_FALSE(dim.is_known());
}
