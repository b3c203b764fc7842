// AttributeProto to Attribute.
#pragma once

#include "pleat/onnx/read_tensor.hpp"
#include "pleat/onnx/read_type.hpp"

namespace pleat::onnx::detail {

// The number of the field that holds an attribute's value; 0 for a kind that the IR does not look into.
inline std::uint32_t value_field(std::string_view message) {
  namespace a = wire::attribute;
  std::int64_t declared = 0;
  std::uint32_t present = 0;
  bool is_reference = false;
  wire::for_each(message, [&](const wire::Field& field) {
    if (field.is_integer(a::type)) declared = field.integer;
    const bool is_value = (field.number >= a::f && field.number <= a::graphs) || field.number == a::tp;
    // Graphs are written anew and first, so their place must not decide.
    if (is_value && present != a::g && present != a::graphs) present = field.number;
    is_reference |= field.is_message(a::ref_attr_name) && !field.bytes.empty();
  });
  if (is_reference) return a::ref_attr_name;
  if (declared == a::type_proto_kind) return a::tp;
  if (declared == 0) return present;
  return declared > 0 && declared < a::graphs ? static_cast<std::uint32_t>(declared) + 1 : 0;
}

inline std::string_view declared_kind(std::string_view message) {
  std::size_t kind = 0;
  wire::for_each(message, [&](const wire::Field& field) {
    if (field.is_integer(wire::attribute::type)) kind = to_index(field.integer);
  });
  return kind < wire::attribute::kind_names.size() ? wire::attribute::kind_names[kind] : "";
}

// `read_graph(std::string_view graph, OriginId attribute)` makes a region; null leaves graphs opaque.
using GraphReader = std::function<RegionId(std::string_view, OriginId)>;

inline Attribute read_attribute(Module& module, const TensorReader& tensors, std::string_view message,
                                const GraphReader& read_graph) {
  namespace a = wire::attribute;
  const OriginId origin = wire::add_record(module, wire::Kind::attribute, message);
  const std::uint32_t number = value_field(message);
  Ints integers;
  std::vector<float> reals;
  SmallVector<std::string_view> parts;
  bool has_unread_parts = false;
  wire::for_each(message, [&](const wire::Field& field) {
    const wire::Kind nested = wire::nested_kind(wire::Kind::attribute, field);
    has_unread_parts |= nested != wire::Kind::other && (field.number != number || (number == a::t && !parts.empty()));
    // The values that such a graph reads would look unused.
    if (field.number != number && nested == wire::Kind::graph && !field.bytes.empty()) {
      fail("the attribute ", in_quotes(wire::find(message, a::name)), " holds a graph, but is of another type");
    }
    if (field.number != number) return;
    if (number == a::i || number == a::ints) {
      wire::for_each_integer(field, [&](std::int64_t value) { integers.push_back(value); });
    } else if (number == a::f || number == a::floats) {
      for (std::size_t at = 0; at + sizeof(float) <= field.bytes.size(); at += sizeof(float)) {
        std::memcpy(&reals.emplace_back(), field.bytes.data() + at, sizeof(float));
      }
    } else if (field.is_message(number)) {
      parts.push_back(field.bytes);
    }
  });
  // They are written again.
  if (has_unread_parts) tensors.check_all(wire::Kind::attribute, message);
  // Writers may leave out a value that is zero or empty.
  const std::string_view last = parts.empty() ? std::string_view() : parts.back();
  const auto value = [&]() -> AttributeValue {
    switch (number) {
      case a::f: return reals.empty() ? 0.0F : reals.back();
      case a::i: return integers.empty() ? 0 : integers.back();
      case a::s: return std::string(last);
      case a::t: return tensors.read(last).tensor;
      case a::floats: return reals;
      case a::ints: return integers;
      case a::strings: return to<std::vector<std::string>>(parts);
      case a::ref_attr_name: return AttributeReference{std::string(last), std::string(declared_kind(message))};
      default: break;
    }
    const auto unnamed = [](std::string_view) { return Dim(); };
    if (const Type type = number == a::tp ? read_type(module.context().types(), last, unnamed) : Type(); !type.is_any())
      return type;
    if (read_graph && number == a::g) return read_graph(last, origin);
    if (read_graph && number == a::graphs) {
      std::vector<RegionId> regions;
      for (const std::string_view graph : parts) regions.push_back(read_graph(graph, origin));
      return regions;
    }
    tensors.check_all(wire::Kind::attribute, message);
    return OpaqueAttribute{std::string(message)};
  };
  return {std::string(wire::find(message, a::name)), value(), origin};
}

}  // namespace pleat::onnx::detail
