// What an operator's `infer` sees: the types of one call's operands.
#pragma once

#include "pleat/ir/ids.hpp"
#include "pleat/ir/type.hpp"

namespace pleat {

struct Function;

/// What is known of one operand.
struct Operand {
  Type type{};
  /// The value, if the operand is a constant.
  Tensor constant{};
  /// False for an omitted optional input.
  bool present = true;
  /// It is a `Tuple` node.
  bool is_tuple_literal = false;
  /// The function that it names, if it is a `Global` node.
  const Function* global = nullptr;
};

/// The types that one of a call's regions returns.
struct RegionResults {
  RegionId region;
  std::vector<Type> types;
};

/// Everything about a call that its type may depend on, but for its operator and attributes.
struct CallFacts {
  Span<Operand> operands{};
  std::size_t result_count = 1;
  Span<RegionResults> regions{};
  Span<Type> type_arguments{};
};

/// The argument of an operator's `infer`. The operand count has been checked against the signature, and required
/// operands are present. Any part of an operand's type may be unknown. An inferred type must hold on every run in
/// which the call succeeds.
class Inference {
 public:
  /// A call of an operator as of opset `version`.
  Inference(TypeTable& types, int version, const CallFacts& facts, bool exact = false)
      : types_(types), version_(version), facts_(facts), exact_(exact) {}

  /// True if no licence may be used; see `Context::set_exact`.
  bool is_exact() const { return exact_; }
  /// Makes result types.
  TypeTable& types() const { return types_; }
  /// The opset version that gives the call its meaning.
  int version() const { return version_; }
  /// The number of operands, omitted ones included.
  std::size_t size() const { return facts_.operands.size(); }
  /// The number of results that the call asks for.
  std::size_t result_count() const { return facts_.result_count; }
  /// The call's type arguments.
  Span<Type> type_arguments() const { return facts_.type_arguments; }
  /// True if operand `i` is given.
  bool has(std::size_t i) const { return i < size() && facts_.operands[i].present; }
  /// The type of operand `i`; Any if it is omitted.
  Type operator[](std::size_t i) const { return i < size() ? facts_.operands[i].type : Type(); }
  /// All that is known of operand `i`, which is below `size()`.
  const Operand& operand(std::size_t i) const { return facts_.operands[i]; }
  /// The types that `region` returns; none if it is not one of the call's regions.
  Span<Type> results_of(RegionId region) const {
    for (const RegionResults& results : facts_.regions) {
      if (results.region == region) return results.types;
    }
    return {};
  }

  /// The value of operand `i` if it is a readable constant; else absent. For integers, `ints` is cheaper.
  Tensor constant(std::size_t i) {
    read_constants_ = true;
    const Tensor value = has(i) ? facts_.operands[i].constant : Tensor();
    return value && value.is_readable() ? value : constant_of((*this)[i]);
  }
  /// The elements of the integer or boolean operand `i`, if their number is known. Single ones may be unknown.
  std::optional<Dims> elements(std::size_t i) {
    const Type type = (*this)[i];
    if (type.elements() != nullptr) return *type.elements();
    const auto count = type.count().literal();
    if (!count || *count < 0) return std::nullopt;
    if (*count <= limits::tracked_elements) return Dims(to_index(*count));
    const Tensor value = constant(i);
    const auto values = value ? to_ints(value) : std::nullopt;
    return values ? std::optional(to<Dims>(*values)) : std::nullopt;
  }
  /// The elements of the integer or boolean operand `i`, if all are known literals.
  std::optional<Ints> ints(std::size_t i) {
    const auto values = elements(i);
    return values ? literals(*values) : std::nullopt;
  }
  /// The one element of the integer or boolean operand `i`; unknown if it has more or fewer.
  Dim scalar(std::size_t i) const {
    const Dims* values = (*this)[i].elements();
    return values != nullptr && values->size() == 1 ? values->front() : Dim();
  }

  /// The call's type, from the types of all results that the operator can have.
  Type results(Span<Type> all) const { return types_.results(all.first(std::min(all.size(), result_count()))); }
  /// Says that the call fails on every run, and why. Write `return in.invalid(...)`.
  template <class... Parts>
  Type invalid(const Parts&... parts) {
    complain({detail::Part(parts)...});
    return {};
  }

  /// The first reason given to `invalid`; empty if there is none.
  const std::string& problem() const { return problem_; }
  /// True if the answer may depend on more than the operands' types.
  bool read_constants() const { return read_constants_; }

 private:
  [[gnu::cold, gnu::noinline]] void complain(std::initializer_list<detail::Part> parts) {
    if (problem_.empty()) problem_ = detail::concatenated(parts);
  }

  TypeTable& types_;
  int version_;
  CallFacts facts_;
  bool exact_;
  std::string problem_;
  bool read_constants_ = false;
};

}  // namespace pleat
