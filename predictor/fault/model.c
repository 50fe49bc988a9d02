#include "predictor/fault/model.h"

#include <string.h>

/* So that applications need no libxxhash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

static float exponent_of(uint64_t word) { return (float)(word >> 52 & 0x7ff); }

static float exponent_of_number(double value) {
  uint64_t word = 0;
  memcpy(&word, &value, sizeof word);
  return exponent_of(word);
}

/* How far a flip moves a word that is a double, as the exponent of the difference. */
static float change_as_double(const struct fault_signature* signature) {
  const uint64_t words[] = {signature->word, signature->word ^ signature->flipped};
  double values[2];
  memcpy(values, words, sizeof values);
  return exponent_of_number(values[1] - values[0]);
}

/* The same, for a word that is two floats. */
static float change_as_float(const struct fault_signature* signature) {
  const int shift = signature->flipped >> 32 != 0 ? 32 : 0;
  const uint32_t halves[] = {(uint32_t)(signature->word >> shift),
                             (uint32_t)((signature->word ^ signature->flipped) >> shift)};
  float values[2];
  memcpy(values, halves, sizeof values);
  return exponent_of_number((double)values[1] - values[0]);
}

/* Nothing says what type a word has. Its value shows whether it is zero, an integer or a pointer,
 * or a number. */
static size_t add_flip(const struct fault_signature* signature, float* row) {
  size_t width = 0;
  row[width++] = (float)signature->instruction;
  row[width++] = (float)signature->wrote;
  row[width++] = (float)(63 - __builtin_clzll(signature->flipped | 1));
  row[width++] = signature->word == 0 ? 0 : exponent_of(signature->word) == 0 ? 1 : 2;
  row[width++] = change_as_double(signature);
  row[width++] = change_as_float(signature);
  return width;
}

/* An unmodified program's own features only bound its inputs. They would let a learner tell the
 * decks apart, and say nothing of a new one. */
static size_t add_touch(const struct fault_signature* signature, float* row) {
  size_t width = 0;
  row[width++] = signature->seconds;
  row[width++] = (float)signature->place;
  row[width++] = (float)signature->instruction;
  row[width++] = (float)signature->wrote;
  row[width++] = (float)signature->first_byte;
  return width;
}

size_t fault_row(const struct fault_signature* signature, struct fault_columns columns,
                 float* row) {
  size_t width = 0;
  while (width < columns.structures) {
    row[width] = width == signature->structure ? 1 : 0;
    ++width;
  }
  if (columns.is_unmodified) {
    return width + (columns.features == FAULT_PAPER ? add_flip : add_touch)(signature, row + width);
  }
  row[width++] = (float)signature->stage;
  if (columns.features == FAULT_PAPER) {
    row[width++] = (float)signature->bits;
    row[width++] = (float)signature->element;
  } else {
    row[width++] = (float)signature->place;
  }
  for (uint32_t i = 0; i < signature->owns; ++i) row[width++] = signature->own[i];
  return width;
}

static struct fault_columns columns_of(const struct fault_model_header* header) {
  return (struct fault_columns){header->structures, header->features, header->program != 0};
}

uint64_t fault_hash(const void* bytes, size_t size) { return XXH64(bytes, size, 0); }

uint64_t fault_model_checksum(const void* bytes, size_t size) {
  const size_t start = offsetof(struct fault_model_header, version);
  return fault_hash((const char*)bytes + start, size - start);
}

/* Whether every walk ends, within the nodes and the row. */
static bool is_walkable(const struct fault_model* model) {
  const struct fault_model_header* header = &model->header;
  const struct fault_signature any = {.owns = header->owns};
  float row[FAULT_WIDEST_ROW];
  const size_t width = fault_row(&any, columns_of(header), row);
  for (uint32_t i = 0; i < header->members; ++i) {
    if (header->member_ends[i] > header->trees) return false;
  }
  for (uint32_t i = 0; i < header->trees; ++i) {
    if (model->roots[i] >= header->nodes) return false;
  }
  for (uint32_t i = 0; i < header->nodes; ++i) {
    const struct fault_node* node = &model->nodes[i];
    for (int side = 0; side < 2 && node->children[0] != 0; ++side) {
      const uint32_t child = node->children[side];
      if (child <= i || child >= header->nodes || node->feature >= width) return false;
    }
  }
  return true;
}

static bool is_within_limits(const struct fault_model_header* header) {
  const struct fault_arena* arena = &header->arena;
  return header->structures <= FAULT_MOST_STRUCTURES && header->owns <= FAULT_MOST_OWN &&
         header->members > 0 && header->members <= FAULT_MOST_MEMBERS &&
         (arena->name_at | arena->data_at | arena->size_at) < FAULT_LARGEST_HEADER &&
         header->passed_share >= 0 && header->passed_share <= 1;
}

const char* fault_model_open(struct fault_model* model, const void* bytes, size_t size) {
  struct fault_model_header* header = &model->header;
  size_t header_size = offsetof(struct fault_model_header, program);
  if (size < header_size || memcmp(bytes, FAULT_MODEL_MAGIC, sizeof header->magic) != 0) {
    return "it is no fault model";
  }
  memset(header, 0, sizeof *header);
  memcpy(header, bytes, header_size);
  if (header->checksum != fault_model_checksum(bytes, size)) return "it is damaged";
  if (header->version > FAULT_MODEL_VERSION) return "it needs a newer libueguard";
  if (header->version > 1) header_size = sizeof *header;
  if (size < header_size) return "it is damaged";
  memcpy(header, bytes, header_size);
  const uint64_t ranges = (uint64_t)header->structures + header->owns + header->instructions;
  const uint64_t expected = header_size + ranges * sizeof(struct fault_range) +
                            (uint64_t)header->trees * sizeof(uint32_t) +
                            (uint64_t)header->nodes * sizeof(struct fault_node);
  if (!is_within_limits(header) || size != expected) return "it is damaged";
  model->structures = (const struct fault_range*)((const char*)bytes + header_size);
  model->owns = model->structures + header->structures;
  model->instructions = model->owns + header->owns;
  model->roots = (const uint32_t*)(model->instructions + header->instructions);
  model->nodes = (const struct fault_node*)(model->roots + header->trees);
  return is_walkable(model) ? NULL : "it is damaged";
}

const char* fault_model_unfit(const struct fault_model* model) {
  if (model->header.kind == FAULT_PAGE_LOSS && model->header.features == FAULT_HARDWARE)
    return NULL;
  return "it was not trained on page loss, with the hardware's features";
}

uint32_t fault_find_range(const struct fault_range* ranges, uint32_t count, const char* name) {
  uint32_t index = 0;
  while (index < count && strncmp(ranges[index].name, name, FAULT_NAME_SIZE) != 0) ++index;
  return index;
}

bool fault_is_within(const struct fault_range* range, double value) {
  return value >= range->least && value <= range->most;
}

static const char* untrained_touch(const struct fault_model* model,
                                   const struct fault_signature* signature) {
  if (signature->seconds > model->header.most_seconds) return "the run is longer than was trained";
  const bool is_known =
      signature->instruction < model->header.instructions &&
      (model->instructions[signature->instruction].seen >> signature->structure & 1);
  return is_known ? NULL : "this instruction was not trained";
}

const char* fault_model_untrained(const struct fault_model* model,
                                  const struct fault_signature* signature) {
  const struct fault_model_header* header = &model->header;
  if (signature->structure >= header->structures) return "the structure was not trained";
  const struct fault_range* structure = &model->structures[signature->structure];
  if (header->program == 0 && (structure->seen >> signature->stage & 1) == 0) {
    return "this stage was not trained";
  }
  bool within =
      signature->owns == header->owns && fault_is_within(structure, (double)signature->bytes);
  for (uint32_t i = 0; within && i < signature->owns; ++i) {
    within = fault_is_within(&model->owns[i], signature->own[i]);
  }
  if (!within) return "the input is outside what was trained";
  return header->program != 0 ? untrained_touch(model, signature) : NULL;
}

static float leaf_for(const struct fault_model* model, uint32_t tree, const float* row) {
  const struct fault_node* node = &model->nodes[model->roots[tree]];
  while (node->children[0] != 0) {
    node = &model->nodes[node->children[row[node->feature] < node->value ? 0 : 1]];
  }
  return node->value;
}

bool fault_model_passes(const struct fault_model* model, const struct fault_signature* signature) {
  if (fault_model_untrained(model, signature) != NULL) return false;
  float row[FAULT_WIDEST_ROW];
  fault_row(signature, columns_of(&model->header), row);
  for (uint32_t member = 0, tree = 0; member < model->header.members; ++member) {
    double sum = 0;
    for (; tree < model->header.member_ends[member]; ++tree) sum += leaf_for(model, tree, row);
    if (!(sum < model->header.threshold)) return false;
  }
  return true;
}
