// Attribute to AttributeProto.
#pragma once

#include "pleat/onnx/write_tensor.hpp"
#include "pleat/onnx/write_type.hpp"

namespace pleat::onnx::detail {

// Adds `attribute` as field `number` of `out`. `write_graph(RegionId)` gives a region's GraphProto.
template <class WriteGraph>
void write_attribute(Message& out, std::uint32_t number, const Module& module, const Attribute& attribute,
                     TensorWriter& tensors, TypeWriter& types, WriteGraph write_graph) {
  namespace a = wire::attribute;
  const auto record = wire::record_of(module, attribute.origin, wire::Kind::attribute);
  const AttributeValue& value = attribute.value;
  const bool has_graphs =
      std::holds_alternative<RegionId>(value) || std::holds_alternative<std::vector<RegionId>>(value);
  if (record && !has_graphs) return tensors.copy(out, number, wire::Kind::attribute, *record);

  Message message;
  message.add_text(a::name, attribute.name);
  std::uint32_t field = 0;
  const auto each = [&](std::uint32_t into, const auto& items, auto add) {
    field = into;
    for (const auto& item : items) std::invoke(add, message, into, item);
  };
  const auto add_graph = [&](Message& to, std::uint32_t into, RegionId region) {
    to.add_message(into, write_graph(region));
  };
  visit(
      value, [&](const std::int64_t& integer) { message.add_integer(field = a::i, integer); },
      [&](const float& real) { message.add_float(field = a::f, real); },
      [&](const std::string& text) { message.add_text(field = a::s, text); },
      [&](const Tensor& tensor) { message.add_message(field = a::t, tensors.encode(tensor, "")); },
      [&](const Type& type) { message.add_message(field = a::tp, types.encode(types.expressible(type))); },
      [&](const RegionId& region) { add_graph(message, field = a::g, region); },
      [&](const Ints& integers) { each(a::ints, integers, &Message::add_integer); },
      [&](const std::vector<float>& reals) { each(a::floats, reals, &Message::add_float); },
      [&](const std::vector<std::string>& texts) { each(a::strings, texts, &Message::add_text); },
      [&](const std::vector<RegionId>& regions) { each(a::graphs, regions, add_graph); },
      [&](const AttributeReference& reference) {
        const auto* found = std::ranges::find(a::kind_names, reference.kind);
        if (found == a::kind_names.end() || reference.kind.empty()) {
          fail("the reference to ", in_quotes(reference.name), " needs a kind, such as float or ints");
        }
        message.add_integer(a::type, found - a::kind_names.begin());
        message.add_text(a::ref_attr_name, reference.name);
      },
      [&](const OpaqueAttribute& opaque) {
        message.copy(opaque.bytes, [](std::uint32_t kept) { return kept != a::name; });
      });
  if (record) {
    message.copy(*record, [&](std::uint32_t kept) { return kept != a::name && kept != field; });
  } else if (field != 0) {
    message.add_integer(a::type, field == a::tp ? a::type_proto_kind : field - 1);
  }
  out.add_message(number, message);
}

}  // namespace pleat::onnx::detail
