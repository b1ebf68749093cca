// Host only
// Block matrices of each pattern that the solver tells apart.
// Not in a short build
#include "implicit/systems.hpp"
#include "implicit/variables.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

/// `make_rows(systems)` gives the matrix over two variables on centres and one on faces.
template <Precision Real, class MakeRows>
void expect_solved(double tolerance, const MakeRows& make_rows) {
  const auto host = []<class Block>(const Block& block) {
    if constexpr (std::is_same_v<Block, Zero>) {
      return HostBand();
    } else {
      return HostBand(block);
    }
  };
  const auto host_row = [&](const auto& row) { return std::vector{host(row.a), host(row.b), host(row.c)}; };
  const auto check = [&](int levels, const std::vector<Span>& spans) {
    Systems<Real> systems(cpu(), levels, spans);
    const auto grid = systems.active_grid();
    const auto rows = make_rows(systems);
    const Three right{systems.values(centers), systems.values(centers), systems.values(faces)};
    const auto x = on_grid(grid, make_like(right));
    materialize(x, solve(block_matrix(x, on_grid(grid, rows)), on_grid(grid, right)));
    EXPECT_LE(systems.error({host_row(rows.a), host_row(rows.b), host_row(rows.c)},
                            {right.a, right.b, right.c}, {x.a, x.b, x.c}),
              tolerance)
        << levels << " levels";
  };
  for (const int levels : level_counts_and({137})) check(levels, whole_columns(levels, 2));
  check(10, every_span(10));
}

template <Precision Real, LevelLocation L>
auto own(Systems<Real>& systems, L location) {
  return systems.template band<-1, 1>(location, location, 9);
}

template <Precision Real>
auto from_faces(Systems<Real>& systems) {
  return systems.template band<0, 1>(centers, faces, 0);
}

template <Precision Real>
auto from_centers(Systems<Real>& systems) {
  return systems.template band<-1, 0>(faces, centers, 0);
}

TEST(BlockShapes, AllCoupledInFloat) {
  expect_solved<float>(2e-6, [](Systems<float>& s) {
    const auto across = [&] { return s.band<-1, 1>(centers, centers, 0); };
    return Three{Three{own(s, centers), across(), from_faces(s)},
                 Three{across(), own(s, centers), from_faces(s)},
                 Three{from_centers(s), from_centers(s), own(s, faces)}};
  });
}

TEST(BlockShapes, Triangular) {
  expect_solved<double>(1e-14, [](Systems<double>& s) {
    return Three{Three{own(s, centers), s.band<-1, 1>(centers, centers, 0), from_faces(s)},
                 Three{zero, own(s, centers), zero}, Three{zero, from_centers(s), own(s, faces)}};
  });
}

TEST(BlockShapes, Arrowhead) {
  expect_solved<double>(1e-14, [](Systems<double>& s) {
    const auto scaling = [&] { return s.band<0, 0>(centers, centers, 4); };
    return Three{Three{scaling(), zero, from_faces(s)}, Three{zero, scaling(), from_faces(s)},
                 Three{from_centers(s), from_centers(s), own(s, faces)}};
  });
}

}  // namespace
}  // namespace fuse::testing
