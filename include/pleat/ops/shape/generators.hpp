// Operators that make a tensor from a description: Constant, ConstantOfShape and Range.
#pragma once

#include <cmath>

#include "pleat/kernels/cast.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/tracked_arithmetic.hpp"

namespace pleat::onnx {

/// The tensor that its one attribute gives.
struct Constant {
  static constexpr Signature signature{.name = "Constant", .versions = since(1), .inputs = {0}};
  std::optional<Tensor> value{};
  std::optional<std::int64_t> value_int{};
  std::optional<Ints> value_ints{};
  std::optional<float> value_float{};
  std::optional<std::vector<float>> value_floats{};
  std::optional<std::string> value_string{};
  std::optional<std::vector<std::string>> value_strings{};
  static constexpr auto fields(auto list) {
    return list(field("value", &Constant::value), field("value_int", &Constant::value_int),
                field("value_ints", &Constant::value_ints), field("value_float", &Constant::value_float),
                field("value_floats", &Constant::value_floats), field("value_string", &Constant::value_string),
                field("value_strings", &Constant::value_strings));
  }

  /// The value; absent unless exactly one attribute is set.
  Tensor tensor() const {
    int set = 0;
    for_each_field(*this, [&](std::string_view, const auto& member) { set += member ? 1 : 0; });
    if (set != 1) return {};
    if (value_int) return Tensor::scalar(*value_int);
    if (value_ints) return Tensor::vector<std::int64_t>(*value_ints);
    if (value_float) return Tensor::scalar(*value_float);
    if (value_floats) return Tensor::vector<float>(*value_floats);
    if (value_string) return Tensor::scalar(*value_string);
    return value_strings ? Tensor::vector<std::string>(*value_strings) : *value;
  }

  Type infer(Inference& in) const {
    const Tensor result = tensor();
    return result ? in.types().of(result) : in.invalid("it needs exactly one value");
  }

  Evaluated evaluate(const Evaluation& /*in*/) const { return tensor(); }
};

/// Fills a shape with one value; by default a float zero.
struct ConstantOfShape {
  static constexpr Signature signature{.name = "ConstantOfShape", .versions = since(9)};
  std::optional<Tensor> value{};
  static constexpr auto fields(auto list) { return list(field("value", &ConstantOfShape::value)); }

  Type infer(Inference& in) const {
    if (value && (value->count() != 1 || !value->is_readable())) return in.invalid("the value is not one element");
    const DType dtype = value ? value->dtype() : DType::f32;
    const IntsArgument shape(in, 0, 0, {});
    if (!shape.values) return in.types().tensor(dtype);
    const Dim count = product(*shape.values);
    const auto fill = is_trackable(dtype, count) ? to_ints(*value) : std::nullopt;
    return fill ? in.types().tensor(dtype, *shape.values, Dims(to_index(count.offset()), fill->front()))
                : in.types().tensor(dtype, *shape.values);
  }

  Evaluated evaluate(const Evaluation& in) const {
    return (value ? value->dense().reshaped({}) : Tensor::scalar(0.0F)).broadcast_to(in.shape());
  }
};

/// The numbers from a start up to, but not including, a limit, a step apart.
struct Range {
  static constexpr Signature signature{.name = "Range", .versions = since(11), .inputs = {3}};
  std::int64_t stash_type = 1;
  static constexpr auto fields(auto list) { return list(field("stash_type", &Range::stash_type)); }

  Type infer(Inference& in) const {
    const DType dtype = operand_dtype(in, is_number);
    if (!in.problem().empty()) return {};
    for (std::size_t i = 0; i < 3; ++i) {
      if (provably_different(in[i].count(), 1)) return in.invalid("operand ", i, " is not a scalar");
    }
    const bool is_stashed = kernels::is_narrow_float(dtype) && in.version() >= 27 && stash_type == 1;
    if (dtype == DType::f32 || is_stashed) return in.types().tensor(dtype, {real_length<float>(in)});
    if (dtype == DType::f64) return in.types().tensor(dtype, {real_length<double>(in)});
    const Dim start = in.scalar(0);
    const Dim step = in.scalar(2);
    if (step == 0) return in.invalid("the step is 0");
    if (!step.literal()) return in.types().ranked(dtype, 1);
    const Dim distance = unless_wrapped(in.scalar(1) - start, dtype);
    const Dim length = maximum(floor_div(distance - (step.offset() > 0 ? 1 : -1), step) + 1, 0);
    if (!is_trackable(dtype, length)) return in.types().tensor(dtype, {length});
    Dims elements;
    for (std::int64_t i = 0; i < length.offset(); ++i) elements.push_back(start + step * i);
    return in.types().tensor(dtype, {length}, elements);
  }

  static Evaluated evaluate(const Evaluation& in) {
    if (in.dtype() == DType::f64) return real_values<double>(in);
    if (is_floating(in.dtype())) return real_values<float>(in);
    Ints values(to_index(in.shape().front()));
    const std::int64_t start = in.ints(0)->front();
    const std::int64_t step = in.ints(2)->front();
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = start + to_signed(i) * step;
    return from_ints(in.dtype(), in.shape(), values);
  }

 private:
  template <class T>
  static T only_element(const Tensor& tensor) {
    const Tensor dense = kernels::cast(tensor, dtype_of<T>).dense();
    return dense.values<T>().front();
  }

  // Runtimes divide in different precisions, so the length counts as known only where these agree.
  template <class T>
  static Dim real_length(Inference& in) {
    std::array<T, 3> given{};
    for (std::size_t i = 0; i < 3; ++i) {
      if (!in.constant(i)) return {};
      given[i] = only_element<T>(in.constant(i));
    }
    const auto [start, limit, step] = given;
    const double length = std::ceil(static_cast<double>(limit - start) / step);
    const bool agreed =
        length == std::ceil((limit - start) / step) && length == std::ceil((double{limit} - start) / step);
    if (!agreed || !(std::abs(length) <= static_cast<double>(limits::elements))) return {};
    return static_cast<std::int64_t>(std::max(length, 0.0));
  }

  // Adds up the steps as onnxruntime does, as long as that stays next to the specification's start + i * step.
  template <class T>
  static Evaluated real_values(const Evaluation& in) {
    NewTensor result(dtype_of<T>, in.shape());
    const T start = only_element<T>(in[0]);
    const T step = only_element<T>(in[2]);
    const double tolerance = 1e-4 * std::max(std::abs(start), std::abs(only_element<T>(in[1])));
    T value = start;
    for (std::int64_t i = 0; i < result.count(); ++i, value += step) {
      if (std::abs(start + static_cast<double>(i) * step - value) > tolerance)
        return decline("runtimes round it differently");
      result.data<T>()[i] = value;
    }
    return kernels::cast(result, in.dtype());
  }
};

}  // namespace pleat::onnx
