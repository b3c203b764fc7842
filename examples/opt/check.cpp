#include "check.hpp"

#include <iomanip>
#include <sstream>

#include "check_inputs.hpp"
#include "pleat/eval/interpreter.hpp"
#include "specialize.hpp"

namespace pl = pleat;

namespace {

// Tried in order until enough of them have run. The later ones are for models that need equal sizes, or large images.
constexpr auto size_plans = std::to_array<Sizes>({
    {.first = 1, .other = 1},
    {.first = 2, .other = 5, .step = 2},
    {.first = 3, .other = 16, .step = 8},
    {.first = 2, .other = 4},
    {.first = 2, .other = 3, .empties_caches = true},
    {.first = 1, .other = 8, .empties_caches = true},
    {.first = 1, .other = 64, .step = 32},
    {.first = 2, .other = 128},
    {.first = 1, .other = 224},
    {.first = 1, .other = 512},
});
constexpr int wanted_runs = 3;

// Raises an error if two runs of the same model could differ, or none is possible.
void require_repeatable(const pl::Module& module) {
  for_each_node(module, [&](pl::NodeId id) {
    const auto* call = module[id].as<pl::Call>();
    const pl::OperatorDefinition* op = call != nullptr ? call->op->definition : nullptr;
    if (call == nullptr || (op != nullptr && (op->evaluate != nullptr || op->execute != nullptr))) return;
    pl::fail("--check cannot run this model: ", pl::escaped(pl::operator_name(module, id)),
             op == nullptr                                ? " is an unknown operator"
             : op->signature.effect == pl::Effect::random ? " draws random numbers"
                                                          : " has no kernel",
             ". Nothing was written; --outputs can select a part without it");
  });
}

double default_tolerance(const pl::Module& module) {
  double tolerance = 1e-3;
  for_each_node(module, [&](pl::NodeId id) {
    const pl::DType dtype = module[id].as<pl::Call>() != nullptr ? module[id].type.dtype() : pl::DType::unknown;
    tolerance = std::max(tolerance, dtype == pl::DType::bf16 ? 1e-1 : dtype == pl::DType::f16 ? 2e-2 : 0);
  });
  return tolerance;
}

// A drawn input may keep a loop running for ever.
std::int64_t work_budget(const pl::Module& module) {
  if (!pl::count_operators(module).contains("Loop")) return INT64_MAX;
  return (std::int64_t{1} << 30) + 16384 * module.bytes();
}

class Checker {
 public:
  Checker(const pl::Module& before, const pl::Module& after, const CheckOptions& options, std::ostream& out)
      : before_(before),
        after_(after),
        inputs_(before.parameters(before[entry_of(before)].body)),
        given_(inputs_.size()),
        tolerance_(options.tolerance ? *options.tolerance : default_tolerance(before)),
        out_(out) {
    for (const std::string& argument : options.inputs) give(argument);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const bool takes_default = !options.inputs.empty() && before_[inputs_[i]].as<pl::Parameter>()->default_value;
      if (takes_default && !given_[i]) given_[i] = before_[inputs_[i]].as<pl::Parameter>()->default_value;
      is_all_given_ = is_all_given_ && given_[i];
    }
    budget_ = is_all_given_ ? INT64_MAX : work_budget(before);
  }

  void run() {
    for (const Sizes& sizes : size_plans) {
      try_sizes(sizes);
      if (informative_runs_ == wanted_runs || is_all_given_ || exhausted_ > 1) break;
    }
    if (runs_ == 0) {
      pl::fail("--check could not run the original model, so nothing was written",
               is_all_given_ ? "" : ". Give it inputs with --input NAME=FILE");
    }
    out_ << "check: the results agree in " << runs_ << (runs_ == 1 ? " run" : " runs") << "; the largest difference is "
         << std::setprecision(3) << largest_ << '\n';
    if (informative_runs_ == 0) out_ << "check: no output held a finite element, so this shows little\n";
  }

 private:
  void give(const std::string& argument) {
    const auto [name, tensor] = read_named_tensor(before_, argument);
    std::vector<std::string> names;
    for (const pl::NodeId input : inputs_) names.emplace_back(before_[input].name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) pl::fail_unknown("input", name, names);
    pl::Value& value = given_[pl::to_index(found - names.begin())];
    if (value) pl::fail("the input ", pl::in_quotes(name), " is given twice");
    value = tensor;
  }

  // Falls back on tamer elements while the original fails, or gives nothing to compare.
  void try_sizes(const Sizes& sizes) {
    std::string label;
    std::string verdict;
    bool has_run = false;
    // One run is on positive numbers, which get past roots and logarithms.
    const Elements first = runs_ == 2 ? Elements::positive : Elements::any;
    for (int kind = static_cast<int>(first); kind <= static_cast<int>(Elements::ones); ++kind) {
      const auto arguments = InputSampler(before_, inputs_, given_, sizes, static_cast<Elements>(kind), ++seed_).draw();
      label = arguments ? describe(*arguments) : arguments.reason();
      if (failed_.contains(label)) return;
      if (!arguments) {
        verdict = "skipped";
        break;
      }
      pl::Interpreter original(before_, options(budget_));
      const pl::Result<pl::Values> wanted = original.run(entry_of(before_), *arguments);
      if (wanted) {
        has_run = true;
        const Difference difference = compare(*arguments, *wanted, label);
        std::ostringstream text;
        text << "largest difference " << std::setprecision(3) << difference.largest;
        verdict = difference.is_informative ? text.str() : "the outputs hold no finite element";
        informative_runs_ += difference.is_informative ? 1 : 0;
        if (difference.is_informative) break;
      } else if (!has_run) {
        verdict = "skipped, because the original fails at " + wanted.reason();
      }
      const bool is_exhausted = !wanted && original.work() > budget_ / 2;
      exhausted_ += is_exhausted ? 1 : 0;
      if (is_all_given_ || is_exhausted || (kind > 0 && !draws_integers())) break;
    }
    runs_ += has_run ? 1 : 0;
    if (!has_run) failed_.insert(label);
    out_ << "check: " << label << ": " << verdict << '\n' << std::flush;
  }

  Difference compare(const pl::Values& arguments, const pl::Values& wanted, const std::string& label) {
    const auto disagree = [&](const auto&... parts) {
      pl::fail("the results disagree on ", label, ", so nothing was written: ", parts...);
    };
    const auto found =
        pl::Interpreter(after_, options(pl::saturating_multiply(budget_, 2))).run(entry_of(after_), arguments);
    if (!found) disagree("the simplified model fails at ", found.reason());
    if (found->size() != wanted.size()) disagree(wanted.size(), " outputs became ", found->size());
    const std::vector<pl::ResultLabel>& labels = before_[before_[entry_of(before_)].body].labels;
    Difference difference(before_.context(), tolerance_);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const std::string text = difference.between(wanted[i], (*found)[i]);
      if (!text.empty())
        disagree("in output ", i < labels.size() ? pl::in_quotes(labels[i].name) : pl::str(i), ", ", text);
    }
    largest_ = std::max(largest_, difference.largest);
    return difference;
  }

  pl::InterpreterOptions options(std::int64_t work) const {
    // A drawn integer may end up as a size.
    const std::int64_t bytes = is_all_given_ ? INT64_MAX : std::int64_t{1} << 32;
    return {.max_work = work, .max_tensor_bytes = bytes, .doubts = pl::Doubts::resolve};
  }

  bool draws_integers() const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const pl::Node& input = before_[inputs_[i]];
      if (!given_[i] && !input.as<pl::Parameter>()->default_value && !pl::is_floating(input.type.dtype())) return true;
    }
    return false;
  }

  std::string describe(const pl::Values& arguments) const {
    constexpr std::size_t most = 4;
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < inputs_.size() && parts.size() <= most; ++i) {
      if (before_[inputs_[i]].as<pl::Parameter>()->default_value) continue;
      const pl::Tensor tensor = arguments[i].tensor();
      const auto* list = arguments[i].as<pl::ListValue>();
      const std::string size = tensor            ? pl::str('[', pl::joined(tensor.shape()), ']')
                               : list != nullptr ? pl::str('(', list->items->size(), ')')
                                                 : "";
      parts.push_back(parts.size() == most ? "..." : pl::escaped(before_[inputs_[i]].name) + size);
    }
    return parts.empty() ? "no required inputs" : pl::joined(parts, " ");
  }

  const pl::Module& before_;
  const pl::Module& after_;
  pl::NodeIds inputs_;
  pl::Values given_;
  double tolerance_;
  std::ostream& out_;
  bool is_all_given_ = true;
  std::int64_t budget_ = 0;
  std::uint32_t seed_ = 0;
  int runs_ = 0;
  int informative_runs_ = 0;
  int exhausted_ = 0;
  double largest_ = 0;
  // The shapes on which the original fails, so that each is tried once.
  pl::HashSet<std::string> failed_;
};

}  // namespace

void check(const pl::Module& before, const pl::Module& after, const CheckOptions& options, std::ostream& out) {
  require_repeatable(before);
  Checker(before, after, options, out).run();
}
