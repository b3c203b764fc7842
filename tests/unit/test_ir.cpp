#include <random>
#include <set>

#include "fixture.hpp"

namespace {

// One program with every kind of function, node and type.
void build_everything(Program& p, const char* input_name = "x", float weight = 2) {
  pl::TypeTable& types = p.context.types();
  pl::Builder& b = p.b;
  const pl::Type opaque = types.get(pl::FunctionType{.result = p.f32({4}), .pure = false});
  pl::add_kernel(p.module, "square",
                 *pl::parse_kernel("(A: f32[n], B: f32[n]) { block (i: n) { B[i] = A[i] * A[i] } }"));
  p.module.add_function({.name = "log", .pure = false, .type = opaque});
  p.module.edit(b.function()).pure = false;
  p.module.edit(b.function()).num_input = 1;

  pl::Builder helper(p.module, pl::Function{.name = "flatten"});
  const NodeId matrix = helper.parameter("matrix", p.f32({p.context.dims().symbol("a"), p.context.dims().symbol("b")}));
  const pl::FunctionId flatten =
      helper.finish({helper.call(ox::Reshape{}, {matrix, helper.constant(pl::Tensor::vector<std::int64_t>({-1}))})});

  const NodeId x = b.parameter(input_name, p.f32({p.n, 4}));
  const NodeId flag = b.parameter("flag", types.get(pl::PrimType{DType::boolean}));
  const pl::Dim shape = p.context.dims().symbol("s");
  b.parameter("s", types.get(pl::ShapeType{pl::Dims(2), shape}));
  b.parameter("far", types.get(pl::TensorType{DType::f16,
                                              {},
                                              {},
                                              shape,
                                              std::make_shared<pl::Device>(pl::Device{"cuda", 1, "global"}),
                                              std::make_shared<pl::Distribution>(pl::Distribution{{2}, {0, 1}, {0}})}));
  b.set_dataflow(true);
  const NodeId scaled = b.named("scaled", b.call(ox::Mul{}, {x, p.floats({weight})}));
  const NodeId flat = b.named("flat", b.apply(flatten, {scaled}));
  b.set_dataflow(false);
  const NodeId cast = b.named("cast", b.add(pl::MatchCast{p.f32({p.context.dims().symbol("k")})}, {flat}));
  const NodeId pair = b.tuple({b.add(pl::ShapeLiteral{{p.n * 2}}), b.add(pl::Scalar{DType::i64, p.n + 1})});
  const NodeId loop = b.lambda([&](NodeId self) { return b.apply(self, {b.parameter("v", p.f32({3}))}); },
                               {std::vector{p.f32({3})}, p.f32({3})});
  b.apply(b.add(pl::External{"print", opaque}),
          {b.add(pl::Alias{}, {cast}), loop, b.add(pl::OperatorValue{&p.context.find<ox::Neg>()})});
  const NodeId chosen = b.branch(
      flag, [&] { return scaled; },
      [&] {
        return b.call(ox::Concat{1}, {x, x});
      });
  b.finish({b.tuple({b.named("chosen", chosen), b.project(pair, 1)})});
}

NodeId node_named(const Program& p, std::string_view name) {
  NodeId found;
  for_each_node(p.module, [&](NodeId id) { found = p.module[id].name == name ? id : found; });
  return found;
}

}  // namespace

TEST_CASE("R1-R9: the IR holds every kind of function, node and type, and infers their types") {
  Program p;
  build_everything(p);
  CHECK_FALSE(pl::find_defect(p.module));
  std::set<std::size_t> kinds;
  for_each_node(p.module, [&](NodeId id) { kinds.insert(p.module[id].kind.index()); });
  CHECK(kinds.size() == std::variant_size_v<pl::NodeKind>);
  CHECK(p.module[node_named(p, "flat")].type == p.f32({p.n * 4}));
  const pl::Type chosen = p.module[node_named(p, "chosen")].type;
  CHECK(chosen[0] == p.n);
  CHECK(chosen[1].symbol() != nullptr);
  // The symbol that the `if` defines does not leave the function.
  CHECK(to_string(p.module[p.b.function()].type.as<pl::FunctionType>()->result) == "(f32[n,?], Prim(i64=n+1))");

  const std::string text = to_string(p.module);
  for (const char* part :
       {"public impure fn @main(%x: f32[n,4], %flag: Prim(bool), %s: Shape[?,?] as s", "num_input(1)",
        R"(f16[*] shaped s on("cuda",1,"global") over([2],[0,1],[0]))", "  dataflow {\n",
        "%cast = match_cast(%flat, f32[k])", "shape(2*n)", "kernel @square", "impure extern @log"}) {
    CHECK_MESSAGE(mentions(text, part), part, " is not in\n", text);
  }
}

TEST_CASE("the printer makes names unique and keeps users' text inert") {
  Program p;
  const NodeId x = p.b.parameter("a\"\n}", p.f32({p.n}));
  const NodeId first = p.b.named("y", p.b.call(ox::LeakyRelu{{}, 2}, {x}));
  p.b.finish({p.b.named("y", p.b.call(ox::Add{}, {first, p.b.named("k", p.floats({1.5F}))}))});
  CHECK(to_string(p.module) == R"(public fn @main(%"a\"\x0a}": f32[n]) -> f32[n] opsets("":27) {
  %y: f32[n] = LeakyRelu<alpha=2.0>(%"a\"\x0a}")
  %k = f32[1]{1.5}
  %y'1: f32[n] = Add(%y, %k)
  return %y'1
}
)");
}

TEST_CASE("R3: structural equality and hashing ignore names and contexts, and nothing else") {
  Program one;
  Program renamed;
  Program other;
  renamed.n = renamed.context.dims().symbol("batch");
  build_everything(one);
  build_everything(renamed, "input");
  build_everything(other, "x", -2);
  CHECK(structurally_equal(one.module, renamed.module));
  CHECK(structural_hash(one.module) == structural_hash(renamed.module));
  CHECK_FALSE(structurally_equal(one.module, other.module));
  CHECK(structural_hash(one.module) != structural_hash(other.module));

  const auto subtraction = [](Program& p, bool swapped, bool same_dim) {
    const NodeId x = p.b.parameter("x", p.f32({p.n}));
    const NodeId y = p.b.parameter("y", p.f32({same_dim ? p.n : p.context.dims().symbol("n")}));
    p.b.finish({p.b.call(ox::Sub{}, {swapped ? y : x, swapped ? x : y})});
  };
  std::array<Program, 3> variants;
  subtraction(variants[0], false, true);
  subtraction(variants[1], true, true);
  subtraction(variants[2], false, false);
  for (std::size_t i = 1; i < variants.size(); ++i) {
    CHECK_FALSE(structurally_equal(variants[0].module, variants[i].module));
    CHECK_FALSE(structurally_equal(variants[i].module, variants[0].module));
  }
}

TEST_CASE("a module copies as a value") {
  Program p;
  p.b.finish({p.b.call(ox::Neg{}, {p.floats({1})})});
  const pl::Module copy = p.module;
  CHECK(structurally_equal(copy, p.module));
  p.run(pl::fold);
  CHECK(pl::count_operators(copy) == Counts{{"Neg", 1}});
  CHECK(p.counts().empty());
}

TEST_CASE("the verifier names each kind of defect") {
  Program p;
  build_everything(p);
  const NodeId scaled = node_named(p, "scaled");
  const NodeId chosen = node_named(p, "chosen");
  std::string expected;
  SUBCASE("use before definition") {
    p.module.move_before(node_named(p, "flat"), scaled);
    expected = "is not in scope";
  }
  SUBCASE("a value escapes its branch") {
    p.module.set_operand(p.result(), 0, p.module.results(p.module[chosen].as<pl::If>()->else_region)[0]);
    expected = "is not in scope";
  }
  SUBCASE("an erased operand") {
    p.module.erase(scaled);
    expected = "was erased";
  }
  SUBCASE("a wrong type") {
    p.module.edit(scaled).type = p.f32({p.n, 5});
    expected = "contradicts";
  }
  SUBCASE("an if in a dataflow block") {
    p.module.edit(chosen).dataflow = true;
    expected = "an if or a parameter stands in a dataflow block";
  }
  SUBCASE("an impure call in a dataflow block") {
    p.module.edit(p.module.previous(chosen)).dataflow = true;
    expected = "an impure call stands in a dataflow block";
  }
  SUBCASE("an impure call in a pure function") {
    p.module.edit(p.b.function()).pure = true;
    expected = "it is pure but has an impure call";
  }
  SUBCASE("force_pure without pure") {
    p.module.edit(p.b.function()).force_pure = true;
    expected = "force_pure";
  }
  SUBCASE("no return") {
    p.module.erase(p.module[p.b.region()].last);
    expected = "does not end with a return";
  }
  const std::string message = error_of([&] { pl::verify(p.module); });
  CHECK_MESSAGE(mentions(message, expected), message);
}

TEST_CASE("the builder refuses an invalid call by name and adds nothing") {
  Program p;
  const NodeId x = p.b.parameter("x", p.f32({2}));
  const NodeId y = p.b.parameter("y", p.f32({3}));
  CHECK(error_of([&] { p.b.call(ox::Add{}, {x, y}); }) == "cannot add Add: sizes 2 and 3 do not broadcast");
  CHECK(error_of([&] { p.b.call(ox::Add{}, {x}); }) == "cannot add Add: operand 1 is missing");
  CHECK(mentions(error_of([&] { p.b.project(x, 0); }), "no field 0"));
  CHECK(mentions(error_of([&] {
                   p.b.branch(
                       x, [&] { return x; }, [&] { return y; });
                 }),
                 "not one boolean"));
  p.b.finish({x});
  CHECK(p.module.nodes(p.b.region()).size() == 3);
  CHECK_FALSE(pl::find_defect(p.module));
}

TEST_CASE("order stays right through many insertions at one place") {
  Program p;
  std::vector<NodeId> nodes = {p.floats({0}), p.floats({1})};
  for (std::size_t i = 0; i < 500; ++i) {
    const std::size_t at = 1 + i / 3 % 2;
    const NodeId before = nodes[std::min(at, nodes.size() - 1)];
    nodes.insert(std::ranges::find(nodes, before), p.module.insert(p.b.region(), before, {.kind = pl::Tuple{}}, {}));
  }
  CHECK(p.module.nodes(p.b.region()) == nodes);
  CHECK(std::ranges::adjacent_find(nodes, [&](NodeId a, NodeId b) { return !p.module.precedes(a, b); }) == nodes.end());
}

TEST_CASE("attributes have a typed view that Hana derives from the fields") {
  const pl::Attributes list = pl::attributes_of(ox::Split{.axis = 0, .split = pl::Ints{1, 2}});
  REQUIRE(list.items().size() == 1);
  CHECK(pl::read_attributes<ox::Split>(list)->split == pl::Ints{1, 2});
  CHECK(mentions(pl::read_attributes<ox::Split>({{"axis", 1.0F}}).reason(), "\"axis\""));
  CHECK(mentions(pl::read_attributes<ox::Split>({{"colour", std::int64_t{1}}}).reason(), "\"colour\""));
  CHECK_FALSE(pl::Attributes{{"alpha", 0.0F}} == pl::Attributes{{"alpha", -0.0F}});
  CHECK(pl::Attributes{{"a", 1.0F}, {"b", 2.0F}} == pl::Attributes{{"b", 2.0F}, {"a", 1.0F}});
}

TEST_CASE("a context infers and evaluates one operator without a module") {
  pl::Context context{all_operators()};
  const pl::Dim n = context.dims().symbol("n");
  const pl::Operand operand{context.types().tensor(DType::f32, {n, 3})};
  const pl::Operator& concat = context.find("ai.onnx", "Concat", 13);
  const pl::Attributes along_rows = pl::attributes_of(ox::Concat{0});
  CHECK(to_string(*context.infer(concat, along_rows, {{operand, operand}})) == "f32[2*n,3]");
  const pl::Tensor part = pl::Tensor::vector<std::int32_t>({1, 2});
  CHECK(to_string(context.evaluate(concat, along_rows, {part, part})->front()) == "i32[4]{1,2,1,2}");
  CHECK(mentions(context.evaluate(context.find("", "Concat", 28), along_rows, {part}).reason(), "unknown"));
}

TEST_CASE("a hash index finds what a set does, also where hashes collide") {
  std::mt19937 random(3);
  pl::HashIndex<pl::NodeId> index;
  std::set<pl::NodeId> model;
  for (int step = 0; step < 20'000; ++step) {
    const pl::NodeId id{static_cast<std::uint32_t>(random() % 300)};
    const std::size_t hash = id.index / 4;
    const auto is_it = [&](pl::NodeId other) { return other == id; };
    REQUIRE(static_cast<bool>(index.find(hash, is_it)) == model.contains(id));
    if (random() % 2 == 0) {
      REQUIRE(static_cast<bool>(index.exchange(hash, id, is_it)) == !model.insert(id).second);
    } else {
      index.erase(hash, id);
      model.erase(id);
    }
  }
}
