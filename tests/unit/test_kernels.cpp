// The fast paths of the kernels, against naive loops.
#include <cfenv>
#include <random>
#include <thread>

#include "fixture.hpp"

namespace {

pl::Tensor evaluated(std::string_view name, pl::Span<pl::Tensor> operands, const pl::Attributes& attributes = {}) {
  pl::Context context{all_operators()};
  return context.evaluate(context.find("", name, 21), attributes, operands)->front().dense();
}

pl::Tensor random_bits(DType dtype, pl::Span<std::int64_t> shape) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  pl::NewTensor tensor(dtype, shape);
  std::generate_n(tensor.data<std::uint8_t>(), pl::packed_size(dtype, tensor.count()), random);
  return tensor;
}

bool is_within_one_step(float got, float want) {
  if (std::isnan(want)) return std::isnan(got);
  if (want == 0 || std::isinf(want)) return std::bit_cast<int>(got) == std::bit_cast<int>(want);
  return got == want || got == std::nextafter(want, got);
}

}  // namespace

TEST_CASE("a transposition moves every element, whatever the width and the sizes") {
  for (const DType dtype : {DType::u8, DType::f16, DType::f32, DType::f64, DType::c128}) {
    for (const auto& [rows, columns] : {std::pair{3, 5}, {3, 70}, {16, 16}, {17, 131}, {130, 9}}) {
      const pl::Tensor source = random_bits(dtype, {rows, 2, columns});
      const pl::Tensor result = source.transposed({2, 1, 0}).dense();
      const std::int64_t width = pl::packed_size(dtype, 1);
      int wrong = 0;
      for (std::int64_t i = 0; i < source.count(); ++i) {
        const std::int64_t moved = (i % columns * 2 + i / columns % 2) * rows + i / columns / 2;
        wrong += std::memcmp(source.address() + i * width, result.address() + moved * width, pl::to_index(width)) != 0;
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("operands broadcast across the chunks of an elementwise loop") {
  for (const std::int64_t length : {3, 16, 511, 512, 1100, 2048}) {
    const pl::Tensor a = random_bits(DType::u16, {3, 1, length});
    const pl::Tensor b = random_bits(DType::u16, {5, 1});
    const pl::Tensor sum = evaluated("Add", {a, b});
    int wrong = 0;
    for (std::int64_t i = 0; i < sum.count(); ++i) {
      const int want = a.values<std::uint16_t>()[pl::to_index(i / length / 5 * length + i % length)] +
                       b.values<std::uint16_t>()[pl::to_index(i / length % 5)];
      wrong += sum.values<std::uint16_t>()[pl::to_index(i)] != want % 65536;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("a short row or a single element is repeated over a whole result") {
  for (const pl::Ints& shape : {pl::Ints{4, 4, 4}, {4, 20, 16}, {7, 50, 3}, {2, 3, 700}}) {
    for (int repeated = 0; repeated < 8; ++repeated) {
      pl::Ints sizes = shape;
      for (std::size_t axis = 0; axis < 3; ++axis) sizes[axis] = (repeated >> axis & 1) != 0 ? 1 : shape[axis];
      const pl::Tensor a = random_bits(DType::i32, shape);
      const pl::Tensor b = random_bits(DType::i32, sizes);
      const pl::Tensor sum = evaluated("Add", {b, a});
      int wrong = 0;
      for (std::int64_t i = 0; i < sum.count(); ++i) {
        const std::int64_t row = i / shape[2] / shape[1] % sizes[0] * sizes[1] + i / shape[2] % sizes[1];
        const unsigned term = b.values<unsigned>()[pl::to_index(row * sizes[2] + i % sizes[2])];
        wrong += sum.values<unsigned>()[pl::to_index(i)] != a.values<unsigned>()[pl::to_index(i)] + term;
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("a division sees a zero at any place, and none past the end") {
  pl::Context context{all_operators()};
  const pl::Operator& divide = context.find("", "Div", 21);
  for (const std::size_t place : {0U, 15U, 511U, 512U, 1029U}) {
    std::vector<int> divisors(1030, 1);
    CHECK(context.evaluate(divide, {}, {pl::Tensor::scalar(1), pl::Tensor::vector<int>(divisors)}));
    divisors[place] = 0;
    CHECK_FALSE(context.evaluate(divide, {}, {pl::Tensor::scalar(1), pl::Tensor::vector<int>(divisors)}));
  }
}

TEST_CASE("a small matrix product is right whichever tiles cover it") {
  std::mt19937 random(3);  // NOLINT(cert-msc51-cpp)
  const auto matrix = [&](std::int64_t rows, std::int64_t columns) {
    pl::NewTensor tensor(DType::f32, {rows, columns});
    std::generate_n(tensor.data<float>(), tensor.count(), [&] { return static_cast<float>(random() % 19) - 9; });
    return tensor;
  };
  for (const std::int64_t rows : {3, 4, 9}) {
    for (const std::int64_t columns : {3, 4, 7, 8, 15, 16, 31, 32, 45, 64, 128}) {
      pl::NewTensor a = matrix(rows, 11);
      pl::NewTensor b = matrix(11, columns);
      pl::NewTensor want = pl::NewTensor::zeros(DType::f32, {rows, columns});
      for (std::int64_t i = 0; i < want.count(); ++i) {
        for (std::int64_t k = 0; k < 11; ++k) {
          want.data<float>()[i] += a.data<float>()[i / columns * 11 + k] * b.data<float>()[k * columns + i % columns];
        }
      }
      CHECK(identical(evaluated("MatMul", {a, b}), want));
    }
  }
}

TEST_CASE("exponentials, logarithms and powers of floats are right to the last place but one") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<float> edges{0,    -0.0F, 1,      -1,    2,        3,         -3,
                                 0.5F, 10,    1e-40F, 3e38F, infinity, -infinity, std::nanf("")};
  std::vector<float> x;
  std::vector<float> y;
  for (const float base : edges) {
    x.insert(x.end(), edges.size(), base);
    y.insert(y.end(), edges.begin(), edges.end());
  }
  std::mt19937 random(2);  // NOLINT(cert-msc51-cpp)
  std::uniform_real_distribution<float> unit(-1, 1);
  for (int i = 0; i < 60000; ++i) {
    x.push_back(std::exp(unit(random) * std::array{1e-4F, 1.0F, 88.0F}[pl::to_index(i % 3)]));
    y.push_back(unit(random) * 110 / std::log(x.back()));
  }
  const pl::Tensor logarithms = evaluated("Log", {pl::Tensor::vector<float>(x)});
  const pl::Tensor powers = evaluated("Pow", {pl::Tensor::vector<float>(x), pl::Tensor::vector<float>(y)});
  const pl::Tensor exponentials = evaluated("Exp", {pl::Tensor::vector<float>(y)});
  int wrong_exponentials = 0;
  int wrong_logarithms = 0;
  int wrong_powers = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    wrong_exponentials += !is_within_one_step(exponentials.values<float>()[i], std::exp(y[i]));
    wrong_logarithms += !is_within_one_step(logarithms.values<float>()[i], std::log(x[i]));
    wrong_powers += !is_within_one_step(powers.values<float>()[i], std::pow(x[i], y[i]));
  }
  CHECK(wrong_exponentials == 0);
  CHECK(wrong_logarithms == 0);
  CHECK(wrong_powers == 0);
  const auto exact =
      evaluated("Pow", {pl::Tensor::vector<float>({2, 10, 81, 7}), pl::Tensor::vector<float>({-20, 7, 0.25F, 1})});
  CHECK(identical(exact, pl::Tensor::vector<float>({0x1p-20F, 1e7F, 3, 7})));
}

TEST_CASE("float16 converts as the portable codec does, whatever instructions the build uses") {
  const pl::kernels::NarrowFloat codec(DType::f16);
  const pl::Tensor floats = random_bits(DType::f32, {100000});
  const pl::Tensor halves = random_bits(DType::f16, {100000});
  const pl::Tensor encoded = evaluated("Cast", {floats}, {{"to", static_cast<std::int64_t>(DType::f16)}});
  const pl::Tensor decoded = evaluated("Cast", {halves}, {{"to", static_cast<std::int64_t>(DType::f32)}});
  int wrong = 0;
  for (std::size_t i = 0; i < floats.values<float>().size(); ++i) {
    wrong += encoded.values<std::uint16_t>()[i] != codec.encode(floats.values<float>()[i]);
    wrong += decoded.values<int>()[i] != std::bit_cast<int>(codec.decode(halves.values<std::uint16_t>()[i]));
  }
  CHECK(wrong == 0);
}

TEST_CASE("a reduction sees an element at any place of a long run") {
  pl::Context context{all_operators()};
  const auto reduced = [&](std::string_view name, const std::vector<float>& values) {
    return context.evaluate(context.find("", name, 21), {}, {pl::Tensor::vector<float>(values)});
  };
  for (std::size_t place = 0; place < 4500; place += place < 100 || place > 4400 ? 1 : 97) {
    std::vector<float> values(4500, 1);
    values[place] = 3;
    CHECK(reduced("ReduceSum", values)->front().values<float>()[0] == 4502);
    CHECK(reduced("ReduceMax", values)->front().values<float>()[0] == 3);
    values[place] = std::nanf("");
    CHECK_FALSE(reduced("ReduceMin", values));
  }
}

TEST_CASE("a repeated call is told from one with other values, attributes or sizes") {
  pl::Context context{all_operators()};
  const pl::Operator& reshape = context.find("", "Reshape", 21);
  const pl::Operator& flatten = context.find("", "Flatten", 21);
  const pl::Tensor data = random_bits(DType::f32, {2, 3, 4});
  for (int round = 0; round < 2; ++round) {
    for (std::int64_t rows = 1; rows <= 600; ++rows) {
      const pl::Evaluated result = context.evaluate(reshape, {}, {data, pl::Tensor::vector<std::int64_t>({rows, -1})});
      CHECK((24 % rows == 0 ? result->front().shape() == pl::Ints{rows, 24 / rows} : !result));
    }
    CHECK(context.evaluate(flatten, {{"axis", std::int64_t{2}}}, {data})->front().shape() == pl::Ints{6, 4});
    CHECK(context.evaluate(flatten, {}, {data})->front().shape() == pl::Ints{2, 12});
    CHECK(context.evaluate(flatten, {}, {data.sliced(1, 0, 2)})->front().shape() == pl::Ints{2, 8});
  }
}

TEST_CASE("a kernel ignores the host's rounding mode, and leaves its flags alone") {
  const pl::Tensor one = pl::Tensor::scalar(1.0F);
  const pl::Tensor little = pl::Tensor::scalar(1e-10F);
  pl::Context context{all_operators()};
  const pl::Operator& add = context.find("", "Add", 21);
  for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    std::feclearexcept(FE_ALL_EXCEPT);
    const pl::Evaluated sum = context.evaluate(add, {}, {one, little});
    CHECK(std::fetestexcept(FE_ALL_EXCEPT) == 0);
    CHECK(std::fegetround() == mode);
    CHECK(identical(sum->front(), one));
  }
}

TEST_CASE("a small result is filled anew only once nothing holds it, on any thread") {
  pl::Tensor view;
  {
    pl::Context context{all_operators()};
    const auto negated = [&](int first) {
      return context.evaluate(context.find("", "Neg", 21), {}, {pl::Tensor::vector<int>({first, 1})})->front();
    };
    pl::Tensor result = negated(2);
    const std::byte* const first = result.address();
    std::thread([&] { result = {}; }).join();
    view = negated(3).sliced(0, 0, 1);
    CHECK((view.address() == first));
    CHECK(identical(negated(4), pl::Tensor::vector<int>({-4, -1})));
  }
  CHECK(identical(view, pl::Tensor::vector<int>({-3})));
}

TEST_CASE("the dense copy of a kernel's view takes the memory of a dead result, while the context lives") {
  const pl::Tensor x = random_bits(DType::i32, {256, 256});
  pl::Tensor view;
  {
    pl::Context context{all_operators()};
    const std::byte* const dead = context.evaluate(context.find("", "Neg", 21), {}, {x})->front().address();
    const pl::Tensor between = pl::NewTensor(DType::i32, x.shape());
    view = context.evaluate(context.find("", "Transpose", 21), {}, {x})->front();
    CHECK((view.dense().address() == dead));
  }
  CHECK(identical(view.dense().transposed({1, 0}), x));
}

TEST_CASE("a large result takes the memory of a dead one but not of a live one, and outlives its context") {
  const pl::Tensor x = random_bits(DType::i32, {(1 << 23) + 21});
  pl::Tensor kept;
  {
    pl::Context context{all_operators()};
    const auto inverted = [&](const pl::Tensor& operand) {
      return context.evaluate(context.find("", "BitwiseNot", 21), {}, {operand})->front();
    };
    const std::byte* const first = inverted(x).address();
    // An allocator would hand the same addresses to this.
    const pl::Tensor between = pl::NewTensor(DType::i32, x.shape());
    const pl::Tensor second = inverted(x);
    CHECK((second.address() == first));
    kept = inverted(second);
    CHECK((kept.address() != second.address()));
    inverted(kept);
  }
  CHECK(identical(kept, x));
}
