#include "tertulia/connection.h"

#include <arpa/inet.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/create_channel.h>

#include <cstdlib>
#include <format>
#include <fstream>
#include <ranges>

#include "tertulia/tracing.h"

namespace tertulia {
namespace {

constexpr int kPingMilliseconds = 10'000;

bool IsLoopback(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr ip{};
  if (inet_pton(AF_INET, host.c_str(), &ip) == 1) return ntohl(ip.s_addr) >> 24 == 127;
  return host == "localhost" || host == "[::1]";
}

}  // namespace

Pairing Pairing::Load(const char* path) {
  if (!path) path = std::getenv("TERTULIA_PAIRING");
  if (!path) throw Error(grpc::INVALID_ARGUMENT, "name a file from `tertulia devices add`");
  std::ifstream file(path);
  if (!file) throw Error(grpc::NOT_FOUND, std::format("cannot read {}", path));
  std::string json(std::istreambuf_iterator<char>(file), {});
  if (json.starts_with("\xEF\xBB\xBF")) json.erase(0, 3);  // as Notepad saves it

  google::protobuf::Struct parsed;
  const bool well_formed = google::protobuf::util::JsonStringToMessage(json, &parsed).ok();
  auto& fields = *parsed.mutable_fields();
  Pairing pairing;
  std::string addresses = fields["address"].string_value();
  std::erase(addresses, ' ');
  for (const auto address : std::views::split(addresses, ',')) {
    if (!address.empty()) pairing.addresses.emplace_back(std::from_range, address);
  }
  pairing.token = fields["token"].string_value();
  pairing.tls = fields["tls"].bool_value();
  pairing.certificate = fields["certificate"].string_value();
  pairing.server_name = fields["server_name"].string_value();
  if (!well_formed || pairing.addresses.empty() || pairing.token.empty()) {
    throw Error(grpc::INVALID_ARGUMENT,
                std::format("{} is not a pairing from `tertulia devices add`", path));
  }
  return pairing;
}

std::shared_ptr<grpc::Channel> Pairing::Connect(const std::string& address) const {
  grpc::ChannelArguments options;
  options.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingMilliseconds);
  options.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingMilliseconds);
  options.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  options.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  options.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  options.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // speech and tokens go where they were sent
  if (!tls && IsLoopback(address)) {
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), options);
  }
  if (!server_name.empty()) options.SetSslTargetNameOverride(server_name);
  grpc::SslCredentialsOptions trusted;
  trusted.pem_root_certs = certificate;
  return grpc::CreateCustomChannel(address, grpc::SslCredentials(trusted), options);
}

void Pairing::Authorize(grpc::ClientContext& context) const {
  context.AddMetadata("authorization", "Bearer " + token);
  if (const std::string& parent = CurrentTraceparent(); !parent.empty()) {
    context.AddMetadata("traceparent", parent);
  }
}

}  // namespace tertulia
