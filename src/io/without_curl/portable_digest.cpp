// Stands in for digest.cpp in a build with WEFT_CURL=OFF, which has no libcrypto either.
#include "core/fail.h"
#include "io/digest.h"
#include "io/sha256.h"

namespace weft {

Digest::Digest(Kind kind)
    : state_(new Sha256, [](void* state) { delete static_cast<Sha256*>(state); }) {
  if (kind != Kind::sha256) {
    fail<UnsupportedError>("checksum", "this build of Weft has no SHA-1 (WEFT_CURL=OFF)");
  }
}

void Digest::add(std::string_view bytes) { static_cast<Sha256*>(state_.get())->add(bytes); }

std::string Digest::finish() { return static_cast<Sha256*>(state_.get())->finish(); }

}  // namespace weft
