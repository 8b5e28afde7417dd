// A diagnosis for people, and for programs. docs/diagnose.md describes the JSON.
#pragma once

#include "common/document.h"
#include "common/json.h"
#include "diagnose/diagnosis.h"

namespace cuquirks::diagnose {

Json report_json(const Timeline& timeline, const Diagnosis& diagnosis);
Document report_document(const Timeline& timeline, const Diagnosis& diagnosis);

}  // namespace cuquirks::diagnose
