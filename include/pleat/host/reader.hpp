// A host's graph to a module.
#pragma once

#include "pleat/analysis/effects.hpp"
#include "pleat/host/traits.hpp"
#include "pleat/ir/builder.hpp"
#include "pleat/ops/conventions.hpp"

namespace pleat::host {
namespace detail {

// What the parts of a module are in the host.
template <class Handles>
struct Ledger {
  SideTable<NodeId, std::optional<typename Handles::Node>> nodes;
  SideTable<RegionId, std::optional<typename Handles::Subgraph>> subgraphs;
  // The node that each origin was made for.
  SideTable<OriginId, NodeId> sources;
  // The results of a node stand together in `values`.
  SideTable<NodeId, std::size_t> first_values;
  std::vector<typename Handles::Value> values;
};

}  // namespace detail

/// Takes the description of a host's graph: the inputs, then each node after those that it reads, then the results. A
/// list of values is a braced list or any range; among operands, `std::nullopt` stands for an omitted one.
template <class Handles>
class GraphReader {
  using HostNode = typename Handles::Node;
  using HostValue = typename Handles::Value;
  using Operands = std::initializer_list<std::optional<HostValue>>;
  using Results = std::initializer_list<HostValue>;

 public:
  /// Starts the public function `main` of `module`.
  explicit GraphReader(Module& module) : module_(module), builder_(module, "main") { opset(""); }

  /// Makes types.
  TypeTable& types() const { return builder_.types(); }
  /// The size called `name`. Equal names are equal sizes.
  Dim dim(std::string_view name) {
    Dim& symbol = symbols_[module_.context().intern(name)];
    if (!symbol.is_known()) symbol = module_.context().dims().symbol(std::string(name));
    return symbol;
  }
  /// Says which version of a domain's operators the graph means, before the first call. The defaults are those of the
  /// text format.
  void set_opset(std::string_view domain, int version) { opset(domain).version = version; }

  /// An input of the graph or of the open subgraph. Its type is taken as a fact. One with a default is no constant.
  void input(const HostValue& value, Type type, Tensor default_value = {}) {
    const NodeId id = builder_.parameter("", type, std::move(default_value));
    add_values(id, Results{value});
  }
  /// A constant. Make the tensor with `Tensor::borrow`, and its elements are not copied.
  void constant(const HostNode& node, const HostValue& value, Tensor tensor) {
    if (!tensor) fail("a constant of the host has no tensor");
    add_values(add(node, {.kind = Constant{std::move(tensor)}}, {}), Results{value});
  }
  /// A call of the operator that the struct `op` describes.
  template <OperatorStruct Op, class In = Operands, class Out = Results>
  void call(const HostNode& node, const Op& op, const In& operands, const Out& results) {
    call(node, Op::signature.domain, Op::signature.name, attributes_of(op), operands, results);
  }
  /// A call of an operator by name. If the context does not know it, or inference rejects the call, it passes through.
  /// `declared`, if given, is a fact about the result; for several results it is a tuple.
  template <class In = Operands, class Out = Results>
  void call(const HostNode& node, std::string_view domain, std::string_view name, Attributes attributes,
            const In& operands, const Out& results, Type declared = {}) {
    NodeIds ids;
    for (const std::optional<HostValue> operand : operands) ids.push_back(operand ? find(*operand) : NodeId());
    const auto count = static_cast<std::uint32_t>(std::size(results));
    const Operator& op = module_.context().find(domain, name, opset(domain).version);
    const auto branch =
        op.domain.empty() && name == "If" ? onnx::as_branch(module_, attributes, ids, count) : std::nullopt;
    NodeKind kind = branch ? NodeKind(*branch) : NodeKind(Call{&op, std::move(attributes), count});
    add_values(add(node, {.kind = std::move(kind), .type = declared}, ids), results);
  }
  /// A call of an operator that is not mapped. It is never folded, merged, reordered or removed.
  template <class In = Operands, class Out = Results>
  void opaque(const HostNode& node, std::string_view name, const In& operands, const Out& results, Type declared = {}) {
    call(node, "host", name, {}, operands, results, declared);
  }
  /// A subgraph, to be an attribute of the next call. `describe()` gives its inputs, nodes and results, and may read
  /// the values around it.
  template <class Describe>
  RegionId subgraph(const typename Handles::Subgraph& handle, Describe describe) {
    const std::size_t outer_count = ledger_.values.size();
    const RegionId region = builder_.nested([&] {
      describe();
      return take_results();
    });
    // Those of the subgraphs inside it are out of scope already.
    for (std::size_t i = outer_count; i < ledger_.values.size(); ++i) ids_.erase(ledger_.values[i]);
    ledger_.subgraphs[region] = handle;
    return region;
  }
  /// What the graph or the open subgraph returns.
  template <class Out = Results>
  void results(const Out& values) {
    results_.emplace();
    for (const HostValue& value : values) results_->push_back(find(value));
  }

  /// Names a value, for `bind_params`, `select_results` and `protect`. What replaces it inherits the name.
  void name(const HostValue& value, std::string_view text) { builder_.named(text, find(value)); }
  /// Keeps all rules from replacing or removing a value, because something outside the graph refers to it.
  void pin(const HostValue& value) {
    const NodeId id = find(value);
    module_.edit(id).pinned = true;
    if (module_[id].as<Projection>() != nullptr) module_.edit(module_.operand(id, 0)).pinned = true;
  }

  /// Ends the function. `host::run` and `host::read` call it.
  detail::Ledger<Handles> finish() {
    module_.edit(builder_.function()).pure = effect_of(module_, builder_.region()) == Effect::pure;
    builder_.finish(take_results());
    return std::move(ledger_);
  }

 private:
  OpsetImport& opset(std::string_view domain) {
    domain = canonical_domain(domain);
    std::vector<OpsetImport>& imports = module_.edit(builder_.function()).opsets;
    const auto found = std::ranges::find(imports, domain, &OpsetImport::domain);
    return found != imports.end() ? *found
                                  : imports.emplace_back(OpsetImport{std::string(domain), implied_opset(domain)});
  }

  NodeId find(const HostValue& value) const {
    const auto found = ids_.find(value);
    if (found == ids_.end()) fail("the host's graph reads a value before its definition, or outside its subgraph");
    return found->second;
  }

  NodeId add(const HostNode& host_node, Node node, Span<NodeId> operands) {
    HostHandle handle;
    if constexpr (std::is_convertible_v<HostNode, const void*>) handle.pointer = host_node;
    const OriginId origin = node.origin = module_.add_origin(handle);
    node.provenance = Provenance::original;
    const NodeId id = builder_.add_unchecked(std::move(node), operands);
    ledger_.nodes[id] = host_node;
    return ledger_.sources[origin] = id;
  }

  template <class Out>
  void add_values(NodeId id, const Out& results) {
    ledger_.first_values[id] = ledger_.values.size();
    std::uint32_t index = 0;
    for (const HostValue& value : results) {
      const NodeId result =
          std::size(results) == 1
              ? id
              : builder_.add_unchecked({.kind = Projection{index++}, .origin = module_[id].origin}, {id});
      if (!ids_.emplace(value, result).second) fail("the host's graph defines a value twice");
      ledger_.values.push_back(value);
    }
  }

  NodeIds take_results() {
    if (!results_) fail("the description of the host's graph, or of a subgraph, lacks its results");
    for (const NodeId id : *results_) module_.edit(builder_.region()).labels.push_back({module_[id].name});
    return *std::exchange(results_, std::nullopt);
  }

  Module& module_;
  Builder builder_;
  detail::Ledger<Handles> ledger_;
  HashMap<HostValue, NodeId> ids_;
  HashMap<std::string_view, Dim> symbols_;
  std::optional<NodeIds> results_;
};

}  // namespace pleat::host
