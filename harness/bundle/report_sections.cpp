#include "bundle/report_sections.h"

#include <fmt/format.h>

#include "common/format.h"

namespace cuquirks::bundle {
namespace {

// Each row but those of the driver's version and the date, with the facts that the result has.
std::vector<std::pair<std::string, std::string>> system_rows(const Result& result,
                                                             const Variables& environment) {
  const auto facts = [&](std::initializer_list<std::pair<const char*, const char*>> labels) {
    std::vector<std::string> parts;
    for (const auto& [label, key] : labels) {
      const std::string fact = result.fact(key);
      if (fact.empty() || fact == "unknown") continue;
      parts.push_back(label + (fact == "true" ? "yes" : fact == "false" ? "no" : fact));
    }
    return join(parts, ", ");
  };
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment) assignments.emplace_back(name) += '=' + value;
  return {{"GPU", facts({{"", "gpu_name"},
                         {"compute capability ", "compute_capability"},
                         {"VBIOS ", "vbios"}})},
          {"Driver model",
           facts({{"", "driver_model"}, {"hardware scheduling ", "hardware_scheduling"}})},
          {"CUDA toolkit", result.fact("cuda_runtime_version")},
          {"OS", facts({{"", "os"}, {"kernel ", "kernel"}})},
          {"CPU",
           facts({{"", "cpu_model"}, {"processors ", "num_cpus"}, {"governor ", "cpu_governor"}})},
          {"PCIe", facts({{"generation ", "pcie_max_generation"}, {"width ", "pcie_width"}})},
          {"Sharing", facts({{"MPS ", "mps"},
                             {"MIG ", "mig"},
                             {"virtualization ", "virtualization"},
                             {"other processes ", "other_processes"}})},
          {"Environment", join(assignments, ", ")}};
}

std::string command_for(const std::string& file, const MinimalProgram& program,
                        bool with_variables) {
  std::vector<std::string> words =
      plain_assignments(with_variables ? program.environment : Variables());
  words.push_back(file);
  words.insert(words.end(), program.arguments.begin(), program.arguments.end());
  return join(words, " ");
}

}  // namespace

std::string paragraph(const std::string& text) {
  return text.empty() ? "" : Document{{Cell(text)}}.markdown() + '\n';
}

std::string table(Grid grid) { return Document{{std::move(grid)}}.markdown() + '\n'; }

std::string code_block(const std::string& language, const std::string& code) {
  std::string fence = "```";
  while (code.find(fence) != std::string::npos) fence += '`';
  return fence + language + '\n' + code + (code.ends_with('\n') ? "" : "\n") + fence + "\n\n";
}

std::string gpu_and_driver(const Result& result) {
  const std::string gpu = result.fact("gpu_name"), driver = result.driver();
  return (gpu.empty() ? "an unnamed GPU" : gpu) + (driver.empty() ? "" : " with driver " + driver);
}

std::string build_steps(const std::string& name, const MinimalProgram& program) {
  std::string windows, build = program.build_line, note;
  for (const std::string& assignment : plain_assignments(program.environment)) {
    windows += "set " + assignment + '\n';
  }
  if (build.find(" -lcupti") != std::string::npos) {
    windows +=
        "set CUPTI=%CUDA_PATH%\\extras\\CUPTI\nset PATH=%CUPTI%\\lib64;%CUPTI%\\lib\\x64;%PATH%\n";
    build += R"( -I"%CUPTI%\include" -L"%CUPTI%\lib64" -L"%CUPTI%\lib\x64")";
    note =
        "Where a Linux toolkit keeps CUPTI in `extras/CUPTI`, add its `include` with `-I`, and "
        "its `lib64` with `-L` and to `LD_LIBRARY_PATH`.\n\n";
  }
  return code_block("sh", program.build_line + '\n' + command_for("./" + name, program, true)) +
         note + "On Windows, in an x64 Native Tools Command Prompt (not run for this report):\n\n" +
         code_block("bat", windows + build + '\n' + command_for(name + ".exe", program, false));
}

std::string minimal_program_section(const MinimalProgram& program, const std::string& exit_codes) {
  std::string text = "Save this as `minimal.cu`. It needs only the CUDA toolkit.\n\n" +
                     code_block("cpp", program.text) + build_steps("minimal", program) +
                     paragraph(exit_codes);
  if (!program.output) return text;
  const MinimalOutput& output = *program.output;
  return text +
         paragraph(fmt::format("Run for this report on {}, it printed this and exited with {}:",
                               output.machine, output.status)) +
         code_block("text", output.text);
}

std::string drivers_section(const std::string& finding, const Result& baseline,
                            const std::string& outcome_before, const Result& result,
                            const std::string& outcome) {
  Grid grid{{"", "Baseline", "This report"},
            {{"Driver", baseline.driver(), result.driver()}, {"Outcome", outcome_before, outcome}}};
  const auto before = system_rows(baseline, environment_of(baseline));
  const auto after = system_rows(result, environment_of(result));
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (before[i] != after[i])
      grid.rows.push_back({after[i].first, before[i].second, after[i].second});
  }
  return "## Drivers\n\n" + paragraph(finding) + table(grid) +
         (grid.rows.size() > 2
              ? "More than the driver differs between the two runs, as the table shows.\n\n"
              : "Everything else under System is the same in both runs.\n\n");
}

std::string regression_finding(const Result& baseline, const Result& result) {
  const std::string good = baseline.driver(), bad = result.driver();
  if (good == bad || good.empty() || bad.empty()) {
    return "It is worse than in the baseline, but no change of driver is on record.";
  }
  return fmt::format(
      "Last known good driver: {}. First known bad driver: {}. None between them was measured.",
      good, bad);
}

std::string system_section(const Result& result, const Variables& environment) {
  const std::string api = result.fact("cuda_driver_version");
  auto rows = system_rows(result, environment);
  rows.insert(rows.begin() + 1,
              {"Driver", result.driver() + (api.empty() ? "" : ", for CUDA " + api)});
  rows.emplace_back("Date", result.fact("date"));
  Grid grid{{"Part", "As measured"}, {}};
  for (const auto& [part, text] : rows) {
    if (!text.empty()) grid.rows.push_back({part, text});
  }
  std::string text = "## System\n\n" + table(grid);
  if (result.driver() != result.fact("driver_version") && !result.fact("driver_version").empty()) {
    text +=
        "The user-mode driver (libcuda) and the kernel module are of different versions, as they "
        "are with a CUDA forward compatibility package.\n\n";
  }
  for (const Json& warning : result.context.value("warnings", Json::array())) {
    if (warning.is_string()) text += paragraph("Caveat: " + warning.get<std::string>() + '.');
  }
  return text;
}

std::string attachments_section(const Files& attachments) {
  std::string text = "## Attachments\n\n";
  for (const auto& [name, meaning] :
       {std::pair("minimal.cu", "the program above"),
        {"repro.cu", "the whole experiment, with its workarounds"},
        {"result.json", "every sample, as cuquirks measured it"},
        {"baseline.json", "the same for the baseline"},
        {"timeline.json", "a traced run of each variant, which opens in Perfetto"},
        {"timeline.png", "the same as a figure"}}) {
    if (attachments.contains(name)) text += fmt::format("- `{}`: {}\n", name, meaning);
  }
  return text + R"(
<!-- Before sending, also attach `nvidia-bug-report.log.gz`, which `sudo nvidia-bug-report.sh` writes on the affected machine. On Windows, attach the output of `nvidia-smi -q`. Unlike the files above, these identify the machine. -->
)";
}

}  // namespace cuquirks::bundle
