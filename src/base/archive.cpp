#include "sparkops/base/archive.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <numeric>

#include "sparkops/base/format.hpp"

namespace sparkops {
namespace {

constexpr std::size_t tar_block = 512;

void add_tar_entry(std::string& tar, std::string_view name, char type, std::string_view content, Time modified) {
  constexpr std::size_t longest_name = 100;
  std::string header(tar_block, '\0');
  const auto set = [&](std::size_t offset, std::string_view field) { header.replace(offset, field.size(), field); };
  set(0, name.substr(0, longest_name));
  set(100, "0000600");
  set(108, "0000000");
  set(116, "0000000");
  set(124, fmt::format("{:011o}", content.size()));
  set(136, fmt::format("{:011o}", std::chrono::floor<std::chrono::seconds>(modified).time_since_epoch().count()));
  set(148, "        ");  // The checksum counts its own field as spaces.
  header[156] = type;
  set(257, "ustar  ");
  const auto add_byte = [](unsigned sum, char byte) { return sum + static_cast<unsigned char>(byte); };
  set(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0U, add_byte)) + '\0');
  if (name.size() >= longest_name) add_tar_entry(tar, "././@LongLink", 'L', std::string(name) + '\0', modified);
  tar.append(header).append(content).append((tar_block - content.size() % tar_block) % tar_block, '\0');
}

std::string gzip(std::string_view bytes) {
  constexpr int with_gzip_header = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, static_cast<uLong>(bytes.size())), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);  // It cannot fail with that much room.
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace

std::string tar_gz(const StringMap& files, Time modified) {
  std::string tar;
  for (const auto& [path, content] : files) add_tar_entry(tar, path, '0', content, modified);
  return gzip(tar.append(2 * tar_block, '\0'));
}

}  // namespace sparkops
