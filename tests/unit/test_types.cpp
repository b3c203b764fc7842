// Sections S and T: shapes, symbols and the relations between types.
#include "text_fixture.hpp"

namespace {

// Reads types in which equal names are equal symbols.
struct Types {
  pl::Context context;
  pl::TypeTable& table = context.types();
  pl::Symbols known = pl::symbols_in(*pl::parse_type(context, "f32[a,b,c,n,m,s,t]"));

  pl::Type operator()(std::string_view text) { return *pl::parse_type(context, text, known); }
  const pl::Atom* symbol(std::string_view name) { return *std::ranges::find(known, name, &pl::Atom::name); }
  pl::Dim dim(std::string_view text) { return (*this)(pl::str("Prim(i64=", text, ")")).as<pl::PrimType>()->value; }
};

std::string listed(const pl::Symbols& symbols) { return pl::joined(symbols, ",", std::mem_fn(&pl::Atom::name)); }

pl::Type first_argument(pl::TypeTable& /*types*/, pl::Span<pl::Type> arguments, pl::Span<pl::Type> /*stated*/) {
  return arguments.front();
}

}  // namespace

TEST_CASE("S1: shapes are equal if provably so, or if the caller's prover says so") {
  Types t;
  CHECK(provably_same_shape(t("Shape[2*(n+1),m]"), t("Shape[2*n+2,m]")));
  CHECK(provably_same_shape(t("Shape[*] as s"), t("f32[*] shaped s")));
  CHECK_FALSE(provably_same_shape(t("Shape[*] as s"), t("Shape[*] as t")));
  CHECK_FALSE(provably_same_shape(t("Shape[n]"), t("Shape[n,1]")));
  CHECK_FALSE(provably_same_shape(t("Shape[?]"), t("Shape[?]")));
  CHECK_FALSE(provably_same_shape(t("Shape[n]"), t("Shape[m]")));
  const pl::Prover n_is_m = [&](pl::Dim x, pl::Dim y) { return x - y == t.dim("n-m") || x - y == t.dim("m-n"); };
  CHECK(provably_same_shape(t("Shape[n]"), t("Shape[m]"), n_is_m));
  CHECK(is_base_of(t.table, t("f32[n]"), t("f32[m]"), n_is_m));
  CHECK(common_base(t.table, t("f32[n]"), t("f32[m]"), n_is_m) == t("f32[n]"));
}

TEST_CASE("S2, S3: the symbols of a type, and those that stand alone") {
  Types t;
  CHECK(listed(symbols_in(t("f32[a+b,c,a]"))) == "a,b,c");
  CHECK(listed(definable_symbols_in(t("f32[a+b,c,a]"))) == "c,a");
  CHECK(listed(symbols_in(t("(Shape[m*2], (f32[n]) -> f32[c+m])"))) == "m,n,c");
  CHECK(listed(definable_symbols_in(t("(Shape[m*2], (f32[n]) -> f32[c+m])"))) == "n");
}

TEST_CASE("S4: the expressions that a type shows to be non-negative") {
  Types t;
  const auto found = nonnegative_expressions(t("(f32[n-1,4,m], Shape[n-1,-2,0], Prim(i64=c))"));
  CHECK(pl::joined(found) == "n-1,m,-2");
}

TEST_CASE("S5: the symbols that code defines, and those that it takes from outside") {
  const Text text(R"(
    public fn @main(%x: f32[n+1], %s: Shape[n], %k: Prim(i64=k)) {
      %f = fn(%y: f32[m]) {
        %z = match_cast(%x, f32[j])
        return (shape(m, j, k), %x)
      }
      return %f
    })");
  CHECK(text.names(defined_symbols(text.body())) == Names{"n", "k", "m", "j"});
  CHECK(free_symbols(text.body()).empty());
  CHECK(text.names(defined_symbols(text.binding("f"))) == Names{"m", "j"});
  CHECK(text.names(free_symbols(text.binding("f"))) == Names{"k", "n"});
}

TEST_CASE("S6: boolean types") {
  Types t;
  for (const char* type : {"Prim(bool)", "bool[]", "bool[*]", "?[]", "?[*]"})
    CHECK_MESSAGE(is_bool_type(t(type)), type);
  for (const char* type : {"bool[1]", "f32[]", "Prim(i64)", "Any", "Shape[]"})
    CHECK_FALSE_MESSAGE(is_bool_type(t(type)), type);
  CHECK_FALSE(is_bool_type(t("bool[*]"), false, true));
  CHECK_FALSE(is_bool_type(t("?[]"), true, false));
}

TEST_CASE("T1: a static type has no dims") {
  Types t;
  for (const auto& [type, expected] : std::vector<std::pair<const char*, const char*>>{
           {"f32[n,4] on(\"cuda\")", "f32[?,?] on(\"cuda\")"},
           {"(Shape[n,4] as s, Prim(i64=n), Any, i64[1]<n>)", "(Shape[?,?], Prim(i64), Any, i64[?])"},
           {"impure (f32[n]) -> f32[2*n]", "impure (f32[?]) -> f32[?]"},
           {"(*) -> f32[3]", "(*) -> Any"},
           {"(*) -> stated", "(*) -> Any"},
           {"f32[4] over([2],[0,1],[0])", "Any"}}) {
    CHECK(to_string(static_type(t.table, t(type))) == to_string(t(expected)));
    // It is a type like any other, so the way back from a static type changes nothing.
    CHECK(static_type(t.table, t(expected)) == t(expected));
  }
}

TEST_CASE("T2: the type of a call") {
  Types t;
  const auto derive = [&](const char* callee, const char* arguments, const char* stated = "()") {
    const auto result =
        derive_call_type(t.table, *t(callee).as<pl::FunctionType>(), t(arguments).as<pl::TupleType>()->fields,
                         t(stated).as<pl::TupleType>()->fields);
    return result ? to_string(*result) : result.reason();
  };
  CHECK(derive("(f32[a,b]) -> f32[a*b]", "(f32[2,3])") == "f32[6]");
  CHECK(derive("(f32[a,b]) -> f32[a*b]", "(f32[?,?])") == "f32[?]");
  CHECK(derive("(f32[a], f32[a]) -> f32[a]", "(f32[n], f32[m])") == "f32[n]");
  CHECK(derive("(f32[a], f32[a]) -> f32[a]", "(f32[2], f32[3])") == "f32[2]");
  CHECK(derive("(f32[2*a]) -> f32[a,1]", "(f32[4])") == "f32[?,?]");
  CHECK(derive("((f32[a]) -> f32[a]) -> f32[a]", "((f32[n]) -> f32[n])") == "f32[?]");
  CHECK(derive("(Shape[?,?] as s) -> f32[?,?] shaped s", "(Shape[n,4])") == "f32[n,4]");
  CHECK(derive("(*) -> f32[3]", "(Any, Any)") == "f32[3]");
  CHECK(derive("(*) -> stated", "(Any)", "(i32[n])") == "i32[n]");
  CHECK_MENTIONS(derive("(f32[a]) -> Any", "()"), "takes 1 arguments");
  CHECK_MENTIONS(derive("(f32[a]) -> Any", "(i32[3])"), "wrong type");
  CHECK_MENTIONS(derive("(f32[a]) -> Any", "(f32[*])"), "too little is known");
}

TEST_CASE("T3: erasing what is not in scope") {
  Types t;
  const auto erase = [&](const char* type, const pl::SymbolValues& scope) {
    return to_string(erase_to_well_defined(t.table, t(type), scope));
  };
  const pl::SymbolValues a_is_4{{{t.symbol("a"), 4}}};
  CHECK(erase("f32[a,b]", a_is_4) == "f32[?,?]");
  CHECK(erase("(f32[a+1] on(\"cpu\"), Shape[b], Prim(i64=b), Any, (f32[b]) -> f32[b])", a_is_4) ==
        "(f32[5] on(\"cpu\",0,\"\"), Shape[?], Prim(i64=b<0:>), Any, (f32[b]) -> f32[b])");
  CHECK(erase("f32[?] shaped s", {}) == "f32[?]");
  CHECK(erase("f32[?] shaped s", {{{t.symbol("s"), t.dim("t")}}}) == "f32[?] shaped t");
  CHECK(erase("f32[?] shaped s", {{}, {{t.symbol("s"), {7}}}}) == "f32[7]");
  CHECK(erase_to_well_defined(t.table, t("f32[a,b]"), [](const pl::Atom&) { return pl::Dim(2); }) == t("f32[2,2]"));
  CHECK_MENTIONS(error_of([&] { erase("f32[?] shaped a", a_is_4); }), "must map to a variable");
  CHECK_MENTIONS(error_of([&] { erase("f32[a]", {{}, {{t.symbol("a"), {7}}}}); }), "must map to an integer");
}

TEST_CASE("T4, T5: how well one type covers another") {
  Types t;
  constexpr auto l0 = pl::Coverage::disjoint;
  constexpr auto l1 = pl::Coverage::lacks_information;
  constexpr auto l2 = pl::Coverage::unproved_dims;
  constexpr auto pass = pl::Coverage::covers;
  for (const auto& row : std::vector<std::tuple<std::string, std::string, pl::Coverage>>{
           {"Any", "f32[2]", pass},
           {"f32[2]", "Any", l1},
           {"f32[2]", "Shape[2]", l0},
           {"Prim(i64)", "Prim(i64=n)", pass},
           {"Prim(i64)", "Prim(i32)", l0},
           {"Shape[*]", "Shape[n]", pass},
           {"Shape[?]", "Shape[*]", l1},
           {"Shape[?]", "Shape[?,?]", l0},
           {"Shape[?]", "Shape[n]", pass},
           {"Shape[n]", "Shape[?]", l2},
           {"Shape[n]", "Shape[m]", l2},
           {"?[*]", "f32[2]", pass},
           {"f32[*]", "?[*]", l1},
           {"f32[*]", "i32[*]", l0},
           {"f32[?]", "?[?,?]", l1},
           {"f32[?]", "f32[*]", l1},
           {"f32[?]", "f32[]", l0},
           {"f32[n]", "f32[?]", l2},
           {"f32[2,n]", "f32[3,n]", l0},
           {"f32[2*(n+1)]", "f32[2*n+2]", pass},
           {"f32[*] shaped s", "f32[*] shaped s", pass},
           {"f32[*] shaped s", "f32[2]", l2},
           {"f32[*]", "f32[*] on(\"cuda\")", pass},
           {"f32[*] on(\"cuda\")", "f32[*]", l1},
           {"f32[*] on(\"cuda\")", "f32[*] on(\"cpu\")", l0},
           {"f32[*] on(\"cuda\",0)", "f32[*] on(\"cuda\",1)", l0},
           {R"(f32[*] on("cuda",0,"global"))", R"(f32[*] on("cuda",0,"shared"))", l0},
           {"(Any)", "(Any, Any)", l0},
           {"(f32[n], f32[?])", "(f32[m], f32[*])", l1},
           {"(f32[n]) -> Any", "impure (f32[n]) -> Any", l0},
           {"impure (f32[n]) -> f32[n]", "(f32[m]) -> f32[m]", pass},
           {"(*) -> stated", "(*) -> stated", pass},
           {"(*) -> stated", "(*) -> Any", l2},
           {"(*) -> f32[?]", "(Any) -> f32[3]", pass},
           {"(Any) -> Any", "(*) -> Any", l2},
           {"(Any) -> Any", "() -> Any", l0},
           {"(f32[?]) -> Any", "(f32[*]) -> Any", l2},
           {"(f32[*]) -> Any", "(f32[?]) -> Any", pass},
           {"() -> f32[?]", "() -> f32[*]", l1},
           {"f32[?] over([2],[0,1],[0])", "f32[4] over([2],[0,1],[0])", pass},
           {"f32[4] over([2],[0,1],[0])", "f32[4] over([2],[0,1],[_])", l1},
           {"f32[4] over([2],[0,1],[0])", "f32[4] over([2],[2,3],[0])", l1},
           {"f32[4] over([2],[0,1],[0])", "f32[4]", l0}}) {
    const auto& [base, derived, expected] = row;
    INFO(std::get<0>(row), " against ", std::get<1>(row));
    CHECK(coverage(t.table, t(base), t(derived)) == expected);
    CHECK(is_base_of(t.table, t(base), t(derived)) == (expected == pass));
  }
}

TEST_CASE("T6: the conditions under which one type covers another") {
  Types t;
  const auto conditions = [&](const char* base, const char* derived) {
    const auto found = covering_conditions(t.table, t(base), t(derived));
    return found ? pl::joined(*found, " and ", [](const auto& pair) { return pl::str(pair.first, "==", pair.second); })
                 : "false";
  };
  CHECK(conditions("f32[a]", "f32[5]") == "a==5");
  CHECK(conditions("(f32[a,2], Shape[b])", "(f32[n,2], Shape[m+1])") == "a==n and b==m+1");
  CHECK(conditions("f32[?]", "f32[5]").empty());
  CHECK(conditions("f32[a]", "f32[?]") == "false");
  CHECK(conditions("f32[a]", "i32[a]") == "false");
  CHECK(conditions("f32[?] shaped s", "f32[5]") == "false");
  CHECK(conditions("f32[?] shaped s", "f32[?] shaped s").empty());
}

TEST_CASE("T7: the join of two types is symmetric and covers both") {
  Types t;
  for (const auto& row : std::vector<std::array<std::string, 3>>{
           {"f32[2]", "Shape[2]", "Any"},
           {"Prim(i64)", "Prim(i32)", "Any"},
           {"(Any)", "(Any, Any)", "Any"},
           {"(f32[n], Shape[2])", "(i32[n], Shape[3])", "(?[n], Shape[?])"},
           {"f32[n,2]", "f32[n,3]", "f32[?,?]"},
           {"f32[n] on(\"cpu\")", "f32[n,2] on(\"cuda\")", "f32[*]"},
           {"(*) -> stated", "(*) -> stated", "(*) -> stated"},
           {"(*) -> stated", "(*) -> f32[2]", "(*) -> Any"},
           {"(*) -> f32[2]", "(Any) -> f32[3]", "(*) -> f32[?]"},
           {"() -> f32[2]", "(Any) -> f32[2]", "(*) -> f32[2]"},
           {"(f32[2]) -> f32[2]", "(f32[3]) -> i32[2]", "(f32[?]) -> ?[2]"},
           {"(f32[n]) -> f32[n]", "impure (f32[n]) -> f32[n]", "impure (f32[n]) -> f32[n]"}}) {
    INFO(row[0], " with ", row[1]);
    CHECK(common_base(t.table, t(row[0]), t(row[1])) == t(row[2]));
    CHECK(common_base(t.table, t(row[1]), t(row[0])) == t(row[2]));
    CHECK(is_base_of(t.table, t(row[2]), t(row[0])));
    CHECK(is_base_of(t.table, t(row[2]), t(row[1])));
  }
  CHECK(common_base(t.table, t("(f32[n]) -> f32[n]"), t("(f32[m]) -> f32[m]")) == t("(f32[n]) -> f32[n]"));
  CHECK(common_base(t.table, t("(*) -> stated"), t.table.get(pl::FunctionType{.rule = first_argument})) ==
        t("(*) -> Any"));
  CHECK(join(t.table, t("f32[n,2]"), t("f32[n,3]")) == t("f32[n,?]"));
}
