// Simplify an ONNX model. usage: simplify_onnx IN.onnx OUT.onnx
#include <iostream>
#include <pleat/onnx.hpp>

namespace pl = pleat;

int main(int argc, char** argv) try {
  if (argc != 3) pl::fail("usage: simplify_onnx IN.onnx OUT.onnx");
  pl::Context context{pl::onnx::operators};
  // The weights stay in the mapped file, and go from there to the new one.
  pl::Module module = pl::onnx::load(context, argv[1]);
  const pl::Report report = pl::onnx::simplify()(module);
  pl::onnx::save(module, argv[2]);

  for (const auto& [rule, count] : report.fired) std::cout << rule << ": " << count << '\n';
  for (const pl::Refusal& refusal : report.refusals) std::cout << refusal.op << " stays: " << refusal.reason << '\n';
  std::cout << report.bytes_before << " bytes became " << report.bytes_after << '\n';
  return 0;
} catch (const pl::Error& error) {
  // The message names the file, the node and the cause.
  std::cerr << error.what() << '\n';
  return 1;
}
