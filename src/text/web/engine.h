// What the .js files of this folder implement. A call whose result has no fixed size returns that
// size in bytes, and holds the result for weft_text_take.
#pragma once

#include <cstddef>

extern "C" {

void weft_text_take(void* destination);

int weft_text_category(char32_t code);
char32_t weft_text_change_case(char32_t code, bool upper);
size_t weft_text_nfc(const char* text, size_t size);

/// The result is empty, or names what the engine lacks. `key` identifies the pattern from then on.
size_t weft_pattern_compile(const void* key, const char* source, size_t size);
void weft_pattern_free(const void* key);
/// The result is the start and end of each match, as size_t. Sets `failed` if the engine gave up.
size_t weft_pattern_search(const void* key, const char* text, size_t size, bool* failed);
}
