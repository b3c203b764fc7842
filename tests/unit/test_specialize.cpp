// Sections B, I and D, and F4 to F6: binding, inlining, clean-up and folding across functions.
#include "text_fixture.hpp"

namespace {

constexpr const char* log_declaration = "extern @log: impure (*) -> Any\n";

auto value_maker(std::function<NodeId(pl::Builder&)> make) { return make; }

}  // namespace

TEST_CASE("B1: variables and symbols are replaced all at once") {
  Text text(
      "public force_pure fn @main(%a: f32[n], %b: f32[m]) { %y = Sub(%a, %b) return (%a, shape(n+n, m), scalar(n)) }");
  const pl::Dim n = text.symbol("n");
  const pl::Dim m = text.symbol("m");
  const pl::SymbolValues swapped{{{n.symbol(), m}, {m.symbol(), n}}};
  text.run(pl::pass("swap", [&](pl::Rewriter& rewriter) { substitute(rewriter, text.function(), {}, swapped); }));
  CHECK_MENTIONS(to_string(text.module), "force_pure fn @main(%a: f32[m], %b: f32[n])");
  CHECK_MENTIONS(to_string(text.module), "shape(2*m,n), scalar(m)");
  CHECK_FALSE(
      text.run(pl::pass("nothing", [&](pl::Rewriter& rewriter) { substitute(rewriter, text.function(), {}, {}); })));

  Text chain("public fn @main(%a: f32[2], %b: f32[2], %c: f32[2]) { return Sub(%a, %b) }");
  chain.run(pl::pass("shift", [&](pl::Rewriter& rewriter) {
    substitute(rewriter, chain.function(), {{chain.node("a"), chain.node("b")}, {chain.node("b"), chain.node("c")}},
               {});
  }));
  chain.expect("public fn @main(%b: f32[2], %c: f32[2]) { return Sub(%b, %c) }");
}

TEST_CASE("B2: symbols take the dims opposite them") {
  pl::Context context;
  const pl::Symbols known = pl::symbols_in(*pl::parse_type(context, "f32[a,b,n]"));
  const auto infer = [&](const char* pattern, const char* actual, const pl::SymbolValues& stated = {}) {
    pl::SymbolValues values = stated;
    infer_symbols(*pl::parse_type(context, pattern, known), *pl::parse_type(context, actual, known), values, stated);
    return pl::joined(known, ",",
                      [&](const pl::Atom* symbol) { return substitute(symbol->alone, values, pl::Others::unknown); });
  };
  CHECK(infer("(f32[a], Shape[b,2])", "(f32[n+1], Shape[3,2])") == "n+1,3,?");
  CHECK(infer("(f32[2*a], f32[b], f32[b], f32[n])", "(f32[4], f32[?], f32[1,2], Shape[1])") == "?,?,?");
  CHECK(infer("f32[a]", "f32[4]", {{{known[0], 4}}}) == "4,?,?");
  CHECK_MENTIONS(error_of([&] { infer("f32[a]", "f32[n]", {{{known[0], 4}}}); }), "two different values");
  CHECK_MENTIONS(error_of([&] { infer("f32[a,a]", "f32[2,3]"); }), "two different values");
}

TEST_CASE("B3: binding parameters") {
  Text text("public fn @main(%x: f32[n], %w: f32[n], %v: f32[m]) num_input(2) { return (Add(%x, %w), shape(n, m)) }");
  SUBCASE("by name, which fixes symbols and lowers num_input") {
    text.run(pl::bind_params({{"w", floats({1, 2})}}));
    text.expect(
        "public fn @main(%x: f32[2], %v: f32[m]) num_input(1) { %w = f32[2]{1.0,2.0} return (Add(%x, %w), shape(2, m)) "
        "}");
  }
  SUBCASE("by identity, to an expression") {
    const NodeId x = text.node("x");
    text.run(pl::bind_params({{text.node("v"), value_maker([x](pl::Builder& b) {
                                 return b.call(ox::Concat{0}, {x, x});
                               })}},
                             "main"));
    CHECK(text.module[text.function()].num_input == 2);
    CHECK(text.interpret({floats({1}), floats({2})}) == "(f32[1]{3.0}, shape(1,2))");
  }
  SUBCASE("refusals") {
    CHECK_MENTIONS(text.refusal(pl::bind_params({{"u", floats({1})}})), R"(no parameter "u"; there are "x", "w", "v")");
    CHECK_MENTIONS(text.refusal(pl::bind_params({{"w", floats({1})}}, "other")), "no function \"other\"");
    CHECK_MENTIONS(text.refusal(pl::bind_params({{"w", floats({1})}, {text.node("w"), floats({1})}})), "given twice");
    CHECK_MENTIONS(text.refusal(pl::bind_params({{"w", pl::Tensor::scalar(1.0F)}})),
                   "is f32[], which does not fit f32[n]");
    CHECK_MENTIONS(text.refusal(pl::bind_params({{"w", floats({1})}, {"x", floats({1, 2})}})), "two different values");
    Text twins("public fn @main(%x: Any, %x'1: Any) { return %x }");
    CHECK_MENTIONS(twins.refusal(pl::bind_params({{"x", floats({1})}})), "more than one parameter");
  }
}

TEST_CASE("B3: callers of a bound function keep their meaning") {
  Text text(R"(
    public fn @scale(%x: f32[n], %k: f32[1]) { return Mul(%x, %k) }
    public fn @main(%x: f32[2]) { return @scale(%x, f32[1]{3.0}) })");
  text.run(pl::bind_params({{"k", floats({10})}}, "scale"));
  CHECK(text.interpret({floats({1, 2})}) == "f32[2]{3.0,6.0}");
  CHECK(show(pl::interpret(text.module, "scale", {floats({1})})->front()) == "f32[1]{10.0}");
}

TEST_CASE("B4: binding symbols") {
  Text text(R"(
    public fn @other(%z: f32[n]) { return %z }
    public fn @main(%x: f32[n,m], %y: f32[k]) { %c = match_cast(%y, f32[j]) return shape(n*m, j) })");
  SUBCASE("wherever they are defined") {
    text.run(pl::bind_dims({{"n", 2}, {"j", 5}}));
    text.expect(R"(
      public fn @other(%z: f32[2]) { return %z }
      public fn @main(%x: f32[2,m], %y: f32[k]) { %c = match_cast(%y, f32[5]) return shape(2*m, 5) })");
  }
  SUBCASE("in one function, to other symbols") {
    text.run(
        pl::bind_dims({{text.symbol("n"), text.symbol("k") + 1}, {"m", text.context.dims().symbol("fresh")}}, "main"));
    CHECK(text.type("x") == "f32[k+1,fresh]");
    CHECK(text.type("z") == "f32[n]");
  }
  SUBCASE("refusals") {
    CHECK_MENTIONS(text.refusal(pl::bind_dims({{"batch", 1}})), R"(no symbol "batch"; there are "n", "m", "k", "j")");
    CHECK_MENTIONS(text.refusal(pl::bind_dims({{"m", 1}}, "other")), "no symbol \"m\"");
    CHECK_MENTIONS(text.refusal(pl::bind_dims({{"m", 1}, {text.symbol("m"), 1}})), "given twice");
    CHECK_MENTIONS(text.refusal(pl::bind_dims({{"m", -1}})), "cannot have");
    CHECK_MENTIONS(text.refusal(pl::bind_dims({{"m", text.context.dims().symbol("free") * 2}})),
                   "nothing would define");
    Text twins("public fn @main(%x: f32[n,n'1]) { return %x }");
    CHECK_MENTIONS(twins.refusal(pl::bind_dims({{"n", 1}})), "more than one symbol");
  }
}

TEST_CASE("B5: a copy has its own variables and symbols, and shares what it captures") {
  Text text(R"(
    fn @g() { return () }
    public fn @main(%x: f32[n]) {
      %f = fn(%y: f32[m]) { dataflow { %z = Concat<axis=0>(%x, %y) } return (%z, @g, shape(n)) }
      return %f
    })");
  pl::Builder builder(text.module);
  const pl::FunctionId copy = copy_function(builder, text.function(), "copy");
  pl::verify(text.module);
  CHECK(structurally_equal(text.module, text.function(), text.module, copy));
  CHECK(text.names(variables_of(text.body("copy")).bound) == text.names(variables_of(text.body()).bound));
  CHECK_FALSE(text.symbol("n") == text.symbol("n", "copy"));
  CHECK(globals_in(text.body("copy")) == globals_in(text.body()));

  const NodeId original = bindings_by_name(text.body()).at("f").front();
  pl::Rewriter rewriter(text.module);
  rewriter.focus(text.module.next(original));
  const pl::Fragment twin(text.module, copy_binding(rewriter, original));
  CHECK(free_symbols(twin) == pl::Symbols{text.symbol("n").symbol()});
  CHECK(defined_symbols(twin) != pl::defined_symbols({text.module, original}));
  CHECK(captures_of(twin) == pl::captures_of({text.module, original}));
}

TEST_CASE("I1, I4: inlining named functions") {
  const std::string helpers = R"(
    fn @negate(%x: f32[n]) { return Neg(%x) }
    fn @forever(%x: f32[n]) -> f32[n] { return @forever(%x) }
    public fn @untouched(%x: f32[2]) { %unused = %x return %x })";
  Text text(helpers + R"(
    fn @twice(%x: f32[n]) { %dead = Abs(%x) return @negate(@negate(%x)) }
    public fn @main(%x: f32[3]) { %y = %x return (@twice(%y), @negate) })");
  CHECK_MENTIONS(text.refusal(pl::inline_functions({"twice", text.function("twice")})), "given twice");
  CHECK_MENTIONS(text.refusal(pl::inline_functions({"thrice"})), "no function \"thrice\"");
  CHECK_MENTIONS(text.refusal(pl::inline_functions({"forever"})), "within itself");
  text.run(pl::inline_functions({"twice", text.function("negate")}));
  text.expect(helpers + R"(
    fn @twice(%x: f32[n]) { return Neg(Neg(%x)) }
    public fn @main(%x: f32[3]) { return (Neg(Neg(%x)), @negate) })");

  Text wrong("fn @f(%x: f32[2]) { return %x } public fn @main() { %y = unchecked @f() return %y }");
  CHECK_MENTIONS(wrong.refusal(pl::inline_functions({"f"})), "wrong number of arguments");
}

TEST_CASE("I2: a callee's symbols take each caller's dims, or are defined by a cast") {
  Text text(R"(
    fn @size(%x: f32[n]) { return shape(2*n) }
    public fn @main(%a: f32[3], %b: f32[m], %c: f32[?]) { return @size(%a), @size(%b), @size(%c) })");
  text.run(pl::inline_private);
  text.expect(
      "public fn @main(%a: f32[3], %b: f32[m], %c: f32[?]) -> (Shape[6], Shape[2*m], Shape[?]) {"
      " %s = shape(6) %t = shape(2*m) _ = match_cast(%c, f32[n]) return %s, %t, shape(2*n) }");
}

TEST_CASE("I3: an ordinary block splits a dataflow block, and force_pure passes to the caller") {
  Text text(log_declaration + std::string(R"(
    force_pure fn @traced(%x: f32[2]) { _ = @log(%x) return Neg(%x) }
    public fn @main(%x: f32[2]) {
      dataflow { %a = Abs(%x) %b = @traced(%x) %c = Add(%a, %b) }
      return %c
    })"));
  text.run(pl::inline_private);
  text.expect(log_declaration + std::string(R"(
    public force_pure fn @main(%x: f32[2]) {
      dataflow { %a = Abs(%x) }
      _ = @log(%x)
      %b = Neg(%x)
      dataflow { %c = Add(%a, %b) }
      return %c
    })"));
  CHECK(text.names(block_outputs(dataflow_blocks(text.body()).front())) == Names{"a"});
}

TEST_CASE("I5: private functions are inlined and removed, unless recursive or still mentioned") {
  const std::string source = R"(
    fn @called(%x: f32[2]) { return Neg(%x) }
    fn @uncalled() { return () }
    fn @value(%x: f32[2]) { return @called(%x) }
    fn @recursive(%x: f32[2]) -> f32[2] { return @recursive(@called(%x)) }
    public fn @exported(%x: f32[2]) { return %x }
    public fn @main(%x: f32[2]) { return (@value, @recursive(@exported(@called(%x)))) })";
  Text text(source);
  text.run(pl::inline_private);
  CHECK(text.names(text.module.functions()) == Names{"value", "recursive", "exported", "main"});
  CHECK(text.counts() == Counts{{"Neg", 3}, {"exported", 1}, {"recursive", 2}});

  Text selective(source);
  selective.run(pl::InlinePrivate::with(
      {[](const pl::Module& module, pl::FunctionId id) { return module[id].name != "called"; }}));
  CHECK(selective.counts().at("called") == 3);
}

TEST_CASE("inlining that would grow exponentially stops at the limit") {
  std::string source = "fn @f0(%x: f32[2]) { return Neg(%x) }";
  for (int i = 1; i <= 64; ++i)
    source += pl::str("fn @f", i, "(%x: f32[2]) { return @f", i - 1, "(@f", i - 1, "(%x)) }");
  Text text(source + "public fn @main(%x: f32[2]) { return @f64(%x) }");
  std::vector<pl::FunctionKey> all(text.module.functions().begin(), text.module.functions().end());
  CHECK_MENTIONS(text.refusal(pl::inline_functions(all)), "too large");
  const pl::Report report = text.run(pl::InlinePrivate::with({.growth = pl::GrowthBudget{}}));
  CHECK(report.room({}) >= 0);
  CHECK_FALSE(report.refusals.empty());
}

TEST_CASE("bind, inline and fold specialize a generic function completely") {
  Text text(R"(
    fn @mean(%x: f32[n]) {
      %count = Cast<to=1>(pleat::shape_to_tensor(shape(n)))
      return Div(ReduceSum(%x), %count)
    }
    public fn @main(%x: f32[?], %center: Prim(bool)) {
      %sized = match_cast(%x, f32[k])
      return if %center { return Sub(%sized, @mean(%sized)) } else { return pleat::full(shape(k)) }
    })");
  const auto yes = value_maker([](pl::Builder& b) { return b.add(pl::Scalar{DType::boolean, pl::Dim(1)}); });
  text.run(pl::bind_params({{"x", floats({1, 2, 6})}, {"center", yes}}) | pl::inline_private | pl::fold);
  text.expect("public fn @main() { return f32[3]{-2.0,-1.0,3.0} }");
}

TEST_CASE("D1: a cast of known dims fixes its symbols") {
  SUBCASE("to the end of the function") {
    Text text("public fn @main(%x: f32[4,m]) { %y = match_cast(%x, f32[a,b]) return (%y, shape(a*b)) }");
    text.run(pl::canonicalize);
    text.expect("public fn @main(%x: f32[4,m]) { return (%x, shape(4*m)) }");
  }
  SUBCASE("a contradiction is an error") {
    Text text(
        "public fn @main(%x: f32[4], %y: f32[5]) { _ = match_cast(%x, f32[a]) %z = match_cast(%y, f32[a]) return %z }");
    CHECK_MENTIONS(error_of([&] { pl::canonicalize(text.module); }), "contradicts");
    CHECK_FALSE(pl::find_defect(text.module));
  }
  SUBCASE("a cast stays whose symbol is used as a scalar") {
    Text text("public fn @main(%x: f32[4]) { _ = match_cast(%x, f32[a]) return (scalar(a), shape(a)) }");
    text.run(pl::canonicalize);
    CHECK_MENTIONS(to_string(text.module), "match_cast(%x, f32[a])");
    CHECK_MENTIONS(to_string(text.module), "(scalar(a), shape(4))");
  }
  SUBCASE("a cast that checks a defined symbol stays") {
    Text text("public fn @main(%x: f32[n], %y: f32[4]) { _ = match_cast(%y, f32[n]) return shape(n) }");
    text.run(pl::canonicalize | pl::fold | pl::dce);
    CHECK(text.interpret({floats({1, 2, 3, 4}), floats({1, 2, 3, 4})}) == "shape(4)");
    CHECK_MENTIONS(text.interpret({floats({1}), floats({1, 2, 3, 4})}), "does not have the stated type");
  }
  SUBCASE("what a branch learns ends with it, and the if keeps a true type") {
    Text text(R"(public fn @main(%x: f32[4], %y: f32[?], %c: Prim(bool)) {
      %z = if %c { return match_cast(%x, f32[a]) } else { %v = match_cast(%y, f32[a]) return pleat::full(shape(a)) }
      return %z })");
    text.run(pl::canonicalize);
    CHECK(text.interpret({floats({1, 2, 3, 4}), floats({1}), pl::ScalarValue{DType::boolean, 0}}) == "f32[1]{0.0}");
    CHECK(text.module[text.node("z")].type[0].symbol() != nullptr);
  }
}

TEST_CASE("D2, D3: aliases, idle casts and projections of known tuples vanish; other unused bindings stay") {
  Text text(R"(public fn @main(%x: f32[n], %t: (f32[2], f32[3])) {
      %a = %x
      %b = match_cast(%a, f32[n])
      %k = f32[]{2.0}
      %l = %k
      %pair = (%b, %l)
      %unused = Abs(%x)
      %whole = (%t[0], %t[1])
      %swapped = (%t[1], %t[0])
      return Mul(%pair[0], %pair[1]), %whole, %swapped
    })");
  text.run(pl::canonicalize);
  text.expect(R"(public fn @main(%x: f32[n], %t: (f32[2], f32[3])) {
      %k = f32[]{2.0}
      %unused = Abs(%x)
      %swapped = (%t[1], %t[0])
      return Mul(%x, %k), %t, %swapped
    })");
}

TEST_CASE("D4: a block's outputs are what is used beyond it") {
  Text text("public fn @main(%x: f32[2]) { dataflow { %s = Neg(%x) %t = Exp(%s) %y = %t } return %y }");
  text.run(pl::canonicalize);
  text.expect("public fn @main(%x: f32[2]) { dataflow { %s = Neg(%x) %y = Exp(%s) } return %y }");
  CHECK(block_outputs(dataflow_blocks(text.body()).front()) == std::vector{text.module.next(text.node("s"))});
}

TEST_CASE("D5: unused bindings go; impure calls, casts and parameters stay") {
  Text text(log_declaration + std::string(R"(
    fn @unused() { return () }
    public impure fn @main(%x: f32[2], %unused: Any, %c: Prim(bool)) {
      dataflow { %a = Neg(%x) %b = Abs(%a) }
      %f = impure fn() -> Any { _ = @log() return %f() }
      %quiet = if %c { return %x } else { return %b }
      %loud = if %c { %dead = Neg(%x) return @log(Exp(%x)) } else { return () }
      %cast = match_cast(Relu(%x), f32[n])
      return %x
    })"));
  text.run(pl::remove_unused);
  text.expect(log_declaration + std::string(R"(
    fn @unused() { return () }
    public impure fn @main(%x: f32[2], %unused: Any, %c: Prim(bool)) {
      %loud = if %c { return @log(Exp(%x)) } else { return () }
      %cast = match_cast(Relu(%x), f32[n])
      return %x
    })"));
}

TEST_CASE("D6: functions that nothing reaches go") {
  Text text(log_declaration + std::string(R"(
    fn @entry() { return @value }
    fn @value() { return () }
    fn @behind_dead_code() { return () }
    fn @ping() -> Any { return @pong() }
    fn @pong() -> Any { return @ping() }
    public fn @main() { %dead = @behind_dead_code() return () })"));
  SUBCASE("from the roots") {
    CHECK_MENTIONS(text.refusal(pl::Dce::keeping({"missing"})), "no function \"missing\"");
    text.run(pl::Dce::keeping({"entry"}));
    CHECK(text.names(text.module.functions()) == Names{"log", "entry", "value", "main"});
    text.run(pl::dce);
    CHECK(text.names(text.module.functions()) == Names{"log", "main"});
  }
  SUBCASE("none, if a reachable one is missing") {
    text.module.remove_functions({text.function("value")});
    pl::Dce::keeping({"entry"})(text.module);
    CHECK(text.module.functions().size() == 6);
  }
}

TEST_CASE("a pass can be applied to one function") {
  Text text("public fn @f() { return Neg(f32[]{1.0}) } fn @g() { return Abs(f32[]{1.0}) }");
  pl::fixpoint(pl::fold | pl::dce)(text.module, text.function("f"));
  CHECK(text.counts() == Counts{{"Abs", 1}});
}

TEST_CASE("F4: a large result of a call without tensor operands can be kept unfolded") {
  Text text(R"(public fn @main() {
      return pleat::full(shape(32,32)), pleat::full(shape(25,41)), Neg(f32[25,41]{all 1.0}), pleat::full(shape(4294967296,4294967296))
    })");
  text.run(pl::Fold::with({.growth_bytes = pl::FoldOptions::unlimited, .max_created_elements = 1024}));
  CHECK(text.counts() == Counts{{"pleat::full", 2}});
}

TEST_CASE("F5: shapes and tensors fold into each other, in any integer type, unless symbolic") {
  Text text(R"(public fn @main(%x: f32[n]) {
      dataflow {
        %a = pleat::tensor_to_shape(i32[2]{2,3})
        %b = pleat::shape_to_tensor(shape(4,5))
        %c = pleat::shape_to_tensor(shape(n,5))
      }
      return %a, %b, %c
    })");
  text.run(pl::Fold::with({.dataflow_only = true}));
  text.expect(R"(public fn @main(%x: f32[n]) {
      dataflow { %a = shape(2,3) %b = i64[2]{4,5} %c = pleat::shape_to_tensor(shape(n,5)) }
      return %a, %b, %c
    })");
}

TEST_CASE("F6: impure calls and calls of functions stay; casts, projections and pure evaluators fold") {
  Text text(R"(
    fn @f(%x: f32[1]) { return %x }
    public impure fn @main() {
      %k = f32[1]{3.0}
      %pair = extern("pair", (*) -> (f32[1], f32[1]))(match_cast(%k, f32[n]), scalar(n))#2
      return @f(%k), extern("pair", impure (*) -> Any)(%k), extern("undefined", (*) -> f32[1])(%k), Neg(%pair[1])
    })");
  text.context.add_external("pair", [](pl::Span<pl::Value> arguments) {
    return pl::as_one_value({arguments[0], arguments[0]});
  });
  text.run(pl::fold);
  CHECK(text.counts() == Counts{{"f", 1}, {"pair", 1}, {"undefined", 1}});
  CHECK_MENTIONS(to_string(text.module), "f32[1]{-3.0}");
}
