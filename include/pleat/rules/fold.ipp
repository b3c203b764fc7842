// Folding one node after another.
#pragma once

#include "pleat/rules/canonicalize.hpp"
#include "pleat/rules/constant_evaluator.hpp"
#include "pleat/rules/constant_programs.hpp"

namespace pleat::detail {

class Folder {
 public:
  explicit Folder(FoldOptions options) : options_(std::move(options)) {}

  bool step(Rewriter& rewriter, NodeId id) {
    const Node& node = rewriter.module()[id];
    if (node.as<Call>() != nullptr) return simplify_call(rewriter, id) || fold_call(rewriter, id);
    if (node.unchecked) return false;
    if (node.as<Apply>() != nullptr) return fold_by_running(rewriter, id);
    if (node.as<If>() != nullptr) return take_branch(rewriter, id);
    if (node.as<MatchCast>() != nullptr) casts_changed_ = true;
    return see_through(rewriter, id) || (node.as<Projection>() != nullptr && fold_projection(rewriter, id));
  }

  // A match-cast of a folded value may fix symbols, and so let more fold.
  void settle_casts(Rewriter& rewriter) {
    if (!casts_changed_) return;
    const std::int64_t edits = rewriter.edits();
    resolve_casts(rewriter, CastMode::folding);
    if (rewriter.edits() != edits) ++rewriter.report().fired["fold"];
    casts_changed_ = false;
  }

  // Folds since a refusal may have freed the room for it. The rounds are few, so that the cost stays linear.
  void retry_refused(Rewriter& rewriter) {
    if (rewriter.report().bytes_after >= bytes_at_refusal_ || retries_++ >= 4) return;
    bytes_at_refusal_ = 0;
    for (const NodeId id : std::exchange(refused_for_size_, {})) rewriter.queue(id);
  }

 private:
  static bool simplify_call(Rewriter& rewriter, NodeId id) {
    const Node& node = rewriter.module()[id];
    const Call& call = *node.as<Call>();
    const OperatorDefinition* definition = call.op->definition;
    // Users may register evaluators for operators that the context does not know.
    if (call.attributes.has_references() || (definition != nullptr && node.unchecked) || call.op->version < 0)
      return false;
    Site site(rewriter, id);
    if (definition != nullptr && definition->simplify != nullptr &&
        site.commit(definition->simplify(call.attributes, site))) {
      return true;
    }
    return std::ranges::any_of(call.op->partial_evaluators,
                               [&](const auto& evaluate) { return site.commit(evaluate(site)); });
  }

  static bool take_branch(Rewriter& rewriter, NodeId id) {
    const Type condition = rewriter.module()[rewriter.module().operand(id, 0)].type;
    const auto* prim = condition.as<PrimType>();
    const Dim value = prim != nullptr                   ? prim->value
                      : condition.elements() != nullptr ? condition.elements()->front()
                                                        : Dim();
    if (!value.literal()) return false;
    const If branch = *rewriter.module()[id].as<If>();
    rewriter.splice(value == 0 ? branch.else_region : branch.then_region);
    return true;
  }

  static bool fold_projection(Rewriter& rewriter, NodeId id) {
    const Module& module = rewriter.module();
    const NodeId tuple = module.operand(id, 0);
    // One result may be known while the others are not, as in a Split of a shape.
    const auto* call = module[tuple].as<Call>();
    const bool all_known = call != nullptr && results_from_type(module[tuple].type, call->result_count);
    const Tensor value = all_known ? Tensor() : constant_of(module[id].type);
    if (value) rewriter.replace(id, rewriter.constant(value));
    return static_cast<bool>(value);
  }

  static std::optional<Tensors> results_from_type(Type type, std::size_t count) {
    Tensors results;
    for (const Type result : result_types(type, count)) {
      results.push_back(constant_of(result));
      if (!results.back()) return std::nullopt;
    }
    return results;
  }

  bool fold_call(Rewriter& rewriter, NodeId id) {
    const Module& module = rewriter.module();
    const Node& node = module[id];
    const Call& call = *node.as<Call>();
    if (node.unchecked || call.op->effect() != Effect::pure) return false;
    if (!call.attributes.regions().empty()) return fold_by_running(rewriter, id);
    if (node.type.as<ShapeType>() != nullptr) return fold_shape(rewriter, id);
    bool available = true;
    for (const NodeId operand : module.operands(id)) {
      // What was withheld on purpose must not fold away through its tracked elements either.
      if (operand && withheld_.get(operand) && module[operand].type.elements() != nullptr) withheld_[id] = true;
      available = available && (!operand || evaluator_.is_available(module, operand));
    }
    if (withheld_.get(id)) return false;
    std::optional<Tensors> results = results_from_type(node.type, call.result_count);
    const bool has_kernel = call.op->definition->evaluate != nullptr;
    if (!results && !has_kernel && call.op->definition->execute != nullptr) return fold_by_running(rewriter, id);
    if (!results && !available) return false;
    if (!results && !has_kernel) return refuse(rewriter, id, "it has no kernel");

    const SmallVector<Type> types = result_types(node.type, call.result_count);
    FoldCost cost = cost_of(rewriter, id, types);
    cost.evaluates = available;
    cost.work = results ? 0 : evaluator_.work_of(module, id);
    if (!is_allowed(rewriter, id, cost)) return false;
    if (!results) {
      rewriter.report().work = saturating_add(rewriter.report().work, cost.work);
      Evaluated evaluated = evaluator_.evaluate(module, id);
      if (!evaluated) return refuse(rewriter, id, evaluated.reason());
      results = std::move(*evaluated);
      if (!is_allowed_once_known(rewriter, id, types, *results)) return false;
    }
    store(rewriter, id, *results);
    return true;
  }

  bool fold_shape(Rewriter& rewriter, NodeId id) {
    const Node& node = rewriter.module()[id];
    const auto dims = extents_of(node.type);
    if (!dims || !literals(*dims) || symbol_named_by(node) != nullptr) return false;
    if (!is_allowed(rewriter, id, {.evaluates = false})) return false;
    rewriter.replace(id, rewriter.add(ShapeLiteral{to<std::vector<Dim>>(*dims)}));
    return true;
  }

  // For loops, external functions and operators on values that are no tensors. Their work shows only as they run.
  bool fold_by_running(Rewriter& rewriter, NodeId id) {
    const Module& module = rewriter.module();
    const auto program = was_run_.get(id) ? std::nullopt : constant_program(module, id);
    if (!program) return false;
    const SmallVector<Type> types = result_types(module[id].type, result_count_of(module, id));
    if (!is_allowed(rewriter, id, cost_of(rewriter, id, types))) return false;
    was_run_[id] = true;
    Interpreter interpreter(module, allowance(rewriter.report()));
    const Result<Value> value = interpreter.evaluate(*program);
    rewriter.report().work = saturating_add(rewriter.report().work, interpreter.work());
    nodes_run_ += interpreter.nodes();
    if (!value) return refuse(rewriter, id, value.reason());
    Tensors results;
    for (const Value& result : types.size() == 1 ? Values{*value} : *value->items(ListValue::Kind::tuple)) {
      if (!result.tensor()) return refuse(rewriter, id, "a result is not a tensor");
      results.push_back(result.tensor());
    }
    if (!is_allowed_once_known(rewriter, id, types, results)) return false;
    store(rewriter, id, results);
    return true;
  }

  // A loop that does not end must leave something for other folds.
  InterpreterOptions allowance(const Report& report) const {
    const std::int64_t nodes_left = limits::run_nodes(report.bytes_given()) - nodes_run_;
    InterpreterOptions most{.max_work = work_left(options_, report) / 2,
                            .max_nodes = std::min(nodes_left - nodes_left / 8, limits::folded_nodes),
                            .max_tensor_bytes = options_.max_transient_bytes};
    if (growth_of(options_)) return most;
    most.max_work = std::min(most.max_work, limits::unbudgeted::loop_work(report.bytes_given()));
    most.max_tensor_bytes = std::min(most.max_tensor_bytes, limits::unbudgeted::loop_bytes(report.bytes_given()));
    return most;
  }

  // The size of text, and of a result whose shape depends on data, is known only after evaluation.
  bool is_allowed_once_known(Rewriter& rewriter, NodeId id, Span<Type> types, const Tensors& results) {
    if (std::ranges::all_of(types, [](Type type) { return type.static_shape() && type.dtype() != DType::string; })) {
      return true;
    }
    SmallVector<Type> actual;
    std::int64_t text = 0;
    for (const Tensor& result : results) {
      actual.push_back(rewriter.types().of(result));
      if (result.dtype() == DType::string) text += stored_size(result) - 2 * result.count();
    }
    rewriter.refine(id, rewriter.types().results(actual));
    FoldCost cost = cost_of(rewriter, id, actual);
    cost.growth += text;
    return is_allowed(rewriter, id, cost);
  }

  FoldCost cost_of(const Rewriter& rewriter, NodeId id, Span<Type> types) const {
    const Module& module = rewriter.module();
    FoldCost cost{.growth = -evaluator_.bytes_freed_by(rewriter, id)};
    const auto charge = [&](NodeId value, Type type) {
      const std::int64_t count =
          type.static_shape() ? element_count(*type.static_shape()).value_or(limits::elements) : 0;
      const std::int64_t bytes = type.dtype() == DType::string ? 2 * count : packed_size(type.dtype(), count);
      cost.growth = saturating_add(cost.growth, bytes + module.constant_overhead(id, module[value].name, type.rank()));
      cost.elements = std::max(cost.elements, count);
    };
    if (types.size() == 1) charge(id, types.front());
    for (const NodeId user : types.size() == 1 ? NodeIds() : module.users(id)) {
      const auto* projection = module[user].as<Projection>();
      if (projection != nullptr && projection->index < types.size()) charge(user, types[projection->index]);
    }
    return cost;
  }

  bool is_allowed(Rewriter& rewriter, NodeId id, const FoldCost& cost) {
    const Module& module = rewriter.module();
    std::optional<Objection> objection = object_to_fold(options_, rewriter.report(), module, id, cost);
    if (!objection) return true;
    if (objection->only_size) {
      refused_for_size_.push_back(id);
      bytes_at_refusal_ = std::max(bytes_at_refusal_, rewriter.report().bytes_after);
      const auto fits = [&](Type type) {
        const auto count = type.static_shape() ? element_count(*type.static_shape()) : std::nullopt;
        return count && *count * to_signed(element_size(type.dtype())) <= options_.max_transient_bytes;
      };
      const auto* call = module[id].as<Call>();
      if (cost.evaluates && call != nullptr && call->op->definition->evaluate != nullptr &&
          std::ranges::all_of(result_types(module[id].type, call->result_count), fits)) {
        evaluator_.mark_unstored(module, id);
      }
    } else {
      withheld_[id] = module[id].type.elements() != nullptr;
    }
    return refuse(rewriter, id, std::move(objection->reason));
  }

  static bool refuse(Rewriter& rewriter, NodeId id, std::string reason) {
    rewriter.refuse(id, std::move(reason));
    return false;
  }

  static void store(Rewriter& rewriter, NodeId id, const Tensors& results) {
    std::int64_t& elements = rewriter.report().new_elements[operator_name(rewriter.module(), id)];
    NodeIds constants;
    for (const Tensor& result : results) {
      elements += result.count();
      constants.push_back(rewriter.add(Constant{.value = result, .folded_from = id}));
    }
    rewriter.replace(id, constants.size() == 1 ? constants.front() : rewriter.tuple(constants));
  }

  FoldOptions options_;
  ConstantEvaluator evaluator_;
  SideTable<NodeId, bool> withheld_;
  SideTable<NodeId, bool> was_run_;
  bool casts_changed_ = false;
  std::vector<NodeId> refused_for_size_;
  std::int64_t bytes_at_refusal_ = 0;
  std::int64_t nodes_run_ = 0;
  int retries_ = 0;
};

PLEAT_DECL void install_fold(RuleTable& table, FoldOptions options) {
  const auto folder = std::make_shared<Folder>(std::move(options));
  table.add("fold", [folder](Rewriter& rewriter, NodeId id) { return folder->step(rewriter, id); });
  table.add_when_idle([folder](Rewriter& rewriter) {
    folder->settle_casts(rewriter);
    folder->retry_refused(rewriter);
  });
}

}  // namespace pleat::detail
