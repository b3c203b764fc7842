// The program of each consumer project. usage: simplify OUT.onnx IN.onnx
#include <pleat/onnx.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  pleat::Context context{pleat::operators<pleat::onnx::Add, pleat::onnx::Neg>};
  pleat::Module module = pleat::onnx::load(context, argv[2]);
  (pleat::fold | pleat::dce)(module);
  pleat::onnx::save(module, argv[1]);
  return 0;
}
