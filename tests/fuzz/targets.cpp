#include "targets.hpp"

#include "operators.hpp"
#include "pleat/analysis/verify.hpp"
#include "pleat/tensor/npy.hpp"
#include "steps.hpp"

namespace fuzz {
namespace {

constexpr std::string_view array_user = R"(pleat 1
public fn @main(%x: ?[*]) {
  %flat = Reshape(Transpose(%x), i64[1]{-1})
  return %x, Concat<axis=0>(%flat, %flat), Cast<to=1>(%x), Equal(%x, %x), Shape(%x)
})";

// What a step that may refuse its input gives.
template <class Step>
auto unless_refused(Step step) -> std::optional<decltype(step())> {
  try {
    return step();
  } catch (const pleat::Error&) {
    return std::nullopt;
  }
}

// Runs a step that must not fail.
template <class Step>
auto require(std::string_view what, Step step) {
  try {
    return step();
  } catch (const pleat::Error& error) {
    pleat::fail(what, ": ", error.what());
  }
}

std::optional<pleat::Module> read_input(pleat::Context& context, Target target, std::string_view bytes) {
  return unless_refused([&] {
    if (target == Target::onnx) return read_onnx(context, bytes);
    if (target == Target::text) return read_text(context, bytes);
    const pleat::Tensor array = *pleat::read_npy(bytes, nullptr);
    pleat::Module module = read_text(context, array_user);
    bind_x(module, array);
    return module;
  });
}

void write_and_read_back(const pleat::Module& module, Target target, bool verbatim) {
  const std::string text = require("writing text", [&] { return write_text(module); });
  require("reading the written text", [&] { return read_text(module.context(), text); });
  // ONNX cannot hold all that text can.
  const auto write = [&] { return write_onnx(module, verbatim); };
  const auto model = target == Target::text ? unless_refused(write) : require("writing ONNX", write);
  if (!model) return;
  // A note may hold a tensor whose data file is missing.
  require("reading the written model",
          [&] { verify(read_written_onnx(module.context(), *model, target == Target::text)); });
}

}  // namespace

bool exercise(Target target, std::string_view bytes) {
  static const pleat::OperatorTable operators = all_operators();
  pleat::Context context{operators};
  std::optional<pleat::Module> module = read_input(context, target, bytes);
  if (!module) return false;
  require("after reading", [&] { verify(*module); });
  // Writing takes most of the time, so only some inputs are also written as they were read.
  if (bytes.size() % 4 == 0) write_and_read_back(*module, target, true);
  require("simplifying", [&] { simplify(*module); });
  require("after simplifying", [&] { verify(*module); });
  write_and_read_back(*module, target, false);
  return true;
}

}  // namespace fuzz
