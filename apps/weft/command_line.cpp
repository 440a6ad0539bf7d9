#include "weft/command_line.h"

#include <exception>
#include <new>

#include "core/fail.h"
#include "io/platform.h"
#include "output.h"
#include "parse.h"

namespace weft::cli {
namespace {

enum ExitStatus { done = 0, failed = 1, bad_input = 2 };

ExitStatus report(std::string_view what, ExitStatus status) {
  print_status(message("error: {}", what));
  return status;
}

ExitStatus run(int count, const char* const* arguments) {
  try {
    const std::vector<std::string> words = platform::start_program(count, arguments);
    std::vector<const char*> pointers;
    pointers.reserve(words.size());
    for (const std::string& word : words) pointers.push_back(word.c_str());
    set_log_sink([](LogLevel level, std::string_view text) {
      print_status(message("{}{}", level == LogLevel::warning ? "warning: " : "", text));
    });
    Context context;
    if (const auto command = parse_arguments(count, pointers.data(), context)) {
      context.check_device_name();
      set_cpu_threads(context.threads);
      command->run(context);
    }
    return done;
  } catch (const OutputClosed&) {
    return done;
  } catch (const InputError& error) {
    return report(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return report("out of memory", failed);
  } catch (const std::exception& error) {
    return report(error.what(), failed);
  }
}

}  // namespace
}  // namespace weft::cli

int weft::run_command_line(int argc, const char* const* argv) { return cli::run(argc, argv); }
