// Mistakes that users make. Each must give one short error, with the words of the comment in front of it.
#include <pleat/host.hpp>
#include <pleat/ops/math.hpp>

namespace pl = pleat;
using pl::captures::x;
using pl::onnx::Neg;

struct Fine {
  static constexpr pl::Signature signature{.name = "Fine"};
  pl::Type infer(pl::Inference& in) const { return in[0]; }
};

// error: an operator needs `static constexpr Signature signature`
struct NoSignature {
  pl::Type infer(pl::Inference& in) const { return in[0]; }
};
pl::OperatorTable no_signature{pl::operators<NoSignature>};

// error: an operator needs `Type infer(Inference&) const`
struct ChangingInfer : Fine {
  pl::Type infer(pl::Inference& in) { return in[0]; }
};
pl::OperatorTable changing_infer{pl::operators<ChangingInfer>};

// error: kernel is `Evaluated evaluate(const Evaluation&) const`
struct ChangingKernel : Fine {
  pl::Evaluated evaluate(const auto& in) { return in[0]; }
};
pl::OperatorTable changing_kernel{pl::operators<ChangingKernel>};

// error: cost is `int64_t work(const Evaluation&) const`
struct BareWork : Fine {
  std::int64_t work() const { return 1; }
};
pl::OperatorTable bare_work{pl::operators<BareWork>};

// error: partial evaluator is `NodeId simplify(Site&) const`
struct VoidSimplify : Fine {
  void simplify(pl::Site&) const {}
};
pl::OperatorTable void_simplify{pl::operators<VoidSimplify>};

// error: `Result<Value> execute(const Execution&) const`
struct OtherExecute : Fine {
  pl::Value execute(pl::Value value) const { return value; }
};
pl::OperatorTable other_execute{pl::operators<OtherExecute>};

// error: a rule's action is `NodeId(Match&)`
void wrong_rule(pl::Module& module) {
  pl::rule("wrong", pl::op<Neg>(x), [](pl::Match&) { return true; })(module);
}

// error: a rule without a pattern is `bool(Rewriter&, NodeId)`
void wrong_node_rule(pl::Module& module) {
  pl::rule("wrong", [](pl::NodeId) { return true; })(module);
}

// error: the action of a pass is `void(Rewriter&) const`
void wrong_pass(pl::Module& module) {
  pl::pass("wrong", [](pl::Module&) {})(module);
}

// error: visit has no handler for the Missing cases
// names: pleat::Record, pleat::HostHandle
int incomplete_visitor(const pl::Origin& origin) {
  return pl::visit(
      origin, [](const pl::SourcePosition&) { return 1; }, [](const pl::Notes&) { return 2; });
}

// error: specialize host::Traits<Graph>
struct Unadapted {};
void unadapted(pl::Context& context, Unadapted& graph) { pl::host::run(context, graph, pl::fold); }

// error: host::Traits needs `void erase(Node)`
struct Graph {};
template <>
struct pl::host::Traits<Graph> : Handles<int, int> {
  explicit Traits(Graph&);
  void read(Reader&);
  Value add_constant(const NewConstant&);
  std::vector<Value> add_call(const NewCall&);
  void set_operand(Node, std::size_t, Value);
  void set_results(const NewResults&);
};
void incomplete_traits(pl::Context& context, Graph& graph) { pl::host::run(context, graph, pl::fold); }
