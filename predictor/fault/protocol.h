/* How `ueguard fault inject` talks to libueguard: through files in a folder that a variable names,
 * since launchers such as mpirun pass on no descriptor. The library reads "orders", and each rank
 * appends to "rank-N". */
#ifndef UEGUARD_FAULT_PROTOCOL_H
#define UEGUARD_FAULT_PROTOCOL_H

#include "predictor/fault/model.h"

#define FAULT_FOLDER_VARIABLE "UEGUARD_FAULT_FOLDER"
#define FAULT_ORDERS_FILE "orders"
#define FAULT_RANK_PREFIX "rank-"

/* An unmodified program runs in a folder of this name, and each forked trial leaves its own copy
 * under its order's index. */
#define FAULT_RUN_FOLDER "run"
#define FAULT_PARENT_FOLDER "parent" /* the parent's, while a trial has its name */
#define FAULT_TRIAL_PREFIX "trial-"

/* How `ueguard fault run` talks to the handler, which leaves files in a folder as notes. */
#define FAULT_MODEL_VARIABLE "UEGUARD_FAULT_MODEL"
#define FAULT_NOTES_VARIABLE "UEGUARD_FAULT_NOTES"
#define FAULT_MODEL_APPLIES_NOTE "model-applies"
#define FAULT_PROCESS_NOTE "first-rank"      /* its process id, if the model applies to it */
#define FAULT_RECOVERY_NOTE "needs-recovery" /* a line that describes the first fault */
#define FAULT_WARNING_NOTE "warning"         /* a line on why the model passes nothing */

/* Stacks, small blocks, free memory, and pages that two blocks share. */
#define FAULT_OTHER_MEMORY "(other memory)"
/* In place of the instruction that first touched a flipped word. */
#define FAULT_UNWATCHED "(not watched)"

enum {
  FAULT_PROTOCOL_VERSION = 2,
  FAULT_RECOVERY_STATUS = 75, /* EX_TEMPFAIL */
  /* So many orders may one run of an unmodified program have. */
  FAULT_MOST_POISONED = 64,
};

/* So many orders follow it, by rising call or delay. With none, the run is clean and describes
 * itself. */
struct fault_orders {
  uint32_t version;
  uint32_t count;
  uint32_t rank;
  uint32_t forks; /* if not, there is one order, which the process carries out on itself */
  uint64_t most_calls;
  double most_cpu_seconds;
  double most_seconds;
  uint64_t program; /* the identity of the unmodified program, among all that the command starts */
  uint32_t is_unmodified;
  struct fault_arena arena;
};

struct fault_order {
  uint64_t call;      /* the report of progress at which to strike, from 1 */
  uint64_t spot_draw; /* random bits that choose the word or page */
  uint64_t bits_draw;
  double delay; /* seconds from the call, or an unmodified program's CPU seconds from its start */
  uint32_t kind;
  uint32_t structure;
  uint32_t bits;
  uint32_t warm_up; /* further calls to let pass first */
};

enum fault_news {
  FAULT_STARTED,
  FAULT_NAMED,   /* a structure, by its index */
  FAULT_FEATURE, /* an own feature, by its index */
  FAULT_SPAN,
  FAULT_RESULT,
  FAULT_STRUCK,   /* this and the next three have their order's index */
  FAULT_TOUCHED,  /* the lost page or the flipped word, for the first time */
  FAULT_UNTRIED,  /* the page is shared or read-only */
  FAULT_LEFT_OUT, /* it could not be forked */
  FAULT_OVERRAN,  /* it made more calls than allowed */
  FAULT_FORKED,   /* what follows is a forked trial's ... */
  FAULT_ENDED,    /* ... up to this, whose index is its order's */
  FAULT_OUTPUT,   /* a file outside the campaign's folder that a clean run may have written */
};

/* The run from one call to the next span's. An unmodified program has only memory and time. */
struct fault_span {
  uint64_t call;
  uint64_t named; /* a bit for each structure */
  uint64_t paged; /* the same, for those that own a whole page */
  uint64_t resident_bytes;
  double seconds;
  uint32_t stage;
  uint32_t threads;
};

struct fault_result {
  double value;
  double tolerance;
};

struct fault_size {
  uint64_t bytes;
  uint64_t paged_bytes;
};

struct fault_site {
  char structure[FAULT_NAME_SIZE];
  char instruction[FAULT_NAME_SIZE];
  char module[200]; /* the path of the file whose code allocated it */
  bool is_static;
  bool is_irreplaceable;
  struct fault_signature signature;
};

struct fault_report {
  uint32_t news;
  uint32_t index;
  uint64_t program;
  char name[FAULT_NAME_SIZE];
  union {
    struct fault_site site;
    struct fault_size size;
    struct fault_span span;
    struct fault_result result;
    char path[sizeof(struct fault_site)];
    int process;
    int status; /* from waitpid */
  };
};

#endif
