#include "specialize.hpp"

#include "files.hpp"
#include "pleat/rules/bind.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/select_results.hpp"

namespace pl = pleat;

namespace {

pl::SymbolBinding read_dim(const std::string& argument) {
  const std::size_t equals = argument.rfind('=');
  std::int64_t size = 0;
  const char* const end = argument.data() + argument.size();
  const auto [stop, problem] = std::from_chars(argument.data() + equals + 1, end, size);
  if (equals == std::string::npos || problem != std::errc() || stop != end) {
    pl::fail("--dim takes NAME=SIZE, such as batch=1, and not ", pl::in_quotes(argument));
  }
  return {argument.substr(0, equals), size};
}

// A node that inference accepted before, that rejects its operands now, and that runs on every input.
void require_runnable(const pl::Module& module, const pl::HashSet<pl::NodeId>& unchecked_before) {
  for (const pl::NodeId id : module.nodes(module[entry_of(module)].body)) {
    if (!module[id].unchecked || unchecked_before.contains(id)) continue;
    pl::fail("with these values the model cannot run: ", pl::escaped(pl::operator_name(module, id)), " ",
             pl::in_quotes(module[id].name), ": ",
             pl::infer_type(module, module[id].kind, module.operands(id)).reason());
  }
}

}  // namespace

pl::FunctionId entry_of(const pl::Module& module) {
  pl::FunctionIds entries = module.functions();
  std::erase_if(entries, [&](pl::FunctionId id) { return !module[id].is_public || !module[id].body; });
  const pl::FunctionId entry = entries.size() == 1 ? entries.front() : pl::function_named(module, "main");
  if (!module[entry].body) pl::fail("main is not a graph function");
  return entry;
}

std::pair<std::string, pl::Tensor> read_named_tensor(const pl::Module& module, const std::string& argument) {
  std::size_t equals = argument.find('=');
  if (equals == std::string::npos) pl::fail("expected NAME=FILE, but found ", pl::in_quotes(argument));
  for (const pl::NodeId input : module.parameters(module[entry_of(module)].body)) {
    if (argument.starts_with(pl::str(module[input].name, '='))) equals = std::max(equals, module[input].name.size());
  }
  return {argument.substr(0, equals), read_tensor(argument.substr(equals + 1))};
}

void specialize(pl::Module& module, const Specialization& wanted) {
  if (wanted.dims.empty() && wanted.inputs.empty() && !wanted.freeze_defaults && wanted.outputs.empty()) return;
  const std::string entry = pl::qualified_name(module[entry_of(module)]);
  std::vector<pl::SymbolBinding> dims;
  std::ranges::transform(wanted.dims, std::back_inserter(dims), read_dim);
  std::vector<pl::ParameterBinding> inputs;
  for (const std::string& argument : wanted.inputs) {
    auto [name, tensor] = read_named_tensor(module, argument);
    inputs.push_back({std::move(name), std::move(tensor)});
  }
  pl::HashSet<pl::NodeId> unchecked;
  for_each_node(module, [&](pl::NodeId id) {
    if (module[id].unchecked) unchecked.insert(id);
  });

  pl::Pipeline pipeline;
  if (!wanted.outputs.empty()) pipeline.add(pl::select_results(wanted.outputs, entry) | pl::dce);
  if (!dims.empty()) pipeline.add(pl::bind_dims(std::move(dims), entry));
  if (!inputs.empty()) pipeline.add(pl::bind_params(std::move(inputs), entry));
  if (wanted.freeze_defaults) pipeline.add(pl::freeze_defaults(entry));
  pipeline(module);
  require_runnable(module, unchecked);
}

std::size_t count_defaults(const pl::Module& module) {
  std::size_t count = 0;
  for (const pl::FunctionId id : module.functions()) {
    for (const pl::NodeId input :
         module[id].is_public&& module[id].body ? module.parameters(module[id].body) : pl::NodeIds()) {
      if (module[input].as<pl::Parameter>()->default_value && !module[input].pinned) ++count;
    }
  }
  return count;
}
