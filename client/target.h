#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace saekin::client {

struct TlsSettings {
  bool enabled = false;
  std::string authorities_file{};  // If this is empty, the system's authorities are trusted.
  std::string certificate_file{};  // This is empty unless the server demands a certificate.
  std::string key_file{};          // If this is empty, the key is in the certificate's file.
};

// Says where a server is, and how to get access to it.
struct Target {
  std::string host = "127.0.0.1";
  uint16_t port = 11211;
  std::string unix_socket{};  // If this is set, the host and the port are not used.
  TlsSettings tls{};
  std::string user{};  // If this is empty, there is no login.
  std::string password{};
  // A connection fails if the server is silent for this long while the client waits for it.
  std::chrono::seconds timeout{10};

  std::string address() const {
    return unix_socket.empty() ? host + " port " + std::to_string(port) : unix_socket;
  }
};

}  // namespace saekin::client
