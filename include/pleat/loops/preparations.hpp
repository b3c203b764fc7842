// The cache of prepared kernels. It can be held without the evaluator, which fills it.
#pragma once

#include <memory>

#include "pleat/support/containers.hpp"
#include "pleat/support/error.hpp"

namespace pleat::loops {

namespace detail {
struct Plan;
}

/// The outcome of preparing each kernel so far, failed or not, by `Kernel::structure`.
using Preparations = HashMap<std::string, Result<std::shared_ptr<const detail::Plan>>>;

}  // namespace pleat::loops
