#include "operators.hpp"
#include "pleat/ops/call_kernel.hpp"

pleat::OperatorTable kernel_operators() { return pleat::core::kernel_operators; }
