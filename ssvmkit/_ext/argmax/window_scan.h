/* The vector steps of sequences.pyx, candidates.pxd and window_scan.pyx, which have their portable forms.
 * Loops read and write whole vectors, past n: the callers' buffers are padded for that. */
#ifndef SSVMKIT_WINDOW_SCAN_H
#define SSVMKIT_WINDOW_SCAN_H

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2"), unused)) static
#define AVX512 __attribute__((target("avx512f,avx512bw"), unused)) static
#define LOAD256(p) _mm256_loadu_si256((const __m256i *)(p))
#define TWICE128(p) _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(p)))
#define LOAD512(p) _mm512_loadu_si512(p)
#define WIDEN512(p) _mm512_cvtepu8_epi16(LOAD256(p))
#define ADD_SHUFFLE(sum, key, p) _mm256_add_epi16(sum, _mm256_shuffle_epi8(LOAD256(p), key))
#define ADD_LOOKUP(sum, key, p) _mm512_add_epi16(sum, _mm512_permutexvar_epi16(key, LOAD512(p)))

static const int16_t LANES[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

static inline int best_instruction_set(void) {
    return __builtin_cpu_supports("avx512bw") ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0;
}

AVX2 inline int highest_lane(__m256i v) {
    __m128i half = _mm_max_epi16(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    __m128i flip = _mm_set1_epi16(INT16_MAX);
    return (int16_t)(_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_xor_si128(half, flip))) ^ INT16_MAX);
}

/* For n of 32 or more. A letter's low half tells which base it must be, if it is any. */
AVX2 int avx2_encode(const uint8_t *letters, ptrdiff_t n, uint8_t *bases) {
    static const char spelling[] = "\0a\0ctu\0g\0\0\0\0\0\0\0\0\0a\0ctu\0g\0\0\0\0\0\0\0";
    static const char codes[32] = {0, 0, 0, 1, 3, 3, 0, 2, [16] = 0, 0, 0, 1, 3, 3, 0, 2};
    __m256i all_known = _mm256_set1_epi8(-1);
    for (ptrdiff_t next = 0; next < n; next += 32) {
        ptrdiff_t p = next < n - 32 ? next : n - 32;
        __m256i letter = _mm256_or_si256(LOAD256(letters + p), _mm256_set1_epi8(0x20));
        __m256i known = _mm256_cmpeq_epi8(letter, _mm256_shuffle_epi8(LOAD256(spelling), letter));
        __m256i code = _mm256_shuffle_epi8(LOAD256(codes), letter);
        _mm256_storeu_si256((__m256i *)(bases + p),
                            _mm256_blendv_epi8(_mm256_set1_epi8(4), code, known));
        all_known = _mm256_and_si256(all_known, known);
    }
    return _mm256_movemask_epi8(all_known) == -1;
}

/* One byte shuffle looks up a column for 16 windows. */
AVX2 int avx2_score(const uint8_t *bases, int n, int width, int both, const int16_t *tables,
                    const int16_t *sums, ptrdiff_t span, int16_t *keys, int16_t *scores) {
    for (ptrdiff_t p = 0; p < n + width; p += 16) {
        __m256i base = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(bases + p)));
        base = _mm256_mullo_epi16(base, _mm256_set1_epi16(0x0202));
        _mm256_storeu_si256((__m256i *)(keys + p), _mm256_add_epi16(base, _mm256_set1_epi16(0x100)));
    }
    const __m256i lowest = _mm256_set1_epi16(INT16_MIN);
    __m256i top = lowest;
    for (ptrdiff_t p = 0; p < n; p += 32) {
        __m256i forward[2] = {0}, reverse[2] = {0};
        for (ptrdiff_t j = 0; j < width; j++)
            for (int half = 0; half < 2; half++) {
                __m256i key = LOAD256(keys + p + j + 16 * half);
                forward[half] = ADD_SHUFFLE(forward[half], key, tables + 32 * j);
                if (both) reverse[half] = ADD_SHUFFLE(reverse[half], key, tables + 32 * j + 16);
            }
        for (ptrdiff_t half = 0, q = p; half < 2; half++, q += 16) {
            __m256i score = both ? _mm256_max_epi16(forward[half], reverse[half]) : forward[half];
            if (span)
                score = _mm256_add_epi16(
                    score, _mm256_sub_epi16(LOAD256(sums + q), LOAD256(sums + q + span)));
            __m256i inside = _mm256_cmpgt_epi16(_mm256_set1_epi16(n - q), LOAD256(LANES));
            score = _mm256_blendv_epi8(lowest, score, inside);
            _mm256_storeu_si256((__m256i *)(scores + q), score);
            top = _mm256_max_epi16(top, score);
        }
    }
    return highest_lane(top);
}

AVX2 int avx2_collect(const int16_t *scores, int n, int floor, int16_t *found) {
    int count = 0;
    for (ptrdiff_t p = 0; p < n; p += 16) {
        __m256i above = _mm256_cmpgt_epi16(LOAD256(scores + p), _mm256_set1_epi16(floor));
        for (unsigned bits = _mm256_movemask_epi8(above) & 0x55555555u; bits; bits &= bits - 1)
            found[count++] = p + __builtin_ctz(bits) / 2;
    }
    return count;
}

/* List the windows whose deficits, summed in saturating bytes, stay below 255 on either strand.
 * One byte shuffle looks up two columns for 32 windows. */
AVX2 int avx2_candidates(const uint8_t *pairs, const uint8_t *blocked, int n, int n_pairs,
                         const uint8_t *tables, uint16_t *found) {
    const __m256i full = _mm256_set1_epi8(-1);
    int count = 0;
    for (ptrdiff_t p = 0; p < n; p += 128) {
        __m256i forward[4], reverse[4], least = full;
        for (int k = 0; k < 4; k++) forward[k] = reverse[k] = LOAD256(blocked + p + 32 * k);
        for (ptrdiff_t j = 0; j < n_pairs; j++) {
            __m256i ahead = TWICE128(tables + 32 * j), back = TWICE128(tables + 32 * j + 16);
            for (int k = 0; k < 4; k++) {
                __m256i key = LOAD256(pairs + p + 2 * j + 32 * k);
                forward[k] = _mm256_adds_epu8(forward[k], _mm256_shuffle_epi8(ahead, key));
                reverse[k] = _mm256_adds_epu8(reverse[k], _mm256_shuffle_epi8(back, key));
            }
        }
        for (int k = 0; k < 4; k++) {
            forward[k] = _mm256_and_si256(forward[k], reverse[k]);
            least = _mm256_and_si256(least, forward[k]);
        }
        if (_mm256_testc_si256(least, full)) continue;
        for (int k = 0; k < 4; k += 2) {
            uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(forward[k], full));
            uint64_t high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(forward[k + 1], full));
            for (uint64_t bits = ~(low | high << 32); bits; bits &= bits - 1)
                found[count++] = p + 32 * k + __builtin_ctzll(bits);
        }
    }
    return count;
}

/* For k up to 4. The table is read in pages of 64 entries. */
AVX512 void avx512_sum_background(const uint8_t *bases, int n, int k, const int16_t *table,
                                  int16_t *sums) {
    __m512i carry = _mm512_setzero_si512();
    for (ptrdiff_t p = 0; p <= n; p += 32) {
        __m512i kmer = WIDEN512(bases + p), seen = kmer, weight = _mm512_setzero_si512();
        for (ptrdiff_t j = 1; j < k; j++) {
            __m512i base = WIDEN512(bases + p + j);
            kmer = _mm512_or_si512(_mm512_slli_epi16(kmer, 2), base);
            seen = _mm512_or_si512(seen, base);
        }
        __mmask32 known = _mm512_testn_epi16_mask(seen, _mm512_set1_epi16(4));
        for (ptrdiff_t page = 0; page < 1 << 2 * k; page += 64)
            weight = _mm512_mask_mov_epi16(
                weight, _mm512_mask_cmpge_epi16_mask(known, kmer, _mm512_set1_epi16(page)),
                _mm512_permutex2var_epi16(LOAD512(table + page), kmer, LOAD512(table + page + 32)));
        __m512i sum = weight;
        for (int shift = 1; shift < 32; shift *= 2) {
            __m512i from = _mm512_sub_epi16(LOAD512(LANES), _mm512_set1_epi16(shift));
            sum = _mm512_add_epi16(sum, _mm512_maskz_permutexvar_epi16(~0u << shift, from, sum));
        }
        _mm512_storeu_si512(sums + p, _mm512_sub_epi16(_mm512_add_epi16(sum, carry), weight));
        carry = _mm512_add_epi16(carry, _mm512_permutexvar_epi16(_mm512_set1_epi16(31), sum));
    }
}

/* One word permutation looks up two columns for 32 windows. Read as words, the bases pair up for
 * the even windows, and one byte further for the odd ones. */
AVX512 int avx512_score(const uint8_t *bases, int n, int width, int both, const int16_t *tables,
                        const int16_t *sums, ptrdiff_t span, int16_t *scores) {
    const __m512i pair = _mm512_set1_epi16(0x0501), lowest = _mm512_set1_epi16(INT16_MIN);
    const __m512i weave = _mm512_or_si512(_mm512_srli_epi16(LOAD512(LANES), 1),
                                          _mm512_set1_epi32(32 << 16));
    const __m512i ahead = _mm512_add_epi16(LOAD512(LANES), _mm512_set1_epi16(span % 32));
    __m512i top = lowest;
    for (ptrdiff_t p = 0; p < n; p += 64) {
        __m512i forward[2] = {0}, reverse[2] = {0};
        for (ptrdiff_t j = 0; j < width; j += 2)
            for (int odd = 0; odd < 2; odd++) {
                __m512i key = _mm512_maddubs_epi16(LOAD512(bases + p + j + odd), pair);
                forward[odd] = ADD_LOOKUP(forward[odd], key, tables + 32 * j);
                if (both) reverse[odd] = ADD_LOOKUP(reverse[odd], key, tables + 32 * j + 32);
            }
        for (int odd = 0; both && odd < 2; odd++)
            forward[odd] = _mm512_max_epi16(forward[odd], reverse[odd]);
        uint64_t inside = n - p >= 64 ? ~0ull : (1ull << (n - p)) - 1;
        for (ptrdiff_t half = 0, q = p; half < 2; half++, q += 32) {
            __m512i order = _mm512_add_epi16(weave, _mm512_set1_epi16(16 * half));
            __m512i score = _mm512_permutex2var_epi16(forward[0], order, forward[1]);
            if (span) {
                /* Loads that straddle two fresh stores would stall. */
                const int16_t *far = sums + q + span / 32 * 32;
                __m512i end = _mm512_permutex2var_epi16(LOAD512(far), ahead, LOAD512(far + 32));
                score = _mm512_add_epi16(score, _mm512_sub_epi16(LOAD512(sums + q), end));
            }
            score = _mm512_mask_mov_epi16(lowest, inside >> 32 * half, score);
            _mm512_storeu_si512(scores + q, score);
            top = _mm512_max_epi16(top, score);
        }
    }
    return highest_lane(
        _mm256_max_epi16(_mm512_castsi512_si256(top), _mm512_extracti64x4_epi64(top, 1)));
}

AVX512 int avx512_collect(const int16_t *scores, int n, int floor, int16_t *found) {
    int count = 0;
    for (ptrdiff_t p = 0; p < n; p += 64) {
        __m512i limit = _mm512_set1_epi16(floor);
        uint64_t bits = _mm512_cmpgt_epi16_mask(LOAD512(scores + p), limit);
        bits |= (uint64_t)_mm512_cmpgt_epi16_mask(LOAD512(scores + p + 32), limit) << 32;
        for (; bits; bits &= bits - 1) found[count++] = p + __builtin_ctzll(bits);
    }
    return count;
}

#undef AVX2
#undef AVX512

#else
#define best_instruction_set() 0
#define avx2_encode(...) 0
#define avx2_score(...) 0
#define avx2_collect(...) 0
#define avx2_candidates(...) 0
#define avx512_sum_background(...)
#define avx512_score(...) 0
#define avx512_collect(...) 0
#endif

#endif
