// Deciding whether one type covers another, and what a call of a function returns.
#pragma once

namespace pleat {
namespace detail {

// Finds the worst coverage over all parts, and the equalities that would make it complete.
class CoverageCheck {
 public:
  CoverageCheck(TypeTable& types, const Prover& prover) : types_(types), prover_(prover) {}

  Coverage coverage = Coverage::covers;
  std::optional<Equalities> conditions = Equalities{};

  void check(Type base, Type derived) {
    if (base.is_any() || base == derived) return;
    if (base.cases().index() != derived.cases().index()) return note_mismatch(derived.is_any());
    if (const auto* prim = base.as<PrimType>()) {
      if (prim->dtype != derived.as<PrimType>()->dtype) return note(Coverage::disjoint);
      return check(prim->value, derived.as<PrimType>()->value);
    }
    if (const auto* tuple = base.as<TupleType>()) return check(tuple->fields, derived.as<TupleType>()->fields);
    if (const auto* list = base.as<SequenceType>()) return check(list->element, derived.as<SequenceType>()->element);
    if (const auto* maybe = base.as<OptionalType>()) return check(maybe->element, derived.as<OptionalType>()->element);
    if (base.as<FunctionType>() != nullptr) return check_function(base, derived);
    base.as<TensorType>() != nullptr ? check_tensor(base, derived) : check_extents(base, derived);
  }

 private:
  void note(Coverage found) {
    coverage = std::min(coverage, found);
    conditions.reset();
  }
  void note_mismatch(bool is_missing) { note(is_missing ? Coverage::lacks_information : Coverage::disjoint); }

  void check(Dim base, Dim derived) {
    if (!base.is_known() || provably_equal(base, derived, prover_)) return;
    if (!derived.is_known()) return note(Coverage::unproved_dims);
    if (base.literal() && derived.literal()) return note(Coverage::disjoint);
    coverage = std::min(coverage, Coverage::unproved_dims);
    if (conditions) conditions->emplace_back(base, derived);
  }

  template <class List>
  void check(const List& base, const List& derived) {
    if (base.size() != derived.size()) return note(Coverage::disjoint);
    for (std::size_t i = 0; i < base.size(); ++i) check(base[i], derived[i]);
  }

  // The first of element type, rank and device that does not fit decides.
  void check_tensor(Type base_type, Type derived_type) {
    const auto& base = *base_type.as<TensorType>();
    const auto& derived = *derived_type.as<TensorType>();
    if (!same_pointee(base.distribution, derived.distribution))
      note_mismatch(base.distribution && derived.distribution);
    if (base.dtype != DType::unknown && base.dtype != derived.dtype)
      return note_mismatch(derived.dtype == DType::unknown);
    if (base.dims && (!derived.dims || base.dims->size() != derived.dims->size())) return note_mismatch(!derived.dims);
    if (base.device && !same_pointee(base.device, derived.device)) return note_mismatch(!derived.device);
    if (base.elements) derived.elements ? check(*base.elements, *derived.elements) : note(Coverage::unproved_dims);
    check_extents(base_type, derived_type);
  }

  void check_extents(Type base, Type derived) {
    const Dim variable = shape_variable_of(base);
    if (variable.is_known() && !(variable == shape_variable_of(derived))) note(Coverage::unproved_dims);
    if (!extents_of(base)) return;
    extents_of(derived) ? check(*extents_of(base), *extents_of(derived)) : note(Coverage::lacks_information);
  }

  void check_function(Type base_type, Type derived_type) {
    const auto& base = *base_type.as<FunctionType>();
    const auto& derived = *derived_type.as<FunctionType>();
    if (base.pure && !derived.pure) return note(Coverage::disjoint);
    if (base.rule != nullptr) return base.rule != derived.rule ? note(Coverage::unproved_dims) : void();
    if (!base.parameters) return check(base.result, derived.result);
    if (!derived.parameters) return note(Coverage::unproved_dims);
    if (same_signature(types_, base, derived)) return;
    const Coverage before = std::exchange(coverage, Coverage::covers);
    check(*base.parameters, *derived.parameters);
    coverage = std::min(before, coverage == Coverage::lacks_information ? Coverage::unproved_dims : coverage);
    check(base.result, derived.result);
  }

  TypeTable& types_;
  const Prover& prover_;
};

}  // namespace detail

PLEAT_DECL Coverage coverage(TypeTable& types, Type base, Type derived, const Prover& prover) {
  detail::CoverageCheck check(types, prover);
  check.check(base, derived);
  return check.coverage;
}

PLEAT_DECL bool is_base_of(TypeTable& types, Type base, Type derived, const Prover& prover) {
  return coverage(types, base, derived, prover) == Coverage::covers;
}

PLEAT_DECL std::optional<Equalities> covering_conditions(TypeTable& types, Type base, Type derived) {
  const Prover plain;
  detail::CoverageCheck check(types, plain);
  check.check(base, derived);
  return check.conditions;
}

PLEAT_DECL Result<Type> result_of_call(TypeTable& types, const FunctionType& callee, Span<Type> arguments,
                                       Span<Type> type_arguments, const Prover& prover) {
  if (!callee.parameters) return callee.rule != nullptr ? callee.rule(types, arguments, type_arguments) : callee.result;
  if (callee.parameters->size() != arguments.size()) {
    return decline("the function takes ", callee.parameters->size(), " arguments, not ", arguments.size());
  }
  SymbolValues values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Coverage fit = coverage(types, (*callee.parameters)[i], arguments[i], prover);
    if (fit == Coverage::disjoint) return decline("argument ", i, " has the wrong type");
    if (fit == Coverage::lacks_information) return decline("too little is known of argument ", i, "; cast it first");
    match_symbols((*callee.parameters)[i], arguments[i], values);
  }
  return substitute(types, callee.result, values, Others::unknown);
}

PLEAT_DECL Type stated_result(TypeTable& types, Span<Type> /*arguments*/, Span<Type> type_arguments) {
  return type_arguments.empty() ? Type() : types.results(type_arguments);
}

}  // namespace pleat
