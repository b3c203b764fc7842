// The build puts this in front of each example and each program of the docs that names `onnx::operators`. They then
// link the kernels that pleat-opt has compiled, where each would take a minute to compile its own.
#pragma once

#include <pleat/ops/operators.hpp>

#include "opt/operators.hpp"

template <>
inline pleat::OperatorTable::OperatorTable(std::remove_const_t<decltype(pleat::onnx::operators)> /*set*/)
    : OperatorTable(all_operators()) {}
