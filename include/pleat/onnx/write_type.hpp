// Type to TypeProto and ValueInfoProto.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/onnx/message.hpp"
#include "pleat/onnx/read_type.hpp"

namespace pleat::onnx::detail {

// A TypeProto, with each dim that is neither a literal nor a symbol unknown.
inline Message encode_type(Type type) {
  Message inner;
  std::uint32_t number = wire::type::tensor;
  if (const auto* sequence = type.as<SequenceType>()) {
    number = wire::type::sequence;
    inner.add_message(wire::type::element, encode_type(sequence->element));
  } else if (const auto* optional = type.as<OptionalType>()) {
    number = wire::type::optional;
    inner.add_message(wire::type::element, encode_type(optional->element));
  } else {
    inner.add_integer(wire::type::element, static_cast<std::int64_t>(type.dtype()));
    Message shape;
    for (const Dim dim : type.dims()) {
      Message dimension;
      if (dim.literal()) dimension.add_integer(wire::type::dim_value, dim.offset());
      if (dim.symbol() != nullptr) dimension.add_text(wire::type::dim_param, dim.symbol()->name);
      shape.add_message(wire::type::dim, dimension);
    }
    if (type.has_rank()) inner.add_message(wire::type::shape, shape);
  }
  Message out;
  out.add_message(number, inner);
  return out;
}

class TypeWriter {
 public:
  // The symbols of `main`'s parameters are the only ones whose names mean something in a file.
  TypeWriter(const Module& module, FunctionId main) : types_(module.context().types()) {
    if (!main) return;
    bound_sizes_.insert(module[main].bound_sizes.begin(), module[main].bound_sizes.end());
    for (const NodeId parameter : module.parameters(module[main].body)) {
      for_each_symbol(module[parameter].type, [&](const Atom& symbol) {
        if (!symbol.name.empty()) symbols_.emplace(symbol.name, symbol.alone);
      });
    }
  }

  // As much of `type` as a file can say; Any if that is nothing.
  Type expressible(Type type) {
    if (const auto found = expressible_.find(type); found != expressible_.end()) return found->second;
    const Type reduced = visit(
        type,
        [&](const TensorType& tensor) {
          if (tensor.dtype == DType::unknown) return Type();
          return map_dims(types_, types_.like(type), [&](Dim dim) {
            return dim.literal() || (dim.symbol() != nullptr && named(dim.symbol()->name) == dim) ? dim : Dim();
          });
        },
        [&](const SequenceType& sequence) { return wrapped(sequence); },
        [&](const OptionalType& optional) { return wrapped(optional); }, [](const auto&) { return Type(); });
    return expressible_[type] = reduced;
  }

  // The type in a ValueInfoProto, with the names that are not those of input dims unknown.
  Type declared(std::string_view value_info) {
    const std::string_view message = wire::find(value_info, wire::value_info::type);
    const auto [entry, is_new] = declared_.try_emplace(message);
    if (is_new) entry->second = read_type(types_, message, [&](std::string_view name) { return named(name); });
    return entry->second;
  }

  // `type` must be expressible.
  const Message& encode(Type type) {
    if (const auto found = encoded_.find(type); found != encoded_.end()) return *found->second;
    return *(encoded_[type] = &messages_.emplace_back(encode_type(type)));
  }

  // A TypeProto with each dim whose name has been bound replaced by its size.
  std::string with_bound_sizes(std::string_view type) const {
    using wire::type::dim, wire::type::shape, wire::type::tensor;
    return bound_sizes_.empty() ? std::string(type) : with_bound_sizes(type, {tensor, shape, dim}).bytes();
  }

  // Adds a ValueInfoProto: `record` under `name`, with `type` in place of its own unless that is Any.
  void add_value_info(Message& out, std::uint32_t number, std::string_view name, std::string_view record, Type type) {
    scratch_.clear();
    scratch_.add_text(wire::value_info::name, name);
    if (!type.is_any()) scratch_.add_message(wire::value_info::type, encode(type));
    wire::for_each(record, [&](const wire::Field& field) {
      if (field.number == wire::value_info::name || (field.number == wire::value_info::type && !type.is_any())) return;
      const bool may_change = field.number == wire::value_info::type && !bound_sizes_.empty();
      may_change ? scratch_.add_text(field.number, with_bound_sizes(field.bytes)) : scratch_.append(field.encoded);
    });
    out.add_message(number, scratch_);
  }

 private:
  Dim named(std::string_view name) const {
    return symbols_.contains(name) ? symbols_.at(name) : bound_sizes_.contains(name) ? bound_sizes_.at(name) : Dim();
  }

  template <class Wrapper>
  Type wrapped(const Wrapper& wrapper) {
    const Type element = expressible(wrapper.element);
    return element.is_any() ? Type() : types_.get(Wrapper{element});
  }

  // `path` holds the numbers of the fields that lead from `message` to a dim.
  Message with_bound_sizes(std::string_view message, Span<std::uint32_t> path) const {
    Message out;
    wire::for_each(message, [&](const wire::Field& field) {
      if (!path.empty() && field.is_message(path.front())) {
        out.add_message(field.number, with_bound_sizes(field.bytes, path.subspan(1)));
      } else if (path.empty() && field.is_message(wire::type::dim_param) && bound_sizes_.contains(field.bytes)) {
        out.add_integer(wire::type::dim_value, bound_sizes_.at(field.bytes));
      } else {
        out.append(field.encoded);
      }
    });
    return out;
  }

  TypeTable& types_;
  HashMap<std::string_view, Dim> symbols_;
  HashMap<std::string_view, std::int64_t> bound_sizes_;
  HashMap<Type, Type> expressible_;
  HashMap<std::string_view, Type> declared_;
  HashMap<Type, const Message*> encoded_;
  std::deque<Message> messages_;
  Message scratch_;
};

}  // namespace pleat::onnx::detail
