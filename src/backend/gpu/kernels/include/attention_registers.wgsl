// Attention in ordinary registers. A workgroup keeps ROWS rows and streams past them in blocks of
// BLOCK; thread (y, x) scores its rows 4y to 4y + 3 against the block's 4x to 4x + 3.

#include "include/attention_rules.wgsl"

#define ACROSS BLOCK / 4
#define DOWN ROWS / 4
#define THREADS ACROSS * DOWN
#define QUADS (D + 3) / 4
// Odd, so that neighbouring rows start in different memory banks.
#define PITCH QUADS + 1 - QUADS % 2
// The quads of a result row that one thread sums: x, x + ACROSS, …
#define OWNED (QUADS + ACROSS - 1) / ACROSS
