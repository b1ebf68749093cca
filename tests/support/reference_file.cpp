// Host only
#include "support/reference_file.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace fuse::testing {

namespace {

std::string reference_folder() {
  const char* chosen = std::getenv("FUSE_REFERENCE_DIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : FUSE_DEFAULT_REFERENCE_DIR;
}

}  // namespace

ReferenceFile::ReferenceFile(const std::string& name) : path_(reference_folder() + "/" + name + ".txt") {
  std::ifstream file(path_);
  if (!file) throw std::runtime_error("cannot read " + path_);
  for (std::string line; std::getline(file >> std::ws, line);) {
    if (!line.starts_with('#')) add_record(line);
  }
}

void ReferenceFile::add_record(const std::string& line) {
  std::istringstream words(line);
  std::string name;
  int rank = 0;
  words >> name >> rank;
  const auto malformed = [&](const std::string& cause) {
    return std::runtime_error(path_ + ": record " + name + " " + cause);
  };
  if (!words || rank < 1) throw malformed("has no rank");

  Record record;
  std::size_t size = 1;
  for (int dimension = 0; dimension < rank; ++dimension) {
    int extent = 0;
    if (!(words >> extent) || extent < 0) throw malformed("has a bad shape");
    record.shape.push_back(extent);
    size *= extent;
  }
  // Unlike a stream, strtod reads NaN and infinity.
  for (std::string word; words >> word;) {
    char* end = nullptr;
    record.values.push_back(std::strtod(word.c_str(), &end));
    if (*end != '\0') throw malformed("has a value that is no number: " + word);
  }
  if (record.values.size() != size) {
    throw malformed("has " + std::to_string(record.values.size()) + " values, not " + std::to_string(size));
  }
  if (!records_.emplace(name, std::move(record)).second) throw malformed("appears twice");
}

const ReferenceFile::Record& ReferenceFile::find(const std::string& record) const {
  const auto found = records_.find(record);
  if (found == records_.end()) throw std::runtime_error(path_ + " has no record " + record);
  return found->second;
}

const std::vector<double>& ReferenceFile::operator[](const std::string& record) const {
  return find(record).values;
}

double ReferenceFile::scalar(const std::string& record) const {
  const std::vector<double>& values = find(record).values;
  if (values.size() != 1) throw std::runtime_error(path_ + ": record " + record + " is not a scalar");
  return values.front();
}

const std::vector<int>& ReferenceFile::shape(const std::string& record) const { return find(record).shape; }

bool ReferenceFile::has(const std::string& record) const { return records_.contains(record); }

std::vector<std::string> ReferenceFile::names() const {
  std::vector<std::string> result;
  result.reserve(records_.size());
  for (const auto& [name, record] : records_) result.push_back(name);
  return result;
}

}  // namespace fuse::testing
