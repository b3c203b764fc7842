// Times each public entry point on ONNX models, in nanoseconds a node. usage: entry-point-benchmark MODEL...
#include <ctime>
#include <iostream>

#include "operators.hpp"
#include "pleat/onnx.hpp"

namespace pl = pleat;

namespace {

struct Subject {
  std::filesystem::path path;
  pl::Module module;
  std::string text;
};

struct EntryPoint {
  std::string_view name;
  // Returns something that depends on its work.
  std::function<std::size_t(Subject&)> run;
};

template <class Pass>
EntryPoint of_pass(std::string_view name, const Pass& pass) {
  return {name, [pass](Subject& subject) { return pl::to_index(pass(subject.module).bytes_after); }};
}

// `analysis(const Fragment&)` gives a number for each function.
template <class Analysis>
EntryPoint of_analysis(std::string_view name, Analysis analysis) {
  return {name, [analysis](Subject& subject) {
            std::size_t total = 0;
            for (const pl::FunctionId id : subject.module.functions())
              total += analysis(pl::Fragment(subject.module, id));
            return total;
          }};
}

std::vector<EntryPoint> entry_points() {
  using Code = const pl::Fragment&;
  return {
      {"load", [](Subject& s) { return pl::onnx::load(s.module.context(), s.path).node_limit(); }},
      {"save", [](Subject& s) { return pl::to_index(pl::onnx::save(s.module, "/dev/null").bytes); }},
      {"parse_text", [](Subject& s) { return pl::parse_text(s.module.context(), s.text)->node_limit(); }},
      {"to_text", [](Subject& s) { return to_text(s.module).size(); }},
      {"to_graphviz", [](Subject& s) { return to_graphviz(s.module).size(); }},
      {"copying a module", [](Subject& s) { return pl::Module(s.module).node_limit(); }},
      {"find_defect", [](Subject& s) { return find_defect(s.module).has_value(); }},
      {"structurally_equal", [](Subject& s) { return structurally_equal(s.module, s.module); }},
      {"structural_hash", [](Subject& s) { return structural_hash(s.module); }},
      {"count_operators", [](Subject& s) { return count_operators(s.module).size(); }},
      {"recursive_groups", [](Subject& s) { return recursive_groups(s.module).size(); }},
      of_analysis("variables_of", [](Code code) { return variables_of(code).all.size(); }),
      of_analysis("used_variables", [](Code code) { return used_variables(code).size(); }),
      of_analysis("plain_bindings", [](Code code) { return plain_bindings(code).size(); }),
      of_analysis("bindings_by_name", [](Code code) { return bindings_by_name(code).size(); }),
      of_analysis("uses_of", [](Code code) { return uses_of(code).users.size(); }),
      of_analysis("captures_of", [](Code code) { return captures_of(code).size(); }),
      of_analysis("defined_symbols", [](Code code) { return defined_symbols(code).size(); }),
      of_analysis("find_impure_call", [](Code code) { return find_impure_call(code).index; }),
      of_analysis("computable_at_compile_time",
                  [](Code code) {
                    const pl::Module& module = code.module();
                    return computable_at_compile_time(module, module[module.region_of(code.first())].function).size();
                  }),
      of_pass("fold", pl::fold),
      of_pass("cse", pl::cse),
      of_pass("dce", pl::dce),
      of_pass("canonicalize", pl::canonicalize),
      of_pass("inline_private", pl::inline_private),
      of_pass("bind_dims", pl::bind_dims({{"n", 2}})),
      of_pass("bind_params", pl::bind_params({{"c", pl::Tensor::scalar(true)}})),
      of_pass("onnx::peepholes", pl::onnx::peepholes),
      of_pass("onnx::simplify", pl::onnx::simplify()),
  };
}

// The least of three runs, each on a fresh copy of the module.
std::int64_t nanoseconds_a_node(const EntryPoint& entry, const Subject& original) {
  std::clock_t least = std::numeric_limits<std::clock_t>::max();
  for (int run = 0; run < 3; ++run) {
    Subject subject = original;
    const std::clock_t before = std::clock();
    entry.run(subject);
    least = std::min(least, std::clock() - before);
  }
  return least * (1'000'000'000 / CLOCKS_PER_SEC) / original.module.node_count();
}

}  // namespace

int main(int argc, char** argv) try {
  pl::Context context{all_operators()};
  std::vector<Subject> subjects;
  std::cout << "| Entry point |";
  for (const char* path : std::span(argv + 1, argv + argc)) {
    const pl::Module module = pl::onnx::load(context, path);
    subjects.push_back({path, module, to_text(module)});
    std::cout << ' ' << subjects.back().path.stem().string() << " |";
  }
  for (const EntryPoint& entry : entry_points()) {
    std::cout << "\n| " << entry.name << " |";
    for (const Subject& subject : subjects)
      std::cout << ' ' << nanoseconds_a_node(entry, subject) << " |" << std::flush;
  }
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
