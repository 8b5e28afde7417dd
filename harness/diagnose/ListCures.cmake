# Writes declared_cases() of cases.h to OUT, from the sources in CASES. A case's program could say
# the same, but diagnose also has to build where there is no CUDA.
cmake_minimum_required(VERSION 3.25)

set(literal "\"[^\"]*\"")
set(space "[ \r\n]*")
file(GLOB names RELATIVE "${CASES}" "${CASES}/*")
set(rows "")
foreach(name IN LISTS names)
  if(NOT EXISTS "${CASES}/${name}/${name}.cu")
    continue()
  endif()
  file(READ "${CASES}/${name}/${name}.cu" source)
  # Semicolons and square brackets would split or join the items of a CMake list.
  string(REGEX REPLACE "[][;]" "," source "${source}")
  string(REGEX MATCHALL
    "\\.cure\\(${space}${literal},(${space}${literal})+|\\.in\\(environment\\(${literal}|\\.experiment\\(${space}(${literal})?|\\.(control|provoked)\\("
    declarations "${source}")
  set(cures "")
  set(experiment "")
  set(in_cure FALSE)
  foreach(declaration IN LISTS declarations)
    if(declaration MATCHES "^\\.cure\\((.*)$")
      string(APPEND cures "{\"${experiment}\", ${CMAKE_MATCH_1}},")
      set(in_cure TRUE)
    elseif(in_cure AND declaration MATCHES "^\\.in\\(environment\\((.*)$")
      string(REGEX REPLACE "},$" " \" (\" ${CMAKE_MATCH_1} \")\"}," cures "${cures}")
    else()
      if(declaration MATCHES "^\\.experiment\\(${space}\"?([^\"]*)")
        set(experiment "${CMAKE_MATCH_1}")
      endif()
      set(in_cure FALSE)
    endif()
  endforeach()
  string(APPEND rows "{\"${name}\", {${cures}}},\n")
endforeach()

file(WRITE "${OUT}" "#include \"diagnose/cases.h\"
const cuquirks::diagnose::DeclaredCases& cuquirks::diagnose::declared_cases() {
static const DeclaredCases cases{\n${rows}};
return cases;
}
")
