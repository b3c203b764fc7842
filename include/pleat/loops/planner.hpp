// Preparing a kernel: merging its loops into nests and compiling their leaves.
#pragma once

#include "pleat/loops/leaf_compiler.hpp"
#include "pleat/loops/reshape.hpp"

namespace pleat::loops::detail {

// Why the host cannot run a kernel; empty if it can.
inline std::string obstacle_in(const Kernel& kernel) {
  std::string reason;
  const auto note_call = [&](const Expr& part) {
    const auto* call = part.as<OpaqueCall>();
    if (call != nullptr && reason.empty()) reason = str("the kernel has an opaque call of ", in_quotes(call->callee));
  };
  for_each_statement(kernel.body(), [&](const Statement& statement) {
    if (const auto* store = statement.as<Store>()) for_each_part(*store, note_call);
    if (const auto* invoke = statement.as<Invoke>()) note_call(invoke->call);
    const auto* loop = statement.as<Loop>();
    if (loop != nullptr && !loop->binding.empty() && reason.empty()) {
      reason = str("the kernel has a loop that is bound to ", in_quotes(loop->binding));
    }
  });
  return reason;
}

template <class Delay>
class Planner {
 public:
  Result<std::shared_ptr<const Plan>> prepare(const KernelPtr& kernel) {
    if (const std::string reason = obstacle_in(*kernel); !reason.empty()) return Failure{reason};
    std::size_t count = 0;
    for (const Parameter& parameter : kernel->parameters()) {
      const auto* scalar = std::get_if<ScalarParameter>(&parameter);
      if (scalar == nullptr) positions_[std::get<Buffer>(parameter).operator->()] = count;
      if (scalar != nullptr && scalar->value.as<Variable>())
        positions_[scalar->value.as<Variable>()->name.get()] = count;
      ++count;
    }
    for (const Buffer& buffer : kernel->scratch()) positions_[buffer.operator->()] = count++;
    std::vector<bool> is_written(count);
    for_each_statement(kernel->body(), [&](const Statement& statement) {
      if (const auto* store = statement.as<Store>()) is_written[positions_.at(store->buffer().operator->())] = true;
    });
    return std::make_shared<const Plan>(
        Plan{kernel, nest_of({}, {}, {}, {}, kernel->body()), std::move(is_written), is_reshape(*kernel)});
  }

 private:
  static bool is_store(const Statement& statement) { return statement.as<Store>() != nullptr; }

  // The statement, which is a loop or a block, inside `axes`.
  Nest nest_of(std::vector<Iterator> axes, const Statement& statement) {
    if (const auto* loop = statement.as<Loop>()) return nest_of(std::move(axes), {loop->iterator}, {}, {}, loop->body);
    const Block& block = *statement.as<Block>();
    Dims reducing;
    for (const Iterator& iterator : block.iterators) {
      if (iterator.kind == IteratorKind::reducing && !block.init.empty()) reducing.push_back(iterator.variable);
    }
    return nest_of(std::move(axes), block.iterators, reducing, block.init, block.body);
  }

  Nest nest_of(std::vector<Iterator> axes, Span<Iterator> own, const Dims& reducing, Span<Statement> init,
               Span<Statement> body) {
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (uses_any(own[i].extent, axes)) {
        Nest outer{std::move(axes), {}, {}, {}, {}};
        outer.body.push_back(nest_of({}, own.subspan(i), reducing, init, body));
        return outer;
      }
      axes.push_back(own[i]);
    }
    if (init.empty() && body.size() == 1 && !is_store(body.front())) return nest_of(std::move(axes), body.front());
    if (!std::ranges::all_of(init, is_store) || !std::ranges::all_of(body, is_store)) {
      return {std::move(axes), reducing, nests_of(init), nests_of(body), {}};
    }
    axes = with_quotients(axes, reducing, body);
    Leaf leaf = LeafCompiler<Delay>(positions_, axes).compile(init, body);
    return {std::move(axes), reducing, {}, {}, std::move(leaf)};
  }

  // Splits each axis that an index divides evenly, which makes the indices of tiled layouts linear.
  static std::vector<Iterator> with_quotients(Span<Iterator> axes, const Dims& reducing, Span<Statement> stores) {
    HashMap<const Atom*, const Atom*> quotients;
    const auto note = [&](const Expr& part) {
      for (const Term& term : pleat::detail::terms_of(part.index())) {
        for (const Atom* factor : term.factors) {
          if (factor->kind == AtomKind::floor_div && factor->right.literal())
            quotients.emplace(factor->left.symbol(), factor);
        }
      }
    };
    for (const Statement& store : stores) for_each_part(*store.as<Store>(), note);
    std::vector<Iterator> split;
    for (Iterator axis : axes) {
      const auto found = quotients.find(axis.variable.symbol());
      const bool resets = std::ranges::any_of(reducing, [&](Dim variable) { return variable == axis.variable; });
      if (found != quotients.end() && !resets && axis.extent.literal() &&
          floor_mod(axis.extent, found->second->right) == 0) {
        split.push_back({found->second->alone, floor_div(axis.extent, found->second->right)});
        axis.extent = found->second->right;
      }
      split.push_back(axis);
    }
    return split;
  }

  // Neighbouring stores share a leaf.
  std::vector<Nest> nests_of(Span<Statement> statements) {
    std::vector<Nest> nests;
    while (!statements.empty()) {
      const std::size_t stores = to_index(std::ranges::find_if_not(statements, is_store) - statements.begin());
      nests.push_back(stores > 0 ? nest_of({}, {}, {}, {}, statements.first(stores)) : nest_of({}, statements.front()));
      statements = statements.subspan(std::max<std::size_t>(stores, 1));
    }
    return nests;
  }

  Positions positions_;
};

}  // namespace pleat::loops::detail
