/* Loads and stores of values in global memory, with what a card can be told about its caches. */

/* How long the second-level cache should keep what is read or written. */
enum keeping {
	KEEP_BRIEFLY,
	KEEP_AS_USUAL,
	KEEP_LONG,
};

#if defined(PTX) && PTX >= 80
#define HAS_CACHE_POLICIES 1

/* In: not KEEP_AS_USUAL, which needs none. */
INLINE ulong cache_policy(enum keeping keeping)
{
	ulong policy;

	if (keeping == KEEP_LONG)
		__asm__("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
	else
		__asm__("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
	return policy;
}
#else
#define HAS_CACHE_POLICIES 0
#endif

/* Each value is read once, so the first-level cache is passed by. */
INLINE complex value_get(global const complex *from, enum keeping keeping)
{
#ifdef PTX
	ulong x, y;

#if HAS_CACHE_POLICIES
	if (keeping != KEEP_AS_USUAL)
		__asm__ volatile("ld.global.cg.L2::cache_hint.v2.b64 {%0, %1}, [%2], %3;"
				 : "=l"(x), "=l"(y)
				 : "l"(from), "l"(cache_policy(keeping)));
	else
#endif
		__asm__ volatile("ld.global.cg.v2.b64 {%0, %1}, [%2];" : "=l"(x), "=l"(y) : "l"(from));
	return make_complex(as_real(x), as_real(y));
#else
	return *from;
#endif
}

INLINE void value_put(global complex *to, complex z, enum keeping keeping)
{
#ifdef PTX
	const ulong x = as_ulong(z.x), y = as_ulong(z.y);

#if HAS_CACHE_POLICIES
	if (keeping != KEEP_AS_USUAL)
		__asm__ volatile("st.global.cg.L2::cache_hint.v2.b64 [%0], {%1, %2}, %3;" ::"l"(to), "l"(x), "l"(y),
				 "l"(cache_policy(keeping)));
	else
#endif
		__asm__ volatile("st.global.cg.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(x), "l"(y));
#else
	*to = z;
#endif
}
