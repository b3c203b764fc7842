// pleat-opt: simplifies an ONNX model.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "operators.hpp"
#include "pleat/core.hpp"
#include "pleat/onnx/save.hpp"
#include "summary.hpp"

namespace pl = pleat;

namespace {

struct Arguments {
  std::string input;
  std::string output;
  std::vector<std::string> passes = {"default"};
  bool fold_all = false;
};

struct NamedPass {
  std::string_view name;
  std::string_view description;
  void (*add_to)(pl::Pipeline&, const pl::FoldWith&);
};

constexpr std::array<NamedPass, 5> named_passes{{
    {"default", "fold, cse and dce together, until nothing changes",
     [](pl::Pipeline& pipeline, const pl::FoldWith& fold) { pipeline.add(pl::fixpoint(fold | pl::cse | pl::dce)); }},
    {"fold", "compute what depends only on constants and known shapes; remove operators that change nothing",
     [](pl::Pipeline& pipeline, const pl::FoldWith& fold) { pipeline.add(fold); }},
    {"cse", "merge equal computations and equal constants",
     [](pl::Pipeline& pipeline, const pl::FoldWith&) { pipeline.add(pl::cse); }},
    {"dce", "remove what no output depends on",
     [](pl::Pipeline& pipeline, const pl::FoldWith&) { pipeline.add(pl::dce); }},
    {"none", "read the model and write it back", [](pl::Pipeline&, const pl::FoldWith&) {}},
}};

void list_passes_and_operators() {
  std::cout << "passes:\n";
  for (const NamedPass& pass : named_passes)
    std::cout << "  " << std::left << std::setw(9) << pass.name << pass.description << '\n';
  std::set<std::string_view> names = {"If"};
  const pl::OperatorTable table = all_operators();
  for (const pl::OperatorDefinition* op : table.definitions) names.insert(op->signature.name);
  std::cout << "operators (others pass through):";
  std::size_t column = SIZE_MAX / 2;
  for (const std::string_view name : names) {
    if (column + name.size() > 100) {
      std::cout << "\n ";
      column = 1;
    }
    std::cout << ' ' << name;
    column += name.size() + 1;
  }
  std::cout << '\n';
}

pl::Pipeline make_pipeline(const Arguments& arguments) {
  const pl::FoldWith fold = pl::Fold::with(arguments.fold_all ? pl::FoldOptions::everything() : pl::FoldOptions{});
  pl::Pipeline pipeline;
  for (const std::string& name : arguments.passes) {
    const auto* pass = std::ranges::find(named_passes, name, &NamedPass::name);
    if (pass == named_passes.end()) {
      pl::fail("there is no pass ", pl::in_quotes(name), "; the passes are ",
               pl::joined(named_passes, ", ", [](const NamedPass& known) { return known.name; }));
    }
    pass->add_to(pipeline, fold);
  }
  return pipeline;
}

void simplify(const Arguments& arguments) {
  const pl::Pipeline pipeline = make_pipeline(arguments);
  const bool round_trip = std::ranges::all_of(arguments.passes, [](const std::string& name) { return name == "none"; });
  pl::Context context{all_operators()};
  pl::Module module = pl::onnx::load(context, arguments.input);
  const Snapshot before{pl::count_operators(module), pl::onnx::source_bytes(module)};
  const pl::Report report = pipeline(module);
  const pl::onnx::Saved saved = pl::onnx::save(module, arguments.output, {.verbatim = round_trip});
  auto operators = pl::count_operators(module);
  if (saved.copies > 0) operators["Identity"] += saved.copies;
  print_summary(std::cout, before, {operators, saved.bytes});
  if (!saved.data_file.empty()) std::cout << "The weights are in " << pl::escaped(saved.data_file.string()) << ".\n";
  if (!report.converged) std::cout << "The limit on rewrites was reached; another run may simplify more.\n";
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app{"Simplifies an ONNX model without changing its results.", "pleat-opt"};
  app.add_option("IN", arguments.input, "The model to read")->required();
  app.add_option("-o,--output", arguments.output, "The model to write; it may be IN")->required()->type_name("OUT");
  app.add_option("--passes", arguments.passes, "The passes to run, in order (see --list); none is a round trip")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("a,b");
  app.add_flag("--fold-all", arguments.fold_all, "Fold without a growth or work budget, quantized weights too");
  app.add_flag_callback(
      "--list",
      [] {
        list_passes_and_operators();
        throw CLI::Success();
      },
      "List the passes and the known operators");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    pl::fail(error.what(), " (see --help)");
  }
  simplify(arguments);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  // Past a limit on file size the write then fails like any other, and its temporary file is removed.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "pleat-opt: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "pleat-opt: " << error.what() << '\n';
  }
  return 1;
}
