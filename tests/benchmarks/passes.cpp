// Answers passes.py and analyses.py in JSON. usage: pass-benchmark time|time-cold|analyze|types FILE
#include <ctime>
#include <fstream>
#include <iostream>
#include <sstream>

#include "operators.hpp"
#include "pleat/core.hpp"

namespace pl = pleat;

namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

std::string object(const Fields& fields) {
  return "{" +
         pl::joined(fields, ",", [](const auto& field) { return pl::in_quotes(field.first) + ":" + field.second; }) +
         "}";
}

template <class Items, class Show>
std::string array(const Items& items, Show show) {
  return "[" + pl::joined(items, ",", show) + "]";
}

// The least processor time of several runs, each on a module that has just been read into a context of its own.
// Writing to `ballast` first pushes the module out of the caches.
template <class Action>
std::string least_seconds_after(std::vector<char>& ballast, const std::string& text, const Action& action) {
  double least = INFINITY;
  for (int run = 0, start = static_cast<int>(std::clock()); run < 3 || std::clock() - start < CLOCKS_PER_SEC / 2;
       ++run) {
    pl::Context context{all_operators()};
    pl::Module module = std::move(*pl::parse_text(context, text));
    for (std::size_t i = 0; i < ballast.size(); i += 64) ++ballast[i];
    const std::clock_t before = std::clock();
    action(module);
    least = std::min(least, static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
  }
  return pl::str(least);
}

template <std::size_t BallastBytes>
std::string time_passes(const std::string& text) {
  std::vector<char> ballast(BallastBytes);
  const auto least_seconds = [&](const auto& action) { return least_seconds_after(ballast, text, action); };
  return object(
      {{"fold", least_seconds(pl::fold)},
       {"inline", least_seconds(pl::inline_private)},
       {"bind", least_seconds(pl::bind_params({{"w", pl::Tensor::vector<float>({1, 1, 1, 1})}}))},
       {"dce", least_seconds(pl::dce)},
       {"verify", least_seconds([](pl::Module& module) { pl::verify(module); })},
       {"pipeline", least_seconds(pl::inline_private | pl::fixpoint(pl::fold | pl::cse | pl::dce))},
       {"print", least_seconds(pl::to_text)},
       {"parse", least_seconds([&](pl::Module& module) { return *pl::parse_text(module.context(), text); })}});
}

struct Namer {
  const pl::Module& module;

  std::string name(pl::NodeId id) const { return std::string(module[id].name); }
  std::string name(pl::FunctionId id) const { return module[id].name; }
  static std::string name(const pl::Atom* symbol) { return symbol->name; }
  std::string name(const pl::Variable& variable) const {
    return pl::visit(variable, [&](auto either) { return name(either); });
  }
  template <class Value>
  static std::string name(const std::pair<const std::string_view, Value>& entry) {
    return std::string(entry.first);
  }

  template <class Items>
  std::string operator()(const Items& items, bool sorted = false) const {
    std::vector<std::string> names(items.size());
    std::ranges::transform(items, names.begin(), [&](const auto& item) { return name(item); });
    if (sorted) std::ranges::sort(names);
    return array(names, pl::in_quotes);
  }
};

std::string analyze_function(const pl::Module& module, pl::FunctionId id) {
  const Namer names{module};
  const pl::Fragment whole(module, id);
  const pl::Fragment body(module, module.next(module.parameters(module[id].body).back()), module[module[id].body].last);
  const auto users = [&](const pl::Fragment& block) {
    Fields fields;
    for (const auto& [variable, bindings] : uses_of(block).users)
      fields.emplace_back(names.name(variable), names(bindings));
    return object(fields);
  };
  pl::Module cleaned = module;
  pl::remove_unused(cleaned, id);
  return object({{"A1 bound", names(variables_of(whole).bound)},
                 {"A1 free in the body", names(variables_of(body).free)},
                 {"A1 all", names(variables_of(whole).all)},
                 {"A2 globals", names(globals_in(whole))},
                 {"A2 used", names(used_variables(whole), true)},
                 {"A3 values", names(plain_bindings(whole), true)},
                 {"A4 names", names(bindings_by_name(whole), true)},
                 {"A5 users", array(dataflow_blocks(whole), users)},
                 {"A7 impure", find_impure_call(whole) ? "true" : "false"},
                 {"A8 computable", names(computable_at_compile_time(module, id), true)},
                 {"S5 defined", names(defined_symbols(whole), true)},
                 {"S5 free in the body", names(free_symbols(body), true)},
                 {"D5 left", names(pl::variables_of({cleaned, id}).bound)}});
}

std::string analyze(const std::string& text) {
  pl::Context context{all_operators()};
  const pl::Module module = std::move(*pl::parse_text(context, text));
  Fields fields = {{"groups", array(recursive_groups(module), Namer{module})}};
  for (const pl::FunctionId id : module.functions()) fields.emplace_back(module[id].name, analyze_function(module, id));
  return object(fields);
}

// A type in an answer is its line in `text`, or -1.
std::string relate_types(const std::string& text) {
  pl::Context context;
  pl::TypeTable& table = context.types();
  const pl::Symbols known = pl::symbols_in(*pl::parse_type(context, "f32[n,m]"));
  std::vector<pl::Type> types;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) types.push_back(*pl::parse_type(context, line, known));
  const auto line_of = [&](pl::Type type) {
    return std::ranges::count(types, type) > 0 ? std::ranges::find(types, type) - types.begin() : -1;
  };
  const auto pairwise = [&](auto answer) {
    return array(types, [&](pl::Type a) { return array(types, [&](pl::Type b) { return answer(a, b); }); });
  };
  const pl::Module none(context);
  return object(
      {{"symbols", array(types, [&](pl::Type type) { return Namer{none}(symbols_in(type)); })},
       {"definable", array(types, [&](pl::Type type) { return Namer{none}(definable_symbols_in(type)); })},
       {"nonnegative", array(types, [](pl::Type type) { return nonnegative_expressions(type).size(); })},
       {"erased", array(types, [&](pl::Type type) { return line_of(erase_to_well_defined(table, type)); })},
       {"coverage", pairwise([&](pl::Type a, pl::Type b) { return static_cast<int>(coverage(table, a, b)); })},
       {"joins", pairwise([&](pl::Type a, pl::Type b) { return line_of(common_base(table, a, b)); })}});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) pl::fail("usage: pass-benchmark time|time-cold|analyze|types FILE");
  std::ostringstream text;
  text << std::ifstream(argv[2]).rdbuf();
  const std::string_view mode = argv[1];
  const auto answer = mode == "time"        ? time_passes<0>
                      : mode == "time-cold" ? time_passes<std::size_t{64} << 20>
                      : mode == "analyze"   ? analyze
                                            : relate_types;
  std::cout << answer(text.str()) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
