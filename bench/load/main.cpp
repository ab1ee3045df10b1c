#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <memory>
#include <stdexcept>

#include "bench/load/command_line.h"
#include "bench/load/report.h"
#include "bench/load/runner.h"
#include "bench/load/trace_file.h"
#include "bench/load/trials/trials.h"
#include "bench/load/workloads/accounts.h"
#include "bench/load/workloads/documents.h"
#include "bench/load/workloads/items.h"
#include "bench/load/workloads/lists.h"
#include "bench/load/workloads/shop.h"

namespace {

using namespace saekin::load;

void require_right_replies(const Tally& tally) {
  if (tally.wrong != 0) {
    throw std::runtime_error(std::to_string(tally.wrong) +
                             " replies were wrong; the first: " + tally.first_wrong);
  }
}

void allow_every_descriptor() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// The first Ctrl-C stops the run and prints the result. A second one ends the program immediately.
void stop_with_a_result(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

// Stores the data that the scenario will read, as fast as the server accepts it.
void fill_first(Settings settings) {
  settings.scenario_name = "filling";
  settings.depth = Settings().depth;
  settings.rate.reset();
  settings.seconds.reset();
  settings.operations.reset();
  if (settings.scenario == Scenario::mix) {
    require_right_replies(run(settings, *make_fill(settings)).tally);
  } else if (settings.scenario == Scenario::login) {
    require_right_replies(run(settings, *make_sign_up(settings, settings.keys)).tally);
  } else if (settings.scenario == Scenario::churn || settings.scenario == Scenario::page) {
    require_right_replies(run(settings, *make_list_fill(settings)).tally);
  } else if (settings.scenario == Scenario::edit) {
    require_right_replies(run(settings, *make_document_fill(settings)).tally);
  } else if (settings.uses_shop()) {
    require_right_replies(run(settings, *make_customer_fill(settings)).tally);
    require_right_replies(run(settings, *make_order_fill(settings)).tally);
  }
}

std::unique_ptr<Workload> make_workload(const Settings& settings) {
  switch (settings.scenario) {
    case Scenario::mix:
    case Scenario::trials:
      break;
    case Scenario::fill:
      return make_fill(settings);
    case Scenario::trace:
      return make_replay(read_trace(settings.trace_path));
    case Scenario::sign_up:
      return make_sign_up(settings, std::nullopt);
    case Scenario::records:
      return make_records(settings);
    case Scenario::login:
      return make_login(settings);
    case Scenario::churn:
      return make_churn(settings);
    case Scenario::page:
      return make_paging(settings);
    case Scenario::edit:
      return make_editing(settings);
    case Scenario::checkout:
      return make_checkouts(settings);
    case Scenario::orders:
      return make_order_pages(settings);
    case Scenario::total:
      return make_total_reads(settings);
  }
  return make_mix(settings);
}

void run_load(const Settings& settings) {
  allow_every_descriptor();
  const std::unique_ptr<Workload> workload = make_workload(settings);
  if (settings.fill_first) {
    fill_first(settings);
  }
  std::signal(SIGINT, stop_with_a_result);
  const Outcome outcome = run(settings, *workload);
  std::cout << format_report(settings, outcome) << std::flush;
  require_right_replies(outcome.tally);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::optional<Settings> settings = parse_command_line(argc, argv);
    if (settings && settings->scenario == Scenario::trials) {
      std::cout << format_report(*settings, run_trials(*settings));
    } else if (settings) {
      run_load(*settings);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "saekin-bench: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
