// The definitions of netcdf_variable.hpp.
#pragma once

#include <utility>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/io/reading/netcdf_variable.hpp>
#include <fuse/io/reading/source.hpp>

namespace fuse {

FUSE_DETAIL_ONCE NetcdfVariable::NetcdfVariable(const std::string& path, const std::string& name,
                                                ReadOptions options)
    : source_(detail::shielded(
          [&] { return std::make_shared<const detail::reading::Source>(path, name, std::move(options)); })) {}

FUSE_DETAIL_ONCE std::int64_t NetcdfVariable::column_count() const { return source_->layout.columns(); }

FUSE_DETAIL_ONCE std::int64_t NetcdfVariable::level_count() const { return source_->layout.levels(); }

FUSE_DETAIL_ONCE std::int64_t NetcdfVariable::time_count() const {
  return source_->layout.length_of(detail::reading::AxisKind::time);
}

FUSE_DETAIL_ONCE std::string NetcdfVariable::units() const {
  return detail::shielded([&] { return source_->variable.attribute("units").text; });
}

FUSE_DETAIL_ONCE std::string NetcdfVariable::describe() const {
  return detail::shielded([&] {
    // The variable comes first, and then each of its dimensions on a line of its own, in the file's order.
    std::string lines = source_->variable.describe();
    for (const auto& own : source_->variable.dimensions)
      lines += detail::text({"\n  ", own.name, ": ", source_->describe(*source_->layout.with(own))});
    return lines;
  });
}

FUSE_DETAIL_ONCE Columns NetcdfVariable::columns() const {
  return detail::shielded([&] {
    if (!source_->sites.found) return Columns(column_count());
    detail::CpuRuntime::check_room(column_count() * sizeof(Site));
    std::vector<Site> sites(column_count());
    for (std::size_t i = 0; i < sites.size(); ++i) sites[i] = source_->sites.on_earth(i);
    return Columns(std::move(sites));
  });
}

FUSE_DETAIL_ONCE std::vector<double> NetcdfVariable::heights() const {
  return detail::shielded([&] { return source_->coordinate(detail::reading::Vertical::height).values; });
}

FUSE_DETAIL_ONCE std::vector<double> NetcdfVariable::pressures() const {
  return detail::shielded([&] { return source_->coordinate(detail::reading::Vertical::pressure).values; });
}

FUSE_DETAIL_ONCE std::vector<double> NetcdfVariable::times() const {
  return detail::shielded([&] {
    const auto* axis = source_->layout.with(detail::reading::AxisKind::time);
    const auto* own = axis == nullptr ? nullptr : source_->file.coordinate_of(*axis);
    return own == nullptr ? std::vector<double>{} : read_block(source_->file, *own, {0}, {axis->length});
  });
}

FUSE_DETAIL_ONCE std::vector<double> NetcdfVariable::values() const {
  return detail::shielded(
      [&] { return with_gaps_filled(source_->values(), source_->options.missing).values; });
}

}  // namespace fuse
