// What an operator's `evaluate` sees and returns.
#pragma once

#include "pleat/ir/type.hpp"

namespace pleat {

class InferenceMemo;

/// The results of a call, in order.
struct Tensors : SmallVector<Tensor, 2> {
  using SmallVector<Tensor, 2>::SmallVector;
  /// A single result.
  [[gnu::noinline]] Tensors(Tensor only) { push_back(std::move(only)); }
};

/// The results of an evaluation, or why the kernel declined. Return a tensor, `Tensors{a, b}` or `decline(...)`.
using Evaluated = Result<Tensors>;

/// What a kernel does with a valid call whose result the specification leaves open, or on which runtimes disagree.
enum class Doubts : std::uint8_t {
  /// It declines, as it must where the result replaces the call.
  decline,
  /// It gives a result that the specification allows, if it has one. This is for running a model.
  resolve,
};

/// The argument of an operator's `evaluate`. `infer` has accepted these very operands, so whatever it checks needs no
/// second check, and the result's shape need not be derived again. Operands may be strided, packed or deferred.
class Evaluation {
 public:
  /// A call as of opset `version`, for which `infer` gave `type`.
  Evaluation(TypeTable& types, int version, Span<Tensor> operands, Type type, std::size_t result_count,
             InferenceMemo* memo = nullptr, Doubts doubts = Doubts::decline)
      : types_(types),
        version_(version),
        operands_(operands),
        type_(type),
        result_count_(result_count),
        memo_(memo),
        doubts_(doubts) {}

  /// Makes types, for evaluating other operators on the way.
  TypeTable& types() const { return types_; }
  /// The memo that goes with `types`, or null.
  InferenceMemo* memo() const { return memo_; }
  /// What to do with a doubtful call.
  Doubts doubts() const { return doubts_; }
  /// True if a doubtful call must be declined.
  bool is_wary() const { return doubts_ == Doubts::decline; }
  /// The opset version that gives the call its meaning.
  int version() const { return version_; }
  /// All operands; omitted ones are absent.
  Span<Tensor> operands() const { return operands_; }
  /// The number of operands, omitted ones included.
  std::size_t size() const { return operands_.size(); }
  /// True if operand `i` is given.
  bool has(std::size_t i) const { return i < size() && operands_[i]; }
  /// Operand `i`, which must be given.
  const Tensor& operator[](std::size_t i) const { return operands_[i]; }
  /// The elements of operand `i`, if it is given and holds integers.
  std::optional<Ints> ints(std::size_t i) const { return has(i) ? to_ints(operands_[i]) : std::nullopt; }

  /// The number of results to return. Surplus ones are dropped.
  std::size_t result_count() const { return result_count_; }
  /// The inferred type of result `i`.
  Type type(std::size_t i = 0) const {
    const auto* tuple = type_.as<TupleType>();
    return tuple != nullptr ? tuple->fields[i] : type_;
  }
  /// The inferred element type of result `i`.
  [[gnu::noinline]] DType dtype(std::size_t i = 0) const { return type(i).dtype(); }
  /// The inferred shape of result `i`. It is there unless the signature says `data_dependent`.
  [[gnu::noinline]] Ints shape(std::size_t i = 0) const {
    Ints sizes;
    const Span<Dim> dims = type(i).dims();
    std::int64_t* next = sizes.extend(dims.size());
    bool is_static = true;
    for (const Dim& dim : dims) {
      is_static = is_static && dim.literal();
      *next++ = dim.offset();
    }
    if (!is_static) sizes.clear();
    return sizes;
  }

 private:
  TypeTable& types_;
  int version_;
  Span<Tensor> operands_;
  Type type_;
  std::size_t result_count_;
  InferenceMemo* memo_;
  Doubts doubts_;
};

}  // namespace pleat
