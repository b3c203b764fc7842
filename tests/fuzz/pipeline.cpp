#include "pleat/ops/rewrites.hpp"
#include "pleat/rules/bind.hpp"
#include "steps.hpp"

void fuzz::simplify(pleat::Module& module) {
  pleat::onnx::simplify(
      {.growth_bytes = 1 << 14, .work_steps = 1 << 17, .max_transient_bytes = 1 << 20, .fold_quantized = true})(module);
}

void fuzz::bind_x(pleat::Module& module, const pleat::Tensor& value) { pleat::bind_params({{"x", value}})(module); }
