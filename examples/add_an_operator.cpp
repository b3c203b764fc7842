// Add an operator. It folds, and goes through .onnx files and the text format, like a built-in one.
#include <iostream>
#include <pleat/onnx.hpp>

namespace pl = pleat;

// Limits each element to [-limit, limit].
struct Saturate {
  static constexpr pl::Signature signature{.name = "Saturate", .domain = "demo", .elementwise = true};

  // The attributes are fields, with their defaults.
  float limit = 1;
  static constexpr auto fields(auto list) { return list(pl::field("limit", &Saturate::limit)); }

  pl::Type infer(pl::Inference& in) const {
    if (!(limit >= 0)) return in.invalid("the limit is not a size");
    return in[0].dtype() == pl::DType::f32 ? in.types().like(in[0]) : in.invalid("it takes floats");
  }
  // This runs only on operands that inference has accepted.
  pl::Evaluated evaluate(const pl::Evaluation& in) const {
    return pl::kernels::map<float>({in[0]}, pl::DType::f32, [this](float v) { return std::clamp(v, -limit, limit); });
  }
};

int main() {
  // With `pl::onnx::operators + pl::operators<Saturate>` it joins the whole ONNX set.
  pl::Context context{pl::operators<pl::onnx::Add, Saturate>};
  const pl::Module written = *pl::parse_text(context, R"(pleat 1
    public fn @main(%x: f32[2]) { return Add(demo::Saturate(%x), demo::Saturate<limit=2.0>(f32[2]{-5.0,0.5})) })");

  pl::Module module = pl::onnx::parse(context, pl::onnx::serialize(written));
  pl::fold(module);

  std::cout << to_string(module);
  const bool folded = pl::count_operators(module).at("demo::Saturate") == 1;
  const pl::Tensor y = pl::interpret(module, "main", {pl::Tensor::vector<float>({9, 0})})->front().tensor();
  return folded && to_string(y) == "f32[2]{-1.0,0.5}" ? 0 : 1;
}
