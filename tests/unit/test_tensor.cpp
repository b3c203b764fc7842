#include <doctest/doctest.h>

#include <numeric>
#include <random>

#include "pleat/tensor/elements.hpp"
#include "pleat/tensor/slabs.hpp"

namespace pl = pleat;
using pl::DType;
using pl::Tensor;

namespace {

Tensor counting(const pl::Ints& shape) {
  pl::NewTensor tensor(DType::i32, shape);
  std::iota(tensor.data<std::int32_t>(), tensor.data<std::int32_t>() + tensor.count(), 0);
  return tensor;
}

// The offset of each element of a view, by plain index arithmetic.
pl::Ints naive_offsets(const pl::Ints& shape, const pl::Ints& strides, std::int64_t first) {
  pl::Ints offsets;
  for (std::int64_t flat = 0; flat < *pl::element_count(shape); ++flat) {
    std::int64_t offset = first;
    std::int64_t rest = flat;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) offset += rest % shape[axis] * strides[axis];
    offsets.push_back(offset);
  }
  return offsets;
}

}  // namespace

TEST_CASE("SmallVector behaves as std::vector does, inline and on the heap") {
  std::mt19937 random(1);
  pl::SmallVector<std::string, 3> ours;
  std::vector<std::string> theirs;
  for (int step = 0; step < 3000; ++step) {
    const std::string item = std::string(20, 'x') + std::to_string(step);
    const auto at = static_cast<std::ptrdiff_t>(random() % (theirs.size() + 1));
    const auto action = random() % 5;
    if (action <= 1) {
      ours.insert(ours.begin() + at, item);
      theirs.insert(theirs.begin() + at, item);
    } else if (action == 2 && at < std::ssize(theirs)) {
      ours.erase(ours.begin() + at);
      theirs.erase(theirs.begin() + at);
    } else if (action == 3) {
      ours.resize(static_cast<std::size_t>(at), item);
      theirs.resize(static_cast<std::size_t>(at), item);
    } else {
      auto copy = ours;
      ours = std::move(copy);
    }
    REQUIRE(std::ranges::equal(ours, theirs));
  }
}

TEST_CASE("transposed and sliced views hold what index arithmetic says") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    pl::Ints shape(1 + random() % 3);
    for (std::int64_t& size : shape) size = static_cast<std::int64_t>(1 + random() % 40);
    pl::Ints order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    pl::Ints sizes;
    pl::Ints strides;
    for (const std::int64_t axis : order) {
      sizes.push_back(shape[pl::to_index(axis)]);
      strides.push_back(pl::extent(shape, pl::to_index(axis) + 1, shape.size()));
    }
    const Tensor turned = counting(shape).transposed(order);
    REQUIRE(pl::to_ints(turned) == naive_offsets(sizes, strides, 0));

    const std::int64_t last = sizes[0] - 1;
    const std::int64_t first = last * strides[0];
    sizes[0] = last / 2 + 1;
    strides[0] *= -2;
    REQUIRE(pl::to_ints(turned.sliced(0, last, sizes[0], -2)) == naive_offsets(sizes, strides, first));
  }
}

TEST_CASE("views share their storage") {
  const std::array<float, 6> host{1, 2, 3, 4, 5, 6};
  const Tensor borrowed = Tensor::borrow(DType::f32, {2, 3}, host.data());
  for (const Tensor& view :
       {borrowed.reshaped({3, 2}), borrowed.transposed({1, 0}), borrowed.broadcast_to({5, 2, 3}), borrowed.dense()}) {
    CHECK(static_cast<const void*>(view.address()) == host.data());
  }
  CHECK(static_cast<const void*>(borrowed.sliced(0, 1, 1).address()) == &host[3]);
}

TEST_CASE("a borrowed tensor keeps its owner alive through its views") {
  auto owner = std::make_shared<std::vector<std::int64_t>>(4, 7);
  const std::weak_ptr<const void> watch = owner;
  Tensor view = Tensor::borrow(DType::i64, {4}, owner->data(), owner).sliced(0, 1, 2);
  owner.reset();
  CHECK(pl::to_ints(view) == pl::Ints{7, 7});
  view = {};
  CHECK(watch.expired());
}

TEST_CASE("unaligned data is copied only when it is read as values") {
  alignas(8) const std::array<std::uint8_t, 9> bytes{0, 1, 0, 0, 0, 2, 0, 0, 0};
  const Tensor tensor = Tensor::borrow(DType::i32, {2}, &bytes[1]);
  CHECK_FALSE(tensor.is_dense());
  CHECK(static_cast<const void*>(pl::raw_bytes(tensor).bytes.data()) == &bytes[1]);
  CHECK(pl::to_ints(tensor) == pl::Ints{1, 2});
  CHECK_THROWS_AS(tensor.values<std::int32_t>(), pl::Error);
}

TEST_CASE("packed integers are sign-extended, and packed again low bits first") {
  const std::array<std::uint8_t, 3> nibbles{0x78, 0x0f, 0x01};
  const Tensor i4 = Tensor::borrow(DType::i4, {5}, nibbles.data(), {}, Tensor::Packing::packed);
  CHECK(pl::to_ints(i4) == pl::Ints{-8, 7, -1, 0, 1});
  CHECK(pl::raw_bytes(i4.sliced(0, 2, 3, -1)).bytes == "\x7f\x08");
  const Tensor u2 = Tensor::borrow(DType::u2, {4}, nibbles.data(), {}, Tensor::Packing::packed);
  CHECK(pl::to_ints(u2) == pl::Ints{0, 2, 3, 1});
}

TEST_CASE("a deferred tensor is computed each time it is read, and not for its type or its views") {
  int runs = 0;
  const Tensor deferred = Tensor::defer(DType::i32, {2, 2}, [&] {
    ++runs;
    return counting({2, 2});
  });
  const Tensor turned = deferred.transposed({1, 0});
  CHECK(pl::stored_size(turned) == 16);
  CHECK(runs == 0);
  CHECK(pl::to_ints(turned) == pl::Ints{0, 2, 1, 3});
  CHECK(pl::to_ints(deferred) == pl::Ints{0, 1, 2, 3});
  CHECK(runs == 2);
}

TEST_CASE("a view of a deferred sum computes only what it reads, and equals the same view of the whole") {
  std::mt19937 random(5);
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % pl::to_index(limit)); };
  std::int64_t computed = 0;
  const auto add = [&](pl::Span<Tensor> parts) -> Tensor {
    pl::NewTensor sum = pl::NewTensor::copy_of(parts[0]);
    const pl::Ints other = *pl::to_ints(parts[1].broadcast_to(sum.shape()));
    for (std::size_t i = 0; i < other.size(); ++i)
      sum.data<std::int32_t>()[i] += 1000 * static_cast<std::int32_t>(other[i]);
    computed += sum.count();
    return sum;
  };
  const std::array operands{counting({4, 1, 6, 5}), counting({6, 1})};
  for (int round = 0; round < 500; ++round) {
    Tensor lazy = Tensor::defer_elementwise(DType::i32, {4, 1, 6, 5}, operands, add);
    Tensor whole = add(operands);
    const auto both = [&](auto change) { lazy = change(lazy), whole = change(whole); };
    const bool is_reshaped = round % 2 == 0;
    if (is_reshaped)
      both([&](const Tensor& t) { return t.reshaped(round % 4 == 0 ? pl::Ints{2, 2, 30} : pl::Ints{8, 3, 5}); });
    for (int step = 0; step < 3; ++step) {
      pl::Ints order(lazy.rank());
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), random);
      const std::int64_t size = lazy.shape()[pl::to_index(order[0])];
      const std::int64_t start = below(size);
      const bool is_backwards = below(2) == 0;
      const std::int64_t length = 1 + below(is_backwards ? start + 1 : size - start);
      both([&](const Tensor& t) { return t.transposed(order).sliced(0, start, length, is_backwards ? -1 : 1); });
    }
    computed = 0;
    REQUIRE(pl::to_ints(lazy) == pl::to_ints(whole));
    if (!is_reshaped) REQUIRE(computed == lazy.count());
  }
}

TEST_CASE("the slabs of a tensor are small, and make up the whole") {
  for (const Tensor& whole : {counting({700, 300}).transposed({1, 0}), counting({1, 2, 2'200'000})}) {
    std::string bytes;
    pl::for_each_slab(whole, [&](const Tensor& slab) {
      CHECK(slab.count() <= whole.count() / 2);
      bytes += pl::raw_bytes(slab).bytes;
    });
    CHECK((bytes == pl::raw_bytes(whole).bytes));
  }
}

TEST_CASE("tensors are identical by their bits") {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  CHECK(identical(Tensor::scalar(nan), Tensor::scalar(nan)));
  CHECK_FALSE(identical(Tensor::scalar(0.0F), Tensor::scalar(-0.0F)));
  CHECK_FALSE(identical(Tensor::scalar(0.0F), Tensor::scalar(0)));
  CHECK_FALSE(identical(Tensor::unreadable(DType::f32, {1}), Tensor::unreadable(DType::f32, {1})));
  const Tensor view = counting({2, 3}).transposed({1, 0});
  const Tensor copy = Tensor::of<std::int32_t>({3, 2}, {0, 3, 1, 4, 2, 5});
  CHECK(identical(view, copy));
  CHECK(content_hash(view) == content_hash(copy));
  CHECK(content_hash(Tensor::vector<float>({0.0F, 1})) != content_hash(Tensor::vector<float>({-0.0F, 1})));
}

TEST_CASE("impossible shapes are refused") {
  CHECK_THROWS_AS(pl::NewTensor(DType::f32, {-1}), pl::Error);
  CHECK_THROWS_AS(pl::NewTensor(DType::f32, {INT64_MAX, 2}), pl::Error);
  CHECK_THROWS_AS(counting({2, 3}).reshaped({4}), pl::Error);
}
