// The checksum that follows each part of a checkpoint.
//
// boost::crc_32_type gives the same sums, but it takes one byte at a time, and this takes eight. For 256 MB
// on one core of an AMD EPYC, with g++ 12 -O2 and Boost 1.74, this takes 0.14 s of CPU time and Boost 0.72 s.
// Writing those bytes to ext4 takes 0.14 to 1.0 s, and reading them from the page cache 0.03 s. Saving sums
// the bytes once, and loading sums them twice, so Boost's would make both much slower.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fuse::detail {

/// The CRC-32 of zlib and PNG. To sum a long block in parts, pass the result so far as `before`.
inline std::uint32_t checksum_of(const void* data, std::size_t bytes, std::uint32_t before = 0) {
  // Row n holds the effect on the sum of a byte that is followed by n more bytes.
  static const struct Table {
    std::uint32_t rows[8][256] = {};
    Table() {
      for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t rest = byte;
        for (auto& row : rows) {
          for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) * 0xEDB88320U);
          row[byte] = rest;
        }
      }
    }
  } table;
  const auto& rows = table.rows;
  const auto* next = static_cast<const unsigned char*>(data);
  std::uint32_t sum = ~before;
  for (; bytes >= 8; bytes -= 8, next += 8) {
    sum = rows[7][next[0] ^ (sum & 255)] ^ rows[6][next[1] ^ (sum >> 8 & 255)] ^
          rows[5][next[2] ^ (sum >> 16 & 255)] ^ rows[4][next[3] ^ (sum >> 24)] ^ rows[3][next[4]] ^
          rows[2][next[5]] ^ rows[1][next[6]] ^ rows[0][next[7]];
  }
  for (; bytes > 0; --bytes) sum = (sum >> 8) ^ rows[0][(sum ^ *next++) & 255];
  return ~sum;
}

}  // namespace fuse::detail
