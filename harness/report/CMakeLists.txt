cuquirks_add_module(FOLDERS diagnosis evidence plots result
  LINK cuquirks_compare cuquirks_diagnose)
