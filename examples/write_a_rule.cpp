// Write rules. Each is a name, a pattern and a function, and composes like a built-in one.
#include <iostream>
#include <pleat/pleat.hpp>

namespace pl = pleat;
using pl::captures::x, pl::captures::y;
using pl::onnx::Add, pl::onnx::Neg, pl::onnx::Sub;

// -(-x) = x
constexpr auto double_negation = pl::rule("double-negation", pl::op<Neg>(pl::op<Neg>(x)), [](auto& m) { return m[x]; });

// x + (-y) = x - y. Add is commutative, so this matches (-y) + x too. Returning no node leaves the match alone.
constexpr auto add_negation = pl::rule("add-negation", pl::op<Add>(x, pl::op<Neg>(y)), [](pl::Match& m) {
  return pl::is_floating(m.type(m[x]).dtype()) ? m.emit(Sub{}, {m[x], m[y]}) : pl::NodeId();
});

int main() {
  pl::Context context{pl::operators<Add, Neg, Sub>};
  pl::Module module = *pl::parse_text(context, R"(pleat 1
    public fn @main(%a: f32[n], %b: f32[n]) { return Add(Neg(%b), Neg(Neg(%a))) })");

  const pl::Report report = pl::fixpoint(pl::fold | double_negation | add_negation | pl::dce)(module);

  std::cout << to_string(module);
  for (const auto& [rule, count] : report.fired) std::cout << rule << " fired " << count << " time\n";
  return to_string(module).find("Sub(%a, %b)") != std::string::npos ? 0 : 1;
}
