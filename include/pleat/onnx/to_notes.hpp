// Turning the records of a model that was read into notes.
#pragma once

#include "pleat/ir/type_text.hpp"
#include "pleat/onnx/notes.hpp"
#include "pleat/onnx/records.hpp"
#include "pleat/onnx/write_tensor.hpp"

namespace pleat::onnx::detail {

class RecordDescriber {
 public:
  explicit RecordDescriber(Module& module)
      : module_(module), tensors_(Source::of(module), Placement::embedded, ""), types_(module, module.find("main")) {}

  void run() {
    module_.set_origin(store(notes_of(wire::Kind::model, Source::of(module_)->model().bytes)));
    for (const FunctionId id : module_.functions()) {
      Function& function = module_.edit(id);
      describe(function.origin, wire::Kind::function);
      if (function.body) describe_region(function.body);
    }
  }

 private:
  using List = std::vector<Note>;

  OriginId store(List notes) {
    return notes.empty() ? OriginId() : module_.add_origin(std::make_shared<const List>(std::move(notes)));
  }

  void describe(OriginId& origin, wire::Kind kind) {
    if (const auto record = wire::record_of(module_, origin, kind)) origin = store(notes_of(kind, *record));
  }

  // A record as the field `number`, with any external data inside it.
  std::string embedded(std::uint32_t number, wire::Kind kind, std::string_view record) {
    Message message;
    tensors_.copy(message, number, kind, record);
    return message.bytes();
  }

  List notes_of(wire::Kind kind, std::string_view record) {
    const NoteScheme& scheme = scheme_of(kind);
    List notes;
    std::string raw;
    wire::for_each(record, [&](const wire::Field& field) {
      const auto named = std::ranges::find(scheme.named, field.number, &NoteScheme::Named::number);
      if (named != scheme.named.end()) {
        std::string value = named->is_integer ? str(field.integer) : std::string(field.bytes);
        if (!value.empty()) notes.push_back({std::string(named->key), std::move(value)});
      } else if (field.is_message(scheme.metadata)) {
        notes.push_back({str(metadata_prefix, wire::find(field.bytes, wire::entry::key)),
                         std::string(wire::find(field.bytes, wire::entry::value))});
      } else if (kind == wire::Kind::model && field.is_message(wire::model::training_info)) {
        raw += embedded(field.number, wire::Kind::training, field.bytes);
      } else if (std::ranges::count(scheme.held, field.number) == 0) {
        raw += field.encoded;
      }
    });
    if (!raw.empty()) notes.push_back({"raw", std::move(raw)});
    return notes;
  }

  void describe_region(RegionId id) {
    Region& region = module_.edit(id);
    describe(region.origin, wire::Kind::graph);
    const NodeIds results = module_.results(id);
    for (std::size_t i = 0; i < region.labels.size(); ++i) {
      describe_value(region.labels[i].declaration, wire::Kind::value_info, results[i], true);
    }
    for (const NodeId node : module_.nodes(id)) {
      describe_node(node);
      for (const RegionId inner : regions_in(module_[node].kind)) describe_region(inner);
    }
  }

  void describe_node(NodeId id) {
    Node& node = module_.edit(id);
    describe_value(node.declaration, wire::Kind::value_info, id, !node.type.has_rank());
    if (auto* parameter = std::get_if<Parameter>(&node.kind)) {
      describe_value(node.origin, wire::Kind::input, id, true);
      describe_weight(parameter->record, parameter->default_value, {});
    } else if (auto* constant = std::get_if<pleat::Constant>(&node.kind)) {
      describe_weight(constant->record, constant->value,
                      node.provenance != Provenance::created ? node.origin : OriginId());
    } else if (node.as<Call>() || node.as<Apply>() || node.as<If>()) {
      describe_call(node);
    }
  }

  void describe_call(Node& node) {
    if (auto* call = std::get_if<Call>(&node.kind)) embed_opaque(call->attributes);
    if (auto* apply = std::get_if<Apply>(&node.kind)) embed_opaque(apply->attributes);
    const auto record = wire::record_of(module_, node.origin, wire::Kind::node);
    if (!record) return;
    List notes = notes_of(wire::Kind::node, *record);
    const Names outputs = node.provenance != Provenance::created ? NodeRecord(*record).outputs : Names();
    // An output that nothing reads has no node to hold its name.
    for (const std::string_view name : outputs.size() > 1 ? outputs : Names())
      notes.push_back({"output", std::string(name)});
    if (node.provenance == Provenance::created)
      std::erase_if(notes, [](const Note& note) { return note.key == "raw"; });
    node.origin = store(std::move(notes));
  }

  void embed_opaque(Attributes& attributes) {
    if (!Source::of(module_)->has_external_data()) return;
    auto items = to<std::vector<Attribute>>(attributes.items());
    for (Attribute& item : items) {
      const auto record = wire::record_of(module_, item.origin, wire::Kind::attribute);
      if (!record || !std::holds_alternative<OpaqueAttribute>(item.value)) continue;
      item.value = OpaqueAttribute{std::string(wire::find(embedded(1, wire::Kind::attribute, *record), 1))};
    }
    attributes = Attributes(std::move(items));
  }

  // Where the IR does not hold the elements, the note holds the whole record.
  void describe_weight(OriginId& origin, const Tensor& value, OriginId constant_node) {
    for (const wire::Kind kind : {wire::Kind::tensor, wire::Kind::sparse}) {
      const auto record = wire::record_of(module_, origin, kind);
      if (!record || value.is_readable()) continue;
      origin = store(
          {{kind == wire::Kind::sparse ? "sparse" : "tensor", std::string(wire::find(embedded(1, kind, *record), 1))}});
    }
    describe(origin, wire::Kind::tensor);
    if (const auto record = origin ? std::nullopt : wire::record_of(module_, constant_node, wire::Kind::node)) {
      List notes = notes_of(wire::Kind::node, *record);
      std::erase_if(notes, [](const Note& note) { return note.key == "name" || note.key == "raw"; });
      origin = store(std::move(notes));
    }
  }

  // The declared type is noted where it counts, and is not what the writer would say by itself.
  void describe_value(OriginId& origin, wire::Kind kind, NodeId value, bool type_counts) {
    const auto record = wire::record_of(module_, origin, kind);
    if (!record) return;
    List notes = notes_of(kind, *record);
    const std::string declared = types_.with_bound_sizes(wire::find(*record, wire::value_info::type));
    const Type inferred = types_.expressible(module_[value].type);
    if (type_counts && (inferred.is_any() || declared != encode_type(inferred).bytes()))
      notes.push_back(type_note(declared));
    origin = store(std::move(notes));
  }

  const Note& type_note(const std::string& declared) {
    const auto [entry, is_new] = type_notes_.try_emplace(declared);
    if (!is_new) return entry->second;
    Context& context = module_.context();
    HashMap<std::string_view, Dim> symbols;
    const std::string text = to_string(read_type(context.types(), declared, [&](std::string_view name) {
      return symbols.try_emplace(name, context.dims().symbol(std::string(name))).first->second;
    }));
    return entry->second =
               encode_type_text(context, text) == declared ? Note{"type", text} : Note{"raw_type", declared};
  }

  Module& module_;
  TensorWriter tensors_;
  TypeWriter types_;
  HashMap<std::string, Note> type_notes_;
};

}  // namespace pleat::onnx::detail
