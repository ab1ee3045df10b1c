// An Asio server that does the same network reads and writes as Saekin but stores nothing. It gives
// the upper bound on throughput in the benchmark comparison. Every get returns the same value,
// and every other request succeeds.

#include <cstdlib>
#include <exception>
#include <iostream>
#include <memory>
#include <string>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/write.hpp>

#include "protocol/binary/frame.h"
#include "protocol/buffer.h"

namespace {

using asio::ip::tcp;
using namespace saekin::protocol;
using namespace saekin::protocol::binary;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

constexpr size_t read_bytes = size_t{64} * 1024;

void answer(Buffer& input, std::string_view value, Buffer& output) {
  static const std::string flags(4, '\0');
  while (input.size() >= header_bytes) {
    const char* const start = input.view().data();
    const size_t frame_bytes = read_lengths(start).frame();
    if (input.size() < frame_bytes) {
      return;
    }
    Frame reply = reply_to(read_header(start));
    if (reply.opcode == Opcode::get) {
      reply.extras = flags;
      reply.value = value;
    }
    write_frame(output, reply);
    input.consume(frame_bytes);
  }
}

struct Connection {
  Socket socket;
  std::string_view value;
  Buffer input{};
  Buffer output{};

  // Returns false if the client has disconnected.
  bool take_turn() {
    asio::error_code error;
    input.commit(socket.read_some(asio::buffer(input.prepare(read_bytes), read_bytes), error));
    if (!error) {
      answer(input, value, output);
      output.consume(asio::write(socket, asio::buffer(output.view()), error));
    }
    return !error;
  }
};

void serve(std::unique_ptr<Connection> connection) {
  Socket& socket = connection->socket;
  socket.async_wait(Socket::wait_read, [owned = std::move(connection)](asio::error_code) mutable {
    if (owned->take_turn()) {
      serve(std::move(owned));
    }
  });
}

void accept(asio::io_context& io, tcp::acceptor& acceptor, const std::string& value) {
  acceptor.async_accept(io.get_executor(), [&](asio::error_code error, Socket socket) {
    if (error) {
      throw asio::system_error(error);
    }
    socket.set_option(tcp::no_delay(true));
    serve(std::make_unique<Connection>(Connection{std::move(socket), value}));
    accept(io, acceptor, value);
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: canned-server PORT VALUE_BYTES\n";
    return EXIT_FAILURE;
  }
  try {
    asio::io_context io(1);
    const auto port = static_cast<uint16_t>(std::stoi(argv[1]));
    tcp::acceptor acceptor(io, {asio::ip::address_v4::loopback(), port});
    const std::string value(std::stoul(argv[2]), 'v');
    accept(io, acceptor, value);
    io.run();
  } catch (const std::exception& error) {
    std::cerr << "canned-server: " << error.what() << '\n';
  }
  return EXIT_FAILURE;
}
