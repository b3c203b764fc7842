// Whether a file compiles the large parts of pleat, or only declares them. See docs/installing.md.
#pragma once

// PLEAT_DECL marks a function that one file can compile for all. Its definition is in the .ipp file beside its header,
// which that includes where PLEAT_HAS_DEFINITIONS.
#if defined(PLEAT_IMPLEMENTATION)
#define PLEAT_DECL
#define PLEAT_HAS_DEFINITIONS 1
#elif defined(PLEAT_SEPARATE_COMPILATION)
#define PLEAT_DECL
#define PLEAT_HAS_DEFINITIONS 0
#else
#define PLEAT_DECL inline
#define PLEAT_HAS_DEFINITIONS 1
#endif
