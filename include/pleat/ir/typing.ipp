// How each kind of node gets its type.
#pragma once

namespace pleat {

PLEAT_DECL Type function_type(const Module& module, RegionId region, bool pure) {
  TypeTable& types = module.context().types();
  const std::vector<Type> parameters = types_of(module, module.parameters(region));
  SymbolValues scope;
  for (const Type type : parameters) match_symbols(type, type, scope);
  const Type result = substitute(types, module[module[region].last].type, scope, Others::unknown);
  return types.get(FunctionType{parameters, result, pure});
}

PLEAT_DECL void update_function_type(Module& module, FunctionId id) {
  Function& function = module.edit(id);
  function.type = sharpen(module.context().types(), function_type(module, function.body, function.pure), function.type);
}

namespace detail {

inline Result<Type> infer_call(const Module& module, const Call& call, Span<NodeId> operands) {
  SmallVector<Operand> facts;
  for (const NodeId id : operands) {
    facts.push_back({id ? module[id].type : Type(), constant_value(module, id), static_cast<bool>(id)});
    facts.back().is_tuple_literal = id && module[id].as<Tuple>() != nullptr;
    if (const auto* global = id ? module[id].as<Global>() : nullptr) facts.back().global = &module[global->function];
  }
  std::vector<RegionResults> regions;
  for (const RegionId region : call.attributes.regions()) {
    regions.push_back({region, types_of(module, module.results(region))});
  }
  return module.context().infer(*call.op, call.attributes,
                                {facts, call.result_count, regions, fields_of(call.type_arguments)});
}

inline Result<Type> infer_apply(const Module& module, const Apply& apply, Span<NodeId> operands) {
  const auto* callee = module[operands.front()].type.as<FunctionType>();
  if (const auto* value = module[operands.front()].as<OperatorValue>(); value && value->op->definition) {
    return infer_call(module, {value->op, apply.attributes, apply.result_count, apply.type_arguments},
                      operands.subspan(1));
  }
  if (callee == nullptr) return decline("the callee is not a function");
  const auto* global = module[operands.front()].as<Global>();
  const RegionId body = global != nullptr ? module[global->function].body : RegionId();
  const bool is_finished = body && module[body].last && module[module[body].last].as<Return>() != nullptr;
  if (is_finished && module.operand_count(module[body].last) != apply.result_count) {
    return decline("the callee does not have ", apply.result_count, " results");
  }
  return result_of_call(module.context().types(), *callee, types_of(module, operands.subspan(1)),
                        fields_of(apply.type_arguments));
}

inline Result<Type> infer_branch(const Module& module, const If& branch, Type condition) {
  const auto* prim = condition.as<PrimType>();
  const DType dtype = prim != nullptr ? prim->dtype : condition.dtype();
  const bool is_other_kind = prim == nullptr && condition.as<TensorType>() == nullptr && !condition.is_any();
  if (is_other_kind || (dtype != DType::unknown && dtype != DType::boolean) ||
      provably_different(condition.count(), 1)) {
    return decline("the condition is not one boolean");
  }
  const NodeId yes = module[branch.then_region].last;
  const NodeId no = module[branch.else_region].last;
  if (module.operand_count(yes) != module.operand_count(no)) return decline("the branches differ in their results");
  // A symbol of one branch cannot occur in the other, so the join also erases it.
  return join(module.context().types(), module[yes].type, module[no].type);
}

inline Result<Type> infer_projection(Type tuple, std::size_t index) {
  if (tuple.is_any()) return Type();
  if (index >= fields_of(tuple).size()) return decline("the operand has no field ", index);
  return fields_of(tuple)[index];
}

// Gives each unknown dim of a tensor a symbol of its own, so that what follows from it can be proved.
inline Type name_unknown_dims(Context& context, Type type) {
  if (const auto* tuple = type.as<TupleType>()) {
    TupleType named = *tuple;
    for (Type& field : named.fields) field = name_unknown_dims(context, field);
    return context.types().get(std::move(named));
  }
  if (std::ranges::all_of(type.dims(), &Dim::is_known) || shape_variable_of(type).is_known()) return type;
  TensorType named = *type.as<TensorType>();
  for (Dim& dim : *named.dims) {
    if (!dim.is_known()) dim = context.dims().symbol();
  }
  return context.types().get(std::move(named));
}

}  // namespace detail

PLEAT_DECL Result<Type> infer_type(const Module& module, const NodeKind& kind, Span<NodeId> operands) {
  using Inferred = Result<Type>;
  TypeTable& types = module.context().types();
  const auto first = [&] { return module[operands.front()].type; };
  return visit(
      kind, [](const Parameter&) -> Inferred { return Type(); },
      [&](const Constant& constant) -> Inferred { return types.of(constant.value); },
      [&](const ShapeLiteral& shape) -> Inferred { return types.get(ShapeType{to<Dims>(shape.dims)}); },
      [&](const Scalar& scalar) -> Inferred {
        const auto* value = std::get_if<Dim>(&scalar.value);
        return types.get(PrimType{scalar.dtype, value != nullptr ? *value : Dim()});
      },
      [&](const Global& global) -> Inferred {
        const Function& function = module[global.function];
        return function.type.is_any() ? types.get(FunctionType{.pure = function.pure}) : function.type;
      },
      [](const External& external) -> Inferred { return external.type; },
      [&](const OperatorValue& value) -> Inferred {
        return types.get(FunctionType{.pure = value.op->effect() == Effect::pure});
      },
      [&](const Tuple&) -> Inferred { return types.tuple(types_of(module, operands)); },
      [&](const Projection& projection) { return detail::infer_projection(first(), projection.index); },
      [&](const Alias&) -> Inferred { return first(); }, [](const MatchCast& cast) -> Inferred { return cast.target; },
      [&](const Call& call) { return detail::infer_call(module, call, operands); },
      [&](const Apply& apply) { return detail::infer_apply(module, apply, operands); },
      [&](const If& branch) { return detail::infer_branch(module, branch, first()); },
      [&](const Lambda& lambda) -> Inferred { return function_type(module, lambda.body, lambda.pure); },
      [&](const Return&) -> Inferred { return types.results(types_of(module, operands)); });
}

PLEAT_DECL std::string update_type(const Module& module, Node& node, Span<NodeId> operands) {
  Context& context = module.context();
  const Result<Type> inferred = infer_type(module, node.kind, operands);
  const bool keeps = may_know_more(node);
  node.unchecked = !inferred;
  if (inferred) node.type = keeps && !node.type.is_any() ? sharpen(context.types(), *inferred, node.type) : *inferred;
  if (keeps) node.type = detail::name_unknown_dims(context, node.type);
  return inferred.reason();
}

}  // namespace pleat
