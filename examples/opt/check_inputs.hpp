// Seeded inputs for a model of which nothing is known but its graph.
#pragma once

#include <random>

#include "check_difference.hpp"
#include "pleat/ir/queries.hpp"

/// The sizes that one run gives to the dims that the model leaves open.
struct Sizes {
  /// For the first of several axes, which is usually the batch.
  std::int64_t first = 1;
  /// For the others.
  std::int64_t other = 1;
  /// What each further named dim adds, so that a mix-up of two shows.
  std::int64_t step = 0;
  /// The dims that no integer input has are 0, as those of a decoder's caches are at the first token.
  bool empties_caches = false;
};

/// The elements that one run draws. Each kind suits more models than the one before, and tests less.
enum class Elements : std::uint8_t {
  /// Of both signs. Inputs that have defaults are drawn too.
  any,
  /// Positive.
  positive,
  /// Integers are 0 or 1, unless the model shows their range.
  bits,
  /// Integers are 1.
  ones,
};

/// Draws the arguments of one run.
class InputSampler {
 public:
  /// Takes the inputs that are in `given`, which has an entry for each, as they are.
  InputSampler(const pleat::Module& module, pleat::Span<pleat::NodeId> inputs, pleat::Values given, Sizes sizes,
               Elements elements, std::uint32_t seed)
      : module_(module),
        inputs_(inputs),
        values_(std::move(given)),
        sizes_(sizes),
        elements_(elements),
        random_(seed) {}

  /// A value for each input, omitted where its default counts; or why there is none.
  pleat::Result<pleat::Values> draw() {
    choose_sizes();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const pleat::Tensor preset = default_of(inputs_[i]);
      // Integer defaults are usually shapes and axes.
      if (values_[i] || (preset && (elements_ != Elements::any || preset.dtype() == pleat::DType::i64))) continue;
      const pleat::Result<pleat::Value> value =
          value_of(preset ? types().of(preset) : module_[inputs_[i]].type, inputs_[i]);
      if (!value) return pleat::decline("the input ", pleat::in_quotes(module_[inputs_[i]].name), ' ', value.reason());
      values_[i] = *value;
    }
    return values_;
  }

 private:
  static constexpr std::int64_t most_elements = std::int64_t{1} << 26;
  static constexpr std::int64_t most_lists = std::int64_t{1} << 14;

  pleat::TypeTable& types() const { return module_.context().types(); }
  pleat::Tensor default_of(pleat::NodeId input) const { return module_[input].as<pleat::Parameter>()->default_value; }

  void choose_sizes() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const pleat::Value known = values_[i] ? values_[i] : default_of(inputs_[i]);
      if (known) match_symbols(module_[inputs_[i]].type, type_of(types(), known), symbols_);
    }
    std::int64_t extra = 0;
    bool has_tokens = false;
    for (const bool integers : {true, false}) {
      for (const pleat::NodeId input : inputs_) {
        const pleat::Type type = module_[input].type;
        if (pleat::is_integer(type.dtype()) != integers) continue;
        for_each_symbol(type, [&](const pleat::Atom& symbol) {
          if (symbols_.contains(&symbol)) return;
          const bool is_first = type.rank() > 1 && type[0] == symbol.alone;
          const std::int64_t size = is_first                                           ? sizes_.first
                                    : sizes_.empties_caches && has_tokens && !integers ? 0
                                                                                       : sizes_.other + extra;
          has_tokens = has_tokens || (integers && !is_first);
          // Dims without names are often meant to be equal.
          if (!is_first && !symbol.name.empty()) extra += sizes_.step;
          symbols_.dims[&symbol] = std::clamp(size, symbol.bounds.low, symbol.bounds.high);
        });
      }
    }
  }

  std::int64_t size_of(pleat::Dim dim) const {
    return substitute(dim, symbols_, pleat::Others::unknown).literal().value_or(sizes_.other);
  }

  pleat::Ints shape_of(pleat::Type type) const {
    pleat::Ints shape;
    for (const pleat::Dim dim : extents_of(type).value_or(pleat::Span<pleat::Dim>())) shape.push_back(size_of(dim));
    return extents_of(type) ? shape : pleat::Ints{sizes_.other};
  }

  pleat::Result<pleat::Value> list_of(pleat::ListValue::Kind kind, pleat::Span<pleat::Type> items,
                                      pleat::NodeId input) {
    // Each level of nested sequences multiplies their items.
    if (++lists_ > most_lists) return pleat::decline("would be too large");
    pleat::Values values;
    for (const pleat::Type item : items) {
      pleat::Result<pleat::Value> value = value_of(item, input);
      if (!value) return value;
      values.push_back(*value);
    }
    return pleat::Value(kind, std::move(values));
  }

  pleat::Result<pleat::Value> value_of(pleat::Type type, pleat::NodeId input) {
    using Kind = pleat::ListValue::Kind;
    if (const auto* tuple = type.as<pleat::TupleType>()) return list_of(Kind::tuple, tuple->fields, input);
    if (const auto* sequence = type.as<pleat::SequenceType>())
      return list_of(Kind::sequence, std::vector(pleat::to_index(sizes_.first + 1), sequence->element), input);
    if (const auto* optional = type.as<pleat::OptionalType>())
      return list_of(Kind::optional, std::vector(sizes_.first > 1 ? 1U : 0U, optional->element), input);
    if (type.as<pleat::ShapeType>() != nullptr) return pleat::ShapeValue{shape_of(type)};
    if (const auto* scalar = type.as<pleat::PrimType>()) {
      if (pleat::is_floating(scalar->dtype)) return pleat::ScalarValue{scalar->dtype, real()};
      return pleat::ScalarValue{scalar->dtype,
                                pleat::is_boolean(scalar->dtype) ? between(0, 1) : size_of(scalar->value)};
    }
    if (type.dtype() == pleat::DType::unknown) return pleat::decline("has no element type to draw from");
    const pleat::Ints shape = shape_of(type);
    if (pleat::element_count(shape).value_or(INT64_MAX) > most_elements) return pleat::decline("would be too large");
    return tensor_of(type.dtype(), shape, input);
  }

  pleat::Tensor tensor_of(pleat::DType dtype, const pleat::Ints& shape, pleat::NodeId input) {
    if (dtype == pleat::DType::string) {
      pleat::NewTensor words(dtype, shape);
      std::generate_n(words.data<std::string>(), words.count(), [&] { return pleat::str(between(0, 99)); });
      return words;
    }
    const pleat::DType part = part_type(dtype);
    pleat::NewTensor numbers(pleat::DType::f64, {*pleat::element_count(shape) * (part == dtype ? 1 : 2)});
    const auto [low, high] = pleat::is_floating(part) ? pleat::Bounds() : integer_range(dtype, input);
    // A mask that hides much would leave little to compare.
    const bool is_mask = module_[input].name.find("mask") != std::string_view::npos;
    for (double& number : std::span(numbers.data<double>(), pleat::to_index(numbers.count()))) {
      number = pleat::is_floating(part)
                   ? real()
                   : static_cast<double>(is_mask ? std::min<std::int64_t>(between(0, 7), 1) : between(low, high));
    }
    const auto owner = std::make_shared<pleat::Tensor>(converted(module_.context(), numbers, part));
    return pleat::Tensor::borrow(dtype, shape, owner->address(), owner);
  }

  pleat::Bounds integer_range(pleat::DType dtype, pleat::NodeId input) const {
    if (elements_ == Elements::ones) return {1, 1};
    if (const auto rows = rows_indexed_by(input)) return {0, *rows - 1};
    if (elements_ == Elements::bits || pleat::is_boolean(dtype)) return {0, 1};
    // Wider ones are often counts and sizes.
    const std::int64_t high = pleat::info(dtype).bits <= 8 ? (1 << (pleat::info(dtype).bits - 1)) - 1 : 8;
    if (pleat::info(dtype).kind == pleat::DTypeKind::unsigned_integer)
      return {elements_ == Elements::any ? 0 : 1, 2 * high + 1};
    return {elements_ == Elements::any ? -high : 1, high};
  }

  // The size of the smallest table in which the model looks up the elements of `input`, as it does with token ids.
  std::optional<std::int64_t> rows_indexed_by(pleat::NodeId input) const {
    constexpr auto keep_elements =
        std::to_array<std::string_view>({"Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"});
    std::optional<std::int64_t> least;
    pleat::UniqueList<pleat::NodeId> copies;
    copies.add(input);
    for (std::size_t i = 0; i < copies.items.size(); ++i) {
      const pleat::NodeId copy = copies.items[i];
      for (const pleat::NodeId user : module_.users(copy)) {
        const auto* call = module_[user].as<pleat::Call>();
        if (call == nullptr || call->op->definition == nullptr || module_[user].unchecked) continue;
        const bool moves =
            call->op->definition->signature.moves > 0 || std::ranges::count(keep_elements, call->op->name) > 0;
        if (moves && module_.operand(user, 0) == copy) copies.add(user);
        if (call->op->name != "Gather" || module_.operand(user, 1) != copy) continue;
        const pleat::Type table = module_[module_.operand(user, 0)].type;
        const auto* axis = std::get_if<std::int64_t>(call->attributes.find("axis"));
        const pleat::Dim rows = table[pleat::wrap_index(axis != nullptr ? *axis : 0, table.rank()).value_or(0)];
        const auto size = substitute(rows, symbols_, pleat::Others::unknown).literal();
        if (size > 0) least = std::min(*size, least.value_or(*size));
      }
    }
    return least;
  }

  // The standard distributions differ from one library to the next.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
  }
  double real() { return static_cast<double>(between(elements_ == Elements::any ? -(1 << 20) : 1, 1 << 20)) * 0x1p-20; }

  const pleat::Module& module_;
  pleat::Span<pleat::NodeId> inputs_;
  pleat::Values values_;
  std::int64_t lists_ = 0;
  Sizes sizes_;
  Elements elements_;
  std::mt19937_64 random_;
  pleat::SymbolValues symbols_;
};
