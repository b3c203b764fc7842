// Dims and types as text.
#pragma once

#include "pleat/ir/spelling.hpp"

namespace pleat {
namespace detail {

// Tells things with one name apart, as `x`, `x'1` and so on. Those without a name are numbered.
class UniqueNames {
 public:
  std::string fresh(std::string_view hint) {
    const std::size_t earlier = counts_[hint]++;
    if (hint.empty()) return str(earlier + 1);
    return earlier == 0 ? identifier(hint) : str(identifier(hint), '\'', earlier);
  }

 private:
  HashMap<std::string_view, std::size_t> counts_;
};

// Shows distinct symbols under distinct names, and unusual bounds at a symbol's first mention in each scope.
class TypePrinter {
 public:
  // Set once a type has had a result rule, which no text can state.
  bool met_rule = false;

  auto scope() {
    return ScopeGuard(order_, [this](const Atom* symbol) { mentioned_.erase(symbol); });
  }

  std::string show(Dim dim, Bounds usual = size_bounds) {
    if (!dim.is_known()) return "?";
    if (dim.literal()) return str(dim.offset());
    if (dim.symbol() != nullptr) return show_symbol(*dim.symbol(), usual);
    std::string text;
    for (const Term& term : terms_of(dim)) {
      const std::string factors = joined(term.factors, "*", [&](const Atom* atom) { return show(*atom); });
      const bool is_unit = !factors.empty() && (term.coefficient == 1 || term.coefficient == -1);
      if (!text.empty() && term.coefficient > 0) text += '+';
      text += is_unit ? (term.coefficient < 0 ? "-" : "") : str(term.coefficient, factors.empty() ? "" : "*");
      text += factors;
    }
    return text;
  }

  std::string show(Span<Dim> dims) {
    return joined(dims, ",", [&](Dim dim) { return show(dim); });
  }

  std::string show(Span<Type> types) {
    return joined(types, ", ", [&](Type each) { return show(each); });
  }

  std::string show(Type type) {
    const auto shape = [&](const std::optional<Dims>& dims) { return str("[", dims ? show(*dims) : "*", "]"); };
    const auto note = [&](const char* word, Dim dim) { return dim.is_known() ? word + show(dim) : ""; };
    return visit(
        type, [](const AnyType&) { return std::string("Any"); },
        [&](const PrimType& prim) {
          return str("Prim(", prim.dtype, prim.value.is_known() ? '=' + show(prim.value, {}) : "", ")");
        },
        [&](const ShapeType& value) {
          const std::string dims = shape(value.dims);
          return str("Shape", dims, note(" as ", value.variable));
        },
        [&](const TensorType& tensor) {
          std::string text = str(tensor.dtype, shape(tensor.dims));
          if (tensor.elements) text += str("<", show(*tensor.elements), ">");
          return text + note(" shaped ", tensor.shape_variable) + placement(tensor);
        },
        [&](const TupleType& tuple) { return str("(", show(tuple.fields), ")"); },
        [&](const SequenceType& sequence) { return str("Sequence(", show(sequence.element), ")"); },
        [&](const OptionalType& optional) { return str("Optional(", show(optional.element), ")"); },
        [&](const FunctionType& function) {
          const auto own = scope();
          const std::string parameters = function.parameters ? show(*function.parameters) : "*";
          met_rule |= function.rule != nullptr && function.rule != stated_result;
          const std::string result = function.rule == nullptr         ? show(function.result)
                                     : function.rule == stated_result ? "stated"
                                                                      : "rule";
          return str(function.pure ? "(" : "impure (", parameters, ") -> ", result);
        });
  }

 private:
  std::string show(const Atom& atom) {
    if (atom.kind == AtomKind::symbol) return show_symbol(atom, size_bounds);
    return str(atom_names[static_cast<std::size_t>(atom.kind)], "(", show(Span<Dim>{atom.left, atom.right}), ")");
  }

  std::string show_symbol(const Atom& symbol, Bounds usual) {
    const auto [entry, is_new] = symbols_.try_emplace(&symbol);
    if (is_new) entry->second = (symbol.name.empty() ? "?" : "") + names_.fresh(symbol.name);
    if (!mentioned_.insert(&symbol).second) return entry->second;
    order_.push_back(&symbol);
    const auto [low, high] = symbol.bounds;
    if (low == usual.low && high == usual.high) return entry->second;
    return str(entry->second, "<", low > INT64_MIN ? str(low) : "", ":", high < INT64_MAX ? str(high) : "", ">");
  }

  static std::string placement(const TensorType& tensor) {
    std::string text;
    if (const auto& device = tensor.device) {
      text += str(" on(", in_quotes(device->target), ",", device->id, ",", in_quotes(device->memory_scope), ")");
    }
    if (const auto& spread = tensor.distribution) {
      const auto axis = [](std::optional<std::int64_t> sharded) { return sharded ? str(*sharded) : "_"; };
      text += str(" over([", joined(spread->mesh_shape), "],[", joined(spread->device_ids), "],[",
                  joined(spread->placement, ",", axis), "])");
    }
    return text;
  }

  UniqueNames names_;
  HashMap<const Atom*, std::string> symbols_;
  HashSet<const Atom*> mentioned_;
  std::vector<const Atom*> order_;
};

}  // namespace detail

/// A dim as text, such as `2*n+1`.
inline std::string to_string(Dim dim) { return detail::TypePrinter().show(dim); }

/// A type as text, such as `f32[n,4]`.
inline std::string to_string(Type type) { return detail::TypePrinter().show(type); }

}  // namespace pleat
