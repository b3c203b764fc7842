// Boxes of points, the tiles that they are cut into, and linear indices over them.
#pragma once

#include "pleat/loops/kernel.hpp"
#include "pleat/support/function_ref.hpp"
#include "pleat/support/simd.hpp"
#include "pleat/tensor/strides.hpp"

namespace pleat::loops::detail {

// Some of a nest's axes, by position, outermost first.
using Axes = SmallVector<std::size_t, 6>;

inline Axes operator+(Axes first, const Axes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Ints picked(const Ints& values, const Axes& axes) {
  Ints some;
  for (const std::size_t axis : axes) some.push_back(values[axis]);
  return some;
}

// No size is 0.
struct Box {
  Ints start;
  Ints size;

  std::int64_t count(const Axes& axes) const {
    std::int64_t points = 1;
    for (const std::size_t axis : axes) points *= size[axis];
    return points;
  }
};

// Cuts `box` into tiles of at most `limit` points that follow one another along `lanes`, and repeats each for all
// positions along `serial`. It stops, and gives false, when `action` does.
inline bool for_each_tile(const Box& box, const Axes& lanes, const Axes& serial, std::int64_t limit,
                          FunctionRef<bool(const Box&)> action) {
  Ints step(box.size.size(), 1);
  for (std::size_t i = lanes.size(); i-- > 0;) limit /= step[lanes[i]] = std::min(box.size[lanes[i]], limit);
  const Axes order = lanes + serial;
  for (Box tile{box.start, step}; action(tile);) {
    for (std::size_t i = order.size();;) {
      if (i-- == 0) return true;
      const std::size_t axis = order[i];
      const std::int64_t end = box.start[axis] + box.size[axis];
      const bool wraps = end - tile.start[axis] <= step[axis];
      tile.start[axis] = wraps ? box.start[axis] : tile.start[axis] + step[axis];
      tile.size[axis] = std::min(step[axis], end - tile.start[axis]);
      if (!wraps) break;
    }
  }
  return false;
}

// The values of the sizes, the i64 parameters and the iterators of the nests that are running.
using SymbolValues = HashMap<const Atom*, std::int64_t>;

inline std::optional<std::int64_t> value_of(Dim dim, const SymbolValues& values);

inline std::optional<std::int64_t> value_of(const Atom& atom, const SymbolValues& values) {
  if (atom.kind == AtomKind::symbol) return values.at(&atom);
  const auto left = value_of(atom.left, values);
  const auto right = value_of(atom.right, values);
  if (!left || !right) return std::nullopt;
  switch (atom.kind) {
    case AtomKind::floor_div: return floor_div(*left, *right).literal();
    case AtomKind::mod: return floor_mod(*left, *right).literal();
    case AtomKind::min: return std::min(*left, *right);
    default: return std::max(*left, *right);
  }
}

// Nothing if it overflows or divides by zero.
inline std::optional<std::int64_t> value_of(Dim dim, const SymbolValues& values) {
  return dim.polynomial() == nullptr ? dim.literal() : [&] {
    Dim sum = dim.offset();
    for (const Term& term : dim.polynomial()->terms) {
      Dim part = term.coefficient;
      for (const Atom* factor : term.factors) {
        const auto value = value_of(*factor, values);
        if (!value) return value;
        part = part * *value;
      }
      sum = sum + part;
    }
    return sum.literal();
  }();
}

// `base` plus a step for each position along each axis of a box, within which it does not overflow.
struct Linear {
  std::int64_t base = 0;
  Ints steps;
  Bounds bounds{};

  std::int64_t at(const Ints& position) const {
    std::int64_t value = base;
    for (std::size_t axis = 0; axis < steps.size(); ++axis) value += steps[axis] * position[axis];
    return value;
  }

  // True if points that differ along an axis with a step have different values.
  bool is_injective(const Ints& sizes) const {
    if (bounds.low < -limits::elements || bounds.high > limits::elements) return false;
    SmallVector<std::pair<std::int64_t, std::int64_t>, 6> digits;
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      if (steps[axis] != 0) digits.push_back({std::abs(steps[axis]), sizes[axis]});
    }
    return std::ranges::all_of(digits, [&](const auto& digit) {
      std::int64_t lesser = 0;
      for (const auto& other : digits)
        lesser += &other != &digit && other.first <= digit.first ? other.first * (other.second - 1) : 0;
      return lesser < digit.first;
    });
  }

  // Writes its value at each point of `tile`.
  void count(std::int64_t* out, const Box& tile, const Axes& lanes) const {
    out[0] = at(tile.start);
    std::int64_t done = 1;
    for (std::size_t i = lanes.size(); i-- > 0; done *= tile.size[lanes[i]]) {
      const std::int64_t step = steps[lanes[i]];
      const std::int64_t size = tile.size[lanes[i]];
      // Each pass doubles the part of the axis that is there.
      for (std::int64_t k = 1; k < size; k *= 2) {
        const auto shifted = [shift = k * step](auto value) { return value + shift; };
        simd::transform(out + k * done, std::min(k, size - k) * done, shifted, out);
      }
    }
  }
};

// `form`, which is linear in `axes`, on a box from 0 to `sizes`; nothing if it overflows there. An axis of size 1 gets
// no step.
inline std::optional<Linear> linear_of(Dim form, Span<Iterator> axes, const Ints& sizes, const SymbolValues& values) {
  Dim base = form.offset();
  SmallVector<Dim, 6> steps(axes.size(), 0);
  for (const Term& term : form.polynomial() != nullptr ? Span<Term>(form.polynomial()->terms) : Span<Term>()) {
    Dim part = term.coefficient;
    Dim* total = &base;
    for (const Atom* factor : term.factors) {
      if (const auto axis = position_of(*factor, axes)) {
        total = &steps[*axis];
        continue;
      }
      const auto value = value_of(*factor, values);
      if (!value) return std::nullopt;
      part = part * *value;
    }
    *total = *total + part;
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    // A step of a quotient is also so many steps of the iterator that it divides.
    if (!axes[axis].variable.symbol()) steps[axis] = steps[axis] + steps[axis + 1] * sizes[axis + 1];
  }
  Linear linear{base.offset(), {}};
  std::array<Dim, 2> ends{base, base};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    linear.steps.push_back(sizes[axis] > 1 ? steps[axis].offset() : 0);
    Dim& end = ends[steps[axis].offset() < 0 ? 0 : 1];
    end = end + steps[axis] * (sizes[axis] - 1);
  }
  linear.bounds = {ends[0].offset(), ends[1].offset()};
  return ends[0].is_known() && ends[1].is_known() ? std::optional(linear) : std::nullopt;
}

}  // namespace pleat::loops::detail
