#include "io/hub/checksum.h"

#include <openssl/evp.h>

#include "core/fail.h"
#include "io/hub/cache.h"

namespace weft::hub {

bool is_checksum(std::string_view etag) { return is_hex(etag, 64) || is_hex(etag, 40); }

bool matches_checksum(const std::filesystem::path& path, std::string_view etag) {
  const auto check = [](int status) {
    if (status != 1) fail<Error>("hub", "OpenSSL could not compute a checksum");
  };
  platform::File file(path, platform::File::Mode::read);
  const bool is_git_blob = is_hex(etag, 40);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  check(hash ? EVP_DigestInit_ex(hash.get(), is_git_blob ? EVP_sha1() : EVP_sha256(), nullptr) : 0);
  if (is_git_blob) {
    const std::string prefix = message("blob {}", file.size()) + '\0';
    check(EVP_DigestUpdate(hash.get(), prefix.data(), prefix.size()));
  }
  std::string block(size_t{1} << 20, '\0');
  while (const size_t count = file.read(std::as_writable_bytes(std::span(block)))) {
    check(EVP_DigestUpdate(hash.get(), block.data(), count));
  }
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned length = 0;
  check(EVP_DigestFinal_ex(hash.get(), digest, &length));
  std::string hex;
  for (const unsigned char byte : std::span(digest, length)) hex += message("{:02x}", byte);
  return hex == etag;
}

}  // namespace weft::hub
