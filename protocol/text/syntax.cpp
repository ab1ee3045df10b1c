#include "protocol/text/syntax.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "protocol/limits.h"
#include "protocol/text/reply.h"
#include "protocol/text/stray_length.h"
#include "protocol/text/words.h"

namespace saekin::protocol::text {
namespace {

using NamedCommand = std::pair<std::string_view, Command>;

// The search is linear, so the most common commands come first.
constexpr auto commands = std::to_array<NamedCommand>({
    {"get", Command::get},
    {"set", Command::set},
    {"mg", Command::meta_get},
    {"ms", Command::meta_set},
    {"gets", Command::gets},
    {"add", Command::add},
    {"cas", Command::cas},
    {"delete", Command::remove},
    {"incr", Command::incr},
    {"decr", Command::decr},
    {"touch", Command::touch},
    {"md", Command::meta_delete},
    {"ma", Command::meta_arithmetic},
    {"mn", Command::meta_noop},
    {"gat", Command::gat},
    {"gats", Command::gats},
    {"replace", Command::replace},
    {"append", Command::append},
    {"prepend", Command::prepend},
    {"me", Command::meta_debug},
    {"version", Command::version},
    {"stats", Command::stats},
    {"quit", Command::quit},
    {"flush_all", Command::flush_all},
    {"verbosity", Command::verbosity},
    {"cache_memlimit", Command::cache_memlimit},
    {"lru_crawler", Command::lru_crawler},
    {"refresh_certs", Command::refresh_certs},
    {"shutdown", Command::shutdown},
    {"dump", Command::dump},
    {"backup", Command::backup},
    {"rules", Command::rules},
});

constexpr size_t data_bytes_max = std::numeric_limits<int32_t>::max();

// Marks the request as refused. Only the first error is reported.
void refuse(Request& request, std::string_view error) {
  if (request.verdict == Verdict::valid) {
    request.verdict = Verdict::refused;
    request.error = error;
  }
}

template <typename T>
T require(Request& request, std::optional<T> number, std::string_view error) {
  if (!number) {
    refuse(request, error);
  }
  return number.value_or(0);
}

void read_key(Request& request, std::string_view word) {
  if (word.size() > key_bytes_max) {
    refuse(request, errors::bad_format);
  } else {
    request.key = word;
  }
}

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

// Marks the stream as broken if the data is too long to skip.
std::optional<size_t> check_length(Request& request, std::optional<size_t> bytes) {
  if (bytes > data_bytes_max) {
    refuse(request, errors::bad_format);
    request.verdict = Verdict::broken;
    return std::nullopt;
  }
  return bytes;
}

// Refuses a malformed storage command and returns the length of the data to skip. Marks the stream
// as broken if that length is ambiguous.
std::optional<size_t> refuse_store(Request& request, const StrayLength& length) {
  refuse(request, errors::bad_format);
  request.noreply = length.noreply;
  if (length.is_ambiguous) {
    request.verdict = Verdict::broken;
    return std::nullopt;
  }
  return check_length(request, to_number<size_t>(length.word));
}

// The words of a classic command after its name.
struct Arguments {
  std::array<std::string_view, 5> words{};
  // Like memcached, the parser accepts one extra word, which may be noreply.
  std::string_view extra{};
};

// Refuses a line with fewer than `least` words or more than `most` + 1 words.
Arguments take_arguments(Request& request, Words& words, size_t least, size_t most) {
  Arguments arguments;
  size_t count = 0;
  for (; count < most && !words.empty(); ++count) {
    arguments.words[count] = words.take();
  }
  arguments.extra = words.take();
  if (count < least || !words.empty()) {
    refuse(request, errors::unknown_command);
    return {};
  }
  if (count > least && arguments.extra.empty() && arguments.words[count - 1] == "noreply") {
    std::swap(arguments.words[count - 1], arguments.extra);
  }
  request.noreply = arguments.extra == "noreply";
  return arguments;
}

void read_get(Request& request, Words words) {
  if (words.empty()) {
    refuse(request, errors::unknown_command);
  }
  if (request.command == Command::gat || request.command == Command::gats) {
    request.lifetime = require(request, to_lifetime(words.take()), errors::bad_lifetime);
  }
  request.arguments = words.rest();
  if (request.arguments.size() <= key_bytes_max) {
    return;
  }
  for (size_t count = 1; !words.empty() && request.verdict == Verdict::valid; ++count) {
    if (words.take().size() > key_bytes_max) {
      refuse(request, errors::bad_format);
    } else if (count > keys_per_get_max) {
      refuse(request, "CLIENT_ERROR too many keys");
    }
  }
}

// Parses KEY FLAGS LIFETIME LENGTH. The cas command also has a CAS value at the end.
std::optional<size_t> read_store(Request& request, std::string_view after_name) {
  const bool is_cas = request.command == Command::cas;
  const size_t count = is_cas ? 5 : 4;
  Words words(after_name);
  const Arguments arguments = take_arguments(request, words, count, count);
  if (is_digits(arguments.extra)) {
    refuse(request, errors::unknown_command);
  }
  const auto& [key, client_flags, lifetime, length, cas] = arguments.words;
  read_key(request, key);
  request.client_flags = require(request, to_client_flags(client_flags), errors::bad_format);
  request.lifetime = require(request, to_lifetime(lifetime), errors::bad_format);
  if (is_cas) {
    request.number = require(request, to_number<uint64_t>(cas), errors::bad_format);
  }
  const std::optional<size_t> bytes = to_number<size_t>(length);
  if (!bytes || request.verdict != Verdict::valid) {
    return refuse_store(request, find_classic_length(after_name, is_cas));
  }
  return check_length(request, bytes);
}

// Parses KEY and an optional time, which must be 0. Old versions of memcached used the time to
// delay the delete.
void read_delete(Request& request, Words words) {
  const Arguments arguments = take_arguments(request, words, 1, 2);
  const std::string_view time = arguments.words[1];
  if ((!time.empty() && time != "0") || (!arguments.extra.empty() && !request.noreply)) {
    refuse(request, "CLIENT_ERROR bad command line format.  Usage: delete <key> [noreply]");
  }
  read_key(request, arguments.words[0]);
}

// Parses KEY DELTA for incr and decr, or KEY LIFETIME for touch.
void read_key_and_number(Request& request, Words words) {
  const Arguments arguments = take_arguments(request, words, 2, 2);
  read_key(request, arguments.words[0]);
  if (request.command == Command::touch) {
    request.lifetime = require(request, to_lifetime(arguments.words[1]), errors::bad_lifetime);
  } else {
    request.number = require(request, to_number<uint64_t>(arguments.words[1]),
                             "CLIENT_ERROR invalid numeric delta argument");
  }
}

void read_flush(Request& request, Words words) {
  const std::string_view delay = take_arguments(request, words, 0, 1).words[0];
  if (!delay.empty()) {
    request.lifetime = require(request, to_lifetime(delay), errors::bad_lifetime);
  }
}

void read_setting(Request& request, Words words) {
  const std::string_view number = take_arguments(request, words, 1, 1).words[0];
  request.noreply = request.noreply || number == "noreply";
  const bool is_level = request.command == Command::verbosity;
  request.number = require(request, to_number<uint32_t>(number),
                           is_level ? errors::bad_format : errors::unknown_command);
}

void read_meta(Request& request, Words words) {
  if (words.empty()) {
    refuse(request,
           request.command == Command::meta_debug ? errors::bad_format : errors::unknown_command);
  }
  read_key(request, words.take());
  request.arguments = words.rest();
}

// Parses KEY LENGTH FLAGS.
std::optional<size_t> read_meta_set(Request& request, std::string_view after_name) {
  read_meta(request, Words(after_name));
  Words words(request.arguments);
  const std::optional<size_t> bytes = to_number<size_t>(words.take());
  request.arguments = words.rest();
  bool has_stray_number = false;
  while (!words.empty() && !has_stray_number) {
    has_stray_number = is_digits(words.take());
  }
  if (!bytes || has_stray_number) {
    return refuse_store(request, find_meta_length(after_name));
  }
  return check_length(request, bytes);
}

// Only `rules apply LENGTH` has data.
std::optional<size_t> read_rules(Request& request, Words words) {
  request.arguments = words.rest();
  if (words.take() != "apply") {
    return std::nullopt;
  }
  const std::optional<size_t> bytes = to_number<size_t>(words.take());
  if (!bytes) {
    refuse(request, errors::bad_format);
  }
  return check_length(request, bytes);
}

// An HTTP request marks the stream as broken, because a web page can make a browser send a POST to
// any port with commands in the body.
void read_unknown(Request& request, std::string_view line) {
  if (line.find(" HTTP/") != std::string_view::npos) {
    request.verdict = Verdict::broken;
  } else {
    refuse(request, errors::unknown_command);
  }
}

}  // namespace

Command command_named(std::string_view name) {
  for (const auto& [known, command] : commands) {
    if (known == name) {
      return command;
    }
  }
  return Command::unknown;
}

std::string_view name_of(Command command) {
  const auto* const found = std::ranges::find(commands, command, &NamedCommand::second);
  return found != commands.end() ? found->first : "unknown";
}

std::optional<size_t> read_line(std::string_view line, Request& request) {
  Words words(line);
  line = words.rest();
  const std::string_view name = words.take();
  request.verdict = Verdict::valid;
  request.command = command_named(name);

  using enum Command;
  switch (request.command) {
    case get:
    case gets:
    case gat:
    case gats:
      read_get(request, words);
      break;
    case set:
    case add:
    case replace:
    case append:
    case prepend:
    case cas:
      return read_store(request, line.substr(name.size()));
    case remove:
      read_delete(request, words);
      break;
    case incr:
    case decr:
    case touch:
      read_key_and_number(request, words);
      break;
    case meta_set:
      return read_meta_set(request, line.substr(name.size()));
    case meta_get:
    case meta_delete:
    case meta_arithmetic:
    case meta_debug:
      read_meta(request, words);
      break;
    case flush_all:
      read_flush(request, words);
      break;
    case verbosity:
    case cache_memlimit:
      read_setting(request, words);
      break;
    case rules:
      return read_rules(request, words);
    case dump:
    case backup:
    case meta_noop:
    case version:
    case stats:
    case lru_crawler:
    case refresh_certs:
    case shutdown:
    case quit:
      request.arguments = words.rest();
      break;
    case unknown:
      read_unknown(request, line);
      break;
  }
  return std::nullopt;
}

}  // namespace saekin::protocol::text
