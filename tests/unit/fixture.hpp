// What the tests of programs share.
#pragma once

#include <doctest/doctest.h>

#include <set>

#include "operators.hpp"
#include "pleat/core.hpp"
#include "pleat/ops/math.hpp"
#include "pleat/ops/shape.hpp"

namespace pl = pleat;
namespace ox = pleat::onnx;
using pl::DType;
using pl::NodeId;
using Counts = std::map<std::string, std::int64_t>;

/// A module with an open `main`, and short ways to fill and read it.
struct Program {
  pl::Context context;
  pl::Module module{context};
  pl::Builder b{module, "main"};
  pl::Dim n = context.dims().symbol("n");

  explicit Program(const pl::OperatorTable& table = all_operators()) : context(table) {}

  pl::Type f32(pl::Span<pl::Dim> dims) { return context.types().tensor(DType::f32, dims); }
  NodeId floats(pl::Span<float> values) { return b.constant(pl::Tensor::vector(values)); }
  NodeId ints(pl::Span<std::int64_t> values) { return b.constant(pl::Tensor::vector(values)); }
  /// A constant of `shape` that holds 0, 1, 2 and so on.
  NodeId ramp(pl::Span<std::int64_t> shape) {
    pl::NewTensor tensor(DType::f32, shape);
    std::iota(tensor.data<float>(), tensor.data<float>() + tensor.count(), 0.0F);
    return b.constant(tensor);
  }

  NodeId result(std::size_t i = 0) const { return module.results(module[module.find("main")].body)[i]; }
  /// The elements of a result that must be a float constant.
  std::vector<float> folded(std::size_t i = 0) const {
    const pl::Tensor value = pl::constant_value(module, result(i));
    REQUIRE(static_cast<bool>(value));
    const pl::Tensor dense = value.dense();
    return pl::to<std::vector<float>>(dense.values<float>());
  }
  Counts counts() const { return pl::count_operators(module); }

  /// Runs a pass on the module, which must be well formed before and after.
  template <class Pass>
  pl::Report run(const Pass& pass, pl::Listener* listener = nullptr) {
    pl::verify(module);
    pl::Report report = pass(module, listener);
    pl::verify(module);
    return report;
  }
};

/// The message of the error that `action` raises; empty if it raises none.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const pl::Error& error) {
    return error.what();
  }
  return {};
}

/// True if `text` holds `part`.
inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
