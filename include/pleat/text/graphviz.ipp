// The boxes, frames and edges of a picture.
#pragma once

#include "pleat/analysis/census.hpp"
#include "pleat/ir/type_text.hpp"
#include "pleat/text/print_tensors.hpp"

namespace pleat {
namespace detail {

class GraphvizWriter {
 public:
  explicit GraphvizWriter(const Module& module) : module_(module) {}

  std::string write() {
    out_ = "digraph module {\nnode [shape=box, style=rounded, fontname=Helvetica, fontsize=11];\nfontname=Helvetica;\n";
    for (const FunctionId id : module_.functions()) {
      types_ = {};
      if (module_[id].body) write_region(module_[id].body, '@' + escaped(qualified_name(module_[id])));
    }
    return out_ + edges_ + "}\n";
  }

 private:
  // Graphviz reads backslashes and HTML entities in a label, and refuses very long strings. `text` is escaped UTF-8.
  static std::string line(std::string_view text) {
    constexpr int most = 60;
    std::string shown;
    for (int count = 0; !text.empty() && count < most; ++count) {
      const std::string_view character = text.substr(0, first_character(text).size);
      if (character == "\"" || character == "\\") shown += '\\';
      shown += character == "&" ? "&amp;" : character;
      text.remove_prefix(character.size());
    }
    return text.empty() ? shown : shown + "...";
  }

  std::string title(NodeId id) const {
    const Node& node = module_[id];
    return visit(
        node, [&](const Parameter&) { return escaped(node.name); }, [&](const Constant&) { return escaped(node.name); },
        [&](const Global& global) { return '@' + escaped(qualified_name(module_[global.function])); },
        [](const External& external) { return escaped(external.symbol); },
        [](const OperatorValue& value) { return escaped(to_string(*value.op)); },
        [](const Projection& projection) { return str("[", projection.index, "]"); },
        [](const ShapeLiteral&) { return std::string("shape"); }, [](const Scalar&) { return std::string("scalar"); },
        [](const Tuple&) { return std::string("tuple"); }, [](const Alias&) { return std::string("alias"); },
        [](const MatchCast&) { return std::string("match_cast"); }, [](const Lambda&) { return std::string("fn"); },
        [](const Return&) { return std::string("return"); },
        [&](const auto&) { return escaped(operator_name(module_, id)); });
  }

  void write_region(RegionId region, const std::string& label) {
    out_ += str("subgraph cluster_", region.index, " {\nlabel=\"", line(label), "\";\n");
    for (NodeId id = module_[region].first; id; id = module_.next(id)) {
      const Node& node = module_[id];
      const auto* constant = node.as<Constant>();
      const std::string detail = constant != nullptr ? to_string(constant->value) : types_.show(node.type);
      const std::string name = line(title(id));
      const char* style = constant != nullptr                         ? ", shape=plain"
                          : node.as<Parameter>() || node.as<Return>() ? ", style=filled"
                                                                      : "";
      out_ += str("n", id.index, " [label=\"", name, name.empty() ? "" : "\\n", line(detail), "\"", style, "];\n");
      for (const NodeId operand : module_.operands(id)) {
        if (operand) edges_ += str("n", operand.index, " -> n", id.index, ";\n");
      }
      for (const RegionId inner : regions_in(node.kind)) {
        const auto* branch = node.as<If>();
        write_region(inner, branch == nullptr ? "body" : inner == branch->then_region ? "then" : "else");
        edges_ += str("n", module_[inner].last.index, " -> n", id.index, " [style=dashed];\n");
      }
    }
    out_ += "}\n";
  }

  const Module& module_;
  TypePrinter types_;
  std::string out_;
  // An edge inside a cluster would pull both its ends into that cluster.
  std::string edges_;
};

}  // namespace detail

PLEAT_DECL std::string to_graphviz(const Module& module) { return detail::GraphvizWriter(module).write(); }

}  // namespace pleat
