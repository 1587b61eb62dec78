// A runtime for link.weir that has nothing of Weir's but a header and the object.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <weir/object_file.h>
#include <weir/weir_c.h>

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming): the linker's names.
extern const char __start_weir_stack_maps[];
extern const char __stop_weir_stack_maps[];
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming)

struct Box {
  uint64_t header;
  int64_t value;
};

struct Thread {
  uint64_t preset[6];  // What weir/preset_abi.h has before the anchor.
  weir_frame_anchor anchor;
  uint64_t cardTable;
  struct Box copy;
  jmp_buf onTrap;
};

extern int32_t calls;  // NOLINT(*-non-const-global-variables)
int64_t outer(struct Thread* thread, struct Box* box, double x);

static const struct weir_map_site* findSite(uintptr_t address,
                                            const struct weir_map_place** places) {
  for (const char* at = __start_weir_stack_maps; at < __stop_weir_stack_maps;) {
    const struct weir_function_map* map = (const struct weir_function_map*)at;
    const struct weir_map_site* sites = (const struct weir_map_site*)(map + 1);
    for (uint32_t i = 0; i < map->site_count; ++i) {
      if ((uintptr_t)&map->code + map->code + sites[i].return_offset != address) continue;
      *places = (const struct weir_map_place*)(sites + map->site_count);
      return &sites[i];
    }
    at += map->size;
  }
  return NULL;
}

int64_t collect(struct Thread* thread, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e,
                int64_t f, int64_t g, int64_t h) {
  struct weir_exit_frame* exit = thread->anchor.exit_frame;
  uint64_t* registers[32];
  for (int i = 0; i < 32; ++i) registers[i] = &exit->registers[i];
  uint64_t* base = (uint64_t*)(exit + 1);
  const struct weir_map_place* places = NULL;
  for (const struct weir_map_site* site = findSite(base[-1], &places); site != NULL;
       site = findSite(base[-1], &places)) {
    printf("frame: line %u, %u roots\n", site->line, site->root_count);
    base += site->frame_size / 8;
    for (uint32_t i = 0; i < site->root_count; ++i) {
      const struct weir_map_place root = places[site->first_root + i];
      *(root.reg == WEIR_IN_FRAME ? base + (root.offset / 8) : registers[root.reg]) =
          (uintptr_t)&thread->copy;
    }
    for (uint32_t i = 1; i < site->saved_count; ++i) {
      if (places[i].reg < 32) registers[places[i].reg] = base + (places[i].offset / 8);
    }
  }
  return -(a + b + c + d + e + f + (2 * g) + (7 * h));
}

void weir_gc_poll(void) { abort(); }  // NOLINT(readability-identifier-naming)

void weir_object_trap(const void* reserved, void* thread, const struct weir_trap_frame* frame) {
  (void)reserved;
  const struct weir_map_place* places = NULL;
  const struct weir_map_site* site = findSite(frame->exit.return_address, &places);
  printf("trap %d at line %u\n", site->trap, site->line);
  longjmp(((struct Thread*)thread)->onTrap, 1);
}

int main(void) {
  static struct Thread thread = {.copy = {.value = 1000}};
  struct Box box = {.value = 1};
  const long result = outer(&thread, &box, 12.5);
  printf("result %ld, calls %d\n", result, calls);
  if (setjmp(thread.onTrap) == 0) outer(&thread, NULL, 0);
}
