// Writes the whole source of a generated kernel, around the body.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include <fuse/backends/cuda/compiler/compile.hpp>
#include <fuse/backends/cuda/generator/body_writer.hpp>

namespace fuse::detail::generator {

/// The name of a type of stage, as the host's compiler spells it.
inline std::string_view type_name(const StageFacts& stage) {
  const std::string_view words = stage.spell(), before = "Type = ";
  const std::size_t start = words.find(before) + before.size();
  return words.substr(start, words.rfind(']') - start);
}

struct GeneratedKernel {
  KernelSource source;
  TeamShape team;
};

/// The name tells the mapping and the number of stages, and ends in a hash of the text. No word of the user's
/// is in the source, so calls that differ only in their fields' names share a kernel.
FUSE_DETAIL_SETUP std::string kernel_name(const Outline& outline, const std::string& code) {
  Key hash(length(code), 0);
  for (const char letter : code) hash.mix(static_cast<unsigned char>(letter));
  char digits[9];
  std::snprintf(digits, sizeof digits, "%08x", static_cast<unsigned>(hash.bits >> 32));
  return text({outline.columns_across_lanes ? "fuse_columns_" : "fuse_levels_",
               std::ranges::count(outline.steps, StepKind::compute, &OutlineStep::kind), "_stages_", digits});
}

FUSE_DETAIL_SETUP std::string copy_profiles(const Outline& outline, const ProfileCopies& profiles,
                                            const TeamShape& team) {
  std::string code;
  for (int number = 0; number < length(outline.arrays); ++number) {
    if (profiles.offsets[number] == none) continue;
    const OutlineArray& array = outline.arrays[number];
    code += text({"  copy_profile<", team.threads(), ", ", array.column_bytes, ">(shared_memory + ",
                  profiles.offsets[number], ", argument_at<std::byte*>(arguments, ", array.parts[0].start,
                  "));\n"});
  }
  return code.empty() ? code : code + "  __syncthreads();\n";
}

FUSE_DETAIL_SETUP GeneratedKernel generate(const Outline& outline) {
  const BodyWriter writer(outline);
  const KernelNeeds needs = writer.needs();
  const TeamShape team = with_scratch(outline, needs);
  std::string types;
  for (int index = 0; index < length(writer.stages()); ++index)
    types.append(text({"using FuseStage", index, " = "}))
        .append(type_name(*writer.stages()[index]))
        .append(";\n");
  const auto truth = [](bool value) { return value ? "true" : "false"; };
  const bool in_argument = outline.argument_bytes <= KernelArgument::capacity;
  const std::string function = text(
      {"(const __grid_constant__ ArgumentOfSize<",
       in_argument ? std::max(outline.argument_bytes, 16) : 16,
       "> argument) {\n",
       "  extern __shared__ __align__(16) std::byte shared_memory[];\n",
       "  using Threads = Team<TeamShape{.lanes = ",
       team.lanes,
       ", .columns = ",
       team.columns,
       ", .places = ",
       team.places,
       ", .sideways = ",
       truth(team.sideways),
       ", .group = ",
       team.group,
       ", .ordered = ",
       truth(team.ordered),
       ", .stride = ",
       team.stride,
       ", .on_chip = ",
       truth(team.on_chip),
       ", .profile_bytes = ",
       team.profile_bytes,
       ", .unrolled = ",
       truth(team.unrolled),
       "}>;\n",
       "  const std::byte* const arguments = argument.",
       in_argument ? "bytes" : "plan_in_memory",
       ";\n",
       copy_profiles(outline, writer.profiles(), team),
       "  unsigned tile = blockIdx.x;\n  do {\n    Threads team(argument, shared_memory, tile);\n",
       team.has_gaps() ? "" : "    if (!team.has_column) break;\n",
       "    [[maybe_unused]] const int point = static_cast<int>(static_cast<unsigned>(team.lane) % ",
       outline.chunk_width,
       ");\n",
       "    [[maybe_unused]] const bool runs = team.exists();\n",
       writer.body(),
       team.on_chip
           ? "  } while (false);\n}\n"
           : text({team.has_groups() ? "    team.group_barrier();\n" : "    team.barrier();\n",
                   "  } while ((tile += gridDim.x) * ", team.places, " < argument.header.places);\n}\n"})});
  const std::string name = kernel_name(outline, types + function);
  return {{name,
           text({includes_for(types), "#include <fuse/kernel/generated/kernel.cuh>\n\n", types,
                 "\nnamespace fuse::detail {\nextern \"C\" __global__ void __launch_bounds__(",
                 team.threads(), ", ", std::max(1, resident_threads(outline, needs, team) / team.threads()),
                 ") ", name, function, "}\n"}),
           lets_assembler_fuse(outline)},
          team};
}

}  // namespace fuse::detail::generator
