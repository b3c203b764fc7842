// Build a program, and fold what depends only on constants.
#include <iostream>
#include <pleat/pleat.hpp>

namespace pl = pleat;

int main() {
  // A context owns types and knows operators. Only those that it lists are compiled.
  pl::Context context{pl::operators<pl::onnx::Add, pl::onnx::Mul>};
  pl::Module module(context);

  // y = x + w * w. The builder infers each type, and raises an error on a call that cannot succeed.
  pl::Builder b(module, "main");
  const pl::NodeId x = b.parameter("x", context.types().tensor(pl::DType::f32, {context.dims().symbol("n"), 2}));
  const pl::NodeId w = b.constant(pl::Tensor::vector<float>({3, 4}));
  b.finish({b.call(pl::onnx::Add{}, {x, b.call(pl::onnx::Mul{}, {w, w})})});

  const pl::Report report = pl::fold(module);
  std::cout << to_string(module) << report.replaced.at("Mul") << " call folded\n";

  // The interpreter runs a function on tensors.
  const pl::Tensor y = pl::interpret(module, "main", {pl::Tensor::of<float>({1, 2}, {1, 1})})->front().tensor();
  return to_string(y) == "f32[1,2]{10.0,17.0}" ? 0 : 1;
}
