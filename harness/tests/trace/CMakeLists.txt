cuquirks_add_unit_tests(cuquirks_report ZLIB::ZLIB $<TARGET_NAME_IF_EXISTS:SQLite::SQLite3>)
