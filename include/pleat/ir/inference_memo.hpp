// Remembering the result types of recent calls on tensors. Loops and layers repeat calls, and on small tensors
// inference takes longer than the kernel.
#pragma once

#include "pleat/ir/attributes.hpp"

namespace pleat {

struct OperatorDefinition;

/// A small table of the calls that `infer` has accepted. It must be used with one `TypeTable` only.
class InferenceMemo {
 public:
  /// A call on readable tensors. Unless inference asks for a constant, it sees only their types.
  struct Call {
    const OperatorDefinition& op;
    int version;
    const Attributes& attributes;
    Span<Tensor> operands;
    std::size_t result_count;
  };

  /// The type of `call`, or null if it is not remembered.
  const Type* find(const Call& call) {
    if (entries_.empty()) return nullptr;
    // Trying the operator's last call first saves the hashing.
    std::uint8_t& slot = last_slots_[slot_of(reinterpret_cast<std::uintptr_t>(&call.op))];
    for (bool is_hashed = false; !matches(entries_[slot], call); is_hashed = true) {
      if (is_hashed) return nullptr;
      slot = slot_of(call);
    }
    return &entries_[slot].type;
  }

  /// Remembers the type of `call`, in place of some other.
  void remember(const Call& call, Type type) {
    if (call.operands.size() > most_operands) return;
    for (const Attribute& item : call.attributes.items()) {
      // A tensor would keep its file mapped.
      if (std::holds_alternative<Tensor>(item.value)) return;
    }
    if (entries_.empty()) entries_.resize(slot_count);
    Entry& entry = entries_[slot_of(call)];
    entry.words.clear();
    for_each_word(call, [&](std::int64_t word) {
      entry.words.push_back(word);
      return true;
    });
    entry.attributes = call.attributes;
    entry.type = type;
  }

 private:
  static constexpr std::size_t slot_count = 256;
  static constexpr std::size_t most_operands = 32;

  struct Entry {
    Ints words{0};
    Attributes attributes;
    Type type;
  };

  // Hands out the words that spell all of a call but its attributes, until `take` returns false. Earlier words settle
  // how many follow, so one spelling is never the start of another.
  template <class Take>
  static bool for_each_word(const Call& call, Take take) {
    if (!take(reinterpret_cast<std::intptr_t>(&call.op)) || !take(to_signed(call.operands.size()))) return false;
    if (!take(to_signed(call.result_count << 32U) + call.version)) return false;
    for (const Tensor& operand : call.operands) {
      if (!take(operand ? to_signed(operand.rank()) * 256 + static_cast<std::int64_t>(operand.dtype()) : -1)) {
        return false;
      }
      if (!operand) continue;
      for (const std::int64_t length : operand.shape()) {
        if (!take(length)) return false;
      }
      if (!is_trackable(operand.dtype(), operand.count())) continue;
      const Tensor copy = operand.is_dense() ? Tensor() : operand.dense();
      const std::byte* next = (copy ? copy : operand).address();
      const std::byte* const end = next + to_index(operand.count()) * element_size(operand.dtype());
      for (; end - next >= 8; next += 8) {
        if (!take(simd::load<std::int64_t>(next))) return false;
      }
      for (; next != end; ++next) {
        if (!take(std::to_integer<std::int64_t>(*next))) return false;
      }
    }
    return true;
  }

  static bool matches(const Entry& entry, const Call& call) {
    const auto is_next = [next = entry.words.data()](std::int64_t word) mutable { return word == *next++; };
    return for_each_word(call, is_next) && entry.attributes == call.attributes;
  }

  static std::uint8_t slot_of(std::uint64_t hash) {
    return static_cast<std::uint8_t>(hash * 0x9e3779b97f4a7c15U >> 56);
  }

  [[gnu::noinline]] static std::uint8_t slot_of(const Call& call) {
    std::uint64_t hash = hash_value(call.attributes);
    for_each_word(call, [&](std::int64_t word) {
      hash = hash * 33 + static_cast<std::uint64_t>(word);
      return true;
    });
    return slot_of(hash);
  }

  SmallVector<Entry, 1> entries_;
  // By the hash of an operator's address.
  std::array<std::uint8_t, slot_count> last_slots_{};
};

}  // namespace pleat
