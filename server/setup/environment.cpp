#include "server/setup/environment.h"

#include <unistd.h>

#include <stdexcept>
#include <string_view>

#include "server/setup/strings.h"

namespace saekin::server {
namespace {

constexpr std::string_view variable_prefix = "SAEKIN_";
constexpr const char* user_variable = "SAEKIN_USER";
constexpr const char* password_variable = "SAEKIN_PASSWORD";
constexpr const char* default_listen_variable = "SAEKIN_DEFAULT_LISTEN";

std::string value_of(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found != environment.end() ? found->second : "";
}

// If a Kubernetes service is named saekin, Kubernetes sets variables for it in every pod:
// SAEKIN_PORT=tcp://10.0.0.5:11211, SAEKIN_PORT_11211_TCP_ADDR, SAEKIN_SERVICE_HOST and more. These
// variables are not options.
bool describes_a_service(const std::string& name, const std::string& value) {
  return value.starts_with("tcp://") || name.find("_PORT_") != std::string::npos ||
         name.find("_SERVICE_") != std::string::npos;
}

}  // namespace

Environment process_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::vector<Setting> read_environment(const Environment& environment,
                                      std::vector<std::string>& unknown) {
  std::vector<Setting> settings;
  for (const auto& [name, value] : environment) {
    const bool is_read_elsewhere =
        name == user_variable || name == password_variable || name == default_listen_variable;
    if (!name.starts_with(variable_prefix) || is_read_elsewhere ||
        describes_a_service(name, value)) {
      continue;
    }
    const Option* const option =
        find_option(name == "SAEKIN_RUN_AS" ? "user" : name.substr(variable_prefix.size()));
    // An empty variable counts as unset, because deployment templates use it that way. The login
    // options are the exception: an empty value must not silently turn off authentication.
    if (option == nullptr) {
      unknown.push_back(name);
    } else if (!trim(value).empty() || option->name == "auth-file" ||
               option->name == "enable-sasl" || option->name == "rights") {
      settings.push_back({option, std::string(trim(value)), name});
    }
  }
  return settings;
}

std::vector<Setting> read_defaults(const Environment& environment) {
  const std::string addresses = value_of(environment, default_listen_variable);
  if (addresses.empty()) {
    return {};
  }
  return {{find_option("listen"), addresses, default_listen_variable}};
}

void read_login(const Environment& environment, LoginOptions& login) {
  login.user = value_of(environment, user_variable);
  login.password = value_of(environment, password_variable);
  const bool is_given =
      environment.contains(user_variable) || environment.contains(password_variable);
  if (is_given && (login.user.empty() || login.password.empty())) {
    throw std::runtime_error(
        "SAEKIN_USER and SAEKIN_PASSWORD go together, and neither may be empty");
  }
  if (!login.rights_file.empty() && !login.is_required()) {
    throw std::runtime_error("--rights needs users: give -Y FILE");
  }
  if (login.sasl) {
    login.sasl_file = value_of(environment, "MEMCACHED_SASL_PWDB");
    if (login.sasl_file.empty() && login.users_file.empty() && login.user.empty()) {
      throw std::runtime_error(
          "-S needs users: a file of user:password lines in MEMCACHED_SASL_PWDB or -Y, or "
          "SAEKIN_USER and SAEKIN_PASSWORD. A sasldb file cannot be read");
    }
  }
}

}  // namespace saekin::server
