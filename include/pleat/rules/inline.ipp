// Replacing calls by copies of their callees.
#pragma once

#include "pleat/rewrite/copier.hpp"
#include "pleat/rules/arguments.hpp"
#include "pleat/rules/canonicalize.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/inline_plan.hpp"

namespace pleat::detail {

// Expands calls from the outside in and in program order, so that each node of the result is made once.
class Inliner {
 public:
  Inliner(Rewriter& rewriter, InlinePlan plan)
      : rewriter_(rewriter), module_(rewriter.module()), plan_(std::move(plan)) {}

  // Says whether it changed the function.
  bool inline_into(FunctionId caller) {
    queue_calls({module_, caller});
    bool changed = false;
    for (; !pending_.empty(); pending_.pop_front()) {
      if (module_.is_alive(pending_.front())) changed = expand(pending_.front()) || changed;
    }
    return changed;
  }

  // Gives the changed functions their canonical form.
  static void clean_up(Rewriter& rewriter, FunctionIds changed) {
    RuleTable table;
    install_canonicalize(table, CastMode::lenient);
    install_unused_bindings(table);
    if (!changed.empty()) rewriter.restrict_to(std::move(changed), [&] { table.run(rewriter); });
  }

  // An omitted or missing argument fits only a parameter that has no type, or has a default.
  static bool has_right_arity(const Module& module, NodeId call) {
    const NodeIds parameters = module.parameters(module[direct_callee(module, call)].body);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Node& parameter = module[parameters[i]];
      if (!module.operand(call, i + 1) && !parameter.type.is_any() && !parameter.as<Parameter>()->default_value)
        return false;
    }
    return module.operand_count(call) - 1 <= parameters.size();
  }

 private:
  // One call whose callee is being copied.
  struct Frame {
    Copier copier;
    NodeId call;
    NodeId next;
  };

  bool is_chosen(NodeId id) const { return plan_.get(direct_callee(module_, id)).is_chosen && !module_[id].pinned; }

  void queue_calls(const Fragment& code) {
    for_each_node(code, [&](NodeId id) {
      if (is_chosen(id)) pending_.push_back(id);
    });
  }

  // A copy must mean what the callee does: in the same opsets, and with attributes that can be written anew.
  bool can_expand(NodeId call, const Attributes& attributes, Span<NodeId> operands) const {
    const Function& callee = module_[direct_callee(module_, call)];
    const Function& caller = module_[rewriter_.function()];
    const auto is_plain = [](const Attributes& list) {
      return list.regions().empty() && !list.has_references() &&
             std::ranges::none_of(list.items(), [](const auto& item) {
               const auto* tensor = std::get_if<Tensor>(&item.value);
               return std::holds_alternative<OpaqueAttribute>(item.value) ||
                      (tensor != nullptr && !tensor->is_readable());
             });
    };
    const auto is_imported = [&](const OpsetImport& import) {
      return caller.opset(import.domain).value_or(import.version) == import.version;
    };
    const NodeIds parameters = module_.parameters(callee.body);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const bool is_omitted =
          (i + 1 >= operands.size() || !operands[i + 1]) && !module_[parameters[i]].as<Parameter>()->default_value;
      const auto may_omit = [&](NodeId user) {
        return module_[user].as<Call>() || (module_[user].as<Apply>() && module_.operand(user, 0) != parameters[i]);
      };
      if (is_omitted && !std::ranges::all_of(module_.users(parameters[i]), may_omit)) return false;
    }
    return is_plain(attributes) && is_plain(callee.defaults) && std::ranges::all_of(callee.opsets, is_imported) &&
           has_right_arity(module_, call) &&
           result_count_of(module_, call) <= module_.operand_count(module_[callee.body].last);
  }

  Frame enter(NodeId call, Attributes attributes, NodeIds operands) {
    const Function& callee = module_[direct_callee(module_, call)];
    Function& caller = rewriter_.edit_function(rewriter_.function());
    for (const OpsetImport& import : callee.opsets) {
      if (!caller.opset(import.domain)) caller.opsets.push_back(import);
    }
    if (callee.force_pure && effect_of(module_, callee.body) == Effect::impure) rewriter_.trust_purity_here();
    Frame frame{{rewriter_, counterparts_, Copier::Mode::instance}, call, module_[callee.body].first};
    frame.copier.given = std::move(attributes);
    frame.copier.defaults = callee.defaults;
    const NodeIds parameters = module_.parameters(callee.body);
    operands.erase(operands.begin());
    operands.resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Tensor& initial = module_[parameters[i]].as<Parameter>()->default_value;
      if (!operands[i] && initial) operands[i] = rewriter_.constant(initial);
      if (operands[i]) take_symbols(module_[parameters[i]].type, module_[operands[i]].type, frame.copier.symbols);
    }
    const auto renew = [&](const Atom& symbol) { return module_.context().dims().symbol(symbol.name, symbol.bounds); };
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      counterparts_[parameters[i]] =
          define_missing_symbols(rewriter_, module_[parameters[i]].type, operands[i], frame.copier.symbols, renew);
      frame.next = module_.next(parameters[i]);
    }
    ++rewriter_.report().fired["inline"];
    return frame;
  }

  // The value of a call whose callee has been copied. `type` is the call's own, as the copy has it.
  NodeId leave(const Frame& frame, Type type) {
    NodeIds results = frame.copier.operands_of(frame.next);
    results.resize(result_count_of(module_, frame.call));
    rewriter_.set_dataflow(module_[frame.call].dataflow);
    const NodeId value = results.size() == 1 ? results.front() : rewriter_.tuple(results);
    // The caller may rely on the declared return type, and on a symbol that the call defines.
    const Type stated = map_dims(rewriter_.types(), type, [](Dim dim) { return is_computable(dim) ? dim : Dim(); });
    const Coverage fit = coverage(rewriter_.types(), stated, module_[value].type);
    const bool is_typed = module_[direct_callee(module_, frame.call)].domain.empty();
    const bool needs_cast =
        fit == Coverage::lacks_information || (fit != Coverage::covers && symbol_named_by(module_[frame.call]));
    return is_typed && needs_cast ? rewriter_.add(MatchCast{stated}, {value}) : value;
  }

  bool expand(NodeId call) {
    rewriter_.focus(call);
    if (!module_.is_alive(call) || !can_expand(call, attributes_in(module_[call].kind), module_.operands(call)))
      return false;
    std::deque<Frame> frames;
    frames.push_back(enter(call, attributes_in(module_[call].kind), module_.operands(call)));
    while (true) {
      Frame& top = frames.back();
      const NodeId id = top.next;
      if (module_[id].as<Return>() != nullptr) {
        if (frames.size() == 1) break;
        const NodeId value = leave(top, frames[frames.size() - 2].copier.carry(module_[top.call].type));
        counterparts_[top.call] = value;
        frames.pop_back();
        continue;
      }
      top.next = module_.next(id);
      if (is_chosen(id)) {
        Attributes attributes =
            resolve_references(attributes_in(module_[id].kind), top.copier.given, top.copier.defaults);
        if (NodeIds operands = top.copier.operands_of(id); can_expand(id, attributes, operands)) {
          rewriter_.set_dataflow(module_[id].dataflow);
          frames.push_back(enter(id, std::move(attributes), std::move(operands)));
          continue;
        }
      }
      for (const RegionId region : regions_in(module_[top.copier.copy(id)].kind)) queue_calls({module_, region});
    }
    rewriter_.replace(call, leave(frames.back(), module_[call].type));
    return true;
  }

  Rewriter& rewriter_;
  const Module& module_;
  InlinePlan plan_;
  // One table serves all frames, because no function is expanded within itself.
  Counterparts counterparts_;
  std::deque<NodeId> pending_;
};

PLEAT_DECL void inline_private_functions(Rewriter& rewriter, const InlineOptions& options) {
  const Module& module = rewriter.module();
  if (module.functions().size() < 2) return;
  const std::int64_t bytes = rewriter.report().bytes_after;
  const InlinePlan plan = plan_private(module, options, rewriter.report());
  Inliner inliner(rewriter, plan);
  // A chosen function that is still mentioned afterwards stays too.
  UniqueList<FunctionId> staying;
  for (const FunctionId id : rewriter.functions()) {
    if (rewriter.is_restricted() || !plan.get(id).is_chosen || module[id].pinned) staying.add(id);
  }
  FunctionIds changed;
  for (std::size_t i = 0; i < staying.items.size(); ++i) {
    const FunctionId id = staying.items[i];
    if (inliner.inline_into(id)) changed.push_back(id);
    rewriter.settle();
    for (const FunctionId mentioned : rewriter.is_restricted() ? FunctionIds() : globals_in({module, id}))
      staying.add(mentioned);
  }
  FunctionIds gone = rewriter.functions();
  std::erase_if(gone, [&](FunctionId id) { return staying.contains(id); });
  rewriter.erase_functions(gone);
  Inliner::clean_up(rewriter, std::move(changed));
  rewriter.drain();
  if (!options.growth)
    rewriter.report().bytes_requested += std::max<std::int64_t>(0, rewriter.report().bytes_after - bytes);
}

PLEAT_DECL void inline_named_functions(Rewriter& rewriter, Span<FunctionKey> keys) {
  const Module& module = rewriter.module();
  UniqueList<FunctionId> chosen;
  for (const FunctionKey& key : keys) {
    const auto* name = std::get_if<std::string>(&key);
    const FunctionId id = name != nullptr ? function_named(module, *name) : std::get<FunctionId>(key);
    if (!module.contains(id) || !module[id].body) fail("only the graph functions of the module can be inlined");
    if (!chosen.add(id)) fail("the function ", in_quotes(module[id].name), " is given twice");
  }
  Inliner inliner(rewriter, plan_named(module, rewriter.functions(), chosen));
  for_each_node(module, [&](NodeId id) {
    if (chosen.contains(direct_callee(module, id)) && !Inliner::has_right_arity(module, id)) {
      fail("the call ", in_quotes(module[id].name), " has the wrong number of arguments");
    }
  });
  const std::int64_t bytes = rewriter.report().bytes_after;
  FunctionIds changed = rewriter.functions();
  std::erase_if(changed, [&](FunctionId id) { return !inliner.inline_into(id); });
  Inliner::clean_up(rewriter, std::move(changed));
  rewriter.report().bytes_requested += std::max<std::int64_t>(0, rewriter.report().bytes_after - bytes);
}

}  // namespace pleat::detail
