// Remembering the result types of recent calls on tensors. Loops and layers repeat calls, and on small tensors
// inference takes longer than the kernel.
#pragma once

#include "pleat/ir/attributes.hpp"

namespace pleat {

struct OperatorDefinition;

/// A small table of the calls that `infer` has accepted. It must be used with one `TypeTable` only.
class InferenceMemo {
 public:
  /// All that inference sees of a call on tensors, unless it asks for a constant.
  class Call {
   public:
    /// A call that refers to `attributes`.
    Call(const OperatorDefinition& op, int version, const Attributes& attributes, Span<Tensor> operands,
         std::size_t result_count)
        : attributes_(attributes), hash_(hash_value(attributes)) {
      add(reinterpret_cast<std::intptr_t>(&op));
      add(version);
      add(to_signed(result_count));
      for (const Tensor& operand : operands) operand ? add_type(operand) : add(-1);
    }

   private:
    friend class InferenceMemo;

    void add(std::int64_t word) {
      if (size_ < words_.size()) words_[size_++] = word;
      hash_ = hash_ * 33 + static_cast<std::uint64_t>(word);
    }

    void add_type(const Tensor& operand) {
      add(to_signed(operand.rank()) * 256 + static_cast<std::int64_t>(operand.dtype()));
      for (const std::int64_t length : operand.shape()) add(length);
      if (is_trackable(operand.dtype(), operand.count())) add_elements(operand);
    }

    void add_elements(const Tensor& operand) {
      const Tensor dense = operand.dense();
      const std::size_t bytes = to_index(dense.count()) * element_size(dense.dtype());
      for (std::size_t at = 0; at < bytes; at += sizeof(std::int64_t)) {
        std::int64_t word = 0;
        const std::byte* const from = dense.address() + at;
        bytes - at >= sizeof(word) ? std::memcpy(&word, from, sizeof(word)) : std::memcpy(&word, from, bytes - at);
        add(word);
      }
    }

    bool is_whole() const { return size_ < words_.size(); }
    std::size_t slot() const { return hash_ * 0x9e3779b97f4a7c15U >> (64 - slot_bits); }

    const Attributes& attributes_;
    std::uint64_t hash_;
    std::size_t size_ = 0;
    std::array<std::int64_t, 96> words_;
  };

  /// The type of `call`, or null if it is not remembered.
  const Type* find(const Call& call) const {
    if (entries_.empty()) return nullptr;
    const Entry& entry = entries_[call.slot()];
    if (entry.words.size() != call.size_) return nullptr;
    for (std::size_t i = 0; i < call.size_; ++i) {
      if (entry.words[i] != call.words_[i]) return nullptr;
    }
    return entry.attributes == call.attributes_ ? &entry.type : nullptr;
  }

  /// Remembers the type of `call`, in place of some other.
  void remember(const Call& call, Type type) {
    if (!call.is_whole()) return;
    for (const Attribute& item : call.attributes_.items()) {
      // A tensor would keep its file mapped.
      if (std::holds_alternative<Tensor>(item.value)) return;
    }
    entries_.resize(std::size_t{1} << slot_bits);
    Entry& entry = entries_[call.slot()];
    entry.words.assign(call.words_.data(), call.words_.data() + call.size_);
    entry.attributes = call.attributes_;
    entry.type = type;
  }

 private:
  static constexpr int slot_bits = 8;

  struct Entry {
    Ints words;
    Attributes attributes;
    Type type;
  };

  SmallVector<Entry, 1> entries_;
};

}  // namespace pleat
