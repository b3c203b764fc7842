// A protobuf message under construction that refers to large data instead of copying it.
#pragma once

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "pleat/onnx/wire.hpp"
#include "pleat/tensor/slabs.hpp"

namespace pleat::onnx::detail {

class Message {
 public:
  // A run of the bytes: these, or else the elements of a tensor.
  struct Piece {
    std::string_view bytes;
    Tensor tensor{};

    std::int64_t size() const { return tensor ? packed_size(tensor.dtype(), tensor.count()) : std::ssize(bytes); }
    // The argument of `sink` lasts only for the call.
    void read(FunctionRef<void(std::string_view)> sink) const { tensor ? sink(raw_bytes(tensor).bytes) : sink(bytes); }
  };

  std::int64_t size() const { return std::ssize(open_.bytes) + referred_size_; }

  void clear() {
    sealed_.clear();
    open_.bytes.clear();
    open_.references.clear();
    referred_size_ = 0;
  }

  void add_integer(std::uint32_t number, std::int64_t value) {
    add_tag(number, protozero::pbf_wire_type::varint);
    add_varint(value);
  }
  void add_float(std::uint32_t number, float value) {
    add_tag(number, protozero::pbf_wire_type::fixed32);
    open_.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void add_text(std::uint32_t number, std::string_view text) {
    add_header(number, std::ssize(text));
    open_.bytes += text;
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
    if (bytes.size() < 4096) {
      open_.bytes += bytes;
    } else {
      refer({bytes});
    }
  }
  // Large elements are computed only when the message is written.
  void append(const Tensor& tensor) {
    if (tensor.count() <= 256 && tensor.deferred_depth() == 0) {
      open_.bytes += raw_bytes(tensor).bytes;
    } else {
      refer({{}, tensor});
    }
  }
  void append(const Message& other) {
    if (!other.sealed_.empty() || std::ssize(open_.bytes) > part_bytes) seal();
    sealed_.insert(sealed_.end(), other.sealed_.begin(), other.sealed_.end());
    for (const Reference& reference : other.open_.references) {
      open_.references.push_back({open_.bytes.size() + reference.position, reference.piece});
    }
    open_.bytes += other.open_.bytes;
    referred_size_ += other.referred_size_;
  }
  void align(std::int64_t alignment) {
    open_.bytes.append(to_index((alignment - size() % alignment) % alignment), '\0');
  }

  // The fields of `record` whose number passes `keep`.
  template <class Keep>
  void copy(std::string_view record, Keep keep) {
    wire::for_each(record, [&](const wire::Field& field) {
      if (keep(field.number)) append(field.encoded);
    });
  }

  // Passes on all the bytes in order, in pieces that are small where they can be cut.
  void for_each_piece(FunctionRef<void(Piece)> action) const {
    for (const auto& part : sealed_) for_each_piece(*part, action);
    for_each_piece(open_, action);
  }
  // The same as bytes, which last only for the call.
  void write(FunctionRef<void(std::string_view)> sink) const {
    for_each_piece([&](const Piece& piece) { piece.read(sink); });
  }

  std::string bytes() const {
    std::string all;
    write([&](std::string_view piece) { all += piece; });
    return all;
  }

 private:
  struct Reference {
    std::size_t position;
    Piece piece;
  };
  // Bytes, and what goes in between them.
  struct Part {
    std::string bytes;
    std::vector<Reference> references;
  };

  static constexpr std::int64_t part_bytes = 60'000;

  static void for_each_piece(const Part& part, FunctionRef<void(Piece)> action) {
    constexpr std::size_t longest = std::size_t{1} << 20;
    const auto cut = [&](std::string_view bytes) {
      for (std::size_t start = 0; start < bytes.size(); start += longest) action({bytes.substr(start, longest)});
    };
    const std::string_view own = part.bytes;
    std::size_t done = 0;
    for (const auto& [position, piece] : part.references) {
      cut(own.substr(done, position - done));
      done = position;
      piece.tensor ? for_each_slab(piece.tensor, [&](const Tensor& slab) { action({{}, slab}); }) : cut(piece.bytes);
    }
    cut(own.substr(done));
  }

  void refer(Piece piece) {
    referred_size_ += piece.size();
    open_.references.push_back({open_.bytes.size(), std::move(piece)});
  }

  // A message that takes this one in shares the sealed parts, so that a long one is never copied.
  void seal() {
    referred_size_ += std::ssize(open_.bytes);
    sealed_.push_back(std::make_shared<const Part>(open_));
    open_.bytes.clear();
    open_.references.clear();
  }

  void add_varint(std::int64_t value) {
    protozero::add_varint_to_buffer(&open_.bytes, static_cast<std::uint64_t>(value));
  }
  void add_tag(std::uint32_t number, protozero::pbf_wire_type type) {
    add_varint(protozero::tag_and_type(number, type));
  }
  void add_header(std::uint32_t number, std::int64_t length) {
    add_tag(number, protozero::pbf_wire_type::length_delimited);
    add_varint(length);
  }

  std::vector<std::shared_ptr<const Part>> sealed_;
  Part open_;
  // All bytes but those of the open part.
  std::int64_t referred_size_ = 0;
};

}  // namespace pleat::onnx::detail
