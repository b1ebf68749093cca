// Writes and reads the bytes of a checkpoint. The file opens with a header of text that lists its entries.
// Then comes one block of bytes for each entry. A checksum follows the header and each block. docs/writing.md
// defines the format, which files written by earlier releases rely on.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <fuse/io/checkpoints/checksum.hpp>
#include <fuse/io/system_file.hpp>

namespace fuse::detail {

static_assert(std::endian::native == std::endian::little, "fuse: checkpoints need a little-endian machine");

using CheckpointBlock = std::vector<std::byte>;

inline constexpr std::string_view checkpoint_opening = "fuse checkpoint\n";
inline constexpr char checkpoint_version[] = "version 2";
/// Version 1 lacks only texts and the names of fields, so one reader serves both versions.
inline constexpr char first_checkpoint_version[] = "version 1";
inline constexpr std::size_t longest_checkpoint_header = std::size_t{1} << 26;
inline constexpr std::size_t checksum_bytes = 4;

inline CheckpointBlock block_of_text(const std::string& words) {
  const auto* first = reinterpret_cast<const std::byte*>(words.data());
  return {first, first + words.size()};
}

inline std::string text_of_block(const CheckpointBlock& block) {
  const auto* first = reinterpret_cast<const char*>(block.data());
  return {first, first + block.size()};
}

/// One line of the header.
struct CheckpointEntry {
  std::string name;
  /// Says what the block holds, such as "int64". A run loads the block only if it expects exactly this form.
  std::string form;
  std::uint64_t bytes = 0;
};

/// Refuses to replace a file that is not a checkpoint. Only the first line counts, so a checkpoint of any
/// version may be replaced, even one that is damaged further on.
inline void check_replaceable_by_checkpoint(const std::string& path) {
  if (!file_exists(path)) return;
  const SystemFile file(path, O_RDONLY | O_NONBLOCK);
  std::string opening(std::min<std::uint64_t>(checkpoint_opening.size(), file.size()), ' ');
  file.read(0, opening.data(), opening.size());
  if (opening != checkpoint_opening)
    refuse({"'", path, "' already exists and is not a checkpoint, so a checkpoint will not replace it"});
}

/// Writes a new checkpoint under a temporary name. `add` takes the blocks in the order of their entries, and
/// `commit` then puts the file in its place.
class CheckpointWriter {
 public:
  CheckpointWriter(const std::string& path, const std::vector<CheckpointEntry>& entries)
      : replacement_(path) {
    check_replaceable_by_checkpoint(path);
    std::string header = text({std::string(checkpoint_opening), checkpoint_version, "\n"});
    for (const auto& [name, form, bytes] : entries) header += text({name, "\t", form, "\t", bytes, "\n"});
    header += '\n';
    if (header.size() > longest_checkpoint_header)
      refuse({"the checkpoint '", path, "' has too many fields"});
    add(header.data(), header.size());
  }

  void add(const void* data, std::size_t bytes) {
    const std::uint32_t checksum = checksum_of(data, bytes);
    replacement_.file().write(end_, data, bytes);
    replacement_.file().write(end_ + bytes, &checksum, checksum_bytes);
    end_ += bytes + checksum_bytes;
  }

  void commit() { replacement_.commit(); }

 private:
  ReplacementFile replacement_;
  std::uint64_t end_ = 0;
};

/// Reads the blocks of a checkpoint by name. It keeps the file open, so all the blocks come from one
/// checkpoint even if a newer one takes its name meanwhile.
class CheckpointReader {
 public:
  // If the path is a pipe, O_NONBLOCK keeps the opening from waiting for a writer.
  explicit CheckpointReader(const std::string& path) : file_(path, O_RDONLY | O_NONBLOCK) {
    const std::string header = read_header();
    std::size_t start = checkpoint_opening.size();
    const auto take_until = [&](char mark) {
      const std::size_t end = header.find(mark, start);
      if (end == std::string::npos) damaged("its header is malformed");
      const std::size_t first = start;
      start = end + 1;
      return header.substr(first, end - first);
    };
    const std::string version = take_until('\n');
    if (version != checkpoint_version && version != first_checkpoint_version) {
      refuse({"the checkpoint '", path, "' has format ", version, ", but this release of fuse reads ",
              first_checkpoint_version, " and ", checkpoint_version});
    }
    const std::uint64_t size = file_.size();
    std::uint64_t offset = header.size() + checksum_bytes;
    while (start + 1 < header.size()) {
      CheckpointEntry entry{.name = take_until('\t'), .form = take_until('\t')};
      const std::string digits = take_until('\n');
      const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), entry.bytes);
      if (failure != std::errc{} || *end != '\0' ||
          !places_.emplace(entry.name, Located{entry, offset}).second)
        damaged("its header is malformed");
      if (entry.bytes > size || offset + entry.bytes + checksum_bytes > size)
        damaged(text({"it is cut short, within '", entry.name, "'"}));
      offset += entry.bytes + checksum_bytes;
    }
    if (offset != size) damaged(text({"it has ", size, " bytes, where its header lists ", offset}));
  }

  /// The entry of this name, or null.
  [[nodiscard]] const CheckpointEntry* find(const std::string& name) const {
    const auto found = places_.find(name);
    return found == places_.end() ? nullptr : &found->second.entry;
  }

  [[nodiscard]] std::vector<std::string> entry_names() const {
    std::vector<std::string> names;
    names.reserve(places_.size());
    for (const auto& [name, place] : places_) names.push_back(name);
    return names;
  }

  [[nodiscard]] CheckpointBlock read(const std::string& name) const {
    const auto& [entry, offset] = places_.at(name);
    CheckpointBlock block(entry.bytes);
    file_.read(offset, block.data(), block.size());
    check_sum(checksum_of(block.data(), block.size()), offset + entry.bytes, text({"'", name, "'"}));
    return block;
  }

  /// Checks the checksum of every block, without holding a whole block in memory.
  void verify() const {
    CheckpointBlock buffer(std::size_t{1} << 18);
    for (const auto& [name, place] : places_) {
      const std::uint64_t end = place.offset + place.entry.bytes;
      std::uint32_t checksum = 0;
      for (std::uint64_t offset = place.offset; offset < end; offset += buffer.size()) {
        const std::size_t bytes = std::min<std::uint64_t>(buffer.size(), end - offset);
        file_.read(offset, buffer.data(), bytes);
        checksum = checksum_of(buffer.data(), bytes, checksum);
      }
      check_sum(checksum, end, text({"'", name, "'"}));
    }
  }

 private:
  struct Located {
    CheckpointEntry entry;
    std::uint64_t offset;
  };

  [[noreturn]] void damaged(const std::string& how) const {
    refuse({"the checkpoint '", file_.path(), "' is damaged: ", how});
  }

  void check_sum(std::uint32_t computed, std::uint64_t offset, const std::string& what) const {
    std::uint32_t stored = 0;
    file_.read(offset, &stored, checksum_bytes);
    if (stored != computed) damaged(text({"the checksum of ", what, " is wrong"}));
  }

  /// Reads the header and checks its checksum. Every version of the format ends its header with an empty line
  /// and a checksum, so a later version can be told from a damaged version number.
  [[nodiscard]] std::string read_header() const {
    const std::uint64_t size = file_.size();
    std::string header;
    for (std::size_t length = 4096;; length *= 2) {
      header.resize(std::min<std::uint64_t>(length, size));
      file_.read(0, header.data(), header.size());
      if (!checkpoint_opening.starts_with(std::string_view(header).substr(0, checkpoint_opening.size())))
        refuse({"'", file_.path(), "' is not a checkpoint of fuse, or its first bytes are damaged"});
      const std::size_t end = header.find("\n\n");
      if (end != std::string::npos && end + 2 + checksum_bytes <= size) {
        header.resize(end + 2);
        check_sum(checksum_of(header.data(), header.size()), header.size(), "its header");
        return header;
      }
      if (length >= size || length >= longest_checkpoint_header) damaged("its header has no end");
    }
  }

  SystemFile file_;
  std::map<std::string, Located> places_;
};

}  // namespace fuse::detail
