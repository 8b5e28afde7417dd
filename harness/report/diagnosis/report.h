// A diagnosis for people, and for programs. docs/diagnose.md describes the JSON.
#pragma once

#include <string>

#include "common/json.h"
#include "common/table.h"
#include "diagnose/diagnosis.h"

namespace cuquirks::diagnose {

Json report_json(const Timeline& timeline, const Diagnosis& diagnosis);
std::string report_text(const Timeline& timeline, const Diagnosis& diagnosis,
                        const Terminal& terminal);

}  // namespace cuquirks::diagnose
