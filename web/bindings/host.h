// What the worker's JavaScript does for the bindings. host.js implements it.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

/// Writes the JSON of the request that weft_start() was told of.
void weft_host_request(char* destination, size_t size);
/// Takes a message in JSON: an item, a result, an error or a line of the log.
void weft_host_post(const char* json, size_t size);
/// Copies bytes into a typed array for a later message of the call, and returns its number.
int32_t weft_host_attach(int32_t call, const void* bytes, size_t size);
/// Fills `destination` from a Blob, an array or a file. False if that failed.
bool weft_host_read(int32_t source, double offset, void* destination, size_t size);
void weft_host_release(int32_t source);
}
