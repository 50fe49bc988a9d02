/* How `ueguard fault inject` talks to libueguard: through files in a folder that a variable names,
 * since launchers such as mpirun pass on no descriptor. The library reads "orders", and each rank
 * appends to "rank-N". */
#ifndef UEGUARD_FAULT_PROTOCOL_H
#define UEGUARD_FAULT_PROTOCOL_H

#include "predictor/fault/model.h"

#define FAULT_FOLDER_VARIABLE "UEGUARD_FAULT_FOLDER"
#define FAULT_ORDERS_FILE "orders"
#define FAULT_RANK_PREFIX "rank-"

enum { FAULT_PROTOCOL_VERSION = 1 };

/* So many orders follow it, by rising call. With none, the run is clean and describes itself. */
struct fault_orders {
  uint32_t version;
  uint32_t count;
  uint32_t rank;
  uint32_t forks; /* if not, there is one order, which the process carries out on itself */
  uint64_t most_calls;
  double most_cpu_seconds; /* 0 for no limit */
  double most_seconds;
};

struct fault_order {
  uint64_t call;      /* the report of progress at which to strike, from 1 */
  uint64_t spot_draw; /* random bits that choose the word or page */
  uint64_t bits_draw;
  double delay; /* seconds from the call to the loss of a page */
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
  FAULT_STRUCK,
  FAULT_OVERRAN, /* it made more calls than allowed */
  FAULT_FORKED,  /* what follows is a forked trial's ... */
  FAULT_ENDED,   /* ... up to this, whose index is its order's */
};

/* The run from one call to the next span's. */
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

struct fault_report {
  uint32_t news;
  uint32_t index;
  char name[FAULT_NAME_SIZE];
  union {
    struct fault_signature signature;
    struct fault_size size;
    struct fault_span span;
    struct fault_result result;
    int status; /* from waitpid */
  };
};

#endif
