// Stands in for a case's worker with the recorder inside it. All its records are synthetic, and
// each arm's name says what it does. It adds what it is asked to the file FAKE_LOG, a line for each
// start.
#include <fstream>
#include <iostream>
#include <optional>

#include "case/detail/driving.h"
#include "common/json.h"
#include "common/text_file.h"
#include "measure/protocol.h"
#include "os/system.h"
#include "tests/record/programs/fake_spool.h"

namespace cuquirks::test {
namespace {

// One sample, which it returns.
double act_out(const std::string& arm, FakeSpool& spool, FakeSpool& helper) {
  if (arm.starts_with("checked")) {  // the untimed check waits, which fits the sample's growth best
    const double call_us = arm == "checked-slow" ? 20 : 2;
    spool.call("cudaMemcpy_v3020", 10, 10 + call_us);
    spool.range(quirk::TimedRegion::range_name, 9, 11 + call_us);
    spool.download(17, 1, 100, 103 + call_us, 130);
    return call_us;
  }
  if (arm.starts_with("burst")) {  // one launch for the set-up, and then 200 timed ones or a graph
    spool.kernel(13, 0, 3, 4);
    const double each_us = arm == "burst-slow" ? 9 : 3;
    for (int i = 0; i < 200 && arm != "burst-graph"; ++i) {
      spool.call("cudaLaunchKernel_v7000", 500 + each_us * i, 500 + each_us * (i + 1));
    }
    if (arm == "burst-graph") spool.call("cudaGraphLaunch_v10000", 500, 600);
    spool.range(quirk::TimedRegion::range_name, 499,
                arm == "burst-graph" ? 601 : 501 + 200 * each_us);
    return arm == "burst-graph" ? 0.5 : each_us;
  }
  if (arm == "behind-event") {  // the download rightly waits for the kernel, through an event
    spool.kernel(13, 0, 5, 3005);
    spool.call("cudaEventRecord_v3020", 3, 4);
    spool.call("cudaStreamWaitEvent_v3020", 5, 6);
    spool.download(17, 1 << 20, 10, 3008, 3032);
    return 3025;
  }
  if (arm == "launches") {
    for (int i = 0; i < 900; ++i) spool.kernel(13, 3 * i, 3 * i + 3, 3 * i + 4);
    spool.download(17, 1 << 20, 2700, 2703, 2730);
    return 2730;
  }
  if (arm == "alternates") {
    for (int i = 0; i < 200; ++i) {
      spool.kernel(13, 10 * i, 10 * i + 3, 10 * i + 4);
      spool.download(13, 4096, 10 * i + 5, 10 * i + 8, 10 * i + 9);
    }
    return 2000;
  }
  if (arm.starts_with("pieces")) {  // of which the sample may be the total, or not
    for (int i = 0; i < 200; ++i) spool.download(17, 4096, 3 * i, 3 * i + 3, 3 * i + 4);
    if (arm == "pieces-overshoot") return 270;
    return arm == "pieces" ? 600 : arm == "pieces-and-more" ? 1000 : 60;
  }
  if (arm == "resident" || arm.starts_with("faults")) {
    const double length = arm == "resident" ? 2 : 600;
    spool.kernel(13, 0, 5, 5 + length);
    for (int i = 0; i < 3 && arm == "faults"; ++i) spool.gpu_fault(10 + 190 * i, 195 + 190 * i);
    if (arm == "faults-briefly") spool.gpu_fault(10, 30);
    return length;
  }
  if (arm == "varies") {
    static int passes = 0;
    return 100 * ++passes;
  }
  if (arm == "settles") {
    spool.call("cudaDeviceSynchronize_v3020", 2000, 2500);
    return 500;
  }
  if (arm == "set-up-waits") {  // the sample fits the wait of stream 15 best
    spool.kernel(13, 0, 5, 3005);
    spool.download(13, 4096, 4, 3006, 3008);
    spool.download(15, 8192, 10, 3009, 3011);
    spool.download(17, 1 << 20, 200, 3012, 3036);
    return 3025;
  }
  if (arm == "behind-bulk") {  // the two copies share a channel, but the engine is the cause
    spool.download(13, 64 << 20, 0, 5, 3005);
    spool.download(17, 4096, 10, 3006, 3008);
    return 2998;
  }
  if (arm == "uneven") {  // as if the sample were the median of this wait and shorter ones
    helper.kernel(13, 0, 5, 2000);
    spool.download(17, 1 << 20, 10, 2010, 2034);
    return 300;
  }
  if (arm == "slightly") spool.call("cudaSetDevice_v3020", 0, 9);
  if (arm == "host-function") spool.call("cudaLaunchHostFunc_v10000", 6, 8);
  if (arm == "helper") {
    helper.kernel(13, 0, 5, 9000);
  } else if (arm != "host-function" && arm != "sleeps" && arm != "invisible") {
    spool.kernel(13, 0, 5, 3005);
  }
  if (arm == "parked") spool.download(13, 4096, 4, 3006, 3008);
  if (arm == "grows") spool.call("cudaFuncSetAttribute_v9000", 8, 3105);

  const bool waits = arm == "parked" || arm == "helper" || arm == "host-function";
  const double issued = arm == "grows" ? 3110 : 10;
  const double start = waits ? 3010 : issued + 5;
  const double end = start + (arm == "sleeps" ? 425 : 25);
  spool.download(17, 1 << 20, issued, start, start + 24);
  spool.call("cudaStreamSynchronize_v3020", issued + 3, end);
  if (arm == "slightly") return end - 1;
  return arm == "invisible" ? 500 : end - 10;
}

Json take_samples(const Json& request, FakeSpool& spool, FakeSpool& helper) {
  Json samples = Json::array();
  for (const std::string& path : request.at("arms").get<std::vector<std::string>>()) {
    const std::string arm = path.substr(path.find('/') + 1);
    const auto failure = [&](const char* kind, const char* why) {
      return Json{{"failure", kind}, {"why", why}, {"arm", path}};
    };
    if (arm == "fails") return failure("error", "the copy did not arrive");
    if (arm == "skips") return failure("skipped", "no memory pools");
    if (arm == "profiles") return failure("skipped", quirk::cupti_is_taken);
    helper.origin = spool.origin += 20000;
    samples.push_back(Json::array({act_out(arm, spool, helper), 0, Json::object()}));
    if (arm != "unrecorded") spool.range(path, -1, 3200);
  }
  return {{"samples", samples}};
}

void serve() {
  std::ofstream log(path_from_utf8(os::variable("FAKE_LOG").value_or("")),
                    std::ios::app | std::ios::binary);
  log << '\n' << os::variable("CUDA_DEVICE_MAX_CONNECTIONS").value_or("default") << ':';
  std::optional<FakeSpool> spool, helper;
  const auto start_recording = [&] {
    spool.emplace(5000);
    helper.emplace(5001);
    if (const auto failure = os::variable("FAKE_FAILURE")) {
      spool->add({.type = spool::Type::failure, .name = spool->name(*failure)});
    }
  };
  if (os::variable(spool::kFolderVariable)) start_recording();
  std::cout << kReplyMark << Json{{"ready", true}} << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = parse_json(line);
    Json reply = Json::object();
    if (request.contains("environment") && os::variable("FAKE_OLD_HARNESS")) {
      reply = {{"failure", "error"}, {"why", "an unknown request"}, {"arm", ""}};
    } else if (request.contains("environment")) {
      quirk::set_variable(
          spool::kFolderVariable +
          ('=' + request["environment"][spool::kFolderVariable].get<std::string>()));
      start_recording();
      log << " joined";
    } else if (request.contains("arms") && spool && helper) {
      for (const Json& setting : request.at("settings")) log << ' ' << setting.get<std::string>();
      log << ' ' << request["arms"][0].get<std::string>() << '*' << request["arms"].size()
          << std::flush;
      reply = take_samples(request, *spool, *helper);
    }
    std::cout << kReplyMark << reply << std::endl;
  }
}

}  // namespace
}  // namespace cuquirks::test

int main() { cuquirks::test::serve(); }
