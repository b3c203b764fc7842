// Shielding kernels from a host that runs with flush-to-zero, traps or another rounding mode.
#pragma once

#include <cfenv>
#include <optional>

namespace pleat::detail {

// Sets the default floating-point environment for as long as it lives.
class DefaultFloatEnvironment {
 public:
  // Without `is_needed` it does nothing, which is quicker than looking.
  explicit DefaultFloatEnvironment(bool is_needed = true) : is_needed_(is_needed) {
    if (!is_needed) return;
#ifdef __x86_64__
    // This register governs all arithmetic of the kernels, and is far quicker to read than the whole environment. Its
    // six low bits only record what happened.
    status_ = __builtin_ia32_stmxcsr();
    if ((status_ & ~0x3fU) == 0x1f80U) return;
#endif
    std::fegetenv(&saved_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() {
    if (saved_) std::fesetenv(&*saved_);
#ifdef __x86_64__
    if (is_needed_) __builtin_ia32_ldmxcsr(status_);
#endif
  }

 private:
  [[maybe_unused]] bool is_needed_;
  [[maybe_unused]] unsigned status_ = 0;
  std::optional<std::fenv_t> saved_;
};

}  // namespace pleat::detail
