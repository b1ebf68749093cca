// What NVRTC can see: fuse's embedded headers, the stand-ins and the users' headers. cmake/tests.cmake lists
// the headers in compiler/ for this program and for a static library.
//
// Host only
#include <gtest/gtest.h>

#include <ctime>
#include <fuse/backends/cuda/compiler/assembler_fault.hpp>
#include <fuse/backends/cuda/compiler/compile.hpp>
#include <fuse/backends/cuda/compiler/embedded.hpp>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "engine/compiler/own_cache.hpp"
#include "engine/compiler/standard_facts.hpp"

namespace fuse::detail {
namespace {

using Compiler = testing::OwnCache;
using ::testing::IsNotSubstring;
using ::testing::IsSubstring;

constexpr NamedText end_of_list = {nullptr, nullptr};

/// Lists a text as the header /listed/<name> while it lives. It can include "a.hpp", "b.hpp" and "c.hpp".
class Listed {
 public:
  Listed(const std::string& name, const char* text, NamedText macro = end_of_list)
      : path_("/listed/" + name),
        definitions_{macro, end_of_list},
        headers_{{path_.c_str(), text, includes, definitions_}, {}},
        listing_(headers_) {}

 private:
  static constexpr NamedText includes[] = {{"\"a.hpp\"", "/listed/a.hpp"},
                                           {"\"b.hpp\"", "/listed/b.hpp"},
                                           {"\"c.hpp\"", "/listed/c.hpp"},
                                           end_of_list};
  std::string path_;
  NamedText definitions_[2];
  ListedHeader headers_[2];
  Listing listing_;
};

KernelSource kernel(const std::string& body) {
  return {"probe", includes_for(body) + "extern \"C\" __global__ void probe(double* x) {" + body + "}"};
}

CompiledKernel compile(const std::string& body) { return compile_kernels({kernel(body)}, 90).at(0); }

/// The reason why the type `A` of a header is unknown, or nothing if it is known.
std::string doubt_about(const char* text, NamedText macro = end_of_list) {
  const Listed header("a.hpp", text, macro);
  return unknown_type("A").empty() ? "" : why_unknown("A");
}

TEST_F(Compiler, GivesACubinWithItsRegistersAndSpills) {
  FUSE_SKIP_WITHOUT_NVRTC();
  const KernelSource crowded = {"crowded", R"(
    extern "C" __global__ void __launch_bounds__(1024, 2) crowded(volatile double* x) {
      double kept[40];
      for (int i = 0; i < 40; ++i) kept[i] = x[i];
      for (int i = 0; i < 40; ++i) x[i] = kept[39 - i];
    })"};
  const auto kernels = compile_kernels({kernel("x[0] = fuse::square(x[1]);"), crowded}, 90);
  ASSERT_EQ(kernels[0].failure + kernels[1].failure, "");
  EXPECT_TRUE(kernels[0].cubin.starts_with("\177ELF"));
  EXPECT_GT(kernels[0].registers, 0);
  EXPECT_EQ(kernels[0].spill_bytes, 0);
  EXPECT_EQ(kernels[1].registers, 32);
  EXPECT_GT(kernels[1].spill_bytes, 100);
}

TEST_F(Compiler, AvoidsTheAssemblersFaultyClamp) {
  FUSE_SKIP_WITHOUT_NVRTC();
  // These are the bytes of VIMNMX.RELU R7, R2, 4 from CUDA 13.0, with the predicate P0 and without any.
  using namespace std::string_view_literals;
  EXPECT_TRUE(compiler::has_faulty_clamp("\x48\x78\x07\x02\x04\0\0\0\0\x11\x80\x03\0\xca\x4f\0"sv));
  EXPECT_FALSE(compiler::has_faulty_clamp("\x48\x78\x07\x02\x04\0\0\0\0\x11\xfe\x03\0\xc8\x4f\0"sv));
  const char* clamps = R"(
    extern "C" __global__ void clamps(int* x, int b) {
      const int k = x[0] = max(min(x[threadIdx.x], BOUND), 0);
      if (k != BOUND) x[1] = 1;
    })";
  for (const char* bound : {"4", "b"}) {
    const CompiledKernel compiled =
        compile_kernels({{"clamps", text({"#define BOUND ", bound, clamps})}}, 90).at(0);
    ASSERT_EQ(compiled.failure, "");
    EXPECT_FALSE(compiler::has_faulty_clamp(compiled.cubin)) << bound;
  }
}

TEST_F(Compiler, SaysWhyThereIsNoCubin) {
  FUSE_SKIP_WITHOUT_NVRTC();
  const std::string empty = "extern \"C\" __global__ void empty() {}";
  const auto kernels =
      compile_kernels({{"wrong", "int x = missing;"}, {"other", empty}, {"empty", empty}}, 90);
  EXPECT_PRED_FORMAT2(IsSubstring, "wrong.cu(1): error: identifier \"missing\"", kernels[0].failure);
  EXPECT_PRED_FORMAT2(IsSubstring, "function named other", kernels[1].failure);
  EXPECT_EQ(kernels[0].cubin + kernels[1].cubin + kernels[2].failure, "");
  EXPECT_EQ(files(), 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "architecture", compile_kernels({{"empty", empty}}, 7)[0].failure);
}

TEST_F(Compiler, NamesTheRemedyWithoutNvrtc) {
  // A fresh process has not loaded NVRTC yet.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report = [&] {
    TearDown();
    ::setenv("FUSE_NVRTC", (root / "absent.so").c_str(), 1);
    const std::string failure = compile("").failure;
    std::fputs(failure.c_str(), stderr);
    std::_Exit(failure == why_no_compiler() ? 0 : 1);
  };
  EXPECT_EXIT(report(), ::testing::ExitedWithCode(0), "cannot load NVRTC.*absent.so.*LD_LIBRARY_PATH");
}

TEST_F(Compiler, HasStandInsThatAgreeWithTheHost) {
  FUSE_SKIP_WITHOUT_NVRTC();
  EXPECT_EQ(compile("x[0] = sizeof(listed::StandardFacts);").failure, "");
}

// The lint instantiates no templates, so it cannot see that NVRTC lacks a built-in function which one calls.
TEST_F(Compiler, CompilesTheFunctionsThatTakeNumbersApart) {
  FUSE_SKIP_WITHOUT_NVRTC();
  const std::string body = R"(using namespace fuse::detail;
                              x[0] = power_of_two<float>(exponent_of(x[1]));
                              take_apart(x[2]);)";
  EXPECT_EQ(compile(body).failure, "");
}

TEST_F(Compiler, SeesTheHeadersAndMacrosOfAProgramAndAStaticLibrary) {
  FUSE_SKIP_WITHOUT_NVRTC();
  EXPECT_EQ(compile(R"(static_assert(listed::Scale::factor == 21);
                       static_assert(sizeof listed::Awkward::text == 44 && listed::Awkward::text[6] == '\\');
                       fuse::detail::with_members(*reinterpret_cast<listed::Pair<double>*>(x), [](auto& a, auto& b) {
                         a = listed::Scale{}(b).second;
                       });)")
                .failure,
            "");
}

TEST_F(Compiler, CompilesAgainOnlyIfAHeaderThatItSeesHasChanged) {
  FUSE_SKIP_WITHOUT_NVRTC();
  const auto with = [](const char* text, NamedText macro, const char* unrelated) {
    const Listed outer("a.hpp", "#include \"b.hpp\"\nstruct A { double value = inner * N; };", macro);
    const Listed inner("b.hpp", text), other("c.hpp", unrelated);
    const KernelSource source = {"probe", R"(#include "/listed/a.hpp"
      extern "C" __global__ void probe(double* x) { x[0] = A{}.value; })"};
    return compile_kernels({source}, 90).at(0);
  };
  const CompiledKernel first = with("const int inner = 1;", {"N", "1"}, "");
  ASSERT_EQ(first.failure, "");
  EXPECT_TRUE(with("const int inner = 1;", {"N", "1"}, "#error unrelated").from_cache);
  EXPECT_NE(with("const int inner = 2;", {"N", "1"}, "").cubin, first.cubin);
  EXPECT_NE(with("const int inner = 1;", {"N", "3"}, "").cubin, first.cubin);
  EXPECT_EQ(files(), 3);
}

TEST_F(Compiler, RefusesAHeaderInDoubtAndNeverReadsTheDisk) {
  FUSE_SKIP_WITHOUT_NVRTC();
  EXPECT_PRED_FORMAT2(IsSubstring, "PRIVATE_FACTOR", compile("x[0] = listed::PrivateScale::factor;").failure);
  const Listed header("a.hpp", "#if 1\n#include \"/dev/null\"\n#endif\nstruct A {};");
  EXPECT_PRED_FORMAT2(IsSubstring, "not embedded", compile("x[0] = sizeof(A);").failure);
}

TEST_F(Compiler, RefusesHeadersWhoseTargetsDisagreeOnAMacro) {
  const Listed inner("b.hpp", "struct B { int n = N; };", {"N", "1"});
  EXPECT_PRED_FORMAT2(IsSubstring, "both use N",
                      doubt_about("#include \"b.hpp\"\nstruct A { int n = N; };", {"N", "2"}));
  const Listed twice("a.hpp", "struct A { int n = N; };", {"N", "1"});
  EXPECT_EQ(doubt_about("struct A { int n = N; };", {"N", "1"}), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "macro N", doubt_about("struct A { int n = N; };", {"N", "2"}));
  EXPECT_PRED_FORMAT2(IsSubstring, "macro N", doubt_about("struct A { int n = N; };"));
}

TEST(KnownTypes, AreBuiltInOrDefinedInEmbeddedHeaders) {
  for (const char* type :
       {"const long unsigned int*", "double (&)[3]", "void(int)", "fuse::detail::Pack<>",
        "fuse::detail::Pack<fuse::detail::Call_sin, fuse::detail::Add, fuse::Complex<float> >",
        "std::integer_sequence<unsigned long, 0UL, 1>", "std::integral_constant<char, 'x'>",
        "listed::Pair<listed::Pair<listed::Scale>::Member>", "listed::Awkward::Member",
        "listed::Pair<(listed::Small)1>"})
    EXPECT_EQ(unknown_type(type), "") << type;
}

TEST(KnownTypes, ExcludeAllOthers) {
  for (const std::string name :
       {"model::Air", "Pair", "listed::Quoted", "listed::shared_factor", "fuse::Device",
        "listed::PrivateScale", "main()::<lambda(double, int)>", "<lambda(auto:1)>",
        "listed::Scale::<lambda()>", "{anonymous}::Air", "listed::{anonymous}::Scale",
        "listed::Scale::operator()(double) const::Local", "listed::Scale::<unnamed struct>",
        "(anonymous namespace)::Air", "(lambda at /a/b.cpp:3:4)", "listed::(anonymous namespace)::Scale"})
    EXPECT_EQ(unknown_type("listed::Pair<fuse::detail::Pack<int, " + name + ", other::Later> >"), name);
  EXPECT_EQ(unknown_type("std::array<double, 3>"), "std::array");
  EXPECT_NE(unknown_type("listed::Pair<int>::make()::Local"), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "named struct", why_unknown("main()::<lambda()>"));
  EXPECT_PRED_FORMAT2(IsSubstring, "fuse_kernel_headers", why_unknown("model::Air"));
  EXPECT_PRED_FORMAT2(IsSubstring, "PUBLIC", why_unknown("listed::PrivateScale"));
}

TEST(KnownTypes, ExcludeLocalOnesThatClangSpellsLikeGlobalOnes) {
  const Listed header("a.hpp", R"(struct A { struct Part {}; };
                                  struct Z {};
                                  template <class...> struct Zip {};
                                  enum Side { left };)");
  struct A {
    struct Part {};
  };
  enum Side : char { left };
  const std::string local = "(local class)";
  EXPECT_EQ(unknown_type("A", typeid(A).name()), local);
  EXPECT_EQ(unknown_type("A::Part", typeid(A::Part).name()), local);
  EXPECT_EQ(
      unknown_type("std::integral_constant<Side, left>", typeid(std::integral_constant<Side, left>).name()),
      local);
  EXPECT_EQ(unknown_type("Zip<Z, A>", "3ZipIJ1ZZ4mainE1AEE"), local);
  EXPECT_PRED_FORMAT2(IsSubstring, "named struct", why_unknown(local));
  // None of these Zs opens a function.
  EXPECT_EQ(unknown_type("Zip<Z, Zip<>, A>", "3ZipIJ1ZS_IJEE1AEE"), "");
  EXPECT_EQ(unknown_type("Zip<Zip<>, A>", "3ZipIJSZ_IJEE1AEE"), "");
}

TEST(KnownTypes, AreFoundInEachFormOfDeclaration) {
  const Listed header("a.hpp", R"(
    #define MAKE(name) struct Made##name {};
    namespace a::b { inline namespace v1 {
      template <class T, int N = (1 > 2)> requires (N < 3) && requires { T{}; } struct [[nodiscard]] Wide final : T {};
      inline bool operator<(int, struct Elsewhere) { struct Local {}; return '}'; }
      constexpr auto lambda = [] { return 1'000; };
      enum Side : int { left = (1, 2), right };
      struct alignas(16) Aligned {};
      struct Declared;  // struct Comment {};
      MAKE(One)
    } }
    extern "C" { typedef struct { int n; } Plain; }
    namespace { struct Hidden {}; }
    union Last {};)");
  for (const char* type :
       {"a::b::v1::Wide<a::b::Aligned, a::b::right>", "a::b::Side", "a::b::MadeOne", "Plain", "Last"})
    EXPECT_EQ(unknown_type(type), "") << type;
  for (const char* type :
       {"a::b::Elsewhere", "a::b::Local", "a::b::Declared", "a::b::Comment", "a::b::T", "Hidden"})
    EXPECT_EQ(unknown_type(type), type);
}

TEST(KnownTypes, AreCheckedQuicklyInALongName) {
  std::string type = "fuse::detail::Pack<";
  while (type.size() < 1'000'000) type += "listed::Pair<fuse::Complex<double> >, ";
  const std::clock_t start = std::clock();
  EXPECT_EQ(unknown_type(type + "Last>"), "Last");
  // This is ample under the sanitizers, and far too little for a search that is not linear.
  EXPECT_LT(std::clock() - start, 5 * CLOCKS_PER_SEC);
}

TEST(HeaderInDoubt, TestsAMacroThatItsTargetDoesNotDefine) {
  for (const char* text :
       {"#ifdef FAST\n#endif\nstruct A {};", "#ifndef FAST\n#define FAST 1\n#endif\nstruct A {};",
        "#if 0\n# /**/ elif \\\n FAST > 1\n#endif\nstruct A {};",
        "#define MODE FAST\n#if MODE\n#endif\nstruct A {};",
        "#ifndef FAST\n#define FAST\nstruct A {};\n#else\n#endif"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "'/listed/a.hpp' tests the macro FAST", doubt_about(text));
    EXPECT_EQ(doubt_about(text, {"FAST", "0"}), "") << text;
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "__AVX2__", doubt_about("#if N\n#endif\nstruct A {};", {"N", "__AVX2__"}));
  EXPECT_EQ(doubt_about("#define N(x) x\n#if N(1) && defined(__CUDA_ARCH__)\n#endif\nstruct A {};"), "");
  const Listed setting("b.hpp", "#ifndef N\n#define N 3\n#endif\n#pragma once");
  EXPECT_PRED_FORMAT2(IsSubstring, "macro N", doubt_about("#include \"b.hpp\"\nstruct A {};"));
}

TEST(HeaderInDoubt, HoldsWhatNvrtcCannotShare) {
  EXPECT_PRED_FORMAT2(IsSubstring, "includes <vector>", doubt_about("#include <vector>\nstruct A {};"));
  EXPECT_PRED_FORMAT2(IsSubstring, "includes \"b.hpp\"", doubt_about("#include \"b.hpp\"\nstruct A {};"));
  EXPECT_EQ(doubt_about("#ifndef __CUDACC_RTC__\n#include <vector>\n#endif\nstruct A {};"), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "variable table",
                      doubt_about("__constant__ double table[2];\nstruct A {};"));
  EXPECT_EQ(doubt_about("__device__ double f(double);\nstruct A {};"), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "undefines", doubt_about("#undef N\nstruct A {};", {"N", "1"}));
}

TEST(HeaderInDoubt, CallsAFunctionOfAHeaderThatItDoesNotInclude) {
  const Listed other("b.hpp", "namespace own { inline double exp(double x) { return 1 + x; } }");
  const std::string calls = "namespace own { inline double rate(double x) { return exp(x); } }\nstruct A {};";
  EXPECT_PRED_FORMAT2(IsSubstring, "may call own::exp of '/listed/b.hpp'", doubt_about(calls.c_str()));
  EXPECT_EQ(doubt_about(("#include \"b.hpp\"\n" + calls).c_str()), "");
  EXPECT_EQ(doubt_about("struct A { double x = exp(1.0); };"), "");
  EXPECT_EQ(doubt_about("namespace own { template <class T> T f(T x) { return x.exp(); } }\nstruct A {};"),
            "");
}

TEST(Includes, HoldTheHeadersThatAKernelNeedsAndNoOthers) {
  const Listed plain("a.hpp", "template <class T> struct Trait {};\nstruct A { Trait<int> trait; };");
  const Listed unrelated("c.hpp", "#include \"a.hpp\"\nstruct C {};");
  const std::string lines = includes_for("fuse::detail::Pack<::A>");
  EXPECT_PRED_FORMAT2(IsSubstring, "#include <fuse/kernel/tree.hpp>\n", lines);
  EXPECT_PRED_FORMAT2(IsSubstring, "#include \"/listed/a.hpp\"\n", lines);
  for (const char* absent : {"/c.hpp", "records.hpp", ".cuh"})
    EXPECT_PRED_FORMAT2(IsNotSubstring, absent, lines);
  const Listed special("b.hpp", "#include \"a.hpp\"\ntemplate <> struct Trait<int> { int more; };");
  EXPECT_PRED_FORMAT2(IsSubstring, "/listed/b.hpp", includes_for("A"));
}

}  // namespace
}  // namespace fuse::detail
