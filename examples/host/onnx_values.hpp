// Tensors, types and attributes, between ONNX's C++ IR and pleat.
#pragma once

#include <onnx/common/ir.h>

#include <pleat/host.hpp>

namespace onnx_host {

namespace pl = pleat;

/// The elements of `tensor`, borrowed unless ONNX holds them in a wider type.
inline pl::Tensor borrow(const onnx::Tensor& tensor) {
  const pl::DType dtype = pl::dtype_from_number(tensor.elem_type());
  const pl::Span<std::int64_t> shape = tensor.sizes();
  const auto count = pl::to_index(pl::element_count(shape).value_or(0));
  const std::size_t width = pl::element_size(dtype);
  const auto take = [&]<class Items>(const Items& items) {
    constexpr std::size_t stored = sizeof(typename Items::value_type);
    if (items.size() * stored == count * width) return pl::Tensor::borrow(dtype, shape, items.data());
    // The elements of a tensor with external data are not there.
    if (items.size() != count || stored < width) return pl::Tensor::unreadable(dtype, shape);
    pl::NewTensor narrow(dtype, shape);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(reinterpret_cast<const char*>(&items[i]), width, narrow.data<char>() + i * width);
    }
    return pl::Tensor(narrow);
  };
  if (dtype == pl::DType::unknown || pl::is_sub_byte(dtype)) return pl::Tensor::unreadable(dtype, shape);
  if (dtype == pl::DType::string) return take(tensor.strings());
  if (tensor.is_raw_data()) return take(tensor.raw());
  if (dtype == pl::DType::f32 || dtype == pl::DType::c64) return take(tensor.floats());
  if (dtype == pl::DType::f64 || dtype == pl::DType::c128) return take(tensor.doubles());
  if (dtype == pl::DType::u32 || dtype == pl::DType::u64) return take(tensor.uint64s());
  return dtype == pl::DType::i64 ? take(tensor.int64s()) : take(tensor.int32s());
}

/// A copy of `tensor`.
inline onnx::Tensor copy_of(const pl::Tensor& tensor) {
  const pl::Tensor dense = tensor.dense();
  onnx::Tensor copy;
  copy.elem_type() = static_cast<std::int32_t>(dense.dtype());
  copy.sizes() = pl::to<std::vector<std::int64_t>>(dense.shape());
  if (dense.dtype() == pl::DType::string) {
    copy.strings() = pl::to<std::vector<std::string>>(dense.values<std::string>());
  } else if (dense.count() > 0) {
    const std::size_t bytes = pl::to_index(dense.count()) * pl::element_size(dense.dtype());
    copy.set_raw_data({reinterpret_cast<const char*>(dense.address()), bytes});
  }
  return copy;
}

/// Declares the element type and the shape of `value`, as far as `type` knows them.
inline void declare(onnx::Value* value, pl::Type type) {
  value->setElemType(static_cast<std::int32_t>(type.dtype()));
  std::vector<onnx::Dimension> sizes;
  for (const pl::Dim dim : type.dims()) {
    const bool is_named = dim.symbol() != nullptr && !dim.symbol()->name.empty();
    sizes.push_back(dim.literal() ? onnx::Dimension(*dim.literal())
                    : is_named    ? onnx::Dimension(dim.symbol()->name)
                                  : onnx::Dimension());
  }
  if (type.has_rank()) value->setSizes(std::move(sizes));
}

/// An attribute that is no graph. One of a kind that pleat lacks makes its call pass through.
inline pl::AttributeValue read_attribute(const onnx::Node& node, onnx::Symbol name) {
  using Kind = onnx::AttributeKind;
  switch (node.kindOf(name)) {
    case Kind::f: return static_cast<float>(node.f(name));
    case Kind::fs: return pl::to<std::vector<float>>(node.fs(name));
    case Kind::i: return node.i(name);
    case Kind::is: return pl::to<pl::Ints>(node.is(name));
    case Kind::s: return node.s(name);
    case Kind::ss: return node.ss(name);
    case Kind::t: return borrow(node.t(name));
    // The address keeps it apart from all others.
    default: return pl::OpaqueAttribute{std::to_string(reinterpret_cast<std::uintptr_t>(&node))};
  }
}

/// Sets an attribute that is no graph.
inline void write_attribute(onnx::Node& node, const pl::Attribute& attribute) {
  const onnx::Symbol name(attribute.name);
  pl::visit(
      attribute.value, [&](const float& value) { node.f_(name, value); },
      [&](const std::vector<float>& values) { node.fs_(name, pl::to<std::vector<double>>(values)); },
      [&](const std::int64_t& value) { node.i_(name, value); },
      [&](const pl::Ints& values) { node.is_(name, pl::to<std::vector<std::int64_t>>(values)); },
      [&](const std::string& value) { node.s_(name, value); },
      [&](const std::vector<std::string>& values) { node.ss_(name, std::vector(values)); },
      [&](const pl::Tensor& value) { node.t_(name, copy_of(value)); },
      [&](const auto&) { pl::fail("onnx::Graph cannot hold the attribute ", pl::in_quotes(attribute.name)); });
}

}  // namespace onnx_host
