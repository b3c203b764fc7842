// Making the records that the writer copies from, for a module that was not read from a model.
#pragma once

#include "pleat/onnx/notes.hpp"
#include "pleat/onnx/write_tensor.hpp"

namespace pleat::onnx::detail {

// The first IR version that has local functions and the element types of this opset.
inline std::int64_t ir_version_for(int opset) {
  return 8 + std::ranges::count_if(std::array{19, 21, 23, 24, 25}, [&](int first) { return opset >= first; });
}

// Private functions need a domain in a file, so that they are not taken for operators.
inline std::string_view domain_in_file(const Function& function) {
  return function.domain.empty() ? "pleat.local" : std::string_view(function.domain);
}

class RecordMaker {
 public:
  RecordMaker(Module& module, FunctionId main) : module_(module), main_(main) {}

  void run() {
    for (const FunctionId id : module_.functions()) check_calls(id);
    import_domains();
    for (const FunctionId id : module_.functions()) {
      if (id != main_) make_function(id);
      make_region(module_[id].body);
    }
    Message model;
    if (!find(module_.origin(), "ir_version")) {
      model.add_integer(wire::model::ir_version, ir_version_for(*module_[main_].opset("")));
      if (!find(module_.origin(), "producer")) model.add_text(wire::model::producer_name, "pleat");
    }
    model.append(fields_of(module_.origin(), wire::Kind::model));
    // One buffer holds all records, because the writer orders them by address.
    const std::size_t model_start = bytes_.size();
    const auto all = std::make_shared<const Owner>(Owner{bytes_ + model.bytes(), module_.source()});
    const std::string_view view = all->bytes;
    for (const auto& [slot, kind, start, size] : records_)
      *slot = wire::add_record(module_, kind, view.substr(start, size));
    module_.set_source(std::make_shared<Source>(SharedBytes{view.substr(model_start), all}, "", nullptr));
  }

  // True if the model will hold bytes that the text gave as they are, and that may be anything.
  bool has_raw_bytes() const { return has_raw_bytes_; }

 private:
  struct Owner {
    std::string bytes;
    std::shared_ptr<const SourceFile> earlier;
  };

  Span<Note> notes_at(OriginId origin) const {
    const auto* notes = origin ? std::get_if<Notes>(&module_[origin]) : nullptr;
    return notes != nullptr ? Span<Note>(**notes) : Span<Note>();
  }

  std::optional<std::string_view> find(OriginId origin, std::string_view key) const {
    const Span<Note> notes = notes_at(origin);
    const auto found = std::ranges::find(notes, key, &Note::key);
    return found != notes.end() ? std::optional<std::string_view>(found->value) : std::nullopt;
  }

  std::optional<std::string_view> find_raw(OriginId origin, std::string_view key) {
    const auto bytes = find(origin, key);
    has_raw_bytes_ = has_raw_bytes_ || bytes;
    return bytes;
  }

  void note_opaque(const Attributes& attributes) {
    for (const Attribute& item : attributes.items())
      has_raw_bytes_ = has_raw_bytes_ || std::holds_alternative<OpaqueAttribute>(item.value);
  }

  Message fields_of(OriginId origin, wire::Kind kind) {
    const NoteScheme& scheme = scheme_of(kind);
    Message out;
    for (const auto& [key, value] : notes_at(origin)) {
      const auto named = std::ranges::find(scheme.named, key, &NoteScheme::Named::key);
      if (key == "raw") out.append(std::string_view(value));
      has_raw_bytes_ = has_raw_bytes_ || key == "raw";
      if (key.starts_with(metadata_prefix)) out.add_entry(scheme.metadata, key.substr(metadata_prefix.size()), value);
      if (named == scheme.named.end()) continue;
      std::int64_t integer = 0;
      if (named->is_integer && std::from_chars(value.data(), value.data() + value.size(), integer).ec != std::errc()) {
        fail("the note ", key, " is not a number");
      }
      if (key == "ir_version" && integer <= 0) fail("the note ir_version is not positive");
      named->is_integer ? out.add_integer(named->number, integer) : out.add_text(named->number, value);
    }
    return out;
  }

  void keep(OriginId& slot, wire::Kind kind, std::string_view record) {
    records_.emplace_back(&slot, kind, bytes_.size(), record.size());
    bytes_ += record;
  }

  // A file gives a version to each domain of a function, not to each call, and names only its local functions.
  void check_calls(FunctionId id) {
    Function& function = module_.edit(id);
    const auto key = str(canonical_domain(domain_in_file(function)), "::", function.name, "/", function.overload);
    if (id != main_ && !function_keys_.insert(key).second)
      fail("two functions would both be called ", in_quotes(function.name), " in the file");
    for_each_node(module_, function.body, [&](NodeId node) {
      const auto* global = module_[node].as<Global>();
      if (global != nullptr && global->function == main_) fail("ONNX cannot call the main graph");
      const auto* call = module_[node].as<Call>();
      if (call == nullptr || call->op->version < 0) return;
      const Operator& op = *call->op;
      if (!function.opset(op.domain)) function.opsets.push_back({op.domain, op.version});
      if (function.opset(op.domain) != op.version)
        fail(escaped(to_string(op)), " has version ", op.version, ", but its function imports ",
             *function.opset(op.domain));
    });
  }

  // The writer may add Identity and Constant nodes to any function.
  void import_domains() {
    int version = 0;
    for (const FunctionId id : module_.functions()) version = std::max(version, module_[id].opset("").value_or(0));
    for (const FunctionId id : module_.functions()) {
      if (!module_[id].opset("")) module_.edit(id).opsets.push_back({"", version > 0 ? version : implied_opset("")});
      const std::string_view domain = canonical_domain(domain_in_file(module_[id]));
      if (id != main_ && !module_[main_].opset(domain)) module_.edit(main_).opsets.push_back({std::string(domain), 1});
    }
  }

  void make_function(FunctionId id) {
    Function& function = module_.edit(id);
    Message record = fields_of(function.origin, wire::Kind::function);
    record.add_text(wire::function::domain, domain_in_file(function));
    if (!function.overload.empty()) record.add_text(wire::function::overload, function.overload);
    note_opaque(function.defaults);
    HashSet<std::string_view> declared;
    for (const Attribute& item : function.defaults.items()) declared.insert(item.name);
    for (const Note& note : notes_at(function.origin)) {
      if (note.key == "attribute") declared.insert(note.value);
    }
    for_each_node(module_, function.body, [&](NodeId node) {
      for (const Attribute& item : attributes_in(module_[node].kind).items()) {
        const auto* reference = std::get_if<AttributeReference>(&item.value);
        if (reference != nullptr && declared.insert(reference->name).second)
          record.add_text(wire::function::attribute, reference->name);
      }
    });
    keep(function.origin, wire::Kind::function, record.bytes());
  }

  void make_region(RegionId id) {
    Region& region = module_.edit(id);
    if (!notes_at(region.origin).empty())
      keep(region.origin, wire::Kind::graph, fields_of(region.origin, wire::Kind::graph).bytes());
    for (ResultLabel& label : region.labels) make_value(label.declaration, wire::Kind::value_info);
    for (const NodeId each : module_.nodes(id)) {
      Node& node = module_.edit(each);
      make_value(node.declaration, wire::Kind::value_info);
      note_opaque(attributes_in(node.kind));
      if (auto* parameter = std::get_if<Parameter>(&node.kind)) {
        make_value(node.origin, wire::Kind::input);
        make_weight(parameter->record, parameter->default_value);
      } else if (auto* constant = std::get_if<pleat::Constant>(&node.kind)) {
        make_weight(constant->record, constant->value);
      } else if (!notes_at(node.origin).empty()) {
        Message record = fields_of(node.origin, wire::Kind::node);
        for (const Note& note : notes_at(node.origin)) {
          if (note.key == "output") record.add_text(wire::node::output, note.value);
        }
        keep(node.origin, wire::Kind::node, record.bytes());
      }
      for (const RegionId inner : regions_in(node.kind)) make_region(inner);
    }
  }

  void make_value(OriginId& slot, wire::Kind kind) {
    if (notes_at(slot).empty()) return;
    Message record = fields_of(slot, kind);
    if (const auto raw = find_raw(slot, "raw_type")) record.add_text(wire::value_info::type, *raw);
    if (const auto text = find(slot, "type")) {
      const auto encoded = encode_type_text(module_.context(), *text);
      if (!encoded) fail("the note ", in_quotes(*text), " is not a type");
      record.add_text(wire::value_info::type, *encoded);
    }
    keep(slot, kind, record.bytes());
  }

  void make_weight(OriginId& slot, const Tensor& value) {
    if (notes_at(slot).empty()) return;
    if (const auto sparse = find_raw(slot, "sparse")) return keep(slot, wire::Kind::sparse, *sparse);
    if (const auto whole = find_raw(slot, "tensor")) return keep(slot, wire::Kind::tensor, *whole);
    Message record = TensorWriter(nullptr, Placement::embedded, "").encode(value, "");
    record.append(fields_of(slot, wire::Kind::tensor));
    keep(slot, wire::Kind::tensor, record.bytes());
  }

  Module& module_;
  FunctionId main_;
  std::string bytes_;
  HashSet<std::string> function_keys_;
  bool has_raw_bytes_ = false;
  std::vector<std::tuple<OriginId*, wire::Kind, std::size_t, std::size_t>> records_;
};

}  // namespace pleat::onnx::detail
