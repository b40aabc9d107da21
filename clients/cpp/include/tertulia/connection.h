// Reaching a server: the pairing file, TLS and the token.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tertulia {

// A failed call, with a message for a person.
class Error : public std::runtime_error {
 public:
  Error(grpc::StatusCode code, const std::string& message) : runtime_error(message), code(code) {}
  grpc::StatusCode code;
};

// What `tertulia devices add` writes.
struct Pairing {
  std::vector<std::string> addresses;  // HOST:PORT of each gateway
  std::string token;
  bool tls = false;         // any address but loopback gets it anyway
  std::string certificate;  // PEM; the only one to trust. Empty trusts the usual authorities.
  std::string server_name;  // expected in the certificate, in place of the address's host

  // Reads the file, or without one the file that TERTULIA_PAIRING names. Throws Error.
  static Pairing Load(const char* path = nullptr);

  // With these two, the stub of any service can be called.
  std::shared_ptr<grpc::Channel> Connect(const std::string& address) const;
  void Authorize(grpc::ClientContext& context) const;
};

}  // namespace tertulia
