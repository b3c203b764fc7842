// Specialize a general program: bind a parameter and a size, inline its function, and fold what is then known.
#include <iostream>
#include <pleat/pleat.hpp>

namespace pl = pleat;

constexpr std::string_view general = R"(pleat 1
fn @mean(%x: f32[n]) {
  return Div(ReduceSum(%x), Cast<to=1>(Shape(%x)))
}
public fn @main(%x: f32[length], %center: bool[]) {
  return if %center { return Sub(%x, @mean(%x)) } else { return %x }
})";

constexpr std::string_view special = R"(pleat 1
public fn @main(%x: f32[4]) {
  return Sub(%x, Div(ReduceSum(%x), f32[1]{4.0}))
})";

int main() {
  pl::Context context{pl::onnx::operators};
  pl::Module module = *pl::parse_text(context, general);

  // `|` runs passes in turn. Under `fixpoint`, rules share one worklist until none applies.
  const auto pipeline = pl::bind_params({{"center", pl::Tensor::scalar(true)}}) | pl::bind_dims({{"length", 4}}) |
                        pl::inline_private | pl::fixpoint(pl::fold | pl::cse | pl::dce);
  pipeline(module);

  std::cout << to_string(module);
  return structurally_equal(module, *pl::parse_text(context, special)) ? 0 : 1;
}
