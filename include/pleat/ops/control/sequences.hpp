// Operators that make, change and read sequences. A sequence whose elements are known is taken apart.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/ops/control/values.hpp"

namespace pleat::onnx {

/// The type of a sequence's elements; Any if that is not known.
inline Type element_of(Type sequence) {
  return sequence.as<SequenceType>() != nullptr ? sequence.as<SequenceType>()->element : Type();
}

/// The type of a sequence whose elements have the element type and shape of `element`.
inline Type sequence_of(Inference& in, Type element) { return in.types().get(SequenceType{in.types().like(element)}); }

/// A sequence with no elements.
struct SequenceEmpty {
  static constexpr Signature signature{.name = "SequenceEmpty", .versions = since(11), .inputs = {0}};
  std::int64_t dtype = 1;
  static constexpr auto fields(auto list) { return list(field("dtype", &SequenceEmpty::dtype)); }

  Type infer(Inference& in) const { return sequence_of(in, in.types().tensor(dtype_from_number(dtype))); }

  static Result<Value> execute(const Execution& in) { return detail::make_sequence(in, {}); }
};

/// The sequence of its operands.
struct SequenceConstruct {
  static constexpr Signature signature{.name = "SequenceConstruct", .versions = since(11), .inputs = {1, variadic}};

  static Type infer(Inference& in) {
    Type element = in[0];
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (!in.has(i)) return in.invalid("operand ", i, " is missing");
      element = join(in.types(), element, in[i]);
    }
    return sequence_of(in, in.types().like(element, common_dtype(in)));
  }

  static Result<Value> execute(const Execution& in) { return detail::make_sequence(in, to<Values>(in.operands())); }
};

/// The nodes that the sequence `id` is known to hold.
inline std::optional<NodeIds> known_elements(const Module& module, NodeId id) {
  const bool known = as_call<SequenceConstruct>(module, id) || as_call<SequenceEmpty>(module, id);
  return known ? std::optional(module.operands(id)) : std::nullopt;
}

namespace detail {

// Each edit of a known list copies it, so a long chain of edits is followed only so far.
inline std::optional<NodeIds> editable_elements(const Site& site) {
  const bool is_short = to_signed(site.module().operand_count(site.operand(0))) < limits::edited_sequence_length;
  return is_short ? known_elements(site.module(), site.operand(0)) : std::nullopt;
}

// Where an index points among `size` elements. An insertion may also go past the last.
inline std::optional<std::size_t> place_of(std::optional<std::int64_t> index, std::size_t size, bool inserts = false) {
  return !index ? std::nullopt : inserts && *index == to_signed(size) ? size : wrap_index(*index, size);
}

inline Failure no_such_place() { return decline("the position is not an integer in range"); }

}  // namespace detail

/// A sequence with one more element; by default at the end.
struct SequenceInsert {
  static constexpr Signature signature{.name = "SequenceInsert", .versions = since(11), .inputs = {2, 3}};

  static Type infer(Inference& in) {
    return sequence_of(in, in.types().like(join(in.types(), element_of(in[0]), in[1]), in[1].dtype()));
  }

  static Result<Value> execute(const Execution& in) {
    if (detail::items_of(in[0]) == nullptr) return detail::not_a_sequence();
    Values items = *detail::items_of(in[0]);
    const auto position = detail::place_of(detail::integer_of(in[2], std::ssize(items)), items.size(), true);
    if (!position) return detail::no_such_place();
    items.insert(items.begin() + to_signed(*position), in[1]);
    return detail::make_sequence(in, std::move(items));
  }

  static NodeId simplify(Site& site) {
    auto elements = detail::editable_elements(site);
    if (!elements) return {};
    const auto index = site.operand(2) ? site.integer(site.operand(2)) : std::ssize(*elements);
    const auto position = detail::place_of(index, elements->size(), true);
    if (!position) return {};
    elements->insert(elements->begin() + *position, site.operand(1));
    return site.emit(SequenceConstruct{}, *elements);
  }
};

/// A sequence without one of its elements; by default the last.
struct SequenceErase {
  static constexpr Signature signature{.name = "SequenceErase", .versions = since(11), .inputs = {1, 2}};

  static Type infer(Inference& in) { return sequence_of(in, element_of(in[0])); }

  static Result<Value> execute(const Execution& in) {
    if (detail::items_of(in[0]) == nullptr) return detail::not_a_sequence();
    Values items = *detail::items_of(in[0]);
    const auto position = detail::place_of(detail::integer_of(in[1], -1), items.size());
    if (!position) return detail::no_such_place();
    items.erase(items.begin() + to_signed(*position));
    return detail::make_sequence(in, std::move(items));
  }

  static NodeId simplify(Site& site) {
    auto elements = detail::editable_elements(site);
    const auto index = site.operand(1) ? site.integer(site.operand(1)) : -1;
    const auto position = elements && index ? wrap_index(*index, elements->size()) : std::nullopt;
    if (!position) return {};
    elements->erase(elements->begin() + *position);
    return site.emit(SequenceConstruct{}, *elements);
  }
};

/// One element of a sequence. The position counts from the back if negative.
struct SequenceAt {
  static constexpr Signature signature{.name = "SequenceAt", .versions = since(11), .inputs = {2}};

  static Type infer(Inference& in) { return in.types().like(element_of(in[0])); }

  static Result<Value> execute(const Execution& in) {
    const Values* items = detail::items_of(in.operands().front());
    if (items == nullptr) return detail::not_a_sequence();
    const auto position = detail::place_of(detail::integer_of(in[1]), items->size());
    return position ? Result<Value>((*items)[*position]) : detail::no_such_place();
  }

  static NodeId simplify(Site& site) {
    const NodeId list = site.operand(0);
    const auto index = as_call<SequenceConstruct>(site.module(), list) ? site.integer(site.operand(1)) : std::nullopt;
    const auto position = index ? wrap_index(*index, site.module().operand_count(list)) : std::nullopt;
    return position ? same_as(site, site.module().operand(list, *position)) : NodeId();
  }
};

/// The number of elements of a sequence.
struct SequenceLength {
  static constexpr Signature signature{.name = "SequenceLength", .versions = since(11)};

  static Type infer(Inference& in) { return in.types().tensor(DType::i64, {}); }

  static Result<Value> execute(const Execution& in) {
    const Values* items = detail::items_of(in.operands().front());
    return items != nullptr ? Result<Value>(Tensor::scalar(to_signed(items->size()))) : detail::not_a_sequence();
  }

  static NodeId simplify(Site& site) {
    const auto elements = known_elements(site.module(), site.operand(0));
    return elements ? site.constant(Tensor::scalar(to_signed(elements->size()))) : NodeId();
  }
};

}  // namespace pleat::onnx
