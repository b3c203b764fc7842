// Tensor to TensorProto, with the data in the model or in a file beside it.
#pragma once

#include "pleat/onnx/message.hpp"
#include "pleat/onnx/read_tensor.hpp"

namespace pleat::onnx::detail {

// Which tensors go to the data file.
enum class Placement : std::uint8_t {
  // None.
  embedded,
  // Those that were external, and large new ones.
  as_read,
  // All large ones.
  external,
};

class TensorWriter {
 public:
  TensorWriter(const Source* source, Placement placement, std::string location)
      : source_(source), placement_(placement), location_(std::move(location)) {}

  // The content of the data file.
  const Message& data() const { return data_; }
  bool uses_data_file() const { return uses_data_file_; }

  Message encode(const Tensor& tensor, std::string_view name) {
    if (!tensor.is_readable()) fail("the data of the tensor ", in_quotes(name), " is not available");
    Message out;
    for (const std::int64_t size : tensor.shape()) out.add_integer(wire::tensor::dims, size);
    out.add_integer(wire::tensor::data_type, static_cast<std::int64_t>(tensor.dtype()));
    if (!name.empty()) out.add_text(wire::tensor::name, name);
    if (tensor.dtype() == DType::string) {
      const Tensor dense = tensor.dense();
      for (const std::string& text : dense.values<std::string>()) out.add_text(wire::tensor::string_data, text);
    } else if (placement_ != Placement::embedded && stored_size(tensor) >= large) {
      move_out(out, tensor, stored_size(tensor));
    } else {
      out.add_elements(wire::tensor::raw_data, tensor);
    }
    return out;
  }

  // A TensorProto that was read, under another name if one is given.
  Message copy_tensor(std::string_view message, std::optional<std::string_view> name = {}) {
    namespace t = wire::tensor;
    const TensorRecord record(message);
    const auto external = record.is_external && source_ != nullptr ? source_->external_bytes(message) : std::nullopt;
    const auto raw = placement_ == Placement::external && !record.is_external ? record.raw_data : std::nullopt;
    const auto moved = external ? external : std::ssize(raw.value_or("")) >= large ? raw : std::nullopt;
    const bool renamed = name && *name != record.name;
    Message out;
    if (!moved && !renamed) {
      out.append(message);
      return out;
    }
    out.copy(message, [&](std::uint32_t number) {
      const bool is_data = number == t::raw_data || number == t::external_data || number == t::data_location;
      return is_data ? !moved : number != t::name || !renamed;
    });
    if (renamed) out.add_text(t::name, *name);
    if (moved)
      placement_ == Placement::embedded ? out.add_lasting(t::raw_data, *moved)
                                        : move_out(out, *moved, std::ssize(*moved));
    return out;
  }

  // Adds a message that was read as field `number` of `out`, with the data of any tensors inside put in its place.
  void copy(Message& out, std::uint32_t number, wire::Kind kind, std::string_view message) {
    if (placement_ != Placement::external && (source_ == nullptr || !source_->has_external_data())) {
      return out.add_lasting(number, message);
    }
    if (kind == wire::Kind::tensor) return out.add_message(number, copy_tensor(message));
    Message inner;
    wire::for_each(message, [&](const wire::Field& field) {
      const wire::Kind nested = wire::nested_kind(kind, field);
      nested == wire::Kind::other ? inner.append(field.encoded) : copy(inner, field.number, nested, field.bytes);
    });
    out.add_message(number, inner);
  }

 private:
  // Shape inference reads smaller tensors, and only from within the model.
  static constexpr std::int64_t large = 1024;

  template <class Data>
  void move_out(Message& out, const Data& data, std::int64_t size) {
    // Runtimes map large tensors, which takes whole pages.
    data_.align(size >= (1 << 20) ? 4096 : 16);
    out.add_entry(wire::tensor::external_data, "location", location_);
    out.add_entry(wire::tensor::external_data, "offset", str(data_.size()));
    out.add_entry(wire::tensor::external_data, "length", str(size));
    out.add_integer(wire::tensor::data_location, 1);
    data_.append(data);
    uses_data_file_ = true;
  }

  const Source* source_;
  Placement placement_;
  std::string location_;
  Message data_;
  bool uses_data_file_ = false;
};

}  // namespace pleat::onnx::detail
