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
        : attributes_(attributes) {
      // Locals, because a store to a word may alias a member.
      std::size_t size = 0;
      std::uint64_t hash = hash_value(attributes);
      const auto add = [&](std::int64_t word) {
        if (size < words_.size()) words_[size++] = word;
        hash = hash * 33 + static_cast<std::uint64_t>(word);
      };
      add(reinterpret_cast<std::intptr_t>(&op));
      add(to_signed(result_count << 32U) + version);
      for (const Tensor& operand : operands) operand ? add_type(operand, add) : add(-1);
      size_ = size;
      hash_ = hash;
    }

   private:
    friend class InferenceMemo;

    template <class Add>
    static void add_type(const Tensor& operand, const Add& add) {
      add(to_signed(operand.rank()) * 256 + static_cast<std::int64_t>(operand.dtype()));
      for (const std::int64_t length : operand.shape()) add(length);
      if (!is_trackable(operand.dtype(), operand.count())) return;
      const Tensor copy = operand.is_dense() ? Tensor() : operand.dense();
      const std::byte* const first = (copy ? copy : operand).address();
      const std::size_t bytes = to_index(operand.count()) * element_size(operand.dtype());
      for (std::size_t at = 0; at < bytes; at += sizeof(std::int64_t)) {
        std::int64_t word = 0;
        bytes - at >= sizeof(word) ? std::memcpy(&word, first + at, sizeof(word))
                                   : std::memcpy(&word, first + at, bytes - at);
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
    std::int64_t difference = 0;
    for (std::size_t i = 0; i < call.size_; ++i) difference |= entry.words[i] ^ call.words_[i];
    return difference == 0 && entry.attributes == call.attributes_ ? &entry.type : nullptr;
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
