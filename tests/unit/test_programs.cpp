// On random programs, every pass and every sequence of passes keeps the results and the order of effects.
// PLEAT_PROGRAMS says how many programs to try, and PLEAT_FIRST_SEED where to start.
#include "program_generator.hpp"
#include "text_fixture.hpp"

namespace {

std::uint32_t setting(const char* name, std::uint32_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<std::uint32_t>(std::stoul(text)) : otherwise;
}

// One program with its arguments.
class Trial {
 public:
  static constexpr std::size_t step_count = 11;

  explicit Trial(std::uint32_t seed) : random_(seed), generator_(seed), source_(generator_.write()) {
    context_.add_external("same", [](pl::Span<pl::Value> arguments) { return arguments.front(); });
    context_.add_external("log", [this](pl::Span<pl::Value> arguments) {
      log_ += pl::joined(arguments, " ", show) + ";";
      return numbers({}, pl::to_signed(log_.size() % 5));
    });
    for (const char* name : {"x", "y"})
      arguments_[name] = numbers({pl::to_signed(random_() % 4)}, pl::to_signed(random_() % 7) - 3);
    arguments_["c"] = pl::Tensor::scalar(random_() % 2 == 0);
  }

  // What is wrong, or nothing. `changes` counts how often each step changed the module.
  std::string run(std::array<int, step_count>& changes) {
    const auto original = pl::parse_text(context_, source_);
    if (!original) return original.reason() + "\n" + source_;
    const std::string expected = behaviour(*original);
    if (expected.starts_with("failed")) return expected + "\n" + source_;
    for (std::size_t first = 0; first < step_count + 2; ++first) {
      pl::Module module = *original;
      for (std::size_t left = first < step_count ? 1 : 5; left > 0; --left) {
        const std::size_t step = first < step_count ? first : random_() % step_count;
        const pl::Module before = module;
        std::string problem = error_of([&] {
          changes[step] += take(step, module) ? 1 : 0;
          pl::verify(module);
        });
        if (const std::string got = problem.empty() ? behaviour(module) : expected; got != expected)
          problem = pl::str(got, "\ninstead of\n", expected);
        if (!problem.empty())
          return pl::str("step ", step, ": ", problem, "\nbefore:\n", to_string(before), "\nafter:\n",
                         to_string(module));
      }
    }
    return {};
  }

 private:
  pl::Tensor numbers(pl::Span<std::int64_t> shape, std::int64_t first) const {
    pl::NewTensor tensor(generator_.dtype() == "f32" ? DType::f32 : DType::i64, shape);
    const auto fill = [&]<class T>(T start) { std::iota(tensor.data<T>(), tensor.data<T>() + tensor.count(), start); };
    tensor.dtype() == DType::f32 ? fill(static_cast<float>(first)) : fill(first);
    return tensor;
  }

  static pl::NodeIds inputs_of(const pl::Module& module) { return module.parameters(module[module.find("main")].body); }

  std::string behaviour(const pl::Module& module) {
    pl::Values values;
    for (const NodeId input : inputs_of(module)) values.emplace_back(arguments_.at(std::string(module[input].name)));
    log_.clear();
    const auto results = pl::Interpreter(module, {.check_all_types = true}).run(module.find("main"), values);
    return results ? pl::joined(*results, ", ", show) + " after " + log_ : "failed: " + results.reason();
  }

  // Says whether the module changed.
  bool take(std::size_t step, pl::Module& module) {
    const pl::NodeIds inputs = inputs_of(module);
    const pl::Node input = inputs.empty() ? pl::Node() : module[inputs[random_() % inputs.size()]];
    const pl::Atom* symbol = input.type[0].symbol();
    const pl::Tensor value = inputs.empty() ? pl::Tensor() : arguments_.at(std::string(input.name));
    switch (step) {
      case 0: return pl::fold(module).modified;
      case 1: return pl::cse(module).modified;
      case 2: return pl::dce(module).modified;
      case 3: return pl::remove_unused(module).modified;
      case 4: return pl::canonicalize(module).modified;
      case 5: return pl::inline_private(module).modified;
      case 6: return pl::inline_functions(some_functions(module))(module).modified;
      case 7: return symbol != nullptr && pl::bind_dims({{symbol->alone, value.count()}})(module);
      case 8: return value && pl::bind_params({{std::string(input.name), value}})(module);
      case 9:
        return (pl::inline_private | pl::fixpoint(pl::fold | pl::canonicalize | pl::cse | pl::dce))(module).modified;
      default: break;
    }
    pl::Module read = std::move(*pl::parse_text(context_, to_text(module)));
    if (!structurally_equal(read, module) || structural_hash(read) != structural_hash(module))
      pl::fail("it reads back as\n", to_string(read));
    module = std::move(read);
    return true;
  }

  std::vector<pl::FunctionKey> some_functions(const pl::Module& module) {
    std::vector<pl::FunctionKey> keys;
    for (const std::string& name : generator_.plain_functions) {
      if (module.find(name) && random_() % 3 > 0) keys.emplace_back(name);
    }
    return keys;
  }

  std::mt19937 random_;
  ProgramGenerator generator_;
  std::string source_;
  pl::Context context_{all_operators()};
  std::map<std::string, pl::Tensor> arguments_;
  std::string log_;
};

}  // namespace

TEST_CASE("random programs stay well formed and keep their results and effects") {
  const std::uint32_t first = setting("PLEAT_FIRST_SEED", 0);
  const std::uint32_t count = setting("PLEAT_PROGRAMS", 150);
  std::array<int, Trial::step_count> changes{};
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    const std::string problem = Trial(seed).run(changes);
    CHECK_MESSAGE(problem.empty(), "seed ", seed, ": ", problem);
  }
  // A pass that found nothing to do would prove nothing.
  CHECK(std::ranges::min(changes) >= static_cast<int>(count / 10));
}
