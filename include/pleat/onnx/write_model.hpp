// Module to ModelProto.
#pragma once

#include "pleat/onnx/load.hpp"
#include "pleat/onnx/write_graph.hpp"

namespace pleat::onnx::detail {

inline FunctionId main_function(const Module& module) {
  FunctionId main;
  for (const FunctionId id : module.functions()) {
    if (!module[id].body) fail("ONNX cannot hold ", in_quotes(module[id].name), ", which is not a graph function");
    if (module[id].is_public && main) fail("an ONNX model has one public function, and this module has more");
    if (module[id].is_public) main = id;
  }
  if (!main) fail("an ONNX model has one public function, and this module has none");
  return main;
}

class ModelWriter {
 public:
  ModelWriter(const Module& module, TensorWriter& tensors, Annotation annotation, bool keeps_constant_nodes)
      : module_(module),
        main_(main_function(module)),
        record_(Source::of(module)->model().bytes),
        types_(module, main_),
        style_{module, tensors, types_, ir_version(), annotation, keeps_constant_nodes} {}

  Message write() {
    namespace m = wire::model;
    Message out;
    out.copy(record_, [](std::uint32_t number) { return number < m::graph; });
    out.add_message(m::graph, FunctionWriter(style_, main_).write_graph(module_[main_].body));
    // The model imports whatever its functions do, and their own domains.
    std::vector<OpsetImport> imports = module_[main_].opsets;
    for (const FunctionId id : module_.functions()) {
      if (id == main_) continue;
      const auto record = wire::record_of(module_, module_[id].origin, wire::Kind::function);
      const std::size_t read = record ? read_opsets(*record, wire::function::opset_import).size() : 0;
      imports.insert(imports.end(), module_[id].opsets.begin() + to_signed(read), module_[id].opsets.end());
      if (!record) imports.push_back({std::string(domain_in_file(module_[id])), 1});
    }
    write_opsets(out, m::opset_import, record_, imports);
    wire::for_each(record_, [&](const wire::Field& field) {
      if (field.is_message(m::training_info))
        return style_.tensors.copy(out, field.number, wire::Kind::training, field.bytes);
      if (field.number > m::opset_import && field.number < m::functions) out.append(field.encoded);
    });
    for (const FunctionId id : module_.functions()) {
      if (id != main_) out.add_message(m::functions, write_function(id));
    }
    out.copy(record_, [](std::uint32_t number) { return number > m::functions; });
    return out;
  }

  std::int64_t copies() const { return style_.copies; }

 private:
  std::int64_t ir_version() const {
    std::int64_t version = 0;
    wire::for_each(record_, [&](const wire::Field& field) {
      if (field.is_integer(wire::model::ir_version)) version = field.integer;
    });
    return version;
  }

  // Those of `record`, and those of `imports` whose domain it lacks.
  static void write_opsets(Message& out, std::uint32_t number, std::string_view record, Span<OpsetImport> imports) {
    out.copy(record, [&](std::uint32_t field) { return field == number; });
    std::vector<OpsetImport> written = read_opsets(record, number);
    for (const OpsetImport& import : imports) {
      if (std::ranges::count(written, import.domain, &OpsetImport::domain) > 0) continue;
      Message entry;
      entry.add_text(wire::opset::domain, import.domain);
      entry.add_integer(wire::opset::version, import.version);
      out.add_message(number, entry);
      written.push_back(import);
    }
  }

  Message write_function(FunctionId id) {
    namespace f = wire::function;
    const Function& function = module_[id];
    const std::string_view record = wire::record_of(module_, function.origin, wire::Kind::function).value_or("");
    Message out;
    Message value_infos;
    out.add_text(f::name, function.name);
    FunctionWriter(style_, id).write_body(function.body, out, value_infos);
    write_opsets(out, f::opset_import, record, function.opsets);
    if (record.empty()) out.add_text(f::domain, domain_in_file(function));
    if (record.empty() && !function.overload.empty()) out.add_text(f::overload, function.overload);
    for (const Attribute& attribute : function.defaults.items()) {
      write_attribute(out, f::attribute_proto, module_, attribute, style_.tensors, types_,
                      [](RegionId) -> Message { fail("a default attribute cannot be a region"); });
    }
    out.append(value_infos);
    constexpr std::array<std::uint32_t, 7> written{f::name,         f::input,           f::output,    f::node,
                                                   f::opset_import, f::attribute_proto, f::value_info};
    out.copy(record, [&](std::uint32_t number) { return std::ranges::count(written, number) == 0; });
    return out;
  }

  const Module& module_;
  FunctionId main_;
  std::string_view record_;
  TypeWriter types_;
  ModelStyle style_;
};

}  // namespace pleat::onnx::detail
