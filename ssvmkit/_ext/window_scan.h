/* The vector steps of window_scan.pyx, which has their portable forms and explains them.
 * Loops read and write whole vectors, past n: the callers' buffers are padded for that. */
#ifndef SSVMKIT_WINDOW_SCAN_H
#define SSVMKIT_WINDOW_SCAN_H

#include <stdint.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2"))) static
#define AVX512 __attribute__((target("avx512f,avx512bw"))) static
#define LOAD256(p) _mm256_loadu_si256((const __m256i *)(p))
#define LOAD512(p) _mm512_loadu_si512(p)
#define WIDEN512(p) _mm512_cvtepu8_epi16(LOAD256(p))

static int best_instruction_set(void) {
    return __builtin_cpu_supports("avx512bw") ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0;
}

AVX2 inline int highest_lane(__m256i v) {
    __m128i half = _mm_max_epi16(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    __m128i flip = _mm_set1_epi16(INT16_MAX);
    return (int16_t)(_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_xor_si128(half, flip))) ^ INT16_MAX);
}

/* One byte shuffle looks up a column for 16 windows. */
AVX2 int avx2_score(const uint8_t *bases, int n, int width, int both, const int16_t *tables,
                    const int16_t *sums, int span, int16_t *keys, int16_t *scores) {
    for (int p = 0; p < n + width + 15; p += 16) {
        __m256i base = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(bases + p)));
        base = _mm256_mullo_epi16(base, _mm256_set1_epi16(0x0202));
        _mm256_storeu_si256((__m256i *)(keys + p), _mm256_add_epi16(base, _mm256_set1_epi16(0x100)));
    }
    const __m256i lanes = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m256i lowest = _mm256_set1_epi16(INT16_MIN);
    __m256i top = lowest;
    for (int p = 0; p < n; p += 16) {
        __m256i forward = _mm256_setzero_si256();
        if (span) forward = _mm256_sub_epi16(LOAD256(sums + p), LOAD256(sums + p + span));
        __m256i reverse = both ? forward : lowest;
        for (int j = 0; j < width; j++) {
            __m256i key = LOAD256(keys + p + j);
            forward = _mm256_add_epi16(forward, _mm256_shuffle_epi8(LOAD256(tables + 32 * j), key));
            if (both)
                reverse = _mm256_add_epi16(
                    reverse, _mm256_shuffle_epi8(LOAD256(tables + 32 * j + 16), key));
        }
        __m256i inside = _mm256_cmpgt_epi16(_mm256_set1_epi16(n - p), lanes);
        __m256i score = _mm256_blendv_epi8(lowest, _mm256_max_epi16(forward, reverse), inside);
        _mm256_storeu_si256((__m256i *)(scores + p), score);
        top = _mm256_max_epi16(top, score);
    }
    return highest_lane(top);
}

AVX2 int avx2_collect(const int16_t *scores, int n, int floor, int16_t *found) {
    int count = 0;
    for (int p = 0; p < n; p += 16) {
        __m256i above = _mm256_cmpgt_epi16(LOAD256(scores + p), _mm256_set1_epi16(floor));
        for (unsigned bits = _mm256_movemask_epi8(above) & 0x55555555u; bits; bits &= bits - 1)
            found[count++] = p + __builtin_ctz(bits) / 2;
    }
    return count;
}

/* For k up to 4. The table is read in pages of 64 entries. */
AVX512 void avx512_sum_background(const uint8_t *bases, int n, int k, const int16_t *table,
                                  int16_t *sums) {
    static const int16_t lane[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    __m512i carry = _mm512_setzero_si512();
    for (int p = 0; p <= n; p += 32) {
        __m512i kmer = WIDEN512(bases + p), seen = kmer, weight = _mm512_setzero_si512();
        for (int j = 1; j < k; j++) {
            __m512i base = WIDEN512(bases + p + j);
            kmer = _mm512_or_si512(_mm512_slli_epi16(kmer, 2), base);
            seen = _mm512_or_si512(seen, base);
        }
        __mmask32 known = _mm512_testn_epi16_mask(seen, _mm512_set1_epi16(4));
        for (int page = 0; page < 1 << 2 * k; page += 64)
            weight = _mm512_mask_mov_epi16(
                weight, _mm512_mask_cmpge_epi16_mask(known, kmer, _mm512_set1_epi16(page)),
                _mm512_permutex2var_epi16(LOAD512(table + page), kmer, LOAD512(table + page + 32)));
        __m512i sum = weight;
        for (int shift = 1; shift < 32; shift *= 2) {
            __m512i from = _mm512_sub_epi16(LOAD512(lane), _mm512_set1_epi16(shift));
            sum = _mm512_add_epi16(sum, _mm512_maskz_permutexvar_epi16(~0u << shift, from, sum));
        }
        _mm512_storeu_si512(sums + p, _mm512_sub_epi16(_mm512_add_epi16(sum, carry), weight));
        carry = _mm512_add_epi16(carry, _mm512_permutexvar_epi16(_mm512_set1_epi16(31), sum));
    }
}

/* One word permutation looks up two columns for 32 windows. */
AVX512 int avx512_score(const uint8_t *bases, int n, int width, int both, const int16_t *tables,
                        const int16_t *sums, int span, int16_t *keys, int16_t *scores) {
    for (int p = 0; p < n + width; p += 32) {
        __m512i second = _mm512_mullo_epi16(WIDEN512(bases + p + 1), _mm512_set1_epi16(5));
        _mm512_storeu_si512(keys + p, _mm512_add_epi16(WIDEN512(bases + p), second));
    }
    const __m512i lowest = _mm512_set1_epi16(INT16_MIN);
    __m512i top = lowest;
    for (int p = 0; p < n; p += 32) {
        __m512i forward = _mm512_setzero_si512();
        if (span) forward = _mm512_sub_epi16(LOAD512(sums + p), LOAD512(sums + p + span));
        __m512i reverse = both ? forward : lowest;
        for (int j = 0; j < width; j += 2) {
            __m512i key = LOAD512(keys + p + j);
            forward = _mm512_add_epi16(forward, _mm512_permutexvar_epi16(key, LOAD512(tables + 32 * j)));
            if (both)
                reverse = _mm512_add_epi16(
                    reverse, _mm512_permutexvar_epi16(key, LOAD512(tables + 32 * j + 32)));
        }
        __mmask32 inside = n - p >= 32 ? ~0u : (1u << (n - p)) - 1;
        __m512i score = _mm512_mask_max_epi16(lowest, inside, forward, reverse);
        _mm512_storeu_si512(scores + p, score);
        top = _mm512_max_epi16(top, score);
    }
    return highest_lane(
        _mm256_max_epi16(_mm512_castsi512_si256(top), _mm512_extracti64x4_epi64(top, 1)));
}

AVX512 int avx512_collect(const int16_t *scores, int n, int floor, int16_t *found) {
    int count = 0;
    for (int p = 0; p < n; p += 64) {
        __m512i limit = _mm512_set1_epi16(floor);
        uint64_t bits = _mm512_cmpgt_epi16_mask(LOAD512(scores + p), limit);
        if (p + 32 < n)
            bits |= (uint64_t)_mm512_cmpgt_epi16_mask(LOAD512(scores + p + 32), limit) << 32;
        for (; bits; bits &= bits - 1) found[count++] = p + __builtin_ctzll(bits);
    }
    return count;
}

#undef AVX2
#undef AVX512

#else
#define best_instruction_set() 0
#define avx2_score(...) 0
#define avx2_collect(...) 0
#define avx512_sum_background(...)
#define avx512_score(...) 0
#define avx512_collect(...) 0
#endif

#endif
