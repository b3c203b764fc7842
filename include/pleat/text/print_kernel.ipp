// The statements and expressions of a loop kernel as text.
#pragma once

#include "pleat/ir/type_text.hpp"
#include "pleat/loops/operations.hpp"
#include "pleat/loops/spelling.hpp"
#include "pleat/support/numbers.hpp"
#include "pleat/text/print_tensors.hpp"

namespace pleat {
namespace detail {

// The words that a kernel can use as names only in quotes.
inline bool is_kernel_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 14> keywords{"block", "call", "false",   "for",    "in",      "inf",  "init",
                                                      "let",   "nan",  "ordered", "reduce", "scratch", "true", "on"};
  return std::ranges::count(keywords, word) > 0;
}

class KernelPrinter {
 public:
  std::string print(const loops::Kernel& kernel) {
    for (const loops::Parameter& parameter : kernel.parameters()) {
      const auto* buffer = std::get_if<loops::Buffer>(&parameter);
      for (const Dim dim :
           buffer ? (*buffer)->shape : Dims{std::get<loops::ScalarParameter>(parameter).value.index()}) {
        if (dim.symbol() != nullptr) name(*dim.symbol());
      }
    }
    const auto show_parameter = [&](const loops::Parameter& parameter) {
      return visit(
          parameter, [&](const loops::Buffer& buffer) { return declaration(buffer); },
          [&](const loops::ScalarParameter& scalar) {
            return str(show(scalar.value).text, ": ", scalar.value.dtype());
          });
    };
    out_ = str("(", joined(kernel.parameters(), ", ", show_parameter), ") {");
    for (const loops::Buffer& buffer : kernel.scratch()) out_ += str("\n  scratch ", declaration(buffer));
    print_body(kernel.body(), "\n");
    return std::move(out_);
  }

  std::string print(const loops::IndexMap& map) {
    const std::string inputs = joined(map.inputs(), ",", [&](Dim input) { return name(*input.symbol()); });
    for (const Dim result : map.results()) for_each_symbol(result, [&](const Atom& symbol) { name(symbol); });
    return str("(", inputs, ")->(", joined(map.results(), ",", [&](Dim dim) { return dims_.spell(dim).text; }), ")");
  }

 private:
  using Spelled = loops::detail::Spelled;

  // Names are used again once their scope has ended.
  std::string name(const void* identity, std::string_view hint) {
    if (const auto found = names_.find(identity); found != names_.end()) return found->second;
    if (hint.empty()) hint = "v";
    const std::string word = is_kernel_keyword(hint) ? in_quotes(hint) : identifier(hint);
    const std::size_t earlier = counts_[hint]++;
    order_.emplace_back(identity, hint);
    return names_[identity] = earlier == 0 ? word : str(word, '\'', earlier);
  }

  std::string name(const Atom& symbol) {
    std::string text = name(&symbol, symbol.name);
    dims_.name(symbol, text);
    return text;
  }

  std::string name(const loops::Buffer& buffer) { return name(buffer.operator->(), buffer->name); }
  std::string name(const loops::Variable& variable) { return name(variable.name.get(), *variable.name); }

  auto scope() {
    return ScopeGuard(order_, [this](const auto& entry) {
      names_.erase(entry.first);
      --counts_[entry.second];
    });
  }

  std::string declaration(const loops::Buffer& buffer) {
    const std::string shape = joined(buffer->shape, ",", [&](Dim dim) { return dims_.spell(dim).text; });
    return str(name(buffer), ": ", buffer->dtype, "[", shape, "]");
  }

  std::string declaration(const loops::Iterator& iterator) {
    constexpr std::array<const char*, 3> kinds{"", "reduce ", "ordered "};
    return str(kinds[static_cast<std::size_t>(iterator.kind)], name(*iterator.variable.symbol()), ": ",
               dims_.spell(iterator.extent).text);
  }

  // `line` starts a line at the depth of the closing brace.
  void print_body(const loops::Sequence& statements, const std::string& line) {
    const std::string inner = line + "  ";
    for (const loops::Statement& statement : statements) {
      const auto names = scope();
      out_ += inner;
      visit(
          statement,
          [&](const loops::Store& store) { out_ += str(show(store.target).text, " = ", show(store.value, true).text); },
          [&](const loops::Invoke& invoke) { out_ += show(invoke.call).text; },
          [&](const loops::Loop& loop) {
            out_ += str("for ", declaration(loop.iterator),
                        loop.binding.empty() ? "" : " on " + in_quotes(loop.binding), " {");
            print_body(loop.body, inner);
          },
          [&](const loops::Block& block) { print_block(block, inner); });
    }
    out_ += line + "}";
  }

  void print_block(const loops::Block& block, const std::string& line) {
    const std::string iterators = joined(block.iterators, ", ", [&](const auto& each) { return declaration(each); });
    out_ += str("block ", block.name.empty() ? "" : identifier(block.name), "(", iterators, ") {");
    if (!block.init.empty()) {
      out_ += line + "  init {";
      print_body(block.init, line + "  ");
    }
    print_body(block.body, line);
  }

  static std::string show_number(const loops::Literal& literal, DType dtype) {
    if (const auto* integer = std::get_if<std::int64_t>(&literal.number)) return str(*integer);
    // Reals are read as f64 and then rounded, which for a few short decimals gives the neighbour.
    const double value = std::get<double>(literal.number);
    const std::string text = show_real(static_cast<float>(value));
    double read = 0;
    const bool is_short = read_number(text, read) == std::errc() && static_cast<float>(read) == value;
    return dtype != DType::f64 && is_short ? text : show_real(DType::f64, std::bit_cast<std::uint64_t>(value));
  }

  // A literal needs its type only if nothing beside it has the same one.
  Spelled show(const loops::Expr& expr, bool is_type_known = false) {
    const auto all = [&] {
      return joined(expr.operands(), ", ", [&](const loops::Expr& each) { return show(each).text; });
    };
    return visit(
        expr,
        [&](const loops::Literal& literal) -> Spelled {
          const std::string number = show_number(literal, expr.dtype());
          if (is_boolean(expr.dtype())) return {number == "0" ? "false" : "true"};
          if (!is_type_known && expr.dtype() != DType::f64) return {str(expr.dtype(), "(", number, ")")};
          return {number, number.front() == '-' ? Spelled::unary : Spelled::whole};
        },
        [&](const loops::Index& index) { return dims_.spell(index.value); },
        [&](const loops::Variable& variable) -> Spelled { return {name(variable)}; },
        [&](const loops::Load& load) -> Spelled { return {str(name(load.buffer), "[", all(), "]")}; },
        [&](const loops::Operation& operation) { return show_operation(facts_of(operation.primitive), expr); },
        [&](const loops::Cast&) -> Spelled { return {str(expr.dtype(), "(", all(), ")")}; },
        [&](const loops::Let& let) -> Spelled {
          const std::string value = show(expr[0]).text;
          const auto names = scope();
          const std::string variable = name(let.variable);
          return {str("let ", variable, " = ", value, " in ", show(expr[1]).text), 0};
        },
        [&](const loops::Select&) -> Spelled {
          return {str("select(", show(expr[0]).text, ", ", beside(expr[1], expr[2]).text, ", ",
                      beside(expr[2], expr[1]).text, ")")};
        },
        [&](const loops::OpaqueCall& opaque) -> Spelled {
          return {str("call ", expr.dtype() == DType::unknown ? "" : str(expr.dtype(), " "),
                      opaque.is_global ? '@' + identifier(opaque.callee) : in_quotes(opaque.callee), "(", all(), ")")};
        },
        [&](const loops::Address& whole) -> Spelled { return {name(whole.buffer)}; },
        [](const loops::Invalid&) -> Spelled { return {"?"}; });
  }

  Spelled beside(const loops::Expr& expr, const loops::Expr& other) {
    return show(expr, other.as<loops::Literal>() == nullptr);
  }

  Spelled show_operation(const loops::PrimitiveInfo& facts, const loops::Expr& expr) {
    const int precedence = facts.precedence;
    const Spelled left = beside(expr[0], expr.operands().back());
    if (facts.arity == 1 && precedence > 0) return {str(facts.spelling, left.within(Spelled::whole)), precedence};
    if (facts.arity == 1) return {str(facts.spelling, "(", left.text, ")")};
    const Spelled right = beside(expr[1], expr[0]);
    if (precedence == 0) return {str(facts.spelling, "(", left.text, ", ", right.text, ")")};
    return {str(left.within(precedence), " ", facts.spelling, " ", right.within(precedence + 1)), precedence};
  }

  std::string out_;
  loops::detail::DimSpeller dims_;
  HashMap<const void*, std::string> names_;
  HashMap<std::string_view, std::size_t> counts_;
  std::vector<std::pair<const void*, std::string_view>> order_;
};

}  // namespace detail

namespace loops {

PLEAT_DECL std::string to_string(const Kernel& kernel) { return pleat::detail::KernelPrinter().print(kernel); }

PLEAT_DECL std::string to_string(const IndexMap& map) { return pleat::detail::KernelPrinter().print(map); }

}  // namespace loops
}  // namespace pleat
