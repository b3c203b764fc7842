// What a model says beyond its program, such as node names and metadata, as the notes of the text format.
#pragma once

#include "pleat/onnx/write_type.hpp"
#include "pleat/text/parse.hpp"

namespace pleat::onnx::detail {

// How one sort of record becomes notes. A field that is neither held by the IR nor named goes into the note `raw`.
struct NoteScheme {
  struct Named {
    std::uint32_t number;
    std::string_view key;
    bool is_integer = false;
  };

  std::vector<std::uint32_t> held;
  std::vector<Named> named;
  // Each of its entries becomes a note `meta.KEY`.
  std::uint32_t metadata = 0;
};

inline constexpr std::string_view metadata_prefix = "meta.";

inline const NoteScheme& scheme_of(wire::Kind kind) {
  namespace f = wire::function;
  namespace g = wire::graph;
  namespace m = wire::model;
  namespace n = wire::node;
  namespace t = wire::tensor;
  namespace v = wire::value_info;
  static const NoteScheme model{{m::graph, m::opset_import, m::functions},
                                {{m::ir_version, "ir_version", true},
                                 {m::producer_name, "producer"},
                                 {m::producer_version, "producer_version"},
                                 {m::domain, "domain"},
                                 {m::model_version, "version", true},
                                 {m::doc_string, "doc"}},
                                m::metadata_props};
  static const NoteScheme graph{{g::node, g::initializer, g::input, g::output, g::value_info, g::sparse_initializer},
                                {{g::name, "name"}, {g::doc_string, "doc"}},
                                g::metadata_props};
  static const NoteScheme function{{f::name, f::input, f::output, f::node, f::opset_import, f::domain,
                                    f::attribute_proto, f::value_info, f::overload},
                                   {{f::attribute, "attribute"}, {f::doc_string, "doc"}},
                                   f::metadata_props};
  static const NoteScheme node{{n::input, n::output, n::op_type, n::attribute, n::domain, n::overload},
                               {{n::name, "name"}, {n::doc_string, "doc"}},
                               n::metadata_props};
  static const NoteScheme tensor{
      {t::dims, t::data_type, t::float_data, t::int32_data, t::string_data, t::int64_data, t::name, t::raw_data,
       t::double_data, t::uint64_data, t::external_data, t::data_location},
      {{t::doc_string, "doc"}},
      t::metadata_props};
  static const NoteScheme value{{v::name, v::type}, {{v::doc_string, "doc"}}, v::metadata_props};
  switch (kind) {
    case wire::Kind::model: return model;
    case wire::Kind::graph: return graph;
    case wire::Kind::function: return function;
    case wire::Kind::node: return node;
    case wire::Kind::tensor: return tensor;
    default: return value;
  }
}

// The TypeProto for the text of a type; nothing if a file cannot say that type.
inline std::optional<std::string> encode_type_text(Context& context, std::string_view text) {
  const Result<Type> type = parse_type(context, text);
  return type ? std::optional(encode_type(*type).bytes()) : std::nullopt;
}

}  // namespace pleat::onnx::detail
