// Dims, types and tensors as readable text.
#pragma once

#include "pleat/ir/type.hpp"

namespace pleat {
namespace detail {

// A name as it is if it is a plain word, and else in quotes.
inline std::string identifier(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  const auto is_plain = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '.'; };
  return !name.empty() && is_letter(name.front()) && std::ranges::all_of(name, is_plain) ? std::string(name)
                                                                                         : in_quotes(name);
}

template <class T>
std::string show_real(T value) {
  const std::string text = str(value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

class UniqueNames {
 public:
  std::string fresh(std::string_view hint) {
    std::string name(hint);
    while (name.empty() || !taken_.insert(name).second) name = str(hint, "_", ++counter_);
    return identifier(name);
  }

 private:
  HashSet<std::string> taken_;
  std::size_t counter_ = 0;
};

// Shows distinct symbols under distinct names.
class TypePrinter {
 public:
  std::string show(Dim dim) {
    if (!dim.is_known()) return "?";
    std::string text;
    for (const Term& term : terms_of(dim)) {
      const std::string factors = joined(term.factors, "*", [&](const Atom* atom) { return show(*atom); });
      const bool is_unit = !factors.empty() && (term.coefficient == 1 || term.coefficient == -1);
      if (!text.empty() && term.coefficient > 0) text += '+';
      text += is_unit ? (term.coefficient < 0 ? "-" : "") : str(term.coefficient, factors.empty() ? "" : "*");
      text += factors;
    }
    return text.empty() ? "0" : text;
  }

  std::string show(Span<Dim> dims) {
    return joined(dims, ",", [&](Dim dim) { return show(dim); });
  }

  std::string show(Type type) {
    const auto shape = [&](const std::optional<Dims>& dims) { return str("[", dims ? show(*dims) : "*", "]"); };
    const auto all = [&](const std::vector<Type>& types) {
      return str("(", joined(types, ", ", [&](Type each) { return show(each); }), ")");
    };
    const auto note = [&](std::string_view word, Dim dim) { return dim.is_known() ? str(word, show(dim)) : ""; };
    return visit(
        type, [](const AnyType&) { return std::string("Any"); },
        [&](const PrimType& prim) { return str("Prim(", prim.dtype, note("=", prim.value), ")"); },
        [&](const ShapeType& value) {
          const std::string dims = shape(value.dims);
          return str("Shape", dims, note(" as ", value.variable));
        },
        [&](const TensorType& tensor) {
          std::string text = str(tensor.dtype, shape(tensor.dims));
          if (tensor.elements) text += str("{", show(*tensor.elements), "}");
          return text + note(" shaped ", tensor.shape_variable) + placement(tensor);
        },
        [&](const TupleType& tuple) { return all(tuple.fields); },
        [&](const SequenceType& sequence) { return str("Sequence(", show(sequence.element), ")"); },
        [&](const OptionalType& optional) { return str("Optional(", show(optional.element), ")"); },
        [&](const FunctionType& function) {
          const std::string parameters = function.parameters ? all(*function.parameters) : "(*)";
          return str(function.pure ? "" : "impure ", parameters, "->",
                     function.rule != nullptr ? "rule" : show(function.result));
        });
  }

 private:
  std::string show(const Atom& atom) {
    if (atom.kind == AtomKind::symbol) {
      if (!symbols_.contains(&atom)) symbols_[&atom] = names_.fresh(atom.name);
      return symbols_[&atom];
    }
    constexpr std::array functions{"", "floordiv", "mod", "min", "max", "broadcast"};
    return str(functions[static_cast<std::size_t>(atom.kind)], "(", show(Span<Dim>{atom.left, atom.right}), ")");
  }

  static std::string placement(const TensorType& tensor) {
    std::string text;
    if (const auto& device = tensor.device) {
      text += str(" on(", in_quotes(device->target), ",", device->id, ",", in_quotes(device->memory_scope), ")");
    }
    if (const auto& spread = tensor.distribution) {
      const auto axis = [](std::optional<std::int64_t> sharded) { return sharded ? str("S", *sharded) : "R"; };
      text += str(" over([", joined(spread->mesh_shape), "],[", joined(spread->device_ids), "],[",
                  joined(spread->placement, ",", axis), "])");
    }
    return text;
  }

  UniqueNames names_;
  HashMap<const Atom*, std::string> symbols_;
};

inline std::string show_elements(const Tensor& tensor) {
  if (const auto integers = to_ints(tensor)) return joined(*integers);
  const Tensor dense = tensor.dense();
  const auto show_complex = [](auto value) {
    return str("(", show_real(value.real()), ",", show_real(value.imag()), ")");
  };
  switch (dense.dtype()) {
    case DType::string: return joined(dense.values<std::string>(), ",", in_quotes);
    case DType::u64: return joined(dense.values<std::uint64_t>());
    case DType::f32: return joined(dense.values<float>(), ",", show_real<float>);
    case DType::f64: return joined(dense.values<double>(), ",", show_real<double>);
    case DType::c64: return joined(dense.values<std::complex<float>>(), ",", show_complex);
    case DType::c128: return joined(dense.values<std::complex<double>>(), ",", show_complex);
    default: break;
  }
  // Narrow floats are shown by their bits, which needs no kernel.
  return "bits " + (element_size(dense.dtype()) == 2 ? joined(dense.values<std::uint16_t>())
                                                     : joined(dense.values<std::uint8_t>()));
}

}  // namespace detail

/// A dim as text, such as `2*n+1`.
inline std::string to_string(Dim dim) { return detail::TypePrinter().show(dim); }

/// A type as text, such as `f32[n,4]`.
inline std::string to_string(Type type) { return detail::TypePrinter().show(type); }

/// A tensor as text, such as `f32[2]{1.0,2.5}`. The elements of a large one are left out.
inline std::string to_string(const Tensor& tensor) {
  const bool shown = tensor.is_readable() && tensor.count() <= limits::tracked_elements;
  return str(tensor.dtype(), "[", joined(tensor.shape()), "]{", shown ? detail::show_elements(tensor) : "...", "}");
}

}  // namespace pleat
