// Nodes and graphs split into their fields, with nothing copied.
#pragma once

#include "pleat/onnx/wire.hpp"

namespace pleat::onnx::detail {

using Names = SmallVector<std::string_view, 5>;

// How many items ahead the memory for a name is asked for.
inline constexpr std::size_t lookahead = 8;

// A table of fewer names stays in the cache.
constexpr bool is_worth_prefetching(std::size_t names) { return names > 30'000; }

struct NodeRecord {
  std::string_view message;
  Names inputs;
  Names outputs;
  Names attributes;
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;
  std::string_view overload;
  bool is_sharded = false;

  explicit NodeRecord(std::string_view bytes) : message(bytes) {
    wire::for_each(message, [&](const wire::Field& field) {
      if (!field.is_message(field.number)) return;
      switch (field.number) {
        case wire::node::input: inputs.push_back(field.bytes); break;
        case wire::node::output: outputs.push_back(field.bytes); break;
        case wire::node::attribute: attributes.push_back(field.bytes); break;
        case wire::node::name: name = field.bytes; break;
        case wire::node::op_type: op_type = field.bytes; break;
        case wire::node::domain: domain = canonical_domain(field.bytes); break;
        case wire::node::overload: overload = field.bytes; break;
        case wire::node::device_configurations: is_sharded = true; break;
        default: break;
      }
    });
  }

  // One run of bytes that holds all the attributes.
  std::string_view attribute_bytes() const {
    if (attributes.empty()) return {};
    return {std::to_address(attributes.front().begin()), std::to_address(attributes.back().end())};
  }

  std::string describe() const {
    const bool unnamed = name.empty() && !outputs.empty();
    return str(escaped(op_type), unnamed ? " node for " : " node ", in_quotes(unnamed ? outputs.front() : name));
  }
};

// A GraphProto, or the body of a FunctionProto.
struct GraphRecord {
  struct Value {
    std::string_view name;
    // Its ValueInfoProto. A function's inputs and outputs have none.
    std::optional<std::string_view> declaration;
  };

  std::vector<std::string_view> nodes;
  std::vector<std::string_view> initializers;
  std::vector<std::string_view> sparse_initializers;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::vector<std::string_view> value_infos;
  // The values that quantization annotations name.
  std::vector<std::string_view> annotated;

  static GraphRecord of_graph(std::string_view message) {
    namespace g = wire::graph;
    GraphRecord graph;
    const auto value = [](std::string_view info) { return Value{wire::find(info, wire::value_info::name), info}; };
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.is_message(g::node)) graph.nodes.push_back(field.bytes);
      if (field.is_message(g::initializer)) graph.initializers.push_back(field.bytes);
      if (field.is_message(g::sparse_initializer)) graph.sparse_initializers.push_back(field.bytes);
      if (field.is_message(g::input)) graph.inputs.push_back(value(field.bytes));
      if (field.is_message(g::output)) graph.outputs.push_back(value(field.bytes));
      if (field.is_message(g::value_info)) graph.value_infos.push_back(field.bytes);
      if (!field.is_message(g::quantization_annotation)) return;
      wire::for_each(field.bytes, [&](const wire::Field& part) {
        graph.annotated.push_back(part.is_message(2) ? wire::find(part.bytes, wire::entry::value) : part.bytes);
      });
    });
    return graph;
  }

  static GraphRecord of_function(std::string_view message) {
    GraphRecord body;
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.is_message(wire::function::node)) body.nodes.push_back(field.bytes);
      if (field.is_message(wire::function::input)) body.inputs.push_back({field.bytes, {}});
      if (field.is_message(wire::function::output)) body.outputs.push_back({field.bytes, {}});
      if (field.is_message(wire::function::value_info)) body.value_infos.push_back(field.bytes);
    });
    return body;
  }
};

// Adds the names that a node's subgraphs take from outside to `names`.
inline void add_captures(const NodeRecord& node, std::vector<std::string_view>& names, int depth) {
  const auto add_from = [&](const wire::Field& field) {
    if (wire::nested_kind(wire::Kind::attribute, field) != wire::Kind::graph) return;
    wire::check_depth(depth + 1);
    const GraphRecord graph = GraphRecord::of_graph(field.bytes);
    HashSet<std::string_view> local;
    std::vector<std::string_view> read;
    read.reserve(graph.outputs.size() + graph.nodes.size());
    for (const auto& input : graph.inputs) local.insert(input.name);
    for (const auto& output : graph.outputs) read.push_back(output.name);
    for (const std::string_view tensor : graph.initializers) local.insert(wire::find(tensor, wire::tensor::name));
    for (const std::string_view sparse : graph.sparse_initializers) {
      local.insert(wire::find(wire::find(sparse, wire::sparse::values), wire::tensor::name));
    }
    for (const std::string_view message : graph.nodes) {
      const NodeRecord inner(message);
      local.insert(inner.outputs.begin(), inner.outputs.end());
      read.insert(read.end(), inner.inputs.begin(), inner.inputs.end());
      add_captures(inner, read, depth + 1);
    }
    std::ranges::copy_if(read, std::back_inserter(names), [&](std::string_view name) { return !local.contains(name); });
  };
  for (const std::string_view attribute : node.attributes) wire::for_each(attribute, add_from);
}

// Hands out the nodes of a graph, each after those it reads from. Exporters nearly always write them so already.
class NodeOrder {
 public:
  explicit NodeOrder(const std::vector<std::string_view>& nodes) : nodes_(nodes), states_(nodes.size()) {}

  // `try_add(const NodeRecord&)` adds the node, or returns the names that it reads and that are not defined yet.
  // `expect(std::string_view)` hears the name of a value shortly before it is defined.
  template <class TryAdd, class Expect>
  void run(TryAdd try_add, Expect expect) {
    SmallVector<std::size_t> stack;
    for (std::size_t first = 0; first < nodes_.size(); ++first) {
      if (first + lookahead < nodes_.size()) {
        const std::string_view later = nodes_[first + lookahead];
        wire::prefetch(later);
        if (is_worth_prefetching(nodes_.size())) expect(wire::find(later, wire::node::output));
      }
      for (stack.push_back(first); !stack.empty();) {
        const std::size_t index = stack.back();
        if (states_[index] == State::added) {
          stack.pop_back();
          continue;
        }
        const NodeRecord node(nodes_[index]);
        const std::vector<std::string_view> missing = try_add(node);
        states_[index] = missing.empty() ? State::added : State::waiting;
        for (const std::string_view name : missing) stack.push_back(producer_of(name, node));
      }
    }
  }

 private:
  enum class State : std::uint8_t { unseen, waiting, added };

  std::size_t producer_of(std::string_view name, const NodeRecord& reader) {
    if (producers_.empty()) {
      for (std::size_t index = 0; index < nodes_.size(); ++index) {
        for (const std::string_view output : NodeRecord(nodes_[index]).outputs) producers_.emplace(output, index);
      }
    }
    const auto found = producers_.find(name);
    if (found == producers_.end()) fail(reader.describe(), " reads ", in_quotes(name), ", which nothing defines");
    if (states_[found->second] != State::unseen) fail("the graph has a cycle through ", in_quotes(name));
    return found->second;
  }

  const std::vector<std::string_view>& nodes_;
  std::vector<State> states_;
  HashMap<std::string_view, std::size_t> producers_;
};

}  // namespace pleat::onnx::detail
