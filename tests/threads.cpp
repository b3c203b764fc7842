// Contexts on separate threads that share tensors of every kind. tests/sanitize runs it under ThreadSanitizer.
#include <iostream>
#include <latch>
#include <thread>

#include "pleat/ir/builder.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/shape/joining.hpp"
#include "pleat/rules/cse.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/fold.hpp"
#include "pleat/text/print.hpp"

namespace pl = pleat;
namespace ox = pleat::onnx;

namespace {

constexpr auto operators = pl::operators<ox::Neg, ox::Concat>;

// The constant that `op` on these operands folds to, in a context that is gone afterwards.
template <class Op>
pl::Tensor folded(const Op& op, pl::Span<pl::Tensor> operands) {
  pl::Context context{operators};
  pl::Module module(context);
  pl::Builder builder(module, "main");
  pl::NodeIds constants;
  for (const pl::Tensor& operand : operands) constants.push_back(builder.constant(operand));
  const pl::FunctionId main = builder.finish({builder.call(op, constants)});
  pl::fixpoint(pl::Fold::with(pl::FoldOptions::everything()) | pl::cse | pl::dce)(module);
  if (to_text(module).find("Concat") != std::string::npos) pl::fail("a call was not folded");
  return constant_value(module, module.results(module[main].body).front());
}

std::vector<pl::Tensor> tensors_of_every_kind() {
  const auto numbers = std::make_shared<std::vector<float>>(std::size_t{128} * 128);
  std::iota(numbers->begin(), numbers->end(), 0.0F);
  const auto borrowed = pl::Tensor::borrow(pl::DType::f32, {128, 128}, numbers->data(), numbers);
  const pl::Tensor deferred = folded(ox::Neg{}, {folded(ox::Neg{}, {borrowed.transposed({1, 0})})});
  if (deferred.deferred_depth() == 0) pl::fail("a large result was not deferred");
  return {borrowed,
          pl::NewTensor::copy_of(borrowed),
          borrowed.transposed({1, 0}).reshaped({borrowed.count()}),
          deferred,
          deferred.sliced(0, 1, 2),
          pl::Tensor::borrow(pl::DType::i4, {999}, numbers->data(), numbers, pl::Tensor::Packing::packed),
          pl::Tensor::vector<std::string>({"one", std::string(100, 'x')}),
          pl::Tensor::vector<std::int64_t>({1, 2, 3})};
}

std::vector<std::size_t> hashes_of_doubled(const std::vector<pl::Tensor>& tensors) {
  std::vector<std::size_t> hashes(tensors.size());
  std::ranges::transform(tensors, hashes.begin(), [](const pl::Tensor& tensor) {
    return pl::hash_of(content_hash(tensor), content_hash(folded(ox::Concat{0}, {tensor, tensor})));
  });
  return hashes;
}

// A context keeps a large block for reuse when its last tensor dies, on whichever thread that is.
void free_large_results_elsewhere() {
  pl::Context context{operators};
  const pl::Tensor half = pl::NewTensor::zeros(pl::DType::u8, {1 << 24});
  std::vector<std::jthread> readers;
  readers.reserve(3);
  for (int round = 0; round < 3; ++round) {
    const pl::Attributes axis({{"axis", std::int64_t{0}}});
    readers.emplace_back([whole = context.evaluate(context.find<ox::Concat>(), axis, {half, half})->front()] {
      if (whole.values<std::uint8_t>().back() != 0) std::abort();
    });
  }
}

}  // namespace

int main() try {
  constexpr int threads = 4;
  // These are other tensors, so that nothing of the shared ones is computed before the threads start.
  const std::vector<std::size_t> wanted = hashes_of_doubled(tensors_of_every_kind());
  std::vector<std::vector<std::size_t>> found(threads);
  std::latch start(threads + 1);
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  std::vector<pl::Tensor> shared = tensors_of_every_kind();
  for (auto& hashes : found) {
    workers.emplace_back([&, shared] {
      start.arrive_and_wait();
      hashes = hashes_of_doubled(shared);
    });
  }
  // The last reader frees them.
  shared.clear();
  start.arrive_and_wait();
  workers.clear();
  free_large_results_elsewhere();
  if (std::ranges::count(found, wanted) != threads) pl::fail("threads got other results");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
