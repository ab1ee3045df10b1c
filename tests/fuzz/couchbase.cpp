#include "tests/fuzz/conversation.h"
#include "tests/fuzz/target.h"

void saekin::fuzz(std::string_view input) {
  converse_with_bucket(/*has_collections=*/false, input);
}
