// A module as readable text.
#pragma once

#include "pleat/ir/module.hpp"
#include "pleat/text/print_values.hpp"

namespace pleat {
namespace detail {

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {}

  std::string print(FunctionId id) {
    const Function& function = module_[id];
    const std::string head = str(function.is_public ? "public " : "", flags(function),
                                 function.body     ? "fn"
                                 : function.kernel ? "kernel"
                                                   : "extern",
                                 " @", identifier(qualified_name(function)));
    if (function.kernel) return str(head, " ", in_quotes(function.kernel->text()), "\n");
    if (!function.body) return str(head, ": ", types_.show(function.type), "\n");
    const auto import = [](const OpsetImport& opset) { return str(in_quotes(opset.domain), ":", opset.version); };
    const std::string notes =
        str(function.opsets.empty() ? "" : str(" opsets(", joined(function.opsets, ", ", import), ")"),
            function.num_input ? str(" num_input(", *function.num_input, ")") : "");
    return str(head, attributes(function.defaults, ""), region(function.body, "", notes), "\n");
  }

 private:
  template <class Callable>
  static std::string flags(const Callable& callable) {
    return str(callable.pure ? "" : "impure ", callable.force_pure ? "force_pure " : "");
  }

  const std::string& name(NodeId id) {
    if (names_[id].empty()) names_[id] = '%' + value_names_.fresh(module_[id].name);
    return names_[id];
  }

  std::string list(Span<NodeId> nodes) {
    return joined(nodes, ", ", [&](NodeId id) { return id ? name(id) : "_"; });
  }

  std::string declaration(NodeId id) {
    const std::string label = name(id);
    return str(label, ": ", types_.show(module_[id].type));
  }

  std::string region(RegionId id, const std::string& indent, const std::string& notes = "") {
    const std::string parameters = joined(module_.parameters(id), ", ", [&](NodeId parameter) {
      const Tensor& initial = module_[parameter].as<Parameter>()->default_value;
      return declaration(parameter) + (initial ? " = " + to_string(initial) : "");
    });
    std::string text = str("(", parameters, ")", notes, " {\n");
    bool in_dataflow = false;
    for (const NodeId node : module_.nodes(id)) {
      if (module_[node].as<Parameter>() != nullptr) continue;
      if (module_[node].dataflow != in_dataflow) text += indent + (in_dataflow ? "  }\n" : "  dataflow {\n");
      in_dataflow = module_[node].dataflow;
      const std::string inner = indent + (in_dataflow ? "    " : "  ");
      text += inner + (module_[node].as<Return>() != nullptr ? "" : declaration(node) + " = ");
      text += expression(node, inner) + "\n";
    }
    return text + indent + "}";
  }

  std::string attributes(const Attributes& all, const std::string& indent) {
    const auto show = [&](const Attribute& attribute) {
      const auto bracketed = [](const auto& items, auto each) { return str("[", joined(items, ", ", each), "]"); };
      const auto graph = [&](RegionId id) { return region(id, indent); };
      const std::string value = visit(
          attribute.value, [](const std::int64_t& integer) { return str(integer); },
          [](const float& real) { return show_real(real); }, [](const std::string& text) { return in_quotes(text); },
          [](const Tensor& tensor) { return to_string(tensor); }, [&](const Type& type) { return types_.show(type); },
          [&](const RegionId& id) { return graph(id); },
          [](const Ints& integers) { return str("[", joined(integers, ", "), "]"); },
          [&](const std::vector<float>& reals) { return bracketed(reals, show_real<float>); },
          [&](const std::vector<std::string>& texts) { return bracketed(texts, in_quotes); },
          [&](const std::vector<RegionId>& regions) { return bracketed(regions, graph); },
          [](const AttributeReference& reference) { return "$" + identifier(reference.name); },
          [](const OpaqueAttribute& opaque) { return str("opaque(", opaque.bytes.size(), " bytes)"); });
      return str(identifier(attribute.name), "=", value);
    };
    return all.items().empty() ? "" : str("<", joined(all.items(), ", ", show), ">");
  }

  static std::string show_operator(const Operator& op) {
    return (op.domain.empty() ? "" : identifier(op.domain) + "::") + identifier(op.name);
  }

  std::string expression(NodeId id, const std::string& indent) {
    const NodeIds operands = module_.operands(id);
    const auto call = [&](const std::string& callee, const auto& fields, Span<NodeId> arguments) {
      const std::string given = attributes(fields.attributes, indent);
      const std::string types = fields.type_arguments.is_any() ? "" : str("[", types_.show(fields.type_arguments), "]");
      return str(callee, given, types, "(", list(arguments), ")");
    };
    return visit(
        module_[id], [](const Parameter&) { return std::string(); },
        [](const Constant& constant) { return to_string(constant.value); },
        [&](const ShapeLiteral& shape) { return str("shape(", types_.show(shape.dims), ")"); },
        [&](const Scalar& scalar) {
          const auto* real = std::get_if<double>(&scalar.value);
          return str("scalar(", real != nullptr ? show_real(*real) : types_.show(std::get<Dim>(scalar.value)), ")");
        },
        [&](const Global& global) { return "@" + identifier(qualified_name(module_[global.function])); },
        [](const External& external) { return "extern " + in_quotes(external.symbol); },
        [](const OperatorValue& value) { return "operator " + show_operator(*value.op); },
        [&](const Tuple&) { return str("(", list(operands), ")"); },
        [&](const Projection& projection) { return str(list(operands), "[", projection.index, "]"); },
        [&](const Alias&) { return list(operands); },
        [&](const MatchCast&) { return str("match_cast(", list(operands), ")"); },
        [&](const Call& fields) { return call(show_operator(*fields.op), fields, operands); },
        [&](const Apply& fields) {
          return call(std::string(name(operands.front())), fields, Span<NodeId>(operands).subspan(1));
        },
        [&](const If& branch) {
          const std::string first = str("if ", list(operands), " then", region(branch.then_region, indent));
          return str(first, " else", region(branch.else_region, indent));
        },
        [&](const Lambda& lambda) { return str(flags(lambda), "fn", region(lambda.body, indent)); },
        [&](const Return&) { return "return " + list(operands); });
  }

  const Module& module_;
  TypePrinter types_;
  UniqueNames value_names_;
  SideTable<NodeId, std::string> names_;
};

}  // namespace detail

/// One function as text. Names are made unique, and large tensors are shown by their type alone.
inline std::string to_string(const Module& module, FunctionId function) {
  return detail::Printer(module).print(function);
}

/// All functions as text.
inline std::string to_string(const Module& module) {
  return joined(module.functions(), "\n", [&](FunctionId id) { return to_string(module, id); });
}

}  // namespace pleat
