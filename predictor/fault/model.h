/* A fault's signature and the model that judges it. It is C, because libueguard's signal handler
 * runs the very code with which `ueguard fault learn` measures a model. */
#ifndef UEGUARD_FAULT_MODEL_H
#define UEGUARD_FAULT_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  FAULT_NAME_SIZE = 32,
  FAULT_MOST_STRUCTURES = 64,
  FAULT_MOST_OWN = 16,
  FAULT_WIDEST_ROW = FAULT_MOST_STRUCTURES + 3 + FAULT_MOST_OWN,
  FAULT_LARGEST_HEADER = 256, /* of a block in an arena */
  FAULT_BIT_BUCKETS = 4,
  FAULT_PLACES = 8,
  /* A solver's stages are numbered first, then those of a program that steps. */
  FAULT_SOLVER_STAGES = 7,
  FAULT_STEP_STAGES = 4,
  FAULT_STAGES = FAULT_SOLVER_STAGES + FAULT_STEP_STAGES,
  /* Before the first report of progress, and after a result. */
  FAULT_NO_STAGE = FAULT_STAGES,
  FAULT_MOST_MEMBERS = 3,
  FAULT_LARGEST_MODEL = 1 << 28,
  FAULT_MODEL_VERSION = 2,
};

/* FAULT_NONE is a control: a trial that must end as the clean run does. */
enum fault_kind { FAULT_TRANSIENT, FAULT_PERMANENT, FAULT_PAGE_LOSS, FAULT_NONE };

/* Hardware names a page, where the paper knows the element and its bits. */
enum fault_features { FAULT_PAPER, FAULT_HARDWARE };

/* Word n of a record is FAULT_FIELD + n. */
enum fault_element { FAULT_VECTOR, FAULT_DIAGONAL, FAULT_OFF_DIAGONAL, FAULT_FIELD };

struct fault_signature {
  uint64_t bytes; /* of the structure */
  uint32_t structure;
  uint32_t stage;
  uint32_t bits; /* the quarter of the word, from its low end */
  uint32_t element;
  uint32_t place; /* the eighth of the structure in which the page starts */
  uint32_t owns;
  float own[FAULT_MOST_OWN];
  /* Only an unmodified program's model goes by the rest. */
  uint64_t offset;  /* of the page in the structure */
  uint64_t word;    /* before its bits were flipped */
  uint64_t flipped; /* those bits */
  float seconds;    /* of CPU time so far */
  /* The first touch of a lost page or a flipped word. */
  uint32_t instruction;
  uint32_t wrote;
  uint32_t first_byte;
};

/* Where the header of an arena's block has its name, its data's address and its whole size. They
 * are all 0 if there is no arena. */
struct fault_arena {
  uint32_t name_at;
  uint32_t data_at;
  uint32_t size_at;
};

/* What decides the row that learners see of a signature. */
struct fault_columns {
  uint32_t structures;
  uint32_t features;
  bool is_unmodified;
};

/* A model file is a header, then its structures, own features, instructions, roots and nodes,
 * little-endian. */
struct fault_model_header {
  char magic[8];
  uint64_t checksum; /* XXH64 of all that follows */
  uint32_t version;
  uint32_t kind;
  uint32_t features;
  uint32_t page_size;
  uint32_t structures;
  uint32_t owns;
  uint32_t trees;
  uint32_t nodes;
  /* The trees are those of several members, one after another; each ends at its number here. */
  uint32_t members;
  uint32_t member_ends[FAULT_MOST_MEMBERS];
  double threshold; /* a fault is passed if every member's leaves add up to less */
  /* Version 1's header ends here. */
  uint64_t program;    /* the identity of an unmodified program, or 0 */
  double passed_share; /* of the lost pages that the held-out decks touched */
  double most_seconds; /* of CPU time, beyond which a run is unlike those of training */
  uint32_t instructions;
  struct fault_arena arena;
};
#define FAULT_MODEL_MAGIC "UEGFAULT"

/* What training saw of a structure's size, of an own feature, or of an instruction. */
struct fault_range {
  char name[FAULT_NAME_SIZE];
  double least;
  double most;
  /* A bit for each stage at which the structure was struck, or each structure that the instruction
   * touched. */
  uint64_t seen;
};

/* A leaf has no children, which 0 stands for. A child comes after its parent. */
struct fault_node {
  float value; /* a split's threshold, below which a row goes to the first child */
  uint32_t feature;
  uint32_t children[2];
};

struct fault_model {
  struct fault_model_header header;
  const struct fault_range* structures;
  const struct fault_range* owns;
  const struct fault_range* instructions;
  const uint32_t* roots;
  const struct fault_node* nodes;
};

#pragma GCC visibility push(hidden)

/* Fills the row that learners see, and returns its width. */
size_t fault_row(const struct fault_signature* signature, struct fault_columns columns, float* row);

uint64_t fault_hash(const void* bytes, size_t size);
uint64_t fault_model_checksum(const void* bytes, size_t size);

/* Points `model` into the bytes, which are aligned to 8. Returns NULL, or what is wrong. */
const char* fault_model_open(struct fault_model* model, const void* bytes, size_t size);

/* NULL if the handler can use the model, or else why not. */
const char* fault_model_unfit(const struct fault_model* model);

/* The place of a name, or `count`. */
uint32_t fault_find_range(const struct fault_range* ranges, uint32_t count, const char* name);
bool fault_is_within(const struct fault_range* range, double value);

/* These two are safe in a signal handler, and number all that has a name as the model
 * does. The first returns NULL, or how the fault lies outside what was trained. */
const char* fault_model_untrained(const struct fault_model* model,
                                  const struct fault_signature* signature);
bool fault_model_passes(const struct fault_model* model, const struct fault_signature* signature);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
