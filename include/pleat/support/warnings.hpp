// Keeping a host's names from raising warnings in pleat's code.
#pragma once

// g++ checks the lambdas of a template for -Wshadow where it instantiates them, and so against all the host's global
// variables. The headers that users include stand between these two marks. PLEAT_WARN_SHADOW turns them off.
#if defined(__GNUC__) && !defined(__clang__) && !defined(PLEAT_WARN_SHADOW)
#define PLEAT_BEGIN_HEADER _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define PLEAT_END_HEADER _Pragma("GCC diagnostic pop")
#else
#define PLEAT_BEGIN_HEADER
#define PLEAT_END_HEADER
#endif
