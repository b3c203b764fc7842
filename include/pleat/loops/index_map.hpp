// Index maps, which describe layouts.
#pragma once

#include <memory>

#include "pleat/support/error.hpp"
#include "pleat/symbolic/arithmetic.hpp"

namespace pleat::loops {

/// A function from indices to indices, such as `(i,j)->(j/2,i,j%2)`. It owns its symbols, and copies share them.
class IndexMap {
 public:
  /// The next input.
  Dim add_input(std::string name) { return inputs_.emplace_back(table_->symbol(std::move(name))); }
  /// Stands for the size or i64 parameter of this name in the kernel that the map is used with.
  Dim size(std::string_view name) {
    for (const Dim known : sizes_) {
      if (known.symbol()->name == name) return known;
    }
    return sizes_.emplace_back(table_->symbol(std::string(name)));
  }
  /// The next result, which is made of this map's inputs and sizes.
  void add_result(Dim result) {
    bool is_own = result.is_known();
    for_each_symbol(result, [&](const Atom& symbol) { is_own = is_own && (input_of(symbol) || has(sizes_, symbol)); });
    if (!is_own) fail("a result of an index map is not made of its inputs and sizes");
    results_.push_back(result);
  }

  /// The inputs, which are lone symbols.
  const Dims& inputs() const { return inputs_; }
  /// The sizes that have been asked for.
  const Dims& sizes() const { return sizes_; }
  /// The results.
  const Dims& results() const { return results_; }
  /// The position of `symbol` among the inputs, or nothing.
  std::optional<std::size_t> input_of(const Atom& symbol) const { return has(inputs_, symbol); }

 private:
  static std::optional<std::size_t> has(const Dims& symbols, const Atom& symbol) {
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if (symbols[i] == symbol.alone) return i;
    }
    return std::nullopt;
  }

  std::shared_ptr<DimTable> table_ = std::make_shared<DimTable>();
  Dims inputs_;
  Dims sizes_;
  Dims results_;
};

}  // namespace pleat::loops
