// Runs a model in the interpreter, for the tests. usage: interpret MODEL [VALUE...] | interpret --operators
//
// A value is a .npy or .pb file, `[ VALUE... ]` for a sequence or `( [VALUE] )` for an optional. Each result is printed
// the same way, one word to a line, with a tensor as `DTYPE BYTES SIZE...`, a newline and its bytes. Strings end in
// NUL.
#include <iostream>

#include "files.hpp"
#include "operators.hpp"
#include "pleat/eval/interpreter.hpp"

namespace pl = pleat;

namespace {

using Kind = pl::ListValue::Kind;

pl::Values read_values(char**& words) {
  pl::Values values;
  while (*words != nullptr) {
    const std::string word = *words++;
    if (word == "]" || word == ")") break;
    if (word == "[" || word == "(") {
      values.emplace_back(word == "[" ? Kind::sequence : Kind::optional, read_values(words));
    } else {
      values.emplace_back(read_tensor(word));
    }
  }
  return values;
}

std::string bytes_of(const pl::Tensor& tensor) {
  const pl::Tensor dense = tensor.dense();
  if (dense.dtype() != pl::DType::string) return std::string(pl::raw_bytes(dense).bytes);
  return pl::joined(dense.values<std::string>(), "", [](const std::string& text) { return text + '\0'; });
}

void print(const pl::Value& value) {
  if (const auto* list = value.as<pl::ListValue>()) {
    std::cout << (list->kind == Kind::sequence ? "[\n" : "(\n");
    std::ranges::for_each(*list->items, print);
    std::cout << (list->kind == Kind::sequence ? "]\n" : ")\n");
    return;
  }
  const pl::Tensor tensor = value.tensor();
  if (!tensor) pl::fail("a result is neither a tensor, a sequence nor an optional");
  const std::string bytes = bytes_of(tensor);
  std::cout << static_cast<int>(tensor.dtype()) << ' ' << bytes.size() << ' ' << pl::joined(tensor.shape(), " ") << '\n'
            << bytes;
}

void list_operators() {
  const pl::OperatorTable table = all_operators();
  for (const pl::OperatorDefinition* op : table.definitions) {
    const pl::Signature& signature = op->signature;
    std::cout << signature.domain << ',' << signature.name << ',' << signature.versions.first << ','
              << signature.versions.last << '\n';
  }
}

void interpret(const std::string& path, char** words) {
  pl::Context context{all_operators()};
  const pl::Module module = read_module(context, path);
  const auto entry = std::ranges::find_if(module.functions(), [&](pl::FunctionId id) { return module[id].is_public; });
  if (entry == module.functions().end()) pl::fail("there is no public function");
  // Each run also tests inference: every value must have its node's type.
  const auto results =
      pl::Interpreter(module, {.check_all_types = true, .doubts = pl::Doubts::resolve}).run(*entry, read_values(words));
  std::ranges::for_each(*results, print);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 2) pl::fail("usage: interpret MODEL [VALUE...] | interpret --operators");
    std::string_view(argv[1]) == "--operators" ? list_operators() : interpret(argv[1], argv + 2);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "interpret: " << error.what() << '\n';
    return 1;
  }
}
