// Embed pleat in a program that holds its models in ONNX's own C++ IR, and so has protobuf and a namespace ::onnx.
// usage: embed_in_onnx IN.onnx OUT.onnx [none | freeze | DIM=SIZE | @VALUE]...
#include <onnx/common/ir_pb_converter.h>

#include <fstream>
#include <iostream>
#include <pleat/pleat.hpp>

#include "onnx_adapter.hpp"

namespace pl = pleat;

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2) pl::fail("usage: embed_in_onnx IN.onnx OUT.onnx [none | freeze | DIM=SIZE | @VALUE]...");
  onnx::ModelProto model;
  std::ifstream in(words[0], std::ios::binary);
  const std::shared_ptr<onnx::Graph> graph = model.ParseFromIstream(&in) ? onnx::ImportModelProto(model) : nullptr;
  if (!graph) pl::fail("cannot read ", words[0]);

  pl::Pipeline pipeline;
  for (const std::string& word : std::span(words).subspan(2)) {
    const std::size_t equals = word.find('=');
    if (word == "freeze") pipeline.add(pl::freeze_defaults());
    if (word.starts_with('@')) pipeline.add(pl::select_results({word.substr(1)}));
    if (equals != std::string::npos)
      pipeline.add(pl::bind_dims({{word.substr(0, equals), std::stoll(word.substr(equals + 1))}}));
  }
  if (words.back() != "none") pipeline.add(pl::onnx::simplify());

  pl::Context context{pl::onnx::operators};
  const pl::Report report = pl::host::run(context, *graph, pipeline);
  for (const auto& [rule, count] : report.fired) std::cout << rule << ' ' << count << '\n';

  onnx::ModelProto result = onnx::PrepareOutput(model);
  onnx::ExportModelProto(&result, graph);
  // onnx::Graph does not hold local functions; their calls have passed through.
  *result.mutable_functions() = model.functions();
  std::ofstream out(words[1], std::ios::binary);
  return result.SerializeToOstream(&out) && out.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "embed_in_onnx: " << error.what() << '\n';
  return 1;
}
