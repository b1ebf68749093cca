// Prints a plan in words, or as a Graphviz graph.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/core/text.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

FUSE_DETAIL_SETUP std::string bytes_text(std::int64_t bytes) {
  if (bytes < 100'000) return text({bytes, " bytes"});
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.1f MB", 1e-6 * static_cast<double>(bytes));
  return digits;
}

/// A list of names in which none appears twice.
class NameList {
 public:
  FUSE_DETAIL_SETUP void add(const std::string& name) {
    Key hash(0);
    for (const char letter : name) hash.mix(letter);
    int& known = numbers_.entry_that(hash, [&](int index) { return names_[index] == name; });
    if (known != none) return;
    known = length(names_);
    names_.push_back(name);
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string joined(const char* separator = ", ") const {
    std::string line;
    for (const std::string& name : names_) line += text({line.empty() ? "" : separator, name});
    return line.empty() ? "nothing" : line;
  }

 private:
  IndexMap numbers_;
  std::vector<std::string> names_;
};

class PlanPrinter {
 public:
  FUSE_DETAIL_SETUP explicit PlanPrinter(const Plan& plan)
      : plan_(plan), names_(length(plan.program.values)), nodes_(length(names_)) {
    for (int value = 0; value < length(names_); ++value) {
      const ScalarArray* origin = plan.program.values[value].origin;
      if (origin == nullptr) continue;
      names_[value] = origin->name;
      nodes_[value] = quoted(origin->name);
    }
    for_each_step([&](const Step& step, int number) {
      const bool named =
          step.stage != nullptr && step.stage->reason == StageReason::lazy && !step.stage->name.empty();
      for (const int output : step.outputs) {
        names_[output] = named ? step.stage->name
                               : (step.kind == StepKind::fetch ? step.array->name : text({"#", number}));
        nodes_[output] = text({"stage", number});
      }
    });
  }

  /// `resources` has a line for each kernel, from its back end.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string words(const std::vector<std::string>& resources) const {
    if (plan_.kernels.empty()) return "nothing to run\n";
    std::int64_t bytes = 0;
    for (const Kernel& kernel : plan_.kernels) bytes += kernel.bytes_moved();
    const int count = length(plan_.kernels);
    std::string out = text({count, count == 1 ? " kernel for " : " kernels for ", plan_.grid->describe(),
                            ", moving ", bytes_text(bytes), "\n"});
    if (count > 1 && plan_.unfused)
      out += "split because the call is unfused: each lazy value, statement and loop has a kernel\n";
    int number = 0;
    for (int index = 0; index < count; ++index) {
      const Kernel& kernel = plan_.kernels[index];
      NameList inputs;
      for (const Load& load : kernel.loads) inputs.add(load.array->name);
      out += text({"kernel ", index + 1, ": moves ", bytes_text(kernel.bytes_moved()), "\n  "});
      if (kernel.split_reason != nullptr) out += text({"split because ", kernel.split_reason, "\n  "});
      if (kernel.groups.size > 1)
        out += text(
            {"tile: ", kernel.groups.are_elements() ? "whole elements" : "all the copies of shared nodes",
             ", in groups of ", kernel.groups.size, " columns\n  "});
      out += text({kernel.mapping == Mapping::columns_across_lanes ? "columns" : "levels",
                   " across lanes, because ", kernel.mapping_reason, "\n  "});
      if (kernel.groups.border != nullptr) out += halo_text(kernel);
      out += text({resources[index], "\n  inputs: ", inputs.joined(), "\n"});
      std::string previous;
      for (const Step& step : kernel.steps) {
        number += step.outputs.empty() ? 0 : 1;
        const std::string line = text({"  ", title(step, number), " <- ", reads(step).joined(), "\n"});
        if (line != previous) out += line;  // A vector's scalars are stored one by one.
        previous = line;
      }
    }
    return text({out, "computed twice: ", repeated_work().joined("; "), "\n"});
  }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string graphviz() const {
    NameList lines;
    for_each_step([&](const Step& step, int number) {
      const std::string node = step.outputs.empty() ? quoted(title(step, number)) : nodes_[step.outputs[0]];
      lines.add(text({node, " [label=", quoted(title(step, number)),
                      step.outputs.empty() ? ", shape=ellipse, style=bold]" : ", shape=box]"}));
      for (const int input : step.inputs) lines.add(text({nodes_[input], " -> ", node}));
    });
    return text({"digraph plan {\n  ", lines.names().empty() ? "" : lines.joined(";\n  "), "\n}\n"});
  }

 private:
  [[nodiscard]] FUSE_DETAIL_SETUP std::string halo_text(const Kernel& kernel) const {
    const Share& share = *share_of(plan_.grid->columns);
    const auto columns = static_cast<std::int64_t>(length(share.ghosts));
    return text({"halo: ", columns, " columns from ", length(share.neighbours), " ranks, ",
                 bytes_text(columns * kernel.column_bytes_read()), "\n  "});
  }

  /// Steps that make values are numbered from 1.
  template <class Visit>
  void for_each_step(const Visit& visit) const {
    int number = 0;
    for (const Kernel& kernel : plan_.kernels) {
      for (const Step& step : kernel.steps) visit(step, step.outputs.empty() ? number : ++number);
    }
  }

  FUSE_DETAIL_SETUP static std::string quoted(const std::string& name) {
    std::string escaped = "\"";
    for (const char letter : name) {
      if (letter == '"' || letter == '\\') escaped += '\\';
      escaped += letter;
    }
    return escaped += '"';
  }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string title(const Step& step, int number) const {
    const std::string mask =
        step.mask == none ? "" : text({" when ", names_[plan_.program.masks[step.mask].value]});
    if (step.kind == StepKind::store) return text({"write ", step.array->name, mask});
    if (step.kind == StepKind::scatter) return text({"write one point of ", step.array->name, mask});
    if (step.kind == StepKind::loop_start) return "start of a loop";
    if (step.kind == StepKind::loop_end) return "end of the loop";
    if (step.kind == StepKind::axis_start)
      return text({step.outputs.empty() ? "" : text({"#", number, " "}), "start of a loop over ", step.points,
                   " points", mask});
    if (step.kind == StepKind::axis_end) return "end of the loop over points";
    if (step.kind == StepKind::fetch) return text({"#", number, " read ", step.array->name, mask});
    if (step.kind == StepKind::merge) return text({"#", number, " merge with the inactive levels", mask});
    if (step.kind == StepKind::compute && step.outputs.empty())
      return text({"update ", describe_stage(*step.stage), mask});
    if (step.kind == StepKind::carry) return text({"carry into ", names_[step.inputs[1]], mask});
    if (step.kind == StepKind::copy) return text({"#", number, " copy for a loop", mask});
    if (step.kind == StepKind::loop_test) return text({"#", number, " whether to make another pass"});
    if (step.kind == StepKind::check)
      return text({"check for: ", plan_.program.messages[step.message], mask});
    return text(
        {"#", number, " ", step.stage == nullptr ? "choice by a mask" : describe_stage(*step.stage), mask});
  }

  [[nodiscard]] FUSE_DETAIL_SETUP NameList reads(const Step& step) const {
    NameList names;
    for (const int input : step.inputs) names.add(names_[input]);
    return names;
  }

  struct Sighting {
    int count = 0;
    const StageNode* first = nullptr;
  };

  /// Looks for parts of a tree that were met before. Such a part is reported as a whole, and its own parts
  /// are not.
  FUSE_DETAIL_SETUP static void find_shared(const CaptureNode& capture, const StageNode& stage,
                                            IndexMap& table, std::vector<Sighting>& sightings,
                                            NameList& found) {
    if (capture.cost <= worth_a_mention) return;
    Sighting& sighting = table.item(sightings, &capture);
    if (sighting.count++ > 0) {
      return found.add(text({"an expression that is not lazy, in ", describe_stage(*sighting.first),
                             " and again in ", describe_stage(stage)}));
    }
    sighting.first = &stage;
    for (int part = 0; part < capture.part_count; ++part)
      find_shared(*capture.parts()[part], stage, table, sightings, found);
  }

  [[nodiscard]] FUSE_DETAIL_SETUP NameList repeated_work() const {
    NameList found;
    IndexMap table;
    std::vector<Sighting> sightings;
    for_each_step([&](const Step& step, int /*number*/) {
      if (step.stage == nullptr) return;
      if (table.item(sightings, step.stage).count++ > 0) {
        found.add(text({describe_stage(*step.stage),
                        step.stage->tree->points == 0
                            ? ", after one of its inputs was written"
                            : ", in another loop over its axis or after a write to its inputs"}));
      } else {
        find_shared(*step.stage->tree, *step.stage, table, sightings, found);
      }
    });
    return found;
  }

  /// A tree whose cost is at most this is cheaper to repeat than to store.
  static constexpr int worth_a_mention = 12;

  const Plan& plan_;
  /// The name of each value, and its node in the graph.
  std::vector<std::string> names_;
  std::vector<std::string> nodes_;
};

}  // namespace fuse::detail
