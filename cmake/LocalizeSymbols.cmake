# A script: makes every symbol of OBJECT local, except the visible ones that match a pattern in KEEP.
# objcopy leaves GCC's "unique" symbols alone, so those are first made weak.
execute_process(COMMAND ${NM} --defined-only --portability ${OBJECT}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n ]+ u " unique "${listing}")
list(TRANSFORM unique REPLACE "(.+) u " "--weaken-symbol=\\1")
list(TRANSFORM KEEP PREPEND --keep-global-symbol=)
execute_process(COMMAND ${OBJCOPY} ${unique} ${OBJECT} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --wildcard --localize-hidden ${KEEP} ${OBJECT}
  COMMAND_ERROR_IS_FATAL ANY)
# AddressSanitizer, if it is in use, needs one of these for the whole program.
execute_process(COMMAND ${OBJCOPY} --globalize-symbol=___asan_globals_registered ${OBJECT}
  COMMAND_ERROR_IS_FATAL ANY)
