// Lowers a small network to loop kernels, folds the preprocessing of its weights, and prints each kernel's pattern
// kind and the layouts that suit an output whose last axis is tiled by 4. It fails if folding changes the result.
#include <iostream>

#include "operators.hpp"
#include "pleat/core.hpp"
#include "pleat/loops.hpp"
#include "pleat/ops/kernel_lowering.hpp"

namespace pl = pleat;
namespace lp = pleat::loops;
using lp::Buffer;
using lp::Expr;
using lp::reducing;
using lp::spatial;

namespace {

// Declares the output matrix and sets each element to `value(i, j)`.
template <class Value>
void matrix(lp::KernelBuilder& k, const Expr& rows, const Expr& columns, Value value) {
  const Buffer out = k.buffer("out", pl::DType::f32, {rows, columns});
  k.block("out", {spatial("i", rows), spatial("j", columns)},
          [&](const Expr& i, const Expr& j) { k.store(out(i, j), value(i, j)); });
}

// These operators only say how they lower. Listed in a context, they would fold as they are.
struct Flatten : pl::LoweredToKernel<Flatten> {
  static void lower(lp::KernelBuilder& k, pl::Span<Buffer> in) {
    const Expr width = in[0].dim(2);
    matrix(k, in[0].dim(0), in[0].dim(1) * width,
           [&](const Expr& i, const Expr& j) { return in[0](i, j / width, j % width); });
  }
};

struct ScaleRows : pl::LoweredToKernel<ScaleRows> {
  static void lower(lp::KernelBuilder& k, pl::Span<Buffer> in) {
    matrix(k, in[0].dim(0), in[0].dim(1), [&](const Expr& i, const Expr& j) { return in[0](i, j) * in[1](i); });
  }
};

struct Transpose : pl::LoweredToKernel<Transpose> {
  static void lower(lp::KernelBuilder& k, pl::Span<Buffer> in) {
    matrix(k, in[0].dim(1), in[0].dim(0), [&](const Expr& i, const Expr& j) { return in[0](j, i); });
  }
};

struct MatMul : pl::LoweredToKernel<MatMul> {
  static void lower(lp::KernelBuilder& k, pl::Span<Buffer> in) {
    const Buffer out = k.buffer("out", pl::DType::f32, {in[0].dim(0), in[1].dim(1)});
    k.block("out", {spatial("i", out.dim(0)), spatial("j", out.dim(1)), reducing("r", in[0].dim(1))},
            [&](const Expr& i, const Expr& j, const Expr& r) {
              k.init([&] { k.store(out(i, j), 0); });
              k.store(out(i, j), out(i, j) + in[0](i, r) * in[1](r, j));
            });
  }
};

struct BiasRelu : pl::LoweredToKernel<BiasRelu> {
  static void lower(lp::KernelBuilder& k, pl::Span<Buffer> in) {
    matrix(k, in[0].dim(0), in[0].dim(1), [&](const Expr& i, const Expr& j) { return max(in[0](i, j) + in[1](j), 0); });
  }
};

pl::Tensor wave(pl::Span<std::int64_t> shape) {
  pl::NewTensor tensor(pl::DType::f32, shape);
  for (std::int64_t i = 0; i < tensor.count(); ++i) tensor.data<float>()[i] = std::sin(static_cast<float>(i));
  return tensor;
}

void build_network(pl::Module& module) {
  pl::Builder b(module, "main");
  const auto emit = [&](const char* name, auto op, pl::Span<pl::NodeId> operands) {
    const pl::LoweredCall call = *op.lowered(b.types(), pl::types_of(module, operands));
    return b.named(name,
                   pl::core::call_kernel(b, pl::add_kernel(module, name, call.kernel), operands, call.outputs[0]));
  };
  const pl::NodeId x = b.parameter("x", b.types().tensor(pl::DType::f32, {module.context().dims().symbol("n"), 4, 4}));
  const pl::NodeId scaled = emit("scale_rows", ScaleRows{}, {b.constant(wave({8, 16})), b.constant(wave({8}))});
  const pl::NodeId weights = emit("transpose", Transpose{}, {scaled});
  const pl::NodeId product = emit("matmul", MatMul{}, {emit("flatten", Flatten{}, {x}), weights});
  b.finish({emit("bias_relu", BiasRelu{}, {product, b.constant(wave({8}))})});
}

void describe_kernels(const pl::Module& module) {
  const lp::IndexMap tiled = *pl::parse_index_map("(i,j)->(j/4,i,j%4)");
  for (const pl::FunctionId id : module.functions()) {
    const lp::KernelPtr& kernel = module[id].kernel;
    if (!kernel) continue;
    std::cout << module[id].name << ": " << to_string(pattern_kind(*kernel))
              << (is_reshape(*kernel) ? ", a reshape\n" : "\n");
    for (const lp::BlockLayout& layout : suggest_layouts(*kernel, {tiled})) {
      std::cout << "  loops " << to_string(layout.iterators) << '\n';
      for (const auto& [buffer, map] : layout.buffers)
        std::cout << "  " << buffer->name << ' ' << to_string(map) << '\n';
    }
  }
}

}  // namespace

int main() try {
  // This is `pl::core::kernel_operators`, compiled once for all the examples.
  pl::Context context{kernel_operators()};
  pl::Module module(context);
  build_network(module);
  describe_kernels(module);

  const auto output = [&] { return pl::interpret(module, "main", {wave({3, 4, 4})})->front().tensor(); };
  const pl::Tensor before = output();
  (pl::fold | pl::dce)(module);
  std::cout << "\nAfter folding:\n" << to_string(module);
  return identical(before, output()) && !module.find("scale_rows") && !module.find("transpose") ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
