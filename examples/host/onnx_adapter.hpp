// The traits of onnx::Graph, the C++ IR of ONNX 1.12, with its subgraphs and nodes of several results.
#pragma once

#include <pleat/ops/shape.hpp>

#include "onnx_scopes.hpp"

namespace onnx_host {

/// A node, or else an initializer.
struct Item {
  onnx::Node* node = nullptr;
  Scope* scope = nullptr;
  pl::SmallVector<Slot*, 1> results;
};

/// An input that has an initializer can be overridden, as from IR version 4 on; `freeze_defaults` makes it a constant.
class Adapter : public pl::host::Handles<Item, Slot*, Scope*> {
 public:
  explicit Adapter(onnx::Graph& graph) : main_(scopes_.add({&graph, [](onnx::Graph*) {}}, nullptr)) {}

  void read(Reader& in) {
    for (const onnx::OpSetID& opset : main_->graph->opset_versions_mutable()) {
      in.set_opset(opset.domain(), static_cast<int>(opset.version()));
    }
    read_graph(in, *main_, false);
  }

  Value add_constant(const NewConstant& constant) {
    onnx::Node* node = insert(constant.place, onnx::kConstant, 1);
    node->t_(onnx::kvalue, copy_of(constant.tensor));
    return scopes_.add({&scope_of(constant.place.subgraph), node->output(), std::string(constant.name)});
  }

  std::vector<Value> add_call(const NewCall& call) {
    Scope& scope = scope_of(call.place.subgraph);
    onnx::Node* node = insert(call.place, onnx::Symbol(call.op->name), call.results.size());
    if (!call.op->domain.empty()) set_domain(*node, *call.op);
    if (call.origin && call.origin->node != nullptr) inherit(*node, *call.origin->node, call.is_copy);
    write_attributes(*node, call);
    for (const auto& operand : call.operands) node->addInput(scopes_.value_in(scope, operand.value_or(nullptr)));
    std::vector<Value> results;
    for (std::size_t i = 0; i < call.results.size(); ++i) {
      results.push_back(scopes_.add({&scope, node->outputs()[i], std::string(call.results[i].name)}));
      results.back()->omitted = call.is_copy && call.origin->results[i]->omitted;
    }
    return results;
  }

  void set_operand(const Node& item, std::size_t i, Value slot) {
    item.node->replaceInput(i, scopes_.value_in(*item.scope, slot));
  }

  // A result must be a node's output in that very graph, once. Those of the main graph keep their names and types.
  void set_results(const NewResults& results) {
    Scope& scope = scope_of(results.subgraph);
    pl::HashMap<std::string, Declaration> declared;
    for (onnx::Value* output : scope.graph->outputs())
      declared[output->uniqueName()] = {output->elemType(), sizes_of(output)};
    const auto has_label = [&](std::size_t i) {
      return !results.labels[i].name.empty() && results.values[i]->name == results.labels[i].name;
    };
    pl::HashSet<Slot*> used;
    for (std::size_t i = 0; i < results.values.size(); ++i) {
      if (has_label(i)) used.insert(results.values[i]);
    }
    scope.graph->return_node()->removeAllInputs();
    for (std::size_t i = 0; i < results.values.size(); ++i) {
      Slot* slot = results.values[i];
      const std::string label(results.labels[i].name);
      const bool is_input = slot->weight || slot->value->node()->kind() == onnx::kParam;
      if (slot->scope != &scope || (!has_label(i) && (is_input || !used.insert(slot).second)))
        slot = add_identity(scope, slot);
      onnx::Value* value = scopes_.value_in(scope, slot);
      scope.graph->registerOutput(value);
      if (&scope == main_ && !label.empty()) {
        slot->name = label;
        slot->rank = Slot::Rank::output;
        scopes_.reserve(label);
      }
      if (value->node()->kind() == onnx::kParam) continue;
      const auto old = declared.find(label);
      if (old == declared.end()) declare(value, results.labels[i].type);
      if (old != declared.end()) value->setElemType(old->second.element_type)->wipeSizes();
      if (old != declared.end() && old->second.sizes) value->setSizes(*old->second.sizes);
    }
  }

  static void erase(const Node& item) {
    for (Slot* slot : item.results) retire(*slot);
    if (item.node != nullptr) item.node->destroy();
  }

  Subgraph add_subgraph() {
    Scope* scope = scopes_.add(std::make_shared<onnx::Graph>(), nullptr);
    scope->graph->setName("body");
    return scope;
  }
  Value add_input(Subgraph scope, const pl::host::ValueInfo& input) {
    Slot* slot = scopes_.add({scope, scope->graph->addInput(), std::string(input.name)});
    declare(slot->value, input.type);
    return slot;
  }
  static void erase_input(Value slot) {
    retire(*slot);
    slot->scope->graph->eraseInput(slot->value->offset());
  }
  static void retype_input(Value slot, pl::Type type) { declare(slot->value, type); }
  void finish() { scopes_.settle(); }

 private:
  using Sizes = std::optional<std::vector<onnx::Dimension>>;
  struct Declaration {
    std::int32_t element_type = 0;
    Sizes sizes;
  };

  static Sizes sizes_of(const onnx::Value* value) { return value->has_sizes() ? Sizes(value->sizes()) : Sizes(); }
  Scope& scope_of(const std::optional<Subgraph>& subgraph) const { return *subgraph.value_or(main_); }

  // ONNX counts whatever a subgraph captures under the same name as a use.
  static void retire(Slot& slot) {
    slot.erased = true;
    if (slot.value != nullptr) slot.value->setUniqueName("(erased)", false);
  }

  onnx::Node* insert(const Place& place, onnx::NodeKind kind, std::size_t result_count) {
    onnx::Graph& graph = *scope_of(place.subgraph).graph;
    return graph.create(kind, result_count)->insertBefore(place.before ? place.before->node : graph.return_node());
  }

  Slot* add_identity(Scope& scope, Slot* source) {
    onnx::Node* node = insert({&scope, {}}, onnx::Symbol("Identity"), 1);
    node->addInput(scopes_.value_in(scope, source));
    return scopes_.add({&scope, node->output(), ""});
  }

  void set_domain(onnx::Node& node, const pl::Operator& op) const {
    node.setDomain(op.domain);
    auto& opsets = main_->graph->opset_versions_mutable();
    if (std::ranges::count(opsets, op.domain, &onnx::OpSetID::domain) == 0) opsets.emplace_back(op.domain, op.version);
  }

  // Runtimes want the names of nodes to be unique.
  void inherit(onnx::Node& node, const onnx::Node& origin, bool is_copy) {
    std::string name = origin.name();
    while (!name.empty() && !node_names_.insert(name).second) name = pl::str(origin.name(), "_", ++renamed_);
    if (!name.empty()) node.setName(name);
    if (origin.has_doc_string()) node.setDocString(origin.docString());
    if (is_copy) node.copyAttributes(origin);
  }

  static void write_attributes(onnx::Node& node, const NewCall& call) {
    auto subgraph = call.subgraphs.begin();
    for (const pl::Attribute& attribute : call.attributes.items()) {
      if (std::holds_alternative<pl::RegionId>(attribute.value)) {
        node.g_(onnx::Symbol(attribute.name), (*subgraph++)->graph);
      } else if (const auto* regions = std::get_if<std::vector<pl::RegionId>>(&attribute.value)) {
        std::vector<std::shared_ptr<onnx::Graph>> graphs(regions->size());
        for (auto& graph : graphs) graph = (*subgraph++)->graph;
        node.gs_(onnx::Symbol(attribute.name), std::move(graphs));
      } else if (!call.is_copy) {
        write_attribute(node, attribute);
      }
    }
  }

  Slot* define(Scope& scope, onnx::Value* value, const std::string& name) {
    Slot* slot = scopes_.add({&scope, value, name, &scope == main_ ? Slot::Rank::outer : Slot::Rank::inner});
    slot->omitted = name.empty();
    return scope.by_name[name] = slot;
  }

  static Slot* find(Scope& scope, onnx::Value* value) {
    const bool is_captured = value->node()->kind() == onnx::kCaptured;
    for (Scope* holder = is_captured ? scope.parent : &scope; holder != nullptr; holder = holder->parent) {
      const auto found = holder->by_name.find(value->uniqueName());
      if (found == holder->by_name.end()) continue;
      (is_captured ? scope.captures[found->second] : found->second->value) = value;
      return found->second;
    }
    pl::fail("nothing before its reader defines ", pl::in_quotes(value->uniqueName()));
  }

  // Only the shapes of the main graph's inputs are facts, and whether a Loop's counter and condition are lists.
  pl::Type type_of(Reader& in, const Scope& scope, const onnx::Value& input, bool is_loop_body) const {
    const pl::DType dtype = pl::dtype_from_number(input.elemType());
    if (dtype == pl::DType::unknown) return {};
    if (is_loop_body && input.offset() < 2 && !input.sizes().empty()) return in.types().tensor(dtype, {1});
    if (!input.has_sizes() || (&scope != main_ && (!is_loop_body || input.offset() > 0)))
      return in.types().tensor(dtype);
    pl::Dims dims;
    for (const onnx::Dimension& size : input.sizes()) {
      const bool is_literal = !size.is_unknown && size.is_int && size.dim >= 0;
      dims.push_back(is_literal                          ? pl::Dim(size.dim)
                     : pl::onnx::is_dim_name(size.param) ? in.dim(size.param)
                                                         : pl::Dim());
    }
    return in.types().tensor(dtype, dims);
  }

  void read_graph(Reader& in, Scope& scope, bool is_loop_body) {
    onnx::Graph& graph = *scope.graph;
    for (onnx::Value* input : graph.inputs()) define(scope, input, input->uniqueName());
    std::vector<Slot*> weights;
    for (std::size_t i = 0; i < graph.initializers().size(); ++i) {
      const std::string& name = graph.initializer_names()[i];
      if (!scope.by_name.contains(name)) weights.push_back(define(scope, nullptr, name));
      scope.by_name[name]->weight = i;
    }
    const auto weight_of = [&](const Slot* slot) {
      return slot->weight ? borrow(graph.initializers()[*slot->weight]) : pl::Tensor();
    };
    for (onnx::Value* input : graph.inputs()) {
      Slot* slot = find(scope, input);
      in.input(slot, type_of(in, scope, *input, is_loop_body), weight_of(slot));
      in.name(slot, slot->name);
    }
    for (Slot* slot : weights) {
      in.constant({nullptr, &scope, {slot}}, slot, weight_of(slot));
      in.name(slot, slot->name);
    }
    for (onnx::Node* node : graph.nodes()) {
      if (node->kind() == onnx::kUndefined) scope.nothing = node->output();
      if (node->kind() != onnx::kUndefined && node->kind() != onnx::kCaptured) read_node(in, scope, *node);
    }
    std::vector<Slot*> results;
    for (onnx::Value* output : graph.outputs()) results.push_back(find(scope, output));
    in.results(results);
  }

  void read_node(Reader& in, Scope& scope, onnx::Node& node) {
    const std::string_view kind = node.kind().toString();
    const bool is_standard = pl::canonical_domain(node.domain()).empty();
    pl::Attributes attributes = read_attributes(in, scope, node, is_standard && kind == "Loop");
    std::vector<std::optional<Slot*>> operands(node.inputs().size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!node.input(i)->uniqueName().empty()) operands[i] = find(scope, node.input(i));
      // ONNX's importer ties an omitted operand to the last omitted result, which may go.
      if (!operands[i] && node.input(i) != scope.nothing) node.replaceInput(i, scopes_.value_in(scope, nullptr));
    }
    Item item{&node, &scope, {}};
    for (onnx::Value* output : node.outputs()) item.results.push_back(define(scope, output, output->uniqueName()));
    node_names_.insert(node.name());
    pl::Tensor constant;
    if (is_standard && kind == "Constant" && item.results.size() == 1) {
      if (const auto op = pl::read_attributes<pl::onnx::Constant>(attributes)) constant = op->tensor();
    }
    constant ? in.constant(item, item.results[0], constant)
             : in.call(item, node.domain(), kind, std::move(attributes), operands, item.results);
    for (Slot* slot : item.results) in.name(slot, slot->name);
  }

  pl::Attributes read_attributes(Reader& in, Scope& scope, const onnx::Node& node, bool is_loop) {
    const auto region_of = [&](const std::shared_ptr<onnx::Graph>& graph) {
      Scope* inner = scopes_.add(graph, &scope);
      return in.subgraph(inner, [&] { read_graph(in, *inner, is_loop); });
    };
    std::vector<pl::Attribute> attributes;
    for (const onnx::Symbol name : node.attributeNames()) {
      pl::AttributeValue& value =
          attributes.emplace_back(pl::Attribute{name.toString(), read_attribute(node, name)}).value;
      if (node.kindOf(name) == onnx::AttributeKind::g) value = region_of(node.g(name));
      if (node.kindOf(name) != onnx::AttributeKind::gs) continue;
      std::ranges::transform(node.gs(name), std::back_inserter(value.emplace<std::vector<pl::RegionId>>()), region_of);
    }
    return pl::Attributes(std::move(attributes));
  }

  Scopes scopes_;
  Scope* main_;
  pl::HashSet<std::string> node_names_;
  std::size_t renamed_ = 0;
};

}  // namespace onnx_host

template <>
struct pleat::host::Traits<::onnx::Graph> : onnx_host::Adapter {
  using Adapter::Adapter;
};
