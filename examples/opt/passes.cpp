#include "passes.hpp"

#include <iomanip>
#include <ostream>

#include "pleat/rules/cse.hpp"
#include "pleat/rules/fold.hpp"
#include "pleat/rules/inline.hpp"

namespace pl = pleat;

namespace {

pl::FoldWith fold_under(const PassOptions& options) {
  return pl::Fold::with(options.fold_all ? pl::FoldOptions::everything() : pl::FoldOptions{});
}

void add_default(pl::Pipeline& pipeline, const PassOptions& options) {
  const auto growth = options.fold_all ? std::nullopt : std::optional(pl::GrowthBudget{});
  pipeline.add(pl::InlinePrivate::with({.growth = growth}));
  pipeline.add(pl::fixpoint(fold_under(options) | pl::cse | pl::dce));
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
    {"default", "inline within the growth budget; then fold, cse and dce together, until nothing changes", add_default},
    {"inline", "replace each call of a local function by its body, whatever that adds", add<pl::inline_private>},
    {"fold", "compute what depends only on constants and known shapes; remove operators that change nothing",
     [](pl::Pipeline& pipeline, const PassOptions& options) { pipeline.add(fold_under(options)); }},
    {"canonicalize", "remove aliases, projections of known tuples and casts that provably pass", add<pl::canonicalize>},
    {"cse", "merge equal computations and equal constants", add<pl::cse>},
    {"dce", "remove the values and functions that no output depends on", add<pl::dce>},
    {"none", "read the model and write it back", [](pl::Pipeline&, const PassOptions&) {}},
});

}  // namespace

pl::Pipeline make_pipeline(const PassOptions& options) {
  pl::Pipeline pipeline;
  for (const std::string& name : options.passes) {
    const auto* pass = std::ranges::find(named_passes, name, &NamedPass::name);
    if (pass == named_passes.end()) {
      pl::fail("there is no pass ", pl::in_quotes(name), "; the passes are ",
               pl::joined(named_passes, ", ", std::mem_fn(&NamedPass::name)));
    }
    pass->add_to(pipeline, options);
  }
  return pipeline;
}

void list_passes(std::ostream& out) {
  out << "passes:\n";
  for (const NamedPass& pass : named_passes)
    out << "  " << std::left << std::setw(14) << pass.name << pass.description << '\n';
}
