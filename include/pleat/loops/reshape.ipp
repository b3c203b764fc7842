// Proving that a kernel only copies elements in order.
#pragma once

#include "pleat/loops/index_space.hpp"

namespace pleat::loops {
namespace detail {

// The store that ends a single nest of spatial iterators, which are added to `iterators`; else null.
inline const Store* only_store(const Sequence& body, std::vector<Iterator>& iterators) {
  if (body.size() != 1) return nullptr;
  if (const auto* loop = body.front().as<Loop>()) {
    iterators.push_back(loop->iterator);
    return only_store(loop->body, iterators);
  }
  const auto* block = body.front().as<Block>();
  if (block == nullptr) return body.front().as<Store>();
  for (const Iterator& iterator : block->iterators) {
    if (iterator.kind != IteratorKind::spatial) return nullptr;
    iterators.push_back(iterator);
  }
  return block->init.empty() ? only_store(block->body, iterators) : nullptr;
}

// True if both buffers have one element for each point, also at the sizes where there are no points.
inline bool have_equal_counts(const Buffer& source, const Buffer& target, Span<Iterator> iterators) {
  IndexSpace unassuming{Span<Iterator>()};
  const auto count = [&](const Dims& sizes) {
    Dim all = 1;
    for (const Dim size : sizes) all = all * unassuming.import_size(size);
    return all;
  };
  Dims extents;
  for (const Iterator& iterator : iterators) extents.push_back(iterator.extent);
  return count(source->shape) == count(extents) && count(target->shape) == count(extents);
}

// The row-major offset of an element of a buffer that is not empty. It is unknown unless all indices but the first are
// in range; the first then is if the offset is.
inline Dim offset_in(IndexSpace& space, const Expr& element) {
  Dims sizes;
  for (const Dim size : element.as<Load>()->buffer->shape)
    sizes.push_back(space.assume_positive(space.import_size(size)));
  Dim offset = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const Dim index = space.import(element[axis].index());
    if (!index.is_known() || (axis > 0 && !space.is_below(index, sizes[axis]))) return {};
    offset = offset * sizes[axis] + index;
  }
  return offset;
}

}  // namespace detail

PLEAT_DECL bool is_reshape(const Kernel& kernel) {
  std::vector<Buffer> buffers;
  for (const Parameter& parameter : kernel.parameters()) {
    if (const auto* buffer = std::get_if<Buffer>(&parameter)) buffers.push_back(*buffer);
  }
  std::vector<Iterator> iterators;
  const Store* store = detail::only_store(kernel.body(), iterators);
  const Load* load = store != nullptr ? store->value.as<Load>() : nullptr;
  if (buffers.size() < 2 || load == nullptr || load->buffer != buffers.front() || store->buffer() != buffers.back()) {
    return false;
  }
  // Two negative extents make no points, though their product is positive.
  const auto is_size = [&](const Iterator& iterator) {
    const auto is_extent = [&](Dim size) { return size == iterator.extent; };
    return provably_nonnegative(iterator.extent) || std::ranges::any_of(buffers.front()->shape, is_extent) ||
           std::ranges::any_of(buffers.back()->shape, is_extent);
  };
  if (!detail::is_box(iterators) || !std::ranges::all_of(iterators, is_size)) return false;
  if (!detail::have_equal_counts(buffers.front(), buffers.back(), iterators)) return false;
  detail::IndexSpace space(iterators);
  const Dim written = detail::offset_in(space, store->target);
  return detail::offset_in(space, store->value) == written && space.image_of({written});
}

}  // namespace pleat::loops
