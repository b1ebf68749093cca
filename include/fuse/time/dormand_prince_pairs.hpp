// The coefficients of two explicit Runge-Kutta pairs. A pair gives a result and an estimate of its error.
//
// Slope 0 is the tendency at the start of a step. Substep i forms the state y + dt (weights[i] . slopes), and
// takes slope i + 1 there, `times[i]` of the way through the step. The last substep's state is the result, so
// its slope is slope 0 of the next step. The estimate is dt (error . slopes).
#pragma once

namespace fuse::detail {

template <int Order>
struct DormandPrince;

/// Dormand and Prince (1980), with an estimate of fourth order.
template <>
struct DormandPrince<5> {
  static constexpr int substeps = 6;
  /// How many weights are not zero: at most in any row, in the last row, and in an estimate.
  static constexpr int most_terms = 5;
  static constexpr int result_terms = 5;
  static constexpr int error_terms = 6;
  static constexpr double times[substeps] = {0.2, 0.3, 0.8, 8.0 / 9, 1, 1};
  static constexpr double weights[substeps][substeps + 1] = {
      {0.2},
      {3.0 / 40, 9.0 / 40},
      {44.0 / 45, -56.0 / 15, 32.0 / 9},
      {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
      {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
      {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}};
  static constexpr double error[substeps + 1] = {71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                                 -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
};

/// DOP853 of Hairer, Norsett and Wanner (1993), with estimates of fifth and third order.
template <>
struct DormandPrince<8> {
  static constexpr int substeps = 12;
  static constexpr int most_terms = 9;
  static constexpr int result_terms = 8;
  static constexpr int error_terms = 8;
  static constexpr double times[substeps] = {0.05260015195876773,
                                             0.0789002279381516,
                                             0.1183503419072274,
                                             0.2816496580927726,
                                             0.3333333333333333,
                                             0.25,
                                             0.3076923076923077,
                                             0.6512820512820513,
                                             0.6,
                                             0.8571428571428571,
                                             1.0,
                                             1.0};
  static constexpr double weights[substeps][substeps + 1] = {
      {0.05260015195876773},
      {0.0197250569845379, 0.0591751709536137},
      {0.02958758547680685, 0, 0.08876275643042054},
      {0.2413651341592667, 0, -0.8845494793282861, 0.924834003261792},
      {0.037037037037037035, 0, 0, 0.17082860872947386, 0.12546768756682242},
      {0.037109375, 0, 0, 0.17025221101954405, 0.06021653898045596, -0.017578125},
      {0.03709200011850479, 0, 0, 0.17038392571223998, 0.10726203044637328, -0.015319437748624402,
       0.008273789163814023},
      {0.6241109587160757, 0, 0, -3.3608926294469414, -0.868219346841726, 27.59209969944671,
       20.154067550477894, -43.48988418106996},
      {0.47766253643826434, 0, 0, -2.4881146199716677, -0.590290826836843, 21.230051448181193,
       15.279233632882423, -33.28821096898486, -0.020331201708508627},
      {-0.9371424300859873, 0, 0, 5.186372428844064, 1.0914373489967295, -8.149787010746927,
       -18.52006565999696, 22.739487099350505, 2.4936055526796523, -3.0467644718982196},
      {2.273310147516538, 0, 0, -10.53449546673725, -2.0008720582248625, -17.9589318631188, 27.94888452941996,
       -2.8589982771350235, -8.87285693353063, 12.360567175794303, 0.6433927460157636},
      {0.054293734116568765, 0, 0, 0, 0, 4.450312892752409, 1.8915178993145003, -5.801203960010585,
       0.3111643669578199, -0.1521609496625161, 0.20136540080403034, 0.04471061572777259}};
  static constexpr double error[substeps + 1] = {0.01312004499419488,
                                                 0,
                                                 0,
                                                 0,
                                                 0,
                                                 -1.2251564463762044,
                                                 -0.4957589496572502,
                                                 1.6643771824549864,
                                                 -0.35032884874997366,
                                                 0.3341791187130175,
                                                 0.08192320648511571,
                                                 -0.022355307863886294,
                                                 0};
  static constexpr double rough_error[substeps + 1] = {-0.18980075407240762,
                                                       0,
                                                       0,
                                                       0,
                                                       0,
                                                       4.450312892752409,
                                                       1.8915178993145003,
                                                       -5.801203960010585,
                                                       -0.4226823213237919,
                                                       -0.1521609496625161,
                                                       0.20136540080403034,
                                                       0.02265179219836082,
                                                       0};
};

}  // namespace fuse::detail
