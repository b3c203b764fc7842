// The fields of ONNX's protobuf messages, and reading them in place.
#pragma once

#include <protozero/pbf_reader.hpp>

#include "pleat/ir/queries.hpp"

namespace pleat::onnx::wire {

// Field numbers, from onnx.proto.
namespace model {
enum : std::uint8_t {
  ir_version = 1,
  producer_name = 2,
  producer_version = 3,
  domain = 4,
  model_version = 5,
  doc_string = 6,
  graph = 7,
  opset_import = 8,
  metadata_props = 14,
  training_info = 20,
  functions = 25
};
}
namespace opset {
enum : std::uint8_t { domain = 1, version = 2 };
}
namespace graph {
enum : std::uint8_t {
  node = 1,
  name = 2,
  initializer = 5,
  doc_string = 10,
  input = 11,
  output = 12,
  value_info = 13,
  quantization_annotation = 14,
  sparse_initializer = 15,
  metadata_props = 16,
};
}
namespace function {
enum : std::uint8_t {
  name = 1,
  input = 4,
  output = 5,
  attribute = 6,
  node = 7,
  doc_string = 8,
  opset_import = 9,
  domain = 10,
  attribute_proto = 11,
  value_info = 12,
  overload = 13,
  metadata_props = 14,
};
}
namespace node {
enum : std::uint8_t {
  input = 1,
  output = 2,
  name = 3,
  op_type = 4,
  attribute = 5,
  doc_string = 6,
  domain = 7,
  overload = 8,
  metadata_props = 9,
  device_configurations = 10,
};
}
namespace attribute {
enum : std::uint8_t {
  name = 1,
  f = 2,
  i = 3,
  s = 4,
  t = 5,
  g = 6,
  floats = 7,
  ints = 8,
  strings = 9,
  tensors = 10,
  graphs = 11,
  tp = 14,
  type = 20,
  ref_attr_name = 21,
  sparse_tensor = 22,
  sparse_tensors = 23,
};
// For the first ten kinds, the number of the value's field is that of its `AttributeType` plus one.
inline constexpr std::int64_t type_proto_kind = 13;
// The names that references have for each `AttributeType`.
inline constexpr std::array<std::string_view, 15> kind_names{"",        "float",  "int",     "string",  "tensor",
                                                             "region",  "floats", "ints",    "strings", "tensors",
                                                             "regions", "sparse", "sparses", "type",    "types"};
}  // namespace attribute
namespace tensor {
enum : std::uint8_t {
  dims = 1,
  data_type = 2,
  segment = 3,
  float_data = 4,
  int32_data = 5,
  string_data = 6,
  int64_data = 7,
  name = 8,
  raw_data = 9,
  double_data = 10,
  uint64_data = 11,
  doc_string = 12,
  external_data = 13,
  data_location = 14,
  metadata_props = 16,
};
}
namespace sparse {
enum : std::uint8_t { values = 1, indices = 2, dims = 3 };
}
namespace value_info {
enum : std::uint8_t { name = 1, type = 2, doc_string = 3, metadata_props = 4 };
}
namespace type {
enum : std::uint8_t { tensor = 1, sequence = 4, optional = 9 };
// Within each of those, within a shape, and within a dimension.
enum : std::uint8_t { element = 1, shape = 2, dim = 1, dim_value = 1, dim_param = 2 };
}  // namespace type
namespace entry {
enum : std::uint8_t { key = 1, value = 2 };
}

/// The sorts of `Record` that an ONNX file has.
enum class Kind : std::uint8_t {
  other,
  model,
  graph,
  function,
  node,
  attribute,
  tensor,
  sparse,
  training,
  input,
  value_info
};

/// One field of a message.
struct Field {
  std::uint32_t number = 0;
  protozero::pbf_wire_type type = protozero::pbf_wire_type::varint;
  /// The value of a varint.
  std::int64_t integer = 0;
  /// The content of any other field.
  std::string_view bytes;
  /// The whole field, with its tag.
  std::string_view encoded;

  /// True if it is field `wanted` and holds text or a message.
  bool is_message(std::uint32_t wanted) const {
    return number == wanted && type == protozero::pbf_wire_type::length_delimited;
  }
  /// True if it is field `wanted` and holds one integer.
  bool is_integer(std::uint32_t wanted) const { return number == wanted && type == protozero::pbf_wire_type::varint; }
};

/// Calls `action(const Field&)` for each field of a message. Damaged bytes throw a `protozero::exception`.
template <class Action>
void for_each(std::string_view message, Action action) {
  protozero::pbf_reader reader(message.data(), message.size());
  for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
    Field field{reader.tag(), reader.wire_type(), 0, {}, {}};
    if (field.type == protozero::pbf_wire_type::varint) {
      field.integer = reader.get_int64();
    } else if (field.type == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.bytes = {view.data(), view.size()};
    } else {
      const char* content = reader.data().data();
      reader.skip();
      field.bytes = {content, reader.data().data()};
    }
    field.encoded = {start, reader.data().data()};
    action(std::as_const(field));
  }
}

/// Asks for the start of a message that is about to be read. Finding each field would else wait for the one before.
inline void prefetch(std::string_view message) {
  for (std::size_t at = 0; at < std::min<std::size_t>(message.size(), 2048); at += 64)
    pleat::detail::fetch_ahead(&message[at]);
}

/// The content of the last field `number` of a message; empty if there is none.
inline std::string_view find(std::string_view message, std::uint32_t number) {
  std::string_view found;
  for_each(message, [&](const Field& field) {
    if (field.is_message(number)) found = field.bytes;
  });
  return found;
}

/// Calls `action(std::int64_t)` for each value of a repeated integer field, packed or not.
template <class Action>
void for_each_integer(const Field& field, Action action) {
  if (field.type == protozero::pbf_wire_type::varint) return action(field.integer);
  const char* const end = field.bytes.data() + field.bytes.size();
  for (const char* next = field.bytes.data(); next != end;) {
    action(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
  }
}

/// What a field of a message holds, where that is a tensor or can contain one.
inline Kind nested_kind(Kind parent, const Field& field) {
  const auto either = [&](std::uint32_t a, std::uint32_t b) { return field.is_message(a) || field.is_message(b); };
  switch (parent) {
    case Kind::graph:
      if (field.is_message(graph::node)) return Kind::node;
      if (field.is_message(graph::initializer)) return Kind::tensor;
      return field.is_message(graph::sparse_initializer) ? Kind::sparse : Kind::other;
    case Kind::node: return field.is_message(node::attribute) ? Kind::attribute : Kind::other;
    case Kind::attribute:
      if (either(attribute::t, attribute::tensors)) return Kind::tensor;
      if (either(attribute::g, attribute::graphs)) return Kind::graph;
      return either(attribute::sparse_tensor, attribute::sparse_tensors) ? Kind::sparse : Kind::other;
    case Kind::sparse: return either(sparse::values, sparse::indices) ? Kind::tensor : Kind::other;
    case Kind::training: return either(1, 2) ? Kind::graph : Kind::other;
    default: return Kind::other;
  }
}

/// Raises an error if `depth` is past the limit on nesting.
inline void check_depth(int depth) {
  if (depth > limits::nesting) fail("subgraphs or types are nested more than ", limits::nesting, " deep");
}

/// Calls `action(std::string_view)` for each TensorProto within a message.
template <class Action>
void for_each_tensor(Kind kind, std::string_view message, Action&& action, int depth = 0) {
  if (kind == Kind::tensor) return action(message);
  check_depth(depth);
  for_each(message, [&](const Field& field) {
    const Kind inner = nested_kind(kind, field);
    if (inner != Kind::other) for_each_tensor(inner, field.bytes, action, depth + (inner == Kind::graph ? 1 : 0));
  });
}

/// Stores a record as an origin.
inline OriginId add_record(Module& module, Kind kind, std::string_view bytes) {
  return module.add_origin(Record{bytes, static_cast<std::uint32_t>(kind)});
}

/// The bytes of an origin that is a record of this kind.
inline std::optional<std::string_view> record_of(const Module& module, OriginId origin, Kind kind) {
  const auto* record = origin ? std::get_if<Record>(&module[origin]) : nullptr;
  if (record == nullptr || record->kind != static_cast<std::uint32_t>(kind)) return std::nullopt;
  return record->bytes;
}

}  // namespace pleat::onnx::wire
