// Needs NetCDF
// Host only
#include <fuse/io/read.hpp>
#include <fuse/io/write.hpp>

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "io/read_samples.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr int formats[] = {NC_CLOBBER, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_NETCDF4};

Numbers values_of(Sample& file, const ReadOptions& options = {}) {
  return NetcdfVariable(file.path(), "v", options).values();
}

::testing::AssertionResult refuses(Sample& file, const std::string& message,
                                   const ReadOptions& options = {}) {
  return throws_with([&] { return values_of(file, options); }, message);
}

TEST(Layout, AnyOrderDirectionAndFormatGivesTheSameColumns) {
  std::mt19937 random(7);
  const auto toss = [&] { return random() % 2 == 0; };
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const int format = formats[random() % 4];
    const bool by_units = toss(), by_pressure = toss(), packed = toss();
    const Names names = by_units ? Names{"a", "b", "c", "d"}
                                 : Names{"Time", by_pressure ? "plev" : "height", "latitude", "LON"};
    const Names units = {"days since 2000-01-01", by_pressure ? "hPa" : "km", "degrees_north",
                         "degrees_east"};
    const double firsts[] = {0, by_pressure ? 1000.0 : 1.0, -40, -200.0 + random() % 400};
    const double steps[] = {1, by_pressure ? -100.0 : 1.0, 20, 30};
    Sample file(format);
    int lengths[4], order[] = {0, 1, 2, 3};
    bool reversed[4];
    for (int axis = 0; axis < 4; ++axis) {
      lengths[axis] = 1 + static_cast<int>(random() % 4);
      reversed[axis] = axis > 0 && toss();
      Numbers coordinate = evenly(lengths[axis], firsts[axis], steps[axis]);
      if (reversed[axis]) std::reverse(coordinate.begin(), coordinate.end());
      file.axis(names[axis], coordinate, by_units ? units[axis] : "");
    }
    std::shuffle(order, order + 4, random);
    file.variable("v", {names[order[0]], names[order[1]], names[order[2]], names[order[3]]},
                  packed ? NC_SHORT : NC_FLOAT);
    if (packed) file.numbers("scale_factor", {0.5}).numbers("add_offset", {100});
    if (format == NC_NETCDF4) file.compressed();
    file.formula([&](const std::vector<int>& indices) {
      constexpr double digits[] = {1000, 100, 10, 1};
      double value = 0;
      for (int place = 0; place < 4; ++place) {
        const int axis = order[place];
        value += digits[axis] * (reversed[axis] ? lengths[axis] - 1 - indices[place] : indices[place]);
      }
      return packed ? 2 * (value - 100) : value;
    });

    const int time = static_cast<int>(random() % lengths[0]);
    const NetcdfVariable variable(file.path(), "v", {.time = time});
    const Columns columns = variable.columns();
    Numbers wanted;
    for (int j = 0; j < lengths[2]; ++j) {
      for (int i = 0; i < lengths[3]; ++i) {
        ASSERT_EQ(columns.site(j * lengths[3] + i).latitude, firsts[2] + 20 * j);
        ASSERT_EQ(columns.site(j * lengths[3] + i).longitude, firsts[3] + 30 * i);
        for (int k = 0; k < lengths[1]; ++k) wanted.push_back(1000 * time + 100 * k + 10 * j + i);
      }
    }
    ASSERT_TRUE(are_near(variable.values(), wanted, 0)) << variable.describe();
    ASSERT_EQ(variable.level_count(), lengths[1]);
    ASSERT_EQ(variable.times(), evenly(lengths[0], 0, 1));
  }
}

TEST(Layout, AmbiguityNamesTheDimensionsAndTheCure) {
  Sample file;
  file.dimension("a", 2).dimension("b", 3).variable("v", {"a", "b"}).values(evenly(6, 0, 1));
  EXPECT_TRUE(refuses(file, "'v'(a=2, b=3)"));
  EXPECT_TRUE(refuses(file, "ambiguous: 'a', 'b' may be"));
  EXPECT_TRUE(refuses(file, ".level_dimension, .column_dimensions or .time_dimension"));
  EXPECT_EQ(values_of(file, {.level_dimension = "a", .top_down = false}), (Numbers{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(values_of(file, {.column_dimensions = {"a"}, .top_down = true}), (Numbers{2, 1, 0, 5, 4, 3}));
  EXPECT_EQ(values_of(file, {.column_dimensions = {"b", "a"}}), (Numbers{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(values_of(file, {.time = 1, .time_dimension = "a", .level_dimension = "b", .top_down = false}),
            (Numbers{3, 4, 5}));
  EXPECT_TRUE(refuses(file, ".level_dimension names 'c', which is no dimension", {.level_dimension = "c"}));
  EXPECT_TRUE(refuses(file, "'a' twice", {.time_dimension = "a", .level_dimension = "a"}));
  EXPECT_TRUE(refuses(file, "without a time axis", {.time = 1, .level_dimension = "a"}));
}

TEST(Layout, ExtraDimensionsNeedAnIndex) {
  Sample file;
  file.dimension("member", 2)
      .dimension("one", 1)
      .dimension("time", 2)
      .dimension("lev", 2)
      .dimension("depth", 2);
  file.variable("v", {"member", "one", "time", "lev", "depth"}).values(evenly(16, 0, 1));
  EXPECT_TRUE(refuses(file, "ambiguous: 'member' may be"));
  EXPECT_TRUE(refuses(file, "'lev', 'depth' each look like the vertical axis", {.select = {{"member", 0}}}));
  EXPECT_EQ(values_of(file, {.time = 1, .select = {{"member", 1}, {"lev", 1}}, .top_down = false}),
            (Numbers{14, 15}));
  EXPECT_TRUE(refuses(file, "index -1 of 'member'", {.select = {{"member", -1}}}));
  EXPECT_TRUE(refuses(file, ".time asks for index 2", {.time = 2, .select = {{"member", 1}, {"lev", 1}}}));
}

TEST(Layout, ASoundingRunsAlongTime) {
  Sample file;
  file.dimension("time", 4, true)
      .variable("v", {"time"}, NC_FLOAT)
      .numbers("missing_value", {-9999}, NC_FLOAT);
  file.values({1, 2, 3, -9999});
  file.variable("alt", {"time"}).text("units", "meters above Mean Sea Level").values({30, 40, 70, 90});
  file.variable("lat", {"time"})
      .values({-12, -13, -14, -15})
      .variable("lon", {"time"})
      .values({130, 0, 0, 0});
  const NetcdfVariable wind(file.path(), "v");
  EXPECT_TRUE(are_near(wind.values(), {1, 2, 3, gap}));
  EXPECT_EQ(wind.heights(), (Numbers{30, 40, 70, 90}));
  EXPECT_EQ(wind.columns().count(), 1);
  EXPECT_EQ(wind.columns().site(0).longitude, 130);
  EXPECT_EQ(values_of(file, {.time = 2, .time_dimension = "time"}), Numbers{3});

  Sample station;
  station.dimension("time", 2).variable("v", {"time"}).values({1, 2});
  station.variable("pres", {"time"}).text("units", "hPa").values({990, 1000});
  EXPECT_TRUE(refuses(station, "'time' may be a sounding or a time series"));
  EXPECT_EQ(values_of(station, {.level_dimension = "time"}), (Numbers{2, 1}));

  Sample mast;
  mast.dimension("time", 2).variable("v", {"time"}).values({1, 2});
  mast.variable("alt", {"time"}).text("units", "m").values({30, 30});
  EXPECT_EQ(values_of(mast, {.time = 1}), Numbers{2});
}

TEST(Levels, FollowPressuresOnHalfLevels) {
  Sample file;
  file.dimension("column", 2, true)
      .dimension("level", 3)
      .dimension("half_level", 4)
      .dimension("inner_level", 2);
  file.variable("pressure_hl", {"column", "half_level"})
      .text("units", "Pa")
      .values({0, 2, 4, 8, 0, 4, 8, 16});
  file.variable("v", {"column", "level"}).values(evenly(6, 0, 1));
  file.variable("overlap", {"column", "inner_level"}).values(evenly(4, 0, 1));
  EXPECT_EQ(values_of(file), (Numbers{2, 1, 0, 5, 4, 3}));
  EXPECT_EQ(NetcdfVariable(file.path(), "v").pressures(), (Numbers{6, 3, 1, 12, 6, 2}));
  EXPECT_EQ(NetcdfVariable(file.path(), "overlap").values(), (Numbers{1, 0, 3, 2}));
  EXPECT_TRUE(throws_with([&] { return NetcdfVariable(file.path(), "v").heights(); }, "found no heights"));
}

TEST(Levels, ComeFromFormulas) {
  const auto coordinate = [](const char* terms, bool heights) {
    Sample file;
    file.axis("lev", {1, 2}, "hPa").text("formula_terms", terms).dimension("nhym", 2).dimension("cell", 2);
    file.variable("A", {"lev"}).values({0.25, 0}).variable("B", {"nhym"}).values({0.5, 1});
    file.variable("AP", {"nhym"}).text("units", "hPa").values({2, 0}).variable("P0", {}).values({800});
    file.text("units", "Pa");
    file.variable("PS", {"cell"}).text("units", "hPa").values({10, 20});
    file.variable("H", {"cell"}).text("units", "m").values({10, 20}).variable("v", {"lev", "cell"});
    const NetcdfVariable variable(file.path(), "v");
    return heights ? variable.heights() : variable.pressures();
  };
  EXPECT_EQ(coordinate("a: A b: B p0: P0 ps: PS", false), (Numbers{1000, 700, 2000, 1200}));
  EXPECT_EQ(coordinate("ap: AP b: B ps: PS", false), (Numbers{1000, 700, 2000, 1200}));
  EXPECT_EQ(coordinate("sigma: B ps: PS ptop: P0", false), (Numbers{1000, 900, 2000, 1400}));
  EXPECT_EQ(coordinate("a: A b: B orog: H", true), (Numbers{5.25, 10, 10.25, 20}));
  EXPECT_TRUE(throws_with([&] { return coordinate("ap: AP b: B ps: absent", false); }, "found no pressures"));
}

TEST(Levels, DepthsAreNegativeHeights) {
  Sample file(NC_NETCDF4);
  file.axis("st", {500, 1500}).string("units", "cm").string("positive", "down");
  file.group("ocean").variable("v", {"st"}).text("units", "K").values({290, 280});
  const NetcdfVariable variable(file.path(), "ocean/v");
  EXPECT_EQ(variable.heights(), (Numbers{-15, -5}));
  EXPECT_EQ(variable.values(), (Numbers{280, 290}));
  EXPECT_EQ(variable.units(), "K");
  EXPECT_TRUE(refuses(file, "has no variable 'v'; it has st, ocean/v"));
}

TEST(Levels, RivalCoordinatesNeedAChoice) {
  Sample file;
  file.dimension("level", 2)
      .variable("v", {"level"})
      .variable("z", {"level"})
      .text("units", "m")
      .values({1, 2});
  file.variable("alt", {"level"})
      .text("units", "km")
      .values({1, 2})
      .variable("odd", {"level"})
      .text("units", "K");
  const auto heights = [&](const char* name) {
    return NetcdfVariable(file.path(), "v", {.height = name}).heights();
  };
  EXPECT_TRUE(throws_with([&] { return heights(""); }, "choose among 'alt', 'z' with .height"));
  EXPECT_EQ(heights("alt"), (Numbers{1000, 2000}));
  EXPECT_TRUE(throws_with([&] { return heights("odd"); }, "the units 'K'"));
}

TEST(Levels, DirectionIsNeverGuessed) {
  Sample file;
  file.axis("level", {10, 20, 30})
      .dimension("soil_layer", 4)
      .axis("z", {1, 2})
      .variable("v", {"level"})
      .values({1, 2, 3});
  file.variable("depth", {"soil_layer"}).text("units", "m").values({1, 2, 3, 4}).variable("w", {"z"});
  EXPECT_TRUE(refuses(file, "set .top_down"));
  EXPECT_TRUE(throws_with([&] { return NetcdfVariable(file.path(), "w").values(); }, "set .top_down"));
  EXPECT_EQ(NetcdfVariable(file.path(), "v").level_count(), 3);
  EXPECT_EQ(values_of(file, {.top_down = false}), (Numbers{1, 2, 3}));
  EXPECT_EQ(values_of(file, {.level_units = "hPa"}), (Numbers{3, 2, 1}));
  EXPECT_EQ(NetcdfVariable(file.path(), "v", {.level_units = "km"}).heights(), (Numbers{1e4, 2e4, 3e4}));
  EXPECT_TRUE(throws_with([&] { return NetcdfVariable(file.path(), "v", {.pressure = "level"}).pressures(); },
                          "may be hectopascals; give .level_units"));
  EXPECT_TRUE(refuses(file, "no height or pressure", {.level_units = "K"}));
}

TEST(Levels, DepthsAreNeverHeights) {
  const auto heights = [](const Numbers& levels, const char* units, const char* meaning, const char* positive,
                          const char* said = "") {
    Sample file;
    file.axis("k", levels, units).text("long_name", meaning).text("positive", positive).variable("v", {"k"});
    return NetcdfVariable(file.path(), "v", {.level_units = said}).heights();
  };
  const Numbers wanted{-30, -10};
  EXPECT_EQ(heights({10, 30}, "m", "Ocean Depth", ""), wanted);
  EXPECT_EQ(heights({10, 30}, "metres below ground", "", ""), wanted);
  EXPECT_EQ(heights({-10, -30}, "m", "depth of layers", "down"), wanted);
  EXPECT_EQ(heights({-10, -30}, "m", "depth", "up"), wanted);
  EXPECT_EQ(heights({10, 30}, "m", "depth", "up", "m below"), wanted);
  EXPECT_TRUE(throws_with([&] { return heights({10, 30}, "m", "depth", "up"); }, "give .level_units"));
}

TEST(Levels, TakeTheUnitsOfUdunitsInAnyCaseAndBrackets) {
  const auto size = [](const std::string& units, bool height) {
    Sample file;
    file.axis("k", {1}, units).variable("v", {"k"});
    const NetcdfVariable variable(file.path(), "v");
    return (height ? variable.heights() : variable.pressures()).at(0);
  };
  using Sizes = std::vector<std::pair<std::string, double>>;
  const Sizes lengths{{"m", 1},
                      {"Kilometres", 1e3},
                      {"ft", 0.3048},
                      {"100 m", 100},
                      {"gpm", 1},
                      {"m ASL", 1},
                      {"geopotential metre", 1},
                      {"m**2 s**-2", 1 / 9.80665},
                      {"m2s-2", 1 / 9.80665},
                      {"J/kg", 1 / 9.80665}};
  const Sizes pressures{{"Pa", 1},    {"hPa", 100},    {"mb", 100},  {"mbar", 100}, {"dbar", 1e4},
                        {"MPa", 1e6}, {"atm", 101325}, {"N m-2", 1}, {"Nm-2", 1},   {"N/m^2", 1}};
  for (const bool height : {true, false}) {
    for (const auto& [units, wanted] : height ? lengths : pressures) {
      std::string capitals = units;
      for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
      for (const std::string& form : {units, capitals, "[" + units + "]", "( " + capitals + " )"})
        EXPECT_DOUBLE_EQ(size(form, height), wanted) << form;
    }
    for (const char* units : {"K", "1/m", "1/Pa", "m @ 5", "lg(re 1 Pa)", "((", "m999", "1e400 m", "\xff"})
      EXPECT_TRUE(throws_with([&] { return size(units, height); }, "found no")) << units;
  }
}

TEST(Levels, ComeFromOlderHybridsAndFromATableOfAllLevels) {
  Sample file;
  file.axis("lev", {2, 4}).text("formula_terms", "ap: A b: B ps: PS").dimension("table", 4);
  file.variable("A", {"table"}).text("units", "hPa").values({1, 2, 3, 4});
  file.variable("B", {"table"}).values({0, 0.25, 0.5, 0.75}).variable("PS", {}).values({8e4});
  file.variable("v", {"lev"}).values({1, 2}).variable("P0", {}).values({1e5});
  file.axis("k", {1, 2}).text("A_var", "a").text("B_var", "b").text("P0_var", "P0").text("PS_var", "PS");
  file.variable("a", {"k"}).values({0.125, 0}).variable("b", {"k"}).values({0.5, 1}).variable("old", {"k"});
  file.axis("nk", {2, 5}).text("formula_terms", "ap: A b: B ps: PS").variable("beyond", {"nk"});
  const auto pressures = [&](const char* name) { return NetcdfVariable(file.path(), name).pressures(); };
  EXPECT_EQ(pressures("v"), (Numbers{60400, 20200}));
  EXPECT_EQ(values_of(file), (Numbers{2, 1}));
  EXPECT_EQ(pressures("old"), (Numbers{8e4, 52500}));
  EXPECT_TRUE(throws_with([&] { return pressures("beyond"); }, "'nk' does not number entries of 'A'"));
}

TEST(Levels, ComeFromTheOceansS) {
  const auto heights = [](const char* form) {
    Sample file;
    file.axis("s", {-0.25, -1})
        .text("standard_name", form)
        .text("formula_terms", "s: s C: C eta: zeta depth: h depth_c: hc");
    file.variable("C", {"s"}).values({-0.125, -1}).variable("hc", {}).values({20}).variable("v", {"s"});
    file.variable("h", {}).text("long_name", "depth").values({80}).variable("zeta", {}).values({2});
    return NetcdfVariable(file.path(), "v").heights();
  };
  EXPECT_TRUE(are_near(heights("ocean_s_coordinate_g1"), {-80, -12.5 + 2 * (1 - 12.5 / 80)}));
  EXPECT_TRUE(are_near(heights("ocean_s_coordinate_g2"), {-80, 2 - 82 * 0.15}));
}

TEST(Layout, OfOceanModelsAndMeshesNeedsNoOptions) {
  const auto read = [](const Names& dimensions) {
    Sample file;
    for (const std::string& name : dimensions) file.dimension(name, name == "xi_u" ? 1 : 2);
    file.variable("v", dimensions).values({1, 2, 3, 4});
    return values_of(file);
  };
  EXPECT_EQ(read({"s_w", "eta_u", "xi_u"}), (Numbers{1, 3, 2, 4}));
  EXPECT_EQ(read({"nod2", "nz1"}), (Numbers{2, 1, 4, 3}));

  Sample mesh;
  mesh.dimension("full_levels_node", 2).axis("full_levels", {2, 1}, "km");
  mesh.variable("b", {"full_levels_node"}).text("units", "degrees_north").values({5, 6});
  mesh.variable("a", {"full_levels_node"}).text("units", "degrees_west").values({7, 8});
  mesh.variable("v", {"full_levels", "full_levels_node"}).text("coordinates", "a b").values({1, 2, 3, 4});
  EXPECT_EQ(values_of(mesh), (Numbers{3, 1, 4, 2}));
  EXPECT_EQ(NetcdfVariable(mesh.path(), "v").columns().site(1).longitude, -8);

  for (const bool balloon : {true, false}) {
    Sample file;
    file.dimension("obs", 3).variable("v", {"obs"}).variable("lat", {"obs"}).values({5, 6, 7});
    file.variable("when", {"obs"}).text("units", "s since 2000-01-01").values({0, 1, 2});
    file.variable("h", {"obs"})
        .text("units", "m")
        .text("standard_name", "Height above ground")
        .values({1, balloon ? 2.0 : 4.0, 3});
    EXPECT_EQ(NetcdfVariable(file.path(), "v").level_count(), balloon ? 3 : 1);
  }
}

TEST(Sites, AreFoundOrRefused) {
  Sample file;
  file.dimension("cell", 2).dimension("time", 2).dimension("site", 2).dimension("col", 2).axis(
      "i", {1, 2}, "degrees_north");
  file.variable("lat", {"cell"}).values({0.5, 1}).variable("lon", {"cell"}).values({3, 6});
  file.variable("y", {"time"}).text("units", "degrees_north").values({40, 41});
  file.variable("x", {"time"}).text("units", "degrees_east").values({50, 51});
  file.variable("true", {"i"}).text("standard_name", "latitude").values({60, 70});
  file.variable("v", {"cell"}).variable("listed", {"i"}).text("coordinates", "i true");
  file.variable("fixed", {"site"})
      .text("coordinates", "y x")
      .variable("lost", {"col"})
      .text("coordinates", "lat lon");
  const auto site = [&](const char* name, const ReadOptions& options = {}) {
    const Site first = NetcdfVariable(file.path(), name, options).columns().site(0);
    return Numbers{first.latitude, first.longitude};
  };
  EXPECT_TRUE(throws_with([&] { return site("v"); }, "may be radians; give .angle_units"));
  EXPECT_TRUE(are_near(site("v", {.angle_units = "rad"}), {28.64788976, 171.88733854}, 1e-7));
  EXPECT_EQ(site("v", {.angle_units = "degrees"}), (Numbers{0.5, 3}));
  EXPECT_TRUE(throws_with([&] { return site("v", {.angle_units = "m"}); }, "give .angle_units"));
  EXPECT_EQ(site("listed")[0], 60);
  EXPECT_EQ(site("fixed"), (Numbers{40, 50}));
  EXPECT_TRUE(throws_with([&] { return site("lost"); }, "with .latitude and .longitude"));
}

TEST(Values, NeverIncludeAMissingMark) {
  Sample file(NC_NETCDF4);
  file.dimension("x", 2);
  const auto add = [&](const char* name, nc_type type, double second) -> Sample& {
    return file.variable(name, {"x"}, type).values({2, second});
  };
  add("a", NC_FLOAT, -99.9).numbers("missing_value", {-99.9});
  add("b", NC_DOUBLE, 1e20).numbers("missing_value", {1e20}, NC_FLOAT);
  add("c", NC_INT, -99).numbers("missing_value", {-99.9});
  add("d", NC_FLOAT, -99.9).text("missing_value", "-99.9");
  add("e", NC_SHORT, -101)
      .numbers("missing_value", {-204})
      .numbers("scale_factor", {2})
      .numbers("add_offset", {-2});
  add("f", NC_FLOAT, NC_FILL_FLOAT).numbers("_FillValue", {-1}, NC_FLOAT);
  add("byte", NC_BYTE, NC_FILL_BYTE);
  for (const nc_type type : {NC_SHORT, NC_INT, NC_FLOAT, NC_DOUBLE, NC_USHORT, NC_UINT, NC_INT64, NC_UINT64})
    file.variable("unwritten" + std::to_string(type), {"x"}, type);
  const auto values = [&](const std::string& name) { return NetcdfVariable(file.path(), name).values(); };
  for (const char* name : {"a", "b", "c", "d", "e", "f"})
    EXPECT_TRUE(are_near(values(name), {2, gap})) << name;
  for (const nc_type type : {NC_SHORT, NC_INT, NC_FLOAT, NC_DOUBLE, NC_USHORT, NC_UINT, NC_INT64, NC_UINT64})
    EXPECT_TRUE(are_near(values("unwritten" + std::to_string(type)), {gap, gap})) << type;
  EXPECT_EQ(values("byte"), (Numbers{2, NC_FILL_BYTE}));
}

TEST(Values, CanBeTakenAsHeights) {
  Sample file;
  file.dimension("x", 1).variable("v", {"x"}).text("units", "m2 s-2").values({98.0665});
  file.variable("depth", {"x"}).text("units", "km").values({2}).variable("T", {"x"}).text("units", "K");
  const auto heights = [&](const char* name) {
    return NetcdfVariable(file.path(), name, {.as_height = true}).values();
  };
  EXPECT_TRUE(are_near(heights("v"), {10}));
  EXPECT_EQ(heights("depth"), Numbers{-2000});
  EXPECT_TRUE(throws_with([&] { return heights("T"); }, "not those of a height"));
}

TEST(Fields, ReadBackFromOutputOverTerrain) {
  const Columns sphere = cubed_sphere({.elements = 1, .nodes = 3, .radius = 1e6});
  const auto ground = sphere.ground([](const Site& site) { return 1000 + 10 * site.latitude; });
  const Grid<double, Terrain> grid(sphere, uniform_levels(3, 0, 9000), ground, cpu());
  const auto z = make_field(grid, centers).fill([](const Position& at) { return at.z; });
  for (const int rows : {0, 5}) {
    Sample scratch;
    const std::string path = scratch.path();
    ASSERT_EQ(std::remove(path.c_str()), 0);
    Output(path, {output_variable(z, {"v", "K"})}, {.latitudes = rows, .longitudes = rows}).write(0);
    const NetcdfVariable written(path, "");
    EXPECT_TRUE(are_near(written.heights(), written.values()));
    if (rows > 0) continue;
    EXPECT_EQ(read_netcdf(make_field(grid, centers), path, "v").to_host(), z.to_host());
    EXPECT_TRUE(are_near(interpolate_netcdf(make_field(grid, centers), path, "v").to_host(), z.to_host()));
  }
}

TEST(Values, AreMaskedBeforeTheyAreUnpacked) {
  Sample file;
  file.dimension("x", 4).variable("v", {"x"}, NC_SHORT).values({-7, 3, 99, 98});
  file.numbers("_FillValue", {-7}, NC_SHORT).numbers("missing_value", {99, 98}, NC_SHORT);
  file.numbers("scale_factor", {0.1}, NC_FLOAT).numbers("add_offset", {273.15}, NC_FLOAT);
  file.variable("bytes", {"x"}, NC_BYTE).values({1, -128, -2, -1}).text("_Unsigned", "true");
  file.numbers("_FillValue", {-1}, NC_BYTE).numbers("valid_range", {0, 5}, NC_BYTE);
  const double single = 3 * 0.1F + 273.15F;
  EXPECT_TRUE(are_near(values_of(file), {gap, single, gap, gap}, 0));
  EXPECT_EQ(values_of(file, {.missing = -1}), (Numbers{-1, single, -1, -1}));
  EXPECT_TRUE(are_near(NetcdfVariable(file.path(), "bytes").values(), {1, 128, 254, gap}));
}

TEST(Fields, TakeAVariableOfTheirShape) {
  Sample file;
  file.axis("z", {20, 10}, "m").axis("lon", {10, 20}).axis("lat", {5});
  file.variable("v", {"z", "lat", "lon"}).values({1, 2, 3, 4});
  const std::string& path = file.path();
  const NetcdfVariable variable(path, "v");
  const Grid<float> grid(variable.columns(), Levels(variable.heights()), cpu());
  using Floats = std::vector<float>;
  EXPECT_EQ(read_netcdf(make_field(grid, faces), path, "v").to_host(), (Floats{3, 1, 4, 2}));
  EXPECT_EQ(read_netcdf(make_field(grid, surface), path, "v", {.select = {{"z", 0}}}).to_host(),
            (Floats{1, 2}));
  EXPECT_EQ(read_netcdf(make_profile(grid, faces), path, "v", {.select = {{"lon", 1}}}).to_host(),
            (Floats{4, 2}));
  EXPECT_TRUE(throws_with([&] { return read_netcdf(make_field(grid, surface, "T"), path, "v"); },
                          "2 columns of 2 levels, but 'T' has 2 of 1"));
  const Grid<float> elsewhere(Columns({Site{5, 370}, Site{5, 21}}), grid.levels(), cpu());
  EXPECT_TRUE(throws_with([&] { return read_netcdf(make_field(elsewhere, faces), path, "v"); },
                          "column 1 stands at latitude 5, longitude 21 in the grid"));
}

TEST(BadFiles, EveryTruncationIsRefused) {
  for (const int format : formats) {
    for (const int record_variables : {0, 1, 2}) {
      Sample file(format);
      file.dimension("time", 4, record_variables > 0).dimension("x", 3);
      file.variable("v", {"time", "x"}, NC_SHORT).text("units", "K").values(evenly(12, 0, 1));
      if (record_variables == 2) file.variable("w", {"time"}).values(evenly(4, 0, 1));
      ASSERT_EQ(values_of(file, {.time = 3}), (Numbers{9, 10, 11}));
      struct stat status = {};
      ASSERT_EQ(stat(file.path().c_str(), &status), 0);
      for (auto length = status.st_size - 1; length > 0; length -= format == NC_NETCDF4 ? 211 : 1) {
        ASSERT_EQ(truncate(file.path().c_str(), length), 0);
        ASSERT_TRUE(refuses(file, "is truncated")) << "format " << format << ", " << length << " bytes";
      }
    }
  }
}

TEST(BadFiles, AbsurdSizesAreRefused) {
  for (const std::size_t length : {20'000, 2'000'000'000}) {
    Sample file(NC_NETCDF4);
    file.dimension("z", 2).dimension("y", length).dimension("x", length);
    file.variable("v", {"z", "y", "x"}, NC_BYTE).compressed();
    EXPECT_TRUE(refuses(file, "is too large"));
  }
  // In a classic header, the record count, the number of dimensions and the first one's length.
  for (const long place : {4, 12, 24}) {
    Sample file;
    file.dimension("x", 2).dimension("time", 1, true).variable("v", {"time", "x"}).values({1, 2});
    std::FILE* stream = std::fopen(file.path().c_str(), "r+b");
    ASSERT_NE(stream, nullptr);
    EXPECT_EQ(std::fseek(stream, place, SEEK_SET), 0);
    std::fputc(0x7f, stream);
    std::fclose(stream);
    EXPECT_TRUE(refuses(file, "truncated or damaged"));
  }
}

TEST(BadFiles, OtherFaultsAreNamed) {
  Sample file;
  file.dimension("time", 0, true)
      .dimension("x", 2)
      .variable("empty", {"time"})
      .variable("word", {"x"}, NC_CHAR);
  file.variable("square", {"x", "x"}).variable("v", {"x"}).text("scale_factor", "0.1");
  const auto opening = [](const std::string& path, const char* name) {
    return [=] { return NetcdfVariable(path, name); };
  };
  EXPECT_TRUE(throws_with(opening(file.path(), "T"), "no variable 'T'; it has empty, word, square, v"));
  EXPECT_TRUE(throws_with(opening(file.path(), "empty"), "holds no values"));
  EXPECT_TRUE(throws_with(opening(file.path(), "word"), "does not hold plain numbers"));
  EXPECT_TRUE(throws_with(opening(file.path(), "square"), "the dimension 'x' twice"));
  EXPECT_TRUE(refuses(file, "scale_factor"));
  EXPECT_TRUE(throws_with(opening(file.path() + ".absent", "v"), "No such file"));
  EXPECT_TRUE(throws_with(opening(::testing::TempDir(), "v"), "not a regular file"));
  ASSERT_EQ(truncate(file.path().c_str(), 0), 0);
  EXPECT_TRUE(refuses(file, "it is empty"));
  ASSERT_EQ(truncate(file.path().c_str(), 1000), 0);
  EXPECT_TRUE(refuses(file, "Unknown file format"));
}

}  // namespace
}  // namespace fuse::testing
