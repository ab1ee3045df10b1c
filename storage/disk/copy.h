#pragma once

#include "storage/disk/files/folder.h"
#include "storage/disk/loading/survey.h"

namespace saekin::storage {

// Makes a sound folder, in one that is empty, of all that the survey found sound. It lacks its
// snapshot until it is whole, so no server starts on a part. Throws std::runtime_error.
void copy_sound_part(Survey& survey, Folder& destination);

}  // namespace saekin::storage
