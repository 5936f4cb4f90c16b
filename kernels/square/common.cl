/* What every squaring program starts with. docs/squaring.md gives the whole picture.
 *
 * Build option: PTX, if the device takes inline PTX. */

/* Radices and stages are passed as arguments but always known at build time: once functions are inlined and loops
 * unrolled, every array is in registers. */
#define INLINE static inline __attribute__((always_inline))
#ifdef PTX
#define UNROLLED_FOR _Pragma("unroll") for
#else
/* Given the plain pragma, clang unrolls a loop in part before inlining tells it the count, and leaves it so. */
#define UNROLLED_FOR _Pragma("clang loop unroll(full)") for
#endif

/* Makes the compiler read local memory again where it would hold on to earlier loads, and run out of registers. */
INLINE void forget_loads(void)
{
#ifdef PTX
	__asm__ volatile("" ::: "memory");
#endif
}

/* Keeps an index whole. Else the compiler may add constant offsets to it in 32 bits, and then needs a register for
 * each address. */
INLINE uint opaque(uint index)
{
#ifdef PTX
	__asm__("" : "+r"(index));
#endif
	return index;
}
