// What the tests that are written in the text format share.
#pragma once

#include "fixture.hpp"

/// Some names.
using Names = std::vector<std::string>;

/// A module that is read from text, which lacks only the version line.
struct Text {
  pl::Context context{all_operators()};
  pl::Module module;

  explicit Text(const std::string& text, pl::VerifyOptions options = {})
      : module(std::move(*pl::parse_text(context, "pleat 1\n" + text, "test", options))) {}

  pl::FunctionId function(std::string_view name = "main") const { return pl::function_named(module, name); }
  pl::Fragment body(std::string_view name = "main") const { return {module, function(name)}; }

  /// The last node with this name.
  NodeId node(std::string_view name) const {
    NodeId found;
    for_each_node(module, [&](NodeId id) { found = module[id].name == name ? id : found; });
    REQUIRE_MESSAGE(static_cast<bool>(found), name);
    return found;
  }

  pl::Fragment binding(std::string_view name) const { return {module, node(name)}; }
  std::string type(std::string_view name) const { return to_string(module[node(name)].type); }
  Counts counts() const { return pl::count_operators(module); }

  pl::Dim symbol(std::string_view name, std::string_view where = "main") const {
    const pl::Symbols defined = pl::defined_symbols(body(where));
    const auto found = std::ranges::find(defined, name, &pl::Atom::name);
    REQUIRE_MESSAGE(found != defined.end(), name);
    return (*found)->alone;
  }

  std::string name_of(NodeId id) const { return std::string(module[id].name); }
  std::string name_of(pl::FunctionId id) const { return module[id].name; }
  static std::string name_of(const pl::Atom* symbol) { return symbol->name; }
  std::string name_of(const pl::Variable& variable) const {
    return pl::visit(variable, [&](auto either) { return name_of(either); });
  }

  template <class List>
  Names names(const List& items) const {
    Names all(items.size());
    std::ranges::transform(items, all.begin(), [&](const auto& item) { return name_of(item); });
    return all;
  }

  /// Runs a pass, after which the module must be well formed.
  template <class Pass>
  pl::Report run(const Pass& pass) {
    pl::Report report = pass(module);
    pl::verify(module);
    return report;
  }

  /// The error that a pass raises, which must leave the module as it was.
  template <class Pass>
  std::string refusal(const Pass& pass) {
    const pl::Module before = module;
    std::string message = error_of([&] { pass(module); });
    CHECK_MESSAGE(structurally_equal(module, before), to_string(module));
    return message;
  }

  /// Checks that the module is structurally equal to `expected`.
  void expect(const std::string& expected) const {
    const Text other(expected);
    CHECK_MESSAGE(structurally_equal(module, other.module), "got\n", to_string(module), "expected\n",
                  to_string(other.module));
  }

  /// The results of `main` as text, or why there are none.
  std::string interpret(pl::Span<pl::Value> arguments = {}) const;
};

/// A run-time value as text.
inline std::string show(const pl::Value& value) {
  return pl::visit(
      value, [](const pl::Tensor& tensor) { return pl::detail::show_tensor(tensor.dense(), [] { return ""; }); },
      [](const pl::ShapeValue& shape) { return pl::str("shape(", pl::joined(shape.dims), ")"); },
      [](const pl::ScalarValue& scalar) {
        return pl::visit(scalar.number, [](auto number) { return pl::str(number); });
      },
      [](const pl::ListValue& list) { return "(" + pl::joined(*list.items, ", ", show) + ")"; },
      [](const auto&) { return std::string("fn"); });
}

inline std::string Text::interpret(pl::Span<pl::Value> arguments) const {
  const auto results = pl::Interpreter(module, {.check_all_types = true}).run(function(), arguments);
  return results ? pl::joined(*results, ", ", show) : results.reason();
}

/// Why `text`, which lacks only the version line, is refused; empty if it is not.
inline std::string complaint(const std::string& text, pl::VerifyOptions options = {}) {
  pl::Context context{all_operators()};
  return pl::parse_text(context, "pleat 1\n" + text, "test", options).reason();
}

/// A vector of floats.
inline pl::Tensor floats(pl::Span<float> values) { return pl::Tensor::vector(values); }

/// `part` if `message` holds it, and else the message.
inline std::string part_of(std::string_view message, std::string_view part) {
  return std::string(mentions(message, part) ? part : message);
}

/// Checks that a message holds some words, and shows it if not.
#define CHECK_MENTIONS(message, part) CHECK_EQ(part_of(message, part), std::string(part))
