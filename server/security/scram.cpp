#include "server/security/scram.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <functional>
#include <new>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace saekin::server {
namespace {

constexpr int scram_iterations = 4096;  // This is the minimum that the RFC recommends.
constexpr size_t salt_bytes = 16;

// With the inputs used in this file, OpenSSL fails only if it runs out of memory.
void require(bool succeeded) {
  if (!succeeded) {
    throw std::bad_alloc();
  }
}

const EVP_MD* algorithm_of(ScramHash hash) {
  if (hash == ScramHash::sha1) {
    return EVP_sha1();
  }
  return hash == ScramHash::sha256 ? EVP_sha256() : EVP_sha512();
}

// A buffer for one digest.
struct DigestBytes {
  explicit DigestBytes(ScramHash hash)
      : text(static_cast<size_t>(EVP_MD_get_size(algorithm_of(hash))), '\0') {}
  unsigned char* data() { return reinterpret_cast<unsigned char*>(text.data()); }

  std::string text;
};

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string digest(ScramHash hash, std::string_view message) {
  DigestBytes result(hash);
  require(EVP_Digest(message.data(), message.size(), result.data(), nullptr, algorithm_of(hash),
                     nullptr) == 1);
  return result.text;
}

std::string sign(ScramHash hash, std::string_view key, std::string_view message) {
  DigestBytes result(hash);
  require(HMAC(algorithm_of(hash), key.data(), static_cast<int>(key.size()), unsigned_data(message),
               message.size(), result.data(), nullptr) != nullptr);
  return result.text;
}

std::string random_hex() {
  std::array<unsigned char, 16> bytes{};
  require(RAND_bytes(bytes.data(), bytes.size()) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

// Returns a salt for any name, even an unknown one. The salt stays the same until the process ends.
std::string salt_of(std::string_view user) {
  static const std::string secret = random_hex();
  return sign(ScramHash::sha256, secret, user).substr(0, salt_bytes);
}

}  // namespace

ScramKeys derive_scram_keys(ScramHash hash, std::string_view user, std::string_view password) {
  const std::string salt = salt_of(user);
  DigestBytes salted(hash);
  require(PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()), unsigned_data(salt),
                            salt_bytes, scram_iterations, algorithm_of(hash),
                            static_cast<int>(salted.text.size()), salted.data()) == 1);
  return {.stored_key = digest(hash, sign(hash, salted.text, "Client Key")),
          .server_key = sign(hash, salted.text, "Server Key")};
}

ScramLogin::ScramLogin(ScramHash hash, const protocol::ScramOpening& opening)
    : hash_(hash),
      user_(opening.user),
      header_(opening.header),
      bare_opening_(opening.bare),
      nonce_(std::string(opening.nonce) + random_hex()),
      challenge_(protocol::scram_challenge(nonce_, salt_of(user_), scram_iterations)) {}

std::optional<std::string> ScramLogin::verify(const protocol::ScramAnswer& answer,
                                              std::span<const ScramKeys> passwords) const {
  if (answer.header != header_ || answer.nonce != nonce_ ||
      answer.proof.size() != DigestBytes(hash_).text.size()) {
    return std::nullopt;
  }
  const std::string transcript =
      fmt::format("{},{},{}", bare_opening_, challenge_, answer.without_proof);
  for (const auto& [stored_key, server_key] : passwords) {
    std::string client_key = sign(hash_, stored_key, transcript);
    std::ranges::transform(client_key, answer.proof, client_key.begin(), std::bit_xor<char>());
    const std::string offered = digest(hash_, client_key);
    if (CRYPTO_memcmp(offered.data(), stored_key.data(), offered.size()) == 0) {
      return protocol::scram_server_final(sign(hash_, server_key, transcript));
    }
  }
  return std::nullopt;
}

std::string ScramLogin::accept_unchecked() const {
  return protocol::scram_server_final(DigestBytes(hash_).text);
}

}  // namespace saekin::server
