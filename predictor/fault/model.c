#include "predictor/fault/model.h"

#include <string.h>

/* So that applications need no libxxhash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

size_t fault_row(const struct fault_signature* signature, uint32_t structures, uint32_t features,
                 float* row) {
  size_t width = 0;
  for (uint32_t i = 0; i < structures; ++i) row[width++] = i == signature->structure ? 1 : 0;
  row[width++] = (float)signature->stage;
  if (features == FAULT_PAPER) {
    row[width++] = (float)signature->bits;
    row[width++] = (float)signature->element;
  } else {
    row[width++] = (float)signature->place;
  }
  for (uint32_t i = 0; i < signature->owns; ++i) row[width++] = signature->own[i];
  return width;
}

uint64_t fault_model_checksum(const void* bytes, size_t size) {
  const size_t start = offsetof(struct fault_model_header, version);
  return XXH64((const char*)bytes + start, size - start, 0);
}

/* Whether every walk ends, within the nodes and the row. */
static bool is_walkable(const struct fault_model* model) {
  const struct fault_model_header* header = model->header;
  const struct fault_signature any = {.owns = header->owns};
  float row[FAULT_WIDEST_ROW];
  const size_t width = fault_row(&any, header->structures, header->features, row);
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

const char* fault_model_open(struct fault_model* model, const void* bytes, size_t size) {
  const struct fault_model_header* header = bytes;
  if (size < sizeof *header ||
      memcmp(header->magic, FAULT_MODEL_MAGIC, sizeof header->magic) != 0) {
    return "it is no fault model";
  }
  if (header->checksum != fault_model_checksum(bytes, size)) return "it is damaged";
  if (header->version != FAULT_MODEL_VERSION) return "it needs a newer libueguard";
  const uint64_t ranges = (uint64_t)header->structures + header->owns;
  const uint64_t expected = sizeof *header + ranges * sizeof(struct fault_range) +
                            (uint64_t)header->trees * sizeof(uint32_t) +
                            (uint64_t)header->nodes * sizeof(struct fault_node);
  if (header->structures > FAULT_MOST_STRUCTURES || header->owns > FAULT_MOST_OWN ||
      header->members == 0 || header->members > FAULT_MOST_MEMBERS || size != expected) {
    return "it is damaged";
  }
  model->header = header;
  model->structures = (const struct fault_range*)(header + 1);
  model->owns = model->structures + header->structures;
  model->roots = (const uint32_t*)(model->owns + header->owns);
  model->nodes = (const struct fault_node*)(model->roots + header->trees);
  return is_walkable(model) ? NULL : "it is damaged";
}

static bool is_within(const struct fault_range* range, double value) {
  return value >= range->least && value <= range->most;
}

const char* fault_model_untrained(const struct fault_model* model,
                                  const struct fault_signature* signature) {
  if (signature->structure >= model->header->structures) return "the structure was not trained";
  const struct fault_range* structure = &model->structures[signature->structure];
  if ((structure->stages >> signature->stage & 1) == 0) return "this stage was not trained";
  bool within =
      signature->owns == model->header->owns && is_within(structure, (double)signature->bytes);
  for (uint32_t i = 0; within && i < signature->owns; ++i) {
    within = is_within(&model->owns[i], signature->own[i]);
  }
  return within ? NULL : "the input is outside what was trained";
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
  fault_row(signature, model->header->structures, model->header->features, row);
  for (uint32_t member = 0, tree = 0; member < model->header->members; ++member) {
    double sum = 0;
    for (; tree < model->header->member_ends[member]; ++tree) sum += leaf_for(model, tree, row);
    if (!(sum < model->header->threshold)) return false;
  }
  return true;
}
