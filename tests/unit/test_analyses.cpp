// Sections A and W: analyses of programs, and well-formedness.
#include "text_fixture.hpp"

namespace {

constexpr const char* printer = "extern @print: impure (*) -> Any\n";

// The first defect of a well-formed module after `damage(Text&)`.
template <class Damage>
std::string defect_after(const std::string& source, Damage damage, pl::VerifyOptions options = {}) {
  Text text(source);
  damage(text);
  const auto defect = pl::find_defect(text.module, options);
  return defect ? defect->cause : "";
}

}  // namespace

TEST_CASE("A1: bound and free variables, in order of first encounter") {
  const Text text(R"(
    public fn @main(%a: f32[n], %b: f32[n], %c: Prim(bool), %u: f32[k]) {
      %y = Add(%b, %a)
      %f = fn(%p: f32[m]) {
        %q = match_cast(%y, f32[j])
        %r: f32[k] = Neg(%u)
        return (%p, shape(n, m))
      }
      %z = %f(%a)
      return %z
    })");
  CHECK(text.names(variables_of(text.binding("y")).all) == Names{"y", "b", "a"});
  CHECK(text.names(variables_of(text.binding("z")).free) == Names{"f", "a"});
  const pl::Variables inner = variables_of(text.binding("f"));
  CHECK(text.names(inner.bound) == Names{"f", "p", "m", "q", "j", "r"});
  CHECK(text.names(inner.free) == Names{"y", "u", "n"});
  CHECK(variables_of(text.body()).free.empty());
}

TEST_CASE("A2: the globals that code mentions, and the variables that it reads") {
  const Text text(R"(
    fn @f(%x: Any) { return %x }
    fn @g(%x: Any) { return %x }
    public fn @main(%a: f32[n], %unused: f32[m]) {
      %y = @g(@f)
      %z: f32[n] = Neg(%a)
      return @g(%z)
    })");
  CHECK(text.names(globals_in(text.body())) == Names{"g", "f"});
  CHECK(text.names(used_variables(text.body())).front() == "a");
  CHECK(std::ranges::count(text.names(used_variables(text.body())), "n") == 0);
  CHECK(std::ranges::count(text.names(used_variables(text.body())), "y") == 0);
}

TEST_CASE("R4, A3, A4: bindings, by value and by name") {
  const Text text(R"(
    public fn @main(%x: f32[?], %c: Prim(bool)) {
      dataflow {
        %t = Neg(%x)
        %t'1 = match_cast(%t, f32[n])
      }
      %y = if %c { %t'2 = Abs(%x) return %t'2 } else { return %x }
      return %y
    })");
  CHECK(text.names(plain_bindings(text.body())) == Names{"t", "y", "t"});
  CHECK(plain_bindings(dataflow_blocks(text.body()).front()).size() == 1);
  const auto by_name = bindings_by_name(text.body());
  CHECK(by_name.size() == 2);
  REQUIRE(by_name.at("t").size() == 2);
  CHECK(bound_value(text.module, by_name.at("t")[1]) == by_name.at("t")[0]);
}

TEST_CASE("A5: who uses each variable") {
  Text text(R"(
    public fn @main(%x: f32[n], %c: Prim(bool), %unused: Any) {
      %a = Add(%x, %x)
      %b = Neg(%x)
      %m = match_cast(%b, f32[k])
      %y = if %c { %i = Abs(%a) return %i } else { return %x }
      %f = fn(%p: f32[2]) -> f32[2] { %again = %f(%p) return %again }
      return %y
    })");
  const pl::UseDef uses = uses_of(text.body());
  const auto users = [&](const char* name) { return text.names(uses.users.at(text.node(name))); };
  CHECK(users("x") == Names{"a", "b", "y"});
  CHECK(users("i") == Names{"y"});
  CHECK(users("f") == Names{"again"});
  CHECK(users("b").empty());
  CHECK(users("unused").empty());
  CHECK(text.names(uses.users.at(text.symbol("n").symbol())) == Names{"a", "b", "y", "i"});
  CHECK(text.names(uses.outputs) == Names{"b", "again", "y"});

  text.module.move_before(text.node("y"), text.node("a"));
  CHECK_MENTIONS(error_of([&] { uses_of(text.body()); }), "\"a\" is used before it is defined");
}

TEST_CASE("A6: recursive groups, where any mention is an edge") {
  const Text text(R"(
    fn @even(%x: Any) { return @odd(%x) }
    fn @odd(%x: Any) { return (@even, @leaf) }
    fn @self() { return @self }
    fn @leaf() { return () }
    public fn @main(%x: Any) { return @even(%x) })");
  std::set<Names> groups;
  for (pl::FunctionIds group : recursive_groups(text.module)) {
    std::ranges::sort(group);
    groups.insert(text.names(group));
  }
  CHECK(groups == std::set<Names>{{"even", "odd"}, {"self"}});
}

TEST_CASE("R6, A7: the first impure call") {
  const Text text(printer + std::string(R"(
    public impure fn @main(%x: f32[2], %c: Prim(bool)) -> Any {
      %quiet = impure fn() -> Any { %recursive = %quiet() return %recursive }
      %me = @main
      %again = %me(%x, %c)
      %y = if %c { %loud = @print(%x) return %x } else { return %x }
      %unknown = unchecked custom::Op(%x)
      %constant = f32[]{1.0}
      return f32[]{2.0}
    })"));
  const pl::Fragment inner(text.module, text.module[text.node("quiet")].as<pl::Lambda>()->body);
  CHECK(find_impure_call(text.body()) == text.node("again"));
  CHECK(find_impure_call(text.body(), text.node("me")) == text.node("loud"));
  CHECK(find_impure_call(text.binding("unknown")) == text.node("unknown"));
  CHECK_FALSE(find_impure_call(text.binding("quiet")));
  CHECK(find_impure_call(inner) == text.node("recursive"));
  CHECK_FALSE(find_impure_call(inner, text.node("quiet")));
  CHECK_MENTIONS(
      error_of([&] { find_impure_call(text.body(), text.module.results(text.module[text.function()].body)[0]); }),
      "a variable or a global");
}

TEST_CASE("A8: what is computable at compile time") {
  const std::string body = R"( {
      %a = Neg(%w)
      %b = Add(%a, %x)
      %known = shape(m)
      %unknown = shape(n)
      %loud = @print(%w)
      %sized = extern("make", (*) -> stated)[f32[m]](%w)
      %unsized = extern("make", (*) -> stated)[f32[n]](%w)
      %cast = match_cast(%a, f32[k])
      %later = shape(k)
      return %b
    })";
  const std::string head = printer + std::string("public impure fn @main(%x: f32[n], %w: f32[m])");
  const Text with(head + " num_input(1)" + body);
  CHECK(with.names(computable_at_compile_time(with.module, with.function())) ==
        Names{"w", "a", "known", "sized", "cast", "later"});
  const Text without(head + body);
  CHECK(computable_at_compile_time(without.module, without.function()).empty());
}

TEST_CASE("W1: globals are the module's own, have function type and have unique names") {
  CHECK_MENTIONS(complaint("fn @f() { return @g }"), "there is no function \"g\"");
  CHECK_MENTIONS(complaint("fn @f() { return () } fn @f() { return () }"), "defined twice");
  CHECK_MENTIONS(complaint("extern @f: f32[2]"), "does not have a function type");
  Text text("fn @g() { return () } public fn @main() { return @g }");
  text.module.remove_functions({text.function("g")});
  CHECK_MENTIONS(error_of([&] { pl::verify(text.module); }), "not in the module");
  CHECK_FALSE(pl::find_defect(text.module, text.function()));
  CHECK_MENTIONS(error_of([&] { text.module.add_function({.name = "main"}); }), "defined twice");
}

TEST_CASE("W2: a function has a type") {
  CHECK_MENTIONS(
      defect_after("public fn @main() { return () }", [](Text& t) { t.module.edit(t.function()).type = {}; }),
      "does not have a function type");
}

TEST_CASE("W3: variables and symbols are defined before they are used") {
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { %a = Neg(%b) %b = Neg(%x) return %a }"), "%b is not defined before");
  CHECK_MENTIONS(complaint("fn @f() { return shape(n) }"), "\"n\" is not defined");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2*n]) { return %x }"), "\"n\" is not defined");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[?]) -> f32[n] { return match_cast(%x, f32[n]) }"),
                 "the return type uses \"n\"");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[?]) { return fn() -> f32[n] { return match_cast(%x, f32[n]) } }"),
                 "\"n\" is not defined");
  CHECK(complaint("fn @f(%a: f32[n+1], %s: Shape[n]) { %g = fn() -> f32[n+1] { return %g() } return %g }").empty());
  const std::string in_type = "fn @f(%x: f32[?]) { %y: f32[n] = Neg(%x) return () }";
  CHECK_MENTIONS(complaint(in_type), "\"n\" is not defined");
  CHECK(complaint(in_type, {.check_types = false}).empty());
  CHECK_MENTIONS(defect_after("public fn @main(%x: f32[2]) { %a = Neg(%x) %b = Neg(%a) return %b }",
                              [](Text& t) { t.module.move_before(t.node("b"), t.node("a")); }),
                 "not in scope");
}

TEST_CASE("W4: a variable is defined once, and functions share no parameter or symbol") {
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { %x = Neg(%x) return %x }"), "%x is defined twice");
  const std::string two = "fn @f(%a: f32[n]) { %b = Neg(%a) return () } public fn @main(%x: f32[n]) { return () }";
  CHECK_MENTIONS(defect_after(two, [](Text& t) { t.module.set_operand(t.node("b"), 0, t.node("x")); }), "not in scope");
  CHECK_MENTIONS(defect_after(two, [](Text& t) { t.module.edit(t.node("x")).type = t.module[t.node("a")].type; }),
                 "another function also defines the symbol");
}

TEST_CASE("W5: definitions do not escape a branch or a function") {
  const std::string head = "fn @f(%x: f32[?], %c: Prim(bool)) { ";
  const std::string branch = "%y = if %c { %z = match_cast(%x, f32[n]) return %x } else { return %x } ";
  CHECK_MENTIONS(complaint(head + branch + "return %z }"), "no longer in scope");
  CHECK_MENTIONS(complaint(head + branch + "return shape(n) }"), "\"n\" is not defined");
  CHECK_MENTIONS(complaint(head + "%g = fn(%p: Any) { return %p } return %p }"), "no longer in scope");
  CHECK_MENTIONS(defect_after(head + branch + "%w = %x return () }",
                              [](Text& t) { t.module.set_operand(t.node("w"), 0, t.node("z")); }),
                 "not in scope");
}

TEST_CASE("R5, W6: what leaves a dataflow block is an output, and a parameter is never in one") {
  const std::string source = R"(
    public fn @main(%x: f32[2]) {
      dataflow {
        %local = Neg(%x)
        %captured = Abs(%local)
        %f = fn() { return %captured }
        %later = %f()
      }
      return %later
    })";
  const Text text(source);
  CHECK(text.names(block_outputs(dataflow_blocks(text.body()).front())) == Names{"captured", "later"});
  CHECK_MENTIONS(defect_after(source, [](Text& t) { t.module.edit(t.node("x")).dataflow = true; }), "dataflow block");
}

TEST_CASE("W7, W8: bodies are sequences, and operands are leaves") {
  const Text nested("public fn @main(%x: f32[2]) { return Add(Neg(%x), (%x, Abs(%x))[1]) }");
  nested.expect(
      "public fn @main(%x: f32[2]) { %a = Neg(%x) %b = Abs(%x) %t = (%x, %b) %p = %t[1] %y = Add(%a, %p) return %y }");
  CHECK_MENTIONS(complaint("fn @f() { %x = () }"), "expected a binding such as %y = ..., or return");
  const auto drop_return = [](Text& t) { t.module.erase(t.module[t.module[t.function()].body].last); };
  CHECK_MENTIONS(defect_after("public fn @main() { return () }", drop_return), "does not end with a return");
}

TEST_CASE("W9: shapes and scalars hold numbers of their type") {
  CHECK_MENTIONS(complaint("fn @f() { return shape(1.5) }"), "expected an integer");
  CHECK_MENTIONS(complaint("fn @f() { return shape(?) }"), "unknown size");
  CHECK_MENTIONS(complaint("fn @f() { return scalar<string>(1) }"), "does not hold a number of its type");
}

TEST_CASE("W10, W11: a dataflow block has no if and no impure call") {
  const auto in_block = [](const char* flags, const char* binding) {
    return pl::str(printer, flags, " fn @f(%c: Prim(bool)) { dataflow { %y = ", binding, " } return %y }");
  };
  CHECK_MENTIONS(complaint(in_block("", "if %c { return () } else { return () }"), {.check_types = false}),
                 "an if or a parameter");
  CHECK_MENTIONS(complaint(in_block("impure", "@print()")), "an impure call stands in a dataflow block");
  CHECK_MENTIONS(complaint(in_block("force_pure", "@print()")), "an impure call stands in a dataflow block");
  CHECK(complaint(in_block("impure", "@print()"), {.check_types = false}).empty());
  CHECK(complaint(in_block("", "impure fn() { return if %c { return @print() } else { return () } }")).empty());
}

TEST_CASE("W12, W13: purity flags") {
  const auto flagged = [](const char* flags) { return pl::str(printer, flags, " fn @f() { return @print() }"); };
  CHECK_MENTIONS(complaint(flagged("")), "it is pure but has an impure call");
  CHECK(complaint(flagged(""), {.check_types = false}).empty());
  CHECK(complaint(flagged("force_pure")).empty());
  CHECK_MENTIONS(complaint(flagged("impure force_pure")), "force_pure is set but pure is not");
  CHECK_MENTIONS(complaint(pl::str(printer, "fn @f() { return fn() { return @print() } }")), "it is pure but");
  // Two calls of a pure function are merged, so it must not draw random numbers.
  CHECK_MENTIONS(complaint("fn @f() { return RandomUniform<shape=[2]>() } fn @g() { return @f() }"), "random");
}

TEST_CASE("W14, W15: a stated type covers the value, and fits a fresh inference") {
  CHECK(complaint("fn @f(%x: f32[2]) { %y: f32[*] = %x %z: Any = Neg(%x) return %y }").empty());
  const std::string narrower = "fn @f(%x: f32[*]) { %y: f32[2] = %x return %y }";
  CHECK_MENTIONS(complaint(narrower), "use a match_cast");
  CHECK(complaint(narrower, {.check_types = false}).empty());
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { %y: f32[3] = Neg(%x) return %y }"), "contradicts the inferred one");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) -> i32[2] { return %x }"), "return type contradicts");
  CHECK_MENTIONS(defect_after("fn @f(%x: f32[2], %i: i32[2]) { %y = Add(%x, %x) return %y }",
                              [](Text& t) { t.module.set_operand(t.node("y"), 1, t.node("i")); }),
                 "type");
}

TEST_CASE("W16: a call passes its operator's validator") {
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { return Add(%x) }"), "operand 1 is missing");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { return Concat<axis=3>(%x) }"), "Concat: ");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { return pleat::tensor_to_shape(%x) }"), "vector of integers");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { return %x(%x) }"), "not a function");
  CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { return if %x { return () } else { return () } }"), "not one boolean");
}
