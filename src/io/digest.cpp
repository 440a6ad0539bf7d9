#include "io/digest.h"

#include <openssl/evp.h>

#include <span>

#include "core/fail.h"

namespace weft {
namespace {

void check(int status) {
  if (status != 1) fail<Error>("checksum", "OpenSSL could not compute it");
}

EVP_MD_CTX* context_of(void* state) { return static_cast<EVP_MD_CTX*>(state); }

}  // namespace

Digest::Digest(Kind kind)
    : state_(EVP_MD_CTX_new(), [](void* state) { EVP_MD_CTX_free(context_of(state)); }) {
  const EVP_MD* algorithm = kind == Kind::sha1 ? EVP_sha1() : EVP_sha256();
  check(state_ ? EVP_DigestInit_ex(context_of(state_.get()), algorithm, nullptr) : 0);
}

void Digest::add(std::string_view bytes) {
  check(EVP_DigestUpdate(context_of(state_.get()), bytes.data(), bytes.size()));
}

std::string Digest::finish() {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned length = 0;
  check(EVP_DigestFinal_ex(context_of(state_.get()), digest, &length));
  std::string hex;
  for (const unsigned char byte : std::span(digest, length)) hex += message("{:02x}", byte);
  return hex;
}

}  // namespace weft
