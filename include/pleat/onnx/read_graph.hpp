// A graph or a function's body, with its subgraphs, to the nodes of one function.
#pragma once

#include "pleat/analysis/effects.hpp"
#include "pleat/ir/builder.hpp"
#include "pleat/onnx/read_attribute.hpp"
#include "pleat/onnx/records.hpp"
#include "pleat/ops/conventions.hpp"
#include "pleat/ops/shape/generators.hpp"

namespace pleat::onnx::detail {

// What reading a function needs to know of the model around it.
struct ModelFacts {
  Module& module;
  TensorReader tensors;
  std::int64_t ir_version = 0;
  // Training may update the initializers and read any value.
  bool is_trainable = false;
  // The local function that a node calls, or none. The second argument is the depth of the call.
  std::function<FunctionId(const NodeRecord&, int)> find_function{};
};

class FunctionReader {
 public:
  FunctionReader(ModelFacts& model, FunctionId function, int depth)
      : model_(model), module_(model.module), builder_(module_, function), depth_(depth) {}

  void read(const GraphRecord& graph) {
    values_.reserve(graph.nodes.size() + graph.initializers.size());
    const NodeIds results = read_region(graph);
    module_.edit(builder_.function()).pure = effect_of(module_, builder_.region()) == Effect::pure;
    builder_.finish(results);
  }

 private:
  // The attributes of one call. Short ones recur, and are read once.
  struct SharedAttributes {
    Attributes list;
    // Set once a Constant node has had them.
    std::optional<pleat::Constant> constant;
    Type type;
  };

  const Function& function() const { return module_[builder_.function()]; }
  bool in_main_graph() const { return function().is_public && builder_.region() == function().body; }

  NodeIds read_region(const GraphRecord& graph) {
    const std::size_t outer_count = hidden_.size();
    read_inputs_and_initializers(graph);
    NodeOrder(graph.nodes)
        .run([&](const NodeRecord& node) { return try_add(node); },
             [&](std::string_view name) { values_.expect(Hash{}(name)); });
    NodeIds results;
    for (const auto& [name, declaration] : graph.outputs) {
      results.push_back(lookup(name));
      if (!results.back()) fail("nothing defines the output ", in_quotes(name));
      const OriginId origin =
          declaration ? wire::add_record(module_, wire::Kind::value_info, *declaration) : OriginId();
      module_.edit(builder_.region()).labels.push_back({name, origin});
    }
    for (std::size_t i = 0; i < graph.value_infos.size(); ++i) {
      if (i + lookahead < graph.value_infos.size()) wire::prefetch(graph.value_infos[i + lookahead]);
      const std::string_view info = graph.value_infos[i];
      const NodeId id = lookup(wire::find(info, wire::value_info::name));
      if (id && module_.region_of(id) == builder_.region() && !module_[id].declaration) {
        module_.edit(id).declaration = wire::add_record(module_, wire::Kind::value_info, info);
      }
    }
    for (const std::string_view name : graph.annotated) pin(lookup(name));
    for (; hidden_.size() > outer_count; hidden_.pop_back()) {
      const auto [inner, outer] = hidden_.back();
      outer ? void(enter_name(outer)) : values_.erase(Hash{}(module_[inner].name), inner);
    }
    return results;
  }

  RegionId read_subgraph(std::string_view message, OriginId attribute, bool is_loop_body) {
    counters_left_ = is_loop_body ? 2 : 0;
    wire::check_depth(++depth_);
    const RegionId region = builder_.nested([&] { return read_region(GraphRecord::of_graph(message)); });
    --depth_;
    module_.edit(region).origin = wire::add_record(module_, wire::Kind::graph, message);
    module_.edit(region).attribute_origin = attribute;
    return region;
  }

  void read_inputs_and_initializers(const GraphRecord& graph) {
    std::vector<std::pair<std::string_view, pleat::Constant>> weights;
    HashMap<std::string_view, std::size_t> weight_index;
    const auto collect = [&](const LoadedTensor& loaded, wire::Kind kind, std::string_view message) {
      if (!weight_index.emplace(loaded.name, weights.size()).second) fail(in_quotes(loaded.name), " is defined twice");
      const Tensor& tensor = loaded.tensor;
      weights.push_back({loaded.name,
                         {model_.is_trainable ? Tensor::unreadable(tensor.dtype(), tensor.shape()) : tensor,
                          wire::add_record(module_, kind, message),
                          {},
                          loaded.stored_bytes}});
    };
    for (const auto message : graph.initializers) collect(model_.tensors.read(message), wire::Kind::tensor, message);
    for (const auto message : graph.sparse_initializers)
      collect(model_.tensors.read_sparse(message), wire::Kind::sparse, message);

    // Before IR version 4 every initializer is listed as an input, and is still a constant.
    HashMap<std::string_view, OriginId> listed_weights;
    for (const auto& [name, declaration] : graph.inputs) {
      const OriginId origin = declaration ? wire::add_record(module_, wire::Kind::input, *declaration) : OriginId();
      const auto weight = weight_index.find(name);
      if (weight != weight_index.end() && model_.ir_version < 4) {
        listed_weights[name] = origin;
        continue;
      }
      Parameter parameter;
      if (weight != weight_index.end()) {
        pleat::Constant& constant = weights[weight->second].second;
        parameter = {std::exchange(constant.value, {}), constant.record};
      }
      const Type type = declaration ? input_type(*declaration) : Type();
      define(name, builder_.add_unchecked({.kind = parameter, .type = type, .origin = origin}, {}));
    }
    for (auto& [name, constant] : weights) {
      if (!constant.value) continue;
      const OriginId record = constant.record;
      const OriginId listed = listed_weights.contains(name) ? listed_weights.at(name) : OriginId();
      define(name, builder_.add_unchecked({.kind = std::move(constant), .origin = record, .declaration = listed}, {}));
    }
  }

  // Only the main graph's inputs have shapes that a runtime checks. A Loop's counter is made to fit its declaration.
  Type input_type(std::string_view declaration) {
    const Type type =
        read_type(builder_.types(), wire::find(declaration, wire::value_info::type), [&](std::string_view name) {
          if (!is_dim_name(name) || !in_main_graph()) return Dim();
          Dim& symbol = symbols_[name];
          if (!symbol.is_known()) symbol = module_.context().dims().symbol(std::string(name));
          return symbol;
        });
    // onnxruntime gives a Loop's body its counter and its condition as lists of one element, if it declares lists.
    const std::int64_t counters = counters_left_--;
    if (counters > 0 && type.rank() > 0) return builder_.types().tensor(type.dtype(), {1});
    if (counters == 2 && type.has_rank()) return type;
    return in_main_graph() && type.as<TensorType>() != nullptr ? type : without_shape(builder_.types(), type);
  }

  NodeId lookup(std::string_view name) const {
    return values_.find(Hash{}(name), [&](NodeId id) { return module_[id].name == name; });
  }

  // Returns the value that had the name before.
  NodeId enter_name(NodeId id) {
    const std::string_view name = module_[id].name;
    return values_.exchange(Hash{}(name), id, [&](NodeId other) { return module_[other].name == name; });
  }

  void define(std::string_view name, NodeId id) {
    Node& node = module_.edit(id);
    node.name = name;
    node.owns_name = true;
    node.provenance = Provenance::original;
    module_.weigh(id);
    if (model_.is_trainable) pin(id);
    if (name.empty()) return;
    const NodeId old = enter_name(id);
    if (old && module_.region_of(old) == builder_.region()) fail(in_quotes(name), " is defined twice");
    if (builder_.region() != function().body) hidden_.emplace_back(id, old);
  }

  // Something outside the IR refers to the value by name.
  void pin(NodeId id) {
    if (!id) return;
    module_.edit(id).pinned = true;
    if (module_[id].as<Projection>() != nullptr) pin(module_.operand(id, 0));
  }

  std::vector<std::string_view> try_add(const NodeRecord& node) {
    std::vector<std::string_view> missing;
    const auto shared = shared_attributes_.find(shareable_bytes(node));
    if (shared == shared_attributes_.end()) add_captures(node, missing, depth_);
    std::erase_if(missing, [&](std::string_view name) { return name.empty() || lookup(name); });
    NodeIds operands;
    for (const std::string_view name : node.inputs) {
      operands.push_back(name.empty() ? NodeId() : lookup(name));
      if (!name.empty() && !operands.back()) missing.push_back(name);
    }
    if (!missing.empty()) return missing;
    if (shared != shared_attributes_.end()) {
      add(node, shared->second, operands);
      return {};
    }
    SharedAttributes attributes{read_attributes_of(node), {}, {}};
    add(node, attributes, operands);
    if (attributes.list.regions().empty() && shareable_bytes(node) == node.attribute_bytes()) {
      // Those that recur are few.
      if (shared_attributes_.size() == 4096) shared_attributes_.clear();
      shared_attributes_.emplace(node.attribute_bytes(), std::move(attributes));
    }
    return {};
  }

  static std::string_view shareable_bytes(const NodeRecord& node) {
    // No list of attributes is encoded as this one byte.
    return node.attribute_bytes().size() <= 256 ? node.attribute_bytes() : "\xff";
  }

  Attributes read_attributes_of(const NodeRecord& node) {
    std::vector<Attribute> items;
    for (const std::string_view message : node.attributes) {
      items.push_back(read_attribute(module_, model_.tensors, message, [&](std::string_view graph, OriginId origin) {
        return read_subgraph(graph, origin, node.domain.empty() && node.op_type == "Loop");
      }));
    }
    return Attributes(std::move(items));
  }

  void add(const NodeRecord& record, SharedAttributes& attributes, NodeIds& operands) {
    Node node{.origin = wire::add_record(module_, wire::Kind::node, record.message)};
    const auto result_count = static_cast<std::uint32_t>(record.outputs.size());
    const int version = function().opset(record.domain).value_or(-1);
    const bool is_standard = record.domain.empty() && since(1).contains(version);
    if (is_standard && record.op_type == "Constant" && operands.empty() && result_count == 1 &&
        as_constant(attributes)) {
      node.kind = *attributes.constant;
      std::get<pleat::Constant>(node.kind).stored_bytes += std::ssize(record.outputs.front());
      node.type = attributes.type;
      return define(record.outputs.front(), builder_.insert(std::move(node), {}));
    }
    if (const FunctionId callee = model_.find_function(record, depth_)) {
      node.kind = Apply{attributes.list, result_count};
      operands.insert(operands.begin(), builder_.add(Global{callee}));
    } else if (const auto branch = is_standard && record.op_type == "If"
                                       ? as_branch(module_, attributes.list, operands, result_count)
                                       : std::nullopt) {
      node.kind = *branch;
    } else {
      node.kind = Call{&module_.context().find(record.domain, record.op_type, version), attributes.list, result_count};
    }
    const NodeId id = builder_.add_unchecked(std::move(node), operands);
    define(result_count == 1 ? record.outputs.front() : "", id);
    for (std::uint32_t i = 0; result_count != 1 && i < result_count; ++i) {
      if (record.outputs[i].empty()) continue;
      define(record.outputs[i], builder_.add_unchecked({.kind = Projection{i}, .origin = module_[id].origin}, {id}));
    }
    if (!record.is_sharded) return;
    for (const Names* names : {&record.inputs, &record.outputs}) {
      for (const std::string_view name : *names) pin(lookup(name));
    }
  }

  bool as_constant(SharedAttributes& attributes) {
    if (attributes.constant) return true;
    const Result<onnx::Constant> op = read_attributes<onnx::Constant>(attributes.list);
    const Tensor value = op ? op->tensor() : Tensor();
    if (!value) return false;
    const std::string_view attribute =
        *wire::record_of(module_, attributes.list.items().front().origin, wire::Kind::attribute);
    const std::string_view tensor = wire::find(attribute, wire::attribute::t);
    attributes.constant = {value,
                           op->value ? wire::add_record(module_, wire::Kind::tensor, tensor) : OriginId(),
                           {},
                           op->value ? model_.tensors.read(tensor).stored_bytes : std::ssize(attribute)};
    attributes.type = builder_.types().of(value);
    return true;
  }

  ModelFacts& model_;
  Module& module_;
  Builder builder_;
  int depth_;
  std::int64_t counters_left_ = 0;
  HashIndex<NodeId> values_;
  // The values of the open subgraphs, each with what its name meant outside.
  std::vector<std::pair<NodeId, NodeId>> hidden_;
  HashMap<std::string_view, Dim> symbols_;
  HashMap<std::string_view, SharedAttributes> shared_attributes_;
};

}  // namespace pleat::onnx::detail
