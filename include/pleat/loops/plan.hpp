// A prepared kernel: nests of loops, of which the innermost are straight programs on vectors. It serves all sizes.
#pragma once

#include "pleat/kernels/elementwise.hpp"
#include "pleat/loops/kernel.hpp"

namespace pleat::loops::detail {

// Holds one value for each point of a tile. Each is written by one instruction.
using Register = std::size_t;
// The number of an index that is linear in the axes of its nest.
using Form = std::size_t;

// One index of an access: a form, or else computed.
struct Coordinate {
  std::optional<Form> form;
  Register computed = 0;
};

struct Access {
  std::size_t buffer = 0;
  SmallVector<Coordinate> indices;
  // The points at which it happens, if not at all.
  std::optional<Register> mask;
};

struct Apply {
  kernels::ElementLoop loop;
  std::array<Register, 3> in{};
  Register out = 0;
};

struct Convert {
  kernels::Converter<> converter;
  Register in = 0;
  Register out = 0;
  DType from = DType::unknown;
  DType to = DType::unknown;
};

// The values of a form.
struct Count {
  Form form = 0;
  Register out = 0;
};

struct Read {
  std::size_t access = 0;
  Register out = 0;
};

struct Write {
  std::size_t access = 0;
  Register in = 0;
};

// Ends the run if a division has no result.
struct Trap {
  Register flags = 0;
};

using Instruction = std::variant<Apply, Convert, Count, Read, Write, Trap>;
using Program = std::vector<Instruction>;

// A register that is the same at all points: a literal, or else the scalar parameter at this position.
struct Uniform {
  Register out = 0;
  Tensor value;
  std::size_t parameter = 0;
};

// A load under a cast, or none, which a tensor kernel can take as a view.
struct Factor {
  std::size_t access = 0;
  DType dtype = DType::unknown;
};

// A body that is `C[..] = combine(C[..], term)`, where the order of the terms hardly matters.
struct Accumulation {
  Primitive primitive = Primitive::add;
  kernels::ElementLoop combine;
  bool is_total_first = true;
  Program program;
  Register term = 0;
  // The term itself, or its two factors, if they are loads; else none.
  SmallVector<Factor, 2> factors;
};

// How one buffer that a leaf writes is used there.
struct Output {
  std::size_t buffer = 0;
  std::size_t access_count = 0;
  // The indices in which all its accesses agree. Points that differ in one of these never meet.
  SmallVector<std::optional<Form>> shared;
};

// The stores inside an innermost nest.
struct Leaf {
  std::vector<Dim> forms;
  std::vector<Access> accesses;
  std::vector<Uniform> uniforms;
  std::size_t register_count = 0;
  Program init;
  Program body;
  std::vector<Output> outputs;
  // The access that the body writes, if it has one store.
  std::optional<std::size_t> target;
  // The access whose elements that store copies, if it does.
  std::optional<std::size_t> source;
  std::optional<Accumulation> accumulation;
};

// Iterators whose extents are all known on entry, around a leaf or else around other nests. Around a leaf, an iterator
// `i` may be two axes: the quotient `i/k`, and then `i` itself, which counts up to `k` and stands for the remainder.
struct Nest {
  std::vector<Iterator> axes;
  // The init runs where all of these are 0.
  Dims reducing;
  std::vector<Nest> init;
  std::vector<Nest> body;
  std::optional<Leaf> leaf;
};

// Buffers are numbered as the parameters are, with the scratch ones after them.
struct Plan {
  KernelPtr kernel;
  Nest root;
  std::vector<bool> is_written;
  // The kernel only copies its first buffer parameter to its last one.
  bool is_reshape = false;
};

}  // namespace pleat::loops::detail
