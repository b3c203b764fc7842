// pleat-opt: simplifies an ONNX model or a .pleat module.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "check.hpp"
#include "explain.hpp"
#include "files.hpp"
#include "operators.hpp"
#include "passes.hpp"
#include "phases.hpp"
#include "specialize.hpp"

namespace pl = pleat;

namespace {

int usable_cores() { return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 16U)); }

struct Arguments {
  std::string input;
  std::string output;
  Specialization specialization;
  PassOptions passes;
  CheckOptions check;
  int threads = usable_cores();
  bool stats = false;
};

void list_operators() {
  std::set<std::string> names = {"If"};
  const pl::OperatorTable table = all_operators();
  for (const pl::OperatorDefinition* op : table.definitions)
    names.insert(pl::qualified_name(op->signature.domain, op->signature.name, ""));
  std::cout << "operators (others pass through):";
  std::size_t column = SIZE_MAX / 2;
  for (const std::string& name : names) {
    if (column + name.size() > 100) {
      std::cout << "\n ";
      column = 1;
    }
    std::cout << ' ' << name;
    column += name.size() + 1;
  }
  std::cout << '\n';
}

[[noreturn]] void simplify(const Arguments& arguments) {
  Phases phases;
  // Old exporters list every weight as an input.
  constexpr std::size_t many_defaults = 8;
  const pl::Pipeline pipeline = make_pipeline(arguments.passes);
  const bool round_trip =
      std::ranges::all_of(arguments.passes.passes, [](const std::string& name) { return name == "none"; });
  pl::Context context{all_operators()};
  if (arguments.passes.exact) context.set_exact();
  pl::Module module = phases.run("reading", [&] { return read_module(context, arguments.input); });
  const Snapshot before = snapshot_of(module, arguments.input);
  phases.run("specializing", [&] { specialize(module, arguments.specialization); });
  const auto original = arguments.check.enabled ? std::optional(module) : std::nullopt;
  const pl::Report report = phases.run("simplifying", [&] { return pipeline(module); });
  if (original) phases.run("checking", [&] { check(*original, module, arguments.check, std::cout); });
  const WriteOptions writing{round_trip, arguments.threads, std::bind_front(&Phases::advance, &phases)};
  print_summary(std::cout, before,
                phases.run("writing", [&] { return write_module(module, arguments.output, writing); }));
  if (arguments.passes.explain) print_explanation(std::cout, module, report);
  print_spent_budget(std::cout, report);
  if (!report.converged) std::cout << "The limit on rewrites was reached; another run may simplify more.\n";
  if (const std::size_t defaults = count_defaults(module); defaults >= many_defaults && !round_trip) {
    std::cout << defaults
              << " weights are also inputs, so they were not folded. If no caller sets them, add --freeze-defaults.\n";
  }
  if (arguments.stats) phases.print(std::cout);
  // Freeing a large module piece by piece would only cost time.
  std::exit(0);
}

// An option that takes one word each time, so that it cannot swallow IN.
CLI::Option* add_list(CLI::App& app, const char* name, std::vector<std::string>& items, const char* form,
                      const char* help) {
  return app.add_option(name, items, help)->allow_extra_args(false)->type_name(form);
}

void add_options(CLI::App& app, Specialization& wanted) {
  add_list(app, "--dim", wanted.dims, "NAME=SIZE", "Fix a named dim of the inputs")->delimiter(',');
  add_list(app, "--bind", wanted.inputs, "NAME=FILE", "Make an input the constant in a .npy or .pb file");
  app.add_flag("--freeze-defaults", wanted.freeze_defaults, "Make the initializers that are also inputs constants");
  add_list(app, "--outputs", wanted.outputs, "a,b", "Return these outputs or inner values instead")->delimiter(',');
}

void add_options(CLI::App& app, PassOptions& options) {
  add_list(app, "--passes", options.passes, "a,b", "The passes to run, in order (see --list); none is a round trip")
      ->delimiter(',');
  add_list(app, "--skip", options.skipped, "a,b", "Leave out these rules (see --list)")->delimiter(',');
  add_list(app, "--keep", options.kept, "a,b", "Keep the values of these names as they are")->delimiter(',');
  add_list(app, "--assume", options.facts, "FACT", "Rely on a fact about a dim, such as 'seq>=1' or 'height%32==0'")
      ->delimiter(',');
  app.add_flag("--exact", options.exact, "Merge no constants into weights; let a computed 0 in a Reshape copy a size");
  auto* all =
      app.add_flag("--fold-all", options.fold_all, "Fold without a growth or work budget, quantized weights too");
  app.add_option("--max-growth", options.growth_percent, "Let the model grow by this much, plus 1 KiB (default 5)")
      ->type_name("PERCENT")
      ->check(CLI::Range(0, 1'000'000'000).description(""))
      ->excludes(all);
  app.add_flag("--explain", options.explain, "Say which rules fired, and why a node was not folded");
}

void add_options(CLI::App& app, CheckOptions& options) {
  CLI::Option* flag =
      app.add_flag("--check", options.enabled, "Run the model before and after, and write nothing if they disagree");
  add_list(app, "--input", options.inputs, "NAME=FILE", "Check with this .npy or .pb file as an input")->needs(flag);
  app.add_option("--tolerance", options.tolerance, "The relative difference that --check allows; by default 0.001")
      ->check(CLI::Range(0.0, 1.0))
      ->needs(flag);
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app{"Simplifies an ONNX model without changing its results.", "pleat-opt"};
  app.add_option("IN", arguments.input, "The model to read: ONNX, or .pleat text")->required();
  app.add_option("-o,--output", arguments.output, "The file to write: ONNX, .pleat text or Graphviz .dot; it may be IN")
      ->required()
      ->type_name("OUT");
  add_options(app, arguments.specialization);
  add_options(app, arguments.passes);
  add_options(app, arguments.check);
  app.add_option("--threads", arguments.threads, "Write with this many threads; by default one for each core, up to 16")
      ->type_name("COUNT")
      ->check(CLI::Range(1, 1024).description(""));
  app.add_flag("--stats", arguments.stats, "Print the time of each phase");
  app.add_flag_callback(
      "--list",
      [] {
        list_passes(std::cout);
        list_operators();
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
