// Host only
// Needs NetCDF
// Output files: their layout, interpolation, appending, what is refused, and what a kill or a full disk
// leaves.
#include <cmath>
#include <cstdio>
#include <fuse/field/views.hpp>
#include <fuse/grid/mesh/periodic_box.hpp>
#include <fuse/io/write.hpp>
#include <fuse/ops/geometry/derived_grids.hpp>
#include <optional>
#include <random>

#include "io/thread_ranks.hpp"
#include "io/write_reading_back.hpp"
#include "io/write_samples.hpp"
#include "io/write_scratch.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Numbers = std::vector<double>;

class Writing : public ::testing::Test {
 protected:
  /// Writes records in which `T` is the time.
  void run(const Numbers& times, const OutputOptions& options = {}) {
    Output output(path, variables, options);
    for (const double time : times) write(output, time);
  }

  void write(Output& output, double time) {
    std::fill_n(array_of(T).data, T.size(), time);
    output.write(time);
  }

  void expect_records(const Numbers& times) {
    const WrittenFile file(path);
    EXPECT_EQ(file["time"], times);
    Numbers expected;
    for (const double time : times) expected.insert(expected.end(), T.size(), time);
    EXPECT_TRUE(file["T"] == expected && file["again"] == expected);
  }

  ScratchFolder folder;
  std::string path = folder / "out.nc";
  Grid<double> plain{Columns(500), uniform_levels(32, 0, 1), cpu()};
  Field<Grid<double>, Centers> T = make_field(plain, centers);
  std::vector<OutputVariable> variables{output_variable(T, {"T", "K"}), output_variable(T, {"again", "K"})};
};

TEST_F(Writing, DescribesABoxAsCFWants) {
  const Grid<float> grid(periodic_box({.elements = {1, 1}, .nodes = 2, .size = {8, 6}, .latitude = 45}),
                         Levels({0, 10, 40}), cpu());
  const auto ta = make_field(grid, centers).from_host({1, 2, 3, 4, 5, 6, INFINITY, 8});
  Output output(
      path,
      {output_variable(ta, {"ta", "K", "temperature", "air_temperature"}),
       output_variable(make_field<bool>(grid, surface).from_host({true, false, false, true}), {"land", "1"}),
       output_variable(make_profile(grid, faces).from_host({7, 8, 9}), {"rate", "s-1"}),
       output_variable(make_parameter(grid, 3), {"sun", "W m-2"})},
      {.title = "A box", .start = "1979-02-30 12:00:00", .calendar = "360_day"});
  output.write(60);
  const WrittenFile file(path);
  EXPECT_EQ(file.attribute("", "Conventions"), "CF-1.8");
  EXPECT_EQ(file.attribute("", "title"), "A box");
  EXPECT_EQ(file.attribute("time", "units"), "seconds since 1979-02-30 12:00:00");
  EXPECT_EQ(file.attribute("time", "calendar"), "360_day");
  EXPECT_EQ(file.attribute("ta", "units"), "K");
  EXPECT_EQ(file.attribute("ta", "long_name"), "temperature");
  EXPECT_EQ(file.attribute("ta", "standard_name"), "air_temperature");
  EXPECT_EQ(file.attribute("ta", "coordinates"), "lat lon x y");
  EXPECT_EQ(file.form("ta"), "float time=1 z=2 column=4");
  EXPECT_EQ(file.form("land"), "int time=1 column=4");
  EXPECT_EQ(file.form("rate"), "float time=1 z_face=3");
  EXPECT_EQ(file["ta"], (Numbers{1, 3, 5, INFINITY, 2, 4, 6, 8}));
  EXPECT_EQ(file["land"], (Numbers{1, 0, 0, 1}));
  EXPECT_EQ(file["rate"], (Numbers{7, 8, 9}));
  EXPECT_EQ(file["sun"], Numbers{3});
  EXPECT_EQ(file["time"], Numbers{60});
  EXPECT_EQ(file["z"], (Numbers{5, 25}));
  EXPECT_EQ(file["z_bounds"], (Numbers{0, 10, 10, 40}));
  EXPECT_EQ(file["x"], (Numbers{0, 8, 0, 8}));
  EXPECT_EQ(file["y"], (Numbers{0, 0, 6, 6}));
  EXPECT_EQ(file["lat"], Numbers(4, 45));
  EXPECT_EQ(file["cell_area"], Numbers(4, 12));
}

TEST_F(Writing, PutsEveryValueInItsPlaceAtAnySize) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 20; ++trial) {
    const int columns = 1 + random() % 30, levels = 1 + random() % 50, points = 1 + random() % 11;
    const Grid<double> grid(Columns(columns), uniform_levels(levels, 0, 1), cpu());
    const auto x = make_field(grid, centers, ExtraAxis(points));
    Output output(path, {output_variable(x, {"x", "1"})}, {.overwrite = true});
    Numbers expected(2 * x.size());
    for (int record = 0; record < 2; ++record) {
      x.fill([&](const Position& at) {
        return expected[((record * points + at.point) * levels + at.level) * columns + at.column] = random();
      });
      output.write(record);
    }
    EXPECT_TRUE(WrittenFile(path)["x"] == expected) << trial;
  }
}

TEST_F(Writing, GivesHeightsOverTerrain) {
  const Columns two(2);
  const Earth earth(two, Levels({0, 50, 100}), two.ground(Numbers{0, 20}), cpu());
  const Grid<double, PerPoint> written_out(earth);
  for (const auto& variable : {output_variable(make_field(earth, faces), {"w", "1"}),
                               output_variable(make_field(written_out, faces), {"w", "1"})}) {
    Output(path, {variable}, {.overwrite = true}).write(0);
    const WrittenFile file(path);
    EXPECT_EQ(file.attribute("w", "coordinates"), "altitude_face lat lon");
    EXPECT_EQ(file["altitude_face"], (Numbers{0, 20, 50, 60, 100, 100}));
  }
}

TEST_F(Writing, LeavesInactiveLevelsMissing) {
  const Grid<double> grid(Columns(2), uniform_levels(2, -2, 0), cpu());
  const auto sea = with_active_levels(grid, make_field<int>(grid, surface).from_host({0, 1}), 1);
  Output(path, {output_variable(make_field(sea, centers).from_host({1, 2, 3, 4}), {"S", "1"})}).write(0);
  const Numbers S = WrittenFile(path)["S"];
  EXPECT_TRUE(S[0] == 1 && std::isnan(S[1]) && S[2] == 2 && S[3] == 4);
}

TEST_F(Writing, InterpolatesScalarsHeightsAndVectorsUpToThePoles) {
  struct Case {
    int elements, nodes;
    double tolerance;
  };
  for (const auto& [elements, nodes, tolerance] : {Case{1, 8, 2e-2}, Case{3, 4, 2e-3}, Case{4, 8, 1e-7}}) {
    const Earth grid = hilly_earth(cubed_sphere({.elements = elements, .nodes = nodes}), 17);
    const auto z = make_field(grid, centers).fill([](const Position& at) { return at.z; });
    const auto wind = make_field<Physical123>(grid, faces).fill([](const Position& at) {
      const auto [east, north] = rotation(at.latitude, at.longitude).components;
      return Physical123<double>{{at.level * east, at.level * north, 1.0 * at.level}};
    });
    const auto side =
        make_field<int>(grid, surface).fill([](const Position& at) { return at.latitude > 0 ? 7 : 3; });
    Output(path,
           {output_variable(z, {"height", "m"}), output_variable(wind, {"wind", "m s-1"}),
            output_variable(side, {"side", "1"})},
           {.latitudes = 13, .longitudes = 24, .overwrite = true})
        .write(0);
    const WrittenFile file(path);
    EXPECT_EQ(file.form("wind_up"), "double time=1 z_face=18 lat=13 lon=24");
    const Numbers height = file["height"], altitude = file["altitude"], sides = file["side"];
    const Numbers east = file["wind_east"], north = file["wind_north"], up = file["wind_up"];
    const Numbers latitudes = file["lat"], longitudes = file["lon"];
    for (int index = 0; index < 17 * 13 * 24; ++index) {
      const int k = index / (13 * 24), row = index / 24 % 13, step = index % 24;
      const double latitude = 15 * row - 90, longitude = 15 * step, share = (k + 0.5) / 17;
      ASSERT_TRUE(latitudes[row] == latitude && longitudes[step] == longitude);
      ASSERT_NEAR(height[index], 100 * share + (1 - share) * hill(latitude, longitude), 10 * tolerance);
      ASSERT_NEAR(altitude[index], height[index], 1e-12);
      ASSERT_NEAR(east[index], k * rotation(latitude, longitude)[0], k * tolerance);
      ASSERT_NEAR(north[index], k * rotation(latitude, longitude)[1], k * tolerance);
      ASSERT_NEAR(up[index], k, 1e-12);
      ASSERT_TRUE(latitude == 0 || sides[24 * row + step] == (latitude > 0 ? 7 : 3));
    }
  }
}

TEST_F(Writing, UsesEachElementsOwnPolynomial) {
  // On the first panel of one element, xi1 and xi2 are y / x and z / x.
  const auto polynomial = [](double latitude, double longitude) {
    const double xi1 = std::tan(longitude * degree),
                 xi2 = std::tan(latitude * degree) / std::cos(longitude * degree);
    return xi1 * xi1 * xi1 * xi2 * xi2 + xi2;
  };
  const auto x =
      make_field(hilly_earth(cubed_sphere({.elements = 1}), 1), surface).fill([&](const Position& at) {
        return at.column < 16 ? polynomial(at.latitude, at.longitude) : 1e9;
      });
  Output(path, {output_variable(x, {"x", "1"})}, {.latitudes = 19, .longitudes = 36}).write(0);
  const Numbers found = WrittenFile(path)["x"];
  for (int row = 6; row <= 12; ++row) {
    for (const int step : {0, 1, 4, 32, 35})
      EXPECT_NEAR(found[36 * row + step], polynomial(10 * row - 90, 10 * step), 1e-14);
  }
}

TEST_F(Writing, TakesNothingFromNodesWithoutWeight) {
  // With four elements the equator is a line of nodes.
  const auto x =
      make_field(hilly_earth(cubed_sphere({.elements = 4}), 1), surface).fill([](const Position& at) {
        return std::abs(at.latitude) < 1e-9 ? 3 : std::nan("");
      });
  Output(path, {output_variable(x, {"x", "1"})}, {.latitudes = 19, .longitudes = 36}).write(0);
  const Numbers found = WrittenFile(path)["x"];
  for (int step = 0; step < 36; ++step) EXPECT_NEAR(found[36 * 9 + step], 3, 1e-14) << step;
}

TEST_F(Writing, IsTheSameOnAnyNumberOfRanks) {
  const Columns sphere = cubed_sphere({.elements = 1, .nodes = 3});
  for (const int size : {0, 5}) {
    const auto write_twice = [&](const Columns& columns) {
      const Earth grid = hilly_earth(columns, 20);
      const auto wind = make_field<Physical12>(grid, centers).fill([](const Position& at) {
        return at.z * rotation(at.latitude, at.longitude);
      });
      const auto profile = make_profile(grid, centers).fill([](const Position& at) { return at.z; });
      const std::vector list{output_variable(wind, {"u", "1"}, {"v", "1"}),
                             output_variable(profile, {"p", "1"})};
      Output(path, list, {.latitudes = size, .longitudes = size, .overwrite = true}).write(0);
      EXPECT_TRUE(throws_with([&] { Output(path, list); }, "already exists"));
      Output later(path, list, {.latitudes = size, .longitudes = size, .append = true});
      later.write(1);
      EXPECT_TRUE(throws_with([&] { Output(path, list, {.overwrite = true}); }, "another run"));
      EXPECT_TRUE(throws_with([&] { later.write(1); }, "but got 1 after 1"));
      EXPECT_TRUE(throws_with([&] { Output(folder / "no/file", list); }, "No such file"));
    };
    write_twice(sphere);
    const std::string alone = contents_of(path);
    for (const int ranks : {2, 7}) {
      on_thread_ranks(sphere, ranks, write_twice);
      EXPECT_TRUE(contents_of(path) == alone) << ranks;
    }
  }
}

TEST_F(Writing, AppendingReplacesLaterRecordsOnly) {
  run({0, 1, 2.5});
  const std::string unbroken = contents_of(path);
  unlink(path.c_str());
  run({0, 1, 2}, {.append = true});
  run({3, 4}, {.append = true});
  run({}, {.append = true});
  expect_records({0, 1, 2, 3, 4});
  run({2}, {.append = true});
  expect_records({0, 1, 2});
  run({1, 2.5}, {.append = true});
  EXPECT_TRUE(contents_of(path) == unbroken);
}

TEST_F(Writing, OverwritingKeepsTheOldFileUntilThereAreRecords) {
  const std::string old = "a year of results";
  for (const int needed : {1, 3}) {
    set_contents(path, old);
    const OutputOptions options{.overwrite = true, .overwrite_after = needed};
    run(needed == 1 ? Numbers{} : Numbers{1, 2}, options);
    EXPECT_EQ(folder.names().size(), 1U);
    Output output(path, variables, options);
    Numbers times;
    for (int record = 0; record < 4; ++record) {
      EXPECT_EQ(contents_of(path) == old, record < needed);
      write(output, times.emplace_back(record));
    }
    expect_records(times);
  }
}

TEST_F(Writing, RefusesASecondRunWhileTheFirstLives) {
  const OutputOptions ways[] = {{}, {.append = true}, {.overwrite = true}};
  ASSERT_EQ(symlink("out.nc", (folder / "link").c_str()), 0);
  for (const OutputOptions& first : ways) {
    Output output(path, variables, first);
    for (const double time : {1, 2}) {
      for (const OutputOptions& second : ways) {
        EXPECT_TRUE(throws_with([&] { run({5}, second); }, "out.nc': another run is writing it"));
        EXPECT_TRUE(throws_with([&] { Output(folder / "link", variables, second); }, "another run"));
      }
      write(output, time);
    }
    expect_records({1, 2});
  }
}

TEST_F(Writing, StopsIfItsFileIsTakenAway) {
  Output output(path, variables);
  write(output, 1);
  const std::string moved = folder / "moved.nc";
  ASSERT_EQ(std::rename(path.c_str(), moved.c_str()), 0);
  run({7, 8});
  EXPECT_TRUE(throws_with([&] { write(output, 2); }, "moved, removed or replaced"));
  expect_records({7, 8});

  // Without locks, another run can write into the very same file.
  std::ofstream(moved, std::ios::binary) << contents_of(path);
  ASSERT_EQ(std::rename(moved.c_str(), path.c_str()), 0);
  EXPECT_TRUE(throws_with([&] { write(output, 2); }, "another run"));
  expect_records({7, 8});
}

TEST_F(Writing, KeepsAttributesAsTextAndAppendsOnlyIfTheyAgree) {
  const std::string name = "a \"b\" #c?d=%s \\ \u00e9\n.nc";
  path = folder / name;
  run({1}, {.attributes = {{"case", name}, {"terrain", ""}}});
  EXPECT_TRUE(throws_with([&] { run({1}, {.append = true, .attributes = {{"case", "dry"}}}); },
                          "for the attribute 'case', but this run has \"dry\""));
  run({2}, {.append = true, .attributes = {{"case", name}, {"later", "is not compared"}}});
  expect_records({1, 2});
  EXPECT_EQ(WrittenFile(path).attribute("", "case"), name);
  EXPECT_EQ(folder.names(), std::set{name});
}

TEST_F(Writing, RefusesBadInputAndKeepsTheFile) {
  run({1, 2});
  const std::string before = contents_of(path);
  const auto refused = [&](const std::vector<OutputVariable>& list, const OutputOptions& options,
                           const char* message) {
    return throws_with([&] { Output(path, list, options).write(NAN); }, message);
  };
  const auto on = [](const Grid<double>& grid) {
    return output_variable(make_field(grid, centers), {"T", "K"});
  };
  const Grid<double> deeper(Columns(500), uniform_levels(32, 0, 2), cpu()),
      fewer(Columns(4), plain.levels(), cpu());
  const OutputOptions append{.append = true};
  EXPECT_TRUE(refused({}, {}, "at least one variable"));
  EXPECT_TRUE(refused({on(plain), on(plain)}, {}, "'T' is taken"));
  for (const char* name : {"lat", "time", "column", "z"})
    EXPECT_TRUE(refused({output_variable(T, {name, "1"})}, {}, "is taken"));
  EXPECT_TRUE(refused({on(plain), on(deeper)}, {}, "one grid"));
  EXPECT_TRUE(refused({on(Grid<double>(Columns(0), plain.levels(), cpu()))}, {}, "without columns"));
  EXPECT_TRUE(refused(variables, {.latitudes = 9}, "but got 9 x 0"));
  EXPECT_TRUE(refused(variables, {.latitudes = 9, .longitudes = 9}, "only a cubed sphere"));
  for (const char* start : {"1900-02-29", "2000-13-01", "2000-01-01 24:00:00", "today"})
    EXPECT_TRUE(refused(variables, {.start = start}, start));
  EXPECT_TRUE(refused(variables, {.calendar = "lunar"}, "'lunar'"));
  EXPECT_TRUE(refused(variables, {}, "out.nc' already exists; set .append"));
  EXPECT_TRUE(refused(variables, {.append = true, .overwrite = true}, "not both"));
  EXPECT_TRUE(refused(variables, {.overwrite = true, .overwrite_after = 0}, "at least 1"));
  EXPECT_TRUE(refused(variables, {.attributes = {{"a b", "c"}}}, "an attribute's name"));
  EXPECT_TRUE(refused(variables, {.attributes = {{"source", "c"}}}, "writes itself"));
  EXPECT_TRUE(refused(variables, {.overwrite = true}, "must be finite"));
  EXPECT_TRUE(refused(variables, append, "must be finite"));
  EXPECT_TRUE(refused(variables, {.append = true, .start = "2001-01-01"}, "the units of 'time'"));
  EXPECT_TRUE(refused({on(plain)}, append, "it has 'again', which this run does not write"));
  EXPECT_TRUE(refused({output_variable(T, {"q", "1"})}, append, "it has no 'q'"));
  EXPECT_TRUE(refused({output_variable(T, {"T", "degC"})}, append, "\"K\" for the units of 'T'"));
  EXPECT_TRUE(refused({on(fewer)}, append, "\"double column=500\" for 'lat'"));
  EXPECT_TRUE(refused({on(deeper), output_variable(make_field(deeper, centers), {"again", "K"})}, append,
                      "another grid, with 0.015625 in 'z'"));
  EXPECT_TRUE(contents_of(path) == before);
  set_contents(path, before.substr(0, before.size() - 100));
  EXPECT_TRUE(refused(variables, append, "cut short"));
  set_contents(path, "these are a few notes, and no output");
  EXPECT_TRUE(refused(variables, append, "cannot open"));

  const auto wind = make_field<Physical12>(plain, centers);
  EXPECT_TRUE(throws_with([&] { return output_variable(T, {"2 m", "K"}); }, "but got '2 m'"));
  EXPECT_TRUE(throws_with([&] { return output_variable(T, {"T"}); }, "needs units"));
  EXPECT_TRUE(throws_with([&] { return output_variable(T, {"a", "1"}, {"b", "1"}); }, "1 component, but 2"));
  EXPECT_TRUE(throws_with([&] { return output_variable(wind, {"u", "1", "", "wind"}); }, "its own Quantity"));
  EXPECT_TRUE(throws_with([&] { return output_variable(make_local(plain, centers), {"x", "1"}); }, "local"));
}

TEST_F(Writing, AFullDiskLeavesWholeRecords) {
  Output output(path, variables);
  write(output, 1);
  const std::string before = contents_of(path);
  for (const int room : {0, 100, 200'000, 256'007}) {
    const auto add = [&] {
      const FullDisk disk(before.size() + room);
      write(output, 2);
    };
    EXPECT_TRUE(throws_with(add, "File too large"));
    EXPECT_TRUE(contents_of(path) == before);
  }
  write(output, 3);
  expect_records({1, 3});
}

TEST_F(Writing, AFullDiskLeavesTheFileThatWasToBeOverwritten) {
  run({1, 3});
  for (const int room : {2000, 100'000}) {
    const auto replace = [&] {
      const FullDisk disk(room);
      run({5}, {.overwrite = true});
    };
    EXPECT_TRUE(throws_with(replace, "File too large"));
    EXPECT_EQ(folder.names().size(), 1U);
    expect_records({1, 3});
  }
}

TEST_F(Writing, AKillLeavesWholeRecordsThatCanBeContinued) {
  for (int trial = 0; trial < 12; ++trial) {
    // The child takes the lock, which must be released when the child is killed.
    std::optional<Output> output;
    kill_while_stepping(900 * trial, [&](int count) {
      if (count == 0) output = Output(path, variables, {.overwrite = true});
      write(*output, count + 1);
    });
    Numbers times = WrittenFile(path)["time"];
    for (std::size_t record = 0; record < times.size(); ++record) times[record] = record + 1.0;
    ASSERT_FALSE(times.empty());
    expect_records(times);
    run({times.emplace_back(1e6)}, {.append = true});
    expect_records(times);
  }
}

}  // namespace
}  // namespace fuse::testing
