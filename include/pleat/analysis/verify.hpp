// Checking that a module is well formed.
#pragma once

#include "pleat/analysis/census.hpp"
#include "pleat/analysis/effects.hpp"
#include "pleat/ir/typing.hpp"

namespace pleat {
namespace detail {

// Each check returns what is wrong, or nothing.
class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module) {}

  std::string check(const Function& function) {
    if (function.force_pure && !function.pure) return "force_pure is set but pure is not";
    if (function.body && function.kernel) return "it has both a body and a kernel";
    if (!function.body) return {};
    if (std::string problem = check(function.body); !problem.empty()) return problem;
    return check_purity(function.body, function.pure && !function.force_pure);
  }

 private:
  std::string check(RegionId region) {
    const Region& parts = module_[region];
    if (!parts.last || module_[parts.last].as<Return>() == nullptr) return "a region does not end with a return";
    if (!parts.labels.empty() && parts.labels.size() != module_.operand_count(parts.last)) {
      return "a region's labels do not match its results";
    }
    for (NodeId id = parts.first; id; id = module_.next(id)) {
      for (const RegionId inner : regions_in(module_[id].kind)) {
        if (module_[inner].owner != id) return "a region has two owners";
        if (std::string problem = check(inner); !problem.empty()) return problem;
      }
      for (const auto step : {&Verifier::check_place, &Verifier::check_operands, &Verifier::check_type}) {
        if (const std::string problem = (this->*step)(id); !problem.empty()) {
          return str("node ", id.index, " ", in_quotes(module_[id].name), ": ", problem);
        }
      }
    }
    return {};
  }

  std::string check_purity(RegionId body, bool must_be_pure) const {
    return must_be_pure && effect_of(module_, body) == Effect::impure ? "it is pure but has an impure call" : "";
  }

  std::string check_place(NodeId id) const {
    const Node& node = module_[id];
    const NodeId previous = module_.previous(id);
    if (node.as<Parameter>() && previous && !module_[previous].as<Parameter>()) return "a parameter follows a binding";
    if (node.as<Return>() && module_.next(id)) return "a return is not last";
    if (node.dataflow && node.as<If>()) return "an if stands in a dataflow block";
    if (node.dataflow && effect_of(module_, id) == Effect::impure) return "an impure call stands in a dataflow block";
    const auto* lambda = node.as<Lambda>();
    if (lambda == nullptr) return {};
    if (lambda->force_pure && !lambda->pure) return "force_pure is set but pure is not";
    return check_purity(lambda->body, lambda->pure && !lambda->force_pure);
  }

  std::string check_operands(NodeId id) const {
    const Node& node = module_[id];
    const std::size_t count = module_.operand_count(id);
    const bool unary = node.as<Projection>() || node.as<Alias>() || node.as<MatchCast>() || node.as<If>();
    const bool any_number = node.as<Call>() || node.as<Apply>() || node.as<Tuple>() || node.as<Return>();
    if (any_number ? node.as<Apply>() && count == 0 : count != (unary ? 1 : 0)) return "wrong number of operands";
    for (std::size_t i = 0; i < count; ++i) {
      const NodeId value = module_.operand(id, i);
      if (!value && (node.as<Call>() || (node.as<Apply>() && i > 0))) continue;
      if (!value) return str("operand ", i, " is omitted");
      if (!module_.is_alive(value)) return str("operand ", i, " was erased");
      if (module_[value].as<Return>() || !is_visible(module_, value, id)) return str("operand ", i, " is not in scope");
    }
    return {};
  }

  std::string check_type(NodeId id) const {
    const Node& node = module_[id];
    if (node.unchecked) return {};
    const Result<Type> inferred = infer_type(module_, node.kind, module_.operands(id));
    if (!inferred) return inferred.reason();
    return contradicts(*inferred, node.type) ? "its type contradicts the inferred one" : "";
  }

  const Module& module_;
};

}  // namespace detail

/// The first way in which `module` is not well formed, or nothing. It checks order, scopes, operand counts, dataflow
/// blocks, purity flags, and each type against a fresh inference.
inline std::optional<std::string> find_defect(const Module& module) {
  for (const FunctionId id : module.functions()) {
    const std::string problem = detail::Verifier(module).check(module[id]);
    if (!problem.empty()) return str("function ", in_quotes(qualified_name(module[id])), ": ", problem);
  }
  return std::nullopt;
}

/// Raises an error that names the first defect, if `module` has one.
inline void verify(const Module& module) {
  if (const auto defect = find_defect(module)) raise_error(*defect);
}

}  // namespace pleat
