#include "protocol/binary/request.h"

#include <array>

namespace saekin::protocol::binary {
namespace {

// Describes which parts a valid request has for one opcode.
struct Shape {
  Command command = Command::unknown;
  Part extras = Part::forbidden;
  uint8_t extras_bytes = 0;
  Part key = Part::forbidden;
  Part value = Part::forbidden;
  bool wants_key = false;
  bool quiet = false;
};

constexpr std::array<Shape, 256> make_shapes() {
  std::array<Shape, 256> shapes{};
  const auto define = [&shapes](Opcode loud, std::optional<Opcode> quiet, Shape shape) {
    shapes[static_cast<size_t>(loud)] = shape;
    if (quiet) {
      shape.quiet = true;
      shapes[static_cast<size_t>(*quiet)] = shape;
    }
  };
  constexpr Part no = Part::forbidden;
  constexpr Part may = Part::optional;
  constexpr Part yes = Part::required;
  constexpr bool with_key = true;

  // clang-format off
  //     opcode             its quiet form       command                 extras   key  value
  define(Opcode::get,       Opcode::getq,       {Command::get,           no,  0,  yes, no});
  define(Opcode::getk,      Opcode::getkq,      {Command::get,           no,  0,  yes, no, with_key});
  define(Opcode::gat,       Opcode::gatq,       {Command::get_and_touch, yes, 4,  yes, no});
  define(Opcode::gatk,      Opcode::gatkq,      {Command::get_and_touch, yes, 4,  yes, no, with_key});
  define(Opcode::touch,     std::nullopt,       {Command::touch,         yes, 4,  yes, no});
  define(Opcode::set,       Opcode::setq,       {Command::set,           yes, 8,  yes, may});
  define(Opcode::add,       Opcode::addq,       {Command::add,           yes, 8,  yes, may});
  define(Opcode::replace,   Opcode::replaceq,   {Command::replace,       yes, 8,  yes, may});
  define(Opcode::append,    Opcode::appendq,    {Command::append,        no,  0,  yes, may});
  define(Opcode::prepend,   Opcode::prependq,   {Command::prepend,       no,  0,  yes, may});
  define(Opcode::remove,    Opcode::removeq,    {Command::remove,        no,  0,  yes, no});
  define(Opcode::increment, Opcode::incrementq, {Command::increment,     yes, 20, yes, no});
  define(Opcode::decrement, Opcode::decrementq, {Command::decrement,     yes, 20, yes, no});
  define(Opcode::flush,     Opcode::flushq,     {Command::flush,         may, 4,  no,  no});
  define(Opcode::stat,      std::nullopt,       {Command::stat,          no,  0,  may, no});
  define(Opcode::noop,      std::nullopt,       {Command::noop,          no,  0,  no,  no});
  define(Opcode::version,   std::nullopt,       {Command::version,       no,  0,  no,  no});
  define(Opcode::quit,      Opcode::quitq,      {Command::quit,          no,  0,  no,  no});
  define(Opcode::sasl_list, std::nullopt,       {Command::sasl_list,     no,  0,  no,  no});
  define(Opcode::sasl_auth, std::nullopt,       {Command::sasl_auth,     no,  0,  yes, may});
  define(Opcode::sasl_step, std::nullopt,       {Command::sasl_step,     no,  0,  yes, may});
  // clang-format on
  return shapes;
}

constexpr std::array<Shape, 256> shapes_by_opcode = make_shapes();

Verdict validate_header(const Shape& shape, const Lengths& lengths) {
  if (!lengths.consistent()) {
    return Verdict::wrong_lengths;
  }
  if (shape.command == Command::unknown) {
    return Verdict::unknown_opcode;
  }
  const bool extras_fit = lengths.extras == shape.extras_bytes ||
                          (lengths.extras == 0 && shape.extras == Part::optional);
  const bool key_fits = allows(shape.key, lengths.key != 0) && lengths.key <= key_bytes_max;
  const bool fits = extras_fit && key_fits && allows(shape.value, lengths.value() != 0);
  return fits ? Verdict::valid : Verdict::wrong_shape;
}

}  // namespace

Request parse_request(std::string_view input, size_t value_bytes_max) {
  if (!input.empty() && static_cast<Magic>(input[0]) != Magic::request) {
    return {.verdict = Verdict::wrong_magic};
  }
  if (input.size() < header_bytes) {
    return {.verdict = Verdict::incomplete};
  }

  const Shape& shape = shapes_by_opcode[static_cast<uint8_t>(input[1])];
  Lengths lengths = read_lengths(input.data());
  const size_t frame_bytes = lengths.frame();
  Verdict verdict = validate_header(shape, lengths);
  if (verdict != Verdict::valid) {
    lengths = {};
  } else if (lengths.value() > value_bytes_max) {
    verdict = Verdict::oversized;
    lengths.body -= lengths.value();
  }
  if (input.size() < lengths.frame()) {
    return {.verdict = Verdict::incomplete};
  }
  return {.verdict = verdict,
          .command = shape.command,
          .quiet = shape.quiet,
          .wants_key = shape.wants_key,
          .frame_bytes = frame_bytes,
          .frame = read_frame(input.data(), lengths)};
}

}  // namespace saekin::protocol::binary
