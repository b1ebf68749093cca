// Host only
// Checkpoints: exact bits, the fixed format, what is refused, and what a kill or a full disk leaves.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <fuse/field/views.hpp>
#include <fuse/grid/mesh/cubed_sphere.hpp>
#include <fuse/grid/mesh/periodic_box.hpp>
#include <fuse/io/checkpoint.hpp>
#include <fuse/io/checkpoints/checksum.hpp>
#include <fuse/io/system_file.hpp>
#include <random>

#include "io/thread_ranks.hpp"
#include "io/write_scratch.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Earth = Grid<double, Terrain>;
using Plain = Grid<double>;

struct Patch {
  double depth;
  int kind;
  bool frozen;

  friend bool operator==(const Patch&, const Patch&) = default;
};

/// One item of every kind, with numbers that every machine computes exactly.
struct Sample {
  struct Fields {
    Field<Earth, Centers> T;
    Field<Earth, Faces, Covariant12<double>> wind;
    std::vector<Field<Earth, Surface, Patch>> patches;
  };

  static Earth earth(const Columns& columns) {
    std::vector<double> heights(columns.count());
    for (std::int64_t column = 0; column < columns.count(); ++column)
      heights[column] = columns.index_in_whole(column);
    return {columns, Levels({0, 100, 400}), columns.ground(heights), cpu()};
  }

  Columns columns = cubed_sphere({.elements = 1, .nodes = 2});
  Earth grid = earth(columns);
  Fields Y{make_field(grid, centers, "T"),
           make_field<Covariant12>(grid, faces),
           {make_field<Patch>(grid, surface)}};
  AxisField<Earth, Centers> spectrum = make_field(grid, centers, ExtraAxis(2));
  Profile<Earth, Faces> damping = make_profile(grid, faces);
  double time = 0;
  std::int64_t step = 0;

  [[nodiscard]] std::vector<CheckpointItem> items() {
    return {{"Y", Y}, {"spectrum", spectrum}, {"damping", damping}, {"time", &time}, {"step", &step}};
  }

  Sample& fill() {
    const auto code = [&](const Position& at) {
      return 100.0 * columns.index_in_whole(at.column) + 10 * at.point + at.level;
    };
    Y.T.fill([&](const Position& at) { return code(at) + 0.25; });
    Y.wind.fill([&](const Position& at) { return Covariant12<double>{{code(at), -code(at)}}; });
    Y.patches[0].fill(
        [&](const Position& at) { return Patch{code(at), static_cast<int>(code(at)) - 7, code(at) > 500}; });
    spectrum.fill(code);
    damping.from_host({1, 2, 3});
    time = 0.1;
    step = (std::int64_t{1} << 60) + 1;
    return *this;
  }

  [[nodiscard]] bool equals(const Sample& other) const {
    return Y.T.to_host() == other.Y.T.to_host() && Y.wind.to_host() == other.Y.wind.to_host() &&
           Y.patches[0].to_host() == other.Y.patches[0].to_host() &&
           spectrum.to_host() == other.spectrum.to_host() && damping.to_host() == other.damping.to_host() &&
           time == other.time && step == other.step;
  }
};

/// The stored checkpoint of a format version. It always comes from the default folder, because
/// FUSE_REFERENCE_DIR may name a folder with other reference values for the physics.
std::string version_file(int version) {
  return FUSE_DEFAULT_REFERENCE_DIR "/version_" + std::to_string(version) + ".checkpoint";
}

class Checkpoints : public ::testing::Test {
 protected:
  ::testing::AssertionResult refused(const std::vector<CheckpointItem>& items, const std::string& message) {
    return throws_with([&] { load_checkpoint(path, items); }, message);
  }

  template <class G>
  static std::vector<CheckpointItem> field_on(const G& grid) {
    return {{"T", make_field(grid, centers)}};
  }

  ScratchFolder folder;
  std::string path = folder / "run.checkpoint";
};

TEST_F(Checkpoints, EveryVersionIsReadAndTheLastIsWritten) {
  Sample expected;
  for (const int version : {1, 2}) {
    Sample loaded;
    load_checkpoint(version_file(version), loaded.items());
    EXPECT_TRUE(loaded.equals(expected.fill()));
    EXPECT_EQ(checkpoint_items(version_file(version)),
              (std::set<std::string>{"Y", "spectrum", "damping", "time", "step"}));
  }
  set_contents(path, contents_of(version_file(1)));
  save_checkpoint(path, expected.items());
  EXPECT_TRUE(contents_of(path) == contents_of(version_file(2)));
  EXPECT_EQ(detail::checksum_of("123456789", 9), 0xCBF43926U);
}

TEST_F(Checkpoints, AreTheSameOnAnyNumberOfRanks) {
  for (const int ranks : {1, 4, 7}) {
    on_thread_ranks(Sample{}.columns, ranks, [&](const Columns& own) {
      Sample loaded{own}, expected{own};
      load_checkpoint(version_file(1), loaded.items());
      EXPECT_TRUE(loaded.equals(expected.fill()));
      save_checkpoint(path, expected.items());
      EXPECT_TRUE(throws_with([&] { load_checkpoint(folder / "none", loaded.items()); }, "No such file"));
      EXPECT_TRUE(throws_with([&] { save_checkpoint(folder / "no/file", loaded.items()); }, "No such file"));
    });
    EXPECT_TRUE(contents_of(path) == contents_of(version_file(2))) << ranks;
  }
}

TEST_F(Checkpoints, KeepEveryBitOfFieldsAndViewsOfAnySize) {
  std::mt19937 random(11);
  for (int trial = 0; trial < 20; ++trial) {
    const int columns = 1 + random() % 9, levels = 1 + random() % 20;
    const Grid<float> grid(Columns(columns), uniform_levels(levels, 0, 1), cpu());
    std::vector<float> given(columns * levels), returned(given.size());
    for (float& value : given) value = std::bit_cast<float>(static_cast<std::uint32_t>(random()));
    const std::uint32_t signalling_nan = 0x7FA00001;
    std::memcpy(given.data(), &signalling_nan, 4);
    const Strides fortran{.column = 1, .level = columns, .top_down = true};
    const auto between = make_field(grid, centers);
    const auto spectrum = make_field(grid, faces, ExtraAxis(1 + random() % 40));
    const auto copy = make_like(spectrum);
    spectrum.fill([&](const Position&) { return static_cast<float>(random()); });

    save_checkpoint(path, {{"x", make_view(grid, centers, given.data(), fortran)}, {"spectrum", spectrum}});
    load_checkpoint(path, {{"spectrum", copy}, {"x", between}});
    save_checkpoint(path, {{"x", between}});
    load_checkpoint(path, {{"x", make_view(grid, centers, returned.data(), fortran)}});
    EXPECT_EQ(
        std::memcmp(static_cast<void*>(given.data()), static_cast<void*>(returned.data()), 4 * given.size()),
        0);
    EXPECT_EQ(copy.to_host(), spectrum.to_host());
  }
}

TEST_F(Checkpoints, RefuseAnyChangedOrMissingByteAndThenChangeNothing) {
  const std::string good = contents_of(version_file(2));
  Sample sample;
  const auto items = sample.items();
  for (std::size_t place = 0; place < good.size(); place += place < 1000 ? 1 : 13) {
    std::string bad = good;
    bad[place] = static_cast<char>(bad[place] ^ (1 << place % 8));
    set_contents(path, bad);
    ASSERT_TRUE(refused(items, "damaged")) << place;
    set_contents(path, good.substr(0, place));
    ASSERT_TRUE(refused(items, "run.checkpoint' is damaged")) << place;
  }
  set_contents(path, good + "x");
  EXPECT_TRUE(refused(items, "where its header lists"));
  set_contents(path, good.substr(0, good.size() - 5) + "xxxxx");
  EXPECT_TRUE(refused({{"Y", sample.Y}}, "the checksum of 'data/step' is wrong"));
  EXPECT_TRUE(sample.equals(Sample{}));
}

TEST_F(Checkpoints, RefuseALaterVersionAndOtherFiles) {
  const std::string header = "fuse checkpoint\nversion 3\nanything\n\n";
  const std::uint32_t checksum = detail::checksum_of(header.data(), header.size());
  set_contents(path, header + std::string(reinterpret_cast<const char*>(&checksum), 4));
  EXPECT_TRUE(refused({}, "has format version 3, but this release of fuse reads version 1 and version 2"));
  set_contents(path, "CDF");
  EXPECT_TRUE(refused({}, "is not a checkpoint"));
}

TEST_F(Checkpoints, NameWhatDiffersInAnotherGrid) {
  const Levels levels = uniform_levels(3, 0, 30);
  const Columns sphere = cubed_sphere({.elements = 2, .nodes = 2});
  const auto flat = [&](const Columns& columns) { return field_on(Plain(columns, levels, cpu())); };
  const auto plateau = [&](double height) {
    return Earth(sphere, levels, sphere.ground(std::vector(sphere.count(), height)), cpu());
  };
  save_checkpoint(path, flat(sphere));
  EXPECT_TRUE(
      refused(flat(cubed_sphere({.elements = 1})),
              "is of another grid: it has \"sphere elements=2 nodes=2\" for columns, but this run has "
              "\"sphere elements=1 nodes=4\""));
  EXPECT_TRUE(refused(flat(cubed_sphere({.elements = 2, .nodes = 2, .radius = 1})), "6371000 for radius"));
  EXPECT_TRUE(refused(field_on(Plain(sphere, uniform_levels(4, 0, 30), cpu())), "cells=3\" for levels"));
  EXPECT_TRUE(refused(field_on(Plain(sphere, Levels({0, 10, 21, 30}), cpu())), "20 for faces[2]"));
  EXPECT_TRUE(refused(field_on(Grid<float>(sphere, levels, cpu())), "\"float64\" for precision"));
  EXPECT_TRUE(refused(field_on(Grid<double, Periodic>(sphere, levels, cpu())), "periodic"));
  EXPECT_TRUE(refused(field_on(plateau(0)), "\"flat\" for geometry"));

  save_checkpoint(path, field_on(plateau(5)));
  EXPECT_TRUE(refused(field_on(plateau(5.001)), "5 for ground[0]"));
  load_checkpoint(path, field_on(plateau(5 + 1e-14)));
  save_checkpoint(path, field_on(Grid<double, PerPoint>(plateau(5))));
  EXPECT_TRUE(refused(field_on(Grid<double, PerPoint>(plateau(6))), "for heights_centers[0]"));
  save_checkpoint(path, flat(periodic_box({.elements = {2, 1}, .size = {4, 3}})));
  EXPECT_TRUE(refused(flat(periodic_box({.elements = {1, 2}, .size = {4, 3}})), "box elements=2x1"));
  EXPECT_TRUE(refused(flat(periodic_box({.elements = {2, 1}, .size = {4, 5}})), "3 for size[1]"));
  save_checkpoint(path, flat(Columns({Site{.latitude = 10}, Site{.latitude = 20}})));
  EXPECT_TRUE(refused(flat(Columns({Site{.latitude = 10}, Site{}})), "20 for latitude[1]"));
}

TEST_F(Checkpoints, RefuseItemsThatDoNotFit) {
  Sample sample;
  save_checkpoint(path, Sample{}.fill().items());
  int narrow = 0;
  const double constant = 0, values[48] = {};
  EXPECT_TRUE(refused({{"Y", sample.Y}, {"q", sample.Y.T}}, "does not hold 'q'"));
  EXPECT_TRUE(refused({{"time", &sample.time}, {"step", &narrow}}, "\"int64\" for 'step'"));
  EXPECT_TRUE(refused({{"Y", sample.Y.T}}, "\"fields=3\" for 'Y'"));
  EXPECT_TRUE(refused({{"spectrum", sample.Y.T}}, "points=2\" for field 0 of 'spectrum' ('T')"));
  EXPECT_TRUE(refused({{"time", &constant}}, "cannot load 'time' into a constant"));
  EXPECT_TRUE(refused({{"Y", make_view(sample.grid, centers, values, {.column = 2})}}, "read-only"));
  EXPECT_TRUE(sample.equals(Sample{}));
  load_checkpoint(path, {{"time", &sample.time}});
  EXPECT_EQ(sample.time, 0.1);

  const auto not_saved = [&](const std::vector<CheckpointItem>& items, const std::string& message) {
    return throws_with([&] { save_checkpoint(path, items); }, message);
  };
  EXPECT_TRUE(not_saved({{"Y", sample.Y}, {"Y", &narrow}}, "two items"));
  EXPECT_TRUE(not_saved({{"a\nb", sample.Y}}, "control character"));
  EXPECT_TRUE(not_saved({{"time", &constant}}, "at least one field"));
  EXPECT_TRUE(not_saved({{"Y", sample.Y}, {"other", Sample{}.Y}}, "'other' has one of another"));
  EXPECT_TRUE(not_saved({{"x", make_local(sample.grid, centers)}}, "local variable"));
  EXPECT_TRUE(throws_with([&] { save_checkpoint(folder / ".", sample.items()); }, "not an ordinary file"));
  {
    const detail::ReplacementFile other_writer(path);
    EXPECT_TRUE(not_saved(sample.items(), "another run is writing it"));
  }
  EXPECT_TRUE(contents_of(path) == contents_of(version_file(2)));
}

TEST_F(Checkpoints, KeepAnyTextAsItIs) {
  using namespace std::string_literals;
  const std::string hard = "a\tb\n\nversion 1\n\0%s \xff/"s;
  on_thread_ranks(Sample{}.columns, 3, [&](const Columns& own) {
    const auto x = make_field(Sample::earth(own), centers, hard);
    for (const std::string& given : {hard, ""s, std::string(100'000, '\n')}) {
      const std::string words = own.rank() == 0 ? given : "only the first rank's counts";
      save_checkpoint(path, {{"x", x}, {"words", &words}});
      std::string loaded = "before";
      load_checkpoint(path, {{"words", &loaded}, {"x", x}});
      EXPECT_TRUE(loaded == given);
    }
  });
  double number = 0;
  EXPECT_TRUE(refused({{"words", &number}}, "it has \"text\" for 'words'"));
  EXPECT_TRUE(refused({{"words", &hard}}, "into a constant"));
}

TEST_F(Checkpoints, RefuseFieldsThatHaveChangedPlaces) {
  const Plain grid(Columns(1), uniform_levels(1, 0, 1), cpu());
  const auto state = [&](const std::vector<std::string>& names) {
    std::vector<Field<Plain, Centers>> fields;
    fields.reserve(names.size());
    for (const std::string& name : names) fields.push_back(make_field(grid, centers, name));
    return fields;
  };
  save_checkpoint(path, {{"Y", state({"T", "q", "q"})}});
  EXPECT_TRUE(
      refused({{"Y", state({"q", "T", "q"})}}, "of 'Y' in another order: 'T' is field 0 there, but field 1"));
  EXPECT_TRUE(refused({{"Y", state({"new", "q", "T"})}}, "'T' is field 0 there, but field 2"));
  for (const auto& renamed : {state({"q", "q", "q"}), state({"T'", "q", "r"}), state({"", "", ""})})
    load_checkpoint(path, {{"Y", renamed}});

  // Fields without names are only numbered in the order in which they were made, so swapping them is allowed.
  const auto unnamed = state({"", ""});
  save_checkpoint(path, {{"Y", unnamed}});
  load_checkpoint(path, {{"Y", std::vector{unnamed[1], unnamed[0]}}});
}

TEST_F(Checkpoints, ReplaceOnlyACheckpoint) {
  Sample sample;
  for (const char* other : {"", "fuse", "a year of results, in another format"}) {
    set_contents(path, other);
    EXPECT_TRUE(throws_with([&] { save_checkpoint(path, sample.items()); }, "is not a checkpoint"));
    EXPECT_TRUE(throws_with([&] { return CheckpointReservation(path); }, "run.checkpoint' already exists"));
    EXPECT_EQ(contents_of(path), other);
    EXPECT_EQ(folder.names().size(), 1U);
  }
}

TEST_F(Checkpoints, AReservationFailsAtOnceOrKeepsOthersAway) {
  EXPECT_TRUE(throws_with([&] { return CheckpointReservation(folder / "no/file"); }, "No such file"));
  for (int run = 0; run < 2; ++run) {
    const CheckpointReservation reservation(path);
    save_checkpoint(path, Sample{}.items());
    EXPECT_TRUE(throws_with([&] { return CheckpointReservation(path); }, "another run is writing it"));
  }
  EXPECT_EQ(folder.names().size(), 1U);
}

TEST_F(Checkpoints, ReplaceTheFileBehindALinkAndKeepItsPermissions) {
  set_contents(path, contents_of(version_file(1)));
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  ASSERT_EQ(symlink("run.checkpoint", (folder / "latest").c_str()), 0);
  save_checkpoint(folder / "latest", Sample{}.fill().items());
  EXPECT_TRUE(contents_of(path) == contents_of(version_file(2)));
  EXPECT_EQ(detail::SystemFile(path, O_RDONLY).status().st_mode & 0777, 0640U);
}

TEST_F(Checkpoints, AFullDiskLeavesTheOneBefore) {
  const std::string before = contents_of(version_file(2));
  set_contents(path, before);
  Sample sample;
  for (const std::size_t room : {std::size_t{0}, std::size_t{100}, before.size() / 2, before.size() - 1}) {
    const auto save = [&] {
      const FullDisk disk(room);
      save_checkpoint(path, sample.items());
    };
    EXPECT_TRUE(throws_with(save, "File too large"));
    EXPECT_TRUE(contents_of(path) == before);
    EXPECT_EQ(folder.names().size(), 1U);
  }
}

TEST_F(Checkpoints, AKillLeavesAWholeOne) {
  const Plain grid(Columns(400), uniform_levels(32, 0, 1), cpu());
  const auto T = make_field(grid, centers);
  int step = 0;
  const std::vector<CheckpointItem> items{{"T", T}, {"again", std::vector(20, T)}, {"step", &step}};
  for (int trial = 0; trial < 12; ++trial) {
    kill_while_stepping(1700 * trial, [&](int count) {
      step = count;
      std::fill_n(array_of(T).data, T.size(), count);
      save_checkpoint(path, items);
    });
    step = -1;
    load_checkpoint(path, items);
    EXPECT_TRUE(T.to_host() == std::vector<double>(T.size(), step));
  }
  save_checkpoint(path, items);
  EXPECT_EQ(folder.names().size(), 1U);
}

}  // namespace
}  // namespace fuse::testing
