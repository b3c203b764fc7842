// The one walk that checks a kernel's scopes and writes down its structure, with numbers in place of names.
#pragma once

#include <bit>

#include "pleat/loops/kernel.hpp"
#include "pleat/loops/spelling.hpp"

namespace pleat::loops::detail {

class StructureWriter {
 public:
  std::string text;
  UniqueList<std::string> callees;
  // The first one found.
  std::string problem;

  StructureWriter(const Kernel& kernel, const DimTable& table) : table_(table) {
    // All parameters define before any of them uses.
    for (const Parameter& parameter : kernel.parameters()) {
      visit(
          parameter, [&](const ScalarParameter& scalar) { define_scalar(scalar.value); },
          [&](const Buffer& buffer) {
            for (const Dim dim : buffer->shape) define(dim);
          });
    }
    for (const Parameter& parameter : kernel.parameters()) {
      visit(
          parameter, [&](const ScalarParameter& scalar) { write(scalar.value); },
          [&](const Buffer& buffer) { declare(buffer); });
    }
    text += '|';
    for (const Buffer& buffer : kernel.scratch()) declare(buffer);
    write(kernel.body());
  }

 private:
  void complain(std::string reason) {
    if (problem.empty()) problem = std::move(reason);
  }

  void define(Dim dim) {
    if (dim.symbol() == nullptr || !numbers_.try_emplace(dim.symbol(), next_number_).second) return;
    if (dim.polynomial()->table != &table_) complain(str(in_quotes(dim.symbol()->name), " is not of this kernel"));
    speller_.name(*dim.symbol(), str("$", next_number_++));
  }

  void define_scalar(const Expr& value) {
    if (const auto* variable = value.as<Variable>()) numbers_[variable->name.get()] = next_number_++;
    define(value.index());
  }

  void declare(const Buffer& buffer) {
    numbers_[buffer.operator->()] = next_number_++;
    text += str(buffer->dtype, "[");
    for (const Dim dim : buffer->shape) write(dim);
    text += ']';
  }

  std::size_t number_of(const void* identity, std::string_view name) {
    const auto found = numbers_.find(identity);
    if (found == numbers_.end()) complain(str(in_quotes(name), " is not defined where it is used"));
    return found != numbers_.end() ? found->second : 0;
  }

  void write(Dim dim) {
    for_each_symbol(dim, [&](const Atom& symbol) { number_of(&symbol, symbol.name); });
    if (!problem.empty()) return;
    const std::string spelled = speller_.spell(dim).text;
    if (spelled.find("broadcast") != std::string::npos) complain("a kernel cannot compute a broadcast size");
    text += spelled + ';';
  }

  void write(const Expr& expr) {
    text += str(expr.cases().index(), expr.dtype(), "(");
    const auto write_buffer = [&](const Buffer& buffer) { text += str(number_of(buffer.operator->(), buffer->name)); };
    visit(
        expr,
        [&](const Literal& literal) {
          text += str(visit(literal.number, [](const auto& number) { return std::bit_cast<std::uint64_t>(number); }));
        },
        [&](const Index& index) { write(index.value); },
        [&](const Variable& variable) { text += str(number_of(variable.name.get(), *variable.name)); },
        [&](const Load& load) { write_buffer(load.buffer); }, [&](const Address& whole) { write_buffer(whole.buffer); },
        [&](const Operation& operation) { text += str(static_cast<int>(operation.primitive)); },
        [&](const OpaqueCall& call) {
          text += str(call.is_global ? "@" : "", in_quotes(call.callee));
          if (call.is_global) callees.add(call.callee);
        },
        [&](const Invalid& invalid) { complain(invalid.reason); }, [](const auto&) {});
    const auto* let = expr.as<Let>();
    for (const Expr& operand : expr.operands()) {
      if (let != nullptr && &operand == &expr[1]) numbers_[let->variable.name.get()] = next_number_++;
      text += ',';
      write(operand);
    }
    if (let != nullptr) numbers_.erase(let->variable.name.get());
    text += ')';
  }

  void write(Span<Iterator> iterators, const Sequence& init, const Sequence& body) {
    for (const Iterator& iterator : iterators) {
      text += str(static_cast<int>(iterator.kind), ":");
      write(iterator.extent);
      if (numbers_.contains(iterator.variable.symbol())) complain("an iterator is defined twice");
      define(iterator.variable);
    }
    write(init);
    write(body);
    for (const Iterator& iterator : iterators) numbers_.erase(iterator.variable.symbol());
  }

  void write(const Sequence& statements) {
    text += '{';
    for (const Statement& statement : statements) {
      text += str("s", statement.kind.index(), " ");
      visit(
          statement,
          [&](const Store& store) {
            write(store.target);
            write(store.value);
          },
          [&](const Invoke& invoke) { write(invoke.call); },
          [&](const Loop& loop) {
            text += in_quotes(loop.binding);
            write({loop.iterator}, {}, loop.body);
          },
          [&](const Block& block) { write(block.iterators, block.init, block.body); });
    }
    text += '}';
  }

  const DimTable& table_;
  DimSpeller speller_;
  // Of the symbols, variables and buffers in scope.
  HashMap<const void*, std::size_t> numbers_;
  std::size_t next_number_ = 0;
};

}  // namespace pleat::loops::detail
