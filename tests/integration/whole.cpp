// Instantiates all of pleat, in a file that has a host's kind of names in it.
#ifdef BESIDE_ONNX
#include <onnx/common/ir.h>
#include <onnx/onnx_pb.h>
#endif

#ifdef __cpp_exceptions
#include <pleat/onnx.hpp>
#endif
#include <pleat/pleat.hpp>

#ifndef PLEAT_WARN_SHADOW
using pleat::captures::x, pleat::captures::y, pleat::captures::z, pleat::captures::w;
int a, b, c, i, j, k, m, n, v, id, in, op, out, dim, axis, type, value, module, node, name, item, rest, match, more;
#endif

std::string simplified(pleat::Module& program) {
  (pleat::bind_dims({{"batch", 1}}) | pleat::onnx::simplify())(program);
  pleat::verify(program);
  return to_text(program) + to_graphviz(program) + pleat::interpret(program, "main", {}).reason();
}

std::string simplified(std::string_view text) {
  pleat::Context context{pleat::onnx::operators};
  return simplified(*pleat::parse_text(context, text));
}

#ifdef BESIDE_ONNX
onnx::ModelProto simplified(pleat::Context& context, const onnx::ModelProto& model) {
  pleat::Module program = pleat::onnx::parse(context, model.SerializeAsString());
  pleat::onnx::save_any(program, simplified(program));
  onnx::ModelProto result;
  result.ParseFromString(pleat::onnx::serialize(program));
  return result;
}
#endif
