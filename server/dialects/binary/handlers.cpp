#include "server/dialects/binary/handlers.h"

#include <spdlog/spdlog.h>

#include "protocol/big_endian.h"
#include "protocol/binary/frame.h"
#include "server/setup/version.h"

namespace saekin::server {
namespace {

using protocol::BigEndian;
using protocol::binary::Command;
using protocol::binary::Frame;
using protocol::binary::Status;
using protocol::binary::Verdict;
using storage::Outcome;
using storage::WriteMode;

static_assert(protocol::key_bytes_max == storage::key_bytes_max);

constexpr std::string_view sasl_mechanism = "PLAIN";

Status status_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::ok:
      break;
    case Outcome::not_found:
      return Status::not_found;
    case Outcome::exists:
    case Outcome::cas_differs:
    case Outcome::locked:
    case Outcome::contended:
      return Status::exists;
    case Outcome::not_stored:
    case Outcome::outgrown:
    case Outcome::conflict:  // With `exists`, a client's CAS loop would retry for ever.
      return Status::not_stored;
    case Outcome::invalid:
    case Outcome::denied:  // With `auth_failure`, a client would log in again and retry.
    case Outcome::not_locked:
      return Status::invalid_arguments;
    case Outcome::too_large:
      return Status::too_large;
    case Outcome::not_a_number:
      return Status::not_a_number;
    case Outcome::no_memory:
    case Outcome::disk_full:
      return Status::out_of_memory;
  }
  return Status::success;
}

// One request, with everything that is needed to run it and reply.
struct Exchange {
  const protocol::binary::Request& request;
  const storage::Key& key;
  Context& context;
  protocol::Buffer& output;

  storage::UnixTime expiry() const {
    return context.executor.clock().expiry_after(request.lifetime());
  }

  [[gnu::noinline]] void refuse(const storage::Refusal& refusal) const {
    const std::string explanation = refusal.explain();
    // Many clients show only the status, and libmemcached even reconnects after `invalid`.
    spdlog::debug("refused a request: {}", explanation);
    Frame frame = reply_to(request.frame);
    frame.status = status_of(refusal.cause->outcome);
    frame.value = explanation;
    write_frame(output, frame);
  }

  // A quiet command reports only failure.
  [[gnu::flatten]] void reply(const storage::Result& result, std::string_view value = {}) const {
    if (result.refusal) {
      refuse(result.refusal);
    } else if (result.outcome != Outcome::ok) {
      write_error(output, request.frame, status_of(result.outcome));
    } else if (!request.quiet) {
      Frame frame = reply_to(request.frame);
      frame.cas = result.cas;
      frame.value = value;
      write_frame(output, frame);
    }
  }

  // A quiet read reports only hits.
  [[gnu::flatten]] void reply(const storage::LockedItem& item) const {
    Frame frame = reply_to(request.frame);
    if (request.wants_key) {
      frame.key = key.bytes;
    }
    if (item) {
      reply_hit(frame, item);
    } else if (item.refusal()) {
      refuse(item.refusal());
    } else if (!request.quiet) {
      frame.status = Status::not_found;
      frame.value = request.wants_key ? "" : message_of(frame.status);
      write_frame(output, frame);
    }
  }

  void reply_hit(Frame frame, const storage::LockedItem& item) const {
    const BigEndian flags(item->flags());
    frame.cas = item->shown_cas(context.executor.now());
    frame.extras = flags.view();
    if (request.command == Command::touch) {
      write_frame(output, frame);
    } else {
      char* const space = write_frame_start(output, frame, item->value_bytes());
      context.value_gap.place_value(item, space, output, context.executor);
    }
  }

  void touch() const {
    const bool wants_value = request.command == Command::get_and_touch;
    const storage::Fetched fetched = context.executor.touch(key, expiry(), wants_value);
    return fetched.refusal ? refuse(fetched.refusal) : reply(fetched.item);
  }

  void write(WriteMode mode) const {
    if (request.verdict == Verdict::oversized) {
      reply(context.executor.refuse_oversized(key, {.mode = mode}));
      return;
    }
    storage::Write write{.mode = mode, .contents = {request.frame.value}, .cas = request.cas()};
    if (!is_concatenation(mode)) {
      write.contents.flags = request.flags();
      write.contents.expiry = expiry();
    }
    reply(context.executor.write(key, write));
  }

  void count(storage::Direction direction) const {
    storage::Count count{.direction = direction, .delta = request.delta(), .cas = request.cas()};
    if (request.lifetime() != protocol::binary::do_not_create) {
      count.initial = request.initial();
      count.expiry = expiry();
    }
    const storage::Result result = context.executor.count(key, count);
    reply(result, BigEndian(result.number).view());
  }

  void flush() const {
    if (!context.options.allows_flush) {
      context.counters.add(Counter::cmd_flush);
      write_error(output, request.frame, Status::auth_failure);
      return;
    }
    reply(context.executor.flush(request.lifetime() == 0 ? context.executor.now() : expiry()));
  }

  void stat() const {
    if (const storage::Cause* const cause = context.cause_to_refuse_stats(request.frame.key)) {
      refuse({cause});
      return;
    }
    const auto stats = context.statistics.report(request.frame.key);
    if (!stats) {
      reply({Outcome::not_found});
      return;
    }
    for (const auto& [name, value] : *stats) {
      Frame frame = reply_to(request.frame);
      frame.key = name;
      frame.value = value;
      write_frame(output, frame);
    }
    reply({Outcome::ok});
  }
};

}  // namespace

void handle_binary_request(const protocol::binary::Request& request, const storage::Key& key,
                           Context& context, protocol::Buffer& output) {
  const Exchange exchange{request, key, context, output};
  switch (request.command) {
    case Command::get:
      return exchange.reply(context.executor.get(key));
    case Command::get_and_touch:
    case Command::touch:
      return exchange.touch();
    case Command::set:
      return exchange.write(WriteMode::set);
    case Command::add:
      return exchange.write(WriteMode::add);
    case Command::replace:
      return exchange.write(WriteMode::replace);
    case Command::append:
      return exchange.write(WriteMode::append);
    case Command::prepend:
      return exchange.write(WriteMode::prepend);
    case Command::remove:
      return exchange.reply(context.executor.remove(key, request.cas()));
    case Command::increment:
      return exchange.count(storage::Direction::up);
    case Command::decrement:
      return exchange.count(storage::Direction::down);
    case Command::flush:
      return exchange.flush();
    case Command::stat:
      return exchange.stat();
    case Command::version:
      return exchange.reply({Outcome::ok}, memcached_version);
    case Command::noop:
    case Command::quit:
      return exchange.reply({Outcome::ok});
    case Command::sasl_list:
      if (context.credentials.requires_login()) {
        return exchange.reply({Outcome::ok}, sasl_mechanism);
      }
      [[fallthrough]];
    case Command::sasl_auth:
    case Command::sasl_step:
    case Command::unknown:
      return write_error(output, request.frame, Status::unknown_command);
  }
}

void handle_binary_login(const protocol::binary::Request& request, Context& context,
                         protocol::Buffer& output) {
  const bool is_plain =
      request.command == Command::sasl_auth && request.frame.key == sasl_mechanism;
  const auto login = is_plain ? protocol::parse_sasl_plain(request.frame.value) : std::nullopt;
  if (!context.executor.log_in(login)) {
    write_error(output, request.frame, Status::auth_failure);
    return;
  }
  Frame frame = reply_to(request.frame);
  frame.value = "Authenticated";
  write_frame(output, frame);
}

}  // namespace saekin::server
