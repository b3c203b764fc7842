// The entry points that libFuzzer calls.
#include "mutators.hpp"
#include "targets.hpp"

namespace {

fuzz::Target chosen = fuzz::Target::onnx;

template <class Mutator>
std::string mutated(std::string bytes, unsigned seed) {
  static Mutator mutator;
  mutator.seed(seed);
  // The readers need broken structure too.
  if (mutator.below(8) == 0) return Mutator::scrambled(bytes, 64);
  do {
    bytes = mutator.mutated(bytes);
  } while (mutator.below(3) == 0);
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  chosen = fuzz::target_named(**argv);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::exercise(chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  if (chosen == fuzz::Target::npy && seed % 2 == 0) return LLVMFuzzerMutate(data, size, max_size);
  char* const bytes = reinterpret_cast<char*>(data);
  const auto mutate = chosen == fuzz::Target::onnx ? mutated<fuzz::MessageMutator> : mutated<fuzz::TextMutator>;
  return mutate({bytes, size}, seed).copy(bytes, max_size);
}
