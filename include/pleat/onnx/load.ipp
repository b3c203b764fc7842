// ModelProto to module.
#pragma once

#include "pleat/onnx/read_graph.hpp"
#include "pleat/onnx/to_notes.hpp"

namespace pleat::onnx {
namespace detail {

inline std::vector<OpsetImport> read_opsets(std::string_view message, std::uint32_t number) {
  std::vector<OpsetImport> imports;
  wire::for_each(message, [&](const wire::Field& field) {
    if (!field.is_message(number)) return;
    OpsetImport import{std::string(canonical_domain(wire::find(field.bytes, wire::opset::domain)))};
    wire::for_each(field.bytes, [&](const wire::Field& part) {
      if (part.is_integer(wire::opset::version))
        import.version = static_cast<int>(std::clamp<std::int64_t>(part.integer, -1, INT_MAX));
    });
    // A domain that is imported in two versions has no certain meaning, so its operators become unknown.
    for (OpsetImport& earlier : imports) {
      if (earlier.domain == import.domain && earlier.version != import.version) earlier.version = -1;
    }
    imports.push_back(std::move(import));
  });
  return imports;
}

class ModelReader {
 public:
  ModelReader(Module& module, Source& source, const LoadOptions& options)
      : facts_{module, {source, options.allow_missing_data}} {
    facts_.find_function = [this](const NodeRecord& node, int depth) { return find_function(node, depth); };
  }

  void read(std::string_view model) {
    if (model.empty()) fail("the file is empty");
    refuse_lfs_pointer(model);
    if (std::ssize(model) > INT32_MAX) fail("it is larger than the 2 GiB that protobuf allows");
    Names graphs;
    Names functions;
    wire::for_each(model, [&](const wire::Field& field) {
      if (field.is_integer(wire::model::ir_version)) facts_.ir_version = field.integer;
      if (field.is_message(wire::model::graph)) graphs.push_back(field.bytes);
      if (field.is_message(wire::model::functions)) functions.push_back(field.bytes);
      wire::check_metadata(field, wire::model::metadata_props);
      if (!field.is_message(wire::model::training_info)) return;
      facts_.is_trainable = true;
      facts_.tensors.check_all(wire::Kind::training, field.bytes);
    });
    if (graphs.size() != 1 || facts_.ir_version <= 0) {
      fail("it is not an ONNX model, or is truncated: it lacks an IR version or does not have one graph");
    }
    const auto opsets = read_opsets(model, wire::model::opset_import);
    if (opsets.empty() && facts_.ir_version >= 3) fail("the model imports no opset; the file may be truncated");

    Module& module = facts_.module;
    const FunctionId main = module.add_function({.name = "main", .is_public = true, .opsets = opsets});
    for (const std::string_view function : functions) declare(function);
    FunctionReader(facts_, main, 0).read(GraphRecord::of_graph(graphs.front()));
    module.edit(module[main].body).origin = wire::add_record(module, wire::Kind::graph, graphs.front());
    for (const FunctionId function : module.functions()) read_body(function, 0);
    if (has_early_calls_) check_calls_again();
  }

 private:
  void declare(std::string_view message) {
    Module& module = facts_.module;
    std::vector<Attribute> defaults;
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.is_message(wire::function::attribute_proto))
        defaults.push_back(read_attribute(module, facts_.tensors, field.bytes, {}));
    });
    const auto text = [&](std::uint32_t number) { return wire::find(message, number); };
    const Key key{canonical_domain(text(wire::function::domain)), text(wire::function::name),
                  text(wire::function::overload)};
    // A function of the default domain gets that domain's long name, so that none is mistaken for the main graph.
    functions_[key] =
        module.add_function({.name = std::string(std::get<1>(key)),
                             .domain = std::string(std::get<0>(key).empty() ? "ai.onnx" : std::get<0>(key)),
                             .overload = std::string(std::get<2>(key)),
                             .pure = false,
                             .pinned = facts_.is_trainable,
                             .opsets = read_opsets(message, wire::function::opset_import),
                             .defaults = Attributes(std::move(defaults)),
                             .origin = wire::add_record(module, wire::Kind::function, message)});
  }

  // A callee is read before its first call, whose type and purity follow from it. One that is too deep for that
  // counts as impure there.
  FunctionId find_function(const NodeRecord& node, int depth) {
    const auto found =
        functions_.empty() ? functions_.end() : functions_.find({node.domain, node.op_type, node.overload});
    if (found == functions_.end()) return {};
    if (depth < limits::nesting / 2) read_body(found->second, depth + 1);
    has_early_calls_ = has_early_calls_ || facts_.module[found->second].type.is_any();
    return found->second;
  }

  // A recursive or deep call was read before its callee, which it may turn out not to fit.
  void check_calls_again() {
    Module& module = facts_.module;
    for_each_node(module, [&](NodeId id) {
      if (module[id].as<Apply>() != nullptr && !infer_type(module, module[id].kind, module.operands(id)))
        module.edit(id).unchecked = true;
    });
  }

  void read_body(FunctionId id, int depth) {
    const Module& module = facts_.module;
    if (module[id].body) return;
    FunctionReader(facts_, id, depth)
        .read(GraphRecord::of_function(*wire::record_of(module, module[id].origin, wire::Kind::function)));
  }

  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  ModelFacts facts_;
  HashMap<Key, FunctionId> functions_;
  bool has_early_calls_ = false;
};

// Runs `action`, and puts `subject` in front of the message of whatever goes wrong.
template <class Action>
auto naming_errors(const std::string& subject, Action action, std::string_view kind = "model") {
  try {
    return action();
  } catch (const protozero::end_of_buffer_exception&) {
    fail(subject, ": it is truncated, or is not an ONNX ", kind);
  } catch (const protozero::exception&) {
    fail(subject, ": it is not an ONNX ", kind, ", or is damaged");
  } catch (const std::runtime_error& error) {
    fail(subject, ": ", error.what());
  }
}

inline Module read_model(Context& context, SharedBytes bytes, const std::filesystem::path& path,
                         const LoadOptions& options) {
  const auto source =
      std::make_shared<Source>(std::move(bytes), path, [](Module& read) { RecordDescriber(read).run(); });
  Module module(context);
  module.set_source(source);
  ModelReader(module, *source, options).read(source->model().bytes);
  return module;
}

}  // namespace detail

PLEAT_DECL Module load(Context& context, const std::filesystem::path& path, const LoadOptions& options) {
  return detail::naming_errors(str("cannot read ", escaped(path.string())),
                               [&] { return detail::read_model(context, *detail::map_file(path), path, options); });
}

PLEAT_DECL Module parse(Context& context, std::string bytes, const LoadOptions& options) {
  const auto kept = std::make_shared<const std::string>(std::move(bytes));
  return detail::naming_errors("cannot read the model", [&] {
    return detail::read_model(context, {*kept, kept}, {}, options);
  });
}

}  // namespace pleat::onnx
