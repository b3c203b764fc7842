// Running a kernel on tensors. This needs Eigen, and is compiled only where it is used.
#pragma once

#include <functional>

#include "pleat/loops/kernel.hpp"
#include "pleat/loops/preparations.hpp"
#include "pleat/support/compilation.hpp"
#include "pleat/tensor/elements.hpp"

namespace pleat::loops {

/// How to run a kernel.
struct RunOptions {
  /// The shape of each output. Without them, the sizes that the inputs give must settle the shapes.
  std::vector<Ints> output_shapes{};
  /// Asked before each piece of work, with its scalar steps. The run ends if it says no.
  std::function<bool(std::int64_t)> spend{};
  /// The most bytes of one output or scratch buffer.
  std::int64_t max_buffer_bytes = INT64_MAX;
  /// Where to look for the prepared kernel, and to leave it.
  Preparations* cache = nullptr;
};

/// Runs `kernel` on `inputs`, its leading arguments, with a rank-0 tensor for each scalar. The other parameters are
/// outputs, which start as zeros. The result is what each parameter holds at the end, or why the kernel cannot run.
/// The inputs never change: a kernel that writes one writes a copy. `Delay` only defers instantiation.
template <class Delay = void>
Result<std::vector<Tensor>> evaluate(const KernelPtr& kernel, Span<Tensor> inputs, const RunOptions& options = {});

}  // namespace pleat::loops

#if PLEAT_HAS_DEFINITIONS
#include "pleat/loops/evaluate.ipp"
#endif
