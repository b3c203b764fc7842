// The values and symbols of one running function.
#pragma once

#include "pleat/analysis/symbols.hpp"
#include "pleat/ir/value.hpp"

namespace pleat {

/// What calling a `FunctionValue` runs: the function that `source` makes or names, with what it captured.
struct Closure {
  NodeId source;
  std::vector<std::pair<NodeId, Value>> captured{};
  SymbolValues symbols{};
};

namespace detail {

class Environment {
 public:
  // The attributes of the call, for the references in an ONNX function.
  Attributes given;
  Attributes defaults;

  explicit Environment(const Module& module) : module_(module) {}

  // Keeps the value until the region ends or, if all its readers stand in that region, until the last has run.
  void set(NodeId id, Value value) {
    if (module_.use_count(id) > 0) slots_[id] = {std::move(value), module_.use_count(id)};
  }
  void keep(NodeId id, Value value) { slots_[id] = {std::move(value), SIZE_MAX}; }
  Value peek(NodeId id) const {
    const auto found = slots_.find(id);
    return found != slots_.end() ? found->second.value : Value();
  }
  Values take_operands(NodeId user) {
    Values values;
    for (const NodeId id : module_.operands(user)) {
      values.push_back(peek(id));
      const auto found = slots_.find(id);
      if (found == slots_.end() || module_.region_of(id) != module_.region_of(user)) continue;
      if (--found->second.reads_left == 0) slots_.erase(found);
    }
    return values;
  }

  const SymbolValues& symbols() const { return symbols_; }
  void inherit(const Closure& closure) {
    symbols_ = closure.symbols;
    for (const auto& [id, value] : closure.captured) keep(id, value);
  }
  std::optional<std::int64_t> evaluate(Dim dim) const { return substitute(dim, symbols_, Others::unknown).literal(); }

  // Gives values to the symbols that stand alone in `declared` and have none yet.
  void define(Type declared, Type actual) {
    for_each_symbol(declared, [&](const Atom& symbol) {
      if (!symbols_.contains(&symbol)) trail_.push_back(&symbol);
    });
    match_symbols(declared, actual, symbols_);
  }
  bool fits(Type declared, Type actual) const {
    bool in_bounds = true;
    for_each_lone_symbol(declared, [&](const Atom& symbol) {
      const auto value = evaluate(symbol.alone);
      in_bounds = in_bounds && (!value || (symbol.bounds.low <= *value && *value <= symbol.bounds.high));
    });
    return in_bounds &&
           !contradicts(substitute(module_.context().types(), declared, symbols_, Others::unknown), actual);
  }

  // A region that runs again defines its symbols anew.
  std::size_t mark() const { return trail_.size(); }
  void release_to(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) {
      symbols_.dims.erase(trail_.back());
      symbols_.shapes.erase(trail_.back());
    }
  }

 private:
  struct Slot {
    Value value;
    std::size_t reads_left = 0;
  };

  const Module& module_;
  HashMap<NodeId, Slot> slots_;
  SymbolValues symbols_;
  Symbols trail_;
};

}  // namespace detail
}  // namespace pleat
