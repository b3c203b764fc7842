// TensorProto to Tensor. Raw and external data is borrowed where it lies.
#pragma once

#include "pleat/onnx/source.hpp"

namespace pleat::onnx::detail {

// The fields of a TensorProto, with the data not yet looked at.
struct TensorRecord {
  std::string_view name;
  Ints dims;
  DType dtype = DType::unknown;
  std::optional<std::string_view> raw_data;
  bool is_external = false;
  bool is_segment = false;

  explicit TensorRecord(std::string_view message) {
    namespace t = wire::tensor;
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.number == t::dims) wire::for_each_integer(field, [&](std::int64_t size) { dims.push_back(size); });
      if (field.is_integer(t::data_type)) dtype = dtype_from_number(field.integer);
      if (field.is_message(t::name)) name = field.bytes;
      if (field.is_message(t::raw_data)) raw_data = field.bytes;
      if (field.is_integer(t::data_location)) is_external = field.integer == 1;
      is_segment |= field.is_message(t::segment);
      wire::check_metadata(field, t::metadata_props);
    });
  }
};

struct LoadedTensor {
  std::string_view name;
  Tensor tensor;
  // In the model and in its data file.
  std::int64_t stored_bytes = 0;
};

class TensorReader {
 public:
  TensorReader(Source& source, bool allow_missing_data) : source_(source), allow_missing_data_(allow_missing_data) {}

  LoadedTensor read(std::string_view message) const {
    const TensorRecord record(message);
    try {
      const Tensor tensor = decode(record, message);
      const std::size_t external = record.is_external ? source_.external_bytes(message).value_or("").size() : 0;
      return {record.name, tensor, to_signed(message.size() + external)};
    } catch (const Error& error) {
      fail("tensor ", in_quotes(record.name), ": ", error.what());
    }
  }

  // A sparse tensor is carried along and never folded.
  LoadedTensor read_sparse(std::string_view message) const {
    check_all(wire::Kind::sparse, message);
    const TensorRecord values(wire::find(message, wire::sparse::values));
    Ints dims;
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.number == wire::sparse::dims)
        wire::for_each_integer(field, [&](std::int64_t size) { dims.push_back(size); });
    });
    return {values.name, Tensor::unreadable(values.dtype, dims), std::ssize(message)};
  }

  // Opens the tensors inside a message that the IR does not look into, so that their data is written again.
  void check_all(wire::Kind kind, std::string_view message) const {
    wire::for_each_tensor(kind, message, [&](std::string_view tensor) { read(tensor); });
  }

 private:
  Tensor decode(const TensorRecord& record, std::string_view message) const {
    const auto count = element_count(record.dims);
    if (record.dims.size() > limits::rank) fail("it has more than ", limits::rank, " axes");
    if (!count) fail("the shape [", joined(record.dims), "] has a negative size or is too large");
    const bool understood = record.dtype != DType::unknown && !record.is_segment;
    const std::int64_t size = packed_size(record.dtype, *count);
    SharedBytes data{record.raw_data.value_or(""), source_.model().owner};
    if (record.is_external) {
      const Result<SharedBytes> external = source_.open(message, understood ? std::optional(size) : std::nullopt);
      if (!external && allow_missing_data_) return Tensor::unreadable(record.dtype, record.dims);
      data = *external;
    }
    if (!understood) return Tensor::unreadable(record.dtype, record.dims);
    if (record.dtype == DType::string) return decode_strings(record, message);
    if (!record.is_external && data.bytes.empty()) data = decode_numbers(record.dtype, message);
    if (std::ssize(data.bytes) != size) {
      fail("it has ", data.bytes.size(), " bytes of data, but ", record.dtype, "[", joined(record.dims), "] needs ",
           size);
    }
    return Tensor::borrow(record.dtype, record.dims, data.bytes.data(), data.owner, Tensor::Packing::packed);
  }

  static Tensor decode_strings(const TensorRecord& record, std::string_view message) {
    const auto strings = std::make_shared<std::vector<std::string>>();
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.is_message(wire::tensor::string_data)) strings->emplace_back(field.bytes);
    });
    if (std::ssize(*strings) != element_count(record.dims)) {
      fail("its ", strings->size(), " strings do not fill the shape [", joined(record.dims), "]");
    }
    return Tensor::borrow(DType::string, record.dims, strings->data(), strings);
  }

  static std::uint32_t data_field(DType dtype) {
    switch (dtype) {
      case DType::f32:
      case DType::c64: return wire::tensor::float_data;
      case DType::f64:
      case DType::c128: return wire::tensor::double_data;
      case DType::i64: return wire::tensor::int64_data;
      case DType::u32:
      case DType::u64: return wire::tensor::uint64_data;
      default: return wire::tensor::int32_data;
    }
  }

  // The typed fields, as the bytes that raw_data would hold.
  SharedBytes decode_numbers(DType dtype, std::string_view message) const {
    const std::uint32_t number = data_field(dtype);
    const bool fixed_width = number == wire::tensor::float_data || number == wire::tensor::double_data;
    SmallVector<wire::Field, 1> fields;
    wire::for_each(message, [&](const wire::Field& field) {
      if (field.number == number) fields.push_back(field);
    });
    if (fixed_width && fields.size() == 1) return {fields.front().bytes, source_.model().owner};
    const auto bytes = std::make_shared<std::string>();
    for (const wire::Field& field : fields) {
      if (fixed_width) {
        *bytes += field.bytes;
        continue;
      }
      wire::for_each_integer(field, [&](std::int64_t value) {
        bytes->append(reinterpret_cast<const char*>(&value), element_size(dtype));
      });
    }
    return {*bytes, bytes};
  }

  Source& source_;
  bool allow_missing_data_;
};

}  // namespace pleat::onnx::detail
