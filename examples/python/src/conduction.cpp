// A small scheme with its adjoint: one explicit step of heat conduction in a slab that is a metre thick.
#include <fuse/python.hpp>

NB_MODULE(conduction, extension) {
  using namespace fuse;
  using namespace fuse::python;
  define_with_adjoint(
      extension, "conduct", "Returns the temperature after dt seconds, with heat entering through the top.",
      [](int cells) { return uniform_levels(cells, 0, 1); },
      [](const auto& T, const auto& kappa, const auto& heating, double dt, const auto& T_new) {
        return into(T_new) = T + dt * div_z(kappa * grad_z(T), bottom(zero_flux), top(set_value(heating)));
      },
      input("T", centers), input("kappa", faces), input("heating", surface), value("dt"),
      result("T_new", centers));
}
