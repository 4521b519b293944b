#pragma once

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define TOKENSTOP_DETAIL_EXCEPTIONS 1
#else
#define TOKENSTOP_DETAIL_EXCEPTIONS 0
#endif

// At -O2, compilers inline the rare work and call the per-token work. These ask for the reverse.
#if defined(__GNUC__)
#define TOKENSTOP_DETAIL_INLINE [[gnu::always_inline]] inline
#define TOKENSTOP_DETAIL_NOINLINE [[gnu::noinline]]
#else
#define TOKENSTOP_DETAIL_INLINE inline
#define TOKENSTOP_DETAIL_NOINLINE
#endif
