#include <random>

#include "../../examples/host/toy_adapter.hpp"
#include "pleat/onnx/save.hpp"
#include "pleat/ops/rewrites.hpp"
#include "text_fixture.hpp"

namespace {

// A toy graph whose traits note each edit, and lack the optional members.
struct Watched {
  toy::Graph graph;
  Names edits;
};

struct Unadapted {};

}  // namespace

template <>
struct pleat::host::Traits<Watched> : Handles<std::list<toy::Op>::iterator, toy::Op*> {
  Names& edits;
  Traits<toy::Graph> toy;

  explicit Traits(Watched& watched) : edits(watched.edits), toy(watched.graph) {}
  void read(Reader& in) { toy.read(in); }
  Value add_constant(const NewConstant& constant) { return note("constant").add_constant(constant); }
  std::vector<Value> add_call(const NewCall& call) { return note(call.op->name).add_call(call); }
  void set_operand(Node op, std::size_t i, Value value) {
    note(str("operand ", i, " of ", op->line));
    Traits<toy::Graph>::set_operand(op, i, value);
  }
  void set_results(const NewResults& results) { note("results").set_results(results); }
  void erase(Node op) { note(str("erase ", op->line)).erase(op); }
  Traits<toy::Graph>& note(std::string edit) {
    edits.push_back(std::move(edit));
    return toy;
  }
};

namespace {

static_assert(pl::host::Adapted<toy::Graph> && pl::host::Adapted<Watched> && !pl::host::Adapted<Unadapted>);

constexpr auto clean_up = pl::fixpoint(pl::fold | pl::cse | pl::dce);

// reverse(x) + -(-w), with an unread reverse and an unread neg, on lines 1 to 8.
void fill_toy(toy::Graph& graph) {
  toy::Op* x = graph.add({.kind = "input", .name = "x"});
  toy::Op* w = graph.add({.kind = "const", .data = {1, 2}});
  toy::Op* twice = graph.add({"neg", {graph.add({"neg", {w}})}});
  graph.results = {graph.add({"add", {graph.add({"reverse", {x}}), twice}})};
  graph.add({"reverse", {x}});
  graph.add({"neg", {x}});
}

// Every value has two elements but the results, which are joins.
toy::Graph random_toy(unsigned seed) {
  std::mt19937 random(seed);
  toy::Graph graph;
  std::vector<toy::Op*> values = {graph.add({.kind = "input", .name = "x", .length = 2}),
                                  graph.add({.kind = "input", .name = "y"})};
  const auto pick = [&] { return values[values.size() - 1 - random() % std::min<std::size_t>(values.size(), 5)]; };
  for (int i = 0; i < 25; ++i) {
    toy::Op op{std::array{"const", "const", "add", "mul", "neg", "neg", "reverse"}[random() % 7]};
    if (op.kind == "const") op.data = {static_cast<float>(random() % 2), 1};
    if (op.kind != "const") op.operands = {pick()};
    if (op.kind == "add" || op.kind == "mul") op.operands.push_back(pick());
    values.push_back(graph.add(op));
  }
  graph.results = {graph.add({"join", {graph.add({"join", {pick(), pick()}}), pick()}}), pick(), pick()};
  return graph;
}

}  // namespace

TEST_CASE("a host gets only the edits that remain in the end") {
  Watched host;
  fill_toy(host.graph);
  const toy::Op* sum = host.graph.results[0];
  pl::Context context{all_operators()};
  CHECK(pl::host::run(context, host, pl::fixpoint(pl::fold | pl::dce)).modified);
  CHECK(host.edits == Names{"constant", "operand 1 of 6", "erase 8", "erase 4", "erase 3", "erase 2"});
  CHECK(host.graph.results[0] == sum);
  CHECK(to_string(host.graph) ==
        "x = input  # line 1\nv1 = const 1.000000 2.000000  # line 4\nv2 = reverse x  # line 5\n"
        "v3 = add v2 v1  # line 6\nv4 = reverse x  # line 7\nreturn v3\n");
  host.edits.clear();
  CHECK(!pl::host::run(context, host, clean_up).modified);
  CHECK(host.edits.empty());
}

TEST_CASE("a host's weights are borrowed") {
  toy::Graph graph;
  toy::Op* w = graph.add({.kind = "const", .data = {1, 2}});
  graph.results = {w, graph.add({"neg", {w}})};
  const void* elements = w->data.data();
  pl::Context context{all_operators()};
  const pl::Module module = pl::host::read(context, graph);
  pl::verify(module);
  CHECK(pl::constant_value(module, module.results(module[module.find("main")].body)[0]).address() == elements);
  pl::host::run(context, graph, clean_up);
  CHECK(graph.results[0] == w);
  CHECK(w->data.data() == elements);
  CHECK(graph.results[1]->data == toy::Vector{-1, -2});
}

TEST_CASE("binding changes a host's inputs") {
  toy::Graph graph;
  toy::Op* x = graph.add({.kind = "input", .name = "x"});
  toy::Op* w = graph.add({.kind = "input", .name = "w"});
  graph.results = {graph.add({"mul", {x, graph.add({"neg", {w}})}})};
  pl::Context context{all_operators()};
  pl::host::run(context, graph, pl::bind_params({{"w", floats({1, 2, 3})}}) | clean_up);
  CHECK(x->length == 3);
  CHECK(graph.ops.size() == 3);
  CHECK(toy::evaluate(graph, {{"x", {2, 2, 2}}})[0] == toy::Vector{-2, -4, -6});
}

TEST_CASE("a run that fails leaves the host's graph as it was") {
  Watched host;
  fill_toy(host.graph);
  const std::string before = to_string(host.graph);
  pl::Context context{all_operators()};
  const auto error_from = [&](auto& graph, const auto& pass) {
    pl::Pipeline pipeline;
    pipeline.add(clean_up | pass);
    return error_of([&] { pl::host::run(context, graph, pipeline); });
  };
  CHECK_MENTIONS(error_from(host, pl::bind_dims({{"m", 2}})), "there is no symbol");
  CHECK_MENTIONS(error_from(host, pl::bind_dims({{"n", 2}})), "lack retype_input");
  CHECK_MENTIONS(error_from(host, pl::bind_params({{"x", floats({1, 2})}})), "lack erase_input");
  const auto replace_sum = [](auto make) {
    return pl::pass("replace", [make](pl::Rewriter& rewriter) {
      const NodeId sum = rewriter.module().results(rewriter.module()[rewriter.functions()[0]].body)[0];
      rewriter.focus(sum);
      rewriter.replace(sum, make(rewriter, rewriter.module().operands(sum)));
    });
  };
  CHECK_MENTIONS(
      error_from(host.graph, replace_sum([](pl::Builder& b, const auto& ids) { return b.call(ox::Sub{}, ids); })),
      "cannot hold a new call of Sub");
  CHECK_MENTIONS(error_from(host, replace_sum([](pl::Builder& b, const auto& ids) { return b.tuple(ids); })),
                 "cannot hold");
  CHECK(host.edits.empty());
  CHECK(to_string(host.graph) == before);

  std::swap(host.graph.ops.back().operands[0], host.graph.results[0]);
  host.graph.ops.splice(std::next(host.graph.ops.begin()), host.graph.ops, std::prev(host.graph.ops.end()));
  CHECK_MENTIONS(error_from(host, pl::dce), "before its definition");
}

TEST_CASE("random toy programs keep their results and their unmapped operators") {
  pl::Context context{toy_operators};
  const std::map<std::string, toy::Vector> inputs = {{"x", {0.5F, -2}}, {"y", {3, 0.25F}}};
  const auto reversals = [](const toy::Graph& graph) {
    std::vector<std::pair<const toy::Op*, int>> all;
    for (const toy::Op& op : graph.ops) {
      if (op.kind == "reverse") all.emplace_back(&op, op.line);
    }
    return all;
  };
  Counts fired;
  for (unsigned seed = 0; seed < 200; ++seed) {
    toy::Graph graph = random_toy(seed);
    INFO(seed, "\n", to_string(graph));
    const auto results = toy::evaluate(graph, inputs);
    const auto unmapped = reversals(graph);
    pl::Module alone = pl::host::read(context, graph);
    ox::simplify()(alone);
    for (const auto& [rule, count] : pl::host::run(context, graph, ox::simplify()).fired) fired[rule] += count;
    CHECK(toy::evaluate(graph, inputs) == results);
    CHECK(reversals(graph) == unmapped);
    const pl::Module played = pl::host::read(context, graph);
    CHECK(pl::count_operators(played) == pl::count_operators(alone));
    CHECK(played.node_count() == alone.node_count());
    CHECK_FALSE(pl::host::run(context, graph, ox::simplify()).modified);
  }
  CHECK(fired.size() >= 5);
}

namespace {

struct Shift {
  static constexpr pl::Signature signature{.name = "Shift", .domain = "demo"};
  std::int64_t by = 0;
  static constexpr auto fields(auto list) { return list(pl::field("by", &Shift::by)); }

  static pl::Type infer(pl::Inference& in) {
    return in[0].dtype() == DType::i64 ? in.types().like(in[0]) : in.invalid("it takes integers");
  }
  pl::Evaluated evaluate(const pl::Evaluation& in) const {
    return pl::kernels::map<std::int64_t>({in[0]}, DType::i64, [this](std::int64_t value) { return value + by; });
  }
};

constexpr auto shift_twice =
    pl::rule("shift-twice", pl::op<Shift>(pl::both(pl::captures::y, pl::op<Shift>(pl::captures::x))), [](pl::Match& m) {
      const std::int64_t by = m.attributes<Shift>(m.node()).by + m.attributes<Shift>(m[pl::captures::y]).by;
      return m.emit(Shift{by}, {m[pl::captures::x]});
    });

}  // namespace

TEST_CASE("a custom operator and a custom rule work on .onnx files and on text") {
  pl::Context context{all_operators() + pl::operators<Shift>};
  const auto program = [&](std::string_view body) {
    return *pl::parse_text(context, pl::str("pleat 1 public fn @main(%x: i64[n]) { return ", body, " }"));
  };
  const pl::Module original = program("Add(demo::Shift<by=1>(demo::Shift<by=2>(%x)), demo::Shift<by=5>(i64[1]{10}))");
  const std::array<std::function<pl::Module(const pl::Module&)>, 2> round_trips = {
      [&](const pl::Module& module) { return ox::parse(context, ox::serialize(module)); },
      [&](const pl::Module& module) { return *pl::parse_text(context, to_text(module)); }};
  for (const auto& round_trip : round_trips) {
    pl::Module module = round_trip(original);
    CHECK(pl::fixpoint(pl::fold | shift_twice | pl::dce)(module).fired["shift-twice"] == 1);
    const pl::Module result = round_trip(module);
    CHECK(pl::count_operators(result) == Counts{{"Add", 1}, {"demo::Shift", 1}});
    const pl::Tensor input = pl::Tensor::vector<std::int64_t>({0, 100});
    CHECK(show(pl::interpret(result, "main", {input})->front()) == "i64[2]{18,118}");
  }
  pl::Context plain{all_operators()};
  pl::Module unknown = ox::parse(plain, ox::serialize(original));
  clean_up(unknown);
  CHECK(pl::count_operators(unknown)["demo::Shift"] == 3);
}
