cuquirks_add_module(FOLDERS comparison diagnosis evidence plots result
  LINK cuquirks_compare cuquirks_diagnose)
