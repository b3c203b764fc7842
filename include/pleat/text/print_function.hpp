// One function as text.
#pragma once

#include "pleat/analysis/fragment.hpp"
#include "pleat/ir/type_text.hpp"
#include "pleat/ir/typing.hpp"
#include "pleat/text/print_kernel.hpp"
#include "pleat/text/print_tensors.hpp"

namespace pleat::detail {

// What a file lists after its functions, which refer to it by number.
struct Appendix {
  std::vector<Notes> notes;
  HashMap<OriginId, std::size_t> note_numbers;
  std::vector<Tensor> tensors;

  std::string refer(const Module& module, OriginId origin) {
    const auto* found = origin ? std::get_if<Notes>(&module[origin]) : nullptr;
    if (found == nullptr || (*found)->empty()) return {};
    const auto [entry, is_new] = note_numbers.try_emplace(origin, notes.size() + 1);
    if (is_new) notes.push_back(*found);
    return str(" !", entry->second);
  }
};

inline std::string show_global(const Function& function) {
  return str("@", function.domain.empty() ? "" : identifier(function.domain) + "::", identifier(function.name),
             function.overload.empty() ? "" : '/' + identifier(function.overload));
}

// The parts of the text are written strictly in order, because a symbol's first mention differs from the others.
class FunctionPrinter {
 public:
  // Without an appendix, notes and large tensors are left out.
  FunctionPrinter(const Module& module, FunctionId function, Appendix* appendix, std::string& out)
      : module_(module), function_(module[function]), appendix_(appendix), out_(out) {}

  void print() {
    put(function_.is_public ? "public " : "", function_.pinned ? "pinned " : "", flags(function_));
    if (function_.kernel) {
      put("kernel ", show_global(function_), *function_.kernel);
    } else if (!function_.body) {
      put("extern ", show_global(function_), ": ", types_.show(function_.type));
    } else {
      put("fn ", show_global(function_));
      print_region(function_.body, [&] { print_function_head(); });
    }
    put("\n");
    if (appendix_ != nullptr && types_.met_rule)
      fail(in_quotes(function_.name), " has a type whose result rule only C++ can state");
  }

 private:
  template <class... Parts>
  void put(const Parts&... parts) {
    (Part(parts).append_to(out_), ...);
  }

  template <class List, class Print>
  void print_list(const char* open, const List& items, const char* close, Print print_item) {
    put(open);
    const char* separator = "";
    for (const auto& item : items) {
      put(std::exchange(separator, ", "));
      print_item(item);
    }
    put(close);
  }

  void start_line() { out_.append("\n").append(2 * depth_, ' '); }

  std::string note(OriginId origin) { return appendix_ != nullptr ? appendix_->refer(module_, origin) : ""; }

  template <class Callable>
  static std::string flags(const Callable& callable) {
    return str(callable.pure ? "" : "impure ", callable.force_pure ? "force_pure " : "");
  }

  void print_result_type(Type type) {
    if (const auto* signature = type.as<FunctionType>()) put(" -> ", types_.show(signature->result));
  }

  void print_function_head() {
    print_result_type(function_.type);
    if (!function_.opsets.empty()) {
      print_list(" opsets(", function_.opsets, ")",
                 [&](const OpsetImport& opset) { put(in_quotes(opset.domain), ":", opset.version); });
    }
    if (function_.num_input) put(" num_input(", *function_.num_input, ")");
    if (!function_.defaults.items().empty()) print_attributes(" defaults(", function_.defaults, ")");
    if (const std::string own = note(function_.origin); !own.empty()) put(" notes(", own.substr(1), ")");
  }

  const std::string& name(NodeId id) {
    const auto [entry, is_new] = names_.try_emplace(id);
    if (is_new) entry->second = '%' + unique_.fresh(module_[id].name);
    return entry->second;
  }

  void print_declaration(NodeId id, bool with_type) {
    put(module_[id].pinned ? "pinned " : "", name(id));
    if (with_type) put(": ", types_.show(module_[id].type));
    put(note(module_[id].as<Parameter>() != nullptr ? module_[id].origin : module_[id].declaration));
  }

  // The notes that follow a binding.
  std::string trailing_note(const Node& node) {
    return node.as<Projection>() != nullptr
               ? ""
               : note(node.as<Constant>() != nullptr ? node.as<Constant>()->record : node.origin);
  }

  bool has_inferred_type(NodeId id) const {
    const Result<Type> inferred = infer_type(module_, module_[id].kind, module_.operands(id));
    return inferred && *inferred == module_[id].type;
  }

  // Marks the unnamed leaves that the parser would make just before `id` if they were written inside it.
  void absorb_leaves(NodeId id, NodeId& before, int depth) {
    for (std::size_t i = module_.operand_count(id); i > 0 && before && depth > 0; --i) {
      const Node& leaf = module_[before];
      if (module_.operand(id, i - 1) != before || !is_inline_leaf(module_, before) || module_.use_count(before) > 1 ||
          leaf.pinned || leaf.dataflow != module_[id].dataflow || !has_inferred_type(before) ||
          !trailing_note(leaf).empty()) {
        continue;
      }
      absorbed_.insert(before);
      const NodeId inner = std::exchange(before, module_.previous(before));
      absorb_leaves(inner, before, depth - 1);
    }
  }

  // The projections right after `id` by index, if they are all that reads its results; else nothing.
  NodeIds projections_of(NodeId id) const {
    const Node& node = module_[id];
    const Span<Type> fields = fields_of(node.type);
    const std::size_t count = result_count_of(module_, id);
    if (count < 2 || !node.name.empty() || node.pinned || (fields.size() != count && !node.type.is_any())) return {};
    NodeIds found(count);
    NodeId next = module_.next(id);
    for (std::size_t i = 0, least = 0; i < module_.use_count(id); ++i, next = module_.next(next)) {
      const auto* projection = module_[next].as<Projection>();
      if (projection == nullptr || module_.operand(next, 0) != id || projection->index < least ||
          projection->index >= count || module_[next].dataflow != node.dataflow || module_[next].pinned ||
          !has_inferred_type(next)) {
        return {};
      }
      found[projection->index] = next;
      least = projection->index + 1;
    }
    return found;
  }

  template <class Head>
  void print_region(RegionId region, Head print_head) {
    const auto scope = types_.scope();
    print_list("(", module_.parameters(region), ")", [&](NodeId id) {
      print_declaration(id, true);
      const Parameter& parameter = *module_[id].as<Parameter>();
      if (parameter.default_value) put(" = ", show(parameter.default_value), note(parameter.record));
    });
    print_head();
    print_block(region);
  }

  void print_block(RegionId region) {
    const auto scope = types_.scope();
    for (NodeId id = module_[region].last; id;) {
      NodeId before = module_.previous(id);
      // An alias of a leaf would read back as the leaf.
      if (module_[id].as<Alias>() == nullptr) absorb_leaves(id, before, 4);
      id = before;
    }
    put(note(module_[region].origin), " {");
    ++depth_;
    bool in_dataflow = false;
    for (NodeId id = module_[region].first; id; id = module_.next(id)) {
      if (module_[id].as<Parameter>() != nullptr || absorbed_.contains(id)) continue;
      if (module_[id].dataflow != in_dataflow) {
        in_dataflow = !in_dataflow;
        if (!in_dataflow) --depth_;
        start_line();
        put(in_dataflow ? "dataflow {" : "}");
        if (in_dataflow) ++depth_;
      }
      start_line();
      module_[id].as<Return>() != nullptr ? print_return(region) : print_binding(id);
    }
    --depth_;
    start_line();
    put("}");
  }

  void print_return(RegionId region) {
    const std::vector<ResultLabel>& labels = module_[region].labels;
    std::size_t i = 0;
    print_list("return ", module_.results(region), "", [&](NodeId result) {
      print_operand(result);
      if (i < labels.size()) put(" as ", in_quotes(labels[i].name), note(labels[i].declaration));
      ++i;
    });
  }

  void print_binding(NodeId id) {
    const Node& node = module_[id];
    const NodeIds projections = projections_of(id);
    if (projections.empty()) {
      const bool is_plain = is_leaf(node) || node.as<MatchCast>() != nullptr;
      print_declaration(
          id, !node.as<Lambda>() && (is_plain ? !has_inferred_type(id) : !node.type.is_any() || !node.unchecked));
    }
    std::size_t i = 0;
    print_list("", projections, " = ", [&](NodeId projection) {
      put(projection ? name(projection) : "_");
      if (!node.type.is_any()) put(": ", types_.show(fields_of(node.type)[i++]));
      if (!projection) return;
      put(note(module_[projection].declaration));
      absorbed_.insert(projection);
    });
    if (node.unchecked && !attributes_in(node.kind).has_references()) put("unchecked ");
    print_expression(id);
    if (projections.empty() && !node.as<If>() && result_count_of(module_, id) != 1)
      put("#", result_count_of(module_, id));
    put(trailing_note(node));
  }

  std::string show(const Tensor& tensor) {
    return show_tensor(tensor, [&]() -> std::string {
      if (appendix_ == nullptr) return "...";
      if (tensor.dtype() == DType::string) return {};
      appendix_->tensors.push_back(tensor);
      return str("&", appendix_->tensors.size());
    });
  }

  std::string show(const Operator& op) const {
    const auto word = [](const std::string& text) { return is_keyword(text) ? in_quotes(text) : identifier(text); };
    return str(op.domain.empty() ? "" : word(op.domain) + "::", word(op.name),
               function_.opset(op.domain) == op.version ? "" : str("^", op.version));
  }

  void print_value(const AttributeValue& value) {
    const auto each = [&](const char* kind, const auto& items) {
      print_list(items.empty() ? kind : "[", items, "]", [&](const auto& item) { print_value(item); });
    };
    visit(
        value, [&](const std::int64_t& integer) { put(integer); }, [&](const float& real) { put(show_real(real)); },
        [&](const std::string& text) { put(in_quotes(text)); }, [&](const Tensor& tensor) { put(show(tensor)); },
        [&](const Type& type) { put("type ", types_.show(type)); },
        [&](const RegionId& region) {
          put("region");
          print_region(region, [] {});
        },
        [&](const Ints& integers) { each("[", integers); },
        [&](const std::vector<float>& reals) { each("floats[", reals); },
        [&](const std::vector<std::string>& texts) { each("strings[", texts); },
        [&](const std::vector<RegionId>& regions) { each("regions[", regions); },
        [&](const AttributeReference& reference) {
          put("$", identifier(reference.name), reference.kind.empty() ? "" : ':' + identifier(reference.kind));
        },
        [&](const OpaqueAttribute& opaque) { put("opaque ", in_quotes(opaque.bytes)); });
  }

  void print_attributes(const char* open, const Attributes& attributes, const char* close) {
    print_list(open, attributes.items(), close, [&](const Attribute& attribute) {
      put(identifier(attribute.name), "=");
      print_value(attribute.value);
    });
  }

  void print_operand(NodeId id) {
    id&& is_leaf(module_[id]) && absorbed_.contains(id) ? print_expression(id) : put(id ? name(id) : "_");
  }

  void print_operands(Span<NodeId> operands) {
    print_list("(", operands, ")", [&](NodeId id) { print_operand(id); });
  }

  template <class Kind>
  void print_call(const Kind& call, Span<NodeId> arguments) {
    if (!call.attributes.items().empty()) print_attributes("<", call.attributes, ">");
    if (!call.type_arguments.is_any()) put("[", types_.show(fields_of(call.type_arguments)), "]");
    print_operands(arguments);
  }

  void print_expression(NodeId id) {
    const NodeIds operands = module_.operands(id);
    const auto print_first = [&](const char* prefix) {
      put(prefix);
      print_operand(module_.operand(id, 0));
    };
    visit(
        module_[id], [&](const Constant& constant) { put(show(constant.value)); },
        [&](const ShapeLiteral& shape) { put("shape(", types_.show(shape.dims), ")"); },
        [&](const Scalar& scalar) {
          const auto* real = std::get_if<double>(&scalar.value);
          put("scalar", scalar.dtype == DType::i64 ? "" : str("<", scalar.dtype, ">"), "(",
              real != nullptr ? show_real(DType::f64, std::bit_cast<std::uint64_t>(*real))
                              : types_.show(std::get<Dim>(scalar.value)),
              ")");
        },
        [&](const Global& global) { put(show_global(module_[global.function])); },
        [&](const External& external) {
          put("extern(", in_quotes(external.symbol), ", ", types_.show(external.type), ")");
        },
        [&](const OperatorValue& value) { put("operator(", show(*value.op), ")"); },
        [&](const Tuple&) { print_operands(operands); },
        [&](const Projection& projection) {
          print_first("");
          put("[", projection.index, "]");
        },
        [&](const MatchCast& cast) {
          print_first("match_cast(");
          put(", ", types_.show(cast.target), ")");
        },
        [&](const Call& call) {
          put(show(*call.op));
          print_call(call, operands);
        },
        [&](const Apply& apply) {
          print_first("");
          print_call(apply, Span<NodeId>(operands).subspan(1));
        },
        [&](const If& branch) {
          print_first("if ");
          print_block(branch.then_region);
          put(" else");
          print_block(branch.else_region);
        },
        [&](const Lambda& lambda) {
          put(flags(lambda), "fn");
          print_region(lambda.body, [&] { print_result_type(module_[id].type); });
        },
        [&](const auto&) { print_first(""); });
  }

  const Module& module_;
  const Function& function_;
  Appendix* appendix_;
  std::string& out_;
  std::size_t depth_ = 0;
  TypePrinter types_;
  UniqueNames unique_;
  HashMap<NodeId, std::string> names_;
  // The nodes that are written as part of another.
  HashSet<NodeId> absorbed_;
};

}  // namespace pleat::detail
