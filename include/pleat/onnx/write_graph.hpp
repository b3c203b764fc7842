// The regions of one function to GraphProtos, or to the body of a FunctionProto.
#pragma once

#include "pleat/onnx/from_notes.hpp"
#include "pleat/onnx/value_names.hpp"
#include "pleat/onnx/write_attribute.hpp"

namespace pleat::onnx::detail {

// How much of what inference knows goes into value_info.
enum class Annotation : std::uint8_t {
  // Nothing: what was declared is kept unless it is provably wrong.
  as_declared,
  // The types of the values that had a declaration.
  corrected,
  // The types of all values.
  complete,
};

// What writing a function needs to know of the model around it.
struct ModelStyle {
  const Module& module;
  TensorWriter& tensors;
  TypeWriter& types;
  std::int64_t ir_version = 0;
  Annotation annotation = Annotation::complete;
  bool keeps_constant_nodes = false;
  // The Identity nodes added so far.
  std::int64_t copies = 0;
};

class FunctionWriter {
 public:
  FunctionWriter(ModelStyle& style, FunctionId function)
      : style_(style), module_(style.module), in_main_(module_[function].is_public), names_(module_) {}

  Message write_graph(RegionId region) {
    namespace g = wire::graph;
    const Contents contents = contents_of(region);
    const auto outputs = names_.enter(region, contents.all);
    const auto record = wire::record_of(module_, module_[region].origin, wire::Kind::graph);
    Message out;
    write_nodes(out, g::node, region, contents, outputs);
    if (!record || (!Source::of(module_)->is_file() && wire::find(*record, g::name).empty()))
      out.add_text(g::name, module_[module_[region].function].name);
    SmallVector<wire::Field, 2> others;
    wire::for_each(record.value_or(""), [&](const wire::Field& field) {
      const bool is_rewritten = field.number == g::node || field.number == g::initializer ||
                                field.number == g::sparse_initializer ||
                                (field.number >= g::input && field.number <= g::value_info);
      if (!is_rewritten) others.push_back(field);
    });
    const auto copy_others = [&](std::uint32_t after, std::uint32_t before) {
      for (const wire::Field& field : others) {
        if (field.number > after && field.number < before) out.append(field.encoded);
      }
    };
    copy_others(g::node, g::initializer);
    write_initializers(out, contents.weights, wire::Kind::tensor);
    copy_others(g::initializer, g::input);
    write_inputs(out, contents.inputs);
    write_outputs(out, region, outputs);
    write_value_infos(out, g::value_info, contents.annotated);
    copy_others(g::value_info, g::sparse_initializer);
    write_initializers(out, contents.sparse_weights, wire::Kind::sparse);
    copy_others(g::sparse_initializer, UINT32_MAX);
    names_.leave();
    return out;
  }

  // Adds the inputs, outputs and nodes of a function to `head`, and its value_info to `tail`.
  void write_body(RegionId region, Message& head, Message& tail) {
    const Contents contents = contents_of(region);
    const auto outputs = names_.enter(region, contents.all);
    for (const NodeId parameter : module_.parameters(region))
      head.add_text(wire::function::input, names_.of(parameter));
    for (const auto& output : outputs) head.add_text(wire::function::output, output.name);
    write_nodes(head, wire::function::node, region, contents, outputs);
    write_value_infos(tail, wire::function::value_info, contents.annotated);
    names_.leave();
  }

 private:
  // The nodes of a region by where they go in the file, so that each part reads only its own.
  struct Contents {
    NodeIds all;
    NodeIds calls;
    NodeIds weights;
    NodeIds sparse_weights;
    NodeIds inputs;
    NodeIds annotated;
    bool are_calls_original = true;
  };

  Contents contents_of(RegionId region) const {
    Contents contents;
    for (NodeId id = module_[region].first; id; id = module_.next(id)) {
      const Node& node = module_[id];
      contents.all.push_back(id);
      if (node.as<Parameter>() || (style_.ir_version < 4 && is_initializer(id))) contents.inputs.push_back(id);
      if (may_annotate(id) && weight_of(id).first == nullptr) contents.annotated.push_back(id);
      if (const auto [value, record] = weight_of(id); value != nullptr) {
        (wire::record_of(module_, record, wire::Kind::sparse) ? contents.sparse_weights : contents.weights)
            .push_back(id);
      } else if (node.as<Call>() || node.as<Apply>() || node.as<If>() || node.as<pleat::Constant>()) {
        contents.calls.push_back(id);
        contents.are_calls_original &= node.provenance == Provenance::original;
      } else if (!node.as<Parameter>() && !node.as<Projection>() && !node.as<Global>() && !node.as<Return>()) {
        fail("ONNX has no node like ", in_quotes(node.name));
      }
    }
    // Weights are annotated first and in the order they are written, which is how a reader meets them.
    NodeIds annotated_weights;
    for (NodeIds* weights : {&contents.weights, &contents.sparse_weights}) {
      *weights = in_file_order(*weights, [&](NodeId weight) { return weight_of(weight).second; });
      for (const NodeId id : *weights) {
        if (may_annotate(id)) annotated_weights.push_back(id);
      }
    }
    contents.annotated.insert(contents.annotated.begin(), annotated_weights.begin(), annotated_weights.end());
    return contents;
  }

  Annotation annotation() const { return in_main_ ? style_.annotation : Annotation::as_declared; }

  bool may_annotate(NodeId id) const {
    const Node& node = module_[id];
    const bool computed = !node.as<Parameter>() && !node.as<pleat::Constant>() && !module_.is_returned(id);
    return (node.declaration || (annotation() == Annotation::complete && computed)) && names_.is_value(id);
  }

  // A function's body can have no initializers.
  bool is_initializer(NodeId id) const {
    if (module_[id].as<pleat::Constant>() == nullptr) return false;
    if (!in_main_ && !module_[module_.region_of(id)].owner) return false;
    // Before IR version 4 an initializer is also an input, so a Constant node stays one and a subgraph gets none.
    const bool is_nested = static_cast<bool>(module_[module_.region_of(id)].owner);
    if (style_.ir_version < 4 && is_nested && module_[id].provenance != Provenance::original) return false;
    const bool keeps_node = style_.keeps_constant_nodes || style_.ir_version < 4 || !in_main_;
    return !keeps_node || !is_constant_node(id);
  }

  bool is_constant_node(NodeId id) const {
    return module_[id].provenance != Provenance::created && !node_record(module_, id).empty();
  }

  void write_nodes(Message& out, std::uint32_t number, RegionId region, const Contents& contents,
                   Span<ValueNames::Output> outputs) {
    NameScope node_names;
    for (const NodeId id : contents.are_calls_original ? Span<NodeId>() : Span<NodeId>(contents.calls)) {
      if (module_[id].provenance != Provenance::original) continue;
      const std::string_view name = wire::find(node_record(module_, id), wire::node::name);
      if (!name.empty()) node_names.occupy(name);
    }
    Message message;
    for (std::size_t i = 0; i < contents.calls.size(); ++i) {
      if (i + lookahead < contents.calls.size()) wire::prefetch(node_record(module_, contents.calls[i + lookahead]));
      const NodeId id = contents.calls[i];
      message.clear();
      write_node(message, id, node_names);
      out.add_message(number, message);
    }
    const NodeIds results = module_.results(region);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i].needs_copy) continue;
      ++style_.copies;
      message.clear();
      message.add_text(wire::node::input, names_.of(results[i]));
      message.add_text(wire::node::output, outputs[i].name);
      message.add_text(wire::node::op_type, "Identity");
      out.add_message(number, message);
    }
  }

  void write_node(Message& out, NodeId id, NameScope& node_names) {
    namespace n = wire::node;
    const Node& node = module_[id];
    for (std::size_t i = node.as<Apply>() != nullptr ? 1 : 0; i < module_.operand_count(id); ++i) {
      out.add_text(n::input, names_.of(module_.operand(id, i)));
    }
    for (std::size_t i = 0; i < output_count(module_, id); ++i) out.add_text(n::output, names_.of_output(id, i));
    const std::string_view record = node_record(module_, id);
    const bool is_new = node.provenance == Provenance::created;
    if (node.provenance != Provenance::original) {
      const std::string_view name = wire::find(record, n::name);
      if (!name.empty()) out.add_text(n::name, node_names.claim(name));
    }
    if (is_new) write_operator(out, id);
    // Attributes go where the record had them, so that an untouched node keeps its bytes.
    bool wrote_attributes = false;
    const auto write_attributes_once = [&] {
      if (!std::exchange(wrote_attributes, true)) write_attributes(out, id);
    };
    wire::for_each(record, [&](const wire::Field& field) {
      if (field.number == n::attribute) return write_attributes_once();
      const bool is_note = field.number == n::doc_string || field.number == n::metadata_props ||
                           (field.number > n::metadata_props && is_from_notes(record));
      const bool is_rewritten = field.number <= (node.provenance == Provenance::original ? n::output : n::name);
      if (is_new ? is_note : !is_rewritten) out.append(field.encoded);
    });
    write_attributes_once();
  }

  void write_operator(Message& out, NodeId id) const {
    const auto add = [&](std::string_view domain, std::string_view name, std::string_view overload) {
      out.add_text(wire::node::op_type, name);
      if (!domain.empty()) out.add_text(wire::node::domain, domain);
      if (!overload.empty()) out.add_text(wire::node::overload, overload);
    };
    if (const auto* call = module_[id].as<Call>()) {
      if (call->op->definition != nullptr && call->op->domain == "pleat") fail("ONNX has no operator like ", *call->op);
      return add(call->op->domain, call->op->name, "");
    }
    if (module_[id].as<Apply>() == nullptr) return add("", module_[id].as<If>() != nullptr ? "If" : "Constant", "");
    const auto* global = module_[module_.operand(id, 0)].as<Global>();
    if (global == nullptr) fail("ONNX cannot call a function value, as ", in_quotes(module_[id].name), " does");
    const Function& callee = module_[global->function];
    add(domain_in_file(callee), callee.name, callee.overload);
  }

  void write_attributes(Message& out, NodeId id) {
    const auto add = [&](const Attribute& attribute) {
      write_attribute(out, wire::node::attribute, module_, attribute, style_.tensors, style_.types,
                      [this](RegionId region) { return write_graph(region); });
    };
    const Node& node = module_[id];
    if (const auto* branch = node.as<If>()) {
      std::array<Attribute, 2> both{
          {{"then_branch", branch->then_region, module_[branch->then_region].attribute_origin},
           {"else_branch", branch->else_region, module_[branch->else_region].attribute_origin}}};
      if (both[1].origin < both[0].origin) std::swap(both[0], both[1]);
      std::ranges::for_each(both, add);
    } else if (node.as<pleat::Constant>() == nullptr) {
      std::ranges::for_each(attributes_in(node.kind).items(), add);
    } else if (is_constant_node(id)) {
      style_.tensors.copy(out, wire::node::attribute, wire::Kind::attribute,
                          wire::find(node_record(module_, id), wire::node::attribute));
    } else {
      add({"value", node.as<pleat::Constant>()->value});
    }
  }

  // Sorts nodes as their records stand in the file, with new ones last.
  template <class OriginOf>
  NodeIds in_file_order(Span<NodeId> nodes, OriginOf origin_of) const {
    std::vector<std::pair<std::uintptr_t, std::size_t>> places;
    places.reserve(nodes.size());
    for (const NodeId id : nodes) {
      const auto* record = origin_of(id) ? std::get_if<Record>(&module_[origin_of(id)]) : nullptr;
      places.emplace_back(record != nullptr ? reinterpret_cast<std::uintptr_t>(record->bytes.data()) : UINTPTR_MAX,
                          places.size());
    }
    if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
    NodeIds sorted;
    for (const auto& place : places) sorted.push_back(nodes[place.second]);
    return sorted;
  }

  // The value and the record of an initializer or a default; null for other nodes.
  std::pair<const Tensor*, OriginId> weight_of(NodeId id) const {
    const auto* parameter = module_[id].as<Parameter>();
    if (parameter != nullptr && parameter->default_value) return {&parameter->default_value, parameter->record};
    if (!is_initializer(id)) return {};
    return {&module_[id].as<pleat::Constant>()->value, module_[id].as<pleat::Constant>()->record};
  }

  void write_initializers(Message& out, Span<NodeId> weights, wire::Kind kind) {
    for (const NodeId id : weights) {
      const auto [value, origin] = weight_of(id);
      const auto record = wire::record_of(module_, origin, kind);
      if (kind == wire::Kind::sparse) {
        write_sparse(out, *record, names_.of(id));
        continue;
      }
      Message tensor =
          record ? style_.tensors.copy_tensor(*record, names_.of(id)) : style_.tensors.encode(*value, names_.of(id));
      if (is_constant_node(id)) carry_notes(tensor, node_record(module_, id), record.value_or(""));
      out.add_message(wire::graph::initializer, tensor);
    }
  }

  // What a Constant node said of itself moves to the initializer that takes its place.
  void carry_notes(Message& tensor, std::string_view node, std::string_view own) const {
    const auto carry = [&](std::uint32_t from, std::uint32_t into) {
      if (!wire::find(own, into).empty()) return;
      wire::for_each(node, [&](const wire::Field& field) {
        if (field.is_message(from)) tensor.add_lasting(into, field.bytes);
      });
    };
    carry(wire::node::doc_string, wire::tensor::doc_string);
    carry(wire::node::metadata_props, wire::tensor::metadata_props);
  }

  void write_sparse(Message& out, std::string_view record, std::string_view name) {
    Message sparse;
    wire::for_each(record, [&](const wire::Field& field) {
      if (wire::nested_kind(wire::Kind::sparse, field) != wire::Kind::tensor) return sparse.append(field.encoded);
      const auto new_name = field.number == wire::sparse::values ? std::optional(name) : std::nullopt;
      sparse.add_message(field.number, style_.tensors.copy_tensor(field.bytes, new_name));
    });
    out.add_message(wire::graph::sparse_initializer, sparse);
  }

  // A declared input or output is written as it was read, unless an input's shape has been changed since.
  void write_boundary(Message& out, std::uint32_t number, std::string_view name, std::optional<std::string_view> record,
                      NodeId value) {
    const Type type = style_.types.expressible(module_[value].type);
    bool is_declared = false;
    wire::for_each(record.value_or(""),
                   [&](const wire::Field& field) { is_declared |= field.number == wire::value_info::type; });
    const bool is_changed = is_declared && number == wire::graph::input && module_[value].as<Parameter>() &&
                            type.has_rank() && style_.types.declared(*record) != type;
    // Only a record that was made from notes lacks a name.
    const bool is_left_open = record && !is_declared && !wire::find(*record, wire::value_info::name).empty();
    style_.types.add_value_info(out, number, name, record.value_or(""),
                                (is_declared && !is_changed) || is_left_open ? Type() : type);
  }

  void write_inputs(Message& out, const NodeIds& inputs) {
    const auto origin_of = [&](NodeId id) {
      return module_[id].as<Parameter>() ? module_[id].origin : module_[id].declaration;
    };
    for (const NodeId id : style_.ir_version < 4 ? in_file_order(inputs, origin_of) : inputs) {
      write_boundary(out, wire::graph::input, names_.of(id), wire::record_of(module_, origin_of(id), wire::Kind::input),
                     id);
    }
  }

  void write_outputs(Message& out, RegionId region, Span<ValueNames::Output> outputs) {
    const NodeIds results = module_.results(region);
    const std::vector<ResultLabel>& labels = module_[region].labels;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const OriginId declaration = labels.empty() ? OriginId() : labels[i].declaration;
      write_boundary(out, wire::graph::output, outputs[i].name,
                     wire::record_of(module_, declaration, wire::Kind::value_info), results[i]);
    }
  }

  // In opset 10, ONNX infers that a Slice keeps the name of a dim that it cuts, and onnxruntime then shares buffers of
  // different sizes. A name of its own for each unknown dim overrides that.
  Type with_own_names(Type type, NodeId id) const {
    int count = 0;
    return map_dims(module_.context().types(), type, [&](Dim dim) {
      return dim.is_known() ? dim : module_.context().dims().symbol(str("?", names_.of(id), ".", count++));
    });
  }

  void write_value_infos(Message& out, std::uint32_t number, const NodeIds& values) {
    const bool as_declared = annotation() == Annotation::as_declared;
    for (const NodeId id :
         as_declared ? in_file_order(values, [&](NodeId each) { return module_[each].declaration; }) : values) {
      // A value that took the name of a result is declared there.
      if (module_.is_returned(id) && names_.of(id) != module_[id].name) continue;
      const auto record = wire::record_of(module_, module_[id].declaration, wire::Kind::value_info);
      if (module_[id].declaration && !record) continue;
      const Type inferred = style_.types.expressible(module_[id].type);
      const Type declared = record ? style_.types.declared(*record) : Type();
      // Where inference knows no shape, as behind an unknown operator, the declaration is all there is.
      const bool prefers_record = as_declared || !inferred.has_rank() || declared == inferred;
      if (!as_declared && inferred.has_rank() && module_.function_of(id).opset("") == 10) {
        style_.types.add_value_info(out, number, names_.of(id), record.value_or(""), with_own_names(inferred, id));
      } else if (record && prefers_record && !contradicts(declared, inferred)) {
        style_.types.add_value_info(out, number, names_.of(id), *record, {});
      } else if (!inferred.is_any()) {
        style_.types.add_value_info(out, number, names_.of(id), record.value_or(""), inferred);
      }
    }
  }

  ModelStyle& style_;
  const Module& module_;
  bool in_main_;
  ValueNames names_;
};

}  // namespace pleat::onnx::detail
