#include "bench/load/trace_file.h"

#include <lzma.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>

#include "protocol/big_endian.h"
#include "protocol/buffer.h"

namespace saekin::load {
namespace {

constexpr size_t trace_bytes_max = size_t{1} << 30U;
constexpr size_t chunk_bytes = size_t{1} << 20U;

void check_size(const protocol::Buffer& bytes) {
  if (bytes.size() > trace_bytes_max) {
    throw std::runtime_error("it is larger than 1 GiB");
  }
}

protocol::Buffer read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  protocol::Buffer bytes;
  while (file) {
    file.read(bytes.prepare(chunk_bytes), chunk_bytes);
    bytes.commit(static_cast<size_t>(file.gcount()));
    check_size(bytes);
  }
  if (!file.eof()) {
    throw std::runtime_error(std::strerror(errno));
  }
  return bytes;
}

protocol::Buffer decompress(std::string_view packed) {
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> cleanup(&stream, lzma_end);
  lzma_ret status = lzma_stream_decoder(&stream, trace_bytes_max, LZMA_CONCATENATED);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();

  protocol::Buffer bytes;
  while (status == LZMA_OK) {
    stream.next_out = reinterpret_cast<uint8_t*>(bytes.prepare(chunk_bytes));
    stream.avail_out = chunk_bytes;
    status = lzma_code(&stream, LZMA_FINISH);
    bytes.commit(chunk_bytes - stream.avail_out);
    check_size(bytes);
  }
  if (status != LZMA_STREAM_END) {
    throw std::runtime_error("it is not a whole xz file");
  }
  return bytes;
}

std::vector<uint32_t> decode_keys(std::string_view bytes) {
  if (bytes.empty() || bytes.size() % sizeof(uint32_t) != 0) {
    throw std::runtime_error("it is not a series of 32-bit keys");
  }
  std::vector<uint32_t> keys;
  keys.reserve(bytes.size() / sizeof(uint32_t));
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(uint32_t)) {
    keys.push_back(protocol::load_big_endian<uint32_t>(bytes.data() + offset));
  }
  return keys;
}

}  // namespace

std::vector<uint32_t> read_trace(const std::filesystem::path& path) {
  try {
    protocol::Buffer bytes = read_file(path);
    if (path.extension() == ".xz") {
      bytes = decompress(bytes.view());
    }
    return decode_keys(bytes.view());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read the trace " + path.string() + ": " + error.what());
  }
}

}  // namespace saekin::load
