// Reading dims and types.
#pragma once

#include "pleat/ir/context.hpp"
#include "pleat/text/lexer.hpp"

namespace pleat::detail {

// A named symbol is made at its first mention and lasts to the end of that scope. A numbered one lasts throughout.
class TypeParser {
 public:
  TypeParser(Lexer& lexer, Context& context) : in_(lexer), context_(context) {}

  auto scope() {
    return ScopeGuard(order_, [this](const std::string& spelling) { symbols_.erase(spelling); });
  }

  // Makes the name of `symbol` stand for it.
  void declare(const Atom& symbol) { symbols_[identifier(symbol.name)] = symbol.alone; }

  Dim dim(Bounds usual = size_bounds) {
    const Token first = in_.peek();
    const std::size_t unknowns = unknowns_;
    const Dim value = in_.nested([&] {
      Dim sum = product(usual);
      while (in_.at("+") || in_.at("-")) {
        in_.accept("+");
        sum = sum + product(size_bounds);
      }
      return sum;
    });
    if (!value.is_known() && unknowns == unknowns_)
      in_.error_at(first, "the expression divides by zero, or is too large");
    return value;
  }

  Dims dims(std::string_view close) {
    Dims all;
    in_.list(close, [&] { all.push_back(dim()); });
    return all;
  }

  DType dtype() {
    const std::optional<DType> found = dtype_named(in_.peek().text);
    found ? void(in_.next()) : in_.expected("a type");
    return found.value_or(DType::unknown);
  }

  std::vector<Type> types(std::string_view close) {
    std::vector<Type> all;
    in_.list(close, [&] { all.push_back(type()); });
    return all;
  }

  Type type() {
    const Token first = in_.peek();
    TypeKind kind = in_.nested([&]() -> TypeKind {
      if (in_.accept("Any")) return {};
      if (in_.at("(") || in_.at("impure")) return tuple_or_function();
      if (in_.accept("Sequence")) return SequenceType{wrapped()};
      if (in_.accept("Optional")) return OptionalType{wrapped()};
      if (in_.accept("Shape")) return ShapeType{shape(), in_.accept("as") ? symbol(size_bounds) : Dim()};
      if (!in_.accept("Prim")) return tensor();
      in_.expect("(");
      const PrimType prim{dtype(), in_.accept("=") ? dim({}) : Dim()};
      in_.expect(")");
      return prim;
    });
    if (TypeTable::is_oversized(kind)) in_.error_at(first, "the type is nested too deeply, or has too many parts");
    return context_.types().get(std::move(kind));
  }

 private:
  // A leading minus negates the whole product, so `a - b / 2` rounds before it subtracts.
  Dim product(Bounds usual) {
    const bool is_negative = in_.accept("-");
    if (is_negative && in_.at(str(std::uint64_t{1} << 63))) return in_.number<std::int64_t>(true);
    Dim value = factor(usual);
    while (in_.at("*") || in_.at("/") || in_.at("%")) {
      const char mark = in_.next().text.front();
      const Dim right = in_.accept("-") ? -factor(size_bounds) : factor(size_bounds);
      value = mark == '*' ? value * right : mark == '/' ? floor_div(value, right) : floor_mod(value, right);
    }
    return is_negative ? -value : value;
  }

  Dim factor(Bounds usual) {
    if (in_.at(Token::Kind::number)) return in_.integer();
    if (in_.accept("(")) {
      const Dim inner = dim();
      in_.expect(")");
      return inner;
    }
    const Token first = in_.next();
    const auto* function = std::ranges::find(atom_names, first.text);
    if (function == atom_names.end() || !in_.accept("(")) {
      in_.seek(first);
      return symbol(usual);
    }
    const Dims operands = dims(")");
    if (operands.size() != 2) in_.error_at(first, first.text, " takes two operands");
    constexpr std::array<Dim (*)(Dim, Dim), atom_names.size()> functions{nullptr, floor_div, floor_mod,
                                                                         minimum, maximum,   broadcast};
    return in_.failed() ? Dim() : functions[to_index(function - atom_names.begin())](operands[0], operands[1]);
  }

  Dim symbol(Bounds bounds) {
    const bool is_numbered = in_.accept("?");
    if (is_numbered && !in_.at(Token::Kind::number)) {
      ++unknowns_;
      return {};
    }
    if (in_.at(Token::Kind::mark) || in_.at(Token::Kind::end)) in_.expected("a size");
    const auto [name, spelling] = in_.label();
    const Token stated = in_.peek();
    const bool has_bounds = in_.accept("<");
    if (has_bounds) {
      bounds.low = in_.at(":") ? INT64_MIN : in_.integer();
      in_.expect(":");
      bounds.high = in_.at(">") ? INT64_MAX : in_.integer();
      in_.expect(">");
      if (bounds.low > bounds.high) in_.error_at(stated, "no value lies within these bounds");
    }
    const auto [entry, is_new] = symbols_.try_emplace(spelling);
    if (is_new) entry->second = context_.dims().symbol(name, bounds);
    if (is_new && !is_numbered) order_.push_back(spelling);
    const Bounds known = entry->second.bounds();
    if (has_bounds && (known.low != bounds.low || known.high != bounds.high)) {
      in_.error_at(stated, "bounds belong at a symbol's first mention");
    }
    return entry->second;
  }

  std::optional<Dims> shape() {
    const Token first = in_.peek();
    in_.expect("[");
    if (in_.accept("*")) return in_.expect("]"), std::nullopt;
    Dims all = dims("]");
    if (all.size() > limits::rank) in_.error_at(first, "a type has at most ", limits::rank, " axes");
    return all;
  }

  Type wrapped() {
    in_.expect("(");
    const Type element = type();
    in_.expect(")");
    return element;
  }

  TypeKind tuple_or_function() {
    const Token first = in_.peek();
    // Only a function type scopes its symbols, and only the arrow after its parameters shows that it is one.
    const auto outer = to_signed(order_.size());
    FunctionType function{.pure = !in_.accept("impure")};
    in_.expect("(");
    in_.accept("*") ? in_.expect(")") : void(function.parameters = types(")"));
    if (function.pure && function.parameters && !in_.at("->")) return TupleType{std::move(*function.parameters)};
    in_.expect("->");
    in_.accept("stated") ? void(function.rule = stated_result) : void(function.result = type());
    if (function.rule != nullptr && function.parameters)
      in_.error_at(first, "a function with a stated result has the parameters (*)");
    for (; std::ssize(order_) > outer; order_.pop_back()) symbols_.erase(order_.back());
    return function;
  }

  TensorType tensor() {
    const Token first = in_.peek();
    TensorType tensor{dtype(), shape()};
    if (std::ranges::any_of(tensor.dims.value_or(Dims()), [](Dim size) { return size.bounds().high < 0; })) {
      in_.error_at(first, "a size is negative; an unknown one is written ?");
    }
    if (in_.accept("<")) {
      tensor.elements = dims(">");
      const Dim count = tensor.dims ? pleat::product(*tensor.dims) : Dim();
      if (!is_trackable(tensor.dtype, count) || count.offset() != std::ssize(*tensor.elements)) {
        in_.error_at(first, "only a small integer or boolean tensor can list its elements, and must list all");
      }
    }
    if (in_.accept("shaped")) tensor.shape_variable = symbol(size_bounds);
    if (in_.accept("on")) tensor.device = std::make_shared<const Device>(device());
    if (in_.accept("over")) tensor.distribution = std::make_shared<const Distribution>(distribution());
    return tensor;
  }

  Device device() {
    in_.expect("(");
    Device place{in_.string(), in_.accept(",") ? in_.integer() : 0, in_.accept(",") ? in_.string() : ""};
    in_.expect(")");
    return place;
  }

  Distribution distribution() {
    Distribution spread;
    const auto read = [&](std::string_view before, auto read_item) {
      in_.expect(before);
      in_.expect("[");
      in_.list("]", read_item);
    };
    read("(", [&] { spread.mesh_shape.push_back(in_.integer()); });
    read(",", [&] { spread.device_ids.push_back(in_.integer()); });
    read(",", [&] { spread.placement.push_back(in_.accept("_") ? std::nullopt : std::optional(in_.integer())); });
    in_.expect(")");
    return spread;
  }

  Lexer& in_;
  Context& context_;
  HashMap<std::string, Dim> symbols_;
  std::vector<std::string> order_;
  // How many `?` have been read.
  std::size_t unknowns_ = 0;
};

}  // namespace pleat::detail
