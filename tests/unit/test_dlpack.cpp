#include <dlpack/dlpack.h>

#include "fixture.hpp"
#include "pleat/tensor/dlpack.hpp"

#ifndef DLPACK_MAJOR_VERSION
// Older headers lack the struct of DLPack 1.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace {

constexpr std::uint64_t read_only = 1;
constexpr std::uint64_t padded = 4;
constexpr DLDataType float32{kDLFloat, 32, 1};
constexpr DLDataType int4{kDLInt, 4, 1};

// A host's description of its buffer.
struct Host {
  pl::Ints shape;
  pl::Ints strides;
  DLTensor plain;

  Host(void* data, DLDataType dtype, pl::Ints sizes, pl::Ints steps = {}, std::uint64_t byte_offset = 0)
      : shape(std::move(sizes)), strides(std::move(steps)), plain{data,
                                                                  {kDLCPU, 0},
                                                                  static_cast<int>(shape.size()),
                                                                  dtype,
                                                                  shape.data(),
                                                                  strides.empty() ? nullptr : strides.data(),
                                                                  byte_offset} {}

  pl::Result<pl::Tensor> tensor() const { return pl::from_dlpack(plain); }
};

std::vector<float> floats(const pl::Tensor& tensor) {
  const pl::Tensor dense = tensor.dense();
  return pl::to<std::vector<float>>(dense.values<float>());
}

template <class Managed>
Managed counted(const DLTensor& plain, int& deletions) {
  Managed managed{};
  managed.dl_tensor = plain;
  managed.manager_ctx = &deletions;
  managed.deleter = [](Managed* self) { ++*static_cast<int*>(self->manager_ctx); };
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) managed.version = {1, 3};
  return managed;
}

}  // namespace

TEST_CASE("a DLTensor is read where it lies") {
  std::array<float, 8> data{0, 1, 2, 3, 4, 5, 6, 7};
  const pl::Tensor whole = *Host(data.data(), float32, {2, 4}).tensor();
  CHECK(whole.values<float>().data() == data.data());
  CHECK(whole.shape() == pl::Ints{2, 4});
  CHECK(floats(*Host(data.data(), float32, {}, {}, 12).tensor()) == std::vector<float>{3});
  CHECK(floats(*Host(data.data(), float32, {2, 2}, {1, 4}, 4).tensor()) == std::vector<float>{1, 5, 2, 6});
  CHECK(floats(*Host(data.data(), float32, {2, 2}, {-3, 0}, 28).tensor()) == std::vector<float>{7, 7, 4, 4});
  CHECK(Host(data.data(), float32, {1, 8}, {INT64_MIN, 1}).tensor()->is_dense());
  CHECK(Host(nullptr, float32, {3, 0}).tensor()->shape() == pl::Ints{3, 0});

  const pl::Tensor pairs = *Host(data.data(), {kDLFloat, 32, 2}, {2}, {3}).tensor();
  CHECK(pairs.shape() == pl::Ints{2, 2});
  CHECK(floats(pairs) == std::vector<float>{0, 1, 6, 7});
}

TEST_CASE("sub-byte elements of DLPack are packed unless they are flagged as padded") {
  std::array<std::uint8_t, 3> data{0xf1, 0x08, 0x3e};
  CHECK(pl::to_ints(*Host(data.data(), int4, {5}).tensor()) == pl::Ints{1, -1, -8, 0, -2});
  CHECK(pl::to_ints(*Host(data.data(), int4, {4}, {-1}, 2).tensor()) == pl::Ints{-2, 0, -8, -1});
  CHECK(pl::to_ints(*Host(data.data(), {kDLUInt, 2, 4}, {1}).tensor()) == pl::Ints{1, 0, 3, 3});

  const Host host(data.data(), int4, {3});
  DLManagedTensorVersioned managed{{1, 1}, nullptr, nullptr, padded, host.plain};
  CHECK(pl::to_ints(*pl::from_dlpack(&managed)) == pl::Ints{1, -8, -2});
}

TEST_CASE("a DLTensor that cannot be read is refused") {
  float value = 0;
  CHECK(mentions(Host(&value, {kDLFloat, 24, 1}, {}).tensor().reason(), "24 bits"));
  CHECK_FALSE(Host(&value, {kDLOpaqueHandle, 64, 1}, {}).tensor());
  CHECK_FALSE(Host(&value, {17, 8, 1}, {}).tensor());
  CHECK_FALSE(Host(&value, {kDLFloat, 32, 0}, {}).tensor());
  CHECK_FALSE(Host(nullptr, float32, {1}).tensor());
  CHECK_FALSE(Host(&value, float32, {-1}).tensor());
  CHECK_FALSE(Host(&value, float32, {INT64_MAX, 2}).tensor());
  CHECK_FALSE(Host(&value, float32, {3}, {INT64_MIN}).tensor());
  CHECK_FALSE(pl::from_dlpack(static_cast<DLManagedTensor*>(nullptr)));
  Host host(&value, float32, {1});
  host.plain.device.device_type = kDLCUDA;
  CHECK(mentions(host.tensor().reason(), "device"));
  host.plain.device.device_type = kDLCUDAHost;
  CHECK(host.tensor());
  host.plain.ndim = -1;
  CHECK_FALSE(host.tensor());
}

TEST_CASE_TEMPLATE("a managed tensor is deleted once", Managed, DLManagedTensor, DLManagedTensorVersioned) {
  std::array<float, 2> data{1, 2};
  const Host host(data.data(), float32, {2});
  int deletions = 0;
  auto managed = counted<Managed>(host.plain, deletions);
  pl::Tensor view = pl::from_dlpack(&managed)->sliced(0, 1, 1);
  Managed* const exported = *pl::to_dlpack<Managed>(view);
  view = {};
  CHECK(exported->dl_tensor.data == &data[1]);
  CHECK(deletions == 0);
  exported->deleter(exported);
  CHECK(deletions == 1);

  managed.dl_tensor.dtype.bits = 7;
  CHECK_FALSE(pl::from_dlpack(&managed));
  CHECK(deletions == 2);
}

TEST_CASE("another major version of DLPack is deleted unread") {
  int deletions = 0;
  auto managed = counted<DLManagedTensorVersioned>({}, deletions);
  managed.version.major = 2;
  CHECK(mentions(pl::from_dlpack(&managed).reason(), "version 2"));
  CHECK(deletions == 1);
}

TEST_CASE_TEMPLATE("each element type has its DLPack code", Managed, DLManagedTensor, DLManagedTensorVersioned) {
  using enum DType;
  const std::map<int, std::vector<DType>> by_code{{kDLInt, {i2, i4, i8, i16, i32, i64}},
                                                  {kDLUInt, {u2, u4, u8, u16, u32, u64}},
                                                  {kDLFloat, {f16, f32, f64}},
                                                  {kDLBfloat, {bf16}},
                                                  {kDLComplex, {c64, c128}},
                                                  {6, {boolean}},
                                                  {10, {f8e4m3fn}},
                                                  {11, {f8e4m3fnuz}},
                                                  {12, {f8e5m2}},
                                                  {13, {f8e5m2fnuz}},
                                                  {14, {f8e8m0}},
                                                  {17, {f4e2m1}}};
  for (const auto& [code, dtypes] : by_code) {
    for (const DType dtype : dtypes) {
      pl::NewTensor tensor = pl::NewTensor::zeros(dtype, {2, 3});
      tensor.data<std::uint8_t>()[pl::element_size(dtype)] = 1;
      const pl::Tensor view = tensor.transposed({1, 0});
      Managed* const exported = *pl::to_dlpack<Managed>(view);
      CHECK(exported->dl_tensor.dtype.code == code);
      CHECK(exported->dl_tensor.dtype.bits == pl::info(dtype).bits);
      CHECK(exported->dl_tensor.dtype.lanes == 1);
      CHECK(identical(*pl::from_dlpack(exported), view));
    }
  }
  CHECK_FALSE(pl::to_dlpack<Managed>(pl::NewTensor(string, {1})));
  CHECK_FALSE(pl::to_dlpack<Managed>(pl::Tensor::unreadable(f32, {1})));
}

TEST_CASE("an export shares what DLPack can describe, and copies the rest") {
  const pl::Tensor matrix = pl::Tensor::of<float>({2, 3}, {0, 1, 2, 3, 4, 5}).transposed({1, 0});
  const DLTensor plain = *pl::dlpack_view<DLTensor>(matrix);
  CHECK(plain.data == matrix.address());
  CHECK(plain.device.device_type == kDLCPU);
  CHECK(pl::Ints(plain.strides, plain.strides + plain.ndim) == pl::Ints{1, 3});
  const pl::Tensor empty = matrix.sliced(0, 0, 0);
  CHECK(pl::dlpack_view<DLTensor>(empty)->data == nullptr);

  alignas(4) const std::array<std::uint8_t, 8> bytes{0x21, 0x43, 0x65};
  const pl::Tensor packed = pl::Tensor::borrow(DType::i4, {6}, bytes.data(), {}, pl::Tensor::Packing::packed);
  const pl::Tensor tail = packed.sliced(0, 2, 3);
  CHECK(pl::dlpack_view<DLTensor>(tail)->data == &bytes[1]);

  const pl::Tensor deferred = pl::Tensor::defer(DType::f32, {3, 2}, [=] { return matrix.dense(); });
  for (const pl::Tensor& tensor : {deferred, packed.sliced(0, 1, 3), pl::Tensor::borrow(DType::f32, {1}, &bytes[1])}) {
    CHECK_FALSE(pl::dlpack_view<DLTensor>(tensor));
    auto* const exported = *pl::to_dlpack<DLManagedTensorVersioned>(tensor);
    CHECK(exported->version.major == 1);
    CHECK(exported->flags == (tensor.is_packed() ? read_only | padded : read_only));
    CHECK(identical(*pl::from_dlpack(exported), tensor));
  }
}

TEST_CASE("a host infers and evaluates on its own buffers, with no module") {
  std::array<float, 6> matrix{1, 2, 3, 4, 5, 6};
  std::array<float, 2> weights{10, 1};
  const pl::Tensor a = *Host(matrix.data(), float32, {3, 2}, {1, 3}).tensor();
  const pl::Tensor b = *Host(weights.data(), float32, {2}).tensor();
  pl::Context context{all_operators()};
  const pl::Operator& matmul = context.find("", "MatMul", 17);

  const std::array<pl::Operand, 2> operands{{{context.types().of(a)}, {context.types().of(b)}}};
  CHECK(*context.infer(matmul, {}, {operands}) == context.types().tensor(DType::f32, {3}));
  CHECK_FALSE(context.evaluate(matmul, {}, {b, a}));

  DLManagedTensor* const product = *pl::to_dlpack<DLManagedTensor>(context.evaluate(matmul, {}, {a, b})->front());
  const auto* values = static_cast<const float*>(product->dl_tensor.data);
  CHECK(std::vector(values, values + product->dl_tensor.shape[0]) == std::vector<float>{14, 25, 36});
  product->deleter(product);
}
