// What a host compiler says about its own graph type, and the edits that it is asked to make.
#pragma once

#include "pleat/ir/context.hpp"

namespace pleat::host {

/// The subgraph handle of a host whose graphs do not nest.
struct NoSubgraphs {};

/// What is known of a value that the host is to make. The name is a hint, which may be empty or taken.
struct ValueInfo {
  std::string_view name;
  Type type;
};

template <class Handles>
class GraphReader;

/// The base of a `Traits` specialization. It names the host's handles, which are cheap to copy and last until what
/// they name is erased. `ValueHandle` has `==` and a Boost hash, as pointers and integers do.
template <class NodeHandle, class ValueHandle, class SubgraphHandle = NoSubgraphs>
struct Handles {
  /// A call or a constant.
  using Node = NodeHandle;
  /// An input, or a result of a node.
  using Value = ValueHandle;
  /// A graph that a node owns.
  using Subgraph = SubgraphHandle;
  /// Takes the description of the graph.
  using Reader = GraphReader<Handles>;

  /// Where a new node goes.
  struct Place {
    /// None for the graph itself.
    std::optional<Subgraph> subgraph;
    /// The call to stand directly in front of; none for the end.
    std::optional<Node> before;
  };

  /// A constant to add.
  struct NewConstant {
    Place place;
    /// The node that it stems from, whose metadata it may inherit.
    std::optional<Node> origin;
    std::string_view name;
    /// Dense. It may be a view of one of the host's weights, so copy the elements.
    Tensor tensor;
  };

  /// A call to add.
  struct NewCall {
    Place place;
    /// The node that it stems from, whose metadata it may inherit.
    std::optional<Node> origin;
    /// It is `origin` again, taken out of a branch or a loop, with other operands and subgraphs. Only so is a call of
    /// an unmapped operator ever added.
    bool is_copy = false;
    const Operator* op = nullptr;
    Attributes attributes;
    /// What stands for each of `attributes.regions()`. The call takes these over from the nodes that owned them.
    std::vector<Subgraph> subgraphs;
    /// An omitted operand is none.
    std::vector<std::optional<Value>> operands;
    std::vector<ValueInfo> results;
  };

  /// What a graph is to return.
  struct NewResults {
    /// None for the graph itself.
    std::optional<Subgraph> subgraph;
    std::vector<Value> values;
    /// For each value, the name that it has outside, and its type.
    std::vector<ValueInfo> labels;
  };
};

/// Specialize this for your graph type, as a struct that derives from `Handles` and is made from a `Graph&`. `Adapted`
/// lists what it must have. It may also have
///   `void erase_input(Value)` and `void retype_input(Value, Type)`, for `bind_params` and `bind_dims`;
///   `bool can_add(const Operator&)`, to refuse a result before the first edit;
///   `void finish()`, which is called after the last edit.
template <class Graph>
struct Traits {};

namespace detail {

template <class T>
concept HasHandles = requires {
  typename T::NewCall;
};
template <class T>
concept Reads = requires(T& traits, typename T::Reader& in) {
  traits.read(in);
};
template <class T>
concept AddsConstants = requires(T& traits, const typename T::NewConstant& constant) {
  { traits.add_constant(constant) } -> std::convertible_to<typename T::Value>;
};
template <class T>
concept AddsCalls = requires(T& traits, const typename T::NewCall& call) {
  { traits.add_call(call) } -> std::convertible_to<std::vector<typename T::Value>>;
};
template <class T>
concept SetsOperands = requires(T& traits, typename T::Node node, std::size_t i, typename T::Value value) {
  traits.set_operand(node, i, value);
};
template <class T>
concept SetsResults = requires(T& traits, const typename T::NewResults& results) {
  traits.set_results(results);
};
template <class T>
concept Erases = requires(T& traits, typename T::Node node) {
  traits.erase(node);
};
template <class T>
concept ErasesInputs = requires(T& traits, typename T::Value input) {
  traits.erase_input(input);
};
template <class T>
concept RetypesInputs = requires(T& traits, typename T::Value input, Type type) {
  traits.retype_input(input, type);
};
template <class T>
concept IsFlat = std::same_as<typename T::Subgraph, NoSubgraphs>;
template <class T>
concept BuildsSubgraphs = ErasesInputs<T> && RetypesInputs<T> &&
    requires(T& traits, typename T::Subgraph subgraph, const ValueInfo& input) {
  { traits.add_subgraph() } -> std::convertible_to<typename T::Subgraph>;
  { traits.add_input(subgraph, input) } -> std::convertible_to<typename T::Value>;
};

// Says in one line what a concept's diagnostics would say in fifty.
template <class Graph, class T = Traits<Graph>>
constexpr void explain_traits() {
  static_assert(HasHandles<T>, "pleat: specialize host::Traits<Graph>, as a struct that derives from host::Handles");
  if constexpr (HasHandles<T>) {
    static_assert(std::constructible_from<T, Graph&>, "pleat: host::Traits needs a constructor from `Graph&`");
    static_assert(Reads<T>, "pleat: host::Traits needs `void read(Reader&)`");
    static_assert(AddsConstants<T>, "pleat: host::Traits needs `Value add_constant(const NewConstant&)`");
    static_assert(AddsCalls<T>, "pleat: host::Traits needs `std::vector<Value> add_call(const NewCall&)`");
    static_assert(SetsOperands<T>, "pleat: host::Traits needs `void set_operand(Node, std::size_t, Value)`");
    static_assert(SetsResults<T>, "pleat: host::Traits needs `void set_results(const NewResults&)`");
    static_assert(Erases<T>, "pleat: host::Traits needs `void erase(Node)`");
    static_assert(IsFlat<T> || BuildsSubgraphs<T>,
                  "pleat: host::Traits with subgraphs needs `Subgraph add_subgraph()`, "
                  "`Value add_input(Subgraph, const ValueInfo&)`, `erase_input` and `retype_input`");
  }
}

}  // namespace detail

/// A graph type whose `Traits` have
///   `void read(Reader&)`, which describes the graph;
///   `Value add_constant(const NewConstant&)`, and `std::vector<Value> add_call(const NewCall&)`;
///   `void set_operand(Node, std::size_t, Value)`, and `void set_results(const NewResults&)`;
///   `void erase(Node)`, which gets each node after its readers, and drops the subgraphs that the node still owns.
/// With subgraphs they also have `erase_input`, `retype_input`, `Value add_input(Subgraph, const ValueInfo&)`, and
/// `Subgraph add_subgraph()`, which makes an empty one for a later `add_call`.
template <class Graph, class T = Traits<Graph>>
concept Adapted = std::constructible_from<T, Graph&> && detail::Reads<T> && detail::AddsConstants<T> &&
    detail::AddsCalls<T> && detail::SetsOperands<T> && detail::SetsResults<T> && detail::Erases<T> &&
    (detail::IsFlat<T> || detail::BuildsSubgraphs<T>);

}  // namespace pleat::host
