// Shielding kernels from a host that runs with flush-to-zero, traps or another rounding mode.
#pragma once

#include <cfenv>

namespace pleat::detail {

// Sets the default floating-point environment for as long as it lives.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    if (is_default_) return;
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() {
    if (!is_default_) std::fesetenv(&saved_);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(status_);
#endif
  }

 private:
#ifdef __x86_64__
  // This register governs all arithmetic of the kernels, and is far quicker to read than the whole environment. Its six
  // low bits only record what happened.
  unsigned status_ = __builtin_ia32_stmxcsr();
  bool is_default_ = (status_ & ~0x3fU) == 0x1f80U;
#else
  bool is_default_ = false;
#endif
  std::fenv_t saved_{};
};

}  // namespace pleat::detail
