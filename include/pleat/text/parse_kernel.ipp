// The grammar of loop kernels.
#pragma once

#include "pleat/loops/builder.hpp"
#include "pleat/text/lexer.hpp"

namespace pleat {
namespace detail {

// Reads the expressions of kernels, and keeps the names in scope.
class KernelExprParser {
 public:
  using Expr = loops::Expr;
  using Label = std::pair<std::string, std::string>;

  // Where a new name is a size, this makes it.
  std::function<Expr(const std::string&)> new_size;

  explicit KernelExprParser(Lexer& lexer) : in_(lexer) {}

  auto scope() {
    return ScopeGuard(order_, [this](const std::string& spelling) { names_.erase(spelling); });
  }

  Label label() {
    if (in_.at(Token::Kind::number) || is_kernel_keyword(in_.peek().text)) in_.expected("a name");
    return in_.label();
  }

  // A buffer is known by its address.
  void define(const Token& place, const std::string& spelling, const Expr& value) {
    if (names_.try_emplace(spelling, value).second) return order_.push_back(spelling);
    in_.error_at(place, spelling, " is defined twice");
  }

  std::vector<Expr> expressions(std::string_view close) {
    std::vector<Expr> all;
    in_.list(close, [&] { all.push_back(expression()); });
    return all;
  }

  Expr expression() {
    return in_.nested([&] { return binary(1); });
  }

  Expr primary() {
    const Token first = in_.peek();
    if (in_.at(Token::Kind::number) || in_.at("inf") || in_.at("nan")) return number(false);
    if (in_.at("true") || in_.at("false")) return loops::cast(in_.next().text == "true" ? 1 : 0, DType::boolean);
    if (in_.accept("let")) return checked(first, let());
    if (in_.accept("call")) return checked(first, call());
    if (in_.accept("(")) {
      Expr inner = expression();
      in_.expect(")");
      return inner;
    }
    if (in_.at(Token::Kind::mark) || in_.at(Token::Kind::end)) in_.expected("an expression");
    const auto [name, spelling] = label();
    if (in_.accept("(")) return checked(first, function(name, expressions(")")));
    if (!names_.contains(spelling) && new_size) define(first, spelling, new_size(name));
    const auto found = names_.find(spelling);
    if (found == names_.end()) return checked(first, decline(spelling, " is not defined here"));
    Expr value = found->second;
    if (!in_.accept("[")) return value;
    const auto* whole = value.as<loops::Address>();
    return checked(first,
                   whole != nullptr ? whole->buffer.at(expressions("]")) : decline(spelling, " is not a buffer"));
  }

 private:
  Expr checked(const Token& place, Expr expr) {
    if (const auto* invalid = expr.as<loops::Invalid>()) in_.error_at(place, invalid->reason);
    return expr;
  }

  static std::optional<loops::Primitive> primitive_named(std::string_view spelling) {
    const auto* found = std::ranges::find(loops::primitives, spelling, &loops::PrimitiveInfo::spelling);
    if (found == loops::primitives.end()) return std::nullopt;
    return static_cast<loops::Primitive>(found - loops::primitives.begin());
  }

  // Takes the next mark of one or two characters, if it joins two operands at least as tightly as `least`.
  std::optional<loops::Primitive> infix(int least) {
    if (!in_.at(Token::Kind::mark)) return std::nullopt;
    const Token first = in_.next();
    const bool touches = in_.at(Token::Kind::mark) && in_.peek().text.data() == first.text.data() + first.text.size();
    const auto pair = touches ? primitive_named(str(first.text, in_.peek().text)) : std::nullopt;
    if (pair) in_.next();
    const auto found = pair ? pair : primitive_named(first.text);
    if (found && facts_of(*found).arity == 2 && facts_of(*found).precedence >= least) return found;
    in_.seek(first);
    return std::nullopt;
  }

  Expr binary(int least) {
    Expr left = unary();
    for (Token mark = in_.peek(); const auto primitive = infix(least); mark = in_.peek()) {
      left = checked(mark, loops::compute(*primitive, {left, binary(facts_of(*primitive).precedence + 1)}));
    }
    return left;
  }

  Expr unary() {
    const Token first = in_.peek();
    if (!in_.accept("-") && !in_.accept("!")) return primary();
    if (first.text == "-" && in_.at(Token::Kind::number)) return number(true);
    const Expr operand = in_.nested([&] { return unary(); });
    return checked(first, first.text == "-" ? -operand : !operand);
  }

  Expr number(bool is_negative) {
    if (in_.peek().text.find_first_of(".eEn") == std::string_view::npos) return in_.number<std::int64_t>(is_negative);
    return in_.number<double>(is_negative);
  }

  static Expr function(const std::string& name, const std::vector<Expr>& operands) {
    if (name == "select") {
      return operands.size() == 3 ? loops::select(operands[0], operands[1], operands[2])
                                  : decline("select takes 3 operands");
    }
    if (const auto dtype = dtype_named(name)) {
      return operands.size() == 1 ? loops::cast(operands[0], *dtype) : decline("a cast takes 1 operand");
    }
    const auto primitive = primitive_named(name);
    return primitive ? loops::compute(*primitive, operands) : decline("there is no function ", in_quotes(name));
  }

  Expr let() {
    const Token place = in_.peek();
    const Label variable = label();
    in_.expect("=");
    const Expr value = expression();
    in_.expect("in");
    return loops::let(variable.first, value, [&](const Expr& bound) {
      const auto names = scope();
      define(place, variable.second, bound);
      return expression();
    });
  }

  Expr call() {
    const auto dtype = dtype_named(in_.peek().text);
    if (dtype) in_.next();
    const bool is_global = in_.accept("@");
    std::string callee = is_global ? in_.name() : in_.string();
    in_.expect("(");
    return loops::call({std::move(callee), is_global}, dtype.value_or(DType::unknown), expressions(")"));
  }

  Lexer& in_;
  HashMap<std::string, Expr> names_;
  std::vector<std::string> order_;
};

class KernelParser {
 public:
  explicit KernelParser(Lexer& lexer) : in_(lexer), exprs_(lexer) {}

  // From the parameters to the closing brace. Null after an error.
  loops::KernelPtr read() {
    const Token first = in_.peek();
    define_scalars();
    exprs_.new_size = [&](const std::string& name) { return builder_.size(name); };
    in_.expect("(");
    in_.list(")", [&] { declaration(false); });
    exprs_.new_size = nullptr;
    in_.expect("{");
    while (in_.accept("scratch")) declaration(true);
    statements();
    const Result<loops::KernelPtr> kernel = builder_.finish();
    if (!kernel) in_.error_at(first, kernel.reason());
    return in_.failed() ? nullptr : *kernel;
  }

 private:
  void report(const Token& place) {
    if (!builder_.problem().empty()) in_.error_at(place, builder_.problem());
  }

  // A shape may use a scalar that comes later.
  void define_scalars() {
    const Token first = in_.peek();
    while (!in_.at(Token::Kind::end) && !in_.at("{")) {
      const Token place = in_.peek();
      if (in_.at(Token::Kind::mark) || in_.at(Token::Kind::number)) {
        in_.next();
        continue;
      }
      const auto [name, spelling] = in_.label();
      const auto dtype = in_.accept(":") ? dtype_named(in_.next().text) : std::nullopt;
      if (dtype && !in_.at("[")) exprs_.define(place, spelling, builder_.new_scalar(name, *dtype));
      report(place);
    }
    in_.seek(first);
  }

  void declaration(bool is_scratch) {
    const Token place = in_.peek();
    const auto [name, spelling] = exprs_.label();
    in_.expect(":");
    const auto dtype = dtype_named(in_.peek().text);
    dtype ? void(in_.next()) : in_.expected("a type");
    if (in_.failed()) return;
    if (is_scratch || in_.at("[")) {
      in_.expect("[");
      const std::vector<loops::Expr> shape = exprs_.expressions("]");
      exprs_.define(
          place, spelling,
          address_of(is_scratch ? builder_.scratch(name, *dtype, shape) : builder_.buffer(name, *dtype, shape)));
    } else {
      in_.seek(place);
      builder_.add_scalar(exprs_.primary());
      in_.expect(":");
      in_.next();
    }
    report(place);
  }

  // Up to and with the closing brace.
  void statements() {
    while (!in_.failed() && !in_.accept("}")) {
      const Token first = in_.peek();
      const auto names = exprs_.scope();
      if (in_.accept("for")) {
        loop();
      } else if (in_.accept("block")) {
        block();
      } else if (in_.accept("init")) {
        in_.expect("{");
        builder_.init([&] { body(first); });
      } else if (in_.at("call")) {
        builder_.invoke(exprs_.primary());
      } else {
        if (!in_.at(Token::Kind::word) && !in_.at(Token::Kind::string)) in_.expected("a statement or \"}\"");
        const loops::Expr target = exprs_.primary();
        in_.expect("=");
        builder_.store(target, exprs_.expression());
      }
      report(first);
    }
  }

  void body(const Token& head) {
    report(head);
    statements();
  }

  void loop() {
    const Token place = in_.peek();
    const KernelExprParser::Label variable = exprs_.label();
    in_.expect(":");
    const loops::Expr extent = exprs_.expression();
    std::string binding = in_.accept("on") ? in_.string() : "";
    in_.expect("{");
    const auto fill = [&](const loops::Expr& value) {
      exprs_.define(place, variable.second, value);
      body(place);
    };
    builder_.loop(variable.first, extent, fill, std::move(binding));
  }

  void block() {
    using Kind = loops::IteratorKind;
    const Token first = in_.peek();
    std::string name = in_.at("(") ? "" : in_.name();
    std::vector<loops::Iterator> iterators;
    in_.expect("(");
    in_.list(")", [&] {
      const Kind kind = in_.accept("reduce") ? Kind::reducing : in_.accept("ordered") ? Kind::ordered : Kind::spatial;
      const Token place = in_.peek();
      const auto [hint, spelling] = exprs_.label();
      in_.expect(":");
      iterators.push_back(builder_.iterator({hint, exprs_.expression(), kind}));
      exprs_.define(place, spelling, iterators.back().variable);
      report(place);
    });
    in_.expect("{");
    builder_.block_over(std::move(name), std::move(iterators), [&] { body(first); });
  }

  Lexer& in_;
  loops::KernelBuilder builder_;
  KernelExprParser exprs_;
};

}  // namespace detail

PLEAT_DECL Result<loops::KernelPtr> parse_kernel(std::string_view text) {
  detail::Lexer in(text, "kernel");
  loops::KernelPtr kernel = detail::KernelParser(in).read();
  if (!in.at(detail::Token::Kind::end)) in.expected("the end");
  return in.failed() ? Result<loops::KernelPtr>(in.failure()) : kernel;
}

PLEAT_DECL Result<loops::IndexMap> parse_index_map(std::string_view text) {
  detail::Lexer in(text, "map");
  detail::KernelExprParser exprs(in);
  loops::IndexMap map;
  in.expect("(");
  in.list(")", [&] {
    const detail::Token place = in.peek();
    const auto [name, spelling] = exprs.label();
    exprs.define(place, spelling, map.add_input(name));
  });
  exprs.new_size = [&](const std::string& name) { return map.size(name); };
  in.expect("->");
  in.expect("(");
  in.list(")", [&] {
    const detail::Token place = in.peek();
    const Dim result = exprs.expression().index();
    result.is_known() ? map.add_result(result) : in.error_at(place, "a result is not a symbolic integer");
  });
  if (!in.at(detail::Token::Kind::end)) in.expected("the end");
  return in.failed() ? Result<loops::IndexMap>(in.failure()) : std::move(map);
}

}  // namespace pleat
