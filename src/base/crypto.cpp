#include "sparkops/base/crypto.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <span>

#include "sparkops/base/error.hpp"

namespace sparkops::crypto {
namespace {

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* buffer_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

std::string hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : std::span(bytes_of(bytes), bytes.size()))
    text += {digits[byte >> 4U], digits[byte & 0xFU]};
  return text;
}

std::string sha256_hex(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_of(bytes), bytes.size(), buffer_of(digest));
  return hex(digest);
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(buffer_of(bytes), static_cast<int>(count)) != 1)
    throw Error(Fault::Failed, "", "the system gave no random numbers");
  return bytes;
}

std::string random_hex(std::size_t digits) {
  return hex(random_bytes((digits + 1) / 2)).substr(0, digits);
}

std::string random_uuid() {
  return random_hex(8) + "-" + random_hex(4) + "-4" + random_hex(3) + "-8" + random_hex(3) + "-" + random_hex(12);
}

std::string base64_encode(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(
      static_cast<std::size_t>(EVP_EncodeBlock(buffer_of(text), bytes_of(bytes), static_cast<int>(bytes.size()))));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  std::string compact(text);
  std::erase_if(compact, [](char character) { return std::isspace(static_cast<unsigned char>(character)) != 0; });
  const std::size_t padding = compact.size() - std::min(compact.find('='), compact.size());
  if (compact.size() % 4 != 0 || padding > 2 || (padding > 0 && compact.back() != '=')) return std::nullopt;
  std::string bytes(compact.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(buffer_of(bytes), bytes_of(compact), static_cast<int>(compact.size())) < 0) return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace sparkops::crypto
