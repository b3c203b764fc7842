// The static description of an operator.
#pragma once

#include <climits>
#include <cstdint>
#include <string_view>

namespace pleat {

/// An inclusive range of opset versions. Either end may be left open.
struct Versions {
  int first = 0;
  int last = INT_MAX;

  /// True if `version` is in the range.
  constexpr bool contains(int version) const { return first <= version && version <= last; }
};

/// How many operands or results an operator takes. The first `least` operands may not be omitted.
struct Arity {
  std::size_t least = 1;
  std::size_t most = least;
};

/// An `Arity::most` without a limit.
inline constexpr std::size_t variadic = SIZE_MAX;

/// What running a call does besides giving its results, from least to most.
enum class Effect : std::uint8_t {
  /// Nothing: it may be folded, merged and removed.
  pure,
  /// It draws random numbers: it may only be removed.
  random,
  /// Anything: it stays.
  impure,
};

/// An operator's name and traits: the `signature` member of its struct.
struct Signature {
  std::string_view name;
  /// The empty domain is ONNX's default one.
  std::string_view domain{};
  Versions versions{};
  Arity inputs{};
  Arity outputs{};
  Effect effect = Effect::pure;
  /// Its two operands may be swapped. Patterns try both orders.
  bool commutative = false;
  /// Each result element depends only on the operand elements that broadcast to its place, and whether evaluation
  /// succeeds from `is_wide_float` operands to such a result depends only on their types. Large ones are deferred.
  bool elementwise = false;
  /// The shape of a result depends on the operands' values, so `infer` may leave it open even for constants.
  bool data_dependent = false;
  /// It is not folded by default, as quantization operators are not.
  bool keep_unfolded = false;
  /// The number of leading operands whose elements it only copies into its results, steered by the other operands.
  /// Tracked elements then follow through its kernel.
  std::size_t moves = 0;
};

}  // namespace pleat
