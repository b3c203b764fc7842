// A protobuf message under construction that refers to large data instead of copying it.
#pragma once

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "pleat/onnx/wire.hpp"

namespace pleat::onnx::detail {

class Message {
 public:
  std::int64_t size() const { return std::ssize(bytes_) + referred_size_; }

  void clear() {
    bytes_.clear();
    references_.clear();
    referred_size_ = 0;
  }

  void add_integer(std::uint32_t number, std::int64_t value) {
    add_tag(number, protozero::pbf_wire_type::varint);
    add_varint(value);
  }
  void add_float(std::uint32_t number, float value) {
    add_tag(number, protozero::pbf_wire_type::fixed32);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void add_text(std::uint32_t number, std::string_view text) {
    add_header(number, std::ssize(text));
    bytes_ += text;
  }
  // Like `add_text`, for bytes that outlive the message.
  void add_lasting(std::uint32_t number, std::string_view bytes) {
    add_header(number, std::ssize(bytes));
    append(bytes);
  }
  void add_message(std::uint32_t number, const Message& inner) {
    add_header(number, inner.size());
    append(inner);
  }
  // A StringStringEntryProto.
  void add_entry(std::uint32_t number, std::string_view key, std::string_view value) {
    Message entry;
    entry.add_text(wire::entry::key, key);
    entry.add_text(wire::entry::value, value);
    add_message(number, entry);
  }

  void add_elements(std::uint32_t number, const Tensor& tensor) {
    add_header(number, packed_size(tensor.dtype(), tensor.count()));
    append(tensor);
  }

  // Bytes that outlive the message.
  void append(std::string_view bytes) {
    if (bytes.size() < 256) {
      bytes_ += bytes;
    } else {
      references_.push_back({bytes_.size(), bytes, {}});
      referred_size_ += std::ssize(bytes);
    }
  }
  // The elements are computed only when the message is written.
  void append(const Tensor& tensor) {
    references_.push_back({bytes_.size(), {}, tensor});
    referred_size_ += packed_size(tensor.dtype(), tensor.count());
  }
  void append(const Message& other) {
    for (const Reference& reference : other.references_) {
      references_.push_back({bytes_.size() + reference.position, reference.bytes, reference.tensor});
    }
    bytes_ += other.bytes_;
    referred_size_ += other.referred_size_;
  }
  void align(std::int64_t alignment) { bytes_.append(to_index((alignment - size() % alignment) % alignment), '\0'); }

  // The fields of `record` whose number passes `keep`.
  template <class Keep>
  void copy(std::string_view record, Keep keep) {
    wire::for_each(record, [&](const wire::Field& field) {
      if (keep(field.number)) append(field.encoded);
    });
  }

  // Calls `sink(std::string_view)` with all the bytes in order. A piece lasts only for its call.
  template <class Sink>
  void write(Sink sink) const {
    const std::string_view own = bytes_;
    std::size_t done = 0;
    for (const Reference& reference : references_) {
      sink(own.substr(done, reference.position - done));
      done = reference.position;
      reference.tensor ? sink(raw_bytes(reference.tensor).bytes) : sink(reference.bytes);
    }
    sink(own.substr(done));
  }

  std::string bytes() const {
    std::string all;
    write([&](std::string_view piece) { all += piece; });
    return all;
  }

 private:
  struct Reference {
    std::size_t position;
    std::string_view bytes;
    Tensor tensor;
  };

  void add_varint(std::int64_t value) { protozero::add_varint_to_buffer(&bytes_, static_cast<std::uint64_t>(value)); }
  void add_tag(std::uint32_t number, protozero::pbf_wire_type type) {
    add_varint(protozero::tag_and_type(number, type));
  }
  void add_header(std::uint32_t number, std::int64_t length) {
    add_tag(number, protozero::pbf_wire_type::length_delimited);
    add_varint(length);
  }

  std::string bytes_;
  std::vector<Reference> references_;
  std::int64_t referred_size_ = 0;
};

}  // namespace pleat::onnx::detail
