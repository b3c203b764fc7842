// Seeded, well-formed programs in the text format. Each runs to its end on any arguments that fit `main`.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "pleat/support/strings.hpp"

/// Writes one program. `main` takes `%x: T[n]`, `%y: T[m]` and `%c: bool[]`. The host defines `log`, which is impure
/// and gives a scalar, and `same`, which gives its argument.
class ProgramGenerator {
 public:
  explicit ProgramGenerator(std::uint32_t seed) : random_(seed), dtype_(pick(2) == 0 ? "f32" : "i64") {}

  /// The element type of the program's tensors.
  const std::string& dtype() const { return dtype_; }

  /// The functions that are not recursive.
  std::vector<std::string> plain_functions;

  std::string write() {
    out_ = pleat::str("pleat 1\nextern @log: impure (*) -> ", dtype_, "[]\n");
    for (std::size_t count = pick(4); count > 0; --count) write_global();
    Scope scope = globals_;
    scope.pure = false;
    scope.values.push_back({"%x", Size{{"n", 1}}});
    scope.values.push_back({"%y", Size{{"m", 1}}});
    scope.conditions.emplace_back("%c");
    put("public impure fn @main(%x: ", dtype_, "[n], %y: ", dtype_, "[m], %c: bool[]) {\n");
    write_statements(scope, 6 + pick(10));
    put("return ", scope.values.back().name, ", ", any(scope.values).name, ", (", any(scope.values).name, ", ",
        shape(scope), ")\n}\n");
    return out_;
  }

 private:
  // A sum of multiples of symbols. The empty name is the constant term.
  using Size = std::map<std::string, std::int64_t>;

  // A vector, and its true size if that can be stated here.
  struct Value {
    std::string name;
    std::optional<Size> size;
  };

  struct Pair {
    std::string name;
    std::array<std::optional<Size>, 2> sizes;
  };

  // It takes a counter if it is recursive, and then one vector for each of `symbols`.
  struct Callee {
    std::string name;
    std::vector<std::string> symbols;
    std::optional<Size> result;
    bool pure = true;
    bool is_recursive = false;
  };

  struct Scope {
    std::vector<Value> values;
    std::vector<Pair> pairs;
    std::vector<Callee> callees;
    std::vector<std::string> conditions = {"bool[]{true}", "scalar<bool>(0)"};
    bool pure = true;
    bool in_dataflow = false;
    int depth = 0;
  };

  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string fresh(const char* prefix) { return pleat::str(prefix, ++counter_); }

  template <class T>
  T any(const std::vector<T>& items) {
    // Recent ones are likelier, so that chains form.
    return items[std::max(pick(items.size()), pick(items.size()))];
  }

  template <class... Parts>
  void put(const Parts&... parts) {
    out_ += pleat::str(parts...);
  }

  static std::string show(const Size& size) {
    return pleat::joined(
        size, "+", [](const auto& term) { return pleat::str(term.second, term.first.empty() ? "" : "*", term.first); });
  }

  static std::optional<Size> sum(std::optional<Size> total, const std::optional<Size>& part, std::int64_t times = 1) {
    if (!total || !part) return std::nullopt;
    for (const auto& [symbol, count] : *part) (*total)[symbol] += count * times;
    return total;
  }

  // Symbols are numbered in order, so those made since `mark` have gone out of scope.
  static std::optional<Size> outside(std::optional<Size> size, int mark) {
    const auto is_inner = [&](const auto& term) {
      return term.first.starts_with('s') && std::stoi(term.first.substr(1)) > mark;
    };
    return size && std::ranges::none_of(*size, is_inner) ? size : std::nullopt;
  }

  std::string type(const std::optional<Size>& size) const {
    return pleat::str(dtype_, "[", size ? show(*size) : "?", "]");
  }
  std::string scalar() { return pleat::str(dtype_, "[]{", pick(4), "}"); }
  std::string shape(const Scope& scope) {
    const Value value = any(scope.values);
    return value.size && pick(2) == 0 ? "shape(" + show(*value.size) + ")" : "pleat::shape_of(" + value.name + ")";
  }

  std::string bind(const std::string& expression) {
    std::string name = fresh("%v");
    put(name, " = ", expression, "\n");
    return name;
  }

  void write_statements(Scope& scope, std::size_t count) {
    for (; count > 0; --count) {
      const std::size_t kind = pick(scope.depth < 2 ? 20 : 16);
      if (kind < 8) write_arithmetic(scope, kind);
      if (kind >= 8 && kind < 13) write_plumbing(scope, kind - 8);
      if (kind >= 13 && kind < 16) write_call(scope);
      if (kind >= 16 && kind < 18 && !scope.in_dataflow) write_branch(scope);
      if (kind == 18 && !scope.in_dataflow) write_dataflow(scope);
      if (kind == 19) write_literal(scope);
    }
  }

  void write_arithmetic(Scope& scope, std::size_t kind) {
    const auto [a, size] = any(scope.values);
    const auto [b, other] = any(scope.values);
    const char* binary = std::array{"Add(", "Sub(", "Mul("}[pick(3)];
    const std::int64_t length = 1 + static_cast<std::int64_t>(pick(3));
    const auto add = [&](const std::string& expression, const std::optional<Size>& made) {
      scope.values.push_back({bind(expression), made});
    };
    if (kind == 0) add("Neg(" + a + ")", size);
    if (kind == 1) add(binary + a + ", " + (size && size == other ? b : scalar()) + ")", size);
    if (kind == 2) add("Concat<axis=0>(" + a + ", " + b + ")", sum(size, other));
    if (kind == 3) add(pleat::str(dtype_, "[", length, "]{all ", pick(3), "}"), Size{{"", length}});
    if (kind == 4)
      add(binary + a + ", " + (scope.pure || scope.in_dataflow ? scalar() : "@log(" + b + ", " + shape(scope) + ")") +
              ")",
          size);
    if (kind == 5)
      add(pleat::str("Cast<to=", dtype_ == "f32" ? 1 : 7, ">(pleat::shape_to_tensor(", shape(scope), "))"),
          Size{{"", 1}});
    if (kind == 6 && size) add("pleat::full<value=" + scalar() + ">(shape(" + show(*size) + "))", size);
    if (kind == 7) scope.conditions.push_back(bind(pleat::str("Greater(Size(", a, "), i64[]{", length, "})")));
  }

  void write_plumbing(Scope& scope, std::size_t kind) {
    const auto [a, size] = any(scope.values);
    if (kind == 0)
      scope.values.push_back({bind(pick(2) == 0 ? a : "extern(\"same\", (*) -> " + type({}) + ")(" + a + ")"), size});
    if (kind == 1) scope.values.push_back({bind("match_cast(" + a + ", " + type(size) + ")"), size});
    if (kind == 2) {
      const std::string symbol = fresh("s");
      scope.values.push_back({bind(pleat::str("match_cast(", a, ", ", dtype_, "[", symbol, "])")), Size{{symbol, 1}}});
      if (!scope.pure && !scope.in_dataflow && pick(2) == 0) put("_ = @log(scalar(", symbol, "))\n");
    }
    if (kind == 3) {
      const auto [b, other] = any(scope.values);
      scope.pairs.push_back({bind("(" + a + ", " + b + ")"), {size, other}});
    }
    if (kind != 4 || scope.pairs.empty()) return;
    const Pair pair = any(scope.pairs);
    for (std::size_t i = 0; i < 2; ++i)
      scope.values.push_back({bind(pleat::str(pair.name, "[", i, "]")), pair.sizes[i]});
    if (pick(2) == 0)
      scope.pairs.push_back(
          {bind("(" + scope.values.end()[-2].name + ", " + scope.values.back().name + ")"), pair.sizes});
  }

  void write_call(Scope& scope) {
    if (scope.callees.empty()) return;
    const Callee callee = any(scope.callees);
    if (!callee.pure && (scope.pure || scope.in_dataflow)) return;
    std::string arguments = callee.is_recursive ? pleat::str("i64[]{", pick(3), "}, ") : "";
    std::optional<Size> rest = callee.result;
    std::optional<Size> size = Size{};
    for (const std::string& symbol : callee.symbols) {
      const Value argument = any(scope.values);
      arguments += argument.name + ", ";
      if (rest && rest->contains(symbol)) size = sum(size, argument.size, rest->extract(symbol).mapped());
    }
    const std::string target = pick(5) == 0 ? bind(callee.name) : callee.name;
    scope.values.push_back({bind(target + "(" + arguments + ")"), sum(size, rest)});
  }

  // Writes the rest of a block that returns a vector.
  std::optional<Size> write_block(Scope inner, std::size_t count) {
    const int mark = counter_;
    inner.in_dataflow = false;
    ++inner.depth;
    write_statements(inner, count);
    const Value result = pick(3) > 0 ? inner.values.back() : any(inner.values);
    put("return ", result.name, "\n}\n");
    return outside(result.size, mark);
  }

  void write_branch(Scope& scope) {
    const std::string name = fresh("%v");
    put(name, " = if ", any(scope.conditions), " {\n");
    const std::optional<Size> size = write_block(scope, pick(4));
    put("else {\n");
    const bool agree = write_block(scope, pick(4)) == size;
    scope.values.push_back({name, agree ? size : std::nullopt});
  }

  void write_dataflow(Scope& scope) {
    put("dataflow {\n");
    scope.in_dataflow = true;
    write_statements(scope, 1 + pick(4));
    scope.in_dataflow = false;
    put("}\n");
  }

  // From the parameters on. A recursive one keeps the size of its only vector.
  Callee write_function(Scope inner, Callee callee) {
    inner.pure = callee.pure;
    const std::string counter = fresh("%k");
    put("(", callee.is_recursive ? counter + ": i64[], " : "");
    for (std::size_t count = callee.is_recursive ? 1 : 1 + pick(2); count > 0; --count) {
      callee.symbols.push_back(fresh("s"));
      inner.values.push_back({fresh("%p"), Size{{callee.symbols.back(), 1}}});
      put(inner.values.back().name, ": ", dtype_, "[", callee.symbols.back(), "], ");
    }
    if (!callee.is_recursive) {
      put(") {\n");
      callee.result = write_block(inner, 1 + pick(5));
      return callee;
    }
    const Value own = inner.values.back();
    put(") -> ", type(own.size), " {\nreturn if Greater(", counter, ", i64[]{0}) {\n");
    const std::string step = bind("Add(" + own.name + ", " + (callee.pure ? scalar() : "@log(" + counter + ")") + ")");
    put("return ", callee.name, "(Sub(", counter, ", i64[]{1}), ", step, ")\n} else { return ", own.name, " }\n}\n");
    callee.result = own.size;
    return callee;
  }

  void write_literal(Scope& scope) {
    const Callee callee{fresh("%f"), {}, {}, pick(3) > 0, pick(5) == 0};
    put(callee.name, callee.pure ? " = fn" : " = impure fn");
    scope.callees.push_back(write_function(scope, callee));
  }

  void write_global() {
    const Callee callee{fresh("@f"), {}, {}, pick(3) > 0, pick(5) == 0};
    put(pick(5) == 0 ? "public " : "", callee.pure ? "fn " : "impure fn ", callee.name);
    globals_.callees.push_back(write_function(globals_, callee));
    if (!callee.is_recursive) plain_functions.push_back(callee.name.substr(1));
  }

  std::mt19937 random_;
  std::string dtype_;
  std::string out_;
  Scope globals_;
  int counter_ = 0;
};
