// How far the results of two runs are apart.
#pragma once

#include <cmath>

#include "pleat/ir/context.hpp"

/// The elements of a tensor of real numbers or booleans as `dtype`.
inline pleat::Tensor converted(pleat::Context& context, const pleat::Tensor& tensor, pleat::DType dtype) {
  const pleat::Attributes to(std::vector<pleat::Attribute>{{"to", static_cast<std::int64_t>(dtype)}});
  return context.evaluate(context.find("", "Cast", 24), to, {tensor}, 1, pleat::Doubts::resolve)->front().dense();
}

/// The type of the two parts of a complex type; any other type itself.
inline pleat::DType part_type(pleat::DType dtype) {
  return dtype == pleat::DType::c64 ? pleat::DType::f32 : dtype == pleat::DType::c128 ? pleat::DType::f64 : dtype;
}

/// Compares values. Two floats agree if they differ by at most `tolerance` times the first one's magnitude plus the
/// median magnitude in its tensor, or if both are NaN. All else must be equal.
class Difference {
 public:
  /// The largest difference between two finite floats.
  double largest = 0;
  /// False as long as all that was compared is empty, infinite or NaN.
  bool is_informative = false;

  /// Nothing compared yet.
  Difference(pleat::Context& context, double tolerance) : context_(context), tolerance_(tolerance) {}

  /// How `after` fails to agree with `before`; empty if it agrees.
  std::string between(const pleat::Value& before, const pleat::Value& after) {
    // An optional that has a value stands for that value.
    for (const pleat::Value* value : {&before, &after}) {
      const pleat::Values* content = value->items(pleat::ListValue::Kind::optional);
      if (content == nullptr || content->empty()) continue;
      return value == &before ? between(content->front(), after) : between(before, content->front());
    }
    if (before.cases().index() != after.cases().index()) return "it became another kind of value";
    return pleat::visit(
        before, [&](const pleat::Tensor& tensor) { return between_tensors(tensor, after.tensor()); },
        [&](const pleat::ShapeValue& shape) {
          return between_tensors(pleat::Tensor::vector<std::int64_t>(shape.dims),
                                 pleat::Tensor::vector<std::int64_t>(after.as<pleat::ShapeValue>()->dims));
        },
        [&](const pleat::ScalarValue& scalar) {
          const auto as_tensor = [](auto number) { return pleat::Tensor::scalar(number); };
          return between_tensors(std::visit(as_tensor, scalar.number),
                                 std::visit(as_tensor, after.as<pleat::ScalarValue>()->number));
        },
        [&](const pleat::ListValue& list) { return between_lists(list, *after.as<pleat::ListValue>()); },
        [](const std::monostate&) { return std::string(); },
        [](const pleat::FunctionValue&) -> std::string { pleat::fail("--check cannot compare functions"); });
  }

 private:
  std::string between_lists(const pleat::ListValue& before, const pleat::ListValue& after) {
    if (before.kind != after.kind) return "it became another kind of value";
    if (before.items->size() != after.items->size())
      return pleat::str(before.items->size(), " items became ", after.items->size());
    for (std::size_t i = 0; i < before.items->size(); ++i) {
      const std::string text = between((*before.items)[i], (*after.items)[i]);
      if (!text.empty()) return pleat::str("in item ", i, ", ", text);
    }
    return {};
  }

  std::string between_tensors(const pleat::Tensor& before, const pleat::Tensor& after) {
    const auto type = [](const pleat::Tensor& t) { return pleat::str(t.dtype(), '[', pleat::joined(t.shape()), ']'); };
    if (type(before) != type(after)) return pleat::str(type(before), " became ", type(after));
    if (pleat::is_floating(part_type(before.dtype()))) return between_floats(as_doubles(before), as_doubles(after));
    is_informative = is_informative || before.count() > 0;
    if (pleat::identical(before, after)) return {};
    const auto wanted = pleat::to_ints(before);
    const auto found = pleat::to_ints(after);
    if (!wanted || !found) return "its elements changed";
    const auto [old_one, new_one] = std::ranges::mismatch(*wanted, *found);
    return old_one == wanted->end() ? "" : changed(old_one - wanted->begin(), *old_one, *new_one);
  }

  std::string between_floats(const pleat::Tensor& before, const pleat::Tensor& after) {
    const std::span<const double> wanted = before.values<double>();
    const std::span<const double> found = after.values<double>();
    const double typical = median_magnitude(wanted);
    std::optional<std::size_t> worst;
    double worst_gap = 0;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      is_informative = is_informative || std::isfinite(wanted[i]);
      if (wanted[i] == found[i] || (std::isnan(wanted[i]) && std::isnan(found[i]))) continue;
      const bool are_finite = std::isfinite(wanted[i]) && std::isfinite(found[i]);
      const double gap = are_finite ? std::abs(wanted[i] - found[i]) : HUGE_VAL;
      if (are_finite) largest = std::max(largest, gap);
      if (gap <= worst_gap || (are_finite && gap <= tolerance_ * std::abs(wanted[i]) + tolerance_ * typical)) continue;
      worst = i;
      worst_gap = gap;
    }
    return worst ? changed(*worst, wanted[*worst], found[*worst]) : "";
  }

  static std::string changed(auto place, auto before, auto after) {
    return pleat::str("element ", place, " was ", before, " and became ", after);
  }

  // Unlike the largest magnitude, it is not moved by the few huge numbers of a mask.
  static double median_magnitude(std::span<const double> values) {
    std::vector<double> magnitudes;
    for (const double value : values) {
      if (std::isfinite(value) && value != 0 && std::abs(value) < 1e30) magnitudes.push_back(std::abs(value));
    }
    if (magnitudes.empty()) return 0;
    const auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
    std::ranges::nth_element(magnitudes, middle);
    return *middle;
  }

  pleat::Tensor as_doubles(const pleat::Tensor& tensor) const {
    const pleat::Tensor dense = tensor.dense();
    const pleat::DType part = part_type(dense.dtype());
    if (part == dense.dtype()) return converted(context_, dense, pleat::DType::f64);
    const auto owner = std::make_shared<pleat::Tensor>(dense);
    return as_doubles(pleat::Tensor::borrow(part, {2 * dense.count()}, dense.address(), owner));
  }

  pleat::Context& context_;
  double tolerance_;
};
