// Times `Context::evaluate` on the calls that kernels.py sends to standard input.
//
//   call       OPERATOR OPSET ATTRIBUTE_COUNT OPERAND_COUNT attribute... operand...
//   attribute  NAME int VALUE | NAME ints list
//   operand    DTYPE list, a newline, and the elements' bytes
//   list       LENGTH VALUE...
//
// It answers a call with the size of the result in bytes, a newline and those bytes. Then it answers each positive
// number with the seconds that so many runs take, until a zero ends the call.
#include <ctime>
#include <iostream>

#include "operators.hpp"
#include "pleat/ir/context.hpp"

namespace pl = pleat;

namespace {

template <class T>
T next() {
  T value{};
  if (!(std::cin >> value)) pl::fail("the input is cut short or malformed");
  return value;
}

pl::Ints next_list() {
  pl::Ints values(next<std::size_t>());
  for (std::int64_t& value : values) value = next<std::int64_t>();
  return values;
}

pl::Attribute next_attribute() {
  const auto name = next<std::string>();
  if (next<std::string>() == "int") return {name, next<std::int64_t>()};
  return {name, next_list()};
}

pl::Tensor next_operand() {
  const pl::DType dtype = pl::dtype_from_number(next<std::int64_t>());
  pl::NewTensor tensor(dtype, next_list());
  std::cin.ignore().read(tensor.data<char>(), pl::packed_size(dtype, tensor.count()));
  return tensor;
}

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void print_bytes(const pl::Tensor& tensor) {
  const pl::RawBytes raw = pl::raw_bytes(tensor);
  std::cout << raw.bytes.size() << '\n' << raw.bytes << std::flush;
}

void serve_call(pl::Context& context, const std::string& name) {
  const pl::Operator& op = context.find("", name, next<int>());
  std::vector<pl::Attribute> items(next<std::size_t>());
  std::vector<pl::Tensor> operands(next<std::size_t>());
  std::ranges::generate(items, next_attribute);
  std::ranges::generate(operands, next_operand);
  const pl::Attributes attributes(items);
  // The result is made dense, so that a view does not count as a transposition.
  const auto run = [&] { return context.evaluate(op, attributes, operands)->front().dense(); };
  print_bytes(run());
  while (const auto runs = next<std::size_t>()) {
    const double start = thread_seconds();
    for (std::size_t i = 0; i < runs; ++i) run();
    std::cout << thread_seconds() - start << '\n' << std::flush;
  }
}

}  // namespace

int main() {
  try {
    pl::Context context{all_operators()};
    for (std::string name; std::cin >> name;) serve_call(context, name);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "kernel-benchmark: " << error.what() << '\n';
    return 1;
  }
}
