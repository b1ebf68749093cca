// The definitions of output.hpp.
#pragma once

#include <utility>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/io/output/output.hpp>
#include <fuse/io/output/series.hpp>

namespace fuse {

FUSE_DETAIL_ONCE Output::Output(const std::string& path, const std::vector<OutputVariable>& variables,
                                const OutputOptions& options) try {
  const detail::HeldExceptions held;
  std::vector<detail::OutputSource> sources;
  sources.reserve(variables.size());
  for (const OutputVariable& variable : variables) sources.push_back(detail::Access::inside(variable));
  series_ = std::make_shared<detail::OutputSeries>(path, std::move(sources), options);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void Output::write(double seconds) {
  detail::shielded([&] { series_->write(seconds); });
}

}  // namespace fuse
