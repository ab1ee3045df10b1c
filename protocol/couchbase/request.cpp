#include "protocol/couchbase/request.h"

#include <array>
#include <initializer_list>

#include "protocol/binary/frame.h"
#include "protocol/couchbase/leb128.h"
#include "protocol/couchbase/paths.h"
#include "protocol/limits.h"

namespace saekin::protocol::couchbase {
namespace {

using binary::header_bytes;
using binary::Part;

constexpr char plain_magic = static_cast<char>(binary::Magic::request);
constexpr char frame_infos_magic = 0x08;

constexpr RequestError key_too_long{Status::invalid_arguments, "the key is over 250 bytes"};

// Describes which parts a valid request has for one opcode.
struct Shape {
  Command command = Command::unknown;
  uint32_t extras_lengths = 0;  // Bit N is set if the extras may be N bytes long.
  Part key = Part::forbidden;
  Part value = Part::forbidden;
  Part cas = Part::forbidden;
  bool wants_key = false;
  bool quiet = false;
};

constexpr uint32_t bytes(std::initializer_list<unsigned> lengths) {
  uint32_t bits = 0;
  for (const unsigned length : lengths) {
    bits |= uint32_t{1} << length;
  }
  return bits;
}

constexpr std::array<Shape, 256> make_shapes() {
  std::array<Shape, 256> shapes{};
  const auto define = [&shapes](auto opcode, const Shape& shape) {
    shapes[static_cast<size_t>(opcode)] = shape;
  };
  const auto define_quiet = [&shapes](binary::Opcode quiet, binary::Opcode loud) {
    shapes[static_cast<size_t>(quiet)] = shapes[static_cast<size_t>(loud)];
    shapes[static_cast<size_t>(quiet)].quiet = true;
  };
  using Binary = binary::Opcode;
  constexpr Part no = Part::forbidden;
  constexpr Part may = Part::optional;
  constexpr Part yes = Part::required;
  constexpr uint32_t none = bytes({0});
  constexpr bool with_key = true;

  // clang-format off
  //     opcode                       command                      extras        key  value CAS
  define(Opcode::hello,              {Command::hello,              none,         may, may, no});
  define(Binary::sasl_list,          {Command::sasl_list,          none,         no,  no,  no});
  define(Binary::sasl_auth,          {Command::sasl_auth,          none,         yes, may, no});
  define(Binary::sasl_step,          {Command::sasl_step,          none,         yes, may, no});
  define(Opcode::get_error_map,      {Command::get_error_map,      none,         no,  yes, no});
  define(Opcode::select_bucket,      {Command::select_bucket,      none,         yes, no,  no});
  define(Opcode::get_cluster_config, {Command::get_cluster_config, none,         no,  no,  no});
  define(Binary::noop,               {Command::noop,               none,         no,  no,  no});
  define(Binary::version,            {Command::version,            none,         no,  no,  no});
  define(Binary::stat,               {Command::stat,               none,         may, no,  no});
  define(Binary::quit,               {Command::quit,               none,         no,  no,  no});
  define(Opcode::observe_sequence,   {Command::observe_sequence,   none,         no,  yes, no});
  define(Opcode::get_manifest,       {Command::get_manifest,       none,         no,  no,  no});
  define(Opcode::get_collection_id,  {Command::get_collection_id,  none,         may, may, no});
  define(Opcode::create_scan,        {Command::create_scan,        none,         no,  yes, no});
  define(Opcode::continue_scan,      {Command::continue_scan,      bytes({28}),  no,  no,  no});
  define(Opcode::cancel_scan,        {Command::cancel_scan,        bytes({16}),  no,  no,  no});

  define(Binary::get,                {Command::get,                none,         yes, no,  no});
  define(Binary::getk,               {Command::get,                none,         yes, no,  no, with_key});
  define(Binary::gat,                {Command::get_and_touch,      bytes({4}),   yes, no,  no});
  define(Opcode::get_and_lock,       {Command::get_and_lock,       bytes({0, 4}), yes, no, no});
  define(Binary::touch,              {Command::touch,              bytes({4}),   yes, no,  no});
  define(Opcode::unlock,             {Command::unlock,             none,         yes, no,  yes});
  define(Opcode::get_meta,           {Command::get_meta,           bytes({0, 1}), yes, no, no});
  define(Opcode::lookup_in,          {Command::lookup_in,          bytes({0, 1}), yes, may, no});
  define(Binary::set,                {Command::set,                bytes({8}),   yes, may, may});
  define(Binary::add,                {Command::add,                bytes({8}),   yes, may, no});
  define(Binary::replace,            {Command::replace,            bytes({8}),   yes, may, may});
  define(Binary::append,             {Command::append,             none,         yes, may, may});
  define(Binary::prepend,            {Command::prepend,            none,         yes, may, may});
  define(Binary::remove,             {Command::remove,             none,         yes, no,  may});
  define(Binary::increment,          {Command::increment,          bytes({20}),  yes, no,  no});
  define(Binary::decrement,          {Command::decrement,          bytes({20}),  yes, no,  no});
  define(Opcode::mutate_in,          {Command::mutate_in, bytes({0, 1, 4, 5, 8, 9}), yes, may, may});
  // clang-format on

  define_quiet(Binary::quitq, Binary::quit);
  define_quiet(Binary::getq, Binary::get);
  define_quiet(Binary::getkq, Binary::getk);
  define_quiet(Binary::gatq, Binary::gat);
  define_quiet(Binary::setq, Binary::set);
  define_quiet(Binary::addq, Binary::add);
  define_quiet(Binary::replaceq, Binary::replace);
  define_quiet(Binary::appendq, Binary::append);
  define_quiet(Binary::prependq, Binary::prepend);
  define_quiet(Binary::removeq, Binary::remove);
  define_quiet(Binary::incrementq, Binary::increment);
  define_quiet(Binary::decrementq, Binary::decrement);

  for (const Binary opcode : {Binary::flush, Binary::flushq}) {
    define(opcode, {Command::unsupported});
  }
  for (const Opcode opcode : {Opcode::verbosity, Opcode::get_setting, Opcode::set_setting,
                              Opcode::get_replica, Opcode::observe_key}) {
    define(opcode, {Command::unsupported});
  }
  return shapes;
}

constexpr std::array<Shape, 256> shapes_by_opcode = make_shapes();

// The sizes of a frame's parts, as its header declares them.
struct Sizes {
  explicit Sizes(const char* header) : lengths(binary::read_lengths(header)) {
    if (header[0] == frame_infos_magic) {
      frame_infos = static_cast<uint8_t>(header[2]);
      lengths.key = static_cast<uint8_t>(header[3]);
    }
  }

  bool consistent() const { return frame_infos + lengths.extras + lengths.key <= lengths.body; }
  size_t value() const { return lengths.value() - frame_infos; }

  binary::Lengths lengths;
  size_t frame_infos = 0;
};

RequestError validate_header(const Shape& shape, const Sizes& sizes, uint8_t datatype, bool has_cas,
                             size_t prefix_bytes_max) {
  const size_t extras = sizes.lengths.extras;
  if (shape.command == Command::unknown) {
    return {Status::unknown_command, "the opcode is unknown"};
  }
  if (shape.command == Command::unsupported) {
    return {Status::not_supported, "the command is not supported"};
  }
  if (extras >= 32 || ((shape.extras_lengths >> extras) & 1U) == 0 ||
      !allows(shape.key, sizes.lengths.key != 0) || !allows(shape.value, sizes.value() != 0)) {
    return {Status::invalid_arguments, "the extras, key or value do not suit the command"};
  }
  if (sizes.lengths.key > key_bytes_max + prefix_bytes_max && shape.command != Command::hello) {
    return key_too_long;
  }
  if (!allows(shape.cas, has_cas)) {
    return {Status::invalid_arguments, has_cas ? "the command takes no CAS" : "a CAS is needed"};
  }
  if (datatype > json_datatype) {
    return {Status::invalid_arguments, "compression and extended attributes were not granted"};
  }
  return {};
}

RequestError read_durability(std::string_view data, Request& request) {
  if ((data.size() != 1 && data.size() != 3) || !is_mutation(request.command)) {
    return {Status::invalid_arguments, "the durability is malformed, or not for this command"};
  }
  request.durability = static_cast<Durability>(data[0]);  // Any timeout after it is ignored.
  if (request.durability == Durability::none ||
      request.durability > Durability::persist_to_majority) {
    return {Status::durability_not_available, "the durability level is unknown"};
  }
  return {};
}

// Each frame info is one header byte followed by data. The high 4 bits of that byte are the id, and
// the low 4 bits are the data length.
RequestError read_frame_infos(std::string_view infos, Request& request) {
  enum Id : uint8_t { barrier = 0, durability = 1, preserve_expiry = 5 };
  while (!infos.empty()) {
    const unsigned id = static_cast<uint8_t>(infos[0]) / 16U;
    const size_t length = static_cast<uint8_t>(infos[0]) % 16U;
    const std::string_view data = infos.substr(1, length);
    if (id != barrier && id != durability && id != preserve_expiry) {
      return {Status::unknown_frame_info, "a frame info is unknown"};
    }
    if (data.size() != length || (id != durability && length != 0)) {
      return {Status::invalid_arguments, "a frame info has the wrong length"};
    }
    if (const RequestError error =
            id == durability ? read_durability(data, request) : RequestError()) {
      return error;
    }
    request.preserves_expiry |= id == preserve_expiry;
    infos.remove_prefix(1 + length);
  }
  return {};
}

RequestError take_collection(Request& request) {
  const std::optional<uint32_t> collection = take_leb128(request.key);
  if (!collection || request.key.empty()) {
    return {Status::invalid_arguments, "the key must be the id of a collection, and then a name"};
  }
  request.collection = *collection;
  return request.key.size() > key_bytes_max ? key_too_long : RequestError();
}

// `input` has the whole frame.
RequestError read_body(std::string_view input, const Sizes& sizes, bool has_prefix,
                       Request& request) {
  const std::string_view body = input.substr(header_bytes, sizes.lengths.body);
  request.extras = body.substr(sizes.frame_infos, sizes.lengths.extras);
  request.key = body.substr(sizes.frame_infos + sizes.lengths.extras, sizes.lengths.key);
  request.value = body.substr(body.size() - sizes.value());
  if (const RequestError error = read_frame_infos(body.substr(0, sizes.frame_infos), request)) {
    return error;
  }
  return has_prefix ? take_collection(request) : RequestError();
}

// `input` has at least the header. This fills in all of the request but its verdict.
Verdict read_request(std::string_view input, size_t value_bytes_max, bool has_collections,
                     Request& request) {
  const binary::Frame header = binary::read_header(input.data());
  const Shape& shape = shapes_by_opcode[static_cast<size_t>(header.opcode)];
  const Sizes sizes(input.data());
  request.frame_bytes = sizes.lengths.frame();
  request.command = shape.command;
  request.opcode = static_cast<uint8_t>(header.opcode);
  request.quiet = shape.quiet;
  request.wants_key = shape.wants_key;
  request.vbucket = static_cast<uint16_t>(header.status);
  request.opaque = header.opaque;
  request.cas = header.cas != 0 ? std::optional(header.cas) : std::nullopt;
  if (!sizes.consistent()) {
    request.error = {Status::invalid_arguments, "its key and extras are longer than its body"};
    return Verdict::broken;
  }

  const bool has_prefix = has_collections && names_document(shape.command);
  const bool has_paths = shape.command == Command::lookup_in || shape.command == Command::mutate_in;
  request.error = validate_header(shape, sizes, static_cast<uint8_t>(input[5]), header.cas != 0,
                                  has_prefix ? leb128_bytes_max : 0);
  if (!request.error &&
      sizes.value() > value_bytes_max + (has_paths ? path_list_overhead_bytes_max : 0)) {
    request.error = {Status::too_large, too_large_reason};
  }
  if (request.error) {
    return Verdict::refused;
  }
  if (input.size() < request.frame_bytes) {
    return Verdict::incomplete;
  }
  request.error = read_body(input, sizes, has_prefix, request);
  return request.error ? Verdict::refused : Verdict::valid;
}

}  // namespace

Request parse_request(std::string_view input, size_t value_bytes_max, bool has_collections) {
  Request request;
  if (!input.empty() && input[0] != plain_magic && input[0] != frame_infos_magic) {
    request.verdict = Verdict::broken;
    request.error.reason = "it is not in the binary protocol";
  } else if (input.size() >= header_bytes) {
    request.verdict = read_request(input, value_bytes_max, has_collections, request);
  }
  return request;
}

}  // namespace saekin::protocol::couchbase
