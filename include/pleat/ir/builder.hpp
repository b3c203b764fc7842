// Building functions node by node, with types inferred on the way.
#pragma once

#include "pleat/ir/typing.hpp"

namespace pleat {

/// Adds nodes at one place in a module. A call that inference rejects raises an error and adds nothing.
class Builder {
 public:
  /// Adds `function` to the module and starts its body. Add the parameters first, and end with `finish`.
  Builder(Module& module, Function function) : Builder(module, module.add_function(std::move(function))) {}
  /// Starts a public function called `name`.
  Builder(Module& module, const char* name) : Builder(module, Function{.name = name, .is_public = true}) {}
  /// Starts the body of a function that was added without one, as mutually recursive functions are.
  Builder(Module& module, FunctionId function) : module_(module), region_(module.add_region(function, {})) {
    module.edit(function).body = region_;
  }
  /// A builder with no place, which can only add functions.
  explicit Builder(Module& module) : module_(module) {}
  /// A builder is tied to its place.
  Builder(const Builder&) = delete;
  /// A builder is tied to its place.
  Builder& operator=(const Builder&) = delete;
  /// Leaves the module as it is.
  virtual ~Builder() = default;

  /// The module.
  const Module& module() const { return module_; }
  /// Makes types.
  TypeTable& types() const { return module_.context().types(); }
  /// The function that nodes go into.
  FunctionId function() const { return module_[region_].function; }
  /// The region that nodes go into.
  RegionId region() const { return region_; }
  /// Sets the origin of the nodes added from here on.
  void set_origin(OriginId origin) { origin_ = origin; }
  /// Opens or closes a dataflow block.
  void set_dataflow(bool inside) { dataflow_ = inside; }
  /// Gives `id` a name, and returns it.
  NodeId named(std::string_view name, NodeId id) {
    module_.edit(id).name = module_.context().intern(name);
    module_.edit(id).owns_name = true;
    module_.weigh(id);
    return id;
  }

  /// The next parameter of the current region. Each unknown dim of `type` becomes a symbol of its own.
  NodeId parameter(std::string_view name, Type type, Tensor default_value = {}) {
    const NodeId last = module_[region_].last;
    if (last && module_[last].as<Parameter>() == nullptr) fail("the parameter ", in_quotes(name), " follows a binding");
    return named(name, add_unchecked({.kind = Parameter{std::move(default_value)}, .type = type}, {}));
  }
  /// A constant.
  NodeId constant(Tensor value) { return add(Constant{std::move(value)}); }
  /// A tuple.
  NodeId tuple(Span<NodeId> fields) { return add(Tuple{}, fields); }
  /// One field of a tuple, or one result of a call that has several.
  NodeId project(NodeId tuple, std::size_t index) {
    return add(Projection{static_cast<std::uint32_t>(index)}, {tuple});
  }
  /// A call of the operator that `op` describes, in the version that the function imports.
  template <OperatorStruct Op>
  NodeId call(const Op& op, Span<NodeId> operands = {}, std::size_t result_count = 1) {
    return add(call_of(op, result_count), operands);
  }
  /// A call of a function value.
  NodeId apply(NodeId callee, Span<NodeId> arguments, std::size_t result_count = 1) {
    NodeIds operands = {callee};
    operands.insert(operands.end(), arguments.begin(), arguments.end());
    return add(Apply{{}, static_cast<std::uint32_t>(result_count)}, operands);
  }
  /// A call of a function of the module.
  NodeId apply(FunctionId callee, Span<NodeId> arguments, std::size_t result_count = 1) {
    return apply(add(Global{callee}), arguments, result_count);
  }
  /// An `If`. Each of the two callables builds a branch and returns its result, or its results as `NodeIds`.
  template <class Then, class Else>
  NodeId branch(NodeId condition, Then then_branch, Else else_branch) {
    return add(If{nested(then_branch), nested(else_branch)}, {condition});
  }
  /// A function literal. `body(self)` adds its parameters and nodes and returns its result. Inside, `self` has the
  /// type `declared`, which only a recursive literal needs.
  template <class Body>
  NodeId lambda(Body body, const FunctionType& declared = {}) {
    const NodeId self = insert_lambda({.kind = Lambda{{}, declared.pure}, .type = types().get(declared)}, body);
    update_type(module_, module_.edit(self), {});
    return self;
  }
  /// Adds `node`, a `Lambda` without a body, with the type that it has. `body` is as for `lambda`.
  template <class Body>
  NodeId insert_lambda(Node node, Body body) {
    const RegionId inner = std::get<Lambda>(node.kind).body = module_.add_region(function(), region_);
    const NodeId self = insert(std::move(node), {});
    fill(inner, [&] { return body(self); });
    return self;
  }
  /// Adds another function, and then goes on at the present place. `body` is as for `nested`.
  template <class Body>
  FunctionId add_function(Function function, Body body) {
    const FunctionId id = module_.add_function(std::move(function));
    fill(module_.edit(id).body = module_.add_region(id, {}), body);
    update_function_type(module_, id);
    return id;
  }
  /// Gives the current region the origins and result labels of `model`.
  void label_like(RegionId model) {
    Region& current = module_.edit(region_);
    current.origin = module_[model].origin;
    current.attribute_origin = module_[model].attribute_origin;
    current.labels = module_[model].labels;
  }
  /// A region for the next node to own. `body()` adds its parameters and nodes and returns its result or results.
  template <class Body>
  RegionId nested(Body body) {
    const RegionId inner = module_.add_region(function(), region_);
    fill(inner, body);
    return inner;
  }
  /// Ends the function with these results and sets its type.
  FunctionId finish(Span<NodeId> results) {
    add_unchecked({.kind = Return{}}, results);
    update_function_type(module_, function());
    return function();
  }

  /// The `Call` that `op` describes. If the function does not import the operator's domain, it does so from now on.
  template <OperatorStruct Op>
  Call call_of(const Op& op, std::size_t result_count = 1) {
    const std::string_view domain = Op::signature.domain;
    Function& current = module_.edit(function());
    if (!current.opset(domain)) current.opsets.push_back({std::string(domain), Context::newest_version(Op::signature)});
    return {&module_.context().find<Op>(*current.opset(domain)), attributes_of(op),
            static_cast<std::uint32_t>(result_count)};
  }
  /// A node of any kind. Calls of unknown operators, and with attribute references, are added without a type.
  NodeId add(NodeKind kind, Span<NodeId> operands = {}) {
    check_operands(kind, operands);
    Node node{.kind = std::move(kind)};
    const std::string problem = update_type(module_, node, operands);
    const auto* call = node.as<Call>();
    if (call != nullptr && (call->op->definition == nullptr || call->attributes.has_references())) {
      return insert(std::move(node), operands);
    }
    if (!problem.empty()) fail("cannot add ", call != nullptr ? to_string(*call->op) : "a node", ": ", problem);
    return insert(std::move(node), operands);
  }
  /// Adds `node` even if inference rejects it, as a reader must for a branch that never runs.
  NodeId add_unchecked(Node node, Span<NodeId> operands) {
    update_type(module_, node, operands);
    return insert(std::move(node), operands);
  }
  /// Adds `node` with the type that it has.
  NodeId insert(Node node, Span<NodeId> operands) {
    if (!node.origin) node.origin = origin_;
    node.dataflow = dataflow_ && node.as<Parameter>() == nullptr && node.as<Return>() == nullptr;
    const NodeId id = module_.insert(region_, before_, std::move(node), operands);
    added(id);
    return id;
  }

 protected:
  /// The module, to edit.
  Module& edited() const { return module_; }
  /// Makes new nodes stand in front of `id`, in its block and with its origin.
  void place_before(NodeId id) {
    region_ = module_.region_of(id);
    before_ = id;
    origin_ = module_[id].origin;
    dataflow_ = module_[id].dataflow;
  }
  /// Hears of each new node.
  virtual void added(NodeId /*id*/) {}

 private:
  static void check_operands(const NodeKind& kind, Span<NodeId> operands) {
    const auto is = [&]<class... Kinds>(const Kinds&...) { return (std::holds_alternative<Kinds>(kind) || ...); };
    const bool reads_first = is(Projection{}, Alias{}, MatchCast{}, Apply{}, If{});
    if (reads_first && (operands.empty() || !operands.front())) fail("cannot add a node without its first operand");
  }

  template <class Body>
  void fill(RegionId inner, Body body) {
    // Puts the place back even if the body raises an error.
    struct Restore {
      Builder& builder;
      std::tuple<RegionId, NodeId, bool, int> place;
      ~Restore() { std::tie(builder.region_, builder.before_, builder.dataflow_, builder.depth_) = place; }
    };
    const Restore restore{*this, {region_, before_, dataflow_, depth_}};
    std::tie(region_, before_, dataflow_) = std::tuple(inner, NodeId(), false);
    if (++depth_ > limits::nesting) fail("regions are nested more than ", limits::nesting, " deep");
    const NodeIds results{body()};
    add_unchecked({.kind = Return{}}, results);
  }

  Module& module_;
  RegionId region_;
  NodeId before_;
  OriginId origin_;
  bool dataflow_ = false;
  int depth_ = 0;
};

}  // namespace pleat
