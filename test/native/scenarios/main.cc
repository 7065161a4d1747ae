// scenarios list SUITE               prints the names of its scenarios
// scenarios run SUITE DEVICE [NAME]  prints name, expected and observed outcome, separated by tabs
//
// SUITE is "verbs" (for any device) or "tcp". DEVICE is an IP address for the tcp device, or rxe0.
#include <cstdio>
#include <exception>

#include "rig.h"

using namespace verbslab::test;

namespace {

Scenarios suite_named(const std::string& name) {
  const auto parts = name == "verbs" ? std::vector{setup_scenarios(), transfer_scenarios(), error_scenarios()}
                                     : std::vector{network_scenarios(), load_scenarios(), fuzz_scenarios()};
  Scenarios all;
  for (const Scenarios& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

void run(const Scenario& scenario, const std::string& device) {
  try {
    Rig rig(device);
    scenario.run(rig, rig.a, rig.b);
  } catch (const std::exception& error) {
    note(error.what());
  }
  const bool differs = device == "rxe0" && scenario.expected_on_rxe;
  const char* expected = differs ? scenario.expected_on_rxe : scenario.expected;
  std::printf("%s\t%s\t%s\n", scenario.name, expected, take_notes().c_str());
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> args(words + 1, words + count);
  const bool listing = args.size() == 2 && args[0] == "list";
  if (!listing && (args.size() < 3 || args[0] != "run")) {
    std::fputs("Usage: scenarios list SUITE, or scenarios run SUITE DEVICE [NAME]\n", stderr);
    return 2;
  }
  for (const Scenario& scenario : suite_named(args[1])) {
    if (listing) {
      std::puts(scenario.name);
    } else if (args.size() == 3 || args[3] == scenario.name) {
      run(scenario, args[2]);
    }
  }
}
