#include "passes.hpp"

#include <iomanip>
#include <ostream>

#include "facts.hpp"
#include "pleat/ops/rewrites.hpp"
#include "pleat/rules/protect.hpp"
#include "specialize.hpp"

namespace pl = pleat;

namespace {

pl::FoldOptions fold_options(const PassOptions& options) {
  return options.fold_all ? pl::FoldOptions::everything() : pl::FoldOptions{.growth_percent = options.growth_percent};
}

std::vector<std::string> rule_names() {
  pl::RuleTable table;
  (pl::fold | pl::cse | pl::dce | pl::onnx::peepholes).install(table);
  std::vector<std::string> names = table.names();
  names.insert(names.begin(), {"inline", "keep-rounding"});
  return names;
}

void add_default(pl::Pipeline& pipeline, const PassOptions& options) {
  pipeline.add(pl::onnx::simplify(fold_options(options), options.skipped));
}

void add_peepholes(pl::Pipeline& pipeline, const PassOptions& options) {
  pipeline.add(pl::skipping(options.skipped, pl::onnx::Peepholes::with(growth_of(fold_options(options)))));
}

template <const auto& Pass>
void add(pl::Pipeline& pipeline, const PassOptions& /*options*/) {
  pipeline.add(Pass);
}

struct NamedPass {
  std::string_view name;
  std::string_view description;
  void (*add_to)(pl::Pipeline&, const PassOptions&);
};

constexpr auto named_passes = std::to_array<NamedPass>({
    {"default", "inline within the growth budget; then fold, cse, peepholes and dce together, until nothing changes",
     add_default},
    {"inline", "replace each call of a local function by its body, whatever that adds", add<pl::inline_private>},
    {"fold", "compute what depends only on constants and known shapes; remove operators that change nothing",
     [](pl::Pipeline& pipeline, const PassOptions& options) { pipeline.add(pl::Fold::with(fold_options(options))); }},
    {"peepholes", "apply the rules below, each of which rewrites a few neighbouring nodes", add_peepholes},
    {"canonicalize", "remove aliases, projections of known tuples and casts that provably pass", add<pl::canonicalize>},
    {"cse", "merge equal computations and equal constants", add<pl::cse>},
    {"dce", "remove the values and functions that no output depends on", add<pl::dce>},
    {"none", "read the model and write it back", [](pl::Pipeline&, const PassOptions&) {}},
});

// Runs passes under what the options say of the model's own function, which is known only once there is a module.
struct OnEntry : pl::Pass<OnEntry> {
  std::vector<std::string> kept;
  std::vector<pl::Assumption> facts;
  pl::Pipeline passes;

  void run(pl::Rewriter& rewriter) const {
    const std::string entry = pl::qualified_name(rewriter.module()[entry_of(rewriter.module())]);
    (pl::protect(kept, entry) | pl::assuming(facts, passes, entry)).run(rewriter);
  }
};

}  // namespace

pl::Pipeline make_pipeline(const PassOptions& options) {
  const std::vector<std::string> rules = options.skipped.empty() ? std::vector<std::string>() : rule_names();
  for (const std::string& name : options.skipped) {
    if (std::ranges::count(rules, name) == 0) pl::fail("there is no rule ", pl::in_quotes(name), " (see --list)");
  }
  std::vector<pl::Assumption> facts;
  std::ranges::transform(options.facts, std::back_inserter(facts), read_fact);
  pl::Pipeline pipeline;
  for (const std::string& name : options.passes) {
    const auto* pass = std::ranges::find(named_passes, name, &NamedPass::name);
    if (pass == named_passes.end()) {
      pl::fail("there is no pass ", pl::in_quotes(name), "; the passes are ",
               pl::joined(named_passes, ", ", std::mem_fn(&NamedPass::name)));
    }
    pass->add_to(pipeline, options);
  }
  if (facts.empty() && options.kept.empty()) return pipeline;
  pl::Pipeline framed;
  framed.add(OnEntry{{}, options.kept, std::move(facts), std::move(pipeline)});
  return framed;
}

void list_passes(std::ostream& out) {
  out << "passes:\n";
  for (const NamedPass& pass : named_passes)
    out << "  " << std::left << std::setw(14) << pass.name << pass.description << '\n';
  out << "rules (for --skip):\n";
  for (const std::string& name : rule_names()) out << "  " << name << '\n';
}
